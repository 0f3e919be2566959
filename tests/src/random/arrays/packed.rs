//! Maps from arrays of bytes or shorts to another, as in image code.
//!
//! The arithmetic is done in 16 or 32 bits, so only known bits can tell whether narrower lanes would do.

use pisac_frontend::Shape;
use pisac_ir::{Arith, Condition, ShiftOp, Sign, Type, UnaryOp};

use super::{Access, Index, Layout};
use crate::random::features::Feature;
use crate::random::generator::{Generator, emit};

impl Generator {
    pub(super) fn narrow_map(&mut self) {
        self.attempt(|this| {
            let stored = this.pick(&[Type::I8, Type::I8, Type::I16]);
            let working = this.pick(&[Type::I16, Type::I32]);
            let mut values = Vec::new();
            for _ in 0..this.rng.u8(1..=2) {
                let loaded = if this.one_in(4) { Type::I8 } else { stored };
                values.extend(this.load_narrow(loaded, working)?);
            }
            for _ in 0..this.rng.u8(1..=4) {
                let next = this.narrow_operation(&values);
                values.push(next);
            }
            let layout = Layout::dense(Shape::Scalar(stored), this.pick(&[1, 1, 1, 1, 2, 3, 4]));
            let address = this.plain_array(Access::Store, &layout)?;
            for (&field, value) in layout.fields.iter().zip(values.iter().rev().cycle()) {
                let narrow = this.resize(Sign::Unsigned, value, stored);
                emit!(this, "st.{}{} {}, {narrow};", address.space, layout.shape, address.at(field));
            }
            Some(())
        });
    }

    /// The fields of a record, extended to `working`. Their values are not known.
    fn load_narrow(&mut self, ty: Type, working: Type) -> Option<Vec<Index>> {
        let mut layout = Layout::dense(Shape::Scalar(ty), self.pick(&[1, 1, 1, 1, 2, 3, 4]));
        if layout.fields.len() == 1 && self.one_in(4) {
            layout.fields.push(ty.bytes().into());
        }
        let address = self.plain_array(Access::Load, &layout)?;
        let sign = self.pick(&[Sign::Unsigned, Sign::Unsigned, Sign::Signed]);
        let mut fields = Vec::new();
        for &field in &layout.fields {
            let operand = self.fresh(layout.shape);
            emit!(self, "ld.{}{} {operand}, {};", address.space, layout.shape, address.at(field));
            fields.push(self.resize(sign, &Index { operand, ..Index::literal(ty, 0) }, working));
        }
        Some(fields)
    }

    /// Combines the last of `values` with another, or with a number.
    fn narrow_operation(&mut self, values: &[Index]) -> Index {
        use pisac_ir::BinaryOp::*;
        let a = &values[values.len() - 1];
        let b = if self.rng.bool() {
            self.pick(values)
        } else {
            let value = self.pick(&[1, 3, 15, 77, 127, 128, 255, 256, -1, -128]);
            self.number(a.ty, value)
        };
        match self.rng.u8(..10) {
            0 | 1 => {
                let op = self.pick(ShiftOp::ALL);
                let count = self.pick(&[1, 1, 2, 4, 7, 8, 9]);
                self.shift(op, a, count)
            }
            2 => {
                let condition = self.pick(Condition::ALL);
                self.select(condition, a, &b)
            }
            3 => {
                let difference = self.binary(Sub, a, &b);
                self.compute(Arith::Unary(UnaryOp::Abs), &[&difference], a.ty)
            }
            4 if a.ty == Type::I16 && self.has(Feature::Floats) => {
                let operand = self.fresh(Shape::Scalar(Type::I16));
                let other = self.pick(values);
                emit!(self, "{}.hf {operand}, {a}, {other};", self.pick(&["fadd", "fmul", "fmax"]));
                // The payload of a NaN may differ between targets.
                emit!(self, "fcmp.eq.hf %q, {operand}, {operand};");
                emit!(self, "sel.16b {operand}, {operand}, {a}, %q;");
                Index { operand, ..a.clone() }
            }
            _ => {
                let op = self.pick(&[Add, Add, Sub, Mul, Mul, And, Or, Xor, UMin, UMax, SMin, SMax]);
                self.binary(op, a, &b)
            }
        }
    }
}
