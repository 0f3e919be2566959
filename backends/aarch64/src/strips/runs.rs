//! The loops that take a region through its work-items.
//!
//! ```text
//! for each row:
//!     for each run:
//!         compute its guards at its first lane, and from their limits its length
//!         if they hold:
//!             compute the other settled values, and shorten it to their limits
//!             while packed strips are left:  run several on narrow lanes, if the region allows
//!             while whole strips are left:   run several side by side, with no mask
//!             while any lane is left:        run one strip under a mask
//! ```

use pisac_ir::BinaryOp::{Add, And, Sub, UMin, Xor};
use pisac_ir::{Arith, Condition, Function, SUBGROUP_SIZE, ShiftOp, Sign, Special, Type};

use super::body::{Body, Prefix};
use super::limits::Line;
use super::shapes::{Limit, Mode};
use super::walk::{Bundle, Ids, Position, Walk};
use super::{Gang, I32, Kind, Lowering, Op};
use crate::graph::{Block, Node, Variable};
use crate::split::{Intrinsic, Unit, reduction_identity};

/// Consecutive work-items.
#[derive(Clone, Copy)]
struct Stretch {
    first: Ids,
    count: Node,
    /// Whether they go on into other rows, and the region can tell.
    crosses_rows: bool,
    is_sub_group: bool,
    /// A bit for each, if only some are active.
    mask: Option<Node>,
}

/// The rows that have one z, and the next of them: its y and its first linear id.
#[derive(Clone, Copy)]
struct Plane {
    linear: Variable,
    y: Variable,
    z: Node,
}

/// How far the loops of one run have got.
#[derive(Clone, Copy)]
struct Progress {
    cursor: Variable,
    length: Node,
    result: Option<Variable>,
    finished: Block,
}

