//! The PISA parser, checker and linker of pisac.

pub mod limits;
mod report;
mod shape;
mod table;

use pisac_ir::{Diagnostic, Loc, Module, SourceMap};

pub use shape::{DataType, Shape};
pub use table::{Form, Kind, Operand, Role, forms, instruction_reference};

/// What the module is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Only the diagnostics matter, and the files may be part of a larger program.
    Check,
    /// The files are a whole program, to compile or run.
    Build,
}

/// Checks and links the files. There is a module only if no diagnostic is an error.
pub fn load(_sources: &SourceMap, _purpose: Purpose) -> (Option<Module>, Vec<Diagnostic>) {
    (None, vec![Diagnostic::error(Loc(0), "this build of pisac cannot read PISA")])
}
