//! The blocks of a graph, with dominators and loops that are known while it is still being built.

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::note::Note;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Default)]
pub struct BlockInfo {
    /// In the order in which they were made, so a back edge is the last.
    pub predecessors: SmallVec<[Block; 2]>,
    /// Whether the block is expected not to run.
    pub is_cold: bool,
    /// The label that it had in the source.
    pub label: Option<Box<str>>,
    pub note: Option<Note>,
    position: u32,
    innermost: Option<Loop>,
    /// `None` for the entry.
    above: Option<Ancestry>,
}

/// A place in the dominator tree, with Myers's skew-binary jumps to climb it in logarithmic time.
#[derive(Clone, Copy)]
struct Ancestry {
    parent: Block,
    jump: Block,
    depth: u32,
}

#[derive(Clone)]
struct LoopInfo {
    header: Block,
    parent: Option<Loop>,
}

/// Blocks are *entered* in an order that is topological without the back edges, each loop contiguous.
#[derive(Clone, Default)]
pub struct Flow {
    pub blocks: PrimaryMap<Block, BlockInfo>,
    pub order: Vec<Block>,
    loops: PrimaryMap<Loop, LoopInfo>,
    open: Option<Loop>,
}

impl Flow {
    pub fn entry(&self) -> Block {
        self.order[0]
    }

    pub fn position(&self, block: Block) -> u32 {
        self.blocks[block].position
    }

    /// Puts `block` next in the order. All its forward predecessors must be there already.
    pub(super) fn enter(&mut self, block: Block) {
        let parent =
            self.blocks[block].predecessors.iter().copied().reduce(|a, b| self.common_dominator(a, b));
        debug_assert_eq!(parent.is_none(), self.order.is_empty(), "every block is reachable");
        let above = parent.map(|parent| {
            let (once, twice) = (self.jump(parent), self.jump(self.jump(parent)));
            let is_even = self.depth(parent) - self.depth(once) == self.depth(once) - self.depth(twice);
            Ancestry { parent, jump: if is_even { twice } else { parent }, depth: self.depth(parent) + 1 }
        });
        let info = &mut self.blocks[block];
        (info.position, info.innermost, info.above) = (self.order.len() as u32, self.open, above);
        self.order.push(block);
    }

    pub(super) fn open_loop(&mut self, header: Block) {
        self.open = Some(self.loops.push(LoopInfo { header, parent: self.open }));
    }

    /// Ends the innermost open loop, and returns its header.
    pub(super) fn close_loop(&mut self) -> Block {
        let info = &self.loops[self.open.expect("a loop is open")];
        self.open = info.parent;
        info.header
    }

    fn jump(&self, block: Block) -> Block {
        self.blocks[block].above.map_or(block, |above| above.jump)
    }

    fn depth(&self, block: Block) -> u32 {
        self.blocks[block].above.map_or(0, |above| above.depth)
    }

    /// The highest dominator of `block` that comes after `limit`, as `block` must, and its parent.
    pub(super) fn dominators_around(&self, mut block: Block, limit: Block) -> (Block, Block) {
        let limit = self.position(limit);
        loop {
            let above = self.blocks[block].above.expect("the entry comes after nothing");
            if self.position(above.parent) <= limit {
                return (block, above.parent);
            }
            block = if self.position(above.jump) > limit { above.jump } else { above.parent };
        }
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        above == below
            || self.position(above) == 0
            || self.position(above) < self.position(below) && self.dominators_around(below, above).1 == above
    }

    fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.position(a) < self.position(b) {
                std::mem::swap(&mut a, &mut b);
            }
            a = self.dominators_around(a, b).1;
        }
        a
    }

    /// Whether a value of the `earlier` block is worth keeping for the `later` one, rather than making it
    /// again. The allocator's time grows with the number of blocks that each value lives through.
    pub fn is_near(&self, earlier: Block, later: Block) -> bool {
        const MAX_DISTANCE: u32 = 192;
        self.position(later).saturating_sub(self.position(earlier)) <= MAX_DISTANCE
    }

    /// Whether a value of the `earlier` block can be read in the `later` one, and is worth keeping for it.
    pub fn is_at_hand(&self, earlier: Block, later: Block) -> bool {
        self.is_near(earlier, later) && self.dominates(earlier, later)
    }

    /// The position of the header of the innermost loop around `block`, or else that of the entry.
    pub(super) fn loop_start(&self, block: Block) -> u32 {
        self.blocks[block].innermost.map_or(0, |this| self.position(self.loops[this].header))
    }

    pub fn share_a_loop(&self, a: Block, b: Block) -> bool {
        self.blocks[a].innermost == self.blocks[b].innermost
    }
}
