//! What a processor has or gets wrong, where others differ.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    // Instructions, which the table names with `needs`
    ScalarFloats,
    /// 64-bit vector additions without a carry, `v_mad_u32`, and a prefetch.
    Cdna5Instructions,
    WideShiftAdd,
    WideMove,
    Bf16Conversion,
    DotProducts,
    /// `v_fmaak_f32` and `v_fmamk_f32`
    FmaLiteral,
    /// `v_cmpx`, where it writes only `EXEC` and needs no wait.
    CompareIntoExec,
    /// An atomic addition of `f32` that keeps denormals and can return the old value.
    ExactFloatAtomics,
    /// Atomic additions of `f64`, and `v_fmac_f64`.
    Cdna2Doubles,
    /// Additions and multiplications of two `f32` at once.
    PackedSingles,
    InvalidateL1,
    InvalidateL2,
    WriteBackL2,
    /// Accesses and cache operations give their scope in the bits `sc0` and `sc1`.
    ScopeBits,
    DualIssue,
    DualIssueAnd,

    // Operands
    /// A 64-bit encoding may be followed by a literal.
    LongLiterals,
    /// The field `depctr_hold_cnt` of `s_waitcnt_depctr`.
    HoldCounter,

    /// `null` reads as zero, and drops what is written to it.
    NullRegister,
    /// DPP can give every lane of a row the same lane.
    RowShare,
    /// DPP can exchange the lanes of a row by any mask. Without this, it can pass a lane on to the next row.
    RowXor,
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

    /// A wave gets as many SGPRs as its descriptor asks for, with `VCC` and the base of scratch among them.
    AllocatedSgprs,
    /// The descriptor says where the accumulation registers start in the file of VGPRs.
    UnifiedVgprFile,

    // Memory
    /// A scratch access needs no register for its address.
    ScratchOffsetAlone,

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
    /// The waves of a work-group see each other's vector accesses in order, without a wait.
    OrderedWorkGroup,
    StoreClauses,
    /// Stores have their own counter. Without this they count as loads.
    StoreCounter,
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
    /// A negative offset from a scalar base faults in scratch.
    NegativeScratchOffsetBug,
    /// A generic access ignores its offset.
    FlatOffsetBug,
    /// An access of several words fails in shared memory unless it is aligned to its size.
    MisalignedSharedBug,
    /// A branch with an offset of 0x3f goes astray.
    BranchOffsetBug,
    /// A barrier fails with accesses in flight.
    BusyBarrierBug,
    /// A 64-bit shift misreads a count in the last VGPR that the wave has.
    LastVgprShiftBug,
    /// A packed `f32` operation may lose its low result if that reads the high half of a source.
    PackedHighHalfBug,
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
    ScalarWriteAfterAccess,
    VectorWriteAfterScalarLoad,
    BranchBetweenMemories,
    WaitStates,
    /// More wait states, for the result of a dot product.
    DotWaitStates,
    /// More wait states, for results that are not forwarded within the vector ALU.
    ForwardingWaitStates,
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
