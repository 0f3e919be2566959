//! The processors, and what sets them apart.

use std::ops::RangeInclusive;

use pisac_ir::keywords;

keywords! {
    /// An AMD processor.
    pub enum Cpu {
        Gfx1030 = "gfx1030",
        Gfx1100 = "gfx1100",
        Gfx1101 = "gfx1101",
        Gfx1102 = "gfx1102",
        Gfx1103 = "gfx1103",
        Gfx1150 = "gfx1150",
        Gfx1151 = "gfx1151",
        Gfx1200 = "gfx1200",
        Gfx1201 = "gfx1201",
        Gfx1250 = "gfx1250",
    }
}

keywords! {
    /// A family of processors with one instruction set, and one column of the instruction table.
    pub enum Generation {
        Rdna2 = "RDNA 2",
        Rdna3 = "RDNA 3",
        Rdna3_5 = "RDNA 3.5",
        Rdna4 = "RDNA 4",
        Cdna5 = "CDNA 5",
    }
}

/// A difference between processors that the instruction table does not show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// The three local ids arrive in one VGPR.
    PackedLocalIds,
    /// The hardware sets the base of scratch. Without this, a kernel does.
    ArchitectedScratch,
    /// A scratch access may add a VGPR and an SGPR.
    ScratchVectorPlusScalar,
    /// Work-group ids arrive in trap registers, where any function can read them.
    ArchitectedGroupIds,
    /// A 16-bit operand names either half of a VGPR.
    HalfRegisters,
    /// Minima and maxima follow `MODE.IEEE`, under which a signalling NaN gives NaN.
    IeeeModeBit,
    /// DPP works with the VOP3 encoding, so with comparisons and three sources.
    LongDpp,
    DualIssue,
    /// A tuple of VGPRs starts at an even register.
    AlignedVgprTuples,
    /// The result of a 64-bit multiply-add must not overlap a source.
    MadOverlapBug,
    /// A wave must start with at least 16 user and system SGPRs.
    FewEntrySgprsBug,
    /// The generic address of private memory holds the wave and the lane, so it is more than
    /// an aperture joined to an offset.
    GlobalScratch,
    /// A work-group is spread over two compute units, each with its own nearest cache.
    WorkGroupProcessor,
    /// Every atomic works on the host's memory too.
    RemoteAtomics,
    /// The VGPR that a global access adds to its scalar base is signed.
    SignedGlobalIndex,
}

/// One row of the processor table.
struct Processor {
    generation: Generation,
    /// `EF_AMDGPU_MACH`, with "any" for XNACK and SRAM ECC where the processor has them.
    elf_flags: u32,
    wave_size: u32,
    /// The VGPRs of one SIMD, and the unit in which a wave gets them.
    vgpr_file: (u32, u32),
}

/// The SIMDs that share the waves of a work-group.
const SIMDS: u32 = 4;
const MAX_WAVES_PER_SIMD: u32 = 16;
const ADDRESSABLE_VGPRS: u32 = 256;

impl Cpu {
    const fn processor(self) -> Processor {
        use Generation::*;
        let (generation, elf_flags, wave_size, vgpr_file) = match self {
            Self::Gfx1030 => (Rdna2, 0x36, 32, (1024, 16)),
            Self::Gfx1100 => (Rdna3, 0x41, 32, (1536, 24)),
            Self::Gfx1101 => (Rdna3, 0x46, 32, (1536, 24)),
            Self::Gfx1102 => (Rdna3, 0x47, 32, (1024, 16)),
            Self::Gfx1103 => (Rdna3, 0x44, 32, (1024, 16)),
            Self::Gfx1150 => (Rdna3_5, 0x43, 32, (1024, 16)),
            Self::Gfx1151 => (Rdna3_5, 0x4a, 32, (1536, 24)),
            Self::Gfx1200 => (Rdna4, 0x48, 32, (1536, 24)),
            Self::Gfx1201 => (Rdna4, 0x4e, 32, (1536, 24)),
            Self::Gfx1250 => (Cdna5, 0x549, 32, (1024, 16)),
        };
        Processor { generation, elf_flags, wave_size, vgpr_file }
    }

