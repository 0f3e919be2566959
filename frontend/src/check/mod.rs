//! Checks a body against the instruction table, and resolves its names.
//!
//! What comes out can be lowered without another error. It also says how each register is used,
//! which the lowering must know before it meets the first use.

mod addresses;
mod calls;
mod mismatch;
mod operands;
mod registers;
mod scopes;

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use pisac_ir::{Diagnostic, Loc, Op, Slot, SlotData, Span, Type};
use rustc_hash::FxHashMap;

use crate::link::{FileSymbols, Statics};
use crate::report::{Fallible, Report, alternatives, counted, fail, quoted, redeclared};
use crate::shape::Shape;
use crate::syntax::{self, Body, FunctionDecl, Instruction, Scope, Source, Statement};
use crate::table::{Decoded, FormId, Kind, Meaning, Mnemonics};
use scopes::Names;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Register(u32);
entity_impl!(Register);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Label(u32);
entity_impl!(Label);

#[derive(Default)]
pub(crate) struct Checked<'a> {
    /// The parameters of a function come first.
    pub registers: PrimaryMap<Register, RegisterInfo<'a>>,
    pub labels: PrimaryMap<Label, Span>,
    pub steps: Vec<Step>,
    pub operands: Vec<Operand>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub statics: Statics,
}

impl Checked<'_> {
    pub fn operands_in(&self, indices: &Range<u32>) -> &[Operand] {
        &self.operands[indices.start as usize..indices.end as usize]
    }
}

pub(crate) struct RegisterInfo<'a> {
    pub name: &'a str,
    pub declaration: Span,
    pub shape: Shape,
    pub is_indexed: bool,
    pub is_written_in_part: bool,
}

pub(crate) enum Step {
    Label(Label),
    /// The operands are indices into [`Checked::operands`]. They follow those of the form, but an
    /// address is two, its base and its offset, and the arguments of a call come after the callee.
    Instruction {
        form: FormId,
        operands: Range<u32>,
        loc: Loc,
    },
}

#[derive(Clone, Copy)]
pub(crate) enum Operand {
    Register(Part),
    /// A predicate after `!`.
    Negated(Part),
    /// The result of an operation without operands: a special register, or the address of a symbol.
    Computed(Op, Type),
    Immediate(Type, u64),
    /// An immediate of 128 bits.
    Quad {
        low: u64,
        is_negative: bool,
    },
    KernelParam(u32),
    Label(Label),
    /// `void`, or an offset of zero.
    Absent,
}

/// Consecutive elements of a register.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub register: Register,
    pub first: u8,
    pub count: u8,
}

struct Checker<'a, 'b> {
    source: Source<'a>,
    symbols: &'a FileSymbols<'a>,
    function: &'a FunctionDecl<'a>,
    body: &'b Body<'a>,
    report: &'b mut Report,
    names: Names<'a>,
    labels: FxHashMap<&'a str, Label>,
    /// The scope and the mnemonic of the instruction at hand.
    scope: Scope,
    mnemonic: &'a str,
    out: Checked<'a>,
}

pub(crate) fn check<'a>(
    symbols: &'a FileSymbols<'a>,
    function: &'a FunctionDecl<'a>,
    body: &Body<'a>,
    mnemonics: &mut Mnemonics<'a>,
    report: &mut Report,
) -> Checked<'a> {
    let mut checker = Checker {
        source: symbols.outline.source,
        symbols,
        function,
        body,
        report,
        names: Names::default(),
        labels: FxHashMap::default(),
        scope: Scope::BODY,
        mnemonic: "",
        out: Checked::default(),
    };
    checker.declare_all();
    checker.declare_labels();
    checker.out.steps.reserve_exact(body.statements.len());
    checker.out.operands.reserve(body.operands.len() * 5 / 4);
    let mut labels = checker.out.labels.keys();
    for statement in &body.statements {
        let step = match statement {
            _ if checker.report.is_full() => break,
            Statement::Label(_) => labels.next().map(Step::Label),
            Statement::Instruction(instruction) => checker.instruction(instruction, mnemonics),
            Statement::Damaged => None,
        };
        checker.out.steps.extend(step);
    }
    checker.out
}

