//! Tells which instruction made the value that each spill or reload moves.

use pisac_ir::Loc;
use rustc_hash::FxHashMap;

use super::{Nest, Register, Step, Transfer};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Register(Register),
    Slot(u32),
}

/// For each step that spills or reloads, by its index, the place of the step that computed the value.
///
/// Whatever reaches a step along one path is a version of the same variable, so each block goes on from one
/// predecessor. The second round takes the back edges, since a loop's own definition says more than the
/// constant that a variable started as.
pub fn spilled_values(steps: &[Step], nest: &Nest) -> FxHashMap<usize, Loc> {
    let mut found = FxHashMap::default();
    if !steps.iter().any(|step| matches!(step.transfer, Some(Transfer::Spill { .. }))) {
        return found;
    }
    let mut at_end = nest.block_map::<Option<FxHashMap<Holder, Loc>>>();
    for &block in nest.cfg.order().iter().chain(nest.cfg.order()) {
        let before = nest.cfg.predecessors(block).iter().rev().find_map(|&from| at_end[from].clone());
        let mut made_at = before.unwrap_or_default();
        for index in nest.blocks[block].clone() {
            let step = &steps[index];
            let (from, to) = match step.transfer {
                Some(Transfer::Copy { from, to }) => (Holder::Register(from), Holder::Register(to)),
                Some(Transfer::Spill { from, slot }) => (Holder::Register(from), Holder::Slot(slot)),
                Some(Transfer::Reload { slot, to }) => (Holder::Slot(slot), Holder::Register(to)),
                None => {
                    made_at
                        .extend(step.writes.iter().map(|&register| (Holder::Register(register), step.loc)));
                    continue;
                }
            };
            let loc = made_at.get(&from).copied().unwrap_or_default();
            made_at.insert(to, loc);
            if !matches!(step.transfer, Some(Transfer::Copy { .. })) {
                found.insert(index, loc);
            }
        }
        at_end[block] = Some(made_at);
    }
    found
}
