//! Rules that replace an instruction by other, cheaper or more regular ones.

use super::Simplifier;
use crate::eval::evaluate;
use crate::{Arith, BinaryOp, Condition, FloatMode, FloatOp, Format, ShiftOp, Sign, Type, UnaryOp, Value};

const NOT: Arith = Arith::Unary(UnaryOp::Not);
const NEG: Arith = Arith::Unary(UnaryOp::Neg);

impl Simplifier<'_> {
    pub(super) fn combine(&mut self, arith: Arith, args: &[Value], ty: Type) -> Option<Value> {
        let a = args[0];
        match arith {
            Arith::Binary(op) => {
                self.on_truth_value(op, [a, args[1]], ty).or_else(|| match self.func.as_const(args[1]) {
                    Some(constant) => self.combine_with_const(op, a, constant, ty),
                    None => self.combine_binary(op, a, args[1], ty),
                })
            }
            Arith::Shift(op) => self.combine_shift(op, a, args[1], ty),
            Arith::Compare(condition) => self.combine_compare(condition, a, args[1]),
            Arith::Select => self.combine_select(a, args[1], args[2], ty),
            NOT => match self.func.as_arith(a)? {
                (Arith::Compare(condition), &[x, y]) => Some(self.compare(condition.inverse(), x, y)),
                (Arith::Extend(Sign::Signed), &[x]) if self.func.ty(x) == Type::Pred => {
                    let inverse = self.unary(UnaryOp::Not, x);
                    Some(self.resize(Sign::Signed, inverse, ty))
                }
                _ => None,
            },
            Arith::BitExtract(sign) => {
                let (width, offset) =
                    (self.func.as_const(args[1])? & 63, self.func.as_const(args[2])? as u32 & 31);
                match sign {
                    _ if width + u64::from(offset) >= 32 => Some(self.shift(ShiftOp::right(sign), a, offset)),
                    Sign::Unsigned if offset == 0 => {
                        Some(self.binary_imm(BinaryOp::And, a, (1 << width) - 1))
                    }
                    _ => None,
                }
            }
            Arith::Float(FloatOp::Div | FloatOp::FastDiv, mode) => {
                self.divide_by_power_of_two(mode, a, args[1])
            }
            _ => None,
        }
    }

    fn combine_with_const(&mut self, op: BinaryOp, a: Value, constant: u64, ty: Type) -> Option<Value> {
        use BinaryOp::*;
        if matches!(op, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax)
            && let Some((inner, first)) = self.with_const(Arith::Binary(op), a)
        {
            return Some(self.binary_imm(op, inner, evaluate(Arith::Binary(op), &[first, constant], ty, ty)));
        }
        Some(match op {
            Sub => self.binary_imm(Add, a, constant.wrapping_neg()),
            Xor if constant == ty.mask() => self.unary(UnaryOp::Not, a),
            Mul if constant == ty.mask() => self.unary(UnaryOp::Neg, a),
            Mul if constant.is_power_of_two() => self.shift(ShiftOp::Left, a, constant.trailing_zeros()),
            Mul => {
                let (inner, count) = self.shifted(ShiftOp::Left, a)?;
                self.binary_imm(Mul, inner, constant << count)
            }
            UDiv | SDiv | URem | SRem => self.simplify_division(op, a, constant)?,
            _ => return None,
        })
    }

    fn combine_binary(&mut self, op: BinaryOp, a: Value, b: Value, ty: Type) -> Option<Value> {
        use BinaryOp::*;
        if matches!(op, Or | Xor | Add)
            && let Some(value) = self.joining_idiom(op, a, b, ty)
        {
            return Some(value);
        }
        let non_negative = || self.bits(a).is_non_negative(ty) && self.bits(b).is_non_negative(ty);
        Some(match op {
            Sub if self.func.as_const(a) == Some(0) => self.unary(UnaryOp::Neg, b),
            Sub => self.binary(Add, a, self.operand_of(NEG, b)?),
            Add => {
                let (kept, taken) =
                    self.operand_of(NEG, b).map(|b| (a, b)).or(self.operand_of(NEG, a).map(|a| (b, a)))?;
                self.binary(Sub, kept, taken)
            }
            SDiv if non_negative() => self.binary(UDiv, a, b),
            SRem if non_negative() => self.binary(URem, a, b),
            // PISA has no logic on predicates, so producers do it on numbers.
            And | Or | Xor => {
                let ((sign, p), (other_sign, q)) = (self.extended_predicate(a)?, self.extended_predicate(b)?);
                if sign != other_sign {
                    return None;
                }
                let both = self.binary(op, p, q);
                self.resize(sign, both, ty)
            }
            _ => return None,
        })
    }

    /// An operation on a constant and on a predicate as a number, where it gives such a number again.
    fn on_truth_value(&mut self, op: BinaryOp, args: [Value; 2], ty: Type) -> Option<Value> {
        use BinaryOp::*;
        let at = args.iter().position(|&arg| self.func.as_const(arg).is_some())?;
        let (sign, predicate) =
            self.extended_predicate(args[1 - at]).filter(|_| matches!(op, Add | Sub | And | Xor))?;
        let mut operands = [self.func.as_const(args[at])?; 2];
        let outcomes = [1, 0].map(|truth| {
            operands[1 - at] = evaluate(Arith::Extend(sign), &[truth], Type::Pred, ty);
            evaluate(Arith::Binary(op), &operands, ty, ty)
        });
        let is_truth_value =
            outcomes.contains(&0) && (outcomes.contains(&1) || outcomes.contains(&ty.mask()));
        let [if_true, if_false] = is_truth_value.then_some(outcomes)?.map(|bits| self.constant(ty, bits));
        Some(self.emit(Arith::Select, &[predicate, if_true, if_false], ty))
    }

    fn extended_predicate(&self, value: Value) -> Option<(Sign, Value)> {
        match self.func.as_arith(value)? {
            (Arith::Extend(sign), &[inner]) if self.func.ty(inner) == Type::Pred => Some((sign, inner)),
            _ => None,
        }
    }

    fn combine_shift(&mut self, op: ShiftOp, a: Value, count: Value, ty: Type) -> Option<Value> {
        if op == ShiftOp::RightSigned && self.bits(a).is_non_negative(ty) {
            return Some(self.emit(Arith::Shift(ShiftOp::Right), &[a, count], ty));
        }
        let count = self.func.as_const(count)?;
        if count > 63 {
            return Some(self.shift(op, a, count as u32 & 63));
        }
        let count = count as u32;
        if let Some((inner, first)) = self.shifted(op, a).filter(|&(_, first)| first + count < ty.bits()) {
            return Some(self.shift(op, inner, first + count));
        }
        if op == ShiftOp::Left {
            let (inner, factor) = self.with_const(Arith::Binary(BinaryOp::Mul), a)?;
            return Some(self.binary_imm(BinaryOp::Mul, inner, factor << count));
        }
        let (inner, first) = self.shifted(ShiftOp::Left, a)?;
        match op {
            ShiftOp::Right if first == count => {
                Some(self.binary_imm(BinaryOp::And, inner, ty.mask() >> count))
            }
            // How LLVM writes a 32-bit index that is extended and scaled.
            ShiftOp::RightSigned if ty == Type::I64 && first == 32 && count <= 32 => {
                let low = self.resize(Sign::Signed, inner, Type::I32);
                let extended = self.resize(Sign::Signed, low, ty);
                Some(self.shift(ShiftOp::Left, extended, 32 - count))
            }
            _ => None,
        }
    }

    fn combine_compare(&mut self, condition: Condition, a: Value, b: Value) -> Option<Value> {
        if let Some((predicate, false)) = self.tested_predicate(condition, a, b) {
            return Some(self.unary(UnaryOp::Not, predicate));
        }
        match (condition, self.func.as_const(b)?, self.func.as_arith(a)) {
            (Condition::UGt, 0, _) => Some(self.compare(Condition::Ne, a, b)),
            (
                Condition::Eq | Condition::Ne,
                0,
                Some((Arith::Binary(BinaryOp::Sub | BinaryOp::Xor), &[x, y])),
            ) if self.func.as_const(y).is_none() => Some(self.compare(condition, x, y)),
            _ => None,
        }
    }

    fn combine_select(&mut self, condition: Value, a: Value, b: Value, ty: Type) -> Option<Value> {
        if let Some(inner) = self.operand_of(NOT, condition) {
            return Some(self.emit(Arith::Select, &[inner, b, a], ty));
        }
        let extension = |bits| match bits {
            1 => Some(Sign::Unsigned),
            _ => (bits == ty.mask()).then_some(Sign::Signed),
        };
        Some(match (self.func.as_const(a), self.func.as_const(b)) {
            (Some(1), _) if ty == Type::Pred => self.binary(BinaryOp::Or, condition, b),
            (_, Some(0)) if ty == Type::Pred => self.binary(BinaryOp::And, condition, a),
            (Some(_), _) | (_, Some(_)) if ty == Type::Pred => {
                let inverse = self.unary(UnaryOp::Not, condition);
                match self.func.as_const(a) {
                    Some(_) => self.binary(BinaryOp::And, inverse, b),
                    None => self.binary(BinaryOp::Or, inverse, a),
                }
            }
            (Some(bits), Some(0)) => self.resize(extension(bits)?, condition, ty),
            (Some(0), Some(bits)) => {
                let sign = extension(bits)?;
                let inverse = self.unary(UnaryOp::Not, condition);
                self.resize(sign, inverse, ty)
            }
            _ => {
                let picks_a = match self.func.as_arith(condition)? {
                    (Arith::Compare(condition), &[x, y]) if (x, y) == (a, b) => condition,
                    (Arith::Compare(condition), &[x, y]) if (x, y) == (b, a) => condition.swapped(),
                    _ => return None,
                };
                let op = match picks_a {
                    Condition::Eq => return Some(b),
                    Condition::Ne => return Some(a),
                    Condition::SLt | Condition::SLe => BinaryOp::SMin,
                    Condition::SGt | Condition::SGe => BinaryOp::SMax,
                    Condition::ULt | Condition::ULe => BinaryOp::UMin,
                    Condition::UGt | Condition::UGe => BinaryOp::UMax,
                };
                self.binary(op, a, b)
            }
        })
    }

    /// Exact in every mode, when the divisor and its reciprocal are both normal.
    fn divide_by_power_of_two(&mut self, mode: FloatMode, a: Value, divisor: Value) -> Option<Value> {
        let format: Format = mode.format;
        let divisor = self.func.as_const(divisor)?;
        let magnitude = divisor & !format.sign_bit();
        if !magnitude.is_multiple_of(format.smallest_normal()) || !(1..2 * format.one()).contains(&magnitude)
        {
            return None;
        }
        let reciprocal =
            self.constant(format.ty(), (2 * format.one() - magnitude) | (divisor & format.sign_bit()));
        Some(self.emit(Arith::Float(FloatOp::Mul, mode), &[a, reciprocal], format.ty()))
    }
}
