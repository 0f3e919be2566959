//! How each value changes from one work-item to the next, along a row of a work-group.
//!
//! Few values are linear in the id for ever: an index wraps, a bounds test flips, `id % 640` starts
//! again. Most are linear for a while. So the analysis describes a *run*, some consecutive work-items,
//! and may rely on [`Assumption`]s about it. Each speaks only of values that are known before the run
//! starts, its *prologue*, so a client can compute how far they hold and end the run there.
//!
//! The client decides which assumptions are worth making. It calls [`Lanes::of_prologue`], may then
//! change the control flow, and finishes with [`Lanes::complete`].

use std::fmt;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Affine, Crossing, Direction, Inductions, Recurrence, Sum};
use crate::BinaryOp::{And, SDiv, SMax, SMin, SRem, UDiv, UMax, UMin, URem};
use crate::analysis::{Flow, Loop, Uniformity, Variation};
use crate::{Arith, Axis, Condition, Inst, InstData, Intrinsic, Op, ShiftOp, Sign, Special, Type, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Uniform,
    /// Each work-item has this much more than the one before, wrapping.
    Linear(i64),
    Varying,
}

impl Shape {
    pub fn stride(self) -> Option<i64> {
        match self {
            Self::Uniform => Some(0),
            Self::Linear(stride) => Some(stride),
            Self::Varying => None,
        }
    }

    /// Narrow values wrap too often to be of use as indices.
    fn with_stride(ty: Type, stride: i64) -> Self {
        match ty.signed(stride as u64) {
            0 => Self::Uniform,
            stride if ty >= Type::I32 => Self::Linear(stride),
            _ => Self::Varying,
        }
    }
}

/// What holds for all work-items of a run. Each `line` is linear, and the other operands are uniform.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Assumption {
    /// Read with this sign, the line does not wrap.
    NoWrap { line: Value, sign: Sign },
    /// The comparison gives all the same answer.
    SameOutcome { line: Value, condition: Condition, bound: Value },
    /// All have the same bits above so many low ones.
    NoCarry { line: Value, bits: u32 },
    /// All have the same quotient. For a signed division, no operand is negative.
    SameQuotient { line: Value, sign: Sign, divisor: Value },
    /// The comparison holds, so a minimum or a maximum is the line.
    Unclamped { line: Value, condition: Condition, bound: Value },
    /// All cross the bound in the same iteration of a loop. The counter starts as a line.
    SameCrossing(Box<Crossing>),
    /// The counter, which starts as a line, wraps neither along the run nor before `exit` crosses.
    NoWrapInLoop { counter: Box<Recurrence>, sign: Sign, exit: Box<Crossing> },
}

/// The shape of `result` rests on `assumption`.
#[derive(Clone, Debug)]
pub struct Assumed {
    pub result: Value,
    pub assumption: Assumption,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LaneMode {
    #[default]
    Affine,
    /// A run has one work-item, so everything is uniform.
    Single,
    /// Every index and comparison counts as varying, which tests the general paths of a client.
    Divergent,
}

#[derive(Default)]
pub struct Lanes {
    mode: LaneMode,
    shapes: SecondaryMap<Value, Shape>,
    known_at_start: EntitySet<Value>,
    /// The pure instructions whose results are uniform or linear, and known when a run starts.
    pub prologue: Vec<Inst>,
    pub assumed: Vec<Assumed>,
}

impl std::ops::Index<Value> for Lanes {
    type Output = Shape;

    fn index(&self, value: Value) -> &Shape {
        &self.shapes[value]
    }
}

impl Lanes {
    /// All is uniform but these values.
    pub fn with_varying(values: &[Value]) -> Self {
        let mut lanes = Self::default();
        for &value in values {
            lanes.shapes[value] = Shape::Varying;
        }
        lanes
    }

    /// Finds the shapes that need no knowledge of control flow.
    pub fn of_prologue(affine: Affine, mode: LaneMode, accepts: impl Fn(&Self, &Assumed) -> bool) -> Self {
        let func = affine.func;
        let mut lanes = Self { mode, ..Self::default() };
        for inst in func.live_insts() {
            let data = &func[inst];
            let is_ready = |&arg: &Value| func.is_immediate(arg) || lanes.is_in_prologue(arg);
            if !data.op.is_pure() || !data.args.iter().all(is_ready) {
                continue;
            }
            let result = data.results[0];
            let mut shape = lanes.proven(affine, data);
            if shape == Shape::Varying
                && mode == LaneMode::Affine
                && let Some((assumed_shape, assumption)) = lanes.assumable(affine, data)
            {
                let assumed = Assumed { result, assumption };
                if accepts(&lanes, &assumed) {
                    lanes.assumed.push(assumed);
                    shape = assumed_shape;
                }
            }
            if shape != Shape::Varying {
                lanes.shapes[result] = shape;
                lanes.known_at_start.insert(result);
                lanes.prologue.push(inst);
            }
        }
        lanes
    }

