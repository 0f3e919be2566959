//! What the selector takes. Everything else is expanded before it gets there.

use pisac_backend::expand::Target;
use pisac_ir::BinaryOp::{SDiv, SRem, UDiv, URem};
use pisac_ir::{
    Arith, Atomic, AtomicOp, Denormals, FloatOp, Format, Primitive, Reduction, Rounding, Type, UnaryOp,
};

use crate::cpu::Features;
use crate::isa::Opcode;

pub struct Sve(pub Features);

impl Target for Sve {
    fn has(&self, op: Arith, operand: Type, result: Type) -> bool {
        let is_in_fpcr = |rounding: Rounding| rounding != Rounding::NearestAway;
        let converts = |format: Format, integer: Type| {
            format != Format::Bf16 && (integer >= Type::I32 || (format, integer) == (Format::F16, Type::I16))
        };
        match op {
            Arith::Binary(SDiv | UDiv | SRem | URem) => operand >= Type::I32,
            Arith::Unary(UnaryOp::Neg | UnaryOp::Not | UnaryOp::Abs) | Arith::Binary(_) | Arith::Shift(_) => {
                true
            }
            Arith::Unary(_) | Arith::Funnel(_) => true,
            Arith::Dot4(first, second) => first == second || self.0.has(Opcode::ZUsdot),
            Arith::Compare(_) => operand != Type::Pred,
            Arith::Select | Arith::Extend(_) | Arith::Truncate | Arith::High | Arith::Concat => true,
            Arith::BitExtract(_) | Arith::BitInsert | Arith::BitTable(_) => false,
            Arith::Float(_, mode) if mode.denormals == Denormals::Flush => false,
            Arith::Float(FloatOp::Neg, _) => true,
            Arith::Float(_, mode) if mode.format == Format::Bf16 => false,
            Arith::Float(FloatOp::Round | FloatOp::MinNan | FloatOp::MaxNan, _) => true,
            Arith::Float(FloatOp::Min | FloatOp::Max | FloatOp::Abs | FloatOp::Saturate, mode) => {
                mode.format == Format::F16
            }
            Arith::Float(op, mode) => op.rounds() && is_in_fpcr(mode.rounding),
            Arith::FloatCompare(_, format) => format != Format::Bf16,
            Arith::FloatToInt(format, ..) => converts(format, result),
            Arith::IntToFloat(format, _, rounding) => is_in_fpcr(rounding) && converts(format, operand),
            Arith::FloatConvert { from, to, rounding } => {
                is_in_fpcr(rounding)
                    && from != Format::Bf16
                    && from != to
                    && (to != Format::Bf16 || from == Format::F32 && self.0.has(Opcode::ZBfcvtM))
            }
            Arith::Primitive(Primitive::NarrowToOdd, _) if !self.0.has(Opcode::ZFcvtxM) => false,
            Arith::Primitive(op, format) => {
                use Primitive::*;
                format >= Format::F32
                    && matches!(op, Magnitude | MinNum | MaxNum | Scale | NarrowToOdd | RsqrtSeed)
            }
        }
    }

    fn has_packed(&self, op: Arith) -> bool {
        self.has(op, Type::I16, Type::I16)
    }

    fn has_reduction(&self, reduction: Reduction, ty: Type) -> bool {
        matches!(reduction, Reduction::Int(_)) && ty == Type::I32
    }

    fn has_atomic(&self, atomic: Atomic, _: Type) -> bool {
        use AtomicOp::*;
        match atomic.op {
            Float(op, format) => matches!(op, FloatOp::Add | FloatOp::Sub) && format != Format::Bf16,
            op => matches!(op, Load | Store | Exchange | CompareExchange | Int(_)),
        }
    }
}
