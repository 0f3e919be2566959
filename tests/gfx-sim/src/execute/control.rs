//! Branches, waits, barriers, cache control and hardware registers.

use super::Executor;
use crate::error::{Checked, FaultKind, complain};
use crate::float::Mode;
use crate::instruction::{Cache, Condition, Control, Field, HardwareRegister};
use crate::memory::IMAGE_BASE;

use crate::registers::{Sgpr, Value};
use crate::wave::{Barrier, Status, Wave};

impl Executor<'_, '_> {
    /// Takes the address of the following instruction, and gives that of the one to run.
    pub(super) fn control(&mut self, control: &Control, following: u64) -> Checked<u64> {
        let (wave, writes) = (&mut *self.wave, &mut self.device.writes);
        let return_address = Value::known(IMAGE_BASE + following);
        match *control {
            Control::Idle(_) | Control::WaitAlu(_) | Control::Count(_) => {}
            Control::Branch(condition, offset) if holds(wave, condition)? => {
                return Ok(following.wrapping_add_signed(offset));
            }
            Control::Branch(..) => {}
            // A prefetch takes no page fault, but does fault on an address outside the address space.
            Control::Prefetch(base) => _ = wave.read(base, true, 0).require("the address")?,
            Control::GetPc(to) => wave.registers.set_scalar_pair(to, return_address),
            Control::Jump { target, relative, link } => {
                let target = wave.read(target, true, 0).require("the target")?;
                link.into_iter().for_each(|link| wave.registers.set_scalar_pair(link, return_address));
                return Ok(if relative {
                    following.wrapping_add(target)
                } else {
                    target.wrapping_sub(IMAGE_BASE)
                });
            }
            Control::Wait(ref waits) => {
                waits.iter().for_each(|&(counter, count)| wave.counters.wait(counter, count, writes))
            }
            Control::GetRegister { to, register, field } => {
                let value = match register {
                    HardwareRegister::Mode => Value::known(wave.mode.0),
                    HardwareRegister::FlatScratchLow => wave.flat_scratch[0],
                    HardwareRegister::FlatScratchHigh => wave.flat_scratch[1],
                    HardwareRegister::ClusterStatus => Value::default(),
                };
                wave.registers.set_scalar(to, value.map(|bits| field.extract(bits)));
            }
            Control::SetRegister { from, register, field } => {
                let value = wave.scalar(from).map(|bits| field.extend(bits));
                match register {
                    HardwareRegister::Mode => self.set_mode(field, value.require("`MODE`")?)?,
                    HardwareRegister::FlatScratchLow => wave.flat_scratch[0] = value,
                    HardwareRegister::FlatScratchHigh => wave.flat_scratch[1] = value,
                    HardwareRegister::ClusterStatus => {
                        return complain(FaultKind::UnknownInstruction, "the register is read-only");
                    }
                }
            }
            Control::RoundMode(bits) => self.set_mode(Field::unsigned(0, 4), bits.into())?,
            Control::DenormMode(bits) => self.set_mode(Field::unsigned(4, 4), bits.into())?,
            Control::Barrier { signals, waits } => {
                if signals && std::mem::replace(&mut wave.barrier, Barrier::Signalled) != Barrier::Away {
                    return complain(
                        FaultKind::NoProgress,
                        "the barrier is signalled twice with no wait between",
                    );
                }
                if waits {
                    wave.status = Status::AtBarrier;
                }
            }
            Control::Index { index, indexing } => {
                wave.registers.set_scalar(Sgpr::M0, wave.scalar(index).map(|index| index & 0xff));
                wave.indexing = indexing;
            }
            Control::Invalidate(cache) => self.invalidate(cache),
            Control::DeallocateVgprs => wave.registers.vectors.clear(),
            Control::Trap => return complain(FaultKind::Trap, "the kernel traps"),
            Control::End => {
                wave.counters.drain(writes);
                wave.status = Status::Ended;
            }
        }
        Ok(following)
    }

    fn set_mode(&mut self, field: Field, bits: u64) -> Checked {
        let mut mode =
            (u64::from(self.wave.mode.0) & !field.mask() | bits << field.shift & field.mask()) as u32;
        if self.device.object.processor.generation.is_gfx12() {
            mode = mode & !Mode::IEEE | Mode::DX10_CLAMP;
        }
        if mode & !(0xff | Mode::DX10_CLAMP | Mode::IEEE | Mode::REPLAY) != 0 {
            return complain(
                FaultKind::UnknownInstruction,
                format!("a `MODE` of {mode:#x} is not simulated"),
            );
        }
        self.wave.mode = Mode(mode);
        Ok(())
    }

    fn invalidate(&mut self, cache: Cache) {
        let now = self.device.writes.now;
        if matches!(cache, Cache::Near | Cache::Both) {
            (self.wave.observer.near_invalidated, self.group.near_invalidated) = (now, now);
        }
        if matches!(cache, Cache::Far | Cache::Both) {
            self.group.far_invalidated = now;
        }
        if cache == Cache::Scalar {
            self.wave.observer.scalar_invalidated = now;
        }
    }
}

fn holds(wave: &Wave, condition: Condition) -> Checked<bool> {
    let (value, wanted) = match condition {
        Condition::Always => return Ok(true),
        Condition::Scc(wanted) => (wave.registers.scc, wanted),
        Condition::Any(register, wanted) => (wave.registers.mask(register), wanted),
    };
    let is_set = value.bits & !value.noise != 0 || value.require("the branch")? != 0;
    Ok(is_set == wanted)
}
