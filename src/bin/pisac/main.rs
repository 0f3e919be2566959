//! The `pisac` command.

mod compile;
mod console;
mod depfile;
mod emit;
mod run;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use console::{Console, Failure};
use pisac::{Diagnostic, Sources, internal};

/// A compilation is mostly small, short-lived allocations, which this serves a tenth faster in all.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Compiles PISA kernels for AArch64 SVE2 and AMD GPUs.
#[derive(Parser)]
#[command(name = "pisac", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    console: Console,
}

#[derive(Subcommand)]
enum Command {
    /// Report the errors and warnings of a program.
    Check {
        #[command(flatten)]
        inputs: Inputs,
        #[command(flatten)]
        warnings: Warnings,
    },
    /// Compile a program.
    Compile(compile::Compile),
    /// Run a kernel on the reference interpreter.
    Run(run::Run),
    /// List the processors that pisac compiles for.
    Targets,
    /// Print a completion script for a shell.
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, in roff.
    Man,
    /// Print the CMake module that defines `pisac_add_library`.
    Cmake,
}

#[derive(Args)]
struct Warnings {
    /// `-Werror` makes any warning an error.
    #[arg(short = 'W', value_name = "error", hide_possible_values = true)]
    policy: Vec<WarningPolicy>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum WarningPolicy {
    Error,
}

impl Warnings {
    fn are_errors(&self) -> bool {
        self.policy.contains(&WarningPolicy::Error)
    }

    /// Shows what was found, or fails with it.
    fn handle(&self, found: &[Diagnostic], console: &Console) -> Result<(), Failure> {
        if self.are_errors() {
            internal::deny(found)?;
        }
        console.show(found);
        Ok(())
    }
}

#[derive(Args)]
struct Inputs {
    /// PISA modules, linked into one program; `-` is standard input.
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Let several files export one name, and keep the first definition.
    #[arg(long)]
    allow_multiple_definition: bool,
    /// Replace the initializer of a .const variable, as in TILE=u32:16.
    #[arg(short = 'D', long = "define", value_name = "NAME=TYPE:VALUE", value_parser = parse_define)]
    defines: Vec<(String, String)>,
}

fn parse_define(text: &str) -> Result<(String, String), String> {
    let (name, value) =
        text.rsplit_once('=').ok_or("expected a name, a type and a value, as in `TILE=u32:16`")?;
    internal::parse_define(name, value)?;
    Ok((name.into(), value.into()))
}

impl Inputs {
    fn read(&self) -> Sources {
        let mut sources = Sources::new();
        sources.allow_multiple_definition(self.allow_multiple_definition);
        for (name, value) in &self.defines {
            sources.define(name, value);
        }
        for path in &self.files {
            if console::is_standard_stream(path) {
                internal::add_standard_input(&mut sources);
            } else {
                sources.file(path);
            }
        }
        sources
    }
}

fn execute(command: Command, console: &Console) -> Result<(), Failure> {
    match command {
        Command::Check { inputs, warnings } => warnings.handle(&inputs.read().check()?, console),
        Command::Compile(compile) => compile.execute(console),
        Command::Run(run) => run.execute(console),
        Command::Targets => console::write(None, internal::describe_targets().as_bytes()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "pisac", &mut script);
            console::write(None, &script)
        }
        Command::Cmake => console::write(None, include_bytes!("../../../cmake/Pisac.cmake")),
        Command::Man => console::write(None, &manual().map_err(|error| Failure::Other(error.to_string()))?),
    }
}

/// One page, with a part for each command that has options.
fn manual() -> io::Result<Vec<u8>> {
    let mut page = Vec::new();
    let cli = Cli::command().disable_help_subcommand(true);
    let whole = clap_mangen::Man::new(cli.clone());
    whole.render_title(&mut page)?;
    whole.render_name_section(&mut page)?;
    whole.render_synopsis_section(&mut page)?;
    whole.render_options_section(&mut page)?;
    for command in cli.get_subcommands() {
        let mut part = Vec::new();
        let man = clap_mangen::Man::new(command.clone().bin_name(format!("pisac {}", command.get_name())));
        man.render_description_section(&mut part)?;
        man.render_synopsis_section(&mut part)?;
        man.render_options_section(&mut part)?;
        let part = String::from_utf8_lossy(&part).replace(".SH DESCRIPTION\n", "").replace(".SH ", ".SS ");
        page.extend(format!(".SH PISAC {}\n{part}", command.get_name().to_uppercase()).bytes());
    }
    page.extend(
        b".SH EXIT STATUS\n0 on success, 1 for a fault in the input or the system, 2 for wrong usage.\n",
    );
    Ok(page)
}

/// `clap` itself would exit with success even if the text were lost.
fn show_help(help: &clap::Error) -> ExitCode {
    help.print().and_then(|()| io::stdout().flush()).map_or_else(
        |error| {
            console::note(&format!("error: cannot write to standard output: {error}\n"));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn main() -> ExitCode {
    let Cli { command, console } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(usage) if usage.use_stderr() => usage.exit(),
        Err(help) => return show_help(&help),
    };
    let outcome =
        internal::contained(|| Ok(execute(command, &console))).unwrap_or_else(|bug| Err(bug.into()));
    outcome.map_or_else(|failure| console.report(failure), |()| ExitCode::SUCCESS)
}
