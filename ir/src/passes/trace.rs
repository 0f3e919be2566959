//! The driver of one compilation's stages. It times each stage, verifies the form that the stage
//! leaves, and keeps a dump of that form on request.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::{Function, verify};

/// A function at some point of the pipeline. `Display` gives its dump.
pub trait Form: Display {
    /// The name of the function in the source.
    fn name(&self) -> &str;

    /// Checks the invariants that the next stage relies on.
    fn verify(&self) -> Result<(), String>;
}

impl Form for Function {
    fn name(&self) -> &str {
        &self.name
    }

    fn verify(&self) -> Result<(), String> {
        verify::function(self).map_err(|violation| violation.to_string())
    }
}

/// The default watches nothing and costs nothing. Clones share what they record.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub times: bool,
    pub verifies: bool,
    /// The stages after which to keep a dump; [`Trace::EVERY_STAGE`] stands for all.
    pub dumps_after: Vec<String>,
    record: Arc<Mutex<Record>>,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The total for each stage, over all threads, in order of first use.
    pub times: Vec<(&'static str, Duration)>,
    pub dumps: Vec<Dump>,
    /// How often each named decision was taken.
    pub counts: BTreeMap<&'static str, usize>,
}

#[derive(Clone, Debug)]
pub struct Dump {
    pub stage: &'static str,
    pub function: String,
    pub text: String,
}

impl Trace {
    pub const EVERY_STAGE: &str = "all";

    /// The same settings, with a record of its own.
    #[must_use]
    pub fn fresh(&self) -> Self {
        Self { record: Arc::default(), ..self.clone() }
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs a stage that changes `form`.
    pub fn stage<F: Form, T>(&self, name: &'static str, form: &mut F, stage: impl FnOnce(&mut F) -> T) -> T {
        let result = self.time(name, || stage(form));
        self.inspect(name, form);
        result
    }

    /// Runs a stage that makes a new form.
    pub fn lower<F: Form>(&self, name: &'static str, stage: impl FnOnce() -> F) -> F {
        let form = self.time(name, stage);
        self.inspect(name, &form);
        form
    }

    /// Only times a step. If it leaves a form, follow it with [`Trace::inspect`]. Steps must not nest.
    pub fn time<T>(&self, name: &'static str, step: impl FnOnce() -> T) -> T {
        if !self.times {
            return step();
        }
        let start = Instant::now();
        let result = step();
        let spent = start.elapsed();
        let times = &mut self.record().times;
        match times.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += spent,
            None => times.push((name, spent)),
        }
        result
    }

    /// Verifies and dumps what the stage `name` has left.
    ///
    /// # Panics
    /// If the form is broken, since later stages would only hide the cause.
    pub fn inspect(&self, name: &'static str, form: &impl Form) {
        if self.verifies
            && let Err(violation) = form.verify()
        {
            panic!("broken code after {name}: {violation}");
        }
        if self.dumps_after.iter().any(|wanted| wanted == name || wanted == Self::EVERY_STAGE) {
            let dump = Dump { stage: name, function: form.name().to_owned(), text: form.to_string() };
            self.record().dumps.push(dump);
        }
    }

    /// Notes that a decision was taken, so that tests can tell which ones their programs reach.
    pub fn count(&self, decision: &'static str) {
        *self.record().counts.entry(decision).or_default() += 1;
    }
}
