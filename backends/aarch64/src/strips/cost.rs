//! Estimates from which the form of a region's code is chosen.

use cranelift_entity::SecondaryMap;
use pisac_ir::{Arith, Block, Function, InstData, Op, Space, Type, Value};

use super::body::{Body, Prefix};
use super::shapes::{Shape, Shapes};
use super::whole::LANES;
use crate::split::{Intrinsic, has_effects};

/// What is left of the 32 for values that vary.
const VECTOR_REGISTERS: usize = 26;
const MAX_INTERLEAVING: usize = 4;

/// Roughly how many vector registers one strip needs at once.
#[derive(Clone, Copy, Default)]
pub struct Pressure {
    /// Between stretches of arithmetic, which each strip can finish before the next starts.
    held: usize,
    peak: usize,
}

impl Pressure {
    pub fn measure(func: &Function, shapes: &Shapes) -> Self {
        let registers = |value: Value| match func.ty(value) {
            _ if shapes[value] != Shape::Varying => 0,
            Type::Pred => 0,
            ty => 1 + usize::from(ty == Type::I64),
        };
        let mut is_live = SecondaryMap::<Value, bool>::with_capacity(func.values.len());
        let (mut live, mut pressure) = (0, Self { held: 1, peak: 1 });
        let mut step = |defined: &[Value], read: &mut dyn Iterator<Item = Value>, is_arithmetic: bool| {
            let after = live;
            let is_needed = !is_arithmetic || defined.iter().any(|&value| is_live[value]);
            for &value in defined {
                live -= usize::from(std::mem::take(&mut is_live[value])) * registers(value);
            }
            for value in read.filter(|_| is_needed) {
                live += usize::from(!std::mem::replace(&mut is_live[value], true)) * registers(value);
            }
            pressure.peak = pressure.peak.max(live);
            pressure.held = pressure.held.max(if is_arithmetic { 0 } else { live.max(after) });
        };
        for data in func.layout.iter().rev().map(|&block| &func[block]) {
            step(&[], &mut data.terminator.uses(), false);
            for inst in data.insts.iter().rev().map(|&inst| &func[inst]) {
                // An address is mostly scalar, whatever its shape.
                let skipped = usize::from(matches!(inst.op, Op::Load(_) | Op::Store(_)));
                step(&inst.results, &mut inst.args.iter().skip(skipped).copied(), is_arithmetic(inst));
            }
            step(&data.params, &mut std::iter::empty(), false);
        }
        pressure
    }

    /// With this many `strips`, of which a `batch` does its arithmetic in step.
    fn registers(self, strips: usize, batch: usize) -> usize {
        strips * self.held + batch * self.peak.saturating_sub(self.held)
    }

    /// The most of these strips that can do their arithmetic in step.
    pub fn batch(self, strips: usize) -> usize {
        [8, 4, 2]
            .into_iter()
            .find(|&batch| self.registers(strips, batch.min(strips)) <= VECTOR_REGISTERS)
            .unwrap_or(1)
    }
}

pub fn is_arithmetic(inst: &InstData) -> bool {
    matches!(inst.op, Op::Arith(_) | Op::Packed(_))
}

impl Body {
    /// The instructions that each strip has its own copy of.
    fn size(&self) -> usize {
        let is_varying = |&value: &Value| self.shapes[value] == Shape::Varying;
        self.func.live_insts().filter(|&inst| self.func[inst].results.iter().all(is_varying)).count()
    }

    pub fn divergent_branches(&self) -> usize {
        self.func.layout.iter().filter(|&&block| self.uniformity.is_divergent_branch(block)).count()
    }

    fn is_in_divergent_loop(&self, block: Block) -> bool {
        self.flow.loops.innermost(block).is_some_and(|this| self.uniformity.is_divergent_loop(this))
    }

