//! The two levels at which a function is divided.

use pisac_ir::analysis::Variation;
use pisac_ir::{InstData, Intrinsic, Op, Special};

use super::frame::Owners;

/// The work-items that one skeleton runs for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// A work-group of at most this size.
    Group {
        size: u32,
    },
    SubGroup,
}

impl Level {
    /// Whether all work-items must have arrived at the operation before any goes on.
    pub(super) fn is_cut(self, op: Op) -> bool {
        match self {
            Self::Group { .. } => op == Op::Barrier,
            Self::SubGroup => op.is_convergent() || op == Op::Intrinsic(Intrinsic::Yield),
        }
    }

    pub(super) fn owners(self) -> Owners {
        match self {
            Self::Group { size } => Owners::Group(size),
            Self::SubGroup => Owners::SubGroup,
        }
    }

    /// The rule for uniformity. A private address differs between work-items here, as its memory does.
    pub fn variation(self, inst: &InstData) -> Variation {
        match inst.op {
            Op::ActiveMask | Op::FirstLane | Op::Reduce(_) if self == Self::SubGroup => Variation::Never,
            Op::ActiveMask | Op::FirstLane | Op::Reduce(_) | Op::Shuffle(..) | Op::Atomic(_) => {
                Variation::Always
            }
            Op::Special(Special::LocalId(_) | Special::LaneId) => Variation::Always,
            Op::Intrinsic(Intrinsic::LinearId) => Variation::Always,
            _ => Variation::WithOperands,
        }
    }
}
