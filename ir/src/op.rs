//! What an instruction does. Each variant lists its operands, then its results.

use crate::{
    Axis, Denormals, Format, Func, Global, Intrinsic, Rounding, SharedVar, Sign, Slot, Space, Type, keywords,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A function of its operands alone, with one result.
    Arith(Arith),
    /// The operation on each 16-bit half of `i32` operands, shift counts included. It is a
    /// [`Arith::Binary`], an [`Arith::Shift`] or an [`Arith::Float`] of a 16-bit format.
    Packed(Arith),

    /// `-> value`
    Special(Special),
    /// `-> i64`
    GlobalAddress(Global),
    /// `-> i32`
    SharedAddress(SharedVar),
    /// `-> i32`
    SlotAddress(Slot),
    /// `-> i64`
    FunctionAddress(Func),
    /// `address -> i64`. Null stays null. Global and const addresses keep their bits.
    ToGeneric(Space),
    /// `i64 -> address`, the inverse of [`Op::ToGeneric`]. It never traps.
    FromGeneric(Space),
    /// `i64 -> pred`. Whatever is neither private nor shared is global.
    IsSpace(Space),

    /// `offset: i32 -> elements`: bytes of the kernel parameter with this index. A shared
    /// parameter reads as the address of its memory.
    LoadParam(u32),
    /// `address -> elements`. Up to eight consecutive elements of one type, aligned to that type.
    /// Several have 32 bytes at most, and are `i32` or `i64` unless a back end has joined narrow ones.
    Load(Space),
    /// `address, elements ->`, shaped like [`Op::Load`].
    Store(Space),
    /// `address, operands -> old`. A 128-bit datum is two `i64`, the low one first.
    Atomic(Atomic),
    Fence(Space, Order, Scope),
    /// Waits for the work-group, and is an acquire-release fence on its shared and global memory.
    Barrier,

    /// `-> i32`: the work-items of the sub-group that run this instruction together.
    ActiveMask,
    /// `members: i32 -> i32`: the first active member, or all ones. Here and below, `members` is
    /// the same for all active work-items.
    FirstLane,
    /// `value: i32, control: i32, members: i32 -> i32`, as PISA's `shfl`. A work-item outside
    /// `members` gets an unspecified value.
    Shuffle(ShuffleMode, Segments),
    /// `value, members: i32 -> value`, on `i16` or `i32`. Every active work-item gets the result,
    /// which is unspecified when no member is active.
    Reduce(Reduction),

    /// `arguments -> results`
    Call(Func),
    /// `target: i64, arguments -> results`
    CallIndirect,

    /// Only a back end makes these.
    Intrinsic(Intrinsic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arith {
    /// `T -> T`
    Unary(UnaryOp),
    /// `T, T -> T`
    Binary(BinaryOp),
    /// `T, count: i32 -> T`. Six bits of the count are read; the width or more shifts everything out.
    Shift(ShiftOp),
    /// `T, T -> pred`
    Compare(Condition),
    /// `pred, if_true: T, if_false: T -> T`
    Select,
    /// `T -> wider`. `T` may be `pred`.
    Extend(Sign),
    /// `T -> narrower`, never `pred`.
    Truncate,
    /// `T -> half of T`: the upper half.
    High,
    /// `low: T, high: T -> twice T`
    Concat,
    /// `value, width, offset -> i32`, as PISA's `sbfe` and `ubfe`.
    BitExtract(Sign),
    /// `base, field, width, offset -> i32`, as PISA's `bfi`.
    BitInsert,
    /// `a, b, c -> T`, on `i32` or `i64`: each result bit is bit `a + 2b + 4c` of the table.
    BitTable(u8),
    /// `high, low, count -> i32`. Five bits of the count are read.
    Funnel(Direction),
    /// `accumulator, a, b -> i32`: the dot product of the bytes of `a` and `b`, wrapping.
    Dot4(Sign, Sign),
    /// Operands and result have the mode's format, unless the operation says otherwise.
    Float(FloatOp, FloatMode),
    /// `float, float -> pred`. Denormals are kept.
    FloatCompare(FloatCondition, Format),
    /// `float -> integer`, clamped to the range of the result type. NaN gives 0.
    FloatToInt(Format, Sign, Rounding),
    /// `integer -> float`
    IntToFloat(Format, Sign, Rounding),
    /// `float -> float`, as IEEE 754 converts. Widening is written with nearest-even.
    FloatConvert { from: Format, to: Format, rounding: Rounding },
    /// A step of a longer float operation, on `f` or `df`. Only back ends make these.
    Primitive(Primitive, Format),
}

keywords! {
    /// What some hardware offers in place of a [`FloatOp`]. Each is `float -> float` unless it says otherwise.
    pub enum Primitive {
        /// Clears the sign and nothing else, of a NaN too.
        Magnitude = "magnitude",
        /// `float, float -> float`: IEEE 754-2008 `minNum`, with `-0 < +0`. A signalling NaN gives a quiet one.
        MinNum = "minnum",
        MaxNum = "maxnum",
        /// `float, n: i32 -> float`: multiplies by `2^n` and rounds to nearest even.
        Scale = "scale",
        /// C's `frexp`: a magnitude in `[0.5, 1)`. Zeros, infinities and NaNs stay.
        Mantissa = "mantissa",
        /// `float -> i32`: the exponent that goes with `Mantissa`, or 0 where that changes nothing.
        Exponent = "exponent",
        /// `df -> f`, rounded to odd.
        NarrowToOdd = "narrowodd",
        /// The reciprocal square root with a relative error of at most `2^-8`.
        RsqrtSeed = "rsqrtseed",
        /// From here on, `f` is within 1 ULP, with denormal operands and results flushed, and `df`
        /// is within `2^29` ULP, with denormals.
        RcpEstimate = "rcpestimate",
        RsqrtEstimate = "rsqrtestimate",
        SqrtEstimate = "sqrtestimate",
        Exp2Estimate = "exp2estimate",
        Log2Estimate = "log2estimate",
    }
}

impl Primitive {
    pub fn arity(self) -> usize {
        1 + usize::from(matches!(self, Self::MinNum | Self::MaxNum | Self::Scale))
    }

    pub fn result_type(self, format: Format) -> Type {
        if matches!(self, Self::Exponent | Self::NarrowToOdd) { Type::I32 } else { format.ty() }
    }

    /// Whether targets may differ in the result, within a bound.
    pub fn is_approximate(self) -> bool {
        self >= Self::RsqrtSeed
    }
}

keywords! {
    pub enum UnaryOp {
        Neg = "neg",
        /// Also on `pred`.
        Not = "not",
        Abs = "abs",
        /// On `i32`, like the next three.
        CountOnes = "popcount",
        /// The number of leading zeros, or all ones for zero.
        FirstBitHigh = "fbh",
        /// The number of trailing zeros, or all ones for zero.
        FirstBitLow = "fbl",
        ReverseBits = "reverse",
    }
}

keywords! {
    /// Arithmetic wraps. `And`, `Or` and `Xor` also work on `pred`. Dividing by zero gives an
    /// unspecified value in compiled code, and never traps.
    pub enum BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        SMulHigh = "smulhi",
        UMulHigh = "umulhi",
        SAddSat = "saddsat",
        SSubSat = "ssubsat",
        SDiv = "sdiv",
        UDiv = "udiv",
        SRem = "srem",
        URem = "urem",
        SMin = "smin",
        UMin = "umin",
        SMax = "smax",
        UMax = "umax",
        And = "and",
        Or = "or",
        Xor = "xor",
    }
}

impl BinaryOp {
    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        !matches!(self, Sub | SSubSat | SDiv | UDiv | SRem | URem)
    }
}

