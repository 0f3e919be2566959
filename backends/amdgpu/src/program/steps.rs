//! Describes finished code for [estimates](pisac_backend::estimate), with the scheduler's timings.

use cranelift_entity::SecondaryMap;
use pisac_backend::RemarkKind;
use pisac_backend::estimate::{Flow, Heading, LoopKind, Register, Step, Transfer};
use pisac_ir::Loc;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::Finished;
use crate::code::Note;
use crate::codegen::cycles;
use crate::cpu::Cpu;
use crate::isa::Opcode::*;
use crate::isa::{Format, Inst, Label, Operand, Registers, WaitCount, issues};

/// Each access writes one of these, and a wait for all accesses of its kind reads it.
const PENDING_LOADS: Register = 1000;
const PENDING_STORES: Register = 1001;
const PENDING_SHARED: Register = 1002;
const PENDING_SCALAR: Register = 1003;

/// Two SIMDs share shared memory and the first cache, each of which moves a word for 32 lanes in a cycle.
const CYCLES_FOR_A_WORD: f64 = 2.0;
const TRANSCENDENTAL_CYCLES: f64 = 4.0;

pub fn of(Finished { code, assembled }: &Finished, cpu: Cpu) -> Vec<Step> {
    let mut positions = SecondaryMap::<Label, usize>::new();
    let mut count = 0;
    for issue in issues(&code.insts) {
        match issue[0].placed_label() {
            Some(place) => positions[place] = count,
            None => count += 1,
        }
    }
    let mut repeats = FxHashMap::<Loc, u8>::default();
    for remark in &code.remarks {
        use RemarkKind::{BankConflict, ContendedAtomic, PrivateMemory, Uncoalesced};
        if let Uncoalesced(times) | BankConflict(times) | ContendedAtomic(times) | PrivateMemory(times) =
            remark.kind
        {
            repeats.insert(remark.loc, times);
        }
    }
    let mut steps = Vec::with_capacity(count);
    let mut heading = None;
    let mut far_target = None;
    for (issue, &start) in issues(&code.insts).zip(&assembled.starts) {
        let inst = &issue[0];
        if let Some(place) = inst.placed_label() {
            heading = code.labels[place].note.and_then(heading_of).or(heading);
            continue;
        }
        if let [_, _, Operand::Label(place), ..] = inst.operands {
            far_target = Some(place);
        }
        let target = inst.branch_target().or_else(|| far_target.take_if(|_| inst.op == s_setpc_b64));
        let flow = match (target, inst.falls_through()) {
            (Some(place), true) => Flow::Branch(positions[place]),
            (Some(place), false) => Flow::Jump(positions[place]),
            (None, true) => Flow::Next,
            (None, false) => Flow::Leave,
        };
        let repeats = repeats.get(&inst.loc).copied().unwrap_or(1);
        steps.push(Step { offset: 4 * start, flow, heading: heading.take(), ..step(issue, repeats, cpu) });
    }
    steps
}

fn heading_of(note: Note) -> Option<Heading> {
    match note {
        Note::Loop(unrolling) => Some(Heading::of_source(LoopKind::Uniform, unrolling)),
        Note::DivergentLoop(unrolling) => Some(Heading::of_source(LoopKind::Divergent, unrolling)),
        Note::Divergent | Note::Reconverged => None,
    }
}

/// An access takes `repeats` times as long as it might.
fn step(issue: &[Inst], repeats: u8, cpu: Cpu) -> Step {
    let inst = &issue[0];
    let row = inst.op.row();
    let (slots, latency) = match inst.op {
        s_nop | s_delay_alu | s_clause => (0, 0),
        op => cycles(op, &cpu.generation().costs),
    };
    let (reads, writes) = crate::late::registers(issue, cpu);
    let mut step = Step {
        loc: inst.loc,
        reads: reads.numbers().chain(awaited(inst, cpu)).collect(),
        writes: writes.numbers().collect(),
        latency,
        slots,
        accesses_memory: row.loads || row.stores || row.format.is_ds(),
        transfer: transfer(issue),
        ..Step::default()
    };
    let words = (0..row.slots.len()).filter(|&index| row.slots[index] != crate::isa::Slot::Address);
    let words = words.filter(|&index| matches!(inst.operands[index], Operand::Vgpr(_)));
    let words = words.map(|index| inst.dwords(index, cpu.wave())).max().unwrap_or(1);
    let moving = CYCLES_FOR_A_WORD * f64::from(words) * f64::from(repeats);
    match row.format {
        Format::Smem => step.writes.push(PENDING_SCALAR),
        format if format.is_ds() => {
            step.writes.push(PENDING_SHARED);
            step.usage = smallvec![("shared memory", moving)];
        }
        format if format.is_vector_memory() && step.accesses_memory => {
            step.writes.push(if writes.is_empty() { PENDING_STORES } else { PENDING_LOADS });
            step.usage = smallvec![("cache lines", moving)];
        }
        _ if row.transcendental => step.usage = smallvec![("transcendentals", TRANSCENDENTAL_CYCLES)],
        _ => {}
    }
    step
}

/// A wait for only some accesses needs no entry here, since what follows it reads their results.
fn awaited(inst: &Inst, cpu: Cpu) -> Vec<Register> {
    let Some(&Operand::Const(bits)) = inst.sources().last() else { return Vec::new() };
    let counts: &[_] = match inst.op {
        s_waitcnt => {
            let WaitCount { vm, lgkm } = WaitCount::from_bits(bits, cpu);
            &[(PENDING_LOADS, vm), (PENDING_SHARED, lgkm), (PENDING_SCALAR, lgkm)]
        }
        s_waitcnt_vscnt | s_wait_storecnt => &[(PENDING_STORES, bits)],
        s_wait_loadcnt => &[(PENDING_LOADS, bits)],
        s_wait_dscnt => &[(PENDING_SHARED, bits)],
        s_wait_kmcnt => &[(PENDING_SCALAR, bits)],
        s_wait_loadcnt_dscnt => &[(PENDING_LOADS, bits >> 8), (PENDING_SHARED, bits & 0xff)],
        s_wait_storecnt_dscnt => &[(PENDING_STORES, bits >> 8), (PENDING_SHARED, bits & 0xff)],
        _ => &[],
    };
    counts.iter().filter(|&&(_, count)| count == 0).map(|&(pending, _)| pending).collect()
}

fn transfer(issue: &[Inst]) -> Option<Transfer> {
    let [inst] = issue else { return None };
    let register = |index: usize| Registers::of(inst.operands[index], 1).numbers().next();
    Some(match (inst.op, inst.mods.spill_slot.map(|slot| slot.get().into())) {
        (scratch_store_b32 | v_writelane_b32, Some(slot)) => Transfer::Spill { from: register(1)?, slot },
        (_, Some(slot)) => Transfer::Reload { slot, to: register(0)? },
        (v_mov_b32 | s_mov_b32 | v_readfirstlane_b32, None) => {
            Transfer::Copy { from: register(1)?, to: register(0)? }
        }
        _ => return None,
    })
}
