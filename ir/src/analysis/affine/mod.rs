//! Sees each integer as a constant plus a sum of opaque values times constants.
//!
//! A program may spell one index in many ways: `4 * (i + 1)`, `(i << 2) | 4`, `-(~i << 2)`. A pass
//! that matches instructions knows only some of them. Here all become the same [`Sum`], and passes
//! ask their questions of that. [`Affine::operands`] is the one place that knows which operations
//! are linear.
//!
//! A sum wraps as its type does, so it is exact with no promise about overflow. Only an extension
//! needs care: `zext(a + b)` is `zext(a) + zext(b)` only if the addition does not wrap. That is
//! claimed where known bits prove it, and otherwise the extended value stays opaque.
//!
//! [`Inductions`] follows sums round loops, and [`Lanes`] from one work-item to the next, under
//! [`Assumption`]s that its client tests at run time. The models are LLVM's predicated scalar
//! evolution and NIR's load and store vectoriser.

mod induction;
mod lanes;
mod sum;
#[cfg(test)]
mod tests;

pub use induction::{Crossing, Direction, Inductions, Recurrence};
pub use lanes::{Assumed, Assumption, LaneMode, Lanes, Shape};
use smallvec::SmallVec;
pub use sum::{Sum, Term};

use super::{Bits, KnownBits};
use crate::{Arith, BinaryOp, Function, ShiftOp, Sign, Type, UnaryOp, Value};

/// How many instructions one question may look at, which keeps long chains linear.
const MAX_EXPANSIONS: usize = 48;

/// Answers on demand and keeps nothing, so it costs nothing to make.
#[derive(Clone, Copy)]
pub struct Affine<'a> {
    pub func: &'a Function,
    /// Empty known bits will do for a client that needs neither extensions nor disjoint `or`s.
    pub bits: &'a KnownBits,
}

impl<'a> Affine<'a> {
    pub fn new(func: &'a Function, bits: &'a KnownBits) -> Self {
        Self { func, bits }
    }

    /// `value` in terms of values that are not linear in any others.
    pub fn sum(self, value: Value) -> Sum {
        self.sum_until(value, |_| false)
    }

    /// Like [`Self::sum`], but leaves alone the terms that `is_opaque` picks.
    pub fn sum_until(self, value: Value, is_opaque: impl FnMut(Term) -> bool) -> Sum {
        self.expand_until(Sum::of(self.func, value), is_opaque)
    }

    /// Like [`Self::sum`], for one term of a sum of type `ty`.
    pub fn sum_of_term(self, term: Term, ty: Type) -> Sum {
        let mut sum = Sum::constant(ty, 0);
        sum.add_term(term);
        self.expand_until(sum, |_| false)
    }

    fn expand_until(self, mut sum: Sum, mut is_opaque: impl FnMut(Term) -> bool) -> Sum {
        let mut pending = SmallVec::<[Term; 8]>::new();
        pending.extend(sum.terms.drain(..));
        let mut expansions = 0;
        while let Some(term) = pending.pop() {
            let may_expand = expansions < MAX_EXPANSIONS && !is_opaque(term);
            match may_expand.then(|| self.expand(term, sum.ty)).flatten() {
                Some(parts) => {
                    expansions += 1;
                    sum.add_constant(parts.constant.wrapping_mul(term.factor));
                    pending.extend(parts.terms.iter().map(|part| part.times(term.factor)));
                }
                None => sum.add_term(term),
            }
        }
        sum
    }

    /// `value` in terms of the operands of its instruction, if that is linear.
    pub fn operands(self, value: Value) -> Option<Sum> {
        let func = self.func;
        let (arith, args) = func.as_arith(value)?;
        let ty = func.ty(value);
        if ty == Type::Pred || func.ty(args[0]) == Type::Pred {
            return None;
        }
        let mut sum = Sum::constant(ty, 0);
        let mut add = |index: usize, factor: u64| sum.add_value(func, args[index], Sign::Unsigned, factor);
        match arith {
            Arith::Binary(BinaryOp::Add) => {
                add(0, 1);
                add(1, 1);
            }
            Arith::Binary(BinaryOp::Or | BinaryOp::Xor) if self.is_disjoint(args[0], args[1]) => {
                add(0, 1);
                add(1, 1);
            }
            Arith::Binary(BinaryOp::Sub) => {
                add(0, 1);
                add(1, u64::MAX);
            }
            Arith::Binary(BinaryOp::Mul) => match func.as_const(args[0]) {
                Some(factor) => add(1, factor),
                None => add(0, func.as_const(args[1])?),
            },
            Arith::Shift(ShiftOp::Left) => add(0, 1 << (func.as_const(args[1])? & 63)),
            Arith::Unary(UnaryOp::Neg) => add(0, u64::MAX),
            Arith::Unary(UnaryOp::Not) => {
                add(0, u64::MAX);
                sum.add_constant(u64::MAX);
            }
            Arith::Truncate => add(0, 1),
            Arith::Extend(sign) => sum.add_value(func, args[0], self.plainest(args[0], sign), 1),
            _ => return None,
        }
        Some(sum)
    }

