//! Strip code: scalars and vectors with a lane for each work-item of a strip, and only real branches.

use pisac_ir::{Arith, AtomicOp, BinaryOp, Order, Sign, Symbol, Type};

use crate::code::Target;
use crate::graph::Operation;

/// Any operand that is a vector may be given as a scalar, which stands for the same value in each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Param,
    Undefined,
    Result,
    Const(u64),
    /// On all lanes, if an operand is a vector.
    Arith(Arith),
    Packed(Arith),

    /// The address of the context.
    Context,
    /// The address of the objects in the frame.
    Frame,
    /// The `i32` that the caller put in this register.
    Argument(u8),
    Symbol(Symbol),
    /// The number of lanes in this many strips, as an `i64`.
    Lanes(u8),

    /// The `i32` vector 0, 1, 2...
    LaneIndex,
    /// `start, end: i64 -> mask`: the lanes whose index, added to `start`, is less than `end`.
    While,
    /// `mask -> pred`
    Any,
    /// `mask -> i32`: the number of active lanes.
    Count,
    /// `mask, vector -> vector`: for each lane, how many active ones up to it and with it have its `i32`.
    Rank,
    /// `mask -> mask`: only its first lane.
    FirstOnly,
    /// `mask, pred -> i32`: the first lane where both hold, or all ones.
    FirstIndex,
    /// `mask, vector -> scalar`: the last active lane, of 32 bits at most.
    Extract,
    /// `vector -> scalar`, over all lanes of `i32`.
    Reduce(BinaryOp),
    /// `kept?, vector -> vector`, on four lanes of `i32`: each takes the lane that it names, if there is
    /// one, and otherwise is kept or zero.
    Permute([u8; 4]),

    /// `address -> scalar`, from memory that is there and does not change.
    Invariant,
    /// `address -> scalar`
    Load,
    /// `address, scalar ->`
    Store,
    /// `mask, address -> fields`. Lanes of all strips follow each other from the address, and each has
    /// this many fields.
    LoadStrip {
        strip: u16,
        fields: u8,
    },
    /// `mask, address, fields ->`
    StoreStrip {
        strip: u16,
    },
    /// `mask, address, offsets -> vector`
    Gather(Offsets),
    /// `mask, address, offsets, vector ->`
    Scatter(Offsets),
    /// `address, operands -> old`, on scalars. A 128-bit exchange or an `Int` with no instruction is not one.
    Atomic(AtomicOp, Order),
    Fence(Order),

    /// The operands go to the first registers.
    Call(Target),
    /// The same, with the address to call as the last operand.
    CallIndirect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Offsets {
    /// How to extend them, if they are `i32`.
    pub sign: Sign,
    /// Whether they count elements rather than bytes.
    pub is_scaled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    pub ty: Type,
    pub is_vector: bool,
}

impl Kind {
    pub const MASK: Self = Self::vector(Type::Pred);

    pub const fn scalar(ty: Type) -> Self {
        Self { ty, is_vector: false }
    }

    pub const fn vector(ty: Type) -> Self {
        Self { ty, is_vector: true }
    }
}

impl Operation for Op {
    type Kind = Kind;

    const PARAM: Self = Self::Param;
    const UNDEFINED: Self = Self::Undefined;
    const RESULT: Self = Self::Result;

    fn has_effects(self) -> bool {
        use Op::*;
        matches!(
            self,
            Store | StoreStrip { .. } | Scatter(_) | Atomic(..) | Fence(_) | Call(_) | CallIndirect
        )
    }
}
