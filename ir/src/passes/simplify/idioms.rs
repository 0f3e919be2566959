//! Rules that find one operation of the IR where a producer has spelled it out.

use super::Simplifier;
use crate::analysis::Affine;
use crate::eval::{evaluate, source_lane};
use crate::{
    Arith, BinaryOp, Direction, Function, Inst, Op, SUBGROUP_SIZE, Segments, ShiftOp, ShuffleMode, Special,
    Type, UnaryOp, Value,
};

/// How many operations deep the lane that a shuffle reads is worked out.
const MAX_LANE_DEPTH: u32 = 4;

impl Simplifier<'_> {
    /// `op` is one of those that join values without common bits: `Or`, `Xor` or `Add`.
    pub(super) fn joining_idiom(&mut self, op: BinaryOp, a: Value, b: Value, ty: Type) -> Option<Value> {
        [[a, b], [b, a]].into_iter().filter(|_| ty >= Type::I32).find_map(|[a, b]| {
            match self.func.as_arith(a)?.0 {
                Arith::Binary(BinaryOp::And) => self.bit_select(op, a, b, ty),
                Arith::Shift(ShiftOp::Left) if ty == Type::I32 => self.funnel(op, a, b),
                _ => None,
            }
        })
    }

    /// The operands of `value` in both orders, if it is `op`.
    fn operand_pairs(&self, op: BinaryOp, value: Value) -> impl Iterator<Item = [Value; 2]> + use<> {
        let pairs = match self.func.as_arith(value) {
            Some((Arith::Binary(found), &[a, b])) if found == op => Some([[a, b], [b, a]]),
            _ => None,
        };
        pairs.into_iter().flatten()
    }

    fn bit_select(&mut self, op: BinaryOp, a: Value, b: Value, ty: Type) -> Option<Value> {
        use BinaryOp::*;
        const SELECT: Arith = Arith::BitTable(Arith::BIT_SELECT);
        for [x, y] in self.operand_pairs(And, a) {
            // `((p ^ b) & y) ^ b`
            if let Some([p, _]) = self.operand_pairs(Xor, x).find(|&[_, q]| op == Xor && q == b)
                && !self.func.is_immediate(y)
            {
                return Some(self.emit(SELECT, &[y, p, b], ty));
            }
            for [p, q] in self.operand_pairs(And, b) {
                // `(~p & y) | (p & q)`
                if self.operand_of(Arith::Unary(UnaryOp::Not), x) == Some(p) {
                    return Some(self.emit(SELECT, &[p, q, y], ty));
                }
                // The majority of three: `((p ^ q) & y) | (p & q)`.
                let is_of_both = |inner| self.operand_pairs(inner, x).any(|pair| pair == [p, q]);
                if is_of_both(Xor) || op == Or && is_of_both(Or) {
                    let differs = self.binary(Xor, p, q);
                    return Some(self.emit(SELECT, &[differs, y, p], ty));
                }
            }
        }
        None
    }

    /// `(high << up) | (low >> down)`, where the counts add up to 32.
    fn funnel(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let (_, &[high, up]) = self.func.as_arith(left)? else { return None };
        let (Arith::Shift(ShiftOp::Right), &[low, down]) = self.func.as_arith(right)? else { return None };
        let is_short = |count: Value| self.bits(count).max < 32;
        let total = |up: Value, down: Value| {
            let affine = Affine::new(self.func, &self.known);
            let mut sum = affine.sum(up);
            sum.add(&affine.sum(down), 1);
            sum.as_const()
        };
        let unmasked = |count: Value| match self.with_const(Arith::Binary(BinaryOp::And), count) {
            Some((inner, 31)) => inner,
            _ => count,
        };
        // With two counts of zero, only the `or` of a value with itself is still that value.
        let is_rotation = op == BinaryOp::Or
            && high == low
            && is_short(up)
            && is_short(down)
            && total(unmasked(up), unmasked(down)).is_some_and(|total| total % 32 == 0);
        let is_exact = total(up, down) == Some(32);
        let (direction, count) = if is_rotation || is_exact && is_short(up) {
            (Direction::Left, up)
        } else if is_exact && is_short(down) {
            (Direction::Right, down)
        } else {
            return None;
        };
        Some(self.emit(Arith::Funnel(direction), &[high, low, count], Type::I32))
    }

    /// Turns a shuffle by an index that follows from the lane into one by a constant distance.
    pub(super) fn recognize_shuffle(&mut self, inst: Inst) {
        const LANES: usize = SUBGROUP_SIZE as usize;
        let control = self.func[inst].args[1];
        let source = |lane| Some(in_lane(self.func, control, lane, MAX_LANE_DEPTH)? as usize % LANES);
        let Some(sources) = (0..LANES as u64).map(source).collect::<Option<Vec<usize>>>() else { return };
        let candidates = [
            (ShuffleMode::Xor, sources[0]),
            (ShuffleMode::Down, sources[0]),
            (ShuffleMode::Up, LANES - 1 - sources[LANES - 1]),
        ];
        let matches = |&(mode, distance): &(ShuffleMode, usize)| {
            let source = |lane| source_lane(mode, Segments::Whole, lane, distance as u64).unwrap_or(lane);
            (0..LANES).map(source).eq(sources.iter().copied())
        };
        if let Some((mode, distance)) = candidates.into_iter().find(matches) {
            self.func[inst].op = Op::Shuffle(mode, Segments::Whole);
            self.func[inst].args[1] = self.constant(Type::I32, distance as u64);
        }
    }
}

/// What `value` is in one lane, if it depends on nothing else.
fn in_lane(func: &Function, value: Value, lane: u64, depth: u32) -> Option<u64> {
    let Some(inst) = func.producer(value) else { return func.as_const(value) };
    match inst.op {
        Op::Special(Special::LaneId) => Some(lane),
        Op::Arith(arith) if depth > 0 => {
            let args = inst.args.iter().map(|&arg| in_lane(func, arg, lane, depth - 1));
            Some(evaluate(arith, &args.collect::<Option<Vec<u64>>>()?, func.ty(inst.args[0]), func.ty(value)))
        }
        _ => None,
    }
}
