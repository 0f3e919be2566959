//! The text form of the IR. `Display` prints it, and [`parse`] reads it back.
//!
//! ```text
//! fn0 = function "triple" returns i32 {
//! block0(v0:i32):
//!     v1:i32 = mul v0, 3:i32
//!     return v1
//! }
//! ```
//!
//! Source locations are not part of it.

mod graph;
mod parse;
mod print;
mod spelling;

pub use graph::graph;
pub use parse::parse;
