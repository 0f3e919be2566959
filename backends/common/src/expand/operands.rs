//! Values with operators, so that an expansion reads as its formula.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

use pisac_ir::eval::from_f64;
use pisac_ir::{
    Arith, BinaryOp, Condition, FloatCondition, FloatMode, FloatOp, Format, Primitive, Rounding, ShiftOp,
    Sign, Type, UnaryOp, Value,
};
use smallvec::SmallVec;

use super::emitter::Emitter;

/// An integer or a predicate. `>>` is the logical shift.
#[derive(Clone, Copy)]
pub struct Bits<'e> {
    pub emitter: &'e Emitter<'e>,
    pub value: Value,
}

/// A float. Its operators round to nearest even and keep denormals.
#[derive(Clone, Copy)]
pub struct Float<'e> {
    pub bits: Bits<'e>,
    pub format: Format,
}

/// A value, or a literal that takes the type of the value beside it.
pub trait Operand<T> {
    fn beside(self, other: T) -> T;
}

impl<'e> Operand<Bits<'e>> for Bits<'e> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'e> Operand<Bits<'e>> for u64 {
    fn beside(self, other: Bits<'e>) -> Bits<'e> {
        other.constant(self)
    }
}

impl<'e> Operand<Float<'e>> for Float<'e> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'e> Operand<Float<'e>> for f64 {
    fn beside(self, other: Float<'e>) -> Float<'e> {
        other.constant(self)
    }
}

macro_rules! operators {
    ($ty:ident, $apply:ident: $($trait:ident $method:ident $op:expr),*) => {$(
        impl<'e, T: Operand<$ty<'e>>> $trait<T> for $ty<'e> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.$apply($op, other)
            }
        }
    )*};
}

operators!(Bits, binary: Add add BinaryOp::Add, Sub sub BinaryOp::Sub, Mul mul BinaryOp::Mul);
operators!(Bits, binary: BitAnd bitand BinaryOp::And, BitOr bitor BinaryOp::Or, BitXor bitxor BinaryOp::Xor);
operators!(Bits, shift: Shl shl ShiftOp::Left, Shr shr ShiftOp::Right);
operators!(Float, binary: Add add FloatOp::Add, Sub sub FloatOp::Sub, Mul mul FloatOp::Mul, Div div FloatOp::Div);

impl Not for Bits<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(UnaryOp::Not)
    }
}

impl Neg for Bits<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnaryOp::Neg)
    }
}

impl Neg for Float<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(FloatOp::Neg)
    }
}

impl<'e> Bits<'e> {
    pub fn ty(self) -> Type {
        self.emitter.func().ty(self.value)
    }

    pub fn as_const(self) -> Option<u64> {
        self.emitter.func().as_const(self.value)
    }

    /// The operation that computes this value, and its operands.
    pub fn definition(self) -> Option<(Arith, SmallVec<[Self; 4]>)> {
        let func = self.emitter.func();
        let (op, args) = func.as_arith(self.value)?;
        Some((op, args.iter().map(|&arg| self.emitter.bits(arg)).collect()))
    }

    /// A constant of the same type.
    pub fn constant(self, bits: u64) -> Self {
        self.emitter.constant(self.ty(), bits)
    }

    pub fn i32(self, value: i32) -> Self {
        self.emitter.constant(Type::I32, value as u64)
    }

