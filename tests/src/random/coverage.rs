//! Which of the compiler's decisions a run has reached, by the names that it counts them under.

use std::collections::BTreeMap;
use std::fmt;

use crate::Target;

#[derive(Default)]
pub struct Coverage {
    /// By the name of the target.
    targets: BTreeMap<&'static str, Reached>,
}

#[derive(Default)]
struct Reached {
    programs: usize,
    decisions: BTreeMap<&'static str, Tally>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    programs: usize,
    times: usize,
}

impl Reached {
    fn add(&mut self, programs: usize, decisions: impl IntoIterator<Item = (&'static str, Tally)>) {
        self.programs += programs;
        for (name, more) in decisions {
            let tally = self.decisions.entry(name).or_default();
            tally.programs += more.programs;
            tally.times += more.times;
        }
    }
}

impl Coverage {
    pub fn add_program(&mut self, target: Target, counts: BTreeMap<&'static str, usize>) {
        let decisions = counts.into_iter().map(|(name, times)| (name, Tally { programs: 1, times }));
        self.targets.entry(target.name()).or_default().add(1, decisions);
    }

    pub fn merge(&mut self, other: Self) {
        for (target, reached) in other.targets {
            self.targets.entry(target).or_default().add(reached.programs, reached.decisions);
        }
    }

    /// How often `decision` was taken for `target`.
    pub fn times(&self, target: Target, decision: &str) -> usize {
        let tally = self.targets.get(target.name()).and_then(|reached| reached.decisions.get(decision));
        tally.map_or(0, |tally| tally.times)
    }
}

/// A table for each target that counts anything.
impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (target, reached) in self.targets.iter().filter(|(_, reached)| !reached.decisions.is_empty()) {
            writeln!(f, "programs    times  of {} programs for {target}", reached.programs)?;
            for (name, Tally { programs, times }) in &reached.decisions {
                writeln!(f, "{programs:8} {times:8}  {name}")?;
            }
        }
        Ok(())
    }
}
