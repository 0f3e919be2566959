//! Computes how far a run may go before a linear value reaches its limit.

use pisac_ir::BinaryOp::{Add, And, Mul, SMax, Sub, UMax, UMin, URem, Xor};
use pisac_ir::{Arith, Condition, ShiftOp, Sign, Type, UnaryOp};

use super::Strips;
use super::shapes::Limit;
use super::strided::Stepping;
use crate::graph::Node;

/// A linear value at the first lane of a run.
#[derive(Clone, Copy)]
pub struct Line {
    pub first: Node,
    pub stride: i64,
}

impl Line {
    /// The last value that it takes before it wraps.
    pub fn extreme(self, ty: Type, sign: Sign) -> u64 {
        let bias = if sign == Sign::Signed { ty.sign_bit() } else { 0 };
        bias ^ if self.stride > 0 { ty.mask() } else { 0 }
    }
}

impl Strips {
    /// The index of the last lane before the limit, as an `i64`.
    pub fn room(&mut self, line: Line, limit: Limit<Node>) -> Node {
        let ty = self.ty(line.first);
        let room = match limit {
            Limit::Wrap(sign) => self.binary_imm(Xor, line.first, line.extreme(ty, sign)),
            Limit::Flip(condition, operand) => self.room_before_flip(line, condition, operand),
            Limit::Trips(stepping) => self.room_with_equal_trips(line, stepping),
            Limit::WrapInLoop { sign, addend, stepping } => self.room_in_loop(line, sign, addend, stepping),
            Limit::Carry(bits) => {
                let distance = if line.stride > 0 { self.not(line.first) } else { line.first };
                self.binary_imm(And, distance, (1 << bits) - 1)
            }
            Limit::Multiple(sign, operand) => self.room_before_multiple(line, sign, operand),
            Limit::Clamp(condition, operand) => {
                let room = self.room_before_flip(line, condition, operand);
                let (is_free, none) = (self.compare(condition, line.first, operand), self.constant(ty, 0));
                self.select(is_free, room, none)
            }
        };
        // Rounding the stride up only makes the run end early.
        let steps = self.shift(ShiftOp::Right, room, line.stride.unsigned_abs().next_power_of_two().ilog2());
        self.resize(Sign::Unsigned, steps, Type::I64)
    }

    /// Whether `line` does not wrap within a run of this length.
    pub fn stays_unwrapped(&mut self, line: Line, sign: Sign, length: Node) -> Node {
        let ty = self.ty(line.first);
        let length = self.resize(Sign::Unsigned, length, ty);
        let (span, extreme) =
            (self.binary_imm(Mul, length, line.stride as u64), self.constant(ty, line.extreme(ty, sign)));
        let bound = self.binary(Sub, extreme, span);
        let within = if sign == Sign::Signed { Condition::SLe } else { Condition::ULe };
        self.compare(if line.stride > 0 { within } else { within.swapped() }, line.first, bound)
    }

    /// The distance from the first lane to `end`, in the direction of the stride.
    fn distance(&mut self, line: Line, end: Node) -> Node {
        if line.stride > 0 { self.binary(Sub, end, line.first) } else { self.binary(Sub, line.first, end) }
    }

    fn room_before_flip(&mut self, line: Line, condition: Condition, bound: Node) -> Node {
        use Condition::*;
        let ty = self.ty(bound);
        let just_before = self.binary_imm(Sub, bound, line.stride.signum() as u64);
        let Some(sign) = condition.sign() else {
            let is_there = self.compare(Eq, line.first, bound);
            let end = self.select(is_there, bound, just_before);
            return self.distance(line, end);
        };
        // The one of the condition and its inverse that the value moves out of.
        let holds_below = matches!(condition, SLt | SLe | ULt | ULe);
        let passing = if holds_below == (line.stride > 0) { condition } else { condition.inverse() };
        let last_inside = if matches!(passing, SLe | SGe | ULe | UGe) { bound } else { just_before };
        let (is_ahead, extreme) =
            (self.compare(passing, line.first, bound), self.constant(ty, line.extreme(ty, sign)));
        let end = self.select(is_ahead, last_inside, extreme);
        self.distance(line, end)
    }

    /// The stride is 1.
    fn room_before_multiple(&mut self, line: Line, sign: Sign, divisor: Node) -> Node {
        let ty = self.ty(divisor);
        let op = if sign == Sign::Signed { pisac_ir::BinaryOp::SRem } else { URem };
        let remainder = self.binary(op, line.first, divisor);
        let (before, unwrapped) =
            (self.not(remainder), self.binary_imm(Xor, line.first, line.extreme(ty, sign)));
        let room = self.binary(Add, before, divisor);
        let room = self.binary(UMin, room, unwrapped);
        if sign == Sign::Unsigned {
            return room;
        }
        let signs = self.binary(pisac_ir::BinaryOp::Or, line.first, divisor);
        let (is_negative, none) = (self.compare_imm(Condition::SLt, signs, 0), self.constant(ty, 0));
        self.select(is_negative, none, room)
    }

    /// The stride is 1. Where the index could wrap as the loop goes on, runs have one lane.
    fn room_with_equal_trips(&mut self, line: Line, Stepping { sign, bound, step }: Stepping<Node>) -> Node {
        let ty = self.ty(bound);
        let [below, within] = match sign {
            Sign::Signed => [Condition::SLt, Condition::SLe],
            Sign::Unsigned => [Condition::ULt, Condition::ULe],
        };
        let (extreme, none) = (self.constant(ty, line.extreme(ty, sign)), self.constant(ty, 0));
        let (highest, last) = (self.binary(Sub, extreme, step), self.binary_imm(Sub, bound, 1));
        let (left, beyond) = (self.distance(line, last), self.distance(line, highest));
        let (is_inside, inside) = (self.compare(below, line.first, bound), self.binary(URem, left, step));
        let room = self.select(is_inside, inside, beyond);
        let checks = [(within, line.first, highest), (within, bound, highest), (Condition::SGt, step, none)];
        checks.into_iter().fold(room, |room, (condition, a, b)| {
            let is_safe = self.compare(condition, a, b);
            self.select(is_safe, room, none)
        })
    }

    /// The stride is 1. After the first iteration, every lane lies between the first and the bound.
    fn room_in_loop(
        &mut self,
        line: Line,
        sign: Sign,
        addend: Option<Node>,
        stepping: Stepping<Node>,
    ) -> Node {
        let ty = self.ty(line.first);
        let start = addend.map_or(line.first, |addend| self.binary(Add, line.first, addend));
        let room = self.binary_imm(Xor, start, line.extreme(ty, sign));
        let larger = if stepping.sign == Sign::Signed { SMax } else { UMax };
        let end = self.binary(larger, line.first, stepping.bound);
        let span = self.distance(line, end);
        let (is_safe, none) = (self.compare(Condition::ULe, span, room), self.constant(ty, 0));
        self.select(is_safe, room, none)
    }

    /// Whether the lowest bit of `mask` is set, and the index of the last bit before the first that differs.
    pub fn leading_stretch(&mut self, mask: Node) -> (Node, Node) {
        let lowest = self.binary_imm(And, mask, 1);
        let next = self.shift(ShiftOp::Right, mask, 1);
        let changes = self.binary(Xor, mask, next);
        let last = self.arith(Arith::Unary(UnaryOp::FirstBitLow), &[changes], Type::I32);
        (self.compare_imm(Condition::Ne, lowest, 0), self.resize(Sign::Unsigned, last, Type::I64))
    }
}
