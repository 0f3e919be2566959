//! A skeleton or a region, with all that lowering needs to know about it.

use std::cell::OnceCell;

use cranelift_entity::EntitySet;
use pisac_backend::wave::WavePlan;
use pisac_ir::analysis::{Cfg, Flow, Uniformity, Uses};
use pisac_ir::{Arith, Axis, Condition, Function, Op, Special, Terminator, Value, passes};

use super::cost::Pressure;
use super::fields::join_fields;
use super::shapes::{Mode, Shapes};
use crate::split::{Intrinsic, has_effects, idle_blocks};

pub struct Body {
    pub func: Function,
    pub flow: Flow,
    pub shapes: Shapes,
    pub uniformity: Uniformity,
    pub pressure: Pressure,
    pub plan: WavePlan,
    /// A run has nothing to do unless each of these settled predicates has this value.
    pub guards: Vec<(Value, bool)>,
    pub prefix: Option<Prefix>,
    /// The number of loads and stores.
    pub accesses: usize,
    uses: OnceCell<Uses>,
}

/// The number of work-items at the start of each row that have anything to do.
#[derive(Clone, Copy)]
pub enum Prefix {
    /// At least one.
    Const(u64),
    Import(usize),
}

impl Body {
    pub fn skeleton(func: Function) -> Self {
        Self::complete(func, Shapes::default(), Vec::new())
    }

    pub fn region(mut func: Function, mode: Mode) -> Self {
        let mut shapes = Shapes::settle(&func, mode);
        if join_fields(&mut func, &shapes) {
            shapes = Shapes::settle(&func, mode);
        }
        let guards = take_guards(&mut func, &shapes);
        Self::complete(func, shapes, guards)
    }

    fn complete(func: Function, mut shapes: Shapes, guards: Vec<(Value, bool)>) -> Self {
        let flow = Flow::compute(&func);
        let uniformity = shapes.complete(&func, &flow);
        let (plan, pressure) = (WavePlan::compute(&flow, &uniformity), Pressure::measure(&func, &shapes));
        let accesses =
            func.live_insts().filter(|&inst| matches!(func[inst].op, Op::Load(_) | Op::Store(_))).count();
        Self {
            accesses,
            func,
            flow,
            shapes,
            uniformity,
            pressure,
            plan,
            guards,
            prefix: None,
            uses: OnceCell::new(),
        }
    }

    /// Replaces a guard such as `localid.x < n`, and its limit, by a prefix.
    pub fn with_prefix(mut self) -> Self {
        let func = &self.func;
        let as_prefix = |(index, &(guard, holds)): (usize, &(Value, bool))| {
            let (Arith::Compare(condition), &[id, bound]) = func.as_arith(guard)? else { return None };
            let prefix = match (if holds { condition } else { condition.inverse() }, func.as_const(bound)) {
                _ if func.producer(id)?.op != Op::Special(Special::LocalId(Axis::X)) => return None,
                (Condition::Eq, Some(0)) => Prefix::Const(1),
                (Condition::ULt | Condition::SLt, Some(end @ 1..0x8000_0000)) => Prefix::Const(end),
                (Condition::ULt, None) => match Intrinsic::of(func.producer(bound)?.op)? {
                    Intrinsic::Import(import) => Prefix::Import(import as usize),
                    _ => return None,
                },
                _ => return None,
            };
            Some((index, prefix))
        };
        if let Some((index, prefix)) = self.guards.iter().enumerate().find_map(as_prefix) {
            let (guard, _) = self.guards.remove(index);
            self.shapes.limits.retain(|proviso| proviso.result != guard);
            self.prefix = Some(prefix);
        }
        self
    }

    /// The guards, and the settled values that they are computed from.
    pub fn guarding_values(&self) -> EntitySet<Value> {
        let mut values = EntitySet::new();
        values.extend(self.guards.iter().map(|&(guard, _)| guard));
        for data in self.shapes.settled_insts.iter().rev().map(|&inst| &self.func[inst]) {
            if values.contains(data.results[0]) {
                values.extend(data.args.iter().copied());
            }
        }
        values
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
