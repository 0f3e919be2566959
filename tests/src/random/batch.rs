//! Runs kernels as one program, and compares what each engine gives with the interpreter's results.

use pisac_arguments::Element;
use pisac_interpreter::Launch;

use super::{Coverage, Kernel};
use crate::script::{buffers, compare};
use crate::{Build, Engine, Program, Run, Target, VECTOR_BITS};

/// One round in so many is compiled with the verifiers, which cost more than all else together.
const VERIFIED_ROUNDS: usize = 7;

#[derive(Clone, Debug)]
pub struct Failure {
    pub seed: u64,
    pub engine: Engine,
    pub round: usize,
    pub message: String,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "seed {} on {}: {}", self.seed, self.engine, self.message)
    }
}

/// Kernels that are linked into one program, with the interpreter's results.
pub(super) struct Batch {
    round: usize,
    program: Program,
    launches: Vec<Launch>,
    pub expected: Vec<Launch>,
}

impl Batch {
    pub fn new(kernels: &[Kernel], round: usize) -> Result<Self, String> {
        let link = |text: fn(&Kernel) -> String| {
            let files: Vec<_> =
                kernels.iter().map(|kernel| (format!("k{}.pisa", kernel.seed), text(kernel))).collect();
            Program::new(files.iter().map(|(name, text)| (name.as_str(), text.as_str())))
        };
        let mut program = link(|kernel| kernel.spelled().text())?;
        program.stress_seed = round as u64;
        let launches: Vec<_> = kernels.iter().map(Kernel::launch).collect();
        let runs = Engine::REFERENCE.compile(&link(Kernel::text)?)?.run(&launches, &[])?;
        let expected = runs.into_iter().map(|run| run.result).collect::<Result<_, _>>()?;
        Ok(Self { round, program, launches, expected })
    }

    /// A verdict for each kernel, unless they fail as a whole.
    pub fn run(&self, engine: Engine, coverage: &mut Coverage) -> Result<Vec<Result<(), String>>, String> {
        let executable = match self.round.is_multiple_of(VERIFIED_ROUNDS) {
            true => engine.compile(&self.program)?,
            false => engine.compile_unverified(&self.program)?,
        };
        coverage.add_program(engine.target, executable.take_counts());
        let runs = executable.run(&self.launches, &[VECTOR_BITS[self.round % VECTOR_BITS.len()]])?;
        let judge = |(run, expected): (Run, &Launch)| {
            run.check(|actual| {
                buffers(actual)
                    .zip(buffers(expected))
                    .enumerate()
                    .try_for_each(|(index, (a, e))| compare(index, Element::X32, a, e))
            })
        };
        Ok(runs.into_iter().zip(&self.expected).map(judge).collect())
    }
}

/// Runs `kernels`, as one program, on each engine. `round` is the program's seed: it chooses the vector
/// length, whether to verify, and the paths of the stress switches.
pub fn check(kernels: &[Kernel], engines: &[Engine], round: usize, coverage: &mut Coverage) -> Vec<Failure> {
    let failure = |kernel: &Kernel, engine, message| Failure { seed: kernel.seed, engine, round, message };
    // What fails as a whole is halved, until one kernel is to blame or neither half is.
    let blame = |engine, engines: &[Engine], message: String| {
        if let [kernel] = kernels {
            return vec![failure(kernel, engine, message)];
        }
        let halves = kernels.chunks(kernels.len().div_ceil(2));
        let failures: Vec<_> =
            halves.flat_map(|half| check(half, engines, round, &mut Coverage::default())).collect();
        let together = format!("only with the {} kernels after it: {message}", kernels.len() - 1);
        if failures.is_empty() { vec![failure(&kernels[0], engine, together)] } else { failures }
    };
    let batch = match Batch::new(kernels, round) {
        Ok(batch) => batch,
        Err(message) => return blame(Engine::REFERENCE, engines, message),
    };
    let on_engine = |&engine: &Engine| match batch.run(engine, coverage) {
        Ok(verdicts) => verdicts
            .into_iter()
            .zip(kernels)
            .filter_map(|(verdict, kernel)| Some(failure(kernel, engine, verdict.err()?)))
            .collect(),
        Err(message) => blame(engine, &[engine], message),
    };
    engines.iter().flat_map(on_engine).collect()
}

/// The engines for one batch: those of `builds`, or else the next in turn.
pub fn engines(target: Target, builds: &[Build], round: usize) -> Vec<Engine> {
    // Five, so that each build meets each vector length.
    const TURNS: [Build; 5] =
        [Build::Optimized, Build::Cramped, Build::Optimized, Build::Plain, Build::Divergent];
    let builds = match (target, builds) {
        (Target::Interpreter, _) => &[Build::Optimized],
        (_, []) => std::slice::from_ref(&TURNS[round % TURNS.len()]),
        _ => builds,
    };
    builds.iter().map(|&build| Engine { target, build }).collect()
}
