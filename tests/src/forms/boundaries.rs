//! The inputs on which a conversion can go wrong: for every exponent, the significands at and beside each
//! place where rounding changes its mind.

use pisac_frontend::{Form, Kind, Operand};
use pisac_ir::{Format, Type};

/// The inputs for a conversion from 32 or 64 bits. Any other form has none.
pub(super) fn inputs(form: &Form) -> Option<Vec<u64>> {
    let [Operand { kind: Kind::Value(to), .. }, Operand { kind: Kind::Value(from), .. }, ..] =
        form.operands[..]
    else {
        return None;
    };
    let is_conversion = matches!(form.name, "f2i" | "fext" | "frnd" | "ftrunc" | "ftrunc2" | "i2f");
    if !is_conversion || from.element() < Type::I32 {
        return None;
    }
    let narrower = to.format().filter(|_| form.name != "frnd");
    Some(match from.format() {
        Some(format) => floats(format, narrower),
        None => integers(from.element(), narrower?),
    })
}

/// Significands of `width` bits, of which rounding drops the lowest `dropped`. What is kept is even, odd or
/// about to carry, and what is dropped is nothing, a tie, or next to either.
fn significands(width: u32, dropped: u32) -> Vec<u64> {
    let ones = |bits: u32| (1u64 << bits) - 1;
    let dropped = dropped.min(width);
    let half = 1u64 << dropped >> 1;
    let mut all = Vec::new();
    for kept in [0, 1, u64::MAX - 1, u64::MAX] {
        for rest in [0, 1, half.wrapping_sub(1), half, half + 1, u64::MAX] {
            all.push((kept << dropped | rest & ones(dropped)) & ones(width));
        }
    }
    all.sort_unstable();
    all.dedup();
    all
}

/// To a float of another format, or else to a whole number.
fn floats(from: Format, to: Option<Format>) -> Vec<u64> {
    let width = from.fraction_bits();
    let mut inputs = Vec::new();
    for field in 0..=from.infinity() >> width {
        let exponent = (field as i32).max(1) - from.bias();
        // A result that is denormal keeps fewer bits.
        let kept = to.map_or(exponent, |to| to.fraction_bits() as i32 - (1 - to.bias() - exponent).max(0));
        let dropped = (width as i32 - kept).max(0) as u32;
        let mut fractions = significands(width, dropped);
        // Each leading bit of a denormal is an exponent of its own.
        fractions.extend((0..width).filter(|_| field == 0).map(|bit| 1 << bit));
        for fraction in fractions {
            inputs.extend([0, from.sign_bit()].map(|sign| sign | field << width | fraction));
        }
    }
    inputs
}

fn integers(from: Type, to: Format) -> Vec<u64> {
    let mut inputs = vec![0];
    for leading in 0..from.bits() {
        for rest in significands(leading, leading.saturating_sub(to.fraction_bits())) {
            let magnitude = 1 << leading | rest;
            inputs.extend([magnitude, magnitude.wrapping_neg() & from.mask()]);
        }
    }
    inputs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_and_their_neighbours_are_among_the_inputs() {
        let forms = pisac_frontend::forms();
        let float = |value: f32| u64::from(value.to_bits());
        for (mnemonic, ties) in [
            ("ftrunc.hf.f", vec![float(65520.0), float(-1.0 - 1.0 / 2048.0), float(1.5 / 16_777_216.0)]),
            ("ftrunc.f.df", vec![(1.0 + f64::from(f32::EPSILON) / 2.0).to_bits()]),
            ("f2i.s8.f", vec![float(127.5), float(-128.5), float(2.5)]),
            ("frnd.re.df", vec![4_503_599_627_370_495.5f64.to_bits()]),
            ("i2f.f.s64", vec![(1 << 40) + (1 << 16), -(1 << 24 | 1i64) as u64]),
        ] {
            let form = forms.iter().find(|form| form.mnemonic == mnemonic).unwrap();
            let inputs = inputs(form).unwrap();
            for tie in ties {
                assert!(
                    [tie - 1, tie, tie + 1].iter().all(|input| inputs.contains(input)),
                    "{mnemonic}: {tie:#x}"
                );
            }
        }
    }
}
