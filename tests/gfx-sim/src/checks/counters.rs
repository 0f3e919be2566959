//! The wait counters. A memory operation is pending until a wait proves that it has finished.

use std::collections::VecDeque;

use super::visibility::{WriteId, Writes};
use crate::error::{Checked, FaultKind, Hazard, complain};
use crate::instruction::{
    Access, AccessKind, Action, Control, Instruction, RegisterSet, Scope, Segment, Unit,
};
use crate::processor::Generation;
use crate::registers::Sgpr;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Counter {
    Load,
    Lds,
    Store,
    /// Scalar loads return in any order, so only a count of zero says anything.
    Scalar,
    /// CDNA 5's `xcnt`: operations that may yet be replayed from their source registers.
    Translation,
}

/// A full counter stalls the wave, so no more than this many operations are ever pending.
const DEPTH: u64 = 63;

/// A counter whose operations finish in order. Each has a ticket, counted from 1.
#[derive(Default)]
struct Queue {
    issued: u64,
    finished: u64,
    writes: VecDeque<(u64, WriteId)>,
}

impl Queue {
    fn wait(&mut self, count: u64, writes: &mut Writes) {
        self.finished = self.finished.max(self.issued.saturating_sub(count));
        while let Some((_, write)) = self.writes.pop_front_if(|(ticket, _)| *ticket <= self.finished) {
            writes.finish(write);
        }
    }
}

pub struct Counters<'a> {
    generation: Generation,
    /// Indexed by `Load`, `Lds` and `Store`.
    queues: [Queue; 3],
    /// For each VGPR, the tickets of its last loads on `Load` and `Lds`.
    vector_tickets: Vec<[u64; 2]>,
    pending_scalars: u128,
    /// Operations that are all vector or all scalar, with their tickets.
    replayable: VecDeque<(&'a Instruction, Counter, u64)>,
    last_scratch_store: u64,
}

/// The counters that an instruction raises.
fn raised(instruction: &Instruction, generation: Generation) -> &'static [Counter] {
    // GFX9 counts stores with the loads.
    let returns = !instruction.writes.vectors.is_empty() || generation.is_gfx9();
    match (&instruction.action, instruction.unit) {
        (_, Unit::Lds) => &[Counter::Lds],
        (_, Unit::ScalarMemory) => &[Counter::Scalar],
        (Action::Access(Access { segment: Segment::Flat, .. }), _) if returns => {
            &[Counter::Load, Counter::Lds]
        }
        (Action::Access(Access { segment: Segment::Flat, .. }), _) => &[Counter::Store, Counter::Lds],
        (Action::Access(_) | Action::Control(Control::Count(Counter::Store)), _) if returns => {
            &[Counter::Load]
        }
        (Action::Access(_) | Action::Control(Control::Count(Counter::Store)), _) => &[Counter::Store],
        (Action::Control(Control::Invalidate(_) | Control::Count(_)), _) if generation.is_gfx12() => {
            &[Counter::Load]
        }
        _ => &[],
    }
}

impl<'a> Counters<'a> {
    pub fn new(generation: Generation, vgprs: usize) -> Self {
        Self {
            generation,
            queues: Default::default(),
            vector_tickets: vec![[0; 2]; vgprs],
            pending_scalars: 0,
            replayable: VecDeque::new(),
            last_scratch_store: 0,
        }
    }

    /// Checks that `instruction` may start now, and counts it if it accesses memory.
    pub fn admit(&mut self, instruction: &'a Instruction, writes: &mut Writes) -> Checked {
        let raised = raised(instruction, self.generation);
        // Before RDNA 4, a load may overwrite the result of an earlier one that is sure to return first.
        let in_order = match raised {
            [counter] if !self.generation.is_gfx12() => Some(*counter),
            _ => None,
        };
        self.check_ready(&instruction.reads, None)?;
        self.check_ready(&instruction.writes, in_order)?;
        self.check_drained(instruction)?;
        for &counter in raised {
            self.issue(instruction, counter, writes);
        }
        if self.generation == Generation::Cdna5 {
            self.check_replay(instruction, raised)?;
        }
        Ok(())
    }

    pub fn check_ready(&self, registers: &RegisterSet, in_order: Option<Counter>) -> Checked {
        let pending = |name: String, counter| {
            complain(
                FaultKind::PendingLoad,
                format!("{name} is used while a load into it is pending on the {counter:?} counter"),
            )
        };
        if registers.scalars & self.pending_scalars != 0 {
            return pending(
                Sgpr::first_of(registers.scalars & self.pending_scalars).to_string(),
                Counter::Scalar,
            );
        }
        for &register in &registers.vectors {
            for counter in [Counter::Load, Counter::Lds] {
                let ticket = self.vector_tickets[register][counter as usize];
                if !self.has_finished(counter, ticket) && in_order != Some(counter) {
                    return pending(format!("v{register}"), counter);
                }
            }
        }
        Ok(())
    }

