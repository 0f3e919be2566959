//! The approximate functions, within PISA's bounds over the whole range.
//!
//! Where the target has an estimate, the work is to keep denormals away from it. Elsewhere a
//! polynomial does the job. Each is a minimax fit with `f` coefficients, within 0.1 ULP on its interval.

use std::f64::consts::LOG2_E;

use pisac_ir::eval::to_f64;
use pisac_ir::{Condition, FloatOp, Format, Primitive, Rounding, Sign, Type};
use smallvec::SmallVec;

use super::operands::Float;
use super::trigonometry;

/// `2^r` on `[-0.5, 0.5]`.
#[expect(clippy::approx_constant, reason = "a fitted coefficient")]
const EXP2: [f64; 7] = [1.0, 0.6931472, 0.24022646, 0.055503596, 0.009618652, 0.0013390981, 0.00015291998];
/// `log2(1 + r) / r` on `[-0.25, 0.5]`.
const LOG2: [f64; 9] = [
    1.4426949,
    -0.721349,
    0.4809128,
    -0.36056075,
    0.28791896,
    -0.2425436,
    0.21840563,
    -0.17881787,
    0.080766074,
];
/// `(tanh(x) - x) / x^3`, in `x^2`, on `[0, 1]`.
const TANH: [f64; 7] =
    [-0.333333, 0.13332394, -0.053882763, 0.021494893, -0.007957612, 0.0023092364, -0.00036055423];
/// `((1 - e)^(-1/2) - 1) / e`: Taylor's series.
const RSQRT: [f64; 3] = [0.5, 0.375, 0.3125];

pub fn expand<'e>(op: FloatOp, args: &[Float<'e>]) -> Option<Float<'e>> {
    use FloatOp::*;
    let x = args[0];
    Some(match (op, x.format) {
        // Half an ULP leaves `hf` no room for an approximate quotient.
        (FastDiv, Format::F16) => x / args[1],
        (Sin | Cos, Format::F16) => trigonometry::of_small(op, x.to(Format::F32)).to(x.format),
        (_, Format::F16 | Format::Bf16) => {
            let args: SmallVec<[Float; 2]> = args.iter().map(|arg| arg.to(Format::F32)).collect();
            // The denormals of `f` are out of the reach of `hf`.
            let estimate = (x.format == Format::F16).then(|| flushing_estimate(op, args[0])).flatten();
            estimate.unwrap_or_else(|| Float::apply(op, Rounding::NearestEven, &args)).to(x.format)
        }
        (FastDiv, _) => quotient(x, args[1]),
        (Rcp, _) => quotient(x.constant(1.0), x),
        (FastSqrt, _) => on_normal(op, x, 32, -16).unwrap_or_else(|| x.unary(Sqrt)),
        (Rsqrt, _) => on_normal(op, x, 24, 12).unwrap_or_else(|| reciprocal_root(x)),
        (_, Format::F64) => return None,
        (Exp2, _) => exp2(x),
        (Log2, _) => log2(x),
        (Tanh, _) => tanh(x),
        _ => trigonometry::of_any(op, x),
    })
}

fn estimate_of(op: FloatOp, x: Float) -> Option<Primitive> {
    let primitive = match op {
        FloatOp::Rcp => Primitive::RcpEstimate,
        FloatOp::Rsqrt => Primitive::RsqrtEstimate,
        FloatOp::FastSqrt => Primitive::SqrtEstimate,
        FloatOp::Exp2 => Primitive::Exp2Estimate,
        FloatOp::Log2 => Primitive::Log2Estimate,
        _ => return None,
    };
    (x.format == Format::F32 && x.has_primitive(primitive)).then_some(primitive)
}

