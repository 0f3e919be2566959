//! Loads, stores and atomics. Each takes effect at once, lane by lane.

use super::address::{Space, resolve};
use super::{Executor, atomic};
use crate::checks::counters::Counter;
use crate::checks::visibility::{Observer, Path, Sight, WriteId};
use crate::error::{Checked, FaultKind, Hazard, complain};
use crate::float::Mode;
use crate::instruction::{Access, AccessKind, Piece, Place, Scope, Segment};
use crate::memory::{Byte, assemble, scatter};
use crate::processor::Generation;
use crate::registers::{Value, lanes};

/// The size of `s_load_b512`.
const WIDEST: usize = 64;
/// Float atomics on global memory do not see the wave's `MODE`.
const KEEP_DENORMALS: Mode = Mode(0xf0);
/// On CDNA 1 and 2 they flush those of `f32`.
const FLUSH_SINGLES: Mode = Mode(0xc0);

/// One lane's bytes in one space.
#[derive(Clone, Copy)]
struct Location {
    space: Space,
    address: u64,
    lane: usize,
}

/// What an instruction's lanes have in common.
struct Transfer<'i> {
    access: &'i Access,
    instruction_address: u64,
    observer: Observer,
    /// The instruction's writes to global memory and to LDS, once a lane has made one.
    writes: [WriteId; 2],
}

impl Executor<'_, '_> {
    pub(super) fn access(&mut self, access: &Access, instruction_address: u64) -> Checked {
        let mut observer = Observer { far_invalidated: self.group.far_invalidated, ..self.wave.observer };
        if observer.shares_near_cache {
            observer.near_invalidated = self.group.near_invalidated;
        }
        let mut transfer = Transfer { access, instruction_address, observer, writes: [WriteId::NONE; 2] };
        let generation = self.device.object.processor.generation;
        let active = if access.segment == Segment::Constant { 1 } else { self.wave.registers.exec() };
        let mut buffer = [Byte::UNDEFINED; WIDEST];
        for lane in lanes(active) {
            // The first piece's result may overwrite the address.
            let mut locations = [Location { space: Space::Global, address: 0, lane }; 2];
            for (location, piece) in locations.iter_mut().zip(&access.pieces) {
                (location.space, location.address) =
                    resolve(self.wave, generation, access, piece.offset, lane)?;
                check_alignment(access, *location)?;
                if generation == Generation::Rdna1 && !observer.shares_near_cache {
                    check_wide_lds_alignment(access, *location)?;
                }
            }
            for (location, piece) in locations.into_iter().zip(&access.pieces) {
                self.transfer(&mut transfer, piece, location, &mut buffer[..access.size])?;
            }
        }
        Ok(())
    }

    fn transfer(
        &mut self,
        transfer: &mut Transfer,
        piece: &Piece,
        location: Location,
        bytes: &mut [Byte],
    ) -> Checked {
        let (access, lane) = (transfer.access, location.lane);
        match (access.kind, piece.data) {
            (AccessKind::Store, Some(first)) => {
                for (register, word) in self.wave.registers.vectors[first..].iter().zip(bytes.chunks_mut(4)) {
                    scatter(register.get(lane).map(|bits| bits >> access.field.shift), WriteId::NONE, word);
                }
                self.store(transfer, piece, location, bytes)?;
            }
            (AccessKind::Atomic { update, number, second }, Some(data)) => {
                self.load(transfer, location, bytes)?;
                let operand = |register| self.wave.registers.lane(register, access.size == 8, lane);
                let inputs = [assemble(bytes), operand(data), second.map_or(Value::default(), operand)];
                let mode = match self.device.object.processor.generation {
                    _ if location.space == Space::Lds => self.wave.mode,
                    Generation::Cdna1 | Generation::Cdna2 => FLUSH_SINGLES,
                    _ => KEEP_DENORMALS,
                };
                let width = 8 * access.size as u32;
                let new = Value::of(|world| {
                    atomic::apply(update, number, width, mode, inputs.map(|input| input.seen_in(world)))
                });
                let updated = &mut [Byte::UNDEFINED; 8][..access.size];
                scatter(new, WriteId::NONE, updated);
                self.store(transfer, piece, location, updated)?;
            }
            _ => self.load(transfer, location, bytes)?,
        }
        for (index, word) in bytes.chunks(4).enumerate().take_while(|_| piece.result.is_some()) {
            let value = assemble(word).map(|bits| access.field.extend(bits) << access.field.shift);
            let replaced = if access.preserves { 0xffff << access.field.shift } else { u32::MAX };
            match piece.result {
                Some(Place::Vector(first)) => {
                    self.wave.registers.vectors[first + index].insert(lane, replaced, value)
                }
                Some(Place::Scalar(first)) => self.wave.registers.set_scalar(first.plus(index as u32), value),
                _ => {}
            }
        }
        Ok(())
    }

