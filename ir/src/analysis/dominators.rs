//! Dominator and post-dominator trees.
//!
//! `petgraph`'s own `simple_fast` is quadratic on thousands of early exits, so this is the
//! algorithm of Lengauer and Tarjan over `petgraph`'s visit traits. Post-dominators are the same
//! code on the reversed graph.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use petgraph::Direction;
use petgraph::visit::{IntoNeighborsDirected, Reversed};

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
        Self::of_graph(cfg, &[cfg.entry()])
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
        Self::of_graph(Reversed(&forward), &roots)
    }

    fn of_graph(graph: impl IntoNeighborsDirected<NodeId = Block>, roots: &[Block]) -> Self {
        // Depth-first numbers start at 1; 0 is a virtual root above the real ones.
        let mut number = SecondaryMap::<Block, usize>::new();
        let mut blocks = vec![roots[0]];
        let mut parent = vec![0];
        let mut stack: Vec<_> = roots.iter().map(|&root| (root, 0)).collect();
        while let Some((block, from)) = stack.pop() {
            if number[block] == 0 {
                number[block] = blocks.len();
                stack.extend(graph.neighbors(block).map(|next| (next, blocks.len())));
                blocks.push(block);
                parent.push(from);
            }
        }

        let mut forest = Forest::new(&parent);
        let mut is_root = vec![false; blocks.len()];
        roots.iter().for_each(|&root| is_root[number[root]] = true);
        let mut idom = vec![0; blocks.len()];
        let mut buckets = vec![Vec::new(); blocks.len()];
        for node in (0..blocks.len()).rev() {
            for waiting in std::mem::take(&mut buckets[node]) {
                let best = forest.least_above(waiting, node);
                idom[waiting] = if forest.semi[best] < node { best } else { node };
            }
            if node == 0 {
                break;
            }
            if is_root[node] {
                forest.semi[node] = 0;
            }
            for before in graph.neighbors_directed(blocks[node], Direction::Incoming) {
                if number[before] != 0 {
                    let best = forest.least_above(number[before], node);
                    forest.semi[node] = forest.semi[node].min(forest.semi[best]);
                }
            }
            buckets[forest.semi[node]].push(node);
        }
        for node in 1..blocks.len() {
            if idom[node] != forest.semi[node] {
                idom[node] = idom[idom[node]];
            }
        }
        Self::from_parents(&blocks, &idom)
    }

    fn from_parents(blocks: &[Block], idom: &[usize]) -> Self {
        let mut size = vec![1; blocks.len()];
        for node in (1..blocks.len()).rev() {
            size[idom[node]] += size[node];
        }
        let mut next_child = vec![1; blocks.len()];
        let mut nodes = SecondaryMap::new();
        for node in 1..blocks.len() {
            let start = next_child[idom[node]];
            next_child[idom[node]] += size[node];
            next_child[node] = start + 1;
            let parent = (idom[node] != 0).then(|| blocks[idom[node]]).into();
            nodes[blocks[node]] = Node { parent, start, size: size[node] };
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

/// The depth-first tree, with paths compressed through the nodes that are done.
struct Forest {
    ancestor: Vec<usize>,
    least: Vec<usize>,
    semi: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    fn new(parent: &[usize]) -> Self {
        let identity: Vec<usize> = (0..parent.len()).collect();
        Self { ancestor: parent.to_vec(), least: identity.clone(), semi: identity, path: Vec::new() }
    }

    /// Of `node` and its ancestors numbered above `limit`, the one with the least semidominator.
    fn least_above(&mut self, node: usize, limit: usize) -> usize {
        let mut top = node;
        while self.ancestor[top] > limit {
            self.path.push(top);
            top = self.ancestor[top];
        }
        while let Some(below) = self.path.pop() {
            if self.semi[self.least[top]] < self.semi[self.least[below]] {
                self.least[below] = self.least[top];
            }
            self.ancestor[below] = self.ancestor[top];
            top = below;
        }
        self.least[node]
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