    fn has_finished(&self, counter: Counter, ticket: u64) -> bool {
        self.queues.get(counter as usize).map_or(self.pending_scalars == 0, |queue| ticket <= queue.finished)
    }

    pub fn is_drained(&self, counter: Counter) -> bool {
        self.has_finished(counter, self.last_ticket(counter))
    }

    fn last_ticket(&self, counter: Counter) -> u64 {
        self.queues.get(counter as usize).map_or(0, |queue| queue.issued)
    }

    fn check_drained(&self, instruction: &Instruction) -> Checked {
        let is_idle = || {
            [Counter::Load, Counter::Store, Counter::Scalar]
                .into_iter()
                .all(|counter| self.is_drained(counter))
        };
        match instruction.action {
            Action::Access(Access { kind: AccessKind::Store, scope: Scope::System, .. })
                if self.generation == Generation::Rdna4 && !is_idle() =>
            {
                complain(Hazard::SystemStore, "accesses are in flight at a system-scope store")
            }
            Action::Control(Control::Barrier { .. })
                if self.generation == Generation::Cdna1 && !(is_idle() && self.is_drained(Counter::Lds)) =>
            {
                complain(Hazard::BarrierInFlight, "accesses are in flight at a barrier")
            }
            Action::Control(Control::DeallocateVgprs)
                if !self.has_finished(Counter::Store, self.last_scratch_store) =>
            {
                complain(Hazard::EarlyDeallocation, "a scratch store is in flight")
            }
            _ => Ok(()),
        }
    }

    fn issue(&mut self, instruction: &Instruction, counter: Counter, writes: &mut Writes) {
        let Some(queue) = self.queues.get_mut(counter as usize) else {
            self.pending_scalars |= instruction.writes.scalars;
            return;
        };
        queue.issued += 1;
        queue.wait(DEPTH, writes);
        for &register in &instruction.writes.vectors {
            self.vector_tickets[register][counter as usize] = queue.issued;
        }
    }

    fn check_replay(&mut self, instruction: &'a Instruction, raised: &[Counter]) -> Checked {
        let is_access = matches!(instruction.action, Action::Access(_)) && instruction.unit != Unit::Lds;
        let drains = matches!(
            instruction.action,
            Action::Control(
                Control::Barrier { .. }
                    | Control::SetRegister { .. }
                    | Control::GetRegister { .. }
                    | Control::Branch(..)
                    | Control::Jump { .. }
            )
        );
        if drains
            || is_access && self.replayable.front().is_some_and(|(first, ..)| first.unit != instruction.unit)
        {
            self.replayable.clear();
        }
        let overwritten = self.replayable.iter().enumerate().rev().find_map(|(position, (earlier, ..))| {
            let loses_exec =
                earlier.unit == Unit::VectorMemory && instruction.writes.scalars & Sgpr::EXEC.set(1) != 0;
            Some((
                position,
                earlier.reads.common(&instruction.writes).or(loses_exec.then(|| Sgpr::EXEC.to_string()))?,
            ))
        });
        match overwritten {
            // Vector accesses are translated in order, so hardware holds this one back by itself.
            Some((position, _)) if instruction.unit == Unit::VectorMemory => {
                drop(self.replayable.drain(..=position))
            }
            Some((_, name)) => {
                return complain(
                    Hazard::SourceInFlight,
                    format!("{name} is a source of a memory operation in flight"),
                );
            }
            None => {}
        }
        if is_access {
            let ticket = self.last_ticket(raised[0]);
            self.replayable.push_back((instruction, raised[0], ticket));
            self.wait_for_translation(DEPTH as usize);
        }
        Ok(())
    }

    fn wait_for_translation(&mut self, count: usize) {
        if count == 0 || self.replayable.front().is_some_and(|(_, counter, _)| *counter != Counter::Scalar) {
            self.replayable.drain(..self.replayable.len().saturating_sub(count));
        }
    }

    /// Ties `write` to the operation last admitted on `counter`.
    pub fn carry(&mut self, counter: Counter, write: WriteId) {
        let counter =
            if counter == Counter::Store && self.generation.is_gfx9() { Counter::Load } else { counter };
        let queue = &mut self.queues[counter as usize];
        queue.writes.push_back((queue.issued, write));
    }

    pub fn note_scratch_store(&mut self) {
        self.last_scratch_store = self.last_ticket(Counter::Store);
    }

    pub fn wait(&mut self, counter: Counter, count: u32, writes: &mut Writes) {
        match counter {
            Counter::Translation => self.wait_for_translation(count as usize),
            Counter::Scalar if count == 0 => self.pending_scalars = 0,
            Counter::Scalar => {}
            _ => self.queues[counter as usize].wait(count.into(), writes),
        }
        let finished =
            self.replayable.iter().rposition(|&(_, counter, ticket)| self.has_finished(counter, ticket));
        self.replayable.drain(..finished.map_or(0, |last| last + 1));
    }

    /// A wave's end waits for its writes.
    pub fn drain(&mut self, writes: &mut Writes) {
        self.queues.iter_mut().for_each(|queue| queue.wait(0, writes));
    }
}
