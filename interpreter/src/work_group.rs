//! What the sub-groups of a launch share, and how they take turns.

use std::collections::BTreeMap;

use pisac_ir::eval::FloatException;
use pisac_ir::{
    Diagnostic, Func, InstData, KernelParam, Loc, MAX_SHARED_BYTES, Module, SUBGROUP_SIZE, SharedVar, Space,
    Special,
};
use rustc_hash::FxHashMap;

use crate::code::Library;
use crate::launch::coordinates;
use crate::memory::{self, Memory, Owner, Region, Stack};
use crate::races::Detector;
use crate::registers::{LANES, Mask, Register};
use crate::sub_group::{Pause, SubGroup, first_lane_fault};
use crate::{Argument, Fault, Launch, Observer, Options, Outcome, Range, WorkItem};

/// The times that one instruction signalled one exception.
struct Signals {
    count: u64,
    first: String,
}

pub(crate) struct Machine<'a> {
    pub module: &'a Module,
    pub code: &'a Library<'a>,
    pub kernel: Func,
    pub options: Options,
    pub observer: &'a mut dyn Observer,
    pub memory: Memory<'a>,
    pub races: Option<Detector<'a>>,
    pub parameters: Vec<Region<'a>>,
    /// The register files of calls that have returned.
    pub spare_registers: Vec<Vec<Register>>,
    /// The host memory that calls in progress take.
    pub call_bytes: usize,
    range: Range,
    printf_buffer: u64,
    /// The index and the size of each shared parameter.
    shared_parameters: Vec<(usize, u32)>,
    /// The shared variables that this work-group has used.
    shared_variables: FxHashMap<SharedVar, u64>,
    group_index: u64,
    group_id: [u64; 3],
    group_size: [u64; 3],
    group_steps: u64,
    exceptions: BTreeMap<(Loc, FloatException), Signals>,
}

fn params(module: &Module, kernel: Func) -> &[KernelParam] {
    module.functions[kernel].kernel.as_ref().map_or(&[], |kernel| &kernel.params)
}

impl<'a> Machine<'a> {
    /// Takes the buffers out of `launch`, until [`Self::finish`].
    pub fn new(
        module: &'a Module,
        code: &'a Library<'a>,
        kernel: Func,
        launch: &mut Launch,
        options: Options,
        observer: &'a mut dyn Observer,
    ) -> Self {
        let mut global: Vec<_> =
            module.globals.iter().map(|(id, data)| Region::for_global(id, data, &code.origins)).collect();
        let mut add_buffer = |owner, space, bytes: &mut Vec<u8>| {
            let address = memory::global_region_address(global.len());
            global.push(Region::with_bytes(owner, space, address, std::mem::take(bytes)));
            address
        };
        let (mut parameters, mut shared_parameters) = (Vec::new(), Vec::new());
        for (index, (param, argument)) in params(module, kernel).iter().zip(&mut launch.arguments).enumerate()
        {
            let bytes = match argument {
                Argument::Value(bytes) => bytes.clone(),
                Argument::Buffer(bytes) => {
                    let is_const = param.pointee == Some(Space::Const) || options.read_only.contains(&index);
                    add_buffer(
                        Owner::Pointee(&param.name),
                        if is_const { Space::Const } else { Space::Global },
                        bytes,
                    )
                    .to_le_bytes()
                    .into()
                }
                Argument::Shared(size) => {
                    shared_parameters.push((index, *size));
                    vec![0; param.size as usize]
                }
            };
            parameters.push(Region::with_bytes(Owner::Parameter(&param.name), Space::Const, 0, bytes));
        }
        let printf_buffer = launch
            .printf_buffer
            .as_mut()
            .map_or(0, |bytes| add_buffer(Owner::PrintfBuffer, Space::Global, bytes));
        Self {
            module,
            code,
            kernel,
            races: options.wants_races().then(|| Detector::new(&launch.range)).flatten(),
            options,
            observer,
            memory: Memory { global, shared: Stack::new(Space::Shared) },
            parameters,
            spare_registers: Vec::new(),
            call_bytes: 0,
            range: launch.range,
            printf_buffer,
            shared_parameters,
            shared_variables: FxHashMap::default(),
            group_index: 0,
            group_id: [0; 3],
            group_size: [1; 3],
            group_steps: 0,
            exceptions: BTreeMap::new(),
        }
    }

