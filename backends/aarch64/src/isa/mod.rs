//! The AArch64 instructions that pisac emits.
//!
//! Each is one row of [`table`]: a mnemonic, a [format](formats) that lists its operands, and an
//! opcode for each size. Encoding, printing and the register allocator's operands all read that
//! row, so a new instruction is one new line.

mod constant;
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
pub use inst::*;
pub use reg::*;
pub use row::*;
pub use table::Opcode;

pisac_ir::keywords! {
    pub enum Cpu {
        /// Armv9-A with BF16 and I8MM.
        Sve2 = "sve2",
        /// The same, with `FIRSTP` and the zeroing forms of unary operations.
        Sve2p2 = "sve2p2",
    }
}

impl Cpu {
    pub fn has(self, opcode: Opcode) -> bool {
        self == Self::Sve2p2 || !opcode.is(Traits::SVE2P2)
    }

    /// The operand of the assembler's `.arch` directive.
    pub(crate) fn arch(self) -> &'static str {
        match self {
            Self::Sve2 => "armv9-a+sve2+bf16+i8mm",
            Self::Sve2p2 => "armv9-a+sve2p2+bf16+i8mm",
        }
    }
}
