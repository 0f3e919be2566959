//! Integer operations in `x` registers, and branches.

use pisac_ir::BinaryOp as B;
use pisac_ir::{Arith, BinaryOp, Condition, Direction, ShiftOp, Sign, Type, UnaryOp};

use super::{Place, Regs, Selector, Test};
use crate::graph::{Block, Node};
use crate::isa::Opcode::{self, *};
use crate::isa::Size::{D, S};
use crate::isa::{Cond, Form, Reg, Size};
use crate::machine::Action;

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
                let flags = self.flags(args[0]);
                let operands = [self.x_or_zero(args[1]), self.x_or_zero(args[2])];
                self.conditional(Csel, register_size(ty), flags, &operands)
            }
            Arith::Extend(sign) => self.extended(args[0], sign, register_size(ty)),
            Arith::High => self.on_x(LsrImm.of(register_size(from)).imm(ty.bits()), &args[..1]),
            Arith::Concat => self.on_x(Bfi.of(register_size(ty)).imm(from.bits()).imm2(from.bits()), args),
            _ => self.x(args[0]),
        })
    }

    fn on_x(&mut self, form: Form, args: &[Node]) -> Reg {
        let args: Regs = args.iter().map(|&arg| self.x(arg)).collect();
        self.make(form, &args)
    }

    /// `node` with its upper bits made right for a register of this size.
    fn extended(&mut self, node: Node, sign: Sign, size: Size) -> Reg {
        let from = self.source.ty(node);
        if from.bits() >= size.bits() {
            return self.x(node);
        }
        if let Some(bits) = self.source.as_const(node) {
            return self.constant(if sign == Sign::Signed { from.signed(bits) as u64 } else { bits });
        }
        if let Place::Flags(flags, condition) = self.places[node] {
            let (op, size) = if sign == Sign::Signed { (Csetm, size) } else { (Cset, S) };
            return self.conditional(op, size, (flags, condition), &[]);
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
    fn is_zero_extended(&self, x: Reg) -> bool {
        match self.code.action_of(x) {
            Some(Action::Plain(form) | Action::InvariantLoad(form)) => {
                form.size == S && !matches!(form.op, Firstp | Cntp)
            }
            Some(Action::Conditional { size, .. }) => size == S,
            _ => false,
        }
    }

    /// The comparison that tells whether a scalar predicate holds, and how it tells.
    pub(super) fn flags(&mut self, node: Node) -> (Test, Cond) {
        match self.places[node] {
            Place::Flags(flags, condition) => (flags, condition),
            Place::P(p) => (Test::new(Ptest.of(S), &[p]), Cond::Ne),
            _ => (Test::new(TstImm.of(S).imm(1), &[self.x(node)]), Cond::Ne),
        }
    }

    fn compare(&mut self, condition: Condition, a: Node, b: Node) -> Test {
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
            return Test::new(form, &[self.x(tested)]);
        }
        let immediate = constant.and_then(|value| {
            CmpImm.of(size).holding(value).or_else(|| CmnImm.of(size).holding(value.wrapping_neg()))
        });
        let a = self.extended(a, sign, size);
        match immediate {
            Some(form) => Test::new(form, &[a]),
            None => Test::new(Cmp.of(size), &[a, self.extended(b, sign, size)]),
        }
    }

    /// Ends the block with a jump to the first target if `condition` holds, and else to the second.
    pub(super) fn branch(&mut self, condition: Node, targets: [Block; 2]) {
        let (test, holds) = self.flags(condition);
        let Form { op, size, imm, .. } = test.form;
        let on_register = match (op, holds) {
            (CmpImm, Cond::Eq) if imm == 0 => Cbz.of(size),
            (CmpImm, Cond::Ne) if imm == 0 => Cbnz.of(size),
            (TstImm, Cond::Eq) if imm.count_ones() == 1 => Tbz.of(size).imm(imm.trailing_zeros()),
            (TstImm, Cond::Ne) if imm.count_ones() == 1 => Tbnz.of(size).imm(imm.trailing_zeros()),
            _ => {
                let (action, sources) = test.read_by(BCond, S, holds, &[]);
                return self.code.branch(action, &sources, targets);
            }
        };
        self.code.branch(Action::Plain(on_register), test.operands(), targets);
    }

    fn scalar_unary(&mut self, op: UnaryOp, a: Node, size: Size) -> Reg {
        let x = self.x(a);
        let with_zero = Test::new(CmpImm.of(size), &[x]);
        match op {
            UnaryOp::Neg => self.make(Neg.of(size), &[x]),
            UnaryOp::Not => self.make(Mvn.of(size), &[x]),
            UnaryOp::ReverseBits => self.make(Rbit.of(size), &[x]),
            UnaryOp::Abs => self.conditional(Csneg, size, (with_zero, Cond::Ge), &[x, x]),
            _ => {
                let leading = if op == UnaryOp::FirstBitLow { self.make(Rbit.of(size), &[x]) } else { x };
                let zeros = self.make(Clz.of(size), &[leading]);
                self.conditional(Csinv, size, (with_zero, Cond::Ne), &[zeros, Reg::ZR])
            }
        }
    }

    fn scalar_binary(&mut self, op: BinaryOp, a: Node, b: Node, ty: Type) -> Reg {
        let size = register_size(ty);
        if ty >= Type::I32 {
            if let Some((value, right)) = self.rotation(op, a, b) {
                return self.on_x(Extr.of(size).imm(right), &[value, value]);
            }
            if let Some(fused) = self.with_shifted(op, a, b).or_else(|| self.with_shifted(op, b, a)) {
                return fused;
            }
        }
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

    /// One instruction that both shifts to make `b`, and applies a commutative `op`.
    fn with_shifted(&mut self, op: BinaryOp, a: Node, b: Node) -> Option<Reg> {
        let ty = self.source.ty(a);
        // A shift that is known earlier than the other operand may leave a loop by itself.
        let is_free = self.uses[b] == 1 && self.source[b].level >= self.source[a].level || self.is_spent(b);
        let (Arith::Shift(shift), &[inner, count]) = self.source.as_arith(b).filter(|_| is_free)? else {
            return None;
        };
        let count = self.source.as_const(count).filter(|&count| count < ty.bits().into())?;
        let opcode = match (op, shift) {
            _ if self.source.as_const(a).is_some() || matches!(self.places[inner], Place::Z(_)) => {
                return None;
            }
            (B::Add, ShiftOp::Right) => AddLsr,
            (B::Xor, ShiftOp::Left) => EorLsl,
            (B::Xor, ShiftOp::Right) => EorLsr,
            (B::Or, ShiftOp::Left) => OrrLsl,
            (B::Or, ShiftOp::Right) => OrrLsr,
            _ => return None,
        };
        Some(self.on_x(opcode.of(register_size(ty)).imm(count as i64), &[a, inner]))
    }

    /// `a` if the condition holds between the two, and else `b`.
    fn pick(&mut self, condition: Condition, a: Node, b: Node, size: Size) -> Reg {
        let operands = [self.x(a), self.x_or_zero(b)];
        let test = self.compare(condition, a, b);
        self.conditional(Csel, size, (test, flags_for(condition)), &operands)
    }

    /// One instruction that both computes `b` and adds it to `a`.
    fn fused_add(&mut self, a: Node, b: Node, ty: Type) -> Option<Reg> {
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
        if !source.varies_in(b, self.code.block) && source[b].level < source[a].level {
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

    fn scalar_shift(&mut self, op: ShiftOp, a: Node, count: Node, ty: Type) -> Reg {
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

    fn scalar_funnel(&mut self, direction: Direction, args: &[Node]) -> Reg {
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
