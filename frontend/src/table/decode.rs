//! Matches the text of a mnemonic against the rows.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use pisac_ir::Loc;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::explain::explain;
use super::qualifiers::{Choice, Presence, starts_with_word};
use super::{Operand, Qualifiers, Row, Rule, rows};
use crate::report::Fallible;

/// A mnemonic as one row reads it.
#[derive(Clone, Debug)]
pub(crate) struct Decoded {
    pub row: &'static Row,
    pub qualifiers: Qualifiers,
    pub operands: SmallVec<[Operand; 5]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FormId(u32);
entity_impl!(FormId);

/// The mnemonics met so far. A program has few, so each is decoded once.
#[derive(Default)]
pub(crate) struct Mnemonics<'a> {
    by_text: FxHashMap<&'a str, Range<usize>>,
    pub forms: PrimaryMap<FormId, Decoded>,
}

impl<'a> Mnemonics<'a> {
    /// The forms that are spelled `text`: at least one, and several if operands tell them apart.
    pub fn get(
        &mut self,
        text: &'a str,
        at: Loc,
    ) -> Fallible<impl ExactSizeIterator<Item = FormId> + Clone + use<>> {
        let known = match self.by_text.get(text) {
            Some(known) => known.clone(),
            None => {
                let first = self.forms.len();
                let named = rows::all().filter(|row| starts_with_word(text, row.name));
                for decoded in named.filter_map(|row| row.decode(text).ok()) {
                    self.forms.push(decoded);
                }
                if self.forms.len() == first {
                    return Err(explain(text, at).into());
                }
                self.by_text.insert(text, first..self.forms.len());
                first..self.forms.len()
            }
        };
        Ok(known.map(FormId::new))
    }
}

/// Why a row does not fit. Offsets are into the mnemonic, and those of qualifiers include the dot.
pub(super) enum Misfit {
    /// Nothing in `expected` is at this offset.
    Stuck {
        offset: usize,
        expected: &'static [Choice],
    },
    Breaks(&'static Rule, Range<usize>),
}

impl Row {
    /// Reads a mnemonic that starts with the row's name.
    pub(super) fn decode(&'static self, text: &str) -> Result<Decoded, Misfit> {
        let mut qualifiers = Qualifiers::NONE;
        let mut written = SmallVec::<[_; 6]>::new();
        let (mut offset, mut first_unread) = (self.name.len(), 0);
        for (index, choice) in self.choices.iter().enumerate() {
            if let Some(length) = text.get(offset + 1..).and_then(|rest| choice.read(rest, &mut qualifiers)) {
                written.push((choice.field, offset..offset + 1 + length));
                (offset, first_unread) = (offset + 1 + length, index + 1);
            } else if choice.presence == Presence::Required {
                return Err(Misfit::Stuck { offset, expected: &self.choices[first_unread..=index] });
            } else if choice.presence == Presence::Defaulted {
                qualifiers.set(choice.field, choice.words[0]);
            }
        }
        if offset < text.len() {
            return Err(Misfit::Stuck { offset, expected: &self.choices[first_unread..] });
        }
        if let Some(rule) = self.rules.iter().find(|rule| (rule.is_broken)(&qualifiers)) {
            let blamed = written.into_iter().find(|(field, _)| *field == rule.blames);
            return Err(Misfit::Breaks(rule, blamed.map_or(0..text.len(), |(_, range)| range)));
        }
        let operands = self.operands.iter().map(|pattern| pattern.resolve(&qualifiers)).collect();
        Ok(Decoded { row: self, qualifiers, operands })
    }
}
