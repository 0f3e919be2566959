//! From checked instructions to IR.
//!
//! Nothing is folded or dropped here: the interpreter reports undefined behaviour from this IR, by
//! the statement that each instruction came from.

mod annotate;
mod control;
mod float;
mod integer;
mod memory;
mod registers;
mod subgroup;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use pisac_ir::{Arith, Block, Builder, Function, Inst, Op, Type, Value};

use crate::annotations::Annotations;
use crate::check::{Checked, Label, Operand, Part, Register, Step};
use crate::report::Fallible;
use crate::shape::DataType;
use crate::ssa::{self, Variables};
use crate::syntax::{FunctionDecl, Source};
use crate::table::{Decoded, Meaning, Mnemonics};
use crate::widened;
pub(crate) use annotate::Annotate;
use annotate::Annotator;
use registers::Home;

struct Lowering<'a> {
    ir: Builder<'a>,
    variables: Variables,
    homes: PrimaryMap<Register, Home>,
    labels: SecondaryMap<Label, Option<Block>>,
    /// The label that follows the instruction at hand, if one does.
    next_label: Option<Label>,
    /// The loads that may run past the end of a variable.
    vector_loads: Vec<Inst>,
    annotator: Option<Annotator<'a>>,
}

pub(crate) fn lower(
    source: Source,
    declaration: &FunctionDecl,
    checked: &mut Checked,
    mnemonics: &Mnemonics,
    annotate: Option<Annotate>,
) -> Fallible<(Function, Option<Annotations>)> {
    let mut function = Function::new(declaration.name.text.as_ref(), declaration.name.span.start);
    function.linkage = declaration.visibility.linkage();
    function.kernel = declaration.kernel.clone();
    if let Some((ty, count)) = declaration.signature.result.map(|shape| shape.passed_as()) {
        function.returns = vec![ty; count];
    }
    function.slots = std::mem::take(&mut checked.slots);
    function.insts.reserve(checked.steps.len() * 5 / 4);
    function.values.reserve(checked.steps.len() * 3 / 2);

    let entry = function.append_block();
    let mut lowering = Lowering {
        ir: Builder::new(&mut function, entry),
        variables: Variables::default(),
        homes: PrimaryMap::with_capacity(checked.registers.len()),
        labels: SecondaryMap::new(),
        next_label: None,
        vector_loads: Vec::new(),
        annotator: annotate.map(|wanted| Annotator::new(wanted, source, checked, mnemonics)),
    };
    lowering.ir.loc = declaration.name.span.start;
    checked.registers.values().for_each(|register| lowering.house(register));
    if lowering.annotator.is_some() {
        for (register, info) in checked.registers.iter() {
            lowering.undefine(Part { register, first: 0, count: info.shape.count() }, None);
        }
    }
    lowering.receive(&declaration.signature.params);
    for (index, step) in checked.steps.iter().enumerate() {
        match step {
            &Step::Label(label) => lowering.label(label, source.text(checked.labels[label])),
            Step::Instruction { form, operands, loc } => {
                lowering.ir.loc = *loc;
                lowering.next_label = match checked.steps.get(index + 1) {
                    Some(&Step::Label(label)) => Some(label),
                    _ => None,
                };
                lowering.statement(index, &mnemonics.forms[*form], checked.operands_in(operands));
            }
        }
    }
    lowering.finish(declaration.body.unwrap_or_default());
    let Lowering { variables, vector_loads, annotator, .. } = lowering;
    let gathered = annotator.map(|annotator| annotator.gathered);
    ssa::complete(&mut function, variables)?;
    let annotations = gathered.map(|gathered| gathered.finish(&mut function));
    widened::narrow(&mut function, &vector_loads);
    checked.statics.reaches = widened::reaches(&function, &checked.statics.shared, &vector_loads);
    Ok((function, annotations))
}

