//! Interleaves the waves of several work-groups in turns of random length, so that code which depends on their
//! order goes wrong, and code which waits for another wave gets on.

use crate::dispatch::Dispatch;
use crate::error::{Checked, Complaint, Error, Fault, FaultKind, Hazard, complain};
use crate::execute::Executor;
use crate::launch::{Argument, Launch, Mapping, Packet, Stats};
use crate::memory::GlobalMemory;
use crate::object::CodeObject;
use crate::registers::Sgpr;
use crate::wave::{Barrier, Device, Group, Status, Wave};

const RESIDENT_GROUPS: usize = 16;
/// A turn is at most two to this power instructions long.
const LONGEST_TURN: u32 = 8;

/// What is told of the path of each wave.
type Tracer<'a> = Option<&'a mut dyn FnMut(&[u64])>;

pub fn run(
    object: &CodeObject,
    launch: &Launch,
    arguments: &mut [Argument],
    tracer: Tracer,
) -> Result<Stats, Error> {
    let mut memory = GlobalMemory::new(&object.image, object.writable.clone());
    let dispatch = Dispatch::new(object, launch, arguments, &mut memory).map_err(Error::Launch)?;
    let mut device = device_for(object, &dispatch, memory);
    run_groups(&mut device, &dispatch, launch, tracer)?;
    let buffers = arguments.iter_mut().filter(|argument| matches!(argument, Argument::Buffer(_)));
    for (argument, &address) in buffers.zip(&dispatch.buffers) {
        *argument = Argument::Buffer(device.memory.take(address));
    }
    Ok(device.stats)
}

pub fn run_packet(object: &CodeObject, packet: &Packet, mappings: &mut [Mapping]) -> Result<Stats, Error> {
    let mut memory = GlobalMemory::new(&object.image, object.writable.clone());
    for mapping in &*mappings {
        memory.map(mapping.address, mapping.bytes.clone());
    }
    let (dispatch, launch) = Dispatch::from_packet(object, packet, &mut memory).map_err(Error::Launch)?;
    let mut device = device_for(object, &dispatch, memory);
    run_groups(&mut device, &dispatch, &launch, None)?;
    for (mapping, bytes) in mappings.iter_mut().zip(device.memory.into_mapped()) {
        mapping.bytes = bytes;
    }
    Ok(device.stats)
}

fn device_for<'a>(object: &'a CodeObject, dispatch: &Dispatch, memory: GlobalMemory<'a>) -> Device<'a> {
    let metadata = &dispatch.kernel.metadata;
    let stats = Stats {
        vgprs: metadata.vgprs,
        sgprs: metadata.sgprs,
        scratch: metadata.scratch_size,
        lds: dispatch.lds_size,
        ..Stats::default()
    };
    let first_named = if object.processor.generation.is_gfx9() { Sgpr::FLAT_SCRATCH } else { Sgpr::VCC };
    let addressable = u32::from(first_named.0);
    let own = metadata.sgprs.saturating_sub(object.processor.reserved_sgprs());
    let forbidden_scalars = Sgpr(0).set(addressable) & !Sgpr(0).set(own.min(addressable));
    Device { object, memory, writes: Default::default(), stats, forbidden_scalars }
}

fn run_groups<'a>(
    device: &mut Device<'a>,
    dispatch: &Dispatch<'a>,
    launch: &Launch,
    mut tracer: Tracer,
) -> Result<(), Error> {
    let mut random = fastrand::Rng::with_seed(launch.seed);
    let mut waiting = 0..dispatch.group_count();
    let mut resident = Vec::new();
    loop {
        for number in waiting.by_ref().take(RESIDENT_GROUPS - resident.len()) {
            let (group, mut waves) = dispatch.start_group(number);
            for wave in &mut waves {
                wave.trace = tracer.is_some().then(Vec::new);
            }
            check_start(device, dispatch)
                .map_err(|complaint| fault(device, &group, &waves[0], *complaint))?;
            device.stats.waves += waves.len() as u64;
            resident.push((group, waves));
        }
        let Some(chosen) = random.choice(0..resident.len()) else { return Ok(()) };
        let (group, waves) = &mut resident[chosen];
        let start = random.usize(..waves.len());
        let mut order = (start..waves.len()).chain(0..start);
        let turn = order.find(|&index| waves[index].status == Status::Running).unwrap_or(start);
        let mut executor = Executor { device, group, wave: &mut waves[turn] };
        let longest = 1 << random.u32(..=LONGEST_TURN);
        let outcome = take_turn(&mut executor, random.u32(1..=longest), launch.instruction_limit);
        outcome.map_err(|complaint| fault(device, group, &waves[turn], *complaint))?;
        if waves[turn].status == Status::Ended {
            let ended = waves.remove(turn);
            if let (Some(tracer), Some(trace)) = (&mut tracer, &ended.trace) {
                tracer(trace);
            }
        }
        release_barrier(waves, device);
        if waves.is_empty() {
            resident.swap_remove(chosen);
        }
    }
}

fn check_start(device: &Device, dispatch: &Dispatch) -> Checked {
    if device.object.processor.needs_16_initial_sgprs() && dispatch.initial_sgprs() < 16 {
        return complain(
            Hazard::UserSgprCount,
            format!("waves start with {} SGPRs, not 16", dispatch.initial_sgprs()),
        );
    }
    Ok(())
}

fn take_turn(executor: &mut Executor, length: u32, limit: u64) -> Checked {
    if executor.wave.status != Status::Running {
        return complain(FaultKind::NoProgress, "every wave waits at a barrier that some have not signalled");
    }
    if executor.device.writes.now > limit {
        return complain(
            FaultKind::NoProgress,
            format!("the launch is still running after {limit} instructions"),
        );
    }
    let code = &executor.device.object.code;
    for _ in 0..length {
        executor.step(&code[executor.wave.next])?;
        if executor.wave.status != Status::Running {
            break;
        }
    }
    Ok(())
}

/// Waves that have ended are not waited for.
fn release_barrier(waves: &mut [Wave], device: &mut Device) {
    if waves.iter().all(|wave| wave.barrier == Barrier::Signalled) {
        device.writes.now += 1;
        waves.iter_mut().for_each(|wave| wave.barrier = Barrier::Released(device.writes.now));
    }
    for wave in waves {
        if let (Status::AtBarrier, Barrier::Released(time)) = (wave.status, wave.barrier) {
            (wave.status, wave.barrier, wave.observer.barrier) = (Status::Running, Barrier::Away, time);
        }
    }
}

fn fault(device: &Device, group: &Group, wave: &Wave, Complaint { kind, detail }: Complaint) -> Error {
    let listed = &device.object.code[wave.next];
    let (address, instruction) = (listed.address, listed.text.clone());
    Error::Fault(Box::new(Fault {
        kind,
        detail,
        address,
        instruction,
        group: group.id,
        wave: wave.observer.wave,
    }))
}
