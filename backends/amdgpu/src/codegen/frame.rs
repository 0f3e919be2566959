//! Lays out what a function keeps outside its allocated registers.
//!
//! The frame holds, from its start: the parameters that registers do not; private variables; spilled
//! VGPRs; spilled SGPRs that found no lane; and the saved contents of the *whole-wave* VGPRs. Those
//! lie above the allocated ones, and are written in inactive lanes too: one is a temporary, and
//! each lane of the others holds a spilled SGPR.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use pisac_backend::Options;
use pisac_ir::{Diagnostic, Function, Slot};

use super::Linkage;
use super::convention::{self, REGISTER_WORDS, STACK_ALIGNMENT};
use super::mir::{File, Graph, Op};
use super::turns::Halves;

/// Far more than any processor has, which is checked over the whole call graph later.
const MOST_BYTES: u64 = 1 << 30;
/// The lanes for spills under [`Stress::few_registers`](pisac_backend::Stress).
const FEW_LANES: u32 = 4;

#[derive(Clone, Copy, Default)]
pub struct SlotPlace {
    pub offset: u32,
    /// Where the stack is not aligned enough, one less than the alignment to round up to.
    pub slack: u32,
}

/// The part of the frame that is known before allocation.
pub struct Frame {
    pub slots: SecondaryMap<Slot, SlotPlace>,
    end: u32,
    is_kernel: bool,
    lanes: u32,
    /// Whether the other half of the wave may be in the middle of other code.
    takes_turns: bool,
}

/// Offsets are in bytes from the start of the frame.
pub struct Storage {
    pub vgpr_spills: u32,
    pub sgpr_spills: u32,
    /// Where a function keeps its caller's whole-wave registers.
    pub entry_saves: u32,
    /// Where the lanes of spills are kept during a call.
    pub call_saves: u32,
    pub bytes: u32,
    /// The temporary comes first, if there is one.
    pub whole_wave: Range<u32>,
    pub lane_registers: Range<u32>,
    /// The spill slots of SGPRs below this number are lanes.
    pub lane_slots: u32,
}

impl Frame {
    pub fn new(func: &Function, linkage: &Linkage) -> Result<Self, Diagnostic> {
        let params = func.params().iter().map(|&param| convention::words_of(func.ty(param))).sum::<usize>();
        let params = params + usize::from(convention::passes_local_ids(linkage.callee_inputs));
        let results = func.returns.iter().map(|&ty| convention::words_of(ty)).sum();
        let mut end = 4 * params.max(results).saturating_sub(REGISTER_WORDS) as u64;

        let mut used: Vec<Slot> = func
            .live_insts()
            .filter_map(|inst| match func[inst].op {
                pisac_ir::Op::SlotAddress(slot) => Some(slot),
                _ => None,
            })
            .collect();
        // Small variables come first, where offsets fit in an instruction.
        used.sort_unstable_by_key(|&slot| (func.slots[slot].variable.size, slot));
        used.dedup();
        let is_kernel = func.kernel.is_some();
        let mut slots = SecondaryMap::new();
        for slot in used {
            let variable = &func.slots[slot].variable;
            let slack = if is_kernel || variable.align <= STACK_ALIGNMENT { 0 } else { variable.align - 1 };
            let offset = end.next_multiple_of(if slack == 0 { variable.align.max(4).into() } else { 4 });
            end = offset + u64::from(slack) + u64::from(variable.padded_size());
            if end > MOST_BYTES {
                let message = format!(
                    "each work-item needs {end} bytes of private memory, far more than {} has",
                    linkage.cpu
                );
                return Err(Diagnostic::error(variable.loc, message));
            }
            slots[slot] = SlotPlace { offset: offset as u32, slack };
        }
        Ok(Self {
            slots,
            end: end.next_multiple_of(4) as u32,
            is_kernel,
            lanes: linkage.cpu.wave_size(),
            takes_turns: linkage.halves == Halves::InTurns,
        })
    }

    /// `vgprs` is how many were allocated.
    pub fn finish(&self, graph: &Graph, vgprs: u32, most_vgprs: u32, options: &Options) -> Storage {
        let reduces = graph.code().any(|inst| matches!(inst.op, Op::Reduce(_)));
        let calls = graph.code().any(|inst| inst.op == Op::Call);
        let sgpr_slots = graph.slots[File::Scalar.class() as usize];
        let room = if self.takes_turns { 0 } else { (most_vgprs - vgprs - 1) * self.lanes };
        let lane_slots =
            sgpr_slots.min(room).min(if options.stress.few_registers { FEW_LANES } else { u32::MAX });
        let first_lanes = vgprs + u32::from(reduces || lane_slots < sgpr_slots);
        let lane_registers = first_lanes..first_lanes + lane_slots.div_ceil(self.lanes);
        let whole_wave = vgprs..lane_registers.end;

        let mut end = self.end;
        let mut area = |words: u32| {
            end += 4 * words;
            end - 4 * words
        };
        let vgpr_spills = area(graph.slots[File::Vector.class() as usize]);
        let sgpr_spills = area(sgpr_slots - lane_slots);
        let entry_saves = area(if self.is_kernel { 0 } else { whole_wave.len() as u32 });
        let call_saves = area(if calls { lane_registers.len() as u32 } else { 0 });
        let bytes = if calls { end.next_multiple_of(STACK_ALIGNMENT) } else { end };
        Storage {
            vgpr_spills,
            sgpr_spills,
            entry_saves,
            call_saves,
            bytes,
            whole_wave,
            lane_registers,
            lane_slots,
        }
    }
}
