//! The kernel for one form.
//!
//! Each operand has an array with a cell for each work-item, at the same place in the input and the
//! output. Every operand is loaded first, results too, since some instructions leave parts alone.

use std::fmt;

use fastrand::Rng;
use pisac_arguments::Element;
use pisac_frontend::{Form, Kind, Operand, Role, Shape};
use pisac_interpreter::{Argument, Launch, Range};
use pisac_ir::{Format, Space, Type};

use super::{boundaries, tolerance};
use crate::script::buffers;
use crate::values;

/// Where the operands come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operands {
    Varying,
    /// The same throughout a work-group.
    Uniform,
    /// Varying, but for constants in some places that allow them.
    Immediate,
    /// Varying over every value.
    Exhaustive,
    /// Varying over the [boundaries] of a conversion.
    Boundaries,
}

impl Operands {
    /// For boundaries, which depend on the form, roughly the most.
    pub fn items(self) -> u64 {
        if matches!(self, Self::Exhaustive | Self::Boundaries) { 1 << 16 } else { 200 }
    }

    fn local_size(self) -> u32 {
        if self == Self::Uniform { 3 } else { 64 }
    }
}

pub(super) fn can_supply(kind: Kind) -> bool {
    matches!(kind, Kind::Address(_)) || register_shape(kind).is_some()
}

pub(super) fn has_one_small_input(form: &Form) -> bool {
    matches!(form.operands[..], [Operand { role: Role::Write, .. }, Operand { kind: Kind::Value(ty) | Kind::Bits(ty), .. }] if ty.element().bits() <= 16)
}

fn register_shape(kind: Kind) -> Option<Shape> {
    Some(match kind {
        Kind::Value(ty) | Kind::Bits(ty) => ty.shape(),
        Kind::Predicate | Kind::Condition => Shape::Scalar(Type::Pred),
        Kind::Vector(count, element) => Shape::Vector(count, element),
        Kind::Elements(least @ ..=8) => Shape::Vector(least.max(2), Type::I32),
        Kind::Elements(least) => Shape::Vector(least.next_power_of_two(), Type::I32),
        _ => return None,
    })
}

/// The array of one operand.
struct Column {
    offset: usize,
    shape: Shape,
    format: Option<Format>,
}

impl Column {
    /// A predicate is kept as a word.
    fn element(&self) -> Element {
        match self.shape.element() {
            Type::I8 => Element::X8,
            Type::I16 => Element::X16,
            Type::Pred | Type::I32 => Element::X32,
            Type::I64 => Element::X64,
        }
    }

    fn stride(&self) -> usize {
        usize::from(self.shape.count()).next_power_of_two() * self.element().bytes()
    }

    fn cell(&self, buffer: &[u8], item: usize) -> Vec<u64> {
        let bytes = &buffer[self.offset + item * self.stride()..];
        self.element().split(bytes).take(self.shape.count().into()).collect()
    }

    fn random(&self, rng: &mut Rng) -> u64 {
        values::operand(rng, self.shape.element(), self.format)
    }
}

pub(super) struct Kernel<'a> {
    form: &'a Form,
    operands: Operands,
    instruction: String,
    columns: Vec<Column>,
    pub text: String,
    pub launch: Launch,
}

impl fmt::Display for Kernel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ({:?})", self.instruction, self.operands)
    }
}

/// Whether operand `index` is the member mask of a sub-group operation.
pub(crate) fn is_member_mask(form: &Form, index: usize) -> bool {
    matches!(form.name, "ired" | "fred" | "shfl" | "redfirstidx") && index + 1 == form.operands.len()
}

/// Makes `bits` a value for which operand `index` has a defined meaning.
pub(crate) fn legal(form: &Form, index: usize, bits: u64) -> u64 {
    let length = form.operands.iter().find_map(|operand| match operand.kind {
        Kind::Vector(count, _) => Some(u64::from(count)),
        _ => None,
    });
    match (form.name, index, length) {
        ("sdiv" | "udiv", 2, _) => bits.max(1),
        ("extract.dynamic" | "insert.dynamic", 2, Some(length)) => bits % length,
        _ => bits,
    }
}

/// Float immediates need all their digits.
pub(crate) fn immediate(ty: Type, bits: u64) -> String {
    format!("{bits:#0width$x}", width = 2 + 2 * ty.bytes() as usize)
}

