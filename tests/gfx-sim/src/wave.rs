//! The state of a running launch: its waves, their work-groups, and what they all share.

use crate::checks::counters::Counters;
use crate::checks::errata::Errata;
use crate::checks::hazards::Hazards;
use crate::checks::visibility::{Observer, Time, Writes};
use crate::float::Mode;
use crate::instruction::{Indexing, Place};
use crate::launch::Stats;
use crate::memory::{FLAT_SCRATCH_BASE, GlobalMemory, LocalMemory};
use crate::object::CodeObject;
use crate::registers::{Registers, Value};

pub struct Device<'a> {
    pub object: &'a CodeObject,
    pub memory: GlobalMemory<'a>,
    pub writes: Writes,
    pub stats: Stats,
    /// The scalar registers beyond the kernel's count.
    pub forbidden_scalars: u128,
}

/// What the waves of a work-group share.
pub struct Group {
    pub id: [u32; 3],
    pub lds: LocalMemory,
    pub near_invalidated: Time,
    pub far_invalidated: Time,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Barrier {
    Away,
    Signalled,
    /// Every wave had signalled at this time, and this one has yet to wait.
    Released(Time),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Running,
    AtBarrier,
    Ended,
}

pub struct Wave<'a> {
    /// The position of the next instruction in the object's code.
    pub next: usize,
    pub status: Status,
    pub barrier: Barrier,
    pub registers: Registers,
    pub mode: Mode,
    pub indexing: Option<Indexing>,
    /// GFX10's `FLAT_SCRATCH`, in halves.
    pub flat_scratch: [Value; 2],
    /// One for each lane, or none if the descriptor gives the kernel no scratch.
    pub scratch: Vec<LocalMemory>,
    pub counters: Counters<'a>,
    pub hazards: Hazards<'a>,
    pub errata: Option<Errata>,
    pub observer: Observer,
    /// The address of each instruction so far, if the launch is traced.
    pub trace: Option<Vec<u64>>,
}

impl Wave<'_> {
    /// The value at `place` as `lane` sees it: of two registers if `wide`.
    pub fn read(&self, place: Place, wide: bool, lane: usize) -> Value {
        match place {
            Place::Vector(register) => self.registers.lane(register, wide, lane),
            Place::Scalar(register) if wide => self.registers.scalar_pair(register),
            Place::Scalar(register) => self.registers.scalar(register),
            Place::Scc => self.registers.scc,
            Place::Constant(bits) => Value::known(bits),
            Place::FlatScratchBase(shift) => Value::known(FLAT_SCRATCH_BASE >> shift),
        }
    }

    /// The 32 bits of a scalar operand.
    pub fn scalar(&self, place: Place) -> Value {
        self.read(place, false, 0).map(|bits| bits & 0xffff_ffff)
    }
}
