//! Machine instructions: their table, their operands, and their forms as bits and as text.

mod check;
mod encode;
mod immediate;
mod inst;
mod operand;
mod print;
mod registers;
mod row;
mod table;
#[cfg(test)]
mod tests;

pub use encode::{encode, issues};
pub use immediate::*;
pub use inst::*;
pub use operand::*;
pub use print::Printer;
pub use registers::Registers;
pub use row::*;
pub use table::Opcode;
