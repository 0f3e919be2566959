//! `pisac compile`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use pisac::{Compiler, OptLevel, Target};

use crate::Inputs;
use crate::console::{self, Failure};

#[derive(Args)]
pub struct Compile {
    #[command(flatten)]
    inputs: Inputs,
    /// A processor from `pisac targets`, or a triple.
    #[arg(long)]
    target: String,
    /// The processor, when the target is a triple.
    #[arg(long)]
    cpu: Option<String>,
    /// How much to optimise.
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2")]
    level: Level,
    /// What to make.
    #[arg(long, default_value = "obj")]
    emit: Emit,
    /// Where to write it.
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Add DWARF line tables.
    #[arg(short = 'g')]
    line_tables: bool,
    /// Put this before the name of every exported symbol.
    #[arg(long, value_name = "PREFIX", default_value = "")]
    symbol_prefix: String,
    /// Verify the IR and the register allocation.
    #[arg(long, hide = true)]
    verify: bool,
    /// Make rare paths of the compiler common.
    #[arg(long, hide = true, value_delimiter = ',')]
    stress: Vec<Stress>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    #[value(name = "0")]
    O0,
    #[value(name = "2")]
    O2,
}

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    Obj,
    Asm,
    Ir,
    Header,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Stress {
    FewRegisters,
    ShortBranches,
    AllDivergent,
    WaitAlways,
}

impl Compile {
    pub fn execute(self) -> Result<(), Failure> {
        let compiler = self.compiler()?;
        let sources = self.inputs.read();
        let compile = || compiler.compile(&sources).inspect(|compiled| console::show(compiled.warnings()));
        let bytes = match self.emit {
            Emit::Obj => compile()?.object()?,
            Emit::Asm => compile()?.assembly().into_bytes(),
            Emit::Header => compile()?.header()?.into_bytes(),
            Emit::Ir => {
                let (module, warnings) = pisac::internal::optimized(&compiler, &sources)?;
                console::show(&warnings);
                module.to_string().into_bytes()
            }
        };
        console::write(self.output.as_deref(), &bytes)
    }

    fn compiler(&self) -> Result<Compiler, Failure> {
        let target = match &self.cpu {
            Some(cpu) => Target::from_triple(&self.target, Some(cpu)),
            None => self.target.parse(),
        };
        let mut compiler = Compiler::new(target.map_err(|unknown| Failure::Usage(unknown.to_string()))?);
        compiler.symbol_prefix(&self.symbol_prefix).line_tables(self.line_tables).opt_level(
            match self.level {
                Level::O0 => OptLevel::O0,
                Level::O2 => OptLevel::O2,
            },
        );
        let options = pisac::internal::options(&mut compiler);
        options.verify = self.verify;
        options.stress = pisac_backend::Stress {
            few_registers: self.stress.contains(&Stress::FewRegisters),
            short_branches: self.stress.contains(&Stress::ShortBranches),
            all_divergent: self.stress.contains(&Stress::AllDivergent),
            wait_always: self.stress.contains(&Stress::WaitAlways),
        };
        Ok(compiler)
    }
}
