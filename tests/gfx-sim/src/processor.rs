//! The processors, by what sets them apart.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    Rdna2,
    Rdna3,
    Rdna3_5,
    Rdna4,
    Cdna5,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Processor {
    pub name: &'static str,
    pub generation: Generation,
}

impl Processor {
    /// The processor that the `EF_AMDGPU_MACH` field of an ELF header names.
    pub fn from_elf_flags(flags: u32) -> Option<Self> {
        let (name, generation) = match flags & 0xff {
            0x36 => ("gfx1030", Generation::Rdna2),
            0x41 => ("gfx1100", Generation::Rdna3),
            0x46 => ("gfx1101", Generation::Rdna3),
            0x47 => ("gfx1102", Generation::Rdna3),
            0x44 => ("gfx1103", Generation::Rdna3),
            0x43 => ("gfx1150", Generation::Rdna3_5),
            0x4a => ("gfx1151", Generation::Rdna3_5),
            0x48 => ("gfx1200", Generation::Rdna4),
            0x4e => ("gfx1201", Generation::Rdna4),
            0x49 => ("gfx1250", Generation::Cdna5),
            _ => return None,
        };
        Some(Self { name, generation })
    }

    /// Whether waves start wrongly with fewer than 16 initialised SGPRs.
    pub fn needs_16_initial_sgprs(self) -> bool {
        matches!(self.name, "gfx1100" | "gfx1102")
    }
}

impl Generation {
    pub fn vgpr_granule(self) -> u32 {
        if self == Self::Cdna5 { 16 } else { 8 }
    }

    pub fn lds_limit(self) -> u64 {
        if self == Self::Cdna5 { 320 << 10 } else { 64 << 10 }
    }

    /// How far instruction fetch may run ahead: three cache lines.
    pub fn prefetch_bytes(self) -> u64 {
        3 * if self == Self::Rdna2 { 64 } else { 128 }
    }
}
