//! Tells whether two accesses in one block may touch the same bytes.
//!
//! They cannot if their spaces are apart, if [`Provenance`] puts them in different variables, or if their
//! addresses are the same [`Sum`] but for a constant that keeps them apart. Nothing else is claimed.

use rustc_hash::FxHashMap;

use super::{Affine, Cfg, KnownBits, Object, Provenance, Sum};
use crate::{Function, InstData, Op, Space, Type};

/// Offsets below this cannot wrap round onto each other.
const MAX_OFFSET: u64 = 1 << 30;

/// The bytes that a load or a store touches.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub space: Space,
    pub element: Type,
    object: Option<Object>,
    /// Numbers the part of the address that is not constant.
    base: usize,
    pub start: i64,
    pub end: i64,
}

impl Location {
    /// Whether the two are elements of one type at known distances.
    pub fn is_alike(self, other: Self) -> bool {
        (self.space, self.base, self.element) == (other.space, other.base, other.element)
    }

    /// The bytes of both and those between, if their distance is known.
    pub fn hull(self, other: Self) -> Option<Self> {
        self.is_alike(other).then(|| Self {
            start: self.start.min(other.start),
            end: self.end.max(other.end),
            ..self
        })
    }

    pub fn may_overlap(self, other: Self) -> bool {
        if !self.space.may_alias(other.space) {
            return false;
        }
        match (self.object, other.object) {
            _ if self.base == other.base => self.start < other.end && other.start < self.end,
            (Some(a), Some(b)) => a == b,
            _ => true,
        }
    }
}

pub struct Locations {
    /// Only variables in private and shared memory are told apart.
    provenance: Option<Provenance>,
    bases: FxHashMap<Sum, usize>,
}

impl Locations {
    pub fn new(func: &Function) -> Self {
        let has_variables =
            func.live_insts().any(|inst| matches!(func[inst].op, Op::Store(Space::Private | Space::Shared)));
        let provenance = has_variables.then(|| Provenance::compute(func, &Cfg::compute(func), None));
        Self { provenance, bases: FxHashMap::default() }
    }

    /// `None` unless `inst` is a plain load or store.
    pub fn of(&mut self, func: &Function, inst: &InstData) -> Option<Location> {
        let (Op::Load(space) | Op::Store(space)) = inst.op else { return None };
        let address = inst.args[0];
        // Addresses have been regrouped with the help of known bits, which would now add little.
        let mut base = Affine::new(func, &KnownBits::default()).sum(address);
        let start = if base.offset().unsigned_abs() < MAX_OFFSET { base.offset() } else { 0 };
        base.add_constant(start.wrapping_neg() as u64);
        let fresh = self.bases.len();
        let element = func.ty(inst.elements()[0]);
        Some(Location {
            space,
            element,
            object: self.provenance.as_ref().and_then(|provenance| provenance.object(address)),
            base: *self.bases.entry(base).or_insert(fresh),
            start,
            end: start + i64::from(element.bytes()) * inst.elements().len() as i64,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hull_holds_both_in_either_order() {
        let word = |start| Location {
            space: Space::Global,
            element: Type::I32,
            object: None,
            base: 0,
            start,
            end: start + 4,
        };
        for (first, second) in [(word(0), word(12)), (word(12), word(0))] {
            let hull = first.hull(second).unwrap();
            assert_eq!((hull.start, hull.end), (0, 16));
        }
    }
}
