//! Arithmetic on vector code, which folds what running on lanes makes trivial.

use pisac_ir::BinaryOp::{Add, And, Mul, Or, Sub, UMin, Xor};
use pisac_ir::{Arith, BinaryOp, Condition, ShiftOp, Sign, Type, UnaryOp, eval};
use smallvec::SmallVec;

use super::op::{Kind, Op, Strips};
use crate::graph::{Node, Variable};

impl Strips {
    pub fn ty(&self, node: Node) -> Type {
        self[node].kind.ty
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Node {
        self.leaf(Op::Const(bits & ty.mask()), Kind::scalar(ty))
    }

    pub fn as_const(&self, node: Node) -> Option<u64> {
        match self[node].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn as_arith(&self, node: Node) -> Option<(Arith, &[Node])> {
        match self[node].op {
            Op::Arith(arith) => Some((arith, &self[node].args)),
            _ => None,
        }
    }

    /// The operand and the constant, if `node` applies `arith` to them.
    pub fn as_with_const(&self, node: Node, arith: Arith) -> Option<(Node, u64)> {
        match self.as_arith(node)? {
            (found, &[a, b]) if found == arith => Some((a, self.as_const(b)?)),
            _ => None,
        }
    }

    /// A pure operation that is a vector if any operand is.
    pub fn lanewise(&mut self, op: Op, args: &[Node], ty: Type) -> Node {
        let is_vector = args.iter().any(|&arg| self[arg].kind.is_vector);
        self.pure(op, Kind { ty, is_vector }, args)
    }

    pub fn arith(&mut self, arith: Arith, args: &[Node], ty: Type) -> Node {
        self.fold(arith, args, ty).unwrap_or_else(|| self.lanewise(Op::Arith(arith), args, ty))
    }

    fn fold(&mut self, arith: Arith, args: &[Node], ty: Type) -> Option<Node> {
        let constants: Option<SmallVec<[u64; 4]>> = args.iter().map(|&arg| self.as_const(arg)).collect();
        if let Some(constants) =
            constants.filter(|_| !matches!(arith, Arith::Float(..) | Arith::Primitive(..)))
        {
            return Some(self.constant(ty, eval::evaluate(arith, &constants, self.ty(args[0]), ty)));
        }
        match (arith, args) {
            (Arith::Binary(op), &[a, b]) if op.is_commutative() && self.as_const(a).is_some() => {
                Some(self.binary(op, b, a))
            }
            (Arith::Binary(op), &[a, b]) => self.fold_binary(op, a, self.as_const(b)?),
            (Arith::Compare(condition), &[a, b]) if self.as_const(a).is_some() => {
                Some(self.compare(condition.swapped(), b, a))
            }
            (Arith::Shift(_), &[a, count]) => (self.as_const(count)? & 63 == 0).then_some(a),
            (Arith::Select, &[condition, a, b]) => match self.as_const(condition) {
                Some(holds) => Some(if holds != 0 { a } else { b }),
                None if a == b || self[b].op == Op::Undefined => Some(a),
                None if ty == Type::Pred && self.as_const(b) == Some(0) => {
                    Some(self.binary(And, condition, a))
                }
                None if ty == Type::Pred && self.as_const(b) == Some(1) => {
                    let fails = self.not(condition);
                    Some(self.binary(Or, fails, a))
                }
                None => match self.as_arith(condition)? {
                    (Arith::Unary(UnaryOp::Not), &[inverse]) => Some(self.select(inverse, b, a)),
                    _ => None,
                },
            },
            (Arith::Unary(UnaryOp::Not), &[a]) => match self.as_arith(a)? {
                (Arith::Unary(UnaryOp::Not), &[inner]) => Some(inner),
                (Arith::Compare(condition), &[a, b]) => Some(self.compare(condition.inverse(), a, b)),
                _ => None,
            },
            (Arith::Concat, &[low, high]) => match (self.as_arith(low)?, self.as_arith(high)?) {
                ((Arith::Truncate, &[a]), (Arith::High, &[b])) if a == b => Some(a),
                _ => None,
            },
            (Arith::Truncate, &[a]) => match self.as_arith(a)? {
                (Arith::Extend(_), &[inner]) => (self.ty(inner) == ty).then_some(inner),
                _ => None,
            },
            _ => None,
        }
    }

    fn fold_binary(&mut self, op: BinaryOp, a: Node, bits: u64) -> Option<Node> {
        let ty = self.ty(a);
        match op {
            Add | Sub | Or | Xor if bits == 0 => Some(a),
            And | UMin if bits == ty.mask() => Some(a),
            And | Mul if bits == 0 => Some(self.constant(ty, 0)),
            Or if bits == ty.mask() => Some(self.constant(ty, bits)),
            Xor if bits == ty.mask() => Some(self.not(a)),
            Mul if bits.is_power_of_two() => Some(self.shift(ShiftOp::Left, a, bits.ilog2())),
            Sub => Some(self.binary_imm(Add, a, bits.wrapping_neg())),
            Add => {
                let (inner, earlier) = self.as_with_const(a, Arith::Binary(Add))?;
                Some(self.binary_imm(Add, inner, earlier.wrapping_add(bits)))
            }
            _ => None,
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: Node, b: Node) -> Node {
        self.arith(Arith::Binary(op), &[a, b], self.ty(a))
    }

    pub fn binary_imm(&mut self, op: BinaryOp, a: Node, bits: u64) -> Node {
        let b = self.constant(self.ty(a), bits);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, a: Node) -> Node {
        self.arith(Arith::Unary(UnaryOp::Not), &[a], self.ty(a))
    }

    pub fn shift(&mut self, op: ShiftOp, a: Node, count: u32) -> Node {
        let count = self.constant(Type::I32, count.into());
        self.arith(Arith::Shift(op), &[a, count], self.ty(a))
    }

    pub fn compare(&mut self, condition: Condition, a: Node, b: Node) -> Node {
        self.arith(Arith::Compare(condition), &[a, b], Type::Pred)
    }

    pub fn compare_imm(&mut self, condition: Condition, a: Node, bits: u64) -> Node {
        let b = self.constant(self.ty(a), bits);
        self.compare(condition, a, b)
    }

    pub fn select(&mut self, condition: Node, a: Node, b: Node) -> Node {
        self.arith(Arith::Select, &[condition, a, b], self.ty(a))
    }

    pub fn resize(&mut self, sign: Sign, a: Node, ty: Type) -> Node {
        Arith::resize(sign, self.ty(a), ty).map_or(a, |arith| self.arith(arith, &[a], ty))
    }

    /// Whether a mask has an active lane. It may be a sub-group's 32 bits.
    pub fn any(&mut self, mask: Node) -> Node {
        match self[mask].kind {
            Kind::MASK => self.pure(Op::Any, Kind::scalar(Type::Pred), &[mask]),
            Kind { ty: Type::Pred, .. } => mask,
            _ => self.compare_imm(Condition::Ne, mask, 0),
        }
    }

    /// Sets `counter` to `next`, and repeats the innermost open loop while that is less than `end`.
    pub fn repeat_below(&mut self, counter: Variable, next: Node, end: Node) {
        self.write(counter, next);
        let has_more = self.compare(Condition::ULt, next, end);
        self.repeat_while(has_more);
    }

    pub fn lanes(&mut self, strips: usize) -> Node {
        self.pure(Op::Lanes(strips as u8), Kind::scalar(Type::I64), &[])
    }

    /// `stride` times the index of each lane.
    pub fn ramp(&mut self, ty: Type, stride: i64) -> Node {
        let index = self.pure(Op::LaneIndex, Kind::vector(Type::I32), &[]);
        let index = self.resize(Sign::Unsigned, index, ty);
        self.binary_imm(Mul, index, stride as u64)
    }

    pub fn context(&mut self) -> Node {
        self.leaf(Op::Context, Kind::scalar(Type::I64))
    }

    pub fn context_address(&mut self, offset: u32) -> Node {
        let context = self.context();
        self.binary_imm(Add, context, offset.into())
    }

    pub fn context_field(&mut self, offset: u32, ty: Type) -> Node {
        let address = self.context_address(offset);
        self.pure(Op::Invariant, Kind::scalar(ty), &[address])
    }

    /// Appends an operation with no result.
    pub fn effect(&mut self, op: Op, args: &[Node]) {
        self.push(op, Kind::scalar(Type::Pred), args);
    }

    /// Adds the terms in the order in which they are known, so that a loop adds only what it changes.
    pub fn total(&mut self, mut terms: SmallVec<[Node; 8]>, ty: Type) -> Node {
        terms.sort_by_key(|&term| self[term].level);
        terms.into_iter().fold(self.constant(ty, 0), |sum, term| self.binary(Add, sum, term))
    }
}