    pub fn float(self, format: Format) -> Float<'e> {
        Float { bits: self, format }
    }

    /// Whether the target has `op` on this type.
    pub fn has(self, op: Arith) -> bool {
        self.emitter.target.has(op, self.ty(), self.ty())
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        self.emitter.arith(Arith::Unary(op), &[self], self.ty())
    }

    pub fn binary(self, op: BinaryOp, other: impl Operand<Self>) -> Self {
        self.emitter.arith(Arith::Binary(op), &[self, other.beside(self)], self.ty())
    }

    pub fn shift(self, op: ShiftOp, count: impl Operand<Self>) -> Self {
        self.emitter.arith(Arith::Shift(op), &[self, count.beside(self.i32(0))], self.ty())
    }

    pub fn shift_signed(self, count: impl Operand<Self>) -> Self {
        self.shift(ShiftOp::RightSigned, count)
    }

    /// All ones where the top bit is set.
    pub fn sign_mask(self) -> Self {
        self.shift_signed(u64::from(self.ty().bits() - 1))
    }

    /// The number of leading zeros of an `i32`, 32 for zero.
    pub fn leading_zeros(self) -> Self {
        self.unary(UnaryOp::FirstBitHigh).binary(BinaryOp::UMin, 32)
    }

    pub fn compare(self, condition: Condition, other: impl Operand<Self>) -> Self {
        self.emitter.arith(Arith::Compare(condition), &[self, other.beside(self)], Type::Pred)
    }

    pub fn equals(self, other: impl Operand<Self>) -> Self {
        self.compare(Condition::Eq, other)
    }

    pub fn differs(self, other: impl Operand<Self>) -> Self {
        self.compare(Condition::Ne, other)
    }

    pub fn is_negative(self) -> Self {
        self.compare(Condition::SLt, 0)
    }

    pub fn select(self, if_true: Self, if_false: impl Operand<Self>) -> Self {
        self.emitter.arith(Arith::Select, &[self, if_true, if_false.beside(if_true)], if_true.ty())
    }

    pub fn select_float(self, if_true: Float<'e>, if_false: impl Operand<Float<'e>>) -> Float<'e> {
        self.select(if_true.bits, if_false.beside(if_true).bits).float(if_true.format)
    }

    /// Extends or truncates to `ty`.
    pub fn resize(self, sign: Sign, ty: Type) -> Self {
        match self.ty().cmp(&ty) {
            std::cmp::Ordering::Less => self.emitter.arith(Arith::Extend(sign), &[self], ty),
            std::cmp::Ordering::Equal => self,
            std::cmp::Ordering::Greater => self.emitter.arith(Arith::Truncate, &[self], ty),
        }
    }

    pub fn unsigned(self, ty: Type) -> Self {
        self.resize(Sign::Unsigned, ty)
    }

    /// Widens to `i32`, with any upper bits.
    pub fn in_word(self) -> Self {
        match self.definition() {
            Some((Arith::Truncate, args)) => args[0].unsigned(Type::I32),
            _ => self.unsigned(Type::I32),
        }
    }

    fn half_type(self) -> Type {
        Type::with_bits(self.ty().bits() / 2).expect("a type with halves")
    }

    pub fn high(self) -> Self {
        self.emitter.arith(Arith::High, &[self], self.half_type())
    }

    /// The low and the high half.
    pub fn halves(self) -> [Self; 2] {
        match self.definition() {
            Some((Arith::Concat, args)) => [args[0], args[1]],
            Some((Arith::Extend(sign), args)) => args[0].resize(sign, self.half_type()).with_extension(sign),
            _ => [self.unsigned(self.half_type()), self.high()],
        }
    }

    /// This value, and the half that extends it.
    pub fn with_extension(self, sign: Sign) -> [Self; 2] {
        [self, if sign == Sign::Signed { self.sign_mask() } else { self.constant(0) }]
    }

    pub fn concat(self, high: Self) -> Self {
        let whole = Type::with_bits(self.ty().bits() * 2).expect("a type that can be doubled");
        self.emitter.arith(Arith::Concat, &[self, high], whole)
    }

    pub fn rounded_to_float(self, sign: Sign, format: Format, rounding: Rounding) -> Float<'e> {
        self.emitter.arith(Arith::IntToFloat(format, sign, rounding), &[self], format.ty()).float(format)
    }

    pub fn to_float(self, sign: Sign, format: Format) -> Float<'e> {
        self.rounded_to_float(sign, format, Rounding::NearestEven)
    }
}

impl<'e> Float<'e> {
    /// The nearest constant of the same format.
    pub fn constant(self, value: f64) -> Self {
        self.bits.constant(from_f64(self.format, value)).float(self.format)
    }

