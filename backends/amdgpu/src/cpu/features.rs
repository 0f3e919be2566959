//! What a processor has or gets wrong, where others differ.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    // Instructions, which the table names with `needs`
    ScalarFloats,
    /// 64-bit vector additions without a carry, `v_mad_u32`, and a prefetch.
    Cdna5Instructions,
    WideShiftAdd,
    Bf16Conversion,
    DualIssue,
    DualIssueAnd,

    // Operands
    /// A 16-bit operand names either half of a VGPR.
    HalfRegisters,
    /// DPP works with the VOP3 encoding, so with comparisons and three sources.
    LongDpp,
    /// A tuple of VGPRs starts at an even register.
    AlignedVgprTuples,
    /// Minima and maxima follow `MODE.IEEE`, under which a signalling NaN gives NaN.
    IeeeModeBit,
    /// A compare-and-swap on shared memory takes the expected value before the replacement.
    SharedCompareFirst,
    /// `s_getpc_b64` extends its 48 bits with zeros, where addresses have the sign.
    ShortProgramCounter,

    // The start of a wave
    /// The three local ids arrive in one VGPR.
    PackedLocalIds,
    /// Work-group ids arrive in trap registers, where any function can read them.
    ArchitectedGroupIds,
    /// The hardware sets the base of scratch. Without this, a kernel does.
    ArchitectedScratch,

    // Memory
    /// A scratch access may add a VGPR and an SGPR.
    ScratchVectorPlusScalar,
    /// The generic address of private memory holds the wave and the lane, so it is more than
    /// an aperture joined to an offset.
    GlobalScratch,
    /// The VGPR that a global access adds to its scalar base is signed.
    SignedGlobalIndex,
    /// A work-group is spread over two compute units, each with its own nearest cache.
    WorkGroupProcessor,
    /// Every atomic works on the host's memory too.
    RemoteAtomics,
    StoreClauses,
    /// Shared and scalar memory each have a counter, and loads write their registers in any order.
    SplitCounters,
    /// An access may be replayed after a page fault, and so read its sources again.
    Xnack,
    /// Software waits for a counter before it overwrites the source of such an access.
    TranslationCounter,

    // Errata
    /// The result of a 64-bit multiply-add must not overlap a source.
    MadOverlapBug,
    /// A wave must start with at least 16 user and system SGPRs.
    FewEntrySgprsBug,
    /// A negative scratch offset that is not a multiple of 4 reads the wrong memory.
    UnalignedScratchOffsetBug,
    /// A dual issue may read a stale value from two VGPRs of equal parity.
    DualIssueParityBug,
    /// A store of system scope may overtake earlier accesses.
    SystemStoreBug,
    /// Cache operations and other accesses may overtake each other.
    CacheOrderBug,
    /// The first vector instructions of a wave may go wrong.
    EntryBug,

    // Hazards, each of which the machine of the same name in `late::hazards` describes and cures
    PermuteAfterCompare,
    DenormalModeAfterFloatAtomic,
    TranscendentalUse,
    SgprReadByValu,
    ModeWrite,
    TranscendentalOverlap,
    ScratchBaseForwarding,
}

#[derive(Clone, Copy)]
pub(super) struct Features(u128);

impl Features {
    pub const NONE: Self = Self(0);

    pub const fn with(mut self, mut features: &[Feature]) -> Self {
        while let [first, rest @ ..] = features {
            self.0 |= 1 << *first as u32;
            features = rest;
        }
        self
    }

    pub const fn without(self, features: &[Feature]) -> Self {
        Self(self.0 & !Self::NONE.with(features).0)
    }

    pub const fn contains(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 != 0
    }
}
