//! Blocks, jumps, calls and returns. Blocks are laid out in source order.

use cranelift_entity::EntityRef;
use pisac_ir::{Block, Edge, Loc, Op, Span, Terminator, Values};

use super::Lowering;
use super::registers::part;
use crate::check::{Label, Operand, Part, Register};
use crate::shape::Shape;
use crate::table::Qualifiers;

impl Lowering<'_> {
    /// Gives the entry block its parameters, and puts them in the first registers.
    pub(super) fn receive(&mut self, params: &[Shape]) {
        for (index, shape) in params.iter().enumerate() {
            let (ty, count) = shape.passed_as();
            let values: Values = (0..count).map(|_| self.ir.func.append_param(self.ir.block, ty)).collect();
            let whole = Part { register: Register::new(index), first: 0, count: shape.count() };
            self.write(Operand::Register(whole), &values);
        }
    }

    fn block_at(&mut self, label: Label) -> Block {
        *self.labels[label].get_or_insert_with(|| self.ir.func.create_block())
    }

    /// A block for what follows the instruction at hand.
    fn continuation(&mut self) -> Block {
        match self.next_label {
            Some(label) => self.block_at(label),
            None => self.ir.func.create_block(),
        }
    }

    fn enter(&mut self, block: Block) {
        self.ir.func.layout.push(block);
        self.ir.block = block;
    }

    fn jump(&mut self, target: Block) {
        self.ir.terminate(Terminator::Jump(Edge::new(target, &[])));
    }

    fn branch(&mut self, condition: Operand, targets: [Block; 2]) {
        let (predicate, targets) = self.condition(condition, targets);
        self.ir.terminate(Terminator::Branch(predicate, targets.map(|target| Edge::new(target, &[]))));
    }

    pub(super) fn label(&mut self, label: Label, name: &str) {
        let block = self.block_at(label);
        if block != self.ir.block {
            self.jump(block);
            self.enter(block);
        }
        self.ir.func[block].label = Some(name.into());
    }

    pub(super) fn goto(&mut self, operands: &[Operand]) {
        let [condition @ .., Operand::Label(label)] = operands else {
            unreachable!("the checker allows only a label here")
        };
        let (next, target) = (self.continuation(), self.block_at(*label));
        match condition {
            &[condition] => self.branch(condition, [target, next]),
            _ => self.jump(target),
        }
        self.enter(next);
    }

    /// Lowers `call` or `return`, in a block of its own if it has a condition.
    pub(super) fn conditionally(
        &mut self,
        q: &Qualifiers,
        operands: &[Operand],
        action: fn(&mut Self, &[Operand]) -> Flow,
    ) {
        if !q.is_conditional {
            if action(self, operands) == Flow::Leaves {
                let next = self.continuation();
                self.enter(next);
            }
            return;
        }
        let (taken, next) = (self.ir.func.create_block(), self.continuation());
        self.branch(operands[0], [taken, next]);
        self.enter(taken);
        if action(self, &operands[1..]) == Flow::Continues {
            self.jump(next);
        }
        self.enter(next);
    }

    pub(super) fn call(&mut self, operands: &[Operand]) -> Flow {
        let (op, passed) = match operands[1] {
            Operand::Computed(Op::FunctionAddress(callee), _) => (Op::Call(callee), &operands[2..]),
            _ => (Op::CallIndirect, &operands[1..]),
        };
        let args: Values = passed.iter().flat_map(|&argument| self.read_passed(argument)).collect();
        if let Operand::Absent = operands[0] {
            self.ir.inst(op, &args, &[]);
        } else {
            let (ty, count) = self.shape(part(operands[0])).passed_as();
            let results = self.ir.inst(op, &args, &vec![ty; count]);
            self.write(operands[0], &results);
        }
        Flow::Continues
    }

    pub(super) fn leave(&mut self, operands: &[Operand]) -> Flow {
        let results = operands.first().map_or_else(Values::new, |&result| self.read_passed(result));
        self.ir.terminate(Terminator::Return(results));
        Flow::Leaves
    }

    /// Returns at the closing brace. To get there is undefined in a function with a result.
    pub(super) fn finish(&mut self, body: Span) {
        self.ir.loc = Loc(body.end.0 - 1);
        let types = self.ir.func.returns.clone();
        if !types.is_empty() {
            self.ir.func.missing_return = Some(self.ir.loc);
        }
        let results = types.into_iter().map(|ty| self.ir.func.undef(ty)).collect();
        self.ir.terminate(Terminator::Return(results));
    }
}

/// Whether control reaches the next statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Continues,
    Leaves,
}