    /// Finds the shapes of all other values. `variation` is the rule for what is not arithmetic.
    ///
    /// A value has [`Shape::Uniform`] exactly if the result calls it uniform. A client may so keep it in a
    /// scalar and branch on it, with no mask.
    pub fn complete(
        &mut self,
        affine: Affine,
        flow: &Flow,
        variation: impl Fn(&InstData) -> Variation,
        accepts: impl Fn(&Self, &Assumed) -> bool,
    ) -> Uniformity {
        let func = affine.func;
        let of_prologue = self.assumed.len();
        let mut refused = EntitySet::new();
        loop {
            let in_loops = self.assume_of_loops(affine, flow, |lanes, assumed| {
                !refused.contains(assumed.result) && accepts(lanes, assumed)
            });
            let uniformity = self.propagate(affine, flow, &variation, &in_loops);
            // A counter that each work-item keeps for itself varies, and has no first lane to compute from.
            let reads_varying = |&result: &Value| {
                func.producer(result)
                    .is_some_and(|data| data.args.iter().any(|&arg| self[arg] == Shape::Varying))
            };
            let results = self.assumed[of_prologue..].iter().map(|assumed| assumed.result);
            let unfounded: Vec<Value> = results.filter(reads_varying).collect();
            if unfounded.is_empty() {
                return uniformity;
            }
            refused.extend(unfounded);
            self.assumed.truncate(of_prologue);
        }
    }

    /// `in_loops` has the shapes that are assumed outside the prologue.
    fn propagate(
        &mut self,
        affine: Affine,
        flow: &Flow,
        variation: impl Fn(&InstData) -> Variation,
        in_loops: &SecondaryMap<Value, Option<Shape>>,
    ) -> Uniformity {
        let func = affine.func;
        let uniformity = Uniformity::with_rule(func, &flow.cfg, &flow.loops, |data| {
            let Some(&result) = data.results.first() else { return variation(data) };
            if self.is_in_prologue(result) && self[result] == Shape::Uniform
                || in_loops[result] == Some(Shape::Uniform)
            {
                Variation::Never
            } else if self.is_forced_to_vary(data) {
                Variation::Always
            } else {
                variation(data)
            }
        });
        for &block in &func.layout {
            // Where all work-items come by the same edge at the same time, lines of one stride join to a line.
            let mut left =
                flow.cfg.predecessors(block).iter().flat_map(|&from| flow.loops.left_between(from, block));
            let may_join = !uniformity.is_divergent_join(block)
                && flow.loops.headed_by(block).is_none()
                && !left.any(|this| uniformity.is_divergent_loop(this));
            for (index, &param) in
                func[block].params.iter().enumerate().filter(|&(_, &param)| !uniformity.is_uniform(param))
            {
                let mut shapes = flow.cfg.incoming(block).iter().map(|edge| self[edge.get(func).args[index]]);
                let first = shapes.next().filter(|&first| may_join && first != Shape::Uniform);
                self.shapes[param] =
                    first.filter(|&first| shapes.all(|shape| shape == first)).unwrap_or(Shape::Varying);
            }
            for data in func[block].insts.iter().map(|&inst| &func[inst]) {
                for &result in &data.results {
                    if uniformity.is_uniform(result) || self.is_in_prologue(result) {
                        continue;
                    }
                    let shape = match in_loops[result] {
                        Some(shape) => shape,
                        None if data.op.is_pure() => self.proven(affine, data),
                        None => Shape::Varying,
                    };
                    // Strides may cancel, but branches on the value have been taken as divergent by now.
                    self.shapes[result] = if shape == Shape::Uniform { Shape::Varying } else { shape };
                }
            }
        }
        uniformity
    }

    pub fn is_in_prologue(&self, value: Value) -> bool {
        self.known_at_start.contains(value)
    }

