//! The processors, by what sets them apart.

use Generation::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Generation {
    Cdna1,
    Cdna2,
    Cdna3,
    Cdna4,
    Rdna1,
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
    /// Whether the code may run with XNACK on, so that accesses are replayed after a page fault.
    pub may_replay: bool,
}

/// By `EF_AMDGPU_MACH`. A generic target has the faults of all the processors that it covers.
const PROCESSORS: &[(u32, &str, Generation)] = &[
    (0x30, "gfx908", Cdna1),
    (0x3f, "gfx90a", Cdna2),
    (0x4c, "gfx942", Cdna3),
    (0x4f, "gfx950", Cdna4),
    (0x33, "gfx1010", Rdna1),
    (0x36, "gfx1030", Rdna2),
    (0x37, "gfx1031", Rdna2),
    (0x38, "gfx1032", Rdna2),
    (0x39, "gfx1033", Rdna2),
    (0x3e, "gfx1034", Rdna2),
    (0x3d, "gfx1035", Rdna2),
    (0x45, "gfx1036", Rdna2),
    (0x53, "gfx10-3-generic", Rdna2),
    (0x41, "gfx1100", Rdna3),
    (0x46, "gfx1101", Rdna3),
    (0x47, "gfx1102", Rdna3),
    (0x44, "gfx1103", Rdna3),
    (0x54, "gfx11-generic", Rdna3),
    (0x43, "gfx1150", Rdna3_5),
    (0x4a, "gfx1151", Rdna3_5),
    (0x55, "gfx1152", Rdna3_5),
    (0x58, "gfx1153", Rdna3_5),
    (0x48, "gfx1200", Rdna4),
    (0x4e, "gfx1201", Rdna4),
    (0x59, "gfx12-generic", Rdna4),
    (0x49, "gfx1250", Cdna5),
];

impl Processor {
    pub fn from_elf_flags(flags: u32) -> Option<Self> {
        const XNACK_ANY_OR_ON: u32 = 0x100;
        let &(_, name, generation) = PROCESSORS.iter().find(|row| row.0 == flags & 0xff)?;
        Some(Self { name, generation, may_replay: flags & XNACK_ANY_OR_ON != 0 })
    }

    /// Whether waves start wrongly with fewer than 16 initialised SGPRs.
    pub fn needs_16_initial_sgprs(self) -> bool {
        matches!(self.name, "gfx1100" | "gfx1102" | "gfx11-generic")
    }

    /// The least number of SGPRs, at the end of a wave's allocation, that hold `VCC`, `XNACK_MASK` and `FLAT_SCRATCH`.
    pub fn reserved_sgprs(self) -> u32 {
        match self.generation {
            Cdna3 | Cdna4 => 6,
            Cdna1 | Cdna2 if self.may_replay => 4,
            _ => 0,
        }
    }
}

impl Generation {
    /// The wave64 processors, whose instructions descend from Vega's.
    pub fn is_gfx9(self) -> bool {
        matches!(self, Cdna1 | Cdna2 | Cdna3 | Cdna4)
    }

    /// Those with the cache bits `sc0` and `sc1`.
    pub fn is_gfx94(self) -> bool {
        matches!(self, Cdna3 | Cdna4)
    }

    pub fn is_gfx10(self) -> bool {
        matches!(self, Rdna1 | Rdna2)
    }

    pub fn is_gfx12(self) -> bool {
        matches!(self, Rdna4 | Cdna5)
    }

    /// Whether mnemonics say `dword` and `read`, and no operand names half a register.
    pub fn has_old_names(self) -> bool {
        self.is_gfx9() || self.is_gfx10()
    }

    /// Whether the kernel, and not the hardware, sets `FLAT_SCRATCH`.
    pub fn sets_up_scratch(self) -> bool {
        matches!(self, Cdna1 | Cdna2 | Rdna1 | Rdna2)
    }

    pub fn packs_item_ids(self) -> bool {
        !matches!(self, Cdna1 | Rdna1 | Rdna2)
    }

    /// Whether AGPRs follow the VGPRs in one file.
    pub fn has_unified_file(self) -> bool {
        matches!(self, Cdna2 | Cdna3 | Cdna4)
    }

    pub fn aligns_tuples(self) -> bool {
        self.has_unified_file() || self == Cdna5
    }

    pub fn lanes(self) -> usize {
        if self.is_gfx9() { 64 } else { 32 }
    }

    /// The SGPRs of a lane mask.
    pub fn mask_words(self) -> u32 {
        self.lanes() as u32 / 32
    }

    pub fn vgpr_granule(self) -> u32 {
        match self {
            Cdna1 => 4,
            Cdna5 => 16,
            _ => 8,
        }
    }

    pub fn lds_limit(self) -> u64 {
        match self {
            Cdna4 => 160 << 10,
            Cdna5 => 320 << 10,
            _ => 64 << 10,
        }
    }

    /// How far instruction fetch may run ahead.
    pub fn prefetch_bytes(self) -> u64 {
        match self {
            Cdna1 => 0,
            Cdna2 | Cdna3 | Cdna4 => 16 * 64,
            Rdna1 | Rdna2 => 3 * 64,
            Rdna3 | Rdna3_5 | Rdna4 | Cdna5 => 3 * 128,
        }
    }
}
