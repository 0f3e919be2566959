//! Float operations on vectors. Each names the rounding that it needs, and `FPCR` is set later.

use pisac_ir::{Arith, FloatOp, Format, Primitive, Rounding, Sign, Type};

use super::{Part, Selector};
use crate::graph::Node;
use crate::isa::Opcode::{self, *};
use crate::isa::Reg;
use crate::isa::Size::D;

/// The form of `op` that leaves inactive lanes as its first operand has them.
pub(super) fn merging(op: FloatOp) -> Option<Opcode> {
    match op {
        FloatOp::Add => Some(ZFaddM),
        FloatOp::Sub => Some(ZFsubM),
        FloatOp::Mul => Some(ZFmulM),
        _ => None,
    }
}

pub(super) fn to_integral(rounding: Rounding) -> Opcode {
    match rounding {
        Rounding::NearestEven => ZFrintnM,
        Rounding::Down => ZFrintmM,
        Rounding::Up => ZFrintpM,
        Rounding::Zero => ZFrintzM,
        Rounding::NearestAway => ZFrintaM,
    }
}

impl Selector<'_> {
    pub(super) fn float(&mut self, op: FloatOp, rounding: Rounding, args: &[Node], part: Part) -> Reg {
        let form = |opcode: Opcode| opcode.of(part.size()).rounding(rounding);
        let opcode = match (op, rounding) {
            (FloatOp::Add, _) => return self.on_z(form(ZFadd), args, part),
            (FloatOp::Sub, _) => return self.on_z(form(ZFsub), args, part),
            (FloatOp::Mul, _) => return self.on_z(form(ZFmul), args, part),
            (FloatOp::Div, _) => return self.destructive(form(ZFdivM), Some(ZFdivrM), args, part),
            (FloatOp::MinNan, _) => return self.destructive(form(ZFminM), Some(ZFminM), args, part),
            (FloatOp::MaxNan, _) => return self.destructive(form(ZFmaxM), Some(ZFmaxM), args, part),
            (FloatOp::Fma, _) => return self.fma(rounding, args, part),
            (FloatOp::Sqrt, _) => ZFsqrtM,
            (FloatOp::Neg, _) => ZFnegM,
            (FloatOp::Round, _) => to_integral(rounding),
            (FloatOp::Min | FloatOp::Max | FloatOp::Abs | FloatOp::Saturate, _) => {
                return self.on_quiet(op, args, part);
            }
            _ => unreachable!("{op} is expanded"),
        };
        let (mask, z) = (self.all(part), self.z(args[0], part.half));
        self.unary(form(opcode), mask, z)
    }

    /// Uses Advanced SIMD, if only the low 128 bits of `node` count. The Neoverse V1 has twice the units for it.
    pub(super) fn short_float(&mut self, node: Node, arith: Arith, part: Part) -> Option<Reg> {
        let source = self.source;
        let Arith::Float(op, mode) = arith else { return None };
        if part.ty < Type::I32 || !self.banks.is_short(source, node) || self.features.is_streaming() {
            return None;
        }
        let is_negation =
            |&arg: &Node| matches!(source.as_arith(arg), Some((Arith::Float(FloatOp::Neg, _), _)));
        let (opcode, operands) = match (op, &source[node].args[..]) {
            (FloatOp::Add, &[a, b]) => (VFadd, &[a, b][..]),
            (FloatOp::Sub, &[a, b]) => (VFsub, &[a, b][..]),
            (FloatOp::Mul, &[a, b]) => (VFmul, &[a, b][..]),
            // Only SVE can overwrite a factor instead, or negate the sum.
            (FloatOp::Fma, args @ &[a, b, sum]) if self.dies_here(sum) && !args.iter().any(is_negation) => {
                (VFmla, &[sum, a, b][..])
            }
            _ => return None,
        };
        Some(self.on_z(opcode.of(part.size()).rounding(mode.rounding), operands, part))
    }

    /// Operations on `hf` that are native once a signalling NaN has been made quiet.
    fn on_quiet(&mut self, op: FloatOp, args: &[Node], part: Part) -> Reg {
        let (size, mask) = (part.size(), self.all(part));
        let [a, b] =
            [args[0], args[args.len() - 1]].map(|arg| self.under(ZFmaxnmM.of(size), mask, &[arg, arg], part));
        match op {
            FloatOp::Min => self.make(ZFminnmM.of(size), &[mask, a, b]),
            FloatOp::Max => self.make(ZFmaxnmM.of(size), &[mask, a, b]),
            FloatOp::Abs => self.unary(ZFabsM.of(size), mask, a),
            _ => {
                let positive = self.make(ZFmaxnmImmM.of(size), &[mask, a]);
                self.make(ZFminnmImmM.of(size).imm(Format::F16.one() as i64), &[mask, positive])
            }
        }
    }

    fn fma(&mut self, rounding: Rounding, args: &[Node], part: Part) -> Reg {
        let [(a, first), (b, second), (sum, negates_sum)] =
            [0, 1, 2].map(|index| match self.source.as_arith(args[index]) {
                Some((Arith::Float(FloatOp::Neg, _), &[inner])) if !part.is_packed => (inner, true),
                _ => (args[index], false),
            });
        let opcodes = match (first != second, negates_sum) {
            (false, false) => [ZFmlaM, ZFmadM],
            (true, false) => [ZFmlsM, ZFmsbM],
            (false, true) => [ZFnmlsM, ZFnmsbM],
            (true, true) => [ZFnmlaM, ZFnmadM],
        };
        let mask = self.all(part);
        self.multiply_add(
            opcodes.map(|opcode| opcode.of(part.size()).rounding(rounding)),
            mask,
            [a, b, sum],
            part,
        )
    }

    pub(super) fn primitive(&mut self, op: Primitive, args: &[Node], part: Part) -> Reg {
        let (size, mask, z) = (part.size(), self.all(part), self.z(args[0], part.half));
        match op {
            Primitive::Magnitude => self.unary(ZFabsM.of(size), mask, z),
            Primitive::MinNum => self.destructive(ZFminnmM.of(size), Some(ZFminnmM), args, part),
            Primitive::MaxNum => self.destructive(ZFmaxnmM.of(size), Some(ZFmaxnmM), args, part),
            Primitive::RsqrtSeed => self.make(ZFrsqrte.of(size), &[z]),
            Primitive::Scale => {
                let power = self.z(args[1], 0);
                let power = if size == D { self.unpack(power, Sign::Signed, part.half) } else { power };
                self.make(ZFscaleM.of(size), &[mask, z, power])
            }
            _ => unreachable!("{op} is not asked for"),
        }
    }
}
