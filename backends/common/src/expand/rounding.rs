//! Correctly rounded arithmetic in the formats and modes that hardware leaves out.

use pisac_ir::{BinaryOp, Condition, FloatCondition, FloatOp, Format, Primitive, Rounding, Type, UnaryOp};
use smallvec::SmallVec;

use super::integer::negate_where;
use super::operands::{Bits, Float};

/// One of `Add`, `Sub`, `Mul`, `Fma`, `Div` and `Sqrt`.
pub fn expand<'e>(op: FloatOp, rounding: Rounding, args: &[Float<'e>]) -> Option<Float<'e>> {
    use {FloatOp::*, Rounding::*};
    let a = args[0];
    Some(match (op, rounding) {
        (Fma, NearestEven) if a.format == Format::Bf16 => bfloat_fma(a, args[1], args[2]),
        (Fma, NearestEven) if a.format == Format::F16 => through(Format::F64, op, rounding, args),
        _ if a.is_narrow() => through(Format::F32, op, rounding, args),
        (Sub, _) => Float::apply(Add, rounding, &[a, -args[1]]),
        (Sqrt, NearestEven) => square_root(a)?,
        // No square root lies halfway between two floats.
        (Sqrt, NearestAway) => a.unary(Sqrt),
        (Sqrt, _) => {
            let root = a.unary(Sqrt);
            directed_quotient(root, a, root, rounding)
        }
        (Div, NearestAway) => quotient_ties_away(a, args[1]),
        (Div, Down | Up | Zero) => directed_quotient(a / args[1], a, args[1], rounding),
        (_, NearestAway) if a.format == Format::F32 => through(Format::F64, op, rounding, args),
        (Add, NearestAway) => sum_ties_away(a, args[1]),
        (_, NearestAway) => product_ties_away(op, args),
        _ => return None,
    })
}

/// Computes in a format with over twice the precision. Rounding twice is then harmless: in one
/// direction always, and to nearest unless the operation is fused.
fn through<'e>(wide: Format, op: FloatOp, rounding: Rounding, args: &[Float<'e>]) -> Float<'e> {
    let format = args[0].format;
    let first = match (op, rounding) {
        (FloatOp::Fma, Rounding::NearestAway) => Rounding::Zero,
        (_, Rounding::NearestAway) => Rounding::NearestEven,
        // The product is exact.
        (FloatOp::Mul, _) if format == Format::F16 => Rounding::NearestEven,
        _ => rounding,
    };
    let args: SmallVec<[Float; 3]> = args.iter().map(|arg| arg.to(wide)).collect();
    Float::apply(op, first, &args).rounded_to(format, rounding)
}

/// Rounding twice goes wrong only where the product is a tie and `c` is too small to show in `f`.
/// One step toward `c` then breaks the tie.
fn bfloat_fma<'e>(a: Float<'e>, b: Float<'e>, c: Float<'e>) -> Float<'e> {
    let [a, b, c] = [a, b, c].map(|x| x.to(Format::F32));
    let sum = a.fma(b, c);
    let absorbed = a.fma(b, -sum).equals(0.0) & c.compare(FloatCondition::Ne, 0.0);
    let step = (sum.bits ^ c.bits).sign_mask() | 1;
    sum.map(|bits| absorbed.select(bits + step, bits)).to(Format::Bf16)
}

/// Turns a nearest result into a directed one, given whether its magnitude is above or below the exact one.
pub fn redirect<'e>(nearest: Float<'e>, rounding: Rounding, above: Bits<'e>, below: Bits<'e>) -> Float<'e> {
    nearest.map(|bits| {
        let inward = bits - above.unsigned(bits.ty());
        let outward = || bits + below.unsigned(bits.ty());
        match rounding {
            Rounding::Down => bits.is_negative().select(outward(), inward),
            Rounding::Up => bits.is_negative().select(inward, outward()),
            _ => inward,
        }
    })
}

/// Whether `a * b + c` is below zero, however little: a result that underflows keeps its sign.
fn is_negative<'e>(a: Float<'e>, b: Float<'e>, c: Float<'e>) -> Bits<'e> {
    a.fma(b, c).bits.compare(Condition::SLe, a.format.sign_bit() | a.format.infinity())
}

fn directed_quotient<'e>(nearest: Float<'e>, a: Float<'e>, b: Float<'e>, rounding: Rounding) -> Float<'e> {
    let [quotient, a, b] = [nearest, a, b].map(Float::magnitude);
    redirect(nearest, rounding, is_negative(-quotient, b, a), is_negative(quotient, b, -a))
}

