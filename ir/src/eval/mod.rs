//! The value of an [`Arith`] operation, for the interpreter and for constant folding.
//!
//! Operands and results are bits, zero-extended. Every operation is total, and gives the same bits
//! on every host:
//!
//! - A NaN result is the first NaN operand made quiet, or else the positive quiet NaN.
//! - Approximate float operations are rounded once from a far more precise value.
//! - Dividing by zero gives zero, and leaves the dividend as the remainder.

mod float;
mod integer;
mod primitive;
mod rounding;
#[cfg(test)]
mod tests;

pub use float::{FloatException, float_to_int_exception};
pub use rounding::{from_f64, to_f64};

use crate::{Arith, Direction, Segments, ShuffleMode, Sign, Type};

/// Applies `op`, given the type of its first operand and that of its result.
#[inline]
pub fn evaluate(op: Arith, args: &[u64], first_operand: Type, result: Type) -> u64 {
    let a = args[0];
    let extended = |sign| match sign {
        Sign::Signed => i128::from(first_operand.signed(a)),
        Sign::Unsigned => i128::from(a),
    };
    let bits = match op {
        Arith::Unary(op) => integer::unary(op, result, a),
        Arith::Binary(op) => integer::binary(op, result, a, args[1]),
        Arith::Shift(op) => integer::shift(op, result, a, args[1]),
        Arith::Compare(condition) => integer::compare(condition, first_operand, a, args[1]).into(),
        Arith::Select => args[if a != 0 { 1 } else { 2 }],
        Arith::Extend(sign) => extended(sign) as u64,
        Arith::Truncate => a,
        Arith::High => a >> result.bits(),
        Arith::Concat => a | args[1] << first_operand.bits(),
        Arith::BitExtract(sign) => integer::bit_extract(sign, a, args[1], args[2]),
        Arith::BitInsert => integer::bit_insert(a, args[1], args[2], args[3]),
        Arith::BitTable(table) => integer::bit_table(table, a, args[1], args[2]),
        Arith::Funnel(Direction::Left) => (a << 32 | args[1]) << (args[2] & 31) >> 32,
        Arith::Funnel(Direction::Right) => (a << 32 | args[1]) >> (args[2] & 31),
        Arith::Dot4(first, second) => a.wrapping_add(integer::dot4(first, args[1], second, args[2])),
        Arith::Float(op, mode) => float::apply(op, mode, args),
        Arith::FloatCompare(condition, format) => float::compare(condition, format, a, args[1]).into(),
        Arith::FloatToInt(format, sign, rounding) => float::to_int(format, sign, rounding, a, result),
        Arith::IntToFloat(format, sign, rounding) => {
            rounding::Finite::from_integer(extended(sign)).round(format, rounding)
        }
        Arith::FloatConvert { from, to, rounding } => float::convert(from, to, rounding, a),
        Arith::Primitive(op, format) => primitive::apply(op, format, args),
    };
    bits & result.mask()
}

/// Applies `op` to each 16-bit half of its operands, as [`Op::Packed`](crate::Op::Packed) does.
pub fn evaluate_packed(op: Arith, args: &[u64]) -> u64 {
    let half = |shift: u32| {
        let mut halves = [0; 3];
        for (half, arg) in halves.iter_mut().zip(args) {
            *half = arg >> shift & Type::I16.mask();
        }
        evaluate(op, &halves[..args.len()], Type::I16, Type::I16) << shift
    };
    half(0) | half(16)
}

/// The lane that `lane` reads in a shuffle, unless that is out of its bounds.
pub fn source_lane(mode: ShuffleMode, segments: Segments, lane: usize, control: u64) -> Option<usize> {
    let field = |shift: u32| (control >> shift & 31) as usize;
    let (clamp, segment_mask) = match (segments, mode) {
        (Segments::FromControl, _) => (field(8), field(16)),
        (Segments::Whole, ShuffleMode::Up) => (0, 0),
        (Segments::Whole, _) => (31, 0),
    };
    let start = lane & segment_mask;
    let bound = start | clamp & !segment_mask;
    let source = match mode {
        ShuffleMode::Up => return lane.checked_sub(field(0)).filter(|&source| source >= bound),
        ShuffleMode::Down => lane + field(0),
        ShuffleMode::Xor => lane ^ field(0),
        ShuffleMode::Index => start | field(0) & !segment_mask,
    };
    (source <= bound).then_some(source)
}
