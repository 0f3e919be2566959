//! What looking for data races costs the interpreter.

use std::time::Duration;

use pisac_interpreter::Options;

use crate::Result;
use crate::examples::Example;
use crate::report::geometric_mean;

/// The fastest of so many runs counts.
const RUNS: usize = 9;

/// What this thread has used. Unlike the time on a clock, it leaves out the turns of other processes.
fn processor_time() -> Result<Duration> {
    // Linux brings the figure up to date when it schedules.
    std::thread::yield_now();
    let text = std::fs::read_to_string("/proc/thread-self/schedstat").map_err(|error| error.to_string())?;
    let nanoseconds = text.split(' ').next().and_then(|field| field.parse().ok());
    nanoseconds.map(Duration::from_nanos).ok_or_else(|| format!("cannot read a time in `{text}`"))
}

/// The time with the detector, over the time without.
pub fn measure(example: &Example) -> Result<f64> {
    let program = example.program()?;
    let mut fastest = [Duration::MAX; 2];
    for _ in 0..RUNS {
        for (races, fastest) in [true, false].into_iter().zip(&mut fastest) {
            let mut launch = example.launch.clone();
            let start = processor_time()?;
            pisac_interpreter::run(&program.module, &mut launch, Options { races, ..Options::default() })
                .map_err(|fault| program.describe(&fault))?;
            *fastest = (processor_time()? - start).min(*fastest);
        }
    }
    Ok(fastest[0].div_duration_f64(fastest[1]))
}

pub fn report(mut ratios: Vec<(&str, f64)>) -> String {
    ratios.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mean = geometric_mean(ratios.iter().map(|&(_, ratio)| ratio));
    let highest: Vec<_> = ratios.iter().take(3).map(|(name, ratio)| format!("`{name}` {ratio:.2}")).collect();
    format!("Geometric mean: {mean:.2}. Highest: {}.\n", highest.join(", "))
}
