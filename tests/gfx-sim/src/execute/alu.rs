//! Feeds operations from registers, in one world or both, and stores their results.

use super::lanes::route;
use crate::instruction::{Computation, Destination, Place, Source};
use crate::operations::{Batch, Context, Type};
use crate::registers::{Value, World, lanes};
use crate::wave::Wave;

fn context(wave: &Wave, part: &Computation) -> Context {
    Context { mode: wave.mode, lane: 0, flag: false, clamp: part.clamp, selector: part.selector }
}

/// The operation itself saturates an integer.
fn clamp(wave: &Wave, part: &Computation, results: &mut [u64]) {
    if let (true, Some(Type::Float(format))) = (part.clamp, part.operation.result) {
        results.iter_mut().for_each(|result| *result = wave.mode.clamp(format, *result));
    }
}

/// Two kinds of garbage usually compare alike, so a comparison is undefined whenever a source is.
fn is_comparison(part: &Computation) -> bool {
    matches!(part.operation.sources[..], [a, b] if a == b) && part.destination.is_none()
}

/// Moves a result into its field.
fn position(destination: &Destination, result: u64) -> u64 {
    destination.field.extend(result) << destination.field.shift
}

pub fn scalar(wave: &mut Wave, parts: &[Computation]) {
    let second = parts.get(1).map(|part| (part, evaluate_scalar(wave, part)));
    for (part, (result, flag)) in [(&parts[0], evaluate_scalar(wave, &parts[0]))].into_iter().chain(second) {
        if let Some(destination @ Destination { place: Place::Scalar(register), .. }) = &part.destination {
            let result = result.map(|bits| position(destination, bits));
            match destination.field.width {
                64 => wave.registers.set_scalar_pair(*register, result),
                _ => wave.registers.set_scalar(*register, result),
            }
        }
        if part.operation.writes_flag {
            wave.registers.scc = flag;
        }
    }
}

fn evaluate_scalar(wave: &Wave, part: &Computation) -> (Value, Value) {
    let mut inputs = [Value::default(); 3];
    for (input, source) in inputs.iter_mut().zip(&part.sources) {
        *input = wave.read(source.place, source.is_wide(), 0).map(|bits| source.shape(bits));
    }
    let scc = if part.operation.reads_flag { wave.registers.scc } else { Value::default() };
    let run = |world| {
        let context = Context { flag: scc.seen_in(world) != 0, ..context(wave, part) };
        let (mut result, flag) =
            part.operation.compute.one(&context, inputs.map(|input| input.seen_in(world)));
        clamp(wave, part, std::slice::from_mut(&mut result));
        (result, flag)
    };
    let (result, flag) = run(World::Actual);
    if scc.noise == 0 && inputs.iter().all(|input| input.noise == 0) {
        return (Value::known(result), Value::known(flag));
    }
    let (twin_result, twin_flag) = run(World::Twin);
    let flag_noise = flag != twin_flag || is_comparison(part);
    (
        Value { bits: result, noise: result ^ twin_result },
        Value { bits: flag.into(), noise: flag_noise.into() },
    )
}

/// One part's results, with the twin's if a source has noise.
#[derive(Default)]
struct Evaluation {
    actual: Batch,
    twin: Option<Box<Batch>>,
}

pub fn vector(wave: &mut Wave, parts: &[Computation]) {
    if let [part, rest @ ..] = parts {
        let mut evaluation = Evaluation::default();
        evaluate_vector(wave, part, &mut evaluation);
        vector(wave, rest);
        commit(wave, part, &evaluation);
    }
}

fn gather(wave: &Wave, source: &Source, world: World, column: &mut [u64]) {
    let Place::Vector(register) = source.place else {
        return column.fill(source.shape(wave.read(source.place, source.is_wide(), 0).seen_in(world)));
    };
    // The field of a narrow source leaves the upper word out.
    let low = wave.registers.vectors[register].column(world);
    let high = wave.registers.vectors[register + usize::from(source.is_wide())].column(world);
    for (value, (low, high)) in column.iter_mut().zip(low.zip(high)) {
        *value = source.shape(u64::from(low) | u64::from(high) << 32);
    }
}

