//! Finds the loops in which one sub-group may wait for another.
//!
//! Such a loop *polls*: it reads the result of an atomic operation, perhaps in a call. Recursion is a
//! loop too. This is decided before expansion, whose compare-and-exchange loops wait for nobody.

use cranelift_entity::{EntityRef, EntitySet};
use pisac_ir::analysis::{CallGraph, Cfg, Loops, Uses};
use pisac_ir::{Block, Builder, Func, Function, Inst, Intrinsic, Module, Op};

#[derive(Clone, Copy, Debug)]
pub struct Waits {
    /// Whether one of the function's own loops polls.
    pub polls: bool,
    /// Whether it may poll by calling itself.
    pub polls_by_recursion: bool,
    /// Whether it polls, or calls something that polls or has a barrier.
    pub needs_scheduler: bool,
}

pub struct Waiting {
    polls: EntitySet<Func>,
    polls_by_recursion: EntitySet<Func>,
    needs_scheduler: EntitySet<Func>,
}

impl Waiting {
    pub fn compute(module: &Module) -> Self {
        let calls = CallGraph::compute(module);
        let having = |test: &dyn Fn(Func, &Function) -> bool| -> Vec<Func> {
            module.functions.iter().filter(|&(id, func)| test(id, func)).map(|(id, _)| id).collect()
        };
        let observers = calls.with_callers(having(&|_, func| !observations(func).is_empty()));
        let polls = having(&|id, func| {
            observers.contains(id) && {
                let observations = observations(func);
                let observes = |inst: Inst| match func[inst].op {
                    Op::Call(callee) => observers.contains(callee),
                    op => op == Op::CallIndirect || observations.contains(inst),
                };
                !latches_around(func, observes).is_empty()
            }
        });
        let recursive = having(&|id, _| observers.contains(id) && calls.is_recursive(id));
        let has_barrier = |func: &Function| func.live_insts().any(|inst| func[inst].op == Op::Barrier);
        let nested_barriers = having(&|_, func| func.kernel.is_none() && has_barrier(func));
        let needs_scheduler =
            calls.with_callers(polls.iter().chain(&recursive).copied().chain(nested_barriers));
        Self { polls: set_of(polls), polls_by_recursion: set_of(recursive), needs_scheduler }
    }

    pub fn of(&self, func: Func) -> Waits {
        Waits {
            polls: self.polls.contains(func),
            polls_by_recursion: self.polls_by_recursion.contains(func),
            needs_scheduler: self.needs_scheduler.contains(func),
        }
    }
}

fn set_of<Key: EntityRef>(keys: impl IntoIterator<Item = Key>) -> EntitySet<Key> {
    let mut set = EntitySet::new();
    set.extend(keys);
    set
}

/// The atomic operations whose results are read.
fn observations(func: &Function) -> EntitySet<Inst> {
    let mut uses = None;
    let mut is_read = |&value: &_| !uses.get_or_insert_with(|| Uses::compute(func)).users(value).is_empty();
    let atomics = func.live_insts().filter(|&inst| matches!(func[inst].op, Op::Atomic(_)));
    set_of(atomics.filter(|&inst| func[inst].results.iter().any(&mut is_read)))
}

/// The last block of each loop that holds a `wanted` instruction.
fn latches_around(func: &Function, wanted: impl Fn(Inst) -> bool) -> Vec<Block> {
    let loops = Loops::compute(&Cfg::compute(func));
    let mut found = EntitySet::new();
    for &block in func.layout.iter().filter(|&&block| func[block].insts.iter().any(|&inst| wanted(inst))) {
        loops.around(block).take_while(|&this| found.insert(this)).for_each(drop);
    }
    found.iter().map(|this| func.layout[loops.range(this).end - 1]).collect()
}

/// Lets the other sub-groups run in each iteration of a loop that may poll, and in each call that may.
pub fn insert_yields(func: &mut Function, waits: Waits) {
    let may_observe = |inst: Inst| matches!(func[inst].op, Op::Atomic(_) | Op::Call(_) | Op::CallIndirect);
    let mut blocks = if waits.polls { latches_around(func, may_observe) } else { Vec::new() };
    blocks.extend(waits.polls_by_recursion.then(|| func.entry()));
    for block in blocks {
        Builder { loc: func[block].terminator_loc, func, block }.inst(Intrinsic::Yield.into(), &[], &[]);
    }
}
