//! Lowers the instructions of a skeleton or a region, once for each strip that runs.

use cranelift_entity::SecondaryMap;
use pisac_ir::BinaryOp::{Add, Mul, Sub, UMin};
use pisac_ir::{
    Arith, Axis, Condition, Def, FloatOp, Inst, Primitive, Scope, Sign, Special, Symbol, Type, Value,
    sized_map,
};
use smallvec::SmallVec;

use super::body::Body;
use super::cost::is_arithmetic;
use super::shapes::Shape;
use super::{Gang, Kind, Lowering, MAX_STRIPS, Op, Strips};
use crate::code::Target;
use crate::graph::{Node, Nodes, Variable};
use crate::split::{Intrinsic, Region};

type IrOp = pisac_ir::Op;

/// A node for each strip.
pub type Bundle = SmallVec<[Node; MAX_STRIPS]>;

/// The first work-item of a run.
#[derive(Clone, Copy)]
pub struct Ids {
    pub linear: Node,
    pub lane: Node,
    pub local: [Node; 3],
}

/// Where the strips are in their run, both as `i64`.
#[derive(Clone, Copy)]
pub struct Position {
    pub offset: Node,
    pub length: Node,
}

pub enum Role<'a> {
    /// Its masks are the 32 bits of a sub-group.
    Skeleton {
        gang: Gang,
        regions: Vec<Option<Region>>,
    },
    Region {
        imports: &'a [Node],
        ids: Ids,
        result: Option<Variable>,
        position: Option<Position>,
    },
}

pub struct Walk<'a, 'b> {
    pub lowering: &'a mut Lowering<'b>,
    pub body: &'a Body,
    pub role: Role<'a>,
    /// The active lanes of the block that is being lowered.
    pub mask: Bundle,
    /// `i32`, unless the strips are [packed](super::packed).
    pub lane: Type,
    /// One node for a value that is not varying: that of the run's first lane.
    pub values: SecondaryMap<Value, Bundle>,
}

impl<'a, 'b> Walk<'a, 'b> {
    pub fn new(lowering: &'a mut Lowering<'b>, body: &'a Body, role: Role<'a>) -> Self {
        Self {
            lowering,
            body,
            role,
            mask: Bundle::new(),
            lane: Type::I32,
            values: sized_map(body.func.values.len()),
        }
    }

    pub fn for_region(
        lowering: &'a mut Lowering<'b>,
        body: &'a Body,
        imports: &'a [Node],
        ids: Ids,
        result: Option<Variable>,
    ) -> Self {
        Self::new(lowering, body, Role::Region { imports, ids, result, position: None })
    }

    /// Computes the settled values that are `wanted`, at the first lane.
    pub fn settle(&mut self, wanted: impl Fn(Value) -> bool) {
        let (body, loc) = (self.body, self.graph().loc);
        let insts = body.shapes.settled_insts.iter().filter(|&&inst| wanted(body.func[inst].results[0]));
        insts.for_each(|&inst| self.inst(inst));
        self.graph().loc = loc;
    }

    pub fn graph(&mut self) -> &mut Strips {
        &mut self.lowering.graph
    }

    pub fn position(&self) -> Position {
        match self.role {
            Role::Region { position: Some(position), .. } => position,
            _ => unreachable!("only strips have lanes"),
        }
    }

    /// A uniform value, or the first lane of the run for a linear one.
    pub fn first_lane(&mut self, value: Value) -> Node {
        let (ty, graph) = (self.body.func.ty(value), &mut self.lowering.graph);
        match self.body.func.def(value) {
            Def::Const(bits) => graph.constant(ty, bits),
            Def::Undef => graph.undefined(Kind::scalar(ty)),
            _ => graph.reach(self.values[value][0]),
        }
    }

    /// The lanes of `value` in one strip.
    pub fn lanes(&mut self, value: Value, strip: usize) -> Node {
        let stride = match self.body.shapes[value] {
            Shape::Uniform => return self.first_lane(value),
            Shape::Varying => return self.lowering.graph.reach(self.values[value][strip]),
            Shape::Linear(stride) => stride,
        };
        let (first, offset) = (self.first_lane(value), self.position().offset);
        let (ty, width, graph) = (self.body.func.ty(value), self.strip_lanes(), self.graph());
        let [skipped, step] = [offset, width].map(|count| {
            let count = graph.resize(Sign::Unsigned, count, ty);
            graph.binary_imm(Mul, count, stride as u64)
        });
        let (ramp, start) = (graph.ramp(ty, stride), graph.binary(Add, first, skipped));
        (0..strip).fold(graph.binary(Add, ramp, start), |lanes, _| graph.binary(Add, lanes, step))
    }

    pub fn all_lanes(&mut self, values: &[Value], strip: usize) -> Nodes {
        values.iter().map(|&value| self.lanes(value, strip)).collect()
    }

    fn first_lanes(&mut self, values: &[Value]) -> Nodes {
        values.iter().map(|&value| self.first_lane(value)).collect()
    }

