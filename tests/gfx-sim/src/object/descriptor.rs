//! The 64 bytes from which the command processor starts a kernel's waves.

use super::Loaded;
use super::metadata::KernelMetadata;
use crate::float::Mode;
use crate::processor::Generation;

/// What the first SGPRs may hold, in the order of their enabling bits.
#[derive(Clone, Copy)]
pub enum UserSgprs {
    ScratchBuffer,
    DispatchPacket,
    Queue,
    Kernarg,
    DispatchId,
    FlatScratch,
    ScratchSize,
}

impl UserSgprs {
    const ALL: [Self; 7] = [
        Self::ScratchBuffer,
        Self::DispatchPacket,
        Self::Queue,
        Self::Kernarg,
        Self::DispatchId,
        Self::FlatScratch,
        Self::ScratchSize,
    ];

    pub fn words(self) -> u32 {
        match self {
            Self::ScratchBuffer => 4,
            Self::ScratchSize => 1,
            _ => 2,
        }
    }
}

pub struct Descriptor {
    pub lds_size: u32,
    pub scratch_size: u32,
    kernarg_size: u32,
    pub entry: u64,
    /// Those that are not AGPRs.
    pub vgprs: u32,
    /// Only GFX9 allocates these by need.
    sgprs: Option<u32>,
    lanes: u32,
    pub mode: Mode,
    /// Whether a work-group may spread over two compute units.
    pub wgp_mode: bool,
    pub has_scratch: bool,
    pub uses_dynamic_stack: bool,
    pub user_sgprs: Vec<UserSgprs>,
    /// Where the system's SGPRs start.
    pub user_sgpr_count: u32,
    pub group_ids: [bool; 3],
    pub group_info: bool,
    /// In how many dimensions work-items are given their ids.
    pub item_ids: usize,
}

impl Descriptor {
    pub fn read(image: &[u8], address: u64, generation: Generation) -> Loaded<Self> {
        let bytes = image.get(address as usize..).and_then(|rest| rest.first_chunk::<64>());
        let words = bytes.ok_or("the descriptor lies outside the segments")?.as_chunks().0;
        let word = |offset: usize| u32::from_le_bytes(words[offset / 4]);
        let (first, second, properties) = (word(48), word(52), word(56));
        let bit = |word: u32, position: u32| word >> position & 1 != 0;
        // RDNA 4 has no `IEEE` bit, and always clamps a NaN to zero.
        let options = if generation.is_gfx12() {
            Mode::DX10_CLAMP
        } else {
            first >> 13 & Mode::DX10_CLAMP | first >> 14 & Mode::IEEE
        };
        let allocated_vgprs = ((first & 63) + 1) * generation.vgpr_granule();
        let first_agpr =
            if generation.has_unified_file() { 4 * ((word(44) & 63) + 1) } else { allocated_vgprs };
        let reserved_in_first = if generation.is_gfx9() { 0xf800_0c00 } else { 0xfc0 };
        let descriptor = Self {
            lds_size: word(0),
            scratch_size: word(4),
            kernarg_size: word(8),
            entry: address.wrapping_add(u64::from(word(16)) | u64::from(word(20)) << 32),
            vgprs: first_agpr,
            sgprs: generation.is_gfx9().then_some(8 * ((first >> 6 & 15) + 1)),
            lanes: if bit(properties, 10) { 32 } else { 64 },
            mode: Mode(first >> 12 & 0xff | options),
            wgp_mode: bit(first, 29) && generation != Generation::Cdna5,
            has_scratch: bit(second, 0),
            uses_dynamic_stack: bit(properties, 11),
            user_sgprs: UserSgprs::ALL.into_iter().filter(|kind| bit(properties, *kind as u32)).collect(),
            user_sgpr_count: second >> 1 & if generation == Generation::Cdna5 { 63 } else { 31 },
            group_ids: [7, 8, 9].map(|position| bit(second, position)),
            group_info: bit(second, 10),
            item_ids: (second >> 11 & 3) as usize + 1,
        };
        let enabled: u32 = descriptor.user_sgprs.iter().map(|kind| kind.words()).sum();
        let faults = [
            (!address.is_multiple_of(64), "the descriptor is not aligned to 64 bytes"),
            (!descriptor.entry.is_multiple_of(256), "the entry is not aligned to 256 bytes"),
            (
                [12, 24, 28, 32, 36, 40, 60].map(word) != [0; 7] || first & reserved_in_first != 0,
                "reserved fields are not zero",
            ),
            (enabled > descriptor.user_sgpr_count, "more user SGPRs are enabled than counted"),
            (
                !generation.sets_up_scratch() && properties & 0x21 != 0,
                "it asks for scratch registers that the hardware sets itself",
            ),
            (descriptor.item_ids > 3, "it asks for a fourth work-item id"),
            (first_agpr > allocated_vgprs, "the AGPRs start beyond the allocation"),
            (generation.has_unified_file() && bit(word(44), 16), "split work-groups are not simulated"),
            (!bit(first, 30) && !generation.is_gfx9(), "loads that return out of order are not simulated"),
            (
                descriptor.lanes as usize != generation.lanes(),
                "that wave size is not simulated on this processor",
            ),
            (bit(first, 26), "`FP16_OVFL` is not simulated"),
            (properties >> 16 != 0, "preloaded arguments are not simulated"),
        ];
        first_fault(&faults).map(|()| descriptor)
    }

    /// A runtime reads some facts from the metadata, and the hardware the same facts from here.
    pub fn agrees_with(&self, metadata: &KernelMetadata) -> Loaded<()> {
        first_fault(&[
            (self.lds_size != metadata.lds_size, "the metadata has another LDS size"),
            (self.scratch_size != metadata.scratch_size, "the metadata has another scratch size"),
            (self.kernarg_size != metadata.kernarg_size, "the metadata has another kernarg size"),
            (
                self.uses_dynamic_stack != metadata.uses_dynamic_stack,
                "the metadata differs on the dynamic stack",
            ),
            (self.vgprs < metadata.vgprs, "the metadata has more VGPRs"),
            (self.sgprs.is_some_and(|sgprs| sgprs < metadata.sgprs), "the metadata has more SGPRs"),
            (metadata.wave_size != self.lanes, "the metadata has another wave size"),
        ])
    }
}

fn first_fault(faults: &[(bool, &str)]) -> Loaded<()> {
    faults.iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, message)| Err((*message).to_owned()))
}
