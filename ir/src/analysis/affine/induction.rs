//! How sums change from one iteration of a loop to the next, and so when the loop ends.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Affine, Sum, Term};
use crate::analysis::{Cfg, EdgeRef, Loop, Loops};
use crate::eval::evaluate;
use crate::{Arith, Condition, Def, Sign, Terminator, Type, Value, sized_map};

/// A counter that is shifted or multiplied comes to its end within this many iterations, or never.
const MAX_SIMULATED_TRIPS: u64 = 256;
/// How many operations deep a test is simulated.
const MAX_SIMULATED_DEPTH: u32 = 3;

/// A value that is `start + k * step` in iteration `k`. No term of either changes in the loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recurrence {
    pub start: Sum,
    pub step: Sum,
}

impl Recurrence {
    /// The way that it goes. That is certain for a constant step, and otherwise a guess from its signs.
    pub fn direction(&self) -> Direction {
        let step = &self.step;
        let falls = match step.as_const() {
            Some(_) => step.offset() < 0,
            None => step.terms.iter().all(|term| step.ty.signed(term.factor) < 0),
        };
        if falls { Direction::Down } else { Direction::Up }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
}

/// A comparison `counter condition bound`, where only the counter changes in the loop. It *crosses* the
/// bound in the first iteration in which the comparison fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crossing {
    pub counter: Recurrence,
    pub condition: Condition,
    pub bound: Value,
}

impl Crossing {
    /// Like [`Recurrence::direction`], with the side on which the bound lies as one more hint.
    pub fn direction(&self) -> Direction {
        let has_lower_bound = self.condition.inverse().holds_below();
        if has_lower_bound && self.counter.step.as_const().is_none() {
            Direction::Down
        } else {
            self.counter.direction()
        }
    }

    /// The number of iterations before the crossing, if that is a constant.
    fn constant_repeats(&self, affine: Affine) -> Option<u64> {
        let ty = self.counter.start.ty;
        let mut start = affine.expand_until(self.counter.start.clone(), |_| false);
        let bound = if self.condition.sign().is_some() {
            affine.func.as_const(self.bound)?
        } else {
            // Equality depends on the difference alone, which may be constant where neither side is.
            start.add(&affine.sum(self.bound), u64::MAX);
            0
        };
        let start = start.as_const()?;
        if evaluate(Arith::Compare(self.condition), &[start, bound], ty, Type::Pred) == 0 {
            return Some(0);
        }
        let step = ty.signed(self.counter.step.as_const()?).unsigned_abs();
        let [lowest, highest] = interval(self.condition, bound, ty);
        let ahead = match self.direction() {
            Direction::Up => highest.wrapping_sub(start),
            Direction::Down => start.wrapping_sub(lowest),
        } & ty.mask();
        // The step that leaves the interval must not jump over all that lies outside it.
        let outside = lowest.wrapping_sub(highest).wrapping_sub(1) & ty.mask();
        let overshoot = step - ahead.checked_rem(step)?;
        (overshoot <= outside).then(|| ahead / step + 1)
    }
}

/// The first and the last value for which `value condition bound` holds, if any does. It holds for all
/// between them, counting up and wrapping.
fn interval(condition: Condition, bound: u64, ty: Type) -> [u64; 2] {
    let least = if condition.sign() == Some(Sign::Signed) { ty.sign_bit() } else { 0 };
    let greatest = least.wrapping_sub(1);
    match condition {
        Condition::Eq => [bound, bound],
        Condition::Ne => [bound.wrapping_add(1), bound.wrapping_sub(1)],
        Condition::SLt | Condition::ULt => [least, bound.wrapping_sub(1)],
        Condition::SLe | Condition::ULe => [least, bound],
        Condition::SGt | Condition::UGt => [bound.wrapping_add(1), greatest],
        Condition::SGe | Condition::UGe => [bound, greatest],
    }
}

/// The loops must each have one entry and one back edge, as `canonicalize` leaves them.
pub struct Inductions<'a> {
    affine: Affine<'a>,
    cfg: &'a Cfg,
    loops: &'a Loops,
    /// The position in the layout of the block that defines each value.
    positions: SecondaryMap<Value, u32>,
}

impl<'a> Inductions<'a> {
    pub fn new(affine: Affine<'a>, cfg: &'a Cfg, loops: &'a Loops) -> Self {
        let func = affine.func;
        let mut positions = sized_map(func.values.len());
        for (&block, position) in cfg.order().iter().zip(0..) {
            let results = func[block].insts.iter().flat_map(|&inst| &func[inst].results);
            for &value in func[block].params.iter().chain(results) {
                positions[value] = position;
            }
        }
        Self { affine, cfg, loops, positions }
    }

    /// Whether `value`, which the loop reads, is defined before it.
    pub fn is_invariant(&self, this: Loop, value: Value) -> bool {
        (self.positions[value] as usize) < self.loops.range(this).start
    }

    /// The entry and the back edge.
    fn edges(&self, this: Loop) -> [EdgeRef; 2] {
        self.cfg.incoming(self.loops.header(this)).try_into().expect("the loop is canonical")
    }

