//! Takes one run through the versions of its body.
//!
//! ```text
//! compute the guards at the first lane, and shorten the run to what they assume
//! if a requirement fails:  leave the run to the fallback
//! if the guards hold:
//!     compute the rest of the prologue, and shorten the run to what that assumes
//!     while packed strips are left:  run several on narrow lanes
//!     while full strips are left:    run several side by side, with no mask
//!     while any lane is left:        run one strip under a mask, or as few as keep a work-item whole
//! ```

use pisac_backend::estimate::LoopKind;
use pisac_ir::BinaryOp::{Add, Mul, Sub, UMin};
use pisac_ir::analysis::Assumption;
use pisac_ir::{Condition, Type, Value};

use super::op::{Kind, Op, Strips};
use super::pass::{Pass, Position};
use super::values::{Bundle, Ids, Inputs, Values};
use crate::graph::{Block, Node, Variable};
use crate::note::{Note, Width};
use crate::plan::{BodyPlan, Version, VersionKind};

pub struct Run<'a> {
    graph: &'a mut Strips,
    versions: &'a [Version],
    values: Values<'a>,
    /// That of the region, if it has one.
    result: Option<Variable>,
}

impl<'a> Run<'a> {
    pub fn new(
        graph: &'a mut Strips,
        plan: &'a BodyPlan,
        inputs: Inputs<'a>,
        first: Ids,
        result: Option<Variable>,
    ) -> Self {
        Self { graph, versions: &plan.versions, values: Values::new(&plan.body, inputs, first), result }
    }

    /// Runs up to the lane `last` at most, and returns the last lane that it did deal with. Both are `i64`.
    /// If the body has requirements and one fails, it does nothing and goes to `fallback`.
    pub fn up_to(mut self, last: Node, fallback: Option<Block>) -> Node {
        // An idle run ends only where its guards change.
        let guarding = self.values.body.guarding_values();
        let last = self.shortened(last, |value| guarding.contains(value));
        for &condition in &self.values.body.requirements {
            let holds = self.values.first_lane(self.graph, condition);
            self.graph.skip_unless(holds, fallback.expect("a body with requirements has a fallback"));
        }
        let reached = self.graph.assigned(Kind::I64, last);
        let after = self.graph.new_block();
        self.check_guards(after);
        let last = self.shortened(last, |value| !guarding.contains(value));
        self.graph.write(reached, last);

        let work_items = self.graph.binary_imm(Add, last, 1);
        let length = self.graph.binary_imm(Mul, work_items, self.values.body.lanes_per_item as u64);
        let zero = self.graph.constant(Type::I64, 0);
        let cursor = self.graph.assigned(Kind::I64, zero);
        for (index, version) in self.versions.iter().enumerate() {
            let kind = match index {
                0 if version.is_special_case => LoopKind::SpecialCase,
                0 => LoopKind::Main,
                _ => LoopKind::Remainder,
            };
            match version.kind {
                VersionKind::Masked => self.masked_loop(version, kind, cursor, length),
                _ => self.unmasked_loop(version, kind, cursor, length, after),
            }
        }
        self.graph.join(after);
        self.graph.read(reached)
    }

    /// Runs the only version once, with all its lanes. If an assumption does not hold for all of them, it
    /// goes to `otherwise` instead.
    pub fn once(mut self, otherwise: Option<Block>) {
        let version = &self.versions[0];
        let lanes = if let VersionKind::InRegisters(lanes) = version.kind { lanes } else { 1 };
        let count = u64::from(lanes) * version.strips as u64;
        let length = self.graph.constant(Type::I64, count);
        self.values.prologue(self.graph, |_| true);
        for assumed in &self.values.body.lanes.assumed {
            let holds = if let Assumption::NoWrap { line, sign } = assumed.assumption {
                let line = self.values.line(self.graph, line);
                self.graph.stays_unwrapped(line, sign, length)
            } else {
                let last = self.values.last_lane(self.graph, &assumed.assumption);
                self.graph.compare_imm(Condition::UGe, last, count - 1)
            };
            self.graph.skip_unless(holds, otherwise.expect("a body that assumes anything has other code"));
        }
        let after = self.graph.new_block();
        self.check_guards(after);
        let offset = self.graph.constant(Type::I64, 0);
        let everyone = self.graph.constant(Type::Pred, 1);
        self.body(version, Position { offset, length }, Bundle::from_elem(everyone, version.strips));
        self.graph.join(after);
    }

