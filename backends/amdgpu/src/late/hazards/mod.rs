//! Sequences that the hardware gets wrong unless something is put between their instructions.
//!
//! Each hazard is a small state machine. None is left open across a call or a return, except where
//! the other side assumes the worst.

mod gfx9;
mod rdna1;

use pisac_ir::Loc;
use smallvec::SmallVec;

use super::flow::{self, Analysis};
use super::{registers, with_immediate};
use crate::code::Code;
use crate::cpu::{Cpu, Feature, TargetId};
use crate::isa::{
    Aperture, BitField, Format, HardwareRegister, Inst, Opcode, Operand, Registers, dependency,
};

pub fn run(code: &mut Code, cpu: Cpu) {
    // This cure is a VALU instruction, which the other hazards have to see.
    cure::<PermuteAfterCompare>(code, cpu);
    cure::<DenormalModeAfterFloatAtomic>(code, cpu);
    cure::<TranscendentalUse>(code, cpu);
    cure::<SgprReadByValu>(code, cpu);
    cure::<ModeWrite>(code, cpu);
    cure::<TranscendentalOverlap>(code, cpu);
    cure::<ScratchBaseForwarding>(code, cpu);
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

/// `v_permlane*` straight after a `v_cmpx` uses the old EXEC. The hardware discards a `v_nop`.
#[derive(Clone, Default, PartialEq)]
struct PermuteAfterCompare {
    after_compare: bool,
}

impl Hazard for PermuteAfterCompare {
    const FEATURE: Feature = Feature::PermuteAfterCompare;

    fn concerns(inst: &Inst) -> bool {
        matches!(inst.op, Opcode::v_permlane16_b32 | Opcode::v_permlanex16_b32)
    }

    fn worst() -> Self {
        Self { after_compare: true }
    }

    fn unknown() -> Self {
        Self::worst()
    }

    fn merge(&mut self, other: &Self) {
        self.after_compare |= other.after_compare;
    }

    fn step(&mut self, issue: &[Inst], _: Cpu, before: &mut Vec<Inst>) {
        let inst = &issue[0];
        if self.after_compare && Self::concerns(inst) {
            before.push(Inst::new(Opcode::v_mov_b32, &[inst.sources()[0]; 2], inst.loc));
        }
        if is_valu(inst) && inst.op != Opcode::v_nop {
            self.after_compare = inst.op.row().writes_exec;
        }
    }
}

/// RDNA 2 needs three wait states between a float atomic and `s_denorm_mode`.
#[derive(Clone, Default, PartialEq)]
struct DenormalModeAfterFloatAtomic {
    missing: u32,
}

impl Hazard for DenormalModeAfterFloatAtomic {
    const FEATURE: Feature = Feature::DenormalModeAfterFloatAtomic;

    fn concerns(inst: &Inst) -> bool {
        let row = inst.op.row();
        row.is_atomic() && row.format.is_vector_memory() && row.float_data
    }

    fn worst() -> Self {
        Self { missing: 3 }
    }

    fn merge(&mut self, other: &Self) {
        self.missing = self.missing.max(other.missing);
    }

    fn step(&mut self, issue: &[Inst], _: Cpu, before: &mut Vec<Inst>) {
        let inst = &issue[0];
        if self.missing > 0 && (inst.op == Opcode::s_denorm_mode || inst.leaves_function()) {
            before.push(with_immediate(Opcode::s_nop, std::mem::take(&mut self.missing) - 1, inst.loc));
        }
        self.missing = if is_valu(inst) { 0 } else { self.missing.saturating_sub(1) };
        if Self::concerns(inst) {
            *self = Self::worst();
        }
    }
}

/// RDNA 3 does not hold back a VALU instruction that reads the result of a transcendental, with
/// at most five VALU instructions and one other transcendental between them.
#[derive(Clone, Default, PartialEq)]
struct TranscendentalUse {
    /// Results, with how many VALU instructions and transcendentals followed. Sorted by those counts.
    recent: SmallVec<[((u8, u8), Registers); 2]>,
}

impl Hazard for TranscendentalUse {
    const FEATURE: Feature = Feature::TranscendentalUse;

    fn concerns(inst: &Inst) -> bool {
        inst.op.row().transcendental
    }

    fn worst() -> Self {
        Self { recent: [((0, 0), Registers::VECTOR)].into_iter().collect() }
    }

    fn merge(&mut self, other: &Self) {
        for &(age, results) in &other.recent {
            match self.recent.binary_search_by_key(&age, |entry| entry.0) {
                Ok(index) => self.recent[index].1 |= results,
                Err(index) => self.recent.insert(index, (age, results)),
            }
        }
    }

    fn step(&mut self, issue: &[Inst], cpu: Cpu, before: &mut Vec<Inst>) {
        let (inst, row) = (&issue[0], issue[0].op.row());
        let reads_recent = || self.recent.iter().any(|(_, results)| results.meets(&registers(issue, cpu).0));
        if is_valu(inst) && reads_recent() || inst.leaves_function() && !self.recent.is_empty() {
            before.push(wait_for([dependency::VALU_VGPR], inst.loc));
            self.recent.clear();
        }
        if is_valu(inst) {
            self.recent.retain(|((valus, transcendentals), _)| {
                *valus += 1;
                *transcendentals += u8::from(row.transcendental);
                *valus <= 5 && *transcendentals <= 1
            });
        } else if row.format.is_ds() || row.format.is_vector_memory() {
            // These wait for all VALU results by themselves.
            self.recent.clear();
        }
        if row.transcendental {
            self.recent.insert(0, ((0, 0), inst.writes(cpu.wave())));
        }
    }
}

/// Once a VALU instruction has read either SGPR of an aligned pair, RDNA 4 no longer holds back a
/// reader of what is next written there. Each field has a bit for each scalar register.
#[derive(Clone, Default, PartialEq)]
struct SgprReadByValu {
    exposed: u128,
    written_by_salu: u128,
    written_by_valu: u128,
}

impl SgprReadByValu {
    const VCC: u128 = 3 << 106;
    /// Everything below `m0`, `null` and EXEC.
    const AFFECTED: u128 = (1 << 124) - 1;
    const EVEN: u128 = u128::MAX / 3;
}

impl Hazard for SgprReadByValu {
    const FEATURE: Feature = Feature::SgprReadByValu;

    fn concerns(_: &Inst) -> bool {
        true
    }

    fn worst() -> Self {
        Self { exposed: Self::AFFECTED, written_by_salu: Self::AFFECTED, written_by_valu: Self::AFFECTED }
    }

    /// The call itself has written the return address.
    fn unknown() -> Self {
        Self { written_by_valu: 0, ..Self::worst() }
    }

    fn merge(&mut self, other: &Self) {
        self.exposed |= other.exposed;
        self.written_by_salu |= other.written_by_salu;
        self.written_by_valu |= other.written_by_valu;
    }

    fn step(&mut self, issue: &[Inst], cpu: Cpu, before: &mut Vec<Inst>) {
        let (inst, format) = (&issue[0], issue[0].op.format());
        if matches!(format, Format::Smem | Format::Buffer) {
            (self.written_by_salu, self.written_by_valu) = (0, 0);
        }
        if !format.is_valu() && !format.is_salu() && format != Format::Sopp {
            return;
        }
        // The halves of VCC are one register here.
        let whole = |set: Registers| {
            let bits = set.scalar_bits() & Self::AFFECTED;
            if bits & Self::VCC == 0 { bits } else { bits | Self::VCC }
        };
        let (reads, writes) = registers(issue, cpu);
        let (reads, writes) = (whole(reads), whole(writes));
        if !format.is_valu() && !inst.leaves_function() {
            // A scalar reader waits for all VALU results of the same kind by itself.
            for kind in [Self::VCC, !Self::VCC] {
                if reads & self.exposed & kind != 0 {
                    self.written_by_valu &= !kind;
                }
            }
        }
        let needed = if inst.leaves_function() { Self::AFFECTED } else { reads };
        let mut fields = SmallVec::<[BitField; 3]>::new();
        for (kind, field) in [(Self::VCC, dependency::VALU_VCC), (!Self::VCC, dependency::VALU_SGPR)] {
            if needed & kind & self.written_by_valu != 0 {
                fields.push(field);
                self.written_by_valu &= !kind;
            }
        }
        // Scalar results are quick, so any wait takes them along and may save the next.
        if self.written_by_salu & if fields.is_empty() { needed } else { Self::AFFECTED } != 0 {
            fields.push(dependency::SALU_SGPR);
            self.written_by_salu = 0;
        }
        if !fields.is_empty() {
            before.push(wait_for(fields, inst.loc));
        }
        if format.is_valu() {
            self.exposed |= ((reads | reads >> 1) & Self::EVEN) * 3;
            self.written_by_valu |= writes & self.exposed;
        } else {
            self.written_by_salu |= writes & self.exposed;
        }
        if writes & Self::VCC != 0 {
            *if format.is_valu() { &mut self.written_by_salu } else { &mut self.written_by_valu } &=
                !Self::VCC;
        }
    }
}

/// CDNA 5 runs a transcendental beside the next VALU instruction, which must neither read its
/// result nor write its source.
#[derive(Clone, Default, PartialEq)]
struct TranscendentalOverlap {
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
struct ModeWrite;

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
struct ScratchBaseForwarding {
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