    pub fn finish(mut self, launch: &mut Launch, fault: Option<Diagnostic>) -> Outcome {
        let mut warnings = Vec::new();
        match &self.races {
            Some(races) => warnings.extend(races.warnings(&self.range)),
            None if self.options.wants_races() => {
                warnings
                    .push(Diagnostic::warning(Loc::NONE, "the range is too large to check for data races"));
            }
            None => {}
        }
        let mut regions = self.memory.global.drain(self.module.globals.len()..);
        for argument in &mut launch.arguments {
            if let Argument::Buffer(bytes) = argument
                && let Some(region) = regions.next()
            {
                // A run that was cut short might have replaced them.
                if fault.is_none() {
                    warnings.extend(self.code.origins.check_output(&region));
                }
                *bytes = region.bytes;
            }
        }
        launch.printf_buffer = regions.next().map(|region| region.bytes);
        let exceptions = self.exceptions.into_iter().map(|((loc, exception), Signals { count, first })| {
            let name = match exception {
                FloatException::InvalidOperation => "invalid operation",
                FloatException::Inexact => "inexact result",
            };
            let times = if count == 1 { "once".into() } else { format!("{count} times") };
            Diagnostic::warning(loc, format!("{name} in a conversion to an integer, {times}"))
                .with_label(loc, first)
        });
        warnings.extend(exceptions);
        Outcome { fault, warnings, profile: self.code.profile() }
    }

    pub fn run_groups(&mut self) -> Result<(), Diagnostic> {
        let total = self.range.total_groups();
        for index in 0..total {
            self.run_group(index)?;
            self.observer.progress(index + 1, total);
        }
        Ok(())
    }

    fn run_group(&mut self, index: u64) -> Result<(), Diagnostic> {
        self.enter_group(index)
            .map_err(|message| Diagnostic::error(self.module.functions[self.kernel].loc, message))?;
        let starts = (0..self.group_items()).step_by(LANES);
        let mut sub_groups: Vec<_> =
            starts.map(|first| (first, SubGroup::new(first), Pause::Yielded)).collect();
        loop {
            let mut running = false;
            let mut fault = None;
            for (_, sub_group, pause) in &mut sub_groups {
                // A fault may come of a race, which shows only once the other sub-groups have had their turn.
                if matches!(pause, Pause::Yielded) && (fault.is_none() || self.races.is_some()) {
                    match sub_group.resume(self) {
                        Ok(next) => *pause = next,
                        Err(found) => fault = fault.or(Some(found)),
                    }
                    running = true;
                }
            }
            if let Some(fault) = fault {
                return Err(fault);
            }
            if running {
                continue;
            }
            let mut met = None;
            for (first_item, _, pause) in &mut sub_groups {
                if let Pause::AtBarrier(barrier) = *pause {
                    self.check_same_barrier(
                        *met.get_or_insert((barrier, *first_item)),
                        (barrier, *first_item),
                    )?;
                    *pause = Pause::Yielded;
                }
            }
            if met.is_none() {
                return Ok(());
            }
            if let Some(races) = &mut self.races {
                races.barrier();
            }
        }
    }

