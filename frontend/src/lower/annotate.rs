//! Gathers a function's [`Annotations`] while it is lowered.
//!
//! The values of a [`Watch`] are not final until the function is in SSA form. So they wait as the
//! operands of a placeholder instruction, which SSA construction treats like any other use.

use cranelift_entity::SecondaryMap;
use pisac_ir::{Def, Format, Function, Inst, Loc, Op, Sign, Type, Value, ValueData};
use rustc_hash::FxHashMap;

use super::Lowering;
use crate::annotations::{Annotations, Reading, UnwrittenRegister, Watch, WatchedOperand};
use crate::check::{Checked, Operand, Register, Step};
use crate::shape::DataType;
use crate::syntax::{self, Body, Source, Statement};
use crate::table::{self, Decoded, Kind, Meaning, Mnemonics, Role};

/// Asks for annotations.
pub(crate) struct Annotate<'a> {
    pub body: &'a Body<'a>,
    pub is_watched: &'a dyn Fn(Loc) -> bool,
}

pub(super) struct Annotator<'a> {
    source: Source<'a>,
    body: &'a Body<'a>,
    checked: &'a Checked<'a>,
    is_watched: &'a dyn Fn(Loc) -> bool,
    /// A format in which some instruction uses each register.
    formats: SecondaryMap<Register, Option<Format>>,
    pub gathered: Gathered,
}

#[derive(Default)]
pub(super) struct Gathered {
    placeholders: FxHashMap<Inst, Watch>,
    annotations: Annotations,
}

/// An operand of a watch, with what the checker made of it.
type Shown<'a> = (WatchedOperand, &'a [Operand]);

/// Each operand as the form describes it, with the one or two that the checker made of it.
fn described<'a>(form: &Decoded, mut operands: &'a [Operand]) -> Vec<(table::Operand, &'a [Operand])> {
    const ARGUMENT: table::Operand = table::Operand { role: Role::Read, kind: Kind::AnyRegister };
    let mut described = Vec::new();
    while !operands.is_empty() {
        let wanted = form.operands.get(described.len()).copied().unwrap_or(ARGUMENT);
        let count = if matches!(wanted.kind, Kind::Address(_) | Kind::ParamAddress) { 2 } else { 1 };
        described.push((wanted, &operands[..count]));
        operands = &operands[count..];
    }
    described
}

impl<'a> Annotator<'a> {
    pub fn new(
        Annotate { body, is_watched }: Annotate<'a>,
        source: Source<'a>,
        checked: &'a Checked<'a>,
        mnemonics: &Mnemonics,
    ) -> Self {
        let mut formats = SecondaryMap::new();
        for step in &checked.steps {
            let Step::Instruction { form, operands, .. } = step else { continue };
            for (wanted, given) in described(&mnemonics.forms[*form], checked.operands_in(operands)) {
                if let (Kind::Value(ty), [Operand::Register(part)]) = (wanted.kind, given) {
                    formats[part.register] = ty.format().or(formats[part.register]);
                }
            }
        }
        Self { source, body, checked, is_watched, formats, gathered: Gathered::default() }
    }

    /// An undefined value that stands for this register alone, since `loc` or else its declaration.
    pub fn unwritten(
        &mut self,
        func: &mut Function,
        register: Register,
        ty: Type,
        loc: Option<Loc>,
    ) -> Value {
        let info = &self.checked.registers[register];
        let value = func.values.push(ValueData { ty, def: Def::Undef });
        let loc = loc.unwrap_or(info.declaration.start);
        let register = UnwrittenRegister { name: info.name.into(), shape: info.shape, loc };
        self.gathered.annotations.unwritten.insert(value, register);
        value
    }

    fn reading(&self, meaning: Meaning, kind: Kind, operand: Operand) -> Reading {
        use Meaning::*;
        let only_moves = matches!(
            meaning,
            Move | Extract
                | Insert
                | ExtractDynamic
                | InsertDynamic
                | Select
                | Shuffle
                | Load
                | LoadParam
                | Store
                | AtomicLoad
                | AtomicStore
                | Call
                | Return
        );
        if let Kind::Value(ty) = kind
            && let Some(format) = ty.format()
        {
            return Reading::Float(format);
        }
        match (kind, operand) {
            (Kind::Address(space) | Kind::Pointer(space), _) => Reading::Address(space),
            (Kind::Value(ty), _) if ty.sign() == Sign::Signed => Reading::Integer(Some(Sign::Signed)),
            (
                Kind::Value(DataType::U8 | DataType::U16 | DataType::U32 | DataType::U64 | DataType::U16x2),
                _,
            ) => Reading::Integer(Some(Sign::Unsigned)),
            (_, Operand::Register(part)) if only_moves => {
                self.formats[part.register].map_or(Reading::Integer(None), Reading::LikelyFloat)
            }
            _ => Reading::Integer(None),
        }
    }
}

