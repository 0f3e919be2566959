//! Sweeps the instruction forms on every target. A test is named `COVERAGE/TARGET/BUILD`.

use libtest_mimic::{Arguments, Trial};
use pisac_tests::forms::{Coverage, sweep};
use pisac_tests::{Build, Engine, Target, exhaustive};

fn trial(name: &str, engine: Engine, coverage: Coverage) -> Trial {
    Trial::test(format!("{name}/{engine}"), move || match sweep(engine, coverage) {
        Ok(count) => {
            println!("{count} kernels on {engine}");
            Ok(())
        }
        Err(errors) => Err(format!("{} kernels failed:\n{}", errors.len(), errors.join("\n")).into()),
    })
}

fn main() {
    let engines = Target::tested().into_iter().flat_map(Target::engines);
    let swept = |engine: &Engine| {
        *engine != Engine::REFERENCE && matches!(engine.build, Build::Plain | Build::Optimized)
    };
    let mut trials = Vec::new();
    for (seed, engine) in (0..).zip(engines.filter(swept)) {
        trials.push(trial("sample", engine, Coverage::Sample { per_instruction: 3, seed }));
        if exhaustive() && engine.build == Build::Optimized {
            trials.push(trial("every-form", engine, Coverage::EveryForm));
            trials.push(trial("every-input", engine, Coverage::EveryInput));
            trials.push(trial("every-boundary", engine, Coverage::EveryBoundary));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
