//! Kernel parameters and special registers.
//!
//! A kernel loads the words of its argument buffer once, at its entry, with as few loads as cover
//! them. A function finds what it needs in the registers of the [convention](crate::codegen::convention).

use std::collections::BTreeMap;

use pisac_ir::{Axis, BinaryOp, Condition, Function, ShiftOp, Sign, Space, Special, Type, Value};

use super::memory::{Data, SCALAR_LOADS};
use super::{Selector, Words, constant, low};
use crate::abi::{Field, Hidden, Inputs};
use crate::codegen::convention::LOCAL_ID_BITS;
use crate::codegen::mir::{File, Word};
use crate::codegen::turns::{Halves, Turn};
use crate::cpu::Feature;
use crate::isa::{Opcode, Operand};

/// How many words are loaded at the entry. Any more are loaded where they are read.
const EARLY_WORDS: usize = 48;
/// How many unwanted words in a row one load may cover.
const LONGEST_GAP: u32 = 6;

/// What arrives in registers, copied before they are reused.
#[derive(Default)]
pub struct Entry {
    arguments: Words,
    group_ids: [Word; 3],
    local_ids: [Word; 3],
    /// The words of the argument buffer that are loaded at the entry, by their index.
    early: BTreeMap<u32, Word>,
    /// Where in the entry block those loads go.
    position: usize,
}

/// What the dispatch must supply for the instructions of `func` itself.
pub fn inputs_read(func: &Function) -> Inputs {
    let mut inputs = Inputs::default();
    let required = func.kernel.as_ref().and_then(|kernel| kernel.required_size);
    for inst in func.live_insts() {
        let pisac_ir::Op::Special(special) = func[inst].op else { continue };
        match special {
            Special::LaneId => {}
            Special::LocalId(axis) => {
                inputs.local_ids[axis as usize] |= required.is_none_or(|size| size[axis as usize] > 1)
            }
            Special::GroupId(axis) => inputs.group_ids[axis as usize] = true,
            Special::EnqueuedLocalSize(_) if required.is_some() => {}
            Special::LocalSize(axis) => {
                (inputs.group_ids[axis as usize], inputs.hidden_arguments) = (true, true)
            }
            _ => inputs.hidden_arguments = true,
        }
    }
    inputs
}

