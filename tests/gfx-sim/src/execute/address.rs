//! Where one lane's access goes.

use crate::error::{Checked, FaultKind, Hazard, complain};
use crate::instruction::{Access, Place, Segment, Source};
use crate::memory::{
    FLAT_SCRATCH_BASE, FLAT_SCRATCH_LANE_SHIFT, PRIVATE_APERTURE, SCRATCH_BASE, SHARED_APERTURE,
    WAVE_SCRATCH_OFFSET,
};
use crate::processor::Generation;
use crate::registers::Sgpr;
use crate::wave::Wave;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Global,
    Lds,
    Scratch,
}

pub fn resolve(
    wave: &Wave,
    generation: Generation,
    access: &Access,
    offset: i64,
    lane: usize,
) -> Checked<(Space, u64)> {
    let read = |source: &Option<Source>| match source {
        Some(source) => wave
            .read(source.place, source.is_wide(), lane)
            .map(|bits| source.shape(bits))
            .require("the address"),
        None => Ok(0),
    };
    let scalar = read(&access.scalar_address)?;
    let vector = read(&access.vector_address)?.wrapping_mul(access.scale);
    let scalar_offset =
        wave.scalar(access.scalar_offset.unwrap_or(Place::Constant(0))).require("the offset")?;
    let base = scalar.wrapping_add(vector);
    let address = base.wrapping_add_signed(offset);
    match access.segment {
        Segment::Constant => {
            let indexed = scalar_offset * access.scale;
            check_scalar_offsets(access, indexed, offset)?;
            Ok((Space::Global, address.wrapping_add(indexed)))
        }
        Segment::Global => Ok((Space::Global, address)),
        Segment::Lds => Ok((Space::Lds, address & 0xffff_ffff)),
        Segment::Scratch => {
            if access.vector_address.is_some() {
                check_scratch_offset(generation, access, vector, scalar, offset)?;
            } else if generation.is_gfx9() && offset < 0 {
                return complain(Hazard::ScratchOffset, "the offset from a scalar base is negative");
            }
            check_flat_scratch(wave, generation).map(|()| (Space::Scratch, address))
        }
        Segment::Buffer(descriptor) => {
            let wave_offset = buffer_offset(wave, descriptor)?.wrapping_add(scalar_offset);
            Ok((Space::Scratch, (address & 0xffff_ffff) + wave_offset / generation.lanes() as u64))
        }
        Segment::Flat if generation == Generation::Rdna1 && offset != 0 => {
            complain(Hazard::FlatOffset, "RDNA 1 ignores the offset of a generic address")
        }
        Segment::Flat => {
            let ((chosen, _), (space, address)) =
                (aperture(generation, base, lane), aperture(generation, address, lane));
            if chosen != space {
                return complain(
                    Hazard::FlatOffset,
                    format!("the base selects {chosen:?} memory, and the offset leads to {space:?}"),
                );
            }
            if space == Space::Scratch {
                check_flat_scratch(wave, generation)?;
            }
            Ok((space, address))
        }
    }
}

fn aperture(generation: Generation, address: u64, lane: usize) -> (Space, u64) {
    let within = |base: u64, bits: u32| (address ^ base) >> bits == 0;
    if within(SHARED_APERTURE, 32) {
        (Space::Lds, address - SHARED_APERTURE)
    } else if generation != Generation::Cdna5 && within(PRIVATE_APERTURE, 32) {
        (Space::Scratch, address - PRIVATE_APERTURE)
    } else if generation == Generation::Cdna5 && within(FLAT_SCRATCH_BASE, FLAT_SCRATCH_LANE_SHIFT + 6) {
        (Space::Scratch, address.wrapping_sub(FLAT_SCRATCH_BASE + ((lane as u64) << FLAT_SCRATCH_LANE_SHIFT)))
    } else {
        (Space::Global, address)
    }
}

/// Hardware drops the low bits of each part, and extends the sum of the offsets with zeros.
fn check_scalar_offsets(access: &Access, indexed: u64, offset: i64) -> Checked {
    if !(indexed | offset as u64).is_multiple_of(access.size.min(4) as u64) {
        return complain(FaultKind::Misaligned, "an offset of the scalar load is not aligned");
    }
    if indexed as i64 + offset < 0 {
        return complain(Hazard::ScalarOffset, "the offsets of the scalar load add up to less than zero");
    }
    Ok(())
}

/// The swizzle goes wrong for some sums of a VGPR and the rest.
fn check_scratch_offset(
    generation: Generation,
    access: &Access,
    vector: u64,
    scalar: u64,
    offset: i64,
) -> Checked {
    match generation {
        Generation::Rdna1 | Generation::Rdna2 if offset < 0 && offset % 4 != 0 => {
            complain(Hazard::ScratchOffset, "a negative offset is not a multiple of 4")
        }
        Generation::Rdna3 | Generation::Rdna3_5
            if access.scalar_address.is_some()
                && vector % 4 + scalar.wrapping_add_signed(offset) % 4 >= 4 =>
        {
            complain(Hazard::ScratchOffset, "the low two bits of the vector and scalar offsets carry")
        }
        _ => Ok(()),
    }
}

fn check_flat_scratch(wave: &Wave, generation: Generation) -> Checked {
    let [low, high] = wave.flat_scratch;
    let base =
        if generation.is_gfx9() { wave.registers.scalar_pair(Sgpr::FLAT_SCRATCH) } else { low.joined(high) };
    if generation.sets_up_scratch() && base.bits != SCRATCH_BASE + WAVE_SCRATCH_OFFSET {
        return complain(Hazard::ScratchSetup, "`FLAT_SCRATCH` does not point to the wave's scratch");
    }
    Ok(())
}

/// How far past the start of the wave's scratch a buffer descriptor points.
fn buffer_offset(wave: &Wave, descriptor: Sgpr) -> Checked<u64> {
    wave.registers.scalar_pair(descriptor.plus(2)).require("the descriptor")?;
    let base = wave.registers.scalar_pair(descriptor).require("the descriptor")?;
    if base >> 32 != SCRATCH_BASE >> 32 && base >> 32 != (SCRATCH_BASE + WAVE_SCRATCH_OFFSET) >> 32 {
        return complain(FaultKind::UnknownInstruction, "buffers other than scratch are not simulated");
    }
    Ok(base.wrapping_sub(SCRATCH_BASE + WAVE_SCRATCH_OFFSET))
}
