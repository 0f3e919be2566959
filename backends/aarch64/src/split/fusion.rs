//! Tells whether a kernel can notice where one work-group ends and the next begins.
//!
//! Most kernels use `%groupid.x` and `%localid.x` only in `groupid * enqueuedlocalsize + localid`.
//! A row of their work-groups can run as one, in a single long loop. Others have a constant in place of
//! the size, and can do the same when their work-groups are that wide.

use cranelift_entity::SecondaryMap;
use pisac_ir::analysis::KnownBits;
use pisac_ir::{
    Arith, Axis, BinaryOp, Function, MAX_WORK_GROUP_SIZE, Op, ShiftOp, Sign, Space, Special, Value,
};

/// The most work-items in a row of work-groups that run as one.
pub const MAX_FUSED_WIDTH: u32 = 1 << 18;
const MAX_EXACT_FACTOR: u64 = (1 << 30) / MAX_FUSED_WIDTH as u64;
pub const MAX_FUSED_GROUPS: u32 = MAX_FUSED_WIDTH / MAX_WORK_GROUP_SIZE;
const MAX_GROUP_FACTOR: u64 = (1 << 30) / MAX_FUSED_GROUPS as u64;

/// Which work-groups may run as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    AnyWidth,
    /// Only those of this width, and not across a multiple of [`MAX_FUSED_GROUPS`]. Between two of those,
    /// `groupid` times a small power of two does not wrap.
    Width(u32),
}

impl Fusion {
    /// How much the multiples of `groupid` count one work-group as.
    fn size(self) -> u64 {
        match self {
            Self::AnyWidth => 1,
            Self::Width(width) => width.into(),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Part {
    /// The value stays the same when a work-item is counted from an earlier work-group.
    #[default]
    Unaffected,
    Size,
    /// This multiple of `groupid`, which is a small power of two.
    Group(u64),
    /// Exactly this multiple of `localid`, which is small enough not to wrap.
    Local(u64),
    /// Something unaffected, plus these multiples of `groupid` and of `localid`. If the width is not known,
    /// the first is of `groupid * size`.
    Sum(u64, u64),
}

impl Part {
    fn multiples(self, fusion: Fusion) -> Option<(u64, u64)> {
        match self {
            Self::Unaffected | Self::Size => Some((0, 0)),
            Self::Local(factor) => Some((0, factor)),
            Self::Sum(groups, locals) => Some((groups, locals)),
            Self::Group(factor) => (fusion != Fusion::AnyWidth).then_some((factor, 0)),
        }
    }
}

/// On the way, an `or` that only joins a local id to its group's becomes the addition that it is.
pub fn prepare(func: &mut Function) -> Option<Fusion> {
    if allows(func, Fusion::AnyWidth) {
        return Some(Fusion::AnyWidth);
    }
    if func.live_insts().any(|inst| func[inst].op.is_convergent()) {
        return None;
    }
    let required = func.kernel.as_ref()?.required_size.map(|[width, ..]| width);
    if required.is_some() {
        add_instead_of_or(func);
    }
    Some(Fusion::Width(required.or_else(|| factor_of_group_id(func))?)).filter(|&fusion| allows(func, fusion))
}

/// Whether `value` is this special register, at any width.
fn is_special(func: &Function, value: Value, special: Special) -> bool {
    match func.as_arith(value) {
        Some((Arith::Extend(_), &[narrow])) => is_special(func, narrow, special),
        _ => func.producer(value).is_some_and(|data| data.op == Op::Special(special)),
    }
}

/// The first constant that multiplies `groupid`, and that could be the width of a work-group.
fn factor_of_group_id(func: &Function) -> Option<u32> {
    func.live_insts().map(|inst| &func[inst]).find_map(|data| {
        let factor = match data.op {
            Op::Arith(Arith::Binary(BinaryOp::Mul)) => func.as_const(data.args[1])?,
            Op::Arith(Arith::Shift(ShiftOp::Left)) => 1 << (func.as_const(data.args[1])? & 63),
            _ => return None,
        };
        let is_width = (1..=MAX_WORK_GROUP_SIZE.into()).contains(&factor);
        (is_width && is_special(func, data.args[0], Special::GroupId(Axis::X))).then_some(factor as u32)
    })
}

/// Where LLVM knows the bound of `localid`, it writes `groupid << 6 | localid`.
fn add_instead_of_or(func: &mut Function) {
    let joins_id = |&inst: &_| {
        let pisac_ir::InstData { op, args, .. } = &func[inst];
        *op == Arith::Binary(BinaryOp::Or).into()
            && args.iter().any(|&arg| is_special(func, arg, Special::LocalId(Axis::X)))
    };
    let candidates: Vec<pisac_ir::Inst> = func.live_insts().filter(joins_id).collect();
    if candidates.is_empty() {
        return;
    }
    let bits = KnownBits::compute(func);
    for inst in candidates {
        let zeros = func[inst].args.iter().fold(0, |zeros, &arg| zeros | bits.get(func, arg).zeros);
        if zeros == func.ty(func[inst].results[0]).mask() {
            func[inst].op = Arith::Binary(BinaryOp::Add).into();
        }
    }
}

fn allows(func: &Function, fusion: Fusion) -> bool {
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
                Op::Special(Special::GroupId(Axis::X)) => Some(Part::Group(1)),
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
                Op::Arith(arith) => combine(func, fusion, &parts, arith, &data.args, data.results[0]),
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
    fusion: Fusion,
    parts: &SecondaryMap<Value, Part>,
    arith: Arith,
    args: &[Value],
    result: Value,
) -> Option<Part> {
    let (a, b) = (parts[args[0]], args.get(1).map_or(Part::Unaffected, |&arg| parts[arg]));
    let scaled =
        |factor: u64| a.multiples(fusion).map(|(g, l)| (g.wrapping_mul(factor), l.wrapping_mul(factor)));
    let (groups, locals) = match arith {
        Arith::Extend(Sign::Unsigned) if matches!(a, Part::Group(1) | Part::Local(_)) => return Some(a),
        Arith::Extend(Sign::Signed) if matches!(a, Part::Local(_)) => return Some(a),
        Arith::Extend(_) if matches!(a, Part::Group(_)) => scaled(1)?,
        Arith::Truncate => scaled(1)?,
        Arith::Binary(BinaryOp::Mul)
            if matches!((a, b), (Part::Group(1), Part::Size) | (Part::Size, Part::Group(1))) =>
        {
            (fusion.size(), 0)
        }
        Arith::Binary(BinaryOp::Mul) => scaled(func.as_const(args[1])?)?,
        Arith::Shift(ShiftOp::Left) => scaled(1 << (func.as_const(args[1])? & 63))?,
        Arith::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)) => {
            let apply = if op == BinaryOp::Add { u64::wrapping_add } else { u64::wrapping_sub };
            let (a, b) = (a.multiples(fusion)?, b.multiples(fusion)?);
            (apply(a.0, b.0), apply(a.1, b.1))
        }
        _ => return None,
    };
    let is_balanced = (groups ^ locals.wrapping_mul(fusion.size())) & func.ty(result).mask() == 0;
    let is_scaling = matches!(arith, Arith::Binary(BinaryOp::Mul) | Arith::Shift(_)) && b == Part::Unaffected;
    Some(match a {
        _ if is_balanced => Part::Unaffected,
        Part::Local(_) if is_scaling && locals <= MAX_EXACT_FACTOR => Part::Local(locals),
        Part::Group(_) if is_scaling && groups.is_power_of_two() && groups <= MAX_GROUP_FACTOR => {
            Part::Group(groups)
        }
        _ => Part::Sum(groups, locals),
    })
}
