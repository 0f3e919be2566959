//! Runs a whole sub-group, or a whole row of a tile, in registers.
//!
//! Every SVE2 core so far has 128-bit vectors, on which 16 or 32 work-items are a few strips. Loops
//! over so few cost more than their work, and a shuffle through memory far more than a permutation.
//! So such code gets a second version for that length, in which each lane has a known work-item.

use pisac_ir::BinaryOp::And;
use pisac_ir::eval::source_lane;
use pisac_ir::{
    Arith, Axis, BinaryOp, Condition, Function, Inst, InstData, Reduction, SUBGROUP_SIZE, Segments,
    ShuffleMode, Special, Type, eval,
};

use super::body::Body;
use super::shapes::{Limit, Mode, Proviso};
use super::walk::{Bundle, Ids, Walk};
use super::{I32, Kind, Lowering, Op};
use crate::graph::{Block, Node};
use crate::split::Intrinsic;

type IrOp = pisac_ir::Op;

/// The lanes of a 128-bit strip.
pub const LANES: u32 = 4;

impl Body {
    /// The version of a region for `lanes` work-items at once, if it can have one and that pays.
    pub fn whole(func: Function, lanes: u32) -> Option<Self> {
        let is_everyone = |func: &Function, members| func.as_const(members) == Some(u32::MAX.into());
        let is_possible = |data: &InstData| match data.op {
            IrOp::Shuffle(..) => func.as_const(data.args[1]).is_some() && is_everyone(&func, data.args[2]),
            IrOp::Reduce(_) => is_everyone(&func, data.args[1]),
            IrOp::FirstLane | IrOp::Call(_) | IrOp::CallIndirect => false,
            // Rows of another width would straddle two sub-groups, and there the lane starts again.
            IrOp::Special(Special::LaneId) => SUBGROUP_SIZE.is_multiple_of(lanes),
            op => Intrinsic::of(op) != Some(Intrinsic::Yield),
        };
        if !func.live_insts().all(|inst| is_possible(&func[inst])) {
            return None;
        }
        let body = Self::region(func, Mode::Whole(lanes));
        let needs_everyone = |&inst: &Inst| {
            matches!(body.func[inst].op, IrOp::Shuffle(..) | IrOp::Reduce(_) | IrOp::ActiveMask)
        };
        let is_short_handed =
            |&block: &_| body.plan[block].is_partial && body.func[block].insts.iter().any(needs_everyone);
        (!body.func.layout.iter().any(is_short_handed) && body.fits_at_once((lanes / LANES) as usize))
            .then_some(body)
    }
}

impl Lowering<'_> {
    /// Runs `special` if the work-group `fits` and vectors have 128 bits. It may give up by jumping to the
    /// block that it gets, and then `general` does the rest. That `is_certain` to be rare, or may not be.
    pub(super) fn specialized(
        &mut self,
        body: &Body,
        fits: Node,
        is_certain: bool,
        special: impl FnOnce(&mut Self, Block),
        general: impl FnOnce(&mut Self),
    ) {
        let graph = &mut self.graph;
        let (otherwise, after, width) = (graph.new_block(), graph.new_block(), graph.lanes(1));
        let is_narrow = graph.compare_imm(Condition::Eq, width, LANES.into());
        let applies = graph.binary(And, is_narrow, fits);
        graph.skip_unless(applies, otherwise);
        special(self, otherwise);
        self.graph.jump(after);

        // A loop over a length that is no multiple of its step is not rare.
        let may_be_ragged = body.shapes.limits.iter().any(|proviso| matches!(proviso.limit, Limit::Trips(_)));
        let outside = (self.graph.is_cold, self.is_rare);
        (self.graph.is_cold, self.is_rare) = (true, is_certain && !may_be_ragged);
        self.graph.enter(otherwise);
        general(self);
        (self.graph.is_cold, self.is_rare) = outside;
        self.graph.join(after);
    }

    /// Runs `body` from the work-item `first`, or jumps to `general` if a limit is in the way.
    pub(super) fn at_once(&mut self, body: &Body, imports: &[Node], first: Ids, general: Block) {
        let Mode::Whole(lanes) = body.shapes.mode else { unreachable!("the body is whole") };
        self.graph.note("all these work-items at once, on 128-bit vectors");
        let mut walk = Walk::for_region(self, body, imports, first, None);
        walk.settle(|_| true);
        for &Proviso { linear, limit, .. } in &body.shapes.limits {
            let is_clear = match limit {
                Limit::Wrap(sign) => {
                    let length = walk.graph().constant(Type::I64, lanes.into());
                    walk.stays_unwrapped(linear, sign, length)
                }
                _ => {
                    let room = walk.room(linear, limit);
                    walk.graph().compare_imm(Condition::UGe, room, (lanes - 1).into())
                }
            };
            walk.graph().skip_unless(is_clear, general);
        }
        walk.run_once((lanes / LANES) as usize, lanes);
    }
}

