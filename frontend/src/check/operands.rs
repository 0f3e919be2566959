//! Matches what was written in an operand position against what the form wants there.

use pisac_ir::{Diagnostic, Format, Op, Span, Type};

use super::mismatch::Wanted;
use super::registers::Named;
use super::scopes::Symbol;
use super::{Checker, Operand};
use crate::report::{Fallible, Suggest, fail, fail_with_help, quoted};
use crate::shape::Shape;
use crate::syntax::{self, Literal, Term, TermKind};
use crate::table::{self, Kind, Role};

impl Checker<'_, '_> {
    /// Checks one operand, and appends it to the output.
    pub(super) fn operand(&mut self, wanted: table::Operand, given: syntax::Operand) -> Fallible<()> {
        use syntax::Operand::{Address, Negated, Plain};
        let table::Operand { role, kind } = wanted;
        let operand = match (kind, given) {
            (Kind::Value(ty), _) => self.value(ty.shape(), ty.format(), role, given)?,
            (Kind::Vector(count, element), _) => {
                self.value(Shape::Vector(count, element), None, role, given)?
            }
            (Kind::Condition, Negated(term)) => {
                match self.value(Shape::PREDICATE, None, role, Plain(term))? {
                    Operand::Register(part) => Operand::Negated(part),
                    other => other,
                }
            }
            (Kind::Predicate | Kind::Condition, _) => self.value(Shape::PREDICATE, None, role, given)?,
            (Kind::Bits(ty), Plain(Term { kind: TermKind::Register, span })) => {
                self.bits(ty.shape(), role, span)?
            }
            (Kind::Bits(ty), _) => self.value(ty.shape(), None, role, given)?,
            (Kind::Elements(least), _) => self.elements(least, role, given)?,
            (Kind::AnyRegister, _) => {
                self.any_register(role, given, Wanted::RegisterLike("a register"))?.operand
            }
            (Kind::Address(space), Address(base, offset)) => return self.address(space, base, offset),
            (Kind::ParamAddress, Address(base, offset)) => return self.param_address(base, offset),
            (Kind::Address(_) | Kind::ParamAddress, _) => {
                return Err(self.mismatch(Wanted::Other("an address in `[ ]`"), given));
            }
            (Kind::Pointer(space), _) => self.pointer(space, role, given)?,
            (Kind::Symbol(ty), Plain(Term { kind: TermKind::Symbol, span })) => {
                self.symbol_address(ty, span)?
            }
            (Kind::Symbol(_), _) => {
                return Err(self.mismatch(Wanted::Other("a variable or a function"), given));
            }
            (Kind::Label, Plain(Term { kind: TermKind::Word, span })) => self.label(span)?,
            (Kind::Label, _) => return Err(self.mismatch(Wanted::Other("a label"), given)),
            (Kind::Returned, _) => match self.function.signature.result {
                Some(shape) => self.value(shape, None, role, given)?,
                None if self.function.kernel.is_some() => {
                    return fail(given.span(), "a kernel returns no value");
                }
                None => return fail(given.span(), "a `void` function returns no value"),
            },
            // These depend on each other, so `call` checks them.
            (Kind::CallResult | Kind::Callee, _) => return Ok(()),
        };
        self.out.operands.push(operand);
        Ok(())
    }

    pub(super) fn is_predicate(&mut self, given: syntax::Operand) -> bool {
        match given {
            syntax::Operand::Plain(Term { kind: TermKind::Register, span }) => {
                let register = self.binding(self.source.text(span));
                register.is_some_and(|register| self.out.registers[register].shape == Shape::PREDICATE)
            }
            other => matches!(other, syntax::Operand::Negated(_)),
        }
    }

    /// A register of exactly this shape or, where the role allows, an immediate.
    pub(super) fn value(
        &mut self,
        shape: Shape,
        format: Option<Format>,
        role: Role,
        given: syntax::Operand,
    ) -> Fallible<Operand> {
        let role = if role == Role::ReadOrImmediate && shape.is_vector() { Role::Read } else { role };
        match given {
            syntax::Operand::Plain(Term { kind: TermKind::Register, span }) => {
                let named = self.access(role, span)?;
                if named.shape == shape && !named.is_only_for_mov() {
                    return Ok(named.operand);
                }
            }
            syntax::Operand::Plain(Term { kind: TermKind::Number { negative }, span })
                if role == Role::ReadOrImmediate =>
            {
                let literal = Literal { text: self.source.text(span), negative, span };
                let ty = shape.element();
                return Ok(match (shape, format) {
                    (_, Some(format)) => Operand::Immediate(ty, literal.float(format)?),
                    (Shape::Quad, _) => {
                        let value = literal.integer(64)?;
                        Operand::Quad { low: value as u64, is_negative: value < 0 }
                    }
                    _ => Operand::Immediate(ty, literal.integer(ty.bits())? as u64),
                });
            }
            _ => {}
        }
        Err(self.mismatch(Wanted::Value(shape, role), given))
    }

