//! Makes one atomic update for a whole sub-group, where all its work-items name the same address.
//!
//! The memory system carries out the updates of one address one after another. Here the first active
//! work-item applies their combined operand instead. Each then works out the old value that it would
//! have seen if they had gone in the order of their lanes.

use cranelift_entity::EntitySet;
use pisac_ir::analysis::{Flow, Uniformity, Uses};
use pisac_ir::passes::{Substitution, remove_dead_code};
use pisac_ir::{
    Arith, Atomic, AtomicOp, BinaryOp, Block, Builder, Condition, Edge, Function, Inst, InstData, Op,
    Reduction, Segments, ShiftOp, ShuffleMode, Sign, Space, Special, Terminator, Type, UnaryOp, Value,
};
use rustc_hash::FxHashMap;

/// How the operands of the active work-items become one.
#[derive(Clone, Copy)]
enum Combination {
    /// They are equal, and are added or subtracted.
    Multiple,
    /// They are equal, and applying one again changes nothing.
    Any,
    Reduction(BinaryOp),
}

/// A generic address is left alone, since it may stand for each work-item's own private memory.
fn integer_update(inst: &InstData) -> Option<BinaryOp> {
    match inst.op {
        Op::Atomic(Atomic { op: AtomicOp::Int(op), space: Space::Global | Space::Shared, .. }) => Some(op),
        _ => None,
    }
}

/// The function must be canonical, and stays so.
pub fn combine(func: &mut Function) {
    if !func.live_insts().any(|inst| integer_update(&func[inst]).is_some()) {
        return;
    }
    let chosen = choose(func);
    let mut substitution = Substitution::default();
    for block in std::mem::take(&mut func.layout) {
        func.layout.push(block);
        let terminator = std::mem::take(&mut func[block].terminator);
        let terminator_loc = func[block].terminator_loc;
        let insts = std::mem::take(&mut func[block].insts);
        let mut builder = Builder::new(func, block);
        for inst in insts {
            match chosen.get(&inst) {
                Some(&combination) => update_once(&mut builder, inst, combination, &mut substitution),
                None => builder.keep(inst),
            }
        }
        builder.loc = terminator_loc;
        builder.terminate(terminator);
    }
    substitution.apply(func);
    if !chosen.is_empty() {
        remove_dead_code(func);
    }
}

fn choose(func: &Function) -> FxHashMap<Inst, Combination> {
    use BinaryOp::*;
    let flow = Flow::compute(func);
    let uniformity = Uniformity::compute(func, &flow.cfg, &flow.loops);
    let uses = Uses::compute(func);
    let mut chosen = FxHashMap::default();
    let for_few = blocks_for_few(func, &flow, &uniformity);
    for &block in func.layout.iter().filter(|&&block| !for_few.contains(block)) {
        for &inst in &func[block].insts {
            let data = &func[inst];
            let Some(op) = integer_update(data).filter(|_| uniformity.is_uniform(data.args[0])) else {
                continue;
            };
            if func.ty(data.args[1]) < Type::I32 {
                continue;
            }
            let is_read = !uses.users(data.results[0]).is_empty();
            let combination = match (op, uniformity.is_uniform(data.args[1])) {
                (Add | Sub, true) => Combination::Multiple,
                _ if is_read => continue,
                (SMin | SMax | UMin | UMax | And | Or, true) => Combination::Any,
                _ if func.ty(data.args[1]) != Type::I32 => continue,
                (Sub, _) => Combination::Reduction(Add),
                _ => Combination::Reduction(op),
            };
            chosen.insert(inst, combination);
        }
    }
    chosen
}

/// The blocks that probably only one work-item of a wave runs.
pub(super) fn blocks_for_few(func: &Function, flow: &Flow, uniformity: &Uniformity) -> EntitySet<Block> {
    let mut for_few = EntitySet::new();
    for &block in &func.layout {
        if flow.dominators.parent(block).is_some_and(|above| for_few.contains(above))
            || follows_test_of_identity(func, flow, uniformity, block)
        {
            for_few.insert(block);
        }
    }
    for_few
}

/// Whether the only way to `block` is a test like `id == 0`, by which programs choose one work-item.
fn follows_test_of_identity(func: &Function, flow: &Flow, uniformity: &Uniformity, block: Block) -> bool {
    let &[edge] = flow.cfg.incoming(block) else { return false };
    let Terminator::Branch(condition, _) = func[edge.from].terminator else { return false };
    let equality = if edge.index == 0 { Condition::Eq } else { Condition::Ne };
    uniformity.is_divergent_branch(edge.from)
        && func.as_arith(condition).is_some_and(|(op, _)| op == Arith::Compare(equality))
}

/// Leaves the builder in a new block, after the update.
fn update_once(builder: &mut Builder, inst: Inst, combination: Combination, substitution: &mut Substitution) {
    let InstData { op, args, results, loc } = builder.func[inst].clone();
    let operation = integer_update(&builder.func[inst]).expect("it was chosen for that");
    let operand = args[1];
    let ty = builder.ty(operand);
    builder.loc = loc;
    let all = builder.i32(u32::MAX);
    let active = builder.value(Op::ActiveMask, &[], Type::I32);
    let combined = match combination {
        Combination::Multiple => once_for_each(builder, operand, active),
        Combination::Any => operand,
        Combination::Reduction(op) => builder.value(Op::Reduce(Reduction::Int(op)), &[operand, all], ty),
    };
    let lane = builder.value(Op::Special(Special::LaneId), &[], Type::I32);
    let first = builder.value(Op::FirstLane, &[all], Type::I32);
    let is_first = builder.compare(Condition::Eq, lane, first);

    let [update, after] = [(); 2].map(|()| builder.func.append_block());
    let old_in_first = builder.func.append_param(after, ty);
    let nothing = builder.func.undef(ty);
    builder.terminate(Terminator::Branch(is_first, [Edge::new(update, &[]), Edge::new(after, &[nothing])]));
    builder.block = update;
    let old = builder.value(op, &[args[0], combined], ty);
    builder.terminate(Terminator::Jump(Edge::new(after, &[old])));

    builder.block = after;
    if let Combination::Multiple = combination {
        // Selection only knows a broadcast by a first lane of its own block.
        let first = builder.value(Op::FirstLane, &[all], Type::I32);
        let old = broadcast(builder, old_in_first, first);
        let from_own = builder.shift(ShiftOp::Left, all, lane);
        let below = builder.unary(UnaryOp::Not, from_own);
        let earlier = builder.binary(BinaryOp::And, active, below);
        let applied = once_for_each(builder, operand, earlier);
        substitution.insert(results[0], builder.binary(operation, old, applied));
    }
}

fn once_for_each(builder: &mut Builder, operand: Value, lanes: Value) -> Value {
    let count = builder.unary(UnaryOp::CountOnes, lanes);
    let count = builder.resize(Sign::Unsigned, count, builder.ty(operand));
    builder.binary(BinaryOp::Mul, count, operand)
}

fn broadcast(builder: &mut Builder, value: Value, lane: Value) -> Value {
    if builder.ty(value) == Type::I64 {
        let [low, high] = builder.split(value).map(|half| broadcast(builder, half, lane));
        return builder.concat(low, high);
    }
    let all = builder.i32(u32::MAX);
    builder.value(Op::Shuffle(ShuffleMode::Index, Segments::Whole), &[value, lane, all], Type::I32)
}
