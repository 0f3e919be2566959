//! Machine instructions: their table, their operands, and their forms as bits and as text.

mod inst;
mod operand;
mod row;
mod table;

pub use inst::*;
pub use operand::*;
pub use row::*;
pub use table::Opcode;
