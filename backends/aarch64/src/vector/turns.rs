//! Loops that serve the active lanes of a strip one at a time, or a few at a time, in order.

use pisac_ir::BinaryOp::{Add, And, Mul};
use pisac_ir::{Arith, Type};

use super::address::Spread;
use super::op::{Kind, Op, Strips};
use crate::graph::{Node, Nodes};
use crate::note::Note;

/// The vectors that such a loop fills.
#[derive(Clone, Copy)]
pub struct Results {
    pub ty: Type,
    pub count: usize,
}

impl Strips {
    /// Runs `serve` with the address and the operands of each lane of `mask`, and collects what it returns.
    pub fn lane_by_lane(
        &mut self,
        mask: Node,
        spread: Spread,
        operands: &[Node],
        results: Results,
        serve: impl FnOnce(&mut Self, Node, &[Node]) -> Nodes,
    ) -> Nodes {
        self.in_turns(mask, results, "for each active work-item", |graph, waiting| {
            let lane = graph.pure(Op::FirstOnly, Kind::MASK, &[waiting]);
            let offset = graph.extract(lane, spread.offsets);
            let offset = graph.resize(spread.form.sign, offset, Type::I64);
            let offset = graph.binary_imm(
                Mul,
                offset,
                if spread.form.is_scaled { results.ty.bytes().into() } else { 1 },
            );
            let pointer = graph.binary(Add, spread.pointer, offset);
            let operands: Nodes = operands.iter().map(|&operand| graph.extract(lane, operand)).collect();
            (lane, serve(graph, pointer, &operands))
        })
    }

    /// Repeats `serve`, which gives some of the waiting lanes and their results, until none waits.
    pub fn in_turns(
        &mut self,
        mask: Node,
        results: Results,
        note: &'static str,
        serve: impl FnOnce(&mut Self, Node) -> (Node, Nodes),
    ) -> Nodes {
        let variables: Vec<_> = (0..results.count).map(|_| self.variable(Kind::vector(results.ty))).collect();
        let left = self.assigned(Kind::MASK, mask);
        let after = self.new_block();
        if self.as_const(mask) != Some(1) {
            let any = self.any(mask);
            self.skip_unless(any, after);
        }
        self.open_loop(variables.iter().copied().chain([left]).collect());
        self.note(Note::Lanes(note));
        let waiting = self.read(left);
        let (served, values) = serve(self, waiting);
        for (&variable, value) in variables.iter().zip(values) {
            let others = self.read(variable);
            let all = self.select(served, value, others);
            self.write(variable, all);
        }
        let others = self.not(served);
        let waiting = self.binary(And, waiting, others);
        self.write(left, waiting);
        let any = self.any(waiting);
        self.repeat_while(any);
        self.join(after);
        variables.into_iter().map(|variable| self.read(variable)).collect()
    }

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
}
