//! Feeds operations from registers, in one world or both, and stores their results.

use std::array::from_fn;

use super::lanes::route;
use crate::instruction::{Computation, Destination, Place, Source};
use crate::operations::{Context, Type};
use crate::registers::{LANES, Sgpr, Value, World, lanes};
use crate::wave::Wave;

type Column = [u64; LANES];

fn context(wave: &Wave, part: &Computation) -> Context {
    Context { mode: wave.mode, lane: 0, flag: false, clamp: part.clamp, selector: part.selector }
}

fn compute(part: &Computation, context: &Context, inputs: [u64; 3]) -> (u64, bool) {
    let (result, flag) = (part.operation.compute)(context, inputs);
    match part.operation.result {
        Some(Type::Float(format)) if part.clamp => (context.mode.clamp(format, result), flag),
        _ => (result, flag),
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
        compute(
            part,
            &Context { flag: scc.seen_in(world) != 0, ..context(wave, part) },
            inputs.map(|input| input.seen_in(world)),
        )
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

/// One part's results in one world.
struct Outcome {
    inputs: [Column; 3],
    results: Column,
    flags: u32,
}

struct Evaluation {
    written: u32,
    results: Column,
    twins: Option<Column>,
    flags: Value,
}

pub fn vector(wave: &mut Wave, parts: &[Computation]) {
    let first = evaluate_vector(wave, &parts[0]);
    if let Some(part) = parts.get(1) {
        let second = evaluate_vector(wave, part);
        commit(wave, part, &second);
    }
    commit(wave, &parts[0], &first);
}

fn column(wave: &Wave, source: &Source, world: World) -> Column {
    let Place::Vector(register) = source.place else {
        return [source.shape(wave.read(source.place, source.is_wide(), 0).seen_in(world)); LANES];
    };
    let mut column = wave.registers.vectors[register].column(world).map(u64::from);
    if source.is_wide() {
        let high = wave.registers.vectors[register + 1].column(world);
        column = from_fn(|lane| column[lane] | u64::from(high[lane]) << 32);
    }
    column.map(|bits| source.shape(bits))
}

fn noisy_lanes(wave: &Wave, source: &Source) -> u32 {
    match source.place {
        Place::Vector(register) => {
            let registers = &wave.registers.vectors[register..=register + usize::from(source.is_wide())];
            registers.iter().fold(0, |lanes, register| lanes | register.noisy_lanes())
        }
        place if wave.read(place, source.is_wide(), 0).noise != 0 => u32::MAX,
        _ => 0,
    }
}

fn evaluate_vector(wave: &Wave, part: &Computation) -> Evaluation {
    let exec = wave.registers.exec();
    let routing = part.dpp.as_ref().map(|permutation| route(permutation, exec));
    let written = routing.as_ref().map_or(exec, |routing| routing.written);
    let mask = part.mask_in.map_or(Value::default(), |mask| wave.scalar(mask));
    let run = |world| {
        let mut outcome = Outcome { inputs: [[0; LANES]; 3], results: [0; LANES], flags: 0 };
        for (input, source) in outcome.inputs.iter_mut().zip(&part.sources) {
            *input = column(wave, source, world);
        }
        if let Some(routing) = &routing {
            let (unmoved, zero) = (outcome.inputs[0], part.sources[0].shape(0));
            outcome.inputs[0] = routing.from.map(|from| from.map_or(zero, |from| unmoved[usize::from(from)]));
        }
        let (mut context, [a, b, c]) = (context(wave, part), &outcome.inputs);
        for lane in lanes(written) {
            (context.lane, context.flag) = (lane as u32, mask.seen_in(world) >> lane & 1 != 0);
            let (result, flag) = compute(part, &context, [a[lane], b[lane], c[lane]]);
            outcome.results[lane] = result;
            outcome.flags |= u32::from(flag) << lane;
        }
        outcome
    };
    let actual = run(World::Actual);
    let noisy =
        part.sources.iter().fold(mask.noise as u32, |lanes, source| lanes | noisy_lanes(wave, source));
    if noisy & if routing.is_some() { u32::MAX } else { written } == 0 {
        return Evaluation {
            written,
            results: actual.results,
            twins: None,
            flags: Value::known(actual.flags),
        };
    }
    let twin = run(World::Twin);
    let differs =
        |lane: &usize| (0..2).any(|source| actual.inputs[source][*lane] != twin.inputs[source][*lane]);
    let noise = if is_comparison(part) {
        lanes(written).filter(differs).map(|lane| 1 << lane).sum()
    } else {
        actual.flags ^ twin.flags
    };
    let flags = Value { bits: actual.flags.into(), noise: noise.into() };
    Evaluation { written, results: actual.results, twins: Some(twin.results), flags }
}

fn commit(wave: &mut Wave, part: &Computation, evaluation: &Evaluation) {
    if let Some(destination @ Destination { place: Place::Vector(first), .. }) = &part.destination {
        let results = evaluation.results.map(|bits| position(destination, bits));
        let replaced = if destination.preserves { destination.field.mask() } else { u64::MAX };
        for word in 0..destination.field.width.div_ceil(32) {
            let register = &mut wave.registers.vectors[first + word as usize];
            let (shift, field) = (32 * word, (replaced >> (32 * word)) as u32);
            if evaluation.twins.is_none() && evaluation.written & field == u32::MAX {
                register.fill(results.map(|bits| (bits >> shift) as u32));
                continue;
            }
            for lane in lanes(evaluation.written) {
                let noise = evaluation
                    .twins
                    .as_ref()
                    .map_or(0, |twins| results[lane] ^ position(destination, twins[lane]));
                register.insert(lane, field, Value { bits: results[lane] >> shift, noise: noise >> shift });
            }
        }
    }
    wave.registers.set_scalar(part.mask_out.unwrap_or(Sgpr::NULL), evaluation.flags);
}