    /// The stride of a sum, unless a term varies or might wrap where it is extended.
    pub fn stride(&self, affine: Affine, sum: &Sum) -> Option<i64> {
        let mut total = 0i64;
        for term in &sum.terms {
            let stride = self[term.value].stride()?;
            let ty = affine.func.ty(term.value);
            if stride != 0 && ty < sum.ty {
                // Neighbours differ by the stride or, if the value wraps, by more than its range allows.
                let [least, greatest] = affine.range(term.value, term.extension);
                if greatest - least + i128::from(stride).abs() >= 1 << ty.bits() {
                    return None;
                }
            }
            total = total.wrapping_add(stride.wrapping_mul(term.factor as i64));
        }
        Some(sum.ty.signed(total as u64))
    }

    fn is_forced_to_vary(&self, data: &InstData) -> bool {
        self.mode == LaneMode::Divergent
            && matches!(data.op, Op::Arith(Arith::Compare(_) | Arith::FloatCompare(..)))
    }

    /// The shape that a pure instruction has in any run.
    fn proven(&self, affine: Affine, data: &InstData) -> Shape {
        let result = data.results[0];
        let shape = |index: usize| self[data.args[index]];
        match data.op {
            _ if self.mode == LaneMode::Single => Shape::Uniform,
            Op::Special(Special::LocalId(Axis::X) | Special::LaneId) => Shape::Linear(1),
            Op::Intrinsic(Intrinsic::LinearId) => Shape::Linear(1),
            _ if self.is_forced_to_vary(data) => Shape::Varying,
            _ if data.args.iter().all(|&arg| self[arg] == Shape::Uniform) => Shape::Uniform,
            _ if self.mode == LaneMode::Divergent => Shape::Varying,
            // Even where it cancels, as in `x - x`: a client computes a line from its operands' first lanes.
            _ if data.args.iter().any(|&arg| self[arg] == Shape::Varying) => Shape::Varying,
            Op::Arith(Arith::Select) if shape(0) == Shape::Uniform && shape(1) == shape(2) => shape(1),
            _ => match affine.operands(result).and_then(|sum| self.stride(affine, &sum)) {
                Some(stride) => Shape::with_stride(affine.func.ty(result), stride),
                None => Shape::Varying,
            },
        }
    }

    /// The shape that an instruction has under some assumption, if its other operand is uniform.
    fn assumable(&self, affine: Affine, data: &InstData) -> Option<(Shape, Assumption)> {
        let func = affine.func;
        let Op::Arith(arith) = data.op else { return None };
        let (arith, line, other) = match (arith, &data.args[..]) {
            (Arith::Extend(sign), &[line]) => return Some((self[line], Assumption::NoWrap { line, sign })),
            (_, &[a, b]) if self[b] == Shape::Uniform => (arith, a, b),
            (Arith::Compare(condition), &[a, b]) => (Arith::Compare(condition.swapped()), b, a),
            (Arith::Binary(op), &[a, b]) if op.is_commutative() => (arith, b, a),
            _ => return None,
        };
        if self[other] != Shape::Uniform {
            return None;
        }
        let no_carry =
            |bits: u32| (bits < func.ty(line).bits()).then_some(Assumption::NoCarry { line, bits });
        let same_quotient = |sign| Assumption::SameQuotient { line, sign, divisor: other };
        let unclamped = |condition| Assumption::Unclamped { line, condition, bound: other };
        let linear = self[line];
        Some(match arith {
            Arith::Compare(condition) => {
                (Shape::Uniform, Assumption::SameOutcome { line, condition, bound: other })
            }
            Arith::Shift(ShiftOp::Right | ShiftOp::RightSigned) => {
                (Shape::Uniform, no_carry(func.as_const(other)? as u32 & 63)?)
            }
            Arith::Binary(And) => match func.as_const(other)? {
                mask if mask & 1 == 1 => (linear, no_carry(mask.trailing_ones())?),
                mask => (Shape::Uniform, no_carry(mask.trailing_zeros())?),
            },
            Arith::Binary(UDiv) => (Shape::Uniform, same_quotient(Sign::Unsigned)),
            Arith::Binary(SDiv) => (Shape::Uniform, same_quotient(Sign::Signed)),
            Arith::Binary(URem) => (linear, same_quotient(Sign::Unsigned)),
            Arith::Binary(SRem) => (linear, same_quotient(Sign::Signed)),
            Arith::Binary(SMin) => (linear, unclamped(Condition::SLe)),
            Arith::Binary(UMin) => (linear, unclamped(Condition::ULe)),
            Arith::Binary(SMax) => (linear, unclamped(Condition::SGe)),
            Arith::Binary(UMax) => (linear, unclamped(Condition::UGe)),
            _ => return None,
        })
    }

