//! Integer and bit operations.

use pisac_ir::{Arith, BinaryOp, Condition, Direction, ShiftOp, Sign, Type, UnaryOp};
use smallvec::SmallVec;

use super::operands::Bits;
use super::{bit_table, division};

pub fn expand<'e>(op: Arith, args: &[Bits<'e>], ty: Type) -> Option<Bits<'e>> {
    let a = args[0];
    Some(match op {
        Arith::Select => select(a, args[1], args[2])?,
        Arith::Extend(sign) if ty == Type::I64 => {
            let [low, high] = a.resize(sign, Type::I32).with_extension(sign);
            low.concat(high)
        }
        Arith::High if ty < Type::I32 => (a.in_word() >> u64::from(ty.bits())).unsigned(ty),
        Arith::Concat if ty < Type::I64 => {
            (a.unsigned(Type::I32) | (args[1].in_word() << u64::from(a.ty().bits()))).unsigned(ty)
        }
        Arith::Compare(condition) if a.ty() < Type::I32 => {
            let sign = condition.sign().unwrap_or(Sign::Unsigned);
            a.resize(sign, Type::I32).compare(condition, args[1].resize(sign, Type::I32))
        }
        Arith::Unary(_) | Arith::Binary(_) | Arith::Shift(_) if matches!(ty, Type::I8 | Type::I16) => {
            through_word(op, args).unsigned(ty)
        }
        Arith::Unary(op) if ty != Type::Pred => unary(op, a)?,
        Arith::Binary(op) => binary(op, a, args[1])?,
        Arith::BitExtract(sign) => bit_extract(sign, a, args[1], args[2]),
        Arith::BitInsert => {
            let offset = args[3] & 31;
            bit_table::choose(low_ones(args[2]) << offset, args[1] << offset, a)
        }
        Arith::BitTable(table) => bit_table::expand(table, [a, args[1], args[2]]),
        Arith::Funnel(direction) => {
            let count = args[2] & 31;
            let rest = a.i32(32) - count;
            let (left, right) = if direction == Direction::Left { (count, rest) } else { (rest, count) };
            (a << left) | (args[1] >> right)
        }
        Arith::Dot4(first, second) => dot4(a, (first, args[1]), (second, args[2])),
        _ => return None,
    })
}

fn in_halves<'e>(a: Bits<'e>, b: Bits<'e>, op: impl Fn(Bits<'e>, Bits<'e>) -> Bits<'e>) -> Bits<'e> {
    let ([a_low, a_high], [b_low, b_high]) = (a.halves(), b.halves());
    op(a_low, b_low).concat(op(a_high, b_high))
}

fn select<'e>(condition: Bits<'e>, if_true: Bits<'e>, if_false: Bits<'e>) -> Option<Bits<'e>> {
    match if_true.ty() {
        Type::Pred => Some((condition & if_true) | (!condition & if_false)),
        Type::I64 => Some(in_halves(if_true, if_false, |a, b| condition.select(a, b))),
        _ => None,
    }
}

/// The least and the greatest value of a type, as 64 bits.
fn range(sign: Sign, ty: Type) -> (u64, u64) {
    match sign {
        Sign::Signed => (ty.sign_bit().wrapping_neg(), ty.sign_bit() - 1),
        Sign::Unsigned => (0, ty.mask()),
    }
}

