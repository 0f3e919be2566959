//! The happens-before relation of C++, with PISA's scopes and barriers.
//!
//! Each work-group has a time, which advances at each instruction that releases. An access happens before
//! a work-item's present if it is that work-item's own, if a barrier of their work-group lies between, or if the
//! work-item's clock covers it. Only fences and ordered atomics need the clocks, so a kernel that has neither
//! never makes them.

use pisac_ir::{Atomic, Order, SUBGROUP_SIZE, Scope, Space};
use rustc_hash::FxHashMap;

use super::clock::{Clock, Epoch};
use crate::registers::{Mask, lanes};

/// A work-item of the launch. Each work-group takes the same whole number of sub-groups, and the first
/// takes none, so that zero is nobody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Thread(pub u32);

impl Thread {
    pub const NOBODY: Self = Self(0);

    pub fn sub_group(self) -> u32 {
        self.0 / SUBGROUP_SIZE
    }

    fn lane(self) -> usize {
        (self.0 % SUBGROUP_SIZE) as usize
    }
}

/// The memories that a fence can order apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Memory {
    Shared,
    Global,
}

/// What releases pass to acquires.
#[derive(Clone, Default)]
struct Message {
    /// For each memory, to the work-group.
    to_group: [Clock; 2],
    /// For global memory, to the whole launch.
    to_launch: Clock,
}

impl Message {
    /// Adds as much of `other` as `scope` reaches.
    fn join(&mut self, other: &Self, scope: Scope) {
        for (clock, other) in self.to_group.iter_mut().zip(&other.to_group) {
            clock.join(other);
        }
        if scope >= Scope::Gpu {
            self.to_launch.join(&other.to_launch);
        }
    }

    /// Adds a release by a work-item that knows `clocks`, and has itself done `own`.
    fn release(&mut self, clocks: &[Clock; 2], own: Epoch, memories: &[Memory], scope: Scope) {
        for &memory in memories {
            let mut past = clocks[memory as usize].clone();
            past.add(own);
            self.to_group[memory as usize].join(&past);
            if memory == Memory::Global && scope >= Scope::Gpu {
                self.to_launch.join(&past);
            }
        }
    }

    fn acquire(&self, clocks: &mut [Clock; 2], memories: &[Memory], scope: Scope) {
        for &memory in memories {
            clocks[memory as usize].join(&self.to_group[memory as usize]);
            if memory == Memory::Global && scope >= Scope::Gpu {
                clocks[memory as usize].join(&self.to_launch);
            }
        }
    }
}

#[derive(Clone, Default)]
struct Item {
    /// For each memory, what happens before the work-item's present.
    clocks: [Clock; 2],
    /// What its release fences have released, which its later atomic writes pass on.
    fenced: Message,
    /// What its atomic reads have found, which its later acquire fences acquire.
    found: Message,
}

/// The release sequences that lead to the present value of an atomic.
#[derive(Default)]
struct Location {
    /// The first work-item of the work-group that the message is for.
    group: Thread,
    message: Message,
}

#[derive(Default)]
pub(super) struct Ordering {
    /// The first work-item of the running work-group, and the number of threads that each takes.
    first: Thread,
    stride: u32,
    now: u32,
    last_barrier: u32,
    /// Until the work-group touches shared memory, there is nothing in it to order.
    pub uses_shared: bool,
    /// Empty until the work-group needs clocks.
    items: Vec<Item>,
    locations: FxHashMap<u64, Location>,
}

impl Ordering {
    pub fn new(stride: u32) -> Self {
        Self { stride, ..Self::default() }
    }

    pub fn enter_next_group(&mut self) {
        self.first.0 += self.stride;
        self.now = 0;
        self.last_barrier = 0;
        self.uses_shared = false;
        self.items.clear();
    }

    pub fn now(&self) -> u32 {
        self.now
    }

    /// The work-item with this index in the running work-group.
    pub fn thread(&self, item: u32) -> Thread {
        Thread(self.first.0 + item)
    }

    /// The indices of a thread's work-group, and of the work-item in that.
    pub fn place(&self, thread: Thread) -> (u64, u32) {
        ((thread.0 / self.stride - 1).into(), thread.0 % self.stride)
    }

    /// The narrowest scope that holds `other` and `running`.
    #[inline]
    pub fn common_scope(&self, other: Thread, running: Thread) -> Scope {
        if other < self.first {
            Scope::Gpu
        } else if other.sub_group() == running.sub_group() {
            Scope::SubGroup
        } else {
            Scope::WorkGroup
        }
    }

    /// Whether what `other` did to `memory` at `time` happens before the present of `running`.
    #[inline]
    pub fn is_before(&self, other: Thread, time: u32, memory: Memory, running: Thread) -> bool {
        other == running
            || other == Thread::NOBODY
            || other >= self.first && time < self.last_barrier
            || self.items.get((running.0 - self.first.0) as usize).is_some_and(|item| {
                item.clocks[memory as usize].covers(other.sub_group(), other.lane(), time)
            })
    }

