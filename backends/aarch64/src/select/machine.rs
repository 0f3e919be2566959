//! Machine code in SSA form.

use pisac_ir::{Rounding, Symbol};

use crate::code::Target;
use crate::graph::Operation;
use crate::isa::{Class, Inst, Opcode, Reg, Role, Size, Traits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Machine {
    Param,
    Undefined,
    Result,
    /// A register that the allocator does not hand out.
    Register(Reg),
    /// The operands are the registers that it reads, and then the flags if it reads those.
    Inst(Form),
    Constant(u64),
    /// The rest are as in [strip code](crate::vector::Op).
    Frame,
    Argument(u8),
    Symbol(Symbol),
    Call(Target),
    CallIndirect,
}

/// An instruction without its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub op: Opcode,
    pub size: Size,
    pub source: Size,
    pub imm: i64,
    pub imm2: i32,
    /// What it needs in `FPCR`, if it rounds.
    pub rounding: Rounding,
}

/// Where a node's result is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    Register(Class),
    /// The node is a comparison or a branch. It is emitted where it is read, so flags are never saved.
    Flags,
    Nowhere,
}

impl Opcode {
    pub(super) fn of(self, size: Size) -> Form {
        Form { op: self, size, source: size, imm: 0, imm2: 0, rounding: Rounding::NearestEven }
    }
}

impl Form {
    pub(super) fn imm(self, imm: impl Into<i64>) -> Self {
        Self { imm: imm.into(), ..self }
    }

    pub(super) fn imm2(self, imm2: u32) -> Self {
        Self { imm2: imm2 as i32, ..self }
    }

    pub(super) fn source(self, source: Size) -> Self {
        Self { source, ..self }
    }

    pub(super) fn rounding(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    /// The form with this immediate, if it can hold it.
    pub(super) fn holding(self, imm: i64) -> Option<Self> {
        self.op.accepts(self.size, imm).then(|| self.imm(imm))
    }

    pub fn with(self, regs: &[Reg]) -> Inst {
        Inst::new(self.op, self.size, regs).with_source(self.source).with_imm(self.imm).with_imm2(self.imm2)
    }

    pub fn result_count(self) -> usize {
        self.op.row().format.regs.iter().take_while(|field| field.role == Role::Def).count()
    }

    pub(super) fn bank(self) -> Bank {
        match self.op.row().format.regs.first().filter(|field| field.role == Role::Def) {
            Some(field) => Bank::Register(field.class()),
            None if self.op.is(Traits::SETS_FLAGS) => Bank::Flags,
            None => Bank::Nowhere,
        }
    }
}

impl Operation for Machine {
    type Kind = Bank;

    const PARAM: Self = Self::Param;
    const UNDEFINED: Self = Self::Undefined;
    const RESULT: Self = Self::Result;

    fn has_effects(self) -> bool {
        match self {
            Self::Inst(form) => form.op.is(Traits::STORES) || form.op.is(Traits::PINNED),
            _ => matches!(self, Self::Call(_) | Self::CallIndirect),
        }
    }
}
