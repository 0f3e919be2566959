//! Arithmetic and masks in a version on narrow lanes. Such a lane holds the low bits of its value.

use pisac_ir::BinaryOp::{Add, Mul, Or};
use pisac_ir::{Arith, InstData, ShiftOp, Sign, Type, UnaryOp, Value};

use super::op::{Kind, Op};
use super::pass::Pass;
use crate::graph::{Node, Nodes};
use crate::plan::Need;

type IrOp = pisac_ir::Op;

impl Pass<'_, '_> {
    fn lane(&self) -> Type {
        self.version.kind.lane()
    }

    pub fn is_packed(&self) -> bool {
        self.lane() < Type::I32
    }

    pub fn lanes_or_packed(&mut self, value: Value, strip: usize) -> Node {
        if self.is_packed() { self.packed(value, strip) } else { self.lanes(value, strip) }
    }

    /// The union of two masks.
    pub fn either(&mut self, a: Node, b: Node) -> Node {
        let lane = self.lane();
        let graph = &mut *self.graph;
        if lane == Type::I32 || [a, b].iter().any(|&mask| graph.as_const(mask) == Some(0)) {
            return graph.binary(Or, a, b);
        }
        graph.pure(Op::Packed(Arith::Binary(Or), lane), Kind::MASK, &[a, b])
    }

    /// The lanes that are not in `mask`.
    pub fn inverse(&mut self, mask: Node) -> Node {
        let lane = self.lane();
        let graph = &mut *self.graph;
        let (arith, args) = match graph[mask].op {
            _ if lane == Type::I32 => return graph.not(mask),
            Op::Packed(Arith::Compare(condition), _) => {
                (Arith::Compare(condition.inverse()), graph[mask].args.clone())
            }
            _ => (Arith::Unary(UnaryOp::Not), Nodes::from_elem(mask, 1)),
        };
        graph.pure(Op::Packed(arith, lane), Kind::MASK, &args)
    }

    /// `changed` in the lanes of `mask`, and `kept` in the others.
    pub fn merge(&mut self, mask: Node, changed: Node, kept: Node) -> Node {
        let lane = self.lane();
        let graph = &mut *self.graph;
        match (graph[mask].op, graph[kept].op) {
            _ if lane == Type::I32 => graph.select(mask, changed, kept),
            (Op::AllPacked(_), _) | (_, Op::Undefined) => changed,
            _ => graph.pure(Op::Packed(Arith::Select, lane), Kind::PACKED, &[mask, changed, kept]),
        }
    }

    /// The vector of `value` in one strip. Above a value that is narrower than its lane may be anything.
    fn packed(&mut self, value: Value, strip: usize) -> Node {
        if self.body.is_varying(value) {
            return self.lanes(value, strip);
        }
        let scalar = self.first_lane(value);
        let low = self.graph.resize(Sign::Unsigned, scalar, self.lane());
        self.repeated(low)
    }

    /// A scalar of 32 bits that holds `narrow` in each lane.
    fn repeated(&mut self, narrow: Node) -> Node {
        let wide = self.graph.resize(Sign::Unsigned, narrow, Type::I32);
        self.graph.binary_imm(Mul, wide, Type::I32.mask() / self.lane().mask())
    }

    fn operand(&mut self, value: Value, need: Need, strip: usize) -> Node {
        let func = &self.body.func;
        let node = self.packed(value, strip);
        let is_loaded = self.body.is_varying(value)
            && func.producer(value).is_some_and(|data| matches!(data.op, IrOp::Load(_)));
        let right = match need {
            Need::Exact(Sign::Signed) if func.ty(value) == Type::I8 => ShiftOp::RightSigned,
            Need::Exact(Sign::Unsigned) if func.ty(value) == Type::I8 && !is_loaded => ShiftOp::Right,
            _ => return node,
        };
        let spare = u64::from(self.lane().bits() - 8);
        [ShiftOp::Left, right].into_iter().fold(node, |node, op| self.packed_shift(op, node, spare))
    }

    fn packed_shift(&mut self, op: ShiftOp, node: Node, count: u64) -> Node {
        if count == 0 {
            return node;
        }
        let lane = self.lane();
        let graph = &mut *self.graph;
        let count = graph.constant(Type::I32, count * 0x1_0001);
        graph.pure(Op::Packed(Arith::Shift(op), lane), Kind::PACKED, &[node, count])
    }

    pub fn packed_arithmetic(&mut self, data: &InstData, strip: usize) -> Node {
        let body = self.body;
        let lane = self.lane();
        let (IrOp::Arith(arith), Some(need)) = (data.op, body.need(data, lane)) else {
            unreachable!("the region can be packed")
        };
        if arith == Arith::Binary(Add)
            && let Some(sum) = self.byte_product_added(data, strip)
        {
            return sum;
        }
        if arith == Arith::Select && body.is_uniform(data.args[0]) {
            let condition = self.first_lane(data.args[0]);
            let [a, b] = [1, 2].map(|at| self.packed(data.args[at], strip));
            return self.graph.select(condition, a, b);
        }
        let first = self.operand(data.args[0], need, strip);
        match arith {
            Arith::Extend(sign) if body.func.ty(data.args[0]) == Type::Pred => {
                let holds = self.graph.constant(lane, if sign == Sign::Signed { u64::MAX } else { 1 });
                let args = [first, self.repeated(holds), self.graph.constant(Type::I32, 0)];
                self.graph.pure(Op::Packed(Arith::Select, lane), Kind::PACKED, &args)
            }
            Arith::Extend(_) | Arith::Truncate => first,
            Arith::Shift(op) => {
                let count = body.func.as_const(data.args[1]).expect("the count is fixed");
                self.packed_shift(op, first, count & 63)
            }
            _ => {
                let others = data.args[1..].iter().map(|&arg| self.operand(arg, need, strip));
                let args: Nodes = [first].into_iter().chain(others).collect();
                let is_mask = body.func.ty(data.results[0]) == Type::Pred;
                self.graph.pure(
                    Op::Packed(arith, lane),
                    if is_mask { Kind::MASK } else { Kind::PACKED },
                    &args,
                )
            }
        }
    }

    fn byte_product_added(&mut self, sum: &InstData, strip: usize) -> Option<Node> {
        let parts = |side: usize| Some((sum.args[1 - side], self.body.byte_factors(sum.args[side])?));
        let (addend, [a, b]) = parts(1).or_else(|| parts(0)).filter(|_| self.lane() == Type::I16)?;
        let args = [addend, a, b].map(|value| self.packed(value, strip));
        Some(self.graph.pure(Op::AddByteProduct, Kind::PACKED, &args))
    }
}
