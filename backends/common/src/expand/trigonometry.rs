//! Sine and cosine of `f`, within 2 ULP for every argument.
//!
//! The magnitude becomes a number of quarter turns and a remainder of at most about `pi / 4`.
//! Three fused steps do that for all but huge arguments, which branch off to multiply by the bits
//! of `2 / pi` that matter at their exponent (Payne and Hanek's method).

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use pisac_ir::{Arith, BinaryOp, Direction, FloatOp, Format, Sign, Type};

use super::emitter::Shared;
use super::operands::{Bits, Float};

/// `(sin(r) - r) / r^3`, in `r^2`.
const SINE: [f64; 3] = [-0.16666654, 0.008332104, -0.0001950746];
/// `cos(r)`, in `r^2`.
const COSINE: [f64; 5] = [1.0, -0.5, 0.041666646, -0.0013887299, 0.000024430212];
/// `pi / 2` as a sum of three `f`.
const QUARTER_TURN: [f64; 3] = [FRAC_PI_2, -4.371139e-8, -1.7151245e-15];
/// The bits of `2 / pi`, after one word of zeros.
const TWO_OVER_PI: [u64; 8] =
    [0, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab];
/// Up to here, [`reduce_small`] is accurate.
const HUGE: f64 = 131_072.0;

/// For an argument below [`HUGE`], or one that is not finite.
pub fn of_small(op: FloatOp, x: Float<'_>) -> Float<'_> {
    evaluate(op, x, reduce_small(x.magnitude()))
}

pub fn of_any(op: FloatOp, x: Float<'_>) -> Float<'_> {
    let emitter = x.bits.emitter;
    let reduced = emitter.shared(Shared::QuarterTurns(x.bits.value), || {
        let size = x.magnitude();
        emitter.unless(size.above(HUGE), reduce_small(size), || reduce_huge(x.magnitude()))
    });
    evaluate(op, x, reduced)
}

/// The quarter turns, right in their low two bits, and the remainder.
fn reduce_small(size: Float<'_>) -> [Bits<'_>; 2] {
    /// Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f64 = (3 << 22) as f64;
    let shifted = size.fma(FRAC_2_PI, ROUNDER);
    let turns = shifted - ROUNDER;
    [shifted.bits, QUARTER_TURN.into_iter().fold(size, |rest, part| turns.fma(-part, rest)).bits]
}

fn reduce_huge(size: Float<'_>) -> [Bits<'_>; 2] {
    let bits = size.bits;
    let significand = (bits & 0x7f_ffff) | 0x80_0000;
    // Earlier bits of `2 / pi` contribute only whole turns.
    let start = (bits >> 23) - 120;
    let [by_one, by_two, by_four] = [32, 64, 128].map(|bit| (start & bit).differs(0));
    let words = [0, 1, 2, 3].map(|index| {
        let word = |skipped: usize| bits.constant(TWO_OVER_PI[index + skipped]);
        let pair = |skipped| by_one.select(word(skipped + 1), word(skipped));
        by_four.select(word(4), by_two.select(pair(2), pair(0)))
    });
    let [high, middle, low] = [0, 1, 2].map(|at| {
        bits.emitter.arith(Arith::Funnel(Direction::Left), &[words[at], words[at + 1], start], Type::I32)
    });
    // Quarter turns modulo 4, with 62 bits after the point.
    let turns = middle.concat(high) * significand.unsigned(Type::I64)
        + low.binary(BinaryOp::UMulHigh, significand).unsigned(Type::I64);
    let fraction = (turns << 2).to_float(Sign::Signed, Format::F64);
    let remainder = (fraction * (FRAC_PI_2 / 2f64.powi(64))).to(Format::F32);
    // The product makes a NaN of infinity.
    [(turns.high() + (1 << 29)) >> 30, size.fma(0.0, remainder).bits]
}

fn evaluate<'e>(op: FloatOp, x: Float<'e>, [turns, remainder]: [Bits<'e>; 2]) -> Float<'e> {
    let r = remainder.float(Format::F32);
    let square = r * r;
    let sine = r.fma(square * square.polynomial(&SINE), r);
    let turns = if op == FloatOp::Cos { turns + 1 } else { turns };
    let unsigned = (turns & 1).equals(0).select_float(sine, square.polynomial(&COSINE));
    let flips = if op == FloatOp::Cos { turns << 30 } else { (turns << 30) ^ x.bits };
    unsigned.map(|bits| bits ^ (flips & Format::F32.sign_bit()))
}
