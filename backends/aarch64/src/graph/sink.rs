//! Moves what only a cold block reads into that block.
//!
//! A pure node is placed where it is first asked for. If that user is then dropped, the node may be left
//! in a hot loop for the sake of a path that never runs.

use pisac_ir::sized_map;

use super::{Block, Exit, Graph, Node, Operation};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Readers {
    #[default]
    None,
    Only(Block),
    Several,
}

impl Readers {
    fn add(&mut self, block: Block) {
        *self =
            if [Self::None, Self::Only(block)].contains(self) { Self::Only(block) } else { Self::Several };
    }
}

impl<Op: Operation> Graph<Op> {
    /// The graph must be [pruned](Self::prune).
    pub fn sink_into_cold_blocks(&mut self, is_movable: impl Fn(Op) -> bool) {
        if !self.flow.blocks.values().any(|block| block.is_cold) {
            return;
        }
        let mut readers = sized_map::<Node, Readers>(self.nodes.len());
        let is_cold = |block: Block| self.flow.blocks[block].is_cold;
        let mut sunk = Vec::new();
        for &block in self.flow.order.iter().rev() {
            match &self.code[block].exit {
                Exit::Jump(_, args) => args.iter().for_each(|&arg| readers[arg].add(block)),
                Exit::Branch(condition, _) => readers[*condition].add(block),
                Exit::Return => {}
            }
            for &node in self.code[block].nodes.iter().rev() {
                let data = &mut self.nodes[node];
                if let Readers::Only(reader) = readers[node]
                    && is_cold(reader)
                    && reader != block
                    && self.flow.share_a_loop(block, reader)
                    && self.flow.is_near(block, reader)
                    && is_movable(data.op)
                {
                    data.block = reader;
                    sunk.push((node, block));
                }
                data.args.iter().for_each(|&arg| readers[arg].add(data.block));
            }
        }
        let mut arrivals: Vec<Node> = sunk.iter().rev().map(|&(node, _)| node).collect();
        arrivals.sort_by_key(|&node| self.nodes[node].block);
        for nodes in arrivals.chunk_by(|&a, &b| self.nodes[a].block == self.nodes[b].block) {
            self.code[self.nodes[nodes[0]].block].nodes.splice(..0, nodes.iter().copied());
        }
        sunk.dedup_by_key(|&mut (_, from)| from);
        for (_, from) in sunk {
            self.code[from].nodes.retain(|&node| self.nodes[node].block == from);
        }
    }
}