keywords! {
    pub enum ShiftOp {
        Left = "shl",
        Right = "shr",
        RightSigned = "asr",
    }
}

impl ShiftOp {
    pub fn right(sign: Sign) -> Self {
        match sign {
            Sign::Signed => Self::RightSigned,
            Sign::Unsigned => Self::Right,
        }
    }
}

keywords! {
    pub enum Direction {
        Left = "left",
        Right = "right",
    }
}

keywords! {
    pub enum Condition {
        Eq = "eq",
        Ne = "ne",
        SLt = "slt",
        SLe = "sle",
        SGt = "sgt",
        SGe = "sge",
        ULt = "ult",
        ULe = "ule",
        UGt = "ugt",
        UGe = "uge",
    }
}

impl Condition {
    /// The condition that holds exactly when this one does not.
    pub fn inverse(self) -> Self {
        use Condition::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            SLt => SGe,
            SLe => SGt,
            SGt => SLe,
            SGe => SLt,
            ULt => UGe,
            ULe => UGt,
            UGt => ULe,
            UGe => ULt,
        }
    }

    /// The same condition with its operands exchanged.
    pub fn swapped(self) -> Self {
        use Condition::*;
        match self {
            Eq | Ne => self,
            SLt => SGt,
            SLe => SGe,
            SGt => SLt,
            SGe => SLe,
            ULt => UGt,
            ULe => UGe,
            UGt => ULt,
            UGe => ULe,
        }
    }

    /// The same relation, between unsigned operands.
    pub fn unsigned(self) -> Self {
        use Condition::*;
        match self {
            SLt => ULt,
            SLe => ULe,
            SGt => UGt,
            SGe => UGe,
            _ => self,
        }
    }

    /// Whether the condition holds where the first operand is the smaller, and fails where it is the larger.
    pub fn holds_below(self) -> bool {
        matches!(self, Self::SLt | Self::SLe | Self::ULt | Self::ULe)
    }

    /// How the operands are read; `None` where it makes no difference.
    pub fn sign(self) -> Option<Sign> {
        use Condition::*;
        match self {
            Eq | Ne => None,
            SLt | SLe | SGt | SGe => Some(Sign::Signed),
            ULt | ULe | UGt | UGe => Some(Sign::Unsigned),
        }
    }
}

