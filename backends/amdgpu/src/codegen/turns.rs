//! Finds the kernels in which the two sub-groups of a wave64 must take turns.
//!
//! They normally run together, and lanes that branch ahead wait for those that stay behind. That fails
//! where one sub-group waits for what the other would do further on:
//!
//! - in a loop or a recursion that polls memory;
//! - at a barrier that the other goes round, to store something and return.
//!
//! A kernel with such a place runs each half of the wave as a coroutine, with EXEC confined to it. The
//! halves share no lane of a VGPR or of scratch, so a switch exchanges only scalar state: it counts as a
//! call for the allocation of SGPRs, and [`convention::turn`](super::convention::turn) holds the rest.
//! A half gives way after each atomic that it reads, and the last to reach a barrier enters it for both.

use cranelift_entity::{EntitySet, SecondaryMap};
use pisac_ir::analysis::{CallGraph, Flow, Loop, Uniformity, Uses, Variation};
use pisac_ir::{
    Arith, AtomicOp, Condition, Func, Function, InstData, Module, Op, SUBGROUP_SIZE, Space, Terminator,
    passes,
};

use super::select::{Point, first_avoidable_barrier};
use crate::abi;
use crate::cpu::{Cpu, WaveSize};

/// How the halves of a wave run a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Halves {
    #[default]
    Together,
    /// Together, in a kernel that calls functions which others run in turns.
    TogetherWithTurnsBelow,
    InTurns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// The halves part, and the lower one goes first.
    Start,
    Yield,
    Barrier,
}

pub fn plan(module: &Module, cpu: Cpu) -> SecondaryMap<Func, Halves> {
    let mut plan = SecondaryMap::new();
    if cpu.wave() == WaveSize::Wave32 {
        return plan;
    }
    let calls = CallGraph::compute(module);
    let polls =
        Reach::new(module, &calls, |op| matches!(op, Op::Atomic(atomic) if atomic.op != AtomicOp::Store));
    let barriers = Reach::new(module, &calls, |op| op == Op::Barrier);
    let waiting = module.functions.iter().filter(|&(id, func)| {
        let may_poll = polls.functions.contains(id);
        may_poll && calls.is_recursive(id)
            || (may_poll || barriers.functions.contains(id)) && may_wait(func, &polls, &barriers)
    });
    let reach_one = calls.with_callers(waiting.map(|(id, _)| id));
    let has_two_halves = |id: &Func| {
        module.functions[*id]
            .kernel
            .as_ref()
            .is_some_and(|kernel| abi::max_work_group_size(kernel) > SUBGROUP_SIZE)
    };
    let in_turns = calls.with_callees(reach_one.iter().filter(has_two_halves));
    for id in calls.with_callers(in_turns.iter()).iter() {
        plan[id] = match module.functions[id].kernel {
            _ if in_turns.contains(id) => Halves::InTurns,
            Some(_) => Halves::TogetherWithTurnsBelow,
            None => Halves::Together,
        };
    }
    plan
}

/// Where operations of one kind may run.
struct Reach {
    is_wanted: fn(Op) -> bool,
    functions: EntitySet<Func>,
    includes_indirect_calls: bool,
}

impl Reach {
    fn new(module: &Module, calls: &CallGraph, is_wanted: fn(Op) -> bool) -> Self {
        let has_one = |func: &Function| func.live_insts().any(|inst| is_wanted(func[inst].op));
        let functions =
            calls.with_callers(module.functions.keys().filter(|&id| has_one(&module.functions[id])));
        let includes_indirect_calls = functions.iter().any(|id| calls.is_address_taken(id));
        Self { is_wanted, functions, includes_indirect_calls }
    }

    fn includes(&self, op: Op) -> bool {
        match op {
            Op::Call(callee) => self.functions.contains(callee),
            Op::CallIndirect => self.includes_indirect_calls,
            _ => (self.is_wanted)(op),
        }
    }
}

