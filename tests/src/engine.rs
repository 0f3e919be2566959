//! The ways to run a program.

use std::collections::BTreeMap;
use std::fmt;

use pisac::{Compiler, internal};
use pisac_backend::{OptLevel, Options, Stress};
use pisac_interpreter::{Launch, Stage};
use pisac_ir::{Module, keywords};

use crate::program::{first_error, without_panic};
use crate::{Program, assembly, emulator, simulator};

/// The least and the greatest vector length, one that is no power of two, and one between.
pub const VECTOR_BITS: &[u32] = &[128, 384, 512, 2048];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Interpreter,
    /// Emulated by QEMU.
    Sve(pisac_aarch64::Cpu),
    /// Simulated by `gfx-sim`.
    Amd(pisac_amdgpu::Cpu),
}

keywords! {
    pub enum Build {
        Plain = "O0",
        Optimized = "O2",
        /// Optimised, with few registers and short branches.
        Cramped = "cramped",
        /// Optimised, with nothing taken as uniform and a wait after everything.
        Divergent = "divergent",
    }
}

/// It prints as `TARGET/BUILD`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Engine {
    pub target: Target,
    pub build: Build,
}

/// One execution of a launch.
pub struct Run {
    /// The position of the launch among those given.
    pub index: usize,
    /// The launch with the final contents of its buffers.
    pub result: Result<Launch, String>,
    pub vector_bits: Option<u32>,
}

impl Run {
    /// Judges the result, and says which vector length an error is from.
    pub fn check(self, judge: impl FnOnce(&Launch) -> Result<(), String>) -> Result<(), String> {
        self.result.and_then(|launch| judge(&launch)).map_err(|error| match self.vector_bits {
            Some(bits) => format!("at {bits} bits: {error}"),
            None => error,
        })
    }
}

impl Target {
    pub fn all() -> impl Iterator<Item = Self> {
        let sve = pisac_aarch64::Cpu::ALL.iter().copied().map(Self::Sve);
        std::iter::once(Self::Interpreter)
            .chain(sve)
            .chain(pisac_amdgpu::Cpu::ALL.iter().copied().map(Self::Amd))
    }

    /// Like [`Self::all`], but with only the processors that differ most, unless the run is exhaustive.
    pub fn tested() -> Vec<Self> {
        use pisac_aarch64::Cpu::{A64fx, Sme, Sve, Sve2, Sve2p2};
        use pisac_amdgpu::Cpu::{Gfx908, Gfx942, Gfx1010, Gfx1100, Gfx1151, Gfx1201, Gfx1250};
        let is_tested = |target: &Self| match target {
            Self::Amd(Gfx908 | Gfx942 | Gfx1010 | Gfx1100 | Gfx1151 | Gfx1201 | Gfx1250)
            | Self::Interpreter => true,
            Self::Sve(Sve | Sve2 | Sve2p2 | A64fx | Sme) => true,
            Self::Amd(_) | Self::Sve(_) => crate::exhaustive(),
        };
        Self::all().filter(is_tested).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Interpreter => "interpreter",
            Self::Sve(cpu) => cpu.word(),
            Self::Amd(cpu) => cpu.word(),
        }
    }

    /// The engines that differ on this target. AArch64 processors share most of the code that the builds change.
    pub fn engines(self) -> impl Iterator<Item = Engine> {
        use pisac_aarch64::Cpu::{A64fx, Sve2};
        let builds = match self {
            Self::Interpreter => &[Build::Plain, Build::Optimized],
            Self::Sve(Sve2) | Self::Amd(_) => Build::ALL,
            Self::Sve(_) if crate::exhaustive() => Build::ALL,
            Self::Sve(A64fx) => &[Build::Cramped],
            Self::Sve(_) => &[Build::Optimized],
        };
        builds.iter().map(move |&build| Engine { target: self, build })
    }
}

impl Build {
    fn options(self) -> Options {
        let (cramped, divergent) = (self == Self::Cramped, self == Self::Divergent);
        Options {
            opt_level: if self == Self::Plain { OptLevel::O0 } else { OptLevel::O2 },
            stress: Stress {
                few_registers: cramped,
                short_branches: cramped,
                all_divergent: divergent,
                wait_always: divergent,
                seed: 0,
            },
            ..Options::default()
        }
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.target.name(), self.build)
    }
}

/// A program, ready for one engine.
pub struct Executable<'a> {
    program: &'a Program,
    engine: Engine,
    code: Code,
}

enum Code {
    Source,
    Optimized(Module),
    Sve(pisac_aarch64::Cpu, Compiled),
    Amd(pisac_amdgpu::Cpu, Compiled),
}

