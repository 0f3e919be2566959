//! Guesses the width of the work-groups that a kernel was written for, where it does not say.

use std::ops::Range;

use pisac_ir::analysis::{Affine, KnownBits};
use pisac_ir::{Axis, Function, Op, SUBGROUP_SIZE, Space, Special};

const USUAL_WIDTH: u32 = 16;
const ROW_LENGTHS: Range<u64> = 8..2 * SUBGROUP_SIZE as u64;

/// For a kernel whose rows share data.
pub fn likely_width(func: &Function) -> Option<u32> {
    let has = |op: Op| func.live_insts().any(|inst| func[inst].op == op);
    let is_tiled = has(Op::Barrier) && has(Op::Special(Special::LocalId(Axis::Y)));
    // A row of a tile has an element for each work-item, and often a few more as a border or as padding.
    is_tiled.then(|| row_length(func).map_or(USUAL_WIDTH, |length| 1 << length.ilog2()))
}

/// The elements in a row of the first tile that is filled by `localid.x` and `localid.y`.
fn row_length(func: &Function) -> Option<u64> {
    let bits = KnownBits::compute(func);
    let mut stores =
        func.live_insts().map(|inst| &func[inst]).filter(|data| data.op == Op::Store(Space::Shared));
    stores.find_map(|store| {
        let address = Affine::new(func, &bits).sum(store.args[0]);
        let factor = |axis: Axis| {
            let id = Op::Special(Special::LocalId(axis));
            let term =
                address.terms.iter().find(|term| func.producer(term.value).is_some_and(|data| data.op == id));
            term.map(|term| term.factor)
        };
        Some(factor(Axis::Y)? / factor(Axis::X)?).filter(|length| ROW_LENGTHS.contains(length))
    })
}
