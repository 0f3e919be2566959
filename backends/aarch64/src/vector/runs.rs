//! Divides consecutive work-items into runs.

use pisac_ir::BinaryOp::{Add, And, Sub, UMin, Xor};
use pisac_ir::{Arith, Condition, SUBGROUP_SIZE, ShiftOp, Sign, Special, Type, UnaryOp};

use super::loops::Run;
use super::op::{Kind, Strips};
use super::values::{Ids, Inputs};
use crate::graph::{Node, Variable};
use crate::note::Note;
use crate::plan::{BodyPlan, Prefix};

/// After so many runs in a row of fewer than so many work-items, the fallback takes the next stretch.
const MAX_SHORT_RUNS: u64 = 4;
const SHORT_RUN: u64 = 8;
const FALLBACK_RUN: u64 = 256;

const LAST_LANE: u64 = SUBGROUP_SIZE as u64 - 1;

/// Consecutive work-items.
#[derive(Clone, Copy)]
pub struct Span {
    pub first: Ids,
    pub count: Node,
    pub kind: SpanKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SpanKind {
    /// A row of a work-group, or all its rows for a region that cannot tell them apart.
    Row,
    SubGroup {
        /// A bit for each work-item, if only some are active.
        mask: Option<Node>,
        /// Whether the region can tell where a row ends.
        has_rows: bool,
    },
}

/// Makes the loops of one region.
pub struct Spans<'a> {
    pub graph: &'a mut Strips,
    pub inputs: Inputs<'a>,
    pub result: Option<Variable>,
}