    /// Computes the values of the prologue that are `wanted`, and brings `last` within their assumptions.
    fn shortened(&mut self, mut last: Node, wanted: impl Fn(Value) -> bool) -> Node {
        self.values.prologue(self.graph, &wanted);
        for assumed in self.values.body.lanes.assumed.iter().filter(|assumed| wanted(assumed.result)) {
            let limit = self.values.last_lane(self.graph, &assumed.assumption);
            last = self.graph.binary(UMin, last, limit);
        }
        last
    }

    fn check_guards(&mut self, idle: Block) {
        for guard in &self.values.body.guards {
            let condition = self.values.first_lane(self.graph, guard.condition);
            let has_work = if guard.outcome { condition } else { self.graph.not(condition) };
            self.graph.skip_unless(has_work, idle);
        }
    }

    fn body(&mut self, version: &Version, position: Position, mask: Bundle) {
        Pass::new(self.graph, &mut self.values, version, position, mask).region(self.result);
    }

    /// Goes to `finished` if it leaves nothing over.
    fn unmasked_loop(
        &mut self,
        version: &Version,
        kind: LoopKind,
        cursor: Variable,
        length: Node,
        finished: Block,
    ) {
        let lane = version.kind.lane();
        let graph = &mut *self.graph;
        let step = graph.lanes(version.strips * 4 / lane.bytes() as usize);
        let rest = graph.new_block();
        let start = graph.read(cursor);
        let left = graph.binary(Sub, length, start);
        let has_enough = graph.compare(Condition::UGe, left, step);
        graph.skip_unless(has_enough, rest);

        graph.open_loop([cursor].into_iter().chain(self.result).collect());
        let width = Width::of(version, self.values.body);
        graph.note(if lane == Type::I32 { Note::Strips(width, kind) } else { Note::Packed(width, kind) });
        let offset = graph.read(cursor);
        let everyone = if lane == Type::I32 {
            graph.constant(Type::Pred, 1)
        } else {
            graph.pure(Op::AllPacked(lane), Kind::MASK, &[])
        };
        self.body(version, Position { offset, length }, Bundle::from_elem(everyone, version.strips));

        let graph = &mut *self.graph;
        let next = graph.binary(Add, offset, step);
        let last_start = graph.binary(Sub, length, step);
        graph.write(cursor, next);
        let has_enough = graph.compare(Condition::ULe, next, last_start);
        graph.repeat_while(has_enough);
        let has_more = graph.compare(Condition::Ne, next, length);
        graph.skip_unless(has_more, finished);
        graph.join(rest);
    }

    fn masked_loop(&mut self, version: &Version, kind: LoopKind, cursor: Variable, length: Node) {
        let graph = &mut *self.graph;
        let start = graph.read(cursor);
        let first = graph.pure(Op::While, Kind::MASK, &[start, length]);
        let active = graph.assigned(Kind::MASK, first);
        graph.open_loop([cursor, active].into_iter().chain(self.result).collect());
        graph.note(Note::Masked(Width::of(version, self.values.body), kind));
        let offset = graph.read(cursor);
        let mut masks = Bundle::from_elem(graph.read(active), 1);
        for strip in 1..version.strips {
            let skipped = graph.lanes(strip);
            let start = graph.binary(Add, offset, skipped);
            masks.push(graph.pure(Op::While, Kind::MASK, &[start, length]));
        }
        self.body(version, Position { offset, length }, masks);

        let graph = &mut *self.graph;
        let step = graph.lanes(version.strips);
        let next = graph.binary(Add, offset, step);
        let mask = graph.pure(Op::While, Kind::MASK, &[next, length]);
        graph.write(cursor, next);
        graph.write(active, mask);
        let has_more = graph.any(mask);
        graph.repeat_while(has_more);
    }
}
