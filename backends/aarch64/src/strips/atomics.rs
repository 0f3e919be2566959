//! Atomic operations. The lanes of a strip act as if one after another, in order.
//!
//! | Case | Code |
//! |---|---|
//! | All lanes have one address | One operation on their combined operand |
//! | No other thread sees the memory | A gather and a scatter, with `HISTCNT` to order lanes that collide |
//! | Otherwise | A loop over the lanes |

use pisac_backend::RemarkKind;
use pisac_ir::BinaryOp::{Add, And, Mul, Or, Sub, Xor};
use pisac_ir::{
    Arith, Atomic, AtomicOp, BinaryOp, Condition, FloatMode, InstData, Order, Scope, Sign, Space, Type,
};

use super::memory::Spread;
use super::shapes::Shape;
use super::walk::{Bundle, Walk};
use super::{I32, Kind, Op, Strips};
use crate::graph::{Node, Nodes};
use crate::split::reduction_identity;

/// An atomic operation with the type of its datum, which has two `parts` if it has 128 bits.
#[derive(Clone, Copy)]
struct Update {
    atomic: Atomic,
    ty: Type,
    parts: usize,
}

impl Update {
    /// One thread runs a whole work-group, so what only that sees needs no atomic instruction.
    fn is_unshared(self) -> bool {
        let is_plain = matches!(self.atomic.op, AtomicOp::Load | AtomicOp::Store);
        let is_local = matches!(self.atomic.space, Space::Shared | Space::Private);
        self.parts == 1 && (is_local || is_plain && self.atomic.scope <= Scope::WorkGroup)
    }
}

impl Walk<'_, '_> {
    pub fn atomic(&mut self, atomic: Atomic, data: &InstData) {
        let datum = if data.results.is_empty() { &data.args[1..] } else { &data.results[..] };
        let update = Update { atomic, ty: self.body.func.ty(datum[0]), parts: datum.len() };
        match atomic.op {
            AtomicOp::Load if update.is_unshared() => return self.load(atomic.space, data),
            AtomicOp::Store if update.is_unshared() => return self.store(atomic.space, data),
            _ => {}
        }
        let address = self.address(atomic.space, data.args[0]);
        let has_one_address = self.body.shapes[data.args[0]] == Shape::Uniform;
        if has_one_address {
            let pointer = self.pointer(&address);
            if self.all_at_once(update, pointer, data) {
                return;
            }
        }
        let (mut remark, mut old) = (RemarkKind::Scatter, vec![Bundle::new(); update.parts]);
        for strip in 0..self.mask.len() {
            let (spread, operands) =
                (self.spread(&address, update.ty, strip), self.all_lanes(&data.args[1..], strip));
            let (mask, graph) = (self.mask[strip], &mut self.lowering.graph);
            let results = if update.is_unshared() && !has_one_address && graph.ty(spread.offsets) == Type::I32
            {
                Nodes::from_slice(&[graph.in_vectors(update, mask, &spread, &operands)])
            } else {
                remark = RemarkKind::LaneLoop;
                graph.lane_by_lane(update, mask, self.mask.len() > 1, &spread, &operands)
            };
            old.iter_mut().zip(results).for_each(|(part, node)| part.push(node));
        }
        self.lowering.remark(remark);
        data.results.iter().zip(old).for_each(|(&result, strips)| self.values[result] = strips);
    }

    /// Does the work of all active lanes in one operation, and returns whether it could.
    fn all_at_once(&mut self, update: Update, pointer: Node, data: &InstData) -> bool {
        let is_same = data.args[1..].iter().all(|&operand| self.body.shapes[operand] == Shape::Uniform);
        let is_read = data.results.iter().any(|&result| self.body.is_read(result));
        let operands = match update.atomic.op {
            AtomicOp::Int(op @ (Add | Sub)) if is_same => {
                self.count_off(update, op, pointer, data);
                return true;
            }
            // Doing these again changes nothing.
            AtomicOp::Load | AtomicOp::Store if is_same => self.all_lanes(&data.args[1..], 0),
            AtomicOp::Int(op) if !is_read && is_same && op != Xor => self.all_lanes(&data.args[1..], 0),
            AtomicOp::Int(op) if !is_read && update.ty == Type::I32 => {
                let op = if op == Sub { Add } else { op };
                let identity = self.graph().constant(Type::I32, reduction_identity(op).into());
                let mut lanes = identity;
                for (strip, mask) in self.mask.clone().into_iter().enumerate() {
                    let operand = self.lanes(data.args[1], strip);
                    let active = self.graph().select(mask, operand, identity);
                    lanes = if strip == 0 { active } else { self.graph().binary(op, lanes, active) };
                }
                Nodes::from_slice(&[self.graph().pure(Op::Reduce(op), I32, &[lanes])])
            }
            _ => return false,
        };
        let old = self.graph().atomic(update, pointer, &operands);
        for (&result, old) in data.results.iter().zip(old) {
            self.values[result] = Bundle::from_elem(old, self.mask.len());
        }
        true
    }

