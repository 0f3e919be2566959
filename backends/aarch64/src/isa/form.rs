//! An instruction without its registers.

use pisac_ir::Rounding;

use super::{Inst, Opcode, Reg, Role, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub op: Opcode,
    pub size: Size,
    pub source: Size,
    pub imm: i64,
    pub imm2: u8,
    /// What it needs in `FPCR`, if it rounds.
    pub rounding: Rounding,
}

impl Opcode {
    pub fn of(self, size: Size) -> Form {
        Form { op: self, size, source: size, imm: 0, imm2: 0, rounding: Rounding::NearestEven }
    }

    /// How many of its registers are results. They come first.
    pub fn result_count(self) -> usize {
        self.row().format.regs.iter().take_while(|field| field.role == Role::Def).count()
    }
}

impl Form {
    pub fn imm(self, imm: impl Into<i64>) -> Self {
        Self { imm: imm.into(), ..self }
    }

    pub fn imm2(self, imm2: u32) -> Self {
        Self { imm2: imm2.try_into().expect("a second immediate is a width or a step"), ..self }
    }

    pub fn source(self, source: Size) -> Self {
        Self { source, ..self }
    }

    pub fn rounding(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    /// The form with this immediate, if it can hold it.
    pub fn holding(self, imm: i64) -> Option<Self> {
        self.op.accepts(self.size, imm).then(|| self.imm(imm))
    }

    pub fn with(self, regs: &[Reg]) -> Inst {
        let inst = Inst::new(self.op, self.size, regs).with_source(self.source);
        inst.with_imm(self.imm).with_imm2(self.imm2.into())
    }
}