impl Walk<'_, '_> {
    pub fn is_whole(&self) -> bool {
        matches!(self.body.shapes.mode, Mode::Whole(_))
    }

    /// The number of lanes in one strip, as an `i64`.
    pub fn strip_lanes(&mut self) -> Node {
        if self.is_whole() { self.graph().constant(Type::I64, LANES.into()) } else { self.graph().lanes(1) }
    }

    pub fn shuffle(&mut self, mode: ShuffleMode, segments: Segments, data: &InstData) {
        const LANES: usize = self::LANES as usize;
        let control = self.body.func.as_const(data.args[1]).expect("a whole body has constant shuffles");
        let strips: Bundle = (0..self.mask.len()).map(|strip| self.lanes(data.args[0], strip)).collect();
        let graph = &mut self.lowering.graph;
        let permute = |strip: usize| {
            let sources: [usize; LANES] = std::array::from_fn(|lane| {
                source_lane(mode, segments, strip * LANES + lane, control).unwrap_or(strip * LANES + lane)
            });
            let mut result = None;
            for from in (0..strips.len()).filter(|&from| sources.iter().any(|source| source / LANES == from))
            {
                let picks = sources
                    .map(|source| if source / LANES == from { (source % LANES) as u8 } else { u8::MAX });
                let args: Bundle = result.into_iter().chain([strips[from]]).collect();
                let is_unmoved = picks == [0, 1, 2, 3];
                result = Some(if is_unmoved {
                    strips[from]
                } else {
                    graph.pure(Op::Permute(picks), Kind::vector(Type::I32), &args)
                });
            }
            result.expect("each lane has a source")
        };
        self.values[data.results[0]] = (0..strips.len()).map(permute).collect();
    }

    pub fn reduce(&mut self, reduction: Reduction, data: &InstData) -> Node {
        let Reduction::Int(op) = reduction else { unreachable!("{reduction:?} is expanded") };
        let mut strips: Bundle = (0..self.mask.len()).map(|strip| self.lanes(data.args[0], strip)).collect();
        while strips.len() > 1 {
            strips = strips.chunks(2).map(|pair| self.graph().binary(op, pair[0], pair[1])).collect();
        }
        self.graph().pure(Op::Reduce(op), I32, &strips)
    }

    /// A comparison of an id with a constant, in a form that shows the strips in which it cannot hold.
    pub fn known_comparison(&mut self, data: &InstData, strip: usize) -> Option<Node> {
        let (func, IrOp::Arith(Arith::Compare(condition))) = (&self.body.func, data.op) else { return None };
        let (id, ty) = (data.args[0], func.ty(data.args[0]));
        let (bound, stride) =
            (func.as_const(data.args[1])?, self.body.shapes[id].stride().filter(|_| self.is_whole())?);
        let holds = |value: u64, bound: u64| {
            eval::evaluate(Arith::Compare(condition), &[value & ty.mask(), bound], ty, Type::Pred)
        };
        let in_strip = |first: u64, bound: u64| {
            let lanes = LANES as usize * strip..LANES as usize * (strip + 1);
            let mut outcomes =
                lanes.map(|lane| holds(first.wrapping_add((lane as u64).wrapping_mul(stride as u64)), bound));
            outcomes.next().filter(|&first| outcomes.all(|outcome| outcome == first))
        };
        let (first, graph) = (self.first_lane(id), self.graph());
        if let Some(first) = graph.as_const(first) {
            return Some(graph.constant(Type::Pred, in_strip(first, bound)?));
        }

        // A whole sub-group starts at a multiple of its size, and only the one with the bound is in doubt.
        let size = u64::from(SUBGROUP_SIZE);
        if func.producer(id)?.op != IrOp::Special(Special::LocalId(Axis::X))
            || bound >= size && condition.sign().is_some()
        {
            return None;
        }
        let within = match in_strip(0, bound % size) {
            Some(outcome) => graph.constant(Type::Pred, outcome),
            None => {
                let lanes = graph.ramp(ty, 1);
                let lanes = graph.binary_imm(BinaryOp::Add, lanes, u64::from(LANES) * strip as u64);
                graph.compare_imm(condition, lanes, bound % size)
            }
        };
        let (is_here, elsewhere) =
            (graph.compare_imm(Condition::Eq, first, bound - bound % size), holds(size, bound % size));
        let elsewhere = graph.constant(Type::Pred, elsewhere);
        Some(graph.select(is_here, within, elsewhere))
    }
}
