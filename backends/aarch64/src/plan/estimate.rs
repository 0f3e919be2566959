//! Estimates of the registers and the time that a body needs, before any code exists.

use cranelift_entity::EntitySet;
use pisac_ir::BinaryOp::{SDiv, SRem, UDiv, URem};
use pisac_ir::analysis::Flow;
use pisac_ir::{Arith, Block, FloatOp, Inst, InstData, Op, Type, Value, sized_map};

use super::body::{Access, Body};
use super::quads::Quads;
use super::strategy::Choice;
use crate::costs::{Cost, Costs};

/// What is left of the 32 vector registers for values that vary.
pub const VECTOR_REGISTERS: usize = 26;
/// What is left of the scalar registers for them.
const SCALAR_REGISTERS: usize = 22;
/// How often a loop is taken to repeat, and how deep a nest is believed.
const ASSUMED_TRIPS: Cost = 8;
const MAX_LOOP_DEPTH: u32 = 4;

pub fn is_arithmetic(inst: &InstData) -> bool {
    matches!(inst.op, Op::Arith(_) | Op::Packed(_))
}

/// Roughly how many registers one strip needs at once.
#[derive(Clone, Copy)]
pub struct Pressure {
    /// Between sequences of arithmetic, which each strip can finish before the next starts.
    held: usize,
    peak: usize,
}

impl Pressure {
    pub fn of_vectors(body: &Body) -> Self {
        Self::measure(body, |ty| if ty == Type::I64 { 2 } else { 1 })
    }

    fn measure(body: &Body, registers_for: impl Fn(Type) -> usize) -> Self {
        let func = &body.func;
        let registers = |value: Value| match func.ty(value) {
            ty if ty != Type::Pred && body.is_varying(value) => registers_for(ty),
            _ => 0,
        };
        let mut is_live = EntitySet::<Value>::with_capacity(func.values.len());
        let mut live = 0;
        let mut pressure = Self { held: 1, peak: 1 };
        let mut step = |defined: &[Value], read: &mut dyn Iterator<Item = Value>, is_arithmetic: bool| {
            let after = live;
            live -= defined
                .iter()
                .filter(|&&value| is_live.remove(value))
                .map(|&value| registers(value))
                .sum::<usize>();
            live += read.filter(|&value| is_live.insert(value)).map(registers).sum::<usize>();
            pressure.peak = pressure.peak.max(live);
            if !is_arithmetic {
                pressure.held = pressure.held.max(live).max(after);
            }
        };
        for data in func.layout.iter().rev().map(|&block| &func[block]) {
            step(&[], &mut data.terminator.uses(), false);
            for &inst in data.insts.iter().rev().filter(|&&inst| body.runs(inst)) {
                step(&func[inst].results, &mut body.reads(inst), is_arithmetic(&func[inst]));
            }
            step(&data.params, &mut std::iter::empty(), false);
        }
        pressure
    }

    /// With this many `strips`, of which a `batch` does its arithmetic in step.
    pub fn registers(self, strips: usize, batch: usize) -> usize {
        strips * self.held + batch * self.peak.saturating_sub(self.held)
    }

    /// The most of these strips that can do their arithmetic in step.
    pub fn batch(self, strips: usize) -> usize {
        let fits = |&batch: &usize| self.registers(strips, batch) <= VECTOR_REGISTERS;
        [8, 4, 2].map(|batch| strips.min(batch)).into_iter().find(fits).unwrap_or(1)
    }

    /// What spills add to each operation, if a load and a store cost `round_trip`.
    fn spill_cost(self, available: usize, round_trip: Cost) -> Cost {
        round_trip * self.peak.saturating_sub(available) as Cost / self.peak as Cost
    }
}

/// The instructions that each strip has its own copy of.
pub fn size(body: &Body) -> usize {
    let is_copied = |&inst: &Inst| {
        body.runs(inst) && body.func[inst].results.iter().all(|&result| body.is_varying(result))
    };
    body.func.live_insts().filter(is_copied).count()
}

/// The most of those instructions that each wait for the one before.
pub fn longest_chain(body: &Body) -> usize {
    let func = &body.func;
    let mut lengths = sized_map::<Value, usize>(func.values.len());
    let mut longest = 0;
    for inst in func.live_insts().filter(|&inst| body.runs(inst)) {
        let length = 1 + body.reads(inst).map(|value| lengths[value]).max().unwrap_or(0);
        for &result in func[inst].results.iter().filter(|&&result| body.is_varying(result)) {
            lengths[result] = length;
            longest = longest.max(length);
        }
    }
    longest
}

/// Roughly how many masks the divergent loops carry in all. Lanes that leave several loops at once, as those
/// of an irreducible graph do, wait in a mask that each of the loops carries.
pub fn carried_masks(body: &Body) -> u32 {
    let Flow { cfg, loops, .. } = &body.flow;
    let loops_left = |from: Block| {
        cfg.successors(from).iter().map(|&to| loops.depth(from).saturating_sub(loops.depth(to))).sum::<u32>()
    };
    body.func.layout.iter().copied().filter(|&block| body.is_in_divergent_loop(block)).map(loops_left).sum()
}

