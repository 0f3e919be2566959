//! Integers whose values the generator knows, and the many ways to spell a sum of them.

use pisac_frontend::Shape;
use pisac_ir::BinaryOp::{self, *};
use pisac_ir::eval::evaluate;
use pisac_ir::{Arith, Condition, ShiftOp, Sign, Type, UnaryOp};

use crate::random::features::Feature;
use crate::random::frame::{Item, MAX_NUMBERS};
use crate::random::generator::{Generator, emit};

#[derive(Clone)]
pub(crate) struct Index {
    /// A register or an immediate.
    pub operand: String,
    pub ty: Type,
    /// The bits at each point of the domain, or just one value for all.
    pub values: Vec<u64>,
}

impl Index {
    pub fn literal(ty: Type, value: i64) -> Self {
        let bits = value as u64 & ty.mask();
        Self { operand: ty.signed(bits).to_string(), ty, values: vec![bits] }
    }

    pub(super) fn at(&self, point: usize) -> u64 {
        if let [uniform] = self.values[..] { uniform } else { self.values[point] }
    }

    pub(super) fn signed_at(&self, point: usize) -> i64 {
        self.ty.signed(self.at(point))
    }

    /// The same index inside a loop, each of whose points comes from one of `origins`.
    pub(super) fn spread(&self, origins: &[usize]) -> Self {
        let values = origins.iter().map(|&point| self.at(point)).collect();
        Self { operand: self.operand.clone(), ty: self.ty, values }
    }
}

impl std::fmt::Display for Index {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.operand)
    }
}

fn mnemonic(op: Arith, from: Type, to: Type) -> String {
    let name = match op {
        Arith::Extend(Sign::Signed) => return format!("sext.{}b.{}b", to.bits(), from.bits()),
        Arith::Extend(Sign::Unsigned) => return format!("zext.{}b.{}b", to.bits(), from.bits()),
        Arith::Truncate => return format!("trunc.{}b.{}b", to.bits(), from.bits()),
        Arith::Compare(condition) => match condition.word().split_at(condition.word().len() - 2) {
            ("s", relation) => &format!("scmp.{relation}"),
            (_, relation) => &format!("ucmp.{relation}"),
        },
        Arith::Unary(UnaryOp::Neg) => "ineg",
        Arith::Unary(UnaryOp::Abs) => "iabs",
        Arith::Unary(op) => op.word(),
        Arith::Binary(Add) => "iadd",
        Arith::Binary(Sub) => "isub",
        Arith::Binary(Mul) => "umul",
        Arith::Binary(URem) => "udiv.rem",
        Arith::Binary(SRem) => "sdiv.rem",
        Arith::Binary(op) => op.word(),
        Arith::Shift(op) => op.word(),
        _ => unreachable!("no index is made by {op:?}"),
    };
    format!("{name}.{}b", from.bits())
}

/// Single instructions.
impl Generator {
    pub(super) fn compute(&mut self, op: Arith, args: &[&Index], ty: Type) -> Index {
        let operand = self.fresh(Shape::Scalar(ty));
        self.compute_into(operand, op, args, ty)
    }

    pub(super) fn compute_into(&mut self, operand: String, op: Arith, args: &[&Index], ty: Type) -> Index {
        let sources: Vec<_> = args.iter().map(|arg| arg.operand.as_str()).collect();
        emit!(self, "{} {operand}, {};", mnemonic(op, args[0].ty, ty), sources.join(", "));
        let last = args[args.len() - 1];
        let value = |point| evaluate(op, &[args[0].at(point), last.at(point)][..args.len()], args[0].ty, ty);
        let values = (0..args[0].values.len().max(last.values.len())).map(value).collect();
        Index { operand, ty, values }
    }

    pub fn binary(&mut self, op: BinaryOp, a: &Index, b: &Index) -> Index {
        let args = if op.is_commutative() && self.one_in(4) { [b, a] } else { [a, b] };
        self.compute(Arith::Binary(op), &args, a.ty)
    }

