//! Random operands that favour the places where arithmetic goes wrong.

use fastrand::Rng;
use pisac_ir::eval::from_f64;
use pisac_ir::{Format, Type};

pub(crate) fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

pub(crate) fn integer(rng: &mut Rng, ty: Type) -> u64 {
    let power = 1u64 << rng.u32(..ty.bits());
    let bits = match rng.u8(..10) {
        0 => pick(rng, &[0, 1, u64::MAX, ty.sign_bit(), ty.sign_bit() - 1]),
        1 => rng.u64(..70),
        2 => rng.i64(-17..17) as u64,
        3 => power.wrapping_add_signed(rng.i64(-1..=1)),
        4 => power.wrapping_neg().wrapping_add_signed(rng.i64(-1..=1)),
        // Few digits and a far-off last bit, which is just beside a tie when it becomes a float.
        5 => (rng.u64(..) << pick(rng, &[55, 52, 39, 10]) >> (64 - ty.bits()) >> rng.u32(..4)) | rng.u64(..2),
        6 => rng.u64(..) >> rng.u32(..64),
        _ => rng.u64(..),
    };
    bits & ty.mask()
}

fn float(rng: &mut Rng, format: Format) -> u64 {
    let (normal, infinity) = (format.smallest_normal(), format.infinity());
    let nudged = |rng: &mut Rng, bits: u64| bits.saturating_add_signed(rng.i64(-1..=1)).min(infinity);
    // Ends early, so that it is exact or a tie in a narrower format.
    let kept = pick(rng, &[0, 1, 3, 8, 11, 24]).min(format.fraction_bits());
    let short_fraction = rng.u64(..1 << kept) << (format.fraction_bits() - kept);
    let scaled = |exponent: i32| {
        (((format.bias() + exponent).max(0) as u64) << format.fraction_bits()) + short_fraction
    };
    let magnitude = match rng.u8(..12) {
        0 => pick(rng, &[0, 0, format.one(), infinity, infinity + 1, infinity | format.quiet_bit()]),
        1 => {
            let edge = pick(rng, &[1, normal, format.one(), infinity - 1]);
            nudged(rng, edge)
        }
        2 => rng.u64(..2 * normal) >> rng.u32(..3),
        3 => from_f64(format, f64::from(rng.u8(..40)) / 4.0),
        4 | 5 => {
            // The ends of the narrower formats, and of the integer types.
            let edge = pick(rng, &[-149, -133, -126, -24, -14, 7, 15, 23, 31, 52, 63, 127]) + rng.i32(-1..=1);
            nudged(rng, scaled(edge))
        }
        6 => {
            let near_one = scaled(rng.i32(-12..12));
            nudged(rng, near_one)
        }
        7..=9 => scaled(rng.i32(-6..8)) | rng.u64(..normal),
        _ => rng.u64(..format.sign_bit()),
    };
    magnitude | if rng.bool() { format.sign_bit() } else { 0 }
}

/// A float of `format`, or else an integer.
pub(crate) fn operand(rng: &mut Rng, ty: Type, format: Option<Format>) -> u64 {
    match format {
        Some(format) => float(rng, format),
        None => integer(rng, ty),
    }
}

/// Bytes that are of interest whether they are read as integers or as floats, of any width.
pub(crate) fn noise(seed: u64, size: usize) -> Vec<u8> {
    let rng = &mut Rng::with_seed(seed);
    let mut bytes = Vec::with_capacity(size + 8);
    while bytes.len() < size {
        let format = pick(rng, &[Format::Bf16, Format::F16, Format::F32, Format::F32, Format::F64]);
        let width = format.ty().bytes() as usize;
        for _ in 0..8 / width {
            let bits = if rng.bool() { float(rng, format) } else { integer(rng, format.ty()) };
            bytes.extend(&bits.to_le_bytes()[..width]);
        }
    }
    bytes.truncate(size);
    bytes
}
