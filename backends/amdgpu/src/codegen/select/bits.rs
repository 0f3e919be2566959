//! Shifts, fields and changes of width.
//!
//! The IR reads six bits of a shift count or a field width, and a 32-bit instruction only five.

use pisac_ir::eval::evaluate;
use pisac_ir::{Arith, BinaryOp, Condition, Direction, ShiftOp, Sign, Type, Value};
use smallvec::SmallVec;

use super::bytes::Byte;
use super::{Selector, Words, constant, low};
use crate::codegen::mir::Word;
use crate::isa::Opcode::*;

/// How a shift fills the bits above its result.
pub fn shift_sign(op: ShiftOp) -> Option<Sign> {
    match op {
        ShiftOp::Left => None,
        ShiftOp::Right => Some(Sign::Unsigned),
        ShiftOp::RightSigned => Some(Sign::Signed),
    }
}

impl Selector<'_> {
    /// Shifts by the low five bits of `count`.
    pub(super) fn shift_word(&mut self, op: ShiftOp, a: Word, count: Word) -> Word {
        let (scalar, vector) = match op {
            ShiftOp::Left => (s_lshl_b32, v_lshlrev_b32),
            ShiftOp::Right => (s_lshr_b32, v_lshrrev_b32),
            ShiftOp::RightSigned => (s_ashr_i32, v_ashrrev_i32),
        };
        match (a.as_const(), count.as_const().map(|count| count % 32)) {
            (Some(a), Some(count)) => {
                Word::constant(
                    evaluate(Arith::Shift(op), &[a.into(), count.into()], Type::I32, Type::I32) as u32
                )
            }
            (Some(0), _) | (_, Some(0)) => a,
            _ if a.is_vector() || count.is_vector() => self.alu(vector, [count, a]),
            _ => self.alu(scalar, [a, count]),
        }
    }

    pub(super) fn shift_by(&mut self, op: ShiftOp, a: Word, count: u32) -> Word {
        self.shift_word(op, a, Word::constant(count))
    }

    /// The word for an instruction that reads only the bits of `value` under `mask`.
    pub(super) fn under_mask(&self, value: Value, mask: u64) -> Word {
        match self.func.as_arith(value) {
            Some((Arith::Binary(BinaryOp::And), &[inner, kept]))
                if self.func.as_const(kept).is_some_and(|kept| kept & mask == mask) =>
            {
                self.word(inner)
            }
            _ => self.word(value),
        }
    }

    /// A count whose low five bits say all.
    pub(super) fn short_count(&self, count: Value) -> Option<Word> {
        (self.known.get(self.func, count).zeros & 32 != 0).then(|| self.under_mask(count, 31))
    }

    pub(super) fn shift(&mut self, op: ShiftOp, a: Value, count: Value, result: Value) -> Word {
        let sign = shift_sign(op);
        self.extension[result] = sign;
        if let Some(word) = self.fuse_shift(op, a, count) {
            return word;
        }
        let word = match sign {
            Some(sign) => self.widened(a, sign),
            None => self.word(a),
        };
        if let Some(count) = self.short_count(count) {
            return self.shift_word(op, word, count);
        }
        let high = self.high_word(word, sign.unwrap_or(Sign::Unsigned));
        self.shift_pair(op, [word, high], self.word(count))[0]
    }

    fn fuse_shift(&mut self, op: ShiftOp, a: Value, count: Value) -> Option<Word> {
        let bits = self.func.ty(a).bits();
        if let Some((Arith::Binary(BinaryOp::Add), &[x, y])) = self.absorbable(a) {
            let sources = [self.word(x), self.word(y), self.short_count(count)?];
            let fuses = op == ShiftOp::Left && !self.is_scalar(a) && self.fits_bus(sources);
            return fuses.then(|| self.alu(v_add_lshl_u32, sources));
        }
        let (word, offset, width) = self.shifted_field(a, count, bits)?;
        let sign = shift_sign(op).filter(|_| width < bits - offset || bits < 32)?;
        Some(self.field(sign, word[0], offset, width))
    }

    /// The source, offset and width of the field that a right shift by a constant gives.
    pub(super) fn shifted_field(&self, a: Value, count: Value, bits: u32) -> Option<(Words, u32, u32)> {
        let right = self.func.as_const(count).filter(|&count| count < bits.into())? as u32;
        let (source, left) = match self.func.as_arith(a) {
            Some((Arith::Shift(ShiftOp::Left), &[source, left])) => self
                .func
                .as_const(left)
                .filter(|&left| left <= right.into())
                .map_or((a, 0), |left| (source, left)),
            _ => (a, 0),
        };
        Some((self.words(source), right - left as u32, bits - right))
    }

    /// The field that the right shift with these operands leaves under `mask`.
    pub(super) fn masked_field(&mut self, shift: &[Value], mask: Word) -> Option<Word> {
        let width = mask.as_const()?.checked_add(1).filter(|size| size.is_power_of_two())?.ilog2();
        let (word, offset) = (self.word(shift[0]), self.short_count(shift[1])?);
        (word.is_vector() || offset.is_vector() || offset.as_const().is_some())
            .then(|| self.variable_field(Sign::Unsigned, word, offset, Word::constant(width)))
    }

    pub(super) fn field(&mut self, sign: Sign, word: Word, offset: u32, width: u32) -> Word {
        match (sign, offset, width) {
            (_, _, 0) => Word::ZERO,
            _ if offset + width >= 32 => self.shift_by(ShiftOp::right(sign), word, offset),
            _ if word.as_const().is_some() => {
                let top = self.shift_by(ShiftOp::Left, word, 32 - offset - width);
                self.shift_by(ShiftOp::right(sign), top, 32 - width)
            }
            (Sign::Unsigned, 0, _) => self.apply_constant(BinaryOp::And, word, (1 << width) - 1),
            (Sign::Signed, 0, 8) if !word.is_vector() => self.alu(s_sext_i32_i8, [word]),
            (Sign::Signed, 0, 16) if !word.is_vector() => self.alu(s_sext_i32_i16, [word]),
            _ => self.variable_field(sign, word, Word::constant(offset), Word::constant(width)),
        }
    }

    /// Reads five bits each of `offset` and `width`.
    pub(super) fn variable_field(&mut self, sign: Sign, word: Word, offset: Word, width: Word) -> Word {
        let (scalar, vector) = match sign {
            Sign::Signed => (s_bfe_i32, v_bfe_i32),
            Sign::Unsigned => (s_bfe_u32, v_bfe_u32),
        };
        if [word, offset, width].iter().any(|word| word.is_vector()) {
            return self.alu(vector, [word, offset, width]);
        }
        let width = self.apply_constant(BinaryOp::And, width, 31);
        let control = self.pack_halves(offset, width);
        self.alu(scalar, [word, control])
    }

    /// `if_whole` where bit 5 of `width` is set, and `otherwise` elsewhere.
    fn unless_whole(
        &mut self,
        width: Value,
        otherwise: Word,
        if_whole: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        if self.short_count(width).is_some() {
            return otherwise;
        }
        let (if_whole, bit) = (if_whole(self), self.apply_constant(BinaryOp::And, self.word(width), 32));
        self.choose(Condition::Eq, [bit, Word::ZERO], [otherwise, if_whole])
    }

    pub(super) fn bit_extract(&mut self, sign: Sign, args: &[Value]) -> Word {
        let (word, width, offset) = (self.word(args[0]), self.word(args[1]), self.under_mask(args[2], 31));
        if let Some((offset, width)) = offset.as_const().zip(width.as_const()) {
            return self.field(sign, word, offset % 32, width % 64);
        }
        let short = self.variable_field(sign, word, offset, width);
        self.unless_whole(args[1], short, |selector| selector.shift_word(ShiftOp::right(sign), word, offset))
    }

    pub(super) fn bit_insert(&mut self, args: &[Value]) -> Word {
        let [base, field, width, offset] = [0, 1, 2, 3].map(|index| self.word(args[index]));
        let mask = match (width.as_const(), offset.as_const()) {
            (Some(width), Some(offset)) => {
                Word::constant((((1u64 << (width % 64)) - 1) as u32) << (offset % 32))
            }
            _ => {
                let short = self.either(s_bfm_b32, v_bfm_b32, [width, offset]);
                self.unless_whole(args[2], short, |selector| {
                    selector.shift_word(ShiftOp::Left, Word::ONES, offset)
                })
            }
        };
        let field = self.shift_word(ShiftOp::Left, field, offset);
        self.bit_select([mask, field, base])
    }

    /// The bits of `ones` where `mask` is set, and those of `zeros` elsewhere.
    pub(super) fn bit_select(&mut self, sources @ [mask, ones, zeros]: [Word; 3]) -> Word {
        if sources.iter().any(|word| word.is_vector()) {
            return self.alu(v_bfi_b32, sources);
        }
        let taken = self.apply(BinaryOp::And, ones, mask);
        let rest = self.alu(s_and_not1_b32, [zeros, mask]);
        self.apply(BinaryOp::Or, taken, rest)
    }

    pub(super) fn funnel(&mut self, direction: Direction, args: &[Value]) -> Word {
        let (high, low, count) = (self.word(args[0]), self.word(args[1]), self.under_mask(args[2], 31));
        let is_vector = [high, low, count].iter().any(|word| word.is_vector());
        match (direction, count.as_const().map(|count| count % 32)) {
            (Direction::Left, Some(0)) => high,
            (Direction::Left, Some(count)) if is_vector => {
                self.alu(v_alignbit_b32, [high, low, Word::constant(32 - count)])
            }
            (Direction::Right, _) if is_vector => self.alu(v_alignbit_b32, [high, low, count]),
            _ => {
                let count = self.apply_constant(BinaryOp::And, count, 31);
                match direction {
                    Direction::Left => self.shift_pair(ShiftOp::Left, [low, high], count)[1],
                    Direction::Right => self.shift_pair(ShiftOp::Right, [low, high], count)[0],
                }
            }
        }
    }

    /// The word of an `i8`, `i16` or `i32`, filled as `sign` says.
    pub(super) fn widened(&mut self, value: Value, sign: Sign) -> Word {
        let bits = self.func.ty(value).bits();
        match self.extension[value] {
            Some(filled) if filled == sign || self.fits(value, Sign::Unsigned, bits - 1) => self.word(value),
            _ => self.field(sign, self.word(value), 0, bits),
        }
    }

    /// What extends `word` to 64 bits.
    pub(super) fn high_word(&mut self, word: Word, sign: Sign) -> Word {
        match sign {
            Sign::Signed => self.shift_by(ShiftOp::RightSigned, word, 31),
            Sign::Unsigned => Word::ZERO,
        }
    }

    pub(super) fn extend(&mut self, sign: Sign, a: Value, result: Value) -> Words {
        let (from, to) = (self.func.ty(a), self.func.ty(result));
        self.extension[result] = Some(sign);
        if from == Type::Pred {
            let truth = if sign == Sign::Signed { Word::ONES } else { Word::constant(1) };
            let word = self.select(a, low(truth), constant(0), Type::I32)[0];
            return if to < Type::I64 {
                low(word)
            } else {
                [word, if sign == Sign::Signed { word } else { Word::ZERO }]
            };
        }
        let source = match self.func.as_arith(a) {
            Some((Arith::Truncate, &[source])) => Some(source),
            _ => None,
        };
        if let Some(source) = source.filter(|&source| {
            (sign, to, self.func.ty(source)) == (Sign::Signed, Type::I64, Type::I64) && self.is_scalar(source)
        }) {
            return self.wide_field(sign, self.words(source), 0, from.bits());
        }
        let upper_bytes =
            (from < Type::I32).then(|| self.field_of(a)).flatten().filter(|first| first.index > 0);
        let part = upper_bytes.map(|first| (first.word, 8 * first.index));
        let word = match part.or_else(|| self.part_of_word(source?)) {
            Some((whole, offset)) if offset + from.bits() <= 32 => {
                self.field(sign, whole, offset, from.bits())
            }
            _ => self.widened(a, sign),
        };
        if to < Type::I64 {
            return low(word);
        }
        let sign = if self.fits(a, Sign::Unsigned, from.bits() - 1) { Sign::Unsigned } else { sign };
        [word, self.high_word(word, sign)]
    }

    /// The word that `value` is shifted down from, and by how much.
    fn part_of_word(&self, value: Value) -> Option<(Word, u32)> {
        match self.func.as_arith(value)? {
            (Arith::Shift(ShiftOp::Right | ShiftOp::RightSigned), &[whole, count])
                if self.func.ty(whole) == Type::I32 =>
            {
                Some((self.word(whole), self.func.as_const(count).filter(|&count| count < 32)? as u32))
            }
            _ => None,
        }
    }

    pub(super) fn truncate(&mut self, a: Value, result: Value) -> Word {
        let (from, bits) = (self.func.ty(a), self.func.ty(result).bits());
        if from >= Type::I32 {
            self.extension[result] =
                [Sign::Unsigned, Sign::Signed].into_iter().find(|&sign| self.fits(a, sign, bits));
        }
        self.word(a)
    }

    pub(super) fn high(&mut self, a: Value, result: Value) -> Word {
        let (words, bits) = (self.words(a), self.func.ty(result).bits());
        self.extension[result] = Some(Sign::Unsigned);
        if bits == 32 { words[1] } else { self.field(Sign::Unsigned, words[0], bits, bits) }
    }

    /// The low halves of two scalar words, as one.
    fn pack_halves(&mut self, low: Word, high: Word) -> Word {
        match low.as_const().zip(high.as_const()) {
            Some((low, high)) => Word::constant(low & 0xffff | high << 16),
            None => self.alu(s_pack_ll_b32_b16, [low, high]),
        }
    }

    pub(super) fn concat(&mut self, lower: Value, upper: Value) -> Words {
        let (a, b, bits) = (self.word(lower), self.word(upper), self.func.ty(lower).bits());
        let is_vector = a.is_vector() || b.is_vector();
        low(match bits {
            32 => return [a, b],
            _ if a == Word::ZERO => self.shift_by(ShiftOp::Left, b, bits),
            _ if b == Word::ZERO => self.widened(lower, Sign::Unsigned),
            _ if is_vector => {
                let halves =
                    [a, b].into_iter().flat_map(|word| (0..bits / 8).map(move |index| Byte { word, index }));
                self.assemble(&halves.collect::<SmallVec<[Byte; 4]>>())
            }
            16 => self.pack_halves(a, b),
            _ => {
                let (a, b) = (self.widened(lower, Sign::Unsigned), self.shift_by(ShiftOp::Left, b, bits));
                self.apply(BinaryOp::Or, a, b)
            }
        })
    }
}
