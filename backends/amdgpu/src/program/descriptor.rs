//! The kernel descriptor: 64 bytes from which the command processor starts a wave. One list of
//! settings gives both the bytes and the directives that make the assembler write them.

use super::KernelInfo;
use crate::cpu::{Caches, Cpu, Family, Feature};

pub const BYTES: u64 = 64;

/// The descriptor's words.
const SHARED_SIZE: usize = 0;
const SCRATCH_SIZE: usize = 1;
const ARGUMENTS_SIZE: usize = 2;
const ENTRY_OFFSET: usize = 4;
const RSRC3: usize = 11;
const RSRC1: usize = 12;
const RSRC2: usize = 13;
const PROPERTIES: usize = 14;

/// `MODE.FP_DENORM` for denormal sources and results.
const KEEP_DENORMALS: u32 = 3;
/// The units in which the descriptor counts SGPRs, and the VGPRs before the accumulation registers.
const SGPR_BLOCK: u32 = 8;
const ACCUMULATOR_BLOCK: u32 = 4;

pub struct Setting {
    /// Without `.amdhsa_`.
    pub directive: &'static str,
    pub value: u32,
    /// The word and the bit at which the value lies, if it does so unchanged.
    place: Option<(usize, u32)>,
}

pub fn settings(kernel: &KernelInfo<'_>, cpu: Cpu) -> Vec<Setting> {
    let (inputs, resources, generation) = (kernel.inputs, kernel.resources, cpu.generation());
    let mut settings = Vec::with_capacity(32);
    let mut set = |directive, value: u32, word, bit| {
        settings.push(Setting { directive, value, place: Some((word, bit)) })
    };

    set("group_segment_fixed_size", resources.shared_bytes, SHARED_SIZE, 0);
    set("private_segment_fixed_size", resources.scratch_bytes, SCRATCH_SIZE, 0);
    set("kernarg_size", kernel.argument_bytes(), ARGUMENTS_SIZE, 0);
    set("user_sgpr_count", inputs.user_sgprs(cpu).into(), RSRC2, 1);
    set("user_sgpr_kernarg_segment_ptr", 1, PROPERTIES, 3);
    if cpu.has(Feature::ArchitectedScratch) {
        set("enable_private_segment", (resources.scratch_bytes > 0).into(), RSRC2, 0);
    } else {
        let has_prologue = kernel.finished.code.may_use_scratch().into();
        set("user_sgpr_flat_scratch_init", has_prologue, PROPERTIES, 5);
        set("system_sgpr_private_segment_wavefront_offset", has_prologue, RSRC2, 0);
    }
    if cpu.wave_size() == 32 {
        set("wavefront_size32", 1, PROPERTIES, 10);
    }
    set("uses_dynamic_stack", resources.dynamic_stack.into(), PROPERTIES, 11);
    let [x, y, z] = inputs.group_ids;
    set("system_sgpr_workgroup_id_x", x.into(), RSRC2, 7);
    set("system_sgpr_workgroup_id_y", y.into(), RSRC2, 8);
    set("system_sgpr_workgroup_id_z", z.into(), RSRC2, 9);
    set("system_vgpr_workitem_id", inputs.last_local_id(), RSRC2, 11);
    set("float_denorm_mode_32", KEEP_DENORMALS, RSRC1, 16);
    set("float_denorm_mode_16_64", KEEP_DENORMALS, RSRC1, 18);
    if cpu.has(Feature::IeeeModeBit) {
        set("dx10_clamp", 1, RSRC1, 21);
        set("ieee_mode", 1, RSRC1, 23);
    }
    if cpu.has(Feature::WorkGroupProcessor) {
        set("workgroup_processor_mode", 1, RSRC1, 29);
    }
    if cpu.family() != Family::Gfx9 {
        set("memory_ordered", 1, RSRC1, 30);
        set("forward_progress", 1, RSRC1, 31);
    }
    let Caches { code_line_bytes, most_prefetched_lines, .. } = generation.caches;
    if most_prefetched_lines > 0 {
        let lines = kernel.code_bytes().div_ceil(code_line_bytes);
        set("inst_pref_size", lines.min(most_prefetched_lines), RSRC3, 4);
    }
    let mut count = |directive, value| settings.push(Setting { directive, value, place: None });
    count("next_free_vgpr", resources.vgprs);
    count("next_free_sgpr", resources.sgprs);
    count("reserve_vcc", resources.uses_vcc.into());
    if cpu.has(Feature::AllocatedSgprs) && !cpu.has(Feature::ArchitectedScratch) {
        count("reserve_flat_scratch", kernel.finished.code.may_use_scratch().into());
    }
    if cpu.has(Feature::UnifiedVgprFile) {
        count("accum_offset", resources.vgprs.next_multiple_of(ACCUMULATOR_BLOCK));
    }
    settings
}

/// `entry_offset` is the distance from the descriptor to the kernel's code.
pub fn bytes(kernel: &KernelInfo<'_>, cpu: Cpu, entry_offset: u64) -> impl Iterator<Item = u8> + use<> {
    let mut words = [0u32; BYTES as usize / 4];
    for Setting { value, place, .. } in settings(kernel, cpu) {
        if let Some((word, bit)) = place {
            words[word] |= value << bit;
        }
    }
    words[RSRC1] |= kernel.resources.vgprs.div_ceil(cpu.generation().vgpr_block) - 1;
    if cpu.has(Feature::AllocatedSgprs) {
        words[RSRC1] |= (kernel.resources.all_sgprs.div_ceil(SGPR_BLOCK) - 1) << 6;
    }
    if cpu.has(Feature::UnifiedVgprFile) {
        words[RSRC3] |= kernel.resources.vgprs.div_ceil(ACCUMULATOR_BLOCK) - 1;
    }
    words[ENTRY_OFFSET] = entry_offset as u32;
    words[ENTRY_OFFSET + 1] = (entry_offset >> 32) as u32;
    words.into_iter().flat_map(u32::to_le_bytes)
}
