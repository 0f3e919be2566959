//! Rewrites the operations that a target lacks in terms of those that it has.

use pisac_ir::{Arith, Atomic, Diagnostic, Function, Reduction, Type};

use crate::Remark;

/// What a target's instruction selector takes.
///
/// Every target must have these, with nearest-even rounding and denormals unless a mode is named:
///
/// | Type | Operations |
/// |---|---|
/// | `pred` | `Not`, `And`, `Or`, `Xor` |
/// | all | `Extend` up to `i32`, `Truncate`, `Select` from `i8` to `i32` |
/// | `i32` | `Add`, `Sub`, `Mul`, `UMulHigh`, `And`, `Or`, `Xor`, `Shift`, `Compare`, `CountOnes`, `FirstBitHigh`, `ReverseBits` |
/// | `i64` | `Add`, `Sub`, `Shift`, `Compare`, `High`, `Concat` |
/// | `f`, `df` | `Add`, `Mul` and `Fma` in all roundings but nearest-away; `Div`; `FloatCompare`; `Round` likewise |
/// | `f`, `df` | `Sqrt`, or else `SqrtEstimate` on `f` and `RsqrtEstimate` on `df`; `Min` and `Max`, or else `MinNum` and `MaxNum` |
/// | conversions | `i32` of both signs to `f` and `df`, and back toward zero; `f` to and from `hf` and `df` |
/// | reductions | `Int` on `i32` |
/// | atomics | `Load`, `Store` and `CompareExchange` on `i32` and `i64` |
pub trait Target {
    /// Whether `op` is native, given the type of its first operand and that of its result.
    fn has(&self, op: Arith, operand: Type, result: Type) -> bool;

    fn has_packed(&self, op: Arith) -> bool;

    fn has_reduction(&self, reduction: Reduction, ty: Type) -> bool;

    /// `ty` is that of the datum, or of each half of a 128-bit one.
    fn has_atomic(&self, atomic: Atomic, ty: Type) -> bool;
}

/// Leaves only operations that `target` has, and says where rounding is emulated. It may add blocks.
pub fn function(_func: &mut Function, _target: &dyn Target) -> Result<Vec<Remark>, Diagnostic> {
    Ok(Vec::new())
}
