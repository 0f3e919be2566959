//! Runs each example on the interpreter, as C, and on every target.

use pisac_bench::examples::{self, Example};
use pisac_bench::scale::Dimension;
use pisac_bench::{Result, root, sve};
use pisac_tests::{Build, Engine, Program, Target, barriers};
use rayon::prelude::*;

fn check(example: &Example) -> Result<()> {
    let expected = example.interpret()?;
    example.compare(&example.launch, &expected).err().ok_or("it changes nothing")?;
    example.compare(&expected, &sve::run_c(example)?).map_err(|error| format!("the C version: {error}"))?;
    let program = example.program()?;
    for engine in Target::tested().into_iter().map(|target| Engine { target, build: Build::Optimized }) {
        let run = || {
            let runs = engine.compile(&program)?.run(std::slice::from_ref(&example.launch), &[128, 384])?;
            runs.into_iter().try_for_each(|run| run.check(|actual| example.compare(&expected, actual)))
        };
        run().map_err(|error| format!("{engine}: {error}"))?;
    }
    Ok(())
}

#[test]
fn every_example_gives_the_same_everywhere() {
    let failure =
        |example: Example| check(&example).err().map(|error| format!("{}: {error}\n", example.name()));
    let failures: String = examples::all().into_par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn deleting_any_barrier_of_an_example_is_reported() {
    let delete = |example: Example| barriers::delete_each(&example.program().unwrap(), &example.launch);
    let deletions: Vec<_> = examples::all().into_par_iter().flat_map(delete).collect();
    let missed: Vec<_> = deletions.iter().filter(|one| !one.is_reported).map(|one| &one.place).collect();
    assert!(missed.is_empty() && deletions.len() >= 10, "missed {missed:?} of {}", deletions.len());
}

#[test]
fn every_example_has_a_launch() {
    let examples = examples::all();
    for path in std::fs::read_dir(root().join("examples")).unwrap().map(|entry| entry.unwrap().path()) {
        let listed = examples.iter().any(|example| path.file_stem().unwrap() == example.name());
        assert!(listed || path.extension().is_none_or(|extension| extension != "pisa"), "{path:?}");
    }
}

#[test]
fn the_modules_of_the_scale_benchmark_are_valid() {
    for dimension in Dimension::ALL {
        Program::new([(dimension.word(), dimension.module(20).as_str())]).unwrap();
    }
}