    fn enter_group(&mut self, index: u64) -> Result<(), String> {
        self.group_id = coordinates(index, self.range.group_counts());
        self.group_size = self.range.group_size(self.group_id);
        self.group_index = index;
        if let Some(races) = &mut self.races {
            races.enter_next_group();
        }
        self.group_steps = 0;
        self.memory.shared.regions.clear();
        self.shared_variables.clear();
        for (index, size) in self.shared_parameters.clone() {
            let param = &params(self.module, self.kernel)[index];
            let address =
                self.allocate_shared(Owner::Pointee(&param.name), size, param.pointee_align.unwrap_or(1))?;
            self.parameters[index]
                .bytes
                .iter_mut()
                .zip(address.to_le_bytes())
                .for_each(|(byte, new)| *byte = new);
        }
        Ok(())
    }

    /// Each pair is a barrier, and the first work-item of a sub-group that waits there.
    fn check_same_barrier(
        &self,
        first: (&InstData, u32),
        second: (&InstData, u32),
    ) -> Result<(), Diagnostic> {
        if std::ptr::eq(first.0, second.0) {
            return Ok(());
        }
        let error = Diagnostic::error(
            first.0.loc,
            "some work-items never reach this barrier, since they wait at another",
        );
        Err([first, second].into_iter().fold(error, |error, (barrier, item)| {
            error.with_label(barrier.loc, format!("the sub-group of {} waits here", self.work_item(item)))
        }))
    }

    pub fn shared_address(&mut self, id: SharedVar) -> Result<u64, String> {
        if let Some(&address) = self.shared_variables.get(&id) {
            return Ok(address);
        }
        let variable = &self.module.shared[id];
        let address = self.allocate_shared(Owner::Variable(variable), variable.size, variable.align)?;
        self.shared_variables.insert(id, address);
        Ok(address)
    }

    fn allocate_shared(&mut self, owner: Owner<'a>, size: u32, align: u32) -> Result<u64, String> {
        let total =
            self.memory.shared.regions.iter().map(|region| region.size).sum::<usize>() + size as usize;
        let address = if total <= MAX_SHARED_BYTES as usize {
            self.memory.shared.push(owner, size, align, &self.code.origins)
        } else {
            None
        };
        address
            .ok_or_else(|| format!("{owner} does not fit in the {MAX_SHARED_BYTES} bytes of shared memory"))
    }

    pub fn group_items(&self) -> u32 {
        self.group_size.iter().product::<u64>() as u32
    }

    /// The value of a special register in the work-item with this index in the work-group.
    pub fn special(&self, special: Special, item: u32) -> u64 {
        match special {
            Special::LocalId(axis) => coordinates(item.into(), self.group_size)[axis as usize],
            Special::LocalSize(axis) => self.group_size[axis as usize],
            Special::EnqueuedLocalSize(axis) => self.range.local_size[axis as usize].into(),
            Special::GroupId(axis) => self.group_id[axis as usize],
            Special::GroupCount(axis) => self.range.group_counts()[axis as usize],
            Special::GlobalOffset(axis) => self.range.global_offset[axis as usize],
            Special::GlobalSize(axis) => self.range.global_size[axis as usize],
            Special::LaneId => (item % SUBGROUP_SIZE).into(),
            Special::WorkDim => self.range.dimensions.into(),
            Special::PrintfBuffer => self.printf_buffer,
        }
    }

    #[inline]
    pub fn count_step(&mut self, active: Mask) -> Result<(), Fault> {
        self.group_steps += 1;
        let limit = self.options.step_limit;
        if self.group_steps > limit {
            return Err(first_lane_fault(
                active,
                format!("the work-group is still running at the step limit of {limit}"),
            ));
        }
        Ok(())
    }

    pub fn note_exception(&mut self, loc: Loc, exception: FloatException, operand: f64, item: u32) {
        if let Some(signals) = self.exceptions.get_mut(&(loc, exception)) {
            signals.count += 1;
        } else {
            let first = format!("first for {operand:?}, in {}", self.work_item(item));
            self.exceptions.insert((loc, exception), Signals { count: 1, first });
        }
    }

    /// The work-item with this index in the running work-group.
    pub fn work_item(&self, item: u32) -> WorkItem {
        self.range.work_item(self.group_index, item)
    }
}
