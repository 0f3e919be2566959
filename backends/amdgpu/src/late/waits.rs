//! Counter waits. The hardware does not hold back an instruction whose register a load has yet to
//! write; it only counts the accesses in flight, and lets the program wait for a count.
//!
//! Accesses of one kind finish in order, so for each counter it is enough to know which registers
//! belong to the youngest access, the one before it, and so on. A call and a return leave no
//! register pending, but stores may still be in flight.

use std::collections::VecDeque;

use cranelift_entity::SecondaryMap;
use pisac_ir::Loc;

use super::flow::{self, Analysis};
use super::with_immediate;
use crate::code::Code;
use crate::cpu::{Cpu, Feature};
use crate::isa::{Format, Inst, Label, Opcode, Operand, Registers, WaitCount};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Load,
    /// Without [`Feature::StoreCounter`], the counter of loads stands in for this.
    Store,
    /// Before RDNA 4, this and the next are one counter.
    Shared,
    Scalar,
    /// On CDNA 5, accesses that may yet be replayed, and so read their sources again.
    Translation,
}

use Counter::*;

impl Counter {
    pub const ALL: [Self; 5] = [Load, Store, Shared, Scalar, Translation];

    /// Whether the counter tells when `inst` is complete.
    pub fn counts(self, inst: &Inst) -> bool {
        let (row, returns) = (inst.op.row(), matches!(inst.results(), [Operand::Vgpr(_)]));
        match self {
            Load => row.format.is_vector_memory() && returns,
            Store => row.format.is_vector_memory() && row.stores && !returns || writes_back(inst),
            Shared => row.format.is_ds() || row.format == Format::Flat,
            Scalar => row.format == Format::Smem,
            Translation => false,
        }
    }
}

fn writes_back(inst: &Inst) -> bool {
    matches!(inst.op, Opcode::global_wb | Opcode::buffer_wbl2)
}

/// The pseudo-instruction that waits until these counters are zero.
pub fn drain(counters: &[Counter], loc: Loc) -> Inst {
    with_immediate(Opcode::drain, counters.iter().map(|&counter| 1 << counter as u32).sum(), loc)
}

/// The highest count to wait for. Older accesses are lumped with this one.
const OLDEST: usize = WaitCount::MAX as usize - 1;

/// The accesses that one counter may be counting.
#[derive(Clone, Debug, Default, PartialEq)]
struct Queue {
    busy: bool,
    /// Whether they may finish in any order, so that only a count of zero says anything.
    unordered: bool,
    /// The registers that each access holds, the youngest first.
    by_age: VecDeque<Registers>,
    held: Registers,
}

impl Queue {
    fn push(&mut self, registers: Registers, unordered: bool) {
        self.busy = true;
        self.unordered |= unordered;
        self.held |= registers;
        if !self.held.is_empty() {
            self.by_age.push_front(registers);
        }
        if self.by_age.len() > OLDEST + 1 {
            let oldest = self.by_age.pop_back().unwrap_or_default();
            self.by_age[OLDEST] |= oldest;
        }
    }

    /// The count at which none of `registers` is held any longer.
    fn count_for(&self, registers: &Registers) -> Option<u32> {
        if !self.held.meets(registers) {
            return None;
        }
        let age = self.by_age.iter().position(|access| access.meets(registers));
        Some(age.filter(|_| !self.unordered).unwrap_or(0) as u32)
    }

    fn wait(&mut self, count: u32) {
        if count == 0 {
            (self.busy, self.unordered) = (false, false);
        } else if self.unordered {
            return;
        }
        self.by_age.truncate(count as usize);
        self.held = self.by_age.iter().fold(Registers::NONE, |held, &access| held | access);
    }

    /// Keeps each register at its youngest age alone, so that equal knowledge compares equal.
    fn merge(&mut self, other: &Self) {
        self.busy |= other.busy;
        self.unordered |= other.unordered;
        self.by_age.resize(self.by_age.len().max(other.by_age.len()), Registers::NONE);
        self.held = Registers::NONE;
        for (age, access) in self.by_age.iter_mut().enumerate() {
            *access = (*access | other.by_age.get(age).copied().unwrap_or_default()) - self.held;
            self.held |= *access;
        }
        while self.by_age.back().is_some_and(Registers::is_empty) {
            self.by_age.pop_back();
        }
    }
}

