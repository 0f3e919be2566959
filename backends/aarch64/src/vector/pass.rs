//! One pass over a body, which makes the code of one version of it.

use pisac_ir::BinaryOp::{Add, Mul};
use pisac_ir::analysis::Shape;
use pisac_ir::{Sign, Type, Value};

use super::op::Strips;
use super::values::{Bundle, Values};
use crate::graph::{Node, Nodes};
use crate::plan::{Body, Version, VersionKind};

/// Where the strips are in their run, both as `i64`.
#[derive(Clone, Copy)]
pub struct Position {
    pub offset: Node,
    pub length: Node,
}

pub struct Pass<'a, 'b> {
    pub graph: &'a mut Strips,
    pub body: &'b Body,
    pub version: &'a Version,
    pub values: &'a mut Values<'b>,
    pub position: Position,
    /// The active lanes of each strip, in the block that is being made. A skeleton has one mask, with a bit
    /// for each work-item of its sub-group.
    pub mask: Bundle,
}

impl<'a, 'b> Pass<'a, 'b> {
    pub fn new(
        graph: &'a mut Strips,
        values: &'a mut Values<'b>,
        version: &'a Version,
        position: Position,
        mask: Bundle,
    ) -> Self {
        Self { graph, body: values.body, version, values, position, mask }
    }

    pub fn strips(&self) -> std::ops::Range<usize> {
        0..self.version.strips
    }

    /// The number of lanes in a strip, if this version runs only at one vector length.
    pub fn known_lanes(&self) -> Option<u32> {
        if let VersionKind::InRegisters(lanes) = self.version.kind { Some(lanes) } else { None }
    }

    /// The number of lanes in a strip, as an `i64`.
    pub fn strip_lanes(&mut self) -> Node {
        match self.known_lanes() {
            Some(lanes) => self.graph.constant(Type::I64, lanes.into()),
            None => self.graph.lanes(1),
        }
    }

    pub fn first_lane(&mut self, value: Value) -> Node {
        self.values.first_lane(self.graph, value)
    }

    /// The lanes of `value` in one strip.
    pub fn lanes(&mut self, value: Value, strip: usize) -> Node {
        let stride = match self.body.lanes[value] {
            Shape::Uniform => return self.first_lane(value),
            Shape::Varying => return self.graph.reach(self.values.nodes[value][strip]),
            Shape::Linear(stride) => stride,
        };
        let ty = self.body.func.ty(value);
        let first = self.first_lane(value);
        let [skipped, step] = [self.position.offset, self.strip_lanes()].map(|count| {
            let count = self.graph.resize(Sign::Unsigned, count, ty);
            self.graph.binary_imm(Mul, count, stride as u64)
        });
        let ramp = self.graph.ramp(ty, stride);
        let start = self.graph.binary(Add, first, skipped);
        (0..strip).fold(self.graph.binary(Add, ramp, start), |lanes, _| self.graph.binary(Add, lanes, step))
    }

    pub fn all_lanes(&mut self, values: &[Value], strip: usize) -> Nodes {
        values.iter().map(|&value| self.lanes(value, strip)).collect()
    }

    pub fn all_strips(&mut self, value: Value) -> Bundle {
        self.strips().map(|strip| self.lanes(value, strip)).collect()
    }
}
