//! One row for each generation. A row names the one that it resembles, and says what differs.

use pisac_ir::Scope;

use super::Feature::{self, *};
use super::features::Features;

/// The processors that share a layout of instruction words, and a column of the instruction table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

impl Family {
    pub const COUNT: usize = 4;
}

/// The number of lanes, which is also the number of bits in a lane mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveSize {
    Wave32 = 32,
    /// Holds two sub-groups.
    Wave64 = 64,
}

impl WaveSize {
    pub const fn lanes(self) -> u32 {
        self as u32
    }

    /// The SGPRs of a lane mask.
    pub const fn mask_words(self) -> u8 {
        self as u8 / 32
    }
}

#[derive(Clone, Copy)]
pub struct Caches {
    /// The narrowest scope at which a release writes a cache back.
    pub write_back_from: Option<Scope>,
    /// The size of a line of instructions.
    pub code_line_bytes: u32,
    /// How many such lines a descriptor can ask to have prefetched.
    pub most_prefetched_lines: u32,
    /// How many may be fetched beyond the last instruction.
    pub padding_lines: u32,
}

/// For each kind of instruction, the issue slots that it takes and those until its result is there.
#[derive(Clone, Copy)]
pub struct Costs {
    pub vector: (u32, u32),
    pub wide_integer: (u32, u32),
    pub long_product: (u32, u32),
    pub transcendental: (u32, u32),
    pub double: (u32, u32),
    pub scalar_memory: (u32, u32),
    pub shared_memory: (u32, u32),
    pub vector_memory: (u32, u32),
}

/// Those that Mesa's ACO assumes in its statistics.
const RDNA_COSTS: Costs = Costs {
    vector: (1, 5),
    wide_integer: (2, 6),
    long_product: (4, 8),
    transcendental: (1, 10),
    double: (16, 22),
    scalar_memory: (1, 30),
    shared_memory: (1, 20),
    vector_memory: (1, 320),
};

/// A slot is four cycles here, which hide the latency of the vector ALU but not its wait states.
const CDNA_COSTS: Costs = Costs {
    vector: (1, 2),
    wide_integer: (1, 2),
    long_product: (4, 5),
    transcendental: (4, 5),
    double: (2, 3),
    scalar_memory: (1, 8),
    shared_memory: (1, 16),
    vector_memory: (1, 80),
};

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
    pub costs: Costs,
}

pub const CDNA1: Generation = Generation {
    name: "CDNA 1",
    family: Family::Gfx9,
    wave: WaveSize::Wave64,
    constant_bus: 1,
    features: Features::NONE
        .with(&[DotProducts, InvalidateL1, IeeeModeBit, SharedCompareFirst, AllocatedSgprs])
        .with(&[OrderedWorkGroup, Xnack, NegativeScratchOffsetBug, BusyBarrierBug, WaitStates]),
    vgpr_file: 256,
    vgpr_granule: 4,
    vgpr_block: 4,
    waves_per_simd: 10,
    shared_bytes: 64 << 10,
    scratch_bytes_per_wave: 1024 * ((1 << 13) - 1),
    offset_bits: 13,
    caches: Caches { write_back_from: None, code_line_bytes: 64, most_prefetched_lines: 0, padding_lines: 0 },
    costs: CDNA_COSTS,
};

pub const CDNA2: Generation = Generation {
    name: "CDNA 2",
    features: CDNA1
        .features
        .with(&[Cdna2Doubles, PackedSingles, InvalidateL2, WriteBackL2, RowShare, AlignedVgprTuples])
        .with(&[PackedLocalIds, UnifiedVgprFile, LastVgprShiftBug, DotWaitStates])
        .without(&[BusyBarrierBug]),
    vgpr_file: 512,
    vgpr_granule: 8,
    vgpr_block: 8,
    waves_per_simd: 8,
    caches: Caches { write_back_from: Some(Scope::System), padding_lines: 16, ..CDNA1.caches },
    costs: Costs { double: CDNA_COSTS.vector, ..CDNA_COSTS },
    ..CDNA1
};

pub const CDNA3: Generation = Generation {
    name: "CDNA 3",
    features: CDNA2
        .features
        .with(&[WideShiftAdd, WideMove, FmaLiteral, ExactFloatAtomics, ScopeBits, ForwardingWaitStates])
        .with(&[ArchitectedScratch, ScratchOffsetAlone, ScratchVectorPlusScalar])
        .without(&[InvalidateL1, InvalidateL2]),
    caches: Caches { write_back_from: Some(Scope::Gpu), ..CDNA2.caches },
    ..CDNA2
};

pub const CDNA4: Generation = Generation {
    name: "CDNA 4",
    features: CDNA3.features.with(&[Bf16Conversion, PackedHighHalfBug]),
    shared_bytes: 160 << 10,
    ..CDNA3
};

const RDNA1_ONLY: &[Feature] = &[
    Xnack,
    FlatOffsetBug,
    MisalignedSharedBug,
    BranchOffsetBug,
    ScalarWriteAfterAccess,
    VectorWriteAfterScalarLoad,
    BranchBetweenMemories,
];

pub const RDNA1: Generation = Generation {
    name: "RDNA 1",
    family: Family::Gfx10,
    wave: WaveSize::Wave32,
    constant_bus: 2,
    features: Features::NONE
        .with(&[FmaLiteral, LongLiterals, NullRegister, RowShare, RowXor, IeeeModeBit, SharedCompareFirst])
        .with(&[WorkGroupProcessor, StoreCounter, UnalignedScratchOffsetBug, DenormalModeAfterFloatAtomic])
        .with(RDNA1_ONLY),
    vgpr_file: 1024,
    vgpr_granule: 8,
    vgpr_block: 8,
    waves_per_simd: 20,
    shared_bytes: 128 << 10,
    scratch_bytes_per_wave: 1024 * ((1 << 13) - 1),
    offset_bits: 12,
    caches: Caches { write_back_from: None, code_line_bytes: 64, most_prefetched_lines: 0, padding_lines: 3 },
    costs: RDNA_COSTS,
};

pub const RDNA2: Generation = Generation {
    name: "RDNA 2",
    features: RDNA1
        .features
        .with(&[DotProducts, CompareIntoExec, HoldCounter, ScratchOffsetAlone])
        .without(RDNA1_ONLY),
    vgpr_granule: 16,
    waves_per_simd: 16,
    ..RDNA1
};

pub const RDNA3: Generation = Generation {
    name: "RDNA 3",
    family: Family::Gfx11,
    features: RDNA2
        .features
        .with(&[ExactFloatAtomics, DualIssue, DualIssueAnd, HalfRegisters, LongDpp])
        .with(&[PackedLocalIds, ArchitectedScratch, ScratchVectorPlusScalar, StoreClauses])
        .with(&[MadOverlapBug, DualIssueParityBug, PermuteAfterCompare, TranscendentalUse])
        .without(&[SharedCompareFirst, UnalignedScratchOffsetBug, DenormalModeAfterFloatAtomic]),
    scratch_bytes_per_wave: 256 * ((1 << 15) - 1),
    offset_bits: 13,
    caches: Caches { code_line_bytes: 128, most_prefetched_lines: 63, ..RDNA2.caches },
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
    caches: Caches { write_back_from: Some(Scope::System), most_prefetched_lines: 255, ..RDNA3.caches },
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

    pub(super) const fn with(self, feature: Feature) -> Self {
        Self { features: self.features.with(&[feature]), ..self }
    }
}
