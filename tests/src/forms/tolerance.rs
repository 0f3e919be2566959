//! How far a target's float result may be from the interpreter's.

use pisac_frontend::Form;
use pisac_ir::Format;
use pisac_ir::eval::to_f64;

fn has(form: &Form, qualifier: &str) -> bool {
    form.mnemonic.split('.').any(|word| word == qualifier)
}

/// The error bound of an approximate form.
pub(super) fn allowed_ulps(form: &Form) -> Option<f64> {
    match form.name {
        "fsin" | "fcos" | "fexp2" | "ftanh" => Some(2.0),
        "flog2" | "frcp" | "frsqrt" => Some(1.0),
        "fdiv" | "fsqrt" if !has(form, "fast") => None,
        "fdiv" | "fsqrt" if has(form, "df") => Some(2.0),
        "fdiv" => Some(if has(form, "f") { 2.5 } else { 0.5 }),
        "fsqrt" => Some(1.0),
        _ => None,
    }
}

pub(super) fn accepts(form: &Form, format: Format, actual: u64, expected: u64) -> bool {
    if format.is_nan(expected) || format.is_nan(actual) {
        let must_match = match form.name {
            "fneg" | "sel" => u64::MAX,
            "fabs" => format.sign_bit() | format.quiet_bit(),
            "fmin" | "fmax" | "fred" => format.quiet_bit(),
            _ => 0,
        };
        return format.is_nan(expected) && format.is_nan(actual) && (actual ^ expected) & must_match == 0;
    }
    let Some(ulps) = allowed_ulps(form) else { return actual == expected };
    let magnitude = |bits: u64| bits & !format.sign_bit();
    let (low, high) =
        (magnitude(actual).min(magnitude(expected)), magnitude(actual).max(magnitude(expected)));
    let [x, y] = [actual, expected].map(|bits| to_f64(format, bits));
    if form.name == "flog2" && y != 0.0 && y.abs() <= 1.0 && (x - y).abs() <= 1.25 * f64::from(f32::EPSILON) {
        return true;
    }
    // A flushed result stands for the largest denormal.
    let low = if has(form, "ftz") && low == 0 && high >= format.smallest_normal() {
        format.smallest_normal() - 1
    } else {
        low
    };
    // Steps count half below the binade of the expected value.
    let binade = magnitude(expected) & format.infinity();
    let halved = if binade > format.smallest_normal() { binade.saturating_sub(low) } else { 0 };
    let distance = (high - low) as f64 - halved as f64 / 2.0;
    // The interpreter's own result is up to half a step from the exact one.
    (actual ^ expected) & format.sign_bit() == 0 && distance < ulps + 0.5
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_are_tight() {
        let forms = pisac_frontend::forms();
        let check = |mnemonic: &str, actual, expected| {
            accepts(
                forms.iter().find(|form| form.mnemonic == mnemonic).unwrap(),
                Format::F32,
                actual,
                expected,
            )
        };
        assert!(check("fsin.f", 0x3f00_0012, 0x3f00_0010) && !check("fsin.f", 0x3f00_0013, 0x3f00_0010));
        assert!(check("frcp.f", 0x3f7f_fffe, 0x3f80_0000) && !check("frcp.f", 0x3f7f_fffd, 0x3f80_0000));
        assert!(!check("fsin.f", 0x8000_0000, 0) && !check("fadd.f", 0x3f00_0011, 0x3f00_0010));
        assert!(check("fadd.f", 0xffc0_0001, 0x7fc0_0000) && !check("fadd.f", 0x7f80_0000, 0x7fc0_0000));
    }
}
