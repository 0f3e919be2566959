//! The work of the runtime and the command processor: checks a launch, lays out its arguments, and starts waves.

use crate::checks::counters::Counters;
use crate::checks::errata::Errata;
use crate::checks::hazards::Hazards;
use crate::checks::visibility::Observer;
use crate::launch::{Argument, Launch, Packet};
use crate::memory::{
    GlobalMemory, IMAGE_BASE, LocalMemory, PRIVATE_APERTURE, SCRATCH_BASE, SHARED_APERTURE,
    WAVE_SCRATCH_OFFSET,
};
use crate::object::descriptor::UserSgprs;
use crate::object::metadata::Parameter;
use crate::object::{CodeObject, Kernel};
use crate::processor::{Generation, Processor};
use crate::registers::{Registers, Sgpr, Value};
use crate::wave::{Barrier, Group, Status, Wave};

/// The bytes of the kernarg segment that belong to no argument.
const UNFILLED: u8 = 0xa5;

pub struct Dispatch<'a> {
    pub kernel: &'a Kernel,
    generation: Generation,
    processor: Processor,

    pub entry: usize,
    dimensions: usize,
    global_size: [u32; 3],
    local_size: [u32; 3],
    global_offset: [u64; 3],
    pub lds_size: u32,
    scratch_size: u32,
    later_errata: bool,
    kernarg_address: u64,
    packet_address: u64,
    /// Where each buffer argument lies, in order.
    pub buffers: Vec<u64>,
}

impl<'a> Dispatch<'a> {
    pub fn new(
        object: &'a CodeObject,
        launch: &Launch,
        arguments: &[Argument],
        memory: &mut GlobalMemory,
    ) -> Result<Self, String> {
        let kernel = object.kernels.iter().find(|kernel| kernel.metadata.name == launch.kernel);
        let kernel = kernel.ok_or_else(|| format!("there is no kernel `{}`", launch.kernel))?;
        let mut dispatch = Self::without_arguments(object, kernel, launch)?;
        dispatch.check_against_metadata()?;
        let kernarg = dispatch.kernarg(launch, arguments, memory)?;
        dispatch.place(kernarg, memory)?;
        Ok(dispatch)
    }

    /// Takes the sizes and the arguments from the packet alone, as the command processor does.
    pub fn from_packet(
        object: &'a CodeObject,
        packet: &Packet,
        memory: &mut GlobalMemory,
    ) -> Result<(Self, Launch), String> {
        let kernel = object.kernels.iter().find(|kernel| kernel.metadata.symbol == packet.symbol);
        let kernel = kernel.ok_or_else(|| format!("there is no descriptor `{}`", packet.symbol))?;
        let words: Vec<u32> = packet.bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let dimensions = (words[0] >> 16 & 3) as usize;
        let local_size = [words[1] & 0xffff, words[1] >> 16, words[2] & 0xffff];
        let global_size = [words[3], words[4], words[5]].map(u64::from);
        let launch =
            Launch::new(&kernel.metadata.name, &global_size[..dimensions], &local_size[..dimensions]);
        let mut dispatch = Self::without_arguments(object, kernel, &launch)?;
        dispatch.scratch_size = words[6];
        dispatch.lds_size = words[7];
        dispatch.place(packet.kernarg.clone(), memory)?;
        Ok((dispatch, launch))
    }

    fn without_arguments(object: &CodeObject, kernel: &'a Kernel, launch: &Launch) -> Result<Self, String> {
        let descriptor = &kernel.descriptor;
        let stack = if descriptor.uses_dynamic_stack { launch.dynamic_stack } else { 0 };
        let (global_size, local_size) = sizes(kernel, launch)?;
        Ok(Self {
            kernel,
            generation: object.processor.generation,
            processor: object.processor,
            entry: object
                .instruction_at(descriptor.entry)
                .ok_or("no instruction starts at the kernel's entry")?,
            dimensions: launch.global_size.len(),
            global_size,
            local_size,
            global_offset: launch.global_offset,
            lds_size: descriptor.lds_size,
            scratch_size: descriptor.scratch_size.saturating_add(stack),
            later_errata: launch.later_errata,
            kernarg_address: 0,
            packet_address: 0,
            buffers: Vec::new(),
        })
    }

