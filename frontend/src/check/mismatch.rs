//! The error for an operand of the wrong kind: what was wanted, what was found, and what may help.

use std::fmt;

use pisac_ir::Diagnostic;

use super::{Checker, Operand};
use crate::report::{Failure, quoted};
use crate::shape::Shape;
use crate::syntax::{self, TermKind};
use crate::table::Role;

#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Value(Shape, Role),
    /// Words for a register that no one shape describes.
    RegisterLike(&'static str),
    Other(&'static str),
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(Shape::PREDICATE, _) => f.write_str("a predicate"),
            Self::Value(shape, Role::ReadOrImmediate) => write!(f, "a `{shape}` register or an immediate"),
            Self::Value(shape, _) => write!(f, "a `{shape}` register"),
            Self::RegisterLike(words) | Self::Other(words) => f.write_str(words),
        }
    }
}

fn hint(wanted: Wanted, found: TermKind) -> Option<&'static str> {
    match (wanted, found) {
        (Wanted::Other(_), _) => None,
        (_, TermKind::Word) => Some("the name of a register starts with `%`"),
        (Wanted::Value(Shape::PREDICATE | Shape::Vector(..), _) | Wanted::Value(_, Role::Write), _) => None,
        (Wanted::Value(..), TermKind::Number { .. }) => Some("`mov` can put it in a register first"),
        (Wanted::Value(..), TermKind::Symbol) => {
            Some("`ld` puts a variable's value in a register, and `addrof` its address")
        }
        _ => None,
    }
}

impl Checker<'_, '_> {
    #[cold]
    pub(super) fn mismatch(&mut self, wanted: Wanted, given: syntax::Operand) -> Failure {
        let (span, mnemonic) = (given.span(), quoted(self.mnemonic));
        let text = quoted(self.source.text(span));
        let error =
            |found: &str| Diagnostic::error(span, format!("{mnemonic} needs {wanted} here, not {found}"));
        match given {
            syntax::Operand::Address(..) => error("an address"),
            syntax::Operand::Negated(_) => error("a `!`"),
            syntax::Operand::Plain(term) if term.kind != TermKind::Register => {
                let found = if let TermKind::Number { .. } = term.kind { "an immediate" } else { &text };
                hint(wanted, term.kind).into_iter().fold(error(found), Diagnostic::with_help)
            }
            syntax::Operand::Plain(_) => match self.register(span) {
                Err(failure) => return failure,
                Ok(named) if named.is_only_for_mov() => {
                    error(&text).with_help("only `mov` takes the swizzle `.xyzw`")
                }
                Ok(named) => {
                    let error = error(&format!("{text}, which is `{}`", named.shape));
                    let Operand::Register(part) = named.operand else { return error.into() };
                    error.with_label(self.out.registers[part.register].declaration, "declared here")
                }
            },
        }
        .into()
    }
}
