//! Decoded instructions: what to do, and which registers that touches.

use crate::checks::counters::Counter;
use crate::float::Format;
use crate::operations::{Operation, Type, low_bits};
use crate::registers::{LANES, Sgpr};

pub struct Instruction {
    pub action: Action,
    pub unit: Unit,
    pub reads: RegisterSet,
    pub writes: RegisterSet,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    ScalarAlu,
    VectorAlu,
    Transcendental,
    ScalarMemory,
    VectorMemory,
    Lds,
    Wait,
    /// Spacing and scheduling hints, which statistics leave out.
    Hint,
}

impl Unit {
    pub fn is_vector_alu(self) -> bool {
        matches!(self, Self::VectorAlu | Self::Transcendental)
    }
}

/// `EXEC` is among the reads only where an operand names it.
#[derive(Clone, Default)]
pub struct RegisterSet {
    pub scalars: u128,
    pub vectors: Vec<usize>,
}

impl RegisterSet {
    pub fn add(&mut self, place: Place, words: u32) {
        match place {
            Place::Scalar(register) => self.scalars |= register.set(words),
            Place::Vector(register) => self.vectors.extend(register..register + words as usize),
            _ => {}
        }
    }

    /// The name of a register that both sets have.
    pub fn common(&self, other: &Self) -> Option<String> {
        match self.scalars & other.scalars {
            0 => self
                .vectors
                .iter()
                .find(|register| other.vectors.contains(register))
                .map(|number| format!("v{number}")),
            scalars => Some(Sgpr::first_of(scalars).to_string()),
        }
    }
}

pub enum Action {
    /// The parts all read before any writes.
    Scalar(Vec<Computation>),
    /// Dual issue, packed instructions and swaps have two parts.
    Vector {
        parts: Vec<Computation>,
        dual_issue: bool,
    },
    Lanes(LaneMove),
    Access(Access),
    Control(Control),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Scalar(Sgpr),
    Vector(usize),
    Constant(u64),
    Scc,
    /// `src_flat_scratch_base`, shifted right by so many bits.
    FlatScratchBase(u32),
}

/// Some of an operand's bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Field {
    pub shift: u32,
    pub width: u32,
    pub signed: bool,
}

impl Field {
    pub fn unsigned(shift: u32, width: u32) -> Self {
        Self { shift, width, signed: false }
    }

    pub fn extend(self, bits: u64) -> u64 {
        // Free of branches, so that loops over lanes vectorise.
        let sign = u64::from(self.signed) << (self.width - 1);
        (bits & low_bits(self.width) ^ sign).wrapping_sub(sign)
    }

    pub fn extract(self, bits: u64) -> u64 {
        self.extend(bits >> self.shift)
    }

    pub fn mask(self) -> u64 {
        low_bits(self.width) << self.shift
    }
}

#[derive(Clone, Copy)]
pub struct Source {
    pub place: Place,
    pub field: Field,
    /// The bits that the type has, less those that `abs` clears.
    pub keep: u64,
    /// The bits that `neg` flips.
    pub flip: u64,
}

impl Source {
    pub fn whole(place: Place, ty: Type) -> Self {
        let signed = matches!(ty, Type::Signed(_));
        let keep = if signed { u64::MAX } else { low_bits(ty.width()) };
        Self { place, field: Field { shift: 0, width: ty.width(), signed }, keep, flip: 0 }
    }

    pub fn is_wide(&self) -> bool {
        self.field.shift + self.field.width > 32
    }

    pub fn shape(&self, bits: u64) -> u64 {
        self.field.extract(bits) & self.keep ^ self.flip
    }
}

#[derive(Clone, Copy)]
pub struct Destination {
    pub place: Place,
    pub field: Field,
    /// Whether the bits around the field survive.
    pub preserves: bool,
}

pub struct Computation {
    pub operation: &'static Operation,
    pub destination: Option<Destination>,
    pub sources: Vec<Source>,
    /// The masks that stand, in a vector instruction, where `SCC` does in a scalar one.
    pub mask_in: Option<Place>,
    pub mask_out: Option<Sgpr>,
    pub clamp: bool,
    pub selector: u8,
    pub dpp: Option<Box<Dpp>>,
}

pub struct Dpp {
    /// The index of the source that is permuted.
    pub source: usize,
    pub permutation: Permutation,
}

/// Which lane each lane reads.
#[derive(Clone)]
pub struct Permutation {
    /// `None` is beyond the end of a row.
    pub from: [Option<u8>; LANES],
    pub enabled: u64,
    pub reads_inactive: bool,
    /// Whether a lane with nothing to read takes zero. Otherwise it is not written.
    pub zero_fills: bool,
}

