//! Describes finished code for [estimates](pisac_backend::estimate).
//!
//! Latencies and costs are the processor's own. Which units take which instructions follows LLVM's model of
//! the Neoverse V2, and is taken to hold for the other cores too.

use pisac_backend::estimate::{Core, Flow, Register, Routine, Step, Transfer};
use pisac_ir::SUBGROUP_SIZE;
use smallvec::{SmallVec, smallvec};

use super::program::Placed;
use crate::code::Item;
use crate::costs::{CYCLE, Cost, Costs};
use crate::cpu::Processor;
use crate::isa::Opcode::{self, *};
use crate::isa::{Class, Inst, Reg, Role, Size, Traits, Work};
use crate::note::Note;

/// How many work-items a kernel's set-up code is taken to serve.
const WORK_ITEMS_OF_SET_UP: u32 = 128;
const FLAGS: Register = 3 << 6;
/// How much later than its factors a multiply-add needs its accumulator.
const ACCUMULATOR_GRACE: u32 = 2;

const SCALAR: &str = "scalar units";
const VECTOR: &str = "vector units";
/// Half of the vector units multiply integers, convert and divide.
const MULTIPLIERS: &str = "vector multiply and convert";
/// The other half shift.
const SHIFTERS: &str = "vector shifts";
/// The first half also take the data of stores, and one of them compares.
const STORES: &str = "stores";
const COMPARISONS: &str = "vector comparisons";
/// One scalar unit also works on predicates, and moves values into vectors.
const PREDICATES: &str = "predicates and transfers";
const LOADS: &str = "loads";
const DIVISION: &str = "division and square root";

pub fn routine(placed: &Placed, is_kernel: bool) -> Routine {
    let processor = placed.encoded.cpu.processor();
    let code = &placed.encoded.code;
    let positions = code.label_positions(|item| item.inst().is_some().into());
    let mut steps: Vec<Step> = Vec::with_capacity(placed.encoded.words.len());
    let mut locs = placed.locs();
    let mut heading = None;
    let mut is_cold = false;
    let mut last = None;
    for item in &code.items {
        match *item {
            Item::Note(Note::Cold) => is_cold = true,
            Item::Note(Note::Slot(slot)) => {
                let (step, inst) = steps.last_mut().zip(last).expect("the note follows its instruction");
                step.transfer = Some(slot_transfer(inst, slot));
            }
            Item::Note(note) => heading = note.heading(processor.lanes()).or(heading),
            _ => {}
        }
        let Some(inst) = item.inst() else { continue };
        let flow = match *item {
            Item::Branch(_, label) => {
                let target = positions[label].expect("every label is placed") as usize;
                if inst.op == B { Flow::Jump(target) } else { Flow::Branch(target) }
            }
            _ if matches!(inst.op, B | Ret) => Flow::Leave,
            _ => Flow::Next,
        };
        let loc = locs.next().unwrap_or_default();
        let offset = 4 * steps.len() as u32;
        steps.push(Step { loc, offset, flow, heading: heading.take(), is_cold, ..step(inst, processor) });
        last = Some(inst);
    }
    Routine {
        symbol: placed.name.to_string(),
        loc: placed.loc,
        steps,
        bytes: placed.bytes() as u32,
        core: Core::OutOfOrder { width: processor.costs.dispatch_width, window: processor.costs.window },
        work_items: if is_kernel { WORK_ITEMS_OF_SET_UP } else { SUBGROUP_SIZE },
    }
}

fn number(reg: Reg) -> Register {
    (reg.class() as Register) << 6 | reg.index() as Register
}

fn slot_transfer(inst: &Inst, slot: u32) -> Transfer {
    let reg = inst.regs()[0];
    let slot = slot << 2 | reg.class() as u32;
    match inst.op.is(Traits::STORES) {
        true => Transfer::Spill { from: number(reg), slot },
        false => Transfer::Reload { slot, to: number(reg) },
    }
}

fn step(inst: &Inst, processor: Processor) -> Step {
    let op = inst.op;
    let real = |reg: &Reg| *reg != Reg::ZR;
    let roles = || inst.regs().iter().zip(inst.fields()).map(|(&reg, field)| (reg, field.role));
    let uses = roles().filter_map(|(reg, role)| (role != Role::Def).then_some(reg));
    let reads = uses.filter(real).map(number).chain(op.is(Traits::READS_FLAGS).then_some(FLAGS));
    let writes = inst.defs().filter(real).map(number).chain(op.is(Traits::SETS_FLAGS).then_some(FLAGS));
    let accumulator = roles().find(|&(_, role)| role == Role::Tied);
    let is_accumulating =
        matches!(op, VFmla | ZFmlaM | ZFmlsM | ZFnmlaM | ZFnmlsM | ZSdot | ZUdot | ZUsdot | ZUmlalb);
    let (slots, usage) = usage(inst, processor.costs);
    Step {
        reads: reads.collect(),
        writes: writes.collect(),
        late_read: accumulator.filter(|_| is_accumulating).map(|(reg, _)| (number(reg), ACCUMULATOR_GRACE)),
        // A scalar copy only renames a register.
        latency: if op == Mov { 0 } else { (processor.latency)(op.row().work) },
        slots,
        usage: usage.into_iter().map(|(unit, cost)| (unit, cost as f64 / CYCLE as f64)).collect(),
        accesses_memory: op.is(Traits::LOADS) || op.is(Traits::STORES),
        transfer: matches!(op, Mov | ZMov | ZMovprfx | PMov)
            .then(|| Transfer::Copy { from: number(inst.regs()[1]), to: number(inst.regs()[0]) }),
        ..Step::default()
    }
}