/// The cost of one strip, of so many side by side.
pub fn strip_cost(body: &Body, costs: &Costs, pressure: Pressure, strips: usize, choices: &[Choice]) -> Cost {
    let func = &body.func;
    let spills = pressure.spill_cost(VECTOR_REGISTERS, costs.vector_load + costs.vector_store);
    let of_inst = |inst: Inst| {
        let data = &func[inst];
        let is_wide = data.args.iter().chain(&data.results).any(|&value| func.ty(value) == Type::I64);
        let registers = if is_wide { 2 } else { 1 };
        match (body.access_index(inst), data.results.first()) {
            (Some(index), _) => choices[index].cost,
            (_, Some(&result)) if body.lanes.is_in_prologue(result) => 0,
            (_, Some(&result)) if !body.is_varying(result) => costs.scalar_op / strips as Cost,
            _ if divides(data.op) => registers * costs.vector_divide,
            _ => registers * (costs.vector_op + spills),
        }
    };
    weighted(body, of_inst, |block, cost| {
        let masks = if body.uniformity.is_divergent_branch(block) { costs.mask_op } else { 0 };
        // A third of the lanes are taken to have left such a loop.
        if body.is_in_divergent_loop(block) { (cost + masks) * 3 / 2 } else { cost + masks }
    })
}

/// The cost of one work-item, if the body were run on scalars.
pub fn scalar_cost(body: &Body, costs: &Costs) -> Cost {
    /// Stepping the loop over work-items, and testing it.
    const LOOP_OPS: Cost = 2;
    let func = &body.func;
    let quads = Quads::find(func);
    let round_trip = costs.scalar_load + costs.scalar_store;
    let spills = Pressure::measure(body, |_| 1).spill_cost(SCALAR_REGISTERS, round_trip);
    let of_inst = |inst: Inst| {
        let data = &func[inst];
        // The index of a gather is counted with its instructions, and a line is not.
        let steps_pointer =
            body.access_index(inst).is_some_and(|index| starts_line(&body.accesses[..=index]));
        let addressing = if steps_pointer { costs.scalar_op } else { 0 };
        match data.op {
            Op::Load(_) => addressing + quads.moves(data.elements()) as Cost * costs.scalar_load,
            Op::Store(_) => addressing + quads.moves(data.elements()) as Cost * costs.scalar_store,
            _ if data.results.iter().any(|&result| quads.is_follower(result)) => 0,
            _ if data.results.iter().all(|&result| body.lanes.is_in_prologue(result)) => 0,
            // Floats are always computed by vector instructions.
            Op::Arith(Arith::Float(FloatOp::Add | FloatOp::Sub | FloatOp::Mul | FloatOp::Fma, _)) => {
                costs.short_float_op
            }
            op @ Op::Arith(Arith::Float(..)) => {
                if divides(op) {
                    costs.vector_divide
                } else {
                    costs.vector_op
                }
            }
            Op::Arith(Arith::FloatCompare(..) | Arith::FloatToInt(..) | Arith::IntToFloat(..)) => {
                costs.mask_op
            }
            op if divides(op) => costs.scalar_divide,
            _ => costs.scalar_op + spills,
        }
    };
    // A branch that differs between work-items is often mispredicted.
    let branch = |block| if body.uniformity.is_divergent_branch(block) { costs.mask_op / 2 } else { 0 };
    LOOP_OPS * costs.scalar_op + weighted(body, of_inst, |block, cost| cost + branch(block))
}

/// Whether the last of `accesses` has a stride, and is no mere offset from the one before it.
fn starts_line(accesses: &[Access]) -> bool {
    let mut lines = accesses.iter().rev().map(|access| (access.address.stride(), &access.address.parts));
    lines.next().is_some_and(|line| line.0.is_some() && lines.next() != Some(line))
}

fn divides(op: Op) -> bool {
    matches!(
        op,
        Op::Arith(Arith::Binary(SDiv | SRem | UDiv | URem) | Arith::Float(FloatOp::Div | FloatOp::Sqrt, _))
    )
}

/// Adds up the blocks, each as often as it is taken to run. `of_block` adjusts the sum of its instructions.
fn weighted(body: &Body, of_inst: impl Fn(Inst) -> Cost, of_block: impl Fn(Block, Cost) -> Cost) -> Cost {
    let each = |&block: &Block| {
        let insts = body.func[block].insts.iter().copied().filter(|&inst| body.runs(inst));
        of_block(block, insts.map(&of_inst).sum())
            * ASSUMED_TRIPS.pow(body.flow.loops.depth(block).min(MAX_LOOP_DEPTH))
    };
    body.func.layout.iter().map(each).sum()
}