impl Selector<'_> {
    pub(super) fn enter(&mut self) {
        let (inputs, cpu) = (self.linkage.inputs, self.cpu);
        let Some(kernel) = &self.func.kernel else {
            let packed = self.receive();
            self.entry.local_ids = [packed; 3];
            self.entry.group_ids = self.sgprs.group_ids.map(Word::Reserved);
            return;
        };
        self.entry.arguments =
            [0, 1].map(|half| self.copy(Word::Fixed(inputs.arguments().part(half)), File::Scalar));
        for &axis in Axis::ALL {
            let index = axis as usize;
            if inputs.group_ids[index] {
                self.entry.group_ids[index] =
                    self.copy(Word::Fixed(inputs.group_id(cpu, axis).register), File::Scalar);
            }
            self.entry.local_ids[index] = match inputs.local_id(cpu, axis).register {
                Operand::Vgpr(0) if index > 0 => self.entry.local_ids[0],
                register => self.copy(Word::Fixed(register), File::Vector),
            };
        }
        if self.linkage.halves == Halves::InTurns {
            self.take_turn(Turn::Start);
        }
        self.entry.position = self.insts().len();

        let wanted = self.linkage.callee_inputs;
        if wanted.hidden_arguments {
            let address =
                self.add_pairs(BinaryOp::Add, self.entry.arguments, constant(Hidden::start(kernel).into()));
            (0..2).for_each(|half| {
                self.set_reserved(self.sgprs.hidden_arguments.part(half), address[usize::from(half)])
            });
        }
        for &axis in Axis::ALL.iter().filter(|&&axis| wanted.group_ids[axis as usize]) {
            let id = self.group_id(axis);
            self.set_reserved(self.sgprs.group_ids[axis as usize], id);
        }
    }

    /// The local ids as a function receives them.
    pub(super) fn packed_local_ids(&mut self) -> Word {
        if self.func.kernel.is_none() || self.cpu.has(Feature::PackedLocalIds) {
            return self.entry.local_ids[0];
        }
        let wanted = self.linkage.callee_inputs.local_ids;
        (0..3).filter(|&axis| wanted[axis]).fold(Word::ZERO, |packed, axis| {
            let id = self.shift_by(ShiftOp::Left, self.entry.local_ids[axis], axis as u32 * LOCAL_ID_BITS);
            self.apply(BinaryOp::Or, packed, id)
        })
    }

    fn entry_field(&mut self, word: Word, Field { shift, width, .. }: Field) -> Word {
        self.field(Sign::Unsigned, word, shift, width)
    }

    fn group_id(&mut self, axis: Axis) -> Word {
        let word = self.entry.group_ids[axis as usize];
        if self.func.kernel.is_some() {
            self.entry_field(word, self.linkage.inputs.group_id(self.cpu, axis))
        } else {
            word
        }
    }

    pub(super) fn special(&mut self, special: Special) -> Words {
        let required = self.func.kernel.as_ref().and_then(|kernel| kernel.required_size);
        let group_size = |selector: &mut Self, axis| match required {
            Some(size) => Word::constant(size[axis as usize]),
            None => selector.hidden(Hidden::GroupSize(axis))[0],
        };
        low(match special {
            Special::LaneId => self.lane_id(),
            Special::LocalId(axis) if required.is_some_and(|size| size[axis as usize] == 1) => Word::ZERO,
            Special::LocalId(axis) => {
                let word = self.entry.local_ids[axis as usize];
                match self.func.kernel {
                    Some(_) => self.entry_field(word, self.linkage.inputs.local_id(self.cpu, axis)),
                    None => self.field(Sign::Unsigned, word, axis as u32 * LOCAL_ID_BITS, LOCAL_ID_BITS),
                }
            }
            Special::GroupId(axis) => self.group_id(axis),
            Special::EnqueuedLocalSize(axis) => group_size(self, axis),
            Special::LocalSize(axis) => {
                let (id, whole_groups) = (self.group_id(axis), self.hidden(Hidden::BlockCount(axis))[0]);
                let sizes = [group_size(self, axis), self.hidden(Hidden::Remainder(axis))[0]];
                self.choose(Condition::ULt, [id, whole_groups], sizes)
            }
            Special::GroupCount(axis) => {
                let [whole, rest] =
                    [Hidden::BlockCount(axis), Hidden::Remainder(axis)].map(|part| self.hidden(part)[0]);
                let partial = self.apply_constant(BinaryOp::UMin, rest, 1);
                self.apply(BinaryOp::Add, whole, partial)
            }
            // A dispatch packet holds 32 bits of each size.
            Special::GlobalSize(axis) => {
                let [whole, rest] =
                    [Hidden::BlockCount(axis), Hidden::Remainder(axis)].map(|part| self.hidden(part)[0]);
                let size = group_size(self, axis);
                let product = self.apply(BinaryOp::Mul, whole, size);
                return [self.apply(BinaryOp::Add, product, rest), Word::ZERO];
            }
            Special::GlobalOffset(axis) => return self.hidden(Hidden::GlobalOffset(axis)),
            Special::PrintfBuffer => return self.hidden(Hidden::PrintfBuffer),
            Special::WorkDim => self.hidden(Hidden::GridDims)[0],
        })
    }

    fn hidden(&mut self, argument: Hidden) -> Words {
        let offset = self.func.kernel.as_ref().map_or(0, Hidden::start) + argument.offset();
        let words = self.argument_words(offset / 4, argument.size().div_ceil(4) as usize);
        match *words {
            [lower, upper] => [lower, upper],
            _ => low(self.field(Sign::Unsigned, words[0], offset % 4 * 8, argument.size() * 8)),
        }
    }

    /// Words of the argument buffer, or in a function those of the hidden arguments.
    fn argument_words(&mut self, first: u32, count: usize) -> Data {
        let indices = first..first + count as u32;
        let is_kernel = self.func.kernel.is_some();
        if is_kernel
            && (self.entry.early.len() < EARLY_WORDS
                || indices.clone().all(|at| self.entry.early.contains_key(&at)))
        {
            let graph = &mut self.out.graph;
            return indices
                .map(|at| *self.entry.early.entry(at).or_insert_with(|| File::Scalar.new_word(graph)))
                .collect();
        }
        let data: Data = indices.map(|_| self.new_word(File::Scalar)).collect();
        let base = if is_kernel {
            self.entry.arguments
        } else {
            [0, 1].map(|half| Word::Reserved(self.sgprs.hidden_arguments.part(half)))
        };
        self.load_scalar(Opcode::s_load_b32, &data, base, Word::OFF, 4 * first as i32);
        data
    }

    pub(super) fn load_param(&mut self, index: u32, offset: Value, results: &[Value]) {
        let kernel = self.func.kernel.as_ref().expect("only a kernel has parameters");
        let (param, ty) = (&kernel.params[index as usize], self.func.ty(results[0]));
        let bytes = ty.bytes() * results.len() as u32;
        let is_aligned = |offset: u32| offset.is_multiple_of(ty.bytes().min(4));
        let inside =
            self.word(offset).as_const().filter(|&offset| offset.saturating_add(bytes) <= param.size);
        if let Some(start) = inside.map(|offset| param.offset + offset).filter(|&start| is_aligned(start)) {
            let mut words = self.argument_words(start / 4, bytes.div_ceil(4) as usize).into_iter();
            for &result in results {
                for (half, word) in words.by_ref().take(self.width(result)).enumerate() {
                    self.words[result][half] = self.shift_by(ShiftOp::Right, word, start % 4 * 8);
                }
            }
            return;
        }
        let start = self.apply_constant(BinaryOp::Add, self.word(offset), param.offset);
        if !start.is_vector() && ty >= Type::I32 && is_aligned(param.offset) && inside.is_none() {
            let data = self.define_data(results, File::Scalar);
            return self.load_scalar(Opcode::s_load_b32, &data, self.entry.arguments, start, 0);
        }
        let address = self.indexed_address(self.entry.arguments, start, 0);
        self.load_pieces(Space::Const, &address, &self.pieces(Space::Const, offset, results), results, None);
    }

    /// Puts the loads of the early words at the start of the kernel.
    pub(super) fn load_arguments(&mut self) {
        let Some(kernel) = &self.func.kernel else { return };
        let hidden =
            if self.linkage.inputs.hidden_arguments { Hidden::start(kernel) + Hidden::BYTES } else { 0 };
        let end = kernel.argument_bytes().max(hidden).div_ceil(4);
        (self.block, self.loc) = (self.func.entry(), self.func.loc);
        let (position, mut early) = (self.entry.position, std::mem::take(&mut self.entry.early));
        let rest = self.insts().split_off(position);
        while let Some(&first) = early.keys().next() {
            let mut last = first;
            for &next in early.range(first..first + 16).map(|(at, _)| at) {
                last = if next - last <= LONGEST_GAP + 1 { next } else { last };
            }
            // Pairs stay on even registers, and nothing is read beyond the end.
            let start =
                |count: u32| if count == 1 { first } else { first.min(end.saturating_sub(count)) & !1 };
            let sizes =
                SCALAR_LOADS.iter().filter(|(_, op)| op.exists_on(self.cpu)).map(|&(count, _)| count as u32);
            let mut sizes = sizes.filter(|&count| (first + 1..=end).contains(&(start(count) + count)));
            let reach = |count: u32| (start(count) + count).min(last + 1);
            let widest = sizes.clone().next().unwrap_or(1);
            let count = sizes.rfind(|&count| reach(count) >= reach(widest)).unwrap_or(1);
            let first = start(count);
            let data: Data = (first..first + count)
                .map(|at| early.remove(&at).unwrap_or_else(|| self.new_word(File::Scalar)))
                .collect();
            self.load_scalar(Opcode::s_load_b32, &data, self.entry.arguments, Word::OFF, 4 * first as i32);
        }
        self.insts().extend(rest);
    }
}