keywords! {
    /// `Ne` and `Unordered` are true when an operand is NaN; the others are false.
    pub enum FloatCondition {
        Eq = "eq",
        Ne = "ne",
        Lt = "lt",
        Le = "le",
        Gt = "gt",
        Ge = "ge",
        Unordered = "unordered",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatMode {
    pub format: Format,
    /// Nearest-even unless the operation [rounds](FloatOp::rounds).
    pub rounding: Rounding,
    pub denormals: Denormals,
}

impl FloatMode {
    /// The default of IEEE 754: nearest-even, with denormals.
    pub const fn ieee(format: Format) -> Self {
        Self { format, rounding: Rounding::NearestEven, denormals: Denormals::Keep }
    }
}

keywords! {
    pub enum FloatOp {
        Add = "fadd",
        Sub = "fsub",
        Mul = "fmul",
        /// `a * b + c`, rounded once.
        Fma = "fma",
        Div = "fdiv",
        Sqrt = "fsqrt",
        /// To an integral value, in the mode's rounding.
        Round = "fround",
        /// PISA's `frc`.
        Fract = "ffract",
        /// IEEE 754-2019 `minimumNumber`: a NaN of either kind loses, and `-0 < +0`.
        Min = "fmin",
        Max = "fmax",
        /// IEEE 754-2019 `minimum`: a NaN of either kind gives a quiet NaN.
        MinNan = "fminnan",
        MaxNan = "fmaxnan",
        /// Flips the sign and nothing else, of a NaN too.
        Neg = "fneg",
        /// Clears the sign, and quiets a NaN.
        Abs = "fabs",
        /// Turns a denormal into a zero of its sign and leaves all else, NaN included, alone.
        Flush = "fflush",
        /// Clamps to `[+0, 1]`. NaN and `-0` give `+0`.
        Saturate = "fsaturate",
        /// Turns an infinity into the largest finite value of its sign. NaN stays NaN.
        ClampFinite = "ffinite",
        /// From here on, results are within the error bounds of the PISA instruction.
        FastDiv = "fdivfast",
        FastSqrt = "fsqrtfast",
        Rsqrt = "frsqrt",
        Rcp = "frcp",
        Sin = "fsin",
        Cos = "fcos",
        Exp2 = "fexp2",
        Log2 = "flog2",
        Tanh = "ftanh",
    }
}

impl FloatOp {
    pub fn arity(self) -> usize {
        use FloatOp::*;
        match self {
            Fma => 3,
            Add | Sub | Mul | Div | FastDiv | Min | Max | MinNan | MaxNan => 2,
            _ => 1,
        }
    }

    /// Whether the result depends on the rounding of the mode.
    pub fn rounds(self) -> bool {
        use FloatOp::*;
        matches!(self, Add | Sub | Mul | Fma | Div | Sqrt | Round)
    }

    /// Whether targets may differ in the result, within a bound.
    pub fn is_approximate(self) -> bool {
        self >= Self::FastDiv
    }
}

/// A value that is fixed for the life of a work-item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    LocalId(Axis),
    /// The actual size of this work-group, which is smaller at the end of the range.
    LocalSize(Axis),
    EnqueuedLocalSize(Axis),
    GroupId(Axis),
    GroupCount(Axis),
    GlobalOffset(Axis),
    GlobalSize(Axis),
    LaneId,
    WorkDim,
    PrintfBuffer,
}

impl Special {
    pub fn ty(self) -> Type {
        match self {
            Self::GlobalOffset(_) | Self::GlobalSize(_) | Self::PrintfBuffer => Type::I64,
            _ => Type::I32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atomic {
    pub op: AtomicOp,
    pub space: Space,
    pub order: Order,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// No operand.
    Load,
    /// No result.
    Store,
    Exchange,
    /// Operands: the expected value, then its replacement.
    CompareExchange,
    /// One of `Add`, `Sub`, the minima and maxima, `And`, `Or` and `Xor`.
    Int(BinaryOp),
    IncrementWrap,
    DecrementWrap,
    /// One of `Add`, `Sub`, `Min` and `Max`, in [`FloatMode::ieee`].
    Float(FloatOp, Format),
    /// Like `CompareExchange`, but compares as floats.
    FloatCompareExchange(Format),
}

keywords! {
    pub enum Order {
        Relaxed = "relaxed",
        Acquire = "acquire",
        Release = "release",
        AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }
}

impl Order {
    pub fn acquires(self) -> bool {
        !matches!(self, Self::Relaxed | Self::Release)
    }

    pub fn releases(self) -> bool {
        !matches!(self, Self::Relaxed | Self::Acquire)
    }
}

keywords! {
    pub enum Scope {
        SubGroup = "subgroup",
        WorkGroup = "workgroup",
        Gpu = "gpu",
        System = "system",
    }
}

keywords! {
    pub enum ShuffleMode {
        Up = "up",
        Down = "dn",
        Xor = "xor",
        Index = "idx",
    }
}

keywords! {
    /// Whether a shuffle reads a clamp and a segment mask from its control operand.
    pub enum Segments {
        Whole = "whole",
        FromControl = "sg",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// One of `Add`, the minima and maxima, `And`, `Or` and `Xor`.
    Int(BinaryOp),
    /// One of `Min`, `Max`, `MinNan` and `MaxNan`. A NaN result is quiet.
    Float(FloatOp, Format),
}

impl Op {
    /// Whether the results depend on the operands and the work-item alone, and the instruction
    /// cannot fault. It may then be merged with its like, moved anywhere or dropped.
    pub fn is_pure(self) -> bool {
        matches!(
            self,
            Self::Arith(_)
                | Self::Packed(_)
                | Self::Special(_)
                | Self::GlobalAddress(_)
                | Self::SharedAddress(_)
                | Self::SlotAddress(_)
                | Self::FunctionAddress(_)
                | Self::ToGeneric(_)
                | Self::FromGeneric(_)
                | Self::IsSpace(_)
        ) || matches!(self, Self::Intrinsic(intrinsic) if intrinsic.is_pure())
    }

    /// The space that the first operand addresses, for a load, a store or an atomic.
    pub fn space(self) -> Option<Space> {
        match self {
            Self::Load(space) | Self::Store(space) | Self::Atomic(Atomic { space, .. }) => Some(space),
            _ => None,
        }
    }

    /// Whether the instruction must run even when nothing reads its results.
    pub fn has_effects(self) -> bool {
        matches!(
            self,
            Self::Store(_)
                | Self::Atomic(_)
                | Self::Fence(..)
                | Self::Barrier
                | Self::Call(_)
                | Self::CallIndirect
        ) || matches!(self, Self::Intrinsic(intrinsic) if intrinsic.has_effects())
    }

    /// Whether it may matter which work-items run the instruction together.
    pub fn is_convergent(self) -> bool {
        matches!(
            self,
            Self::ActiveMask
                | Self::FirstLane
                | Self::Shuffle(..)
                | Self::Reduce(_)
                | Self::Barrier
                | Self::Fence(..)
                | Self::Call(_)
                | Self::CallIndirect
        )
    }
}

impl Arith {
    /// The [table](Self::BitTable) that takes the bits of `b` where `a` is set, and those of `c` elsewhere.
    pub const BIT_SELECT: u8 = 0xd8;

    /// The extension or truncation from one type to another, if they differ.
    pub fn resize(sign: Sign, from: Type, to: Type) -> Option<Self> {
        (from != to).then_some(if from < to { Self::Extend(sign) } else { Self::Truncate })
    }
}

impl From<Arith> for Op {
    fn from(arith: Arith) -> Self {
        Self::Arith(arith)
    }
}
