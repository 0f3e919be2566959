//! Integer operations on vectors.

use pisac_ir::BinaryOp as B;
use pisac_ir::{Arith, BinaryOp, Direction, ShiftOp, Sign, Type, UnaryOp};

use super::{Part, Regs, Selector};
use crate::graph::Node;
use crate::isa::Opcode::{self, *};
use crate::isa::Size::{self, D, S};
use crate::isa::{Form, Reg};
use crate::machine::Action;

/// The form of `op` that leaves inactive lanes as its first operand has them.
pub(super) fn merging(op: BinaryOp) -> Option<Opcode> {
    Some(match op {
        B::Add => ZAddM,
        B::Sub => ZSubM,
        B::Mul => ZMulM,
        B::SDiv => ZSdivM,
        B::UDiv => ZUdivM,
        B::SMin => ZSminM,
        B::UMin => ZUminM,
        B::SMax => ZSmaxM,
        B::UMax => ZUmaxM,
        B::And => ZAndM,
        B::Or => ZOrrM,
        B::Xor => ZEorM,
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn integer(&mut self, arith: Arith, args: &[Node], part: Part) -> Reg {
        match arith {
            Arith::Unary(op) => self.integer_unary(op, args[0], part),
            Arith::Binary(op) => self
                .shorter_binary(op, args[0], args[1], part)
                .unwrap_or_else(|| self.integer_binary(op, args, part)),
            Arith::Shift(op) => self.shift(op, args[0], args[1], part),
            Arith::Funnel(direction) => self.funnel(direction, args, part),
            Arith::Dot4(Sign::Signed, Sign::Signed) => self.on_z(ZSdot.of(S), args, part),
            Arith::Dot4(Sign::Unsigned, Sign::Unsigned) => self.on_z(ZUdot.of(S), args, part),
            Arith::Dot4(Sign::Unsigned, Sign::Signed) => self.on_z(ZUsdot.of(S), args, part),
            Arith::Dot4(..) => self.on_z(ZUsdot.of(S), &[args[0], args[2], args[1]], part),
            _ => unreachable!("{arith:?} is expanded"),
        }
    }

    /// Whether a product with this factor is best made as a value plus itself, shifted.
    fn is_for_adr(&self, size: Size, factor: u64) -> bool {
        size >= S && matches!(factor, 3 | 5 | 9) && self.features.has(ZAdr)
    }

    /// One half of a product. Before SVE2, a multiplication needs a predicate.
    fn multiply(&mut self, op: BinaryOp, args: &[Node], part: Part) -> Reg {
        let (plain, predicated) = match op {
            B::SMulHigh => (ZSmulh, ZSmulhM),
            B::UMulHigh => (ZUmulh, ZUmulhM),
            _ => (ZMul, ZMulM),
        };
        if self.features.has(plain) {
            self.on_z(plain.of(part.size()), args, part)
        } else {
            self.destructive(predicated.of(part.size()), Some(predicated), args, part)
        }
    }

    pub(super) fn on_z(&mut self, form: Form, args: &[Node], part: Part) -> Reg {
        let args: Regs = args.iter().map(|&arg| self.z(arg, part.half)).collect();
        self.make(form, &args)
    }

    pub(super) fn under(&mut self, form: Form, mask: Reg, args: &[Node], part: Part) -> Reg {
        let args: Regs = [mask].into_iter().chain(args.iter().map(|&arg| self.z(arg, part.half))).collect();
        self.make(form, &args)
    }

    fn integer_unary(&mut self, op: UnaryOp, a: Node, part: Part) -> Reg {
        let (size, mask, z) = (part.size(), self.all(part), self.z(a, part.half));
        let opcode = match op {
            UnaryOp::Neg => ZNegM,
            UnaryOp::Not => ZNotM,
            UnaryOp::Abs => ZAbsM,
            UnaryOp::CountOnes => ZCntM,
            UnaryOp::ReverseBits => ZRbitM,
            UnaryOp::FirstBitHigh | UnaryOp::FirstBitLow => {
                let leading =
                    if op == UnaryOp::FirstBitLow { self.unary(ZRbitM.of(size), mask, z) } else { z };
                let operands =
                    [self.make(ZCmpeqImm.of(size), &[mask, z]), self.unary(ZClzM.of(size), mask, leading)];
                return self.make(ZCpyImm.of(size).imm(-1), &operands);
            }
        };
        self.unary(opcode.of(size), mask, z)
    }

    fn integer_binary(&mut self, op: BinaryOp, args: &[Node], part: Part) -> Reg {
        let size = part.size();
        let opcode = match op {
            B::Add => ZAdd,
            B::Sub => ZSub,
            B::Mul | B::SMulHigh | B::UMulHigh => return self.multiply(op, args, part),
            B::SAddSat => ZSqadd,
            B::SSubSat => ZSqsub,
            B::And => ZAnd,
            B::Or => ZOrr,
            B::Xor => ZEor,
            B::SDiv => return self.destructive(ZSdivM.of(size), Some(ZSdivrM), args, part),
            B::UDiv => return self.destructive(ZUdivM.of(size), Some(ZUdivrM), args, part),
            B::SRem | B::URem => {
                let quotient = self.integer_binary(if op == B::SRem { B::SDiv } else { B::UDiv }, args, part);
                let operands =
                    [self.all(part), quotient, self.z(args[1], part.half), self.z(args[0], part.half)];
                return self.make(ZMsbM.of(size), &operands);
            }
            B::SMin | B::UMin | B::SMax | B::UMax => {
                let opcode = merging(op).expect("minima and maxima merge");
                return self.destructive(opcode.of(size), Some(opcode), args, part);
            }
        };
        self.on_z(opcode.of(size), args, part)
    }

    /// The operation with an immediate, or fused with the one that makes an operand.
    fn shorter_binary(&mut self, op: BinaryOp, a: Node, b: Node, part: Part) -> Option<Reg> {
        if part.is_packed {
            return None;
        }
        let (size, ty) = (part.size(), part.ty);
        if let Some(product) = (op == B::Mul).then(|| self.widening_product(&[a, b], part)).flatten() {
            return Some(product);
        }
        if let Some((value, right)) = self.rotation(op, a, b).filter(|_| self.features.has(ZXar)) {
            return Some(self.rotate(value, right, part));
        }
        let Some(bits) = self.source.as_const(b) else {
            return self
                .fused(op, a, b, part)
                .or_else(|| self.fused(op, b, a, part).filter(|_| op.is_commutative()));
        };
        let (signed, unsigned) = (ty.signed(bits), bits as i64);
        let form = match op {
            B::SMin => ZSminImm.of(size).holding(signed),
            B::SMax => ZSmaxImm.of(size).holding(signed),
            B::UMin => ZUminImm.of(size).holding(unsigned),
            B::UMax => ZUmaxImm.of(size).holding(unsigned),
            B::Mul if self.is_for_adr(size, bits) => {
                return Some(self.on_z(ZAdr.of(size).imm(bits.ilog2()), &[a, a], part));
            }
            // These overwrite their operand, as the forms with a register do not.
            _ if !self.dies_here(a) => None,
            B::Add => {
                return self.fused(op, b, a, part).or_else(|| {
                    let form = ZAddImm
                        .of(size)
                        .holding(signed)
                        .or_else(|| ZSubImm.of(size).holding(signed.wrapping_neg()))?;
                    Some(self.on_z(form, &[a], part))
                });
            }
            B::Mul => ZMulImm.of(size).holding(signed),
            B::And => ZAndImm.of(size).holding(unsigned),
            B::Or => ZOrrImm.of(size).holding(unsigned),
            B::Xor => ZEorImm.of(size).holding(unsigned),
            _ => None,
        };
        Some(self.on_z(form?, &[a], part))
    }

    /// One instruction that both computes `b` and applies `op`.
    ///
    /// The first arm whose guard holds decides, even if it then gives up.
    fn fused(&mut self, op: BinaryOp, a: Node, b: Node, part: Part) -> Option<Reg> {
        let (size, (inner, args)) =
            (part.size(), self.absorbable(b).filter(|_| self.source[b].kind.is_vector)?);
        let count =
            args.get(1).and_then(|&count| self.source.as_const(count)).map_or(0, |count| count as i64 & 63);
        Some(match (op, inner) {
            // A multiply-add takes a multiplier for twice as long, and `adr` takes none.
            (B::Add | B::Sub, Arith::Binary(B::Mul))
                if !self.source.as_const(args[1]).is_some_and(|factor| self.is_for_adr(size, factor)) =>
            {
                let (into_sum, into_factor) = if op == B::Add { (ZMlaM, ZMadM) } else { (ZMlsM, ZMsbM) };
                let mask = self.all(part);
                self.multiply_add(
                    [into_sum.of(size), into_factor.of(size)],
                    mask,
                    [args[0], args[1], a],
                    part,
                )
            }
            (B::Add, Arith::Shift(ShiftOp::Left))
                if size >= S && (1..=3).contains(&count) && self.features.has(ZAdr) =>
            {
                self.on_z(ZAdr.of(size).imm(count), &[a, args[0]], part)
            }
            (B::Add, Arith::Shift(ShiftOp::Right)) if self.dies_here(a) && self.features.has(ZUsra) => {
                self.on_z(ZUsra.of(size).holding(count)?, &[a, args[0]], part)
            }
            (B::Add, Arith::Shift(ShiftOp::RightSigned)) if self.dies_here(a) && self.features.has(ZSsra) => {
                self.on_z(ZSsra.of(size).holding(count)?, &[a, args[0]], part)
            }
            (B::Xor, Arith::Binary(B::And)) if self.features.has(ZBsl) => {
                let [mask, ones] = self.chosen_bits(a, args)?;
                self.on_z(ZBsl.of(size), &[ones, a, mask], part)
            }
            (B::Xor, Arith::Binary(B::Xor)) if self.dies_here(a) && self.features.has(ZEor3) => {
                self.on_z(ZEor3.of(size), &[a, args[0], args[1]], part)
            }
            (B::And, Arith::Unary(UnaryOp::Not)) => self.on_z(ZBic.of(size), &[a, args[0]], part),
            _ => return None,
        })
    }

    /// The mask and `ones`, if `factors` are a mask and `ones ^ zeros`.
    fn chosen_bits(&self, zeros: Node, factors: &[Node]) -> Option<[Node; 2]> {
        [0, 1].into_iter().find_map(|side| match self.absorbable(factors[side])? {
            (Arith::Binary(B::Xor), &[ones, other] | &[other, ones]) if other == zeros => {
                Some([factors[1 - side], ones])
            }
            _ => None,
        })
    }

    /// The product of two extended 32-bit vectors, from its halves. That saves unpacking both.
    fn widening_product(&mut self, args: &[Node], part: Part) -> Option<Reg> {
        let (Arith::Extend(sign), &[a]) = self.source.as_arith(args[0])? else { return None };
        let b = self.source.as_arith(args[1]).filter(|&(arith, _)| arith == Arith::Extend(sign))?.1[0];
        if part.ty != Type::I64 || [a, b].map(|node| self.source.ty(node)) != [Type::I32; 2] {
            return None;
        }
        let high = if sign == Sign::Signed { B::SMulHigh } else { B::UMulHigh };
        let halves = [B::Mul, high].map(|op| self.multiply(op, &[a, b], Part { ty: Type::I32, ..part }));
        Some(self.make([ZZip1, ZZip2][part.half].of(S), &halves))
    }

    /// `a * b + sum`, in the form that overwrites the sum or that which overwrites a factor.
    pub(super) fn multiply_add(
        &mut self,
        [into_sum, into_factor]: [Form; 2],
        mask: Reg,
        [a, b, sum]: [Node; 3],
        part: Part,
    ) -> Reg {
        let dies = |node: Node| self.dies_here(node) && matches!(self.places[node], super::Place::Z(_));
        match (dies(sum), dies(a), dies(b)) {
            (false, true, _) => self.under(into_factor, mask, &[a, b, sum], part),
            (false, _, true) => self.under(into_factor, mask, &[b, a, sum], part),
            _ => self.under(into_sum, mask, &[sum, a, b], part),
        }
    }

    fn shift(&mut self, op: ShiftOp, a: Node, count: Node, part: Part) -> Reg {
        let (size, bits) = (part.size(), part.ty.bits());
        let (immediate, register, reversed) = match op {
            ShiftOp::Left => (ZLslImm, ZLslM, ZLslrM),
            ShiftOp::Right => (ZLsrImm, ZLsrM, ZLsrrM),
            ShiftOp::RightSigned => (ZAsrImm, ZAsrM, ZAsrrM),
        };
        match self
            .source
            .as_const(count)
            .filter(|both| !part.is_packed || both >> 16 == both & 0xffff)
            .map(|count| count as u32 & 63)
        {
            Some(0) => self.z(a, part.half),
            Some(count) if count >= bits && op == ShiftOp::Left => self.splat(part.ty, 0),
            Some(count) => {
                let extended =
                    (op == ShiftOp::RightSigned && !part.is_packed).then(|| self.low_field(a, count, part));
                extended
                    .flatten()
                    .unwrap_or_else(|| self.on_z(immediate.of(size).imm(count.min(bits)), &[a], part))
            }
            None => {
                let (mask, z, amounts) =
                    (self.all(part), self.z(a, part.half), self.low_bits(count, 63, part));
                let amounts =
                    if size == D { self.unpack(amounts, Sign::Unsigned, part.half) } else { amounts };
                match self.dies_here(a) {
                    true => self.make(register.of(size), &[mask, z, amounts]),
                    false => self.make(reversed.of(size), &[mask, amounts, z]),
                }
            }
        }
    }

    /// `shifted >> count` with its sign, if that only extends a low byte or half.
    fn low_field(&mut self, shifted: Node, count: u32, part: Part) -> Option<Reg> {
        let (inner, left) = self.source.as_with_const(shifted, Arith::Shift(ShiftOp::Left))?;
        let opcode = match part.ty.bits().checked_sub(count).filter(|_| left == count.into())? {
            8 => ZSxtbM,
            16 => ZSxthM,
            _ => return None,
        };
        let (mask, z) = (self.all(part), self.z(inner, part.half));
        Some(self.unary(opcode.of(part.size()), mask, z))
    }

    /// A count under `mask`, in each of its halves if the operation is packed.
    fn low_bits(&mut self, count: Node, mask: u64, part: Part) -> Reg {
        let z = self.z(count, 0);
        if self.source.as_with_const(count, Arith::Binary(B::And)).is_some_and(|(_, kept)| kept <= mask) {
            return z;
        }
        let mask = self.splat(if part.is_packed { Type::I16 } else { Type::I32 }, mask);
        self.make(ZAnd.of(S), &[z, mask])
    }

    /// A rotation, which reads its value twice, takes the exclusive-or before it for free.
    fn rotate(&mut self, value: Node, right: u32, part: Part) -> Reg {
        let z = self.z(value, part.half);
        let is_plain = matches!(self.code.action_of(z), Some(Action::Plain(Form { op: ZEor | ZEor3, .. })));
        let operands = match self.source.as_arith(value).filter(|_| is_plain && self.uses[value] == 2) {
            Some((Arith::Binary(B::Xor), &[a, b])) => {
                if self.dies_here(a) { [a, b] } else { [b, a] }.map(|node| self.z(node, part.half))
            }
            _ => [z, self.splat(Type::I32, 0)],
        };
        self.make(ZXar.of(part.size()).imm(right), &operands)
    }

    fn funnel(&mut self, direction: Direction, args: &[Node], part: Part) -> Reg {
        let (high, low) = (self.z(args[0], 0), self.z(args[1], 0));
        let Some(count) = self.source.as_const(args[2]).map(|count| count as u32 & 31) else {
            let count = self.low_bits(args[2], 31, part);
            let (mask, rest) = (self.all(part), self.make(ZSubrImm.of(S).imm(32), &[count]));
            let (left, right) = if direction == Direction::Left { (count, rest) } else { (rest, count) };
            let halves =
                [self.make(ZLslrM.of(S), &[mask, left, high]), self.make(ZLsrrM.of(S), &[mask, right, low])];
            return self.make(ZOrr.of(S), &halves);
        };
        let right = if direction == Direction::Left { 32 - count } else { count };
        match right {
            0 => low,
            32 => high,
            _ if args[0] == args[1] && self.features.has(ZXar) => self.rotate(args[0], right, part),
            _ => {
                let shifted = self.make(ZLslImm.of(S).imm(32 - right), &[high]);
                if self.features.has(ZUsra) {
                    return self.make(ZUsra.of(S).imm(right), &[shifted, low]);
                }
                let rest = self.make(ZLsrImm.of(S).imm(right), &[low]);
                self.make(ZOrr.of(S), &[shifted, rest])
            }
        }
    }
}
