//! Runs one instruction of one wave.

mod address;
mod alu;
mod atomic;
mod control;
mod lanes;
mod memory;

use crate::checks::hazards::{multiply_add_overlap, shift_count};
use crate::error::{Checked, FaultKind, Hazard, complain};
use crate::instruction::{Action, Instruction, RegisterSet, Unit};
use crate::launch::Stats;
use crate::object::Listed;
use crate::processor::Generation;
use crate::registers::Sgpr;
use crate::wave::{Device, Group, Status, Wave};

pub struct Executor<'r, 'a> {
    pub device: &'r mut Device<'a>,
    pub group: &'r mut Group,
    pub wave: &'r mut Wave<'a>,
}

impl<'a> Executor<'_, 'a> {
    pub fn step(&mut self, listed: &'a Listed) -> Checked {
        let instruction = match &listed.instruction {
            Ok(instruction) => instruction,
            Err(reason) => return complain(FaultKind::UnknownInstruction, reason),
        };
        let object = self.device.object;
        if listed.end + object.processor.generation.prefetch_bytes() > object.code_end {
            return complain(Hazard::CodePadding, "instruction prefetch runs past the end of the code");
        }
        self.device.writes.now += 1;
        count(&mut self.device.stats, instruction);
        if let Some(trace) = &mut self.wave.trace {
            trace.push(listed.address);
        }
        self.check_allocated(&instruction.reads)?;
        self.check_allocated(&instruction.writes)?;
        if let Some(errata) = &mut self.wave.errata {
            errata.admit(instruction, &self.wave.counters)?;
        }
        self.wave.counters.admit(instruction, &mut self.device.writes)?;
        self.wave.hazards.admit(instruction, self.wave.mode)?;
        let generation = object.processor.generation;
        if generation == Generation::Cdna2 || generation.is_gfx94() && self.wave.errata.is_some() {
            shift_count(instruction, self.wave.registers.vectors.len())?;
        }
        let mut next = listed.end;
        match &instruction.action {
            Action::Scalar(parts) => alu::scalar(self.wave, parts),
            Action::Vector { parts, .. } => match self.wave.indexing {
                Some(indexing) => self.indexed(&parts[0], indexing)?,
                None => alu::vector(self.wave, parts),
            },
            Action::Lanes(movement) => self.move_lanes(movement)?,
            Action::Access(access) => self.access(access, listed.address)?,
            Action::Control(control) => next = self.control(control, next)?,
        }
        if let Some(spoiled) = multiply_add_overlap(instruction, generation)? {
            let exec = self.wave.registers.exec();
            self.wave.registers.vectors[spoiled].spoil(exec);
        }
        self.wave.registers.mask(Sgpr::EXEC).require("`EXEC`")?;
        self.go_to(next)
    }

    fn go_to(&mut self, address: u64) -> Checked {
        let (object, following) = (self.device.object, self.wave.next + 1);
        let falls_through = object.code.get(following).is_some_and(|listed| listed.address == address);
        match if falls_through { Some(following) } else { object.instruction_at(address) } {
            _ if self.wave.status == Status::Ended => {}
            Some(next) => self.wave.next = next,
            None => {
                return complain(
                    FaultKind::OutOfBounds,
                    format!("control passes to {address:#x}, where no instruction starts"),
                );
            }
        }
        Ok(())
    }

    fn check_allocated(&self, registers: &RegisterSet) -> Checked {
        let vgprs = self.wave.registers.vectors.len();
        if let Some(register) = registers.vectors.iter().find(|&&register| register >= vgprs) {
            return complain(
                FaultKind::RegisterCount,
                format!("v{register} is beyond the wave's {vgprs} VGPRs"),
            );
        }
        match registers.scalars & self.device.forbidden_scalars {
            0 => Ok(()),
            beyond => complain(
                FaultKind::RegisterCount,
                format!(
                    "{} is beyond the kernel's {} SGPRs",
                    Sgpr::first_of(beyond),
                    self.device.stats.sgprs
                ),
            ),
        }
    }
}

fn count(stats: &mut Stats, instruction: &Instruction) {
    stats.instructions += u64::from(instruction.unit != Unit::Hint);
    stats.waits += u64::from(instruction.unit == Unit::Wait);
    stats.vector_alu += u64::from(instruction.unit.is_vector_alu());
    stats.memory += u64::from(matches!(instruction.action, Action::Access(_)));
}
