//! Reductions and shuffles. In PISA a work-item outside the member mask keeps its destination.

use pisac_ir::{
    BinaryOp, Condition, FloatMode, FloatOp, Op, Reduction, Segments, ShiftOp, ShuffleMode, Special, Type,
    UnaryOp, Value, Values,
};

use super::Lowering;
use super::memory::combining;
use crate::check::Operand;
use crate::table::{Operation, Qualifiers};

impl Lowering<'_> {
    pub(super) fn reduce(&mut self, q: &Qualifiers, operands: &[Operand]) {
        let reduction = match (q.ty.format(), q.operation, q.propagates_nan) {
            (None, operation, _) => Reduction::Int(combining(operation)),
            (Some(format), Operation::Min, false) => Reduction::Float(FloatOp::Min, format),
            (Some(format), Operation::Min, true) => Reduction::Float(FloatOp::MinNan, format),
            (Some(format), _, false) => Reduction::Float(FloatOp::Max, format),
            (Some(format), _, true) => Reduction::Float(FloatOp::MaxNan, format),
        };
        let ty = q.ty.element();
        let (elements, members) = (self.read_as(operands[1], ty), self.read(operands[2]));
        let results = elements.into_iter().map(|element| {
            let element = match q.ty.format() {
                _ if q.operation != Operation::AbsMax => element,
                Some(format) => self.ir.float(FloatOp::Abs, FloatMode::ieee(format), &[element]),
                None => self.ir.unary(UnaryOp::Abs, element),
            };
            self.ir.value(Op::Reduce(reduction), &[element, members], ty)
        });
        let results: Values = results.collect();
        self.write_members(operands[0], members, results);
    }

    pub(super) fn first_lane(&mut self, operands: &[Operand]) {
        let members = self.read(operands[1]);
        let first = self.ir.value(Op::FirstLane, &[members], Type::I32);
        self.write(operands[0], &[first]);
    }

    pub(super) fn shuffle(&mut self, q: &Qualifiers, operands: &[Operand]) {
        let mode = match q.operation {
            Operation::Up => ShuffleMode::Up,
            Operation::Down => ShuffleMode::Down,
            Operation::Xor => ShuffleMode::Xor,
            _ => ShuffleMode::Index,
        };
        let segments = if q.has_segments { Segments::FromControl } else { Segments::Whole };
        let sources = self.read_each(&operands[1..]);
        let results = self.ir.inst(Op::Shuffle(mode, segments), &sources, &[Type::I32]);
        self.write_members(operands[0], sources[2], results);
    }

    fn write_members(&mut self, destination: Operand, members: Value, mut results: Values) {
        if self.ir.func.as_const(members) != Some(Type::I32.mask()) {
            let lane = self.ir.value(Op::Special(Special::LaneId), &[], Type::I32);
            let shifted = self.ir.shift(ShiftOp::Right, members, lane);
            let bit = self.ir.binary_imm(BinaryOp::And, shifted, 1);
            let is_member = self.ir.compare_imm(Condition::Ne, bit, 0);
            let kept = self.read_as(destination, self.ir.ty(results[0]));
            for (result, old) in results.iter_mut().zip(kept) {
                *result = self.ir.select(is_member, *result, old);
            }
        }
        self.write(destination, &results);
    }
}
