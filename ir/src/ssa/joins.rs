//! Skips up the dominator tree past the blocks that cannot have seen a write.
//!
//! In layout order, every path from a block's immediate dominator to the block stays between the
//! two, or inside the loop that the block heads. If no write lies in that stretch, the block gets
//! the value that its dominator leaves. Jump pointers, as in a skew-binary list, cross a run of
//! such blocks in logarithmic time, so a long-lived variable costs nothing for each block it passes.

use crate::analysis::{Cfg, Dominators};

/// Blocks are named by their position in the layout.
pub(super) struct Joins {
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    depth: u32,
    parent: Hop,
    far: Hop,
}

/// A step to a dominator. The paths that it passes over end before `end`.
#[derive(Clone, Copy, Default)]
struct Hop {
    to: u32,
    end: u32,
}

impl Joins {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut loops = cfg.loop_spans().into_iter().peekable();
        let mut nodes = Vec::<Node>::with_capacity(cfg.order().len());
        for (position, &block) in cfg.order().iter().enumerate() {
            let end = loops.next_if(|span| span.start == position).map_or(position, |span| span.end);
            let Some(dominator) = dominators.parent(block) else {
                nodes.push(Node::default());
                continue;
            };
            let parent = Hop { to: cfg.position(dominator) as u32, end: end as u32 };
            let first = nodes[parent.to as usize];
            let second = nodes[first.far.to as usize];
            let far = match first.depth - second.depth == second.depth - nodes[second.far.to as usize].depth {
                true => Hop { to: second.far.to, end: parent.end.max(first.far.end).max(second.far.end) },
                false => parent,
            };
            nodes.push(Node { depth: first.depth + 1, parent, far });
        }
        Self { nodes }
    }

    /// Where the value at the start of `block` comes from, given the nearest write before the block
    /// and the nearest one in or after it.
    pub fn origin(&self, mut block: u32, before: Option<u32>, after: Option<u32>) -> Origin {
        let is_clear = |hop: Hop| after.is_none_or(|write| hop.end <= write);
        while block != 0 {
            let Node { parent, far, .. } = self.nodes[block as usize];
            let mut hops = [far, parent].into_iter();
            match hops.find(|&hop| is_clear(hop) && before.is_none_or(|write| write <= hop.to)) {
                Some(hop) if before == Some(hop.to) => return Origin::Before,
                Some(hop) => block = hop.to,
                None => return Origin::Predecessors(block),
            }
        }
        Origin::Nowhere
    }
}

pub(super) enum Origin {
    /// The nearest earlier write.
    Before,
    /// The edges into this block, which dominates the one asked about or is that one.
    Predecessors(u32),
    Nowhere,
}
