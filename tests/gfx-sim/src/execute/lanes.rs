//! Moves between lanes, and between registers chosen at run time.

use super::Executor;
use crate::error::{Checked, FaultKind, complain};
use crate::instruction::{Computation, Indexing, LaneMove, Pattern, Permutation, Place, RegisterSet};
use crate::operations;
use crate::registers::{LANES, Sgpr, Value, lanes};
use crate::wave::Wave;

/// A permutation under one `EXEC`.
pub struct Routing {
    pub written: u64,
    /// `None` gives zero.
    pub from: [Option<u8>; LANES],
}

pub fn route(permutation: &Permutation, exec: u64) -> Routing {
    let from =
        permutation.from.map(|from| from.filter(|from| permutation.reads_inactive || exec >> from & 1 != 0));
    let is_written = |lane: &usize| permutation.zero_fills || from[*lane].is_some();
    Routing {
        written: lanes(exec & permutation.enabled).filter(is_written).map(|lane| 1 << lane).sum(),
        from,
    }
}

/// The lane that `lane` reads.
fn select(wave: &Wave, pattern: &Pattern, lane: usize) -> Value {
    let in_row = |other_row: bool, index: u64| (lane as u64 & 16) ^ (16 * u64::from(other_row)) | index & 15;
    match *pattern {
        Pattern::Fixed(from) => Value::known(from[lane]),
        Pattern::Nibbles { low, high, other_row } => wave
            .scalar(low)
            .joined(wave.scalar(high))
            .map(|nibbles| in_row(other_row, nibbles >> (4 * (lane % 16)))),
        Pattern::InRow { selector, other_row } => {
            wave.registers.vectors[selector].get(lane).map(|index| in_row(other_row, index))
        }
        Pattern::ByteAddress { address, offset } => wave.registers.vectors[address]
            .get(lane)
            .map(|address| (address + offset) / 4 % wave.registers.lanes as u64),
    }
}

/// A value read through an undefined selector is undefined.
fn tainted(value: Value, selector: Value) -> Value {
    if selector.noise == 0 { value } else { Value { noise: u32::MAX.into(), ..value } }
}

impl Executor<'_, '_> {
    pub(super) fn move_lanes(&mut self, movement: &LaneMove) -> Checked {
        let wave = &mut *self.wave;
        let exec = wave.registers.exec();
        let width = wave.registers.lanes as u64;
        match *movement {
            LaneMove::ReadFirst { to, from } => {
                let value = wave.registers.vectors[from].get(lanes(exec).next().unwrap_or(0));
                wave.registers.set_scalar(to, value);
            }
            LaneMove::Read { to, from, lane } => {
                let lane = wave.scalar(lane).map(|lane| lane % width);
                wave.registers
                    .set_scalar(to, tainted(wave.registers.vectors[from].get(lane.bits as usize), lane));
            }
            LaneMove::Write { to, from, lane } => {
                let (value, lane) =
                    (wave.scalar(from), wave.scalar(lane).map(|lane| lane % width).require("the lane")?);
                wave.registers.vectors[to].set(lane as usize, value);
            }
            LaneMove::Permute { to, from, ref pattern, reads_inactive, zero_fills } => {
                let selected: [_; LANES] = std::array::from_fn(|lane| select(wave, pattern, lane));
                let permutation = Permutation {
                    from: selected.map(|lane| Some(lane.bits as u8)),
                    enabled: u64::MAX,
                    reads_inactive,
                    zero_fills,
                };
                let (routing, source) = (route(&permutation, exec), wave.registers.vectors[from].clone());
                for lane in lanes(routing.written) {
                    let value = routing.from[lane].map_or(Value::default(), |from| source.get(from.into()));
                    wave.registers.vectors[to].set(lane, tainted(value, selected[lane]));
                }
            }
            LaneMove::Scatter { to, from, address, offset } => {
                let mut received = [Value::default(); LANES];
                for lane in lanes(exec) {
                    let target =
                        select(wave, &Pattern::ByteAddress { address, offset }, lane).require("the lane")?;
                    received[target as usize] = wave.registers.vectors[from].get(lane);
                }
                lanes(exec).for_each(|lane| wave.registers.vectors[to].set(lane, received[lane]));
            }
            LaneMove::Relative { to, from, words, moves_to, moves_from } => {
                let (to, from) =
                    (self.displaced(to, words, moves_to)?, self.displaced(from, words, moves_from)?);
                let wave = &mut *self.wave;
                match to {
                    Place::Vector(to) => lanes(exec).for_each(|lane| {
                        let value = wave.read(from, false, lane);
                        wave.registers.vectors[to].set(lane, value);
                    }),
                    Place::Scalar(to) if words == 2 => {
                        wave.registers.set_scalar_pair(to, wave.read(from, true, 0))
                    }
                    Place::Scalar(to) => wave.registers.set_scalar(to, wave.scalar(from)),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// A vector instruction after `s_set_gpr_idx_on`.
    pub(super) fn indexed(
        &mut self,
        part: &Computation,
        Indexing { moves_to, moves_from }: Indexing,
    ) -> Checked {
        let is_move = operations::find("v_mov_b32").is_some_and(|copy| std::ptr::eq(copy, part.operation));
        let Some(to) = part.destination.filter(|_| is_move).map(|result| result.place) else {
            return complain(FaultKind::UnknownInstruction, "indexing is simulated only for moves");
        };
        self.move_lanes(&LaneMove::Relative {
            to,
            from: part.sources[0].place,
            words: 1,
            moves_to,
            moves_from,
        })
    }

    /// The register `M0` places after `place`, if it `moves`.
    fn displaced(&self, place: Place, words: u32, moves: bool) -> Checked<Place> {
        let distance = self.wave.registers.scalar(Sgpr::M0).require("`M0`")?;
        let place = match place {
            _ if !moves => return Ok(place),
            Place::Vector(register) => Place::Vector(register + distance as usize),
            Place::Scalar(register) if u64::from(register.0) + distance < Sgpr::VCC.0.into() => {
                Place::Scalar(register.plus(distance as u32))
            }
            _ => return complain(FaultKind::RegisterCount, format!("`M0` is {distance}")),
        };
        let mut registers = RegisterSet::default();
        registers.add(place, words);
        self.check_allocated(&registers)?;
        self.wave.counters.check_ready(&registers, None)?;
        Ok(place)
    }
}
