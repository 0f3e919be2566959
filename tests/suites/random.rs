//! A fixed set of random kernels on every engine. `random-kernels` runs more, and shrinks failures.

use libtest_mimic::{Arguments, Trial};
use pisac_tests::random::{Coverage, Kernel, check};
use pisac_tests::{Engine, Target};

const KERNELS_PER_ENGINE: u64 = 25;

fn trial((round, engine): (u64, Engine)) -> Trial {
    Trial::test(engine.to_string(), move || {
        let seeds = round * KERNELS_PER_ENGINE..(round + 1) * KERNELS_PER_ENGINE;
        let kernels: Vec<_> = seeds.map(|seed| Kernel::new(seed, &[])).collect();
        let failures: Vec<_> = check(&kernels, &[engine], round as usize, &mut Coverage::default())
            .iter()
            .map(ToString::to_string)
            .collect();
        if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
    })
}

fn main() {
    let engines =
        Target::tested().into_iter().flat_map(Target::engines).filter(|&engine| engine != Engine::REFERENCE);
    libtest_mimic::run(&Arguments::from_args(), (0..).zip(engines).map(trial).collect()).exit()
}
