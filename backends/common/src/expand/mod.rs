//! Rewrites the operations that a target lacks in terms of those that it has.
//!
//! Each expansion is an ordinary expression over `Bits` and `Float`. Those emit one operation at
//! a time and expand it in turn if the target lacks it too, so an expansion uses whatever is
//! simplest and the table on [`Target`] is where all of them end.

mod approximate;
mod bit_table;
mod collective;
mod convert;
mod division;
mod emitter;
mod float;
mod integer;
mod operands;
mod quiet;
mod rounding;
#[cfg(test)]
mod tests;
mod trigonometry;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use pisac_ir::{
    Arith, Atomic, Denormals, Diagnostic, FloatMode, FloatOp, Function, Inst, InstData, Op, Primitive,
    Reduction, Rounding, Type, Value,
};
use smallvec::{SmallVec, smallvec};

use self::emitter::Emitter;
use self::operands::{Bits, Float};
use crate::{Remark, RemarkKind};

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
/// | atomics | `Load` and `Store`; `CompareExchange` on `i32` and `i64` |
pub trait Target {
    /// Whether `op` is native, given the type of its first operand and that of its result.
    fn has(&self, op: Arith, operand: Type, result: Type) -> bool;

    fn has_packed(&self, op: Arith) -> bool;

    fn has_reduction(&self, reduction: Reduction, ty: Type) -> bool;

    /// `ty` is that of the datum, or of each half of a 128-bit one.
    fn has_atomic(&self, atomic: Atomic, ty: Type) -> bool;
}

/// Leaves only operations that `target` has, and says which are slow in any case. It may add
/// blocks, and leaves dead code behind.
pub fn function(func: &mut Function, target: &dyn Target) -> Result<Vec<Remark>, Diagnostic> {
    let remark = |inst: Inst| Some(Remark::plain(func[inst].loc, slowness(target, func, inst)?));
    let remarks = func.live_insts().filter_map(remark).collect();
    if !func.live_insts().any(|inst| lacks(target, func, inst)) {
        return Ok(remarks);
    }
    let blocks = func.layout.clone();
    let emitter = Emitter::new(std::mem::take(func), target);
    let mut replacements = Replacements::default();
    for block in blocks {
        let (insts, mut terminator, loc) = emitter.reopen(block);
        for inst in insts {
            rewrite(&emitter, inst, &mut replacements);
        }
        terminator.uses_mut().for_each(|value| *value = replacements.get(*value));
        emitter.set_loc(loc);
        emitter.terminate(terminator);
    }
    let outcome;
    (*func, outcome) = emitter.finish();
    outcome.map(|()| remarks)
}

/// The layout puts each definition before its uses, so one walk both fills and applies this.
#[derive(Default)]
struct Replacements(SecondaryMap<Value, PackedOption<Value>>);

impl Replacements {
    fn get(&self, value: Value) -> Value {
        self.0[value].expand().unwrap_or(value)
    }
}

fn lacks(target: &dyn Target, func: &Function, inst: Inst) -> bool {
    let InstData { op, args, results, .. } = &func[inst];
    match *op {
        Op::Arith(op) => !target.has(op, func.ty(args[0]), func.ty(results[0])),
        Op::Packed(op) => !target.has_packed(op),
        Op::Reduce(reduction) => !target.has_reduction(reduction, func.ty(args[0])),
        Op::Atomic(atomic) => {
            let datum = results.first().or(args.last());
            datum.is_some_and(|&datum| !target.has_atomic(atomic, func.ty(datum)))
        }
        _ => false,
    }
}

fn slowness(target: &dyn Target, func: &Function, inst: Inst) -> Option<RemarkKind> {
    use FloatOp::{Cos, Sin, Tanh};
    use pisac_ir::BinaryOp::{SDiv, SRem, UDiv, URem};
    let data = &func[inst];
    match data.op {
        Op::Arith(Arith::Binary(SDiv | SRem | UDiv | URem)) if !func.is_immediate(data.args[1]) => {
            Some(RemarkKind::Division(func.ty(data.args[0])))
        }
        Op::Arith(Arith::Float(Sin | Cos | Tanh, _)) if lacks(target, func, inst) => {
            Some(RemarkKind::Transcendental)
        }
        _ => emulates_rounding(target, func, inst).then_some(RemarkKind::EmulatedRounding),
    }
}

fn emulates_rounding(target: &dyn Target, func: &Function, inst: Inst) -> bool {
    let InstData { op: Op::Arith(op) | Op::Packed(op), args, results, .. } = &func[inst] else {
        return false;
    };
    match *op {
        Arith::Float(op, mode) if mode.rounding != Rounding::NearestEven && op != FloatOp::Round => {
            let ty = mode.format.ty();
            !target.has(Arith::Float(op, FloatMode { denormals: Denormals::Keep, ..mode }), ty, ty)
        }
        Arith::IntToFloat(_, _, rounding) | Arith::FloatConvert { rounding, .. } => {
            rounding != Rounding::NearestEven && !target.has(*op, func.ty(args[0]), func.ty(results[0]))
        }
        _ => false,
    }
}