    fn check_against_metadata(&self) -> Result<(), String> {
        let metadata = &self.kernel.metadata;
        if metadata.required_group.as_ref().is_some_and(|required| *required != self.local_size) {
            return Err(format!("`{}` cannot have work-groups of {:?}", metadata.name, self.local_size));
        }
        let is_partial = |axis: usize| !self.global_size[axis].is_multiple_of(self.local_size[axis]);
        if metadata.whole_groups_only && (0..3).any(is_partial) {
            return Err(format!("`{}` cannot have partial work-groups", metadata.name));
        }
        Ok(())
    }

    /// Checks the limits of the hardware, and puts the arguments and the packet in memory.
    fn place(&mut self, mut kernarg: Vec<u8>, memory: &mut GlobalMemory) -> Result<(), String> {
        if u64::from(self.lds_size) > self.generation.lds_limit() {
            return Err(format!("a work-group cannot have {} bytes of LDS", self.lds_size));
        }
        let overflows =
            |axis: usize| self.kernel.descriptor.group_ids[axis] && self.group_counts()[axis] > 1 << 16;
        if self.generation.is_gfx12() && (1..3).any(overflows) {
            return Err("the ids of work-groups along y and z have only 16 bits".to_owned());
        }
        // The segment is allocated in whole multiples of 16 bytes.
        kernarg.resize(kernarg.len().next_multiple_of(16), UNFILLED);
        self.kernarg_address = memory.allocate("the kernarg segment".to_owned(), kernarg, false);
        self.packet_address = memory.allocate("the dispatch packet".to_owned(), self.packet(), false);
        Ok(())
    }

    fn kernarg(
        &mut self,
        launch: &Launch,
        arguments: &[Argument],
        memory: &mut GlobalMemory,
    ) -> Result<Vec<u8>, String> {
        let metadata = &self.kernel.metadata;
        let is_hidden = |kind: &str| {
            kind.starts_with("hidden_") && !(launch.gives_printf_buffer && kind == "hidden_printf_buffer")
        };
        let (hidden, explicit): (Vec<_>, Vec<_>) =
            metadata.parameters.iter().partition(|parameter| is_hidden(&parameter.kind));
        if explicit.len() != arguments.len() {
            return Err(format!(
                "`{}` takes {} arguments, not {}",
                metadata.name,
                explicit.len(),
                arguments.len()
            ));
        }
        let mut kernarg = vec![UNFILLED; metadata.kernarg_size as usize];
        let mut fill = |parameter: &Parameter, bytes: &[u8]| {
            let place = &mut kernarg[parameter.offset as usize..][..parameter.size as usize];
            place.iter_mut().zip(bytes).for_each(|(place, byte)| *place = *byte);
        };
        for (index, (parameter, argument)) in explicit.into_iter().zip(arguments).enumerate() {
            match (parameter.kind.as_str(), argument) {
                ("by_value" | "global_buffer", Argument::Value(bytes))
                    if bytes.len() == parameter.size as usize =>
                {
                    fill(parameter, bytes)
                }
                ("by_value" | "global_buffer" | "hidden_printf_buffer", Argument::Buffer(bytes))
                    if parameter.size == 8 =>
                {
                    let address = memory.allocate(format!("argument {index}"), bytes.clone(), true);
                    self.buffers.push(address);
                    fill(parameter, &address.to_le_bytes());
                }
                // A value with the alignment of a pointee is a shared address that the caller chooses.
                (kind, Argument::Shared(size))
                    if kind == "dynamic_shared_pointer"
                        || kind == "by_value" && parameter.pointee_alignment.is_some() =>
                {
                    let offset =
                        self.lds_size.checked_next_multiple_of(parameter.pointee_alignment.unwrap_or(1));
                    let offset = offset.ok_or("the shared memory cannot be aligned")?;
                    self.lds_size = offset.saturating_add(*size);
                    fill(parameter, &u64::from(offset).to_le_bytes());
                }
                (kind, _) => {
                    return Err(format!(
                        "argument {index} does not suit a `{kind}` of {} bytes",
                        parameter.size
                    ));
                }
            }
        }
        for parameter in hidden {
            fill(parameter, &self.hidden(&parameter.kind["hidden_".len()..]).to_le_bytes());
        }
        Ok(kernarg)
    }

