//! Builds ALU instructions from any words, moving into registers what the encoding cannot hold.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Selector, Words, low};
use crate::codegen::mir::{File, Inst, Mask, Op, Word};
use crate::cpu::Feature;
use crate::isa::{Modifiers, Opcode, Operand, Slot};

/// How many instructions may lie between a copy and a use that shares it. Further apart, the
/// register is worth more than the move.
const COPY_REACH: usize = 96;

#[derive(Clone, Copy)]
pub struct Source {
    pub words: Words,
    pub neg: bool,
    pub abs: bool,
}

impl From<Words> for Source {
    fn from(words: Words) -> Self {
        Self { words, neg: false, abs: false }
    }
}

impl From<Word> for Source {
    fn from(word: Word) -> Self {
        low(word).into()
    }
}

impl From<Mask> for Source {
    fn from(mask: Mask) -> Self {
        mask.words().into()
    }
}

/// The constants and SGPRs that the block has copied into a file: each copy, and the index of its last use.
pub type Copies = FxHashMap<(Word, File), (Word, usize)>;

/// The scalar operands that an instruction has so far. An SGPR counts each time that it is read,
/// since the allocator may reload it into a different register for each operand.
struct Bus {
    room: usize,
    literal: Option<u32>,
    takes_literal: bool,
}

impl Bus {
    fn take(&mut self) -> bool {
        self.room.checked_sub(1).map(|room| self.room = room).is_some()
    }

    fn take_constant(&mut self, operand: Operand, slot: Slot) -> bool {
        let Some(literal) = operand.literal(slot) else { return true };
        if !self.takes_literal {
            return false;
        }
        let taken = self.literal.map_or_else(|| self.take(), |other| other == literal);
        self.literal = self.literal.or(taken.then_some(literal));
        taken
    }
}

