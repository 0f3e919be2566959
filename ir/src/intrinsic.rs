//! The operations that a back end adds when it runs work-items in loops on a processor.
//!
//! It divides a function into *regions*, in which no work-item meets another, and a scalar *skeleton*
//! that runs them. Both are still functions of the IR, so the verifier and the passes work on them.

use crate::{BinaryOp, Builder, Op, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    /// `-> i64`: the address of the launch context, which is also the base of shared and private memory.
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
    /// In a skeleton, `imports -> i32?`: runs the region with this index for the active work-items.
    Region(u32),
    /// In a skeleton, `mask: i32 -> pred`: the work-item's bit.
    InMask,
    /// In a region, `-> value`: the import with this index.
    Import(u32),
    /// In a region, `i32 ->`: combines the value into the region's result.
    Accumulate(BinaryOp),
    /// In a region, `pred ->`: the region's result is the first lane where this holds, or all ones.
    First,
    /// In a region, `pred ->`: its code is right only for work-items where this holds, even if they do not
    /// come here.
    Require,
}

impl Intrinsic {
    /// Appends an intrinsic that has a result and no operand.
    pub fn read(self, builder: &mut Builder, ty: Type) -> Value {
        builder.value(self, &[], ty)
    }

    pub(crate) fn is_pure(self) -> bool {
        use Intrinsic::*;
        matches!(self, Context | Frame | CallArea | LinearId | Invariant | Import(_))
    }

    pub(crate) fn has_effects(self) -> bool {
        matches!(self, Self::Yield | Self::Region(_) | Self::Accumulate(_) | Self::First | Self::Require)
    }

    pub(crate) fn is_typed(self, args: &[Type], results: &[Type]) -> bool {
        use Type::{I32, I64, Pred};
        match self {
            Self::Context => matches!((args, results), ([], [I64])),
            Self::Frame | Self::CallArea | Self::LinearId => matches!((args, results), ([], [I32])),
            Self::Invariant => matches!((args, results), ([I64], [_])),
            Self::Yield => matches!((args, results), ([], [])),
            Self::Region(_) => matches!(results, [] | [I32]),
            Self::InMask => matches!((args, results), ([I32], [Pred])),
            Self::Import(_) => matches!((args, results), ([], [_])),
            Self::Accumulate(_) => matches!((args, results), ([I32], [])),
            Self::First | Self::Require => matches!((args, results), ([Pred], [])),
        }
    }
}

impl From<Intrinsic> for Op {
    fn from(intrinsic: Intrinsic) -> Self {
        Self::Intrinsic(intrinsic)
    }
}