/// The code that moves a register from memory at `%at`, and that which moves it there.
fn transfers(shape: Shape, register: &str, from: &str, to: &str) -> [String; 2] {
    let both = |suffix: String, data: &str, at: &str| {
        [format!("ld.{from}{suffix} {data}, [{at}];\n"), format!("st.{to}{suffix} [{at}], {data};\n")]
    };
    let around = |[load, store]: [String; 2], after: String, before: String| {
        [load + &after + "\n", before + "\n" + &store]
    };
    match shape {
        Shape::Scalar(Type::Pred) => around(
            both(".32b".into(), "%word", "%at"),
            format!("ucmp.ne.32b {register}, %word, 0;"),
            format!("sel.32b %word, 1, 0, {register};"),
        ),
        Shape::Quad => around(
            both(".v2.64b".into(), "%pair", "%at"),
            format!("mov.128b {register}, %pair.xy;"),
            format!("mov.128b %pair.xy, {register};"),
        ),
        Shape::Vector(count @ 5.., _) => {
            (0..count).fold(Default::default(), |[loads, stores]: [String; 2], index| {
                let word = both(".32b".into(), "%word", &format!("%at + {}", 4 * u32::from(index)));
                let [load, store] = around(
                    word,
                    format!("insert.{index}.32b {register}, %word;"),
                    format!("extract.{index}.32b %word, {register};"),
                );
                [loads + &load, stores + &store]
            })
        }
        _ => both(shape.to_string(), register, "%at"),
    }
}

