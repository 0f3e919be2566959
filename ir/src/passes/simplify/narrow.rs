//! Rules that do 64-bit arithmetic in 32 bits, where it costs half or less on every target.

use super::Simplifier;
use crate::{Arith, BinaryOp, ShiftOp, Sign, Type, Value};

impl Simplifier<'_> {
    pub(super) fn narrow(&mut self, arith: Arith, args: &[Value], ty: Type) -> Option<Value> {
        let a = args[0];
        let from = self.func.ty(a);
        match (arith, self.func.as_arith(a)) {
            (Arith::Truncate, _) => self.truncate(a, ty),
            (Arith::Extend(outer), Some((Arith::Extend(inner), &[x])))
                if inner == outer || inner == Sign::Unsigned =>
            {
                Some(self.resize(inner, x, ty))
            }
            (Arith::Extend(Sign::Signed), _) if self.bits(a).is_non_negative(from) => {
                Some(self.resize(Sign::Unsigned, a, ty))
            }
            (Arith::Concat, _) if self.func.as_const(args[1]) == Some(0) => {
                Some(self.resize(Sign::Unsigned, a, ty))
            }
            _ if from != Type::I64 => None,
            (Arith::High, Some((Arith::Binary(BinaryOp::Mul), &[x, y]))) => self.high_product(x, y),
            (Arith::Binary(op), _) => self.narrow_binary(op, a, args[1]),
            (Arith::Shift(op), _) => self.narrow_shift(op, a, args[1]),
            (Arith::Compare(condition), _) => {
                // Both extensions keep the unsigned order.
                let condition = match self.bits(a).common_extension(self.bits(args[1]))? {
                    Sign::Unsigned => condition.unsigned(),
                    Sign::Signed => condition,
                };
                let (a, b) = (self.low(a), self.low(args[1]));
                Some(self.compare(condition, a, b))
            }
            (Arith::IntToFloat(format, sign, rounding), _) => {
                let sign = [Sign::Unsigned, sign].into_iter().find(|&sign| self.bits(a).fits(sign, 32))?;
                let low = self.low(a);
                Some(self.emit(Arith::IntToFloat(format, sign, rounding), &[low], ty))
            }
            _ => None,
        }
    }

    fn low(&mut self, value: Value) -> Value {
        self.resize(Sign::Unsigned, value, Type::I32)
    }

    fn truncate(&mut self, a: Value, ty: Type) -> Option<Value> {
        use BinaryOp::*;
        let halves = self.func.ty(a) == Type::I64 && ty == Type::I32;
        // Going deeper copies arithmetic that may be needed in 64 bits anyway.
        let may_sink = halves && self.fuel > Self::FUEL / 2;
        match self.func.as_arith(a)? {
            (Arith::Extend(sign), &[x]) => Some(self.resize(sign, x, ty)),
            (Arith::Truncate, &[x]) => Some(self.resize(Sign::Unsigned, x, ty)),
            (Arith::Concat, &[low, _]) => Some(self.resize(Sign::Unsigned, low, ty)),
            (Arith::Binary(op @ (Add | Sub | Mul | And | Or | Xor)), &[x, y])
                if may_sink && (self.is_cheap_to_truncate(x) || self.is_cheap_to_truncate(y)) =>
            {
                let (x, y) = (self.low(x), self.low(y));
                Some(self.binary(op, x, y))
            }
            (Arith::Shift(ShiftOp::Left), &[x, count]) if may_sink => {
                let x = self.low(x);
                Some(self.emit(Arith::Shift(ShiftOp::Left), &[x, count], ty))
            }
            (Arith::Shift(op @ (ShiftOp::Right | ShiftOp::RightSigned)), &[x, count]) if halves => {
                let count = self.func.as_const(count)?.checked_sub(32).filter(|&count| count < 32)?;
                let high = self.emit(Arith::High, &[x], ty);
                Some(self.shift(op, high, count as u32))
            }
            _ => None,
        }
    }

    /// Whether truncating `value` soon reaches a constant or an extension, where it costs nothing.
    fn is_cheap_to_truncate(&self, value: Value) -> bool {
        let is_leaf = |value| {
            self.func.is_immediate(value) || matches!(self.func.as_arith(value), Some((Arith::Extend(_), _)))
        };
        is_leaf(value)
            || matches!(
                self.func.as_arith(value),
                Some((Arith::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), &[x, y])) if is_leaf(x) || is_leaf(y)
            )
    }

    fn high_product(&mut self, a: Value, b: Value) -> Option<Value> {
        let op = match self.bits(a).common_extension(self.bits(b))? {
            Sign::Unsigned => BinaryOp::UMulHigh,
            Sign::Signed => BinaryOp::SMulHigh,
        };
        let (a, b) = (self.low(a), self.low(b));
        Some(self.binary(op, a, b))
    }

    fn narrow_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        use BinaryOp::*;
        let (x, y) = (self.bits(a).max, self.bits(b).max);
        let max = match op {
            Add => x.checked_add(y)?,
            Mul => x.checked_mul(y)?,
            And => x.min(y),
            Or | Xor | UMin | UMax | UDiv | URem => x.max(y),
            _ => return None,
        };
        u32::try_from(max).ok()?;
        let (a, b) = (self.low(a), self.low(b));
        let result = self.binary(op, a, b);
        Some(self.resize(Sign::Unsigned, result, Type::I64))
    }

    fn narrow_shift(&mut self, op: ShiftOp, a: Value, count: Value) -> Option<Value> {
        let max = match op {
            ShiftOp::Left => self.bits(a).max.checked_mul(1 << self.bits(count).max.min(63))?,
            ShiftOp::Right => self.bits(a).max,
            ShiftOp::RightSigned => return None,
        };
        u32::try_from(max).ok()?;
        let a = self.low(a);
        let result = self.emit(Arith::Shift(op), &[a, count], Type::I32);
        Some(self.resize(Sign::Unsigned, result, Type::I64))
    }
}
