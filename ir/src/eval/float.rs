//! Float operations in every format and rounding mode.
//!
//! Rounding to odd in a format with two more bits leaves a later rounding undisturbed, so one
//! computation in quadruple precision serves all four formats and all five modes.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use super::rounding::{Finite, from_f64, to_f64, with_sign};
use crate::{Denormals, FloatCondition, FloatMode, FloatOp, Format, Rounding, Sign, Type};

#[inline]
pub(super) fn apply(op: FloatOp, mode: FloatMode, args: &[u64]) -> u64 {
    let flushed = |bits| match mode.denormals {
        Denormals::Keep => bits,
        Denormals::Flush => flush(mode.format, bits),
    };
    let operands = [0, 1, 2].map(|index| args.get(index).map_or(0, |&bits| flushed(bits)));
    flushed(on_host(op, mode, operands).unwrap_or_else(|| in_software(op, mode, operands)))
}

fn flush(format: Format, bits: u64) -> u64 {
    if bits & format.infinity() == 0 { bits & format.sign_bit() } else { bits }
}

/// The result where IEEE 754 fixes what the host gives: nearest-even, and not a NaN.
#[inline]
fn on_host(op: FloatOp, mode: FloatMode, operands: [u64; 3]) -> Option<u64> {
    macro_rules! compute {
        ($float:ident, $fma:path) => {{
            let [a, b, c] = operands.map(|bits| $float::from_bits(bits as _));
            let result = match op {
                FloatOp::Add => a + b,
                FloatOp::Sub => a - b,
                FloatOp::Mul => a * b,
                FloatOp::Fma => $fma(a, b, c),
                FloatOp::Div | FloatOp::FastDiv => a / b,
                FloatOp::Sqrt | FloatOp::FastSqrt => a.sqrt(),
                _ => return None,
            };
            (!result.is_nan()).then(|| result.to_bits().into())
        }};
    }
    match (mode.format, mode.rounding) {
        (Format::F32, Rounding::NearestEven) => compute!(f32, libm::fmaf),
        (Format::F64, Rounding::NearestEven) => compute!(f64, libm::fma),
        _ => None,
    }
}

fn in_software(op: FloatOp, mode: FloatMode, operands: [u64; 3]) -> u64 {
    let FloatMode { format, rounding, .. } = mode;
    let [a, b, _] = operands;
    let is_nan = |bits| format.is_nan(bits);
    let magnitude = a & !format.sign_bit();
    // Orders numbers as integers do, with -0 below +0.
    let rank = |&bits: &u64| {
        if bits & format.sign_bit() == 0 { bits as i64 } else { !(bits ^ format.sign_bit()) as i64 }
    };
    let exact = |bits| widen(to_f64(format, bits));
    let elementary = |function: fn(f64) -> f64| from_f64(format, function(to_f64(format, a)));
    let positive = || Finite::decode(format, a).filter(|x| !x.negative && x.significand != 0);
    match op {
        FloatOp::Neg => a ^ format.sign_bit(),
        FloatOp::Abs if is_nan(a) => magnitude | format.quiet_bit(),
        FloatOp::Abs => magnitude,
        FloatOp::Flush => flush(format, a),
        FloatOp::Saturate if a > format.infinity() => 0,
        FloatOp::Saturate => a.min(format.one()),
        FloatOp::ClampFinite => a - u64::from(magnitude == format.infinity()),
        FloatOp::Min | FloatOp::Max if is_nan(a) && !is_nan(b) => b,
        FloatOp::Min | FloatOp::Max if is_nan(b) && !is_nan(a) => a,
        _ if operands.into_iter().any(is_nan) => {
            operands.into_iter().find(|&bits| is_nan(bits)).unwrap_or(a) | format.quiet_bit()
        }
        FloatOp::Min | FloatOp::MinNan => std::cmp::min_by_key(a, b, rank),
        FloatOp::Max | FloatOp::MaxNan => std::cmp::max_by_key(a, b, rank),
        FloatOp::Add => sum(mode, exact(a), exact(b)),
        FloatOp::Sub => sum(mode, exact(a), -exact(b)),
        FloatOp::Mul => narrow(mode, exact(a) * exact(b)),
        // The product of two doubles has 106 bits, so it is exact.
        FloatOp::Fma => sum(mode, (exact(a) * exact(b)).value, exact(operands[2])),
        FloatOp::Div | FloatOp::FastDiv => narrow(mode, exact(a).div_r(exact(b), Round::TowardZero)),
        FloatOp::Rcp => narrow(mode, widen(1.0).div_r(exact(a), Round::TowardZero)),
        FloatOp::Sqrt | FloatOp::FastSqrt => {
            positive().map_or_else(|| elementary(f64::sqrt), |x| x.sqrt().round(format, rounding))
        }
        FloatOp::Rsqrt => match positive().map(Finite::sqrt) {
            Some(root) => {
                let root = Quad::from_u128(root.significand).value.scalbn(root.exponent);
                narrow(mode, widen(1.0).div_r(root, Round::TowardZero))
            }
            None => elementary(|x| 1.0 / x.sqrt()),
        },
        FloatOp::Round => {
            Finite::decode(format, a).map_or(a, |x| x.to_integral(rounding).0.round(format, rounding))
        }
        FloatOp::Fract => {
            let downward = FloatMode { rounding: Rounding::Down, ..mode };
            sum(downward, exact(a), -widen(to_f64(format, a).floor())) & !format.sign_bit()
        }
        FloatOp::Sin => elementary(libm::sin),
        FloatOp::Cos => elementary(libm::cos),
        FloatOp::Exp2 => elementary(libm::exp2),
        FloatOp::Log2 => elementary(libm::log2),
        FloatOp::Tanh => elementary(libm::tanh),
    }
}

