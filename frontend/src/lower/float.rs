//! Float arithmetic, comparison and conversion, with `.ftz` and `.dsat`.

use pisac_ir::{Arith, Denormals, FloatCondition, FloatMode, FloatOp, Format, Rounding, Value, Values};

use super::Lowering;
use crate::check::Operand;
use crate::shape::DataType;
use crate::table::{Decoded, Kind, Operation, Qualifiers};

pub(super) fn format(ty: DataType) -> Format {
    ty.format().expect("the table gives float instructions float types")
}

impl Lowering<'_> {
    pub(super) fn float(&mut self, op: FloatOp, q: &Qualifiers, operands: &[Operand]) {
        let sources = self.read_each(&operands[1..]);
        self.float_result(op, q.ty, q, &sources, operands[0]);
    }

    fn float_result(
        &mut self,
        op: FloatOp,
        ty: DataType,
        q: &Qualifiers,
        sources: &[Value],
        destination: Operand,
    ) {
        let mode = FloatMode { format: format(ty), rounding: q.rounding, denormals: q.denormals };
        let mut result = self.apply(Arith::Float(op, mode), ty, sources);
        if q.saturates {
            result = self.apply(Arith::Float(FloatOp::Saturate, FloatMode::ieee(mode.format)), ty, &[result]);
        }
        self.write(destination, &[result]);
    }

    pub(super) fn float_multiply_full(&mut self, q: &Qualifiers, operands: &[Operand]) {
        let from = format(q.ty);
        let factors = [operands[1], operands[2]].map(|source| {
            // A `bf` denormal is still one as `f`, where the product's own mode flushes it.
            let narrow = self.read(source);
            let narrow = self.flush_if(q.denormals == Denormals::Flush && from == Format::F16, from, narrow);
            self.change_format(from, Format::F32, Rounding::NearestEven, narrow)
        });
        self.float_result(FloatOp::Mul, DataType::F, q, &factors, operands[0]);
    }

    pub(super) fn float_compare(&mut self, q: &Qualifiers, operands: &[Operand]) {
        let condition = match q.operation {
            Operation::Eq => FloatCondition::Eq,
            Operation::Ne => FloatCondition::Ne,
            Operation::Gt => FloatCondition::Gt,
            Operation::Ge => FloatCondition::Ge,
            Operation::Lt => FloatCondition::Lt,
            _ => FloatCondition::Le,
        };
        let format = format(q.ty);
        self.compare_elements(q, operands, |this, a, b| {
            let [a, b] = [a, b].map(|source| this.flush_if(q.denormals == Denormals::Flush, format, source));
            this.ir.float_compare(condition, format, a, b)
        });
    }

    /// Converts each element of each source in turn. The results fill the destination.
    pub(super) fn convert(
        &mut self,
        conversion: fn(&mut Self, &Qualifiers, DataType, Value) -> Value,
        form: &Decoded,
        operands: &[Operand],
    ) {
        let mut results = Values::new();
        for (&source, wanted) in operands.iter().zip(&form.operands).skip(1) {
            let Kind::Value(from) = wanted.kind else { unreachable!("conversions take values") };
            for element in self.read_as(source, from.element()) {
                results.push(conversion(self, &form.qualifiers, from, element));
            }
        }
        self.write(operands[0], &results);
    }

    pub(super) fn float_to_int(&mut self, q: &Qualifiers, from: DataType, source: Value) -> Value {
        self.ir.value(Arith::FloatToInt(format(from), q.ty.sign(), q.rounding), &[source], q.ty.element())
    }

    pub(super) fn int_to_float(&mut self, q: &Qualifiers, from: DataType, source: Value) -> Value {
        let to = format(q.ty);
        let result = self.ir.value(Arith::IntToFloat(to, from.sign(), q.rounding), &[source], to.ty());
        // Only `hf` has less range than an integer.
        self.clamp_if(q.saturates && to == Format::F16, to, result)
    }

    pub(super) fn float_extend(&mut self, q: &Qualifiers, from: DataType, source: Value) -> Value {
        self.change_format(format(from), format(q.ty), Rounding::NearestEven, source)
    }

    pub(super) fn float_truncate(&mut self, q: &Qualifiers, from: DataType, source: Value) -> Value {
        let (from, to) = (format(from), format(q.ty));
        // A denormal source counts as zero. It rounds to zero anyway, unless the two formats have
        // the same range or the rounding is directed away from zero.
        let may_survive = from.bias() == to.bias() || matches!(q.rounding, Rounding::Up | Rounding::Down);
        let source = self.flush_if(may_survive, from, source);
        let rounded = self.change_format(from, to, q.rounding, source);
        let flushed = self.flush_if(q.denormals == Denormals::Flush, to, rounded);
        self.clamp_if(q.saturates, to, flushed)
    }

    fn change_format(&mut self, from: Format, to: Format, rounding: Rounding, value: Value) -> Value {
        self.ir.value(Arith::FloatConvert { from, to, rounding }, &[value], to.ty())
    }

    fn flush_if(&mut self, wanted: bool, format: Format, value: Value) -> Value {
        if wanted { self.ir.float(FloatOp::Flush, FloatMode::ieee(format), &[value]) } else { value }
    }

    fn clamp_if(&mut self, wanted: bool, format: Format, value: Value) -> Value {
        if wanted { self.ir.float(FloatOp::ClampFinite, FloatMode::ieee(format), &[value]) } else { value }
    }
}
