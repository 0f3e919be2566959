//! The loops that take a region through its work-items.
//!
//! ```text
//! for each run:
//!     compute the settled values at its first lane, and from their limits its length
//!     if its guards hold:
//!         while whole strips are left:   run several side by side, with no mask
//!         while any lane is left:        run one strip under a mask
//! ```

use pisac_backend::OptLevel;
use pisac_ir::BinaryOp::{Add, And, Sub, UMin, Xor};
use pisac_ir::{Arith, Condition, Function, SUBGROUP_SIZE, ShiftOp, Sign, Special, Type};

use super::body::Body;
use super::limits::Line;
use super::shapes::Limit;
use super::walk::{Bundle, Ids, Position, Walk};
use super::{Gang, I32, Kind, Lowering, Op};
use crate::graph::{Node, Variable};
use crate::split::{Intrinsic, reduction_identity};

impl Lowering<'_> {
    /// Runs `func` for the work-items of `gang`, or those that `mask` names, and returns its result.
    pub(super) fn region(
        &mut self,
        func: Function,
        imports: &[Node],
        gang: Gang,
        mask: Option<Node>,
    ) -> Option<Node> {
        let body = &Body::region(func, self.options.stress.all_divergent);
        let graph = &mut self.graph;
        let combining = body.func.live_insts().filter_map(|inst| Intrinsic::of(body.func[inst].op));
        let combining =
            combining.last().filter(|last| matches!(last, Intrinsic::Accumulate(_) | Intrinsic::First));
        let result = combining.map(|combining| {
            let (kind, op) = match combining {
                Intrinsic::Accumulate(op) => (Kind::vector(Type::I32), op),
                _ => (I32, UMin),
            };
            let identity = graph.constant(Type::I32, reduction_identity(op).into());
            graph.assigned(kind, identity)
        });

        let has_rows = body.has(|op| matches!(op, pisac_ir::Op::Special(Special::LocalId(_))));
        // Private variables are indexed by the lane, so no two work-items of a run may share one.
        let wraps_lanes = !gang.is_sub_group && body.has(|op| op == pisac_ir::Op::Special(Special::LaneId));
        let has_many_runs = has_rows || wraps_lanes || mask.is_some() || !body.shapes.limits.is_empty();
        let zero = graph.constant(Type::I32, 0);
        let done = graph.assigned(I32, zero);
        let place = gang.start.map(|coordinate| graph.assigned(I32, coordinate));
        if has_many_runs {
            graph.open_loop([done].into_iter().chain(place).chain(result).collect());
            graph.note("for each run of work-items");
        }

        let before = graph.read(done);
        let ids = Ids {
            linear: graph.binary(Add, gang.first, before),
            lane: if gang.is_sub_group {
                before
            } else {
                graph.binary_imm(And, before, (SUBGROUP_SIZE - 1).into())
            },
            local: place.map(|coordinate| graph.read(coordinate)),
        };
        let (left, in_row) =
            (graph.binary(Sub, gang.count, before), graph.binary(Sub, self.group.size[0], ids.local[0]));
        let most = match (has_rows, gang.is_sub_group) {
            (true, true) => graph.binary(UMin, left, in_row),
            (true, false) => in_row,
            (false, _) => left,
        };
        let most = graph.resize(Sign::Unsigned, most, Type::I64);
        let mut last = graph.binary_imm(Sub, most, 1);
        let mut guards = Vec::new();
        if wraps_lanes {
            let room = graph.binary_imm(Xor, ids.lane, (SUBGROUP_SIZE - 1).into());
            let room = graph.resize(Sign::Unsigned, room, Type::I64);
            last = graph.binary(UMin, last, room);
        }
        if let Some(mask) = mask {
            let rest = graph.arith(Arith::Shift(ShiftOp::Right), &[mask, before], Type::I32);
            let (is_active, end) = graph.leading_stretch(rest);
            last = graph.binary(UMin, last, end);
            guards.push(is_active);
        }

        let mut walk = Walk::for_region(self, body, imports, ids, result);
        for &(linear, limit) in &body.shapes.limits {
            let line =
                Line { first: walk.first_lane(linear), stride: body.shapes[linear].stride().unwrap_or(0) };
            let operand = match limit {
                Limit::Flip(_, operand) | Limit::Multiple(_, operand) | Limit::Clamp(_, operand) => operand,
                Limit::Wrap(_) | Limit::Carry(_) => linear,
            };
            let operand = walk.first_lane(operand);
            last = walk.graph().shorten(last, line, limit, operand);
        }
        let length = walk.graph().binary_imm(Add, last, 1);
        let after = walk.graph().new_block();
        for &(guard, holds) in &body.guards {
            let guard = walk.first_lane(guard);
            guards.push(if holds { guard } else { walk.graph().not(guard) });
        }
        guards.into_iter().for_each(|guard| walk.graph().skip_unless(guard, after));
        walk.strips(length, result);
        self.graph.join(after);

        if has_many_runs {
            let length = self.graph.resize(Sign::Unsigned, length, Type::I32);
            self.advance(place, length);
            let now = self.graph.binary(Add, before, length);
            self.graph.write(done, now);
            let has_more = self.graph.compare(Condition::ULt, now, gang.count);
            self.graph.repeat_while(has_more);
        }
        let result = self.graph.read(result?);
        Some(match combining? {
            Intrinsic::Accumulate(op) => self.graph.pure(Op::Reduce(op), I32, &[result]),
            _ => result,
        })
    }

    /// Moves a local id on by `length`, which does not go past the end of its row.
    fn advance(&mut self, place: [Variable; 3], length: Node) {
        let graph = &mut self.graph;
        let (mut carry, zero) = (length, graph.constant(Type::I32, 0));
        for (coordinate, size) in place.into_iter().zip(self.group.size) {
            let now = graph.read(coordinate);
            let next = graph.binary(Add, now, carry);
            let is_past = graph.compare(Condition::Eq, next, size);
            let next = graph.select(is_past, zero, next);
            graph.write(coordinate, next);
            carry = graph.resize(Sign::Unsigned, is_past, Type::I32);
        }
    }
}

