//! What the shared passes ask of a target's instructions.

use std::fmt::Display;
use std::ops::{BitOr, BitOrAssign};

use super::{Class, Constraint, Reg};

pub trait Instruction: Clone + Display {
    /// What a target keeps for each block, such as its name in the source.
    type Label: Clone + Default;

    /// The name of each [`Class`] in dumps.
    const CLASS_NAMES: [&'static str; 3];

    /// The registers that it reads and writes, apart from those that are never allocated. Assigning
    /// a register must not change their number or their order.
    fn operands(&self) -> impl Iterator<Item = Operand>;

    /// Replaces each virtual register, in the order of [`operands`](Self::operands), by another or
    /// by a physical one.
    fn assign(&mut self, replace: impl FnMut(Reg, Role) -> Location);

    fn effects(&self) -> Effects;

    /// Whether it overwrites every allocatable register.
    fn is_call(&self) -> bool;

    /// Whether it has no code, and only gives a register some value.
    fn is_undefined(&self) -> bool;

    /// Whether it costs less to run again than to reload. It must then have one result and no effects.
    fn is_cheap(&self) -> bool;

    /// Whether the two are equal but for their results and their places in the source.
    fn computes_same(&self, other: &Self) -> bool;

    /// Whether both only access memory, and are known to touch different bytes.
    fn is_apart_from(&self, _other: &Self) -> bool {
        false
    }

    /// Whether it should stay just before `next`, because the two become one instruction.
    fn fuses_with(&self, _next: &Self) -> bool {
        false
    }

    /// A copy, spill or reload that keeps the flags. It goes next to `neighbour`, whose place in the
    /// source it takes.
    fn from_move(copy: Move, neighbour: &Self) -> Self;

    /// Must recognise whatever [`from_move`](Self::from_move) makes.
    fn as_move(&self) -> Option<Move>;

    /// The target's own rules for one instruction.
    fn verify(&self) -> Result<(), String> {
        Ok(())
    }

    /// The virtual registers that it reads.
    fn uses(&self) -> impl Iterator<Item = Reg> {
        self.operands().filter(|operand| operand.role == Role::Use).filter_map(Operand::reg)
    }

    /// The virtual registers that it writes.
    fn defs(&self) -> impl Iterator<Item = Reg> {
        self.operands().filter(|operand| operand.role != Role::Use).filter_map(Operand::reg)
    }

    fn replace_uses(&mut self, mut replace: impl FnMut(Reg) -> Reg) {
        self.assign(|reg, role| Location::Virtual(if role == Role::Use { replace(reg) } else { reg }));
    }
}

/// Where a value of some class is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Virtual(Reg),
    Register(u8),
    Slot(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Use,
    Def,
    /// A result that must not share a register with any source.
    EarlyDef,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub class: Class,
    pub location: Location,
    pub role: Role,
    /// For a virtual register. [`Constraint::Reuse`] counts only the operands that are virtual.
    pub constraint: Constraint,
}

impl Operand {
    pub fn reg(self) -> Option<Reg> {
        match self.location {
            Location::Virtual(reg) => Some(reg),
            Location::Register(_) | Location::Slot(_) => None,
        }
    }
}

/// At most one side is a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub class: Class,
    pub to: Location,
    pub from: Location,
}

/// What an instruction does besides reading and writing its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    pub reads: Resources,
    pub writes: Resources,
    /// Whether it must run even when nothing reads its results.
    pub must_run: bool,
    /// Whether no instruction may pass it in either direction.
    pub is_barrier: bool,
}

/// A set of the parts of the machine's state that are not registers, such as kinds of memory. The
/// writes of each stay in order with its other reads and writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources(u8);

impl Resources {
    pub const NONE: Self = Self(0);
    /// The condition flags. They are treated as a value: a write that nothing reads orders nothing.
    pub const FLAGS: Self = Self(1);
    pub(super) const COUNT: usize = 8;

    /// One of the seven whose meaning is the target's.
    pub const fn of_target(index: u8) -> Self {
        assert!(index < 7);
        Self(2 << index)
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The index of each member other than the flags, which would have 0.
    pub(super) fn indices(self) -> impl Iterator<Item = usize> {
        let end = (u8::BITS - self.0.leading_zeros()) as usize;
        (1..end).filter(move |index| self.0 >> index & 1 != 0)
    }
}

impl BitOr for Resources {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

impl BitOrAssign for Resources {
    fn bitor_assign(&mut self, other: Self) {
        *self = self.union(other);
    }
}
