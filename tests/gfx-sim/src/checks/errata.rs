//! Errata that were published after LLVM 22. Its code trips them, so a launch has to ask for these checks.

use super::counters::{Counter, Counters};
use crate::error::{Checked, Hazard, complain};
use crate::instruction::{
    AccessKind, Action, Cache, Computation, Control, HardwareRegister, Instruction, Place, Unit,
};
use crate::processor::Generation;

pub struct Errata {
    generation: Generation,
    has_used_vector_alu: bool,
    has_used_vector_memory: bool,
    /// How many `v_nop` came just before.
    vector_nops: u32,
    is_invalidating: bool,
}

impl Errata {
    pub fn new(generation: Generation) -> Self {
        Self {
            generation,
            has_used_vector_alu: false,
            has_used_vector_memory: false,
            vector_nops: 0,
            is_invalidating: false,
        }
    }

    /// `counters` have not counted `instruction` yet.
    pub fn admit(&mut self, instruction: &Instruction, counters: &Counters) -> Checked {
        match (self.generation, &instruction.action) {
            (Generation::Rdna3 | Generation::Rdna3_5, Action::Vector { parts, dual_issue: true }) => {
                parity(parts)
            }
            (Generation::Cdna5, _) => {
                self.entry_prologue(instruction)?;
                self.cache_order(instruction, counters)?;
                self.mode_write(instruction)
            }
            _ => Ok(()),
        }
    }

    /// A wave's first VALU and first vector memory instruction may go wrong, so both must do nothing.
    fn entry_prologue(&mut self, instruction: &Instruction) -> Checked {
        let has_used = match instruction.unit {
            Unit::VectorAlu | Unit::Transcendental => &mut self.has_used_vector_alu,
            Unit::VectorMemory => &mut self.has_used_vector_memory,
            _ => return Ok(()),
        };
        if !std::mem::replace(has_used, true) && !matches!(instruction.action, Action::Control(_)) {
            return complain(
                Hazard::EntryPrologue,
                "the kernel does not start with `v_nop` and `global_prefetch_b8`",
            );
        }
        Ok(())
    }

    /// A write-back may overtake stores, and loads may overtake an invalidation.
    fn cache_order(&mut self, instruction: &Instruction, counters: &Counters) -> Checked {
        self.is_invalidating &= !counters.is_drained(Counter::Load);
        match &instruction.action {
            Action::Control(Control::Invalidate(Cache::Both)) => self.is_invalidating = true,
            Action::Control(Control::Count(Counter::Store)) if !counters.is_drained(Counter::Store) => {
                return complain(Hazard::CacheOrder, "stores are in flight at a write-back");
            }
            Action::Access(access)
                if self.is_invalidating
                    && access.kind == AccessKind::Load
                    && instruction.unit == Unit::VectorMemory =>
            {
                return complain(Hazard::CacheOrder, "an invalidation is in flight at a load");
            }
            _ => {}
        }
        Ok(())
    }

    fn mode_write(&mut self, instruction: &Instruction) -> Checked {
        self.vector_nops = match instruction.action {
            Action::Control(Control::SetRegister { register: HardwareRegister::Mode, .. })
                if self.vector_nops < 2 =>
            {
                return complain(Hazard::ModeWrite, "two `v_nop` must come just before a write of `MODE`");
            }
            Action::Control(_) if instruction.unit == Unit::VectorAlu => self.vector_nops + 1,
            _ if matches!(instruction.unit, Unit::Wait | Unit::Hint) => self.vector_nops,
            _ => 0,
        };
        Ok(())
    }
}

/// The halves of a dual issue may lose an interlock when they read two even, or two odd, VGPRs on one port.
fn parity(parts: &[Computation]) -> Checked {
    for (x, y) in parts[0].sources.iter().zip(&parts[1].sources) {
        if let (Place::Vector(x), Place::Vector(y)) = (x.place, y.place)
            && x % 2 == y % 2
        {
            return complain(Hazard::DualIssueParity, format!("v{x} and v{y} have the same parity"));
        }
    }
    Ok(())
}
