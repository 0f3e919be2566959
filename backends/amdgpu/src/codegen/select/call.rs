//! Calls and returns, by the [`convention`].

use pisac_ir::{Condition, Func, Type, Value};

use super::Selector;
use super::memory::Data;
use crate::codegen::convention::{self, REGISTER_WORDS, RETURN_ADDRESS};
use crate::codegen::mir::{Area, File, Inst, Op, Word};
use crate::isa::{Opcode, Operand};

/// The VGPRs that carry the first of `count` words.
fn registers(count: usize) -> impl Iterator<Item = Word> {
    (0..count.min(REGISTER_WORDS)).map(|number| Word::Fixed(Operand::Vgpr(number as u8)))
}

impl Selector<'_> {
    pub(super) fn set_reserved(&mut self, register: Operand, word: Word) {
        self.push(Inst::machine(Opcode::s_mov_b32, Word::Reserved(register), &[word], self.loc));
    }

    fn in_area(&mut self, op: Op, results: &[Word], sources: &[Word], index: usize) {
        let mut inst = Inst::simple(op, results, sources, self.loc);
        inst.mods.offset = (index - REGISTER_WORDS) as i32;
        self.push(inst);
    }

    /// Puts `first` and then `values` where the other side finds them. Returns how many words they are.
    fn send(&mut self, first: Option<Word>, values: &[Value], area: Area) -> usize {
        let mut words = Data::from_iter(first);
        for &value in values {
            match self.func.ty(value) {
                Type::Pred => words.push(self.blend(self.mask(value), Word::ONES, Word::ZERO)),
                _ => words.extend(self.data(&[value])),
            }
        }
        for (index, &word) in words.iter().enumerate().rev() {
            if index < REGISTER_WORDS {
                self.push(Inst::machine(
                    Opcode::v_mov_b32,
                    Word::Fixed(Operand::Vgpr(index as u8)),
                    &[word],
                    self.loc,
                ));
            } else {
                let word = self.in_file(word, File::Vector);
                self.in_area(Op::Store(area), &[], &[word], index);
            }
        }
        words.len()
    }

    /// The other side of [`send`](Self::send), after `skipped` words.
    fn fetch(&mut self, skipped: usize, values: &[Value], area: Area) {
        let mut words = Data::new();
        for &value in values {
            for half in 0..convention::words_of(self.func.ty(value)) {
                self.words[value][half] = self.new_word(File::Vector);
                words.push(self.words[value][half]);
            }
        }
        for (word, index) in words.into_iter().zip(skipped..) {
            match registers(index + 1).nth(index) {
                Some(register) => self.push(Inst::machine(Opcode::v_mov_b32, word, &[register], self.loc)),
                None => self.in_area(Op::Load(area), &[word], &[], index),
            }
        }
        for &value in values.iter().filter(|&&value| self.func.ty(value) == Type::Pred) {
            self.words[value] = self.compare_words(Condition::Ne, [self.word(value), Word::ZERO]).words();
        }
    }

    /// Takes the return address and the arguments of a function. Returns its packed local ids.
    pub(super) fn receive(&mut self) -> Word {
        self.return_address =
            [0, 1].map(|half| self.copy(Word::Fixed(RETURN_ADDRESS.part(half)), File::Scalar));
        let local_ids = self.copy(Word::Fixed(Operand::Vgpr(0)), File::Vector);
        self.fetch(
            convention::passes_local_ids(self.linkage.callee_inputs).into(),
            self.func.params(),
            Area::Parameters,
        );
        local_ids
    }

    /// Without a `callee`, the first argument is an address on which the active lanes agree.
    pub(super) fn call(&mut self, callee: Option<Func>, args: &[Value], results: &[Value]) {
        let (target, args) = match callee {
            Some(callee) => ([Word::Fixed(Operand::Function(callee))][..].into(), args),
            None => (self.tuple(&self.words(args[0]), File::Scalar), &args[1..]),
        };
        let local_ids =
            convention::passes_local_ids(self.linkage.callee_inputs).then(|| self.packed_local_ids());
        let sent = self.send(local_ids, args, Area::Arguments);
        let mut inst = Inst::new(Op::Call, self.loc);
        let received = results.iter().map(|&result| convention::words_of(self.func.ty(result))).sum();
        registers(received).for_each(|register| inst.push_result(&[register]));
        inst.push_source(&target);
        registers(sent).for_each(|register| inst.push_source(&[register]));
        self.push(inst);
        self.fetch(0, results, Area::Arguments);
        // After a call, a new copy is cheaper than an old one that has to be spilled.
        self.copies.clear();
    }

    pub(super) fn leave(&mut self, values: &[Value]) {
        if self.func.kernel.is_some() {
            return self.set_exit(Inst::new(Op::Machine(Opcode::s_endpgm), self.loc));
        }
        let sent = self.send(None, values, Area::Parameters);
        let mut inst = Inst::new(Op::Return, self.loc);
        inst.push_source(&self.return_address);
        registers(sent).for_each(|register| inst.push_source(&[register]));
        self.set_exit(inst);
    }
}
