//! Accesses of scalar code that move two, four or eight words at once, and the arithmetic between them.

use pisac_ir::{Arith, BinaryOp, Type, Value};
use rustc_hash::FxHashMap;

use super::op::{Kind, Op, Strips};
use super::pass::Pass;
use crate::graph::{Node, Nodes};
use crate::plan::{Origin, Quad};

const QUAD_BYTES: u64 = 16;

impl Pass<'_, '_> {
    /// Loads the words as one, if they may be stored so. Whichever form nothing reads is dropped later.
    pub fn load_together(&mut self, words: &[Value], address: Node) {
        match *words {
            [a, b, c, d] if self.version.quads.origin(&[a, b, c, d]).is_some() => {
                let loaded = self.graph.push(Op::LoadQuad, Kind::vector(Type::I32), &[address]);
                self.values.quads.insert([a, b, c, d], loaded);
            }
            [a, b] if self.body.func.ty(a) == Type::I32 => {
                let loaded = self.graph.push(Op::Load, Kind::I64, &[address]);
                self.values.pairs.insert([a, b], loaded);
            }
            _ => {}
        }
    }

    /// Returns whether it could.
    pub fn store_together(&mut self, words: &[Value], address: Node) -> bool {
        let (op, value) = match *words {
            [a, b, c, d] if self.version.quads.origin(&[a, b, c, d]).is_some() => {
                (Op::StoreQuad, self.quad(&[a, b, c, d], &mut FxHashMap::default()))
            }
            [a, b] if self.values.pairs.contains_key(&[a, b]) => {
                (Op::Store, self.graph.reach(self.values.pairs[&[a, b]]))
            }
            _ => return false,
        };
        self.graph.effect(op, &[address, value]);
        true
    }

    fn quad(&mut self, quad: &Quad, made: &mut FxHashMap<Quad, Node>) -> Node {
        if let Some(&node) = made.get(quad) {
            return node;
        }
        let node = match self.version.quads.origin(quad).expect("the operands of a quad are quads") {
            &Origin::Repeated(value) => self.first_lane(value),
            &Origin::Constants(words) => self.graph.pure(Op::Words(words), Kind::vector(Type::I32), &[]),
            Origin::Loaded => self.graph.reach(self.values.quads[quad]),
            Origin::Applied(op, operands) => {
                let args: Nodes = operands.iter().map(|operand| self.quad(operand, made)).collect();
                self.graph.apply(*op, &args, Type::I32)
            }
        };
        made.insert(*quad, node);
        node
    }
}

impl Strips {
    /// Makes one store of two adjacent quads that have only arithmetic between them.
    pub fn pair_quad_stores(&mut self) {
        for block in self.flow.order.clone() {
            let mut nodes = std::mem::take(&mut self.code[block].nodes);
            let mut unpaired = None;
            let mut absorbed = Vec::new();
            for &node in &nodes {
                match self[node].op {
                    Op::StoreQuad => match unpaired.take() {
                        Some(earlier) if self.join_stores(earlier, node) => absorbed.push(earlier),
                        _ => unpaired = Some(node),
                    },
                    Op::Arith(_) | Op::Words(_) | Op::Invariant => {}
                    _ => unpaired = None,
                }
            }
            let mut absorbed = absorbed.into_iter().peekable();
            nodes.retain(|node| absorbed.next_if_eq(node).is_none());
            self.code[block].nodes = nodes;
        }
    }

    /// Has `later` store both quads, if one ends where the other starts. Returns whether it does.
    fn join_stores(&mut self, earlier: Node, later: Node) -> bool {
        let base_and_offset = |store: Node| {
            let address = self[store].args[0];
            self.as_with_const(address, Arith::Binary(BinaryOp::Add)).unwrap_or((address, 0))
        };
        let is_ascending = |&[low, high]: &[Node; 2]| {
            let (base, offset) = base_and_offset(low);
            base_and_offset(high) == (base, offset.wrapping_add(QUAD_BYTES))
        };
        let Some([low, high]) = [[earlier, later], [later, earlier]].into_iter().find(is_ascending) else {
            return false;
        };
        self.nodes[later].args = [&self[low].args[..], &self[high].args[1..]].concat().into();
        true
    }
}
