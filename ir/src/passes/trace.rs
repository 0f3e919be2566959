//! Watches the passes of one compilation: times them, verifies their output, and keeps dumps.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::{Function, verify};

/// The default watches nothing and costs nothing. Clones share what they record.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub times: bool,
    pub verifies: bool,
    /// The passes after which to keep the IR; [`Trace::EVERY_PASS`] stands for all.
    pub dumps_after: Vec<String>,
    record: Arc<Mutex<Record>>,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The total for each pass, over all threads, in order of first use.
    pub times: Vec<(&'static str, Duration)>,
    pub dumps: Vec<Dump>,
    /// What the verifier first found.
    pub fault: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Dump {
    pub pass: &'static str,
    pub function: Function,
}

impl Trace {
    pub const EVERY_PASS: &str = "all";

    /// The same settings, with a record of its own.
    #[must_use]
    pub fn fresh(&self) -> Self {
        Self { record: Arc::default(), ..self.clone() }
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs a step that does not work on the IR. Steps must not nest.
    pub fn time<T>(&self, name: &'static str, step: impl FnOnce() -> T) -> T {
        if !self.times {
            return step();
        }
        let start = Instant::now();
        let result = step();
        let (spent, times) = (start.elapsed(), &mut self.record().times);
        match times.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += spent,
            None => times.push((name, spent)),
        }
        result
    }

    /// Runs a pass over the IR.
    pub fn pass<T>(
        &self,
        name: &'static str,
        func: &mut Function,
        pass: impl FnOnce(&mut Function) -> T,
    ) -> T {
        let result = self.time(name, || pass(func));
        if self.verifies
            && let Err(violation) = verify::function(func)
        {
            self.record().fault.get_or_insert_with(|| format!("bad IR after {name}: {violation}"));
        }
        if self.dumps_after.iter().any(|wanted| wanted == name || wanted == Self::EVERY_PASS) {
            self.record().dumps.push(Dump { pass: name, function: func.clone() });
        }
        result
    }
}
