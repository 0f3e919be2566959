//! Branches, waits, barriers, cache control and hardware registers.

use super::syntax::{Decoded, argument, integer};
use super::{Line, memory};
use crate::checks::counters::Counter;
use crate::instruction::{
    Action, AluWait, Cache, Condition, Control, Field, HardwareRegister, Indexing, Instruction, Place,
    RegisterSet, Scope, Unit,
};
use crate::operations::{Type, U64};

use crate::registers::Sgpr;

pub fn decode(line: &Line) -> Decoded<Option<Instruction>> {
    let name = line.name.as_str();
    let immediate = line.encoding[0] as u16;
    let offset = 4 * i64::from(immediate as i16);
    let branch = |condition| Control::Branch(condition, offset);
    let target = |index| Decoded::Ok(line.operand(index)?.place(U64));
    let control = match name {
        "s_nop" => Control::Idle(u32::from(immediate & 15) + 1),
        "v_nop"
        | "s_delay_alu"
        | "s_clause"
        | "s_sleep"
        | "s_setprio"
        | "s_set_inst_prefetch_distance"
        | "s_icache_inv"
        | "s_wait_expcnt"
        | "s_wait_samplecnt"
        | "s_wait_bvhcnt"
        | "s_waitcnt_expcnt" => {
            line.words().for_each(drop);
            Control::Idle(1)
        }
        "global_prefetch_b8" => {
            line.words().for_each(drop);
            Control::Prefetch(line.place(1)?)
        }
        "s_set_vgpr_msb" if immediate & 0xff == 0 => Control::Idle(1),
        "s_branch" => branch(Condition::Always),
        "s_cbranch_scc0" => branch(Condition::Scc(false)),
        "s_cbranch_scc1" => branch(Condition::Scc(true)),
        "s_cbranch_vccz" => branch(Condition::Any(Sgpr::VCC, false)),
        "s_cbranch_vccnz" => branch(Condition::Any(Sgpr::VCC, true)),
        "s_cbranch_execz" => branch(Condition::Any(Sgpr::EXEC, false)),
        "s_cbranch_execnz" => branch(Condition::Any(Sgpr::EXEC, true)),
        "s_getpc_b64" => Control::GetPc(line.sgpr(0)?),
        "s_setpc_b64" => Control::Jump { target: target(0)?, relative: false, link: None },
        "s_add_pc_i64" => {
            Control::Jump { target: line.operand(0)?.place(Type::Signed(64)), relative: true, link: None }
        }
        "s_swappc_b64" => Control::Jump { target: target(1)?, relative: false, link: Some(line.sgpr(0)?) },
        "s_call_b64" => Control::Jump {
            target: Place::Constant(offset as u64),
            relative: true,
            link: Some(line.sgpr(0)?),
        },
        "s_waitcnt_depctr" => {
            line.words().for_each(drop);
            Control::WaitAlu(AluWait {
                vector_results: immediate >> 12 == 0,
                vector_to_sgpr: immediate >> 9 & 7 == 0,
                vector_to_vcc: immediate & 2 == 0,
                scalar_results: immediate & 1 == 0,
                memory_sources: immediate >> 2 & 7 == 0,
            })
        }
        _ if name.starts_with("s_wait") => Control::Wait(waits(line, immediate.into())?),
        "s_getreg_b32" => Control::GetRegister {
            to: line.sgpr(0)?,
            register: hardware_register(line.text(1)?)?,
            field: field(immediate),
        },
        "s_setreg_b32" | "s_setreg_imm32_b32" => Control::SetRegister {
            from: line.place(1)?,
            register: hardware_register(line.text(0)?)?,
            field: field(immediate),
        },
        "s_round_mode" => Control::RoundMode(immediate.into()),
        "s_denorm_mode" => Control::DenormMode(immediate.into()),
        "s_barrier" => Control::Barrier { signals: true, waits: true },
        "s_barrier_signal" if line.text(0)? == "-1" => Control::Barrier { signals: true, waits: false },
        "s_barrier_wait" if immediate == 0xffff => Control::Barrier { signals: false, waits: true },
        "buffer_gl0_inv" => Control::Invalidate(Cache::Near),
        "buffer_gl1_inv" => Control::Invalidate(Cache::Far),
        "buffer_wbinvl1" | "buffer_wbinvl1_vol" => Control::Invalidate(Cache::Both),
        "buffer_inv" if line.words().any(|bit| bit == "sc1") => {
            line.words().for_each(drop);
            Control::Invalidate(Cache::Both)
        }
        "buffer_inv" => Control::Invalidate(Cache::Near),
        "buffer_invl2" => Control::Idle(1),
        "buffer_wbl2" => {
            line.words().for_each(drop);
            Control::Count(Counter::Store)
        }
        "s_set_gpr_idx_on" => {
            let indexing = match line.text(1)? {
                "gpr_idx(SRC0)" => Indexing { moves_to: false, moves_from: true },
                "gpr_idx(DST)" => Indexing { moves_to: true, moves_from: false },
                other => return Err(format!("`{other}` is not simulated")),
            };
            Control::Index { index: line.place(0)?, indexing: Some(indexing) }
        }
        "s_set_gpr_idx_off" => Control::Index { index: Place::Scalar(Sgpr::M0), indexing: None },
        "s_dcache_inv" => Control::Invalidate(Cache::Scalar),
        "global_inv" => match memory::named_scope(line) {
            Scope::ComputeUnit => Control::Count(Counter::Load),
            Scope::WorkGroup => Control::Invalidate(Cache::Near),
            Scope::Device | Scope::System => Control::Invalidate(Cache::Both),
        },
        "global_wb" => {
            memory::named_scope(line);
            Control::Count(Counter::Store)
        }
        "s_sendmsg" if line.text(0)? == "sendmsg(MSG_DEALLOC_VGPRS)" => Control::DeallocateVgprs,
        "s_trap" | "s_sethalt" => Control::Trap,
        "s_endpgm" => Control::End,
        _ => return Ok(None),
    };
    let (reads, writes) = footprint(&control, line.generation.mask_words());
    Ok(Some(Instruction { action: Action::Control(control), unit: unit(name), reads, writes }))
}

