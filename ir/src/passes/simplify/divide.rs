//! Division by a constant, as a multiplication by its reciprocal (Granlund and Montgomery).

use super::Simplifier;
use crate::BinaryOp::{SDiv, SRem, UDiv, URem};
use crate::{Arith, BinaryOp, Condition, Function, InstData, Op, ShiftOp, Sign, Type, UnaryOp, Value};

pub(in crate::passes) fn divides_by_constant(func: &Function, inst: &InstData) -> bool {
    matches!(inst.op, Op::Arith(Arith::Binary(SDiv | SRem | UDiv | URem)))
        && func.as_const(inst.args[1]).is_some_and(|divisor| divisor != 0)
}

impl Simplifier<'_> {
    /// The rules that analyses can still follow: a shift, a mask, or a plainer division.
    pub(super) fn simplify_division(&mut self, op: BinaryOp, a: Value, divisor: u64) -> Option<Value> {
        let ty = self.func.ty(a);
        let is_positive = self.bits(a).is_non_negative(ty) && divisor < ty.sign_bit();
        Some(match op {
            _ if divisor == 0 => return None,
            SDiv if is_positive => self.binary_imm(UDiv, a, divisor),
            SRem if is_positive => self.binary_imm(URem, a, divisor),
            UDiv if divisor.is_power_of_two() => self.shift(ShiftOp::Right, a, divisor.trailing_zeros()),
            URem if divisor.is_power_of_two() => self.binary_imm(BinaryOp::And, a, divisor - 1),
            // A narrow value is no index, and no target divides it.
            _ if ty < Type::I32 => self.divide(op, a, divisor),
            _ => return None,
        })
    }

    pub(super) fn lower_division(&mut self, op: BinaryOp, a: Value, divisor: Value) -> Option<Value> {
        let divisor = self.func.as_const(divisor).filter(|&divisor| divisor != 0)?;
        matches!(op, SDiv | SRem | UDiv | URem).then(|| self.divide(op, a, divisor))
    }

    fn divide(&mut self, op: BinaryOp, a: Value, divisor: u64) -> Value {
        let ty = self.func.ty(a);
        let sign = if matches!(op, SDiv | SRem) { Sign::Signed } else { Sign::Unsigned };
        let wide = self.resize(sign, a, ty.max(Type::I32));
        let quotient = match sign {
            Sign::Signed => self.signed_quotient(wide, ty.signed(divisor)),
            Sign::Unsigned => self.unsigned_quotient(wide, divisor),
        };
        let quotient = self.resize(sign, quotient, ty);
        if matches!(op, SDiv | UDiv) {
            return quotient;
        }
        let multiple = if divisor.is_power_of_two() {
            self.shift(ShiftOp::Left, quotient, divisor.trailing_zeros())
        } else {
            self.binary_imm(BinaryOp::Mul, quotient, divisor)
        };
        self.binary(BinaryOp::Sub, a, multiple)
    }

    fn unsigned_quotient(&mut self, a: Value, divisor: u64) -> Value {
        let ty = self.func.ty(a);
        if divisor.is_power_of_two() {
            return self.shift(ShiftOp::Right, a, divisor.trailing_zeros());
        }
        if divisor > ty.sign_bit() {
            let divisor = self.constant(ty, divisor);
            let once = self.compare(Condition::UGe, a, divisor);
            return self.resize(Sign::Unsigned, once, ty);
        }
        let (factor, count) = reciprocal(divisor, ty.bits(), self.bits(a).max);
        if factor <= ty.mask().into() {
            let high = self.binary_imm(BinaryOp::UMulHigh, a, factor as u64);
            return self.shift(ShiftOp::Right, high, count);
        }
        // The factor has one bit too many, which adds the dividend once more. Halving first avoids a carry.
        let high = self.binary_imm(BinaryOp::UMulHigh, a, factor as u64);
        let rest = self.binary(BinaryOp::Sub, a, high);
        let half = self.shift(ShiftOp::Right, rest, 1);
        let sum = self.binary(BinaryOp::Add, half, high);
        self.shift(ShiftOp::Right, sum, count - 1)
    }

    fn signed_quotient(&mut self, a: Value, divisor: i64) -> Value {
        let ty = self.func.ty(a);
        let magnitude = divisor.unsigned_abs();
        let quotient = if magnitude == 1 {
            a
        } else if magnitude.is_power_of_two() {
            let count = magnitude.trailing_zeros();
            let sign = self.shift(ShiftOp::RightSigned, a, ty.bits() - 1);
            let bias = self.shift(ShiftOp::Right, sign, ty.bits() - count);
            let biased = self.binary(BinaryOp::Add, a, bias);
            self.shift(ShiftOp::RightSigned, biased, count)
        } else {
            let (factor, count) = reciprocal(magnitude, ty.bits(), ty.sign_bit());
            let mut high = self.binary_imm(BinaryOp::SMulHigh, a, factor as u64);
            if factor >= ty.sign_bit().into() {
                high = self.binary(BinaryOp::Add, high, a);
            }
            let floor = self.shift(ShiftOp::RightSigned, high, count);
            let negative = self.shift(ShiftOp::Right, a, ty.bits() - 1);
            self.binary(BinaryOp::Add, floor, negative)
        };
        if divisor < 0 { self.unary(UnaryOp::Neg, quotient) } else { quotient }
    }
}

/// The factor and the least count for which `a * factor >> (width + count)` is `a / divisor` up to `max`.
fn reciprocal(divisor: u64, width: u32, max: u64) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let mut count = 0;
    loop {
        let scale = 1u128 << (width + count);
        let factor = scale.div_ceil(divisor);
        if (factor * divisor - scale) * u128::from(max) < scale {
            return (factor, count);
        }
        count += 1;
    }
}
