//! The three instructions around a Newton iteration that make it a correctly rounded division.
//!
//! The published pseudocode is inconsistent here: it scales a huge denominator up, and has `v_div_fmas` undo
//! every scaling by one factor. These are the only readings under which LLVM's sequence divides.

use super::float::product;
use super::{Table, Type};
use crate::float::{DEFAULT_NAN, Format, Mode, propagated_nan};

pub fn define(table: &mut Table) {
    for (format, step) in [(Format::Single, 64), (Format::Double, 128)] {
        let (ty, suffix) = (Type::Float(format), format.suffix());
        table.flagged(&format!("v_div_scale_{suffix}"), Some(ty), &[ty; 3], move |_, x| {
            scale(format, step, x)
        });
        table
            .contextual(&format!("v_div_fmas_{suffix}"), ty, &[ty; 3], move |context, x| {
                let inputs = x.map(|bits| format.decode(bits));
                let undo = if inputs[2].abs() >= 1.0 { step } else { -step };
                context.mode.fused(format, inputs, if context.flag { undo } else { 0 })
            })
            .reads_flag = true;
    }
    for format in [Format::Half, Format::Single, Format::Double] {
        let ty = Type::Float(format);
        table.contextual(&format!("v_div_fixup_{}", format.suffix()), ty, &[ty; 3], move |context, x| {
            fix_up(context.mode, format, x)
        });
    }
}

/// Scales `x`, one of the two operands, away from the ends of the range. The flag says that the quotient changes.
fn scale(format: Format, step: i32, bits: [u64; 3]) -> (u64, bool) {
    let [x, denominator, numerator] = bits.map(|bits| format.decode(bits));
    let [_, below, above] = bits.map(|bits| format.biased_exponent(bits));
    let (widest_gap, least_exponent) = if format == Format::Single { (96, 23) } else { (768, 53) };
    let tiny = format.smallest_normal();
    let huge_denominator = denominator.abs() > 1.0 / tiny;
    let tiny_quotient = (numerator / denominator).abs() < tiny;
    let only = |operand: f64, step: i32| (if x == operand { step } else { 0 }, true);
    let (exponent, flag) = match () {
        () if numerator == 0.0 || denominator == 0.0 => return (Mode(0).write(format, DEFAULT_NAN), false),
        () if above - below >= widest_gap => only(denominator, step),
        () if below == 0 => (step, false),
        () if huge_denominator && tiny_quotient => only(denominator, -step),
        () if huge_denominator => (-step, false),
        () if tiny_quotient => only(numerator, step),
        () if above <= least_exponent => (step, false),
        () => (0, false),
    };
    (format.fused(product(x, 1.0), exponent, crate::float::Rounding::NearestEven), flag)
}

fn fix_up(mode: Mode, format: Format, bits: [u64; 3]) -> u64 {
    let [quotient, denominator, numerator] = bits.map(|bits| mode.read(format, bits));
    let [_, below, above] = bits.map(|bits| format.biased_exponent(bits));
    let sign = if numerator.is_sign_negative() == denominator.is_sign_negative() { 1.0 } else { -1.0 };
    let out_of_range = |exponent| mode.fused(format, product(sign, 1.0), exponent);
    if [numerator, denominator].iter().any(|x| *x == 0.0 || !x.is_finite()) {
        let special = numerator / denominator;
        return mode.write(
            format,
            if special.is_nan() { propagated_nan(&[numerator, denominator]) } else { special },
        );
    }
    match format {
        Format::Half => mode.write(format, quotient.copysign(sign)),
        _ if above - below < -(format.bias() + format.fraction_bits() as i32) => out_of_range(-4096),
        _ if !quotient.is_finite() => out_of_range(4096),
        _ => mode.write(format, quotient.copysign(sign)),
    }
}