    /// Ends an instruction that may have released. If time runs out, later accesses seem released too,
    /// which can hide a race but not invent one.
    pub fn advance(&mut self) {
        self.now = (self.now + 1).min(u32::MAX - 1);
    }

    /// All that these lanes of the sub-group of `item` have done, the present instruction included.
    fn epoch(&self, item: u32, lanes: Mask) -> Epoch {
        Epoch { sub_group: self.thread(item).sub_group(), lanes, time: self.now + 1 }
    }

    /// Those that a fence on `space` orders. Atomics and barriers order all, as a generic fence does.
    fn memories(&self, space: Space) -> &'static [Memory] {
        match space {
            Space::Shared => &[Memory::Shared],
            Space::Generic if self.uses_shared => &[Memory::Shared, Memory::Global],
            _ => &[Memory::Global],
        }
    }

    fn make_clocks(&mut self) {
        if self.items.is_empty() {
            let clock = self.before_last_barrier();
            self.items
                .resize(self.stride as usize, Item { clocks: [clock.clone(), clock], ..Item::default() });
        }
    }

    fn before_last_barrier(&self) -> Clock {
        let mut clock = Clock::default();
        if self.last_barrier > 0 {
            for item in (0..self.stride).step_by(SUBGROUP_SIZE as usize) {
                clock.add(Epoch { time: self.last_barrier, ..self.epoch(item, Mask::MAX) });
            }
        }
        clock
    }

    /// Lets each of `items` know `clock`, and what any of them knows.
    fn meet(&mut self, items: impl Iterator<Item = usize> + Clone, memory: Memory, mut clock: Clock) {
        for item in items.clone() {
            clock.join(&self.items[item].clocks[memory as usize]);
        }
        for item in items {
            self.items[item].clocks[memory as usize] = clock.clone();
        }
    }

    /// Work-items that have returned take part too, since they have released their stores.
    pub fn barrier(&mut self) {
        self.last_barrier = self.now + 1;
        self.advance();
        if !self.items.is_empty() {
            let clock = self.before_last_barrier();
            for &memory in self.memories(Space::Generic) {
                self.meet(0..self.items.len(), memory, clock.clone());
            }
        }
    }

    /// A fence in the `active` lanes of the sub-group that starts at `first_item`.
    pub fn fence(&mut self, first_item: u32, active: Mask, space: Space, order: Order, scope: Scope) {
        self.make_clocks();
        let memories = self.memories(space);
        let items = lanes(active).map(|lane| first_item as usize + lane);
        if order.acquires() && scope > Scope::SubGroup {
            for item in items.clone() {
                let Item { clocks, found, .. } = &mut self.items[item];
                found.acquire(clocks, memories, scope);
            }
        }
        // Lanes that run a full fence together need no atomic to tell them that the others have arrived.
        if order.acquires() && order.releases() {
            let mut together = Clock::default();
            together.add(self.epoch(first_item, active));
            for &memory in memories {
                self.meet(items.clone(), memory, together.clone());
            }
        }
        if order.releases() && scope > Scope::SubGroup {
            for (item, lane) in items.zip(lanes(active)) {
                let own = self.epoch(first_item, 1 << lane);
                let Item { clocks, fenced, .. } = &mut self.items[item];
                fenced.release(clocks, own, memories, scope);
            }
        }
        self.advance();
    }

    /// The part of an atomic that reads `address`.
    pub fn read_atomic(&mut self, item: u32, address: u64, Atomic { order, scope, .. }: Atomic) {
        if !self.locations.contains_key(&address) {
            return;
        }
        self.make_clocks();
        let memories = self.memories(Space::Generic);
        let message = message_at(&mut self.locations, address, self.first);
        let Item { clocks, found, .. } = &mut self.items[item as usize];
        if order.acquires() {
            message.acquire(clocks, memories, scope);
        } else {
            found.join(message, scope);
        }
    }

    /// A store ends the release sequences of its address, which a read-modify-write continues.
    pub fn overwrite(&mut self, address: u64) {
        self.locations.remove(&address);
    }

    /// The part of an atomic that writes `address`.
    pub fn write_atomic(&mut self, item: u32, address: u64, Atomic { order, scope, .. }: Atomic) {
        if order.releases() {
            self.make_clocks();
        }
        let Some(Item { clocks, fenced, .. }) = self.items.get(item as usize) else { return };
        if !order.releases() && fenced.to_group.iter().all(Clock::is_empty) {
            return;
        }
        let memories = self.memories(Space::Generic);
        let own = self.epoch(item, 1 << self.thread(item).lane());
        let message = message_at(&mut self.locations, address, self.first);
        message.join(fenced, scope);
        if order.releases() {
            message.release(clocks, own, memories, scope);
        }
    }
}

/// What an address holds for the work-group that starts at `group`.
fn message_at(locations: &mut FxHashMap<u64, Location>, address: u64, group: Thread) -> &mut Message {
    let location = locations.entry(address).or_default();
    if location.group != group {
        location.group = group;
        location.message.to_group = Default::default();
    }
    &mut location.message
}
