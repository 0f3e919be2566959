use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::*;
use crate::{Denormals, FloatMode, FloatOp, Format, Rounding};

const MODES: [(Rounding, Round); 5] = [
    (Rounding::NearestEven, Round::NearestTiesToEven),
    (Rounding::NearestAway, Round::NearestTiesToAway),
    (Rounding::Down, Round::TowardNegative),
    (Rounding::Up, Round::TowardPositive),
    (Rounding::Zero, Round::TowardZero),
];

fn float(op: FloatOp, format: Format, rounding: Rounding, args: &[u64]) -> u64 {
    let mode = FloatMode { format, rounding, denormals: Denormals::Keep };
    evaluate(Arith::Float(op, mode), args, format.ty(), format.ty())
}

/// Numbers of both signs around zero, the denormals' end, one, half an ULP of one and infinity.
fn edges(format: Format) -> Vec<u64> {
    let (normal, one) = (format.smallest_normal(), format.one());
    let half_ulp = one - u64::from(format.fraction_bits() + 1) * normal;
    let centres = [1, normal, half_ulp, one, one + normal * 3 / 2, format.infinity() - 1];
    let magnitudes = centres.into_iter().flat_map(|centre| centre - 1..=centre + 1);
    magnitudes.flat_map(|bits| [bits, bits | format.sign_bit()]).collect()
}

fn agrees_with_direct_rounding<F: Float>(format: Format)
where
    Double: FloatConvert<F>,
{
    let same =
        |ours: u64, theirs: F| u128::from(ours) == theirs.to_bits() || theirs.is_nan() && format.is_nan(ours);
    for (rounding, round) in MODES {
        for a in edges(format) {
            let x = F::from_bits(a.into());
            assert!(same(float(FloatOp::Round, format, rounding, &[a]), x.round_to_integral(round).value));
            let whole =
                evaluate(Arith::FloatToInt(format, Sign::Signed, rounding), &[a], format.ty(), Type::I64);
            assert_eq!(i128::from(whole as i64), x.to_i128_r(64, round, &mut false).value);
            for b in edges(format) {
                let y = F::from_bits(b.into());
                for (op, expected) in [
                    (FloatOp::Add, x.add_r(y, round)),
                    (FloatOp::Sub, x.sub_r(y, round)),
                    (FloatOp::Mul, x.mul_r(y, round)),
                    (FloatOp::Div, x.div_r(y, round)),
                ] {
                    let ours = float(op, format, rounding, &[a, b]);
                    assert!(same(ours, expected.value), "{op}.{rounding}.{format} {a:#x} {b:#x}: {ours:#x}");
                }
            }
        }
        for a in edges(Format::F64) {
            let op = Arith::FloatConvert { from: Format::F64, to: format, rounding };
            let expected = Double::from_bits(a.into()).convert_r(round, &mut false).value;
            assert!(same(evaluate(op, &[a], Type::I64, format.ty()), expected));
            let op = Arith::IntToFloat(format, Sign::Signed, rounding);
            let expected = F::from_i128_r((a as i64).into(), round).value;
            assert!(same(evaluate(op, &[a], Type::I64, format.ty()), expected));
        }
    }
}

#[test]
fn every_format_and_mode_agrees_with_direct_rounding() {
    agrees_with_direct_rounding::<BFloat>(Format::Bf16);
    agrees_with_direct_rounding::<Half>(Format::F16);
    agrees_with_direct_rounding::<Single>(Format::F32);
    agrees_with_direct_rounding::<Double>(Format::F64);
}

#[test]
fn directed_roots_bracket_the_root() {
    for a in edges(Format::F32).into_iter().filter(|&a| a < Format::F32.infinity()) {
        let [low, high] =
            [Rounding::Down, Rounding::Up].map(|mode| float(FloatOp::Sqrt, Format::F32, mode, &[a]));
        let square = |bits| to_f64(Format::F32, bits) * to_f64(Format::F32, bits);
        let value = to_f64(Format::F32, a);
        assert!(square(low) <= value && value <= square(high));
        assert_eq!(high - low, u64::from(square(low) != value));
    }
}

#[test]
fn fused_multiply_add_rounds_once() {
    // 1.125 * 1.03125 lies halfway between two bf16, and the tiny addend decides.
    let fma = |addend| float(FloatOp::Fma, Format::Bf16, Rounding::NearestEven, &[0x3f90, 0x3f84, addend]);
    assert_eq!([fma(0x0001), fma(0x8001)], [0x3f95, 0x3f94]);
}

#[test]
fn a_nan_result_is_the_first_nan_made_quiet() {
    let add = |a, b| float(FloatOp::Add, Format::F32, Rounding::NearestEven, &[a, b]);
    assert_eq!(add(0xff80_0001, 0x7fc0_0002), 0xffc0_0001);
    assert_eq!(add(0x7f80_0000, 0xff80_0000), 0x7fc0_0000);
}

#[test]
fn float_to_int_signals_after_rounding() {
    use FloatException::*;
    let signal = |value: f32, rounding| {
        float_to_int_exception(Format::F32, Sign::Unsigned, rounding, value.to_bits().into(), Type::I8)
    };
    assert_eq!(signal(-0.0, Rounding::Zero), None);
    assert_eq!(signal(-0.5, Rounding::Zero), Some(Inexact));
    assert_eq!(signal(-0.5, Rounding::Down), Some(InvalidOperation));
    assert_eq!(signal(256.0, Rounding::Zero), Some(InvalidOperation));
    assert_eq!(signal(f32::NAN, Rounding::Zero), Some(InvalidOperation));
}
