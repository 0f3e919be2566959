//! Unrolls innermost loops whose trip count is a constant: wholly if they are small enough, and
//! otherwise by a factor of the count. An outer loop is unrolled, wholly, only where that may get a
//! private array out of memory, or makes the counts of its inner loops constant.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Tuning;
use super::canonical::{close_loops, shape_loops};
use super::copy::Copier;
use super::promote::has_small_array;
use crate::analysis::{Affine, Cfg, Crossing, Inductions, KnownBits, Loop, Loops};
use crate::{Block, Edge, Function, Terminator};

const MAX_FACTOR: usize = 8;
const MAX_NEST_BLOCKS: usize = 64;
/// How many times larger than one unrolled loop a nest may become.
const TRIANGLE_GROWTH: usize = 4;

/// `budget` is how many instructions may still be added. Returns whether anything changed.
pub(super) fn unroll_loops(func: &mut Function, tuning: Tuning, budget: &mut usize) -> bool {
    let (cfg, loops) = shape_loops(func);
    let wants_nests = has_small_array(func, tuning);
    let no_bits = KnownBits::default();
    let inductions = Inductions::new(Affine::new(func, &no_bits), &cfg, &loops);
    let mut outer = EntitySet::new();
    let mut changing = EntitySet::new();
    let mut plans = Vec::new();
    for this in loops.inner_first() {
        outer.extend(loops.parent(this));
        if changing.contains(this) {
            changing.extend(loops.parent(this));
            continue;
        }
        let is_nest = outer.contains(this);
        if is_nest && loops.range(this).len() > MAX_NEST_BLOCKS {
            continue;
        }
        let body = &cfg.order()[loops.range(this)];
        let Some(test) = BottomTest::of(func, body) else { continue };
        // Otherwise the last copy would drop out of the outer loop.
        if loops.parent(this).is_some_and(|parent| !loops.contains(parent, test.exit(func).target)) {
            continue;
        }
        let Some(trips) = inductions.trip_count(this).and_then(|trips| u32::try_from(trips).ok()) else {
            continue;
        };
        let trips = trips as usize;
        let size = func.size(body);
        let has_private = body
            .iter()
            .flat_map(|&block| &func[block].insts)
            .any(|&inst| func[inst].op.space() == Some(crate::Space::Private));
        let is_small_triangle = || {
            let inner_size = size_of_dependent_loops(func, &cfg, &loops, &inductions, this);
            let total = (inner_size * trips).saturating_mul(trips) / 2;
            (1..=TRIANGLE_GROWTH * tuning.unrolled_size).contains(&total)
        };
        let whole_limit = if has_private && (wants_nests || !is_nest) {
            tuning.unrolled_size.max(2048)
        } else if !is_nest || is_small_triangle() {
            tuning.unrolled_size
        } else {
            continue;
        };
        let partial = (2..=MAX_FACTOR).rev().find(|factor| {
            !is_nest && trips.is_multiple_of(*factor) && size * factor <= tuning.partly_unrolled_size
        });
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
        } else {
            func[body[0]].unrolling = func[body[0]].unrolling.times(copies);
        }
        after[test.latch] = added.concat();
    }
    func.layout =
        cfg.order().iter().flat_map(|&block| [block].into_iter().chain(after[block].clone())).collect();
    true
}

/// The instructions in the loops directly inside `outer` whose count follows its counter and nothing else.
fn size_of_dependent_loops(
    func: &Function,
    cfg: &Cfg,
    loops: &Loops,
    inductions: &Inductions,
    outer: Loop,
) -> usize {
    let is_known_in_each_turn = |value| {
        let recurrence = inductions.recurrence(outer, value);
        recurrence.is_some_and(|it| it.start.terms.is_empty() && it.step.terms.is_empty())
    };
    let depends = |&inner: &Loop| {
        inductions.trip_count(inner).is_none()
            && inductions.latch_test(inner).is_some_and(|Crossing { counter, bound, .. }| {
                counter.step.terms.is_empty()
                    && counter.start.values().chain([bound]).all(is_known_in_each_turn)
            })
    };
    let headed = cfg.order()[loops.range(outer)].iter().filter_map(|&block| loops.headed_by(block));
    let inner = headed.filter(|&inner| loops.parent(inner) == Some(outer)).filter(depends);
    inner.map(|inner| func.size(&cfg.order()[loops.range(inner)])).sum()
}

/// The branch at the end of a loop.
#[derive(Clone, Copy)]
struct BottomTest {
    latch: Block,
    /// Which edge is the back edge.
    repeats: usize,
}

impl BottomTest {
    fn of(func: &Function, body: &[Block]) -> Option<Self> {
        let latch = body[body.len() - 1];
        let Terminator::Branch(_, edges) = &func[latch].terminator else { return None };
        Some(Self { latch, repeats: usize::from(edges[0].target != body[0]) })
    }

    fn exit(self, func: &Function) -> &Edge {
        &func[self.latch].terminator.edges()[1 - self.repeats]
    }
}