impl Selector<'_> {
    pub(super) fn new_word(&mut self, file: File) -> Word {
        file.new_word(&mut self.out.graph)
    }

    /// A new register that holds `word`.
    pub(super) fn copy(&mut self, word: Word, file: File) -> Word {
        let op = if file == File::Scalar && word.is_vector() {
            Opcode::v_readfirstlane_b32
        } else {
            file.move_op()
        };
        let copy = self.new_word(file);
        let inst = Inst::machine(op, copy, &[word], self.loc);
        self.insts().push(inst);
        copy
    }

    /// `word` in a virtual register of `file`. Only a uniform word may be asked for in an SGPR.
    pub(super) fn in_file(&mut self, word: Word, file: File) -> Word {
        if word.is_virtual_in(file) {
            return word;
        }
        let now = self.insts().len();
        let copy = match self.copies.get(&(word, file)) {
            Some(&(copy, last_use)) if now.saturating_sub(last_use) <= COPY_REACH => copy,
            _ => self.copy(word, file),
        };
        self.copies.insert((word, file), (copy, now));
        copy
    }

    /// `words` as a tuple of `file`. A constant or an SGPR that is there twice gets two registers.
    pub(super) fn tuple(&mut self, words: &[Word], file: File) -> SmallVec<[Word; 4]> {
        let mut tuple = SmallVec::new();
        for &word in words {
            let register = self.in_file(word, file);
            tuple.push(if tuple.contains(&register) { self.copy(word, file) } else { register });
        }
        tuple
    }

    pub(super) fn undefined(&mut self, file: File) -> Word {
        let word = self.new_word(file);
        self.push(Inst::simple(Op::Undefined, &[word], &[], self.loc));
        word
    }

    /// An instruction on single words, and its first result.
    pub(super) fn alu<const N: usize>(&mut self, op: Opcode, sources: [Word; N]) -> Word {
        self.alu_wide(op, &sources.map(Source::from))[0]
    }

    pub(super) fn alu_wide(&mut self, op: Opcode, sources: &[Source]) -> Words {
        self.alu_with(op, sources, Modifiers::default())
    }

    pub(super) fn alu_with(&mut self, op: Opcode, sources: &[Source], mods: Modifiers) -> Words {
        let carry = if op.row().results == 2 { self.unread_mask() } else { Mask::default() };
        self.alu_with_carry(op, sources, mods, carry)
    }

    /// Where to put a mask that nothing reads.
    pub(super) fn unread_mask(&mut self) -> Mask {
        if self.cpu.has(Feature::NullRegister) { self.repeated(Word::NULL) } else { self.new_mask() }
    }

    /// Where only short encodings take a literal, the form of an instruction that keeps its own.
    fn short_form(&self, op: Opcode, sources: &[Source]) -> Option<(Opcode, SmallVec<[Source; 3]>)> {
        let is_literal = |index: usize| match sources[index].words[0] {
            Word::Fixed(operand) => operand.literal(op.row().sources()[index]).is_some(),
            _ => false,
        };
        let is_vector = |index: usize| sources[index].words[0].is_vector();
        // A mask might not get VCC.
        let is_plain =
            sources.iter().all(|source| !source.neg && !source.abs) && !op.row().slots.contains(&Slot::Mask);
        let (short, order): (_, &[usize]) = match sources.len() {
            _ if !is_plain => return None,
            3 if op == Opcode::v_fma_f32 => match [0, 1, 2].map(is_vector) {
                [true, true, false] if is_literal(2) => (Opcode::v_fmaak_f32, &[0, 1, 2]),
                [true, false, true] if is_literal(1) => (Opcode::v_fmamk_f32, &[0, 1, 2]),
                [false, true, true] if is_literal(0) => (Opcode::v_fmamk_f32, &[1, 0, 2]),
                _ => return None,
            },
            _ if !op.has_two_encodings(self.cpu) => return None,
            1 => (op, &[0]),
            2 if is_vector(1) => (op, &[0, 1]),
            2 if is_vector(0) && is_literal(1) => (op.swapped()?, &[1, 0]),
            _ => return None,
        };
        short.exists_on(self.cpu).then(|| (short, order.iter().map(|&index| sources[index]).collect()))
    }

    /// An instruction whose second result, if it has one, is the mask `carry`.
    pub(super) fn alu_with_carry(
        &mut self,
        op: Opcode,
        sources: &[Source],
        mods: Modifiers,
        carry: Mask,
    ) -> Words {
        let takes_literal = !op.format().is_valu() || op.takes_long_literal(self.cpu);
        let short =
            if takes_literal || mods != Modifiers::default() { None } else { self.short_form(op, sources) };
        let (op, sources) = short.as_ref().map_or((op, sources), |(op, sources)| (*op, sources));
        let wave = self.cpu.wave();
        let row = op.row();
        let mut inst = Inst::new(Op::Machine(op), self.loc);
        (inst.mods, inst.early_clobber) = (mods, op.clobbers_early(self.cpu));
        let mut result = [Word::OFF; 2];
        if let Some(slot) = row.slots[..row.results].first() {
            let file = if slot.needs_vgpr() { File::Vector } else { File::Scalar };
            let words = &mut result[..slot.dwords(wave).into()];
            words.fill_with(|| self.new_word(file));
            inst.push_result(words);
        }
        if row.results == 2 {
            inst.push_result(&carry);
        }
        let is_vector = row.format.is_valu();
        let only_scalar = |slot: &Slot| !is_vector || !slot.takes_vgpr();
        let reserved =
            row.sources().iter().filter(|slot| only_scalar(slot)).count() + usize::from(row.reads_vcc);
        let width = if row.one_scalar { 1 } else { self.cpu.generation().constant_bus };
        let room = if is_vector { width.saturating_sub(reserved) } else { usize::MAX };
        let mut bus = Bus { room, literal: None, takes_literal: takes_literal || short.is_some() };
        for (index, (source, &slot)) in sources.iter().zip(row.sources()).enumerate() {
            inst.mods.neg |= u8::from(source.neg) << index;
            inst.mods.abs |= u8::from(source.abs) << index;
            bus.room = bus.room.saturating_add(usize::from(only_scalar(&slot)));
            let words = &source.words[..slot.dwords(wave).into()];
            inst.push_source(&self.legal_operand(words, slot, only_scalar(&slot), &mut bus));
        }
        if row.reads_vcc {
            inst.push_source(&Mask::fixed(wave, Operand::VCC));
        }
        self.push(inst);
        result
    }

    fn legal_operand(
        &mut self,
        words: &[Word],
        slot: Slot,
        only_scalar: bool,
        bus: &mut Bus,
    ) -> SmallVec<[Word; 4]> {
        let bits =
            words.iter().rev().try_fold(0, |high, word| Some(high << 32 | u64::from(word.as_const()?)));
        let constant = bits.and_then(|bits| Operand::constant(bits, slot));
        if let Some(operand) = constant.filter(|&operand| bus.take_constant(operand, slot)) {
            return SmallVec::from_slice(&[Word::Fixed(operand)]);
        }
        let may_be_scalar = only_scalar || !(slot.needs_vgpr() || words.iter().any(|word| word.is_vector()));
        match *words {
            [word] if word.file() == Some(File::Scalar) && may_be_scalar && bus.take() => words.into(),
            [Word::EXEC, Word::Fixed(Operand::EXEC_HIGH)] if may_be_scalar && bus.take() => words.into(),
            _ if may_be_scalar && bus.take() => self.tuple(words, File::Scalar),
            _ => self.tuple(words, File::Vector),
        }
    }

    /// Whether a vector instruction can take these three sources without a move.
    pub(super) fn fits_bus(&self, sources: [Word; 3]) -> bool {
        let mut bus = Bus { room: self.cpu.generation().constant_bus, literal: None, takes_literal: true };
        sources.into_iter().all(|word| match word {
            Word::Fixed(operand @ Operand::Const(_)) => bus.take_constant(operand, Slot::B32),
            _ => word.is_vector() || bus.take(),
        })
    }
}
