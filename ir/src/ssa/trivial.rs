//! Removes the merges that have only one input besides themselves.
//!
//! Removing one can make others trivial. That only happens to a merge that touches both of the
//! values that have become one, so it is enough to look again at the users of the less used.

use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::Solution;

pub(super) fn remove<V: EntityRef + ReservedValue>(solution: &mut Solution<V>) {
    let Solution { merges, inputs, aliases } = solution;
    let mut merge_of = SecondaryMap::<V, Option<u32>>::new();
    for (index, merge) in merges.iter().enumerate() {
        merge_of[merge.value] = Some(index as u32);
    }
    // Each merge counts among its own users.
    let mut users: Vec<SmallVec<[u32; 4]>> =
        (0..merges.len() as u32).map(|index| [index][..].into()).collect();
    for (index, merge) in merges.iter().enumerate() {
        for &input in &inputs[merge.inputs.clone()] {
            if let Some(used) = merge_of[aliases.resolve(input)] {
                users[used as usize].push(index as u32);
            }
        }
    }

    // For each merge: one input from elsewhere, and the inputs not yet found equal to it or to the merge.
    let mut progress: Vec<_> = merges.iter().map(|merge| (merge.value, merge.inputs.clone())).collect();
    let mut pending: Vec<u32> = (0..merges.len() as u32).collect();
    while let Some(index) = pending.pop() {
        let (own, (only, unseen)) = (merges[index as usize].value, &mut progress[index as usize]);
        if aliases.resolve(own) != own {
            continue;
        }
        *only = aliases.resolve(*only);
        while let Some(&input) = inputs[unseen.clone()].first() {
            match aliases.resolve(input) {
                input if *only == own => *only = input,
                input if input != own && input != *only => break,
                _ => {}
            }
            unseen.start += 1;
        }
        if unseen.start < unseen.end {
            continue;
        }
        aliases.set(own, *only);
        let mut affected = std::mem::take(&mut users[index as usize]);
        if let Some(heir) = merge_of[*only] {
            let inherited = &mut users[heir as usize];
            if inherited.len() < affected.len() {
                std::mem::swap(inherited, &mut affected);
            }
            inherited.extend_from_slice(&affected);
        }
        pending.extend(affected);
    }
}