impl<'a> Checker<'a, '_> {
    fn declare_labels(&mut self) {
        for statement in &self.body.statements {
            if let Statement::Label(span) = *statement {
                let name = self.source.text(span);
                if let Some(earlier) = self.labels.insert(name, self.out.labels.push(span)) {
                    self.report.push(redeclared(name, self.out.labels[earlier], span));
                }
            }
        }
    }

    fn instruction(&mut self, instruction: &Instruction, mnemonics: &mut Mnemonics<'a>) -> Option<Step> {
        (self.scope, self.mnemonic) = (instruction.scope, self.source.text(instruction.mnemonic));
        let (given, rest) =
            self.body.operands[instruction.operands.start as usize..].split_at(instruction.operands.len());
        let arguments = instruction.arguments.map(|count| &rest[..count as usize]);
        let chosen = self.choose_form(instruction.mnemonic, given, mnemonics);
        let id = self.report.take(chosen)?;
        let form = &mnemonics.forms[id];

        let first = self.out.operands.len();
        let result = match (form.row.meaning, arguments) {
            (Meaning::Call, _) => self.call(form, given, arguments),
            (_, Some(_)) => fail(instruction.mnemonic, "only `call` takes arguments in parentheses"),
            (_, None) => {
                let mut all_fit = true;
                for (&wanted, &operand) in form.operands.iter().zip(given) {
                    let result = self.operand(wanted, operand);
                    all_fit &= self.report.take(result).is_some();
                }
                if all_fit {
                    self.check_together(form, instruction.mnemonic, given, first)
                } else {
                    return None;
                }
            }
        };
        self.report.take(result)?;
        let operands = first as u32..self.out.operands.len() as u32;
        Some(Step::Instruction { form: id, operands, loc: instruction.mnemonic.start })
    }

    /// Looks at an instruction as a whole, once each operand fits. They start at index `first`.
    fn check_together(
        &mut self,
        form: &Decoded,
        span: Span,
        given: &[syntax::Operand],
        first: usize,
    ) -> Fallible<()> {
        match (form.row.meaning, &self.out.operands[first..]) {
            (Meaning::ExtractDynamic, &[_, Operand::Register(vector), _])
            | (Meaning::InsertDynamic, &[Operand::Register(vector), ..]) => {
                self.out.registers[vector.register].is_indexed = true;
            }
            (Meaning::Move, &[Operand::Register(part), Operand::Immediate(..) | Operand::Quad { .. }])
                if part.count > 1 && self.out.registers[part.register].shape != Shape::Quad =>
            {
                return fail(given[1].span(), "an immediate cannot be moved into several elements at once");
            }
            (Meaning::Store | Meaning::AtomicStore, _) => self.warn_of_write_to_const(given[0]),
            (Meaning::AtomicUpdate, _) => self.warn_of_write_to_const(given[1]),
            (Meaning::LoadParam, &[_, Operand::KernelParam(index), offset]) => {
                self.check_param_bounds(index, offset, given[1].span());
            }
            (Meaning::Return, _) if form.operands.last().is_none_or(|last| last.kind != Kind::Returned) => {
                if let Some(result) = self.function.signature.result {
                    return fail(span, format!("this function must return a `{result}` value"));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Of the forms that share a mnemonic, picks by the number of operands and by which are predicates.
    fn choose_form(
        &mut self,
        span: Span,
        given: &[syntax::Operand],
        mnemonics: &mut Mnemonics<'a>,
    ) -> Fallible<FormId> {
        let candidates = mnemonics.get(self.mnemonic, span.start)?;
        let forms = &mnemonics.forms;
        let mut fitting = candidates.clone().filter(|&id| forms[id].operands.len() == given.len());
        let Some(first) = fitting.next() else {
            let counts = alternatives(candidates.map(|id| forms[id].operands.len().to_string()));
            let wanted =
                counts.parse().map_or(format!("{counts} operands"), |count| counted(count, "operand"));
            let message = format!("{} takes {wanted}, not {}", quoted(self.mnemonic), given.len());
            return Err(Diagnostic::error(span, message).into());
        };
        let Some(second) = fitting.next() else { return Ok(first) };
        let is_predicate =
            |id: FormId, at: usize| matches!(forms[id].operands[at].kind, Kind::Predicate | Kind::Condition);
        let differing = (0..given.len()).find(|&at| is_predicate(first, at) != is_predicate(second, at));
        let prefers_second =
            differing.is_some_and(|at| self.is_predicate(given[at]) == is_predicate(second, at));
        Ok(if prefers_second { second } else { first })
    }
}
