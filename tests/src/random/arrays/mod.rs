//! Statements that index arrays, as real kernels do.
//!
//! The generator knows the launch, so it works out the value of every [`Index`] for every work-item
//! and every turn of the loops around it. An index can therefore be any chain of operations, wraps
//! included. The array is then put where those values lead, often against an end of its buffer. An
//! access that would leave the buffer, or race, gets a bounds test that prevents it, or is dropped.
//!
//! All of these statements read and write `%sum`, and declare whatever else they need.

mod access;
mod bounds;
mod elements;
mod index;
mod loops;
mod packed;
mod records;
mod tiles;

use super::features::Feature;
use super::generator::{Choice, Generator, MAX_DEPTH};
pub(super) use access::{Access, Layout};
pub(super) use index::Index;
pub(super) use records::Records;

/// The executions of the current place, called points: one for each work-item and turn.
#[derive(Clone, Default)]
pub(super) struct Domain {
    /// The work-item of each point, as a position in [`Generator::items`].
    items: Vec<usize>,
    /// The points that have passed the bounds tests so far.
    active: Vec<bool>,
    /// What indices are made from. No two work-items share a value of the first.
    seeds: Vec<Index>,
}

impl Domain {
    /// One point for each of so many work-items.
    pub fn new(items: usize, seeds: Vec<Index>) -> Self {
        Self { items: (0..items).collect(), active: vec![true; items], seeds }
    }

    fn points(&self) -> impl Iterator<Item = usize> {
        points_of(&self.active)
    }
}

fn points_of(active: &[bool]) -> impl Iterator<Item = usize> {
    (0..active.len()).filter(|&point| active[point])
}

impl Generator {
    pub fn array_statement(&mut self) {
        use Feature::*;
        let nests = self.place.depth < MAX_DEPTH;
        let loops = self.has(Loops) && self.place.depth < 2;
        let is_plain = !self.has(Packed);
        let is_lean = self.has(Lean) && is_plain;
        let choices: [Choice; _] = [
            (8, is_plain, |this| this.access_array(Access::Load)),
            (5, is_plain, |this| this.access_array(Access::Store)),
            (1, is_plain && self.has(Atomics), |this| this.access_array(Access::Count)),
            (1, is_plain, Self::gather),
            (3, is_plain, Self::access_record),
            (2, is_plain, Self::access_flat_record),
            (if is_plain { 1 } else { 12 }, self.has(Narrow), Self::narrow_map),
            (if is_plain { 2 } else { 12 }, true, Self::element_map),
            (3, self.has(Branches) && nests, Self::bounded_block),
            (4, loops && self.place.depth == 0, Self::grid_stride_loop),
            (3, loops && is_plain, Self::loop_over_array),
            (8, self.may_tile(), Self::tile),
            (2, is_lean && self.has(Vectors), Self::swizzle),
            (1, is_lean && self.has(Switches) && nests, Self::switch),
            (1, is_lean && self.has(Unwritten), Self::partly_written),
            (1, is_lean && self.has(Unwritten), Self::widened_load),
        ];
        self.choose(&choices);
    }

    /// The body of a bounds test or a loop, which not all work-items run alike.
    fn array_block(&mut self, most: usize) {
        let inner = self.inner(&[], None);
        let outer = std::mem::replace(&mut self.place, inner);
        for _ in 0..self.rng.usize(1..=most) {
            self.group(Self::array_statement);
        }
        self.place = outer;
    }
}
