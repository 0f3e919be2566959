//! Follows each byte of a value back to the value that it was first part of.
//!
//! Splitting, joining, masking and shifting by whole bytes can spell one permutation in many ways. Seen
//! byte by byte they are all the same, and a target can tell whether it has an instruction for it.

use super::KnownBits;
use crate::{Arith, BinaryOp, Direction, Function, ShiftOp, Sign, Type, Value};

/// How many operations deep a byte is followed.
const MAX_DEPTH: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteSource {
    Zero,
    /// Bytes are counted from the lowest.
    Of(Value, u32),
}

/// Where byte `index` of `value` comes from, which may be that byte itself.
pub fn byte_source(func: &Function, bits: &KnownBits, mut value: Value, mut index: u32) -> ByteSource {
    for _ in 0..MAX_DEPTH {
        match in_operand(func, bits, value, index) {
            Some(ByteSource::Of(operand, own_index)) => (value, index) = (operand, own_index),
            Some(ByteSource::Zero) => return ByteSource::Zero,
            None => break,
        }
    }
    ByteSource::Of(value, index)
}

/// One step back, if the operation that gives `value` only moves that byte or clears it.
fn in_operand(func: &Function, bits: &KnownBits, value: Value, index: u32) -> Option<ByteSource> {
    let (op, args) = func.as_arith(value).filter(|(_, args)| func.ty(args[0]) != Type::Pred)?;
    let size = func.ty(args[0]).bytes();
    let of = |arg: usize, index: u32| ByteSource::Of(args[arg], index);
    let bytes_in = |arg: usize, mask: u64| {
        let count = func.as_const(args[arg])? & mask;
        count.is_multiple_of(8).then_some(count as u32 / 8)
    };
    Some(match op {
        Arith::Truncate => of(0, index),
        Arith::High => of(0, index + size / 2),
        Arith::Concat => of((index / size) as usize, index % size),
        Arith::Extend(_) if index < size => of(0, index),
        Arith::Extend(Sign::Unsigned) => ByteSource::Zero,
        Arith::Shift(ShiftOp::Left) => {
            index.checked_sub(bytes_in(1, 63)?).map_or(ByteSource::Zero, |from| of(0, from))
        }
        Arith::Shift(op) => match index + bytes_in(1, 63)? {
            from if from < size => of(0, from),
            _ if op == ShiftOp::Right => ByteSource::Zero,
            _ => return None,
        },
        Arith::Funnel(direction) => {
            let from = match direction {
                Direction::Left => 4 + index - bytes_in(2, 31)?,
                Direction::Right => index + bytes_in(2, 31)?,
            };
            of(usize::from(from < 4), from % 4)
        }
        Arith::Binary(BinaryOp::And) => match func.as_const(args[1])?.to_le_bytes()[index as usize] {
            0 => ByteSource::Zero,
            0xff => of(0, index),
            _ => return None,
        },
        Arith::Binary(BinaryOp::Or | BinaryOp::Xor) => {
            let is_zero = |&arg: &Value| bits.get(func, arg).zeros >> (8 * index) & 0xff == 0xff;
            of(1 - args.iter().position(is_zero)?, index)
        }
        _ => return None,
    })
}