fn noisy_lanes(wave: &Wave, source: &Source) -> u64 {
    match source.place {
        Place::Vector(register) => {
            let registers = &wave.registers.vectors[register..=register + usize::from(source.is_wide())];
            registers.iter().fold(0, |lanes, register| lanes | register.noisy_lanes())
        }
        place if wave.read(place, source.is_wide(), 0).noise != 0 => u64::MAX,
        _ => 0,
    }
}

fn evaluate_vector(wave: &Wave, part: &Computation, evaluation: &mut Evaluation) {
    let exec = wave.registers.exec();
    let routing = part.dpp.as_ref().map(|dpp| route(&dpp.permutation, exec));
    let active = routing.as_ref().map_or(exec, |routing| routing.written);
    let mask = part.mask_in.map_or(Value::default(), |mask| wave.read(mask, wave.registers.lanes == 64, 0));
    let run = |world, batch: &mut Batch| {
        (batch.active, batch.flags_in) = (active, mask.seen_in(world));
        for (column, source) in batch.inputs.iter_mut().zip(&part.sources) {
            gather(wave, source, world, &mut column[..wave.registers.lanes]);
        }
        if let Some((routing, dpp)) = routing.as_ref().zip(part.dpp.as_ref()) {
            let unmoved = batch.inputs[dpp.source];
            let zero = part.sources[dpp.source].shape(0);
            batch.inputs[dpp.source] =
                routing.from.map(|from| from.map_or(zero, |from| unmoved[usize::from(from)]));
        }
        part.operation.compute.all(context(wave, part), batch);
        clamp(wave, part, &mut batch.results[..wave.registers.lanes]);
    };
    run(World::Actual, &mut evaluation.actual);
    let noisy = part.sources.iter().fold(mask.noise, |lanes, source| lanes | noisy_lanes(wave, source));
    if noisy & if routing.is_some() { u64::MAX } else { active } != 0 {
        run(World::Twin, evaluation.twin.insert(Box::default()));
    }
}

fn commit(wave: &mut Wave, part: &Computation, Evaluation { actual, twin }: &Evaluation) {
    if let Some(destination @ Destination { place: Place::Vector(first), field, preserves }) =
        &part.destination
    {
        let replaced = if *preserves { field.mask() } else { u64::MAX };
        let width = wave.registers.lanes;
        for word in 0..field.width.div_ceil(32) {
            let register = &mut wave.registers.vectors[first + word as usize];
            let bits = |batch: &Batch, lane: usize| position(destination, batch.results[lane]) >> (32 * word);
            if twin.is_none() && actual.active.count_ones() as usize == width && field.width >= 32 {
                register.fill(actual.results[..width].iter().map(|result| (result >> (32 * word)) as u32));
                continue;
            }
            for lane in lanes(actual.active) {
                let noise = twin.as_ref().map_or(0, |twin| bits(actual, lane) ^ bits(twin, lane));
                register.insert(
                    lane,
                    (replaced >> (32 * word)) as u32,
                    Value { bits: bits(actual, lane), noise },
                );
            }
        }
    }
    if let Some(mask) = part.mask_out {
        let noise = twin.as_ref().map_or(0, |twin| flag_noise(part, actual, twin));
        wave.registers.set_mask(mask, Value { bits: actual.flags_out, noise });
    }
}

fn flag_noise(part: &Computation, actual: &Batch, twin: &Batch) -> u64 {
    if !is_comparison(part) {
        return actual.flags_out ^ twin.flags_out;
    }
    // Two copies of one undefined value do compare the same way in every world.
    let difference = |batch: &Batch, lane: usize| batch.inputs[0][lane] ^ batch.inputs[1][lane];
    let differs = |&lane: &usize| {
        difference(actual, lane) != difference(twin, lane)
            || (actual.flags_out ^ twin.flags_out) >> lane & 1 != 0
    };
    lanes(actual.active).filter(differs).map(|lane| 1 << lane).sum()
}