    /// Lowers a block's instructions. Varying arithmetic waits until something else needs it, so that
    /// strips can take it in turns and need fewer registers.
    pub fn insts(&mut self, insts: &[Inst]) {
        let body = self.body;
        let mut waiting = SmallVec::<[Inst; 16]>::new();
        for &inst in insts {
            let data = &body.func[inst];
            match data.results.first() {
                Some(&result) if body.shapes.is_settled(result) => {}
                Some(&result) if is_arithmetic(data) && body.shapes[result] == Shape::Varying => {
                    waiting.push(inst)
                }
                _ if is_arithmetic(data) => self.inst(inst),
                _ => {
                    self.arithmetic(&std::mem::take(&mut waiting));
                    self.inst(inst);
                }
            }
        }
        self.arithmetic(&waiting);
    }

    fn arithmetic(&mut self, insts: &[Inst]) {
        let (func, strips) = (&self.body.func, self.mask.len());
        let batch = self.body.pressure.batch(strips);
        insts.iter().for_each(|&inst| self.values[func[inst].results[0]].clear());
        for first in (0..strips).step_by(batch) {
            for data in insts.iter().map(|&inst| &func[inst]) {
                self.graph().loc = data.loc;
                for strip in first..strips.min(first + batch) {
                    let node = self.known_comparison(data, strip).unwrap_or_else(|| {
                        if self.is_packed() {
                            return self.packed_arithmetic(data, strip);
                        }
                        let mut args = self.all_lanes(&data.args, strip);
                        // After an exchange between strips, two of them add the same values.
                        if self.is_whole()
                            && is_commutative(data.op)
                            && args.iter().all(|&arg| self.lowering.graph[arg].kind.is_vector)
                        {
                            args.sort_unstable();
                        }
                        self.apply(data.op, &args, func.ty(data.results[0]))
                    });
                    self.values[data.results[0]].push(node);
                }
            }
        }
    }

    /// Lowers any instruction but varying arithmetic.
    fn inst(&mut self, inst: Inst) {
        let (body, data) = (self.body, &self.body.func[inst]);
        self.graph().loc = data.loc;
        let Some(&result) = data.results.first() else { return self.effect(inst) };
        let ty = body.func.ty(result);
        let node = match data.op {
            IrOp::Load(space) => return self.load(space, data),
            IrOp::Atomic(atomic) => return self.atomic(atomic, data),
            IrOp::Shuffle(mode, segments) => return self.shuffle(mode, segments, data),
            IrOp::Reduce(reduction) => self.reduce(reduction, data),
            IrOp::Arith(arith) => {
                let args = self.first_lanes(&data.args);
                self.graph().arith(body.shapes.on_first_lane(&body.func, inst, arith), &args, ty)
            }
            IrOp::Packed(_) => {
                let args = self.first_lanes(&data.args);
                self.apply(data.op, &args, ty)
            }
            IrOp::Special(special) => self.special(special),
            IrOp::GlobalAddress(global) => self.symbol(Symbol::Global(global)),
            IrOp::FunctionAddress(func) => self.symbol(Symbol::Function(func)),
            IrOp::ActiveMask if self.is_whole() => self.graph().constant(ty, u32::MAX.into()),
            IrOp::ActiveMask => self.mask[0],
            op => {
                let args = self.first_lanes(&data.args);
                self.intrinsic(Intrinsic::of(op).expect("all else is prepared or expanded"), &args, ty)
            }
        };
        self.values[result] = Bundle::from_slice(&[node]);
    }

    fn apply(&mut self, op: IrOp, args: &[Node], ty: Type) -> Node {
        match op {
            IrOp::Arith(arith) => self.graph().arith(arith, args, ty),
            IrOp::Packed(arith) => self.graph().lanewise(Op::Packed(arith, Type::I16), args, ty),
            _ => unreachable!("{op:?} is not arithmetic"),
        }
    }

    fn symbol(&mut self, symbol: Symbol) -> Node {
        self.graph().pure(Op::Symbol(symbol), Kind::scalar(Type::I64), &[])
    }