    /// `value`, which is defined in the loop or before it, as a function of the iteration.
    pub fn recurrence(&self, this: Loop, value: Value) -> Option<Recurrence> {
        let func = self.affine.func;
        let is_invariant = |term: Term| self.is_invariant(this, term.value);
        let header = self.loops.header(this);
        let [entry, back] = self.edges(this);
        let mut start = self.affine.sum_until(value, is_invariant);
        let counters = start.take_terms(|term| !is_invariant(term));
        let mut step = Sum::constant(start.ty, 0);
        for term in counters.terms {
            if func.def(term.value) != Def::Param(header) {
                return None;
            }
            let index = func[header].params.iter().position(|&param| param == term.value)?;
            let increment = self.affine.increment(term.value, back.get(func).args[index], is_invariant)?;
            if !increment.terms.iter().copied().all(is_invariant) {
                return None;
            }
            start.add_value(func, entry.get(func).args[index], term.extension, term.factor);
            if increment.ty >= start.ty {
                step.add(&increment.truncated(func, start.ty), term.factor);
            } else if increment.terms.is_empty() && self.never_wraps(this, term, index, increment.offset()) {
                step.add_constant((increment.offset() as u64).wrapping_mul(term.factor));
            } else {
                return None;
            }
        }
        Some(Recurrence { start, step })
    }

    /// Whether the extension of `counter`, the parameter with this index, goes up by `step` as it does itself.
    fn never_wraps(&self, this: Loop, counter: Term, index: usize, step: i64) -> bool {
        let func = self.affine.func;
        let size = 1i128 << func.ty(counter.value).bits();
        let lowest = if counter.extension == Sign::Signed { -size / 2 } else { 0 };
        let ends = self.affine.range(counter.value, counter.extension);
        if ends.iter().all(|end| (lowest..lowest + size).contains(&(end + i128::from(step)))) {
            return true;
        }
        // Counting up from zero meets every other number before it comes back to zero.
        let [first, next] = self.edges(this).map(|edge| edge.get(func).args[index]);
        let ends_at_invariant = |(condition, repeats_if): (Value, bool)| {
            let test = Arith::Compare(if repeats_if { Condition::Ne } else { Condition::Eq });
            matches!(func.as_arith(condition), Some((op, &[a, b]))
                if op == test && (a == next && self.is_invariant(this, b) || b == next && self.is_invariant(this, a)))
        };
        (counter.extension, func.as_const(first), step) == (Sign::Unsigned, Some(0), 1)
            && self.latch_condition(this).is_some_and(ends_at_invariant)
    }

    /// The comparison `value` as one of a counter with an invariant.
    pub fn crossing(&self, this: Loop, value: Value) -> Option<Crossing> {
        let (Arith::Compare(condition), &[a, b]) = self.affine.func.as_arith(value)? else { return None };
        let (counter, condition, bound) = match (self.is_invariant(this, a), self.is_invariant(this, b)) {
            (false, true) => (a, condition, b),
            (true, false) => (b, condition.swapped(), a),
            _ => return None,
        };
        Some(Crossing { counter: self.recurrence(this, counter)?, condition, bound })
    }

    /// The condition of the branch at the end of the loop, and the value of it that takes the back edge.
    pub fn latch_condition(&self, this: Loop) -> Option<(Value, bool)> {
        let [_, back] = self.edges(this);
        match self.affine.func[back.from].terminator {
            Terminator::Branch(condition, _) => Some((condition, back.index == 0)),
            _ => None,
        }
    }

    /// The test at the end of the loop, turned so that the loop repeats until the crossing.
    pub fn latch_test(&self, this: Loop) -> Option<Crossing> {
        let (condition, repeats_if) = self.latch_condition(this)?;
        let mut test = self.crossing(this, condition)?;
        if !repeats_if {
            test.condition = test.condition.inverse();
        }
        Some(test)
    }

    /// How often the body runs, unless it is left before its end.
    pub fn trip_count(&self, this: Loop) -> Option<u64> {
        match self.latch_test(this) {
            Some(test) => test.constant_repeats(self.affine)?.checked_add(1),
            None => self.simulated_trip_count(this),
        }
    }

    /// Runs the part of the loop that depends on constants alone, for counters that are not linear.
    fn simulated_trip_count(&self, this: Loop) -> Option<u64> {
        let func = self.affine.func;
        let (condition, repeats_if) = self.latch_condition(this)?;
        let [first, next] = self.edges(this).map(|edge| &edge.get(func).args);
        let params = &func[self.loops.header(this)].params;
        let mut state: Vec<Option<u64>> = first.iter().map(|&arg| func.as_const(arg)).collect();
        for trips in 1..=MAX_SIMULATED_TRIPS {
            let simulate = |value| self.simulate(params, &state, value, MAX_SIMULATED_DEPTH);
            if (simulate(condition)? == 1) != repeats_if {
                return Some(trips);
            }
            state = state.iter().zip(next).map(|(known, &arg)| known.and_then(|_| simulate(arg))).collect();
        }
        None
    }

    fn simulate(&self, params: &[Value], state: &[Option<u64>], value: Value, depth: u32) -> Option<u64> {
        let func = self.affine.func;
        match func.def(value) {
            Def::Const(bits) => Some(bits),
            Def::Param(_) => state[params.iter().position(|&param| param == value)?],
            _ => {
                let (arith, args) = func.as_arith(value).filter(|_| depth > 0)?;
                let operands = args.iter().map(|&arg| self.simulate(params, state, arg, depth - 1));
                let operands: SmallVec<[u64; 4]> = operands.collect::<Option<_>>()?;
                Some(evaluate(arith, &operands, func.ty(args[0]), func.ty(value)))
            }
        }
    }
}