fn rewrite(emitter: &Emitter, inst: Inst, replacements: &mut Replacements) {
    let InstData { op, args, results, loc } = emitter.func()[inst].clone();
    emitter.set_loc(loc);
    let operand = |&arg: &Value| {
        let plain = match op {
            Op::Arith(user) => without_needless_step(emitter, user, arg, replacements),
            _ => None,
        };
        plain.unwrap_or_else(|| emitter.bits(replacements.get(arg)))
    };
    let args: SmallVec<[Bits; 4]> = args.iter().map(operand).collect();
    let lacking = lacks(emitter.target, &emitter.func(), inst);
    let result_type = || emitter.bits(results[0]).ty();
    let expanded: SmallVec<[Bits; 1]> = match op {
        Op::Arith(op) if lacking => smallvec![emitter.arith(op, &args, result_type())],
        Op::Packed(op) if lacking => smallvec![packed(op, &args)],
        Op::Reduce(reduction) if lacking => smallvec![collective::reduce(reduction, args[0], args[1])],
        Op::Atomic(atomic) if lacking => {
            collective::atomic(atomic, &args, results.len()).into_iter().collect()
        }
        _ => return emitter.keep(inst, &args),
    };
    for (&old, new) in results.iter().zip(expanded) {
        replacements.0[old] = new.value.into();
    }
}

/// A cheaper stand-in for `operand`, where `user` cannot tell the difference.
fn without_needless_step<'e>(
    emitter: &'e Emitter,
    user: Arith,
    operand: Value,
    replacements: &Replacements,
) -> Option<Bits<'e>> {
    let (step, mode, source) = match emitter.func().as_arith(operand)? {
        (Arith::Float(step, mode), &[source]) if mode.denormals == Denormals::Keep => (step, mode, source),
        _ => return None,
    };
    let source = emitter.bits(replacements.get(source)).float(mode.format);
    let needless = match (step, user) {
        // These take a signalling NaN for a quiet one.
        (FloatOp::Abs, Arith::Float(op, FloatMode { format, .. })) => {
            format == mode.format && (op.rounds() || op.is_approximate())
        }
        (FloatOp::Abs, Arith::FloatCompare(_, format) | Arith::FloatToInt(format, ..)) => {
            format == mode.format
        }
        // A denormal is far below the range of the result.
        (FloatOp::Flush, Arith::FloatConvert { from, to, rounding }) => {
            from == mode.format
                && to.bias() < from.bias()
                && !matches!(rounding, Rounding::Up | Rounding::Down)
        }
        _ => false,
    };
    let native = source.has(Arith::Float(step, mode));
    match step {
        FloatOp::Abs if needless && !native => Some(source.magnitude().bits),
        FloatOp::Flush if needless => Some(source.bits),
        _ => None,
    }
}

fn packed<'e>(op: Arith, args: &[Bits<'e>]) -> Bits<'e> {
    if let Arith::Float(FloatOp::Neg, FloatMode { denormals: Denormals::Keep, .. }) = op {
        return args[0] ^ 0x8000_8000;
    }
    let [low, high] = [0, 1].map(|half| {
        let mut args: SmallVec<[Bits; 3]> = args.iter().map(|arg| arg.halves()[half]).collect();
        if let Arith::Shift(_) = op {
            args[1] = args[1].unsigned(Type::I32);
        }
        args[0].emitter.arith(op, &args, Type::I16)
    });
    low.concat(high)
}

/// `op` in terms of other operations, unless every target must have it.
fn expand<'e>(op: Arith, args: &[Bits<'e>], ty: Type) -> Option<Bits<'e>> {
    let a = args[0];
    match op {
        Arith::Float(op, mode) => {
            let args: SmallVec<[Float; 3]> = args.iter().map(|arg| arg.float(mode.format)).collect();
            Some(float::expand(op, mode, &args)?.bits)
        }
        Arith::FloatCompare(condition, format) => {
            float::compare(condition, a.float(format), args[1].float(format))
        }
        Arith::FloatToInt(format, sign, rounding) => convert::to_int(a.float(format), sign, rounding, ty),
        Arith::IntToFloat(format, sign, rounding) => Some(convert::from_int(a, sign, format, rounding)?.bits),
        Arith::FloatConvert { from, to, rounding } => {
            Some(convert::resize(a.float(from), to, rounding)?.bits)
        }
        Arith::Primitive(Primitive::NarrowToOdd, format) => {
            Some(convert::narrow_to_odd(a.float(format)).bits)
        }
        Arith::Primitive(..) => None,
        _ => integer::expand(op, args, ty),
    }
}
