//! The integer instructions that are more than one IR operation, and comparisons.

use pisac_ir::{Arith, BinaryOp, Condition, Direction, ShiftOp, Sign, Type, UnaryOp, Value, Values};

use super::Lowering;
use super::registers::part;
use crate::check::Operand;
use crate::table::{Operation, Qualifiers};

impl Lowering<'_> {
    pub(super) fn bit_scan(&mut self, op: UnaryOp, operands: &[Operand]) {
        let source = self.read(operands[1]);
        let ty = self.ir.ty(source);
        let mut word = self.ir.resize(Sign::Unsigned, source, Type::I32);
        if op == UnaryOp::FirstBitHigh && ty != Type::I32 {
            word = self.ir.shift_imm(ShiftOp::Left, word, 32 - ty.bits());
        }
        let count = self.ir.unary(op, word);
        let result = self.ir.resize(Sign::Unsigned, count, ty);
        self.write(operands[0], &[result]);
    }

    pub(super) fn divide(
        &mut self,
        quotient: BinaryOp,
        remainder: BinaryOp,
        q: &Qualifiers,
        operands: &[Operand],
    ) {
        let op = if q.operation == Operation::Remainder { remainder } else { quotient };
        self.elementwise(Arith::Binary(op), q.ty, operands);
    }

    pub(super) fn multiply(&mut self, sign: Sign, q: &Qualifiers, operands: &[Operand]) {
        let mut factors = [self.read(operands[1]), self.read(operands[2])];
        if q.is_full {
            factors = factors.map(|factor| self.ir.resize(sign, factor, q.ty.widened().element()));
        }
        let mut result = self.apply(Arith::Binary(BinaryOp::Mul), q.ty, &factors);
        if let Some(&addend) = operands.get(3) {
            let addend = self.read(addend);
            result = self.apply(Arith::Binary(BinaryOp::Add), q.ty, &[result, addend]);
        }
        self.write(operands[0], &[result]);
    }

    pub(super) fn with_carry(&mut self, op: BinaryOp, carry_in: bool, carry_out: bool, operands: &[Operand]) {
        let sources = self.read_each(&operands[1 + usize::from(carry_out)..]);
        let mut result = self.ir.binary(op, sources[0], sources[1]);
        let mut carry = carry_out.then(|| self.carry(op, sources[0], sources[1], result));
        if carry_in {
            let partial = result;
            let one = self.ir.resize(Sign::Unsigned, sources[2], Type::I32);
            result = self.ir.binary(op, partial, one);
            if let Some(first) = carry {
                let second = self.carry(op, partial, one, result);
                carry = Some(self.ir.binary(BinaryOp::Or, first, second));
            }
        }
        self.write(operands[0], &[result]);
        if let Some(carry) = carry {
            self.write(operands[1], &[carry]);
        }
    }

    /// Whether `a op b` wrapped on the way to `result`.
    fn carry(&mut self, op: BinaryOp, a: Value, b: Value, result: Value) -> Value {
        match op {
            BinaryOp::Add => self.ir.compare(Condition::ULt, result, a),
            _ => self.ir.compare(Condition::ULt, a, b),
        }
    }

    pub(super) fn dot4(&mut self, q: &Qualifiers, operands: &[Operand]) {
        let dot = match q.operation {
            Operation::SignedSigned => Arith::Dot4(Sign::Signed, Sign::Signed),
            Operation::SignedUnsigned => Arith::Dot4(Sign::Signed, Sign::Unsigned),
            Operation::UnsignedSigned => Arith::Dot4(Sign::Unsigned, Sign::Signed),
            _ => Arith::Dot4(Sign::Unsigned, Sign::Unsigned),
        };
        if !q.saturates {
            return self.elementwise(dot, q.ty, operands);
        }
        // Four products of bytes cannot overflow, so only the accumulation clamps.
        let (sources, zero) = (self.read_each(&operands[1..]), self.ir.i32(0));
        let products = self.ir.value(dot, &[zero, sources[1], sources[2]], Type::I32);
        let sum = self.ir.binary(BinaryOp::SAddSat, sources[0], products);
        self.write(operands[0], &[sum]);
    }

    pub(super) fn funnel(&mut self, q: &Qualifiers, operands: &[Operand]) {
        let direction = if q.operation == Operation::Left { Direction::Left } else { Direction::Right };
        self.elementwise(Arith::Funnel(direction), q.ty, operands);
    }

    pub(super) fn compare(&mut self, sign: Sign, q: &Qualifiers, operands: &[Operand]) {
        let (signed, unsigned) = match q.operation {
            Operation::Eq => (Condition::Eq, Condition::Eq),
            Operation::Ne => (Condition::Ne, Condition::Ne),
            Operation::Gt => (Condition::SGt, Condition::UGt),
            Operation::Ge => (Condition::SGe, Condition::UGe),
            Operation::Lt => (Condition::SLt, Condition::ULt),
            _ => (Condition::SLe, Condition::ULe),
        };
        let condition = if sign == Sign::Signed { signed } else { unsigned };
        self.compare_elements(q, operands, |this, a, b| this.ir.compare(condition, a, b));
    }

    /// Tests each pair of elements, and writes a predicate or masks as the destination asks.
    pub(super) fn compare_elements(
        &mut self,
        q: &Qualifiers,
        operands: &[Operand],
        test: impl Fn(&mut Self, Value, Value) -> Value,
    ) {
        let [a, b] = [operands[1], operands[2]].map(|source| self.read_as(source, q.ty.element()));
        let ty = self.shape(part(operands[0])).element();
        let results = a.iter().zip(&b).map(|(&a, &b)| {
            let holds = test(self, a, b);
            self.ir.resize(Sign::Signed, holds, ty)
        });
        let results: Values = results.collect();
        self.write(operands[0], &results);
    }

    pub(super) fn select(&mut self, operands: &[Operand]) {
        let (a, b) = (self.read(operands[1]), self.read(operands[2]));
        let (selector, [if_set, if_clear]) = self.condition(operands[3], [a, b]);
        let holds = match self.ir.ty(selector) {
            Type::Pred => selector,
            _ => self.ir.compare_imm(Condition::Ne, selector, 0),
        };
        let result = self.ir.select(holds, if_set, if_clear);
        self.write(operands[0], &[result]);
    }

    /// Reads a condition without its `!`, which instead exchanges the two outcomes.
    pub(super) fn condition<T>(&mut self, operand: Operand, [holds, fails]: [T; 2]) -> (Value, [T; 2]) {
        match operand {
            Operand::Negated(part) => (self.read(Operand::Register(part)), [fails, holds]),
            _ => (self.read(operand), [holds, fails]),
        }
    }
}