    pub(super) fn with_number(&mut self, op: BinaryOp, a: &Index, value: i64) -> Index {
        let b = self.number(a.ty, value);
        self.binary(op, a, &b)
    }

    pub(super) fn with_literal(&mut self, op: BinaryOp, a: &Index, value: i64) -> Index {
        self.binary(op, a, &Index::literal(a.ty, value))
    }

    pub(super) fn shift(&mut self, op: ShiftOp, a: &Index, count: u32) -> Index {
        self.compute(Arith::Shift(op), &[a, &Index::literal(Type::I32, count.into())], a.ty)
    }

    pub fn resize(&mut self, sign: Sign, a: &Index, ty: Type) -> Index {
        match Arith::resize(sign, a.ty, ty) {
            Some(op) => self.compute(op, &[a], ty),
            None => a.clone(),
        }
    }

    /// `a` where it meets `condition` with `b`, and `b` elsewhere.
    pub(super) fn select(&mut self, condition: Condition, a: &Index, b: &Index) -> Index {
        let holds = self.compute(Arith::Compare(condition), &[a, b], Type::Pred);
        let operand = self.fresh(Shape::Scalar(a.ty));
        emit!(self, "sel.{}b {operand}, {a}, {b}, {holds};", a.ty.bits());
        let chosen = |point| if holds.at(point) == 1 { a.at(point) } else { b.at(point) };
        Index { operand, ty: a.ty, values: (0..holds.values.len()).map(chosen).collect() }
    }

    /// An immediate, or a parameter that the launch gives this value.
    pub(super) fn number(&mut self, ty: Type, value: i64) -> Index {
        let literal = Index::literal(ty, value);
        if !self.place.is_in_kernel || self.numbers.len() == MAX_NUMBERS || !self.one_in(3) {
            return literal;
        }
        let operand = self.fresh(Shape::Scalar(ty));
        emit!(self, "ld.param.{}b {operand}, [%numbers + {}];", ty.bits(), 8 * self.numbers.len());
        self.numbers.push(literal.at(0));
        Index { operand, ..literal }
    }

    /// A register whose value depends on the work-item alone.
    pub fn of_item(&self, operand: &str, ty: Type, value: impl Fn(&Item) -> u64) -> Index {
        let values = self.domain.items.iter().map(|&item| value(&self.items[item])).collect();
        Index { operand: operand.into(), ty, values }
    }

    pub fn id(&self) -> Index {
        self.of_item("%id", Type::I32, |item| item.id)
    }
}

/// Operations that have several spellings.
impl Generator {
    pub(super) fn sign(&mut self) -> Sign {
        self.pick(&[Sign::Signed, Sign::Unsigned])
    }

    pub fn add(&mut self, a: &Index, b: &Index) -> Index {
        let is_disjoint = (0..self.domain.items.len()).all(|point| a.at(point) & b.at(point) == 0);
        match self.rng.u8(..12) {
            0..=3 if is_disjoint => self.binary(Or, a, b),
            4 => {
                let negated = self.negate(b);
                self.binary(Sub, a, &negated)
            }
            5 => {
                let inverted = self.compute(Arith::Unary(UnaryOp::Not), &[b], b.ty);
                let one_more = self.binary(Sub, a, &inverted);
                self.with_literal(Sub, &one_more, 1)
            }
            _ => self.binary(Add, a, b),
        }
    }

    pub(super) fn add_number(&mut self, a: &Index, value: i64) -> Index {
        let b = self.number(a.ty, value);
        self.add(a, &b)
    }

