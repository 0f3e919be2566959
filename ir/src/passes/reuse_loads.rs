//! Removes the loads whose value an earlier load or store of the block has at hand.
//!
//! Anything that synchronises ends what is known.

use std::collections::VecDeque;

use super::Substitution;
use crate::analysis::{Location, Locations};
use crate::{Function, Inst};

/// How many accesses are remembered, which keeps a long block linear.
const WINDOW: usize = 64;

/// Returns whether any load was removed.
pub(super) fn reuse_loads(func: &mut Function) -> bool {
    let mut locations = Locations::new(func);
    let mut reused = Substitution::default();
    let mut known = VecDeque::<(Location, Inst)>::new();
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
            let source = |&(earlier, inst): &(Location, Inst)| Some((index_within(location, earlier)?, inst));
            if data.op.has_effects() {
                known.retain(|(other, _)| !other.may_overlap(location));
            } else if let Some((first, earlier)) = known.iter().find_map(source) {
                for (&result, &value) in data.results.iter().zip(&func[earlier].elements()[first..]) {
                    reused.insert(result, value);
                }
                continue;
            }
            if known.len() == WINDOW {
                known.pop_front();
            }
            known.push_back((location, inst));
        }
    }
    reused.apply(func);
    !reused.is_empty()
}

/// The element of `whole` at which `part` starts, if `whole` has all the elements of `part`.
fn index_within(part: Location, whole: Location) -> Option<usize> {
    let size = i64::from(part.element.bytes());
    let distance = part.start - whole.start;
    let is_inside = whole.is_alike(part) && distance >= 0 && part.end <= whole.end;
    (is_inside && distance % size == 0).then_some((distance / size) as usize)
}