    /// Applies an integer formula to the bits.
    pub fn map(self, formula: impl FnOnce(Bits<'e>) -> Bits<'e>) -> Self {
        formula(self.bits).float(self.format)
    }

    pub fn is_narrow(self) -> bool {
        self.format.ty() == Type::I16
    }

    pub fn has(self, op: Arith) -> bool {
        self.bits.has(op)
    }

    pub fn has_primitive(self, op: Primitive) -> bool {
        let (format, target) = (self.format, self.bits.emitter.target);
        !self.is_narrow() && target.has(Arith::Primitive(op, format), format.ty(), op.result_type(format))
    }

    pub fn primitive(self, op: Primitive, others: &[Bits<'e>]) -> Bits<'e> {
        let args: SmallVec<[Bits; 2]> = std::iter::once(self.bits).chain(others.iter().copied()).collect();
        self.bits.emitter.arith(Arith::Primitive(op, self.format), &args, op.result_type(self.format))
    }

    /// A primitive from one float to another, if the target has it.
    pub fn try_primitive(self, op: Primitive) -> Option<Self> {
        self.has_primitive(op).then(|| self.primitive(op, &[]).float(self.format))
    }

    pub fn apply_in(op: FloatOp, mode: FloatMode, args: &[Self]) -> Self {
        let bits: SmallVec<[Bits; 3]> = args.iter().map(|arg| arg.bits).collect();
        bits[0].emitter.arith(Arith::Float(op, mode), &bits, mode.format.ty()).float(mode.format)
    }

    pub fn apply(op: FloatOp, rounding: Rounding, args: &[Self]) -> Self {
        Self::apply_in(op, FloatMode { rounding, ..FloatMode::ieee(args[0].format) }, args)
    }

    pub fn unary(self, op: FloatOp) -> Self {
        Self::apply(op, Rounding::NearestEven, &[self])
    }

    pub fn binary(self, op: FloatOp, other: impl Operand<Self>) -> Self {
        Self::apply(op, Rounding::NearestEven, &[self, other.beside(self)])
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, factor: impl Operand<Self>, addend: impl Operand<Self>) -> Self {
        Self::apply(FloatOp::Fma, Rounding::NearestEven, &[self, factor.beside(self), addend.beside(self)])
    }

    /// The polynomial in `self` with these coefficients, the constant one first.
    pub fn polynomial(self, coefficients: &[f64]) -> Self {
        let terms = coefficients.iter().rev().map(|&coefficient| self.constant(coefficient));
        terms.reduce(|sum, term| self.fma(sum, term)).expect("a coefficient")
    }

    pub fn round(self, rounding: Rounding) -> Self {
        Self::apply(FloatOp::Round, rounding, &[self])
    }

    pub fn magnitude(self) -> Self {
        self.try_primitive(Primitive::Magnitude)
            .unwrap_or_else(|| self.map(|bits| bits & !self.format.sign_bit()))
    }

    /// The sign bit, in its place.
    pub fn sign(self) -> Bits<'e> {
        self.bits & self.format.sign_bit()
    }

    /// Multiplies by `2^power`, where half of `power` is the exponent of a normal number.
    pub fn scale(self, power: Bits<'e>) -> Self {
        let format = self.format;
        if self.has_primitive(Primitive::Scale) {
            return self.primitive(Primitive::Scale, &[power]).float(format);
        }
        let two_to = |power: Bits<'e>| {
            ((power + format.bias() as u64).unsigned(format.ty()) << u64::from(format.fraction_bits()))
                .float(format)
        };
        let half = power.shift_signed(1);
        self * two_to(half) * two_to(power - half)
    }

    /// Multiplies by `2^power` where `condition` holds.
    pub fn scale_if(self, condition: Bits<'e>, power: i32) -> Self {
        self.scale(condition.select(self.bits.i32(power), 0))
    }

    pub fn compare(self, condition: FloatCondition, other: impl Operand<Self>) -> Bits<'e> {
        let args = [self.bits, other.beside(self).bits];
        self.bits.emitter.arith(Arith::FloatCompare(condition, self.format), &args, Type::Pred)
    }

    pub fn equals(self, other: impl Operand<Self>) -> Bits<'e> {
        self.compare(FloatCondition::Eq, other)
    }

    pub fn below(self, other: impl Operand<Self>) -> Bits<'e> {
        self.compare(FloatCondition::Lt, other)
    }

    pub fn above(self, other: impl Operand<Self>) -> Bits<'e> {
        self.compare(FloatCondition::Gt, other)
    }

    pub fn is_nan(self) -> Bits<'e> {
        self.compare(FloatCondition::Unordered, self)
    }

    pub fn is_infinite(self) -> Bits<'e> {
        if self.is_narrow() {
            self.magnitude().bits.equals(self.format.infinity())
        } else {
            self.magnitude().equals(f64::INFINITY)
        }
    }

    /// Whether this is negative, zero or denormal.
    pub fn is_below_normal(self) -> Bits<'e> {
        self.below(self.map(|bits| bits.constant(self.format.smallest_normal())))
    }

    pub fn rounded_to(self, to: Format, rounding: Rounding) -> Self {
        if self.format == to {
            return self;
        }
        let op = Arith::FloatConvert { from: self.format, to, rounding };
        self.bits.emitter.arith(op, &[self.bits], to.ty()).float(to)
    }

    pub fn to(self, format: Format) -> Self {
        self.rounded_to(format, Rounding::NearestEven)
    }

    pub fn rounded_to_int(self, sign: Sign, ty: Type, rounding: Rounding) -> Bits<'e> {
        self.bits.emitter.arith(Arith::FloatToInt(self.format, sign, rounding), &[self.bits], ty)
    }

    /// Rounds toward zero and saturates.
    pub fn to_int(self, sign: Sign, ty: Type) -> Bits<'e> {
        self.rounded_to_int(sign, ty, Rounding::Zero)
    }
}
