//! The loops that take a region through its work-items.
//!
//! ```text
//! for each row:
//!     for each run:
//!         compute the settled values at its first lane, and from their limits its length
//!         if its guards hold:
//!             while whole strips are left:   run several side by side, with no mask
//!             while any lane is left:        run one strip under a mask
//! ```

use pisac_ir::BinaryOp::{Add, And, Mul, Sub, UMin, Xor};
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
            self.rows(|this, row| {
                this.at_once(&whole, imports, row.first, fits, is_certain, |this| {
                    this.row(body, imports, row)
                });
            });
        } else {
            self.rows(|this, row| this.row(body, imports, row));
        }
    }

    fn rows(&mut self, each: impl FnOnce(&mut Self, Stretch)) {
        let (graph, size) = (&mut self.graph, self.group.size);
        let zero = graph.constant(Type::I32, 0);
        let (linear, mut local, mut open) = (graph.assigned(I32, zero), [zero; 3], Vec::new());
        for (axis, note) in [(2, "for each plane"), (1, "for each row")] {
            if graph.as_const(size[axis]) != Some(1) {
                let coordinate = graph.assigned(I32, zero);
                graph.open_loop(vec![coordinate, linear]);
                graph.note(note);
                local[axis] = graph.read(coordinate);
                open.push((coordinate, axis));
            }
        }
        let before = graph.read(linear);
        let first =
            Ids { linear: before, lane: graph.binary_imm(And, before, (SUBGROUP_SIZE - 1).into()), local };
        each(self, Stretch { first, count: size[0], crosses_rows: false, is_sub_group: false, mask: None });

        let graph = &mut self.graph;
        let after = graph.binary(Add, before, size[0]);
        graph.write(linear, after);
        for (coordinate, axis) in open.into_iter().rev() {
            let next = graph.binary_imm(Add, local[axis], 1);
            graph.repeat_below(coordinate, next, size[axis]);
        }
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
        let (done, after) = (self.graph.assigned(I32, zero), self.graph.new_block());
        self.graph.open_loop(vec![done]);
        self.graph.note("one work-item at a time: gathers in a divergent loop would be slower");
        self.remark(pisac_backend::RemarkKind::LaneLoop);
        let before = self.graph.read(done);
        let ids = self.further(row, before);
        Walk::for_region(self, body, imports, ids, None).run_once(1, 1, after);
        self.graph.enter(after);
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
        for &(linear, limit) in &body.shapes.limits {
            let room = walk.room(linear, limit);
            last = walk.graph().binary(UMin, last, room);
        }
        let (length, after) = (walk.graph().binary_imm(Add, last, 1), walk.graph().new_block());
        is_active.into_iter().for_each(|is_active| walk.graph().skip_unless(is_active, after));
        walk.check_guards(after);
        walk.strips(length, result);
        self.graph.join(after);

        if has_many_runs {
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

    /// The index of the last lane before `linear` reaches its limit.
    pub fn room(&mut self, linear: pisac_ir::Value, limit: Limit) -> Node {
        let (line, limit) = (self.line(linear), limit.map(|operand| self.first_lane(operand)));
        self.graph().room(line, limit)
    }

    /// Whether `linear` does not wrap within a run of this length.
    pub fn stays_unwrapped(&mut self, linear: pisac_ir::Value, sign: Sign, length: Node) -> Node {
        let (line, ty, graph) = (self.line(linear), self.body.func.ty(linear), self.graph());
        let length = graph.resize(Sign::Unsigned, length, ty);
        let (span, extreme) =
            (graph.binary_imm(Mul, length, line.stride as u64), graph.constant(ty, line.extreme(ty, sign)));
        let bound = graph.binary(Sub, extreme, span);
        let within = if sign == Sign::Signed { Condition::SLe } else { Condition::ULe };
        graph.compare(if line.stride > 0 { within } else { within.swapped() }, line.first, bound)
    }

    fn check_guards(&mut self, idle: Block) {
        for &(guard, holds) in &self.body.guards {
            let guard = self.first_lane(guard);
            let guard = if holds { guard } else { self.graph().not(guard) };
            self.graph().skip_unless(guard, idle);
        }
    }

    /// Runs the body with no loop, for a run that fills these strips, and jumps to `after`.
    pub fn run_once(&mut self, strips: usize, lanes: u32, after: Block) {
        self.check_guards(after);
        let graph = self.graph();
        let position = Position {
            offset: graph.constant(Type::I64, 0),
            length: graph.constant(Type::I64, lanes.into()),
        };
        let everyone = graph.constant(Type::Pred, 1);
        self.run(position, Bundle::from_elem(everyone, strips));
        self.graph().jump(after);
    }

    /// Runs the body over the `length` lanes of a run.
    fn strips(&mut self, length: Node, result: Option<Variable>) {
        let is_small =
            self.lowering.options.opt_level == pisac_backend::OptLevel::O0 || self.lowering.graph.is_cold;
        let strips = if is_small { 1 } else { self.body.interleaving() };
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
