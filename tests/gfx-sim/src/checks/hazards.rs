//! Sequences of ALU instructions that hardware does not interlock, as LLVM's hazard recogniser describes them.

use super::rdna1::Rdna1;
use super::wait_states::WaitStates;
use crate::error::{Checked, Hazard, complain};
use crate::float::Mode;
use crate::instruction::{
    Access, AccessKind, Action, Control, Instruction, LaneMove, Number, Place, Segment, Unit,
};
use crate::operations;
use crate::processor::{Generation, Processor};
use crate::registers::Sgpr;

pub struct Hazards<'a> {
    generation: Generation,
    /// The transcendentals whose results may not have landed, each with the VALU instructions since.
    transcendentals: Vec<(&'a Instruction, u32)>,
    follows_cmpx: bool,
    wait_states_owed: u32,
    sgprs: SgprWrites,
    wait_states: WaitStates<'a>,
    rdna1: Rdna1,
    /// The accesses of one kind that came last, if they may be replayed together.
    clause: Option<Vec<&'a Instruction>>,
    /// How many of them are looked at. LLVM 22 looks back five instructions, so its longer runs break the rule.
    clause_reach: usize,
}

impl<'a> Hazards<'a> {
    pub fn new(Processor { generation, may_replay, .. }: Processor, later_errata: bool) -> Self {
        Self {
            generation,
            transcendentals: Vec::new(),
            follows_cmpx: false,
            wait_states_owed: 0,
            sgprs: SgprWrites::default(),
            wait_states: WaitStates::new(generation),
            rdna1: Rdna1::default(),
            clause: (may_replay && generation != Generation::Cdna5).then(Vec::new),
            clause_reach: if later_errata { usize::MAX } else { 5 },
        }
    }

    pub fn admit(&mut self, instruction: &'a Instruction, mode: Mode) -> Checked {
        self.replayed_clause(instruction)?;
        match self.generation {
            Generation::Cdna1 | Generation::Cdna2 | Generation::Cdna3 | Generation::Cdna4 => {
                return self.wait_states.admit(instruction);
            }
            Generation::Rdna1 => {
                self.rdna1.admit(instruction)?;
                self.denorm_mode_after_atomic(instruction)?;
            }
            Generation::Rdna2 => return self.denorm_mode_after_atomic(instruction),
            Generation::Rdna3 => self.transcendental_use(instruction)?,
            Generation::Rdna3_5 => {}
            Generation::Rdna4 => self.sgprs.admit(instruction)?,
            Generation::Cdna5 => {
                self.transcendental_overlap(instruction)?;
                replay_mode(instruction, mode)?;
            }
        }
        self.permlane_after_cmpx(instruction)
    }

    /// After a page fault a run of accesses starts again, so none may overwrite a source of any.
    fn replayed_clause(&mut self, instruction: &'a Instruction) -> Checked {
        let Some(clause) = &mut self.clause else { return Ok(()) };
        let joins = matches!(instruction.action, Action::Access(_))
            && (instruction.unit == Unit::ScalarMemory
                || instruction.unit == Unit::VectorMemory && self.generation.is_gfx9());
        clause.retain(|earlier| joins && earlier.unit == instruction.unit);
        if !joins {
            return Ok(());
        }
        clause.drain(..clause.len().saturating_sub(self.clause_reach));
        let follows_load =
            clause.iter().any(|earlier| earlier.writes.scalars != 0 || !earlier.writes.vectors.is_empty());
        clause.push(instruction);
        let clash = |other: &&Instruction| {
            other.writes.common(&instruction.reads).or_else(|| instruction.writes.common(&other.reads))
        };
        match clause.iter().find_map(clash) {
            Some(name) if follows_load => complain(
                Hazard::ReplayedClause,
                format!("{name} is both a source and a result in a run of accesses"),
            ),
            _ => Ok(()),
        }
    }