impl Gathered {
    /// Takes the placeholders out of a function that is now in SSA form.
    pub fn finish(mut self, func: &mut Function) -> Annotations {
        for &block in &func.layout {
            let mut position = 0;
            func.blocks[block].insts.retain(|inst| {
                let Some(mut watch) = self.placeholders.remove(inst) else {
                    position += 1;
                    return true;
                };
                let elements = watch.operands.iter_mut().flat_map(|operand| &mut operand.elements);
                for (element, &value) in elements.zip(&func.insts[*inst].args) {
                    *element = value;
                }
                self.annotations.watches.push(Watch { block, position, ..watch });
                false
            });
        }
        self.annotations
    }
}

impl Lowering<'_> {
    /// Lowers statement `index` of the body, with whatever annotations are wanted.
    pub(super) fn statement(&mut self, index: usize, form: &Decoded, operands: &[Operand]) {
        let Some(annotator) = &mut self.annotator else { return self.instruction(form, operands) };
        let loc = self.ir.loc;
        annotator.gathered.annotations.statements.push((loc, self.ir.block));
        if !(annotator.is_watched)(loc) {
            return self.instruction(form, operands);
        }
        let Statement::Instruction(written) = &annotator.body.statements[index] else {
            unreachable!("a body without errors has a step for each statement")
        };
        let source = annotator.source;
        let given = &annotator.body.operands[written.operands.start as usize..];
        let mut shown = Vec::new();
        for ((wanted, parts), given) in described(form, operands).into_iter().zip(given) {
            let text = match given {
                syntax::Operand::Address(..) => format!("[{}]", source.text(given.span())),
                syntax::Operand::Negated(_) => format!("unless {}", source.text(given.span())),
                syntax::Operand::Plain(_) => source.text(given.span()).into(),
            };
            let reading = annotator.reading(form.row.meaning, wanted.kind, parts[0]);
            let is_result = wanted.role == Role::Write;
            shown.push((WatchedOperand { text, is_result, reading, elements: Vec::new() }, parts));
        }
        let mnemonic = source.text(written.mnemonic).into();

        self.read_shown(&mut shown, false);
        let has_result =
            shown.iter().any(|(operand, parts)| operand.is_result && !matches!(parts, [Operand::Absent]));
        if has_result {
            // The block of a label may have other predecessors, which must not pass the watch.
            self.next_label = None;
            self.instruction(form, operands);
            self.read_shown(&mut shown, true);
            self.place_watch(mnemonic, shown);
        } else {
            // A jump has no place after it.
            self.place_watch(mnemonic, shown);
            self.instruction(form, operands);
        }
    }

    /// Reads either the sources or the results, as they now are.
    fn read_shown(&mut self, shown: &mut [Shown], results: bool) {
        for (operand, parts) in shown.iter_mut().filter(|(operand, _)| operand.is_result == results) {
            operand.elements = self.elements(parts);
        }
    }

    fn place_watch(&mut self, mnemonic: String, shown: Vec<Shown>) {
        let operands: Vec<_> = shown
            .into_iter()
            .map(|(operand, _)| operand)
            .filter(|operand| !operand.elements.is_empty())
            .collect();
        let values: Vec<Value> = operands.iter().flat_map(|operand| &operand.elements).copied().collect();
        let placeholder = self.ir.func.create_inst(Op::ActiveMask, &values, &[], self.ir.loc);
        self.ir.func[self.ir.block].insts.push(placeholder);
        let watch = Watch { loc: self.ir.loc, mnemonic, block: self.ir.block, position: 0, operands };
        self.annotator
            .as_mut()
            .expect("only an annotator watches")
            .gathered
            .placeholders
            .insert(placeholder, watch);
    }

    /// The value of an operand, or nothing if the source shows it already.
    fn elements(&mut self, parts: &[Operand]) -> Vec<Value> {
        match *parts {
            [Operand::Register(part) | Operand::Negated(part)] => {
                self.read_as(Operand::Register(part), self.shape(part).element()).to_vec()
            }
            [special @ Operand::Computed(Op::Special(_) | Op::ActiveMask, _)] => vec![self.read(special)],
            [base @ (Operand::Register(_) | Operand::Computed(..)), offset] => {
                vec![self.address(base, offset)]
            }
            _ => Vec::new(),
        }
    }
}
