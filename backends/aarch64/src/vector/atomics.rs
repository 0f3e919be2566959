//! Atomic operations, by each [`Strategy`]. The lanes of a strip act as if one after another, in order.

use pisac_ir::BinaryOp::{Add, And, Mul, Or, Sub};
use pisac_ir::{Arith, Atomic, AtomicOp, BinaryOp, Condition, FloatMode, Order, Scope, Sign, Type, Value};

use super::address::Spread;
use super::op::{Kind, Op, Strips};
use super::pass::Pass;
use super::turns::Results;
use super::values::Bundle;
use crate::graph::{Node, Nodes};
use crate::note::Note;
use crate::plan::{Strategy, is_unshared};
use crate::regions::reduction_identity;

/// An atomic operation with the type of its datum, which has two `parts` if it has 128 bits.
#[derive(Clone, Copy)]
struct Update {
    atomic: Atomic,
    ty: Type,
    parts: usize,
}

impl Pass<'_, '_> {
    /// Makes the body's access with this index.
    pub fn atomic(&mut self, atomic: Atomic, index: usize) {
        let access = &self.body.accesses[index];
        let data = &self.body.func[access.inst];
        let update = Update { atomic, ty: access.element, parts: access.fields };
        let operands = &data.args[1..];
        let strips = self.version.strips;
        let old: Vec<Bundle> = match (self.version.choices[index].strategy, atomic.op) {
            (Strategy::AtomicOnce, _) => {
                let pointer = self.pointer(&access.address, 0);
                let operands = self.values.first_lanes(self.graph, operands);
                self.graph
                    .atomic(update, pointer, &operands)
                    .into_iter()
                    .map(|old| Bundle::from_elem(old, strips))
                    .collect()
            }
            (Strategy::AtomicCounted, AtomicOp::Int(op)) => {
                let pointer = self.pointer(&access.address, 0);
                vec![self.count_off(update, op, pointer, operands[0])]
            }
            (Strategy::AtomicReduced, AtomicOp::Int(op)) => {
                let pointer = self.pointer(&access.address, 0);
                let total = self.reduce_active(if op == Sub { Add } else { op }, operands[0]);
                self.graph.atomic(update, pointer, &[total]);
                Vec::new()
            }
            (
                strategy
                @ (Strategy::AtomicInVectors | Strategy::AtomicCompared | Strategy::AtomicLaneByLane),
                _,
            ) => {
                let mut old = vec![Bundle::new(); data.results.len()];
                for strip in self.strips() {
                    let spread = self.spread(&access.address, 0, update.ty, strip);
                    let operands = self.all_lanes(operands, strip);
                    let mask = self.mask[strip];
                    let values = if strategy == Strategy::AtomicInVectors {
                        self.graph.in_vectors(update, mask, spread, &operands, Strips::rank)
                    } else if strategy == Strategy::AtomicCompared {
                        self.graph.in_vectors(update, mask, spread, &operands, Strips::rank_by_comparing)
                    } else {
                        let results = Results { ty: update.ty, count: old.len() };
                        let serve = |graph: &mut Strips, pointer, operands: &[Node]| {
                            graph.atomic(update, pointer, operands)
                        };
                        self.graph.lane_by_lane(mask, spread, &operands, results, serve)
                    };
                    for (part, node) in old.iter_mut().zip(values) {
                        part.push(node);
                    }
                }
                old
            }
            _ => return self.load_or_store(index),
        };
        for (&result, strips) in data.results.iter().zip(old) {
            self.values.nodes[result] = strips;
        }
    }

    fn reduce_active(&mut self, op: BinaryOp, value: Value) -> Node {
        let ty = self.body.func.ty(value);
        let identity = self.graph.constant(ty, reduction_identity(op, ty));
        let mut combined = None;
        for strip in self.strips() {
            let lanes = self.lanes(value, strip);
            let active = self.graph.select(self.mask[strip], lanes, identity);
            combined = Some(combined.map_or(active, |others| self.graph.binary(op, others, active)));
        }
        self.graph.pure(Op::Reduce(op), Kind::scalar(ty), combined.as_slice())
    }

    /// Adds or subtracts the same amount once for each active lane.
    fn count_off(&mut self, update: Update, op: BinaryOp, pointer: Node, amount: Value) -> Bundle {
        let amount = self.first_lane(amount);
        let graph = &mut *self.graph;
        let times = |graph: &mut Strips, count: Node| {
            let count = graph.resize(Sign::Unsigned, count, update.ty);
            graph.binary(Mul, count, amount)
        };
        let zero = graph.constant(Type::I32, 0);
        let mut count = zero;
        let mut places = Bundle::new();
        for &mask in &self.mask {
            let rank = graph.rank(mask, zero);
            let start = graph.binary_imm(Sub, count, 1);
            places.push(graph.binary(Add, rank, start));
            let here = graph.pure(Op::Count, Kind::I32, &[mask]);
            count = graph.binary(Add, count, here);
        }
        let total = times(graph, count);
        let first = graph.atomic(update, pointer, &[total])[0];
        let old = |place| {
            let before = times(graph, place);
            graph.binary(op, first, before)
        };
        places.into_iter().map(old).collect()
    }
}

impl Strips {
    fn rank(&mut self, mask: Node, keys: Node) -> Node {
        self.pure(Op::Rank, Kind::vector(Type::I32), &[mask, keys])
    }

