//! The SSA form of pisac, with its analyses, passes and evaluator.
//!
//! A function describes one work-item. Values are untyped bits, as in PISA: the float format and
//! the signedness belong to the operation. The invariants are listed in [`verify`].

pub mod analysis;
mod builder;
mod entities;
pub mod eval;
mod function;
mod intrinsic;
mod module;
mod op;
pub mod passes;
pub mod source;
pub mod ssa;
#[cfg(test)]
mod testing;
pub mod text;
mod types;
pub mod verify;
mod working;

pub use builder::Builder;
pub use entities::*;
pub use function::*;
pub use intrinsic::Intrinsic;
pub use module::*;
pub use op::*;
pub use source::{Diagnostic, Loc, Severity, SourceMap, Span};
pub use types::*;
pub use working::Working;
