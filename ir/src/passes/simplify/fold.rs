//! Rules whose answer is a constant or a value that exists already.

use smallvec::SmallVec;

use super::{Rules, Simplifier};
use crate::analysis::{Bits, byte_source};
use crate::eval::{evaluate, evaluate_packed};
use crate::{
    Arith, BinaryOp, Condition, Def, Denormals, FloatOp, Op, ShiftOp, Sign, Space, Type, UnaryOp, Value,
};

impl Simplifier<'_> {
    pub(super) fn fold(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        let &first = args.first()?;
        let constants =
            || args.iter().map(|&arg| self.func.as_const(arg)).collect::<Option<SmallVec<[u64; 4]>>>();
        let bits = match (op, self.func.as_const(first).and_then(|_| constants())) {
            (Op::Arith(arith), Some(bits)) => evaluate(arith, &bits, self.func.ty(first), ty),
            (Op::Packed(arith), Some(bits)) => evaluate_packed(arith, &bits),
            (Op::Arith(arith), None) => return self.fold_arith(arith, args, ty),
            (Op::ToGeneric(space), Some(bits)) if bits[0] == space.null() => Space::Generic.null(),
            (Op::FromGeneric(space), Some(bits)) if bits[0] == Space::Generic.null() => space.null(),
            // While the optimiser runs, this cast is what tells it the space.
            (Op::ToGeneric(Space::Global | Space::Const), _) => {
                return (!matches!(self.rules, Rules::All)).then_some(first);
            }
            (Op::FromGeneric(Space::Global | Space::Const), _) => return Some(first),
            (Op::FromGeneric(space), _) => return self.operand_of(Op::ToGeneric(space), first),
            _ => return None,
        };
        Some(self.constant(ty, bits))
    }

    fn fold_arith(&mut self, arith: Arith, args: &[Value], ty: Type) -> Option<Value> {
        let a = args[0];
        let same_type = |value: Value| (self.func.ty(value) == ty).then_some(value);
        match (arith, self.func.as_arith(a)) {
            (Arith::Binary(op), _) => self.fold_binary(op, a, args[1], ty),
            (Arith::Compare(condition), _) => self.fold_compare(condition, a, args[1]),
            (Arith::Select, _) => self.fold_select(a, args[1], args[2]),
            (Arith::Shift(_), _) => (self.bits(args[1]).zeros & 63 == 63).then_some(a),
            (Arith::Unary(UnaryOp::Neg | UnaryOp::Not), Some((inner, &[x]))) if inner == arith => Some(x),
            (Arith::Unary(UnaryOp::Abs), _) => self.bits(a).is_non_negative(ty).then_some(a),
            (Arith::Truncate | Arith::High, _) if self.func.def(a) == Def::Undef => Some(self.func.undef(ty)),
            (Arith::Truncate, Some((Arith::Extend(_) | Arith::Concat, &[low, ..]))) => same_type(low),
            (Arith::High, Some((Arith::Concat, &[_, high]))) => Some(high),
            (Arith::Extend(sign), Some((Arith::Truncate, &[wide]))) => {
                same_type(wide).filter(|&wide| self.bits(wide).fits(sign, self.func.ty(a).bits()))
            }
            (Arith::Concat, Some((Arith::Truncate, _))) => {
                let whole = self.operand_of(Arith::High, args[1])?;
                let byte = |value, index| byte_source(self.func, &self.known, value, index);
                (0..self.func.ty(a).bytes())
                    .all(|index| byte(a, index) == byte(whole, index))
                    .then_some(whole)
            }
            (Arith::Float(FloatOp::Neg, mode), Some((inner, &[x]))) => {
                (inner == arith && mode.denormals == Denormals::Keep).then_some(x)
            }
            (Arith::Float(FloatOp::Flush, mode), Some((Arith::Float(op, inner), _))) => {
                let flushed = op == FloatOp::Flush || inner.denormals == Denormals::Flush;
                (flushed && inner.format == mode.format).then_some(a)
            }
            _ => None,
        }
    }

    fn fold_binary(&mut self, op: BinaryOp, a: Value, b: Value, ty: Type) -> Option<Value> {
        use BinaryOp::*;
        let (x, y) = (self.bits(a), self.bits(b));
        // Every bit that may be set in `inner` is set in `outer`.
        let covers = |outer: Bits, inner: Bits| outer.ones | inner.zeros == ty.mask();
        match (op, self.func.as_const(b)) {
            (Add | Sub | Xor | SAddSat | SSubSat, Some(0)) | (Mul | SDiv | UDiv, Some(1)) => Some(a),
            (And | Or | SMin | SMax | UMin | UMax, _) if a == b => Some(a),
            (Sub | Xor, _) if a == b => Some(self.constant(ty, 0)),
            (And, _) if covers(y, x) => Some(a),
            (Or, _) if covers(x, y) => Some(a),
            (UMin, _) if x.max <= y.ones => Some(a),
            (UMax, _) if x.ones >= y.max => Some(a),
            (SMax, Some(0)) if x.is_non_negative(ty) => Some(a),
            (URem, _) if x.max < y.ones => Some(a),
            (Add, _) => [(a, b), (b, a)].into_iter().find_map(|(difference, added)| {
                match self.func.as_arith(difference)? {
                    (Arith::Binary(Sub), &[from, taken]) if taken == added => Some(from),
                    _ => None,
                }
            }),
            (Sub, _) | (Xor, _) => match self.func.as_arith(a)? {
                (Arith::Binary(inner), &[p, q]) if inner == if op == Sub { Add } else { Xor } => {
                    (p == b).then_some(q).or((q == b).then_some(p))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn fold_compare(&mut self, condition: Condition, a: Value, b: Value) -> Option<Value> {
        use Condition::*;
        if let Some((predicate, true)) = self.tested_predicate(condition, a, b) {
            return Some(predicate);
        }
        let ty = self.func.ty(a);
        let range = |bits: Bits| match condition.sign() {
            Some(Sign::Signed) if !bits.is_non_negative(ty) => match bits.as_const(ty) {
                Some(only) => (ty.signed(only).into(), ty.signed(only).into()),
                None => (-1 << (bits.signed_width - 1), (1 << (bits.signed_width - 1)) - 1),
            },
            _ => (i128::from(bits.ones), i128::from(bits.max)),
        };
        let (x, y) = (self.bits(a), self.bits(b));
        let ((a_min, a_max), (b_min, b_max)) = if a == b { ((0, 0), (0, 0)) } else { (range(x), range(y)) };
        let always = |condition| match condition {
            Eq => a == b,
            Ne => a_max < b_min || a_min > b_max || x.ones & y.zeros | x.zeros & y.ones != 0,
            SLt | ULt => a_max < b_min,
            SLe | ULe => a_max <= b_min,
            SGt | UGt => a_min > b_max,
            SGe | UGe => a_min >= b_max,
        };
        let holds = always(condition);
        (holds || always(condition.inverse())).then(|| self.constant(Type::Pred, holds.into()))
    }

    /// If the comparison only recovers a predicate that was turned into a number: that predicate,
    /// and whether the comparison holds when it does.
    pub(super) fn tested_predicate(&self, condition: Condition, a: Value, b: Value) -> Option<(Value, bool)> {
        let (ty, b) = (self.func.ty(a), self.func.as_const(b)?);
        let (predicate, numbers) = match self.func.as_arith(a)? {
            (Arith::Select, &[predicate, x, y]) => {
                (predicate, [self.func.as_const(x)?, self.func.as_const(y)?])
            }
            (extend @ Arith::Extend(_), &[predicate]) if self.func.ty(predicate) == Type::Pred => {
                (predicate, [evaluate(extend, &[1], Type::Pred, ty), 0])
            }
            _ => return None,
        };
        let [if_true, if_false] =
            numbers.map(|a| evaluate(Arith::Compare(condition), &[a, b], ty, Type::Pred));
        (if_true != if_false).then_some((predicate, if_true == 1))
    }

    fn fold_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        match (self.func.def(condition), self.func.def(a), self.func.def(b)) {
            (Def::Const(0), ..) | (_, Def::Undef, _) => Some(b),
            (Def::Const(_), ..) | (.., Def::Undef) => Some(a),
            (_, Def::Const(1), Def::Const(0)) if self.func.ty(a) == Type::Pred => Some(condition),
            _ => (a == b).then_some(a),
        }
    }

    /// The operand and count of `value`, if it is a shift by a constant below the width.
    pub(super) fn shifted(&self, op: ShiftOp, value: Value) -> Option<(Value, u32)> {
        let (inner, count) = self.with_const(Arith::Shift(op), value)?;
        (count < self.func.ty(value).bits().into()).then_some((inner, count as u32))
    }
}
