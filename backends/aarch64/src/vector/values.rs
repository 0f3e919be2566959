//! The nodes of a body's values, and the code for those that a scalar can stand for.

use cranelift_entity::SecondaryMap;
use pisac_ir::BinaryOp::{Mul, Sub};
use pisac_ir::analysis::{Assumption, Crossing, Direction, Recurrence, Sum};
use pisac_ir::{Axis, Def, InstData, Intrinsic, Sign, Special, Symbol, Type, Value, sized_map};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::op::{Kind, Op, Strips};
use super::room::{Counter, Line, Test};
use crate::graph::{Node, Nodes};
use crate::plan::{Body, Quad};

type IrOp = pisac_ir::Op;

/// A node for each strip.
pub type Bundle = SmallVec<[Node; 8]>;

/// What a body is given.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// The x of the work-group that is running, and its size.
    pub group_id: Node,
    pub group_size: [Node; 3],
    pub call_area: Option<Node>,
    pub imports: &'a [Node],
}

/// A work-item.
#[derive(Clone, Copy)]
pub struct Ids {
    pub linear: Node,
    pub lane: Node,
    pub local: [Node; 3],
}

pub struct Values<'a> {
    pub body: &'a Body,
    pub inputs: Inputs<'a>,
    /// The first work-item of the run.
    pub first: Ids,
    /// A value that does not vary has one node, for the first lane of the run.
    pub nodes: SecondaryMap<Value, Bundle>,
    /// Adjacent words that scalar code has also loaded as one.
    pub quads: FxHashMap<Quad, Node>,
    pub pairs: FxHashMap<[Value; 2], Node>,
}

impl<'a> Values<'a> {
    pub fn new(body: &'a Body, inputs: Inputs<'a>, first: Ids) -> Self {
        Self {
            body,
            inputs,
            first,
            nodes: sized_map(body.func.values.len()),
            quads: FxHashMap::default(),
            pairs: FxHashMap::default(),
        }
    }

    pub fn set_scalar(&mut self, value: Value, node: Node) {
        self.nodes[value] = Bundle::from_slice(&[node]);
    }

    /// A uniform value, or the first lane of the run for a linear one.
    pub fn first_lane(&self, graph: &mut Strips, value: Value) -> Node {
        let func = &self.body.func;
        match func.def(value) {
            Def::Const(bits) => graph.constant(func.ty(value), bits),
            Def::Undef => graph.undefined(Kind::scalar(func.ty(value))),
            _ => graph.reach(self.nodes[value][0]),
        }
    }

    pub fn first_lanes(&self, graph: &mut Strips, values: &[Value]) -> Nodes {
        values.iter().map(|&value| self.first_lane(graph, value)).collect()
    }

    /// The terms of `sum` at the first lane. Those that turn out constant are added to the constant instead.
    pub fn terms(&self, graph: &mut Strips, sum: &Sum) -> (SmallVec<[Node; 8]>, u64) {
        let mut nodes = SmallVec::new();
        let mut constant = sum.constant;
        for term in &sum.terms {
            let value = self.first_lane(graph, term.value);
            let value = graph.resize(term.extension, value, sum.ty);
            let product = graph.binary_imm(Mul, value, term.factor);
            match graph.as_const(product) {
                Some(bits) => constant = constant.wrapping_add(bits),
                None => nodes.push(product),
            }
        }
        (nodes, constant & sum.ty.mask())
    }

    pub fn sum(&self, graph: &mut Strips, sum: &Sum) -> Node {
        let (mut terms, constant) = self.terms(graph, sum);
        terms.push(graph.constant(sum.ty, constant));
        graph.total(terms, sum.ty)
    }

    /// Computes the values of the prologue that are `wanted`.
    pub fn prologue(&mut self, graph: &mut Strips, wanted: impl Fn(Value) -> bool) {
        let body = self.body;
        let loc = graph.loc;
        for data in
            body.lanes.prologue.iter().map(|&inst| &body.func[inst]).filter(|data| wanted(data.results[0]))
        {
            graph.loc = data.loc;
            self.compute(graph, data);
        }
        graph.loc = loc;
    }

