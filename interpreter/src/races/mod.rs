//! Finds data races: accesses by two work-items to one byte, at least one a write, of which neither happens
//! before the other, and which are not both atomic in a scope that holds the two.
//!
//! The method is FastTrack's (Flanagan and Freund, 2009): `shadow` keeps the time of earlier accesses, and
//! `ordering` says whether they happen before the present one. In place of all concurrent readers, a
//! cell keeps the latest and the one farthest from it, since a barrier or a fence that orders that one
//! orders the nearer ones too. So every report is a true race, and only one that is hidden among three or
//! more readers, some of them ordered by atomics, can be missed.

mod clock;
mod ordering;
mod report;
mod shadow;

use pisac_ir::{Atomic, AtomicOp, Loc, Order, SUBGROUP_SIZE, Scope, Space};

use crate::Range;
use crate::memory::Region;
use crate::registers::Mask;
use ordering::{Memory, Ordering};
use report::{Race, Races};
pub(crate) use shadow::Shadow;
use shadow::{PAGE_BYTES, Record};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AccessKind {
    writes: bool,
    /// The work-items for which the access is atomic.
    scope: Option<Scope>,
}

impl AccessKind {
    pub const LOAD: Self = Self { writes: false, scope: None };
    pub const STORE: Self = Self { writes: true, scope: None };

    /// Whether the two race if they are unordered, and `apart` is the narrowest scope of both work-items.
    #[inline]
    fn conflicts(self, other: Self, apart: Scope) -> bool {
        (self.writes || other.writes) && self.scope.min(other.scope).is_none_or(|scope| scope < apart)
    }
}

/// One work-item's access to a region.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    /// The work-item's index in the running work-group.
    pub item: u32,
    pub loc: Loc,
    pub offset: usize,
    pub size: usize,
}

pub(crate) struct Detector<'a> {
    ordering: Ordering,
    races: Races<'a>,
}

impl<'a> Detector<'a> {
    /// There is none for a range with more work-items than it can number.
    pub fn new(range: &Range) -> Option<Self> {
        let stride = range.local_size.iter().product::<u32>().next_multiple_of(SUBGROUP_SIZE);
        let threads = range.total_groups().saturating_add(1).saturating_mul(stride.into());
        (threads <= u32::MAX.into())
            .then(|| Self { ordering: Ordering::new(stride), races: Races::default() })
    }

    pub fn enter_next_group(&mut self) {
        self.ordering.enter_next_group();
    }

    pub fn barrier(&mut self) {
        self.ordering.barrier();
    }

    pub fn fence(&mut self, first_item: u32, active: Mask, space: Space, order: Order, scope: Scope) {
        self.ordering.fence(first_item, active, space, order, scope);
    }

    /// One lane of an atomic instruction. A comparison that fails only reads.
    pub fn atomic(&mut self, region: &mut Region<'a>, access: Access, mut atomic: Atomic, writes: bool) {
        // Shared memory is new in each work-group, and a launch has no host to race with.
        let widest = if region.space == Space::Shared { Scope::WorkGroup } else { Scope::Gpu };
        atomic.scope = atomic.scope.min(widest);
        let address = region.address + access.offset as u64;
        match atomic.op {
            AtomicOp::Store => self.ordering.overwrite(address),
            _ => self.ordering.read_atomic(access.item, address, atomic),
        }
        self.access(region, access, AccessKind { writes, scope: Some(atomic.scope) });
        if writes {
            self.ordering.write_atomic(access.item, address, atomic);
        }
    }

    /// Follows the last lane of an atomic instruction.
    pub fn end_atomic(&mut self) {
        self.ordering.advance();
    }

    #[inline]
    pub fn access(&mut self, region: &mut Region<'a>, access: Access, kind: AccessKind) {
        let memory = match region.space {
            Space::Private | Space::Const => return,
            Space::Shared => Memory::Shared,
            Space::Global | Space::Generic => Memory::Global,
        };
        self.ordering.uses_shared |= memory == Memory::Shared;
        let mut start = access.offset;
        // A widened load may run past the end.
        let end = region.size.min(start + access.size);
        while start < end {
            let size = (end - start).min(PAGE_BYTES - start % PAGE_BYTES);
            self.access_page(region, Access { offset: start, size, ..access }, kind, memory);
            start += size;
        }
    }

    #[inline]
    fn access_page(&mut self, region: &mut Region<'a>, access: Access, kind: AccessKind, memory: Memory) {
        let ordering = &self.ordering;
        let new = Record { thread: ordering.thread(access.item), time: ordering.now(), loc: access.loc };
        let is_ordered = |old: Record| ordering.is_before(old.thread, old.time, memory, new.thread);
        let apart = |old: Record| ordering.common_scope(old.thread, new.thread);
        let page = region.shadow.page(access.offset / PAGE_BYTES);
        let start = access.offset % PAGE_BYTES;
        let cells = page.cells(start..start + access.size);

        for plane in page.planes.iter().filter(|plane| kind.conflicts(plane.kind, Scope::Gpu)) {
            for cell in cells.clone() {
                for old in [plane.latest[cell], plane.concurrent.get(cell).copied().unwrap_or_default()] {
                    if !is_ordered(old) && kind.conflicts(plane.kind, apart(old)) {
                        let race = Race {
                            owner: region.owner,
                            offset: access.offset - start + page.offset_of(cell),
                            accesses: [(plane.kind, old), (kind, new)],
                            apart: apart(old),
                        };
                        self.races.add(race);
                    }
                }
            }
        }

        let plane = page.plane(kind);
        for cell in cells {
            let old = std::mem::replace(&mut plane.latest[cell], new);
            if is_ordered(old) {
                continue;
            }
            if plane.concurrent.is_empty() {
                plane.concurrent = vec![Record::default(); plane.latest.len()];
            }
            let kept = &mut plane.concurrent[cell];
            if apart(old) > apart(*kept) || is_ordered(*kept) {
                *kept = old;
            }
        }
    }
}
