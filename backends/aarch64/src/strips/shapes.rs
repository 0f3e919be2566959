//! How each value of a region changes from one lane to the next.
//!
//! A region runs its work-items in *runs*: stretches of one row. Much that is not linear in general
//! is linear for a while: an index before it wraps, a bounds test until it flips, `id % 16` until the
//! next multiple. If such a value is known when a run starts, the run is cut short at its [`Limit`],
//! and the code for the run treats it as linear with no further check.

use cranelift_entity::{EntitySet, SecondaryMap};
use pisac_ir::BinaryOp::{Add, And, Mul, Or, SDiv, SMax, SMin, SRem, Sub, UDiv, UMax, UMin, URem};
use pisac_ir::analysis::{Flow, KnownBits, Uniformity, Variation};
use pisac_ir::{
    Arith, Axis, Condition, Function, Inst, InstData, Op, ShiftOp, Sign, Special, Type, UnaryOp, Value,
};

use super::strided::{self, Stepping};
use crate::split::{Intrinsic, Level, is_pure};

/// With at most [`MAX_FUSED_WIDTH`](crate::split::MAX_FUSED_WIDTH) lanes, such a stride moves a value by 2^30 at most.
pub const MAX_WIDENED_STRIDE: u64 = 1 << 12;
/// Cutting runs shorter than this costs more than gathering.
pub const MIN_RUN: u64 = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Uniform,
    /// Each lane has this much more than the one before, wrapping. A scalar holds the run's first.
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

    fn with_stride(ty: Type, stride: i64) -> Self {
        match ty.signed(stride as u64) {
            0 => Self::Uniform,
            stride if ty >= Type::I32 => Self::Linear(stride),
            _ => Self::Varying,
        }
    }
}

/// What ends a run, as a linear value moves on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit<Operand = Value> {
    /// It wraps.
    Wrap(Sign),
    /// Its comparison with a uniform value flips.
    Flip(Condition, Operand),
    /// It carries out of this many low bits.
    Carry(u32),
    /// It reaches a multiple of a uniform value.
    Multiple(Sign, Operand),
    /// Its comparison with a uniform value fails. While that fails, runs have one lane.
    Clamp(Condition, Operand),
    /// A loop that starts from it would run once less.
    Trips(Stepping<Operand>),
    /// With `addend` added, it wraps. While it might do that later in the loop, runs have one lane.
    WrapInLoop { sign: Sign, addend: Option<Operand>, stepping: Stepping<Operand> },
}

impl Limit {
    pub fn map<Operand>(self, mut map: impl FnMut(Value) -> Operand) -> Limit<Operand> {
        match self {
            Self::Wrap(sign) => Limit::Wrap(sign),
            Self::Flip(condition, bound) => Limit::Flip(condition, map(bound)),
            Self::Carry(bits) => Limit::Carry(bits),
            Self::Multiple(sign, divisor) => Limit::Multiple(sign, map(divisor)),
            Self::Clamp(condition, bound) => Limit::Clamp(condition, map(bound)),
            Self::Trips(stepping) => Limit::Trips(stepping.map(map)),
            Self::WrapInLoop { sign, addend, stepping } => {
                Limit::WrapInLoop { sign, addend: addend.map(&mut map), stepping: stepping.map(map) }
            }
        }
    }
}

/// The shape of `result` holds until `linear` reaches `limit`.
#[derive(Clone, Copy)]
pub struct Proviso {
    pub result: Value,
    pub linear: Value,
    pub limit: Limit,
}

/// How a region will be run.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Runs,
    /// The same, with every index and comparison taken as varying.
    Blind,
    /// This many work-items in one run, or else by other code. A limit should rarely be reached.
    Whole(u32),
    /// One work-item at a time, so that everything is uniform.
    Single,
}

#[derive(Default)]
pub struct Shapes {
    shapes: SecondaryMap<Value, Shape>,
    /// The uniform and linear values that are known when a run starts.
    settled: EntitySet<Value>,
    pub settled_insts: Vec<Inst>,
    pub limits: Vec<Proviso>,
    pub bits: KnownBits,
    pub mode: Mode,
    /// The values that are computed from ids and constants alone.
    local: EntitySet<Value>,
    /// The conditions of loops that a limit makes uniform, though they are not settled.
    unanimous: EntitySet<Value>,
    /// The widened indices that a limit makes linear, though they are not settled.
    unwrapped: EntitySet<Value>,
    has_loops: bool,
}

impl std::ops::Index<Value> for Shapes {
    type Output = Shape;

    fn index(&self, value: Value) -> &Shape {
        &self.shapes[value]
    }
}

