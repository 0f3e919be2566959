//! The hardware steps that back ends build float operations from.

use super::float;
use super::rounding::Finite;
use crate::{Denormals, FloatMode, FloatOp, Format, Primitive, Rounding, Type};

pub(super) fn apply(op: Primitive, format: Format, args: &[u64]) -> u64 {
    let a = args[0];
    let ieee = FloatMode::ieee(format);
    let number = Finite::decode(format, a).filter(|x| x.significand != 0);
    let scaled = |by: i32| match number {
        Some(x) => Finite { exponent: x.exponent + by, ..x }.round(format, Rounding::NearestEven),
        None if format.is_nan(a) => a | format.quiet_bit(),
        None => a,
    };
    let exponent = number.map_or(0, |x| x.top_exponent() + 1);
    let signals = |&bits: &u64| format.is_nan(bits) && bits & format.quiet_bit() == 0;
    let estimate = |op| {
        let denormals = if format == Format::F32 { Denormals::Flush } else { Denormals::Keep };
        float::apply(op, FloatMode { denormals, ..ieee }, args)
    };
    match op {
        Primitive::Magnitude => a & !format.sign_bit(),
        Primitive::MinNum | Primitive::MaxNum => match args.iter().copied().find(signals) {
            Some(nan) => nan | format.quiet_bit(),
            None if op == Primitive::MinNum => float::apply(FloatOp::Min, ieee, args),
            None => float::apply(FloatOp::Max, ieee, args),
        },
        Primitive::Scale => scaled(Type::I32.signed(args[1]).clamp(-1 << 12, 1 << 12) as i32),
        Primitive::Mantissa => scaled(-exponent),
        Primitive::Exponent => exponent as u64,
        Primitive::NarrowToOdd => {
            let [inward, down, up] = [Rounding::Zero, Rounding::Down, Rounding::Up]
                .map(|rounding| float::convert(format, Format::F32, rounding, a));
            inward | u64::from(down != up)
        }
        Primitive::RsqrtSeed => float::apply(FloatOp::Rsqrt, ieee, args),
        Primitive::RcpEstimate => estimate(FloatOp::Rcp),
        Primitive::RsqrtEstimate => estimate(FloatOp::Rsqrt),
        Primitive::SqrtEstimate => estimate(FloatOp::Sqrt),
        Primitive::Exp2Estimate => estimate(FloatOp::Exp2),
        Primitive::Log2Estimate => estimate(FloatOp::Log2),
    }
}
