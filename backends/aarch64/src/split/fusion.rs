//! Tells whether a kernel can notice where one work-group ends and the next begins.
//!
//! Most kernels use `%groupid.x` and `%localid.x` only in `groupid * enqueuedlocalsize + localid`.
//! A row of their work-groups can run as one, in a single long loop.

use cranelift_entity::SecondaryMap;
use pisac_ir::{Arith, Axis, BinaryOp, Function, Op, ShiftOp, Sign, Space, Special, Value};

/// The most work-items in a row of work-groups that run as one.
pub const MAX_FUSED_WIDTH: u32 = 1 << 18;
const MAX_EXACT_FACTOR: u64 = (1 << 30) / MAX_FUSED_WIDTH as u64;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Part {
    /// The value stays the same when a work-item is counted from an earlier work-group.
    #[default]
    Unaffected,
    Size,
    Group,
    /// Exactly this multiple of `localid`, which is small enough not to wrap.
    Local(u64),
    /// Something unaffected, plus these multiples of `groupid * size` and of `localid`.
    Sum(u64, u64),
}

impl Part {
    fn multiples(self) -> Option<(u64, u64)> {
        match self {
            Self::Unaffected | Self::Size => Some((0, 0)),
            Self::Local(factor) => Some((0, factor)),
            Self::Sum(groups, locals) => Some((groups, locals)),
            Self::Group => None,
        }
    }
}

pub fn can_fuse_groups(func: &Function) -> bool {
    let mut parts = SecondaryMap::<Value, Part>::new();
    let is_unaffected = |part: Part| matches!(part, Part::Unaffected | Part::Size);
    let shares = |param: &pisac_ir::KernelParam| param.pointee == Some(Space::Shared);
    if func.kernel.iter().flat_map(|kernel| &kernel.params).any(shares) {
        return false;
    }
    for &block in &func.layout {
        for data in func[block].insts.iter().map(|&inst| &func[inst]) {
            let part = match data.op {
                Op::Special(Special::EnqueuedLocalSize(Axis::X)) => Some(Part::Size),
                Op::Special(Special::GroupId(Axis::X)) => Some(Part::Group),
                Op::Special(Special::LocalId(Axis::X)) => Some(Part::Local(1)),
                Op::Special(Special::LocalSize(Axis::X) | Special::LaneId) | Op::SharedAddress(_) => None,
                op if op.is_convergent() => None,
                _ if data.args.iter().all(|&arg| is_unaffected(parts[arg])) => {
                    let keeps_size =
                        data.op == Arith::Extend(Sign::Unsigned).into() && parts[data.args[0]] == Part::Size;
                    if !keeps_size {
                        continue;
                    }
                    Some(Part::Size)
                }
                Op::Arith(arith) => combine(func, &parts, arith, &data.args, data.results[0]),
                _ => None,
            };
            let Some(part) = part else { return false };
            parts[data.results[0]] = part;
        }
        if !func[block].terminator.uses().all(|value| is_unaffected(parts[value])) {
            return false;
        }
    }
    true
}

fn combine(
    func: &Function,
    parts: &SecondaryMap<Value, Part>,
    arith: Arith,
    args: &[Value],
    result: Value,
) -> Option<Part> {
    let (a, b) = (parts[args[0]], args.get(1).map_or(Part::Unaffected, |&arg| parts[arg]));
    let scaled = |factor: u64| a.multiples().map(|(g, l)| (g.wrapping_mul(factor), l.wrapping_mul(factor)));
    let (groups, locals) = match arith {
        Arith::Extend(Sign::Unsigned) if matches!(a, Part::Group | Part::Local(_)) => return Some(a),
        Arith::Extend(Sign::Signed) if matches!(a, Part::Local(_)) => return Some(a),
        Arith::Truncate => scaled(1)?,
        Arith::Binary(BinaryOp::Mul)
            if matches!((a, b), (Part::Group, Part::Size) | (Part::Size, Part::Group)) =>
        {
            (1, 0)
        }
        Arith::Binary(BinaryOp::Mul) => scaled(func.as_const(args[1])?)?,
        Arith::Shift(ShiftOp::Left) => scaled(1 << (func.as_const(args[1])? & 63))?,
        Arith::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)) => {
            let apply = if op == BinaryOp::Add { u64::wrapping_add } else { u64::wrapping_sub };
            let (a, b) = (a.multiples()?, b.multiples()?);
            (apply(a.0, b.0), apply(a.1, b.1))
        }
        _ => return None,
    };
    let is_balanced = (groups ^ locals) & func.ty(result).mask() == 0;
    let is_scaling =
        matches!(arith, Arith::Binary(BinaryOp::Mul) | Arith::Shift(_)) && matches!(a, Part::Local(_));
    Some(match is_balanced {
        true => Part::Unaffected,
        false if is_scaling && locals <= MAX_EXACT_FACTOR => Part::Local(locals),
        false => Part::Sum(groups, locals),
    })
}
