//! A machine instruction, before or after register allocation.

use pisac_ir::{Loc, Order, Type};

use super::{Field, Opcode, Reg};

/// The width of a lane, a scalar or an access. For integer registers, `S` is `w` and `D` is `x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Size {
    B,
    H,
    S,
    D,
}

impl Size {
    pub const ALL: [Self; 4] = [Self::B, Self::H, Self::S, Self::D];

    pub const fn of(ty: Type) -> Self {
        match ty {
            Type::Pred | Type::I8 => Self::B,
            Type::I16 => Self::H,
            Type::I32 => Self::S,
            Type::I64 => Self::D,
        }
    }

    pub const fn bytes(self) -> u32 {
        1 << self as u32
    }

    pub const fn bits(self) -> u32 {
        8 * self.bytes()
    }

    pub const fn half(self) -> Self {
        Self::ALL[(self as usize).saturating_sub(1)]
    }
}

pisac_ir::keywords! {
    /// A test of the flags, in the order of its encoding. After a predicate test, `Eq` means that no
    /// lane is true, `Mi` that the first is, and `Lo` that the last is.
    pub enum Cond {
        Eq = "eq",
        Ne = "ne",
        Hs = "hs",
        Lo = "lo",
        Mi = "mi",
        Pl = "pl",
        Vs = "vs",
        Vc = "vc",
        Hi = "hi",
        Ls = "ls",
        Ge = "ge",
        Lt = "lt",
        Gt = "gt",
        Le = "le",
    }
}

impl Cond {
    pub fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }
}

impl From<Cond> for i64 {
    fn from(cond: Cond) -> Self {
        cond as Self
    }
}

/// The immediate of an atomic read-modify-write.
pub fn ordering(order: Order) -> i64 {
    i64::from(order.acquires()) << 1 | i64::from(order.releases())
}

/// Registers come in the order of the row's format: results, the governing predicate, the tied
/// input, then the others. A store has its data first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Opcode,
    /// Of the result, or of the operands where there is no result.
    pub size: Size,
    /// Of a conversion's source or of an element in memory. Otherwise the same as `size`.
    pub source: Size,
    regs: [Reg; Self::MAX_REGS],
    /// The value itself, not its encoding: an offset in bytes, a mask, the bits of a float.
    pub imm: i64,
    pub imm2: i32,
    pub loc: Loc,
}

impl Inst {
    pub const MAX_REGS: usize = 7;

    pub fn new(op: Opcode, size: Size, regs: &[Reg]) -> Self {
        let fields = op.row().format.regs;
        debug_assert!(
            regs.iter().map(|reg| reg.class()).eq(fields.iter().map(Field::class)),
            "{op:?} cannot take {regs:?}"
        );
        let mut all = [Reg::ZR; Self::MAX_REGS];
        all[..regs.len()].copy_from_slice(regs);
        Self { op, size, source: size, regs: all, imm: 0, imm2: 0, loc: Loc::NONE }
    }

    #[must_use]
    pub fn with_source(self, source: Size) -> Self {
        Self { source, ..self }
    }

    #[must_use]
    pub fn with_imm(self, imm: impl Into<i64>) -> Self {
        Self { imm: imm.into(), ..self }
    }

    #[must_use]
    pub fn with_imm2(self, imm2: i32) -> Self {
        Self { imm2, ..self }
    }

    /// The conditional branch that is taken when this one is not.
    pub fn opposite(mut self) -> Option<Self> {
        match self.op {
            Opcode::BCond => self.imm = Cond::ALL.get(self.imm as usize)?.inverse().into(),
            Opcode::Cbz => self.op = Opcode::Cbnz,
            Opcode::Cbnz => self.op = Opcode::Cbz,
            Opcode::Tbz => self.op = Opcode::Tbnz,
            Opcode::Tbnz => self.op = Opcode::Tbz,
            _ => return None,
        }
        Some(self)
    }

    #[must_use]
    pub fn at(self, loc: Loc) -> Self {
        Self { loc, ..self }
    }

    /// Sets how far away the target of a branch is, in bytes.
    #[must_use]
    pub fn with_distance(self, bytes: i64) -> Self {
        match self.op.row().format.immediates.len() {
            1 => self.with_imm(bytes),
            _ => self.with_imm2(bytes.try_into().unwrap_or(i32::MAX)),
        }
    }

    pub fn is_call(&self) -> bool {
        matches!(self.op, Opcode::Bl | Opcode::Blr)
    }

    pub fn fields(&self) -> &'static [Field] {
        self.op.row().format.regs
    }

    pub fn regs(&self) -> &[Reg] {
        &self.regs[..self.fields().len()]
    }

    pub fn regs_mut(&mut self) -> &mut [Reg] {
        let count = self.fields().len();
        &mut self.regs[..count]
    }

    pub fn defs(&self) -> impl Iterator<Item = Reg> + '_ {
        self.regs[..self.op.result_count()].iter().copied()
    }

    /// Whether the instruction exists with these sizes and immediates, whatever its registers.
    pub fn fits(&self) -> bool {
        self.without_registers().is_some()
    }

    /// The machine word, or `None` if an operand is one that the instruction cannot have.
    pub fn encode(&self) -> Option<u32> {
        let mut word = self.without_registers()?;
        let mut previous = Reg::ZR;
        for (&reg, field) in self.regs.iter().zip(self.fields()) {
            word |= field.encode(reg, self.regs[0], previous)?;
            previous = reg;
        }
        Some(word)
    }

    fn without_registers(&self) -> Option<u32> {
        let row = self.op.row();
        let mut word = row.words.get(self.size, self.source)?;
        for (immediate, value) in row.format.immediates.iter().zip([self.imm, self.imm2.into()]) {
            word |= immediate.encode(value, self)?;
        }
        Some(word)
    }
}

impl Opcode {
    /// Whether the instruction has this size and can hold this first immediate.
    pub fn accepts(self, size: Size, imm: i64) -> bool {
        let regs = [Reg::ZR; Inst::MAX_REGS];
        Inst { op: self, size, source: size, regs, imm, imm2: 0, loc: Loc::NONE }.fits()
    }
}
