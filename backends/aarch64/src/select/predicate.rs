//! Comparisons, masks and selection on vectors, and the operations that look across lanes.
//!
//! A predicate has a bit for each 32-bit lane, and no other bit set. That of packed strips has one for each
//! narrow lane.

use pisac_ir::BinaryOp as B;
use pisac_ir::{Arith, Condition, FloatCondition, FloatOp, Primitive, Type, UnaryOp};

use super::integer::merging;
use super::packed::packed;
use super::{Part, Place, Selector, Test, float, integer};
use crate::graph::Node;
use crate::isa::Opcode::*;
use crate::isa::Size::{D, S};
use crate::isa::{Class, Cond, Reg};
use crate::vector::Op;

impl Selector<'_> {
    /// A uniform condition becomes a mask for lanes of 32 bits, so packed lanes must not pass one.
    pub(super) fn p(&mut self, node: Node) -> Reg {
        let end = match (self.places[node], self.source[node].op) {
            (Place::P(p), _) => return p,
            (_, Op::Const(0)) => return self.make(Pfalse.of(S), &[]),
            (_, Op::Const(_)) => return self.all_lanes(),
            (_, Op::Undefined) => return self.undefined(Class::P),
            (Place::Flags(test, holds), _) => self.conditional(Csetm, D, (test, holds), &[]),
            _ => {
                let x = self.x(node);
                self.make(Sbfx.of(D).imm2(1), &[x])
            }
        };
        self.make(Whilelo.of(S), &[Reg::ZR, end])
    }

    /// The predicate for one register of a vector.
    pub(super) fn mask_for(&mut self, node: Node, part: Part) -> Reg {
        let p = self.p(node);
        match part.ty == Type::I64 && self.source[node].kind.is_vector {
            true => self.make([Punpklo, Punpkhi][part.half].of(S), &[p]),
            false => p,
        }
    }

    pub(super) fn predicate(&mut self, arith: Arith, args: &[Node]) -> Reg {
        let all = self.all_lanes();
        let (opcode, operands) = match arith {
            Arith::Compare(_) | Arith::FloatCompare(..) => return self.comparison(arith, args, all),
            Arith::Unary(_) => {
                let p = self.p(args[0]);
                return self.make(PNot.of(S), &[all, p]);
            }
            Arith::Binary(B::And) => {
                match self.governed(args[0], args[1]).or_else(|| self.governed(args[1], args[0])) {
                    Some(both) => return both,
                    None => (PAnd, [self.p(args[0]), self.p(args[1]), self.p(args[1])]),
                }
            }
            Arith::Binary(op) => {
                (if op == B::Or { POrr } else { PEor }, [all, self.p(args[0]), self.p(args[1])])
            }
            _ => (PSel, [self.p(args[0]), self.p(args[1]), self.p(args[2])]),
        };
        self.make(opcode.of(S), &operands)
    }

    /// `mask & other`, by computing `other` under the mask.
    fn governed(&mut self, mask: Node, other: Node) -> Option<Reg> {
        if let Op::Packed(arith @ (Arith::Compare(_) | Arith::FloatCompare(..)), lane) = self.source[other].op
            && self.is_spent(other)
        {
            let mask = self.p(mask);
            return Some(self.compare_part(arith, &self.source[other].args, mask, packed(lane)));
        }
        match (self.source.as_arith(other)?, self.is_spent(other)) {
            ((Arith::Unary(UnaryOp::Not), &[inverse]), _) => {
                let operands = [self.p(mask), self.p(inverse)];
                Some(self.make(PNot.of(S), &operands))
            }
            ((arith @ (Arith::Compare(_) | Arith::FloatCompare(..)), args), true)
                if self.source[other].kind.is_vector && self.source.ty(args[0]) != Type::I64 =>
            {
                let mask = self.p(mask);
                Some(self.comparison(arith, args, mask))
            }
            _ => None,
        }
    }

    fn comparison(&mut self, arith: Arith, args: &[Node], mask: Reg) -> Reg {
        let ty = self.source.ty(args[0]);
        let mut compare =
            |half: usize| self.compare_part(arith, args, mask, Part { ty, half, is_packed: false });
        if ty != Type::I64 {
            return compare(0);
        }
        let halves = [compare(0), compare(1)];
        self.make(PUzp1.of(S), &halves)
    }

    pub(super) fn compare_part(&mut self, arith: Arith, args: &[Node], mask: Reg, part: Part) -> Reg {
        match arith {
            Arith::Compare(condition) => self.compare_integers(condition, args, mask, part),
            Arith::FloatCompare(condition, _) => self.compare_floats(condition, args, mask, part),
            _ => unreachable!("{arith:?} is no comparison"),
        }
    }

    fn compare_integers(&mut self, condition: Condition, args: &[Node], mask: Reg, part: Part) -> Reg {
        let (immediate, register, is_swapped) = match condition {
            Condition::Eq => (ZCmpeqImm, ZCmpeq, false),
            Condition::Ne => (ZCmpneImm, ZCmpne, false),
            Condition::SLt => (ZCmpltImm, ZCmpgt, true),
            Condition::SLe => (ZCmpleImm, ZCmpge, true),
            Condition::SGt => (ZCmpgtImm, ZCmpgt, false),
            Condition::SGe => (ZCmpgeImm, ZCmpge, false),
            Condition::ULt => (ZCmploImm, ZCmphi, true),
            Condition::ULe => (ZCmplsImm, ZCmphs, true),
            Condition::UGt => (ZCmphiImm, ZCmphi, false),
            Condition::UGe => (ZCmphsImm, ZCmphs, false),
        };
        let is_unsigned = condition.sign() == Some(pisac_ir::Sign::Unsigned);
        let value = self
            .source
            .as_const(args[1])
            .map(|bits| if is_unsigned { bits as i64 } else { part.ty.signed(bits) });
        match value.and_then(|value| immediate.of(part.size()).holding(value)) {
            Some(form) => self.under(form, mask, &args[..1], part),
            None if is_swapped => self.under(register.of(part.size()), mask, &[args[1], args[0]], part),
            None => self.under(register.of(part.size()), mask, args, part),
        }
    }

    fn compare_floats(&mut self, condition: FloatCondition, args: &[Node], mask: Reg, part: Part) -> Reg {
        let (with_zero, register, magnitudes) = match condition {
            FloatCondition::Eq => (Some(ZFcmeqZero), ZFcmeq, None),
            FloatCondition::Ne => (Some(ZFcmneZero), ZFcmne, None),
            FloatCondition::Lt => (Some(ZFcmltZero), ZFcmgt, Some(ZFacgt)),
            FloatCondition::Le => (Some(ZFcmleZero), ZFcmge, Some(ZFacge)),
            FloatCondition::Gt => (Some(ZFcmgtZero), ZFcmgt, Some(ZFacgt)),
            FloatCondition::Ge => (Some(ZFcmgeZero), ZFcmge, Some(ZFacge)),
            FloatCondition::Unordered => (None, ZFcmuo, None),
        };
        if let Some(opcode) = with_zero.filter(|_| self.source.as_const(args[1]) == Some(0)) {
            return self.under(opcode.of(part.size()), mask, &args[..1], part);
        }
        let without_sign = |node: Node| match self.source.as_arith(node) {
            Some((Arith::Primitive(Primitive::Magnitude, _), &[inner])) => Some(inner),
            _ => self.source.as_const(node).filter(|bits| bits & part.ty.sign_bit() == 0).map(|_| node),
        };
        let (opcode, mut operands) = match (magnitudes, without_sign(args[0]), without_sign(args[1])) {
            (Some(opcode), Some(a), Some(b)) => (opcode, [a, b]),
            _ => (register, [args[0], args[1]]),
        };
        if matches!(condition, FloatCondition::Lt | FloatCondition::Le) {
            operands.reverse();
        }
        self.under(opcode.of(part.size()), mask, &operands, part)
    }

    pub(super) fn select(&mut self, args: &[Node], part: Part) -> Reg {
        let (mask, size) = (self.mask_for(args[0], part), part.size().max(S));
        if let Some(merged) = self.merged(mask, args[1], args[2], part) {
            return merged;
        }
        let small = self.source.as_const(args[1]).filter(|_| self.source.as_const(args[2]) == Some(0));
        match small.and_then(|bits| ZCpyImmZeroing.of(size).holding(part.ty.signed(bits))) {
            Some(form) => self.make(form, &[mask]),
            None => self.under(ZSel.of(size), mask, &args[1..], part),
        }
    }

    /// `changed` in the active lanes and `kept` in the others, if the one is an operation on the other.
    fn merged(&mut self, mask: Reg, changed: Node, kept: Node, part: Part) -> Option<Reg> {
        let (arith, args) = self.absorbable(changed).filter(|_| self.source[changed].kind.is_vector)?;
        let size = part.size();
        let (form, is_commutative) = match arith {
            Arith::Binary(op) => (integer::merging(op)?.of(size), op.is_commutative()),
            Arith::Float(FloatOp::Fma, mode) if args[2] == kept => {
                return Some(self.under(
                    ZFmlaM.of(size).rounding(mode.rounding),
                    mask,
                    &[kept, args[0], args[1]],
                    part,
                ));
            }
            Arith::Float(op, mode) => {
                (float::merging(op)?.of(size).rounding(mode.rounding), op != FloatOp::Sub)
            }
            _ => return None,
        };
        let other = if args[0] == kept {
            args[1]
        } else {
            Some(args[0]).filter(|_| is_commutative && args[1] == kept)?
        };
        Some(self.under(form, mask, &[kept, other], part))
    }

    pub(super) fn across_lanes(&mut self, op: Op, args: &[Node]) -> Place {
        match op {
            Op::While => {
                let ends = [self.x_or_zero(args[0]), self.x(args[1])];
                Place::P(self.make(Whilelo.of(S), &ends))
            }
            Op::Any => {
                let p = self.p(args[0]);
                Place::Flags(Test::new(Ptest.of(S), &[p]), Cond::Ne)
            }
            Op::Count => {
                let p = self.p(args[0]);
                Place::X(self.make(Cntp.of(S), &[p, p]))
            }
            Op::Rank => Place::Z([self.rank(args[0], args[1]); 2]),
            Op::FirstOnly => {
                let p = self.p(args[0]);
                Place::P(self.make(Brka.of(S), &[p, p]))
            }
            Op::FirstIndex => Place::X(self.first_index(args[0], args[1])),
            Op::Reduce(op) => {
                let opcode = match op {
                    B::SMin => ZSminv,
                    B::UMin => ZUminv,
                    B::SMax => ZSmaxv,
                    B::UMax => ZUmaxv,
                    B::And => ZAndv,
                    B::Or => ZOrv,
                    B::Xor => ZEorv,
                    _ => ZUaddv,
                };
                let ty = self.source.ty(args[0]);
                let part = Part { ty, half: 0, is_packed: false };
                let mask = self.all(part);
                let mut lanes = self.z(args[0], 0);
                if ty == Type::I64 {
                    let operands = [mask, lanes, self.z(args[0], 1)];
                    lanes = self
                        .make(merging(op).expect("a reduction has such a form").of(part.size()), &operands);
                }
                let reduced = self.make(opcode.of(part.size()), &[mask, lanes]);
                Place::X(self.make(FmovToInt.of(part.size()), &[reduced]))
            }
            _ => {
                let operands = [self.p(args[0]), self.z(args[1], 0)];
                Place::X(self.make(ZLastb.of(S), &operands))
            }
        }
    }

    fn rank(&mut self, mask: Node, keys: Node) -> Reg {
        const MOST_LANES: u32 = 2048 / 32;
        let mask = self.p(mask);
        if self.features.has(ZHistcnt) {
            let keys = self.z(keys, 0);
            return self.make(ZHistcnt.of(S), &[mask, keys, keys]);
        }
        assert!(
            !self.source[keys].kind.is_vector,
            "without `histcnt`, no plan compares lanes with each other"
        );
        // A prefix sum. `tbl` gives zero for a lane before the first.
        let lanes = self.make(ZIndexImmImm.of(S).imm2(1), &[]);
        let mut sums = self.make(ZCpyImmZeroing.of(S).imm(1), &[mask]);
        for step in 0..MOST_LANES.ilog2() {
            let earlier = self.make(ZSubImm.of(S).imm(1 << step), &[lanes]);
            let carried = self.make(ZTbl.of(S), &[sums, earlier]);
            sums = self.make(ZAdd.of(S), &[sums, carried]);
        }
        sums
    }

    fn first_index(&mut self, mask: Node, holds: Node) -> Reg {
        let (mask, holds) = (self.p(mask), self.p(holds));
        if self.features.has(Firstp) {
            return self.make(Firstp.of(S), &[mask, holds]);
        }
        let (all, both) = (self.all_lanes(), self.make(PAnd.of(S), &[mask, holds, holds]));
        let before = self.make(Brkb.of(S), &[all, both]);
        let count = self.make(Cntp.of(S), &[all, before]);
        self.conditional(Csinv, S, (Test::new(Ptest.of(S), &[both]), Cond::Ne), &[count, Reg::ZR])
    }
}