    /// A register, which must be writable if it is written.
    fn access(&mut self, role: Role, span: Span) -> Fallible<Named> {
        let named = self.register(span)?;
        if role == Role::Write {
            let Operand::Register(part) = named.operand else {
                let name = quoted(self.source.text(span));
                return fail(span, format!("the special register {name} is read-only"));
            };
            let register = &mut self.out.registers[part.register];
            register.is_written_in_part |= part.count != register.shape.count();
        }
        Ok(named)
    }

    /// A register of any shape. An error says that `wanted` was expected.
    pub(super) fn any_register(
        &mut self,
        role: Role,
        given: syntax::Operand,
        wanted: Wanted,
    ) -> Fallible<Named> {
        if let syntax::Operand::Plain(Term { kind: TermKind::Register, span }) = given {
            let named = self.access(role, span)?;
            if !named.is_only_for_mov() {
                return Ok(named);
            }
        }
        Err(self.mismatch(wanted, given))
    }

    /// A register operand of `mov`, which is as wide as `shape` in all.
    fn bits(&mut self, shape: Shape, role: Role, span: Span) -> Fallible<Operand> {
        let named = self.access(role, span)?;
        let (text, wanted) = (self.source.text(span), shape.bits());
        match named.shape {
            Shape::Vector(..) if !named.is_swizzled => {
                let help = "name the elements to move: `.x`, `.y`, `.z`, `.w`, `.xy`, `.zw` or `.xyzw`";
                fail_with_help(span, format!("`mov` needs a swizzle on the vector {}", quoted(text)), help)
            }
            found if found.bits() == wanted => Ok(named.operand),
            found if named.is_swizzled => {
                let (mnemonic, name) = (quoted(self.mnemonic), quoted(text));
                fail(span, format!("{mnemonic} moves {wanted} bits, but {name} has {}", found.bits()))
            }
            _ => Err(self.mismatch(
                Wanted::Value(shape, role),
                syntax::Operand::Plain(Term { kind: TermKind::Register, span }),
            )),
        }
    }

    fn elements(&mut self, least: u8, role: Role, given: syntax::Operand) -> Fallible<Operand> {
        const WANTED: Wanted = Wanted::RegisterLike("a vector of `.32b` elements");
        let named = self.any_register(role, given, WANTED)?;
        match named.shape {
            Shape::Vector(count, Type::I32) if count >= least => Ok(named.operand),
            Shape::Vector(count, Type::I32) => {
                let (mnemonic, name) = (quoted(self.mnemonic), quoted(self.source.text(given.span())));
                fail(
                    given.span(),
                    format!("{mnemonic} reaches element {}, but {name} has only {count}", least - 1),
                )
            }
            _ => Err(self.mismatch(WANTED, given)),
        }
    }

    fn symbol_address(&mut self, ty: Type, span: Span) -> Fallible<Operand> {
        let (op, found) = match self.symbol(span)? {
            Symbol::Variable(op, space) => (op, space.address_type()),
            Symbol::Function(id, _) => (Op::FunctionAddress(id), Type::I64),
        };
        if found != ty {
            let message =
                format!("the address of {} has {} bits", quoted(self.source.text(span)), found.bits());
            return fail_with_help(span, message, format!("use `addrof{}`", Shape::Scalar(found)));
        }
        Ok(Operand::Computed(op, ty))
    }

    fn label(&self, span: Span) -> Fallible<Operand> {
        let name = self.source.text(span);
        let label = self.labels.get(name).ok_or_else(|| {
            let known = self.out.labels.values().map(|&span| self.source.text(span));
            Diagnostic::error(span, format!("this function has no label {}", quoted(name)))
                .suggest(name, known)
        })?;
        Ok(Operand::Label(*label))
    }
}
