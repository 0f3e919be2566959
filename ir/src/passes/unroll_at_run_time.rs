//! Unrolls small loops over memory whose trip count is uniform, but known only at run time.
//!
//! A main loop does several iterations at once while that many are left, and the old loop does the
//! rest. The copies of an access to shared memory, or through a pointer that steps, have one base and
//! can be joined. Global loads that cannot be are still in flight together, unless a store lies between.

use cranelift_entity::SecondaryMap;

use super::branches::shows_convergence;
use super::canonical::{close_loops, shape_loops};
use super::copy::Copier;
use super::{Tuning, remove_dead_code};
use crate::analysis::{Affine, Crossing, Direction, Inductions, KnownBits, Uniformity};
use crate::{
    Arith, BinaryOp, Block, Builder, Condition, Edge, Function, Op, Sign, Space, Terminator, Type, Unrolling,
    Value,
};

/// The numbers of copies to try. A global load holds its registers for far longer than a shared one.
const SHARED_FACTORS: &[usize] = &[8, 4];
const GLOBAL_FACTORS: &[usize] = &[4];

/// Returns whether anything changed.
pub(super) fn unroll_loops(func: &mut Function, tuning: Tuning) -> bool {
    if !func.layout.iter().any(|&block| factor(func, block, tuning).is_some()) {
        return false;
    }
    let (cfg, loops) = shape_loops(func);
    close_loops(func, &cfg, &loops);
    let uniformity = Uniformity::compute(func, &cfg, &loops);
    let no_bits = KnownBits::default();
    let inductions = Inductions::new(Affine::new(func, &no_bits), &cfg, &loops);
    let mut chosen = Vec::new();
    for this in loops.inner_first() {
        let body = loops.header(this);
        if let Some(factor) = factor(func, body, tuning)
            && !uniformity.is_divergent_branch(body)
            && let Some(test) = inductions.latch_test(this)
        {
            let preheader = cfg.order()[loops.range(this).start - 1];
            chosen.extend(CountedLoop::new(preheader, body, test, factor));
        }
    }
    let mut copier = Copier::within(func);
    let mut after = SecondaryMap::<Block, Vec<Block>>::new();
    for counted in &chosen {
        after[counted.preheader] = counted.add_main_loop(func, &mut copier);
    }
    func.layout =
        cfg.order().iter().flat_map(|&block| [block].into_iter().chain(after[block].clone())).collect();
    if !chosen.is_empty() {
        // The last copy must lose its own test before that could be merged with the one after the loop.
        remove_dead_code(func);
    }
    !chosen.is_empty()
}

/// How many copies of `body` to make, if it is a loop by itself and of the kind that gains.
fn factor(func: &Function, body: Block, tuning: Tuning) -> Option<usize> {
    let ops = || func[body].insts.iter().map(|&inst| func[inst].op);
    if func[body].terminator.successors().filter(|&target| target == body).count() != 1
        || ops().any(shows_convergence)
    {
        return None;
    }
    let loads_global = || ops().any(|op| matches!(op, Op::Load(Space::Global | Space::Const)));
    let factors = if ops().any(|op| op.space() == Some(Space::Shared)) {
        SHARED_FACTORS
    } else if loads_global() && !ops().any(Op::has_effects) {
        GLOBAL_FACTORS
    } else {
        &[]
    };
    factors.iter().copied().find(|factor| func.size(&[body]) * factor <= tuning.run_time_unrolled_size)
}

/// A loop of one block, which repeats while its counter has not reached a bound.
struct CountedLoop {
    preheader: Block,
    body: Block,
    test: Crossing,
    step: i64,
    /// Holds for a counter and the bound only if the first is short of the second.
    is_short: Condition,
    factor: usize,
}

impl CountedLoop {
    fn new(preheader: Block, body: Block, test: Crossing, factor: usize) -> Option<Self> {
        use Condition::*;
        let ty = test.counter.step.ty;
        let step = ty.signed(test.counter.step.as_const()?);
        let is_short = match (test.condition, test.direction()) {
            (ULt | ULe | Ne, Direction::Up) => ULt,
            (SLt | SLe, Direction::Up) => SLt,
            (UGt | UGe | Ne, Direction::Down) => UGt,
            (SGt | SGe, Direction::Down) => SGt,
            _ => return None,
        };
        let is_small_step = (1..=ty.mask() / factor as u64).contains(&step.unsigned_abs());
        is_small_step.then_some(Self { preheader, body, test, step, is_short, factor })
    }

