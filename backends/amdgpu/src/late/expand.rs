//! Replaces pseudo-instructions by real ones, and makes the code with which a kernel starts.

use pisac_ir::{Loc, Order, Scope};

use super::memory_model;
use crate::abi::Inputs;
use crate::code::Code;
use crate::cpu::{Cpu, Family, Feature};
use crate::isa::{HardwareRegister, Inst, Modifiers, Opcode, Operand, Ordering};

pub fn run(code: &mut Code, cpu: Cpu) {
    let mut out = Vec::with_capacity(code.insts.len() + 32);
    for inst in &code.insts {
        let [result, first, ..] = inst.operands;
        match inst.op {
            Opcode::address_of => out.extend(address(result, first, cpu, inst.loc)),
            Opcode::call => {
                let target = Operand::branch_target(cpu.wave());
                out.extend(address(target, first, cpu, inst.loc));
                out.push(Inst::new(Opcode::s_swappc_b64, &[result, target], inst.loc));
            }
            Opcode::barrier | Opcode::barrier_shared => memory_model::barrier(inst, cpu, &mut out),
            Opcode::v_permlane16_b32 | Opcode::v_permlanex16_b32 if result != first => {
                out.extend([Inst::new(Opcode::v_mov_b32, &[result, first], inst.loc), *inst]);
            }
            _ if inst.mods.dpp.is_some() && !inst.sources().contains(&result) => {
                out.extend([inst.with(Modifiers { dpp: None, ..inst.mods }), *inst]);
            }
            _ => match inst.mods.ordering {
                Some(ordering) => memory_model::ordered(inst, ordering, cpu, &mut out),
                None => out.push(*inst),
            },
        }
    }
    code.insts = out;
}

/// Puts the address of a label or a symbol in a pair of SGPRs. As a source of these additions, it
/// stands for the halves of its distance from the end of the last `s_getpc_b64`.
pub fn address(pair: Operand, target: Operand, cpu: Cpu, loc: Loc) -> impl Iterator<Item = Inst> {
    let (low, high) = (pair, pair.part(1));
    let extend = cpu.has(Feature::ShortProgramCounter);
    [
        Some(Inst::new(Opcode::s_getpc_b64, &[pair], loc)),
        extend.then(|| Inst::new(Opcode::s_sext_i32_i16, &[high, high], loc)),
        Some(Inst::new(Opcode::s_add_u32, &[low, low, target], loc)),
        Some(Inst::new(Opcode::s_addc_u32, &[high, high, target], loc)),
    ]
    .into_iter()
    .flatten()
}

/// What goes before the code of a kernel. It leaves no wait or hazard open.
pub fn prologue(inputs: Inputs, uses_scratch: bool, cpu: Cpu) -> Vec<Inst> {
    let inst = |op, operands: &[Operand]| Inst::new(op, operands, Loc::NONE);
    if cpu.has(Feature::EntryBug) {
        // The first vector memory instruction must be this prefetch, from a pair that no input
        // uses. Bit 25 of MODE lets several groups of accesses be replayed.
        let (zero, nop) = (Operand::Sgpr(64), inst(Opcode::v_nop, &[]));
        let ordering = Some(Ordering { order: Order::Relaxed, scope: Scope::WorkGroup });
        let prefetch = inst(Opcode::global_prefetch_b8, &[Operand::Vgpr(0), zero]);
        vec![
            inst(Opcode::s_mov_b64, &[zero, Operand::Const(0)]),
            nop,
            prefetch.with(Modifiers { ordering, ..Modifiers::default() }),
            nop,
            nop,
            inst(Opcode::s_setreg_imm32_b32, &[HardwareRegister::Mode.bits(25, 1), Operand::Const(1)]),
        ]
    } else if uses_scratch && !cpu.has(Feature::ArchitectedScratch) {
        let (low, high) = (inputs.scratch_base(), inputs.scratch_base().part(1));
        let is_in_sgprs = cpu.family() == Family::Gfx9;
        let sum = if is_in_sgprs { Operand::FLAT_SCRATCH } else { low };
        let mut insts = vec![
            inst(Opcode::s_add_u32, &[sum, low, inputs.scratch_wave_offset(cpu)]),
            inst(Opcode::s_addc_u32, &[sum.part(1), high, Operand::Const(0)]),
        ];
        if !is_in_sgprs {
            insts.push(inst(Opcode::s_setreg_b32, &[HardwareRegister::ScratchLow.bits(0, 32), low]));
            insts.push(inst(Opcode::s_setreg_b32, &[HardwareRegister::ScratchHigh.bits(0, 32), high]));
        }
        insts
    } else {
        Vec::new()
    }
}
