//! Atomic operations, which run for one lane after another.

use pisac_backend::RemarkKind;
use pisac_ir::BinaryOp::{Add, And, Mul, Or};
use pisac_ir::{Arith, Atomic, AtomicOp, Condition, InstData, Order, Scope, Space, Type};

use super::walk::Walk;
use super::{Kind, Op, Strips};
use crate::graph::{Node, Nodes};

impl Walk<'_, '_> {
    pub fn atomic(&mut self, atomic: Atomic, data: &InstData) {
        self.lowering.remark(RemarkKind::LaneLoop);
        let datum = if data.results.is_empty() { &data.args[1..] } else { &data.results[..] };
        let (ty, address) = (self.body.func.ty(datum[0]), self.address(atomic.space, data.args[0]));
        data.results.iter().for_each(|&result| self.values[result].clear());
        for strip in 0..self.mask.len() {
            let (spread, operands) =
                (self.spread(&address, ty, strip), self.all_lanes(&data.args[1..], strip));
            let (mask, graph) = (self.mask[strip], &mut self.lowering.graph);
            let results: Vec<_> = data.results.iter().map(|_| graph.variable(Kind::vector(ty))).collect();
            let (left, after) = (graph.assigned(Kind::MASK, mask), graph.new_block());
            if self.mask.len() > 1 {
                let any = graph.any(mask);
                graph.skip_unless(any, after);
            }
            graph.open_loop(results.iter().copied().chain([left]).collect());
            graph.note("for each active work-item");
            let waiting = graph.read(left);
            let lane = graph.pure(Op::FirstOnly, Kind::MASK, &[waiting]);
            let offset = graph.extract(lane, spread.offsets);
            let offset = graph.resize(spread.form.sign, offset, Type::I64);
            let offset =
                graph.binary_imm(Mul, offset, if spread.form.is_scaled { ty.bytes().into() } else { 1 });
            let pointer = graph.binary(Add, spread.pointer, offset);
            let operands: Nodes = operands.iter().map(|&operand| graph.extract(lane, operand)).collect();
            let old = graph.atomic(atomic, pointer, &operands, ty, datum.len());
            for (&variable, old) in results.iter().zip(old) {
                let others = graph.read(variable);
                let all = graph.select(lane, old, others);
                graph.write(variable, all);
            }
            let others = graph.not(lane);
            let waiting = graph.binary(And, waiting, others);
            graph.write(left, waiting);
            let any = graph.any(waiting);
            graph.repeat_while(any);
            graph.join(after);
            data.results
                .iter()
                .zip(results)
                .for_each(|(&result, variable)| self.values[result].push(graph.read(variable)));
        }
    }
}

impl Strips {
    /// The value of the only lane of `mask`.
    fn extract(&mut self, mask: Node, value: Node) -> Node {
        match self[value].kind {
            Kind { is_vector: false, .. } => value,
            Kind { ty: Type::I64, .. } => {
                let halves = [Arith::Truncate, Arith::High].map(|half| {
                    let half = self.arith(half, &[value], Type::I32);
                    self.extract(mask, half)
                });
                self.arith(Arith::Concat, &halves, Type::I64)
            }
            Kind { ty, .. } => self.pure(Op::Extract, Kind::scalar(ty), &[mask, value]),
        }
    }

    /// One work-item's operation, on a datum of this many `parts`.
    fn atomic(&mut self, atomic: Atomic, pointer: Node, operands: &[Node], ty: Type, parts: usize) -> Nodes {
        // One thread runs a whole work-group, and no other sees its shared memory.
        let order = if atomic.scope <= Scope::WorkGroup { Order::Relaxed } else { atomic.order };
        if matches!(atomic.space, Space::Shared | Space::Private) && parts == 1 {
            return Nodes::from_slice(&[self.unshared_atomic(atomic.op, pointer, operands, ty)]);
        }
        let issue = |graph: &mut Self, op: AtomicOp, operands: &[Node]| {
            let args: Nodes = [pointer].into_iter().chain(operands.iter().copied()).collect();
            graph.push_results(Op::Atomic(op, order), Kind::scalar(ty), &args, parts)
        };
        match atomic.op {
            AtomicOp::Load if parts == 2 => {
                let zero = self.constant(ty, 0);
                issue(self, AtomicOp::CompareExchange, &[zero; 4])
            }
            AtomicOp::Store | AtomicOp::Exchange if parts == 2 => {
                let guess = [0, 1].map(|half| self.assigned(Kind::scalar(ty), operands[half]));
                self.open_loop(guess.to_vec());
                let expected = guess.map(|half| self.read(half));
                let old = issue(
                    self,
                    AtomicOp::CompareExchange,
                    &[expected[0], expected[1], operands[0], operands[1]],
                );
                let [low, high] = [0, 1].map(|half| {
                    self.write(guess[half], old[half]);
                    self.compare(Condition::Ne, old[half], expected[half])
                });
                let has_failed = self.binary(Or, low, high);
                self.repeat_while(has_failed);
                old
            }
            op => issue(self, op, operands),
        }
    }

    fn unshared_atomic(&mut self, op: AtomicOp, pointer: Node, operands: &[Node], ty: Type) -> Node {
        let old = self.push(Op::Load, Kind::scalar(ty), &[pointer]);
        let new = match op {
            AtomicOp::Load => return old,
            AtomicOp::Int(op) => self.binary(op, old, operands[0]),
            AtomicOp::CompareExchange => {
                let is_expected = self.compare(Condition::Eq, old, operands[0]);
                self.select(is_expected, operands[1], old)
            }
            _ => operands[0],
        };
        self.effect(Op::Store, &[pointer, new]);
        old
    }
}