type Queues = [Queue; Counter::ALL.len()];
/// For each counter, the count to wait for.
type Counts = [Option<u32>; Counter::ALL.len()];

struct Waits {
    cpu: Cpu,
    /// Whether every instruction waits for everything.
    always: bool,
    /// What each loop reads and writes.
    touched: SecondaryMap<Label, Registers>,
}

pub fn run(code: &mut Code, cpu: Cpu, always: bool) {
    let waits = Waits { cpu, always, touched: touched_by_loops(&code.insts, cpu) };
    let mut entry = Queues::default();
    if code.entry.is_none() {
        waits.assume_stores(&mut entry);
    }
    flow::run(&waits, &entry, code);
    code.insts.retain(|inst| inst.op != Opcode::drain);
}

fn touched_by_loops(insts: &[Inst], cpu: Cpu) -> SecondaryMap<Label, Registers> {
    let loops = flow::loop_ends(insts);
    let mut touched: SecondaryMap<Label, Registers> = SecondaryMap::new();
    let mut open: Vec<(Label, usize)> = Vec::new();
    for (index, inst) in insts.iter().enumerate() {
        open.extend(inst.placed_label().and_then(|label| Some((label, loops[label]?.1))));
        if let Some(&(label, _)) = open.last() {
            touched[label] |= inst.reads(cpu.wave()) | inst.writes(cpu.wave());
        }
        while let Some((inner, _)) = open.pop_if(|(_, end)| *end <= index) {
            if let Some(&(outer, _)) = open.last() {
                touched[outer] = touched[outer] | touched[inner];
            }
        }
    }
    touched
}

impl Waits {
    /// The counter that does the work of `counter` on this processor.
    fn actual(&self, counter: Counter) -> Counter {
        if counter == Store && !self.cpu.has(Feature::StoreCounter) { Load } else { counter }
    }

    fn assume_stores(&self, queues: &mut Queues) {
        queues[self.actual(Store) as usize].busy = true;
        // A generic store may finish before an older access of shared memory.
        queues[Shared as usize].push(Registers::NONE, true);
    }

    fn has_split_counters(&self) -> bool {
        self.cpu.has(Feature::SplitCounters)
    }

    /// What must be waited for before `issue`.
    fn needs(&self, queues: &Queues, issue: &[Inst], reads: Registers, writes: Registers) -> Counts {
        let (inst, row) = (&issue[0], issue[0].op.row());
        let (mut pending, mut overwritten, mut drained) = (reads | writes, writes, 0);
        match (inst.op, inst.operands[0]) {
            (Opcode::drain, Operand::Const(counters)) => drained = counters,
            // Waiting before a loop saves doing so in every round.
            (Opcode::label, Operand::Label(label)) => pending = self.touched[label],
            _ if self.always => drained = u32::MAX,
            _ if inst.leaves_function() => {
                (pending, overwritten) = (Registers::ALL, Registers::ALL);
                drained = 1 << Load as u32;
            }
            // Scalar loads take their own path to memory, where a store could overtake them.
            _ if row.stores && matches!(row.format, Format::Global | Format::Flat) => {
                drained = 1 << Scalar as u32
            }
            _ => {}
        }
        drained |= (drained >> Store as u32 & 1) << self.actual(Store) as u32;
        let mut counts = Counter::ALL.map(|counter| {
            let queue = &queues[counter as usize];
            let in_order = row.format.is_vector_memory() && !queue.unordered;
            match counter {
                _ if !queue.busy => None,
                _ if drained >> counter as u32 & 1 != 0 => Some(0),
                // Until RDNA 4, loads also write their registers in order.
                Load if in_order && row.format != Format::Flat && !self.has_split_counters() => {
                    queue.count_for(&reads)
                }
                Shared => queue.count_for(&pending).map(|count| count.min(WaitCount::lgkm_max(self.cpu) - 1)),
                Translation if in_order => None,
                Translation => queue.count_for(&overwritten),
                _ => queue.count_for(&pending),
            }
        });
        let shares_counter = counts[Shared as usize].is_some() && queues[Scalar as usize].busy;
        if !self.has_split_counters() && (shares_counter || counts[Scalar as usize].is_some()) {
            counts[Shared as usize] = Some(0);
            counts[Scalar as usize] = Some(0);
        }
        counts
    }

