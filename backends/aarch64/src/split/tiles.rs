//! Guesses the width of the work-groups that a kernel was written for, where it does not say.

use cranelift_entity::SecondaryMap;
use pisac_ir::BinaryOp::{Add, Mul, Or};
use pisac_ir::{Arith, Axis, Function, Op, SUBGROUP_SIZE, ShiftOp, Space, Special, Value};

const USUAL_WIDTH: u32 = 16;

/// For a kernel whose rows share data.
pub fn likely_width(func: &Function) -> Option<u32> {
    let has = |op: Op| func.live_insts().any(|inst| func[inst].op == op);
    let is_tiled = has(Op::Barrier) && has(Op::Special(Special::LocalId(Axis::Y)));
    // A row of a tile has an element for each work-item, and often a few more as a border or as padding.
    is_tiled.then(|| row_length(func).map_or(USUAL_WIDTH, |length| 1 << length.ilog2()))
}

/// The elements in a row of the first tile that is filled by `localid.x` and `localid.y`.
fn row_length(func: &Function) -> Option<u64> {
    let mut multiples = SecondaryMap::<Value, [u64; 2]>::new();
    for data in func.live_insts().map(|inst| &func[inst]) {
        let of = |index: usize| multiples[data.args[index]];
        let times = |factor: Option<u64>| of(0).map(|multiple| multiple.wrapping_mul(factor.unwrap_or(0)));
        let found = match data.op {
            Op::Special(Special::LocalId(Axis::X)) => [1, 0],
            Op::Special(Special::LocalId(Axis::Y)) => [0, 1],
            Op::Arith(Arith::Extend(_) | Arith::Truncate) => of(0),
            Op::Arith(Arith::Binary(Add | Or)) => [0, 1].map(|axis| of(0)[axis].wrapping_add(of(1)[axis])),
            Op::Arith(Arith::Binary(Mul)) => times(func.as_const(data.args[1])),
            Op::Arith(Arith::Shift(ShiftOp::Left)) => {
                times(func.as_const(data.args[1]).map(|count| 1 << (count & 63)))
            }
            Op::Store(Space::Shared) => match of(0)[1].checked_div(of(0)[0]) {
                Some(length) if (8..2 * u64::from(SUBGROUP_SIZE)).contains(&length) => return Some(length),
                _ => continue,
            },
            _ => continue,
        };
        multiples[data.results[0]] = found;
    }
    None
}