/// Clamps `a` to the range of a narrower type.
pub fn clamp(a: Bits<'_>, sign: Sign, ty: Type) -> Bits<'_> {
    let (least, greatest) = range(sign, ty);
    match sign {
        Sign::Signed => a.binary(BinaryOp::SMax, least).binary(BinaryOp::SMin, greatest),
        Sign::Unsigned => a.binary(BinaryOp::UMin, greatest),
    }
}

/// How `op` reads its operands, or `None` if the low bits of its result depend on low bits alone.
pub fn operand_sign(op: Arith) -> Option<Sign> {
    use BinaryOp::*;
    match op {
        Arith::Binary(SMulHigh | SAddSat | SSubSat | SDiv | SRem | SMin | SMax)
        | Arith::Unary(UnaryOp::Abs)
        | Arith::Shift(ShiftOp::RightSigned) => Some(Sign::Signed),
        Arith::Binary(UMulHigh | UDiv | URem | UMin | UMax) | Arith::Shift(ShiftOp::Right) => {
            Some(Sign::Unsigned)
        }
        _ => None,
    }
}

fn through_word<'e>(op: Arith, args: &[Bits<'e>]) -> Bits<'e> {
    let ty = args[0].ty();
    let widen = |&arg: &Bits<'e>| match operand_sign(op) {
        _ if arg.ty() == Type::I32 => arg,
        Some(sign) => arg.resize(sign, Type::I32),
        None => arg.in_word(),
    };
    let args: SmallVec<[Bits; 2]> = args.iter().map(widen).collect();
    match op {
        Arith::Binary(BinaryOp::SMulHigh | BinaryOp::UMulHigh) => (args[0] * args[1]) >> u64::from(ty.bits()),
        Arith::Binary(BinaryOp::SAddSat) => clamp(args[0] + args[1], Sign::Signed, ty),
        Arith::Binary(BinaryOp::SSubSat) => clamp(args[0] - args[1], Sign::Signed, ty),
        _ => args[0].emitter.arith(op, &args, Type::I32),
    }
}

