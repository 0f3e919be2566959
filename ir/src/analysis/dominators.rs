//! Dominator and post-dominator trees.
//!
//! `petgraph`'s own `simple_fast` is quadratic on thousands of early exits, so this is the
//! algorithm of Lengauer and Tarjan over `petgraph`'s visit traits. Post-dominators are the same
//! code on the reversed graph.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use petgraph::Direction;
use petgraph::visit::{IntoNeighborsDirected, Reversed};
use smallvec::SmallVec;

use super::{Cfg, Loops};
use crate::Block;

pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
}

/// A subtree is the interval `start..start + size` of the tree's preorder.
#[derive(Clone, Copy, Default)]
struct Node {
    parent: PackedOption<Block>,
    start: u32,
    size: u32,
}

impl Dominators {
    pub fn compute(cfg: &Cfg) -> Self {
        Self::of_graph(cfg, cfg, &[cfg.entry()])
    }

    /// Post-dominators within one iteration: a block that post-dominates another of its loop is
    /// reached by all that left the other, before any of them takes that loop's back edge.
    pub fn post(cfg: &Cfg, loops: &Loops) -> Self {
        // A back edge stands for the rest of the loop, and so leads to one of its exits.
        let forward = Cfg::with_successors(cfg.order(), |from| {
            cfg.successors(from).iter().filter_map(move |&to| match loops.headed_by(to) {
                Some(repeated) if loops.contains(repeated, from) => loops.last_exit(repeated),
                _ => Some(to),
            })
        });
        let ends = |&block: &Block| {
            let kept = forward.successors(block).len();
            kept == 0 || kept < cfg.successors(block).len()
        };
        let roots: Vec<Block> = cfg.order().iter().copied().filter(ends).collect();
        Self::of_graph(cfg, Reversed(&forward), &roots)
    }

    /// `graph` has the blocks of `cfg`.
    fn of_graph(cfg: &Cfg, graph: impl IntoNeighborsDirected<NodeId = Block>, roots: &[Block]) -> Self {
        let mut number = cfg.block_map::<usize>();
        let mut forest =
            Forest { vertices: Vec::with_capacity(cfg.order().len() + 1), path: SmallVec::new() };
        forest.add(roots[0], ROOT);
        let mut stack: SmallVec<[_; 16]> = roots.iter().map(|&root| (root, ROOT)).collect();
        while let Some((block, from)) = stack.pop() {
            if number[block] == ROOT {
                let this = forest.add(block, from);
                number[block] = this;
                graph.neighbors(block).for_each(|next| stack.push((next, this)));
            }
        }

        roots.iter().for_each(|&root| forest.vertices[number[root]].semi = ROOT);
        for this in (0..forest.vertices.len()).rev() {
            forest.empty_bucket(this);
            if this == ROOT {
                break;
            }
            let mut semi = forest.vertices[this].semi;
            for before in graph.neighbors_directed(forest.vertices[this].block, Direction::Incoming) {
                semi = semi.min(match number[before] {
                    ROOT => continue,
                    earlier if earlier < this => earlier,
                    later => {
                        let best = forest.least_above(later, this);
                        forest.vertices[best].semi
                    }
                });
            }
            forest.vertices[this].semi = semi;
            forest.vertices[this].next_in_bucket = std::mem::replace(&mut forest.vertices[semi].bucket, this);
        }
        Self::from_vertices(cfg, &mut forest.vertices)
    }

    fn from_vertices(cfg: &Cfg, vertices: &mut [Vertex]) -> Self {
        for this in 1..vertices.len() {
            if vertices[this].idom != vertices[this].semi {
                vertices[this].idom = vertices[vertices[this].idom].idom;
            }
        }
        for this in (1..vertices.len()).rev() {
            vertices[vertices[this].idom].size += vertices[this].size;
        }
        let mut nodes = cfg.block_map();
        for this in 1..vertices.len() {
            let Vertex { block, idom, size, .. } = vertices[this];
            let start = vertices[idom].next_child;
            vertices[idom].next_child += size;
            vertices[this].next_child = start + 1;
            nodes[block] = Node { parent: (idom != ROOT).then(|| vertices[idom].block).into(), start, size };
        }
        Self { nodes }
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent.expand()
    }

    /// A block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let above = self.nodes[above];
        self.nodes[below].start.wrapping_sub(above.start) < above.size
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].size != 0
    }

    /// The nearest block that dominates both.
    pub fn common(&self, a: Block, b: Block) -> Option<Block> {
        std::iter::successors(Some(a), |&block| self.parent(block)).find(|&block| self.dominates(block, b))
    }
}

/// The depth-first number of a virtual root above the real ones. It also ends a bucket's list.
const ROOT: usize = 0;

/// A block, known by its depth-first number.
#[derive(Clone, Copy)]
struct Vertex {
    block: Block,
    ancestor: usize,
    least: usize,
    semi: usize,
    idom: usize,
    /// The first of the vertices whose semidominator this is.
    bucket: usize,
    next_in_bucket: usize,
    /// In the dominator tree: the size of the subtree, and where the next child starts in the preorder.
    size: u32,
    next_child: u32,
}

/// The depth-first tree, with paths compressed through the vertices that are done.
struct Forest {
    vertices: Vec<Vertex>,
    path: SmallVec<[usize; 16]>,
}

impl Forest {
    fn add(&mut self, block: Block, parent: usize) -> usize {
        let this = self.vertices.len();
        self.vertices.push(Vertex {
            block,
            ancestor: parent,
            least: this,
            semi: this,
            idom: ROOT,
            bucket: ROOT,
            next_in_bucket: ROOT,
            size: 1,
            next_child: 1,
        });
        this
    }

    fn empty_bucket(&mut self, this: usize) {
        let mut waiting = self.vertices[this].bucket;
        while waiting != ROOT {
            let best = self.least_above(waiting, this);
            self.vertices[waiting].idom = if self.vertices[best].semi < this { best } else { this };
            waiting = self.vertices[waiting].next_in_bucket;
        }
    }

    /// Of `vertex` and its ancestors numbered above `limit`, the one with the least semidominator.
    fn least_above(&mut self, vertex: usize, limit: usize) -> usize {
        let vertices = &mut self.vertices[..];
        let mut top = vertex;
        while vertices[top].ancestor > limit {
            self.path.push(top);
            top = vertices[top].ancestor;
        }
        while let Some(below) = self.path.pop() {
            if vertices[vertices[top].least].semi < vertices[vertices[below].least].semi {
                vertices[below].least = vertices[top].least;
            }
            vertices[below].ancestor = vertices[top].ancestor;
            top = below;
        }
        vertices[vertex].least
    }
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;

    use super::*;

    #[test]
    fn agrees_with_petgraph_on_random_graphs() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let count = random.usize(1..14);
            let edges: Vec<Vec<Block>> = (0..count)
                .map(|_| (0..random.usize(..4)).map(|_| Block::new(random.usize(..count))).collect())
                .collect();
            let layout: Vec<Block> = (0..count).map(Block::new).collect();
            let cfg = Cfg::with_successors(&layout, |block| edges[block.index()].clone());
            let ours = Dominators::compute(&cfg);
            let theirs = petgraph::algo::dominators::simple_fast(&cfg, cfg.entry());
            for &block in &layout {
                assert_eq!(ours.parent(block), theirs.immediate_dominator(block), "{edges:?}");
                for above in theirs.dominators(block).into_iter().flatten() {
                    assert!(ours.dominates(above, block));
                    assert_eq!(ours.dominates(block, above), block == above);
                }
            }
        }
    }
}