    fn denorm_mode_after_atomic(&mut self, instruction: &Instruction) -> Checked {
        self.wait_states_owed =
            match instruction.action {
                Action::Control(Control::DenormMode(_)) if self.wait_states_owed > 0 => {
                    return complain(
                        Hazard::DenormModeAfterAtomic,
                        "a float atomic is fewer than three wait states back",
                    );
                }
                Action::Access(Access {
                    kind: AccessKind::Atomic { number: Number::Float(_), .. }, ..
                }) if instruction.unit != Unit::Lds => 3,
                Action::Control(Control::Wait(_)) => 0,
                _ if instruction.unit.is_vector_alu() => 0,
                Action::Control(Control::Idle(states)) => self.wait_states_owed.saturating_sub(states),
                _ => self.wait_states_owed.saturating_sub(1),
            };
        Ok(())
    }

    /// The result is safe after six VALU instructions, two transcendentals, or any vector memory instruction.
    fn transcendental_use(&mut self, instruction: &'a Instruction) -> Checked {
        let waits =
            matches!(instruction.action, Action::Control(Control::WaitAlu(wait)) if wait.vector_results);
        if waits || matches!(instruction.unit, Unit::VectorMemory | Unit::Lds) {
            self.transcendentals.clear();
        }
        if !instruction.unit.is_vector_alu() {
            return Ok(());
        }
        if let Some(name) =
            self.transcendentals.iter().find_map(|(earlier, _)| earlier.writes.common(&instruction.reads))
        {
            return complain(
                Hazard::TranscendentalUse,
                format!("{name} is read too soon after a transcendental wrote it"),
            );
        }
        self.transcendentals.retain_mut(|(_, since)| {
            *since += 1;
            *since <= 5
        });
        if instruction.unit == Unit::Transcendental {
            self.transcendentals.drain(..self.transcendentals.len().saturating_sub(1));
            self.transcendentals.push((instruction, 0));
        }
        Ok(())
    }

    /// On CDNA 5 a transcendental runs beside the next VALU instruction.
    fn transcendental_overlap(&mut self, instruction: &'a Instruction) -> Checked {
        if !instruction.unit.is_vector_alu() {
            return Ok(());
        }
        let earlier = self.transcendentals.pop();
        if instruction.unit == Unit::Transcendental {
            self.transcendentals.push((instruction, 0));
        } else if let Some((earlier, _)) = earlier
            && let Some(name) =
                earlier.writes.common(&instruction.reads).or(earlier.reads.common(&instruction.writes))
        {
            return complain(
                Hazard::TranscendentalUse,
                format!("{name} is an operand of the transcendental just before"),
            );
        }
        Ok(())
    }

    fn permlane_after_cmpx(&mut self, instruction: &Instruction) -> Checked {
        if instruction.unit.is_vector_alu() {
            match &instruction.action {
                Action::Lanes(LaneMove::Permute { .. }) if self.follows_cmpx => {
                    return complain(
                        Hazard::PermlaneAfterCmpx,
                        "no VALU instruction separates this from `v_cmpx`",
                    );
                }
                Action::Control(_) => {}
                Action::Vector { parts, .. } => self.follows_cmpx = parts[0].mask_out == Some(Sgpr::EXEC),
                _ => self.follows_cmpx = false,
            }
        }
        Ok(())
    }
}

/// `v_mad_u64_u32` and `v_mad_i64_i32` write the low half before they have read every source. Clang lets it land
/// on the addend's high half when it has no use for the result's, so that only spoils a register, which is given.
pub fn multiply_add_overlap(instruction: &Instruction, generation: Generation) -> Checked<Option<usize>> {
    let (Action::Vector { parts, .. }, Generation::Rdna3) = (&instruction.action, generation) else {
        return Ok(None);
    };
    let (&[low, high], [a, b, addend], Some(_)) =
        (&instruction.writes.vectors[..], &parts[0].sources[..], parts[0].mask_out)
    else {
        return Ok(None);
    };
    if a.is_wide() {
        return Ok(None);
    }
    if [a, b, addend]
        .iter()
        .any(|source| source.place == Place::Vector(low) || source.place == Place::Vector(high))
    {
        return complain(Hazard::MultiplyAddOverlap, "the result overlaps a source");
    }
    Ok(instruction.reads.vectors.contains(&low).then_some(high))
}

