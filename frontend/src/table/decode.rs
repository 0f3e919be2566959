//! Matches the text of a mnemonic against the rows, and explains why none fits.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use pisac_ir::{Diagnostic, Loc, Span};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::qualifiers::{Choice, Presence, starts_with_word};
use super::{Operand, Qualifiers, Row, Rule, rows};
use crate::report::{Fallible, Suggest, alternatives, quoted};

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

fn explain(text: &str, at: Loc) -> Diagnostic {
    let span = |range: Range<usize>| Span {
        start: Loc(at.0 + range.start as u32),
        end: Loc(at.0 + range.end as u32),
    };
    let opcode = first_word(text);
    let family: Vec<_> = rows::all().filter(|row| first_word(row.name) == opcode).collect();
    if family.is_empty() {
        return Diagnostic::error(span(0..opcode.len()), format!("unknown instruction {}", quoted(opcode)))
            .suggest(opcode, rows::all().map(|row| first_word(row.name)));
    }

    // The rows that read furthest say best what was meant.
    let mut stuck = Vec::new();
    for &row in &family {
        match starts_with_word(text, row.name).then(|| row.decode(text)) {
            Some(Err(Misfit::Breaks(rule, range))) => {
                return Diagnostic::error(
                    span(0..text.len()),
                    format!("{} is not a valid combination", quoted(text)),
                )
                .with_label(span(range), rule.text);
            }
            Some(Err(Misfit::Stuck { offset, expected })) => stuck.push((offset, row, expected)),
            _ => stuck.push((opcode.len(), row, &[])),
        }
    }
    let furthest = stuck.iter().map(|&(offset, ..)| offset).max().unwrap_or(0);
    stuck.retain(|&(offset, ..)| offset == furthest);
    let (mut allowed, mut words) = (Vec::new(), Vec::new());
    for &(_, row, expected) in &stuck {
        if let Some(rest) = row.name.get(furthest..).filter(|rest| !rest.is_empty()) {
            allowed.push(format!("`{rest}`"));
            words.push(rest.to_owned());
        }
        allowed.extend(expected.iter().flat_map(Choice::listed));
        words.extend(expected.iter().flat_map(|choice| choice.words).map(|word| format!(".{word}")));
    }
    let read = &text[..furthest];
    let help = match allowed.is_empty() {
        true => format!("nothing may follow `{read}`"),
        false => format!("`{read}` may be followed by {}", alternatives(allowed)),
    };

    let Some(rest) = text.get(furthest + 1..) else {
        let missing = stuck.iter().find_map(|(.., expected)| expected.last());
        let noun = missing.map_or("qualifier", |choice| choice.field.noun());
        return Diagnostic::error(span(0..text.len()), format!("`{text}` lacks its {noun}")).with_help(help);
    };
    let found = &text[furthest..furthest + 1 + first_word(rest).len()];
    let place = span(furthest..furthest + found.len());
    let offers =
        |row: &&Row| row.choices.iter().any(|choice| choice.read(rest, &mut { Qualifiers::NONE }).is_some());
    match stuck.iter().map(|&(_, row, _)| row).find(offers) {
        Some(row) => Diagnostic::error(place, format!("{} cannot come after `{read}`", quoted(found)))
            .with_help(help)
            .with_help(format!("the form is `{}`", row.outline())),
        None => Diagnostic::error(place, format!("`{read}` takes no qualifier {}", quoted(found)))
            .with_help(help)
            .suggest(found, words),
    }
}

fn first_word(text: &str) -> &str {
    text.split('.').next().unwrap_or(text)
}
