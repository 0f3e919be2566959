//! The path that a group of lanes takes through a function, with one program counter and a mask.
//!
//! The group, here a *wave*, runs blocks in layout order. Lanes that branch past the block that runs
//! next wait at their target, and the wave may not jump over a block where lanes may wait. Uniform
//! branches stay real branches. This is the partial linearisation of Moll and Hack (PLDI 2018).
//!
//! A back end follows the plan like this, for each block:
//!
//! 1. Clear the waiting mask of each block that is [`Lanes::Pending`] and names this one.
//! 2. Find the block's mask as [`WaveBlock::lanes`] says. If it is empty, go to [`WaveBlock::skip`].
//! 3. Run the instructions.
//! 4. For each edge of the IR, pass the arguments for the lanes that take it, and add those lanes to
//!    the waiting mask of a `Pending` target. A uniform parameter may be written only when some lane
//!    takes the edge.
//! 5. Go where [`WaveBlock::next`] says.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntitySet, SecondaryMap};
use pisac_ir::Block;
use pisac_ir::analysis::{Cfg, Dominators, Flow, Loop, Uniformity};
use smallvec::SmallVec;

/// Which lanes run a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lanes {
    /// Those on the edge of the IR by which the wave has just come. No lane ever waits here.
    #[default]
    Arriving,
    /// The same as ran this dominator, in this iteration of every loop around both.
    SameAs(Block),
    /// Those that have taken any edge to the block since the wave was at `cleared_in`.
    Pending { cleared_in: Block },
}

/// Where the wave goes after running a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Next {
    #[default]
    Return,
    Go(Block),
    /// By the uniform condition of the block's branch: the first if it holds. The two may be equal.
    Uniform([Block; 2]),
    /// After the divergent branch of a latch: to `header` if any lane takes the back edge.
    Repeat {
        header: Block,
        otherwise: Block,
    },
}

#[derive(Clone, Copy, Debug, Default)]
pub struct WaveBlock {
    pub lanes: Lanes,
    /// Where to go instead of running the block, if the wave may come here with an empty mask.
    pub skip: Option<Block>,
    pub next: Next,
    /// Whether other lanes may be waiting further on while the block runs.
    pub is_partial: bool,
}

impl WaveBlock {
    /// Where the wave may go from here, `skip` included, each once.
    pub fn successors(&self) -> SmallVec<[Block; 3]> {
        let mut successors = match self.next {
            Next::Return => SmallVec::new(),
            Next::Go(to) => SmallVec::from_slice(&[to]),
            Next::Uniform([a, b]) | Next::Repeat { header: a, otherwise: b } => SmallVec::from_slice(&[a, b]),
        };
        successors.dedup();
        successors.extend(self.skip.filter(|skip| !successors.contains(skip)));
        successors
    }

    /// Whether the wave goes on to the same place with or without lanes, so that a block that is
    /// harmless under an empty mask needs no test.
    pub fn can_run_empty(&self) -> bool {
        self.skip.is_none_or(|skip| self.next == Next::Go(skip))
    }
}

pub struct WavePlan {
    blocks: SecondaryMap<Block, WaveBlock>,
}

impl std::ops::Index<Block> for WavePlan {
    type Output = WaveBlock;

    fn index(&self, block: Block) -> &WaveBlock {
        &self.blocks[block]
    }
}

/// Layout positions that the wave must still visit, earliest first. One may be there twice.
type Deferred = BinaryHeap<Reverse<usize>>;

impl WavePlan {
    /// The function must be in the form that `canonicalize` gives.
    pub fn compute(flow: &Flow, uniformity: &Uniformity) -> Self {
        Self::with_divergence(
            flow,
            |at| uniformity.is_divergent_branch(at),
            |this| uniformity.is_divergent_loop(this),
        )
    }

    /// For a graph that has changed since uniformity was found. Loops must still be canonical.
    pub fn with_divergence(
        flow: &Flow,
        is_divergent_branch: impl Fn(Block) -> bool,
        is_divergent_loop: impl Fn(Loop) -> bool,
    ) -> Self {
        let mut plan = Self { blocks: flow.cfg.block_map() };
        let waited_at = plan.route(flow, &is_divergent_branch, &is_divergent_loop);
        if !waited_at.is_empty() {
            plan.find_lanes(flow, &waited_at);
        }
        plan
    }

    /// In each chain of more than `longest` blocks that all skip to one place, such as the tests of a
    /// switch, has each skip only to the next. A back end that merges the waiting masks where paths join
    /// would otherwise pass every mask along every skip, which is quadratic.
    pub fn shorten_skips(&mut self, flow: &Flow, longest: usize) {
        let is_link = |&block: &Block, &next: &Block| {
            self[block].skip.is_some()
                && self[block].skip == self[next].skip
                && self[block].next == Next::Go(next)
                && self[next].lanes == Lanes::Arriving
                && flow.cfg.predecessors(next) == [block]
        };
        let chains: Vec<&[Block]> =
            flow.cfg.order().chunk_by(is_link).filter(|chain| chain.len() > longest).collect();
        for pair in chains.into_iter().flat_map(|chain| chain.windows(2)) {
            self.blocks[pair[0]].skip = Some(pair[1]);
        }
    }

    /// The graph that the wave follows.
    pub fn graph(&self, layout: &[Block]) -> Cfg {
        Cfg::with_successors(layout, |block| self[block].successors())
    }

