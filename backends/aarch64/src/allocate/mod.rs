//! Fits machine code to the registers, with the [passes that all targets share](machine).
//!
//! Masks are ordinary values by now and every merge is a `sel`, so whole registers may be moved and
//! spilled anywhere. A call keeps no register.

mod early_spills;
mod idle_spills;

pub use early_spills::spill_early;
use pisac_backend::machine::{self, Idle, Limits, Pressure, Timing};
use pisac_backend::{Options, Stress};
use pisac_ir::Diagnostic;
use regalloc2::{MachineEnv, PRegSet};

use crate::isa::{Class, Reg, Work};
use crate::machine::{Function, MachineInst};

/// The registers of each class that the passes leave free. The allocator needs some room for fixed and
/// tied operands, and only half of the predicates can govern an instruction.
const SPARE: [i32; 3] = [2, 2, 6];

/// The registers that the allocator hands out.
pub struct Registers(MachineEnv);

impl Registers {
    pub fn new(stress: Stress) -> Self {
        let set = |class: Class, numbers: &mut dyn Iterator<Item = u32>, few: usize| -> PRegSet {
            let numbers = numbers.take(if stress.few_registers { few } else { usize::MAX });
            numbers.filter_map(|number| Reg::physical(class, number).as_physical()).collect()
        };
        Self(MachineEnv {
            preferred_regs_by_class: [
                set(Class::X, &mut (0..16).chain(19..28), 7),
                set(Class::Z, &mut (0..28), 2),
                set(Class::P, &mut (8..16), 1),
            ],
            // Some instructions insist on these vectors and predicates, and `x30` costs a frame record.
            non_preferred_regs_by_class: [
                set(Class::X, &mut (30..31), 0),
                set(Class::Z, &mut (28..32), 4),
                set(Class::P, &mut (0..8), 3),
            ],
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        })
    }

    /// How many values may be live without a spill.
    fn limits(&self) -> Pressure {
        let mut limits = Pressure(SPARE.map(|spare| -spare));
        for register in PRegSet::from(&self.0) {
            limits[register.class()] += 1;
        }
        limits.max(Pressure([1; 3]))
    }

    pub fn rematerialize(&self, function: &mut Function) {
        machine::rematerialize(function, self.limits());
    }

    pub fn spill_idle(&self, function: &mut Function) {
        idle_spills::spill_idle(function, self.limits()[Class::Z.into()]);
    }

    pub fn hoist(&self, function: &mut Function) {
        machine::hoist(function, Idle::MaySpill, |_| self.limits());
    }

    pub fn schedule(&self, function: &mut Function, latency: fn(Work) -> u32) {
        let timing = |inst: &MachineInst| {
            let latency = inst.opcode().map_or(1, |op| latency(op.row().work));
            Timing { issue: 1, latency, is_slow: false }
        };
        machine::schedule(function, timing, |_| Limits { slow: self.limits(), others: self.limits() });
    }

    /// With the verifiers on, also proves that the result reads the same values.
    pub fn allocate(&self, function: &mut Function, options: &Options) -> Result<(), Diagnostic> {
        let before = options.verify.then(|| function.clone());
        machine::allocate(function, &self.0, options.verify)?;
        let Some(before) = before else { return Ok(()) };
        for class in [Class::X, Class::Z, Class::P] {
            machine::check_allocation(&before, function, class.into()).map_err(|fault| {
                Diagnostic::error(function.loc, format!("internal error: wrong registers {fault}"))
            })?;
        }
        Ok(())
    }
}
