//! Computes how far a run may go before an assumption stops holding.
//!
//! Each answer is a *room*: how far the line may move on from its first lane, as an unsigned number of the
//! line's type. It may be less than the truth. A room of zero gives a run of one work-item, for which every
//! assumption holds.

use pisac_ir::BinaryOp::{Add, And, Mul, Or, SRem, Sub, UDiv, UMin, UMulHigh, URem, Xor};
use pisac_ir::analysis::Direction;
use pisac_ir::{Condition, ShiftOp, Sign, Type};

use super::op::Strips;
use crate::graph::Node;

/// A linear value at the first lane of a run.
#[derive(Clone, Copy)]
pub struct Line {
    pub first: Node,
    pub stride: i64,
}

impl Line {
    fn direction(self) -> Direction {
        if self.stride > 0 { Direction::Up } else { Direction::Down }
    }
}

/// A line that a loop moves on by `step` in each iteration.
#[derive(Clone, Copy)]
pub struct Counter {
    pub start: Line,
    pub step: Node,
    /// The step is read as an unsigned distance in this direction, so any is right, and a wrong guess only
    /// leaves little room.
    pub direction: Direction,
}

/// An ordered comparison of a counter with a bound.
#[derive(Clone, Copy)]
pub struct Test {
    pub counter: Counter,
    pub condition: Condition,
    pub bound: Node,
}

/// The last value before one that moves in this direction wraps.
fn extreme(ty: Type, sign: Sign, direction: Direction) -> u64 {
    let bias = if sign == Sign::Signed { ty.sign_bit() } else { 0 };
    bias ^ if direction == Direction::Up { ty.mask() } else { 0 }
}

impl Strips {
    /// The index of the last lane within `room`, as an `i64`.
    pub fn last_lane(&mut self, line: Line, room: Node) -> Node {
        // Rounding the stride up only makes the run end early.
        let steps = self.shift(ShiftOp::Right, room, line.stride.unsigned_abs().next_power_of_two().ilog2());
        self.resize(Sign::Unsigned, steps, Type::I64)
    }

    /// Whether `line` does not wrap within a run of this length.
    pub fn stays_unwrapped(&mut self, line: Line, sign: Sign, length: Node) -> Node {
        let ty = self.ty(line.first);
        let length = self.resize(Sign::Unsigned, length, ty);
        let span = self.binary_imm(Mul, length, line.stride as u64);
        let extreme = self.constant(ty, extreme(ty, sign, line.direction()));
        let bound = self.binary(Sub, extreme, span);
        let within = if sign == Sign::Signed { Condition::SLe } else { Condition::ULe };
        self.compare(if line.stride > 0 { within } else { within.swapped() }, line.first, bound)
    }

    pub fn room_before_wrap(&mut self, line: Line, sign: Sign) -> Node {
        self.distance_to_extreme(line.first, sign, line.direction())
    }

    pub fn room_before_carry(&mut self, line: Line, bits: u32) -> Node {
        let distance = self.room_before_wrap(line, Sign::Unsigned);
        self.binary_imm(And, distance, (1 << bits) - 1)
    }

    pub fn room_before_flip(&mut self, line: Line, condition: Condition, bound: Node) -> Node {
        let ty = self.ty(bound);
        let direction = line.direction();
        let end = match condition.sign() {
            None => {
                let is_there = self.compare(Condition::Eq, line.first, bound);
                let just_before = self.binary_imm(Sub, bound, line.stride.signum() as u64);
                self.select(is_there, bound, just_before)
            }
            Some(sign) => {
                let is_left = condition.holds_below() == (direction == Direction::Up);
                let behind = if is_left { condition } else { condition.inverse() };
                let is_behind = self.compare(behind, line.first, bound);
                let last = self.last_inside(behind, bound, direction);
                let extreme = self.constant(ty, extreme(ty, sign, direction));
                self.select(is_behind, last, extreme)
            }
        };
        self.distance(line.first, end, direction)
    }

    /// While the condition holds. Where it fails at once, there is none.
    pub fn room_while(&mut self, line: Line, condition: Condition, bound: Node) -> Node {
        let room = self.room_before_flip(line, condition, bound);
        let holds = self.compare(condition, line.first, bound);
        self.only_if(holds, room)
    }

