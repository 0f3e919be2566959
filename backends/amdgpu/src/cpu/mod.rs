//! The processors. Each is a row of features and numbers, and the rest of the back end asks only
//! for those. Nothing compares generations.

mod features;
mod generations;

use std::ops::RangeInclusive;

use pisac_ir::keywords;

pub use self::features::Feature;
use self::generations::{CDNA5, RDNA2, RDNA3, RDNA3_5, RDNA4};
pub use self::generations::{Caches, Family, Generation, WaveSize};

struct Processor {
    /// `EF_AMDGPU_MACH`, with "any" for XNACK and SRAM ECC where the processor has them.
    elf_flags: u32,
    generation: Generation,
}

macro_rules! processors {
    ($($variant:ident $name:literal $elf_flags:literal $generation:expr;)*) => {
        keywords! {
            /// An AMD processor.
            pub enum Cpu { $($variant = $name,)* }
        }

        static PROCESSORS: &[Processor] = &[$(Processor { elf_flags: $elf_flags, generation: $generation }),*];
    };
}

processors! {
    Gfx1030 "gfx1030" 0x36 RDNA2;
    Gfx1100 "gfx1100" 0x41 RDNA3.large().with(Feature::FewEntrySgprsBug);
    Gfx1101 "gfx1101" 0x46 RDNA3.large();
    Gfx1102 "gfx1102" 0x47 RDNA3.with(Feature::FewEntrySgprsBug);
    Gfx1103 "gfx1103" 0x44 RDNA3;
    Gfx1150 "gfx1150" 0x43 RDNA3_5;
    Gfx1151 "gfx1151" 0x4a RDNA3_5.large();
    Gfx1200 "gfx1200" 0x48 RDNA4.large();
    Gfx1201 "gfx1201" 0x4e RDNA4.large();
    Gfx1250 "gfx1250" 0x549 CDNA5;
}

/// The SIMDs that share the waves of a work-group.
const SIMDS: u32 = 4;
const ADDRESSABLE_VGPRS: u32 = 256;

impl Cpu {
    /// The generation's row, with what this processor changes in it.
    pub fn generation(self) -> &'static Generation {
        &PROCESSORS[self as usize].generation
    }

    pub(crate) fn elf_flags(self) -> u32 {
        PROCESSORS[self as usize].elf_flags
    }

    pub(crate) fn family(self) -> Family {
        self.generation().family
    }

    pub(crate) fn wave(self) -> WaveSize {
        self.generation().wave
    }

    pub fn wave_size(self) -> u32 {
        self.wave().lanes()
    }

    pub fn has(self, feature: Feature) -> bool {
        self.generation().features.contains(feature)
    }

    /// What code for this processor uses that not all have, in words for users.
    pub fn highlights(self) -> Vec<&'static str> {
        use crate::isa::Opcode;
        let all = [
            (self.has(Feature::DualIssue), "dual issue"),
            (Opcode::s_add_f32.exists_on(self), "scalar floats"),
            (Opcode::s_add_nc_u64.exists_on(self), "64-bit scalar arithmetic"),
            (Opcode::v_cvt_pk_bf16_f32.exists_on(self), "bf conversions"),
        ];
        all.into_iter().filter_map(|(has, name)| has.then_some(name)).collect()
    }

    /// The most VGPRs with which all waves of a work-group fit on the processor at once.
    pub fn max_vgprs(self, work_group_size: u32) -> u32 {
        self.vgprs_for_occupancy(work_group_size.div_ceil(self.wave_size()).div_ceil(SIMDS))
    }

    /// The most VGPRs that leave room for this many waves on each SIMD.
    pub fn vgprs_for_occupancy(self, waves: u32) -> u32 {
        let Generation { vgpr_file, vgpr_granule, .. } = *self.generation();
        (vgpr_file / waves.max(1) / vgpr_granule * vgpr_granule).min(ADDRESSABLE_VGPRS)
    }

    /// How many waves each SIMD holds.
    pub fn occupancy(self, vgprs: u32, shared_bytes: u32, work_group_size: u32) -> u32 {
        let row = self.generation();
        let by_registers = row.vgpr_file / vgprs.max(1).next_multiple_of(row.vgpr_granule);
        let groups = row.shared_bytes / shared_bytes.max(1);
        let by_shared = (groups * work_group_size.div_ceil(self.wave_size())).div_ceil(SIMDS);
        by_registers.min(by_shared).clamp(1, row.waves_per_simd)
    }

    /// The most work-groups that a range may have along y, and along z.
    pub fn max_groups_along_y_and_z(self) -> u32 {
        // Those two ids share one trap register.
        if self.has(Feature::ArchitectedGroupIds) { 1 << 16 } else { u32::MAX }
    }

    /// The most scratch that one work-item can have.
    pub(crate) fn max_scratch_bytes(self) -> u32 {
        self.generation().scratch_bytes_per_wave / self.wave_size()
    }

    /// The byte offsets that the field of a global or scratch access holds.
    pub(crate) fn vector_offsets(self) -> RangeInclusive<i32> {
        let bits = self.generation().offset_bits;
        -(1 << (bits - 1))..=(1 << (bits - 1)) - 1
    }
}
