//! The hazards of RDNA 2 to 4, some of which their neighbours share.

use smallvec::SmallVec;

use super::{Hazard, is_valu, wait_for};
use crate::cpu::{Cpu, Feature};
use crate::isa::{BitField, Format, Inst, Opcode, Registers, dependency};
use crate::late::{registers, with_immediate};

/// `v_permlane*` straight after a `v_cmpx` uses the old EXEC. The hardware discards a `v_nop`.
#[derive(Clone, Default, PartialEq)]
pub struct PermuteAfterCompare {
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
pub struct DenormalModeAfterFloatAtomic {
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
pub struct TranscendentalUse {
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
pub struct SgprReadByValu {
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
