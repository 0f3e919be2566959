//! Comparisons and selections.
//!
//! A scalar comparison gives SCC, which the next scalar instruction may overwrite. So it is also
//! turned into a mask, and is made again where a branch or a scalar selection needs it.

use pisac_ir::analysis::User;
use pisac_ir::{Arith, BinaryOp, Condition, FloatCondition, Format, Sign, Type, Value};

use super::{Selector, Words, low};
use crate::codegen::mir::{Inst, Mask, Op, Word};
use crate::isa::Opcode::{self, *};

/// The instructions for a condition: scalar, then vector on 16, 32 and 64 bits.
fn integer_opcodes(condition: Condition) -> [Opcode; 4] {
    match condition {
        Condition::Eq => [s_cmp_eq_u32, v_cmp_eq_u16, v_cmp_eq_u32, v_cmp_eq_u64],
        Condition::Ne => [s_cmp_lg_u32, v_cmp_ne_u16, v_cmp_ne_u32, v_cmp_ne_u64],
        Condition::SLt => [s_cmp_lt_i32, v_cmp_lt_i16, v_cmp_lt_i32, v_cmp_lt_i64],
        Condition::SLe => [s_cmp_le_i32, v_cmp_le_i16, v_cmp_le_i32, v_cmp_le_i64],
        Condition::SGt => [s_cmp_gt_i32, v_cmp_gt_i16, v_cmp_gt_i32, v_cmp_gt_i64],
        Condition::SGe => [s_cmp_ge_i32, v_cmp_ge_i16, v_cmp_ge_i32, v_cmp_ge_i64],
        Condition::ULt => [s_cmp_lt_u32, v_cmp_lt_u16, v_cmp_lt_u32, v_cmp_lt_u64],
        Condition::ULe => [s_cmp_le_u32, v_cmp_le_u16, v_cmp_le_u32, v_cmp_le_u64],
        Condition::UGt => [s_cmp_gt_u32, v_cmp_gt_u16, v_cmp_gt_u32, v_cmp_gt_u64],
        Condition::UGe => [s_cmp_ge_u32, v_cmp_ge_u16, v_cmp_ge_u32, v_cmp_ge_u64],
    }
}

/// The vector instructions for a condition or its inverse, on `hf`, `f` and `df`.
fn float_opcodes(condition: FloatCondition, inverse: bool) -> [Opcode; 3] {
    use FloatCondition::*;
    match (condition, inverse) {
        (Eq, false) | (Ne, true) => [v_cmp_eq_f16, v_cmp_eq_f32, v_cmp_eq_f64],
        (Ne, false) | (Eq, true) => [v_cmp_neq_f16, v_cmp_neq_f32, v_cmp_neq_f64],
        (Lt, false) => [v_cmp_lt_f16, v_cmp_lt_f32, v_cmp_lt_f64],
        (Le, false) => [v_cmp_le_f16, v_cmp_le_f32, v_cmp_le_f64],
        (Gt, false) => [v_cmp_gt_f16, v_cmp_gt_f32, v_cmp_gt_f64],
        (Ge, false) => [v_cmp_ge_f16, v_cmp_ge_f32, v_cmp_ge_f64],
        (Lt, true) => [v_cmp_nlt_f16, v_cmp_nlt_f32, v_cmp_nlt_f64],
        (Le, true) => [v_cmp_nle_f16, v_cmp_nle_f32, v_cmp_nle_f64],
        (Gt, true) => [v_cmp_ngt_f16, v_cmp_ngt_f32, v_cmp_ngt_f64],
        (Ge, true) => [v_cmp_nge_f16, v_cmp_nge_f32, v_cmp_nge_f64],
        (Unordered, false) => [v_cmp_u_f16, v_cmp_u_f32, v_cmp_u_f64],
        (Unordered, true) => [v_cmp_o_f16, v_cmp_o_f32, v_cmp_o_f64],
    }
}

fn scalar_float_opcode(condition: FloatCondition, format: Format) -> Option<Opcode> {
    let opcodes = match condition {
        FloatCondition::Eq => [s_cmp_eq_f16, s_cmp_eq_f32],
        FloatCondition::Ne => [s_cmp_neq_f16, s_cmp_neq_f32],
        FloatCondition::Lt => [s_cmp_lt_f16, s_cmp_lt_f32],
        FloatCondition::Le => [s_cmp_le_f16, s_cmp_le_f32],
        FloatCondition::Gt => [s_cmp_gt_f16, s_cmp_gt_f32],
        FloatCondition::Ge => [s_cmp_ge_f16, s_cmp_ge_f32],
        FloatCondition::Unordered => [s_cmp_u_f16, s_cmp_u_f32],
    };
    opcodes.get(super::float::column(format)?).copied()
}

