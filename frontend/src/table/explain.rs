//! Says why no row takes a mnemonic. The rows that read furthest tell best what was meant.

use std::ops::Range;

use pisac_ir::{Diagnostic, Loc, Span};

use super::decode::Misfit;
use super::qualifiers::{Choice, Field, Presence, starts_with_word};
use super::{Qualifiers, Row, ptx, rows};
use crate::report::{Suggest, alternatives, quoted};

/// The error for the mnemonic `text`, which starts at `at`.
pub(super) fn explain(text: &str, at: Loc) -> Diagnostic {
    let mut error = diagnose(text, at);
    if let Some(ours) = ptx::mnemonic(text) {
        error.help = vec![ptx::advice(&ours)];
    }
    error
}

fn diagnose(text: &str, at: Loc) -> Diagnostic {
    let span = |range: Range<usize>| Span {
        start: Loc(at.0 + range.start as u32),
        end: Loc(at.0 + range.end as u32),
    };
    let opcode = first_word(text);
    let mut stuck = Vec::new();
    for row in rows::all().filter(|row| first_word(row.name) == opcode) {
        match starts_with_word(text, row.name).then(|| row.decode(text)) {
            Some(Err(Misfit::Breaks(rule, range))) => {
                return Diagnostic::error(span(range), format!("in {}, {}", quoted(text), rule.text));
            }
            Some(Err(Misfit::Stuck { offset, expected })) => stuck.push(Stuck { row, offset, expected }),
            _ => stuck.push(Stuck { row, offset: opcode.len(), expected: &[] }),
        }
    }
    let Some(furthest) = stuck.iter().map(|stuck| stuck.offset).max() else {
        return Diagnostic::error(span(0..opcode.len()), format!("unknown instruction {}", quoted(opcode)))
            .suggest(opcode, rows::all().map(|row| first_word(row.name)));
    };
    stuck.retain(|stuck| stuck.offset == furthest);

    let (read, rest) = (quoted(&text[..furthest]), text.get(furthest + 1..));
    let allowed = alternatives(stuck.iter().flat_map(|stuck| stuck.allowed(rest)));
    let help = match allowed.is_empty() {
        true => format!("nothing may follow {read}"),
        false => format!("{read} may be followed by {allowed}"),
    };
    let Some(rest) = rest else {
        let missing = stuck.iter().find_map(Stuck::missing).unwrap_or_else(|| "a qualifier".to_owned());
        return Diagnostic::error(span(0..text.len()), format!("{read} lacks {missing}")).with_help(help);
    };
    let range = furthest..furthest + 1 + first_word(rest).len();
    let (found, place) = (&text[range.clone()], span(range));
    if let Some(stuck) = stuck.iter().find(|stuck| offers(stuck.row, rest)) {
        let comes_last = stuck.row.choices.last().is_some_and(|last| reads(last, rest));
        let message = match stuck.missing().filter(|_| comes_last) {
            Some(missing) => format!("{read} needs {missing} before {}", quoted(found)),
            None => format!("{} cannot come after {read}", quoted(found)),
        };
        let form = format!("the form is `{}`", stuck.row.outline());
        return Diagnostic::error(place, message).with_help(help).with_help(form);
    }
    let error =
        Diagnostic::error(place, format!("{read} takes no qualifier {}", quoted(found))).with_help(help);
    // A qualifier of another instruction is no slip of the fingers.
    if rows::all().any(|row| offers(row, rest)) {
        return error;
    }
    let words = stuck.iter().flat_map(|stuck| stuck.expected).flat_map(|choice| choice.words);
    let rests_of_names = stuck.iter().filter_map(|stuck| stuck.rest_of_name().map(str::to_owned));
    error.suggest(found, words.map(|word| format!(".{word}")).chain(rests_of_names))
}

/// Where a row stopped reading, and what it looked for there.
struct Stuck {
    row: &'static Row,
    offset: usize,
    expected: &'static [Choice],
}

impl Stuck {
    /// What a name like `ld.param` has beyond the part that was read.
    fn rest_of_name(&self) -> Option<&'static str> {
        self.row.name.get(self.offset..).filter(|rest| !rest.is_empty())
    }

    /// The qualifier without which the row cannot go on.
    fn missing(&self) -> Option<String> {
        let choice = self.expected.last().filter(|choice| choice.presence == Presence::Required)?;
        Some(match choice.words {
            [word] => format!("`.{word}`"),
            _ => format!("its {}", choice.field.noun()),
        })
    }

    /// The many cache controls are listed only if `found` looks like one.
    fn allowed(&self, found: Option<&str>) -> Vec<String> {
        let listed = self.expected.iter().flat_map(|choice| match choice.field {
            Field::Cache if !found.is_some_and(|found| found.starts_with('L')) => {
                vec!["a cache control".to_owned()]
            }
            _ => choice.listed(),
        });
        self.rest_of_name().map(quoted).into_iter().chain(listed).collect()
    }
}

fn reads(choice: &Choice, text: &str) -> bool {
    choice.read(text, &mut { Qualifiers::NONE }).is_some()
}

/// Whether the row has, in any position, the qualifier with which `text` starts.
fn offers(row: &Row, text: &str) -> bool {
    row.choices.iter().any(|choice| !choice.words.is_empty() && reads(choice, text))
}

fn first_word(text: &str) -> &str {
    text.split('.').next().unwrap_or(text)
}
