//! The hazards that only CDNA 5 has.

use super::{Hazard, is_valu, wait_for};
use crate::cpu::{Cpu, Feature};
use crate::isa::{Aperture, HardwareRegister, Inst, Opcode, Operand, Registers, dependency};
use crate::late::registers;

/// CDNA 5 runs a transcendental beside the next VALU instruction, which must neither read its
/// result nor write its source.
#[derive(Clone, Default, PartialEq)]
pub struct TranscendentalOverlap {
    sources: Registers,
    results: Registers,
}

impl Hazard for TranscendentalOverlap {
    const FEATURE: Feature = Feature::TranscendentalOverlap;

    fn concerns(inst: &Inst) -> bool {
        inst.op.row().transcendental
    }

    fn worst() -> Self {
        Self { sources: Registers::ALL, results: Registers::ALL }
    }

    fn merge(&mut self, other: &Self) {
        self.sources |= other.sources;
        self.results |= other.results;
    }

    fn step(&mut self, issue: &[Inst], cpu: Cpu, before: &mut Vec<Inst>) {
        let inst = &issue[0];
        if Self::concerns(inst) {
            *self = Self {
                sources: inst.reads(cpu.wave()) - Registers::of(Operand::EXEC, 1),
                results: inst.writes(cpu.wave()),
            };
        } else if !self.results.is_empty() && (is_valu(inst) || inst.leaves_function()) {
            let (reads, writes) = registers(issue, cpu);
            if inst.leaves_function() || reads.meets(&self.results) || writes.meets(&self.sources) {
                before.push(Inst::new(Opcode::v_nop, &[], inst.loc));
            }
            *self = Self::default();
        }
    }
}

/// CDNA 5 needs two `v_nop` before `s_setreg` writes MODE.
#[derive(Clone, Default, PartialEq)]
pub struct ModeWrite;

impl Hazard for ModeWrite {
    const FEATURE: Feature = Feature::ModeWrite;

    fn concerns(inst: &Inst) -> bool {
        matches!(inst.op, Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32)
            && HardwareRegister::Mode.is_named_by(inst.operands[0])
    }

    fn worst() -> Self {
        Self
    }

    fn merge(&mut self, _: &Self) {}

    fn step(&mut self, issue: &[Inst], _: Cpu, before: &mut Vec<Inst>) {
        if Self::concerns(&issue[0]) {
            before.extend([Inst::new(Opcode::v_nop, &[], issue[0].loc); 2]);
        }
    }
}

/// CDNA 5 forwards a write of `s102` or `s103` to a reader of the base of scratch.
#[derive(Clone, Default, PartialEq)]
pub struct ScratchBaseForwarding {
    written: bool,
}

impl Hazard for ScratchBaseForwarding {
    const FEATURE: Feature = Feature::ScratchBaseForwarding;

    fn concerns(inst: &Inst) -> bool {
        let is_base = |source: &Operand| {
            matches!(source, Operand::Aperture(Aperture::ScratchLow | Aperture::ScratchHigh))
        };
        inst.sources().iter().any(is_base)
    }

    fn worst() -> Self {
        Self { written: true }
    }

    fn unknown() -> Self {
        Self::worst()
    }

    fn merge(&mut self, other: &Self) {
        self.written |= other.written;
    }

    fn step(&mut self, issue: &[Inst], cpu: Cpu, before: &mut Vec<Inst>) {
        let inst = &issue[0];
        if Self::concerns(inst) && std::mem::take(&mut self.written) {
            before.push(wait_for([dependency::SALU_SGPR, dependency::VALU_SGPR], inst.loc));
        }
        self.written |= inst.writes(cpu.wave()).meets(&Registers::of(Operand::Sgpr(102), 2));
    }
}