    /// Returns the blocks that go between the preheader and the old loop.
    fn add_main_loop(&self, func: &mut Function, copier: &mut Copier) -> Vec<Block> {
        let back = usize::from(func[self.body].terminator.edges()[0].target != self.body);
        let repeated_args = |func: &Function, copy: Block| func[copy].terminator.edges()[back].args.clone();
        let mut blocks: Vec<Block> = (0..self.factor).flat_map(|_| copier.copy(&[self.body], func)).collect();
        let header = blocks[0];
        let latch = blocks[self.factor - 1];
        for &copy in &blocks {
            func[copy].label = None;
        }
        func[header].unrolling = func[self.body].unrolling.times(self.factor);
        func[self.body].unrolling = Unrolling::Remainder;
        for pair in blocks.windows(2) {
            let args = repeated_args(func, pair[0]);
            func[pair[0]].terminator = Terminator::Jump(Edge { target: pair[1], args });
        }

        let entry = func[self.preheader].terminator.edges()[0].clone();
        let mut builder = Builder { loc: func[self.body].terminator_loc, func, block: self.preheader };
        // The counter as the test would have seen it before the first iteration.
        let mut before = self.test.counter.start.clone();
        before.add(&self.test.counter.step, u64::MAX);
        let before = before.build(&mut builder);
        let bound = self.test.bound;
        let skipped = self.factor as u64 - 1;
        let has_enough = self.has_room(&mut builder, before, skipped * self.step.unsigned_abs());
        // Where there are enough iterations, this lies between the first counter and the bound.
        let limit = builder.binary_imm(BinaryOp::Sub, bound, skipped.wrapping_mul(self.step as u64));
        builder.terminate(Terminator::Branch(has_enough, [Edge::new(header, &entry.args), entry]));

        // The last copy's own test decides whether the old loop has anything left to do.
        let rest = builder.func.create_block();
        let again = repeated_args(builder.func, latch);
        let mut test = std::mem::take(&mut builder.func[latch].terminator);
        let counter = self.tested_counter(builder.func, &test);
        test.edges_mut()[back].target = self.body;
        builder.block = rest;
        if let Terminator::Branch(condition, _) = &mut test {
            let comparison = builder.func.producer(*condition).expect("the test is a comparison").clone();
            *condition = builder.value(comparison.op, &comparison.args, Type::Pred);
        }
        builder.terminate(test);
        builder.block = latch;
        let has_enough = builder.compare(self.is_short, counter, limit);
        builder.terminate(Terminator::Branch(has_enough, [Edge::new(header, &again), Edge::new(rest, &[])]));
        blocks.push(rest);
        blocks
    }

    /// Whether `counter` is short of the bound by more than `distance`.
    fn has_room(&self, builder: &mut Builder, counter: Value, distance: u64) -> Value {
        let ty = builder.ty(counter);
        let bound = self.test.bound;
        if let Some(bits) = builder.func.as_const(counter) {
            // Adding the sign bit turns the signed order into the unsigned one.
            let bias = if self.is_short.sign() == Some(Sign::Signed) { ty.sign_bit() } else { 0 };
            let moved = if self.step > 0 {
                (bits ^ bias).checked_add(distance)
            } else {
                (bits ^ bias).checked_sub(distance)
            };
            if let Some(moved) = moved.filter(|&moved| moved <= ty.mask()) {
                return builder.compare_imm(self.is_short.swapped(), bound, moved ^ bias);
            }
        }
        let gap = if self.step > 0 {
            builder.binary(BinaryOp::Sub, bound, counter)
        } else {
            builder.binary(BinaryOp::Sub, counter, bound)
        };
        let is_far = builder.compare_imm(Condition::UGt, gap, distance);
        let is_short = builder.compare(self.is_short, counter, bound);
        builder.binary(BinaryOp::And, is_short, is_far)
    }

    fn tested_counter(&self, func: &Function, test: &Terminator) -> Value {
        match func.as_arith(test.operands()[0]) {
            Some((Arith::Compare(_), &[a, b])) if a == self.test.bound => b,
            Some((Arith::Compare(_), &[a, _])) => a,
            _ => unreachable!("the test of a counted loop is a comparison"),
        }
    }
}