/// Whether a sub-group may wait for another that has taken a different path through `func`.
fn may_wait(func: &Function, polls: &Reach, barriers: &Reach) -> bool {
    let mut func = func.clone();
    passes::canonicalize(&mut func);
    let flow = Flow::compute(&func);
    has_polling_loop(&func, &flow, polls) || has_avoidable_barrier(&func, &flow, barriers)
}

fn has_avoidable_barrier(func: &Function, flow: &Flow, barriers: &Reach) -> bool {
    let mut points = Vec::new();
    for (position, &block) in func.layout.iter().enumerate() {
        for (index, &inst) in func[block].insts.iter().enumerate() {
            match func[inst].op {
                op if !barriers.includes(op) => {}
                // The sub-groups may call different functions.
                Op::CallIndirect => return true,
                _ => points.push(Point { block: position, index }),
            }
        }
    }
    let is_seen_by_others = |op| {
        matches!(op, Op::Atomic(_) | Op::Call(_) | Op::CallIndirect)
            || matches!(op, Op::Store(space) if space != Space::Private)
    };
    !points.is_empty() && first_avoidable_barrier(func, flow, &points, is_seen_by_others).is_some()
}

/// Whether some loop reads an atomic, and ends at a time that depends on what it reads.
fn has_polling_loop(func: &Function, flow: &Flow, polls: &Reach) -> bool {
    let uses = Uses::compute(func);
    // A call may also pass on what it has read through memory.
    let is_read = |inst: &InstData| {
        !matches!(inst.op, Op::Atomic(_)) || inst.results.iter().any(|&result| !uses.users(result).is_empty())
    };
    let mut candidates = EntitySet::<Loop>::new();
    for &block in &func.layout {
        if func[block].insts.iter().any(|&inst| polls.includes(func[inst].op) && is_read(&func[inst])) {
            for around in flow.loops.around(block) {
                if !candidates.insert(around) {
                    break;
                }
            }
        }
    }
    if candidates.is_empty() {
        return false;
    }
    // What spreads like variation here is the dependence on an atomic.
    let is_reread = |inst: &InstData| {
        let block = inst.results.first().and_then(|&result| uses.block_of(result));
        block.is_some_and(|block| flow.loops.around(block).any(|around| candidates.contains(around)))
    };
    let dependence = Uniformity::with_rule(func, &flow.cfg, &flow.loops, |inst| match inst.op {
        Op::Load(Space::Const) => Variation::WithOperands,
        Op::Load(_) | Op::Atomic(_) | Op::Call(_) | Op::CallIndirect if is_reread(inst) => Variation::Always,
        _ => Variation::WithOperands,
    });
    candidates.iter().any(|this| dependence.is_divergent_loop(this) && !only_retries(func, flow, this))
}

/// Whether a loop of one block repeats a compare-and-exchange with the value that it found, until that
/// succeeds. It ends as soon as nothing else runs, so it waits for no one.
fn only_retries(func: &Function, flow: &Flow, this: Loop) -> bool {
    let header = flow.loops.header(this);
    let Terminator::Branch(condition, [taken, other]) = &func[header].terminator else { return false };
    let (back, compared) = match func.as_arith(*condition) {
        Some((Arith::Compare(Condition::Ne), &[a, b])) => (taken, [a, b]),
        Some((Arith::Compare(Condition::Eq), &[a, b])) => (other, [a, b]),
        _ => return false,
    };
    let is_retry = |found, expected| {
        let exchanges = |inst: &InstData| {
            matches!(inst.op, Op::Atomic(atomic) if atomic.op == AtomicOp::CompareExchange)
                && inst.args[1] == expected
        };
        func.producer(found).is_some_and(exchanges)
            && func[header]
                .params
                .iter()
                .zip(&back.args)
                .any(|(&param, &arg)| (param, arg) == (expected, found))
    };
    back.target == header && (is_retry(compared[0], compared[1]) || is_retry(compared[1], compared[0]))
}
