//! Removes the loads whose value an earlier load or store of the block has at hand, and the stores that
//! are overwritten before any load could see them.
//!
//! Anything that synchronises ends what is known.

use std::collections::VecDeque;

use cranelift_entity::EntitySet;

use super::Substitution;
use crate::analysis::{Location, Locations};
use crate::{Function, Inst};

/// How many accesses are remembered, which keeps a long block linear.
const WINDOW: usize = 64;

struct Access {
    location: Location,
    inst: Inst,
    is_unseen_store: bool,
}

/// Returns whether anything was removed.
pub(super) fn reuse_loads(func: &mut Function) -> bool {
    let mut locations = Locations::new(func);
    let mut reused = Substitution::default();
    let mut overwritten = EntitySet::new();
    let mut known = VecDeque::<Access>::new();
    for &block in &func.layout {
        known.clear();
        for &inst in &func[block].insts {
            let data = &func[inst];
            let Some(location) = locations.of(func, data) else {
                if data.op.has_effects() {
                    known.clear();
                }
                continue;
            };
            let is_store = data.op.has_effects();
            let source = |earlier: &Access| Some((index_within(location, earlier.location)?, earlier.inst));
            if is_store {
                let is_dead =
                    |it: &&Access| it.is_unseen_store && index_within(it.location, location).is_some();
                overwritten.extend(known.iter().filter(is_dead).map(|earlier| earlier.inst));
                known.retain(|earlier| !earlier.location.may_overlap(location));
            } else if let Some((first, earlier)) = known.iter().find_map(source) {
                for (&result, &value) in data.results.iter().zip(&func[earlier].elements()[first..]) {
                    reused.insert(result, value);
                }
                continue;
            } else {
                for earlier in &mut known {
                    earlier.is_unseen_store &= !earlier.location.may_overlap(location);
                }
            }
            if known.len() == WINDOW {
                known.pop_front();
            }
            known.push_back(Access { location, inst, is_unseen_store: is_store });
        }
    }
    if !overwritten.is_empty() {
        for &block in &func.layout {
            func.blocks[block].insts.retain(|&inst| !overwritten.contains(inst));
        }
    }
    reused.apply(func);
    !(reused.is_empty() && overwritten.is_empty())
}

/// The element of `whole` at which `part` starts, if `whole` has all the elements of `part`.
fn index_within(part: Location, whole: Location) -> Option<usize> {
    let size = i64::from(part.element.bytes());
    let distance = part.start - whole.start;
    let is_inside = whole.is_alike(part) && distance >= 0 && part.end <= whole.end;
    (is_inside && distance % size == 0).then_some((distance / size) as usize)
}
