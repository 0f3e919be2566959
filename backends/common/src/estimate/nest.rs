//! The blocks and loops of finished code, in which cold blocks have left their loops for the end.

use std::collections::BTreeSet;
use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};
use petgraph::visit::{DfsPostOrder, Walker};
use pisac_ir::analysis::{Cfg, Loop, Loops};
use pisac_ir::{Block, Unrolling};
use rustc_hash::FxHashMap;

use super::{Flow, Heading, LoopKind, Step};

pub struct Nest<'a> {
    steps: &'a [Step],
    pub(super) blocks: PrimaryMap<Block, Range<usize>>,
    /// Of the blocks that can be reached, in reverse postorder.
    pub(super) cfg: Cfg,
    loops: Loops,
    /// The blocks that each loop has to itself, in that order.
    own: FxHashMap<Option<Loop>, Vec<Block>>,
}

impl<'a> Nest<'a> {
    /// There must be at least one step.
    pub fn new(steps: &'a [Step]) -> Self {
        let mut starts = vec![0, steps.len()];
        for (index, step) in steps.iter().enumerate() {
            match step.flow {
                Flow::Next => {}
                Flow::Branch(target) | Flow::Jump(target) => starts.extend([target, index + 1]),
                Flow::Leave => starts.push(index + 1),
            }
        }
        starts.sort_unstable();
        starts.dedup();
        let blocks: PrimaryMap<Block, _> = starts.windows(2).map(|pair| pair[0]..pair[1]).collect();
        let successors = |block: Block| {
            let end = blocks[block].end;
            let targets = match steps[end - 1].flow {
                Flow::Next => [Some(end), None],
                Flow::Branch(target) => [Some(end), Some(target)],
                Flow::Jump(target) => [Some(target), None],
                Flow::Leave => [None, None],
            };
            let within = targets.into_iter().flatten().filter(|&target| target < steps.len());
            within.map(|target| Block::new(starts.partition_point(|&start| start < target)))
        };
        let all = Cfg::with_successors(&blocks.keys().collect::<Vec<_>>(), successors);
        let mut order: Vec<Block> = DfsPostOrder::new(&all, all.entry()).iter(&all).collect();
        order.reverse();
        let cfg = Cfg::with_successors(&order, successors);
        let loops = Loops::compute(&cfg);
        let mut own = FxHashMap::<_, Vec<Block>>::default();
        for &block in &order {
            own.entry(loops.innermost(block)).or_default().push(block);
        }
        Self { steps, blocks, cfg, loops, own }
    }

    /// Only its nesting means anything, since the blocks of a loop need not lie together.
    pub fn loops(&self) -> &Loops {
        &self.loops
    }

    fn block_of(&self, step: usize) -> Block {
        Block::new(self.blocks.values().as_slice().partition_point(|range| range.end <= step))
    }

    pub fn innermost(&self, step: usize) -> Option<Loop> {
        self.loops.innermost(self.block_of(step))
    }

    pub fn depth(&self, step: usize) -> u32 {
        self.loops.depth(self.block_of(step))
    }

    pub fn first_step(&self, this: Loop) -> usize {
        self.blocks[self.loops.header(this)].start
    }

    /// The last step of a turn.
    pub fn last_step(&self, this: Loop) -> usize {
        let latches = self.cfg.predecessors(self.loops.header(this)).iter();
        let last = latches.max_by_key(|&&latch| self.cfg.position(latch)).expect("a loop has a back edge");
        self.blocks[*last].end - 1
    }

    /// The stretches of code that are in this loop and in no inner one.
    pub fn own_ranges(&self, of: Option<Loop>) -> impl Iterator<Item = Range<usize>> {
        self.own.get(&of).into_iter().flatten().map(|&block| self.blocks[block].clone())
    }

    pub fn own_steps(&self, of: Option<Loop>) -> impl Iterator<Item = usize> {
        self.own_ranges(of).flatten()
    }

    /// A loop over rows does the work itself if its body is headed as the main code.
    pub fn heading(&self, this: Loop) -> Heading {
        let own = self.steps[self.first_step(this)].heading;
        let own =
            own.unwrap_or(Heading { kind: LoopKind::SetUp, work_items: None, unrolling: Unrolling::None });
        let mut within = self.own_steps(Some(this)).filter_map(|index| self.steps[index].heading);
        within.find(|heading| own.kind == LoopKind::SetUp && heading.kind == LoopKind::Main).unwrap_or(own)
    }

    /// The steps of the longest turn that stays out of cold code, without those of inner loops.
    pub(super) fn longest_path(&self, of: Option<Loop>) -> Vec<usize> {
        let start = of.map_or(self.cfg.entry(), |this| self.loops.header(this));
        let is_own = |block: Block| self.loops.innermost(block) == of;
        let is_later = |from: Block, to: Block| self.cfg.position(to) > self.cfg.position(from);
        let is_within = |block: Block| of.is_none_or(|this| self.loops.around(block).any(|it| it == this));
        let mut best = FxHashMap::from_iter([(start, (0, start))]);
        let mut end = (0, start);
        let mut pending = BTreeSet::from([self.cfg.position(start)]);
        while let Some(block) = pending.pop_first().map(|position| self.cfg.order()[position]) {
            let length = best[&block].0 + if is_own(block) { self.blocks[block].len() } else { 0 };
            if of.is_none() || self.cfg.successors(block).contains(&start) {
                end = end.max((length, block));
            }
            for &next in self.cfg.successors(block) {
                if is_later(block, next) && is_within(next) && !self.steps[self.blocks[next].start].is_cold {
                    let way = best.entry(next).or_insert((length, block));
                    *way = (length, block).max(*way);
                    pending.insert(self.cfg.position(next));
                }
            }
        }
        let back = std::iter::successors(Some(end.1), |block| (*block != start).then(|| best[block].1));
        let blocks: Vec<Block> = back.filter(|&block| is_own(block)).collect();
        blocks.into_iter().rev().flat_map(|block| self.blocks[block].clone()).collect()
    }
}
