//! What the planner takes each kind of work to cost on a processor.
//!
//! The figures are reciprocal throughputs from LLVM's model of each core, in twelfths of a cycle. Those of
//! vectors are for one instruction on 32-bit lanes. `llvm-mca -mtriple=aarch64 -mcpu=NAME` prints them for the
//! instruction that each field names, in the column `RThroughput`.

/// Twelfths of a cycle.
pub type Cost = u64;

pub const CYCLE: Cost = 12;

#[derive(Debug)]
pub struct Costs {
    /// `add`.
    pub scalar_op: Cost,
    /// `udiv`.
    pub scalar_divide: Cost,
    /// `ldr`.
    pub scalar_load: Cost,
    /// `str`.
    pub scalar_store: Cost,
    /// `add` on vectors.
    pub vector_op: Cost,
    /// `fadd` of Advanced SIMD.
    pub short_float_op: Cost,
    /// `cmphi`. It stands for a move between a lane and a scalar register too.
    pub mask_op: Cost,
    /// `udiv` on vectors.
    pub vector_divide: Cost,
    /// `ld1w`.
    pub vector_load: Cost,
    /// `st1w`.
    pub vector_store: Cost,
    /// `ld1w` with a vector of offsets that count bytes.
    pub gather: Cost,
    /// The same with offsets that count elements.
    pub scaled_gather: Cost,
    /// `st1w` with a vector of offsets.
    pub scatter: Cost,
    pub float_divide: Cost,
    /// How many micro-operations start in a cycle, and how many can be in flight.
    pub dispatch_width: u32,
    pub window: u32,
}

impl Costs {
    pub const NEOVERSE_V2: Self = Self {
        scalar_op: 3,
        scalar_divide: 144,
        scalar_load: 4,
        scalar_store: 6,
        vector_op: 3,
        short_float_op: 3,
        mask_op: 12,
        vector_divide: 132,
        vector_load: 4,
        vector_store: 6,
        gather: 12,
        scaled_gather: 24,
        scatter: 24,
        float_divide: 54,
        dispatch_width: 6,
        window: 320,
    };

    /// The model has a gather cheaper than a plain load, which it cannot be. So those stay as for the V2.
    pub const NEOVERSE_V1: Self = Self {
        scalar_divide: 60,
        vector_op: 6,
        vector_divide: 84,
        vector_load: 6,
        float_divide: 84,
        dispatch_width: 8,
        window: 256,
        ..Self::NEOVERSE_V2
    };

    /// The V2 with two vector units for its four.
    pub const NEOVERSE_N2: Self = Self {
        vector_op: 6,
        short_float_op: 6,
        float_divide: 108,
        dispatch_width: 5,
        window: 160,
        ..Self::NEOVERSE_V2
    };

    pub const A64FX: Self = Self {
        scalar_op: 3,
        scalar_divide: 468,
        scalar_load: 6,
        scalar_store: 6,
        vector_op: 6,
        short_float_op: 6,
        mask_op: 12,
        vector_divide: 1368,
        vector_load: 6,
        vector_store: 12,
        gather: 48,
        scaled_gather: 48,
        scatter: 96,
        float_divide: 1176,
        dispatch_width: 6,
        window: 180,
    };
}