/// The micro-operations, and what they occupy.
fn usage(inst: &Inst, costs: &Costs) -> (u32, SmallVec<[(&'static str, Cost); 3]>) {
    let has_vector = inst.regs().iter().any(|reg| reg.class() == Class::Z);
    let has_vector_offsets = inst.regs().last().is_some_and(|reg| reg.class() == Class::Z);
    let is_wide = inst.size == Size::D;
    let vector = |count: Cost| (VECTOR, count * costs.vector_op);
    let half = |units, count: Cost| (units, 2 * count * costs.vector_op);
    let in_vector_ops = |cost: Cost| (cost / costs.vector_op) as u32;
    match inst.op.row().work {
        Work::Control => (1, smallvec![]),
        Work::Alu => (1, smallvec![(SCALAR, costs.scalar_op * 2 / 3)]),
        Work::Multiply if matches!(inst.op, Madd | Msub) => (1, smallvec![(PREDICATES, costs.mask_op)]),
        Work::Multiply => (1, smallvec![(SCALAR, costs.scalar_op)]),
        Work::Divide if !has_vector => (1, smallvec![(DIVISION, costs.scalar_divide)]),
        Work::Divide => (1, smallvec![(DIVISION, costs.vector_divide)]),
        Work::FloatDivide => {
            (1, smallvec![(DIVISION, costs.float_divide), (MULTIPLIERS, costs.float_divide)])
        }
        Work::Load => (1, smallvec![(LOADS, costs.scalar_load)]),
        Work::VectorLoad => (1, smallvec![(LOADS, costs.vector_load)]),
        Work::GatherLoad => {
            let is_scaled = matches!(inst.op, GatherUxtwScaled | GatherSxtwScaled);
            let cost =
                if is_scaled { costs.scaled_gather } else { costs.gather } / if is_wide { 2 } else { 1 };
            (1 + in_vector_ops(cost), smallvec![(LOADS, costs.vector_load), (VECTOR, cost)])
        }
        Work::Store if has_vector_offsets => {
            let cost = costs.scatter / if is_wide { 2 } else { 1 };
            (in_vector_ops(cost), smallvec![(STORES, cost), (LOADS, cost * 2 / 3), (VECTOR, cost / 2)])
        }
        Work::Store if inst.op == QStp => {
            (3, smallvec![(STORES, 2 * costs.vector_store), (LOADS, costs.scalar_load), vector(2)])
        }
        Work::Store if has_vector => {
            (2, smallvec![(STORES, costs.vector_store), (LOADS, costs.scalar_load), vector(1)])
        }
        Work::Store => (2, smallvec![(STORES, costs.scalar_store), (LOADS, costs.scalar_load)]),
        Work::Transfer if inst.op == FmovToInt => (2, smallvec![(COMPARISONS, costs.mask_op), vector(2)]),
        Work::Transfer => (1, smallvec![(PREDICATES, costs.mask_op)]),
        Work::Mask if inst.op.is(Traits::SETS_FLAGS) && inst.op != Ptest => {
            (2, smallvec![(PREDICATES, costs.mask_op)])
        }
        Work::Mask if matches!(inst.op, PMov | PNot | PAnd | POrr | PEor | PSel) => {
            (1, smallvec![(PREDICATES, costs.mask_op)])
        }
        Work::Mask => (1, smallvec![(SCALAR, costs.scalar_op)]),
        Work::Compare if inst.op.is(Traits::SETS_FLAGS) => {
            (2, smallvec![(COMPARISONS, costs.mask_op), (PREDICATES, costs.mask_op), vector(1)])
        }
        Work::Compare => (1, smallvec![(COMPARISONS, costs.mask_op), half(MULTIPLIERS, 1), vector(1)]),
        Work::Reduce => (2, smallvec![half(SHIFTERS, 2), vector(2)]),
        Work::VectorMultiply if matches!(inst.op, ZSdot | ZUdot | ZUsdot) => (1, smallvec![vector(1)]),
        Work::VectorMultiply if is_wide || inst.regs().len() > 4 => {
            (1, smallvec![half(MULTIPLIERS, 2), vector(2)])
        }
        Work::VectorMultiply => (1, smallvec![half(MULTIPLIERS, 1), vector(1)]),
        Work::Convert => (2, smallvec![half(MULTIPLIERS, 2), vector(2)]),
        Work::VectorAlu if matches!(inst.op, ZXar | ZEor3) => {
            (1, smallvec![(COMPARISONS, costs.mask_op), vector(1)])
        }
        Work::VectorAlu if shifts(inst.op) => (1, smallvec![half(SHIFTERS, 1), vector(1)]),
        _ if matches!(inst.op, VFadd | VFsub | VFmul | VFmla) => {
            (1, smallvec![(VECTOR, costs.short_float_op)])
        }
        Work::VectorAlu | Work::FloatAdd | Work::FloatMultiply | Work::FloatFused => {
            (1, smallvec![vector(1)])
        }
    }
}

fn shifts(op: Opcode) -> bool {
    matches!(
        op,
        ZLslImm | ZLsrImm | ZAsrImm | ZUsra | ZSsra | ZLslM | ZLsrM | ZAsrM | ZLslrM | ZLsrrM | ZAsrrM
    )
}
