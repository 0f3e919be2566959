//! Unrolls innermost loops whose trip count is a constant: wholly if they are small enough, and
//! otherwise by a factor of the count. An outer loop is unrolled, wholly, only where that may get a
//! private array out of memory.
//!
//! The count is found by running the part of the loop that depends on constants alone, which also
//! serves counters that are shifted or multiplied.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Tuning;
use super::canonical::{close_loops, shape_loops};
use super::copy::Copier;
use super::promote::has_small_array;
use crate::eval::evaluate;
use crate::{Block, Edge, Function, Op, Terminator, Value};

const MAX_TRIPS: usize = 4096;
const MAX_FACTOR: usize = 8;
const MAX_NEST_BLOCKS: usize = 64;

/// `budget` is how many instructions may still be added. Returns whether anything changed.
pub(super) fn unroll_loops(func: &mut Function, tuning: Tuning, budget: &mut usize) -> bool {
    let (cfg, loops) = shape_loops(func);
    let wants_nests = has_small_array(func, tuning);
    let (mut outer, mut changing) = (EntitySet::new(), EntitySet::new());
    let mut plans = Vec::new();
    for this in loops.inner_first() {
        outer.extend(loops.parent(this));
        if changing.contains(this) {
            changing.extend(loops.parent(this));
            continue;
        }
        let is_nest = outer.contains(this);
        if is_nest && !(wants_nests && loops.range(this).len() <= MAX_NEST_BLOCKS) {
            continue;
        }
        let range = loops.range(this);
        let (preheader, body) = (cfg.order()[range.start - 1], &cfg.order()[range]);
        let Some(test) = BottomTest::of(func, body) else { continue };
        // Otherwise the last copy would drop out of the outer loop.
        if loops.parent(this).is_some_and(|parent| !loops.contains(parent, test.exit(func).target)) {
            continue;
        }
        let Some(trips) = test.trip_count(func, preheader) else { continue };
        let size = func.size(body);
        let has_private = body
            .iter()
            .flat_map(|&block| &func[block].insts)
            .any(|&inst| func[inst].op.space() == Some(crate::Space::Private));
        let whole_limit = match (has_private, is_nest) {
            (true, _) => tuning.unrolled_size.max(2048),
            (false, false) => tuning.unrolled_size,
            (false, true) => continue,
        };
        let partial = (2..=MAX_FACTOR)
            .rev()
            .find(|factor| !is_nest && trips % factor == 0 && size * factor <= tuning.partly_unrolled_size);
        let Some(copies) = (trips == 1 || size * trips <= whole_limit).then_some(trips).or(partial) else {
            continue;
        };
        if let Some(left) = budget.checked_sub(size * (copies - 1)) {
            *budget = left;
            changing.extend(loops.parent(this));
            plans.push((body, test, copies, copies == trips));
        }
    }
    if plans.is_empty() {
        return false;
    }
    close_loops(func, &cfg, &loops);
    let mut copier = Copier::within(func);
    let mut after = SecondaryMap::<Block, Vec<Block>>::new();
    for (body, test, copies, is_whole) in plans {
        let added: Vec<Vec<Block>> = (1..copies).map(|_| copier.copy(body, func)).collect();
        let mut latch = test.latch;
        for copy in &added {
            let args = func[latch].terminator.edges()[test.repeats].args.clone();
            func[latch].terminator = Terminator::Jump(Edge { target: copy[0], args });
            copy.iter().for_each(|&block| func[block].label = None);
            latch = copy[copy.len() - 1];
        }
        func[latch].terminator.edges_mut()[test.repeats].target = body[0];
        if is_whole {
            func[latch].terminator = Terminator::Jump(BottomTest { latch, ..test }.exit(func).clone());
        }
        after[test.latch] = added.concat();
    }
    func.layout =
        cfg.order().iter().flat_map(|&block| [block].into_iter().chain(after[block].clone())).collect();
    true
}

/// The branch at the end of a loop.
#[derive(Clone, Copy)]
struct BottomTest {
    header: Block,
    latch: Block,
    condition: Value,
    /// Which edge is the back edge.
    repeats: usize,
}

impl BottomTest {
    fn of(func: &Function, body: &[Block]) -> Option<Self> {
        let (header, latch) = (body[0], body[body.len() - 1]);
        let Terminator::Branch(condition, edges) = &func[latch].terminator else { return None };
        Some(Self { header, latch, condition: *condition, repeats: usize::from(edges[0].target != header) })
    }

    fn exit(self, func: &Function) -> &Edge {
        &func[self.latch].terminator.edges()[1 - self.repeats]
    }

    fn trip_count(self, func: &Function, preheader: Block) -> Option<usize> {
        let params = &func[self.header].params;
        let first = &func[preheader].terminator.edges()[0].args;
        let next = &func[self.latch].terminator.edges()[self.repeats].args;
        let constants =
            params.iter().zip(first).filter_map(|(&param, &arg)| Some((param, func.as_const(arg)?)));
        let mut state: FxHashMap<Value, u64> = constants.collect();
        let mut counters: Vec<(Value, Value)> = params.iter().copied().zip(next.iter().copied()).collect();
        counters
            .retain(|&(param, next)| state.contains_key(&param) && value_of(func, &state, next, 0).is_some());
        counters.truncate(8);
        for trips in 1..=MAX_TRIPS {
            if (value_of(func, &state, self.condition, 0)? == 1) != (self.repeats == 0) {
                return Some(trips);
            }
            state = counters
                .iter()
                .filter_map(|&(param, next)| Some((param, value_of(func, &state, next, 0)?)))
                .collect();
        }
        None
    }
}

/// Evaluates a shallow expression of constants and counters.
fn value_of(func: &Function, counters: &FxHashMap<Value, u64>, value: Value, depth: u32) -> Option<u64> {
    if let Some(bits) = func.as_const(value).or_else(|| counters.get(&value).copied()) {
        return Some(bits);
    }
    let inst = func.producer(value).filter(|_| depth < 3)?;
    let Op::Arith(arith) = inst.op else { return None };
    let args = inst.args.iter().map(|&arg| value_of(func, counters, arg, depth + 1));
    Some(evaluate(
        arith,
        &args.collect::<Option<SmallVec<[u64; 4]>>>()?,
        func.ty(inst.args[0]),
        func.ty(value),
    ))
}
