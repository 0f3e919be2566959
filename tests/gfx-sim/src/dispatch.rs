//! The work of the runtime and the command processor: checks a launch, lays out its arguments, and starts waves.

use crate::checks::counters::Counters;
use crate::checks::errata::Errata;
use crate::checks::hazards::Hazards;
use crate::checks::visibility::Observer;
use crate::launch::{Argument, Launch};
use crate::memory::{
    GlobalMemory, IMAGE_BASE, LocalMemory, PRIVATE_APERTURE, SCRATCH_BASE, SHARED_APERTURE,
    WAVE_SCRATCH_OFFSET,
};
use crate::object::descriptor::UserSgprs;
use crate::object::metadata::Parameter;
use crate::object::{CodeObject, Kernel};
use crate::processor::Generation;
use crate::registers::{LANES, Registers, Sgpr, Value};
use crate::wave::{Barrier, Group, Status, Wave};

pub struct Dispatch<'a> {
    pub kernel: &'a Kernel,
    generation: Generation,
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
        let descriptor = &kernel.descriptor;
        let stack = if descriptor.uses_dynamic_stack { launch.dynamic_stack } else { 0 };
        let (global_size, local_size) = sizes(kernel, launch)?;
        let mut dispatch = Self {
            kernel,
            generation: object.processor.generation,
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
        };
        let kernarg = dispatch.kernarg(launch, arguments, memory)?;
        if u64::from(dispatch.lds_size) > dispatch.generation.lds_limit() {
            return Err(format!("a work-group cannot have {} bytes of LDS", dispatch.lds_size));
        }
        dispatch.kernarg_address = memory.allocate("the kernarg segment".to_owned(), kernarg, false);
        dispatch.packet_address = memory.allocate("the dispatch packet".to_owned(), dispatch.packet(), false);
        Ok(dispatch)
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
        // The segment is allocated in whole multiples of 16 bytes.
        let mut kernarg = vec![0xa5; metadata.kernarg_size.next_multiple_of(16) as usize];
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
                ("dynamic_shared_pointer", Argument::Shared(size)) => {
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
        let waves = (0..size.iter().product::<u32>().div_ceil(LANES as u32)).map(|index| {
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
        let scratch_lanes = if descriptor.has_scratch { LANES } else { 0 };
        Wave {
            next: self.entry,
            status: Status::Running,
            barrier: Barrier::Away,
            registers: Registers::undefined(vgprs),
            mode: descriptor.mode,
            flat_scratch: Default::default(),
            scratch: vec![LocalMemory::scratch(self.scratch_size); scratch_lanes],
            counters: Counters::new(self.generation, vgprs),
            hazards: Hazards::new(self.generation),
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
        if self.generation >= Generation::Rdna4 {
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
            (self.generation == Generation::Rdna2 && descriptor.has_scratch).then_some(WAVE_SCRATCH_OFFSET);
        for (value, number) in ids.chain([info, scratch]).flatten().zip(descriptor.user_sgpr_count..) {
            registers.set_scalar(Sgpr(0).plus(number), Value::known(value));
        }
    }

    fn set_item_ids(&self, registers: &mut Registers, [width, height, depth]: [u32; 3], wave: u32) {
        let first = wave * LANES as u32;
        let count = (width * height * depth - first).min(LANES as u32);
        registers.set_scalar_pair(Sgpr::EXEC, Value::known((1u64 << count) - 1));
        for (lane, item) in (first..first + count).enumerate() {
            let ids = &[item % width, item / width % height, item / width / height]
                [..self.kernel.descriptor.item_ids];
            if self.generation == Generation::Rdna2 {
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
    if !(1..=u64::from(metadata.largest_group.min(1024))).contains(&items)
        || metadata.required_group.as_ref().is_some_and(|required| *required != local)
    {
        return Err(format!("`{}` cannot have work-groups of {local:?}", metadata.name));
    }
    if metadata.whole_groups_only && (0..3).any(|axis| !global[axis].is_multiple_of(local[axis])) {
        return Err(format!("`{}` cannot have partial work-groups", metadata.name));
    }
    Ok((global, local))
}
