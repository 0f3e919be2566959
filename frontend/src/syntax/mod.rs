//! From text to declarations and statements, with no name resolved yet.
//!
//! A file is parsed in two steps. [`outline()`] reads its declarations and steps over the bodies.
//! [`body`] then reads one body at a time, so that bodies are handled in parallel and only a few
//! are in memory at once.

mod lexer;
mod literal;
mod outline;
mod parser;
mod signature;
mod statements;
mod variable;

use std::borrow::Cow;
use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use pisac_ir::source::SourceFile;
use pisac_ir::{Datum, Kernel, Loc, Space, Span};
use rustc_hash::FxHashSet;

pub(crate) use literal::{Literal, symbol_name};
pub(crate) use outline::outline;
pub(crate) use statements::body;

use crate::shape::Shape;

/// The text of one file, indexed by spans.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    text: &'a str,
    start: u32,
}

impl<'a> Source<'a> {
    pub fn new(file: &'a SourceFile) -> Self {
        Self { text: &file.text, start: file.start.0 }
    }

    pub fn text(self, span: Span) -> &'a str {
        &self.text[(span.start.0 - self.start) as usize..(span.end.0 - self.start) as usize]
    }

    fn span(self) -> Span {
        Span { start: Loc(self.start), end: Loc(self.start + self.text.len() as u32) }
    }
}

/// The declarations of one file.
pub(crate) struct Outline<'a> {
    pub source: Source<'a>,
    pub major_version: Option<(&'a str, Span)>,
    pub functions: Vec<FunctionDecl<'a>>,
    pub variables: Vec<VariableDecl<'a>>,
    /// The names in declarations that did not parse. Their uses raise no further errors.
    pub damaged: FxHashSet<&'a str>,
}

/// A symbol without its `@`, or the contents of a string.
#[derive(Clone)]
pub(crate) struct Name<'a> {
    pub text: Cow<'a, str>,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Visibility {
    Internal,
    Export,
    Import,
}

pub(crate) struct FunctionDecl<'a> {
    pub name: Name<'a>,
    pub visibility: Visibility,
    pub kernel: Option<Kernel>,
    /// The name of each parameter, of a kernel too. The span of a missing name is empty.
    pub param_names: Vec<Span>,
    pub signature: Signature,
    /// From the opening brace to the closing one. An import has none.
    pub body: Option<Span>,
}

#[derive(Default, PartialEq, Eq)]
pub(crate) struct Signature {
    pub params: Vec<Shape>,
    pub result: Option<Shape>,
}

pub(crate) struct VariableDecl<'a> {
    pub name: Name<'a>,
    pub visibility: Visibility,
    pub space: Space,
    pub size: u32,
    pub align: u32,
    pub section: Option<Name<'a>>,
    pub host_name: Option<Name<'a>>,
    pub initializer: Option<Vec<Piece<'a>>>,
}

/// Part of an initializer.
pub(crate) enum Piece<'a> {
    Known(Datum),
    Address(Name<'a>, i64),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Scope(u32);
entity_impl!(Scope);

impl Scope {
    /// The scope of the body itself, and of the parameters.
    pub const BODY: Self = Self(0);
}

/// A body. Declarations are kept apart from statements, since each holds throughout its scope.
#[derive(Default)]
pub(crate) struct Body<'a> {
    pub parents: PrimaryMap<Scope, Option<Scope>>,
    pub registers: Vec<RegisterDecl>,
    pub variables: Vec<(Scope, VariableDecl<'a>)>,
    pub statements: Vec<Statement>,
    pub operands: Vec<Operand>,
    /// As in [`Outline::damaged`].
    pub damaged: FxHashSet<&'a str>,
}

pub(crate) struct RegisterDecl {
    pub scope: Scope,
    pub name: Span,
    pub shape: Shape,
    /// The numbers that are appended to the name, if this declares a range.
    pub numbers: Option<Range<u32>>,
}

pub(crate) enum Statement {
    Label(Span),
    Instruction(Instruction),
    /// Stands for an instruction that did not parse.
    Damaged,
}

pub(crate) struct Instruction {
    pub scope: Scope,
    pub mnemonic: Span,
    /// Indices into [`Body::operands`].
    pub operands: Range<u32>,
    /// How many operands in parentheses follow those, if there are parentheses.
    pub arguments: Option<u32>,
}

#[derive(Clone, Copy)]
pub(crate) enum Operand {
    Plain(Term),
    /// After a `!`.
    Negated(Term),
    Address(Term, Option<Term>),
}

impl Operand {
    /// The place of the operand, without a `!` or brackets.
    pub fn span(self) -> Span {
        match self {
            Self::Plain(term) | Self::Negated(term) | Self::Address(term, None) => term.span,
            Self::Address(base, Some(offset)) => Span { start: base.span.start, end: offset.span.end },
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Term {
    pub kind: TermKind,
    /// For a number, the digits without the sign.
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TermKind {
    Register,
    Symbol,
    /// A label, or `void`.
    Word,
    Number {
        negative: bool,
    },
}