    pub fn room_with_same_quotient(&mut self, line: Line, sign: Sign, divisor: Node) -> Node {
        let mut room = self.binary(if sign == Sign::Signed { SRem } else { URem }, line.first, divisor);
        if line.stride > 0 {
            let minus_more = self.not(room);
            let before_multiple = self.binary(Add, minus_more, divisor);
            let before_wrap = self.room_before_wrap(line, sign);
            room = self.binary(UMin, before_multiple, before_wrap);
        }
        if sign == Sign::Unsigned {
            return room;
        }
        let signs = self.binary(Or, line.first, divisor);
        let is_plain = self.compare_imm(Condition::SGe, signs, 0);
        self.only_if(is_plain, room)
    }

    /// Lanes that all start outside the interval in which the test holds cross at once. Those inside cross
    /// together if the same number of steps fits between each and the end of the interval, and if no step
    /// can jump over all that lies outside it.
    pub fn room_with_same_crossing(&mut self, test: Test) -> Node {
        let Test { counter: Counter { start, direction, .. }, condition, bound } = test;
        let ty = self.ty(bound);
        let step = self.step_length(test.counter);
        let ahead = self.distance_inside(test);
        let longest_phase = self.binary_imm(Sub, step, 1);
        let mut inside = self.binary(URem, ahead, step);
        if start.direction() != direction {
            inside = self.binary(Sub, longest_phase, inside);
        }
        let lowest = self.last_inside(condition, bound, Direction::Down);
        let highest = self.last_inside(condition, bound, Direction::Up);
        let minus_more = self.not(highest);
        let outside_count = self.binary(Add, lowest, minus_more);
        let cannot_jump_over = self.compare(Condition::ULt, longest_phase, outside_count);
        let inside = self.only_if(cannot_jump_over, inside);

        let is_inside = self.compare(condition, start.first, bound);
        let unlimited = self.constant(ty, u64::MAX);
        let room = self.select(is_inside, inside, unlimited);
        let on_one_side = self.room_before_flip(start, condition, bound);
        self.binary(UMin, room, on_one_side)
    }

    /// So that `counter` wraps neither along the run nor before `exit` crosses, which all lanes do together.
    pub fn room_without_wrap_in_loop(&mut self, counter: Counter, sign: Sign, exit: Test) -> Node {
        let ahead = self.distance_inside(exit);
        let exit_step = self.step_length(exit.counter);
        let further = self.binary(UDiv, ahead, exit_step);
        let repeats = self.binary_imm(Add, further, 1);
        let is_inside = self.compare(exit.condition, exit.counter.start.first, exit.bound);
        let repeats = self.only_if(is_inside, repeats);

        let ty = self.ty(counter.step);
        let step = self.step_length(counter);
        let available = self.distance_to_extreme(counter.start.first, sign, counter.direction);
        let [wide_repeats, wide_step, wide_available] =
            [repeats, step, available].map(|node| self.resize(Sign::Unsigned, node, Type::I64));
        let span = self.binary(Mul, wide_repeats, wide_step);
        let mut fits = self.compare(Condition::ULe, span, wide_available);
        if ty == Type::I64 || self.ty(repeats) == Type::I64 {
            let excess = self.binary(UMulHigh, wide_repeats, wide_step);
            let is_exact = self.compare_imm(Condition::Eq, excess, 0);
            fits = self.binary(And, fits, is_exact);
        }
        let room = if counter.start.direction() == counter.direction {
            let span = self.resize(Sign::Unsigned, span, ty);
            self.binary(Sub, available, span)
        } else {
            self.room_before_wrap(counter.start, sign)
        };
        self.only_if(fits, room)
    }

    fn only_if(&mut self, condition: Node, room: Node) -> Node {
        let none = self.constant(self.ty(room), 0);
        self.select(condition, room, none)
    }

    fn distance(&mut self, from: Node, to: Node, direction: Direction) -> Node {
        if direction == Direction::Up { self.binary(Sub, to, from) } else { self.binary(Sub, from, to) }
    }

    fn distance_to_extreme(&mut self, from: Node, sign: Sign, direction: Direction) -> Node {
        self.binary_imm(Xor, from, extreme(self.ty(from), sign, direction))
    }

    fn step_length(&mut self, counter: Counter) -> Node {
        let zero = self.constant(self.ty(counter.step), 0);
        self.distance(zero, counter.step, counter.direction)
    }

    /// From the first lane to the last value for which the test holds, the way that the loop goes.
    fn distance_inside(&mut self, test: Test) -> Node {
        let last = self.last_inside(test.condition, test.bound, test.counter.direction);
        self.distance(test.counter.start.first, last, test.counter.direction)
    }

