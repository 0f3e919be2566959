//! Float operations: flushing, the exact operations, and the way to all others.

use pisac_ir::{Denormals, FloatCondition, FloatMode, FloatOp, Format, Primitive, Rounding};
use smallvec::SmallVec;

use super::operands::{Bits, Float};
use super::{approximate, rounding};

pub fn expand<'e>(op: FloatOp, mode: FloatMode, args: &[Float<'e>]) -> Option<Float<'e>> {
    use FloatOp::*;
    let (a, format) = (args[0], mode.format);
    Some(match op {
        _ if mode.denormals == Denormals::Flush => flushing(op, mode.rounding, args),
        _ if op.is_approximate() => approximate::expand(op, args)?,
        Add | Sub | Mul | Fma | Div | Sqrt => rounding::expand(op, mode.rounding, args)?,
        Neg => a.map(|bits| bits ^ format.sign_bit()),
        Abs => quiet(a).magnitude(),
        Flush if a.is_narrow() => a.map(|bits| (bits & format.infinity()).equals(0).select(a.sign(), bits)),
        Flush => a.map(|bits| a.magnitude().is_below_normal().select(a.sign(), bits)),
        ClampFinite => a.map(|bits| bits - a.is_infinite().unsigned(bits.ty())),
        _ if a.is_narrow() => through_single(op, mode.rounding, args),
        Round if mode.rounding == Rounding::NearestAway => {
            // Adding a whole half would round the float just below it up.
            let almost_half = a.constant(0.5).map(|bits| (bits - 1) | a.sign());
            (a + almost_half).round(Rounding::Zero)
        }
        Fract => {
            let floor = a.round(Rounding::Down);
            let nearest = a - floor;
            nearest.map(|bits| bits - (nearest + floor).above(a).unsigned(bits.ty()))
        }
        Saturate => a.binary(Max, 0.0).binary(Min, 1.0),
        Min => quiet(a).primitive(Primitive::MinNum, &[quiet(args[1]).bits]).float(format),
        Max => quiet(a).primitive(Primitive::MaxNum, &[quiet(args[1]).bits]).float(format),
        MinNan | MaxNan => {
            let b = args[1];
            let (ignoring, primitive) =
                if op == MinNan { (Min, Primitive::MinNum) } else { (Max, Primitive::MaxNum) };
            let number = match a.has_primitive(primitive) {
                true => a.primitive(primitive, &[b.bits]).float(format),
                false => a.binary(ignoring, b),
            };
            a.compare(FloatCondition::Unordered, b).select_float(a + b, number)
        }
        _ => return None,
    })
}

pub fn compare<'e>(condition: FloatCondition, a: Float<'e>, b: Float<'e>) -> Option<Bits<'e>> {
    a.is_narrow().then(|| a.to(Format::F32).compare(condition, b.to(Format::F32)))
}

fn flushing<'e>(op: FloatOp, rounding: Rounding, args: &[Float<'e>]) -> Float<'e> {
    use FloatOp::*;
    if let Some(estimate) = approximate::flushing_estimate(op, args[0]) {
        return estimate;
    }
    let flushed = &args[0].bits.emitter.flushed;
    let flush = |&x: &Float<'e>| {
        let already = flushed.borrow().contains(&(x.bits.value, x.format));
        if already { x } else { x.unary(Flush) }
    };
    let args: SmallVec<[Float; 3]> = args.iter().map(flush).collect();
    let result = Float::apply(op, rounding, &args);
    let may_underflow = matches!(op, Add | Sub | Mul | Fma | Div | FastDiv | Rcp | Exp2 | Sin | Cos | Tanh);
    let result = if may_underflow { result.unary(Flush) } else { result };
    flushed.borrow_mut().insert((result.bits.value, result.format));
    result
}

fn quiet(x: Float<'_>) -> Float<'_> {
    if x.is_narrow() {
        x.map(|bits| x.is_nan().select(bits | x.format.quiet_bit(), bits))
    } else if x.bits.emitter.is_quiet(x.bits.value) {
        x
    } else if x.has_primitive(Primitive::MaxNum) {
        x.primitive(Primitive::MaxNum, &[x.bits]).float(x.format)
    } else {
        x * 1.0
    }
}

/// All results but those of `Fract` fit the narrow format exactly.
fn through_single<'e>(op: FloatOp, rounding: Rounding, args: &[Float<'e>]) -> Float<'e> {
    let format = args[0].format;
    let args: SmallVec<[Float; 2]> = args.iter().map(|arg| arg.to(Format::F32)).collect();
    let result = Float::apply(op, rounding, &args);
    match (op, format) {
        (FloatOp::Fract, _) => result.rounded_to(format, Rounding::Down),
        (_, Format::Bf16) => result.bits.high().float(format),
        _ => result.to(format),
    }
}
