//! Decides which assumptions about a run are worth making.
//!
//! An assumption turns gathers into contiguous accesses and masks into branches, but ends the run
//! wherever it stops holding. Each run costs its prologue again, and a short one never reaches its main loop.

use cranelift_entity::EntitySet;
use pisac_ir::analysis::{Affine, Assumed, Assumption, Lanes, Shape};
use pisac_ir::{Arith, Condition, Function, Intrinsic, Op, Sign, Value};

/// With at most [`MAX_FUSED_WIDTH`](crate::regions::MAX_FUSED_WIDTH) lanes, such a stride moves a value by
/// 2^30 at most.
pub const MAX_STRIDE: u64 = 1 << 12;
/// How far back a value is followed to see whether it comes from the ids alone.
const MAX_DEPTH: u32 = 6;

/// The runs that a body is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runs {
    /// Of any length. Cutting them shorter than this costs more than it saves.
    AtLeast(u32),
    /// Of exactly this many work-items. If an assumption fails among them, other code must run.
    Exactly(u32),
    /// With no assumption at all.
    Unassuming,
}

pub struct Policy<'a> {
    affine: Affine<'a>,
    runs: Runs,
    steering: EntitySet<Value>,
    has_loops: bool,
}

impl<'a> Policy<'a> {
    pub fn new(affine: Affine<'a>, runs: Runs) -> Self {
        Self {
            affine,
            runs,
            steering: steering_values(affine.func),
            has_loops: affine.func.has_backward_edge(),
        }
    }

    pub fn accepts(&self, lanes: &Lanes, assumed: &Assumed) -> bool {
        let func = self.affine.func;
        let (Runs::AtLeast(shortest) | Runs::Exactly(shortest)) = self.runs else { return false };
        let stride = match &assumed.assumption {
            &(Assumption::NoWrap { line, .. }
            | Assumption::SameOutcome { line, .. }
            | Assumption::NoCarry { line, .. }
            | Assumption::SameQuotient { line, .. }
            | Assumption::Unclamped { line, .. }) => lanes[line].stride(),
            Assumption::SameCrossing(test) => lanes.stride(self.affine, &test.counter.start),
            Assumption::NoWrapInLoop { counter, .. } => lanes.stride(self.affine, &counter.start),
        };
        let stride = stride.expect("an assumption is about a line").unsigned_abs();
        if stride > MAX_STRIDE {
            return false;
        }
        let span = u64::from(shortest) * stride;
        let steers = self.steering.contains(assumed.result);
        match assumed.assumption {
            Assumption::NoWrap { .. } | Assumption::NoWrapInLoop { .. } => steers,
            Assumption::NoCarry { bits, .. } => steers && 1 << bits >= span,
            Assumption::SameQuotient { divisor, .. } => match func.as_const(divisor) {
                Some(divisor) => steers && divisor >= span,
                // A division of vectors is dear enough to be worth avoiding for its own sake.
                None => true,
            },
            Assumption::SameOutcome { line, condition, bound } => {
                let is_below =
                    matches!(condition, Condition::ULt | Condition::UGe | Condition::SLt | Condition::SGe);
                let is_between_runs = is_below && func.as_const(bound).is_some_and(|bound| bound % span == 0);
                let may_guard_a_loop = self.has_loops && !func.is_immediate(bound);
                steers && (is_between_runs || may_guard_a_loop || !self.must_cover_ids(lanes, line))
            }
            Assumption::Unclamped { line, .. } => steers && !self.must_cover_ids(lanes, line),
            Assumption::SameCrossing(ref test) => {
                test.counter.step.as_const().is_none() || test.counter.step.offset().unsigned_abs() >= span
            }
        }
    }

    /// Whether a run cannot end early and `line` counts from the start of the work-group. A bound on such a
    /// line is there to be met, and would send every run to the other code.
    fn must_cover_ids(&self, lanes: &Lanes, line: Value) -> bool {
        matches!(self.runs, Runs::Exactly(_)) && self.is_from_ids(lanes, line, MAX_DEPTH)
    }

    fn is_from_ids(&self, lanes: &Lanes, value: Value, depth: u32) -> bool {
        let func = self.affine.func;
        let Some(data) = func.producer(value) else { return func.is_immediate(value) };
        lanes[value] != Shape::Uniform
            && depth > 0
            && data.args.iter().all(|&arg| self.is_from_ids(lanes, arg, depth - 1))
    }
}

/// Whether it depends on the arguments of a launch how often the assumption ends a run.
pub fn may_fail_often(func: &Function, assumption: &Assumption) -> bool {
    match *assumption {
        Assumption::NoWrap { .. } | Assumption::SameOutcome { .. } | Assumption::NoCarry { .. } => false,
        Assumption::SameQuotient { sign, divisor, .. } => sign == Sign::Signed || !func.is_immediate(divisor),
        Assumption::Unclamped { .. } | Assumption::SameCrossing(_) | Assumption::NoWrapInLoop { .. } => true,
    }
}

/// The values that addresses and branches are computed from, other than through the condition of a selection.
fn steering_values(func: &Function) -> EntitySet<Value> {
    let mut steering = EntitySet::with_capacity(func.values.len());
    for &block in func.layout.iter().rev() {
        steering.extend(func[block].terminator.operands().iter().copied());
        for edge in func[block].terminator.edges() {
            for (&arg, &param) in edge.args.iter().zip(&func[edge.target].params) {
                if steering.contains(param) {
                    steering.insert(arg);
                }
            }
        }
        for data in func[block].insts.iter().rev().map(|&inst| &func[inst]) {
            match data.op {
                Op::Load(_) | Op::Store(_) | Op::Atomic(_) | Op::Intrinsic(Intrinsic::Require) => {
                    steering.insert(data.args[0]);
                }
                Op::Arith(Arith::Float(..) | Arith::FloatCompare(..) | Arith::IntToFloat(..)) => {}
                Op::Arith(arith) if steering.contains(data.results[0]) => {
                    steering.extend(data.args.iter().skip(usize::from(arith == Arith::Select)).copied());
                }
                _ => {}
            }
        }
    }
    steering
}