fn widen(value: f64) -> Quad {
    Double::from_bits(value.to_bits().into()).convert(&mut false).value
}

fn sum(mode: FloatMode, a: Quad, b: Quad) -> u64 {
    let sum = a.add_r(b, Round::TowardZero);
    // The sign of an exact zero depends on the mode.
    let signed_by_mode = sum.value.is_zero() && mode.rounding == Rounding::Down;
    narrow(mode, if signed_by_mode { a.add_r(b, Round::TowardNegative) } else { sum })
}

/// Rounds a result that was exact or rounded toward zero.
fn narrow(mode: FloatMode, StatusAnd { status, value }: StatusAnd<Quad>) -> u64 {
    const FRACTION_BITS: usize = Quad::PRECISION - 1;
    let negative = value.is_negative();
    if value.is_nan() {
        from_f64(mode.format, f64::NAN)
    } else if value.is_infinite() {
        with_sign(mode.format, negative, mode.format.infinity())
    } else if value.is_zero() {
        with_sign(mode.format, negative, 0)
    } else {
        let fraction = value.to_bits() & ((1 << FRACTION_BITS) - 1);
        let significand = 1 << FRACTION_BITS | fraction | u128::from(status.contains(Status::INEXACT));
        let exponent = value.ilogb() - FRACTION_BITS as i32;
        Finite { negative, significand, exponent }.round(mode.format, mode.rounding)
    }
}

#[inline]
pub(super) fn compare(condition: FloatCondition, format: Format, a: u64, b: u64) -> bool {
    let order = to_f64(format, a).partial_cmp(&to_f64(format, b));
    match condition {
        FloatCondition::Eq => order.is_some_and(Ordering::is_eq),
        FloatCondition::Ne => order.is_none_or(Ordering::is_ne),
        FloatCondition::Lt => order.is_some_and(Ordering::is_lt),
        FloatCondition::Le => order.is_some_and(Ordering::is_le),
        FloatCondition::Gt => order.is_some_and(Ordering::is_gt),
        FloatCondition::Ge => order.is_some_and(Ordering::is_ge),
        FloatCondition::Unordered => order.is_none(),
    }
}

/// A NaN keeps its sign and the top of its payload.
pub(super) fn convert(from: Format, to: Format, rounding: Rounding, bits: u64) -> u64 {
    if let Some(finite) = Finite::decode(from, bits) {
        return finite.round(to, rounding);
    }
    let payload = bits << (64 - from.fraction_bits()) >> (64 - to.fraction_bits());
    let quiet = if from.is_nan(bits) { to.quiet_bit() } else { 0 };
    with_sign(to, bits & from.sign_bit() != 0, to.infinity() | quiet | payload)
}

/// What IEEE 754 signals when a float becomes an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatException {
    /// The operand is a NaN, or out of range once rounded.
    InvalidOperation,
    /// Rounding changed the value.
    Inexact,
}

/// The exception, if any, of [`Arith::FloatToInt`](crate::Arith::FloatToInt) with a result of type `ty`.
pub fn float_to_int_exception(
    format: Format,
    sign: Sign,
    rounding: Rounding,
    bits: u64,
    ty: Type,
) -> Option<FloatException> {
    let (value, exact) = to_wide_int(format, rounding, bits);
    if format.is_nan(bits) || clamp(value, sign, ty) != value {
        Some(FloatException::InvalidOperation)
    } else {
        (!exact).then_some(FloatException::Inexact)
    }
}

pub(super) fn to_int(format: Format, sign: Sign, rounding: Rounding, bits: u64, ty: Type) -> u64 {
    if format.is_nan(bits) { 0 } else { clamp(to_wide_int(format, rounding, bits).0, sign, ty) as u64 }
}

/// The rounded value, or a stand-in where it is beyond every type, and whether it is exact.
fn to_wide_int(format: Format, rounding: Rounding, bits: u64) -> (i128, bool) {
    let (magnitude, exact) = match Finite::decode(format, bits).map(|x| x.to_integral(rounding)) {
        Some((whole, exact)) => ((whole.significand as i128) << whole.exponent.min(64), exact),
        None => (i128::MAX, true),
    };
    (if bits & format.sign_bit() == 0 { magnitude } else { -magnitude }, exact)
}

fn clamp(value: i128, sign: Sign, ty: Type) -> i128 {
    let least = match sign {
        Sign::Signed => -i128::from(ty.sign_bit()),
        Sign::Unsigned => 0,
    };
    value.clamp(least, least + i128::from(ty.mask()))
}
