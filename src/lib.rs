//! An ahead-of-time compiler from PISA, Intel's portable GPU assembly, to AArch64 SVE2 and AMD GPU code.

mod assembly;
mod compiler;
mod diagnostic;
#[doc(hidden)]
pub mod internal;
mod sources;
mod target;

pub use compiler::{Compiled, Compiler, OptLevel};
pub use diagnostic::{Diagnostic, Error, Location, Severity};
pub use sources::Sources;
pub use target::{Target, UnknownTarget};
