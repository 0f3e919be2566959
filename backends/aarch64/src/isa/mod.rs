//! The AArch64 instructions that pisac emits.
//!
//! Each is one row of [`table`]: a mnemonic, a [format](formats) that lists its operands, an
//! opcode for each size, and the feature that it needs. Encoding, printing and the register allocator's
//! operands all read that row, so a new instruction is one new line.

mod constant;
mod feature;
mod form;
mod formats;
mod immediate;
mod inst;
mod print;
mod reg;
mod row;
#[cfg(test)]
mod sweep;
mod table;

pub use constant::load_constant;
pub use feature::{Capabilities, Feature};
pub use form::Form;
pub use inst::*;
pub use reg::*;
pub use row::*;
pub use table::Opcode;
