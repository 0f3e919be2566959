//! A skeleton or a region, with all that lowering needs to know about it.

use std::cell::OnceCell;

use cranelift_entity::{EntitySet, SecondaryMap};
use pisac_backend::wave::WavePlan;
use pisac_ir::analysis::{Cfg, Flow, Uniformity, Uses};
use pisac_ir::{Block, Function, Op, Space, Terminator, Type, Value, passes};

use super::MAX_STRIPS;
use super::shapes::{Shape, Shapes};
use crate::split::{Intrinsic, has_effects};

pub struct Body {
    pub func: Function,
    pub flow: Flow,
    pub shapes: Shapes,
    pub uniformity: Uniformity,
    pub plan: WavePlan,
    /// A run has nothing to do unless each of these settled predicates has this value.
    pub guards: Vec<(Value, bool)>,
    uses: OnceCell<Uses>,
}

impl Body {
    pub fn skeleton(func: Function) -> Self {
        Self::complete(func, Shapes::default(), Vec::new())
    }

    pub fn region(mut func: Function, is_blind: bool) -> Self {
        let shapes = Shapes::settle(&func, is_blind);
        let guards = take_guards(&mut func, &shapes);
        Self::complete(func, shapes, guards)
    }

    fn complete(func: Function, mut shapes: Shapes, guards: Vec<(Value, bool)>) -> Self {
        let flow = Flow::compute(&func);
        let uniformity = shapes.complete(&func, &flow);
        Self {
            plan: WavePlan::compute(&flow, &uniformity),
            func,
            flow,
            shapes,
            uniformity,
            guards,
            uses: OnceCell::new(),
        }
    }

    pub fn has(&self, test: impl Fn(Op) -> bool) -> bool {
        self.func.live_insts().any(|inst| test(self.func[inst].op))
    }

    pub fn is_read(&self, value: Value) -> bool {
        !self.uses.get_or_init(|| Uses::compute(&self.func)).users(value).is_empty()
    }

    pub fn returns(&self) -> bool {
        self.func.layout.last().is_some_and(|&last| self.flow.cfg.successors(last).is_empty())
    }

    /// How many strips the main loop runs side by side; with one there is no main loop.
    ///
    /// More strips spread the scalar work and hide the latency of inner loops. Iterations of a long
    /// body without loops overlap well enough in the processor.
    pub fn interleaving(&self) -> usize {
        const VECTOR_REGISTERS: usize = 26;
        let func = &self.func;
        let is_varying = |&value: &Value| self.shapes[value] == Shape::Varying;
        let size = func.live_insts().filter(|&inst| func[inst].results.iter().all(is_varying)).count();
        let branches =
            func.layout.iter().filter(|&&block| self.uniformity.is_divergent_branch(block)).count();
        let budget = if self.flow.loops.is_empty() { 160 } else { 640 };
        if self.has(|op| {
            matches!(op, Op::Atomic(atomic) if atomic.space != Space::Shared)
                || Intrinsic::of(op) == Some(Intrinsic::First)
        }) || branches > 6
        {
            return 1;
        }
        let most = if branches > 2 { 2 } else { MAX_STRIPS };
        let fitting = (budget / size.max(1)).min(VECTOR_REGISTERS / self.pressure().max(1));
        1 << fitting.clamp(1, most).ilog2()
    }

    /// Roughly the most vector registers that one strip needs at once.
    fn pressure(&self) -> usize {
        let func = &self.func;
        let registers = |value: Value| match func.ty(value) {
            _ if self.shapes[value] != Shape::Varying => 0,
            Type::Pred => 0,
            ty => 1 + usize::from(ty == Type::I64),
        };
        let mut is_live = SecondaryMap::<Value, bool>::with_capacity(func.values.len());
        let (mut live, mut most) = (0, 0);
        let mut step = |defined: &[Value], read: &mut dyn Iterator<Item = Value>| {
            for &value in defined {
                live -= usize::from(std::mem::take(&mut is_live[value])) * registers(value);
            }
            for value in read {
                live += usize::from(!std::mem::replace(&mut is_live[value], true)) * registers(value);
            }
            most = most.max(live);
        };
        for data in func.layout.iter().rev().map(|&block| &func[block]) {
            step(&[], &mut data.terminator.uses());
            for inst in data.insts.iter().rev().map(|&inst| &func[inst]) {
                // An address is mostly scalar, whatever its shape.
                let skipped = usize::from(matches!(inst.op, Op::Load(_) | Op::Store(_)));
                step(&inst.results, &mut inst.args.iter().skip(skipped).copied());
            }
            step(&data.params, &mut std::iter::empty());
        }
        most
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

/// Removes the first branches of a region, as long as they decide for a whole run whether it has work.
fn take_guards(func: &mut Function, shapes: &Shapes) -> Vec<(Value, bool)> {
    let mut guards = Vec::new();
    if func.layout.len() == 1 {
        return guards;
    }
    let cfg = Cfg::compute(func);
    let idle: EntitySet<Block> = crate::split::idle_blocks(func);
    let mut block = func.entry();
    while cfg.predecessors(block).len() <= 1
        && !func[block].insts.iter().any(|&inst| has_effects(func[inst].op))
    {
        let onward = match &func[block].terminator {
            Terminator::Jump(edge) => edge.clone(),
            Terminator::Branch(condition, edges) if shapes.is_settled(*condition) => {
                let Some(leaving) = edges.iter().position(|edge| idle.contains(edge.target)) else { break };
                guards.push((*condition, leaving == 1));
                edges[1 - leaving].clone()
            }
            _ => break,
        };
        let next = onward.target;
        func[block].terminator = Terminator::Jump(onward);
        block = next;
    }
    if !guards.is_empty() {
        passes::restore_order(func);
    }
    guards
}