struct Compiled {
    output: pisac::Compiled,
    object: Vec<u8>,
}

impl Engine {
    /// The interpreter, on what the front end gives.
    pub const REFERENCE: Self = Self { target: Target::Interpreter, build: Build::Plain };

    /// Compiles with the IR verifier and the register allocator's checker.
    pub fn compile(self, program: &Program) -> Result<Executable<'_>, String> {
        self.compile_with(program, Options { verify: true, ..self.build.options() })
    }

    /// Compiles without them, in less than half the time.
    pub fn compile_unverified(self, program: &Program) -> Result<Executable<'_>, String> {
        self.compile_with(program, self.build.options())
    }

    fn compile_with(self, program: &Program, mut options: Options) -> Result<Executable<'_>, String> {
        options.stress.seed = program.stress_seed;
        let code = without_panic(|| {
            if self == Self::REFERENCE {
                return Ok(Code::Source);
            }
            // The interpreter takes the IR that an AMD processor would.
            let tuned_for = if self.target == Target::Interpreter {
                Target::Amd(pisac_amdgpu::Cpu::Gfx1100)
            } else {
                self.target
            };
            let mut compiler = Compiler::new(tuned_for.name().parse().map_err(|error| format!("{error}"))?);
            *internal::options(&mut compiler) = options;
            let compiled = || {
                compiler
                    .compile(&program.sources)
                    .and_then(|output| Ok(Compiled { object: output.object()?, output }))
            };
            let code = match self.target {
                Target::Interpreter => internal::optimized(&compiler, &program.sources)
                    .map(|(module, _)| Code::Optimized(module)),
                Target::Sve(cpu) => compiled().map(|code| Code::Sve(cpu, code)),
                Target::Amd(cpu) => compiled().map(|code| Code::Amd(cpu, code)),
            };
            code.map_err(first_error)
        })?;
        Ok(Executable { program, engine: self, code })
    }
}

impl Executable<'_> {
    /// Runs each launch; on SVE, once for each of `vector_bits`. Launches must not depend on what
    /// others leave in the program's variables.
    pub fn run(&self, launches: &[Launch], vector_bits: &[u32]) -> Result<Vec<Run>, String> {
        let each = |run: &dyn Fn(&Launch) -> Result<Launch, String>| {
            let runs = launches.iter().enumerate();
            runs.map(|(index, launch)| Run {
                index,
                result: without_panic(|| run(launch)),
                vector_bits: None,
            })
            .collect()
        };
        Ok(match &self.code {
            Code::Source => each(&|launch| self.interpret(&self.program.module, Stage::Source, launch)),
            Code::Optimized(module) => each(&|launch| self.interpret(module, Stage::Transformed, launch)),
            Code::Sve(cpu, code) => {
                emulator::run(&self.program.module, *cpu, &code.object, launches, vector_bits)?
            }
            Code::Amd(_, code) => {
                let object = gfx_sim::CodeObject::load(&code.object).map_err(|error| error.to_string())?;
                each(&|launch| {
                    simulator::run(&object, simulator::Producer::Pisac, launch, self.engine.build as u64)
                        .map(|(launch, _)| launch)
                })
            }
        })
    }

    /// How often the compiler took each decision that it counts.
    pub fn take_counts(&self) -> BTreeMap<&'static str, usize> {
        match &self.code {
            Code::Source | Code::Optimized(_) => BTreeMap::new(),
            Code::Sve(_, code) | Code::Amd(_, code) => internal::record(&code.output).counts,
        }
    }

    fn interpret(&self, module: &Module, stage: Stage, launch: &Launch) -> Result<Launch, String> {
        let mut launch = launch.clone();
        let options = pisac_interpreter::Options { stage, step_limit: 2_000_000, ..Default::default() };
        let warnings = pisac_interpreter::run(module, &mut launch, options)
            .map_err(|error| self.program.describe(&error))?;
        warnings.first().map_or(Ok(launch), |warning| Err(self.program.describe(warning)))
    }

    /// Checks that LLVM turns the assembly text into the same bytes as the object has.
    pub fn check_assembly(&self) -> Result<(), String> {
        match &self.code {
            Code::Source | Code::Optimized(_) => Ok(()),
            Code::Sve(_, code) => {
                assembly::check_sve(&code.output.assembly().map_err(|error| error.to_string())?, &code.object)
            }
            Code::Amd(cpu, code) => assembly::check_amd(
                *cpu,
                &code.output.assembly().map_err(|error| error.to_string())?,
                &code.object,
            ),
        }
    }
}