    /// Handles loops such as `for (i = id; i < n; i += step)`, whose counter starts as a line. A run in
    /// which all leave together takes the loop in step, and then its trip count tells whether other
    /// counters wrap. Returns the shapes that follow.
    ///
    /// A parameter of a loop is never linear, so the client must first split such a counter into its start
    /// and a uniform count of its steps.
    fn assume_of_loops(
        &mut self,
        affine: Affine,
        flow: &Flow,
        accepts: impl Fn(&Self, &Assumed) -> bool,
    ) -> SecondaryMap<Value, Option<Shape>> {
        let func = affine.func;
        let mut shapes = SecondaryMap::new();
        if self.mode != LaneMode::Affine || flow.loops.is_empty() {
            return shapes;
        }
        let inductions = Inductions::new(affine, &flow.cfg, &flow.loops);
        let mut assume = |lanes: &mut Self, result: Value, shape: Shape, assumptions: Vec<Assumption>| {
            let assumed: Vec<Assumed> =
                assumptions.into_iter().map(|assumption| Assumed { result, assumption }).collect();
            let is_accepted =
                shapes[result].is_none() && assumed.iter().all(|assumed| accepts(lanes, assumed));
            if is_accepted {
                lanes.assumed.extend(assumed);
                shapes[result] = Some(shape);
            }
            is_accepted
        };
        let mut exits = SecondaryMap::<Loop, Option<Box<Crossing>>>::new();
        for this in flow.loops.inner_first() {
            let Some((condition, _)) = inductions.latch_condition(this) else { continue };
            let exit = inductions.latch_test(this).filter(|exit| self.is_crossing_of_line(affine, exit));
            exits[this] = exit.map(Box::new).filter(|exit| {
                assume(self, condition, Shape::Uniform, vec![Assumption::SameCrossing(exit.clone())])
            });
        }
        for &block in &func.layout {
            let Some(this) = flow.loops.innermost(block) else { continue };
            let Some(exit) = &exits[this] else { continue };
            let no_wrap = |counter: &Recurrence, sign| Assumption::NoWrapInLoop {
                counter: Box::new(counter.clone()),
                sign,
                exit: exit.clone(),
            };
            for data in func[block].insts.iter().map(|&inst| &func[inst]) {
                match data.op {
                    Op::Arith(Arith::Extend(sign)) if !inductions.is_invariant(this, data.args[0]) => {
                        let Some(counter) = inductions.recurrence(this, data.args[0]) else { continue };
                        let Some(stride) = self.stride_of_line(affine, &counter) else { continue };
                        assume(self, data.results[0], Shape::Linear(stride), vec![no_wrap(&counter, sign)]);
                    }
                    Op::Arith(Arith::Compare(condition)) => {
                        let Some(mut test) = inductions.crossing(this, data.results[0]) else { continue };
                        let Some(sign) = condition.sign() else { continue };
                        if !self.is_crossing_of_line(affine, &test) {
                            continue;
                        }
                        // A counter that does not wrap crosses once, out of the side that it starts on.
                        if test.condition.holds_below() != (test.counter.direction() == Direction::Up) {
                            test.condition = test.condition.inverse();
                        }
                        let both =
                            vec![no_wrap(&test.counter, sign), Assumption::SameCrossing(Box::new(test))];
                        assume(self, data.results[0], Shape::Uniform, both);
                    }
                    _ => {}
                }
            }
        }
        shapes
    }

    /// The stride of a counter that starts as a line and has a uniform step, both known in the prologue.
    fn stride_of_line(&self, affine: Affine, counter: &Recurrence) -> Option<i64> {
        let is_known =
            counter.start.values().chain(counter.step.values()).all(|value| self.is_in_prologue(value));
        let is_suitable =
            is_known && counter.start.ty >= Type::I32 && self.stride(affine, &counter.step) == Some(0);
        self.stride(affine, &counter.start).filter(|&stride| is_suitable && stride != 0)
    }

    fn is_crossing_of_line(&self, affine: Affine, test: &Crossing) -> bool {
        let is_fixed = affine.func.as_const(test.bound).is_some()
            || self.is_in_prologue(test.bound) && self[test.bound] == Shape::Uniform;
        is_fixed && test.condition.sign().is_some() && self.stride_of_line(affine, &test.counter).is_some()
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uniform => f.write_str("uniform"),
            Self::Linear(stride) => write!(f, "linear by {stride}"),
            Self::Varying => f.write_str("varying"),
        }
    }
}