/// `op` with denormals flushed, if the target has that within 1 ULP.
pub fn flushing_estimate(op: FloatOp, x: Float<'_>) -> Option<Float<'_>> {
    x.try_primitive(estimate_of(op, x)?)
}

/// An estimate, for which a denormal is scaled by `2^before` and its result by `2^after`.
fn on_normal(op: FloatOp, x: Float<'_>, before: i32, after: i32) -> Option<Float<'_>> {
    let estimate = estimate_of(op, x)?;
    let tiny = x.is_below_normal();
    Some(x.scale_if(tiny, before).try_primitive(estimate)?.scale_if(tiny, after))
}

fn quotient<'e>(a: Float<'e>, b: Float<'e>) -> Float<'e> {
    let format = a.format;
    let reciprocal =
        b.bits.as_const().map(|_| b.constant(1.0) / b).and_then(|reciprocal| reciprocal.bits.as_const());
    let normal =
        |bits: &u64| (format.smallest_normal()..format.infinity()).contains(&(bits & !format.sign_bit()));
    if let Some(bits) = reciprocal.filter(normal) {
        return a * to_f64(format, bits);
    }
    let splits = [Primitive::Mantissa, Primitive::Exponent, Primitive::Scale]
        .into_iter()
        .all(|op| a.has_primitive(op));
    let Some(estimate) = estimate_of(FloatOp::Rcp, b).filter(|_| splits) else { return a / b };
    let mantissa = |x: Float<'e>| x.primitive(Primitive::Mantissa, &[]).float(format);
    let exponent = |x: Float<'e>| x.primitive(Primitive::Exponent, &[]);
    let inverse = mantissa(b).primitive(estimate, &[]).float(format);
    if a.bits.as_const() == Some(format.one()) {
        inverse.scale(-exponent(b))
    } else {
        (mantissa(a) * inverse).scale(exponent(a) - exponent(b))
    }
}

/// `1 / sqrt(x)` to at least 8 bits for `f` and 23 for `df`, and right for zeros, infinities and NaNs.
fn rough_reciprocal_root(x: Float<'_>) -> Float<'_> {
    let rough = if x.format == Format::F32 { Primitive::RsqrtSeed } else { Primitive::RsqrtEstimate };
    x.try_primitive(rough).unwrap_or_else(|| x.constant(1.0) / x.unary(FloatOp::Sqrt))
}

fn reciprocal_root(x: Float<'_>) -> Float<'_> {
    let rough = rough_reciprocal_root(x);
    let root = x * rough;
    // `1 - x * rough^2`, with the part of `root` that rounding lost.
    let error = (-x.fma(rough, -root)).fma(rough, (-root).fma(rough, 1.0));
    root.is_nan().select_float(rough, (rough * error).fma(error.polynomial(&RSQRT), rough))
}

fn exp2(x: Float<'_>) -> Float<'_> {
    if let Some(estimate) = estimate_of(FloatOp::Exp2, x) {
        let tiny = x.below(-126.0);
        let raised = x + tiny.select_float(x.constant(64.0), 0.0);
        return raised.primitive(estimate, &[]).float(x.format).scale_if(tiny, -64);
    }
    let x = x.binary(FloatOp::MaxNan, -160.0).binary(FloatOp::MinNan, 160.0);
    let whole = x.round(Rounding::NearestEven);
    (x - whole).polynomial(&EXP2).scale(whole.to_int(Sign::Signed, Type::I32))
}

fn log2(x: Float<'_>) -> Float<'_> {
    const THREE_QUARTERS: u64 = 0.75f32.to_bits() as u64;
    let format = x.format;
    let tiny = x.is_below_normal();
    let normal = x.scale_if(tiny, 32);
    let raised_by = tiny.select_float(x.constant(32.0), 0.0);
    if let Some(estimate) = flushing_estimate(FloatOp::Log2, normal) {
        return estimate - raised_by;
    }
    let exponent = (normal.bits - THREE_QUARTERS).shift_signed(23);
    let r = normal.map(|bits| bits - (exponent << 23)) - 1.0;
    let result = r.fma(r.polynomial(&LOG2), exponent.to_float(Sign::Signed, format) - raised_by);
    let ordinary = (x.bits - 1).compare(Condition::ULt, format.infinity() - 1);
    // Minus infinity for zero, infinity for infinity, and NaN for the rest.
    ordinary.select_float(result, x - rough_reciprocal_root(x).magnitude())
}

fn tanh(x: Float<'_>) -> Float<'_> {
    let size = x.magnitude();
    let square = x * x;
    let near_zero = size.fma(square * square.polynomial(&TANH), size);
    let apply = |op, x| flushing_estimate(op, x).unwrap_or_else(|| Float::unary(x, op));
    let growth = apply(FloatOp::Exp2, size * (2.0 * LOG2_E));
    let far = apply(FloatOp::Rcp, growth + 1.0).fma(-2.0, 1.0);
    size.below(1.0).select_float(near_zero, far).map(|bits| bits | x.sign())
}
