//! Integer operations in `x` registers, and branches.

use pisac_ir::BinaryOp as B;
use pisac_ir::{Arith, BinaryOp, Condition, Direction, ShiftOp, Sign, Type, UnaryOp};

use super::{Bank, Form, Machine, Place, Selector};
use crate::graph::Node;
use crate::isa::Opcode::{self, *};
use crate::isa::Size::{D, S};
use crate::isa::{Cond, Reg, Size, Traits};

fn register_size(ty: Type) -> Size {
    Size::of(ty).max(S)
}

fn flags_for(condition: Condition) -> Cond {
    match condition {
        Condition::Eq => Cond::Eq,
        Condition::Ne => Cond::Ne,
        Condition::SLt => Cond::Lt,
        Condition::SLe => Cond::Le,
        Condition::SGt => Cond::Gt,
        Condition::SGe => Cond::Ge,
        Condition::ULt => Cond::Lo,
        Condition::ULe => Cond::Ls,
        Condition::UGt => Cond::Hi,
        Condition::UGe => Cond::Hs,
    }
}

impl Selector<'_> {
    pub(super) fn scalar(&mut self, node: Node, arith: Arith, args: &[Node]) -> Place {
        let (ty, from) = (self.source.ty(node), self.source.ty(args[0]));
        Place::X(match arith {
            Arith::Compare(condition) => {
                return Place::Flags(self.compare(condition, args[0], args[1]), flags_for(condition));
            }
            Arith::Unary(UnaryOp::Not) if ty == Type::Pred => {
                let (flags, condition) = self.flags(args[0]);
                return Place::Flags(flags, condition.inverse());
            }
            Arith::Unary(op) => self.scalar_unary(op, args[0], register_size(ty)),
            Arith::Binary(op) => self.scalar_binary(op, args[0], args[1], ty),
            Arith::Shift(op) => self.scalar_shift(op, args[0], args[1], ty),
            Arith::Funnel(direction) => self.scalar_funnel(direction, args),
            Arith::Select => {
                let (flags, condition) = self.flags(args[0]);
                let operands = [self.x_or_zero(args[1]), self.x_or_zero(args[2]), flags];
                self.make(Csel.of(register_size(ty)).imm(condition), &operands)
            }
            Arith::Extend(sign) => self.extended(args[0], sign, register_size(ty)),
            Arith::High => self.on_x(LsrImm.of(register_size(from)).imm(ty.bits()), &args[..1]),
            Arith::Concat => self.on_x(Bfi.of(register_size(ty)).imm(from.bits()).imm2(from.bits()), args),
            _ => self.x(args[0]),
        })
    }

    fn on_x(&mut self, form: Form, args: &[Node]) -> Node {
        let args: crate::graph::Nodes = args.iter().map(|&arg| self.x(arg)).collect();
        self.make(form, &args)
    }

    /// `node` with its upper bits made right for a register of this size.
    fn extended(&mut self, node: Node, sign: Sign, size: Size) -> Node {
        let from = self.source.ty(node);
        if from.bits() >= size.bits() {
            return self.x(node);
        }
        if let Some(bits) = self.source.as_const(node) {
            return self.constant(if sign == Sign::Signed { from.signed(bits) as u64 } else { bits });
        }
        if let Place::Flags(flags, condition) = self.places[node] {
            let form = if sign == Sign::Signed { Csetm.of(size) } else { Cset.of(S) };
            return self.make(form.imm(condition), &[flags]);
        }
        let x = self.x(node);
        match (sign, from) {
            (Sign::Unsigned, Type::I32) if self.is_zero_extended(x) => x,
            (Sign::Unsigned, Type::I32) => self.make(Mov.of(S), &[x]),
            (Sign::Unsigned, _) if self.banks.loaded_sign(self.source, node) == Some(sign) => x,
            (Sign::Unsigned, _) => self.make(AndImm.of(S).imm(from.mask() as i64), &[x]),
            (Sign::Signed, Type::I32) => self.make(Sxtw.of(D), &[x]),
            (Sign::Signed, _) => self.make(Sbfx.of(size).imm2(from.bits()), &[x]),
        }
    }

    /// Writing a `w` register clears the upper half.
    fn is_zero_extended(&self, x: Node) -> bool {
        matches!(self.graph[x].op, Machine::Inst(form) if form.size == S && !matches!(form.op, Firstp | Cntp))
    }

    /// The comparison that tells whether a scalar predicate holds, and how it tells.
    pub(super) fn flags(&mut self, node: Node) -> (Node, Cond) {
        match self.places[node] {
            Place::Flags(flags, condition) => (flags, condition),
            Place::P(p) => (self.make(Ptest.of(S), &[p, p]), Cond::Ne),
            _ => (self.on_x(TstImm.of(S).imm(1), &[node]), Cond::Ne),
        }
    }

    fn compare(&mut self, condition: Condition, a: Node, b: Node) -> Node {
        let (ty, sign) = (self.source.ty(a), condition.sign().unwrap_or(Sign::Unsigned));
        let size = register_size(ty);
        let constant = self
            .source
            .as_const(b)
            .map(|bits| if ty >= Type::I32 || sign == Sign::Signed { ty.signed(bits) } else { bits as i64 });
        if let Some((tested, mask)) = self.source.as_with_const(a, Arith::Binary(B::And))
            && constant == Some(0)
            && condition.sign().is_none()
            && let Some(form) = TstImm.of(size).holding(mask as i64)
        {
            return self.on_x(form, &[tested]);
        }
        let immediate = constant.and_then(|value| {
            CmpImm.of(size).holding(value).or_else(|| CmnImm.of(size).holding(value.wrapping_neg()))
        });
        let a = self.extended(a, sign, size);
        match immediate {
            Some(form) => self.make(form, &[a]),
            None => {
                let b = self.extended(b, sign, size);
                self.make(Cmp.of(size), &[a, b])
            }
        }
    }

    /// The instruction that jumps if `condition` holds.
    pub(super) fn branch(&mut self, condition: Node) -> Node {
        let (form, operand) = match self.places[condition] {
            Place::Flags(flags, holds) => {
                let test = &self.graph[flags];
                match (test.op, holds) {
                    (Machine::Inst(Form { op: CmpImm, imm: 0, size, .. }), Cond::Eq | Cond::Ne) => {
                        (if holds == Cond::Eq { Cbz.of(size) } else { Cbnz.of(size) }, test.args[0])
                    }
                    (Machine::Inst(Form { op: TstImm, imm, size, .. }), Cond::Eq | Cond::Ne)
                        if imm.count_ones() == 1 =>
                    {
                        (
                            if holds == Cond::Eq { Tbz } else { Tbnz }.of(size).imm(imm.trailing_zeros()),
                            test.args[0],
                        )
                    }
                    _ => (BCond.of(S).imm(holds), flags),
                }
            }
            Place::P(_) => (BCond.of(S).imm(Cond::Ne), self.flags(condition).0),
            _ => (Tbnz.of(S), self.x(condition)),
        };
        debug_assert!(form.op.is(Traits::PINNED));
        self.graph.push(Machine::Inst(form), Bank::Flags, &[operand])
    }

    fn scalar_unary(&mut self, op: UnaryOp, a: Node, size: Size) -> Node {
        let x = self.x(a);
        match op {
            UnaryOp::Neg => self.make(Neg.of(size), &[x]),
            UnaryOp::Not => self.make(Mvn.of(size), &[x]),
            UnaryOp::ReverseBits => self.make(Rbit.of(size), &[x]),
            UnaryOp::Abs => {
                let flags = self.make(CmpImm.of(size), &[x]);
                self.make(Csneg.of(size).imm(Cond::Ge), &[x, x, flags])
            }
            _ => {
                let leading = if op == UnaryOp::FirstBitLow { self.make(Rbit.of(size), &[x]) } else { x };
                let operands = [
                    self.make(Clz.of(size), &[leading]),
                    self.register(Reg::ZR),
                    self.make(CmpImm.of(size), &[x]),
                ];
                self.make(Csinv.of(size).imm(Cond::Ne), &operands)
            }
        }
    }

    fn scalar_binary(&mut self, op: BinaryOp, a: Node, b: Node, ty: Type) -> Node {
        let size = register_size(ty);
        let mut logical = |register: Opcode, immediate: Opcode, inverting: Opcode| {
            if let Some(form) =
                self.source.as_const(b).and_then(|bits| immediate.of(size).holding(bits as i64))
            {
                return self.on_x(form, &[a]);
            }
            match self.source.as_arith(b) {
                Some((Arith::Unary(UnaryOp::Not), &[inverse])) => {
                    self.on_x(inverting.of(size), &[a, inverse])
                }
                _ => self.on_x(register.of(size), &[a, b]),
            }
        };
        match op {
            B::And => logical(And, AndImm, Bic),
            B::Or => logical(Orr, OrrImm, Orn),
            B::Xor => logical(Eor, EorImm, Eon),
            B::Add => self
                .fused_add(a, b, ty)
                .or_else(|| self.fused_add(b, a, ty))
                .unwrap_or_else(|| self.on_x(Add.of(size), &[a, b])),
            B::Sub => match self.absorbable(b) {
                Some((Arith::Binary(B::Mul), &[x, y])) => self.on_x(Msub.of(size), &[x, y, a]),
                _ => self.on_x(Sub.of(size), &[a, b]),
            },
            B::Mul => self.on_x(Mul.of(size), &[a, b]),
            B::SMulHigh if size == D => self.on_x(Smulh.of(D), &[a, b]),
            B::UMulHigh if size == D => self.on_x(Umulh.of(D), &[a, b]),
            B::SMulHigh | B::UMulHigh => {
                let product = self.on_x(if op == B::SMulHigh { Smull } else { Umull }.of(D), &[a, b]);
                self.make(LsrImm.of(D).imm(32), &[product])
            }
            B::SDiv => self.on_x(Sdiv.of(size), &[a, b]),
            B::UDiv => self.on_x(Udiv.of(size), &[a, b]),
            B::SRem | B::URem => {
                let operands = [
                    self.on_x(if op == B::SRem { Sdiv } else { Udiv }.of(size), &[a, b]),
                    self.x(b),
                    self.x(a),
                ];
                self.make(Msub.of(size), &operands)
            }
            B::SMin => self.pick(Condition::SLt, a, b, size),
            B::UMin => self.pick(Condition::ULt, a, b, size),
            B::SMax => self.pick(Condition::SGt, a, b, size),
            B::UMax => self.pick(Condition::UGt, a, b, size),
            B::SAddSat | B::SSubSat => unreachable!("saturation is done in vectors"),
        }
    }

    /// `a` if the condition holds between the two, and else `b`.
    fn pick(&mut self, condition: Condition, a: Node, b: Node, size: Size) -> Node {
        let operands = [self.x(a), self.x_or_zero(b), self.compare(condition, a, b)];
        self.make(Csel.of(size).imm(flags_for(condition)), &operands)
    }

    /// One instruction that both computes `b` and adds it to `a`.
    fn fused_add(&mut self, a: Node, b: Node, ty: Type) -> Option<Node> {
        let (size, source) = (register_size(ty), self.source);
        if let Some(value) = source.as_const(b).map(|bits| ty.signed(bits)) {
            let form =
                AddImm.of(size).holding(value).or_else(|| SubImm.of(size).holding(value.wrapping_neg()));
            if let Some(form) = form {
                return Some(self.on_x(form, &[a]));
            }
            // Neighbouring addresses share the upper part, and no register has to hold their offsets.
            let upper = AddImm.of(size).holding(value & !0xfff).filter(|_| size == D)?;
            let page = self.on_x(upper, &[a]);
            return Some(self.make(AddImm.of(size).imm(value & 0xfff), &[page]));
        }
        if let Some((Arith::Binary(B::Mul), &[x, y])) = self.absorbable(b) {
            return Some(self.on_x(Madd.of(size), &[x, y, a]));
        }
        // What a loop does not change is shifted and extended once, outside it.
        let is_here = |node: Node| source.flow.share_a_loop(source[node].block, self.graph.block);
        let is_later = source.flow.position(source[b].block) >= source.flow.position(source[a].block);
        if !is_here(b) && !is_later {
            return None;
        }
        let shifted = source
            .as_with_const(b, Arith::Shift(ShiftOp::Left))
            .filter(|&(_, count)| count < ty.bits().into());
        let (inner, count) = shifted.unwrap_or((b, 0));
        match source.as_arith(inner) {
            Some((Arith::Extend(sign), &[narrow]))
                if size == D && source.ty(narrow) == Type::I32 && count <= 3 =>
            {
                let op = if sign == Sign::Signed { AddSxtw } else { AddUxtw };
                Some(self.on_x(op.of(D).imm(count as i64), &[a, narrow]))
            }
            _ => shifted.map(|_| self.on_x(AddLsl.of(size).imm(count as i64), &[a, inner])),
        }
    }

    fn scalar_shift(&mut self, op: ShiftOp, a: Node, count: Node, ty: Type) -> Node {
        let size = register_size(ty);
        let Some(count) = self.source.as_const(count).map(|count| count as u32 & 63) else {
            // A shift of 64 bits reads six bits of its count, as PISA's do at every width.
            let (op, a) = match op {
                ShiftOp::Left => (Lsl, self.x(a)),
                ShiftOp::Right => (Lsr, self.extended(a, Sign::Unsigned, D)),
                ShiftOp::RightSigned => (Asr, self.extended(a, Sign::Signed, D)),
            };
            let count = self.x(count);
            return self.make(op.of(D), &[a, count]);
        };
        match op {
            ShiftOp::RightSigned => self.on_x(AsrImm.of(size).imm(count.min(ty.bits() - 1)), &[a]),
            _ if count >= ty.bits() => self.constant(0),
            ShiftOp::Left => self.on_x(LslImm.of(size).imm(count), &[a]),
            ShiftOp::Right => self.on_x(LsrImm.of(size).imm(count), &[a]),
        }
    }

    fn scalar_funnel(&mut self, direction: Direction, args: &[Node]) -> Node {
        match (self.source.as_const(args[2]).map(|count| count as u32 & 31), direction) {
            (Some(0), Direction::Left) => self.x(args[0]),
            (Some(count), Direction::Left) => self.on_x(Extr.of(S).imm(32 - count), &args[..2]),
            (Some(count), Direction::Right) => self.on_x(Extr.of(S).imm(count), &args[..2]),
            (None, _) => {
                let operands = [
                    self.on_x(Bfi.of(D).imm(32).imm2(32), &[args[1], args[0]]),
                    self.on_x(AndImm.of(S).imm(31), &args[2..]),
                ];
                let shifted =
                    self.make(if direction == Direction::Left { Lsl } else { Lsr }.of(D), &operands);
                if direction == Direction::Left {
                    self.make(LsrImm.of(D).imm(32), &[shifted])
                } else {
                    shifted
                }
            }
        }
    }
}
