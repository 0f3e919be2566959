//! The interlocks that only RDNA 1 lacks. Each lets a later instruction overtake an earlier one's read.

use super::counters::Counter;
use crate::error::{Checked, Hazard, complain};
use crate::instruction::{Access, Action, Control, Instruction, Segment, Unit};
use crate::registers::Sgpr;

/// A branch goes astray with this offset, in bytes.
const BAD_BRANCH_OFFSET: i64 = 4 * 0x3f;

#[derive(Default)]
pub struct Rdna1 {
    /// The SGPRs that vector and LDS accesses may have yet to read.
    read_by_accesses: u128,
    read_by_scalar_loads: u128,
    is_reading_exec: bool,
    /// The unit of the last LDS or vector access, and whether a branch has followed it.
    last_access: Option<(Unit, bool)>,
}

impl Rdna1 {
    pub fn admit(&mut self, instruction: &Instruction) -> Checked {
        if matches!(instruction.action, Action::Control(Control::Branch(_, BAD_BRANCH_OFFSET))) {
            return complain(Hazard::BranchOffset, "the offset is 0x3f");
        }
        self.scalar_write_after_access(instruction)?;
        self.vector_write_after_scalar_load(instruction)?;
        self.exec_read_before_cmpx(instruction)?;
        self.branch_between_lds_and_memory(instruction)
    }

    fn scalar_write_after_access(&mut self, instruction: &Instruction) -> Checked {
        let overwritten = instruction.writes.scalars & self.read_by_accesses;
        let is_idle = drains(instruction, Counter::Load) && drains(instruction, Counter::Lds);
        match (&instruction.action, instruction.unit) {
            (Action::Control(Control::WaitAlu(wait)), _) if wait.memory_sources => self.read_by_accesses = 0,
            (_, unit) if unit.is_vector_alu() || is_idle => self.read_by_accesses = 0,
            (_, Unit::VectorMemory | Unit::Lds) => self.read_by_accesses |= instruction.reads.scalars,
            _ if overwritten != 0 => {
                let name = Sgpr::first_of(overwritten);
                return complain(
                    Hazard::ScalarWriteAfterAccess,
                    format!("an access may have yet to read {name}"),
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn vector_write_after_scalar_load(&mut self, instruction: &Instruction) -> Checked {
        let overwritten = instruction.writes.scalars & self.read_by_scalar_loads;
        // Branches and waits do not go through the scalar ALU.
        let computes = matches!(
            instruction.action,
            Action::Scalar(_)
                | Action::Control(Control::Jump { .. } | Control::GetPc(_) | Control::SetRegister { .. })
        );
        if instruction.unit == Unit::ScalarMemory {
            self.read_by_scalar_loads |= instruction.reads.scalars;
        } else if computes || drains(instruction, Counter::Scalar) {
            self.read_by_scalar_loads = 0;
        } else if instruction.unit.is_vector_alu() && overwritten != 0 {
            let name = Sgpr::first_of(overwritten);
            return complain(
                Hazard::VectorWriteAfterScalarLoad,
                format!("a scalar load may have yet to read {name}"),
            );
        }
        Ok(())
    }

    fn exec_read_before_cmpx(&mut self, instruction: &Instruction) -> Checked {
        let exec = Sgpr::EXEC.set(1);
        if !instruction.unit.is_vector_alu() {
            self.is_reading_exec |= instruction.reads.scalars & exec != 0;
            self.is_reading_exec &=
                !matches!(instruction.action, Action::Control(Control::WaitAlu(wait)) if wait.scalar_results);
        } else if instruction.writes.scalars & exec != 0 && self.is_reading_exec {
            return complain(Hazard::ExecReadBeforeCmpx, "a scalar instruction may have yet to read `EXEC`");
        } else if instruction.writes.scalars != 0 {
            self.is_reading_exec = false;
        }
        Ok(())
    }

    fn branch_between_lds_and_memory(&mut self, instruction: &Instruction) -> Checked {
        match (&instruction.action, instruction.unit, &mut self.last_access) {
            (Action::Access(Access { segment: Segment::Flat, .. }), ..) => {}
            (_, unit @ (Unit::Lds | Unit::VectorMemory), last) => {
                let before = last.replace((unit, false));
                if before.is_some_and(|(other, has_branched)| has_branched && other != unit) {
                    return complain(
                        Hazard::BranchBetweenLdsAndMemory,
                        "only a branch lies between an LDS access and a vector memory access",
                    );
                }
            }
            (Action::Control(Control::Branch(..)), _, Some((_, has_branched))) => *has_branched = true,
            // A call is taken to start afresh, as LLVM takes it.
            (Action::Control(Control::Jump { .. }), _, last) => *last = None,
            (_, _, last) if drains(instruction, Counter::Store) => *last = None,
            _ => {}
        }
        Ok(())
    }
}

fn drains(instruction: &Instruction, counter: Counter) -> bool {
    matches!(&instruction.action, Action::Control(Control::Wait(waits)) if waits.contains(&(counter, 0)))
}
