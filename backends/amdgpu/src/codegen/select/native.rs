//! What selection takes. Everything else is expanded first.

use pisac_backend::expand::Target;
use pisac_ir::{Arith, Atomic, BinaryOp, FloatMode, FloatOp, Format, Reduction, Type, UnaryOp};

use super::{atomic, float, integer, subgroup};
use crate::cpu::{Cpu, Feature};

pub struct Native(pub Cpu);

impl Target for Native {
    fn has(&self, op: Arith, operand: Type, result: Type) -> bool {
        use BinaryOp::*;
        match op {
            Arith::Unary(op) => result < Type::I64 || matches!(op, UnaryOp::Neg | UnaryOp::Not),
            Arith::Binary(Add | Sub | Mul | And | Or | Xor) => true,
            Arith::Binary(SMin | UMin | SMax | UMax) => result < Type::I64,
            Arith::Binary(SAddSat | SSubSat) => matches!(result, Type::I16 | Type::I32),
            Arith::Binary(SMulHigh | UMulHigh) => result == Type::I32,
            Arith::Binary(SDiv | UDiv | SRem | URem) => false,
            Arith::BitTable(table) => table == Arith::BIT_SELECT,
            Arith::Shift(_) | Arith::Compare(_) | Arith::Select => true,
            Arith::Extend(_) | Arith::Truncate | Arith::High | Arith::Concat => true,
            Arith::BitExtract(_) | Arith::BitInsert | Arith::Funnel(_) => true,
            Arith::Dot4(a, b) => integer::dot4_opcode(a, b, self.0).is_some(),
            // Their expansion knows best which operands need to be made quiet.
            Arith::Float(FloatOp::Min | FloatOp::Max, _)
                if result >= Type::I32 && self.0.has(Feature::IeeeModeBit) =>
            {
                false
            }
            Arith::Float(FloatOp::Abs, mode) => mode == FloatMode::ieee(Format::F16),
            Arith::Float(op, mode) => float::opcode(op, mode, self.0).is_some(),
            Arith::FloatCompare(_, format) => float::column(format).is_some(),
            Arith::Primitive(op, format) => float::primitive_opcode(op, format, self.0).is_some(),
            Arith::FloatToInt(..) | Arith::IntToFloat(..) | Arith::FloatConvert { .. } => {
                float::conversion_opcodes(op, operand, result, self.0).is_some()
            }
        }
    }

    fn has_packed(&self, op: Arith) -> bool {
        match op {
            Arith::Binary(op) => integer::packed_opcode(op).is_some(),
            Arith::Float(op, mode) => float::packed_opcode(op, mode, self.0).is_some(),
            _ => false,
        }
    }

    fn has_reduction(&self, reduction: Reduction, ty: Type) -> bool {
        ty == Type::I32 && subgroup::reduction_step(reduction, self.0).is_some()
    }

    fn has_atomic(&self, atomic: Atomic, ty: Type) -> bool {
        atomic::is_native(atomic, ty, self.0)
    }
}