impl Lowering<'_> {
    fn instruction(&mut self, form: &Decoded, operands: &[Operand]) {
        let q = &form.qualifiers;
        match form.row.meaning {
            Meaning::Unary(op) => self.elementwise(Arith::Unary(op), q.ty, operands),
            Meaning::BitScan(op) => self.bit_scan(op, operands),
            Meaning::Binary(op) => self.elementwise(Arith::Binary(op), q.ty, operands),
            Meaning::Saturating(wrapping, clamping) => {
                self.elementwise(
                    Arith::Binary(if q.saturates { clamping } else { wrapping }),
                    q.ty,
                    operands,
                );
            }
            Meaning::Divide(quotient, remainder) => self.divide(quotient, remainder, q, operands),
            Meaning::Multiply(sign) => self.multiply(sign, q, operands),
            Meaning::WithCarry { op, carry_in, carry_out } => {
                self.with_carry(op, carry_in, carry_out, operands)
            }
            Meaning::Dot4 => self.dot4(q, operands),
            Meaning::Shift(op) => self.elementwise(Arith::Shift(op), q.ty, operands),
            Meaning::Funnel => self.funnel(q, operands),
            Meaning::BitExtract(sign) => self.elementwise(Arith::BitExtract(sign), q.ty, operands),
            Meaning::BitInsert => self.elementwise(Arith::BitInsert, q.ty, operands),
            Meaning::BitTable => self.elementwise(Arith::BitTable(q.number), q.ty, operands),
            Meaning::Compare(sign) => self.compare(sign, q, operands),
            Meaning::Select => self.select(operands),
            Meaning::Resize(sign) => {
                let source = self.read(operands[1]);
                let resized = self.ir.resize(sign, source, q.ty.element());
                self.write(operands[0], &[resized]);
            }

            Meaning::Float(op) => self.float(op, q, operands),
            Meaning::FloatExtreme(quiet, propagating) => {
                self.float(if q.propagates_nan { propagating } else { quiet }, q, operands);
            }
            Meaning::FloatMultiplyFull => self.float_multiply_full(q, operands),
            Meaning::FloatCompare => self.float_compare(q, operands),
            Meaning::FloatToInt => self.convert(Self::float_to_int, form, operands),
            Meaning::IntToFloat => self.convert(Self::int_to_float, form, operands),
            Meaning::FloatExtend => self.convert(Self::float_extend, form, operands),
            Meaning::FloatTruncate => self.convert(Self::float_truncate, form, operands),

            Meaning::Move => self.copy(operands[0], operands[1]),
            Meaning::Extract => self.copy(operands[0], registers::subvector(operands[1], q)),
            Meaning::Insert => self.copy(registers::subvector(operands[0], q), operands[1]),
            Meaning::ExtractDynamic => self.extract_dynamic(operands),
            Meaning::InsertDynamic => self.insert_dynamic(operands),
            Meaning::Undefine => {
                let part = registers::part(operands[0]);
                self.undefine(part, Some(self.ir.loc));
            }

            Meaning::AddressCast => self.address_cast(q, operands),
            Meaning::IsAddress => self.is_address(q, operands),
            Meaning::Load => self.load(q, operands),
            Meaning::LoadParam => self.load_param(q, operands),
            Meaning::Store => self.store(q, operands),
            Meaning::AtomicLoad => self.atomic_load(q, operands),
            Meaning::AtomicStore => self.atomic_store(q, operands),
            Meaning::AtomicUpdate => self.atomic_update(q, operands),
            Meaning::Fence => self.fence(q),
            Meaning::Barrier => drop(self.ir.inst(Op::Barrier, &[], &[])),

            Meaning::Reduce => self.reduce(q, operands),
            Meaning::FirstLane => self.first_lane(operands),
            Meaning::Shuffle => self.shuffle(q, operands),

            Meaning::Goto => self.goto(operands),
            Meaning::Call => self.conditionally(q, operands, Self::call),
            Meaning::Return => self.conditionally(q, operands, Self::leave),
        }
    }

    /// Applies an operation to the sources, element by element if the type is packed.
    fn elementwise(&mut self, op: Arith, ty: DataType, operands: &[Operand]) {
        if ty == DataType::B8x4 {
            let [a, b] = [operands[1], operands[2]].map(|source| self.read_as(source, Type::I8));
            let bytes = [0, 1, 2, 3].map(|at| self.ir.value(op, &[a[at], b[at]], Type::I8));
            return self.write(operands[0], &bytes);
        }
        let sources = self.read_each(&operands[1..]);
        let result = self.apply(op, ty, &sources);
        self.write(operands[0], &[result]);
    }

    /// One operation whose result has the type of its first operand: a scalar, or a pair of halves.
    fn apply(&mut self, op: Arith, ty: DataType, args: &[Value]) -> Value {
        let op = if ty.is_packed() { Op::Packed(op) } else { Op::Arith(op) };
        self.ir.value(op, args, self.ir.ty(args[0]))
    }
}
