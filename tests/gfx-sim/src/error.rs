//! What the simulator refuses, and why.

use std::fmt;

/// Why a code object did not load or a kernel did not finish.
#[derive(Debug, Clone)]
pub enum Error {
    /// The code object is malformed, or the disassembler could not be run.
    Object(String),
    /// The sizes or arguments do not suit the kernel.
    Launch(String),
    /// The code did something that is not sure to work on a GPU.
    Fault(Box<Fault>),
}

/// A stop at one instruction.
#[derive(Debug, Clone)]
pub struct Fault {
    pub kind: FaultKind,
    pub detail: String,
    /// The instruction's address, as `llvm-objdump` prints it.
    pub address: u64,
    pub instruction: String,
    pub group: [u32; 3],
    /// The wave's position in its work-group.
    pub wave: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FaultKind {
    /// The simulator does not know the instruction, or its operands break a rule of the ISA.
    UnknownInstruction,
    /// A register was used before the wait for its load.
    PendingLoad,
    Hazard(Hazard),
    /// A register lies beyond the count in the descriptor or the metadata.
    RegisterCount,
    /// An address, a branch or `EXEC` depends on storage that was never written.
    Undefined,
    OutOfBounds,
    Misaligned,
    Trap,
    /// The launch reached its instruction limit, or every wave waits at a barrier.
    NoProgress,
}

/// An ordering that hardware leaves to software.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hazard {
    UndrainedAtBarrier,
    StaleCache,
    CodePadding,
    FlatOffset,
    ScalarOffset,
    ScratchOffset,
    ScratchSetup,
    DenormModeAfterAtomic,
    UserSgprCount,
    TranscendentalUse,
    MultiplyAddOverlap,
    PermlaneAfterCmpx,
    SgprRewrite,
    SystemStore,
    SourceInFlight,
    ReplayMode,
    EarlyDeallocation,
    EntryPrologue,
    ModeWrite,
    CacheOrder,
    DualIssueParity,
    WaitStates,
    ReplayedClause,
    BarrierInFlight,
    ShiftCountInLastVgpr,
    BranchOffset,
    MisalignedLds,
    ExecReadBeforeCmpx,
    ScalarWriteAfterAccess,
    VectorWriteAfterScalarLoad,
    BranchBetweenLdsAndMemory,
}

/// A fault that has not been given its place yet.
#[derive(Debug)]
pub(crate) struct Complaint {
    pub kind: FaultKind,
    pub detail: String,
}

pub(crate) type Checked<T = ()> = Result<T, Box<Complaint>>;

impl From<Hazard> for FaultKind {
    fn from(hazard: Hazard) -> Self {
        Self::Hazard(hazard)
    }
}

#[cold]
pub(crate) fn complain<T>(kind: impl Into<FaultKind>, detail: impl Into<String>) -> Checked<T> {
    Err(Box::new(Complaint { kind: kind.into(), detail: detail.into() }))
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Object(message) => write!(f, "cannot load the code object: {message}"),
            Self::Launch(message) => write!(f, "cannot launch: {message}"),
            Self::Fault(fault) => fault.fmt(f),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { kind, detail, address, instruction, group, wave } = self;
        write!(f, "{address:#x}: `{instruction}`: {detail} ({kind:?}, work-group {group:?}, wave {wave})")
    }
}

impl std::error::Error for Error {}
