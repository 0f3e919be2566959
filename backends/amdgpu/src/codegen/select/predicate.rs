//! Predicates, which are lane masks.

use pisac_ir::{Arith, BinaryOp, UnaryOp, Value};
use smallvec::SmallVec;

use super::Selector;
use super::operands::Source;
use crate::codegen::mir::{File, Mask, Word};
use crate::isa::Opcode::{self, *};
use crate::isa::Operand;

impl Selector<'_> {
    pub(super) fn mask(&self, predicate: Value) -> Mask {
        Mask::new(self.cpu.wave(), self.words(predicate))
    }

    /// `word` for each sub-group.
    pub(super) fn repeated(&self, word: Word) -> Mask {
        Mask::repeat(self.cpu.wave(), word)
    }

    pub(super) fn exec(&self) -> Mask {
        Mask::fixed(self.cpu.wave(), Operand::EXEC)
    }

    pub(super) fn new_mask(&mut self) -> Mask {
        Mask::from_fn(self.cpu.wave(), || File::Scalar.new_word(&mut self.out.graph))
    }

    /// `mask` in virtual SGPRs.
    pub(super) fn mask_in_sgprs(&mut self, mask: Mask) -> Mask {
        let tuple = self.tuple(&mask, File::Scalar);
        Mask::new(self.cpu.wave(), [tuple[0], tuple[tuple.len() - 1]])
    }

    /// An instruction that gives a mask.
    pub(super) fn make_mask(&mut self, op: Opcode, sources: &[Source]) -> Mask {
        Mask::new(self.cpu.wave(), self.alu_wide(op, sources))
    }

    /// `op` is the scalar instruction for a mask of one word.
    pub(super) fn on_masks(&mut self, op: Opcode, sources: &[Mask]) -> Mask {
        let sources: SmallVec<[Source; 2]> = sources.iter().map(|&mask| mask.into()).collect();
        self.make_mask(op.on_masks(self.cpu.wave()), &sources)
    }

    /// All lanes if SCC is `wanted`, and otherwise none.
    pub(super) fn mask_of_scc(&mut self, wanted: bool) -> Mask {
        let choices = if wanted { [Word::ONES, Word::ZERO] } else { [Word::ZERO, Word::ONES] };
        self.on_masks(s_cselect_b32, &choices.map(|word| self.repeated(word)))
    }

    /// `a` in the lanes of `mask`, and `b` in the others.
    pub(super) fn blend(&mut self, mask: Mask, a: Word, b: Word) -> Word {
        self.alu_wide(v_cndmask_b32, &[b.into(), a.into(), mask.into()])[0]
    }

    /// `op` is bitwise.
    pub(super) fn combine(&mut self, op: BinaryOp, a: Mask, b: Mask) -> Mask {
        let is_constant = |mask: Mask| mask.iter().all(|word| word.as_const().is_some());
        let (a, b) = if is_constant(a) { (b, a) } else { (a, b) };
        let (opcode, neutral, decisive) = match op {
            BinaryOp::And => (s_and_b32, Word::ONES, Some(Word::ZERO)),
            BinaryOp::Or => (s_or_b32, Word::ZERO, Some(Word::ONES)),
            _ => (s_xor_b32, Word::ZERO, None),
        };
        if b.is_all(neutral) {
            a
        } else if decisive.is_some_and(|word| b.is_all(word)) {
            b
        } else {
            self.on_masks(opcode, &[a, b])
        }
    }

    pub(super) fn logic(&mut self, op: Arith, args: &[Value]) -> Option<Mask> {
        let (op, fused, a, b) = match (op, args) {
            (Arith::Unary(UnaryOp::Not), &[a]) => return Some(self.on_masks(s_not_b32, &[self.mask(a)])),
            (Arith::Binary(op @ BinaryOp::And), &[a, b]) => (op, s_and_not1_b32, a, b),
            (Arith::Binary(op @ BinaryOp::Or), &[a, b]) => (op, s_or_not1_b32, a, b),
            (Arith::Binary(op @ BinaryOp::Xor), &[a, b]) => (op, s_xnor_b32, a, b),
            _ => return None,
        };
        for (inner, other) in [(a, b), (b, a)] {
            if let Some((Arith::Unary(UnaryOp::Not), &[negated])) = self.absorbable(inner) {
                return Some(self.on_masks(fused, &[self.mask(other), self.mask(negated)]));
            }
        }
        Some(self.combine(op, self.mask(a), self.mask(b)))
    }
}