    fn emit(&self, counts: Counts, loc: Loc, out: &mut Vec<Inst>) {
        let [mut load, mut store, mut shared, scalar, translation] = counts;
        let mut push = |op, bits: Option<u32>| out.extend(bits.map(|bits| with_immediate(op, bits, loc)));
        if self.has_split_counters() {
            for (op, other) in
                [(Opcode::s_wait_loadcnt_dscnt, &mut load), (Opcode::s_wait_storecnt_dscnt, &mut store)]
            {
                if let (Some(first), Some(second)) = (*other, shared) {
                    push(op, Some(first << 8 | second));
                    (*other, shared) = (None, None);
                }
            }
            push(Opcode::s_wait_loadcnt, load);
            push(Opcode::s_wait_storecnt, store);
            push(Opcode::s_wait_dscnt, shared);
            push(Opcode::s_wait_kmcnt, scalar);
            push(Opcode::s_wait_xcnt, translation);
        } else {
            let wait =
                WaitCount { vm: load.unwrap_or(WaitCount::MAX), lgkm: shared.unwrap_or(WaitCount::MAX) };
            push(Opcode::s_waitcnt, load.or(shared).map(|_| wait.bits(self.cpu)));
            let wait_for_stores =
                |count| Inst::new(Opcode::s_waitcnt_vscnt, &[Operand::NULL, Operand::Const(count)], loc);
            out.extend(store.map(wait_for_stores));
        }
    }
}

/// Applies `counts`, and drops from them a wait for translations that the others imply.
fn apply(queues: &mut Queues, counts: &mut Counts) {
    let [load, store, shared, scalar, translation] = queues;
    for (queue, count) in [&mut *load, &mut *store, shared, &mut *scalar].into_iter().zip(*counts) {
        count.into_iter().for_each(|count| queue.wait(count));
    }
    // Whatever is complete has been translated.
    let implied = match counts[Load as usize] {
        _ if !(load.busy || store.busy || scalar.busy) => Some(0),
        Some(count) if !store.busy && !translation.unordered => Some(count),
        _ => None,
    };
    let wanted = &mut counts[Translation as usize];
    implied.into_iter().chain(*wanted).for_each(|count| translation.wait(count));
    wanted.take_if(|wanted| implied.is_some_and(|implied| implied <= *wanted));
}

impl Analysis for Waits {
    type State = Queues;

    fn merge(&self, queues: &mut Queues, others: &Queues) {
        queues.iter_mut().zip(others).for_each(|(queue, other)| queue.merge(other));
    }

    fn worst(&self) -> Queues {
        let mut queues = Queues::default();
        let held = [Registers::VECTOR, Registers::NONE, Registers::VECTOR, Registers::SCALAR, Registers::ALL];
        for (counter, held) in Counter::ALL.into_iter().zip(held) {
            if counter != Translation || self.cpu.has(Feature::TranslationCounter) {
                queues[self.actual(counter) as usize].push(held, true);
            }
        }
        queues
    }

    fn step(&self, queues: &mut Queues, issue: &[Inst], before: &mut Vec<Inst>) {
        let (inst, row) = (&issue[0], issue[0].op.row());
        let accesses = row.loads || row.stores || row.format.is_ds() || writes_back(inst);
        let may_wait = self.always || inst.op == Opcode::drain || inst.leaves_function();
        if !accesses && !may_wait && queues.iter().all(|queue| queue.by_age.is_empty()) {
            return;
        }
        let (reads, writes) = super::registers(issue, self.cpu);
        let mut counts = self.needs(queues, issue, reads, writes);
        if counts != Counts::default() {
            apply(queues, &mut counts);
            self.emit(counts, inst.loc, before);
        }
        if inst.leaves_function() {
            self.assume_stores(queues);
        }
        if !accesses {
            return;
        }
        let is_scalar = row.format == Format::Smem;
        for counter in Counter::ALL.into_iter().filter(|counter| counter.counts(inst)) {
            queues[self.actual(counter) as usize].push(writes, is_scalar || row.format == Format::Flat);
        }
        if self.cpu.has(Feature::TranslationCounter) && !row.format.is_ds() && (row.loads || row.stores) {
            queues[Translation as usize].push(reads, is_scalar);
        }
    }
}
