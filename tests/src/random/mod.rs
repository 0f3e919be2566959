//! Random kernels: a seed gives a valid, race-free kernel, and a failure shrinks to a test file.

mod arithmetic;
mod control;
mod generator;
mod memory;
mod shrink;
mod sketch;

use fastrand::Rng;
use pisac_arguments::Element;
use pisac_ir::interpret::{Argument, Launch, Range};

use crate::script::{buffers, compare, write_expectation};
use crate::values::{noise, pick};
use crate::{Build, Engine, Program, Run, Target, VECTOR_BITS};
pub use generator::Feature;
use generator::{CELL_BYTES, Generator, INPUT_BYTES, MAX_ITEMS, OUTPUT_BYTES};
pub use shrink::{distinct, shrink};
use sketch::Sketch;

/// Global and local sizes, with partial sub-groups, partial work-groups and short rows.
const RANGES: &[(&[u64], &[u32])] = &[
    (&[64], &[64]),
    (&[77], &[40]),
    (&[100], &[96]),
    (&[37], &[32]),
    (&[23], &[5]),
    (&[128], &[128]),
    (&[13, 5], &[8, 5]),
    (&[32, 3], &[32, 2]),
    (&[24, 4], &[12, 4]),
    (&[16, 8], &[16, 4]),
    (&[5, 4, 3], &[3, 4, 3]),
];
/// One round in so many is compiled with the verifiers, which cost more than all else together.
const VERIFIED_ROUNDS: usize = 7;
const SHARED_BYTES: u32 = (MAX_ITEMS * CELL_BYTES) as u32;

#[derive(Clone)]
pub struct Kernel {
    seed: u64,
    sketch: Sketch,
    range: Range,
    key: u32,
}

impl Kernel {
    pub fn new(seed: u64, without: &[Feature]) -> Self {
        let rng = &mut Rng::with_seed(!seed);
        let (global, local) = pick(rng, RANGES);
        let range = Range::new(global, local, &[]);
        Self { seed, sketch: Generator::new(seed, without).program(&range), range, key: rng.u32(..) }
    }

    fn launch(&self) -> Launch {
        let arguments = vec![
            Argument::Buffer(noise(self.seed, INPUT_BYTES)),
            Argument::Buffer(vec![0; OUTPUT_BYTES]),
            Argument::Shared(SHARED_BYTES),
            Argument::Value(self.key.to_le_bytes().into()),
        ];
        Launch { kernel: format!("k{}", self.seed), range: self.range, arguments, printf_buffer: None }
    }

    /// The kernel as a test file that expects what the interpreter gives.
    pub fn to_script(&self) -> String {
        let sizes =
            |sizes: [u64; 3]| sizes.map(|size| size.to_string())[..self.range.dimensions as usize].join(",");
        let (seed, global, local) =
            (self.seed, sizes(self.range.global_size), sizes(self.range.local_size.map(u64::from)));
        let mut text = format!("//! run k{seed} {global} {local}\n//! arg noise:{seed}:{INPUT_BYTES}\n");
        text += &format!("//! arg zeros:x32:{}\n", OUTPUT_BYTES / 4);
        if let Ok(batch) = Batch::new(std::slice::from_ref(self)) {
            write_expectation(&mut text, buffers(&batch.expected[0]).nth(1).unwrap_or_default());
        }
        text + &format!(
            "//! arg shared:{SHARED_BYTES}\n//! arg u32:{}\n{}",
            self.key,
            self.sketch.tidy_text()
        )
    }
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub seed: u64,
    pub engine: Engine,
    round: usize,
    pub message: String,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "seed {} on {}: {}", self.seed, self.engine, self.message)
    }
}

/// Kernels that are linked into one program, with the interpreter's results.
struct Batch {
    program: Program,
    launches: Vec<Launch>,
    expected: Vec<Launch>,
}

impl Batch {
    fn new(kernels: &[Kernel]) -> Result<Self, String> {
        let files: Vec<_> =
            kernels.iter().map(|kernel| (format!("k{}.pisa", kernel.seed), kernel.sketch.text())).collect();
        let program = Program::new(files.iter().map(|(name, text)| (name.as_str(), text.as_str())))?;
        let launches: Vec<_> = kernels.iter().map(Kernel::launch).collect();
        let runs = Engine::REFERENCE.compile(&program)?.run(&launches, &[])?;
        let expected = runs.into_iter().map(|run| run.result).collect::<Result<_, _>>()?;
        Ok(Self { program, launches, expected })
    }

    /// A verdict for each kernel, unless they fail as a whole.
    fn run(&self, engine: Engine, round: usize) -> Result<Vec<Result<(), String>>, String> {
        let compile =
            if round.is_multiple_of(VERIFIED_ROUNDS) { Engine::compile } else { Engine::compile_unverified };
        let runs =
            compile(engine, &self.program)?.run(&self.launches, &[VECTOR_BITS[round % VECTOR_BITS.len()]])?;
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

/// Runs `kernels`, as one program, on each engine. `round` chooses the vector length, and whether to verify.
pub fn check(kernels: &[Kernel], engines: &[Engine], round: usize) -> Vec<Failure> {
    let failure = |kernel: &Kernel, engine, message| Failure { seed: kernel.seed, engine, round, message };
    // What fails as a whole is halved, until one kernel is to blame or neither half is.
    let blame = |engine, engines: &[Engine], message: String| {
        if let [kernel] = kernels {
            return vec![failure(kernel, engine, message)];
        }
        let failures: Vec<_> =
            kernels.chunks(kernels.len().div_ceil(2)).flat_map(|half| check(half, engines, round)).collect();
        let together = format!("only with the {} kernels after it: {message}", kernels.len() - 1);
        if failures.is_empty() { vec![failure(&kernels[0], engine, together)] } else { failures }
    };
    let batch = match Batch::new(kernels) {
        Ok(batch) => batch,
        Err(message) => return blame(Engine::REFERENCE, engines, message),
    };
    let on_engine = |&engine: &Engine| match batch.run(engine, round) {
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