impl Shapes {
    /// Finds the settled values, which need no knowledge of control flow.
    pub fn settle(func: &Function, mode: Mode) -> Self {
        let latches = strided::latches(func);
        let mut this =
            Self { bits: KnownBits::compute(func), mode, has_loops: !latches.is_empty(), ..Self::default() };
        let steering = steering_values(func);
        for inst in func.live_insts() {
            let data = &func[inst];
            if !is_pure(data.op)
                || !data.args.iter().all(|&arg| func.is_immediate(arg) || this.settled.contains(arg))
            {
                continue;
            }
            let result = data.results[0];
            let mut shape = this.exact(func, data);
            if shape == Shape::Varying
                && mode != Mode::Blind
                && steering.contains(result)
                && let Some((limited, linear, limit)) = this.limited(func, data)
            {
                this.limits.push(Proviso { result, linear, limit });
                shape = limited;
            }
            if shape != Shape::Varying {
                this.shapes[result] = shape;
                this.settled.insert(result);
                this.settled_insts.push(inst);
                let is_local = |&arg: &Value| func.is_immediate(arg) || this.local.contains(arg);
                if shape != Shape::Uniform && data.args.iter().all(is_local) {
                    this.local.insert(result);
                }
            }
        }
        if mode != Mode::Blind {
            let provisos = strided::provisos(func, &this, &latches);
            for &Proviso { result, limit, .. } in &provisos {
                let set = if let Limit::Trips(_) = limit { &mut this.unanimous } else { &mut this.unwrapped };
                set.insert(result);
            }
            this.limits.extend(provisos);
        }
        this
    }

    pub fn is_settled(&self, value: Value) -> bool {
        self.settled.contains(value)
    }

    /// Finds the shapes of all other values.
    pub fn complete(&mut self, func: &Function, flow: &Flow) -> Uniformity {
        let uniformity =
            Uniformity::with_rule(func, &flow.cfg, &flow.loops, |data| match data.results.first() {
                Some(&result) if self.is_settled(result) && self[result] == Shape::Uniform => {
                    Variation::Never
                }
                Some(&result) if self.unanimous.contains(result) => Variation::Never,
                Some(_) if self.hides(data) => Variation::Always,
                _ => Level::SubGroup.variation(data),
            });
        for &block in &func.layout {
            for &param in func[block].params.iter().filter(|&&param| !uniformity.is_uniform(param)) {
                self.shapes[param] = Shape::Varying;
            }
            for data in func[block].insts.iter().map(|&inst| &func[inst]) {
                for &result in data.results.iter().filter(|&&result| !uniformity.is_uniform(result)) {
                    if !self.is_settled(result) {
                        self.shapes[result] =
                            if is_pure(data.op) { self.exact(func, data) } else { Shape::Varying };
                    }
                }
            }
        }
        uniformity
    }

    fn hides(&self, data: &InstData) -> bool {
        self.mode == Mode::Blind && matches!(data.op, Op::Arith(Arith::Compare(_) | Arith::FloatCompare(..)))
    }

    /// The shape that a pure instruction has in a run of any length.
    fn exact(&self, func: &Function, data: &InstData) -> Shape {
        match data.op {
            _ if self.mode == Mode::Single => Shape::Uniform,
            Op::Special(Special::LocalId(Axis::X) | Special::LaneId) => Shape::Linear(1),
            op if Intrinsic::of(op) == Some(Intrinsic::LinearId) => Shape::Linear(1),
            _ if self.hides(data) => Shape::Varying,
            _ if data.args.iter().all(|&arg| self[arg] == Shape::Uniform) => Shape::Uniform,
            Op::Arith(_) if self.unwrapped.contains(data.results[0]) => self[data.args[0]],
            Op::Arith(arith) if self.mode != Mode::Blind => {
                let stride = self.stride(func, arith, &data.args);
                stride.map_or(Shape::Varying, |stride| Shape::with_stride(func.ty(data.results[0]), stride))
            }
            _ => Shape::Varying,
        }
    }

    fn stride(&self, func: &Function, arith: Arith, args: &[Value]) -> Option<i64> {
        let stride = |index: usize| self[args[index]].stride();
        let constant = |index: usize| func.as_const(args[index]);
        let bits = |index: usize| self.bits.get(func, args[index]);
        let ty = func.ty(args[0]);
        match arith {
            Arith::Binary(Add) => Some(stride(0)?.wrapping_add(stride(1)?)),
            Arith::Binary(Or) if bits(0).zeros | bits(1).zeros == ty.mask() => {
                Some(stride(0)?.wrapping_add(stride(1)?))
            }
            Arith::Binary(Sub) => Some(stride(0)?.wrapping_sub(stride(1)?)),
            Arith::Unary(UnaryOp::Neg | UnaryOp::Not) => Some(stride(0)?.wrapping_neg()),
            Arith::Binary(Mul) if constant(0).is_some() => Some(stride(1)?.wrapping_mul(constant(0)? as i64)),
            Arith::Binary(Mul) => Some(stride(0)?.wrapping_mul(constant(1)? as i64)),
            Arith::Shift(ShiftOp::Left) => Some(stride(0)? << (constant(1)? & 63)),
            Arith::Truncate => stride(0),
            // The first lane may be idle and its value beyond these bounds, but not by enough to wrap as
            // a signed number.
            Arith::Extend(sign) if bits(0).fits(sign, 30) => {
                stride(0).filter(|stride| stride.unsigned_abs() <= MAX_WIDENED_STRIDE)
            }
            Arith::Select if stride(0) == Some(0) => stride(1).filter(|&first| Some(first) == stride(2)),
            _ => None,
        }
    }

