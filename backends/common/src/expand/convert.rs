//! Conversions, each rounded once from the exact value and without a change of the hardware's mode.

use pisac_ir::{
    Arith, BinaryOp, Direction, FloatCondition, FloatOp, Format, Primitive, Rounding, Sign, Type,
};

use super::integer::clamp;
use super::operands::{Bits, Float};
use super::rounding::redirect;

const TWO_TO_32: f64 = 4_294_967_296.0;

pub fn to_int(x: Float<'_>, sign: Sign, rounding: Rounding, ty: Type) -> Option<Bits<'_>> {
    Some(match ty {
        _ if x.is_narrow() => x.to(Format::F32).rounded_to_int(sign, ty, rounding),
        Type::I8 | Type::I16 => clamp(x.rounded_to_int(sign, Type::I32, rounding), sign, ty).unsigned(ty),
        _ if rounding != Rounding::Zero => x.round(rounding).to_int(sign, ty),
        Type::I64 => to_wide_int(x, sign),
        _ => return None,
    })
}

/// The low half is what the high half leaves over, so it saturates when that does.
fn to_wide_int(x: Float<'_>, sign: Sign) -> Bits<'_> {
    let whole = if sign == Sign::Signed { x.round(Rounding::Zero) } else { x };
    let rounding = if sign == Sign::Signed { Rounding::Down } else { Rounding::Zero };
    let high = (whole * TWO_TO_32.recip()).rounded_to_int(sign, Type::I32, rounding);
    let rest = high.to_float(sign, Format::F64).fma(-TWO_TO_32, whole.to(Format::F64));
    rest.to_int(Sign::Unsigned, Type::I32).concat(high)
}

pub fn from_int(a: Bits<'_>, sign: Sign, format: Format, rounding: Rounding) -> Option<Float<'_>> {
    let nearest = rounding == Rounding::NearestEven;
    Some(match (a.ty(), format) {
        (Type::Pred | Type::I8 | Type::I16, _) => {
            let exact = format.max(Format::F32);
            a.resize(sign, Type::I32).to_float(sign, exact).rounded_to(format, rounding)
        }
        // Whatever `f` rounds is beyond the range of `hf`.
        (_, Format::F16) => a.to_float(sign, Format::F32).rounded_to(format, rounding),
        (Type::I32, Format::Bf16) => exactly_or_odd(a, sign, Format::F32).rounded_to(format, rounding),
        (Type::I32, _) if nearest => return None,
        (Type::I32, _) => a.to_float(sign, Format::F64).rounded_to(format, rounding),
        (Type::I64, Format::F64) => {
            let [low, high] = a.halves();
            let (low, high) = (low.to_float(Sign::Unsigned, format), high.to_float(sign, format));
            Float::apply(FloatOp::Fma, rounding, &[high, high.constant(TWO_TO_32), low])
        }
        (Type::I64, Format::F32) if nearest => from_wide_int(a, sign),
        (Type::I64, _) => exactly_or_odd(a, sign, Format::F64).rounded_to(format, rounding),
    })
}

/// Converts to the format of the same width. What does not fit is first rounded to odd.
fn exactly_or_odd(a: Bits<'_>, sign: Sign, format: Format) -> Float<'_> {
    let precision = u64::from(format.fraction_bits()) + 1;
    let dropped = (1 << format.exponent_bits()) - 1;
    let odd = (a | ((a & dropped) + dropped)) & !dropped;
    let excess = match sign {
        Sign::Signed => (a + (1 << precision)) >> (precision + 1),
        Sign::Unsigned => a >> precision,
    };
    excess.equals(0).select(a, odd).to_float(sign, format)
}

/// Moves the significant bits to the high half, and folds the rest into its lowest bit.
fn from_wide_int(a: Bits<'_>, sign: Sign) -> Float<'_> {
    let [low, high] = a.halves();
    let significant = match sign {
        Sign::Signed => {
            high ^ a.emitter.arith(Arith::Funnel(Direction::Left), &[high, low, a.i32(1)], Type::I32)
        }
        Sign::Unsigned => high,
    };
    let shift = significant.leading_zeros();
    let [rest, top] = (a << shift).halves();
    (top | rest.binary(BinaryOp::UMin, 1)).to_float(sign, Format::F32).scale(a.i32(32) - shift)
}

pub fn resize(x: Float<'_>, to: Format, rounding: Rounding) -> Option<Float<'_>> {
    use Format::*;
    Some(match (x.format, to) {
        (Bf16, F32) => (x.bits.in_word() << 16).float(to),
        (F32, Bf16) => to_bfloat(x, rounding),
        (F64, Bf16 | F16) => x.primitive(Primitive::NarrowToOdd, &[]).float(F32).rounded_to(to, rounding),
        (Bf16 | F16, Bf16 | F16 | F64) => x.to(F32).rounded_to(to, rounding),
        _ if rounding == Rounding::NearestEven => return None,
        // A set lowest bit breaks a tie outward, and moves nothing else across one.
        _ if rounding == Rounding::NearestAway => {
            x.is_infinite().select_float(x, x.map(|bits| bits | 1)).to(to)
        }
        _ => {
            let nearest = x.to(to);
            let (exact, rounded) = (x.magnitude(), nearest.to(x.format).magnitude());
            redirect(nearest, rounding, rounded.above(exact), rounded.below(exact))
        }
    })
}

pub fn narrow_to_odd(x: Float<'_>) -> Float<'_> {
    let inward = x.rounded_to(Format::F32, Rounding::Zero);
    let inexact = inward.to(x.format).compare(FloatCondition::Ne, x);
    inward.map(|bits| bits | inexact.unsigned(Type::I32))
}

/// A `bf` is the high half of an `f`, so rounding is a carry out of the low half.
fn to_bfloat(x: Float<'_>, rounding: Rounding) -> Float<'_> {
    let bits = x.bits;
    let rounded = match rounding {
        Rounding::NearestEven => {
            let args = [bits, bits.i32(1), bits.i32(16)];
            bits + bits.emitter.arith(Arith::BitExtract(Sign::Unsigned), &args, Type::I32) + 0x7fff
        }
        Rounding::NearestAway => bits + 0x8000,
        Rounding::Down => bits + (bits.sign_mask() >> 16),
        Rounding::Up => bits + (!bits.sign_mask() >> 16),
        Rounding::Zero => bits,
    };
    x.is_nan().select(bits | x.format.quiet_bit(), rounded).high().float(Format::Bf16)
}
