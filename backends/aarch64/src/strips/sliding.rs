//! Gathers whose 32-bit index is a vector that a loop keeps, plus a scalar that it changes. That is how
//! each work-item walks along a row of its own.
//!
//! While both are small their sum cannot wrap. The scalar then goes into the base and the vector is scaled
//! before the loop, so the gather need not scale, and takes half as long.

use pisac_ir::BinaryOp::{Add, Or};
use pisac_ir::{Arith, Condition, Sign, Type, Value};

use super::address::{Address, Index};
use super::shapes::Shape;
use super::walk::Walk;
use super::{I32, Op};
use crate::graph::Node;

/// Two numbers of this width add up to one that is the same by either sign.
const MAX_WIDTH: u32 = 30;
/// With a larger scale, the test would fail too often.
const MIN_WIDTH: u32 = 26;

impl Walk<'_, '_> {
    /// The same address with the scalar in its base, and the test of whether it is the same.
    pub fn as_sliding(&mut self, address: &Address) -> Option<(Address, Node)> {
        let (body, index) = (self.body, address.index?);
        let width = index.offset_width().min(MAX_WIDTH);
        let (Arith::Binary(Add), &[a, b]) = body.func.as_arith(index.value)? else { return None };
        let (rows, column) = if body.shapes[b] == Shape::Uniform { (a, b) } else { (b, a) };
        if body.func.ty(index.value) != Type::I32
            || body.shapes[column] != Shape::Uniform
            || width < MIN_WIDTH
            || index.fits_in_bytes(body)
        {
            return None;
        }
        let (column, first_rows) = (self.first_lane(column), self.lanes(rows, 0));
        if !self.changes_in_this_loop(column) || self.changes_in_this_loop(first_rows) {
            return None;
        }
        let any_row = self.union_of_lanes(rows);
        let graph = self.graph();
        let both = graph.binary(Or, any_row, column);
        let is_safe = graph.compare_imm(Condition::ULt, both, 1 << width);
        let column = graph.resize(Sign::Unsigned, column, Type::I64);
        let index = Index { value: rows, sign: Sign::Unsigned, tested_width: Some(width), ..index };
        let mut sliding = Address { index: Some(index), ..address.clone() };
        self.add_term(&mut sliding, column, index.scale);
        Some((sliding, is_safe))
    }

    fn changes_in_this_loop(&mut self, node: Node) -> bool {
        let graph = self.graph();
        graph.flow.share_a_loop(graph[node].block, graph.block)
    }

    /// The bits that are set in any lane of any strip, active or not.
    fn union_of_lanes(&mut self, value: Value) -> Node {
        let first = self.lanes(value, 0);
        let union = (1..self.mask.len()).fold(first, |union, strip| {
            let lanes = self.lanes(value, strip);
            self.graph().binary(Or, union, lanes)
        });
        self.graph().pure(Op::Reduce(Or), I32, &[union])
    }
}