impl<'a> Kernel<'a> {
    pub fn new(number: usize, form: &'a Form, operands: Operands) -> Self {
        let rng = &mut Rng::with_seed(number as u64);
        let boundaries = (operands == Operands::Boundaries).then(|| boundaries::inputs(form)).flatten();
        let items = boundaries.as_ref().map_or(operands.items() as usize, Vec::len);
        let (mut columns, mut input) = (Vec::<Column>::new(), Vec::new());
        let (mut before, mut after, mut words) = (String::new(), String::new(), Vec::new());
        // Memory holds what the first register holds.
        let datum =
            form.operands.iter().map(|operand| operand.kind).find(|&kind| register_shape(kind).is_some());
        for (index, operand) in form.operands.iter().enumerate() {
            let kind = if let (Kind::Address(_), Some(datum)) = (operand.kind, datum) {
                datum
            } else {
                operand.kind
            };
            let shape = register_shape(kind).expect("a swept form has only operands that can be supplied");
            let format = if let Kind::Value(ty) = kind { ty.format() } else { None };
            let column = Column { offset: input.len(), shape, format };
            let previous = columns.last().filter(|previous| previous.shape == shape);
            for item in 0..items {
                let mut cell: Vec<_> = (0..shape.count()).map(|_| column.random(rng)).collect();
                match (previous, &boundaries) {
                    // A second source meets them in another order.
                    (_, Some(inputs)) if index > 0 => cell = vec![inputs[(item + 77 * (index - 1)) % items]],
                    _ if operands == Operands::Exhaustive && index == 1 => {
                        cell = (0..cell.len()).map(|half| (item * (1 + 0x9e36 * half)) as u64).collect();
                    }
                    (Some(previous), _) if rng.u8(..5) == 0 => cell = previous.cell(&input, item),
                    _ => {}
                }
                input.extend(cell.iter().flat_map(|&bits| {
                    legal(form, index, bits).to_le_bytes().into_iter().take(column.element().bytes())
                }));
                input.resize(column.offset + (item + 1) * column.stride(), 0);
            }
            input.resize(input.len().next_multiple_of(32), 0);

            let register = format!("%r{index}");
            let uniform = operands == Operands::Uniform || is_member_mask(form, index);
            let point = |base: &str, item: &str| {
                format!(
                    "umad.full.32b %at, {item}, {}, {base};\niadd.64b %at, %at, {};\n",
                    column.stride(),
                    column.offset
                )
            };
            let [load, store] = transfers(shape, &register, "const", "global");
            let keyword = if shape == Shape::Scalar(Type::Pred) { "" } else { ".reg " };
            before += &format!(
                "{keyword}{shape} {register};\n{}{load}",
                point("%in", if uniform { "%groupid.x" } else { "%id" })
            );
            words.push(match (operand.kind, operand.role, shape) {
                (Kind::Address(space), ..) => {
                    let (set_up, read_back) = memory_operand(space, shape, &register, operands);
                    before += &(point("%out", "%id") + &set_up);
                    after += &read_back;
                    "[%address]".into()
                }
                (_, Role::ReadOrImmediate, Shape::Scalar(ty))
                    if operands == Operands::Immediate && rng.u8(..3) > 0 =>
                {
                    immediate(ty, legal(form, index, column.random(rng)))
                }
                (Kind::Condition, ..) if rng.bool() => format!("!{register}"),
                _ => register,
            });
            if operand.role == Role::Write || matches!(operand.kind, Kind::Address(_)) {
                after += &(point("%out", "%id") + &store);
            }
            columns.push(column);
        }

        let instruction = format!("{} {}", form.mnemonic, words.join(", "));
        let text = format!(
            ".kernel @form{number}(.param[8] .addrspace(const) .ptr_align(16) %input, .param[8] .addrspace(global) .ptr_align(16) %output) {{
            .reg .64b %in, %out, %at;\n.reg .32b %id, %word;\n.reg .v2.64b %pair;
            ld.param.64b %in, [%input];\nld.param.64b %out, [%output];
            umad.32b %id, %groupid.x, %enqueuedlocalsize.x, %localid.x;\n{before}{instruction};\n{after}}}\n"
        );
        let launch = Launch {
            kernel: format!("form{number}"),
            range: Range::new(&[items as u64], &[operands.local_size()], &[]),
            arguments: vec![Argument::Buffer(input.clone()), Argument::Buffer(input)],
            printf_buffer: None,
        };
        Self { form, operands, instruction, columns, text, launch }
    }

    pub fn judge(&self, actual: &Launch, expected: &Launch) -> Result<(), String> {
        let [input, actual, expected] = [(&self.launch, 0), (actual, 1), (expected, 1)]
            .map(|(launch, index)| buffers(launch).nth(index).unwrap_or_default());
        if actual == expected {
            return Ok(());
        }
        for item in 0..self.launch.range.global_size[0] as usize {
            for (index, column) in self.columns.iter().enumerate() {
                let (actual, expected) = (column.cell(actual, item), column.cell(expected, item));
                let close = |(&a, &e): (&u64, &u64)| {
                    a == e || column.format.is_some_and(|format| tolerance::accepts(self.form, format, a, e))
                };
                if !actual.iter().zip(&expected).all(close) {
                    let source = if self.operands == Operands::Uniform {
                        item / self.operands.local_size() as usize
                    } else {
                        item
                    };
                    let inputs: Vec<_> =
                        self.columns.iter().map(|column| column.cell(input, source)).collect();
                    return Err(format!(
                        "from {inputs:x?}, operand {index} of item {item} is {actual:x?}, not {expected:x?}"
                    ));
                }
            }
        }
        Ok(())
    }
}

/// Code that points `%address` at memory that holds `register`, and code that reads it back. At
/// first, `%at` is the work-item's own cell in the output.
fn memory_operand(space: Space, shape: Shape, register: &str, operands: Operands) -> (String, String) {
    let real = match space {
        Space::Generic if operands == Operands::Varying => Space::Shared,
        Space::Generic => Space::Global,
        _ => space,
    };
    let width = space.address_type().bits();
    let mut set_up = format!(".reg .{width}b %address;\n.reg .{}b %cell;\n", real.address_type().bits());
    set_up += match real {
        Space::Shared => {
            ".shared .align 32 @cells[2048];\naddrof.32b %cell, @cells;\numad.32b %cell, %localid.x, 32, %cell;\n"
        }
        Space::Private => ".private .align 32 @cell[32];\naddrof.32b %cell, @cell;\n",
        Space::Const => "isub.64b %cell, %at, %out;\niadd.64b %cell, %cell, %in;\n",
        _ => "mov.64b %cell, %at;\n",
    };
    let [load, store] =
        transfers(shape, register, real.word(), real.word()).map(|code| code.replace("%at", "%cell"));
    if real != Space::Const {
        set_up += &store;
    }
    let cast = if space == real { format!("mov.{width}b") } else { format!("addrcast.generic.{real}") };
    (format!("{set_up}{cast} %address, %cell;\n"), load)
}