    pub(super) fn negate(&mut self, a: &Index) -> Index {
        match self.rng.u8(..5) {
            0 => self.compute(Arith::Unary(UnaryOp::Neg), &[a], a.ty),
            1 => self.with_literal(Mul, a, -1),
            2 => {
                let inverted = self.compute(Arith::Unary(UnaryOp::Not), &[a], a.ty);
                self.with_literal(Add, &inverted, 1)
            }
            3 => {
                let inverted = self.with_literal(Xor, a, -1);
                self.with_literal(Add, &inverted, 1)
            }
            _ => self.binary(Sub, &Index::literal(a.ty, 0), a),
        }
    }

    /// `a` times a factor that the compiler can see.
    pub fn scale(&mut self, a: &Index, factor: u64) -> Index {
        match self.rng.u8(..4) {
            _ if factor == 1 => a.clone(),
            0 if factor == 2 => self.binary(Add, a, a),
            0..=2 if factor.is_power_of_two() => self.shift(ShiftOp::Left, a, factor.ilog2()),
            0 | 1 if factor.count_ones() == 2 => {
                let high = self.scale(a, 1 << factor.ilog2());
                let low = self.scale(a, 1 << factor.trailing_zeros());
                self.add(&high, &low)
            }
            0 if (factor + 1).is_power_of_two() => {
                let more = self.scale(a, factor + 1);
                self.binary(Sub, &more, a)
            }
            _ => self.with_literal(Mul, a, factor as i64),
        }
    }

    /// `row * pitch + column`, where the pitch may be a parameter.
    pub(super) fn row_major(&mut self, row: &Index, pitch: u64, column: &Index) -> Index {
        let start = match self.one_in(3) {
            true => self.with_number(Mul, row, pitch as i64),
            false => self.scale(row, pitch),
        };
        let sign = self.sign();
        let column = self.resize(sign, column, row.ty);
        self.add(&start, &column)
    }

    /// The value of `index` at some active point.
    pub(super) fn sample(&mut self, index: &Index) -> i64 {
        let points: Vec<_> = self.domain.points().collect();
        index.signed_at(self.pick(&points))
    }

    /// The pitch of a matrix that has room for every value of `column` in a row.
    pub(super) fn pitch_for(&mut self, column: &Index) -> u64 {
        let values = || self.domain.points().map(|point| column.signed_at(point));
        let length = values().max().unwrap_or(0).abs_diff(values().min().unwrap_or(0)).min(1 << 12) + 1;
        self.pick(&[length, length, length + 1, length.next_power_of_two()])
    }

    /// One more step from an index to another.
    pub(super) fn transform(&mut self, a: &Index) -> Index {
        let sample = self.sample(a);
        match self.rng.u8(..22) {
            0..=2 => {
                let distance = self.pick(&[-17, -2, -1, -1, 1, 1, 2, 8, 100]);
                self.add_number(a, distance)
            }
            3..=5 => self.wrap(a, sample),
            6 => {
                let factor = self.pick(&[2, 2, 3, 4, 5, 7]);
                self.scale(a, factor)
            }
            7 => {
                let last = self.number(a.ty, sample.wrapping_mul(2));
                self.binary(Sub, &last, a)
            }
            8 => match self.one_in(3) {
                true => self.compute(Arith::Unary(UnaryOp::Not), &[a], a.ty),
                false => self.negate(a),
            },
            9..=11 => self.clamp(a, sample),
            12..=14 => self.divide(a),
            15 | 16 => {
                let low = (1 << self.rng.u8(1..8)) - 1;
                let (op, mask) = self.pick(&[(And, low), (And, low), (And, !low), (Or, low), (Xor, low)]);
                self.with_number(op, a, mask)
            }
            17 | 18 => {
                let op = ShiftOp::right(self.sign());
                let count = self.pick(&[1, 1, 2, 2, 3, 4, 5, 28]);
                self.shift(op, a, count)
            }
            19 if self.has(Feature::Floats) => self.resample(a),
            _ => self.change_width(a),
        }
    }