/// Only a denormal quotient can be a tie, and twice that tie is a float.
fn quotient_ties_away<'e>(a: Float<'e>, b: Float<'e>) -> Float<'e> {
    let nearest = a / b;
    let [quotient, a, b] = [nearest, a, b].map(Float::magnitude);
    let twice_tie = quotient.map(|bits| (bits << 1) | 1);
    let reached = (-twice_tie).fma(b, a + a).bits.compare(Condition::ULt, a.format.infinity());
    nearest.map(|bits| bits + (reached & quotient.is_below_normal()).unsigned(bits.ty()))
}

/// The error of a sum is a float. At a tie that went inward, it is half the next step outward.
fn sum_ties_away<'e>(a: Float<'e>, b: Float<'e>) -> Float<'e> {
    let sum = a + b;
    let error = a.magnitude().below(b.magnitude()).select_float(a - (sum - b), b - (sum - a));
    let next = sum.map(|bits| bits + 1);
    (next - sum).equals(error + error).select_float(next, sum)
}

/// A number that is not zero, as `odd * 2^exponent`. Zero gets an exponent above all others.
#[derive(Clone, Copy)]
struct Factored<'e> {
    /// Signed, and modulo `2^64`.
    odd: Bits<'e>,
    exponent: Bits<'e>,
}

impl<'e> Factored<'e> {
    fn new(multiple: Bits<'e>, exponent: Bits<'e>) -> Self {
        let [low, high] = multiple.halves().map(|half| half.unary(UnaryOp::FirstBitLow));
        let zeros = low.binary(BinaryOp::UMin, high | 32).binary(BinaryOp::UMin, 1 << 16);
        Self { odd: multiple.shift_signed(zeros), exponent: exponent + zeros }
    }

    fn of_double(x: Float<'e>) -> Self {
        let scale = scale_of_double(x);
        let significand = x.magnitude().bits - (scale.unsigned(Type::I64) << 52);
        Self::new(negate_where(x.bits.sign_mask(), significand), scale - LEAST_DOUBLE)
    }
}

/// The smallest `df` is two to the power of minus this.
const LEAST_DOUBLE: u64 = 1074;

/// The number of times that the last place of `x` is a doubling of the smallest `df`.
fn scale_of_double(x: Float<'_>) -> Bits<'_> {
    ((x.bits.high() >> 20) & 0x7ff).binary(BinaryOp::UMax, 1) - 1
}

/// A result is a tie when its lowest set bit is half of the last place, and the lowest set bit of
/// a product or a sum needs only the low bits of the operands.
fn product_ties_away<'e>(op: FloatOp, args: &[Float<'e>]) -> Float<'e> {
    let [a, b] = [args[0], args[1]].map(Factored::of_double);
    let mut lowest = a.exponent + b.exponent;
    if let Some(&c) = args.get(2) {
        let c = Factored::of_double(c);
        let aligned = Factored::new(a.odd * b.odd + c.odd, lowest);
        lowest =
            lowest.equals(c.exponent).select(aligned.exponent, lowest.binary(BinaryOp::SMin, c.exponent));
    }
    let inward = Float::apply(op, Rounding::Zero, args);
    let tie =
        lowest.equals(scale_of_double(inward) - (LEAST_DOUBLE + 1)) & inward.magnitude().below(f64::INFINITY);
    tie.select_float(inward.map(|bits| bits + 1), Float::apply(op, Rounding::NearestEven, args))
}

/// Gets within one step of the root, then applies Tuckerman's test: `s` is the nearest root of `x`
/// when `s * previous(s) < x <= s * next(s)`.
fn square_root(x: Float<'_>) -> Option<Float<'_>> {
    // Below this, the residuals would underflow.
    let (threshold, power) = if x.format == Format::F32 { (-96, 32) } else { (-767, 256) };
    let tiny = x.below(2f64.powi(threshold));
    let x = x.scale_if(tiny, power);
    let close = match x.format {
        Format::F32 => x.try_primitive(Primitive::SqrtEstimate)?,
        _ => root_from_reciprocal(x, x.try_primitive(Primitive::RsqrtEstimate)?),
    };
    let [previous, next] = [u64::MAX, 1].map(|step| close.map(|bits| bits + step));
    let lowered = (-previous).fma(close, x).compare(FloatCondition::Le, 0.0).select_float(previous, close);
    Some((-next).fma(close, x).above(0.0).select_float(next, lowered).scale_if(tiny, -power / 2))
}

/// A Goldschmidt step and a Newton step, which take 23 good bits to over 80.
fn root_from_reciprocal<'e>(x: Float<'e>, estimate: Float<'e>) -> Float<'e> {
    let (root, half_inverse) = (x * estimate, estimate * 0.5);
    let error = (-half_inverse).fma(root, 0.5);
    let (root, half_inverse) = (root.fma(error, root), half_inverse.fma(error, half_inverse));
    let zero_or_infinite = (x + x).equals(x) & x.above(f64::NEG_INFINITY);
    zero_or_infinite.select_float(x, (-root).fma(root, x).fma(half_inverse, root))
}