impl Lowering<'_> {
    /// Runs `func` for the work-items of `gang`, or those that `mask` names, and returns its result.
    pub(super) fn region(
        &mut self,
        func: Function,
        imports: &[Node],
        gang: Gang,
        mask: Option<Node>,
    ) -> Option<Node> {
        let has_rows =
            func.live_insts().any(|inst| matches!(func[inst].op, pisac_ir::Op::Special(Special::LocalId(_))));
        if has_rows && !gang.is_sub_group {
            self.region_by_rows(func, imports);
            return None;
        }
        let body = &Body::region(func, self.mode());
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
        let first = Ids { linear: gang.first, lane: graph.constant(Type::I32, 0), local: gang.start };
        let stretch = Stretch {
            first,
            count: gang.count,
            crosses_rows: has_rows,
            is_sub_group: gang.is_sub_group,
            mask,
        };
        self.runs(body, imports, stretch, result);
        let result = self.graph.read(result?);
        Some(match combining? {
            Intrinsic::Accumulate(op) => self.graph.pure(Op::Reduce(op), I32, &[result]),
            _ => result,
        })
    }

    fn mode(&self) -> Mode {
        if self.options.stress.all_divergent { Mode::Blind } else { Mode::Runs }
    }

    fn region_by_rows(&mut self, func: Function, imports: &[Node]) {
        let width = self.geometry.tile_width().filter(|_| self.may_specialize() && self.unit == Unit::Group);
        let whole = width.and_then(|width| Some((Body::whole(func.clone(), width)?, width)));
        let spare = (self.may_specialize() && func.layout.len() > 1).then(|| func.clone());
        let body = &Body::region(func, self.mode()).with_prefix();
        if let Some(func) = spare.filter(|_| body.is_better_in_scalars()) {
            let body = &Body::region(func, Mode::Single);
            self.rows(|this, row| this.one_by_one(body, imports, row));
        } else if let Some((whole, width)) = whole {
            let fits = self.graph.compare_imm(Condition::Eq, self.group.size[0], width.into());
            let is_certain = self.geometry.required_size.is_some();
            // Each form has its own loop, so that neither keeps the other's values in registers.
            self.planes(|this, plane| {
                let special = |this: &mut Self, general| {
                    this.rest_of_plane(plane, |this, row| this.at_once(&whole, imports, row.first, general));
                };
                let general =
                    |this: &mut Self| this.rest_of_plane(plane, |this, row| this.row(body, imports, row));
                this.specialized(&whole, fits, is_certain, special, general);
            });
        } else {
            self.rows(|this, row| this.row(body, imports, row));
        }
    }

    fn rows(&mut self, each: impl FnOnce(&mut Self, Stretch)) {
        self.planes(|this, plane| this.rest_of_plane(plane, each));
    }

    fn planes(&mut self, each: impl FnOnce(&mut Self, Plane)) {
        let zero = self.graph.constant(Type::I32, 0);
        let [linear, z] = [(); 2].map(|()| self.graph.assigned(I32, zero));
        self.along(2, z, linear, |this, z| {
            let y = this.graph.assigned(I32, zero);
            each(this, Plane { linear, y, z });
        });
    }

    fn rest_of_plane(&mut self, Plane { linear, y, z }: Plane, each: impl FnOnce(&mut Self, Stretch)) {
        self.along(1, y, linear, |this, y| {
            let (graph, count) = (&mut this.graph, this.group.size[0]);
            let (before, zero) = (graph.read(linear), graph.constant(Type::I32, 0));
            let lane = graph.binary_imm(And, before, (SUBGROUP_SIZE - 1).into());
            let first = Ids { linear: before, lane, local: [zero, y, z] };
            each(this, Stretch { first, count, crosses_rows: false, is_sub_group: false, mask: None });
            let after = this.graph.binary(Add, before, count);
            this.graph.write(linear, after);
        });
    }

    /// Takes `coordinate` from where it is to the end of the work-group along y or z.
    fn along(
        &mut self,
        axis: usize,
        coordinate: Variable,
        linear: Variable,
        each: impl FnOnce(&mut Self, Node),
    ) {
        let size = self.group.size[axis];
        if self.graph.as_const(size) == Some(1) {
            let zero = self.graph.constant(Type::I32, 0);
            return each(self, zero);
        }
        self.graph.open_loop(vec![coordinate, linear]);
        self.graph.note(if axis == 1 { "for each row" } else { "for each plane" });
        let now = self.graph.read(coordinate);
        each(self, now);
        let next = self.graph.binary_imm(Add, now, 1);
        self.graph.repeat_below(coordinate, next, size);
    }

    /// The work-item that is `distance` further on in the same row.
    fn further(&mut self, stretch: Stretch, distance: Node) -> Ids {
        let (graph, Ids { linear, local: [x, y, z], .. }) = (&mut self.graph, stretch.first);
        let linear = graph.binary(Add, linear, distance);
        let lane = if stretch.is_sub_group {
            distance
        } else {
            graph.binary_imm(And, linear, (SUBGROUP_SIZE - 1).into())
        };
        Ids { linear, lane, local: [graph.binary(Add, x, distance), y, z] }
    }

    fn one_by_one(&mut self, body: &Body, imports: &[Node], row: Stretch) {
        let zero = self.graph.constant(Type::I32, 0);
        let done = self.graph.assigned(I32, zero);
        self.graph.open_loop(vec![done]);
        self.graph.note("one work-item at a time: gathers in a divergent loop would be slower");
        self.remark(pisac_backend::RemarkKind::LaneLoop);
        let before = self.graph.read(done);
        let ids = self.further(row, before);
        let mut walk = Walk::for_region(self, body, imports, ids, None);
        walk.settle(|_| true);
        walk.run_once(1, 1);
        let next = self.graph.binary_imm(Add, before, 1);
        self.graph.repeat_below(done, next, row.count);
    }

    fn row(&mut self, body: &Body, imports: &[Node], mut row: Stretch) {
        let graph = &mut self.graph;
        let after = graph.new_block();
        match body.prefix {
            Some(Prefix::Const(end)) => row.count = graph.binary_imm(UMin, row.count, end),
            Some(Prefix::Import(index)) => {
                let has_work = graph.compare_imm(Condition::Ne, imports[index], 0);
                graph.skip_unless(has_work, after);
                row.count = graph.binary(UMin, row.count, imports[index]);
            }
            None => {}
        }
        self.runs(body, imports, row, None);
        self.graph.join(after);
    }

    fn runs(&mut self, body: &Body, imports: &[Node], stretch: Stretch, result: Option<Variable>) {
        // Private variables are indexed by the lane, so no two work-items of a run may share one.
        let wraps_lanes =
            !stretch.is_sub_group && body.has(|op| op == pisac_ir::Op::Special(Special::LaneId));
        let has_many_runs =
            stretch.crosses_rows || wraps_lanes || stretch.mask.is_some() || !body.shapes.limits.is_empty();
        let graph = &mut self.graph;
        let zero = graph.constant(Type::I32, 0);
        let done = graph.assigned(I32, zero);
        let place = stretch
            .crosses_rows
            .then(|| stretch.first.local.map(|coordinate| graph.assigned(I32, coordinate)));
        if has_many_runs {
            graph.open_loop([done].into_iter().chain(place.into_iter().flatten()).chain(result).collect());
            graph.note("for each run of work-items");
        }

        let before = graph.read(done);
        let mut ids = self.further(stretch, before);
        let graph = &mut self.graph;
        let mut most = graph.binary(Sub, stretch.count, before);
        if let Some(place) = place {
            ids.local = place.map(|coordinate| graph.read(coordinate));
            let in_row = graph.binary(Sub, self.group.size[0], ids.local[0]);
            most = graph.binary(UMin, most, in_row);
        }
        let most = graph.resize(Sign::Unsigned, most, Type::I64);
        let mut last = graph.binary_imm(Sub, most, 1);
        if wraps_lanes {
            let room = graph.binary_imm(Xor, ids.lane, (SUBGROUP_SIZE - 1).into());
            let room = graph.resize(Sign::Unsigned, room, Type::I64);
            last = graph.binary(UMin, last, room);
        }
        let is_active = stretch.mask.map(|mask| {
            let rest = graph.arith(Arith::Shift(ShiftOp::Right), &[mask, before], Type::I32);
            let (is_active, end) = graph.leading_stretch(rest);
            last = graph.binary(UMin, last, end);
            is_active
        });

        let mut walk = Walk::for_region(self, body, imports, ids, result);
        // An idle run ends only where its guards change.
        let guarding = body.guarding_values();
        let last = walk.settle_within(last, |value| guarding.contains(value));
        let graph = walk.graph();
        let (reached, after) = (graph.assigned(Kind::scalar(Type::I64), last), graph.new_block());
        is_active.into_iter().for_each(|is_active| walk.graph().skip_unless(is_active, after));
        walk.check_guards(after);
        let last = walk.settle_within(last, |value| !guarding.contains(value));
        walk.graph().write(reached, last);
        let length = walk.graph().binary_imm(Add, last, 1);
        walk.strips(length, result);
        self.graph.join(after);

        if has_many_runs {
            let last = self.graph.read(reached);
            let length = self.graph.binary_imm(Add, last, 1);
            let length = self.graph.resize(Sign::Unsigned, length, Type::I32);
            place.into_iter().for_each(|place| self.advance(place, length));
            let now = self.graph.binary(Add, before, length);
            self.graph.repeat_below(done, now, stretch.count);
        }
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
    pub fn line(&mut self, linear: pisac_ir::Value) -> Line {
        Line { first: self.first_lane(linear), stride: self.body.shapes[linear].stride().unwrap_or(0) }
    }

    /// Computes the settled values that are `wanted`, and brings the `last` lane within their limits.
    fn settle_within(&mut self, last: Node, wanted: impl Fn(pisac_ir::Value) -> bool) -> Node {
        self.settle(&wanted);
        self.body.shapes.limits.iter().filter(|proviso| wanted(proviso.result)).fold(last, |last, proviso| {
            let room = self.room(proviso.linear, proviso.limit);
            self.graph().binary(UMin, last, room)
        })
    }

    /// The index of the last lane before `linear` reaches its limit.
    pub fn room(&mut self, linear: pisac_ir::Value, limit: Limit) -> Node {
        let (line, limit) = (self.line(linear), limit.map(|operand| self.first_lane(operand)));
        self.graph().room(line, limit)
    }

    /// Whether `linear` does not wrap within a run of this length.
    pub fn stays_unwrapped(&mut self, linear: pisac_ir::Value, sign: Sign, length: Node) -> Node {
        let line = self.line(linear);
        self.graph().stays_unwrapped(line, sign, length)
    }

    fn check_guards(&mut self, idle: Block) {
        for &(guard, holds) in &self.body.guards {
            let guard = self.first_lane(guard);
            let guard = if holds { guard } else { self.graph().not(guard) };
            self.graph().skip_unless(guard, idle);
        }
    }

    /// Runs the body with no loop, for a run that fills these strips.
    pub fn run_once(&mut self, strips: usize, lanes: u32) {
        let after = self.graph().new_block();
        self.check_guards(after);
        let graph = self.graph();
        let position = Position {
            offset: graph.constant(Type::I64, 0),
            length: graph.constant(Type::I64, lanes.into()),
        };
        let everyone = graph.constant(Type::Pred, 1);
        self.run(position, Bundle::from_elem(everyone, strips));
        self.graph().join(after);
    }

    /// Runs the body on this many strips side by side, for as long as they are full.
    fn whole_strips(&mut self, strips: usize, Progress { cursor, length, result, finished }: Progress) {
        let note = if self.is_packed() {
            "packed loop: narrow lanes"
        } else {
            "main loop: whole strips, side by side"
        };
        let (packing, graph) = (4 / self.lane.bytes() as usize, self.graph());
        let (step, rest, start) = (graph.lanes(strips * packing), graph.new_block(), graph.read(cursor));
        let left = graph.binary(Sub, length, start);
        let has_enough = graph.compare(Condition::UGe, left, step);
        graph.skip_unless(has_enough, rest);
        graph.open_loop([cursor].into_iter().chain(result).collect());
        graph.note(note);
        let (offset, everyone) = (graph.read(cursor), self.all_lanes_mask());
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

    /// Runs the body over the `length` lanes of a run.
    fn strips(&mut self, length: Node, result: Option<Variable>) {
        let is_small =
            self.lowering.options.opt_level == pisac_backend::OptLevel::O0 || self.lowering.is_rare;
        let strips = if is_small { 1 } else { self.body.interleaving() };
        let graph = self.graph();
        let zero = graph.constant(Type::I64, 0);
        let (cursor, finished) = (graph.assigned(Kind::scalar(Type::I64), zero), graph.new_block());
        let progress = Progress { cursor, length, result, finished };
        if strips > 1 {
            if let Some(lane) = self.body.packed_lane() {
                self.lane = lane;
                self.whole_strips(strips, progress);
                self.lane = Type::I32;
            }
            self.whole_strips(strips, progress);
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
