//! What the back ends of pisac share.

mod options;
mod output;
pub mod regalloc;

pub use options::*;
pub use output::*;
