//! Unrolls small loops over shared memory whose trip count is uniform, but known only at run time.
//!
//! A main loop does several iterations at once while that many are left, and the old loop does the
//! rest. Shared addresses wrap as their offsets do, so the copies share one base and their accesses
//! can be joined. A global address from a 32-bit index gains neither, since the index might wrap.

use cranelift_entity::SecondaryMap;

use super::Tuning;
use super::branches::shows_convergence;
use super::canonical::{close_loops, shape_loops};
use super::copy::Copier;
use crate::analysis::Uniformity;
use crate::{Arith, BinaryOp, Block, Builder, Condition, Def, Edge, Function, Space, Terminator, Value};

const FACTORS: [usize; 2] = [8, 4];

/// Returns whether anything changed.
pub(super) fn unroll_shared_loops(func: &mut Function, tuning: Tuning) -> bool {
    if !func.layout.iter().any(|&block| Counted::of(func, block, tuning).is_some()) {
        return false;
    }
    let (cfg, loops) = shape_loops(func);
    close_loops(func, &cfg, &loops);
    let uniformity = Uniformity::compute(func, &cfg, &loops);
    let mut copier = Copier::within(func);
    let mut after = SecondaryMap::<Block, Vec<Block>>::new();
    for pair in cfg.order().windows(2) {
        let (preheader, body) = (pair[0], pair[1]);
        if let Some(counted) =
            Counted::of(func, body, tuning).filter(|_| !uniformity.is_divergent_branch(body))
        {
            after[preheader] = counted.add_main_loop(func, preheader, &mut copier);
        }
    }
    func.layout =
        cfg.order().iter().flat_map(|&block| [block].into_iter().chain(after[block].clone())).collect();
    func.layout.len() > cfg.order().len()
}

/// A loop of one block, which repeats while its counter has not reached `bound`.
struct Counted {
    body: Block,
    /// Which edge is the back edge, and which parameter the counter.
    repeats: usize,
    counter: usize,
    step: i64,
    bound: Value,
    /// Holds for a counter and the bound only if the first is short of the second.
    is_short: Condition,
    factor: usize,
}

impl Counted {
    fn of(func: &Function, body: Block, tuning: Tuning) -> Option<Self> {
        use Condition::*;
        let Terminator::Branch(condition, edges) = &func[body].terminator else { return None };
        let repeats = edges.iter().position(|edge| edge.target == body)?;
        let size = func.size(&[body]);
        let factor = FACTORS.into_iter().find(|factor| size * factor <= tuning.run_time_unrolled_size)?;
        let ops = || func[body].insts.iter().map(|&inst| func[inst].op);
        if edges[1 - repeats].target == body
            || ops().any(shows_convergence)
            || !ops().any(|op| op.space() == Some(Space::Shared))
        {
            return None;
        }
        let (Arith::Compare(condition), &[a, b]) = func.as_arith(*condition)? else { return None };
        let condition = if repeats == 0 { condition } else { condition.inverse() };
        [(a, b, condition), (b, a, condition.swapped())].into_iter().find_map(|(next, bound, condition)| {
            let (Arith::Binary(BinaryOp::Add), &[param, step]) = func.as_arith(next)? else { return None };
            let counter = func[body].params.iter().position(|&other| other == param)?;
            let step = func.ty(next).signed(func.as_const(step)?);
            let is_short = match (condition, step.signum()) {
                (ULt | SLt, 1) | (UGt | SGt, -1) => condition,
                (Ne, 1) => ULt,
                (Ne, -1) => UGt,
                _ => return None,
            };
            let is_invariant = match func.def(bound) {
                Def::Result(inst) => !func[body].insts.contains(&inst),
                Def::Param(block) => block != body,
                Def::Const(_) => true,
                Def::Undef => false,
            };
            let is_small_step = step.unsigned_abs() <= func.ty(next).mask() / factor as u64;
            (edges[repeats].args[counter] == next && is_invariant && is_small_step).then_some(Self {
                body,
                repeats,
                counter,
                step,
                bound,
                is_short,
                factor,
            })
        })
    }

    /// Returns the blocks that go between the preheader and the old loop.
    fn add_main_loop(&self, func: &mut Function, preheader: Block, copier: &mut Copier) -> Vec<Block> {
        let mut blocks: Vec<Block> = (0..self.factor).flat_map(|_| copier.copy(&[self.body], func)).collect();
        let (header, latch) = (blocks[0], blocks[self.factor - 1]);
        blocks.iter().for_each(|&copy| func[copy].label = None);
        let repeated_args =
            |func: &Function, copy: Block| func[copy].terminator.edges()[self.repeats].args.clone();
        for pair in blocks.windows(2) {
            func[pair[0]].terminator =
                Terminator::Jump(Edge { target: pair[1], args: repeated_args(func, pair[0]) });
        }

        let (entry, loc) = (func[preheader].terminator.edges()[0].clone(), func[self.body].terminator_loc);
        let mut builder = Builder { func, block: preheader, loc };
        let (first, skipped) = (entry.args[self.counter], self.factor as u64 - 1);
        let (low, high) = if self.step > 0 { (first, self.bound) } else { (self.bound, first) };
        let distance = builder.binary(BinaryOp::Sub, high, low);
        let is_far = builder.compare_imm(Condition::UGt, distance, skipped * self.step.unsigned_abs());
        let is_short = builder.compare(self.is_short, first, self.bound);
        let has_enough = builder.binary(BinaryOp::And, is_short, is_far);
        // Where there are enough iterations, this lies between the first counter and the bound.
        let limit = builder.binary_imm(BinaryOp::Sub, self.bound, skipped.wrapping_mul(self.step as u64));
        builder.terminate(Terminator::Branch(has_enough, [Edge::new(header, &entry.args), entry]));

        // The last copy's own test decides whether the old loop has anything left to do.
        let (rest, again) = (builder.func.create_block(), repeated_args(builder.func, latch));
        let mut test = std::mem::take(&mut builder.func[latch].terminator);
        test.edges_mut()[self.repeats].target = self.body;
        builder.block = rest;
        builder.terminate(test);
        builder.block = latch;
        let has_enough = builder.compare(self.is_short, again[self.counter], limit);
        builder.terminate(Terminator::Branch(has_enough, [Edge::new(header, &again), Edge::new(rest, &[])]));
        blocks.push(rest);
        blocks
    }
}
