//! Runs a region on lanes of 8 or 16 bits, so that a vector holds two or four times the work-items.
//!
//! A lane holds the low bits of its value. That is enough for an operation whose low bits follow from
//! those of its operands, and for any other whose operands are known to fit. All accesses must be contiguous.

use pisac_ir::BinaryOp::{Add, And, Mul, Or, SMax, SMin, Sub, UMax, UMin, Xor};
use pisac_ir::{Arith, Block, FloatMode, Format, InstData, ShiftOp, Sign, Space, Type, UnaryOp, Value};

use super::body::Body;
use super::fields::elements;
use super::shapes::Shape;
use super::walk::{Bundle, Walk};
use super::{Kind, Op};
use crate::graph::{Node, Nodes};
use crate::split::has_effects;

type IrOp = pisac_ir::Op;

/// What an operation needs of the lanes of its operands.
#[derive(Clone, Copy)]
enum Need {
    LowBits,
    /// The whole value, extended by this sign.
    Exact(Sign),
}

impl Body {
    /// The narrowest lanes that the region can run on, if they have fewer than 32 bits.
    pub fn packed_lane(&self) -> Option<Type> {
        let func = &self.func;
        let can_carry = |&value: &Value| match self.shapes[value] {
            Shape::Uniform => true,
            Shape::Linear(_) => false,
            Shape::Varying => func.ty(value) != Type::Pred,
        };
        let has_suitable_flow = |&block: &Block| {
            let mut passed = func[block].terminator.edges().iter().flat_map(|edge| &edge.args);
            func[block].params.iter().all(can_carry) && passed.all(can_carry)
        };
        let suits = |&lane: &Type| func.live_insts().all(|inst| self.can_pack(&func[inst], lane));
        [Type::I8, Type::I16]
            .into_iter()
            .find(suits)
            .filter(|_| self.accesses > 0 && func.layout.iter().all(has_suitable_flow))
    }

    fn can_pack(&self, data: &InstData, lane: Type) -> bool {
        let is_linear = |&value: &Value| matches!(self.shapes[value], Shape::Linear(_));
        match data.op {
            IrOp::Load(_) | IrOp::Store(_) if self.shapes[data.args[0]] == Shape::Uniform => {
                elements(data).iter().all(|&value| self.shapes[value] == Shape::Uniform)
            }
            IrOp::Load(_) | IrOp::Store(_) => {
                let (elements, ty) = (elements(data), self.func.ty(elements(data)[0]));
                let bytes = elements.len() as i64 * i64::from(ty.bytes());
                // No value this narrow is linear. A structure is moved with no mask.
                ty <= lane
                    && self.shapes[data.args[0]] == Shape::Linear(bytes)
                    && (elements.len() == 1 || self.divergent_branches() == 0)
            }
            op if has_effects(op) => false,
            _ if data.results.iter().all(|&result| self.shapes[result] != Shape::Varying) => true,
            _ => !data.args.iter().any(is_linear) && self.need(data, lane).is_some(),
        }
    }

    fn fits(&self, value: Value, sign: Sign, bits: u32) -> bool {
        self.func.ty(value).bits() <= bits || self.shapes.bits.get(&self.func, value).fits(sign, bits)
    }