    /// Adds or subtracts the same amount once for each active lane.
    fn count_off(&mut self, update: Update, op: BinaryOp, pointer: Node, data: &InstData) {
        let (amount, graph) = (self.first_lane(data.args[1]), &mut self.lowering.graph);
        let times = |graph: &mut Strips, count: Node| {
            let count = graph.resize(Sign::Unsigned, count, update.ty);
            graph.binary(Mul, count, amount)
        };
        let zero = graph.constant(Type::I32, 0);
        let (mut count, mut places) = (zero, Bundle::new());
        for &mask in &self.mask {
            let (rank, start) = (graph.rank(mask, zero), graph.binary_imm(Sub, count, 1));
            places.push(graph.binary(Add, rank, start));
            let here = graph.pure(Op::Count, I32, &[mask]);
            count = graph.binary(Add, count, here);
        }
        let total = times(graph, count);
        let first = graph.atomic(update, pointer, &[total])[0];
        let old = |place| {
            let before = times(graph, place);
            graph.binary(op, first, before)
        };
        self.values[data.results[0]] = places.into_iter().map(old).collect();
    }
}

impl Strips {
    fn rank(&mut self, mask: Node, keys: Node) -> Node {
        self.pure(Op::Rank, Kind::vector(Type::I32), &[mask, keys])
    }

    /// For unshared memory. Returns the old values.
    fn in_vectors(&mut self, update: Update, mask: Node, spread: &Spread, operands: &[Node]) -> Node {
        let &Spread { pointer, offsets, form } = spread;
        let kind = Kind::vector(update.ty);
        if let AtomicOp::Int(op @ (Add | Sub)) = update.atomic.op
            && !self[operands[0]].kind.is_vector
        {
            // Of lanes that scatter to one place the last wins, and it has counted all the others.
            let (rank, first) =
                (self.rank(mask, offsets), self.push(Op::Gather(form), kind, &[mask, pointer, offsets]));
            let rank = self.resize(Sign::Unsigned, rank, update.ty);
            let change = self.binary(Mul, rank, operands[0]);
            let new = self.binary(op, first, change);
            self.effect(Op::Scatter(form), &[mask, pointer, offsets, new]);
            return self.binary(if op == Add { Sub } else { Add }, new, operands[0]);
        }
        let round = |graph: &mut Self, waiting: Node| {
            let rank = graph.rank(waiting, offsets);
            let is_first = graph.compare_imm(Condition::Eq, rank, 1);
            let turn = graph.binary(And, waiting, is_first);
            let old = graph.push(Op::Gather(form), kind, &[turn, pointer, offsets]);
            let new = graph.updated(update.atomic.op, old, operands);
            graph.effect(Op::Scatter(form), &[turn, pointer, offsets, new]);
            (turn, Nodes::from_slice(&[old]))
        };
        self.in_turns(update, mask, false, "for each work-item that shares an address", round)[0]
    }

    fn lane_by_lane(
        &mut self,
        update: Update,
        mask: Node,
        may_be_empty: bool,
        spread: &Spread,
        operands: &[Node],
    ) -> Nodes {
        self.in_turns(update, mask, may_be_empty, "for each active work-item", |graph, waiting| {
            let lane = graph.pure(Op::FirstOnly, Kind::MASK, &[waiting]);
            let offset = graph.extract(lane, spread.offsets);
            let offset = graph.resize(spread.form.sign, offset, Type::I64);
            let offset = graph.binary_imm(
                Mul,
                offset,
                if spread.form.is_scaled { update.ty.bytes().into() } else { 1 },
            );
            let pointer = graph.binary(Add, spread.pointer, offset);
            let operands: Nodes = operands.iter().map(|&operand| graph.extract(lane, operand)).collect();
            (lane, graph.atomic(update, pointer, &operands))
        })
    }

    /// Repeats `serve`, which gives some of the waiting lanes and their old values, until none waits.
    fn in_turns(
        &mut self,
        update: Update,
        mask: Node,
        may_be_empty: bool,
        note: &'static str,
        serve: impl FnOnce(&mut Self, Node) -> (Node, Nodes),
    ) -> Nodes {
        let results: Vec<_> = (0..update.parts).map(|_| self.variable(Kind::vector(update.ty))).collect();
        let (left, after) = (self.assigned(Kind::MASK, mask), self.new_block());
        if may_be_empty {
            let any = self.any(mask);
            self.skip_unless(any, after);
        }
        self.open_loop(results.iter().copied().chain([left]).collect());
        self.note(note);
        let waiting = self.read(left);
        let (served, old) = serve(self, waiting);
        for (&variable, old) in results.iter().zip(old).filter(|_| update.atomic.op != AtomicOp::Store) {
            let others = self.read(variable);
            let all = self.select(served, old, others);
            self.write(variable, all);
        }
        let others = self.not(served);
        let waiting = self.binary(And, waiting, others);
        self.write(left, waiting);
        let any = self.any(waiting);
        self.repeat_while(any);
        self.join(after);
        results.into_iter().map(|variable| self.read(variable)).collect()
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

    /// One operation on scalars. Returns the old value.
    fn atomic(&mut self, update: Update, pointer: Node, operands: &[Node]) -> Nodes {
        let Update { atomic: Atomic { op, order, scope, .. }, ty, parts } = update;
        let kind = Kind::scalar(ty);
        if update.is_unshared() {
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
        self.note("until no other thread comes between");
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
