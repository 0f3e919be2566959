//! The processors. Each is a row of features and numbers, and the rest of the back end asks only
//! for those. Nothing compares generations.

mod features;
mod generations;
mod target_id;

use std::ops::RangeInclusive;

use pisac_ir::keywords;

pub use self::features::Feature;
use self::generations::{CDNA1, CDNA2, CDNA3, CDNA4, CDNA5, RDNA1, RDNA2, RDNA3, RDNA3_5, RDNA4};
pub use self::generations::{Caches, Costs, Family, Generation, WaveSize};

pub use self::target_id::TargetId;

struct Processor {
    /// `EF_AMDGPU_MACH`, with "any" for XNACK and SRAM ECC where the processor has them, and in the
    /// top byte the version of a generic target.
    elf_flags: u32,
    generation: Generation,
    products: &'static str,
}

macro_rules! processors {
    ($($variant:ident $name:literal $elf_flags:literal $generation:expr, $products:literal;)*) => {
        keywords! {
            /// An AMD processor.
            pub enum Cpu { $($variant = $name,)* }
        }

        static PROCESSORS: &[Processor] = &[$(Processor { elf_flags: $elf_flags, generation: $generation, products: $products }),*];
    };
}

processors! {
    Gfx908 "gfx908" 0x530 CDNA1, "Instinct MI100";
    Gfx90a "gfx90a" 0x53f CDNA2, "Instinct MI210, MI250, MI250X";
    Gfx942 "gfx942" 0x54c CDNA3, "Instinct MI300A, MI300X, MI325X";
    Gfx950 "gfx950" 0x54f CDNA4, "Instinct MI350X, MI355X";
    Gfx1010 "gfx1010" 0x133 RDNA1, "Radeon RX 5600, 5700";
    Gfx1030 "gfx1030" 0x36 RDNA2, "Radeon RX 6800, 6900, 6950; PRO W6800, V620";
    Gfx1031 "gfx1031" 0x37 RDNA2, "Radeon RX 6700, 6750";
    Gfx1032 "gfx1032" 0x38 RDNA2, "Radeon RX 6600, 6650; PRO W6600";
    Gfx1033 "gfx1033" 0x39 RDNA2, "Steam Deck";
    Gfx1034 "gfx1034" 0x3e RDNA2, "Radeon RX 6400, 6500";
    Gfx1035 "gfx1035" 0x3d RDNA2, "Radeon 660M, 680M";
    Gfx1036 "gfx1036" 0x45 RDNA2, "The graphics of Ryzen 7000 and 9000";
    Gfx10_3Generic "gfx10-3-generic" 0x100_0053 RDNA2, "Any of gfx1030 to gfx1036";
    Gfx1100 "gfx1100" 0x41 RDNA3.large().with(Feature::FewEntrySgprsBug), "Radeon RX 7900; PRO W7800, W7900";
    Gfx1101 "gfx1101" 0x46 RDNA3.large(), "Radeon RX 7700, 7800; PRO W7700, V710";
    Gfx1102 "gfx1102" 0x47 RDNA3.with(Feature::FewEntrySgprsBug), "Radeon RX 7600";
    Gfx1103 "gfx1103" 0x44 RDNA3, "Radeon 740M, 760M, 780M";
    Gfx11Generic "gfx11-generic" 0x100_0054 RDNA3.with(Feature::FewEntrySgprsBug), "Any of gfx1100 to gfx1153";
    Gfx1150 "gfx1150" 0x43 RDNA3_5, "Radeon 880M, 890M";
    Gfx1151 "gfx1151" 0x4a RDNA3_5.large(), "Radeon 8050S, 8060S (Ryzen AI Max)";
    Gfx1152 "gfx1152" 0x55 RDNA3_5, "Radeon 840M, 860M";
    Gfx1153 "gfx1153" 0x58 RDNA3_5, "Radeon 820M";
    Gfx1200 "gfx1200" 0x48 RDNA4.large(), "Radeon RX 9060";
    Gfx1201 "gfx1201" 0x4e RDNA4.large(), "Radeon RX 9070; AI PRO R9700";
    Gfx12Generic "gfx12-generic" 0x100_0059 RDNA4.large(), "Either of gfx1200 and gfx1201";
    Gfx1250 "gfx1250" 0x549 CDNA5, "Instinct MI450 series";
}

/// The SIMDs that share the waves of a work-group.
const SIMDS: u32 = 4;
const ADDRESSABLE_VGPRS: u32 = 256;
/// The SGPRs of one SIMD, under [`Feature::AllocatedSgprs`].
const SGPR_FILE: u32 = 800;

impl Cpu {
    /// The generation's row, with what this processor changes in it.
    pub fn generation(self) -> &'static Generation {
        &PROCESSORS[self as usize].generation
    }

    /// What the processor is sold as.
    pub fn products(self) -> &'static str {
        PROCESSORS[self as usize].products
    }

    fn elf_flags(self) -> u32 {
        PROCESSORS[self as usize].elf_flags
    }

    /// Whether this stands for several processors, which needs version 6 of the code object.
    pub fn is_generic(self) -> bool {
        self.elf_flags() >> 24 != 0
    }

    /// The first processor of each generation.
    pub fn one_of_each_generation() -> impl Iterator<Item = Self> {
        Self::ALL.chunk_by(|a, b| a.generation().name == b.generation().name).map(|processors| processors[0])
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
            (self.wave() == WaveSize::Wave64, "wave64"),
            (self.has(Feature::PackedSingles), "packed f32"),
            (self.has(Feature::Cdna2Doubles), "f64 atomics"),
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

    /// How many waves with so many SGPRs each SIMD has room for.
    pub fn occupancy_by_sgprs(self, sgprs: u32) -> u32 {
        if self.has(Feature::AllocatedSgprs) { SGPR_FILE / sgprs.max(1) } else { u32::MAX }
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