    /// `None` if these lanes cannot do the operation.
    fn need(&self, data: &InstData, lane: Type) -> Option<Need> {
        let (func, IrOp::Arith(arith)) = (&self.func, data.op) else { return None };
        let exact = |sign: Sign, operands: &[Value]| {
            operands.iter().all(|&arg| self.fits(arg, sign, lane.bits())).then_some(Need::Exact(sign))
        };
        let is_on_masks = func.ty(data.args[0]) == Type::Pred;
        let has_fixed_count = || func.as_const(data.args[1]).is_some();
        match arith {
            Arith::Select if func.ty(data.args[1]) != Type::Pred => Some(Need::LowBits),
            Arith::Binary(And | Or | Xor) | Arith::Unary(UnaryOp::Not) | Arith::Extend(_) if is_on_masks => {
                data.args.iter().all(|&arg| self.shapes[arg] == Shape::Varying).then_some(Need::LowBits)
            }
            _ if is_on_masks => None,
            Arith::Binary(Add | Sub | Mul | And | Or | Xor) | Arith::Unary(UnaryOp::Neg | UnaryOp::Not) => {
                Some(Need::LowBits)
            }
            Arith::Truncate if func.ty(data.results[0]) != Type::Pred => Some(Need::LowBits),
            Arith::Extend(sign) => Some(Need::Exact(sign)),
            Arith::Shift(ShiftOp::Left) if has_fixed_count() => Some(Need::LowBits),
            Arith::Shift(ShiftOp::Right) if has_fixed_count() => exact(Sign::Unsigned, &data.args[..1]),
            Arith::Shift(ShiftOp::RightSigned) if has_fixed_count() => exact(Sign::Signed, &data.args[..1]),
            Arith::Binary(UMin | UMax) => exact(Sign::Unsigned, &data.args),
            Arith::Binary(SMin | SMax) | Arith::Unary(UnaryOp::Abs) => exact(Sign::Signed, &data.args),
            Arith::Compare(condition) => exact(condition.sign().unwrap_or(Sign::Unsigned), &data.args),
            Arith::Float(_, FloatMode { format, .. }) | Arith::FloatCompare(_, format) => {
                (format == Format::F16 && lane == Type::I16).then_some(Need::LowBits)
            }
            _ => None,
        }
    }

    /// The factors of `value`, if it is a varying product of two unsigned bytes.
    fn byte_factors(&self, value: Value) -> Option<[Value; 2]> {
        let (Arith::Binary(Mul), &[a, b]) = self.func.as_arith(value)? else { return None };
        let are_bytes = [a, b].iter().all(|&factor| self.fits(factor, Sign::Unsigned, 8));
        (are_bytes && self.shapes[value] == Shape::Varying).then_some([a, b])
    }
}

impl Walk<'_, '_> {
    pub fn is_packed(&self) -> bool {
        self.lane < Type::I32
    }

    pub fn all_lanes_mask(&mut self) -> Node {
        match self.lane {
            Type::I32 => self.graph().constant(Type::Pred, 1),
            lane => self.graph().pure(Op::AllPacked(lane), Kind::MASK, &[]),
        }
    }

    /// The union of two masks.
    pub fn either(&mut self, a: Node, b: Node) -> Node {
        let (lane, graph) = (self.lane, self.graph());
        if lane == Type::I32 || [a, b].iter().any(|&mask| graph.as_const(mask) == Some(0)) {
            return graph.binary(Or, a, b);
        }
        graph.pure(Op::Packed(Arith::Binary(Or), lane), Kind::MASK, &[a, b])
    }

    /// The lanes that are not in `mask`.
    pub fn inverse(&mut self, mask: Node) -> Node {
        let (lane, graph) = (self.lane, self.graph());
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
        let (lane, graph) = (self.lane, self.graph());
        match (graph[mask].op, graph[kept].op) {
            _ if lane == Type::I32 => graph.select(mask, changed, kept),
            (Op::AllPacked(_), _) | (_, Op::Undefined) => changed,
            _ => graph.pure(Op::Packed(Arith::Select, lane), Kind::PACKED, &[mask, changed, kept]),
        }
    }

    /// The vector of `value` in one strip. Above a value that is narrower than its lane may be anything.
    pub fn packed(&mut self, value: Value, strip: usize) -> Node {
        if self.body.shapes[value] == Shape::Varying {
            return self.lanes(value, strip);
        }
        let (scalar, lane) = (self.first_lane(value), self.lane);
        let low = self.graph().resize(Sign::Unsigned, scalar, lane);
        self.repeated(low)
    }

    /// A scalar of 32 bits that holds `narrow` in each lane.
    fn repeated(&mut self, narrow: Node) -> Node {
        let (ones, graph) = (Type::I32.mask() / self.lane.mask(), self.graph());
        let wide = graph.resize(Sign::Unsigned, narrow, Type::I32);
        graph.binary_imm(Mul, wide, ones)
    }

