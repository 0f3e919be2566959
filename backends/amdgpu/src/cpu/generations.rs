//! One row for each generation. A row names the one that it resembles, and says what differs.

use pisac_ir::Scope;

use super::Feature::*;
use super::features::Features;

/// The processors that share a layout of instruction words, and a column of the instruction table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Gfx10,
    Gfx11,
    Gfx12,
}

impl Family {
    pub const COUNT: usize = 3;
}

/// The number of lanes, which is also the number of bits in a lane mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveSize {
    Wave32 = 32,
}

impl WaveSize {
    pub const fn lanes(self) -> u32 {
        self as u32
    }
}

/// How a wave waits for and reaches other waves' writes.
#[derive(Clone, Copy)]
pub struct Caches {
    /// The narrowest scope at which a release writes a cache back.
    pub write_back_from: Option<Scope>,
    /// The size of a line of instructions.
    pub code_line_bytes: u32,
    /// How many such lines a descriptor can ask to have prefetched.
    pub most_prefetched_lines: u32,
}

/// What the processors of one generation have in common.
#[derive(Clone, Copy)]
pub struct Generation {
    pub name: &'static str,
    pub family: Family,
    pub wave: WaveSize,
    /// How many SGPRs and literals one vector instruction may read.
    pub constant_bus: usize,
    pub(super) features: Features,
    /// The VGPRs of one SIMD, and the unit in which a wave gets them.
    pub(super) vgpr_file: u32,
    pub(super) vgpr_granule: u32,
    /// The unit in which a descriptor counts VGPRs.
    pub vgpr_block: u32,
    pub(super) waves_per_simd: u32,
    /// The shared memory of the SIMDs that run a work-group.
    pub(super) shared_bytes: u32,
    pub(super) scratch_bytes_per_wave: u32,
    /// The width of the signed offset of a global or scratch access.
    pub(super) offset_bits: u32,
    pub caches: Caches,
}

pub const RDNA2: Generation = Generation {
    name: "RDNA 2",
    family: Family::Gfx10,
    wave: WaveSize::Wave32,
    constant_bus: 2,
    features: Features::NONE
        .with(&[IeeeModeBit, SharedCompareFirst, WorkGroupProcessor])
        .with(&[UnalignedScratchOffsetBug, DenormalModeAfterFloatAtomic]),
    vgpr_file: 1024,
    vgpr_granule: 16,
    vgpr_block: 8,
    waves_per_simd: 16,
    shared_bytes: 128 << 10,
    scratch_bytes_per_wave: 1024 * ((1 << 13) - 1),
    offset_bits: 12,
    caches: Caches { write_back_from: None, code_line_bytes: 64, most_prefetched_lines: 0 },
};

pub const RDNA3: Generation = Generation {
    name: "RDNA 3",
    family: Family::Gfx11,
    features: Features::NONE
        .with(&[DualIssue, DualIssueAnd, HalfRegisters, LongDpp, IeeeModeBit])
        .with(&[
            PackedLocalIds,
            ArchitectedScratch,
            ScratchVectorPlusScalar,
            WorkGroupProcessor,
            StoreClauses,
        ])
        .with(&[MadOverlapBug, DualIssueParityBug, PermuteAfterCompare, TranscendentalUse]),
    scratch_bytes_per_wave: 256 * ((1 << 15) - 1),
    offset_bits: 13,
    caches: Caches { write_back_from: None, code_line_bytes: 128, most_prefetched_lines: 63 },
    ..RDNA2
};

pub const RDNA3_5: Generation = Generation {
    name: "RDNA 3.5",
    features: RDNA3.features.with(&[ScalarFloats]).without(&[MadOverlapBug, TranscendentalUse]),
    ..RDNA3
};

pub const RDNA4: Generation = Generation {
    name: "RDNA 4",
    family: Family::Gfx12,
    features: RDNA3_5
        .features
        .with(&[ShortProgramCounter, ArchitectedGroupIds, SplitCounters, SystemStoreBug, SgprReadByValu])
        .without(&[IeeeModeBit, DualIssueParityBug]),
    scratch_bytes_per_wave: 256 * ((1 << 18) - 1),
    offset_bits: 24,
    caches: Caches { write_back_from: Some(Scope::System), code_line_bytes: 128, most_prefetched_lines: 255 },
    ..RDNA3_5
};

pub const CDNA5: Generation = Generation {
    name: "CDNA 5",
    features: RDNA4
        .features
        .with(&[Cdna5Instructions, WideShiftAdd, Bf16Conversion, AlignedVgprTuples])
        .with(&[GlobalScratch, SignedGlobalIndex, RemoteAtomics, Xnack, TranslationCounter])
        .with(&[CacheOrderBug, EntryBug, ModeWrite, TranscendentalOverlap, ScratchBaseForwarding])
        .without(&[DualIssueAnd, ShortProgramCounter, WorkGroupProcessor, SystemStoreBug, SgprReadByValu]),
    vgpr_block: 16,
    shared_bytes: 320 << 10,
    caches: Caches { write_back_from: Some(Scope::Gpu), ..RDNA4.caches },
    ..RDNA4
};

impl Generation {
    /// With half as many VGPRs again.
    pub(super) const fn large(self) -> Self {
        Self { vgpr_file: self.vgpr_file * 3 / 2, vgpr_granule: self.vgpr_granule * 3 / 2, ..self }
    }

    pub(super) const fn with(self, feature: super::Feature) -> Self {
        Self { features: self.features.with(&[feature]), ..self }
    }
}
