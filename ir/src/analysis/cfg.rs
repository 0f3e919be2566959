//! The control-flow graph, in the shape that `petgraph`'s algorithms walk.

use std::iter::Copied;
use std::ops::Range;
use std::slice;

use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::Direction;
use petgraph::visit::{GraphBase, IntoNeighbors, IntoNeighborsDirected, VisitMap, Visitable};

use crate::{Block, Edge, Function, sized_map};

/// One edge of a terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EdgeRef {
    pub from: Block,
    /// The index in [`Terminator::edges`](crate::Terminator::edges).
    pub index: usize,
}

impl EdgeRef {
    pub fn get(self, func: &Function) -> &Edge {
        &func[self.from].terminator.edges()[self.index]
    }

    pub fn get_mut(self, func: &mut Function) -> &mut Edge {
        &mut func[self.from].terminator.edges_mut()[self.index]
    }
}

pub struct Cfg {
    order: Vec<Block>,
    /// By the index of the block.
    position: Vec<u32>,
    successors: Lists<Block>,
    predecessors: Lists<Block>,
    incoming: Lists<EdgeRef>,
}

impl Cfg {
    pub fn compute(func: &Function) -> Self {
        Self::with_successors(&func.layout, |block| func[block].terminator.successors())
    }

    /// Any graph over the blocks of `layout`.
    pub fn with_successors<I>(layout: &[Block], successors: impl Fn(Block) -> I) -> Self
    where
        I: IntoIterator<Item = Block>,
    {
        let keys = layout.iter().max().map_or(0, |last| last.index() + 1);
        let mut position = vec![u32::MAX; keys];
        let mut edges = Vec::with_capacity(2 * layout.len());
        for (at, &from) in layout.iter().enumerate() {
            position[from.index()] = at as u32;
            edges.extend(
                successors(from).into_iter().enumerate().map(|(index, to)| (EdgeRef { from, index }, to)),
            );
        }
        Self {
            order: layout.to_vec(),
            position,
            successors: Lists::group(keys, edges.iter().map(|&(edge, to)| (edge.from.index(), to))),
            predecessors: Lists::group(keys, edges.iter().map(|&(edge, to)| (to.index(), edge.from))),
            incoming: Lists::group(keys, edges.iter().map(|&(edge, to)| (to.index(), edge))),
        }
    }

    pub fn entry(&self) -> Block {
        self.order[0]
    }

    /// The layout that the graph was made from.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The index of `block` in the layout.
    pub fn position(&self, block: Block) -> usize {
        self.position.get(block.index()).copied().unwrap_or(u32::MAX) as usize
    }

    /// A map with an entry for each block of the graph.
    pub fn block_map<T: Clone + Default>(&self) -> SecondaryMap<Block, T> {
        sized_map(self.position.len())
    }

    pub fn successors(&self, block: Block) -> &[Block] {
        self.successors.get(block.index())
    }

    /// In layout order, once for each edge.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.get(block.index())
    }

    /// The edges that lead to `block`, in layout order.
    pub fn incoming(&self, block: Block) -> &[EdgeRef] {
        self.incoming.get(block.index())
    }

    /// The positions from the header of each loop to its last block, in the order of the headers.
    /// This is cheaper than [`Loops`](super::Loops), where only back edges go backwards.
    pub fn loop_spans(&self) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        let mut outermost: Vec<Range<usize>> = Vec::new();
        for (start, &header) in self.order.iter().enumerate().rev() {
            let mut end = self.predecessors(header).last().map_or(0, |&latch| self.position(latch) + 1);
            if end > start {
                while let Some(inner) = outermost.pop_if(|inner| inner.start < end) {
                    end = end.max(inner.end);
                }
                outermost.push(start..end);
                spans.push(start..end);
            }
        }
        spans.reverse();
        spans
    }
}

/// A list for each of a dense range of keys, all in one allocation.
pub(crate) struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Groups items by their key, keeping their order.
    pub fn group(keys: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0; keys + 2];
        let mut items = Vec::with_capacity(pairs.size_hint().0);
        for (key, item) in pairs.clone() {
            starts[key + 2] += 1;
            items.push(item);
        }
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        // Filling a list moves its start to its end, which is the start of the next.
        for (key, item) in pairs {
            items[starts[key + 1] as usize] = item;
            starts[key + 1] += 1;
        }
        Self { starts, items }
    }

    pub fn get(&self, key: usize) -> &[T] {
        match self.starts.get(key..key + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}

impl GraphBase for Cfg {
    type NodeId = Block;
    type EdgeId = EdgeRef;
}

impl<'a> IntoNeighbors for &'a Cfg {
    type Neighbors = Copied<slice::Iter<'a, Block>>;

    fn neighbors(self, block: Block) -> Self::Neighbors {
        self.successors(block).iter().copied()
    }
}

impl<'a> IntoNeighborsDirected for &'a Cfg {
    type NeighborsDirected = Copied<slice::Iter<'a, Block>>;

    fn neighbors_directed(self, block: Block, direction: Direction) -> Self::NeighborsDirected {
        match direction {
            Direction::Outgoing => self.successors(block).iter().copied(),
            Direction::Incoming => self.predecessors(block).iter().copied(),
        }
    }
}

pub struct Visited(SecondaryMap<Block, bool>);

impl VisitMap<Block> for Visited {
    fn visit(&mut self, block: Block) -> bool {
        !std::mem::replace(&mut self.0[block], true)
    }

    fn is_visited(&self, &block: &Block) -> bool {
        self.0[block]
    }

    fn unvisit(&mut self, block: Block) -> bool {
        std::mem::take(&mut self.0[block])
    }
}

impl Visitable for Cfg {
    type Map = Visited;

    fn visit_map(&self) -> Visited {
        Visited(self.block_map())
    }

    fn reset_map(&self, map: &mut Visited) {
        *map = self.visit_map();
    }
}
