//! Address operands, and the pointers that `addrcast` and `isaddr` read.

use pisac_ir::{Diagnostic, Space, Span, Type};

use super::mismatch::Wanted;
use super::scopes::Symbol;
use super::{Checker, Operand};
use crate::report::{Fallible, Suggest, counted, fail, fail_with_help, quoted};
use crate::shape::Shape;
use crate::syntax::{self, Literal, Term, TermKind};
use crate::table::Role;

impl Checker<'_, '_> {
    /// Appends the base and the offset of an access to `space`.
    pub(super) fn address(&mut self, space: Space, base: Term, offset: Option<Term>) -> Fallible<()> {
        let ty = space.address_type();
        let base = match base.kind {
            // Global, const and generic addresses have the same bits.
            TermKind::Symbol => self.variable(base.span, space, |found| {
                found == space || [found.address_type(), ty] == [Type::I64; 2]
            })?,
            TermKind::Number { .. } => {
                let help = "put it in a register with `mov`";
                return fail_with_help(base.span, "an address cannot start with a number", help);
            }
            _ => self.value(Shape::Scalar(ty), None, Role::Read, syntax::Operand::Plain(base))?,
        };
        let offset = self.offset(ty, offset)?;
        self.out.operands.extend([base, offset]);
        Ok(())
    }

    pub(super) fn param_address(&mut self, base: Term, offset: Option<Term>) -> Fallible<()> {
        let name = self.source.text(base.span);
        if self.function.kernel.is_none() {
            return fail(base.span, "`ld.param` reads a kernel's parameters, and this is a function");
        }
        let is_name = matches!(base.kind, TermKind::Register | TermKind::Symbol);
        let Some(index) = is_name.then(|| self.kernel_param(name)).flatten() else {
            let known = self.function.param_names.iter().map(|&span| self.source.text(span));
            let error =
                Diagnostic::error(base.span, format!("{} is not a parameter of this kernel", quoted(name)));
            return Err(error.suggest(name, known).into());
        };
        let offset = self.offset(Type::I32, offset)?;
        self.out.operands.extend([Operand::KernelParam(index), offset]);
        Ok(())
    }

    /// What is added to a base of type `ty`.
    fn offset(&mut self, ty: Type, offset: Option<Term>) -> Fallible<Operand> {
        let Some(term) = offset else { return Ok(Operand::Absent) };
        if let TermKind::Number { negative } = term.kind {
            let literal = Literal { text: self.source.text(term.span), negative, span: term.span };
            let value = literal.integer(ty.bits())?;
            return Ok(if value == 0 { Operand::Absent } else { Operand::Immediate(ty, value as u64) });
        }
        let wanted = Wanted::RegisterLike(match ty {
            Type::I64 => "a `.64b` or `.32b` register or an immediate",
            _ => "a `.32b` register or an immediate",
        });
        let given = syntax::Operand::Plain(term);
        let named = self.any_register(Role::Read, given, wanted)?;
        match named.shape {
            Shape::Scalar(found) if found == ty || found == Type::I32 => Ok(named.operand),
            _ => Err(self.mismatch(wanted, given)),
        }
    }

    pub(super) fn check_param_bounds(&mut self, index: u32, offset: Operand, span: Span) {
        let start = match offset {
            Operand::Immediate(ty, bits) => ty.signed(bits),
            Operand::Absent => 0,
            _ => return,
        };
        let size = self.function.kernel.as_ref().map_or(0, |kernel| kernel.params[index as usize].size);
        if start < 0 || start >= size.into() {
            let size = counted(size as usize, "byte");
            let message = format!("this reads from byte {start} of a parameter that has {size}");
            self.report.push(Diagnostic::warning(span, message));
        }
    }

    pub(super) fn warn_of_write_to_const(&mut self, address: syntax::Operand) {
        if let syntax::Operand::Address(Term { kind: TermKind::Symbol, span }, _) = address
            && let Ok(Symbol::Variable(_, Space::Const)) = self.symbol(span)
        {
            let name = quoted(self.source.text(span));
            self.report
                .push(Diagnostic::warning(span, format!("{name} is const, so writing it is undefined")));
        }
    }

    pub(super) fn pointer(&mut self, space: Space, role: Role, given: syntax::Operand) -> Fallible<Operand> {
        match given {
            syntax::Operand::Plain(Term { kind: TermKind::Symbol, span })
                if space != Space::Generic && role != Role::Write =>
            {
                self.variable(span, space, |found| found == space)
            }
            _ => self.value(Shape::Scalar(space.address_type()), None, role, given),
        }
    }

    /// The address of a variable, where one in `space` is wanted.
    fn variable(&self, span: Span, space: Space, will_do: impl Fn(Space) -> bool) -> Fallible<Operand> {
        let name = || quoted(self.source.text(span));
        match self.symbol(span)? {
            Symbol::Function(..) => fail(span, format!("{} is a function, not a variable", name())),
            Symbol::Variable(op, found) if will_do(found) => Ok(Operand::Computed(op, found.address_type())),
            Symbol::Variable(_, found) => {
                let message = format!(
                    "{} is in {found} memory, but {} needs a {space} address",
                    name(),
                    quoted(self.mnemonic)
                );
                fail_with_help(span, message, format!("use `.{found}` here"))
            }
        }
    }
}
