//! Hunts for miscompiles with random kernels.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pisac_tests::random::{self, Coverage, Failure, Feature, Kernel};
use pisac_tests::{Build, Target};
use rayon::prelude::*;

/// Runs random kernels on targets, and compares the results with the interpreter's.
#[derive(Parser)]
struct Hunt {
    /// Processors, or `interpreter` for the optimiser alone.
    #[arg(required_unless_present = "print", value_parser = one_of(Target::all(), Target::name))]
    targets: Vec<Target>,
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The number of kernels.
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// The builds that every kernel runs in; by default one for each batch, in turn.
    #[arg(long, value_delimiter = ',', value_parser = one_of(Build::ALL.iter().copied(), Build::word))]
    builds: Vec<Build>,
    /// What to leave out of the kernels.
    #[arg(long, value_delimiter = ',', value_parser = one_of(Feature::ALL.iter().copied(), Feature::word))]
    without: Vec<Feature>,
    /// Respell every kernel, and not just some.
    #[arg(long)]
    respell: bool,
    /// The number of kernels in one program. With 1, the table of plans counts kernels.
    #[arg(long, default_value_t = 25, value_parser = clap::value_parser!(u64).range(1..))]
    batch: u64,
    /// The number of failures to shrink.
    #[arg(long, default_value_t = 3)]
    shrink: usize,
    /// The folder for the shrunk test files.
    #[arg(long, default_value = "target/failures")]
    out: PathBuf,
    /// Print the first kernel as a test file, and run nothing.
    #[arg(long)]
    print: bool,
}

fn one_of<T: Copy + Send + Sync + 'static>(
    values: impl Iterator<Item = T>,
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let values: Vec<T> = values.collect();
    PossibleValuesParser::new(values.iter().map(|&value| name(value)).collect::<Vec<_>>())
        .try_map(move |word| values.iter().copied().find(|&value| name(value) == word).ok_or("unknown value"))
}

impl Hunt {
    fn kernel(&self, seed: u64) -> Kernel {
        let mut kernel = Kernel::new(seed, &self.without);
        kernel.is_respelled |= self.respell;
        kernel
    }

    fn run_batch(&self, first: u64) -> (Vec<Failure>, Coverage) {
        let seeds = first..(first + self.batch).min(self.seed + self.count);
        let kernels: Vec<_> = seeds.map(|seed| self.kernel(seed)).collect();
        let round = (first / self.batch) as usize;
        let engines: Vec<_> =
            self.targets.iter().flat_map(|&target| random::engines(target, &self.builds, round)).collect();
        let mut coverage = Coverage::default();
        let failures = random::check(&kernels, &engines, round, &mut coverage);
        for failure in &failures {
            println!("{failure}");
        }
        (failures, coverage)
    }

    fn save_shrunk(&self, failure: &Failure) -> std::io::Result<()> {
        let (kernel, message) = random::shrink(self.kernel(failure.seed), failure);
        let path = self.out.join(format!("k{}-{}.pisa", failure.seed, failure.engine.target.name()));
        std::fs::create_dir_all(&self.out)?;
        let first_line = message.lines().next().unwrap_or_default();
        let head = format!("// {}: {first_line}\n//! stress-seed {}\n", failure.engine, failure.round);
        std::fs::write(&path, head + &kernel.to_script())?;
        println!("wrote {}", path.display());
        Ok(())
    }
}

fn main() -> std::io::Result<ExitCode> {
    let hunt = Hunt::parse();
    if hunt.print {
        print!("{}", hunt.kernel(hunt.seed).to_script());
        return Ok(ExitCode::SUCCESS);
    }
    let firsts: Vec<_> = (hunt.seed..hunt.seed + hunt.count).step_by(hunt.batch as usize).collect();
    let batches: Vec<_> = firsts.into_par_iter().map(|first| hunt.run_batch(first)).collect();
    let mut failures = Vec::new();
    let mut coverage = Coverage::default();
    for (more_failures, more_coverage) in batches {
        failures.extend(more_failures);
        coverage.merge(more_coverage);
    }
    print!("{coverage}");
    println!("{} kernels on each target, {} failures", hunt.count, failures.len());
    // Shrinking would repeat the message of a panic hundreds of times.
    std::panic::set_hook(Box::new(|_| ()));
    random::distinct(&failures)
        .into_par_iter()
        .take(hunt.shrink)
        .try_for_each(|failure| hunt.save_shrunk(failure))?;
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
