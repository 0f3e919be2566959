//! Changes of width and of format, on vectors.

use pisac_ir::{Arith, Format, Rounding, Sign, Type};

use super::{Place, Selector, float};
use crate::graph::Node;
use crate::isa::Opcode::*;
use crate::isa::Reg;
use crate::isa::Size::{self, D, S};

impl Selector<'_> {
    /// One half of a vector of 32 bits, extended to 64.
    pub(super) fn unpack(&mut self, z: Reg, sign: Sign, half: usize) -> Reg {
        let opcodes = if sign == Sign::Signed { [ZSunpklo, ZSunpkhi] } else { [ZUunpklo, ZUunpkhi] };
        self.make(opcodes[half].of(D), &[z])
    }

    pub(super) fn resize(&mut self, node: Node, arith: Arith, args: &[Node]) -> Place {
        let (a, from) = (args[0], self.source.ty(args[0]));
        self.each_part(node, |this, part| match (arith, from) {
            (Arith::Extend(sign), Type::Pred) => {
                let mask = this.mask_for(a, part);
                this.make(
                    ZCpyImmZeroing.of(part.size().max(S)).imm(if sign == Sign::Signed { -1 } else { 1 }),
                    &[mask],
                )
            }
            (Arith::Extend(sign), _) => {
                let lanes = this.fill_lanes(a, sign);
                if part.ty == Type::I64 { this.unpack(lanes, sign, part.half) } else { lanes }
            }
            (Arith::Truncate | Arith::High, Type::I64) => {
                let halves = [this.z(a, 0), this.z(a, 1)];
                this.make(if arith == Arith::High { ZUzp2 } else { ZUzp1 }.of(S), &halves)
            }
            (Arith::High, _) => this.on_z(ZLsrImm.of(S).imm(part.ty.bits()), args, part),
            (Arith::Concat, Type::I32) => this.on_z([ZZip1, ZZip2][part.half].of(S), args, part),
            (Arith::Concat, _) => this.on_z(ZTrn1.of(Size::of(from)), args, part),
            _ => this.z(a, 0),
        })
    }

    /// A value of 32 bits or fewer, extended to its whole lane.
    fn fill_lanes(&mut self, node: Node, sign: Sign) -> Reg {
        let (ty, z) = (self.source.ty(node), self.z(node, 0));
        if ty == Type::I32 || self.banks.loaded_sign(self.source, node) == Some(sign) {
            return z;
        }
        if sign == Sign::Unsigned {
            let mask = self.splat(Type::I32, ty.mask());
            return self.make(ZAnd.of(S), &[z, mask]);
        }
        let mask = self.all_lanes();
        self.unary(if ty == Type::I8 { ZSxtbM } else { ZSxthM }.of(S), mask, z)
    }

    pub(super) fn convert(&mut self, node: Node, arith: Arith, a: Node) -> Place {
        let (opcode, rounding) = match arith {
            Arith::FloatToInt(_, Sign::Signed, _) => (ZFcvtzsM, Rounding::NearestEven),
            Arith::FloatToInt(..) => (ZFcvtzuM, Rounding::NearestEven),
            Arith::IntToFloat(_, Sign::Signed, rounding) => (ZScvtfM, rounding),
            Arith::IntToFloat(.., rounding) => (ZUcvtfM, rounding),
            Arith::FloatConvert { to: Format::Bf16, rounding, .. } => (ZBfcvtM, rounding),
            Arith::FloatConvert { rounding, .. } => (ZFcvtM, rounding),
            _ => (ZFcvtxM, Rounding::NearestEven),
        };
        let (to, from) = (Size::of(self.source.ty(node)), Size::of(self.source.ty(a)));
        let (form, mask) = (opcode.of(to).source(from).rounding(rounding), self.all_lanes());
        let convert = |this: &mut Self, half: usize| {
            let z = match (this.z(a, half), arith) {
                (z, Arith::FloatToInt(.., rounding)) if rounding != Rounding::Zero => {
                    this.unary(float::to_integral(rounding).of(from), mask, z)
                }
                (z, _) => z,
            };
            let z = if to == D && from < D { this.unpack(z, Sign::Unsigned, half) } else { z };
            this.unary(form, mask, z)
        };
        self.each_part(node, |this, part| match from == D && to < D {
            true => {
                let halves = [convert(this, 0), convert(this, 1)];
                this.make(ZUzp1.of(S), &halves)
            }
            false => convert(this, part.half),
        })
    }
}
