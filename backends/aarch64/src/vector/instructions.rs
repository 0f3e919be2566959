//! Makes the instructions of a region, for each strip that runs.

use pisac_ir::BinaryOp::{Add, And, Or, UMin};
use pisac_ir::{
    Arith, BinaryOp, Condition, FloatOp, Inst, InstData, Intrinsic, Primitive, Reduction, Scope, Sign, Type,
    Value,
};
use smallvec::SmallVec;

use super::op::{Kind, Op};
use super::pass::Pass;
use crate::graph::{Node, Nodes, Variable};
use crate::plan::is_arithmetic;

type IrOp = pisac_ir::Op;

impl Pass<'_, '_> {
    /// Makes the whole body. `result` is the region's, if it has one.
    pub fn region(&mut self, result: Option<Variable>) {
        self.follow(Kind::MASK, |this, insts| this.insts(insts, result));
    }

    /// Varying arithmetic waits until something else needs it, so that strips can take it in turns and need
    /// fewer registers.
    fn insts(&mut self, insts: &[Inst], result: Option<Variable>) {
        let body = self.body;
        let mut waiting = SmallVec::<[Inst; 16]>::new();
        for &inst in insts {
            let data = &body.func[inst];
            match data.results.first() {
                Some(&value) if body.lanes.is_in_prologue(value) => {}
                Some(&value) if is_arithmetic(data) && body.is_varying(value) => {
                    waiting.extend(body.runs(inst).then_some(inst))
                }
                _ if is_arithmetic(data) => self.shared_inst(inst),
                _ => {
                    self.arithmetic(&std::mem::take(&mut waiting));
                    self.region_inst(inst, result);
                }
            }
        }
        self.arithmetic(&waiting);
    }

    fn arithmetic(&mut self, insts: &[Inst]) {
        let func = &self.body.func;
        for &inst in insts {
            self.values.nodes[func[inst].results[0]].clear();
        }
        for first in self.strips().step_by(self.version.batch) {
            for data in insts.iter().map(|&inst| &func[inst]) {
                self.graph.loc = data.loc;
                for strip in self.strips().skip(first).take(self.version.batch) {
                    let node = self.varying(data, strip);
                    self.values.nodes[data.results[0]].push(node);
                }
            }
        }
    }

    fn varying(&mut self, data: &InstData, strip: usize) -> Node {
        if self.is_packed() {
            return self.packed_arithmetic(data, strip);
        }
        if let Some(known) = self.known_comparison(data, strip) {
            return known;
        }
        if let IrOp::Arith(Arith::Binary(op @ (And | Or))) = data.op
            && self.body.func.ty(data.results[0]) == Type::Pred
        {
            return self.combined_conditions(op, &data.args, strip);
        }
        if let Some(source) = self.body.swapped_bytes(data) {
            let lanes = self.lanes(source, strip);
            return self.graph.lanewise(Op::SwapBytes, &[lanes], self.body.func.ty(source));
        }
        let mut args = self.all_lanes(&data.args, strip);
        // After an exchange between strips, two of them add the same values.
        if self.known_lanes().is_some()
            && is_commutative(data.op)
            && args.iter().all(|&arg| self.graph[arg].kind.is_vector)
        {
            args.sort_unstable();
        }
        self.graph.apply(data.op, &args, self.body.func.ty(data.results[0]))
    }

    /// Regroups a chain such as the edge tests of a tile. The masks that are known earliest are combined
    /// first, so that they can leave a loop as one, and all uniform conditions become a single scalar.
    fn combined_conditions(&mut self, op: BinaryOp, operands: &[Value], strip: usize) -> Node {
        const MAX_CONDITIONS: usize = 8;
        let mut conditions = SmallVec::<[Value; MAX_CONDITIONS]>::from_slice(operands);
        let mut index = 0;
        while let Some(&condition) = conditions.get(index).filter(|_| conditions.len() < MAX_CONDITIONS) {
            match self.body.func.as_arith(condition).filter(|_| self.body.is_varying(condition)) {
                Some((arith, &[a, b])) if arith == Arith::Binary(op) => {
                    conditions[index] = a;
                    conditions.insert(index + 1, b);
                }
                _ => index += 1,
            }
        }
        let mut nodes = self.all_lanes(&conditions, strip);
        nodes.sort_by_key(|&node| self.graph[node].level);
        let groups = [true, false].map(|is_vector| {
            let alike: Nodes =
                nodes.iter().copied().filter(|&node| self.graph[node].kind.is_vector == is_vector).collect();
            alike.into_iter().reduce(|a, b| self.graph.binary(op, a, b))
        });
        groups.into_iter().flatten().reduce(|a, b| self.graph.binary(op, a, b)).expect("there are operands")
    }

    fn region_inst(&mut self, inst: Inst, result: Option<Variable>) {
        let data = &self.body.func[inst];
        let result = || result.expect("the region has a result");
        self.graph.loc = data.loc;
        match data.op {
            IrOp::Shuffle(mode, segments) => {
                self.values.nodes[data.results[0]] = self.shuffle(mode, segments, data)
            }
            IrOp::Reduce(Reduction::Int(op)) => {
                let node = self.reduce(op, data);
                self.values.set_scalar(data.results[0], node);
            }
            IrOp::ActiveMask => {
                self.values.set_scalar(data.results[0], self.graph.constant(Type::I32, u64::MAX))
            }
            IrOp::Intrinsic(Intrinsic::Accumulate(op)) => self.accumulate(op, data.args[0], result()),
            IrOp::Intrinsic(Intrinsic::First) => self.find_first(data.args[0], result()),
            _ => self.shared_inst(inst),
        }
    }

    /// Makes an instruction that skeletons have too.
    pub fn shared_inst(&mut self, inst: Inst) {
        let data = &self.body.func[inst];
        self.graph.loc = data.loc;
        match (data.op, self.body.access_index(inst)) {
            (IrOp::Atomic(atomic), Some(index)) => self.atomic(atomic, index),
            (_, Some(index)) => self.load_or_store(index),
            // One thread runs a whole work-group.
            (IrOp::Fence(_, _, Scope::SubGroup | Scope::WorkGroup), _) => {}
            (IrOp::Fence(_, order, _), _) => self.graph.effect(Op::Fence(order), &[]),
            _ => self.values.compute(self.graph, data),
        }
    }

    fn accumulate(&mut self, op: BinaryOp, value: Value, result: Variable) {
        for strip in self.strips() {
            let lanes = self.lanes(value, strip);
            let so_far = self.graph.read(result);
            let combined = self.graph.binary(op, so_far, lanes);
            let combined = self.graph.select(self.mask[strip], combined, so_far);
            self.graph.write(result, combined);
        }
    }

    fn find_first(&mut self, condition: Value, result: Variable) {
        assert_eq!(self.version.strips, 1, "the lane is counted from the first strip");
        let holds = self.lanes(condition, 0);
        let graph = &mut *self.graph;
        let index = graph.pure(Op::FirstIndex, Kind::I32, &[self.mask[0], holds]);
        let offset = graph.resize(Sign::Unsigned, self.position.offset, Type::I32);
        let start = graph.binary(Add, self.values.first.lane, offset);
        let lane = graph.binary(Add, start, index);
        let is_none = graph.compare_imm(Condition::SLt, index, 0);
        let found = graph.select(is_none, index, lane);
        let so_far = graph.read(result);
        let first = graph.binary(UMin, so_far, found);
        graph.write(result, first);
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