    /// The end, in this direction, of the interval in which an ordered condition holds.
    fn last_inside(&mut self, condition: Condition, bound: Node, direction: Direction) -> Node {
        use Condition::{SGe, SLe, UGe, ULe};
        let ty = self.ty(bound);
        let is_up = direction == Direction::Up;
        match condition {
            _ if condition.holds_below() != is_up => {
                self.constant(ty, extreme(ty, condition.sign().expect("the condition is ordered"), direction))
            }
            SLe | SGe | ULe | UGe => bound,
            _ => self.binary_imm(Add, bound, if is_up { u64::MAX } else { 1 }),
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use pisac_ir::eval::evaluate;
    use pisac_ir::{Arith, BinaryOp};

    use super::*;

    /// Bytes wrap often, and constants fold, so each room is a number that can be tried lane by lane.
    #[test]
    fn each_assumption_holds_all_through_its_room() {
        const TY: Type = Type::I8;
        let mut random = Rng::with_seed(1);
        let mut long_rooms = [0; 4];
        for _ in 0..30_000 {
            let graph = &mut Strips::new();
            let [first, bound, other_first] = [(); 3].map(|()| random.u64(..256));
            let [step, other_step] = [(); 2].map(|()| random.i64(-40..40) as u64 & 255);
            let [stride, other_stride] = [(); 2].map(|()| random.choice([-4, -1, 1, 1, 3]).unwrap());
            let [direction, other_direction] =
                [(); 2].map(|()| random.choice([Direction::Up, Direction::Down]).unwrap());
            let condition = *random.choice(Condition::ALL).unwrap();
            let sign = *random.choice(Sign::ALL).unwrap();

            let at = |lane: i64| first.wrapping_add((lane * stride) as u64) & 255;
            let holds =
                |value: u64| evaluate(Arith::Compare(condition), &[value & 255, bound], TY, Type::Pred) == 1;
            let repeats =
                |lane: i64| (0..256).take_while(|&turn| holds(at(lane) + turn * step)).count() as i64;
            let read =
                |bits: u64| if sign == Sign::Signed { TY.signed(bits & 255) } else { (bits & 255) as i64 };
            let mut check = |kind: usize, graph: &mut Strips, line, room, holds_for: &dyn Fn(i64) -> bool| {
                let last = graph.last_lane(line, room);
                let last = graph.as_const(last).unwrap() as i64;
                assert!(
                    (1..=last).all(holds_for),
                    "{kind}: {first} by {stride} {condition} {bound}, step {step}"
                );
                long_rooms[kind] += usize::from(last >= 4);
                last
            };

            let line = Line { first: graph.constant(TY, first), stride };
            let bound_node = graph.constant(TY, bound);
            let room = graph.room_before_flip(line, condition, bound_node);
            check(0, graph, line, room, &|lane| holds(at(lane)) == holds(first));
            if bound != 0 {
                let op = if sign == Sign::Signed { BinaryOp::SDiv } else { UDiv };
                let quotient = |lane| evaluate(Arith::Binary(op), &[at(lane), bound], TY, TY);
                let room = graph.room_with_same_quotient(line, sign, bound_node);
                check(1, graph, line, room, &|lane| quotient(lane) == quotient(0) && read(at(lane)) >= 0);
            }
            if condition.sign().is_none() {
                continue;
            }
            let counter = Counter { start: line, step: graph.constant(TY, step), direction };
            let exit = Test { counter, condition, bound: bound_node };
            let room = graph.room_with_same_crossing(exit);
            if check(2, graph, line, room, &|lane| repeats(lane) == repeats(0)) == 0 {
                continue;
            }
            let start = Line { first: graph.constant(TY, other_first), stride: other_stride };
            let other = Counter { start, step: graph.constant(TY, other_step), direction: other_direction };
            let exact_step = other_step as i64
                - if other_direction == Direction::Down && other_step != 0 { 256 } else { 0 };
            let is_exact = |lane: i64, turn: i64| {
                let moved = lane * other_stride + turn * exact_step;
                read(other_first.wrapping_add(moved as u64)) == read(other_first) + moved
            };
            let room = graph.room_without_wrap_in_loop(other, sign, exit);
            check(3, graph, start, room, &|lane| {
                (0..=repeats(0)).all(|turn| is_exact(0, turn) && is_exact(lane, turn))
            });
        }
        assert!(long_rooms.iter().all(|&count| count > 1000), "{long_rooms:?}");
    }
}
