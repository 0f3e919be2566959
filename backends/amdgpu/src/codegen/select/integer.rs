//! Integer arithmetic on one word.

use pisac_ir::analysis::User;
use pisac_ir::eval::evaluate;
use pisac_ir::{Arith, BinaryOp, ShiftOp, Sign, Type, UnaryOp, Value};

use super::{Selector, constant};
use crate::codegen::mir::{File, Word};
use crate::isa::Modifiers;
use crate::isa::Opcode::{self, *};

/// The scalar and the vector instruction for an operation on `i32`.
pub fn opcodes(op: BinaryOp) -> Option<(Opcode, Opcode)> {
    Some(match op {
        BinaryOp::Add => (s_add_i32, v_add_nc_u32),
        BinaryOp::Sub => (s_sub_i32, v_sub_nc_u32),
        BinaryOp::Mul => (s_mul_i32, v_mul_lo_u32),
        BinaryOp::SMulHigh => (s_mul_hi_i32, v_mul_hi_i32),
        BinaryOp::UMulHigh => (s_mul_hi_u32, v_mul_hi_u32),
        BinaryOp::SMin => (s_min_i32, v_min_i32),
        BinaryOp::UMin => (s_min_u32, v_min_u32),
        BinaryOp::SMax => (s_max_i32, v_max_i32),
        BinaryOp::UMax => (s_max_u32, v_max_u32),
        BinaryOp::And => (s_and_b32, v_and_b32),
        BinaryOp::Or => (s_or_b32, v_or_b32),
        BinaryOp::Xor => (s_xor_b32, v_xor_b32),
        _ => return None,
    })
}

/// The instruction for an operation on both halves of a word, and whether it saturates.
pub fn packed_opcode(op: BinaryOp) -> Option<(Opcode, bool)> {
    Some(match op {
        BinaryOp::Add => (v_pk_add_u16, false),
        BinaryOp::Sub => (v_pk_sub_u16, false),
        BinaryOp::Mul => (v_pk_mul_lo_u16, false),
        BinaryOp::SAddSat => (v_pk_add_i16, true),
        BinaryOp::SSubSat => (v_pk_sub_i16, true),
        BinaryOp::SMin => (v_pk_min_i16, false),
        BinaryOp::UMin => (v_pk_min_u16, false),
        BinaryOp::SMax => (v_pk_max_i16, false),
        BinaryOp::UMax => (v_pk_max_u16, false),
        _ => return None,
    })
}

/// A factor in terms of powers of two, by their exponents.
#[derive(Clone, Copy)]
enum Shifts {
    Sum(u32, u32),
    LessOne(u32),
}

impl Shifts {
    fn of(factor: u32) -> Option<Self> {
        if factor.count_ones() == 2 {
            Some(Self::Sum(factor.ilog2(), factor.trailing_zeros()))
        } else {
            factor.wrapping_add(1).is_power_of_two().then(|| Self::LessOne(factor.count_ones()))
        }
    }
}