    fn operand(&mut self, value: Value, need: Need, strip: usize) -> Node {
        let (func, node) = (&self.body.func, self.packed(value, strip));
        let is_loaded = self.body.shapes[value] == Shape::Varying
            && func.producer(value).is_some_and(|data| matches!(data.op, IrOp::Load(_)));
        let right = match need {
            Need::Exact(Sign::Signed) if func.ty(value) == Type::I8 => ShiftOp::RightSigned,
            Need::Exact(Sign::Unsigned) if func.ty(value) == Type::I8 && !is_loaded => ShiftOp::Right,
            _ => return node,
        };
        let spare = u64::from(self.lane.bits() - 8);
        [ShiftOp::Left, right].into_iter().fold(node, |node, op| self.packed_shift(op, node, spare))
    }

    fn packed_shift(&mut self, op: ShiftOp, node: Node, count: u64) -> Node {
        if count == 0 {
            return node;
        }
        let (lane, graph) = (self.lane, self.graph());
        let count = graph.constant(Type::I32, count * 0x1_0001);
        graph.pure(Op::Packed(Arith::Shift(op), lane), Kind::PACKED, &[node, count])
    }

    pub fn packed_arithmetic(&mut self, data: &InstData, strip: usize) -> Node {
        let (body, lane) = (self.body, self.lane);
        let (IrOp::Arith(arith), Some(need)) = (data.op, body.need(data, lane)) else {
            unreachable!("the region can be packed")
        };
        if let Some(sum) =
            (arith == Arith::Binary(Add)).then(|| self.byte_product_added(data, strip)).flatten()
        {
            return sum;
        }
        if arith == Arith::Select && body.shapes[data.args[0]] == Shape::Uniform {
            let (condition, [a, b]) =
                (self.first_lane(data.args[0]), [1, 2].map(|at| self.packed(data.args[at], strip)));
            return self.graph().select(condition, a, b);
        }
        let first = self.operand(data.args[0], need, strip);
        match arith {
            Arith::Extend(sign) if body.func.ty(data.args[0]) == Type::Pred => {
                let graph = self.graph();
                let holds = graph.constant(lane, if sign == Sign::Signed { u64::MAX } else { 1 });
                let args = [first, self.repeated(holds), self.graph().constant(Type::I32, 0)];
                self.graph().pure(Op::Packed(Arith::Select, lane), Kind::PACKED, &args)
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
                self.graph().pure(
                    Op::Packed(arith, lane),
                    if is_mask { Kind::MASK } else { Kind::PACKED },
                    &args,
                )
            }
        }
    }

    fn byte_product_added(&mut self, sum: &InstData, strip: usize) -> Option<Node> {
        let parts = |side: usize| Some((sum.args[1 - side], self.body.byte_factors(sum.args[side])?));
        let (addend, [a, b]) = parts(1).or_else(|| parts(0)).filter(|_| self.lane == Type::I16)?;
        let args = [addend, a, b].map(|value| self.packed(value, strip));
        Some(self.graph().pure(Op::AddByteProduct, Kind::PACKED, &args))
    }

    pub fn packed_load(&mut self, space: Space, data: &InstData) {
        let (address, element) = (self.address(space, data.args[0]), self.body.func.ty(data.results[0]));
        let fields = self.load_fields(&address, element, data.results.len());
        data.results.iter().zip(fields).for_each(|(&result, strips)| self.values[result] = strips);
    }

    pub fn packed_store(&mut self, space: Space, data: &InstData) {
        let (address, element) = (self.address(space, data.args[0]), self.body.func.ty(data.args[1]));
        let strips = |&value: &Value| (0..self.mask.len()).map(|strip| self.packed(value, strip)).collect();
        let fields: Vec<Bundle> = data.args[1..].iter().map(strips).collect();
        self.store_fields(&address, element, &fields);
    }
}