fn unary(op: UnaryOp, a: Bits<'_>) -> Option<Bits<'_>> {
    Some(match op {
        UnaryOp::Neg => a.constant(0) - a,
        UnaryOp::Not => a ^ u64::MAX,
        UnaryOp::Abs if a.has(Arith::Binary(BinaryOp::SMax)) => a.binary(BinaryOp::SMax, -a),
        UnaryOp::Abs => negate_where(a.sign_mask(), a),
        UnaryOp::FirstBitLow => a.unary(UnaryOp::ReverseBits).unary(UnaryOp::FirstBitHigh),
        UnaryOp::CountOnes | UnaryOp::FirstBitHigh | UnaryOp::ReverseBits => return None,
    })
}

/// `a` where `mask` is zero, and `-a` where it is all ones.
pub fn negate_where<'e>(mask: Bits<'e>, a: Bits<'e>) -> Bits<'e> {
    (a ^ mask) - mask
}

fn binary<'e>(op: BinaryOp, a: Bits<'e>, b: Bits<'e>) -> Option<Bits<'e>> {
    use BinaryOp::*;
    let wide = a.ty() == Type::I64;
    let pick = |condition| a.compare(condition, b).select(a, b);
    // On overflow the sign of the wrapped result is the opposite of the true one.
    let saturated = |wrapped: Bits<'e>, overflow: Bits<'e>| {
        overflow.is_negative().select(wrapped.sign_mask() ^ a.ty().sign_bit(), wrapped)
    };
    Some(match op {
        And | Or | Xor if wide => in_halves(a, b, |a, b| a.binary(op, b)),
        Mul if wide => multiply_wide(a, b),
        UMulHigh if wide => multiply_high_wide(a, b),
        SMulHigh => a.binary(UMulHigh, b) - (a.sign_mask() & b) - (b.sign_mask() & a),
        SMin => pick(Condition::SLt),
        UMin => pick(Condition::ULt),
        SMax => pick(Condition::SGt),
        UMax => pick(Condition::UGt),
        SAddSat => {
            let sum = a + b;
            saturated(sum, (sum ^ a) & (sum ^ b))
        }
        SSubSat => {
            let difference = a - b;
            saturated(difference, (difference ^ a) & (a ^ b))
        }
        SDiv | UDiv | SRem | URem => division::expand(op, a, b),
        Add | Sub | Mul | UMulHigh | And | Or | Xor => return None,
    })
}

/// The `i32` that an `i64` is the sign extension of.
fn sign_extended(a: Bits<'_>) -> Option<Bits<'_>> {
    let [low, high] = a.halves();
    let extends = match (a.as_const(), high.definition()) {
        (Some(bits), _) => Type::I32.signed(bits) as u64 == bits,
        (_, Some((Arith::Shift(ShiftOp::RightSigned), args))) => {
            args[0].value == low.value && args[1].as_const() == Some(31)
        }
        _ => false,
    };
    extends.then_some(low)
}

fn multiply_wide<'e>(a: Bits<'e>, b: Bits<'e>) -> Bits<'e> {
    if let (Some(a), Some(b)) = (sign_extended(a), sign_extended(b)) {
        return (a * b).concat(a.binary(BinaryOp::SMulHigh, b));
    }
    let ([a_low, a_high], [b_low, b_high]) = (a.halves(), b.halves());
    let crossed =
        [(a_low, b_high), (b_low, a_high)].into_iter().filter(|(_, high)| high.as_const() != Some(0));
    let high = crossed.fold(a_low.binary(BinaryOp::UMulHigh, b_low), |sum, (low, high)| sum + low * high);
    (a_low * b_low).concat(high)
}

fn multiply_high_wide<'e>(a: Bits<'e>, b: Bits<'e>) -> Bits<'e> {
    let wide = |half: Bits<'e>| half.unsigned(Type::I64);
    let ([a_low, a_high], [b_low, b_high]) = (a.halves(), b.halves());
    let [first_low, first_high] =
        (wide(a_high) * wide(b_low) + wide(a_low.binary(BinaryOp::UMulHigh, b_low))).halves();
    let second = wide(a_low) * wide(b_high) + wide(first_low);
    wide(a_high) * wide(b_high) + wide(first_high) + wide(second.high())
}

/// As many ones as the low six bits of `width` say.
fn low_ones(width: Bits<'_>) -> Bits<'_> {
    !(width.i32(-1) << width)
}

fn bit_extract<'e>(sign: Sign, value: Bits<'e>, width: Bits<'e>, offset: Bits<'e>) -> Bits<'e> {
    match sign {
        Sign::Unsigned => (value >> (offset & 31)) & low_ones(width),
        Sign::Signed => {
            let unused = width.i32(32) - (width & 63).binary(BinaryOp::UMin, 32);
            (value.shift_signed(offset & 31) << unused).shift_signed(unused)
        }
    }
}

fn dot4<'e>(sum: Bits<'e>, a: (Sign, Bits<'e>), b: (Sign, Bits<'e>)) -> Bits<'e> {
    const SIGN_BITS: u64 = 0x8080_8080;
    let emitter = sum.emitter;
    let unsigned_dot = Arith::Dot4(Sign::Unsigned, Sign::Unsigned);
    if sum.has(Arith::Dot4(b.0, a.0)) {
        return emitter.arith(Arith::Dot4(b.0, a.0), &[sum, b.1, a.1], Type::I32);
    }
    if a.0 != b.0 && sum.has(unsigned_dot) {
        // Flipping the sign bit of a signed byte adds 128 to it.
        let (signed, unsigned) = if a.0 == Sign::Signed { (a.1, b.1) } else { (b.1, a.1) };
        let dot = |sum, bytes| emitter.arith(unsigned_dot, &[sum, bytes, unsigned], Type::I32);
        return dot(sum, signed ^ SIGN_BITS) - dot(sum.constant(0), sum.constant(SIGN_BITS));
    }
    let byte = |(sign, word): (Sign, Bits<'e>), index: i32| {
        emitter.arith(Arith::BitExtract(sign), &[word, word.i32(8), word.i32(8 * index)], Type::I32)
    };
    (0..4).fold(sum, |sum, index| sum + byte(a, index) * byte(b, index))
}
