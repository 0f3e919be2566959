//! Keeps values in the frame where loops nest very deeply, or a function is huge.
//!
//! Each level of a nest has a mask that lives through all the levels inside it, and regalloc2 then
//! takes time that is cubic in the depth. A value that lives through thousands of blocks costs it time for
//! each value that it meets there. Such values would mostly be spilled anyway. If they are stored where
//! they are made and loaded where they are read, the allocator never sees them live.

use cranelift_entity::SecondaryMap;
use pisac_backend::Stress;

use crate::graph::{Block, Exit, Graph, Node};
use crate::select::{Bank, Machine};

/// No program that people write nests deeper.
const MAX_PLAIN_DEPTH: usize = 24;
const MAX_PLAIN_BLOCKS: usize = 4000;

#[derive(Default)]
pub struct Parking {
    /// The number of a value's place among those of its class.
    pub places: SecondaryMap<Node, Option<u32>>,
    /// How many places each class has.
    pub counts: [u32; 3],
}

impl Parking {
    pub fn choose(graph: &Graph<Machine>, stress: Stress) -> Self {
        let mut parking = Self::default();
        let blocks = graph.flow.order.len();
        let is_tried_out = stress.few_registers && blocks.is_multiple_of(3);
        if graph.flow.deepest_nest() <= MAX_PLAIN_DEPTH && blocks <= MAX_PLAIN_BLOCKS && !is_tried_out {
            return parking;
        }
        for &block in &graph.flow.order {
            let code = &graph.code[block];
            let passed = if let Exit::Jump(_, args) = &code.exit { &args[..] } else { &[] };
            for &arg in code.nodes.iter().flat_map(|&node| &graph[node].args).chain(passed) {
                parking.consider(graph, arg, block);
            }
        }
        parking
    }

    fn consider(&mut self, graph: &Graph<Machine>, node: Node, reader: Block) {
        let data = &graph[node];
        let is_far = !graph.flow.share_a_loop(data.block, reader) || !graph.flow.is_near(data.block, reader);
        match (data.op, data.kind) {
            (Machine::Register(_) | Machine::Undefined, _) => {}
            // A comparison is emitted where its flags are read.
            (_, Bank::Flags) => data.args.iter().for_each(|&arg| self.consider(graph, arg, reader)),
            (_, Bank::Register(class)) if is_far => {
                let count = &mut self.counts[class as usize];
                self.places[node].get_or_insert_with(|| std::mem::replace(count, *count + 1));
            }
            _ => {}
        }
    }
}