fn unit(name: &str) -> Unit {
    match name {
        "s_nop" | "s_delay_alu" | "s_clause" => Unit::Hint,
        "v_nop" => Unit::VectorAlu,
        "s_dcache_inv" => Unit::ScalarMemory,
        _ if name.starts_with("s_wait") => Unit::Wait,
        _ if name.starts_with("s_") => Unit::ScalarAlu,
        _ => Unit::VectorMemory,
    }
}

fn footprint(control: &Control, mask_words: u32) -> (RegisterSet, RegisterSet) {
    let (mut reads, mut writes) = <(RegisterSet, RegisterSet)>::default();
    match *control {
        Control::Branch(Condition::Any(register, _), _) => reads.scalars = register.set(mask_words),
        Control::Prefetch(base) => reads.add(base, 2),
        Control::GetPc(to) => writes.scalars = to.set(2),
        Control::Jump { target, link, .. } => {
            reads.add(target, 2);
            writes.scalars = link.map_or(0, |link| link.set(2));
        }
        Control::GetRegister { to, .. } => writes.scalars = to.set(1),
        Control::SetRegister { from, .. } | Control::Index { index: from, .. } => reads.add(from, 1),
        _ => {}
    }
    (reads, writes)
}

/// Before RDNA 4, LDS and scalar memory share `lgkmcnt`.
fn waits(line: &Line, immediate: u32) -> Decoded<Vec<(Counter, u32)>> {
    let shared = |count| vec![(Counter::Lds, count), (Counter::Scalar, count)];
    if line.name.starts_with("s_waitcnt_") && line.sgpr(0)? != Sgpr::NULL {
        return Err("a count in a register is not simulated".to_owned());
    }
    let count = immediate & 63;
    Ok(match line.name.as_str() {
        "s_waitcnt" if !line.generation.is_gfx12() => {
            let mut waits = Vec::new();
            for word in line.words() {
                if let Some(count) = argument(word, "vmcnt") {
                    waits.push((Counter::Load, integer(count)? as u32));
                } else if let Some(count) = argument(word, "lgkmcnt") {
                    waits.extend(shared(integer(count)? as u32));
                }
            }
            waits
        }
        "s_waitcnt_lgkmcnt" => shared(count),
        "s_waitcnt_vmcnt" | "s_wait_loadcnt" => vec![(Counter::Load, count)],
        "s_waitcnt_vscnt" | "s_wait_storecnt" => vec![(Counter::Store, count)],
        "s_wait_dscnt" => vec![(Counter::Lds, count)],
        "s_wait_kmcnt" => vec![(Counter::Scalar, count)],
        "s_wait_xcnt" => vec![(Counter::Translation, count)],
        "s_wait_loadcnt_dscnt" => vec![(Counter::Load, immediate >> 8 & 63), (Counter::Lds, count)],
        "s_wait_storecnt_dscnt" => vec![(Counter::Store, immediate >> 8 & 63), (Counter::Lds, count)],
        _ => return Err("the wait is not simulated".to_owned()),
    })
}

fn field(immediate: u16) -> Field {
    Field::unsigned(u32::from(immediate >> 6 & 31), u32::from(immediate >> 11) + 1)
}

fn hardware_register(text: &str) -> Decoded<HardwareRegister> {
    match argument(text, "hwreg").and_then(|fields| fields.split(',').next()) {
        Some("HW_REG_MODE" | "HW_REG_WAVE_MODE") => Ok(HardwareRegister::Mode),
        Some("HW_REG_FLAT_SCR_LO") => Ok(HardwareRegister::FlatScratchLow),
        Some("HW_REG_FLAT_SCR_HI") => Ok(HardwareRegister::FlatScratchHigh),
        Some("HW_REG_IB_STS2") => Ok(HardwareRegister::ClusterStatus),
        _ => Err(format!("`{text}` is not simulated")),
    }
}
