//! The dotted name of each operation, such as `load.global`, for both printing and parsing.

use std::fmt;

use cranelift_entity::EntityRef;

use crate::*;

/// Something that is written as a run of words.
pub(super) trait Spelled: Sized {
    fn write(&self, words: &mut Vec<String>);
    /// Takes a prefix of `words`, and returns the rest.
    fn read<'a>(words: &'a [&'a str]) -> Option<(Self, &'a [&'a str])>;

    fn from_text(text: &str) -> Option<Self> {
        let words: Vec<&str> = text.split('.').collect();
        Self::read(&words).filter(|(_, rest)| rest.is_empty()).map(|(this, _)| this)
    }
}

macro_rules! one_word {
    ($($ty:ty),* => $read:expr) => {$(
        impl Spelled for $ty {
            fn write(&self, words: &mut Vec<String>) {
                words.push(self.to_string());
            }

            fn read<'a>(words: &'a [&'a str]) -> Option<(Self, &'a [&'a str])> {
                let (word, rest) = words.split_first()?;
                Some(($read(word)?, rest))
            }
        }
    )*};
}

one_word!(
    Axis, BinaryOp, Condition, Denormals, Direction, FloatCondition, FloatOp, Format, Order, Primitive, Rounding,
    Scope, Segments, ShiftOp, ShuffleMode, Sign, Space, Type, UnaryOp => Self::from_word
);
one_word!(u8, u32 => |word: &str| word.parse().ok());
one_word!(Block, Func, Global, SharedVar, Slot, Value => entity);

fn entity<E: EntityRef + fmt::Display>(word: &str) -> Option<E> {
    let index: u32 =
        word.trim_start_matches(char::is_alphabetic).parse().ok().filter(|&index| index != u32::MAX)?;
    Some(E::new(index as usize)).filter(|entity| entity.to_string() == word)
}

/// Each row is a word, if the variant has one of its own, the fields that follow, and the variant.
macro_rules! spellings {
    ($ty:ty { $($($word:literal)? [$($field:ident),*] => ($($variant:tt)*),)* }) => {
        impl Spelled for $ty {
            fn write(&self, words: &mut Vec<String>) {
                match self {$(
                    $($variant)* => {
                        $(words.push($word.into());)?
                        $($field.write(words);)*
                    }
                )*}
            }

            fn read<'a>(words: &'a [&'a str]) -> Option<(Self, &'a [&'a str])> {
                None$(.or_else(|| {
                    let rest = words;
                    $(let rest = rest.strip_prefix(&[$word])?;)?
                    $(let ($field, rest) = Spelled::read(rest)?;)*
                    Some(($($variant)*, rest))
                }))*
            }
        }
    };
}

spellings!(Op {
    [arith] => (Self::Arith(arith)),
    "packed" [arith] => (Self::Packed(arith)),
    [special] => (Self::Special(special)),
    "address" [global] => (Self::GlobalAddress(global)),
    "address" [shared] => (Self::SharedAddress(shared)),
    "address" [slot] => (Self::SlotAddress(slot)),
    "address" [func] => (Self::FunctionAddress(func)),
    "to_generic" [space] => (Self::ToGeneric(space)),
    "from_generic" [space] => (Self::FromGeneric(space)),
    "is_space" [space] => (Self::IsSpace(space)),
    "param" [index] => (Self::LoadParam(index)),
    "load" [space] => (Self::Load(space)),
    "store" [space] => (Self::Store(space)),
    "atomic" [op, space, order, scope] => (Self::Atomic(Atomic { op, space, order, scope })),
    "fence" [space, order, scope] => (Self::Fence(space, order, scope)),
    "barrier" [] => (Self::Barrier),
    "active_mask" [] => (Self::ActiveMask),
    "first_lane" [] => (Self::FirstLane),
    "shuffle" [mode, segments] => (Self::Shuffle(mode, segments)),
    "reduce" [reduction] => (Self::Reduce(reduction)),
    "call" [callee] => (Self::Call(callee)),
    "call_indirect" [] => (Self::CallIndirect),
    [intrinsic] => (Self::Intrinsic(intrinsic)),
});

spellings!(Intrinsic {
    "context" [] => (Self::Context),
    "frame" [] => (Self::Frame),
    "call_area" [] => (Self::CallArea),
    "linear_id" [] => (Self::LinearId),
    "invariant" [] => (Self::Invariant),
    "yield" [] => (Self::Yield),
    "region" [index] => (Self::Region(index)),
    "in_mask" [] => (Self::InMask),
    "import" [index] => (Self::Import(index)),
    "accumulate" [op] => (Self::Accumulate(op)),
    "first" [] => (Self::First),
    "require" [] => (Self::Require),
});

spellings!(Arith {
    [op] => (Self::Unary(op)),
    [op] => (Self::Binary(op)),
    [op] => (Self::Shift(op)),
    "cmp" [condition] => (Self::Compare(condition)),
    "select" [] => (Self::Select),
    "extend" [sign] => (Self::Extend(sign)),
    "truncate" [] => (Self::Truncate),
    "high" [] => (Self::High),
    "concat" [] => (Self::Concat),
    "bit_extract" [sign] => (Self::BitExtract(sign)),
    "bit_insert" [] => (Self::BitInsert),
    "bit_table" [table] => (Self::BitTable(table)),
    "funnel" [direction] => (Self::Funnel(direction)),
    "dot4" [a, b] => (Self::Dot4(a, b)),
    [op, mode] => (Self::Float(op, mode)),
    "fcmp" [condition, format] => (Self::FloatCompare(condition, format)),
    "float_to_int" [format, sign, rounding] => (Self::FloatToInt(format, sign, rounding)),
    "int_to_float" [format, sign, rounding] => (Self::IntToFloat(format, sign, rounding)),
    "fconvert" [from, to, rounding] => (Self::FloatConvert { from, to, rounding }),
    [primitive, format] => (Self::Primitive(primitive, format)),
});

spellings!(Special {
    "local_id" [axis] => (Self::LocalId(axis)),
    "local_size" [axis] => (Self::LocalSize(axis)),
    "enqueued_local_size" [axis] => (Self::EnqueuedLocalSize(axis)),
    "group_id" [axis] => (Self::GroupId(axis)),
    "group_count" [axis] => (Self::GroupCount(axis)),
    "global_offset" [axis] => (Self::GlobalOffset(axis)),
    "global_size" [axis] => (Self::GlobalSize(axis)),
    "lane_id" [] => (Self::LaneId),
    "work_dim" [] => (Self::WorkDim),
    "printf_buffer" [] => (Self::PrintfBuffer),
});

spellings!(AtomicOp {
    "load" [] => (Self::Load),
    "store" [] => (Self::Store),
    "exchange" [] => (Self::Exchange),
    "cas" [] => (Self::CompareExchange),
    [op] => (Self::Int(op)),
    "incwrap" [] => (Self::IncrementWrap),
    "decwrap" [] => (Self::DecrementWrap),
    [op, format] => (Self::Float(op, format)),
    "fcas" [format] => (Self::FloatCompareExchange(format)),
});

spellings!(Reduction {
    [op] => (Self::Int(op)),
    [op, format] => (Self::Float(op, format)),
});

/// The format, then whatever departs from IEEE 754's default.
impl Spelled for FloatMode {
    fn write(&self, words: &mut Vec<String>) {
        self.format.write(words);
        if self.rounding != Rounding::NearestEven {
            self.rounding.write(words);
        }
        if self.denormals != Denormals::Keep {
            self.denormals.write(words);
        }
    }

    fn read<'a>(words: &'a [&'a str]) -> Option<(Self, &'a [&'a str])> {
        let (format, rest) = Format::read(words)?;
        let (rounding, rest) = Rounding::read(rest).unwrap_or((Rounding::NearestEven, rest));
        let (denormals, rest) = Denormals::read(rest).unwrap_or((Denormals::Keep, rest));
        Some((Self { format, rounding, denormals }, rest))
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words = Vec::new();
        self.write(&mut words);
        f.write_str(&words.join("."))
    }
}