impl Selector<'_> {
    /// Whether the mask of `value` is its inverse: it is a comparison that only a divergent branch
    /// reads, and the lanes for which it fails go on first.
    pub(super) fn is_compared_inversely(&self, value: Value) -> bool {
        let cfg = &self.flow.cfg;
        matches!(self.func.as_arith(value), Some((Arith::Compare(_) | Arith::FloatCompare(..), _)))
            && matches!(*self.uses.users(value), [User::Terminator(block)]
                if self.uniformity.is_divergent_branch(block)
                    && matches!(*cfg.successors(block), [a, b] if cfg.position(b) < cfg.position(a)))
    }

    /// The mask of the comparison that gives `result`.
    pub(super) fn compare(&mut self, result: Value) -> Mask {
        let inverse = self.is_compared_inversely(result);
        if self.compare_to_scc(result) {
            return self.mask_of_scc(!inverse);
        }
        match self.func.as_arith(result) {
            Some((Arith::FloatCompare(condition, format), &[a, b])) => {
                self.keep_denormals(format);
                let sources = [a, b].map(|value| self.float_source(value, format));
                let column = super::float::column(format).expect("a native format");
                self.make_mask(float_opcodes(condition, inverse)[column], &sources)
            }
            Some((Arith::Compare(condition), &[a, b])) => {
                let condition = if inverse { condition.inverse() } else { condition };
                let (condition, sources, ty) = match self.func.ty(a) {
                    Type::I16 => (condition, [a, b].map(|value| self.words(value)), Type::I16),
                    _ => self.comparable(condition, a, b),
                };
                let column = ty.bytes().ilog2() as usize;
                self.make_mask(integer_opcodes(condition)[column], &sources.map(Into::into))
            }
            _ => unreachable!("{result} is a comparison"),
        }
    }

    /// The same comparison on 32 bits, or else on 64.
    fn comparable(&mut self, condition: Condition, a: Value, b: Value) -> (Condition, [Words; 2], Type) {
        if self.func.ty(a) < Type::I64 {
            let sign = condition.sign().or(self.extension[a]).unwrap_or(Sign::Unsigned);
            return (condition, [a, b].map(|value| low(self.widened(value, sign))), Type::I32);
        }
        let sources = [a, b].map(|value| self.words(value));
        match self.common_extension(a, b) {
            Some(Sign::Unsigned) => (condition.unsigned(), sources, Type::I32),
            Some(Sign::Signed) => (condition, sources, Type::I32),
            None => (condition, sources, Type::I64),
        }
    }

    /// Sets SCC by the comparison that gives `value`, if the scalar unit can make it.
    fn compare_to_scc(&mut self, value: Value) -> bool {
        let Some((op, &[a, b])) = self.func.as_arith(value) else { return false };
        if !self.is_scalar(a) || !self.is_scalar(b) {
            return false;
        }
        match op {
            Arith::Compare(condition) => {
                let (condition, sources, ty) = self.comparable(condition, a, b);
                let opcode = match (ty, condition) {
                    (Type::I64, Condition::Eq) => s_cmp_eq_u64,
                    (Type::I64, Condition::Ne) => s_cmp_lg_u64,
                    (Type::I64, _) => return false,
                    _ => integer_opcodes(condition)[0],
                };
                self.alu_wide(opcode, &sources.map(Into::into));
            }
            Arith::FloatCompare(condition, format) => {
                let Some(opcode) = scalar_float_opcode(condition, format).filter(|op| op.exists_on(self.cpu))
                else {
                    return false;
                };
                let mode = self.mode;
                self.keep_denormals(format);
                self.alu(opcode, [self.word(a), self.word(b)]);
                self.mode = mode;
            }
            _ => return false,
        }
        self.scc = Some(value);
        true
    }

    /// Puts a uniform predicate in SCC.
    pub(super) fn set_scc(&mut self, predicate: Value) {
        if self.scc != Some(predicate) && !self.compare_to_scc(predicate) {
            let mut test = Inst::new(Op::Machine(s_and_b32.on_masks(self.cpu.wave())), self.loc);
            test.push_result(&self.unread_mask());
            test.push_source(&self.mask_in_sgprs(self.mask(predicate)));
            test.push_source(&self.exec());
            self.push(test);
            self.scc = Some(predicate);
        }
    }

    pub(super) fn select(&mut self, condition: Value, a: Words, b: Words, ty: Type) -> Words {
        let width = crate::codegen::convention::words_of(ty);
        let mask = self.mask(condition);
        let is_uniform = self.uniformity.is_uniform(condition);
        if ty == Type::Pred {
            let [a, b] = [a, b].map(|words| Mask::new(self.cpu.wave(), words));
            if is_uniform {
                self.set_scc(condition);
                return self.on_masks(s_cselect_b32, &[a, b]).words();
            }
            let taken = self.combine(BinaryOp::And, mask, a);
            let others = if b.is_all(Word::ZERO) { b } else { self.on_masks(s_and_not1_b32, &[b, mask]) };
            return self.combine(BinaryOp::Or, taken, others).words();
        }
        let mut result = [Word::OFF; 2];
        for half in 0..width {
            let (a, b) = (a[half], b[half]);
            result[half] = if a == b {
                a
            } else if is_uniform && !a.is_vector() && !b.is_vector() {
                self.set_scc(condition);
                self.alu(s_cselect_b32, [a, b])
            } else {
                self.blend(mask, a, b)
            };
        }
        result
    }

    /// The mask of a comparison of two words.
    pub(super) fn compare_words(&mut self, condition: Condition, sources: [Word; 2]) -> Mask {
        let [scalar, _, vector, _] = integer_opcodes(condition);
        if sources.iter().any(|word| word.is_vector()) {
            return self.make_mask(vector, &sources.map(Into::into));
        }
        self.alu(scalar, sources);
        self.mask_of_scc(true)
    }

    /// `a` where the comparison of two words holds, and `b` elsewhere.
    pub(super) fn choose(&mut self, condition: Condition, compared: [Word; 2], [a, b]: [Word; 2]) -> Word {
        self.choose_pair(condition, compared, [low(a), low(b)])[0]
    }

    pub(super) fn choose_pair(
        &mut self,
        condition: Condition,
        compared: [Word; 2],
        [a, b]: [Words; 2],
    ) -> Words {
        let mask = self.compare_words(condition, compared);
        let is_vector = [compared, a, b].as_flattened().iter().any(|word| word.is_vector());
        [0, 1].map(|half| match (a[half], b[half]) {
            (a, b) if a == b => a,
            (a, b) if is_vector => self.blend(mask, a, b),
            (a, b) => self.alu(s_cselect_b32, [a, b]),
        })
    }
}