    /// The shape that an instruction has until one of its operands reaches a limit.
    fn limited(&self, func: &Function, data: &InstData) -> Option<(Shape, Value, Limit)> {
        let Op::Arith(mut arith) = data.op else { return None };
        let (mut linear, mut other) = (data.args[0], *data.args.last()?);
        if self[linear] == Shape::Uniform {
            std::mem::swap(&mut linear, &mut other);
            arith = match arith {
                Arith::Compare(condition) => Arith::Compare(condition.swapped()),
                Arith::Binary(op) if op.is_commutative() => arith,
                _ => return None,
            };
        }
        let shape = self[linear];
        let stride = shape.stride().filter(|_| data.args.len() == 1 || self[other] == Shape::Uniform)?;
        let ty = func.ty(linear);
        let shortest = if let Mode::Whole(lanes) = self.mode { lanes.into() } else { MIN_RUN };
        let flips_within = |condition: Condition| {
            let is_between =
                matches!(condition, Condition::ULt | Condition::UGe | Condition::SLt | Condition::SGe)
                    && func
                        .as_const(other)
                        .is_some_and(|bound| bound % (shortest * stride.unsigned_abs()) == 0);
            let may_bound_a_loop = self.has_loops && !func.is_immediate(other);
            matches!(self.mode, Mode::Whole(_))
                && self.local.contains(linear)
                && !is_between
                && !may_bound_a_loop
        };
        let carry = |bits: u32| {
            (bits < ty.bits() && (1 << bits) / stride.unsigned_abs() >= shortest)
                .then_some(Limit::Carry(bits))
        };
        let (shape, limit) = match arith {
            _ if stride.unsigned_abs() > MAX_WIDENED_STRIDE => return None,
            Arith::Extend(sign) => (shape, Limit::Wrap(sign)),
            Arith::Compare(condition) if !flips_within(condition) => {
                (Shape::Uniform, Limit::Flip(condition, other))
            }
            Arith::Shift(ShiftOp::Right | ShiftOp::RightSigned) => {
                (Shape::Uniform, carry(func.as_const(other)? as u32 & 63)?)
            }
            Arith::Binary(And) => match func.as_const(other)? {
                mask if mask & 1 == 1 => (shape, carry(mask.trailing_ones())?),
                mask => (Shape::Uniform, carry(mask.trailing_zeros())?),
            },
            Arith::Binary(op @ (UDiv | URem | SDiv | SRem))
                if stride == 1 && func.as_const(other).is_none_or(|divisor| divisor >= shortest) =>
            {
                let sign = if matches!(op, UDiv | URem) { Sign::Unsigned } else { Sign::Signed };
                (if matches!(op, UDiv | SDiv) { Shape::Uniform } else { shape }, Limit::Multiple(sign, other))
            }
            Arith::Binary(SMin) => (shape, Limit::Clamp(Condition::SLe, other)),
            Arith::Binary(UMin) => (shape, Limit::Clamp(Condition::ULe, other)),
            Arith::Binary(SMax) => (shape, Limit::Clamp(Condition::SGe, other)),
            Arith::Binary(UMax) => (shape, Limit::Clamp(Condition::UGe, other)),
            _ => return None,
        };
        Some((shape, linear, limit))
    }

    /// The operation that gives the first lane of a result that is not varying, from those of the operands.
    pub fn on_first_lane(&self, func: &Function, inst: Inst, arith: Arith) -> Arith {
        let data = &func[inst];
        let is_linear = data.args.iter().any(|&arg| self[arg] != Shape::Uniform);
        let is_limited = self.is_settled(data.results[0]) || self.unwrapped.contains(data.results[0]);
        match arith {
            Arith::Binary(Or) if is_linear => Arith::Binary(Add),
            Arith::Extend(_) if is_linear && !is_limited => Arith::Extend(Sign::Signed),
            _ => arith,
        }
    }
}

/// The values that addresses and branches are computed from, other than through a selection.
fn steering_values(func: &Function) -> EntitySet<Value> {
    let mut steering = EntitySet::with_capacity(func.values.len());
    for &block in func.layout.iter().rev() {
        steering.extend(func[block].terminator.operands().iter().copied());
        for data in func[block].insts.iter().rev().map(|&inst| &func[inst]) {
            match data.op {
                Op::Load(_) | Op::Store(_) | Op::Atomic(_) => steering.extend([data.args[0]]),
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