    /// Computes a pure instruction at the first lane.
    pub fn compute(&mut self, graph: &mut Strips, data: &InstData) {
        let ty = self.body.func.ty(data.results[0]);
        let args = self.first_lanes(graph, &data.args);
        let node = match data.op {
            IrOp::Arith(_) | IrOp::Packed(_) => graph.apply(data.op, &args, ty),
            IrOp::GlobalAddress(global) => graph.pure(Op::Symbol(Symbol::Global(global)), Kind::I64, &[]),
            IrOp::FunctionAddress(func) => graph.pure(Op::Symbol(Symbol::Function(func)), Kind::I64, &[]),
            IrOp::Special(Special::GroupId(Axis::X)) => self.inputs.group_id,
            IrOp::Special(Special::LocalSize(Axis::X)) => self.inputs.group_size[0],
            IrOp::Special(Special::LocalId(axis)) => self.first.local[axis as usize],
            IrOp::Special(Special::LaneId) => self.first.lane,
            IrOp::Intrinsic(Intrinsic::LinearId) => self.first.linear,
            IrOp::Intrinsic(Intrinsic::Context) => graph.context(),
            IrOp::Intrinsic(Intrinsic::Frame) => {
                let frame = graph.pure(Op::Frame, Kind::I64, &[]);
                let base = graph.context();
                let offset = graph.binary(Sub, frame, base);
                graph.resize(Sign::Unsigned, offset, Type::I32)
            }
            IrOp::Intrinsic(Intrinsic::CallArea) => {
                self.inputs.call_area.expect("only a function has a call area")
            }
            IrOp::Intrinsic(Intrinsic::Invariant) => graph.pure(Op::Invariant, Kind::scalar(ty), &args),
            IrOp::Intrinsic(Intrinsic::Import(index)) => self.inputs.imports[index as usize],
            op => unreachable!("{op} has been expanded, or is read from the context"),
        };
        self.set_scalar(data.results[0], node);
    }

    pub fn line(&self, graph: &mut Strips, value: Value) -> Line {
        Line {
            first: self.first_lane(graph, value),
            stride: self.body.lanes[value].stride().expect("the value is a line"),
        }
    }

    /// The index of the last lane for which the assumption holds, as an `i64`.
    pub fn last_lane(&self, graph: &mut Strips, assumption: &Assumption) -> Node {
        let line = match assumption {
            &(Assumption::NoWrap { line, .. }
            | Assumption::SameOutcome { line, .. }
            | Assumption::NoCarry { line, .. }
            | Assumption::SameQuotient { line, .. }
            | Assumption::Unclamped { line, .. }) => self.line(graph, line),
            Assumption::SameCrossing(test) => self.start(graph, &test.counter),
            Assumption::NoWrapInLoop { counter, .. } => self.start(graph, counter),
        };
        let room = match *assumption {
            Assumption::NoWrap { sign, .. } => graph.room_before_wrap(line, sign),
            Assumption::NoCarry { bits, .. } => graph.room_before_carry(line, bits),
            Assumption::SameOutcome { condition, bound, .. } => {
                let bound = self.first_lane(graph, bound);
                graph.room_before_flip(line, condition, bound)
            }
            Assumption::Unclamped { condition, bound, .. } => {
                let bound = self.first_lane(graph, bound);
                graph.room_while(line, condition, bound)
            }
            Assumption::SameQuotient { sign, divisor, .. } => {
                let divisor = self.first_lane(graph, divisor);
                graph.room_with_same_quotient(line, sign, divisor)
            }
            Assumption::SameCrossing(ref crossing) => {
                let test = self.test(graph, crossing);
                graph.room_with_same_crossing(test)
            }
            Assumption::NoWrapInLoop { ref counter, sign, ref exit } => {
                let counter = self.counter(graph, counter, counter.direction());
                let exit = self.test(graph, exit);
                graph.room_without_wrap_in_loop(counter, sign, exit)
            }
        };
        graph.last_lane(line, room)
    }

    fn start(&self, graph: &mut Strips, counter: &Recurrence) -> Line {
        let stride =
            self.body.lanes.stride(self.body.affine(), &counter.start).expect("the counter starts as a line");
        Line { first: self.sum(graph, &counter.start), stride }
    }

    fn counter(&self, graph: &mut Strips, counter: &Recurrence, direction: Direction) -> Counter {
        Counter { start: self.start(graph, counter), step: self.sum(graph, &counter.step), direction }
    }

    fn test(&self, graph: &mut Strips, crossing: &Crossing) -> Test {
        let counter = self.counter(graph, &crossing.counter, crossing.direction());
        Test { counter, condition: crossing.condition, bound: self.first_lane(graph, crossing.bound) }
    }
}

impl Strips {
    /// An arithmetic operation of the IR.
    pub fn apply(&mut self, op: IrOp, args: &[Node], ty: Type) -> Node {
        match op {
            IrOp::Arith(arith) => self.arith(arith, args, ty),
            IrOp::Packed(arith) => self.lanewise(Op::Packed(arith, Type::I16), args, ty),
            _ => unreachable!("{op} is not arithmetic"),
        }
    }
}
