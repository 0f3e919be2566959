//! Rewrites an instruction into an equal one with a shorter encoding, now that its registers are known.

use crate::cpu::Cpu;
use crate::isa::{Inst, Modifiers, Opcode, Operand, Slot};

pub fn run(inst: &mut Inst, cpu: Cpu) {
    match (inst.op, inst.operands) {
        (Opcode::s_mov_b32, [_, value @ Operand::Const(bits), ..])
            if !value.is_inline(Slot::B32) && bits as i16 as u32 == bits =>
        {
            inst.op = Opcode::s_movk_i32;
        }
        (Opcode::v_fma_f32, _) if inst.mods == Modifiers::default() => {
            *inst = multiply_add(inst).filter(|short| short.op.exists_on(cpu)).unwrap_or(*inst)
        }
        (Opcode::v_fma_f64, [result, a, b @ Operand::Vgpr(_), addend, _])
            if addend == result && inst.mods == Modifiers::default() && Opcode::v_fmac_f64.exists_on(cpu) =>
        {
            *inst = Inst::new(Opcode::v_fmac_f64, &[result, a, b], inst.loc);
        }
        _ if inst.op.format().is_valu() && !inst.is_short(cpu) => {
            *inst = swapped(inst).filter(|other| other.is_short(cpu)).unwrap_or(*inst);
        }
        _ => {}
    }
}

/// Makes one move of two in a row that fill an aligned pair, as those of a wave64's masks do.
pub fn join_moves(insts: &mut Vec<Inst>, cpu: Cpu) {
    insts.dedup_by(|second, first| {
        let joined = wide_move(first, second).or_else(|| wide_move(second, first));
        joined.filter(|inst| inst.fault(cpu).is_none()).map(|inst| *first = inst).is_some()
    });
}

fn wide_move(low: &Inst, high: &Inst) -> Option<Inst> {
    let op = match (low.op, high.op) {
        _ if low.mods != Modifiers::default() || high.mods != Modifiers::default() => return None,
        (Opcode::s_mov_b32, Opcode::s_mov_b32) => Opcode::s_mov_b64,
        (Opcode::v_mov_b32, Opcode::v_mov_b32) => Opcode::v_mov_b64,
        _ => return None,
    };
    let source = match (low.operands[1], high.operands[1]) {
        (Operand::Const(low), Operand::Const(high)) => {
            let whole = Operand::constant(u64::from(high) << 32 | u64::from(low), Slot::B64);
            whole.filter(|whole| op == Opcode::s_mov_b64 || whole.is_inline(Slot::B64))?
        }
        (register @ (Operand::Sgpr(_) | Operand::Vgpr(_)), next) if next == register.part(1) => register,
        _ => return None,
    };
    (high.operands[0] == low.operands[0].part(1)).then(|| Inst::new(op, &[low.operands[0], source], low.loc))
}

/// The same operation with its first two sources exchanged.
pub fn swapped(inst: &Inst) -> Option<Inst> {
    let Modifiers { neg, abs, high, dpp, .. } = inst.mods;
    let mut other =
        Inst { op: inst.op.swapped().filter(|_| neg | abs | high == 0 && dpp.is_none())?, ..*inst };
    let first = inst.op.row().results;
    other.operands.swap(first, first + 1);
    Some(other)
}

fn multiply_add(inst: &Inst) -> Option<Inst> {
    let [result, a, b, addend, _] = inst.operands;
    let is_vgpr = |operand| matches!(operand, Operand::Vgpr(_));
    let is_literal = |operand: Operand| operand.literal(Slot::F32).is_some();
    let (a, b) = if is_vgpr(b) { (a, b) } else { (b, a) };
    let (op, operands): (_, &[Operand]) = match is_vgpr(b) {
        true if addend == result => (Opcode::v_fmac_f32, &[result, a, b]),
        true if is_literal(addend) => (Opcode::v_fmaak_f32, &[result, a, b, addend]),
        true if is_literal(a) && is_vgpr(addend) => (Opcode::v_fmamk_f32, &[result, b, a, addend]),
        _ => return None,
    };
    Some(Inst::new(op, operands, inst.loc))
}
