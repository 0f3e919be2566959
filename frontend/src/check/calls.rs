//! Calls against the signature of their callee.

use pisac_ir::{Op, Span, Type};

use super::mismatch::Wanted;
use super::scopes::Symbol;
use super::{Checker, Operand};
use crate::limits;
use crate::report::{Fallible, counted, fail, fail_with_help, quoted};
use crate::shape::Shape;
use crate::syntax::{self, Term, TermKind};
use crate::table::{Decoded, Role};

impl Checker<'_, '_> {
    pub(super) fn call(
        &mut self,
        form: &Decoded,
        given: &[syntax::Operand],
        arguments: Option<&[syntax::Operand]>,
    ) -> Fallible<()> {
        for (&wanted, &operand) in form.operands.iter().zip(given) {
            self.operand(wanted, operand)?;
        }
        let (result, callee) = (given[given.len() - 2], given[given.len() - 1]);
        let Some(arguments) = arguments else {
            return fail(callee.span(), "the callee must be followed by `( )`, with any arguments inside");
        };
        match callee {
            syntax::Operand::Plain(Term { kind: TermKind::Symbol, span }) => {
                self.direct_call(result, span, arguments)
            }
            _ => self.indirect_call(result, callee, arguments),
        }
    }

    fn is_void(&self, result: syntax::Operand) -> bool {
        matches!(result, syntax::Operand::Plain(term) if self.source.text(term.span) == "void")
    }

    fn direct_call(
        &mut self,
        result: syntax::Operand,
        callee: Span,
        arguments: &[syntax::Operand],
    ) -> Fallible<()> {
        let name = self.source.text(callee);
        let Symbol::Function(id, signature) = self.symbol(callee)? else {
            return fail(callee, format!("{} is a variable, not a function", quoted(name)));
        };
        let result = match (signature.result, self.is_void(result)) {
            (None, true) => Operand::Absent,
            (Some(shape), false) => self.value(shape, None, Role::Write, result)?,
            (None, false) => {
                let message = format!("{} returns no value", quoted(name));
                return fail_with_help(result.span(), message, "write `void` here");
            }
            (Some(shape), true) => {
                let message = format!("{} returns a `{shape}` value, which needs a register", quoted(name));
                return fail(result.span(), message);
            }
        };
        if arguments.len() != signature.params.len() {
            let wanted = counted(signature.params.len(), "argument");
            return fail(callee, format!("{} takes {wanted}, not {}", quoted(name), arguments.len()));
        }
        self.out.operands.extend([result, Operand::Computed(Op::FunctionAddress(id), Type::I64)]);
        for (&shape, &argument) in signature.params.iter().zip(arguments) {
            let argument = self.value(shape, None, Role::Read, argument)?;
            self.out.operands.push(argument);
        }
        Ok(())
    }

    fn indirect_call(
        &mut self,
        result: syntax::Operand,
        callee: syntax::Operand,
        arguments: &[syntax::Operand],
    ) -> Fallible<()> {
        let result = if self.is_void(result) { Operand::Absent } else { self.passed(Role::Write, result)?.0 };
        let target = self.value(Shape::Scalar(Type::I64), None, Role::Read, callee)?;
        self.out.operands.extend([result, target]);
        let mut values = 0;
        for &given in arguments {
            let (argument, shape) = self.passed(Role::Read, given)?;
            self.out.operands.push(argument);
            values += shape.passed_as().1;
            if values > limits::CALL_ARGUMENTS {
                let message =
                    format!("the arguments hold more values than the limit of {}", limits::CALL_ARGUMENTS);
                return fail(given.span(), message);
            }
        }
        Ok(())
    }

    fn passed(&mut self, role: Role, given: syntax::Operand) -> Fallible<(Operand, Shape)> {
        const WANTED: Wanted = Wanted::RegisterLike("a `.reg` register");
        let named = self.any_register(role, given, WANTED)?;
        match named.shape {
            Shape::PREDICATE => Err(self.mismatch(WANTED, given)),
            shape => Ok((named.operand, shape)),
        }
    }
}
