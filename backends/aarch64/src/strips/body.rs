//! A skeleton or a region, with all that lowering needs to know about it.

use std::cell::OnceCell;

use pisac_backend::wave::WavePlan;
use pisac_ir::analysis::{Cfg, Flow, Uniformity, Uses};
use pisac_ir::{Function, Op, Terminator, Value, passes};

use super::cost::Pressure;
use super::shapes::{Mode, Shapes};
use crate::split::{has_effects, idle_blocks};

pub struct Body {
    pub func: Function,
    pub flow: Flow,
    pub shapes: Shapes,
    pub uniformity: Uniformity,
    pub pressure: Pressure,
    pub plan: WavePlan,
    /// A run has nothing to do unless each of these settled predicates has this value.
    pub guards: Vec<(Value, bool)>,
    uses: OnceCell<Uses>,
}

impl Body {
    pub fn skeleton(func: Function) -> Self {
        Self::complete(func, Shapes::default(), Vec::new())
    }

    pub fn region(mut func: Function, mode: Mode) -> Self {
        let shapes = Shapes::settle(&func, mode);
        let guards = take_guards(&mut func, &shapes);
        Self::complete(func, shapes, guards)
    }

    fn complete(func: Function, mut shapes: Shapes, guards: Vec<(Value, bool)>) -> Self {
        let flow = Flow::compute(&func);
        let uniformity = shapes.complete(&func, &flow);
        let (plan, pressure) = (WavePlan::compute(&flow, &uniformity), Pressure::measure(&func, &shapes));
        Self { func, flow, shapes, uniformity, pressure, plan, guards, uses: OnceCell::new() }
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
}

/// Removes the first branches of a region, as long as they decide for a whole run whether it has work.
fn take_guards(func: &mut Function, shapes: &Shapes) -> Vec<(Value, bool)> {
    let mut guards = Vec::new();
    if func.layout.len() == 1 {
        return guards;
    }
    let cfg = Cfg::compute(func);
    let idle = idle_blocks(func);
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