    /// How many strips the main loop runs side by side; with one there is no main loop.
    ///
    /// More strips spread the scalar work and hide the latency of inner loops. Iterations of a long
    /// body without loops overlap well enough in the processor.
    pub fn interleaving(&self) -> usize {
        let is_serial = |op: Op| {
            matches!(op, Op::Atomic(atomic) if atomic.space != Space::Shared)
                || Intrinsic::of(op) == Some(Intrinsic::First)
        };
        let most = match self.divergent_branches() {
            _ if self.has(is_serial) => 1,
            0..=3 => MAX_INTERLEAVING,
            4..=6 => 2,
            _ => 1,
        };
        let filled = match self.prefix {
            Some(Prefix::Const(lanes)) => lanes as usize / LANES as usize,
            _ => usize::MAX,
        };
        let most = most.min(filled);
        let (size, budget) = (self.size(), if self.flow.loops.is_empty() { 160 } else { 640 });
        let fits = |&strips: &usize| {
            strips <= most
                && strips * size <= budget
                && self.pressure.registers(strips, 1) <= VECTOR_REGISTERS
        };
        [MAX_INTERLEAVING, 2].into_iter().find(fits).unwrap_or(1)
    }

    /// Whether so many strips at once beat a loop. A few spills cost less than arrays between regions.
    pub fn fits_at_once(&self, strips: usize) -> bool {
        let has_divergent_loop = self.func.layout.iter().any(|&block| self.is_in_divergent_loop(block));
        let meets = self.has(|op| matches!(op, Op::Shuffle(..) | Op::Reduce(_)));
        strips * self.size() <= 2000
            && self.pressure.registers(strips, 1)
                <= if meets { 2 * VECTOR_REGISTERS } else { VECTOR_REGISTERS + 6 }
            && self.divergent_branches() <= 4
            && (strips <= MAX_INTERLEAVING || !has_divergent_loop)
    }

    /// Whether the region is mostly loops that gather, and that work-items leave at different times.
    /// A gather costs more for each lane than a scalar load, and there some of its lanes are idle.
    pub fn is_better_in_scalars(&self) -> bool {
        let func = &self.func;
        let (mut gathers, mut others) = (0, 0);
        for &block in func.layout.iter().filter(|&&block| self.flow.loops.innermost(block).is_some()) {
            for data in func[block].insts.iter().map(|&inst| &func[inst]) {
                match data.op {
                    Op::Load(_) | Op::Store(_)
                        if self.is_in_divergent_loop(block) && self.is_gathered(data.args[0]) =>
                    {
                        gathers += 1
                    }
                    Op::Arith(Arith::Float(..)) => others += 1,
                    _ => {
                        others += usize::from(data.results.iter().all(|&result| func.ty(result) != Type::I64))
                    }
                }
            }
        }
        gathers > 0 && 5 * gathers > 2 * others && !self.has(|op| matches!(op, Op::Atomic(_)))
    }

    /// Whether `address` varies by more than the widening of a linear index.
    fn is_gathered(&self, mut address: Value) -> bool {
        const MAX_DEPTH: usize = 8;
        for _ in 0..MAX_DEPTH {
            let is_varying = |&value: &Value| self.shapes[value] == Shape::Varying;
            let (true, Some((arith, args))) = (is_varying(&address), self.func.as_arith(address)) else {
                break;
            };
            match args.iter().copied().find(is_varying) {
                Some(part) => address = part,
                None => return !matches!(arith, Arith::Extend(_)),
            }
        }
        self.shapes[address] == Shape::Varying
    }

    /// Whether `block` must be skipped when no lane is active, or is too long to run in vain.
    pub fn needs_lanes(&self, block: Block) -> bool {
        const MAX_WASTE: usize = 12;
        let (func, data) = (&self.func, &self.func[block]);
        let is_uniform = |&value: &Value| self.shapes[value] == Shape::Uniform;
        let ignores_mask = |&inst: &pisac_ir::Inst| match func[inst].op {
            Op::Load(_) | Op::Store(_) => is_uniform(&func[inst].args[0]),
            op => {
                has_effects(op)
                    && !matches!(Intrinsic::of(op), Some(Intrinsic::Accumulate(_) | Intrinsic::First))
            }
        };
        !self.plan[block].can_run_empty()
            || data.insts.len() > MAX_WASTE
            || data.insts.iter().any(ignores_mask)
            || data.terminator.successors().any(|to| func[to].params.iter().any(is_uniform))
    }
}
