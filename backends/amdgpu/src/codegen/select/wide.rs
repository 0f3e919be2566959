//! 64-bit integers, as pairs of words. What is known of the upper word often saves its work.

use pisac_ir::analysis::User;
use pisac_ir::{Arith, BinaryOp, ShiftOp, Sign, UnaryOp, Value};

use super::bits::shift_sign;
use super::{Selector, Words, constant};
use crate::codegen::mir::Word;
use crate::isa::Modifiers;
use crate::isa::Opcode::*;

fn any_vector(pairs: &[Words]) -> bool {
    pairs.as_flattened().iter().any(|word| word.is_vector())
}

/// Whether a 64-bit operand needs no move to put its words side by side.
fn is_whole([low, high]: Words) -> bool {
    match (low.as_const(), high.as_const()) {
        (Some(low), Some(high)) => {
            low >> 31 == 0 && high == 0 || (low as i32) >= -16 && low >> 31 == 1 && high == u32::MAX
        }
        _ => low.file() == high.file(),
    }
}

fn upper_product(extension: Option<Sign>) -> BinaryOp {
    if extension == Some(Sign::Signed) { BinaryOp::SMulHigh } else { BinaryOp::UMulHigh }
}

impl Selector<'_> {
    /// The words of `value`, with a constant for an upper word that is known to be zero.
    pub(super) fn sparse_words(&self, value: Value) -> Words {
        if self.fits(value, Sign::Unsigned, 32) { [self.word(value), Word::ZERO] } else { self.words(value) }
    }

    /// How both values extend their low words, if they do so alike.
    pub(super) fn common_extension(&self, a: Value, b: Value) -> Option<Sign> {
        self.known.get(self.func, a).common_extension(self.known.get(self.func, b))
    }

    pub(super) fn wide_unary(&mut self, op: UnaryOp, a: Value) -> Option<Words> {
        let words = self.words(a);
        Some(match op {
            UnaryOp::Neg => self.add_pairs(BinaryOp::Sub, constant(0), words),
            UnaryOp::Not => self.combine_pairs(BinaryOp::Xor, words, constant(u64::MAX)),
            _ => return None,
        })
    }

    pub(super) fn wide_binary(&mut self, op: BinaryOp, a: Value, b: Value, result: Value) -> Option<Words> {
        use BinaryOp::*;
        if matches!(op, Or | Xor | Add)
            && let Some(words) = self.wide_funnel(a, b).or_else(|| self.wide_funnel(b, a))
        {
            return Some(words);
        }
        if op == Add
            && let Some(sum) = self.fuse_sum(a, b).or_else(|| self.fuse_sum(b, a))
        {
            return Some(sum);
        }
        Some(match op {
            Add | Sub | Mul if self.fits(result, Sign::Unsigned, 32) => {
                [self.apply(op, self.word(a), self.word(b)), Word::ZERO]
            }
            Add | Sub => self.add_pairs(op, self.words(a), self.words(b)),
            Mul if self.is_carried_past_overlap(result) && any_vector(&[self.words(a), self.words(b)]) => {
                let (extension, [a, b]) = (self.common_extension(a, b), [a, b].map(|x| self.sparse_words(x)));
                let high = self.apply(upper_product(extension), a[0], b[0]);
                let high = self.add_cross_products(extension, high, a, b);
                [self.apply(Mul, a[0], b[0]), high]
            }
            Mul => self.multiply_add(
                self.common_extension(a, b),
                [a, b].map(|x| self.sparse_words(x)),
                constant(0),
            ),
            And | Or | Xor => self.combine_pairs(op, self.sparse_words(a), self.sparse_words(b)),
            _ => return None,
        })
    }

    /// Joins a left and a right shift whose constant counts add up to 64, as those of a rotation do.
    fn wide_funnel(&mut self, left: Value, right: Value) -> Option<Words> {
        let (Arith::Shift(ShiftOp::Left), &[upper, up]) = self.func.as_arith(left)? else { return None };
        let (Arith::Shift(ShiftOp::Right), &[lower, down]) = self.func.as_arith(right)? else { return None };
        let count = self.func.as_const(down).filter(|count| (1..64).contains(count))?;
        let pairs = [self.words(lower), self.words(upper)];
        if self.func.as_const(up)? != 64 - count || !any_vector(&pairs) {
            return None;
        }
        let words = &pairs.as_flattened()[count as usize / 32..];
        Some([0, 1].map(|half| match count as u32 % 32 {
            0 => words[half],
            count => self.alu(v_alignbit_b32, [words[half + 1], words[half], Word::constant(count)]),
        }))
    }

    /// `product + addend` as a multiply-add, where `product` is a multiplication or a shift.
    fn fuse_sum(&mut self, product: Value, addend: Value) -> Option<Words> {
        let addend = self.words(addend);
        let loop_of = |block| self.flow.loops.innermost(block);
        if !any_vector(&[self.words(product), addend])
            || loop_of(self.uses.block_of(product)?) != loop_of(self.block)
        {
            return None;
        }
        let (op, &[a, b]) = self.func.as_arith(product)? else { return None };
        match op {
            Arith::Binary(BinaryOp::Mul) => {
                let extension = self.common_extension(a, b);
                let fuses =
                    extension.is_some() || (self.absorbable(product).is_some() && !self.is_scalar(product));
                fuses.then(|| {
                    self.multiply_add(extension, [a, b].map(|factor| self.sparse_words(factor)), addend)
                })
            }
            Arith::Shift(ShiftOp::Left) => {
                let count = self.func.as_const(b).filter(|&count| count < 31)?;
                match self.common_extension(a, a) {
                    sign @ Some(_) => {
                        Some(self.multiply_add(sign, [self.words(a), constant(1 << count)], addend))
                    }
                    None if count <= 4 && v_lshl_add_u64.exists_on(self.cpu) => {
                        let sources = [self.words(a), constant(count), addend];
                        Some(self.alu_wide(v_lshl_add_u64, &sources.map(Into::into)))
                    }
                    None => None,
                }
            }
            _ => None,
        }
    }

    /// `extension` says that both factors extend their low words, and how.
    pub(super) fn multiply_add(
        &mut self,
        extension: Option<Sign>,
        [a, b]: [Words; 2],
        addend: Words,
    ) -> Words {
        let is_signed = extension == Some(Sign::Signed);
        let is_vector = any_vector(&[a, b, addend]);
        if extension.is_none() && !is_vector && s_mul_u64.exists_on(self.cpu) {
            let product = self.alu_wide(s_mul_u64, &[a.into(), b.into()]);
            return self.add_pairs(BinaryOp::Add, product, addend);
        }
        let [low, high] = if is_vector {
            let op = if is_signed { v_mad_i64_i32 } else { v_mad_u64_u32 };
            self.alu_wide(op, &[a[0].into(), b[0].into(), addend.into()])
        } else {
            let product = [BinaryOp::Mul, upper_product(extension)].map(|op| self.apply(op, a[0], b[0]));
            self.add_pairs(BinaryOp::Add, product, addend)
        };
        [low, self.add_cross_products(extension, high, a, b)]
    }

    fn add_cross_products(&mut self, extension: Option<Sign>, high: Word, a: Words, b: Words) -> Word {
        if extension.is_some() {
            return high;
        }
        let [x, y] = [(a[0], b[1]), (a[1], b[0])].map(|(x, y)| self.apply(BinaryOp::Mul, x, y));
        if high.is_vector() && x != Word::ZERO && y != Word::ZERO {
            return self.alu(v_add3_u32, [high, x, y]);
        }
        [x, y].into_iter().fold(high, |sum, cross| self.apply(BinaryOp::Add, sum, cross))
    }

    /// Whether `value` is likely to replace an operand in its registers, which the result of a 64-bit
    /// multiply-add cannot do on this processor.
    pub(super) fn is_carried_past_overlap(&self, value: Value) -> bool {
        v_mad_u64_u32.clobbers_early(self.cpu)
            && self.flow.loops.depth(self.block) > 0
            && self.uses.users(value).iter().any(|user| matches!(user, User::Edge(..)))
    }

    /// `op` is `Add` or `Sub`.
    pub(super) fn add_pairs(&mut self, op: BinaryOp, a: Words, b: Words) -> Words {
        let adds = op == BinaryOp::Add;
        if b[0] == Word::ZERO || adds && a[0] == Word::ZERO {
            return [0, 1].map(|half| self.apply(op, a[half], b[half]));
        }
        let is_vector = any_vector(&[a, b]);
        let (whole, first, second) = match (is_vector, adds) {
            (true, true) => (v_add_nc_u64, v_add_co_u32, v_add_co_ci_u32),
            (true, false) => (v_sub_nc_u64, v_sub_co_u32, v_sub_co_ci_u32),
            (false, true) => (s_add_nc_u64, s_add_u32, s_addc_u32),
            (false, false) => (s_sub_nc_u64, s_sub_u32, s_subb_u32),
        };
        if whole.exists_on(self.cpu) && is_whole(a) && is_whole(b) {
            self.alu_wide(whole, &[a.into(), b.into()])
        } else if is_vector && adds && v_lshl_add_u64.exists_on(self.cpu) && is_whole(a) && is_whole(b) {
            self.alu_wide(v_lshl_add_u64, &[a.into(), Word::ZERO.into(), b.into()])
        } else if is_vector {
            let carry = self.new_mask();
            let low = self.alu_with_carry(first, &[a[0].into(), b[0].into()], Modifiers::default(), carry)[0];
            [low, self.alu_wide(second, &[a[1].into(), b[1].into(), carry.into()])[0]]
        } else {
            [self.alu(first, [a[0], b[0]]), self.alu(second, [a[1], b[1]])]
        }
    }

    /// `op` is bitwise.
    fn combine_pairs(&mut self, op: BinaryOp, a: Words, b: Words) -> Words {
        let is_trivial = |word: &Word| *word == Word::ZERO || *word == Word::ONES && op != BinaryOp::Xor;
        if any_vector(&[a, b]) || !is_whole(a) || !is_whole(b) || a.iter().chain(&b).any(is_trivial) {
            return [0, 1].map(|half| self.apply(op, a[half], b[half]));
        }
        let opcode = match op {
            BinaryOp::And => s_and_b64,
            BinaryOp::Or => s_or_b64,
            _ => s_xor_b64,
        };
        self.alu_wide(opcode, &[a.into(), b.into()])
    }

    pub(super) fn wide_shift(&mut self, op: ShiftOp, a: Value, count: Value, result: Value) -> Words {
        let sign = shift_sign(op);
        if let Some((sign, (source, offset, width))) = sign.zip(self.shifted_field(a, count, 64))
            && offset + width < 64
            && !any_vector(&[source])
        {
            return self.wide_field(sign, source, offset, width);
        }
        let [low, high] = self.words(a);
        if let Some(count) = self.short_count(count)
            && self.fits(if op == ShiftOp::Left { result } else { a }, Sign::Unsigned, 32)
        {
            return [
                self.shift_word(if op == ShiftOp::Left { op } else { ShiftOp::Right }, low, count),
                Word::ZERO,
            ];
        }
        match (self.func.as_const(count).map(|count| count as u32 % 64), sign) {
            (Some(count @ 32..), None) => [Word::ZERO, self.shift_by(op, low, count)],
            (Some(count @ 32..), Some(sign)) => [self.shift_by(op, high, count), self.high_word(high, sign)],
            // Two shifts of one word cost no more than building a pair and shifting that.
            (Some(count @ 1..), None) if high == Word::ZERO && low.is_vector() => {
                [self.shift_by(op, low, count), self.shift_by(ShiftOp::Right, low, 32 - count)]
            }
            _ => self.shift_pair(op, [low, high], self.under_mask(count, 63)),
        }
    }

    /// A field of a scalar pair.
    pub(super) fn wide_field(&mut self, sign: Sign, pair: Words, offset: u32, width: u32) -> Words {
        let op = if sign == Sign::Signed { s_bfe_i64 } else { s_bfe_u64 };
        self.alu_wide(op, &[pair.into(), Word::constant(width << 16 | offset).into()])
    }

    /// Shifts by the low six bits of `count`.
    pub(super) fn shift_pair(&mut self, op: ShiftOp, pair: Words, count: Word) -> Words {
        let (scalar, vector) = match op {
            ShiftOp::Left => (s_lshl_b64, v_lshlrev_b64),
            ShiftOp::Right => (s_lshr_b64, v_lshrrev_b64),
            ShiftOp::RightSigned => (s_ashr_i64, v_ashrrev_i64),
        };
        if any_vector(&[pair]) || count.is_vector() {
            self.alu_wide(vector, &[count.into(), pair.into()])
        } else {
            self.alu_wide(scalar, &[pair.into(), count.into()])
        }
    }
}
