//! Integer and bit operations. Results may have stray bits above their type.

use crate::{BinaryOp, Condition, ShiftOp, Sign, Type, UnaryOp};

#[inline]
pub(super) fn unary(op: UnaryOp, ty: Type, a: u64) -> u64 {
    match op {
        UnaryOp::Neg => a.wrapping_neg(),
        UnaryOp::Not => !a,
        UnaryOp::Abs => ty.signed(a).unsigned_abs(),
        UnaryOp::CountOnes => a.count_ones().into(),
        UnaryOp::FirstBitHigh | UnaryOp::FirstBitLow if a == 0 => u64::MAX,
        UnaryOp::FirstBitHigh => (a.leading_zeros() - (64 - ty.bits())).into(),
        UnaryOp::FirstBitLow => a.trailing_zeros().into(),
        UnaryOp::ReverseBits => a.reverse_bits() >> (64 - ty.bits()),
    }
}

#[inline]
pub(super) fn binary(op: BinaryOp, ty: Type, a: u64, b: u64) -> u64 {
    let (x, y) = (ty.signed(a), ty.signed(b));
    let saturate = |sum: i64| sum.clamp(ty.signed(ty.sign_bit()), (ty.sign_bit() - 1) as i64) as u64;
    match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::SMulHigh => ((i128::from(x) * i128::from(y)) >> ty.bits()) as u64,
        BinaryOp::UMulHigh => ((u128::from(a) * u128::from(b)) >> ty.bits()) as u64,
        BinaryOp::SAddSat => saturate(x.saturating_add(y)),
        BinaryOp::SSubSat => saturate(x.saturating_sub(y)),
        BinaryOp::SDiv | BinaryOp::UDiv if b == 0 => 0,
        BinaryOp::SRem | BinaryOp::URem if b == 0 => a,
        BinaryOp::SDiv => x.wrapping_div(y) as u64,
        BinaryOp::UDiv => a / b,
        BinaryOp::SRem => x.wrapping_rem(y) as u64,
        BinaryOp::URem => a % b,
        BinaryOp::SMin => x.min(y) as u64,
        BinaryOp::UMin => a.min(b),
        BinaryOp::SMax => x.max(y) as u64,
        BinaryOp::UMax => a.max(b),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
    }
}

#[inline]
pub(super) fn shift(op: ShiftOp, ty: Type, a: u64, count: u64) -> u64 {
    let count = count & 63;
    match op {
        ShiftOp::Left => a << count,
        ShiftOp::Right => a >> count,
        ShiftOp::RightSigned => (ty.signed(a) >> count) as u64,
    }
}

#[inline]
pub(super) fn compare(condition: Condition, ty: Type, a: u64, b: u64) -> bool {
    let (x, y) = (ty.signed(a), ty.signed(b));
    match condition {
        Condition::Eq => a == b,
        Condition::Ne => a != b,
        Condition::SLt => x < y,
        Condition::SLe => x <= y,
        Condition::SGt => x > y,
        Condition::SGe => x >= y,
        Condition::ULt => a < b,
        Condition::ULe => a <= b,
        Condition::UGt => a > b,
        Condition::UGe => a >= b,
    }
}

/// The width and offset of a bit field, cut off at bit 32.
fn field(width: u64, offset: u64) -> (u64, u64) {
    let offset = offset & 31;
    ((width & 63).min(32 - offset), offset)
}

pub(super) fn bit_extract(sign: Sign, value: u64, width: u64, offset: u64) -> u64 {
    let (width, offset) = field(width, offset);
    if width == 0 {
        return 0;
    }
    let at_top = value << (64 - offset - width);
    match sign {
        Sign::Signed => ((at_top as i64) >> (64 - width)) as u64,
        Sign::Unsigned => at_top >> (64 - width),
    }
}

pub(super) fn bit_insert(base: u64, value: u64, width: u64, offset: u64) -> u64 {
    let (width, offset) = field(width, offset);
    let mask = ((1 << width) - 1) << offset;
    base & !mask | value << offset & mask
}

pub(super) fn bit_table(table: u8, a: u64, b: u64, c: u64) -> u64 {
    let term = |row: u8, bit: u8, operand: u64| if row & bit != 0 { operand } else { !operand };
    (0..8)
        .filter(|row| table >> row & 1 != 0)
        .fold(0, |sum, row| sum | term(row, 1, a) & term(row, 2, b) & term(row, 4, c))
}

pub(super) fn dot4(a_sign: Sign, a: u64, b_sign: Sign, b: u64) -> u64 {
    let byte = |sign, bits: u64, index: u32| match sign {
        Sign::Signed => i64::from((bits >> (8 * index)) as i8),
        Sign::Unsigned => i64::from((bits >> (8 * index)) as u8),
    };
    (0..4).map(|index| byte(a_sign, a, index) * byte(b_sign, b, index)).sum::<i64>() as u64
}