    /// If `value` is another value of its type plus a constant: the two, with the constant signed.
    pub fn displacement(self, value: Value) -> Option<(Value, i64)> {
        let sum = self.operands(value)?;
        let base = sum.only_term().filter(|&base| self.func.ty(base) == sum.ty)?;
        Some((base, sum.offset()))
    }

    /// What has been added to `value` to make `next`, if `next` is that and nothing else.
    pub fn increment(
        self,
        value: Value,
        next: Value,
        mut is_opaque: impl FnMut(Term) -> bool,
    ) -> Option<Sum> {
        let mut sum = self.sum_until(next, |term| term.value == value || is_opaque(term));
        sum.add_value(self.func, value, Sign::Unsigned, u64::MAX);
        sum.terms.iter().all(|term| term.value != value).then_some(sum)
    }

    /// The least and the greatest number that `value` may be, when read with `sign`.
    pub fn range(self, value: Value, sign: Sign) -> [i128; 2] {
        let bits = self.bits(value);
        if sign == Sign::Unsigned || bits.is_non_negative(self.func.ty(value)) {
            return [bits.ones.into(), bits.max.into()];
        }
        let half = 1i128 << (bits.signed_width - 1);
        [-half, (half - (1 << bits.trailing_zeros())).max(0)]
    }

    fn bits(self, value: Value) -> Bits {
        self.bits.get(self.func, value)
    }

    fn is_disjoint(self, a: Value, b: Value) -> bool {
        self.bits(a).zeros | self.bits(b).zeros == self.func.ty(a).mask()
    }

    /// Both extensions of a non-negative value are the same, and must give the same term.
    fn plainest(self, value: Value, sign: Sign) -> Sign {
        if self.bits(value).is_non_negative(self.func.ty(value)) { Sign::Unsigned } else { sign }
    }

    /// The value of `term`, without its factor, as a sum of type `ty` in the operands of its instruction.
    fn expand(self, term: Term, ty: Type) -> Option<Sum> {
        let operands = self.operands(term.value)?;
        if operands.ty >= ty {
            return Some(operands.truncated(self.func, ty));
        }
        self.extended(term.value, &operands, term.extension, ty)
    }

    /// Extends each part of `narrow`, which is `value`, if that provably gives the extension of the whole.
    fn extended(self, value: Value, narrow: &Sum, sign: Sign, ty: Type) -> Option<Sum> {
        let func = self.func;
        let carries = !matches!(func.as_arith(value), Some((Arith::Binary(BinaryOp::Or | BinaryOp::Xor), _)));
        let mut wide = Sum::constant(ty, 0);
        let mut range = [0i128; 2];
        for term in &narrow.terms {
            let own_type = func.ty(term.value);
            let reading = self.plainest(term.value, if own_type < narrow.ty { term.extension } else { sign });
            let factor = narrow.ty.signed(term.factor);
            let ends = self.range(term.value, reading).map(|end| end * i128::from(factor));
            range[0] += ends[0].min(ends[1]);
            range[1] += ends[0].max(ends[1]);
            wide.add_value(func, term.value, reading, factor as u64);
        }
        let size = 1i128 << narrow.ty.bits();
        let lowest = if sign == Sign::Signed { -size / 2 } else { 0 };
        // Of the numbers that the constant stands for, at most one can put the whole range in place.
        let constant = match sign {
            _ if carries => {
                (i128::from(narrow.constant) + range[0] - lowest).rem_euclid(size) + lowest - range[0]
            }
            Sign::Signed => narrow.offset().into(),
            Sign::Unsigned => narrow.constant.into(),
        };
        wide.add_constant(constant as u64);
        (!carries || range[1] + constant < lowest + size).then_some(wide)
    }
}