impl Selector<'_> {
    /// The scalar instruction if no source is a VGPR, and otherwise the vector one.
    pub(super) fn either<const N: usize>(
        &mut self,
        scalar: Opcode,
        vector: Opcode,
        sources: [Word; N],
    ) -> Word {
        self.alu(if sources.iter().any(|word| word.is_vector()) { vector } else { scalar }, sources)
    }

    /// One of the operations of [`opcodes`], on whole words.
    pub(super) fn apply(&mut self, op: BinaryOp, a: Word, b: Word) -> Word {
        use BinaryOp::*;
        let (a, b) = if op.is_commutative() && a.as_const().is_some() { (b, a) } else { (a, b) };
        match (op, a.as_const(), b.as_const()) {
            (_, Some(a), Some(b)) => {
                Word::constant(evaluate(Arith::Binary(op), &[a.into(), b.into()], Type::I32, Type::I32) as u32)
            }
            (Add | Sub | Or | Xor, _, Some(0)) | (And, _, Some(u32::MAX)) | (Mul, _, Some(1)) => a,
            (And | Mul | UMulHigh | SMulHigh, _, Some(0)) | (Or, _, Some(u32::MAX)) => b,
            _ => {
                let (scalar, vector) = opcodes(op).expect("an operation with instructions");
                self.either(scalar, vector, [a, b])
            }
        }
    }

    pub(super) fn apply_constant(&mut self, op: BinaryOp, a: Word, b: u32) -> Word {
        self.apply(op, a, Word::constant(b))
    }

    pub(super) fn unary(&mut self, op: UnaryOp, a: Value) -> Word {
        let word = self.word(a);
        match op {
            UnaryOp::Neg => self.apply(BinaryOp::Sub, Word::ZERO, word),
            UnaryOp::Not => self.either(s_not_b32, v_not_b32, [word]),
            UnaryOp::Abs => {
                let word = self.widened(a, Sign::Signed);
                if !word.is_vector() {
                    return self.alu(s_abs_i32, [word]);
                }
                let negated = self.apply(BinaryOp::Sub, Word::ZERO, word);
                self.apply(BinaryOp::SMax, word, negated)
            }
            UnaryOp::CountOnes if word.is_vector() => self.alu(v_bcnt_u32_b32, [word, Word::ZERO]),
            UnaryOp::CountOnes => self.alu(s_bcnt1_i32_b32, [word]),
            UnaryOp::FirstBitHigh => self.either(s_clz_i32_u32, v_clz_i32_u32, [word]),
            UnaryOp::FirstBitLow => self.either(s_ctz_i32_b32, v_ctz_i32_b32, [word]),
            UnaryOp::ReverseBits => self.either(s_brev_b32, v_bfrev_b32, [word]),
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: Value, b: Value, result: Value) -> Option<Word> {
        use BinaryOp::*;
        let ty = self.func.ty(result);
        let is_vector = !self.is_scalar(a) || !self.is_scalar(b);
        // A sum of three saves one instruction, but so may the inner sum alone, if it is left to.
        let is_sum = matches!(self.func.as_arith(a), Some((Arith::Binary(Add), _)));
        for (inner, other) in if is_sum { [(b, a), (a, b)] } else { [(a, b), (b, a)] } {
            let fused = match ty {
                Type::I32 if !is_vector => self.fuse_scalar(op, inner, other),
                Type::I32 => self.fuse_vector(op, inner, other, result),
                _ => None,
            };
            if fused.is_some() {
                return fused;
            }
        }
        if is_vector && let Some(half) = self.half_of_product(op, a, b, result) {
            return Some(half);
        }
        let sign = match op {
            SAddSat | SSubSat => return Some(self.saturating(op, a, b)),
            Mul if is_vector => return Some(self.vector_product(a, b)),
            SMin | SMax => Some(Sign::Signed),
            UMin | UMax => Some(Sign::Unsigned),
            _ => None,
        };
        opcodes(op)?;
        self.extension[result] = sign;
        let [a, b] = [a, b].map(|value| match sign {
            Some(sign) => self.widened(value, sign),
            None => self.word(value),
        });
        Some(self.apply(op, a, b))
    }

    /// The general multiplication runs at a quarter of the rate, so two other instructions are faster.
    fn vector_product(&mut self, a: Value, b: Value) -> Word {
        let word = self.word(a);
        match (self.word(b).as_const().and_then(Shifts::of), self.short_product(a, b)) {
            (Some(Shifts::Sum(high, 0)), _) => self.alu(v_lshl_add_u32, [word, Word::constant(high), word]),
            (_, Some((multiply, _))) => self.alu(multiply, [word, self.word(b)]),
            (Some(Shifts::Sum(high, low)), _) => {
                let addend = self.shift_by(ShiftOp::Left, word, low);
                self.alu(v_lshl_add_u32, [word, Word::constant(high), addend])
            }
            (Some(Shifts::LessOne(count)), _) => {
                let shifted = self.shift_by(ShiftOp::Left, word, count);
                self.apply(BinaryOp::Sub, shifted, word)
            }
            (None, None) => self.apply(BinaryOp::Mul, word, self.word(b)),
        }
    }

    /// One instruction makes both words of a product, where the block wants both.
    fn half_of_product(&mut self, op: BinaryOp, a: Value, b: Value, result: Value) -> Option<Word> {
        use BinaryOp::*;
        /// How many users of a factor are searched for the other word.
        const REACH: usize = 16;

        if !matches!(op, Mul | UMulHigh | SMulHigh) || self.func.ty(result) != Type::I32 {
            return None;
        } else if self.word(result) != Word::OFF {
            return Some(self.word(result));
        }
        let (other_op, other) = self.uses.users(a).iter().take(REACH).find_map(|&user| {
            let User::Inst(inst) = user else { return None };
            let &other = self.func[inst].results.first()?;
            let (Arith::Binary(other_op), factors) = self.func.as_arith(other)? else { return None };
            let completes = matches!((op, other_op), (Mul, UMulHigh | SMulHigh) | (UMulHigh | SMulHigh, Mul));
            let is_to_come = self.uses.block_of(other) == Some(self.block) && self.word(other) == Word::OFF;
            (completes && is_to_come && factors == [a, b]).then_some((other_op, other))
        })?;
        let sign = if op == SMulHigh || other_op == SMulHigh { Sign::Signed } else { Sign::Unsigned };
        let [low, high] = self.multiply_add(Some(sign), [self.words(a), self.words(b)], constant(0));
        let (own, others) = if op == Mul { (low, high) } else { (high, low) };
        self.words[other][0] = others;
        Some(own)
    }

    fn saturating(&mut self, op: BinaryOp, a: Value, b: Value) -> Word {
        let opcode = match (op, self.func.ty(a)) {
            (BinaryOp::SAddSat, Type::I16) => v_add_nc_i16,
            (BinaryOp::SAddSat, _) => v_add_nc_i32,
            (_, Type::I16) => v_sub_nc_i16,
            _ => v_sub_nc_i32,
        };
        self.clamped(opcode, true, [self.word(a), self.word(b)])
    }

    pub(super) fn clamped(&mut self, op: Opcode, clamp: bool, sources: [Word; 2]) -> Word {
        self.alu_with(op, &sources.map(Into::into), Modifiers { clamp, ..Modifiers::default() })[0]
    }

    /// The 24-bit multiplication and multiply-add, which run at full rate, if they are exact.
    fn short_product(&self, a: Value, b: Value) -> Option<(Opcode, Opcode)> {
        let both_fit = |sign| self.fits(a, sign, 24) && self.fits(b, sign, 24);
        if self.func.ty(a) < Type::I32 || both_fit(Sign::Unsigned) {
            Some((v_mul_u32_u24, v_mad_u32_u24))
        } else {
            both_fit(Sign::Signed).then_some((v_mul_i32_i24, v_mad_i32_i24))
        }
    }

    /// `inner op other` as one scalar instruction that also does the work of `inner`.
    fn fuse_scalar(&mut self, op: BinaryOp, inner: Value, other: Value) -> Option<Word> {
        let (inner_op, args) = self.absorbable(inner).filter(|(_, args)| self.is_scalar(args[0]))?;
        let (x, other) = (self.word(args[0]), self.word(other));
        Some(match (op, inner_op) {
            (BinaryOp::And, Arith::Unary(UnaryOp::Not)) => self.alu(s_and_not1_b32, [other, x]),
            (BinaryOp::Or, Arith::Unary(UnaryOp::Not)) => self.alu(s_or_not1_b32, [other, x]),
            (BinaryOp::Xor, Arith::Unary(UnaryOp::Not)) => self.alu(s_xnor_b32, [other, x]),
            (BinaryOp::Add, Arith::Shift(ShiftOp::Left)) => {
                let shifts = [s_lshl1_add_u32, s_lshl2_add_u32, s_lshl3_add_u32, s_lshl4_add_u32];
                let count = self.func.as_const(args[1])?.checked_sub(1)?;
                self.alu(*shifts.get(count as usize)?, [x, other])
            }
            (BinaryOp::And, Arith::Shift(ShiftOp::Right)) => self.masked_field(args, other)?,
            _ => return None,
        })
    }

    /// Likewise for a vector instruction.
    fn fuse_vector(&mut self, op: BinaryOp, inner: Value, other: Value, result: Value) -> Option<Word> {
        use BinaryOp::*;
        let (inner_op, args) = self.absorbable(inner)?;
        let other = self.word(other);
        let &[x, y] = args else {
            let is_and_not = (op, inner_op) == (And, Arith::Unary(UnaryOp::Not));
            return is_and_not.then(|| self.alu(v_bfi_b32, [self.word(args[0]), Word::ZERO, other]));
        };
        let second = if matches!(inner_op, Arith::Shift(_)) { self.short_count(y)? } else { self.word(y) };
        let sources = [self.word(x), second, other];
        let opcode = match (op, inner_op) {
            (And, Arith::Shift(ShiftOp::Right)) => return self.masked_field(args, other),
            _ if !self.fits_bus(sources) => return None,
            (Add, Arith::Binary(Mul)) => match self.short_product(x, y) {
                Some((_, multiply_add)) => multiply_add,
                None if v_mad_u32.exists_on(self.cpu) => v_mad_u32,
                None if self.is_carried_past_overlap(result) => return None,
                // The scalar unit multiplies four times as fast.
                None if self.is_scalar(inner) => return None,
                None if second.as_const().and_then(Shifts::of).is_some() => return None,
                None => {
                    let addend = match other.as_const() {
                        Some(bits) if bits as i32 >= -16 => constant(bits as i32 as u64),
                        _ => {
                            let file = other.file().unwrap_or(File::Scalar);
                            [self.in_file(other, file), self.undefined(file)]
                        }
                    };
                    let sources = [sources[0].into(), second.into(), addend.into()];
                    return Some(self.alu_wide(v_mad_u64_u32, &sources)[0]);
                }
            },
            (Add, Arith::Binary(Add)) => v_add3_u32,
            (Add, Arith::Binary(Xor)) => v_xad_u32,
            (Add, Arith::Shift(ShiftOp::Left)) => v_lshl_add_u32,
            (Or, Arith::Binary(Or)) => v_or3_b32,
            (Or, Arith::Binary(And)) => v_and_or_b32,
            (Or, Arith::Shift(ShiftOp::Left)) => v_lshl_or_b32,
            (Xor, Arith::Binary(Xor)) if v_xor3_b32.exists_on(self.cpu) => v_xor3_b32,
            (SMin, Arith::Binary(SMin)) => v_min3_i32,
            (UMin, Arith::Binary(UMin)) => v_min3_u32,
            (SMax, Arith::Binary(SMax)) => v_max3_i32,
            (UMax, Arith::Binary(UMax)) => v_max3_u32,
            (SMin, Arith::Binary(SMax)) if is_range(second, other, Sign::Signed) => v_med3_i32,
            (SMax, Arith::Binary(SMin)) if is_range(other, second, Sign::Signed) => v_med3_i32,
            (UMin, Arith::Binary(UMax)) if is_range(second, other, Sign::Unsigned) => v_med3_u32,
            (UMax, Arith::Binary(UMin)) if is_range(other, second, Sign::Unsigned) => v_med3_u32,
            _ => return None,
        };
        Some(self.alu(opcode, sources))
    }

    pub(super) fn dot4(&mut self, a: Sign, b: Sign, args: &[Value]) -> Option<Word> {
        let opcode = dot4_opcode(a, b, self.cpu)?;
        let signed = u8::from(a == Sign::Signed) | u8::from(b == Sign::Signed) << 1;
        let mods =
            Modifiers { neg: if opcode == v_dot4_i32_iu8 { signed } else { 0 }, ..Modifiers::default() };
        let sources = [args[1], args[2], args[0]].map(|arg| self.word(arg).into());
        Some(self.alu_with(opcode, &sources, mods)[0])
    }
}

pub fn dot4_opcode(a: Sign, b: Sign, cpu: crate::Cpu) -> Option<Opcode> {
    let opcode = match (a, b) {
        (Sign::Unsigned, Sign::Unsigned) => Some(v_dot4_u32_u8),
        _ if v_dot4_i32_iu8.exists_on(cpu) => Some(v_dot4_i32_iu8),
        _ => (a == b).then_some(v_dot4_i32_i8),
    };
    opcode.filter(|opcode| opcode.exists_on(cpu))
}

/// Whether both are constants, in order.
fn is_range(low: Word, high: Word, sign: Sign) -> bool {
    low.as_const().zip(high.as_const()).is_some_and(|(low, high)| match sign {
        Sign::Signed => low as i32 <= high as i32,
        Sign::Unsigned => low <= high,
    })
}
