//! Integer division from a floating-point reciprocal.
//!
//! The reciprocal is made a little too small, so that no estimate of the quotient is too large and
//! the remainder never wraps.

use pisac_ir::{Arith, BinaryOp, Condition, Denormals, FloatMode, FloatOp, Format, Sign, Type, UnaryOp};

use super::emitter::Shared;
use super::integer::negate_where;
use super::operands::{Bits, Float};

pub fn expand<'e>(op: BinaryOp, a: Bits<'e>, b: Bits<'e>) -> Bits<'e> {
    use BinaryOp::*;
    let on_magnitudes = |op| a.unary(UnaryOp::Abs).binary(op, b.unary(UnaryOp::Abs));
    match op {
        SRem if a.has(Arith::Binary(SDiv)) => a - a.binary(SDiv, b) * b,
        URem if a.has(Arith::Binary(UDiv)) => a - a.binary(UDiv, b) * b,
        SDiv | SRem if a.ty() == Type::I64 => divide_long(Sign::Signed, a, b)[usize::from(op == SRem)],
        UDiv | URem if a.ty() == Type::I64 => divide_long(Sign::Unsigned, a, b)[usize::from(op == URem)],
        SDiv => negate_where((a ^ b).sign_mask(), on_magnitudes(UDiv)),
        SRem => negate_where(a.sign_mask(), on_magnitudes(URem)),
        UDiv => divide_word(a, b).quotient,
        _ => divide_word(a, b).remainder,
    }
}

/// The quotient and the remainder of two `i64`. Most are sizes and indices that fit in 32 bits, where
/// division takes a tenth of the time.
fn divide_long<'e>(sign: Sign, a: Bits<'e>, b: Bits<'e>) -> [Bits<'e>; 2] {
    let of_large = || match sign {
        Sign::Unsigned => {
            let division = divide_wide(a, b);
            [division.quotient, division.remainder]
        }
        Sign::Signed => {
            let division = divide_wide(a.unary(UnaryOp::Abs), b.unary(UnaryOp::Abs));
            [
                negate_where((a ^ b).sign_mask(), division.quotient),
                negate_where(a.sign_mask(), division.remainder),
            ]
        }
    };
    a.emitter.shared(Shared::WideDivision(sign, a.value, b.value), || {
        let [a_low, a_high] = a.halves();
        let [b_low, b_high] = b.halves();
        let of_small = [BinaryOp::UDiv, BinaryOp::URem].map(|op| a_low.binary(op, b_low).unsigned(Type::I64));
        a.emitter.unless((a_high | b_high).differs(0), of_small, of_large)
    })
}

#[derive(Clone, Copy)]
struct Division<'e> {
    quotient: Bits<'e>,
    remainder: Bits<'e>,
    divisor: Bits<'e>,
}

impl<'e> Division<'e> {
    fn new(dividend: Bits<'e>, divisor: Bits<'e>, quotient: Bits<'e>) -> Self {
        Self { quotient, remainder: dividend - quotient * divisor, divisor }
    }

    /// Raises the quotient by one if it is too small.
    fn corrected(self) -> Self {
        let Self { quotient, remainder, divisor } = self;
        let short = remainder.compare(Condition::UGe, divisor);
        let quotient = short.select(quotient + 1, quotient);
        Self { quotient, remainder: short.select(remainder - divisor, remainder), divisor }
    }
}

/// One Newton step on a fixed-point inverse leaves the quotient at most 2 too small.
fn divide_word<'e>(a: Bits<'e>, b: Bits<'e>) -> Division<'e> {
    /// `2^32`, less twice the error of a conversion, a 1-ULP reciprocal and a product.
    const SCALE: f64 = 4_294_967_296.0 - 2048.0;
    let mode = FloatMode { denormals: Denormals::Flush, ..FloatMode::ieee(Format::F32) };
    let reciprocal = Float::apply_in(FloatOp::Rcp, mode, &[b.to_float(Sign::Unsigned, Format::F32)]);
    let rough = (reciprocal * SCALE).to_int(Sign::Unsigned, Type::I32);
    let inverse = rough + rough.binary(BinaryOp::UMulHigh, -b * rough);
    Division::new(a, b, a.binary(BinaryOp::UMulHigh, inverse)).corrected().corrected()
}

/// The first estimate is right to 48 bits, and the second leaves the quotient at most 1 too small.
fn divide_wide<'e>(a: Bits<'e>, b: Bits<'e>) -> Division<'e> {
    const ALMOST_ONE: f64 = 1.0 - 8.0 * f64::EPSILON;
    let double = |x: Bits<'e>| x.to_float(Sign::Unsigned, Format::F64);
    let divisor = double(b);
    let reciprocal = divisor.constant(ALMOST_ONE) / divisor;
    let estimate = |x, ty| (double(x) * reciprocal).to_int(Sign::Unsigned, ty).unsigned(Type::I64);
    let first = Division::new(a, b, estimate(a, Type::I64));
    let second = Division::new(first.remainder, b, estimate(first.remainder, Type::I32));
    Division { quotient: first.quotient + second.quotient, ..second }.corrected()
}
