//! Maps over arrays of vector types, such as `float4`, which treat all elements alike or very nearly so.

use pisac_frontend::Shape;
use pisac_ir::BinaryOp::{Add, And, Mul, SMax, Sub, UMin, Xor};
use pisac_ir::{Sign, Type};

use super::{Access, Index, Layout};
use crate::random::features::Feature;
use crate::random::generator::{Generator, WORD, emit};

const NAMES: [&str; 4] = ["x", "y", "z", "w"];

impl Generator {
    pub(super) fn element_map(&mut self) {
        self.attempt(|this| {
            let count = this.pick(&[2, 3, 4, 4, 4, 8, 16]);
            let [loaded, stored] =
                [(); 2].map(|()| this.pick(&[Type::I8, Type::I16, Type::I32, Type::I32, Type::I64]));
            let working = loaded.max(stored).max(this.pick(&[Type::I16, Type::I32]));
            let mut values = this.load_elements(loaded, count, working)?;
            let is_float = this.has(Feature::Floats) && this.rng.bool();
            if is_float {
                values = this.small_floats(&values);
            }
            for _ in 0..this.rng.u8(..4) {
                let others = this.other_operands(loaded, &values)?;
                if is_float {
                    values = this.float_step(&values, &others);
                    continue;
                }
                let op = this.pick(&[Add, Sub, Mul, And, Xor, UMin, SMax]);
                values = values.iter().zip(&others).map(|(a, b)| this.binary(op, a, b)).collect();
            }
            let values: Vec<Index> =
                values.iter().map(|value| this.resize(Sign::Unsigned, value, stored)).collect();
            this.store_elements(&values)
        });
    }

    /// Clears the highest bit of each exponent. Three steps cannot then reach an infinity, and so no NaN.
    fn small_floats(&mut self, values: &[Index]) -> Vec<Index> {
        let mask = !(values[0].ty.sign_bit() >> 1);
        values.iter().map(|value| self.with_literal(And, value, mask as i64)).collect()
    }

    fn float_step(&mut self, values: &[Index], others: &[Index]) -> Vec<Index> {
        let ty = values[0].ty;
        let format = match ty {
            Type::I16 => self.pick(&["hf", "hf", "bf"]),
            Type::I32 => "f",
            _ => "df",
        };
        let op = self
            .pick(&["fadd", "fsub", "fmul", "fmul", "fmad", "fmad", "fmin", "fmax", "fadd.rz", "fmul.ru"]);
        let others = self.small_floats(others);
        let apply = |(a, b): (&Index, &Index)| {
            let operand = self.fresh(Shape::Scalar(ty));
            let addend = if op == "fmad" { format!(", {b}") } else { String::new() };
            emit!(self, "{op}.{format} {operand}, {a}, {b}{addend};");
            Index { operand, ..Index::literal(ty, 0) }
        };
        values.iter().zip(&others).map(apply).collect()
    }

    fn other_operands(&mut self, loaded: Type, values: &[Index]) -> Option<Vec<Index>> {
        let ty = values[0].ty;
        let mut others = match self.rng.u8(..6) {
            0 | 1 => self.load_elements(loaded, values.len() as u8, ty)?,
            2 => (0..values.len()).map(|_| Index::literal(ty, self.rng.i64(2..99))).collect(),
            _ => {
                let number = self.rng.i64(2..99);
                vec![self.number(ty, number); values.len()]
            }
        };
        if self.one_in(6) {
            others[self.rng.usize(..values.len())] = self.pick(values);
        }
        Some(others)
    }

    /// LLVM moves narrow elements as the word that they fill. This is the vector that such a word is.
    fn word_of(&mut self, ty: Type, count: u8) -> Option<Shape> {
        (ty.bits() * u32::from(count) == 32 && self.rng.bool()).then_some(Shape::Vector(count, ty))
    }

    fn load_elements(&mut self, ty: Type, count: u8, working: Type) -> Option<Vec<Index>> {
        let layout = Layout::dense(Shape::Scalar(ty), count);
        let mut operands = Vec::new();
        if let Some(vector) = self.word_of(ty, count) {
            let address = self.plain_array(Access::Load, &Layout::dense(WORD, 1))?;
            let register = self.fresh(vector);
            let names = &NAMES[..count.into()];
            emit!(self, "ld.{}.32b %t, {};", address.space, address.at(0));
            emit!(self, "mov.32b {register}.{}, %t;", names.concat());
            operands.extend(names.iter().map(|name| format!("{register}.{name}")));
        } else {
            let address = self.plain_array(Access::Load, &layout)?;
            for &field in &layout.fields {
                let register = self.fresh(layout.shape);
                emit!(self, "ld.{}{} {register}, {};", address.space, layout.shape, address.at(field));
                operands.push(register);
            }
        }
        let sign = self.sign();
        let extend = |operand| self.resize(sign, &Index { operand, ..Index::literal(ty, 0) }, working);
        Some(operands.into_iter().map(extend).collect())
    }

    fn store_elements(&mut self, values: &[Index]) -> Option<()> {
        let ty = values[0].ty;
        if let Some(vector) = self.word_of(ty, values.len() as u8) {
            let address = self.plain_array(Access::Store, &Layout::dense(WORD, 1))?;
            let register = self.fresh(vector);
            for (name, value) in NAMES.iter().zip(values) {
                emit!(self, "mov.{}b {register}.{name}, {value};", ty.bits());
            }
            emit!(self, "mov.32b %t, {register}.{};", NAMES[..values.len()].concat());
            emit!(self, "st.{}.32b {}, %t;", address.space, address.at(0));
        } else {
            let layout = Layout::dense(Shape::Scalar(ty), values.len() as u8);
            let address = self.plain_array(Access::Store, &layout)?;
            for (&field, value) in layout.fields.iter().zip(values) {
                emit!(self, "st.{}{} {}, {value};", address.space, layout.shape, address.at(field));
            }
        }
        Some(())
    }
}