    /// What [`Op::Rank`] gives. Each turn compares every lane with the one that lies so much before it.
    fn rank_by_comparing(&mut self, mask: Node, keys: Node) -> Node {
        let kind = Kind::vector(Type::I32);
        let [zero, one] = [0, 1].map(|bits| self.constant(Type::I32, bits));
        // Neither an inactive lane counts, nor one before the first, for which a pick gives zero.
        let weights = self.select(mask, one, zero);
        let lanes = self.ramp(Type::I32, 1);
        let first_distance = self.constant(Type::I64, 1);
        let rank = self.assigned(kind, weights);
        let partners = self.assigned(kind, lanes);
        let distance = self.assigned(Kind::scalar(Type::I64), first_distance);
        self.open_loop(vec![rank, partners, distance]);
        self.note("for each distance between lanes");
        let nearer = self.read(partners);
        let further = self.binary(Sub, nearer, one);
        self.write(partners, further);
        let [key, weight] = [keys, weights].map(|vector| self.pure(Op::Pick, kind, &[vector, further]));
        let is_same = self.compare(Condition::Eq, key, keys);
        let before = self.read(rank);
        let counted = self.binary(Add, before, weight);
        let after = self.select(is_same, counted, before);
        self.write(rank, after);
        let done = self.read(distance);
        let next = self.binary_imm(Add, done, 1);
        let end = self.lanes(1);
        self.repeat_below(distance, next, end);
        after
    }

    /// For unshared memory. Returns the old values.
    fn in_vectors(
        &mut self,
        update: Update,
        mask: Node,
        spread: Spread,
        operands: &[Node],
        rank: fn(&mut Self, Node, Node) -> Node,
    ) -> Nodes {
        let Spread { pointer, offsets, form } = spread;
        let kind = Kind::vector(update.ty);
        if let AtomicOp::Int(op @ (Add | Sub)) = update.atomic.op
            && !self[operands[0]].kind.is_vector
        {
            // Of lanes that scatter to one place the last wins, and it has counted all the others.
            let rank = rank(self, mask, offsets);
            let first = self.push(Op::Gather(form), kind, &[mask, pointer, offsets]);
            let rank = self.resize(Sign::Unsigned, rank, update.ty);
            let change = self.binary(Mul, rank, operands[0]);
            let new = self.binary(op, first, change);
            self.effect(Op::Scatter(form), &[mask, pointer, offsets, new]);
            return Nodes::from_slice(&[self.binary(if op == Add { Sub } else { Add }, new, operands[0])]);
        }
        let round = |graph: &mut Self, waiting: Node| {
            let rank = rank(graph, waiting, offsets);
            let is_first = graph.compare_imm(Condition::Eq, rank, 1);
            let turn = graph.binary(And, waiting, is_first);
            let old = graph.push(Op::Gather(form), kind, &[turn, pointer, offsets]);
            let new = graph.updated(update.atomic.op, old, operands);
            graph.effect(Op::Scatter(form), &[turn, pointer, offsets, new]);
            (turn, Nodes::from_slice(&[old]))
        };
        self.in_turns(
            mask,
            Results { ty: update.ty, count: 1 },
            "for each work-item that shares an address",
            round,
        )
    }

    /// One operation on scalars. Returns the old value.
    fn atomic(&mut self, update: Update, pointer: Node, operands: &[Node]) -> Nodes {
        let Update { atomic: Atomic { op, order, scope, .. }, ty, parts } = update;
        let kind = Kind::scalar(ty);
        if is_unshared(update.atomic, parts) {
            let old = self.push(Op::Load, kind, &[pointer]);
            let new = self.updated(op, old, operands);
            self.effect(Op::Store, &[pointer, new]);
            return Nodes::from_slice(&[old]);
        }
        let order = if scope <= Scope::WorkGroup { Order::Relaxed } else { order };
        let issue = |graph: &mut Self, op: AtomicOp, operands: &[Node]| {
            let args: Nodes = [pointer].into_iter().chain(operands.iter().copied()).collect();
            graph.push_results(Op::Atomic(op, order), kind, &args, parts)
        };
        let guess = match op {
            AtomicOp::Load if parts == 2 => {
                let zero = self.constant(ty, 0);
                return issue(self, AtomicOp::CompareExchange, &[zero; 4]);
            }
            AtomicOp::Store | AtomicOp::Exchange if parts == 2 => Nodes::from_slice(operands),
            AtomicOp::Float(..) => Nodes::from_slice(&[self.push(Op::Load, kind, &[pointer])]),
            _ => return issue(self, op, operands),
        };

        let guess: Vec<_> = guess.into_iter().map(|part| self.assigned(kind, part)).collect();
        self.open_loop(guess.clone());
        self.note(Note::Lanes("until no other thread comes between"));
        let expected: Nodes = guess.iter().map(|&part| self.read(part)).collect();
        let new = (0..parts).map(|part| self.updated(op, expected[part], &operands[part..]));
        let args: Nodes = expected.iter().copied().chain(new).collect();
        let old = issue(self, AtomicOp::CompareExchange, &args);
        let mut has_failed = self.constant(Type::Pred, 0);
        for part in 0..parts {
            self.write(guess[part], old[part]);
            let differs = self.compare(Condition::Ne, old[part], expected[part]);
            has_failed = self.binary(Or, has_failed, differs);
        }
        self.repeat_while(has_failed);
        old
    }

    /// What `op` leaves in memory.
    fn updated(&mut self, op: AtomicOp, old: Node, operands: &[Node]) -> Node {
        match op {
            AtomicOp::Int(op) => self.binary(op, old, operands[0]),
            AtomicOp::Float(op, format) => {
                self.arith(Arith::Float(op, FloatMode::ieee(format)), &[old, operands[0]], format.ty())
            }
            AtomicOp::CompareExchange => {
                let is_expected = self.compare(Condition::Eq, old, operands[0]);
                self.select(is_expected, operands[1], old)
            }
            _ => operands[0],
        }
    }
}
