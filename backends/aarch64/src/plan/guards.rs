//! Finds the first branches of a region that decide, for a whole run, whether it has anything to do.

use pisac_ir::analysis::{Affine, Cfg, Lanes};
use pisac_ir::{Arith, Axis, Condition, Function, Intrinsic, Op, Sign, Special, Terminator, Value, passes};

use crate::regions::idle_blocks;

/// A run is idle unless a predicate of its prologue has this outcome.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    pub condition: Value,
    pub outcome: bool,
}

/// Only the work-items whose `%localid.x` is less than `import + offset` have anything to do.
#[derive(Clone, Copy, Debug)]
pub struct Prefix {
    pub import: Option<u32>,
    /// Positive, if there is no import.
    pub offset: u32,
    pub sign: Sign,
}

impl Prefix {
    pub fn as_const(self) -> Option<u32> {
        self.import.is_none().then_some(self.offset)
    }
}

/// Removes those branches.
pub fn take_guards(func: &mut Function, lanes: &Lanes) -> Vec<Guard> {
    let mut guards = Vec::new();
    if func.layout.len() == 1 {
        return guards;
    }
    let cfg = Cfg::compute(func);
    let idle = idle_blocks(func);
    let mut block = func.entry();
    while cfg.predecessors(block).len() <= 1
        && !func[block].insts.iter().any(|&inst| func[inst].op.has_effects())
    {
        let onward = match &func[block].terminator {
            Terminator::Jump(edge) => edge.clone(),
            &Terminator::Branch(condition, ref edges) if lanes.is_in_prologue(condition) => {
                let Some(leaving) = edges.iter().position(|edge| idle.contains(edge.target)) else { break };
                guards.push(Guard { condition, outcome: leaving == 1 });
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

impl Guard {
    pub fn as_prefix(self, affine: Affine) -> Option<Prefix> {
        let func = affine.func;
        let op = |value: Value| func.producer(value).map(|data| data.op);
        let (Arith::Compare(condition), &[a, b]) = func.as_arith(self.condition)? else { return None };
        let condition = if self.outcome { condition } else { condition.inverse() };
        let (condition, bound) =
            match [a, b].map(|side| op(side) == Some(Op::Special(Special::LocalId(Axis::X)))) {
                [true, _] => (condition, b),
                [_, true] => (condition.swapped(), a),
                _ => return None,
            };
        let bound = affine.sum(bound);
        let offset = bound.constant as u32;
        let sign = condition.sign().unwrap_or(Sign::Unsigned);
        let constant =
            |end: u32| (end.cast_signed() > 0).then_some(Prefix { import: None, offset: end, sign });
        match (condition, bound.as_const()) {
            (Condition::Eq, Some(0)) => constant(1),
            (Condition::ULt | Condition::SLt, Some(_)) => constant(offset),
            (Condition::ULe | Condition::SLe, Some(_)) => constant(offset.checked_add(1)?),
            (Condition::ULt | Condition::SLt, None) => {
                let value = bound.only_term().filter(|&value| func.ty(value) == bound.ty)?;
                let Op::Intrinsic(Intrinsic::Import(import)) = op(value)? else { return None };
                Some(Prefix { import: Some(import), offset, sign })
            }
            _ => None,
        }
    }
}