    /// The services of a runtime, such as the heap, get null pointers.
    fn hidden(&self, name: &str) -> u64 {
        let axis = ["_x", "_y", "_z"].iter().position(|axis| name.ends_with(axis));
        match (axis.map_or(name, |_| &name[..name.len() - 2]), axis) {
            ("block_count", Some(axis)) => (self.global_size[axis] / self.local_size[axis]).into(),
            ("group_size", Some(axis)) => self.local_size[axis].into(),
            ("remainder", Some(axis)) => (self.global_size[axis] % self.local_size[axis]).into(),
            ("global_offset", Some(axis)) => self.global_offset[axis],
            ("grid_dims", _) => self.dimensions as u64,
            ("dynamic_lds_size", _) => (self.lds_size - self.kernel.descriptor.lds_size).into(),
            ("shared_base", _) => SHARED_APERTURE >> 32,
            ("private_base", _) => PRIVATE_APERTURE >> 32,
            _ => 0,
        }
    }

    /// An `hsa_kernel_dispatch_packet_t`.
    fn packet(&self) -> Vec<u8> {
        const KERNEL_DISPATCH: u32 = 2;
        let ([x, y, z], [width, height, depth]) = (self.local_size, self.global_size);
        let words = [
            KERNEL_DISPATCH | (self.dimensions as u32) << 16,
            x | y << 16,
            z,
            width,
            height,
            depth,
            self.scratch_size,
            self.lds_size,
        ];
        let pointers = [IMAGE_BASE + self.kernel.descriptor_address, self.kernarg_address, 0, 0];
        words
            .into_iter()
            .flat_map(u32::to_le_bytes)
            .chain(pointers.into_iter().flat_map(u64::to_le_bytes))
            .collect()
    }

    fn group_counts(&self) -> [u64; 3] {
        std::array::from_fn(|axis| self.global_size[axis].div_ceil(self.local_size[axis]).into())
    }

    pub fn group_count(&self) -> u64 {
        self.group_counts().into_iter().fold(1, u64::saturating_mul)
    }

    pub fn initial_sgprs(&self) -> u32 {
        let descriptor = &self.kernel.descriptor;
        descriptor.user_sgpr_count
            + descriptor.group_ids.map(u32::from).iter().sum::<u32>()
            + u32::from(descriptor.group_info)
    }

    pub fn start_group(&self, number: u64) -> (Group, Vec<Wave<'a>>) {
        let [columns, rows, _] = self.group_counts();
        let id = [number % columns, number / columns % rows, number / columns / rows].map(|id| id as u32);
        let size: [u32; 3] = std::array::from_fn(|axis| {
            self.local_size[axis].min(self.global_size[axis] - id[axis] * self.local_size[axis])
        });
        let waves = (0..size.iter().product::<u32>().div_ceil(self.generation.lanes() as u32)).map(|index| {
            let mut wave = self.blank_wave(number, index);
            self.set_scalars(&mut wave.registers, id, index);
            self.set_item_ids(&mut wave.registers, size, index);
            wave
        });
        (
            Group { id, lds: LocalMemory::lds(self.lds_size), near_invalidated: 0, far_invalidated: 0 },
            waves.collect(),
        )
    }