    /// Scales an index in floating point, as a kernel that resizes an image does.
    fn resample(&mut self, a: &Index) -> Index {
        let narrow = self.resize(Sign::Signed, a, Type::I32);
        let factor = self.pick(&[0.25f32, 0.5, 0.75, 1.0, 1.5, 0.3]);
        let operand = self.fresh(Shape::Scalar(Type::I32));
        emit!(self, "mov.32b {operand}, {narrow};");
        emit!(self, "i2f.f.s32 {operand}, {operand};");
        emit!(self, "fmad.f {operand}, {operand}, {factor:?}, 0.5;");
        emit!(self, "f2i.s32.f {operand}, {operand};");
        let scaled = |&bits: &u64| u64::from((bits as i32 as f32).mul_add(factor, 0.5) as i32 as u32);
        Index { operand, ty: Type::I32, values: narrow.values.iter().map(scaled).collect() }
    }

    /// Moves an index so that it passes an end of the 32-bit numbers at `sample`.
    fn wrap(&mut self, a: &Index, sample: i64) -> Index {
        let end: i64 = self.pick(&[0, 1 << 31, 1 << 32]);
        let moved = self.add_number(a, end.wrapping_sub(sample));
        match self.rng.u8(..4) {
            // A remainder of the wide value keeps both sides in one array, and shows a missed wrap.
            0 | 1 => {
                let narrow = self.resize(Sign::Unsigned, &moved, Type::I32);
                let sign = self.sign();
                let wide = self.resize(sign, &narrow, Type::I64);
                let divisor = self.pick(&[97, 251, 640]);
                self.with_number(SRem, &wide, divisor)
            }
            _ => moved,
        }
    }

    fn clamp(&mut self, a: &Index, sample: i64) -> Index {
        let bound = self.number(a.ty, sample);
        let (op, condition) = self.pick(&[
            (SMin, Condition::SLt),
            (SMin, Condition::SLe),
            (UMin, Condition::ULt),
            (SMax, Condition::SGt),
            (UMax, Condition::UGe),
        ]);
        let clamped =
            if self.one_in(4) { self.select(condition, a, &bound) } else { self.binary(op, a, &bound) };
        if op == SMin && self.rng.bool() { self.with_literal(SMax, &clamped, 0) } else { clamped }
    }

    fn divide(&mut self, a: &Index) -> Index {
        let divisor = self.pick(&[2, 3, 7, 8, 10, 16, 24, 33, 40, 64, 100, 640]);
        let (quotient, remainder) = self.pick(&[(UDiv, URem), (SDiv, SRem)]);
        let number = self.number(a.ty, divisor);
        match self.rng.u8(..6) {
            0 | 1 => self.binary(remainder, a, &number),
            2 => self.binary(quotient, a, &number),
            3 => {
                let row = self.binary(quotient, a, &number);
                let start = self.binary(Mul, &row, &number);
                self.binary(Sub, a, &start)
            }
            choice => {
                let row = self.binary(quotient, a, &number);
                let column = self.binary(remainder, a, &number);
                let (row, column) = if choice == 4 { (row, column) } else { (column, row) };
                let pitch = self.pitch_for(&column);
                self.row_major(&row, pitch, &column)
            }
        }
    }

    fn change_width(&mut self, a: &Index) -> Index {
        let sign = self.sign();
        match (a.ty, self.rng.u8(..4)) {
            (Type::I32, 0) => {
                let narrow = self.pick(&[Type::I8, Type::I16]);
                let narrow = self.resize(sign, a, narrow);
                self.resize(sign, &narrow, Type::I32)
            }
            (Type::I32, _) => self.resize(sign, a, Type::I64),
            // LLVM extends the low half of a 64-bit number in place.
            (_, 0) => self.with_literal(And, a, u32::MAX.into()),
            (_, 1) => {
                let raised = self.shift(ShiftOp::Left, a, 32);
                self.shift(ShiftOp::RightSigned, &raised, 32)
            }
            _ => self.resize(sign, a, Type::I32),
        }
    }
}