/// A 64-bit shift reads a wrong count from the last VGPR of a wave's allocation.
pub fn shift_count(instruction: &Instruction, vgprs: usize) -> Checked {
    let Action::Vector { parts, .. } = &instruction.action else { return Ok(()) };
    let is_shift = |name| operations::find(name).is_some_and(|shift| std::ptr::eq(shift, parts[0].operation));
    if vgprs.is_multiple_of(8)
        && parts[0].sources.first().is_some_and(|count| count.place == Place::Vector(vgprs - 1))
        && ["v_lshlrev_b64", "v_lshrrev_b64", "v_ashrrev_i64"].into_iter().any(is_shift)
    {
        return complain(Hazard::ShiftCountInLastVgpr, "the count is in the last VGPR that the wave has");
    }
    Ok(())
}

fn replay_mode(instruction: &Instruction, mode: Mode) -> Checked {
    if matches!(instruction.action, Action::Access(Access { segment, .. }) if segment != Segment::Lds)
        && !mode.has(Mode::REPLAY)
    {
        return complain(Hazard::ReplayMode, "memory is accessed before bit 25 of `MODE` is set");
    }
    Ok(())
}

/// On RDNA 4, once a VALU instruction has read a pair of SGPRs, later writes to it are not interlocked.
#[derive(Default)]
struct SgprWrites {
    watched: u128,
    by_scalar_alu: u128,
    by_vector_alu: u128,
}

impl SgprWrites {
    fn admit(&mut self, instruction: &Instruction) -> Checked {
        let vcc = Sgpr::VCC.set(2);
        let reads = instruction.reads.scalars & Sgpr(0).set(Sgpr::NULL.0.into());
        let is_vector = instruction.unit.is_vector_alu();
        match instruction.action {
            Action::Control(Control::WaitAlu(wait)) => {
                self.by_scalar_alu &= if wait.scalar_results { 0 } else { u128::MAX };
                self.by_vector_alu &= if wait.vector_to_sgpr { vcc } else { u128::MAX };
                self.by_vector_alu &= if wait.vector_to_vcc { !vcc } else { u128::MAX };
            }
            Action::Access(Access { segment: Segment::Constant, .. }) => {
                (self.by_scalar_alu, self.by_vector_alu) = (0, 0)
            }
            _ if is_vector || instruction.unit == Unit::ScalarAlu => {
                // The scalar ALU does wait for the vector ALU's writes.
                if !is_vector && reads & vcc != 0 {
                    self.by_vector_alu &= !vcc;
                }
                if !is_vector && reads & !vcc != 0 {
                    self.by_vector_alu &= vcc;
                }
                let early = reads & (self.by_scalar_alu | self.by_vector_alu);
                if early != 0 {
                    return complain(
                        Hazard::SgprRewrite,
                        format!(
                            "{} is read with no `s_wait_alu` since it was rewritten",
                            Sgpr::first_of(early)
                        ),
                    );
                }
                self.record(instruction, reads);
            }
            _ => {}
        }
        Ok(())
    }

    fn record(&mut self, instruction: &Instruction, reads: u128) {
        const EVEN: u128 = u128::MAX / 3;
        let is_vector = instruction.unit.is_vector_alu();
        if is_vector {
            self.watched |= ((reads | reads >> 1) & EVEN) * 3;
        }
        let writes = instruction.writes.scalars & self.watched;
        if writes & Sgpr::VCC.set(2) != 0 {
            self.by_scalar_alu &= !Sgpr::VCC.set(2);
            self.by_vector_alu &= !Sgpr::VCC.set(2);
        }
        *if is_vector { &mut self.by_vector_alu } else { &mut self.by_scalar_alu } |= writes;
    }
}
