//! Vector code: scalars and vectors with a lane for each work-item of a strip, and only real branches.

use pisac_ir::{Arith, AtomicOp, BinaryOp, Order, Sign, Symbol, Type};

use crate::code::Target;
use crate::graph::{Graph, Operation};
use crate::plan::vectors_per_field;

pub type Strips = Graph<Op>;

/// Any operand that is a vector may be given as a scalar, which stands for the same value in each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Param,
    Undefined,
    Result,
    Const(u64),
    /// On all lanes, if an operand is a vector.
    Arith(Arith),
    /// On the lanes of this narrow type that make up `i32` operands. The count of a shift is in each half.
    /// A comparison gives a mask with a bit for each such lane, which only packed operations,
    /// [`Any`](Self::Any) and `and` can read.
    Packed(Arith, Type),
    /// The mask of all lanes of this narrow type.
    AllPacked(Type),
    /// `sum, a, b -> vector`, on lanes of 16 bits: adds the product of the low bytes, as unsigned.
    AddByteProduct,

    /// The address of the context.
    Context,
    /// The address of the objects in the frame.
    Frame,
    /// The `i32` that the caller put in this register.
    Argument(u8),
    Symbol(Symbol),
    /// The number of lanes in this many strips, as an `i64`.
    Lanes(u8),

    /// A vector that starts with these lanes.
    Words([u32; 4]),
    /// `i32 or i64 -> the same`, with its bytes in the opposite order.
    SwapBytes,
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
    /// `vector -> scalar`, over all lanes of `i32` or `i64`.
    Reduce(BinaryOp),
    /// `vector, lanes -> vector`, of 32 bits at most: each lane takes the one that `lanes` names, or else zero.
    Pick,
    /// `vector -> vector`, with the lanes of the strip in the opposite order.
    Reverse,

    /// `address -> scalar`, from memory that is there and does not change.
    Invariant,
    /// `address -> scalar`
    Load,
    /// `address, scalar ->`
    Store,
    /// `address -> vector`: the first four lanes.
    LoadQuad,
    /// `address, vectors ->`: the first four lanes of one vector, or of each of two.
    StoreQuad,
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
    /// `mask, address -> vector`, for elements with gaps between them, which are not touched.
    LoadSpaced(Spacing),
    /// `mask, address, vector ->`
    StoreSpaced(Spacing),
    /// `mask, address -> vectors`: those of the first field, then those of the next. Several fields are
    /// moved for all lanes, whatever the mask.
    LoadPacked(Packing),
    /// `mask, address, vectors ->`
    StorePacked(Packing),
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
pub struct Spacing {
    pub strip: u16,
    /// The bytes from one element to the next: 2 or 4 for a narrow element, and 8 for an `i32`.
    pub stride: u8,
}

/// How narrow elements in memory become lanes, to which they are extended with zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Packing {
    /// How many such accesses lie between the address and this one.
    pub index: u8,
    pub fields: u8,
    pub element: Type,
    pub lane: Type,
}

impl Packing {
    /// The number of vectors for each field. Structures move a full register of elements for each.
    pub fn vectors(self) -> usize {
        vectors_per_field(self.fields.into(), self.element, self.lane)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    pub ty: Type,
    pub is_vector: bool,
}

impl Kind {
    pub const I32: Self = Self::scalar(Type::I32);
    pub const I64: Self = Self::scalar(Type::I64);
    pub const MASK: Self = Self::vector(Type::Pred);
    /// A full register of narrow lanes.
    pub const PACKED: Self = Self::vector(Type::I32);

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
            Store
                | StoreQuad
                | StoreStrip { .. }
                | StorePacked(_)
                | StoreSpaced(_)
                | Scatter(_)
                | Atomic(..)
                | Fence(_)
                | Call(_)
                | CallIndirect
        )
    }
}
