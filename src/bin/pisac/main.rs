//! The `pisac` command.

mod compile;
mod console;
mod run;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser};
use console::Failure;
use pisac::{Sources, Target};

/// Compiles PISA kernels for AArch64 SVE2 and AMD GPUs.
#[derive(Parser)]
#[command(name = "pisac", version)]
enum Command {
    /// Report the errors and warnings of a program.
    Check(Inputs),
    /// Compile a program.
    Compile(compile::Compile),
    /// Run a kernel on the reference interpreter.
    Run(run::Run),
    /// List the processors that pisac compiles for.
    Targets,
}

#[derive(Args)]
struct Inputs {
    /// PISA modules, linked into one program; `-` is standard input.
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Inputs {
    fn read(&self) -> Sources {
        let mut sources = Sources::new();
        for path in &self.files {
            if console::is_standard_stream(path) {
                pisac::internal::add_standard_input(&mut sources);
            } else {
                sources.file(path);
            }
        }
        sources
    }
}

fn execute(command: Command) -> Result<(), Failure> {
    match command {
        Command::Check(inputs) => {
            console::show(&inputs.read().check()?);
            Ok(())
        }
        Command::Compile(compile) => compile.execute(),
        Command::Run(run) => run.execute(),
        Command::Targets => {
            let lines: String =
                Target::all().map(|target| format!("{target:8} {}\n", target.triple())).collect();
            console::write(None, lines.as_bytes())
        }
    }
}

fn main() -> ExitCode {
    execute(Command::parse()).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
