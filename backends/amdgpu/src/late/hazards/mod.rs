//! Sequences that the hardware gets wrong unless something is put between their instructions.
//!
//! Each hazard is a small state machine. None is left open across a call or a return, except where
//! the other side assumes the worst.

mod cdna5;
mod gfx9;
mod rdna;
mod rdna1;

use pisac_ir::Loc;

use super::flow::{self, Analysis};
use super::with_immediate;
use crate::code::Code;
use crate::cpu::{Cpu, Feature, TargetId};
use crate::isa::{BitField, Format, Inst, Opcode, dependency};

pub fn run(code: &mut Code, cpu: Cpu) {
    // This cure is a VALU instruction, which the other hazards have to see.
    cure::<rdna::PermuteAfterCompare>(code, cpu);
    cure::<rdna::DenormalModeAfterFloatAtomic>(code, cpu);
    cure::<rdna::TranscendentalUse>(code, cpu);
    cure::<rdna::SgprReadByValu>(code, cpu);
    cure::<cdna5::ModeWrite>(code, cpu);
    cure::<cdna5::TranscendentalOverlap>(code, cpu);
    cure::<cdna5::ScratchBaseForwarding>(code, cpu);
}

/// Cures the hazards that a counter wait may have cured already.
pub fn run_after_waits(code: &mut Code, target: TargetId) {
    let cpu = target.cpu;
    cure::<rdna1::BranchBetweenMemories>(code, cpu);
    cure::<rdna1::VectorWriteAfterScalarLoad>(code, cpu);
    cure::<rdna1::ScalarWriteAfterAccess>(code, cpu);
    if target.may_replay() && !cpu.has(Feature::TranslationCounter) {
        cure::<gfx9::ReplayedRun>(code, cpu);
    }
    cure::<gfx9::WaitStates>(code, cpu);
}

/// The default is the state at the start of a kernel.
trait Hazard: Clone + Default + PartialEq {
    /// What marks the processors that have the hazard.
    const FEATURE: Feature;

    /// Whether the hazard can arise at all in a function that has this instruction.
    fn concerns(inst: &Inst) -> bool;
    /// A state that covers all others.
    fn worst() -> Self;
    fn merge(&mut self, other: &Self);
    fn step(&mut self, issue: &[Inst], cpu: Cpu, before: &mut Vec<Inst>);

    /// The state at the start of a function and after a call.
    fn unknown() -> Self {
        Self::default()
    }
}

fn cure<H: Hazard>(code: &mut Code, cpu: Cpu) {
    struct Pass<H>(H, Cpu);

    impl<H: Hazard> Analysis for Pass<H> {
        type State = H;

        fn merge(&self, state: &mut H, other: &H) {
            state.merge(other);
        }

        fn worst(&self) -> H {
            H::worst()
        }

        fn step(&self, state: &mut H, issue: &[Inst], before: &mut Vec<Inst>) {
            if issue[0].op.format() != Format::Pseudo {
                state.step(issue, self.1, before);
            }
            if issue[0].leaves_function() {
                *state = self.0.clone();
            }
        }
    }

    if cpu.has(H::FEATURE) && code.insts.iter().any(H::concerns) {
        let entry = if code.entry.is_some() { H::default() } else { H::unknown() };
        flow::run(&Pass(H::unknown(), cpu), &entry, code);
    }
}

/// Waits until the results that these fields count have arrived.
pub fn wait_for(fields: impl IntoIterator<Item = BitField>, loc: Loc) -> Inst {
    let bits = fields.into_iter().fold(dependency::NONE, |bits, field| field.set(bits, 0));
    with_immediate(Opcode::s_waitcnt_depctr, bits, loc)
}

fn is_valu(inst: &Inst) -> bool {
    inst.op.format().is_valu()
}
