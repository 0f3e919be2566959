//! Calls against the signature of their callee, and the end of a function against its own.

use pisac_ir::{Diagnostic, Op, Span, Type};

use super::scopes::Symbol;
use super::{Checker, Operand};
use crate::limits;
use crate::report::{Fallible, counted, fail, fail_with_help, quoted};
use crate::shape::Shape;
use crate::syntax::{self, Signature, Statement, Term, TermKind};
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
            return fail(
                callee.span(),
                "the callee must be followed by its arguments in `( )`, even if there are none",
            );
        };
        let is_void = matches!(result, syntax::Operand::Plain(term) if self.source.text(term.span) == "void");
        let result = if is_void { Err(result.span()) } else { Ok(result) };
        match callee {
            syntax::Operand::Plain(Term { kind: TermKind::Symbol, span }) => match self.symbol(span)? {
                Symbol::Function(id, signature) => {
                    let callee = Operand::Computed(Op::FunctionAddress(id), Type::I64);
                    self.direct_call(result, (callee, span), signature, arguments)
                }
                Symbol::Variable(..) => {
                    fail(span, format!("{} is a variable, not a function", quoted(self.source.text(span))))
                }
            },
            _ => self.indirect_call(result.ok(), callee, arguments),
        }
    }

    /// `result` is the register for the result, or the place of `void`.
    fn direct_call(
        &mut self,
        result: Result<syntax::Operand, Span>,
        (callee, span): (Operand, Span),
        signature: &Signature,
        arguments: &[syntax::Operand],
    ) -> Fallible<()> {
        let name = quoted(self.source.text(span));
        let result = match (signature.result, result) {
            (None, Err(_)) => Operand::Absent,
            (Some(shape), Ok(given)) => self.value(shape, None, Role::Write, given)?,
            (None, Ok(given)) => {
                return fail_with_help(given.span(), format!("{name} returns no value"), "write `void` here");
            }
            (Some(shape), Err(void)) => {
                return fail(void, format!("{name} returns a `{shape}` value, which needs a register"));
            }
        };
        if arguments.len() != signature.params.len() {
            let wanted = counted(signature.params.len(), "argument");
            return fail(span, format!("{name} takes {wanted}, not {}", arguments.len()));
        }
        self.out.operands.extend([result, callee]);
        for (&shape, &argument) in signature.params.iter().zip(arguments) {
            let argument = self.value(shape, None, Role::Read, argument)?;
            self.out.operands.push(argument);
        }
        Ok(())
    }

    fn indirect_call(
        &mut self,
        result: Option<syntax::Operand>,
        callee: syntax::Operand,
        arguments: &[syntax::Operand],
    ) -> Fallible<()> {
        let result = match result {
            Some(given) => self.passed(Role::Write, given)?.0,
            None => Operand::Absent,
        };
        let target = self.value(Shape::Scalar(Type::I64), None, Role::Read, callee)?;
        self.out.operands.extend([result, target]);
        let mut values = 0;
        for &given in arguments {
            let (argument, shape) = self.passed(Role::Read, given)?;
            self.out.operands.push(argument);
            values += shape.passed_as().1;
            if values > limits::CALL_ARGUMENTS {
                let limit = limits::CALL_ARGUMENTS;
                return fail(
                    given.span(),
                    format!("the arguments hold more values than the limit of {limit}"),
                );
            }
        }
        Ok(())
    }

    fn passed(&mut self, role: Role, given: syntax::Operand) -> Fallible<(Operand, Shape)> {
        const WANTED: &str = "a `.reg` register";
        let named = self.any_register(role, given, WANTED)?;
        match named.shape {
            Shape::PREDICATE => Err(self.mismatch(WANTED, given)),
            shape => Ok((named.operand, shape)),
        }
    }

    /// A function with a result must end in `return`, and nothing may jump past that.
    pub(super) fn check_ending(&mut self) {
        let statements = &self.body.statements;
        if self.function.signature.result.is_none() {
            return;
        }
        let trailing =
            statements.iter().rev().take_while(|statement| matches!(statement, Statement::Label(_))).count();
        let past_the_end = |operand: &Operand| match *operand {
            Operand::Label(label) if label.as_u32() as usize + trailing >= self.out.labels.len() => {
                Some((self.out.labels[label], "a jump here passes the last `return`"))
            }
            _ => None,
        };
        let name = self.function.name.span;
        let (span, reason) = match statements.iter().rev().nth(trailing) {
            Some(Statement::Instruction(last)) if self.source.text(last.mnemonic) != "return" => {
                (last.mnemonic, "this is its last instruction")
            }
            Some(_) => match self.out.operands.iter().find_map(past_the_end) {
                Some(found) => found,
                None => return,
            },
            None => (name, "it has no instruction"),
        };
        let message =
            format!("{} has a result, so it must end with `return`", quoted(self.source.text(name)));
        self.report.push(Diagnostic::error(span, message).with_label(span, reason));
    }
}