impl Walk<'_, '_> {
    /// Runs the body over the `length` lanes of a run.
    fn strips(&mut self, length: Node, result: Option<Variable>) {
        let strips =
            if self.lowering.options.opt_level == OptLevel::O0 { 1 } else { self.body.interleaving() };
        let graph = self.graph();
        let (zero, everyone) = (graph.constant(Type::I64, 0), graph.constant(Type::Pred, 1));
        let (cursor, finished) = (graph.assigned(Kind::scalar(Type::I64), zero), graph.new_block());
        if strips > 1 {
            let (step, rest) = (graph.lanes(strips), graph.new_block());
            let has_enough = graph.compare(Condition::UGe, length, step);
            graph.skip_unless(has_enough, rest);
            graph.open_loop([cursor].into_iter().chain(result).collect());
            graph.note("main loop: whole strips, side by side");
            let offset = graph.read(cursor);
            self.run(Position { offset, length }, Bundle::from_elem(everyone, strips));

            let graph = self.graph();
            let (next, last) = (graph.binary(Add, offset, step), graph.binary(Sub, length, step));
            graph.write(cursor, next);
            let has_enough = graph.compare(Condition::ULe, next, last);
            graph.repeat_while(has_enough);
            let has_more = graph.compare(Condition::Ne, next, length);
            graph.skip_unless(has_more, finished);
            graph.join(rest);
        }

        let graph = self.graph();
        let offset = graph.read(cursor);
        let first = graph.pure(Op::While, Kind::MASK, &[offset, length]);
        let active = graph.assigned(Kind::MASK, first);
        graph.open_loop([cursor, active].into_iter().chain(result).collect());
        graph.note("one strip at a time, under a mask");
        let (offset, mask) = (graph.read(cursor), graph.read(active));
        self.run(Position { offset, length }, Bundle::from_elem(mask, 1));

        let graph = self.graph();
        let step = graph.lanes(1);
        let next = graph.binary(Add, offset, step);
        let mask = graph.pure(Op::While, Kind::MASK, &[next, length]);
        graph.write(cursor, next);
        graph.write(active, mask);
        let has_more = graph.any(mask);
        graph.repeat_while(has_more);
        graph.join(finished);
    }
}
