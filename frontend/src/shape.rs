//! The types that instructions name, and the shapes that registers are declared with.

use std::fmt;

use pisac_ir::{Format, Sign, Type, keywords};

keywords! {
    /// How an instruction reads the bits of an operand.
    pub enum DataType {
        B8 = "8b",
        B16 = "16b",
        B32 = "32b",
        B64 = "64b",
        B128 = "128b",
        U8 = "u8",
        S8 = "s8",
        U16 = "u16",
        S16 = "s16",
        U32 = "u32",
        S32 = "s32",
        U64 = "u64",
        S64 = "s64",
        Bf = "bf",
        Hf = "hf",
        F = "f",
        Df = "df",
        B8x4 = "8bx4",
        B16x2 = "16bx2",
        U16x2 = "u16x2",
        S16x2 = "s16x2",
        Bfx2 = "bfx2",
        Hfx2 = "hfx2",
    }
}

impl DataType {
    /// The register that holds a value of this type.
    pub fn shape(self) -> Shape {
        use DataType::*;
        match self {
            B8 | U8 | S8 => Shape::Scalar(Type::I8),
            B16 | U16 | S16 | Bf | Hf => Shape::Scalar(Type::I16),
            B32 | U32 | S32 | F => Shape::Scalar(Type::I32),
            B64 | U64 | S64 | Df => Shape::Scalar(Type::I64),
            B128 => Shape::Quad,
            B8x4 => Shape::Vector(4, Type::I8),
            B16x2 | U16x2 | S16x2 | Bfx2 | Hfx2 => Shape::Vector(2, Type::I16),
        }
    }

    pub fn element(self) -> Type {
        self.shape().element()
    }

    pub fn bits(self) -> u32 {
        self.shape().bits()
    }

    pub fn is_packed(self) -> bool {
        self.shape().is_packed()
    }

    /// The format of the elements, if they are floats.
    pub fn format(self) -> Option<Format> {
        match self {
            Self::Bf | Self::Bfx2 => Some(Format::Bf16),
            Self::Hf | Self::Hfx2 => Some(Format::F16),
            Self::F => Some(Format::F32),
            Self::Df => Some(Format::F64),
            _ => None,
        }
    }

    pub(crate) fn sign(self) -> Sign {
        match self {
            Self::S8 | Self::S16 | Self::S32 | Self::S64 | Self::S16x2 => Sign::Signed,
            _ => Sign::Unsigned,
        }
    }

    /// The result type of a `.full` instruction on a type of 16 or 32 bits.
    pub(crate) fn widened(self) -> Self {
        match self {
            Self::Bf | Self::Hf => Self::F,
            Self::B16 => Self::B32,
            _ => Self::B64,
        }
    }
}

/// What a register holds. It prints as a declaration spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One value, or a predicate.
    Scalar(Type),
    /// `.128b`, which the IR keeps as two `i64`.
    Quad,
    Vector(u8, Type),
}

impl Shape {
    pub(crate) const PREDICATE: Self = Self::Scalar(Type::Pred);

    /// The element counts that a vector of `element` may have.
    pub(crate) fn vector_lengths(element: Type) -> &'static [u8] {
        if element == Type::I32 { &[2, 3, 4, 5, 6, 7, 8, 16, 32, 64] } else { &[2, 3, 4] }
    }

    pub fn element(self) -> Type {
        match self {
            Self::Scalar(ty) | Self::Vector(_, ty) => ty,
            Self::Quad => Type::I64,
        }
    }

    pub fn count(self) -> u8 {
        match self {
            Self::Scalar(_) => 1,
            Self::Quad => 2,
            Self::Vector(count, _) => count,
        }
    }

    pub fn bits(self) -> u32 {
        self.element().bits() * u32::from(self.count())
    }

    pub(crate) fn is_vector(self) -> bool {
        matches!(self, Self::Vector(..))
    }

    /// Whether this is a vector of 32 bits in all.
    pub fn is_packed(self) -> bool {
        matches!(self, Self::Vector(2, Type::I16) | Self::Vector(4, Type::I8))
    }

    /// The type and number of the IR values that carry this shape into or out of a function.
    pub(crate) fn passed_as(self) -> (Type, usize) {
        if self.is_packed() { (Type::I32, 1) } else { (self.element(), self.count().into()) }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(Type::Pred) => f.write_str(".pred"),
            Self::Scalar(_) | Self::Quad => write!(f, ".{}b", self.bits()),
            Self::Vector(count, element) => write!(f, ".v{count}.{}b", element.bits()),
        }
    }
}