    pub const fn generation(self) -> Generation {
        self.processor().generation
    }

    pub(crate) const fn elf_flags(self) -> u32 {
        self.processor().elf_flags
    }

    pub const fn wave_size(self) -> u32 {
        self.processor().wave_size
    }

    pub fn has(self, feature: Feature) -> bool {
        use {Feature::*, Generation::*};
        let generation = self.generation();
        match feature {
            PackedLocalIds | ArchitectedScratch | ScratchVectorPlusScalar => generation >= Rdna3,
            HalfRegisters | LongDpp | DualIssue => generation >= Rdna3,
            ArchitectedGroupIds => generation >= Rdna4,
            IeeeModeBit => generation < Rdna4,
            AlignedVgprTuples | GlobalScratch | RemoteAtomics | SignedGlobalIndex => generation == Cdna5,
            WorkGroupProcessor => generation != Cdna5,
            MadOverlapBug => generation == Rdna3,
            FewEntrySgprsBug => matches!(self, Self::Gfx1100 | Self::Gfx1102),
        }
    }

    /// What code for this processor uses that not all have, in words for users.
    pub fn highlights(self) -> Vec<&'static str> {
        use crate::isa::Opcode;
        let all = [
            (self.has(Feature::DualIssue), "dual issue"),
            (Opcode::s_add_f32.exists_on(self), "scalar floats"),
            (Opcode::s_add_nc_u64.exists_on(self), "64-bit scalar arithmetic"),
            (Opcode::v_cvt_pk_bf16_f32.exists_on(self), "bf conversions"),
        ];
        all.into_iter().filter_map(|(has, name)| has.then_some(name)).collect()
    }

    /// The most VGPRs with which all waves of a work-group fit on the processor at once.
    pub fn max_vgprs(self, work_group_size: u32) -> u32 {
        self.vgprs_for_occupancy(work_group_size.div_ceil(self.wave_size()).div_ceil(SIMDS))
    }

    /// The most VGPRs that leave room for this many waves on each SIMD.
    pub fn vgprs_for_occupancy(self, waves: u32) -> u32 {
        let (total, granule) = self.processor().vgpr_file;
        (total / waves.max(1) / granule * granule).min(ADDRESSABLE_VGPRS)
    }

    /// How many waves each SIMD holds.
    pub fn occupancy(self, vgprs: u32, shared_bytes: u32, work_group_size: u32) -> u32 {
        let (total, granule) = self.processor().vgpr_file;
        let by_registers = total / vgprs.max(1).next_multiple_of(granule);
        let shared_pool: u32 = if self.generation() == Generation::Cdna5 { 320 << 10 } else { 128 << 10 };
        let groups = shared_pool / shared_bytes.max(1);
        let by_shared = (groups * work_group_size.div_ceil(self.wave_size())).div_ceil(SIMDS);
        by_registers.min(by_shared).clamp(1, MAX_WAVES_PER_SIMD)
    }

    /// The most work-groups that a range may have along y, and along z.
    pub fn max_groups_along_y_and_z(self) -> u32 {
        // Those two ids share one trap register.
        if self.has(Feature::ArchitectedGroupIds) { 1 << 16 } else { u32::MAX }
    }

    /// The most scratch that one work-item can have.
    pub(crate) fn max_scratch_bytes(self) -> u32 {
        let for_wave = match self.generation() {
            Generation::Rdna2 => 1024 * ((1 << 13) - 1),
            Generation::Rdna3 | Generation::Rdna3_5 => 256 * ((1 << 15) - 1),
            Generation::Rdna4 | Generation::Cdna5 => 256 * ((1 << 18) - 1),
        };
        for_wave / self.wave_size()
    }

    /// The byte offsets that the field of a global or scratch access holds.
    pub(crate) fn vector_offsets(self) -> RangeInclusive<i32> {
        let bits = match self.generation() {
            Generation::Rdna2 => 12,
            Generation::Rdna3 | Generation::Rdna3_5 => 13,
            Generation::Rdna4 | Generation::Cdna5 => 24,
        };
        -(1 << (bits - 1))..=(1 << (bits - 1)) - 1
    }
}
