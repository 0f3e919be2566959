//! When one wave sees another's write.
//!
//! A write is sure to be visible only once its wave has waited for it and, after that, the reader's caches were
//! invalidated or bypassed. Until then a load gives the old bytes, which a compare-and-swap loop survives. If a
//! barrier lies between the write and the load, the code must have meant to see it, so that is a fault.

use crate::error::{Checked, Hazard, complain};
use crate::instruction::Scope;

/// Counts the instructions of a launch.
pub type Time = u64;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct WriteId(u32);

impl WriteId {
    pub const NONE: Self = Self(0);
}

struct Write {
    group: u64,
    wave: u32,
    instruction_address: u64,
    issued: Time,
    finished: Time,
}

/// A wave, with the last times at which it synchronised.
#[derive(Clone, Copy, Default)]
pub struct Observer {
    pub group: u64,
    pub wave: u32,
    pub shares_near_cache: bool,
    pub barrier: Time,
    pub near_invalidated: Time,
    pub far_invalidated: Time,
    pub scalar_invalidated: Time,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Path {
    Lds,
    Scalar(Scope),
    Vector(Scope),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    Fresh,
    Stale,
    /// The wave's own store, through the scalar cache. Only a load wider than what it needs may do that.
    Undefined,
}

/// Every store and atomic of a launch.
#[derive(Default)]
pub struct Writes {
    writes: Vec<Write>,
    pub now: Time,
}

impl Writes {
    pub fn start(&mut self, writer: &Observer, instruction_address: u64) -> WriteId {
        let Observer { group, wave, .. } = *writer;
        self.writes.push(Write { group, wave, instruction_address, issued: self.now, finished: Time::MAX });
        WriteId(self.writes.len() as u32)
    }

    pub fn finish(&mut self, id: WriteId) {
        let write = &mut self.writes[id.0 as usize - 1];
        write.finished = write.finished.min(self.now);
    }

    pub fn sight(&mut self, id: WriteId, reader: &Observer, path: Path) -> Checked<Sight> {
        let Some(write) = self.writes.get((id.0 as usize).wrapping_sub(1)) else { return Ok(Sight::Fresh) };
        let same_group = write.group == reader.group;
        let same_wave = same_group && write.wave == reader.wave;
        let before_barrier = same_group && write.issued < reader.barrier;
        let hazard = |hazard, what| {
            complain(
                hazard,
                format!("it reads what {:#x} wrote before a barrier, {what}", write.instruction_address),
            )
        };
        let invalidated = match path {
            Path::Scalar(Scope::Device | Scope::System) => self.now,
            Path::Scalar(_) => reader.scalar_invalidated,
            _ if same_wave => return Ok(Sight::Fresh),
            Path::Vector(_) if same_group && reader.shares_near_cache => return Ok(Sight::Fresh),
            _ if before_barrier && write.finished > reader.barrier => {
                return hazard(Hazard::UndrainedAtBarrier, "but that wave did not wait for its write");
            }
            Path::Lds => return Ok(Sight::Fresh),
            Path::Vector(Scope::ComputeUnit) if same_group => reader.near_invalidated,
            Path::Vector(Scope::ComputeUnit) => reader.near_invalidated.min(reader.far_invalidated),
            Path::Vector(Scope::WorkGroup) if !same_group => reader.far_invalidated,
            Path::Vector(_) => {
                self.finish(id);
                return Ok(Sight::Fresh);
            }
        };
        match path {
            _ if write.finished <= invalidated => Ok(Sight::Fresh),
            Path::Scalar(_) if same_wave => Ok(Sight::Undefined),
            Path::Vector(_) if before_barrier => {
                hazard(Hazard::StaleCache, "through a cache that was not invalidated since")
            }
            _ => Ok(Sight::Stale),
        }
    }
}
