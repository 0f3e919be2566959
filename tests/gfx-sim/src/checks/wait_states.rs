//! GFX9 has few interlocks. Some pairs of instructions need a number of others, or of `s_nop`, between them.

use std::collections::VecDeque;

use crate::error::{Checked, Hazard, complain};
use crate::instruction::{
    Access, AccessKind, Action, Computation, Control, Instruction, LaneMove, Place, Unit,
};
use crate::processor::Generation;
use crate::registers::Sgpr;

/// No pair needs more.
const LONGEST: u32 = 5;

pub struct WaitStates<'a> {
    generation: Generation,
    /// The latest instructions, each with the wait states that have passed since.
    recent: VecDeque<(&'a Instruction, u32)>,
}

impl<'a> WaitStates<'a> {
    pub fn new(generation: Generation) -> Self {
        Self { generation, recent: VecDeque::new() }
    }

    pub fn admit(&mut self, instruction: &'a Instruction) -> Checked {
        for &(earlier, passed) in &self.recent {
            if let Some((needed, what)) =
                self.rule(earlier, instruction).filter(|&(needed, _)| passed < needed)
            {
                return complain(
                    Hazard::WaitStates,
                    format!("{what} {passed} wait states back, and needs {needed}"),
                );
            }
        }
        let states = if let Action::Control(Control::Idle(states)) = instruction.action { states } else { 1 };
        self.recent.retain_mut(|(_, passed)| {
            *passed += states;
            *passed < LONGEST
        });
        self.recent.push_back((instruction, 0));
        Ok(())
    }

    /// The most wait states that the pair needs, and why.
    fn rule(&self, first: &Instruction, then: &Instruction) -> Option<(u32, &'static str)> {
        match (&first.action, &then.action) {
            _ if first.unit.is_vector_alu() => self.after_vector_alu(first, then),
            (Action::Access(access), _) if first.unit == Unit::VectorMemory && then.unit.is_vector_alu() => {
                let overwrites = wide_data(access).any(|register| then.writes.vectors.contains(&register));
                overwrites.then_some((
                    1 + u32::from(self.generation.is_gfx94()),
                    "a wide store read the result's register",
                ))
            }
            (
                Action::Control(Control::SetRegister { register, .. }),
                Action::Control(
                    Control::SetRegister { register: next, .. } | Control::GetRegister { register: next, .. },
                ),
            ) => (register == next).then_some((2, "the hardware register was written")),
            (_, Action::Lanes(LaneMove::Relative { .. })) if then.unit == Unit::ScalarAlu => {
                (first.writes.scalars & Sgpr::M0.set(1) != 0).then_some((1, "`M0` was written"))
            }
            _ => None,
        }
    }

    fn after_vector_alu(&self, first: &Instruction, then: &Instruction) -> Option<(u32, &'static str)> {
        let is_alu = then.unit.is_vector_alu();
        let is_forwarded = is_alu && self.generation.is_gfx94();
        let wrote = |place: Place| match place {
            Place::Scalar(register) => first.writes.scalars & register.set(1) != 0,
            Place::Vector(register) => first.writes.vectors.contains(&register),
            _ => false,
        };
        let reads_sgpr = first.writes.scalars & then.reads.scalars != 0;
        let reads_vgpr = then.reads.vectors.iter().any(|register| first.writes.vectors.contains(register));
        let overwrites = then.writes.vectors.iter().any(|register| first.writes.vectors.contains(register));
        let (producer, consumer) = (computation(first), computation(then));
        let has_dpp = consumer.is_some_and(|part| part.dpp.is_some());
        let (selects_lane, reads_lane) = match then.action {
            Action::Lanes(LaneMove::Read { lane, .. }) => (wrote(lane), true),
            Action::Lanes(LaneMove::Write { lane, .. }) => (wrote(lane), false),
            Action::Lanes(LaneMove::ReadFirst { .. }) => (false, true),
            _ => (false, false),
        };
        // `v_div_fmas` is the one instruction with a mask and three sources.
        let scales_quotient =
            consumer.is_some_and(|part| part.sources.len() == 3 && part.mask_in.is_some_and(wrote));
        let follows_dot =
            self.generation.has_unified_file() && producer.is_some_and(|part| part.operation.is_dot);
        let breaks_dot = match (producer, consumer) {
            (Some(dot), Some(same)) if std::ptr::eq(dot.operation, same.operation) => {
                same.sources.iter().take(2).any(|factor| wrote(factor.place))
            }
            _ => reads_vgpr || overwrites,
        };
        let wrote_upper_part = matches!(&first.action, Action::Vector { parts, .. }
            if parts.len() == 1 && parts[0].destination.is_some_and(|result| result.field.shift > 0));
        let leaves_transcendentals = first.unit == Unit::Transcendental && then.unit != Unit::Transcendental;
        let rules = [
            (then.unit == Unit::VectorMemory && reads_sgpr, 5, "the vector ALU wrote an SGPR of the address"),
            (has_dpp && wrote(Place::Scalar(Sgpr::EXEC)), 5, "the vector ALU wrote `EXEC`"),
            (selects_lane, 4, "the vector ALU wrote the lane's number"),
            (scales_quotient, 4, "the vector ALU wrote `VCC`"),
            (follows_dot && breaks_dot, 3, "a dot product wrote an operand"),
            (has_dpp && reads_vgpr, 2, "a source of the permutation was written"),
            (is_forwarded && reads_sgpr, 2, "the vector ALU wrote a scalar source"),
            (is_forwarded && reads_lane && reads_vgpr, 1, "the register whose lane is read was written"),
            (is_forwarded && leaves_transcendentals && reads_vgpr, 1, "a transcendental wrote a source"),
            (is_forwarded && wrote_upper_part && reads_vgpr, 1, "the upper part of a source was written"),
        ];
        rules.into_iter().find(|rule| rule.0).map(|(_, needed, what)| (needed, what))
    }
}

fn computation(instruction: &Instruction) -> Option<&Computation> {
    match &instruction.action {
        Action::Vector { parts, .. } => parts.first(),
        _ => None,
    }
}

/// The registers that an access takes its data from, if they are more than two.
fn wide_data(access: &Access) -> impl Iterator<Item = usize> {
    let has_second = matches!(access.kind, AccessKind::Atomic { second: Some(_), .. });
    let words = access.size / 4 * (1 + usize::from(has_second));
    access.pieces[0].data.filter(|_| words > 2).into_iter().flat_map(move |first| first..first + words)
}
