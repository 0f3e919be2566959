//! The reference interpreter.
//!
//! It runs a sub-group at a time, in the order of [`Function::layout`](pisac_ir::Function::layout), so
//! the same work-items run together as on every target. Whatever PISA leaves undefined ends the run
//! with a diagnostic that names the instruction and the work-item.

mod access;
mod arith;
mod code;
mod cross_lane;
mod launch;
mod memory;
mod registers;
mod sub_group;
mod work_group;

use pisac_ir::{Diagnostic, Loc, Module};

pub use launch::{Argument, Launch, Range};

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

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub stage: Stage,
    /// The most steps of one work-group. A step is one IR instruction, run by one sub-group.
    pub step_limit: u64,
    /// Whether to warn of float-to-integer conversions that are invalid or inexact.
    pub float_exceptions: bool,
}

impl Options {
    pub const DEFAULT_STEP_LIMIT: u64 = 100_000_000;
}

impl Default for Options {
    fn default() -> Self {
        Self { stage: Stage::Source, step_limit: Self::DEFAULT_STEP_LIMIT, float_exceptions: false }
    }
}

/// What a finished run has to say.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub steps: u64,
    pub warnings: Vec<Diagnostic>,
    /// For each buffer that was left with undefined bits, its argument index and the first such byte.
    pub undefined_outputs: Vec<(usize, usize)>,
}

/// Runs a kernel, and leaves its results in the buffers of `launch`.
pub fn run(module: &Module, launch: &mut Launch, options: Options) -> Result<Outcome, Diagnostic> {
    run_with_progress(module, launch, options, |_, _| ())
}

/// Like [`run`], and after each work-group says how many are done, out of how many.
pub fn run_with_progress(
    module: &Module,
    launch: &mut Launch,
    options: Options,
    mut progress: impl FnMut(u64, u64),
) -> Result<Outcome, Diagnostic> {
    let kernel = launch.check(module)?;
    let code = code::Library::new(module);
    let mut machine = work_group::Machine::new(module, &code, kernel, launch, options);
    let total = launch.range.total_groups();
    for index in 0..total {
        machine.run_group(index)?;
        progress(index + 1, total);
    }
    Ok(machine.finish(launch))
}

/// Undefined behaviour, before it is tied to an instruction.
#[derive(Debug)]
struct Fault {
    lane: usize,
    message: String,
    /// The declaration of the variable that the message names.
    declaration: Loc,
}

impl Fault {
    fn new(lane: usize, message: impl Into<String>) -> Self {
        Self { lane, message: message.into(), declaration: Loc::NONE }
    }
}
