//! Which races are reported, and in what words.

use std::collections::BTreeMap;

use pisac_ir::{Diagnostic, Loc, Scope};

use super::shadow::Record;
use super::{AccessKind, Detector};
use crate::Range;
use crate::memory::Owner;

/// The most pairs of instructions that a run reports.
const MAX_RACES: usize = 50;

pub(super) struct Race<'a> {
    pub owner: Owner<'a>,
    /// A byte that both access.
    pub offset: usize,
    /// In the order in which they ran.
    pub accesses: [(AccessKind, Record); 2],
    /// The narrowest scope that holds both work-items.
    pub apart: Scope,
}

/// One race for each pair of instructions.
#[derive(Default)]
pub(super) struct Races<'a>(BTreeMap<(Loc, Loc), Race<'a>>);

impl<'a> Races<'a> {
    /// Keeps the first of those whose work-items are farthest apart, since its cure is that of the others too.
    #[cold]
    pub fn add(&mut self, race: Race<'a>) {
        let [a, b] = race.accesses.map(|(_, record)| record.loc);
        let pair = (a.min(b), a.max(b));
        if self.0.get(&pair).map_or(self.0.len() < MAX_RACES, |kept| kept.apart < race.apart) {
            self.0.insert(pair, race);
        }
    }
}

impl AccessKind {
    fn verb(self) -> &'static str {
        match (self.writes, self.scope) {
            (false, None) => "reads",
            (true, None) => "writes",
            (false, Some(_)) => "atomically reads",
            (true, Some(_)) => "atomically writes",
        }
    }
}

impl Race<'_> {
    fn help(&self) -> &'static str {
        let [(first, earlier), (second, later)] = self.accesses;
        match self.apart {
            _ if first.scope.is_some() && second.scope.is_some() => {
                "`.workgroup` scope is atomic only within a work-group; use `.gpu`"
            }
            _ if earlier.loc == later.loc => {
                "let only one work-item write there, use an atomic, or order the writes"
            }
            Scope::SubGroup => {
                "even in one sub-group, they need `barrier.workgroup` between them, or a `fence.subgroup` that both run together"
            }
            Scope::WorkGroup => {
                "put `barrier.workgroup` between them, or order them by a release and an acquire"
            }
            Scope::Gpu | Scope::System => {
                "no barrier orders work-groups: use two launches, atomics, or a release and an acquire of `.gpu` scope"
            }
        }
    }
}

impl Detector<'_> {
    /// A warning for each pair of instructions, in source order.
    pub fn warnings(&self, range: &Range) -> impl Iterator<Item = Diagnostic> {
        self.races.0.values().map(|race| {
            let [earlier, later] = race.accesses.map(|(kind, record)| {
                let (group, item) = self.ordering.place(record.thread);
                (record.loc, format!("{} {}", range.work_item(group, item), kind.verb()))
            });
            let message = format!("data race on byte {} of {}", race.offset, race.owner);
            let warning = Diagnostic::warning(later.0, message).with_help(race.help());
            if earlier.0 == later.0 {
                warning.with_label(later.0, format!("{}, and {}", earlier.1, later.1))
            } else {
                warning.with_label(later.0, later.1).with_label(earlier.0, earlier.1)
            }
        })
    }
}
