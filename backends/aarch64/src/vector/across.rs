//! What a version in registers can do because each of its lanes has a known work-item.

use pisac_ir::BinaryOp::{Add, And, Xor};
use pisac_ir::eval::{evaluate, source_lane};

use pisac_ir::{
    Arith, Axis, BinaryOp, Condition, InstData, SUBGROUP_SIZE, Segments, ShiftOp, ShuffleMode, Sign, Special,
    Type,
};

use super::op::{Kind, Op, Strips};
use super::pass::Pass;
use super::values::Bundle;
use crate::graph::Node;

type IrOp = pisac_ir::Op;

impl Pass<'_, '_> {
    pub fn shuffle(&mut self, mode: ShuffleMode, segments: Segments, data: &InstData) -> Bundle {
        let lanes = self.known_lanes().expect("only a version in registers shuffles") as usize;
        let control = self.body.func.as_const(data.args[1]).expect("its shuffles are constant");
        let strips = self.all_strips(data.args[0]);
        let mut shuffled = Bundle::new();
        for strip in self.strips() {
            let own = strip * lanes..(strip + 1) * lanes;
            let sources: Vec<usize> =
                own.map(|lane| source_lane(mode, segments, lane, control).unwrap_or(lane)).collect();
            let mut result = None;
            for from in self.strips() {
                let picks: Vec<Option<usize>> =
                    sources.iter().map(|source| (source / lanes == from).then_some(source % lanes)).collect();
                if picks.iter().any(Option::is_some) {
                    let moved = self.graph.pick(strips[from], &picks);
                    result =
                        Some(result.map_or(moved, |others| self.graph.merge_picked(&picks, moved, others)));
                }
            }
            shuffled.push(result.expect("each lane has a source"));
        }
        shuffled
    }

    pub fn reduce(&mut self, op: BinaryOp, data: &InstData) -> Node {
        let mut strips = self.all_strips(data.args[0]);
        while strips.len() > 1 {
            strips = strips.chunks(2).map(|pair| self.graph.binary(op, pair[0], pair[1])).collect();
        }
        self.graph.pure(Op::Reduce(op), Kind::I32, &strips)
    }

    /// A comparison of an id with a constant, in a form that shows the strips in which it cannot hold.
    pub fn known_comparison(&mut self, data: &InstData, strip: usize) -> Option<Node> {
        let func = &self.body.func;
        let IrOp::Arith(Arith::Compare(condition)) = data.op else { return None };
        let lanes = u64::from(self.known_lanes()?);
        let id = data.args[0];
        let ty = func.ty(id);
        let bound = func.as_const(data.args[1])?;
        let stride = self.body.lanes[id].stride()? as u64;
        let holds = |value: u64, bound: u64| {
            evaluate(Arith::Compare(condition), &[value & ty.mask(), bound], ty, Type::Pred)
        };
        let in_strip = |first: u64, bound: u64| {
            let own = lanes * strip as u64..lanes * (strip as u64 + 1);
            let mut outcomes = own.map(|lane| holds(first.wrapping_add(lane.wrapping_mul(stride)), bound));
            outcomes.next().filter(|&first| outcomes.all(|outcome| outcome == first))
        };
        let first = self.first_lane(id);
        let graph = &mut *self.graph;
        if let Some(first) = graph.as_const(first) {
            return Some(graph.constant(Type::Pred, in_strip(first, bound)?));
        }

        // A sub-group starts at a multiple of its size, and only the one with the bound is in doubt.
        let size = u64::from(SUBGROUP_SIZE);
        if func.producer(id)?.op != IrOp::Special(Special::LocalId(Axis::X))
            || bound >= size && condition.sign().is_some()
        {
            return None;
        }
        let within = match in_strip(0, bound % size) {
            Some(outcome) => graph.constant(Type::Pred, outcome),
            None => {
                let ramp = graph.ramp(ty, 1);
                let ids = graph.binary_imm(Add, ramp, lanes * strip as u64);
                graph.compare_imm(condition, ids, bound % size)
            }
        };
        let is_here = graph.compare_imm(Condition::Eq, first, bound - bound % size);
        let elsewhere = graph.constant(Type::Pred, holds(size, bound % size));
        Some(graph.select(is_here, within, elsewhere))
    }
}

impl Strips {
    /// Each lane takes the one of `vector` that it names. A lane that names none gets anything.
    fn pick(&mut self, vector: Node, picks: &[Option<usize>]) -> Node {
        let named = || picks.iter().enumerate().filter_map(|(lane, pick)| Some((lane, (*pick)?)));
        let all_share = |rule: fn(usize, usize) -> usize| {
            let mut values = named().map(|(lane, pick)| rule(lane, pick));
            values.next().filter(|&first| values.all(|value| value == first)).map(|value| value as u64)
        };
        let ramp = self.ramp(Type::I32, 1);
        let indices = if all_share(|lane, pick| lane ^ pick) == Some(0) || !self[vector].kind.is_vector {
            return vector;
        } else if let Some(pick) = all_share(|_, pick| pick) {
            self.constant(Type::I32, pick)
        } else if let Some(distance) = all_share(|lane, pick| pick.wrapping_sub(lane)) {
            self.binary_imm(Add, ramp, distance)
        } else if let Some(flipped) = all_share(|lane, pick| lane ^ pick) {
            self.binary_imm(Xor, ramp, flipped)
        } else {
            self.fields_by_lane(named().map(|(lane, pick)| (pick as u64) << (4 * lane)).sum(), 4)
        };
        self.pure(Op::Pick, Kind::vector(Type::I32), &[vector, indices])
    }

    /// `picked` in the lanes that name one, and `others` in the rest.
    fn merge_picked(&mut self, picks: &[Option<usize>], picked: Node, others: Node) -> Node {
        let bits = picks.iter().enumerate().map(|(lane, pick)| u64::from(pick.is_some()) << lane).sum();
        let bits = self.fields_by_lane(bits, 1);
        let is_picked = self.compare_imm(Condition::Ne, bits, 0);
        self.select(is_picked, picked, others)
    }

    /// The vector whose lanes are the fields of `width` bits in `table`, from the lowest on.
    fn fields_by_lane(&mut self, table: u64, width: u32) -> Node {
        let ty = if table > Type::I32.mask() { Type::I64 } else { Type::I32 };
        let args = [self.constant(ty, table), self.ramp(Type::I32, width.into())];
        let shifted = self.arith(Arith::Shift(ShiftOp::Right), &args, ty);
        let low = self.resize(Sign::Unsigned, shifted, Type::I32);
        self.binary_imm(And, low, (1 << width) - 1)
    }
}
