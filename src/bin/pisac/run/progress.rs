//! A line on the terminal that shows how far a long run has come.

use std::io::{IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

const QUIET_AT_FIRST: Duration = Duration::from_millis(500);
const BETWEEN_UPDATES: Duration = Duration::from_millis(100);
const BAR_WIDTH: usize = 30;
const CLEAR_LINE: &str = "\r\x1b[K";

/// The line is removed when this is dropped.
pub struct Progress {
    start: Instant,
    /// `None` unless standard error is a terminal.
    next_update: Option<Duration>,
}

impl Progress {
    pub fn start() -> Self {
        Self { start: Instant::now(), next_update: stderr().is_terminal().then_some(QUIET_AT_FIRST) }
    }

    pub fn update(&mut self, done: u64, total: u64) {
        if self.next_update.is_none_or(|due| self.start.elapsed() < due) {
            return;
        }
        let elapsed = self.start.elapsed();
        self.next_update = Some(elapsed + BETWEEN_UPDATES);
        let fraction = done as f64 / total as f64;
        let bar = "=".repeat((fraction * BAR_WIDTH as f64) as usize);
        let left = elapsed.as_secs_f64() * (1.0 / fraction - 1.0);
        // A terminal that has gone away is no reason to stop the run.
        let _ =
            write!(stderr(), "{CLEAR_LINE}[{bar:BAR_WIDTH$}] {done}/{total} work-groups, {left:.0} s left");
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.next_update > Some(QUIET_AT_FIRST) {
            let _ = write!(stderr(), "{CLEAR_LINE}");
        }
    }
}
