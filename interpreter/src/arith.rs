//! Arithmetic across a sub-group, and how undefined bits spread through it.
//!
//! They are followed bit by bit through whatever only moves or masks data, so a half-written vector
//! or a struct with padding raises no false alarm.

use pisac_ir::eval::{evaluate, evaluate_packed, float_to_int_exception};
use pisac_ir::{Arith, BinaryOp, InstData, ShiftOp, Type, UnaryOp};

use crate::registers::{Mask, Register, Registers, Scalar, lanes};
use crate::sub_group::Step;
use crate::unwritten::Origin;
use crate::{Fault, Stage};

/// The most operands of an [`Arith`].
const MAX_ARITY: usize = 4;

/// The operands of `inst`, with the last repeated to fill the array.
fn operands<'a>(registers: &'a Registers, inst: &InstData) -> [&'a Register; MAX_ARITY] {
    std::array::from_fn(|index| &registers[inst.args[index.min(inst.args.len() - 1)]])
}

impl Step<'_, '_> {
    pub(crate) fn arith(&mut self, op: Arith) -> Result<(), Fault> {
        let (first, ty) = (self.ty(self.inst.args[0]), self.ty(self.inst.results[0]));
        let (args, arity) = (operands(self.registers, self.inst), self.inst.args.len());
        let tainted = args.iter().fold(0, |mask, arg| mask | arg.tainted) & self.active;
        let mut result = across(op, args, arity, self.active & !tainted, first, ty);
        for lane in lanes(tainted) {
            result.set(lane, partly_defined(op, &args.map(|arg| arg.get(lane))[..arity], first, ty));
        }
        match op {
            Arith::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem) => {
                for lane in lanes(self.active & !args[1].tainted).filter(|&lane| args[1].bits[lane] == 0) {
                    result.set(lane, self.refuse(Fault::new(lane, "division by zero"), ty)?);
                }
            }
            Arith::FloatToInt(format, sign, rounding) if self.machine.options.float_exceptions => {
                for lane in lanes(self.active & !tainted) {
                    let bits = args[0].bits[lane];
                    if let Some(exception) = float_to_int_exception(format, sign, rounding, bits, ty) {
                        let value = pisac_ir::eval::to_f64(format, bits);
                        self.machine.note_exception(
                            self.inst.loc,
                            exception,
                            value,
                            self.first_item + lane as u32,
                        );
                    }
                }
            }
            _ => {}
        }
        self.write(&result);
        Ok(())
    }

    pub(crate) fn packed(&mut self, op: Arith) {
        let (args, arity) = (operands(self.registers, self.inst), self.inst.args.len());
        let mut result = Register::default();
        for lane in lanes(self.active) {
            let args = args.map(|arg| arg.get(lane));
            let spread = args.iter().fold(0, |bits, arg| bits | arg.undefined);
            let undefined = [0xffff, 0xffff_0000].into_iter().filter(|half| spread & half != 0).sum();
            let bits = evaluate_packed(op, &args.map(|arg| arg.bits)[..arity]);
            result.set(lane, Scalar { bits, undefined, origin: Scalar::origin_among(&args) });
        }
        self.write(&result);
    }

    /// A pure instruction was misused. That is a fault only where the source put it there.
    pub(crate) fn refuse(&self, fault: Fault, ty: Type) -> Result<Scalar, Fault> {
        match self.machine.options.stage {
            Stage::Source => Err(fault),
            Stage::Transformed => Ok(Scalar::undefined(ty, Origin::UNKNOWN)),
        }
    }
}

/// Evaluates the `active` lanes.
fn across(
    op: Arith,
    args: [&Register; MAX_ARITY],
    arity: usize,
    active: Mask,
    first: Type,
    ty: Type,
) -> Register {
    let mut result = Register::default();
    let [a, b, c, d] = args.map(|arg| &arg.bits);
    // Each arm is a copy of one loop, in which the evaluator's dispatch folds away.
    macro_rules! specialize {
        ($($pattern:pat),*) => {
            match op {
                $($pattern => for lane in lanes(active) {
                    result.bits[lane] = evaluate(op, &[a[lane], b[lane], c[lane], d[lane]][..arity], first, ty);
                })*
            }
        };
    }
    specialize!(
        Arith::Binary(BinaryOp::Add),
        Arith::Binary(BinaryOp::Mul),
        Arith::Binary(_),
        Arith::Shift(ShiftOp::Left),
        Arith::Compare(_),
        Arith::Select,
        Arith::Extend(_),
        Arith::Float(..),
        _
    );
    result
}

/// Evaluates an operation of which some operand has undefined bits.
pub(crate) fn partly_defined(op: Arith, args: &[Scalar], first: Type, ty: Type) -> Scalar {
    // The operation on the undefined bits of its first `data` operands, and on the values of the rest.
    let on_undefined = |data: usize| {
        let mut operands = [0; MAX_ARITY];
        for (index, arg) in args.iter().enumerate() {
            operands[index] = if index < data { arg.undefined } else { arg.bits };
        }
        evaluate(op, &operands[..args.len()], first, ty)
    };
    let moved = |data: usize| {
        if args[data..].iter().all(|arg| arg.undefined == 0) { on_undefined(data) } else { u64::MAX }
    };
    let any = args.iter().fold(0, |bits, arg| bits | arg.undefined);
    let undefined = match op {
        _ if any == 0 => 0,
        Arith::Unary(UnaryOp::Not) | Arith::Binary(BinaryOp::Xor) => any,
        Arith::Binary(BinaryOp::And) => args.iter().fold(any, |bits, arg| bits & (arg.bits | arg.undefined)),
        Arith::Binary(BinaryOp::Or) => args.iter().fold(any, |bits, arg| bits & (!arg.bits | arg.undefined)),
        // Carries only travel upward.
        Arith::Unary(UnaryOp::Neg) | Arith::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) => {
            any | any.wrapping_neg()
        }
        Arith::Select if args[0].undefined == 0 => args[if args[0].bits != 0 { 1 } else { 2 }].undefined,
        Arith::Select => args[1].undefined | args[2].undefined | (args[1].bits ^ args[2].bits),
        Arith::BitTable(table) => (0..8).fold(0, |differing, guess: u32| {
            let guessed = [0, 1, 2]
                .map(|index| args[index].bits ^ (args[index].undefined * u64::from(guess >> index & 1)));
            differing | (evaluate(Arith::BitTable(table), &guessed, first, ty) ^ on_undefined(0))
        }),
        Arith::Unary(UnaryOp::ReverseBits)
        | Arith::Shift(_)
        | Arith::Extend(_)
        | Arith::Truncate
        | Arith::High
        | Arith::BitExtract(_) => moved(1),
        Arith::Concat | Arith::BitInsert | Arith::Funnel(_) => moved(2),
        _ => u64::MAX,
    };
    let origin = match op {
        Arith::Select if args[0].undefined == 0 && args[0].bits == 0 => args[2].origin,
        _ => Scalar::origin_among(args),
    };
    Scalar { bits: on_undefined(0), undefined: undefined & ty.mask(), origin }
}
