//! Runs random graphs twice, by the language's rule and by the plan, and compares who ran what.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use pisac_ir::{
    Builder, Condition, Edge, Function, Kernel, Loc, Op, Special, Terminator, Type, passes, verify,
};

use super::*;

const ALL_LANES: u8 = u8::MAX;
const STEPS: usize = 60;

fn random_function(random: &mut fastrand::Rng) -> Function {
    let mut func = Function::new("random", Loc::NONE);
    func.kernel = Some(Kernel::default());
    let count = random.usize(2..16);
    let blocks: Vec<Block> = (0..count).map(|_| func.append_block()).collect();
    let mut builder = Builder::new(&mut func, blocks[0]);
    let conditions = [Special::LaneId, Special::WorkDim].map(|special| {
        let value = builder.value(Op::Special(special), &[], Type::I32);
        builder.compare_imm(Condition::Eq, value, 1)
    });
    for at in 0..count - 1 {
        let edges =
            [3, count].map(|reach| Edge::new(blocks[random.usize(at + 1..count.min(at + reach))], &[]));
        func[blocks[at]].terminator = match random.u8(..12) {
            0 if at > 0 => Terminator::default(),
            1..4 => Terminator::Jump(edges[0].clone()),
            _ => Terminator::Branch(conditions[random.usize(..2)], edges),
        };
    }
    for _ in 0..random.usize(..5) {
        passes::restore_order(&mut func);
        let dominators = Dominators::compute(&Cfg::compute(&func));
        let from = func.layout[random.usize(..func.layout.len())];
        let above: Vec<Block> =
            std::iter::successors(Some(from), |&block| dominators.parent(block)).collect();
        let edges = func[from].terminator.edges_mut();
        if above.len() > 1 && !edges.is_empty() {
            edges[random.usize(..edges.len())].target = above[random.usize(..above.len() - 1)];
        }
    }
    passes::restore_order(&mut func);
    passes::canonicalize(&mut func);
    verify::function(&func).unwrap();
    func
}

struct Run<'a> {
    func: &'a Function,
    flow: &'a Flow,
    uniformity: &'a Uniformity,
    choices: fastrand::Rng,
    trace: Vec<(Block, u8)>,
}

impl Run<'_> {
    /// Runs a block, and returns the lanes that take each of its edges.
    fn step(&mut self, block: Block, mask: u8) -> Vec<(Block, u8)> {
        self.trace.push((block, mask));
        let taken = match self.func[block].terminator {
            Terminator::Branch(..) if self.uniformity.is_divergent_branch(block) => self.choices.u8(..),
            Terminator::Branch(..) if self.choices.bool() => 0,
            _ => ALL_LANES,
        };
        self.flow.cfg.successors(block).iter().copied().zip([mask & taken, mask & !taken]).collect()
    }

    /// The latch of a canonical loop is its last block, so a back edge never has to wait.
    fn by_the_rule(mut self) -> Vec<(Block, u8)> {
        let cfg = &self.flow.cfg;
        let mut waiting = BTreeMap::from([(0, ALL_LANES)]);
        while let Some((position, mask)) = waiting.pop_first().filter(|_| self.trace.len() < STEPS) {
            let from = cfg.order()[position];
            for (to, lanes) in self.step(from, mask).into_iter().filter(|&(_, lanes)| lanes != 0) {
                let there = waiting.entry(cfg.position(to)).or_default();
                assert!(
                    *there == 0
                        || self.uniformity.is_divergent_join(to)
                        || self.left_divergent_loop(from, to)
                );
                *there |= lanes;
            }
        }
        self.trace
    }

    fn left_divergent_loop(&self, from: Block, to: Block) -> bool {
        self.flow.loops.left_between(from, to).any(|this| self.uniformity.is_divergent_loop(this))
    }

    fn by_the_plan(mut self, plan: &WavePlan) -> Vec<(Block, u8)> {
        let mut pending = vec![None; self.func.blocks.len()];
        let mut ran_with = pending.clone();
        let mut edges = vec![(self.func.entry(), ALL_LANES)];
        let mut block = self.func.entry();
        while self.trace.len() < STEPS {
            for &other in &self.func.layout {
                if plan[other].lanes == (Lanes::Pending { cleared_in: block }) {
                    pending[other.index()] = Some(0);
                }
            }
            let mask = match plan[block].lanes {
                Lanes::Arriving => edges.iter().find(|&&(to, _)| to == block).map(|&(_, lanes)| lanes),
                Lanes::SameAs(other) => ran_with[other.index()],
                Lanes::Pending { .. } => pending[block.index()].take(),
            };
            let mask = mask.unwrap_or_else(|| panic!("{block} has no mask in\n{}", self.func));
            assert!(plan[block].is_partial || mask == ALL_LANES, "{block} is partial in\n{}", self.func);
            ran_with[block.index()] = Some(mask);
            if mask == 0 {
                edges.clear();
                let skip = plan[block].skip.unwrap_or_else(|| panic!("{block} is empty in\n{}", self.func));
                edges.extend(self.flow.cfg.successors(block).contains(&skip).then_some((skip, 0)));
                block = skip;
                continue;
            }
            edges = self.step(block, mask);
            for &(to, lanes) in
                edges.iter().filter(|&&(to, _)| matches!(plan[to].lanes, Lanes::Pending { .. }))
            {
                *pending[to.index()].as_mut().expect("a cleared mask") |= lanes;
            }
            block = match plan[block].next {
                Next::Return => break,
                Next::Go(to) => to,
                Next::Uniform(targets) => targets[usize::from(edges[0].1 == 0)],
                Next::Repeat { header, otherwise } if edges.contains(&(header, 0)) => otherwise,
                Next::Repeat { header, .. } => header,
            };
        }
        self.trace
    }
}

#[test]
fn the_plan_runs_the_same_lanes_together_as_the_rule() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let func = random_function(&mut random);
        let flow = Flow::compute(&func);
        let uniformity = Uniformity::compute(&func, &flow.cfg, &flow.loops);
        let mut plan = WavePlan::compute(&flow, &uniformity);
        for longest_chain in [usize::MAX, 1] {
            plan.shorten_skips(&flow, longest_chain);
            let seed = random.u64(..);
            let choices = || fastrand::Rng::with_seed(seed);
            let run = || Run {
                func: &func,
                flow: &flow,
                uniformity: &uniformity,
                choices: choices(),
                trace: Vec::new(),
            };
            assert_eq!(run().by_the_plan(&plan), run().by_the_rule(), "in\n{func}");
        }
    }
}