impl Spans<'_> {
    /// Runs `each` for the part of `span` that the body's prefix leaves, if any.
    pub fn within_prefix(
        &mut self,
        prefix: Option<Prefix>,
        mut span: Span,
        each: impl FnOnce(&mut Self, Span),
    ) {
        let Some(Prefix { import, offset, sign }) = prefix else { return each(self, span) };
        let after = self.graph.new_block();
        let mut end = self.graph.constant(Type::I32, offset.into());
        if let Some(import) = import {
            end = self.graph.binary(Add, self.inputs.imports[import as usize], end);
            let has_work = self.graph.compare_imm(
                if sign == Sign::Signed { Condition::SGt } else { Condition::Ne },
                end,
                0,
            );
            self.graph.skip_unless(has_work, after);
        }
        // No span is empty.
        span.count =
            if self.graph.as_const(end) == Some(1) { end } else { self.graph.binary(UMin, span.count, end) };
        each(self, span);
        self.graph.join(after);
    }

    pub fn one_by_one(&mut self, plan: &BodyPlan, span: Span) {
        if self.graph.as_const(span.count) == Some(1) {
            return Run::new(self.graph, plan, self.inputs, span.first, None).once(None);
        }
        let zero = self.graph.constant(Type::I32, 0);
        let done = self.graph.assigned(Kind::I32, zero);
        self.graph.open_loop(vec![done]);
        self.graph.note(Note::OneByOne);
        let before = self.graph.read(done);
        let ids = self.further(span, before);
        Run::new(self.graph, plan, self.inputs, ids, None).once(None);
        let next = self.graph.binary_imm(Add, before, 1);
        self.graph.repeat_below(done, next, span.count);
    }

    pub fn runs(&mut self, usual: &BodyPlan, fallback: Option<&BodyPlan>, span: Span) {
        let (mask, has_rows) = match span.kind {
            SpanKind::Row => (None, false),
            SpanKind::SubGroup { mask, has_rows } => (mask, has_rows),
        };
        // Private variables are indexed by the lane, so no two work-items of a run may share one.
        let wraps_lanes =
            span.kind == SpanKind::Row && usual.body.has(|op| op == pisac_ir::Op::Special(Special::LaneId));
        let has_many_runs = has_rows || wraps_lanes || mask.is_some() || !usual.body.lanes.assumed.is_empty();
        let zero = self.graph.constant(Type::I32, 0);
        let done = self.graph.assigned(Kind::I32, zero);
        let short_runs = fallback.map(|_| self.graph.assigned(Kind::I32, zero));
        let place =
            has_rows.then(|| span.first.local.map(|coordinate| self.graph.assigned(Kind::I32, coordinate)));
        if has_many_runs {
            let carried =
                [done].into_iter().chain(short_runs).chain(place.into_iter().flatten()).chain(self.result);
            self.graph.open_loop(carried.collect());
            self.graph.note(Note::SetUp("run of work-items"));
        }

        let before = self.graph.read(done);
        let mut ids = self.further(span, before);
        let graph = &mut *self.graph;
        let mut most = graph.binary(Sub, span.count, before);
        if let Some(place) = place {
            ids.local = place.map(|coordinate| graph.read(coordinate));
            let in_row = graph.binary(Sub, self.inputs.group_size[0], ids.local[0]);
            most = graph.binary(UMin, most, in_row);
        }
        let most = graph.resize(Sign::Unsigned, most, Type::I64);
        let mut last = graph.binary_imm(Sub, most, 1);
        if wraps_lanes {
            let room = graph.binary_imm(Xor, ids.lane, LAST_LANE);
            let room = graph.resize(Sign::Unsigned, room, Type::I64);
            last = graph.binary(UMin, last, room);
        }
        let is_active = mask.map(|mask| {
            let rest = graph.arith(Arith::Shift(ShiftOp::Right), &[mask, before], Type::I32);
            let (is_active, last_alike) = leading_bits(graph, rest);
            last = graph.binary(UMin, last, last_alike);
            is_active
        });
        let reached = graph.assigned(Kind::I64, last);
        let after = graph.new_block();
        if let Some(is_active) = is_active {
            graph.skip_unless(is_active, after);
        }
        let last = match fallback.zip(short_runs) {
            Some((fallback, short_runs)) => self.usual_or_fallback([usual, fallback], short_runs, ids, last),
            None => Run::new(self.graph, usual, self.inputs, ids, self.result).up_to(last, None),
        };
        self.graph.write(reached, last);
        self.graph.join(after);

        if has_many_runs {
            let last = self.graph.read(reached);
            let length = self.graph.binary_imm(Add, last, 1);
            let length = self.graph.resize(Sign::Unsigned, length, Type::I32);
            if let Some(place) = place {
                self.advance(place, length);
            }
            let now = self.graph.binary(Add, before, length);
            self.graph.repeat_below(done, now, span.count);
        }
    }

    /// Does one run, and returns its last lane. After the fallback, one more short run is enough to return to it.
    fn usual_or_fallback(
        &mut self,
        [usual, fallback]: [&BodyPlan; 2],
        short_runs: Variable,
        ids: Ids,
        last: Node,
    ) -> Node {
        let graph = &mut *self.graph;
        let reached = graph.variable(Kind::I64);
        let so_far = graph.read(short_runs);
        let is_usual = graph.compare_imm(Condition::ULt, so_far, MAX_SHORT_RUNS);
        let fallback_block = graph.new_block();
        let after = graph.new_block();

        graph.skip_unless(is_usual, fallback_block);
        let end = Run::new(graph, usual, self.inputs, ids, self.result).up_to(last, Some(fallback_block));
        let is_short = graph.compare_imm(Condition::ULt, end, SHORT_RUN - 1);
        let one_more = graph.binary_imm(Add, so_far, 1);
        let none = graph.constant(Type::I32, 0);
        let count = graph.select(is_short, one_more, none);
        graph.write(short_runs, count);
        graph.write(reached, end);
        graph.jump(after);

        graph.in_cold_code(fallback_block, |graph| {
            graph.note("assumptions have not held for long, so go on without them");
            let last = graph.binary_imm(UMin, last, FALLBACK_RUN - 1);
            let end = Run::new(graph, fallback, self.inputs, ids, self.result).up_to(last, None);
            let count = graph.constant(Type::I32, MAX_SHORT_RUNS - 1);
            graph.write(short_runs, count);
            graph.write(reached, end);
        });
        graph.join(after);
        graph.read(reached)
    }

    /// The work-item that is `distance` further on in the same row.
    fn further(&mut self, span: Span, distance: Node) -> Ids {
        let Ids { linear, local: [x, y, z], .. } = span.first;
        let linear = self.graph.binary(Add, linear, distance);
        let lane =
            if span.kind == SpanKind::Row { self.graph.binary_imm(And, linear, LAST_LANE) } else { distance };
        Ids { linear, lane, local: [self.graph.binary(Add, x, distance), y, z] }
    }

    /// Moves a local id on by `length`, which does not go past the end of its row.
    fn advance(&mut self, place: [Variable; 3], length: Node) {
        let graph = &mut *self.graph;
        let zero = graph.constant(Type::I32, 0);
        let mut carry = length;
        for (coordinate, size) in place.into_iter().zip(self.inputs.group_size) {
            let now = graph.read(coordinate);
            let next = graph.binary(Add, now, carry);
            let is_past = graph.compare(Condition::Eq, next, size);
            let next = graph.select(is_past, zero, next);
            graph.write(coordinate, next);
            carry = graph.resize(Sign::Unsigned, is_past, Type::I32);
        }
    }
}

/// Whether the lowest bit of `mask` is set, and the index of the last bit before the first that differs.
fn leading_bits(graph: &mut Strips, mask: Node) -> (Node, Node) {
    let lowest = graph.binary_imm(And, mask, 1);
    let next = graph.shift(ShiftOp::Right, mask, 1);
    let changes = graph.binary(Xor, mask, next);
    let last = graph.arith(Arith::Unary(UnaryOp::FirstBitLow), &[changes], Type::I32);
    (graph.compare_imm(Condition::Ne, lowest, 0), graph.resize(Sign::Unsigned, last, Type::I64))
}