    fn special(&mut self, special: Special) -> Node {
        match (special, &self.role) {
            (Special::GroupId(Axis::X), _) => self.lowering.group.id,
            (Special::LocalSize(Axis::X), _) => self.lowering.group.size[0],
            (Special::LocalId(axis), Role::Region { ids, .. }) => ids.local[axis as usize],
            (Special::LaneId, Role::Region { ids, .. }) => ids.lane,
            _ => unreachable!("{special:?} is read from the context"),
        }
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Node], ty: Type) -> Node {
        let graph = &mut self.lowering.graph;
        match (intrinsic, &self.role) {
            (Intrinsic::Context, _) => graph.context(),
            (Intrinsic::Frame, _) => {
                let (frame, base) = (graph.pure(Op::Frame, Kind::scalar(Type::I64), &[]), graph.context());
                let offset = graph.binary(Sub, frame, base);
                graph.resize(Sign::Unsigned, offset, Type::I32)
            }
            (Intrinsic::CallArea, _) => self.lowering.call_area.expect("only a function has one"),
            (Intrinsic::Invariant, _) => graph.pure(Op::Invariant, Kind::scalar(ty), args),
            (Intrinsic::InMask, _) => args[0],
            (Intrinsic::Region(index), _) => self.run_region(index, args).expect("the region has a result"),
            (Intrinsic::LinearId, Role::Region { ids, .. }) => ids.linear,
            (Intrinsic::Import(index), Role::Region { imports, .. }) => imports[index as usize],
            (Intrinsic::Import(index), Role::Skeleton { .. }) => self.lowering.imports[index as usize],
            _ => unreachable!("{intrinsic:?} gives no value here"),
        }
    }

    fn run_region(&mut self, index: u32, imports: &[Node]) -> Option<Node> {
        let Role::Skeleton { gang, regions } = &mut self.role else { unreachable!("regions do not nest") };
        let mask = Some(self.mask[0]).filter(|&mask| mask != gang.everyone);
        match regions[index as usize].take().expect("each region has one caller") {
            Region::Strips(func) => self.lowering.region(func, imports, *gang, mask),
            Region::SubGroups { whole, split } => {
                self.lowering.sub_groups(whole, *split, imports, *gang);
                None
            }
        }
    }

    /// Lowers an instruction that has no result.
    fn effect(&mut self, inst: Inst) {
        let data = &self.body.func[inst];
        match (data.op, Intrinsic::of(data.op)) {
            (IrOp::Store(space), _) => self.store(space, data),
            (IrOp::Atomic(atomic), _) => self.atomic(atomic, data),
            // One thread runs a whole work-group.
            (IrOp::Fence(_, _, Scope::SubGroup | Scope::WorkGroup), _) => {}
            (IrOp::Fence(_, order, _), _) => self.graph().effect(Op::Fence(order), &[]),
            (IrOp::Barrier, _) if self.gang().is_sub_group => {
                self.graph().effect(Op::Call(Target::Barrier), &[])
            }
            (IrOp::Barrier, _) => {}
            (IrOp::Call(callee), _) => {
                self.call(Op::Call(Target::Symbol(Symbol::Function(callee))), &data.args)
            }
            (IrOp::CallIndirect, _) => self.call(Op::CallIndirect, &data.args),
            (_, Some(Intrinsic::Yield)) => self.graph().effect(Op::Call(Target::Yield), &[]),
            (_, Some(Intrinsic::Region(index))) => {
                let imports = self.first_lanes(&data.args);
                self.run_region(index, &imports);
            }
            (_, Some(combining)) => {
                (0..self.mask.len()).for_each(|strip| self.combine(combining, data.args[0], strip))
            }
            (op, None) => unreachable!("{op:?} has a result"),
        }
    }

    fn gang(&self) -> Gang {
        match self.role {
            Role::Skeleton { gang, .. } => gang,
            Role::Region { .. } => unreachable!("work-items meet only in a skeleton"),
        }
    }

    /// `args` are the target, if the call is indirect, and the call area.
    fn call(&mut self, op: Op, args: &[Value]) {
        let mut args = self.first_lanes(args);
        let area = args.pop().expect("a call has an area");
        args.insert_from_slice(0, &[area, self.mask[0], self.gang().first]);
        self.lowering.publish_group();
        self.graph().effect(op, &args);
    }

    /// Adds one strip to the region's result.
    fn combine(&mut self, combining: Intrinsic, value: Value, strip: usize) {
        let Role::Region { result: Some(result), ids, .. } = self.role else {
            unreachable!("the region has a result")
        };
        let (value, mask, offset) = (self.lanes(value, strip), self.mask[strip], self.position().offset);
        let graph = self.graph();
        let so_far = graph.read(result);
        let combined = match combining {
            Intrinsic::Accumulate(op) => {
                let combined = graph.binary(op, so_far, value);
                graph.select(mask, combined, so_far)
            }
            _ => {
                let index = graph.pure(Op::FirstIndex, Kind::scalar(Type::I32), &[mask, value]);
                let offset = graph.resize(Sign::Unsigned, offset, Type::I32);
                let start = graph.binary(Add, ids.lane, offset);
                let (lane, is_none) =
                    (graph.binary(Add, start, index), graph.compare_imm(Condition::SLt, index, 0));
                let found = graph.select(is_none, index, lane);
                graph.binary(UMin, so_far, found)
            }
        };
        graph.write(result, combined);
    }
}

fn is_commutative(op: IrOp) -> bool {
    match op {
        IrOp::Arith(Arith::Binary(op)) => op.is_commutative(),
        IrOp::Arith(Arith::Float(op, _)) => {
            matches!(op, FloatOp::Add | FloatOp::Mul | FloatOp::MinNan | FloatOp::MaxNan)
        }
        IrOp::Arith(Arith::Primitive(op, _)) => matches!(op, Primitive::MinNum | Primitive::MaxNum),
        _ => false,
    }
}
