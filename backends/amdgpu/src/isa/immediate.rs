//! The 16-bit immediates that are made of fields.

use super::Operand;
use crate::cpu::{Cpu, Family};

/// A named run of bits in an immediate. In a wait, all ones means "do not wait".
#[derive(Clone, Copy, Debug)]
pub struct BitField {
    pub name: &'static str,
    shift: u32,
    width: u32,
}

impl BitField {
    const fn new(name: &'static str, shift: u32, width: u32) -> Self {
        Self { name, shift, width }
    }

    pub const fn max(self) -> u32 {
        (1 << self.width) - 1
    }

    pub const fn get(self, bits: u32) -> u32 {
        bits >> self.shift & self.max()
    }

    pub const fn set(self, bits: u32, value: u32) -> u32 {
        bits & !(self.max() << self.shift) | value << self.shift
    }
}

/// The immediate of `s_waitcnt`, which waits for loads and for shared and scalar memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitCount {
    pub vm: u32,
    pub lgkm: u32,
}

impl WaitCount {
    /// The highest count, which does not wait.
    pub const MAX: u32 = 63;

    /// The highest count of shared and scalar memory that the field holds. It does not wait either.
    pub fn lgkm_max(cpu: Cpu) -> u32 {
        if cpu.family() == Family::Gfx9 { 15 } else { Self::MAX }
    }

    pub fn bits(self, cpu: Cpu) -> u32 {
        let lgkm = self.lgkm.min(Self::lgkm_max(cpu));
        match cpu.family() {
            Family::Gfx9 | Family::Gfx10 => self.vm >> 4 << 14 | lgkm << 8 | 0x70 | self.vm & 15,
            _ => self.vm << 10 | lgkm << 4 | 7,
        }
    }

    pub fn from_bits(bits: u32, cpu: Cpu) -> Self {
        match cpu.family() {
            Family::Gfx9 | Family::Gfx10 => Self { vm: bits >> 14 << 4 | bits & 15, lgkm: bits >> 8 & 63 },
            _ => Self { vm: bits >> 10, lgkm: bits >> 4 & 63 },
        }
    }
}

/// The fields of `s_waitcnt_depctr`, each of which counts results that are still on their way.
pub mod dependency {
    use super::BitField;

    pub const NONE: u32 = 0xff9f;
    pub const HOLD: BitField = BitField::new("depctr_hold_cnt", 7, 1);

    pub const SALU_SGPR: BitField = BitField::new("depctr_sa_sdst", 0, 1);
    pub const VALU_VCC: BitField = BitField::new("depctr_va_vcc", 1, 1);
    pub const MEMORY_SOURCES: BitField = BitField::new("depctr_vm_vsrc", 2, 3);
    pub const VALU_SGPR: BitField = BitField::new("depctr_va_sdst", 9, 3);
    pub const VALU_VGPR: BitField = BitField::new("depctr_va_vdst", 12, 4);
    pub const ALL: [BitField; 5] = [SALU_SGPR, VALU_VCC, MEMORY_SOURCES, VALU_SGPR, VALU_VGPR];
}

/// The fields of `s_delay_alu`: what the next instruction waits for, and what a later one does.
pub mod delay {
    use super::BitField;

    pub const FIRST: BitField = BitField::new("instid0", 0, 4);
    pub const SKIP: BitField = BitField::new("instskip", 4, 3);
    pub const SECOND: BitField = BitField::new("instid1", 7, 4);
    /// Add the distance from the producer, less one.
    pub const VALU: u32 = 1;
    pub const TRANSCENDENTAL: u32 = 5;
    pub const SALU: u32 = 9;
}

/// A register that `s_setreg_b32` writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HardwareRegister {
    Mode = 1,
    /// On GFX10.
    ScratchLow = 20,
    ScratchHigh = 21,
}

impl HardwareRegister {
    /// The operand that names `width` bits from `shift` on.
    pub const fn bits(self, shift: u32, width: u32) -> Operand {
        Operand::Const(self as u32 | shift << 6 | (width - 1) << 11)
    }

    pub fn is_named_by(self, operand: Operand) -> bool {
        matches!(operand, Operand::Const(bits) if bits & 63 == self as u32)
    }
}
