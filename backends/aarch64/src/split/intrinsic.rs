//! The operations that this back end adds to the IR.
//!
//! Once [`prepare`](super::prepare) has turned kernel parameters into loads, [`Op::LoadParam`] is
//! free to carry them, and the IR's analyses work unchanged.

use pisac_ir::{BinaryOp, Builder, Op, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// `-> i64`: the address of the context, which is also the base of shared and private memory.
    Context,
    /// `-> i32`: the private address of the objects in this call's frame.
    Frame,
    /// `-> i32`: the private address of this call's arguments and results.
    CallArea,
    /// `-> i32`: the index of the work-item in its work-group.
    LinearId,
    /// `address: i64 -> value`: a load that cannot fault, from memory that does not change.
    Invariant,
    /// Lets the other sub-groups run.
    Yield,
    /// In a skeleton, `imports -> result?`: runs a region for the active work-items.
    Region(u32),
    /// In a skeleton, `mask: i32 -> pred`: the work-item's bit.
    InMask,
    /// In a region, `-> value`: one of its imports.
    Import(u32),
    /// In a region, `i32 ->`: combines the value into the region's result.
    Accumulate(BinaryOp),
    /// In a region, `pred ->`: the region's result is the first lane where this holds, or all ones.
    First,
}

const TAG_SHIFT: u32 = 28;

impl Intrinsic {
    pub fn of(op: Op) -> Option<Self> {
        let Op::LoadParam(code) = op else { return None };
        let payload = code & ((1 << TAG_SHIFT) - 1);
        Some(match code >> TAG_SHIFT {
            1 => Self::Context,
            2 => Self::Frame,
            3 => Self::CallArea,
            4 => Self::LinearId,
            5 => Self::Invariant,
            6 => Self::Yield,
            7 => Self::Region(payload),
            8 => Self::InMask,
            9 => Self::Import(payload),
            10 => Self::Accumulate(BinaryOp::ALL[payload as usize]),
            11 => Self::First,
            _ => return None,
        })
    }

    /// Appends an intrinsic that has a result and no operand.
    pub fn read(self, builder: &mut Builder, ty: Type) -> Value {
        builder.value(self, &[], ty)
    }
}

impl From<Intrinsic> for Op {
    fn from(intrinsic: Intrinsic) -> Self {
        let (tag, payload) = match intrinsic {
            Intrinsic::Context => (1, 0),
            Intrinsic::Frame => (2, 0),
            Intrinsic::CallArea => (3, 0),
            Intrinsic::LinearId => (4, 0),
            Intrinsic::Invariant => (5, 0),
            Intrinsic::Yield => (6, 0),
            Intrinsic::Region(index) => (7, index),
            Intrinsic::InMask => (8, 0),
            Intrinsic::Import(index) => (9, index),
            Intrinsic::Accumulate(op) => (10, op as u32),
            Intrinsic::First => (11, 0),
        };
        Self::LoadParam(tag << TAG_SHIFT | payload)
    }
}

/// [`Op::is_pure`], for a function with intrinsics.
pub fn is_pure(op: Op) -> bool {
    use Intrinsic::*;
    op.is_pure()
        || matches!(Intrinsic::of(op), Some(Context | Frame | CallArea | LinearId | Invariant | Import(_)))
}

/// [`Op::has_effects`], for a function with intrinsics.
pub fn has_effects(op: Op) -> bool {
    use Intrinsic::*;
    op.has_effects() || matches!(Intrinsic::of(op), Some(Yield | Region(_) | Accumulate(_) | First))
}
