//! Conversions to and from floats.

use super::{F16, F32, F64, I16, I32, Table, Type, U16, U32};
use crate::float::Format::{Brain, Double, Half, Single};
use crate::float::{Format, Rounding};

pub fn define(table: &mut Table) {
    for (format, integer) in
        [(Half, U16), (Half, I16), (Single, U32), (Single, I32), (Double, U32), (Double, I32)]
    {
        let (float_name, integer_name) = (format.suffix(), integer.suffix());
        table.contextual(
            &format!("v_cvt_{float_name}_{integer_name}"),
            Type::Float(format),
            &[integer],
            move |context, [a, ..]| context.mode.write(format, a as i64 as f64),
        );
        to_integer(table, &format!("v_cvt_{integer_name}_{float_name}"), format, integer, f64::trunc);
    }
    to_integer(table, "v_cvt_floor_i32_f32", Single, I32, f64::floor);
    to_integer(table, "v_cvt_nearest_i32_f32", Single, I32, |x| (x + 0.5).floor());
    for (to, from) in [(Half, Single), (Single, Half), (Double, Single), (Single, Brain)] {
        let name = format!("v_cvt_{}_{}", to.suffix(), from.suffix());
        table.contextual(&name, Type::Float(to), &[Type::Float(from)], move |context, [a, ..]| {
            context.mode.write(to, context.mode.read(from, a))
        });
    }
    // LLVM sets the `f64` rounding field to direct this conversion.
    table.contextual("v_cvt_f32_f64", F32, &[F64], |context, [a, ..]| {
        let mode = context.mode;
        mode.flush_result(Single, Single.encode(mode.read(Double, a), mode.rounding(Double)))
    });
    table.contextual("s_cvt_hi_f32_f16", F32, &[U32], |context, [a, ..]| {
        context.mode.write(Single, context.mode.read(Half, a >> 16))
    });
    for byte in 0..4 {
        table.plain(&format!("v_cvt_f32_ubyte{byte}"), F32, &[U32], move |[a, ..]| {
            f32::from((a >> (8 * byte)) as u8).to_bits().into()
        });
    }
    packed(table);
}

/// The result saturates, and a NaN gives zero.
fn to_integer(table: &mut Table, name: &str, format: Format, integer: Type, round: fn(f64) -> f64) {
    table.contextual(name, integer, &[Type::Float(format)], move |context, [a, ..]| {
        integer.saturate((round(context.mode.read(format, a)) as i64).into())
    });
}

fn packed(table: &mut Table) {
    let narrowings =
        [("rtz_f16", Half, Some(Rounding::TowardZero)), ("f16", Half, None), ("bf16", Brain, None)];
    for (name, format, rounding) in narrowings {
        table.contextual(&format!("v_cvt_pk_{name}_f32"), U32, &[F32; 2], move |context, [a, b, _]| {
            let mode = context.mode;
            let rounding = rounding.unwrap_or(mode.rounding(format));
            let [a, b] = [a, b]
                .map(|bits| mode.flush_result(format, format.encode(mode.read(Single, bits), rounding)));
            a | b << 16
        });
    }
    let mut pair = |name: &str, source: Type, integer: Type, round: fn(f64) -> f64| {
        let format = if source == F16 { Half } else { Single };
        table.contextual(
            &format!("v_cvt_pk_{name}_{}", format.suffix()),
            U32,
            &[source; 2],
            move |context, [a, b, _]| {
                let [a, b] =
                    [a, b].map(|bits| integer.saturate(round(context.mode.read(format, bits)) as i128));
                a & 0xffff | b << 16
            },
        );
    };
    pair("i16", F32, I16, f64::trunc);
    pair("u16", F32, U16, f64::trunc);
    for source in [F16, F32] {
        pair("norm_i16", source, I16, |x| (x.clamp(-1.0, 1.0) * 32767.0).round_ties_even());
        pair("norm_u16", source, U16, |x| (x * 65535.0).round_ties_even());
    }
}
