//! What may stand in each operand position, in general for a row and exactly for a mnemonic.

use pisac_ir::{Space, Type};

use super::Qualifiers;
use crate::shape::DataType;

/// One operand of a concrete form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub role: Role,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Write,
    Read,
    /// Read, and an immediate will do unless the type is packed.
    ReadOrImmediate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A register of the type's [shape](DataType::shape).
    Value(DataType),
    Predicate,
    /// A predicate, with or without `!`.
    Condition,
    /// A whole vector register with this number and type of elements.
    Vector(u8, Type),
    /// A whole vector register with at least this many 32-bit elements.
    Elements(u8),
    /// A scalar register or a swizzle, of the type's width in all.
    Bits(DataType),
    AnyRegister,
    /// `[base + offset]`
    Address(Space),
    /// `[parameter + offset]`
    ParamAddress,
    /// An address in a register or, as a source, a variable of the space.
    Pointer(Space),
    /// A variable or function whose address has this type.
    Symbol(Type),
    Label,
    /// A register of the callee's result type, or `void`.
    CallResult,
    /// A function or a 64-bit register, then the arguments in parentheses.
    Callee,
    /// A value of the enclosing function's result type.
    Returned,
}

/// An operand of a row, whose kind depends on the qualifiers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pattern {
    pub role: Role,
    /// How the reference page writes the kind.
    pub text: &'static str,
    kind: fn(&Qualifiers) -> Kind,
}

impl Pattern {
    const fn new(text: &'static str, kind: fn(&Qualifiers) -> Kind) -> Self {
        Self { role: Role::Read, text, kind }
    }

    pub const fn written(self) -> Self {
        Self { role: Role::Write, ..self }
    }

    pub const fn or_immediate(self) -> Self {
        Self { role: Role::ReadOrImmediate, ..self }
    }

    pub fn resolve(&self, qualifiers: &Qualifiers) -> Operand {
        let kind = (self.kind)(qualifiers);
        let role = match (self.role, kind) {
            (Role::ReadOrImmediate, Kind::Value(ty)) if ty.is_packed() => Role::Read,
            (role, _) => role,
        };
        Operand { role, kind }
    }
}

pub(super) const REG: Pattern = Pattern::new("T", |q| Kind::Value(q.ty));
pub(super) const DST: Pattern = REG.written();
pub(super) const SRC: Pattern = REG.or_immediate();
pub(super) const FROM: Pattern = Pattern::new("S", |q| Kind::Value(q.from)).or_immediate();
pub(super) const WIDE: Pattern = Pattern::new("2T", |q| Kind::Value(q.ty.widened()));
pub(super) const WORD: Pattern = Pattern::new("32b", |_| Kind::Value(DataType::B32));
pub(super) const COUNT: Pattern = WORD.or_immediate();
pub(super) const SINGLE: Pattern = Pattern::new("f", |_| Kind::Value(DataType::F));
pub(super) const PAIR: Pattern = Pattern::new("16bx2", |_| Kind::Value(DataType::B16x2));
pub(super) const PRED: Pattern = Pattern::new("pred", |_| Kind::Predicate);
pub(super) const CONDITION: Pattern = Pattern::new("[!]pred", |_| Kind::Condition);
pub(super) const BITS: Pattern = Pattern::new("bits", |q| Kind::Bits(q.ty));
pub(super) const ANY: Pattern = Pattern::new("register", |_| Kind::AnyRegister);
pub(super) const DATA: Pattern = Pattern::new("V×T", |q| match q.elements {
    1 => Kind::Value(q.ty),
    count => Kind::Vector(count, q.ty.element()),
});
pub(super) const INDEXED: Pattern = Pattern::new("vector", |q| Kind::Elements(q.number + q.elements));
pub(super) const ADDRESS: Pattern = Pattern::new("[address]", |q| Kind::Address(q.space));
pub(super) const PARAM: Pattern = Pattern::new("[parameter]", |_| Kind::ParamAddress);
pub(super) const POINTER: Pattern = Pattern::new("pointer", |q| Kind::Pointer(q.space));
pub(super) const FROM_POINTER: Pattern = Pattern::new("pointer", |q| Kind::Pointer(q.from_space));
pub(super) const SYMBOL: Pattern = Pattern::new("@name", |q| Kind::Symbol(q.ty.element()));
pub(super) const LABEL: Pattern = Pattern::new("label", |_| Kind::Label);
pub(super) const RESULT: Pattern = Pattern::new("result", |_| Kind::CallResult).written();
pub(super) const CALLEE: Pattern = Pattern::new("callee(arguments)", |_| Kind::Callee);
pub(super) const RETURNED: Pattern = Pattern::new("result", |_| Kind::Returned).or_immediate();
