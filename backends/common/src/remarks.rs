//! Why the code for a piece of source is slow, and how a back end finds the value that is to blame.

use cranelift_entity::EntitySet;
use pisac_ir::analysis::{Flow, Shape};
use pisac_ir::{Arith, BinaryOp, Block, Def, Function, Loc, Op, ShiftOp, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub loc: Loc,
    pub kind: RemarkKind,
    pub cause: Cause,
}

impl Remark {
    /// For a kind that is its own cause.
    pub fn plain(loc: Loc, kind: RemarkKind) -> Self {
        Self { loc, kind, cause: Cause::Inherent }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RemarkKind {
    Gather,
    Scatter,
    /// An access that runs once for each active work-item.
    LaneLoop,
    /// An access that made it cheaper to run all the code around it one work-item at a time.
    ScalarCode,
    AtomicLaneLoop,
    /// A wave's access of global memory needs this many times the cache lines that its bytes would fill.
    Uncoalesced(u8),
    /// A wave's access of shared memory takes this many times as long as it might.
    BankConflict(u8),
    /// So many work-items of a wave update one address.
    ContendedAtomic(u8),
    /// An access of scratch, which needs this many times the cache lines that its bytes would fill.
    PrivateMemory(u8),
    DivergentBranch,
    /// A divergent branch out of a loop.
    DivergentExit,
    ShortRuns,
    Shuffle,
    Coroutines,
    Call,
    EmulatedRounding,
    /// Of integers, by a value that is no constant.
    Division(Type),
    /// A function such as the sine, for which the target has no instruction that is exact enough.
    Transcendental,
}

/// Each place is that of the instruction that gives the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Inherent,
    /// Neighbouring work-items are so many bytes apart.
    Stride(i64),
    /// They are apart by a multiple of this value, which is the same for all but no constant.
    StrideOf(Loc),
    Loaded(Loc),
    /// The first operation whose result is not evenly spaced, though its operands are.
    Computed(Loc),
    /// An extension of an index that might wrap.
    MayWrap(Loc),
    /// The value comes round a loop, or from branches that the work-items took apart.
    Merged,
    /// It depends on nothing but which work-item this is.
    Id,
    /// A run ends after at most so many work-items.
    Period(u32),
    /// A run ends at each multiple of this value.
    PeriodOf(Loc),
    /// A run ends where a minimum or a maximum takes effect.
    Clamp,
    /// The work-groups have rows of so many work-items.
    Width(u32),
}

/// Follows values back to what makes them differ between work-items.
pub struct Tracer<'a> {
    pub func: &'a Function,
    pub flow: &'a Flow,
    pub shape: &'a dyn Fn(Value) -> Shape,
    /// The [`origin`] of a uniform value, which may lie outside `func`.
    pub origin: &'a dyn Fn(Value) -> Loc,
}

/// How many values one question may look at.
const MAX_STEPS: usize = 256;

impl Tracer<'_> {
    /// Why `value` is not evenly spaced from one work-item to the next.
    pub fn irregularity(&self, mut value: Value) -> Cause {
        let func = self.func;
        let varies = |value: &Value| (self.shape)(*value) == Shape::Varying;
        for _ in 0..MAX_STEPS {
            let Some(data) = func.producer(value) else {
                match self.incoming(value).next().filter(varies) {
                    Some(first) => value = first,
                    None => break,
                }
                continue;
            };
            if matches!(data.op, Op::Load(_) | Op::Atomic(_)) {
                return Cause::Loaded(data.loc);
            }
            if let Some(operand) = data.args.iter().copied().rfind(varies) {
                value = operand;
                continue;
            }
            let is_factor = |&&arg: &&Value| (self.shape)(arg) == Shape::Uniform && !func.is_immediate(arg);
            return match (data.op, data.args.iter().find(is_factor)) {
                (Op::Arith(Arith::Binary(BinaryOp::Mul) | Arith::Shift(ShiftOp::Left)), Some(&factor)) => {
                    Cause::StrideOf((self.origin)(factor))
                }
                (Op::Arith(Arith::Extend(_)), _) => Cause::MayWrap(data.loc),
                _ => Cause::Computed(data.loc),
            };
        }
        Cause::Merged
    }

    /// For the divergent branch that ends `block`.
    pub fn divergence(&self, block: Block, condition: Value) -> Remark {
        let data = &self.func[block];
        let leaves_loop =
            data.terminator.successors().any(|to| self.flow.loops.left_between(block, to).next().is_some());
        let kind = if leaves_loop { RemarkKind::DivergentExit } else { RemarkKind::DivergentBranch };
        Remark { loc: data.terminator_loc, kind, cause: self.disagreement(condition) }
    }

    /// What the edges pass for `param`, in layout order.
    pub fn incoming(&self, param: Value) -> impl Iterator<Item = Value> {
        let func = self.func;
        let place = |block: Block| Some((block, func[block].params.iter().position(|&it| it == param)?));
        let place = if let Def::Param(block) = func.def(param) { place(block) } else { None };
        place.into_iter().flat_map(move |(block, index)| {
            self.flow.cfg.incoming(block).iter().map(move |edge| edge.get(func).args[index])
        })
    }

    fn disagreement(&self, condition: Value) -> Cause {
        let mut seen = EntitySet::new();
        let mut pending = std::collections::VecDeque::from([condition]);
        for _ in 0..MAX_STEPS {
            let Some(value) = pending.pop_front() else { return Cause::Id };
            if (self.shape)(value) == Shape::Uniform || !seen.insert(value) {
                continue;
            }
            match self.func.producer(value) {
                Some(data) if matches!(data.op, Op::Load(_) | Op::Atomic(_)) => {
                    return Cause::Loaded(data.loc);
                }
                Some(data) => pending.extend(&data.args),
                None => pending.extend(self.incoming(value)),
            }
        }
        Cause::Inherent
    }
}

/// The value that `value` is made from by conversions and constants alone.
pub fn origin(func: &Function, mut value: Value) -> Value {
    while let Some((_, args)) = func.as_arith(value) {
        let mut variables = args.iter().filter(|&&arg| !func.is_immediate(arg));
        let (Some(&only), None) = (variables.next(), variables.next()) else { break };
        value = only;
    }
    value
}
