//! Makes a failing kernel small.
//!
//! Only whole statements go, so no race can appear. Any other damage, such as a missing label or
//! a register that is no longer written, makes the front end or the interpreter refuse the candidate.

use std::collections::HashSet;
use std::slice;

use super::batch::{Batch, Failure};
use super::{Coverage, Kernel};
use crate::Engine;

/// The first words of a message, without its numbers. It tells one kind of failure from another.
fn symptom(message: &str) -> String {
    message.split_whitespace().filter(|word| word.chars().all(char::is_alphabetic)).take(5).collect()
}

/// The failures in an order that shows each symptom on each target before it repeats any.
pub fn distinct(failures: &[Failure]) -> Vec<&Failure> {
    let mut seen = HashSet::new();
    let (first, repeats): (Vec<_>, Vec<_>) = failures
        .iter()
        .partition(|failure| seen.insert((failure.engine.target.name(), symptom(&failure.message))));
    [first, repeats].concat()
}

struct Search<'a> {
    failure: &'a Failure,
    best: Kernel,
    message: String,
}

impl Search<'_> {
    /// Keeps `candidate` if it fails in the same way.
    fn keep(&mut self, candidate: Kernel) -> bool {
        let Failure { engine, round, ref message, .. } = *self.failure;
        let outcome = match Batch::new(slice::from_ref(&candidate), round) {
            Ok(batch) => {
                batch.run(engine, &mut Coverage::default()).and_then(|mut verdicts| verdicts.remove(0)).err()
            }
            Err(message) => (engine == Engine::REFERENCE).then_some(message),
        };
        let Some(message) = outcome.filter(|new| symptom(new) == symptom(message)) else { return false };
        (self.best, self.message) = (candidate, message);
        true
    }

    fn remove(&mut self, statements: std::ops::Range<usize>) -> bool {
        self.keep(Kernel { sketch: self.best.sketch.without(statements), ..self.best.clone() })
    }

    /// Tries to remove statements, so many at a time, and says whether any went.
    fn remove_runs(&mut self, length: usize) -> bool {
        let statements = self.best.sketch.statements();
        // Users come after what they use, so going backward frees the most.
        for run in statements.rchunks(length) {
            let whole = run[0]..self.best.sketch.extent(run[run.len() - 1]).end;
            if !self.remove(whole.clone()) && length == 1 && whole.len() > 1 {
                self.remove(run[0]..run[0] + 1);
            }
        }
        self.best.sketch.statements().len() < statements.len()
    }

    fn narrow_range(&mut self, axis: usize) {
        // Otherwise the work-items that remain would get other ids, and might race.
        if self.best.range.global_size[axis + 1..].iter().any(|&size| size > 1) {
            return;
        }
        for size in [1, 2, 4, 8, 33] {
            let mut candidate = self.best.clone();
            if std::mem::replace(&mut candidate.range.global_size[axis], size) <= size || self.keep(candidate)
            {
                return;
            }
        }
    }
}

/// The smallest kernel that was found to fail in the same way, and its message.
pub fn shrink(kernel: Kernel, failure: &Failure) -> (Kernel, String) {
    let mut search = Search { failure, best: kernel, message: failure.message.clone() };
    search.remove_runs(16);
    search.remove_runs(4);
    while search.remove_runs(1) {}
    (0..3).rev().for_each(|axis| search.narrow_range(axis));
    (search.best, search.message)
}
