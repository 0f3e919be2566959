//! Values that are made of the bytes of others.
//!
//! Many instructions can read a part of a register, and `v_perm_b32` makes any word from the bytes of
//! two. So splitting, joining, masking and shifting by whole bytes often need no code, or one instruction.

use pisac_ir::Value;
use pisac_ir::analysis::{ByteSource, byte_source};
use smallvec::SmallVec;

use super::Selector;
use crate::codegen::mir::Word;
use crate::isa::Opcode::v_perm_b32;

/// Makes `v_perm_b32` give a zero byte. The selectors 0 to 3 name the bytes of its second source, and 4
/// to 7 those of its first.
const SELECT_ZERO: u8 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Byte {
    pub word: Word,
    pub index: u32,
}

impl Byte {
    pub const ZERO: Self = Self { word: Word::ZERO, index: 0 };

    fn new(word: Word, index: u32) -> Self {
        let byte = Self { word, index };
        if byte.as_const() == Some(0) { Self::ZERO } else { byte }
    }

    fn as_const(self) -> Option<u8> {
        Some(self.word.as_const()?.to_le_bytes()[self.index as usize])
    }
}

impl Selector<'_> {
    pub(super) fn byte(&self, value: Value, index: u32) -> Byte {
        self.in_register(byte_source(self.func, &self.known, value, index))
    }

    fn in_register(&self, source: ByteSource) -> Byte {
        let ByteSource::Of(value, index) = source else { return Byte::ZERO };
        match self.loaded_parts[value] {
            Some(first) => Byte::new(first.word, first.index + index),
            None => Byte::new(self.words(value)[index as usize / 4], index % 4),
        }
    }

    /// The register in which the bytes of a narrow value lie side by side, and the index of the first.
    pub(super) fn field_of(&self, value: Value) -> Option<Byte> {
        let first = self.byte(value, 0);
        let follows = |index: u32| self.byte(value, index) == Byte { index: first.index + index, ..first };
        (first.word.file().is_some() && (1..self.func.ty(value).bytes()).all(follows)).then_some(first)
    }

    /// `value` in at most one instruction, if it is made of the bytes of two VGPRs and of zeros.
    pub(super) fn permutation_of_bytes(&mut self, value: Value) -> Option<Word> {
        let size = self.func.ty(value).bytes();
        let mut bytes = SmallVec::<[Byte; 4]>::new();
        for index in 0..size {
            // A byte that is the value's own has no register yet.
            let byte = self.byte(value, index);
            bytes.push(Some(byte).filter(|&byte| byte.word.is_vector() || byte == Byte::ZERO)?);
        }
        (source_words(&bytes).len() <= 2).then(|| self.assemble(&bytes))
    }

    /// A word that starts with these bytes.
    pub(super) fn assemble(&mut self, bytes: &[Byte]) -> Word {
        let constant =
            bytes.iter().rev().try_fold(0, |high, byte| Some(high << 8 | u32::from(byte.as_const()?)));
        if let Some(bits) = constant {
            return Word::constant(bits);
        }
        if bytes.iter().zip(0..).all(|(&byte, index)| byte == Byte { word: bytes[0].word, index }) {
            return bytes[0].word;
        }
        let sources = source_words(bytes);
        if sources.len() > 2 {
            let halves: SmallVec<[Word; 2]> = bytes.chunks(2).map(|half| self.assemble(half)).collect();
            let bytes = (0..bytes.len()).map(|index| Byte::new(halves[index / 2], index as u32 % 2));
            return self.assemble(&bytes.collect::<SmallVec<[Byte; 4]>>());
        }
        let mut selectors = [SELECT_ZERO; 4];
        for (selector, byte) in selectors.iter_mut().zip(bytes).filter(|(_, byte)| **byte != Byte::ZERO) {
            *selector = byte.index as u8 + if byte.word == sources[0] { 0 } else { 4 };
        }
        self.alu(
            v_perm_b32,
            [sources[sources.len() - 1], sources[0], Word::constant(u32::from_le_bytes(selectors))],
        )
    }
}

fn source_words(bytes: &[Byte]) -> SmallVec<[Word; 4]> {
    let mut words = SmallVec::new();
    for byte in bytes {
        if *byte != Byte::ZERO && !words.contains(&byte.word) {
            words.push(byte.word);
        }
    }
    words
}
