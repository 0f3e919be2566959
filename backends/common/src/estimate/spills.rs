//! Tells which instruction made the value that each spill or reload moves.

use pisac_ir::{Block, Loc};
use rustc_hash::FxHashMap;

use super::{Nest, Register, Step, Transfer};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Register(Register),
    Slot(u32),
}

/// Each block is followed twice. The second round takes the back edges, since a loop's own definition says
/// more than the constant that a variable started as.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Round {
    First,
    Second,
}

type Visit = (Block, Round);

/// For each step that spills or reloads, by its index, the place of the step that computed the value.
///
/// Whatever reaches a step along one path is a version of the same variable, so each visit goes on from one
/// other. That makes a tree, which one map can follow if it undoes its changes on the way back up.
pub fn spilled_values(steps: &[Step], nest: &Nest) -> FxHashMap<usize, Loc> {
    let mut found = FxHashMap::default();
    if !steps.iter().any(|step| matches!(step.transfer, Some(Transfer::Spill { .. }))) {
        return found;
    }
    let mut children = FxHashMap::<Option<Visit>, Vec<Visit>>::default();
    for &block in nest.cfg.order() {
        for visit in [(block, Round::First), (block, Round::Second)] {
            children.entry(parent(nest, visit)).or_default().push(visit);
        }
    }
    let mut contents = Contents::default();
    let mut pending: Vec<(Visit, usize)> = children[&None].iter().map(|&root| (root, 0)).collect();
    while let Some((visit @ (block, round), changes)) = pending.pop() {
        contents.undo_to(changes);
        for index in nest.blocks[block].clone() {
            let spilled = contents.follow(&steps[index]).filter(|_| round == Round::Second);
            found.extend(spilled.map(|loc| (index, loc)));
        }
        let next = children.get(&Some(visit)).into_iter().flatten();
        pending.extend(next.map(|&child| (child, contents.replaced.len())));
    }
    found
}

/// The visit that this one goes on from.
fn parent(nest: &Nest, (block, round): Visit) -> Option<Visit> {
    nest.cfg.predecessors(block).iter().rev().find_map(|&from| {
        if nest.cfg.position(from) < nest.cfg.position(block) {
            Some((from, round))
        } else {
            (round == Round::Second).then_some((from, Round::First))
        }
    })
}

/// Where the value in each holder was made.
#[derive(Default)]
struct Contents {
    made_at: FxHashMap<Holder, Loc>,
    /// What each change has replaced, in order.
    replaced: Vec<(Holder, Loc)>,
}

impl Contents {
    /// Returns the place of the value that `step` spills or reloads, if it does either.
    fn follow(&mut self, step: &Step) -> Option<Loc> {
        let (from, to) = match step.transfer {
            Some(Transfer::Copy { from, to }) => (Holder::Register(from), Holder::Register(to)),
            Some(Transfer::Spill { from, slot }) => (Holder::Register(from), Holder::Slot(slot)),
            Some(Transfer::Reload { slot, to }) => (Holder::Slot(slot), Holder::Register(to)),
            None => {
                for &register in &step.writes {
                    self.set(Holder::Register(register), step.loc);
                }
                return None;
            }
        };
        let loc = self.made_at.get(&from).copied().unwrap_or_default();
        self.set(to, loc);
        (!matches!(step.transfer, Some(Transfer::Copy { .. }))).then_some(loc)
    }

    fn set(&mut self, holder: Holder, loc: Loc) {
        let before = self.made_at.insert(holder, loc).unwrap_or_default();
        self.replaced.push((holder, before));
    }

    fn undo_to(&mut self, changes: usize) {
        self.made_at.extend(self.replaced.drain(changes..).rev());
    }
}
