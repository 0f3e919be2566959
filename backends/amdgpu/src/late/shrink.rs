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
            *inst = multiply_add(inst).unwrap_or(*inst)
        }
        _ if inst.op.format().is_valu() && !inst.is_short(cpu) => {
            *inst = swapped(inst).filter(|other| other.is_short(cpu)).unwrap_or(*inst);
        }
        _ => {}
    }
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