    /// Fills in all but `lanes`, and returns the blocks where lanes may wait.
    fn route(
        &mut self,
        flow: &Flow,
        is_divergent_branch: &dyn Fn(Block) -> bool,
        is_divergent_loop: &dyn Fn(Loop) -> bool,
    ) -> EntitySet<Block> {
        let Flow { cfg, loops, .. } = flow;
        let order = cfg.order();
        let mut deferred = cfg.block_map::<Deferred>();
        let (mut waited_at, mut may_be_empty) = (EntitySet::new(), EntitySet::new());

        // Lanes that left a loop in an earlier iteration are waiting all through the later ones.
        for &from in order {
            for &to in cfg.successors(from) {
                if let Some(left) =
                    loops.left_between(from, to).filter(|&this| is_divergent_loop(this)).last()
                {
                    deferred[loops.header(left)].push(Reverse(cfg.position(to)));
                    waited_at.insert(to);
                }
            }
        }

        for (position, &block) in order.iter().enumerate() {
            let mut later = std::mem::take(&mut deferred[block]);
            while later.peek() == Some(&Reverse(position)) {
                later.pop();
            }
            let resume = later.peek().map(|&Reverse(at)| order[at]);
            let is_back = |to: Block| cfg.position(to) <= position;
            // The first block on the way to `to`, which is told to pass `to` on.
            let mut toward = |to: Block, stop: Option<Block>| match stop {
                Some(stop) if !is_back(to) && cfg.position(stop) < cfg.position(to) => {
                    deferred[stop].push(Reverse(cfg.position(to)));
                    waited_at.insert(to);
                    stop
                }
                _ => to,
            };
            let next = match *cfg.successors(block) {
                [] => Next::Return,
                [to] => Next::Go(toward(to, resume)),
                [a, b] if is_divergent_branch(block) => {
                    let (first, last) = if cfg.position(a) < cfg.position(b) { (a, b) } else { (b, a) };
                    if is_back(first) {
                        Next::Repeat { header: first, otherwise: toward(last, resume) }
                    } else {
                        let stop = toward(first, resume);
                        toward(last, Some(stop));
                        may_be_empty.insert(first);
                        Next::Go(stop)
                    }
                }
                [a, b, ..] => Next::Uniform([toward(a, resume), toward(b, resume)]),
            };
            let skip = resume.filter(|_| may_be_empty.contains(block) || waited_at.contains(block));
            self.blocks[block] =
                WaveBlock { lanes: Lanes::Arriving, skip, next, is_partial: resume.is_some() };

            // Every way on passes `resume`, so it is enough to tell that block of the rest.
            if let Some(resume) = resume {
                for to in self[block].successors().into_iter().filter(|&to| !is_back(to) && to != resume) {
                    deferred[to].push(Reverse(cfg.position(resume)));
                }
                let heir = &mut deferred[resume];
                if heir.len() < later.len() {
                    std::mem::swap(heir, &mut later);
                }
                heir.extend(later);
            }
        }
        waited_at
    }

    fn find_lanes(&mut self, flow: &Flow, waited_at: &EntitySet<Block>) {
        let Flow { cfg, dominators, loops } = flow;
        let post_dominators = Dominators::post(cfg, loops);
        let mut wave_dominators = None;
        let enclosure = Enclosure::new(flow);
        for &block in cfg.order().iter().filter(|&&block| waited_at.contains(block)) {
            // The block itself, or else the preheader of the outermost loop that it leaves behind.
            let level_with_block = |inner: Block| {
                loops
                    .left_between(inner, block)
                    .last()
                    .map_or(inner, |left| cfg.order()[loops.range(left).start - 1])
            };
            let split = dominators.parent(block).map(level_with_block).expect("no lane waits at the entry");
            if post_dominators.dominates(block, split) && enclosure.encloses(split, block) {
                self.blocks[block].lanes = Lanes::SameAs(split);
                self.blocks[block].skip = None;
                continue;
            }
            let tree = wave_dominators.get_or_insert_with(|| Dominators::compute(&self.graph(cfg.order())));
            let above = cfg
                .predecessors(block)
                .iter()
                .chain([&block])
                .copied()
                .reduce(|a, b| tree.common(a, b).expect("the wave reaches every block"));
            self.blocks[block].lanes =
                Lanes::Pending { cleared_in: level_with_block(above.unwrap_or(split)) };
        }
    }
}

/// Tells whether a block dominates a whole stretch of the layout, so that the wave cannot get into
/// the stretch without running that block.
struct Enclosure<'a> {
    flow: &'a Flow,
    /// For each block, the position at which the run of blocks that it dominates ends.
    ends: SecondaryMap<Block, usize>,
}

impl<'a> Enclosure<'a> {
    fn new(flow: &'a Flow) -> Self {
        let order = flow.cfg.order();
        let mut ends = SecondaryMap::with_default(order.len());
        let mut open: Vec<Block> = Vec::new();
        for (position, &block) in order.iter().enumerate() {
            while let Some(closed) = open.pop_if(|&mut above| !flow.dominators.dominates(above, block)) {
                ends[closed] = position;
            }
            open.push(block);
        }
        Self { flow, ends }
    }

    fn encloses(&self, first: Block, last: Block) -> bool {
        self.flow.cfg.position(last) < self.ends[first]
    }
}

#[cfg(test)]
mod tests;
