//! The nest of natural loops in a reducible graph.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use petgraph::unionfind::UnionFind;
use petgraph::visit::{DfsPostOrder, Walker};

use super::Cfg;
use crate::Block;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

/// The nest is right for any layout. What speaks of positions needs the layout in order.
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, PackedOption<Loop>>,
    position: SecondaryMap<Block, u32>,
}

struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    blocks: u32,
    last_exit: Option<Block>,
}

impl Loops {
    pub fn compute(cfg: &Cfg) -> Self {
        let mut nest =
            Self { loops: PrimaryMap::new(), innermost: SecondaryMap::new(), position: SecondaryMap::new() };
        let goes_back =
            |&from: &Block| cfg.successors(from).iter().any(|&to| cfg.position(to) <= cfg.position(from));
        if cfg.order().iter().any(goes_back) {
            (nest.innermost, nest.position) = (cfg.block_map(), cfg.block_map());
            nest.discover(cfg);
            nest.measure(cfg);
        }
        nest
    }

    /// Walks back from the latches of each header, inner loops first, collapsing each found loop.
    fn discover(&mut self, cfg: &Cfg) {
        let mut walk = DfsPostOrder::empty(cfg);
        walk.stack.reserve(cfg.order().len());
        walk.move_to(cfg.entry());
        let mut postorder = Vec::with_capacity(cfg.order().len());
        postorder.extend(walk.iter(cfg));
        let mut number = SecondaryMap::with_default(usize::MAX);
        number.resize(self.position.keys().len());
        for (at, &block) in postorder.iter().enumerate() {
            number[block] = at;
        }
        let mut collapsed = UnionFind::<usize>::new(postorder.len());
        let mut leader = postorder.clone();
        let mut pending = Vec::new();
        for (at, &header) in postorder.iter().enumerate() {
            pending.extend(cfg.predecessors(header).iter().filter(|&&from| number[from] <= at));
            if pending.is_empty() {
                continue;
            }
            let this =
                self.loops.push(LoopData { header, parent: None, depth: 1, blocks: 0, last_exit: None });
            self.innermost[header] = this.into();
            while let Some(block) = pending.pop() {
                let member = leader[collapsed.find_mut(number[block])];
                if !collapsed.union(at, number[member]) {
                    continue;
                }
                leader[collapsed.find_mut(at)] = header;
                match self.innermost[member].expand() {
                    Some(inner) => self.loops[inner].parent = Some(this),
                    None => self.innermost[member] = this.into(),
                }
                pending.extend(cfg.predecessors(member).iter().filter(|&&from| number[from] <= at));
            }
        }
    }

    fn measure(&mut self, cfg: &Cfg) {
        let later =
            |a: Option<Block>, b: Option<Block>| a.into_iter().chain(b).max_by_key(|&to| cfg.position(to));
        for (at, &block) in cfg.order().iter().enumerate() {
            self.position[block] = at as u32;
            if let Some(this) = self.innermost(block) {
                let data = &mut self.loops[this];
                data.blocks += 1;
                data.last_exit =
                    cfg.successors(block).iter().fold(data.last_exit, |last, &to| later(last, Some(to)));
            }
        }
        for this in self.inner_first() {
            let LoopData { parent, blocks, last_exit, .. } = self.loops[this];
            if let Some(parent) = parent {
                self.loops[parent].blocks += blocks;
                self.loops[parent].last_exit = later(self.loops[parent].last_exit, last_exit);
            }
            self.loops[this].last_exit = last_exit.filter(|&to| !self.contains(this, to));
        }
        for this in self.inner_first().rev() {
            self.loops[this].depth = self.parent(this).map_or(1, |parent| self.loops[parent].depth + 1);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// All loops, each before those that contain it.
    pub fn inner_first(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        (0..self.loops.len()).map(Loop::new)
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block].expand()
    }

    /// The loops around `block`, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> + '_ {
        std::iter::successors(self.innermost(block), |&inner| self.parent(inner))
    }

    /// The loops that hold `from` but not `to`, from the inside out.
    pub fn left_between(&self, from: Block, to: Block) -> impl Iterator<Item = Loop> + '_ {
        self.around(from).take_while(move |&this| !self.contains(this, to))
    }

    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&this| self.header(this) == block)
    }

    pub fn header(&self, this: Loop) -> Block {
        self.loops[this].header
    }

    pub fn parent(&self, this: Loop) -> Option<Loop> {
        self.loops[this].parent
    }

    /// The number of loops around `block`.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |this| self.loops[this].depth)
    }

    /// Where the loop lies in the layout. A canonical loop has its preheader just before this
    /// range, and its latch at the end.
    pub fn range(&self, this: Loop) -> Range<usize> {
        let start = self.position[self.header(this)] as usize;
        start..start + self.loops[this].blocks as usize
    }

    pub fn contains(&self, this: Loop, block: Block) -> bool {
        self.range(this).contains(&(self.position[block] as usize))
    }

    /// The latest block outside the loop that an edge from inside leads to.
    pub(super) fn last_exit(&self, this: Loop) -> Option<Block> {
        self.loops[this].last_exit
    }
}
