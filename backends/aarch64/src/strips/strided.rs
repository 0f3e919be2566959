//! Loops of the form `for (i = id; i < bound; i += step)`, once their counter has been separated from the id.
//!
//! A run that is cut where the number of iterations changes takes such a loop in step. The bound also
//! tells, when the run starts, whether an index that follows `i` can wrap.

use cranelift_entity::SecondaryMap;
use pisac_ir::BinaryOp::Add;
use pisac_ir::{Arith, Block, Condition, Function, Op, Sign, Terminator, Type, Value};

use super::shapes::{Limit, MIN_RUN, Proviso, Shape, Shapes};

/// How a loop moves on: it adds `step` for as long as the sum is less than `bound`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stepping<Operand = Value> {
    pub sign: Sign,
    pub bound: Operand,
    pub step: Operand,
}

impl Stepping {
    pub fn map<Operand>(self, mut map: impl FnMut(Value) -> Operand) -> Stepping<Operand> {
        Stepping { sign: self.sign, bound: map(self.bound), step: map(self.step) }
    }
}

#[derive(Clone, Copy)]
struct StridedLoop {
    repeats: Value,
    id: Value,
    /// What has been added to the id so far.
    counter: Value,
    stepping: Stepping,
}

/// The latch and the preheader of each loop.
pub fn latches(func: &Function) -> Vec<(Block, Block)> {
    let mut before = SecondaryMap::<Block, Option<Block>>::new();
    let mut latches = Vec::new();
    for pair in func.layout.windows(2) {
        before[pair[1]] = Some(pair[0]);
        latches.extend(func[pair[1]].terminator.successors().filter_map(|to| Some((pair[1], before[to]?))));
    }
    latches
}

/// The limits under which the conditions of strided loops are uniform, and their widened indices linear.
pub fn provisos(func: &Function, shapes: &Shapes, latches: &[(Block, Block)]) -> Vec<Proviso> {
    let (mut provisos, mut counted) = (Vec::new(), SecondaryMap::<Value, Option<StridedLoop>>::new());
    for this in latches.iter().filter_map(|&(latch, preheader)| recognise(func, shapes, latch, preheader)) {
        provisos.push(Proviso { result: this.repeats, linear: this.id, limit: Limit::Trips(this.stepping) });
        counted[this.counter] = Some(this);
    }
    if provisos.is_empty() {
        return provisos;
    }
    let loop_of = |index: Value| match addends(func, shapes, index)[..] {
        [id, counter] => counted[counter].filter(|this| this.id == id),
        _ => None,
    };
    let widened = func.live_insts().map(|inst| &func[inst]).filter_map(|data| {
        let Op::Arith(Arith::Extend(sign)) = data.op else { return None };
        let index = Some(data.args[0]).filter(|&index| func.ty(index) == Type::I32)?;
        let (this, addend) = match addends(func, shapes, index)[..] {
            [a, b] if is_fixed(func, shapes, a) => (loop_of(b)?, Some(a)),
            [a, b] if is_fixed(func, shapes, b) => (loop_of(a)?, Some(b)),
            _ => (loop_of(index)?, None),
        };
        // This wraps for the first work-items, which would all run alone.
        let is_negative =
            addend.and_then(|addend| func.as_const(addend)).is_some_and(|bits| (bits as i32) < 0);
        let limit = Limit::WrapInLoop { sign, addend, stepping: this.stepping };
        (sign == Sign::Signed || !is_negative).then_some(Proviso {
            result: data.results[0],
            linear: this.id,
            limit,
        })
    });
    provisos.extend(widened);
    provisos
}

fn is_fixed(func: &Function, shapes: &Shapes, value: Value) -> bool {
    (func.is_immediate(value) || shapes.is_settled(value)) && shapes[value] == Shape::Uniform
}

fn addends(func: &Function, shapes: &Shapes, sum: Value) -> Vec<Value> {
    match func.as_arith(sum) {
        Some((Arith::Binary(Add), &[a, b])) if !shapes.is_settled(sum) => vec![a, b],
        _ => vec![sum],
    }
}

fn recognise(func: &Function, shapes: &Shapes, latch: Block, preheader: Block) -> Option<StridedLoop> {
    let (Terminator::Branch(repeats, edges), Terminator::Jump(entry)) =
        (&func[latch].terminator, &func[preheader].terminator)
    else {
        return None;
    };
    let back = edges.iter().position(|edge| edge.target == entry.target)?;
    let (Arith::Compare(condition), &[a, b]) = func.as_arith(*repeats)? else { return None };
    let (next, bound, sign) = match if back == 0 { condition } else { condition.inverse() } {
        Condition::ULt | Condition::SLt => (a, b, condition.sign()?),
        Condition::UGt | Condition::SGt => (b, a, condition.sign()?),
        _ => return None,
    };
    let addends = |sum: Value| addends(func, shapes, sum);
    let terms: Vec<Value> = addends(next).into_iter().flat_map(addends).collect();
    let id = *terms.iter().find(|&&term| shapes.is_settled(term) && shapes[term] == Shape::Linear(1))?;
    let step = *terms.iter().find(|&&term| is_fixed(func, shapes, term))?;
    let index = func[entry.target].params.iter().position(|param| terms.contains(param))?;
    let (counter, counted) = (func[entry.target].params[index], addends(edges[back].args[index]));
    let is_strided = terms.len() == 3
        && is_fixed(func, shapes, bound)
        && func.as_const(entry.args[index]) == Some(0)
        && (counted == [counter, step] || counted == [step, counter])
        && func.as_const(step).is_none_or(|step| step >= 2 * MIN_RUN);
    is_strided.then_some(StridedLoop {
        repeats: *repeats,
        id,
        counter,
        stepping: Stepping { sign, bound, step },
    })
}
