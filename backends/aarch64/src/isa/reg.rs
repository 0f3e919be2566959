//! Registers, virtual and physical.

use std::fmt;

use regalloc2::{PReg, RegClass};

/// A register file. A scalar float lives in the low bits of a Z register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    X,
    Z,
    P,
}

impl From<Class> for RegClass {
    fn from(class: Class) -> Self {
        match class {
            Class::X => Self::Int,
            Class::Z => Self::Float,
            Class::P => Self::Vector,
        }
    }
}

impl From<RegClass> for Class {
    fn from(class: RegClass) -> Self {
        match class {
            RegClass::Int => Self::X,
            RegClass::Float => Self::Z,
            RegClass::Vector => Self::P,
        }
    }
}

/// From the top: the index, whether the register is virtual, and two bits of class.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u32);

impl Reg {
    pub const FP: Self = Self::x(29);
    pub const LR: Self = Self::x(30);
    pub const ZR: Self = Self::x(31);
    /// Encoded as 31, like [`Self::ZR`]. Each operand takes only one of the two.
    pub const SP: Self = Self::x(63);
    /// The vector length, which unwind tables treat as a register. No instruction names it.
    pub const VG: Self = Self::x(gimli::AArch64::VG.0 as u32);

    const VIRTUAL: u32 = 4;

    pub const fn physical(class: Class, number: u32) -> Self {
        Self(number << 3 | class as u32)
    }

    pub const fn new_virtual(class: Class, index: u32) -> Self {
        Self(Self::physical(class, index).0 | Self::VIRTUAL)
    }

    pub const fn x(number: u32) -> Self {
        Self::physical(Class::X, number)
    }

    pub const fn z(number: u32) -> Self {
        Self::physical(Class::Z, number)
    }

    #[cfg(test)]
    pub const fn p(number: u32) -> Self {
        Self::physical(Class::P, number)
    }

    pub const fn class(self) -> Class {
        match self.0 & 3 {
            0 => Class::X,
            1 => Class::Z,
            _ => Class::P,
        }
    }

    /// The number of a physical register, or the index of a virtual one.
    pub const fn index(self) -> u32 {
        self.0 >> 3
    }

    /// What unwind tables call an X register, or the low bits of a Z register.
    pub fn dwarf_number(self) -> u16 {
        match self {
            Self::SP => gimli::AArch64::SP.0,
            _ if self.class() == Class::Z => gimli::AArch64::V0.0 + self.index() as u16,
            _ => self.index() as u16,
        }
    }

    pub const fn is_virtual(self) -> bool {
        self.0 & Self::VIRTUAL != 0
    }

    pub fn as_physical(self) -> Option<PReg> {
        (!self.is_virtual()).then(|| PReg::new(self.index() as usize, self.class().into()))
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.is_virtual() { "%" } else { "" };
        write!(f, "{mark}{}{}", ["x", "z", "p"][self.class() as usize], self.index())
    }
}