    fn blank_wave(&self, group: u64, wave: u32) -> Wave<'a> {
        let descriptor = &self.kernel.descriptor;
        // The metadata's count is exact, where the descriptor's is rounded up.
        let vgprs = self.kernel.metadata.vgprs.clamp(1, 256) as usize;
        let scratch_lanes = if descriptor.has_scratch { self.generation.lanes() } else { 0 };
        Wave {
            next: self.entry,
            status: Status::Running,
            barrier: Barrier::Away,
            registers: Registers::undefined(vgprs, self.generation.lanes()),
            mode: descriptor.mode,
            indexing: None,
            flat_scratch: Default::default(),
            scratch: vec![LocalMemory::scratch(self.scratch_size); scratch_lanes],
            counters: Counters::new(self.generation, vgprs),
            hazards: Hazards::new(self.processor, self.later_errata),
            errata: self.later_errata.then(|| Errata::new(self.generation)),
            observer: Observer {
                group,
                wave,
                shares_near_cache: !descriptor.wgp_mode,
                ..Observer::default()
            },
            trace: None,
        }
    }

    fn set_scalars(&self, registers: &mut Registers, id: [u32; 3], wave: u32) {
        let descriptor = &self.kernel.descriptor;
        let mut next = Sgpr(0);
        for &kind in &descriptor.user_sgprs {
            let value: u64 = match kind {
                UserSgprs::ScratchBuffer | UserSgprs::FlatScratch => SCRATCH_BASE,
                UserSgprs::DispatchPacket => self.packet_address,
                UserSgprs::Kernarg => self.kernarg_address,
                UserSgprs::Queue | UserSgprs::DispatchId => 0,
                UserSgprs::ScratchSize => self.scratch_size.into(),
            };
            for word in 0..kind.words() {
                registers.set_scalar(next.plus(word), Value::known(value.unbounded_shr(32 * word)));
            }
            next = next.plus(kind.words());
        }
        if self.generation.is_gfx12() {
            let [x, y, z] = std::array::from_fn(|axis| if descriptor.group_ids[axis] { id[axis] } else { 0 });
            for (number, value) in [(6, 0), (7, y | z << 16), (8, wave << 25), (9, x)] {
                registers.set_scalar(Sgpr::TTMP0.plus(number), Value::known(value));
            }
            return;
        }
        let ids =
            id.into_iter().zip(descriptor.group_ids).map(|(id, enabled)| enabled.then_some(u64::from(id)));
        let info = descriptor.group_info.then_some(u64::from(wave) << 20);
        let scratch =
            (self.generation.sets_up_scratch() && descriptor.has_scratch).then_some(WAVE_SCRATCH_OFFSET);
        for (value, number) in ids.chain([info, scratch]).flatten().zip(descriptor.user_sgpr_count..) {
            registers.set_scalar(Sgpr(0).plus(number), Value::known(value));
        }
    }

    fn set_item_ids(&self, registers: &mut Registers, [width, height, depth]: [u32; 3], wave: u32) {
        let lanes = self.generation.lanes() as u32;
        let first = wave * lanes;
        let count = (width * height * depth - first).min(lanes);
        registers.set_scalar_pair(Sgpr::EXEC, Value::known(u64::MAX >> (64 - count)));
        for (lane, item) in (first..first + count).enumerate() {
            let ids = &[item % width, item / width % height, item / width / height]
                [..self.kernel.descriptor.item_ids];
            if !self.generation.packs_item_ids() {
                registers
                    .vectors
                    .iter_mut()
                    .zip(ids)
                    .for_each(|(register, id)| register.set(lane, Value::known(*id)));
            } else {
                registers.vectors[0]
                    .set(lane, Value::known(ids.iter().rev().fold(0, |packed, id| packed << 10 | id)));
            }
        }
    }
}

/// The global and local sizes, in three dimensions.
fn sizes(kernel: &Kernel, launch: &Launch) -> Result<([u32; 3], [u32; 3]), String> {
    let metadata = &kernel.metadata;
    if !(1..=3).contains(&launch.global_size.len()) || launch.local_size.len() > 3 {
        return Err("a range has one to three dimensions".to_owned());
    }
    let (mut global, mut local) = ([1; 3], [1; 3]);
    local[..launch.local_size.len()].copy_from_slice(&launch.local_size);
    for (size, &wanted) in global.iter_mut().zip(&launch.global_size) {
        *size =
            u32::try_from(wanted).map_err(|_| format!("a dispatch packet cannot hold a size of {wanted}"))?;
    }
    let items = local.into_iter().map(u64::from).fold(1, u64::saturating_mul);
    if !(1..=u64::from(metadata.largest_group.min(1024))).contains(&items) {
        return Err(format!("`{}` cannot have work-groups of {local:?}", metadata.name));
    }
    Ok((global, local))
}
