//! Turns each shuffle into a store and a load, with a fence between them.

use pisac_ir::BinaryOp::{Add, And, Or, Sub, Xor};
use pisac_ir::passes::Substitution;
use pisac_ir::{
    Builder, Condition, Function, InstData, Intrinsic, Op, Order, SUBGROUP_SIZE, Scope, Segments, ShiftOp,
    ShuffleMode, Space, Special, Type, UnaryOp, Value,
};

use super::frame::{Array, Frame, Owners};

/// Whether `members` names all work-items of the sub-group that are active.
pub fn is_everyone(func: &Function, members: Value) -> bool {
    func.as_const(members) == Some(u32::MAX.into())
        || func.producer(members).is_some_and(|data| data.op == Op::ActiveMask)
}

/// Whether a shuffle is one permutation, wherever the whole sub-group is active.
pub fn is_permutation(func: &Function, args: &[Value]) -> bool {
    func.as_const(args[1]).is_some() && is_everyone(func, args[2])
}

/// Leaves the shuffles that `is_kept` picks by their operands.
pub fn lower_shuffles(func: &mut Function, frame: &mut Frame, is_kept: impl Fn(&Function, &[Value]) -> bool) {
    let mut replaced = Substitution::default();
    for index in 0..func.layout.len() {
        let block = func.layout[index];
        for inst in std::mem::take(&mut func[block].insts) {
            let mut builder = Builder { loc: func[inst].loc, func, block };
            match builder.func[inst] {
                InstData { op: Op::Shuffle(mode, segments), ref args, ref results, .. }
                    if !is_kept(builder.func, args) =>
                {
                    let (args, result) = (args.clone(), results[0]);
                    replaced.insert(result, shuffle(&mut builder, frame, mode, segments, &args));
                }
                _ => builder.keep(inst),
            }
        }
    }
    replaced.apply(func);
}

fn shuffle(
    builder: &mut Builder,
    frame: &mut Frame,
    mode: ShuffleMode,
    segments: Segments,
    args: &[Value],
) -> Value {
    // A source lane may lie up to 31 outside the sub-group. Its value is read, and not used.
    let margin = 4 * u64::from(SUBGROUP_SIZE);
    let offset = frame.reserve(3 * margin, 16) + margin;
    let values = Array { base: Intrinsic::Frame, offset, owners: Owners::SubGroup, ty: Type::I32 };
    values.store(builder, args[0]);
    builder.inst(Op::Fence(Space::Private, Order::AcqRel, Scope::SubGroup), &[], &[]);
    let active = builder.value(Op::ActiveMask, &[], Type::I32);
    let members = builder.binary(And, active, args[2]);

    let lane = builder.value(Op::Special(Special::LaneId), &[], Type::I32);
    let [distance, clamp, segment] = [0, 8, 16].map(|at| match builder.func.as_const(args[1]) {
        Some(control) => builder.i32(control as u32 >> at & 31),
        None => {
            let shifted = builder.shift_imm(ShiftOp::Right, args[1], at);
            builder.binary_imm(And, shifted, 31)
        }
    });
    let in_segment = |builder: &mut Builder, index: Value| {
        let (start, within) = (builder.binary(And, lane, segment), builder.unary(UnaryOp::Not, segment));
        let index = builder.binary(And, index, within);
        builder.binary(Or, start, index)
    };
    let source = match (mode, segments) {
        (ShuffleMode::Up, _) => builder.binary(Sub, lane, distance),
        (ShuffleMode::Down, _) => builder.binary(Add, lane, distance),
        (ShuffleMode::Xor, _) => builder.binary(Xor, lane, distance),
        (ShuffleMode::Index, Segments::Whole) => distance,
        (ShuffleMode::Index, Segments::FromControl) => in_segment(builder, distance),
    };
    let mut is_taken = has_bit(builder, members, source);
    if segments == Segments::FromControl {
        let bound = in_segment(builder, clamp);
        let within = if mode == ShuffleMode::Up { Condition::SGe } else { Condition::SLe };
        let is_within = builder.compare(within, source, bound);
        is_taken = builder.binary(And, is_taken, is_within);
    }
    let (base, distance) =
        (Intrinsic::Frame.read(builder, Type::I32), builder.shift_imm(ShiftOp::Left, source, 2));
    let address = builder.binary(Add, base, distance);
    let address = builder.binary_imm(Add, address, offset);
    let theirs = builder.value(Op::Load(Space::Private), &[address], Type::I32);
    let own = values.load(builder);
    builder.select(is_taken, theirs, own)
}

/// Whether `mask` has the bit `index`, which is from -32 to 63.
pub fn has_bit(builder: &mut Builder, mask: Value, index: Value) -> Value {
    let shifted = builder.shift(ShiftOp::Right, mask, index);
    let bit = builder.binary_imm(And, shifted, 1);
    builder.compare_imm(Condition::Ne, bit, 0)
}
