//! Accesses of scalar code that move two or four words at once, and the arithmetic between them.

use pisac_ir::{Type, Value};
use rustc_hash::FxHashMap;

use super::op::{Kind, Op};
use super::pass::Pass;
use crate::graph::{Node, Nodes};
use crate::plan::{Origin, Quad};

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
