//! The reference interpreter.
//!
//! It runs a sub-group at a time, in the order of [`Function::layout`](pisac_ir::Function::layout), so
//! the same work-items run together as on every target. Whatever PISA leaves undefined ends the run
//! with a diagnostic that names the instruction and the work-item. Data races, and unwritten values that
//! are left in a buffer, are warnings.

mod access;
mod arith;
mod code;
mod cross_lane;
mod launch;
mod memory;
mod races;
mod registers;
mod sub_group;
mod trace;
mod unwritten;
mod work_group;

use cranelift_entity::SecondaryMap;
use pisac_frontend::Annotations;
use pisac_ir::{Diagnostic, Func, Loc, Module};

pub use launch::{Argument, Launch, Range, WorkItem};

/// Where the IR came from, which decides what counts as a fault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// Straight from the front end.
    #[default]
    Source,
    /// Passes may have moved pure instructions out of their guards, so a division by zero or a wrong
    /// address cast only gives an undefined value.
    Transformed,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub stage: Stage,
    /// The most steps of one work-group. A step is one IR instruction, run by one sub-group.
    pub step_limit: u64,
    /// Whether to warn of float-to-integer conversions that are invalid or inexact.
    pub float_exceptions: bool,
    /// Whether to warn of data races. Passes add loads that race harmlessly, so it counts only for
    /// [`Stage::Source`].
    pub races: bool,
    /// The indices of the buffers that the kernel must not write.
    pub read_only: Vec<usize>,
}

impl Options {
    pub const DEFAULT_STEP_LIMIT: u64 = 100_000_000;

    fn wants_races(&self) -> bool {
        self.races && self.stage == Stage::Source
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            stage: Stage::Source,
            step_limit: Self::DEFAULT_STEP_LIMIT,
            float_exceptions: false,
            races: true,
            read_only: Vec::new(),
        }
    }
}

/// What a run has to say.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// What ended it early.
    pub fault: Option<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// Each annotated instruction of the functions that ran.
    pub profile: Vec<(Loc, Usage)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// How often a sub-group ran it.
    pub executions: u64,
    /// The number of active lanes, summed over those.
    pub lanes: u64,
}

/// Is told how a run goes.
pub trait Observer {
    /// So many work-groups are done, out of `total`.
    fn progress(&mut self, _done: u64, _total: u64) {}

    /// Whether to call [`Self::trace`] for this work-item.
    fn follows(&self, _item: WorkItem) -> bool {
        false
    }

    /// A work-item ran a watched instruction. `text` has its mnemonic, operands and results.
    fn trace(&mut self, _loc: Loc, _item: WorkItem, _text: &str) {}
}

/// Observes nothing.
impl Observer for () {}

/// Runs a kernel, leaves its results in the buffers of `launch`, and gives the warnings.
pub fn run(module: &Module, launch: &mut Launch, options: Options) -> Result<Vec<Diagnostic>, Diagnostic> {
    let outcome = run_annotated(module, &SecondaryMap::new(), launch, options, &mut ());
    outcome.fault.map_or(Ok(outcome.warnings), Err)
}

/// Like [`run`], with what it takes to name registers, to trace and to profile.
pub fn run_annotated(
    module: &Module,
    annotations: &SecondaryMap<Func, Annotations>,
    launch: &mut Launch,
    options: Options,
    observer: &mut dyn Observer,
) -> Outcome {
    let kernel = match launch.check(module) {
        Ok(kernel) => kernel,
        Err(fault) => return Outcome { fault: Some(fault), ..Outcome::default() },
    };
    let code = code::Library::new(module, annotations);
    let mut machine = work_group::Machine::new(module, &code, kernel, launch, options, observer);
    let ended = machine.run_groups();
    machine.finish(launch, ended.err())
}

/// Undefined behaviour, before it is tied to an instruction.
#[derive(Debug)]
struct Fault {
    lane: usize,
    message: String,
    /// The declaration of the variable that the message names.
    declaration: Loc,
    /// Where the unwritten value that the message speaks of began.
    origin: unwritten::Origin,
}

impl Fault {
    fn new(lane: usize, message: impl Into<String>) -> Self {
        Self { lane, message: message.into(), declaration: Loc::NONE, origin: unwritten::Origin::UNKNOWN }
    }
}
