//! What a whole process costs.

use std::process::Command;

use pisac_tests::tool::Scratch;
use wait4::Wait4;

use crate::{Result, text};

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// User and system time, which other work on the machine disturbs less than it does the clock.
    pub seconds: f64,
    pub peak_megabytes: f64,
}

/// Runs each command on one thread, three times in turn, and gives its fastest run.
pub fn compare<const N: usize>(scratch: &Scratch, commands: [&[&str]; N]) -> Result<[Usage; N]> {
    let mut best = [Usage { seconds: f64::INFINITY, peak_megabytes: 0.0 }; N];
    for _ in 0..3 {
        for (best, command) in best.iter_mut().zip(commands) {
            let run = once(scratch, command)?;
            *best = if run.seconds < best.seconds { run } else { *best };
        }
    }
    Ok(best)
}

/// A child's peak memory starts at its parent's, so the small `time` stands between.
fn once(scratch: &Scratch, command: &[&str]) -> Result<Usage> {
    let mut time = Command::new("time");
    time.args(["-f", "%M", "-o", "memory"])
        .args(command)
        .current_dir(scratch.path("."))
        .env("RAYON_NUM_THREADS", "1");
    let used = time.spawn().and_then(|mut child| child.wait4());
    let used =
        used.map_err(|error| format!("cannot run GNU time, from the Debian package `time`: {error}"))?;
    if !used.status.success() {
        return Err(format!("`{}` ended with {}", command.join(" "), used.status));
    }
    let kilobytes: f64 =
        text(scratch.read("memory")?).trim().parse().map_err(|_| "time gave no peak memory")?;
    Ok(Usage {
        seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        peak_megabytes: kilobytes / 1024.0,
    })
}