pub enum LaneMove {
    ReadFirst {
        to: Sgpr,
        from: usize,
    },
    Read {
        to: Sgpr,
        from: usize,
        lane: Place,
    },
    Write {
        to: usize,
        from: Place,
        lane: Place,
    },
    Permute {
        to: usize,
        from: usize,
        pattern: Pattern,
        reads_inactive: bool,
        zero_fills: bool,
    },
    /// `ds_permute_b32`: each lane names where its value goes.
    Scatter {
        to: usize,
        from: usize,
        address: usize,
        offset: u64,
    },
    /// `M0` is added to one register number or both.
    Relative {
        to: Place,
        from: Place,
        words: u32,
        moves_to: bool,
        moves_from: bool,
    },
}

pub enum Pattern {
    Fixed([u8; LANES]),
    /// `v_permlane16_b32`: two scalars hold a nibble for each lane of a row.
    Nibbles {
        low: Place,
        high: Place,
        other_row: bool,
    },
    /// `v_permlane16_var_b32`
    InRow {
        selector: usize,
        other_row: bool,
    },
    /// `ds_bpermute_b32`
    ByteAddress {
        address: usize,
        offset: u64,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Segment {
    /// Global memory, through the scalar cache.
    Constant,
    Global,
    Flat,
    Lds,
    Scratch,
    /// Scratch, through the buffer descriptor in these four registers.
    Buffer(Sgpr),
}

/// The waves among which an access or an invalidation is coherent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    ComputeUnit,
    WorkGroup,
    Device,
    System,
}

pub struct Access {
    pub segment: Segment,
    pub kind: AccessKind,
    pub vector_address: Option<Source>,
    pub scalar_address: Option<Source>,
    pub scalar_offset: Option<Place>,
    /// What the register offset is multiplied by.
    pub scale: u64,
    /// Bytes in each piece.
    pub size: usize,
    /// Where a piece of less than a word lies in its register, and how a load extends it.
    pub field: Field,
    /// Whether a load keeps the other half of its register.
    pub preserves: bool,
    /// The two-address LDS instructions have two.
    pub pieces: Vec<Piece>,
    pub scope: Scope,
}

pub struct Piece {
    pub offset: i64,
    pub data: Option<usize>,
    pub result: Option<Place>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AccessKind {
    Load,
    Store,
    Atomic { update: Update, number: Number, second: Option<usize> },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Number {
    Unsigned,
    Signed,
    Float(Format),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Update {
    Swap,
    CompareSwap,
    Add,
    Subtract,
    ReverseSubtract,
    SubtractOrZero,
    SubtractOrKeep,
    Min,
    Max,
    And,
    Or,
    Xor,
    MaskOr,
    Increment,
    Decrement,
}

#[derive(Clone, Copy)]
pub enum Condition {
    Always,
    Scc(bool),
    /// Whether the register is not zero.
    Any(Sgpr, bool),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HardwareRegister {
    Mode,
    FlatScratchLow,
    FlatScratchHigh,
    /// Holds the cluster's id, which is zero in a launch without clusters.
    ClusterStatus,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cache {
    /// A compute unit's vector cache.
    Near,
    /// The one behind it, which a work-group's waves share.
    Far,
    Both,
    Scalar,
}

/// The fields of `s_waitcnt_depctr` that are zero.
#[derive(Clone, Copy, Default)]
pub struct AluWait {
    pub vector_results: bool,
    pub vector_to_sgpr: bool,
    pub vector_to_vcc: bool,
    pub scalar_results: bool,
    pub memory_sources: bool,
}

#[derive(Clone, Copy)]
pub struct Indexing {
    pub moves_to: bool,
    pub moves_from: bool,
}

pub enum Control {
    /// Lets so many wait states pass.
    Idle(u32),
    /// `global_prefetch_b8`, with its scalar base.
    Prefetch(Place),
    /// The offset counts from the next instruction.
    Branch(Condition, i64),
    GetPc(Sgpr),
    Jump {
        target: Place,
        relative: bool,
        link: Option<Sgpr>,
    },
    Wait(Vec<(Counter, u32)>),
    WaitAlu(AluWait),
    GetRegister {
        to: Sgpr,
        register: HardwareRegister,
        field: Field,
    },
    SetRegister {
        from: Place,
        register: HardwareRegister,
        field: Field,
    },
    RoundMode(u32),
    DenormMode(u32),
    Barrier {
        signals: bool,
        waits: bool,
    },
    /// `s_set_gpr_idx_on`: until it is turned off, `index` is added to the VGPR numbers of each move.
    Index {
        index: Place,
        indexing: Option<Indexing>,
    },
    Invalidate(Cache),
    /// A cache operation with no effect here but on its counter.
    Count(Counter),
    DeallocateVgprs,
    Trap,
    End,
}
