//! Accesses to adjacent elements in another order than that of the lanes: backward, or each several times.
//!
//! Strips with no mask move such elements as a contiguous access, and permute them in registers.

use pisac_ir::BinaryOp::{Add, And, Mul, Sub};
use pisac_ir::{Arith, ShiftOp, Sign, Type, Value};

use super::address::{Address, Index};
use super::limits::Line;
use super::shapes::Shape;
use super::walk::{Bundle, Walk};
use super::{Kind, Op};
use crate::graph::{Node, Nodes};

/// How many additions and subtractions are looked through.
const MAX_TERMS: usize = 4;

/// An `index` that is `id >> shift` plus uniform values, where `id` counts the lanes.
#[derive(Clone, Copy)]
pub struct Repetition {
    index: Value,
    id: Value,
    shift: u32,
}

impl Walk<'_, '_> {
    /// For an address that falls by one element for each lane: that of the last lane of the last strip.
    fn lowest(&mut self, address: &Address) -> Node {
        let (pointer, width, strips) = (self.pointer(address), self.strip_lanes(), self.mask.len() as u64);
        let graph = self.graph();
        let span = graph.binary_imm(Mul, width, strips.wrapping_mul(address.stride as u64));
        let distance = graph.binary_imm(Sub, span, address.stride as u64);
        graph.binary(Add, pointer, distance)
    }

    fn reversed(&mut self, node: Node, ty: Type) -> Node {
        self.graph().pure(Op::Reverse, Kind::vector(ty), &[node])
    }

    pub fn load_backward(&mut self, address: &Address, ty: Type) -> Bundle {
        let (pointer, mask) = (self.lowest(address), self.mask[0]);
        let strips = (0..self.mask.len() as u16).rev();
        let load = |strip| {
            let loaded =
                self.graph().push(Op::LoadStrip { strip, fields: 1 }, Kind::vector(ty), &[mask, pointer]);
            self.reversed(loaded, ty)
        };
        strips.map(load).collect()
    }

    pub fn store_backward(&mut self, address: &Address, value: Value) {
        let (pointer, mask, ty) = (self.lowest(address), self.mask[0], self.body.func.ty(value));
        for (index, strip) in (0..self.mask.len() as u16).rev().enumerate() {
            let lanes = self.lanes(value, index);
            let stored = self.reversed(lanes, ty);
            self.graph().effect(Op::StoreStrip { strip }, &[mask, pointer, stored]);
        }
    }

    /// Only where a strip holds a whole number of repeats, so that all strips have the same pattern.
    pub fn as_repetition(&self, index: Value) -> Option<Repetition> {
        let (func, shapes) = (&self.body.func, &self.body.shapes);
        let varying_term = |&sum: &Value| match func.as_arith(sum)? {
            (Arith::Binary(Add | Sub), &[a, b]) if shapes[b] == Shape::Uniform => Some(a),
            (Arith::Binary(Add), &[a, b]) if shapes[a] == Shape::Uniform => Some(b),
            _ => None,
        };
        let shifted = std::iter::successors(Some(index), varying_term).take(MAX_TERMS + 1).last()?;
        let (Arith::Shift(ShiftOp::Right), &[id, count]) = func.as_arith(shifted)? else { return None };
        let shift = func.as_const(count).filter(|count| matches!(count, 1 | 2))? as u32;
        (shapes[id] == Shape::Linear(1)).then_some(Repetition { index, id, shift })
    }

    /// A repetition's index, or a part of it, at the first lane of the run.
    fn at_first_lane(&mut self, value: Value) -> Node {
        let body = self.body;
        let Some((arith, args)) = body.func.as_arith(value).filter(|_| body.shapes[value] == Shape::Varying)
        else {
            return self.first_lane(value);
        };
        let args: Nodes = args.iter().map(|&arg| self.at_first_lane(arg)).collect();
        self.graph().arith(arith, &args, body.func.ty(value))
    }

    /// Whether neither the id nor the index wraps in this run.
    pub fn repeats_unwrapped(&mut self, repetition: Repetition, sign: Sign) -> Node {
        let (length, first) = (self.position().length, self.at_first_lane(repetition.index));
        let id_is_safe = self.stays_unwrapped(repetition.id, Sign::Unsigned, length);
        let graph = self.graph();
        let index_is_safe = graph.stays_unwrapped(Line { first, stride: 1 }, sign, length);
        graph.binary(And, id_is_safe, index_is_safe)
    }

    pub fn load_repeating(
        &mut self,
        address: &Address,
        index: Index,
        repetition: Repetition,
        ty: Type,
    ) -> Bundle {
        let (first, id) = (self.at_first_lane(repetition.index), self.first_lane(repetition.id));
        let (offset, width, shift) = (self.position().offset, self.strip_lanes(), repetition.shift);
        let graph = self.graph();
        let (first, skipped) =
            (graph.resize(index.sign, first, Type::I64), graph.shift(ShiftOp::Right, offset, shift));
        let mut start = Address { index: None, ..address.clone() };
        [first, skipped].into_iter().for_each(|term| self.add_term(&mut start, term, index.scale));
        let mut pointer = self.pointer(&start);

        let (strips, graph) = (self.mask.len(), self.graph());
        let low = graph.resize(Sign::Unsigned, id, Type::I32);
        let (phase, ramp) = (graph.binary_imm(And, low, (1 << shift) - 1), graph.ramp(Type::I32, 1));
        let ids = graph.binary(Add, ramp, phase);
        let picks = graph.shift(ShiftOp::Right, ids, shift);
        // Memory beyond the last lane's element may not exist.
        let phase = graph.resize(Sign::Unsigned, phase, Type::I64);
        let end = graph.binary(Add, width, phase);
        let end = graph.binary_imm(Add, end, (1 << shift) - 1);
        let bounds = [graph.constant(Type::I64, 0), graph.shift(ShiftOp::Right, end, shift)];
        let mask = graph.pure(Op::While, Kind::MASK, &bounds);
        let step = graph.shift(ShiftOp::Right, width, shift);
        let step = graph.binary_imm(Mul, step, index.scale);
        let load = |_| {
            let loaded =
                graph.push(Op::LoadStrip { strip: 0, fields: 1 }, Kind::vector(ty), &[mask, pointer]);
            pointer = graph.binary(Add, pointer, step);
            graph.pure(Op::Pick, Kind::vector(ty), &[loaded, picks])
        };
        (0..strips).map(load).collect()
    }
}