    fn scratch(&mut self, location: Location, size: usize) -> Checked<&mut [Byte]> {
        match self.wave.scratch.get_mut(location.lane) {
            Some(scratch) => scratch.at(location.address, size),
            None => complain(FaultKind::OutOfBounds, "the descriptor does not enable scratch"),
        }
    }

    fn load(&mut self, transfer: &Transfer, location: Location, bytes: &mut [Byte]) -> Checked {
        let (access, size) = (transfer.access, bytes.len());
        let path = match location.space {
            Space::Scratch => {
                return self.scratch(location, size).map(|scratch| bytes.copy_from_slice(scratch));
            }
            Space::Lds => {
                bytes.copy_from_slice(self.group.lds.at(location.address, size)?);
                for run in bytes.chunk_by(|a, b| a.write == b.write) {
                    self.device.writes.sight(run[0].write, &transfer.observer, Path::Lds)?;
                }
                return Ok(());
            }
            Space::Global if access.segment == Segment::Constant => Path::Scalar(access.scope),
            Space::Global if access.kind == AccessKind::Load => Path::Vector(access.scope),
            Space::Global => Path::Vector(Scope::Device),
        };
        // An aligned word may be read, or updated atomically, for the sake of one byte in it.
        let granule = if matches!(path, Path::Scalar(_)) || size == 4 && location.address.is_multiple_of(4) {
            4
        } else {
            1
        };
        let (allocation, offset) = self.device.memory.find(location.address, size, granule)?;
        let (mut last, mut sight) = (WriteId::NONE, Sight::Fresh);
        for (byte, offset) in bytes.iter_mut().zip(offset..) {
            let (write, before) = allocation.history(offset);
            if write != last {
                (last, sight) = (write, self.device.writes.sight(write, &transfer.observer, path)?);
            }
            *byte = match (sight, allocation.bytes.get(offset)) {
                (Sight::Fresh, Some(&bits)) => Byte { bits, noise: 0, write },
                (Sight::Stale, _) => Byte { bits: before, noise: 0, write },
                (Sight::Fresh, None) => Byte::ARBITRARY,
                (Sight::Undefined, _) => Byte::UNDEFINED,
            };
        }
        Ok(())
    }

    fn store(
        &mut self,
        transfer: &mut Transfer,
        piece: &Piece,
        location: Location,
        bytes: &[Byte],
    ) -> Checked {
        let (slot, counter) = match location.space {
            Space::Scratch => {
                self.wave.counters.note_scratch_store();
                return self.scratch(location, bytes.len()).map(|scratch| scratch.copy_from_slice(bytes));
            }
            Space::Global => (0, if piece.result.is_some() { Counter::Load } else { Counter::Store }),
            Space::Lds => (1, Counter::Lds),
        };
        if transfer.writes[slot] == WriteId::NONE {
            transfer.writes[slot] =
                self.device.writes.start(&transfer.observer, transfer.instruction_address);
            self.wave.counters.carry(counter, transfer.writes[slot]);
        }
        let write = transfer.writes[slot];
        if location.space == Space::Lds {
            let stored = self.group.lds.at(location.address, bytes.len())?;
            stored.iter_mut().zip(bytes).for_each(|(stored, byte)| *stored = Byte { write, ..*byte });
            return Ok(());
        }
        let granule = if transfer.access.kind == AccessKind::Store { 1 } else { 4 };
        let (allocation, offset) = self.device.memory.find(location.address, bytes.len(), granule)?;
        let inside = allocation.bytes.len() - offset;
        allocation.write(offset, bytes.iter().take(inside).map(|byte| byte.bits), write)
    }
}

/// Vector loads and stores take any alignment, since the driver turns that mode on.
fn check_alignment(access: &Access, location: Location) -> Checked {
    let alignment = match access.kind {
        AccessKind::Atomic { .. } if location.space == Space::Scratch && access.size == 8 => {
            return complain(FaultKind::OutOfBounds, "64-bit atomics do not reach scratch");
        }
        AccessKind::Atomic { .. } => access.size,
        _ if access.segment == Segment::Constant || access.pieces.len() == 2 => access.size.min(4),
        _ => 1,
    };
    if location.address & (alignment as u64 - 1) != 0 {
        return complain(
            FaultKind::Misaligned,
            format!("{:#x} is not a multiple of {alignment}", location.address),
        );
    }
    Ok(())
}

/// In WGP mode, RDNA 1 needs an LDS access of several words to be aligned to its size.
fn check_wide_lds_alignment(access: &Access, location: Location) -> Checked {
    let alignment = access.size.next_power_of_two() as u64;
    if location.space == Space::Lds && access.size > 4 && !location.address.is_multiple_of(alignment) {
        return complain(
            Hazard::MisalignedLds,
            format!("{:#x} is not a multiple of {alignment}", location.address),
        );
    }
    Ok(())
}
