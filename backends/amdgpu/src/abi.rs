//! What a wave finds when it starts: its registers and the hidden arguments.

use pisac_ir::{Axis, Kernel, MAX_WORK_GROUP_SIZE};

use crate::cpu::{Cpu, Feature};
use crate::isa::Operand;

/// The inputs that a kernel or its callees read. Each one asked for moves those after it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// Whether the argument buffer goes on to the hidden arguments.
    pub hidden_arguments: bool,
    pub group_ids: [bool; 3],
    pub local_ids: [bool; 3],
}

/// Bits of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub register: Operand,
    pub shift: u32,
    /// 32 when all bits above the field are zero.
    pub width: u32,
}

impl Inputs {
    /// The SGPR pair with the address of the argument buffer.
    pub fn arguments(self) -> Operand {
        Operand::Sgpr(0)
    }

    /// The SGPR pair with the base of scratch, without [`Feature::ArchitectedScratch`].
    pub(crate) fn scratch_base(self) -> Operand {
        self.arguments().part(2)
    }

    /// The SGPR with this wave's offset from [`Self::scratch_base`].
    pub(crate) fn scratch_wave_offset(self, cpu: Cpu) -> Operand {
        Operand::Sgpr(self.user_sgprs(cpu) + self.group_ids_before(3))
    }

    pub(crate) fn user_sgprs(self, cpu: Cpu) -> u8 {
        if cpu.has(Feature::FewEntrySgprsBug) {
            return 16 - self.group_ids_before(3);
        }
        // The pair for the base of scratch is always counted, so that the group ids lie where
        // they do whether or not the allocator spills.
        2 * (1 + u8::from(!cpu.has(Feature::ArchitectedScratch)))
    }

    /// How many SGPRs and VGPRs the hardware may fill.
    pub(crate) fn registers(self, cpu: Cpu) -> (u32, u32) {
        let group_ids = if cpu.has(Feature::ArchitectedGroupIds) { 0 } else { self.group_ids_before(3) };
        let sgprs = self.user_sgprs(cpu) + group_ids + u8::from(!cpu.has(Feature::ArchitectedScratch));
        (sgprs.into(), 1 + if cpu.has(Feature::PackedLocalIds) { 0 } else { self.last_local_id() })
    }

    fn group_ids_before(self, axis: usize) -> u8 {
        self.group_ids[..axis].iter().map(|&wanted| u8::from(wanted)).sum()
    }

    pub fn group_id(self, cpu: Cpu, axis: Axis) -> Field {
        let (register, shift, width) = match axis {
            _ if !cpu.has(Feature::ArchitectedGroupIds) => {
                (Operand::Sgpr(self.user_sgprs(cpu) + self.group_ids_before(axis as usize)), 0, 32)
            }
            Axis::X => (Operand::trap_register(9), 0, 32),
            Axis::Y => (Operand::trap_register(7), 0, if self.group_ids[2] { 16 } else { 32 }),
            Axis::Z => (Operand::trap_register(7), 16, 32),
        };
        Field { register, shift, width }
    }

    /// The last axis whose local id the hardware supplies. It supplies all those before it too.
    pub(crate) fn last_local_id(self) -> u32 {
        self.local_ids.iter().rposition(|&wanted| wanted).unwrap_or(0) as u32
    }

    pub fn local_id(self, cpu: Cpu, axis: Axis) -> Field {
        if cpu.has(Feature::PackedLocalIds) {
            let width = if self.last_local_id() == 0 { 32 } else { 10 };
            Field { register: Operand::Vgpr(0), shift: 10 * axis as u32, width }
        } else {
            Field { register: Operand::Vgpr(axis as u8), shift: 0, width: 32 }
        }
    }
}

/// The most work-items that a work-group of this kernel has.
pub fn max_work_group_size(kernel: &Kernel) -> u32 {
    kernel.required_size.map_or(MAX_WORK_GROUP_SIZE, |size| size.iter().product())
}

/// An argument that the runtime puts after those of the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hidden {
    /// The number of whole work-groups.
    BlockCount(Axis),
    GroupSize(Axis),
    /// The size of the last, partial work-group, or zero.
    Remainder(Axis),
    GlobalOffset(Axis),
    GridDims,
    PrintfBuffer,
}

impl Hidden {
    /// The size of the block of hidden arguments.
    pub const BYTES: u32 = 256;

    /// Those that the metadata lists, in order.
    pub fn all() -> impl Iterator<Item = Self> {
        let by_axis = [Self::BlockCount, Self::GroupSize, Self::Remainder, Self::GlobalOffset].into_iter();
        let by_axis = by_axis.flat_map(|hidden| Axis::ALL.iter().copied().map(hidden));
        by_axis.chain([Self::GridDims, Self::PrintfBuffer])
    }

    /// The `.value_kind` of the metadata.
    pub fn kind(self) -> &'static str {
        macro_rules! along {
            ($axis:ident, $stem:literal) => {
                [concat!($stem, "_x"), concat!($stem, "_y"), concat!($stem, "_z")][$axis as usize]
            };
        }
        match self {
            Self::BlockCount(axis) => along!(axis, "hidden_block_count"),
            Self::GroupSize(axis) => along!(axis, "hidden_group_size"),
            Self::Remainder(axis) => along!(axis, "hidden_remainder"),
            Self::GlobalOffset(axis) => along!(axis, "hidden_global_offset"),
            Self::GridDims => "hidden_grid_dims",
            Self::PrintfBuffer => "hidden_printf_buffer",
        }
    }

    /// Where the block lies in the argument buffer.
    pub fn start(kernel: &Kernel) -> u32 {
        kernel.argument_bytes().next_multiple_of(8)
    }

    /// The offset in the block.
    pub fn offset(self) -> u32 {
        match self {
            Self::BlockCount(axis) => 4 * axis as u32,
            Self::GroupSize(axis) => 12 + 2 * axis as u32,
            Self::Remainder(axis) => 18 + 2 * axis as u32,
            Self::GlobalOffset(axis) => 40 + 8 * axis as u32,
            Self::GridDims => 64,
            Self::PrintfBuffer => 72,
        }
    }

    pub fn size(self) -> u32 {
        match self {
            Self::BlockCount(_) => 4,
            Self::GroupSize(_) | Self::Remainder(_) | Self::GridDims => 2,
            Self::GlobalOffset(_) | Self::PrintfBuffer => 8,
        }
    }
}
