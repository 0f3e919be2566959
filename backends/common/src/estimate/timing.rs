//! Times one turn of a loop, once it has run for a while.
//!
//! A turn takes as long as its busiest group of units, or as its results take to reach each other. The first
//! is a sum. The second comes from playing several turns on a core with unlimited units.

use rustc_hash::FxHashMap;

use super::{Core, Register, Step};

/// Enough turns are played to fill any window several times.
const PLAYED_STEPS: usize = 2000;
/// What a step counts for when it only keeps units busy that have time to spare.
const SLACK_WEIGHT: f64 = 0.25;
/// Latency is named as the bound only if it clearly is.
const LATENCY_MARGIN: f64 = 1.05;

const ISSUE: &str = "instruction issue";
const DEPENDENCES: &str = "dependent results";
const MEMORY_LATENCY: &str = "memory latency";

#[derive(Clone, Copy, Debug)]
pub struct Turn {
    /// From the start of one turn to the start of the next. On a GPU, that is for one wave alone.
    pub cycles: f64,
    /// What a turn costs the core. That is less where other waves run in its stalls.
    pub busy_cycles: f64,
    /// What would have to be relieved for the loop to get faster.
    pub bound: &'static str,
}

fn issue_cycles(step: &Step, core: Core) -> f64 {
    match core {
        Core::OutOfOrder { width, .. } => f64::from(step.slots) / f64::from(width),
        Core::InOrder => step.slots.into(),
    }
}

/// The cycles of a step in a stream of its like.
pub fn alone(step: &Step, core: Core) -> f64 {
    step.usage.iter().map(|&(_, cycles)| cycles).fold(issue_cycles(step, core), f64::max)
}

/// Gives each step's share of the turn too.
pub fn time(steps: &[&Step], core: Core, waves: u32, repeats: bool) -> (Turn, Vec<f64>) {
    let usage = |step: &Step, unit: &str| match unit {
        ISSUE => issue_cycles(step, core),
        _ => step.usage.iter().filter(|&&(used, _)| used == unit).map(|&(_, cycles)| cycles).sum(),
    };
    let mut units: Vec<_> = steps.iter().flat_map(|step| &step.usage).map(|&(unit, _)| unit).collect();
    units.sort_unstable();
    units.dedup();
    let loads =
        [ISSUE].into_iter().chain(units).map(|unit| (steps.iter().map(|step| usage(step, unit)).sum(), unit));
    let (throughput, busiest): (f64, _) =
        loads.reduce(|most, next| if next.0 > most.0 { next } else { most }).expect("there is issue");

    let Played { cycles: latency, stalls } = play(steps, core, repeats);
    let cycles = match core {
        Core::OutOfOrder { .. } => latency.max(throughput),
        Core::InOrder => latency,
    };
    let waves = f64::from(waves.max(1));
    let is_stalled = latency / waves > LATENCY_MARGIN * throughput;
    let memory_stalls: f64 =
        steps.iter().zip(&stalls).filter(|(step, _)| step.accesses_memory).map(|(_, stall)| stall).sum();
    let bound = match is_stalled {
        true if 2.0 * memory_stalls > stalls.iter().sum() => MEMORY_LATENCY,
        true => DEPENDENCES,
        false => busiest,
    };
    let blame = |(step, stall): (&&Step, &f64)| {
        let own = if is_stalled { stall / waves } else { usage(step, busiest) };
        own + SLACK_WEIGHT * alone(step, core)
    };
    let blames: Vec<f64> = steps.iter().zip(&stalls).map(blame).collect();
    let total = blames.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let turn = Turn { cycles, busy_cycles: throughput.max(latency / waves), bound };
    (turn, blames.into_iter().map(|blame| blame / total).collect())
}

struct Played {
    cycles: f64,
    /// For each step, the cycles of a turn that are spent waiting for its result.
    stalls: Vec<f64>,
}

/// One execution of a step.
struct Event {
    done: f64,
    /// When it and all before it are done, or for a wave when the next may issue.
    passed: f64,
    /// The execution whose result came last.
    waited_for: Option<usize>,
    stall: f64,
}

fn play(steps: &[&Step], core: Core, repeats: bool) -> Played {
    let mut stalls = vec![0.0; steps.len()];
    if steps.is_empty() {
        return Played { cycles: 0.0, stalls };
    }
    let (warming, measured) = if repeats { [(PLAYED_STEPS / steps.len()).max(2); 2].into() } else { (0, 1) };
    let events = events(steps.iter().copied().cycle().take((warming + measured) * steps.len()), core);
    let first = warming * steps.len();
    let mut charge = |event: usize, cycles: f64| stalls[event % steps.len()] += cycles / measured as f64;
    match core {
        Core::InOrder => {
            for event in &events[first..] {
                if let Some(producer) = event.waited_for {
                    charge(producer, event.stall);
                }
            }
        }
        Core::OutOfOrder { .. } => {
            let latest = (first..events.len()).max_by(|&a, &b| events[a].done.total_cmp(&events[b].done));
            let critical_path = std::iter::successors(latest, |&event| events[event].waited_for);
            for event in critical_path.take_while(|&event| event >= first) {
                charge(event, steps[event % steps.len()].latency.into());
            }
        }
    }
    let start = first.checked_sub(1).map_or(0.0, |last| events[last].passed);
    Played { cycles: (events[events.len() - 1].passed - start) / measured as f64, stalls }
}

fn events<'a>(steps: impl Iterator<Item = &'a Step>, core: Core) -> Vec<Event> {
    let mut events: Vec<Event> = Vec::new();
    let mut writers = FxHashMap::<Register, usize>::default();
    // The event that each micro-operation so far belongs to.
    let mut owners = Vec::new();
    let mut now = 0.0;
    for step in steps {
        let mut waited_for = None;
        if let Core::OutOfOrder { window, .. } = core {
            owners.extend(std::iter::repeat_n(events.len(), step.slots as usize));
            if let Some(oldest) = owners.len().checked_sub(window as usize + 1).map(|at| owners[at])
                && events[oldest].passed > now
            {
                now = events[oldest].passed;
                waited_for = Some(oldest);
            }
        }
        let mut start = now;
        for register in &step.reads {
            let Some(&writer) = writers.get(register) else { continue };
            let grace = step.late_read.filter(|(late, _)| late == register).map_or(0, |(_, cycles)| cycles);
            if events[writer].done - f64::from(grace) > start {
                start = events[writer].done - f64::from(grace);
                waited_for = Some(writer);
            }
        }
        let done = start + f64::from(step.latency);
        let stall = start - now;
        let passed = match core {
            Core::OutOfOrder { .. } => {
                now += issue_cycles(step, core);
                events.last().map_or(done, |last| last.passed.max(done))
            }
            Core::InOrder => {
                now = start + issue_cycles(step, core);
                now
            }
        };
        writers.extend(step.writes.iter().map(|&register| (register, events.len())));
        events.push(Event { done, passed, waited_for, stall });
    }
    events
}
