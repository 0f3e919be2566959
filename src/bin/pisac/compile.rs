//! `pisac compile`.

use std::fmt::Write;
use std::io;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use pisac::internal::{self, Style, View};
use pisac::{Compiled, Compiler, OptLevel, Target};
use pisac_ir::Module;
use pisac_ir::passes::Record;

use crate::console::{self, Console, Failure};
use crate::emit::{self, Kind, Output, Request};
use crate::{Inputs, Warnings, depfile};

#[derive(Args)]
pub struct Compile {
    #[command(flatten)]
    inputs: Inputs,
    /// A processor from `pisac targets`, or a triple. Several, with commas, give for AArch64 one library that
    /// runs the best, and for AMD one offload bundle. `--emit html` alone compares any.
    #[arg(long, required = true, value_delimiter = ',')]
    target: Vec<String>,
    /// The processors, when the target is a triple.
    #[arg(long, value_delimiter = ',')]
    cpu: Vec<String>,
    /// How much to optimise.
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", overrides_with = "level")]
    level: Level,
    /// What to make: obj, asm, ir, header, report, report-json, html or cfg. Repeat it, or use
    /// commas, for several.
    #[arg(long, value_name = "KIND[=PATH]", default_value = "obj")]
    emit: Vec<Request>,
    /// Where to write the output; `-` is standard output, which is the default for text.
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Also write a Make rule that lists the inputs.
    #[arg(long, value_name = "PATH")]
    depfile: Option<PathBuf>,
    /// Limit the assembly, the report and the page to these kernels and what they call.
    #[arg(long, value_name = "NAME")]
    kernel: Vec<String>,
    /// Leave the launchers, data and metadata out of the assembly, as `--kernel` does.
    #[arg(long)]
    no_launcher: bool,
    /// Add debug information: lines, functions and inlined calls.
    #[arg(short = 'g')]
    line_tables: bool,
    /// Put this before the name of every exported symbol.
    #[arg(long, value_name = "PREFIX", default_value = "", hide_default_value = true)]
    symbol_prefix: String,
    /// Who can call an AArch64 object's functions once it is in a shared library.
    #[arg(long, default_value = "protected", overrides_with = "visibility")]
    visibility: Visibility,
    /// Types for a kernel's parameters in the header, as in 'saxpy(u32, f32, *const f32, *mut f32)'.
    #[arg(long)]
    signature: Vec<String>,
    /// On AMD, the private memory that each work-item has for recursive calls; about 16 KiB by default.
    #[arg(long, value_name = "BYTES")]
    recursion_stack: Option<u32>,
    #[command(flatten)]
    warnings: Warnings,
    /// The number of threads [default: one for each processor].
    #[arg(short = 'j', long)]
    threads: Option<NonZero<u8>>,
    /// Show the time that each pass took.
    #[arg(long)]
    time_passes: bool,
    /// Show the code after these stages, or after `all`. `--time-passes` lists them.
    #[arg(long, value_name = "STAGE", value_delimiter = ',')]
    dump_after: Vec<String>,
    /// Verify the IR and the register allocation.
    #[arg(long, hide = true)]
    verify: bool,
    /// Make rare paths of the compiler common.
    #[arg(long, hide = true, value_delimiter = ',')]
    stress: Vec<Stress>,
    /// Chooses among the paths that `--stress` opens.
    #[arg(long, hide = true, default_value_t = 0)]
    stress_seed: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    #[value(name = "0")]
    O0,
    #[value(name = "2")]
    O2,
}

#[derive(Clone, Copy, ValueEnum)]
enum Visibility {
    /// Anyone, and the library's own calls always reach its own kernels.
    Protected,
    /// Only the library itself.
    Hidden,
    /// Anyone, and another library's kernel of the same name may take their place.
    Default,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Stress {
    FewRegisters,
    ShortBranches,
    AllDivergent,
    WaitAlways,
}

impl Compile {
    pub fn execute(self, console: &Console) -> Result<(), Failure> {
        let targets = self.targets()?;
        let outputs = emit::plan(&self.emit, self.output.as_deref(), &self.inputs.files, &targets)?;
        let paths = outputs.iter().flat_map(|output| &output.path).chain(&self.depfile);
        emit::check_distinct(paths, &self.inputs.files)?;
        let has = |kinds: &[Kind]| outputs.iter().any(|output| kinds.contains(&output.kind));
        let explains = has(&[Kind::Report, Kind::ReportJson, Kind::Html]);
        if (self.no_launcher || !self.kernel.is_empty()) && !explains && !has(&[Kind::Asm]) {
            let message =
                "`--kernel` and `--no-launcher` limit only `--emit asm`, `report`, `report-json` and `html`";
            return Err(Failure::Usage(message.into()));
        }
        let is_bundle = targets.len() > 1 && targets.iter().all(|target| target.is_gpu());
        let is_for_one = |output: &Output| !matches!(output.kind, Kind::Obj | Kind::Header | Kind::Html);
        if is_bundle && outputs.iter().any(is_for_one) {
            return Err(Failure::Usage(
                "several AMD targets can emit only `obj`, `header` and `html`".into(),
            ));
        }
        let compilers = if is_bundle || outputs.iter().all(|output| output.kind == Kind::Html) {
            targets.into_iter().map(|target| self.compiler(target, explains)).collect()
        } else {
            let mut compiler = self.compiler(targets[0], explains);
            for &target in &targets[1..] {
                compiler.add_target(target);
            }
            internal::check_targets(&compiler).map_err(Failure::Usage)?;
            vec![compiler]
        };
        start_threads(self.threads);
        let sources = self.inputs.read();
        let is_ir = |output: &Output| matches!(output.kind, Kind::Ir | Kind::Cfg);
        let mut results = Results::default();
        if !outputs.iter().all(is_ir) || self.time_passes || !self.dump_after.is_empty() {
            results.programs =
                compilers.iter().map(|compiler| compiler.compile(&sources)).collect::<Result<_, _>>()?;
        }
        let mut warnings =
            results.programs.first().map(|program| program.warnings().to_vec()).unwrap_or_default();
        if outputs.iter().any(is_ir) {
            (results.module, warnings) = internal::optimized(&compilers[0], &sources)?;
        }
        console.show(&warnings);

        let (mut files, mut standard_output) = (Vec::new(), None);
        for Output { kind, path } in outputs {
            let style =
                if path.is_none() && console.colors(&io::stdout()) { Style::Colored } else { Style::Plain };
            let bytes = results.make(kind, style)?;
            match path {
                Some(path) => files.push((path, bytes)),
                None => standard_output = Some(bytes),
            }
        }
        if let Some(path) = &self.depfile {
            let inputs = self
                .inputs
                .files
                .iter()
                .map(PathBuf::as_path)
                .filter(|path| !console::is_standard_stream(path));
            files.push((path.clone(), depfile::rule(files.iter().map(|(path, _)| path.as_path()), inputs)?));
        }
        results.programs.iter().try_for_each(|program| self.show_passes(internal::record(program)))?;
        standard_output.map_or(Ok(()), |bytes| console::write(None, &bytes))?;
        // The process is about to end, and freeing piece by piece would only delay that.
        std::mem::forget(results);
        Ok(internal::replace_all(&files)?)
    }

    fn targets(&self) -> Result<Vec<Target>, Failure> {
        let mut targets = Vec::new();
        for name in &self.target {
            targets.extend(self.cpu.is_empty().then(|| name.parse()));
            targets.extend(self.cpu.iter().map(|cpu| Target::from_triple(name, Some(cpu))));
        }
        targets.into_iter().collect::<Result<_, _>>().map_err(|unknown| Failure::Usage(unknown.to_string()))
    }

    fn compiler(&self, target: Target, explains: bool) -> Compiler {
        let mut compiler = Compiler::new(target);
        compiler.symbol_prefix(&self.symbol_prefix).line_tables(self.line_tables);
        if let Some(bytes) = self.recursion_stack {
            compiler.recursion_stack(bytes);
        }
        compiler.warnings_are_errors(self.warnings.are_errors()).opt_level(match self.level {
            Level::O0 => OptLevel::O0,
            Level::O2 => OptLevel::O2,
        });
        compiler.visibility(match self.visibility {
            Visibility::Protected => pisac::Visibility::Protected,
            Visibility::Hidden => pisac::Visibility::Hidden,
            Visibility::Default => pisac::Visibility::Default,
        });
        self.signature.iter().fold(&mut compiler, Compiler::signature);
        let kernels = self.kernel.iter().map(|name| name.strip_prefix('@').unwrap_or(name).to_owned());
        *internal::view(&mut compiler) =
            View { kernels: kernels.collect(), omits_launchers: self.no_launcher };
        let options = internal::options(&mut compiler);
        options.explains = explains;
        options.verify = self.verify;
        options.trace.times = self.time_passes || !self.dump_after.is_empty();
        options.trace.dumps_after.clone_from(&self.dump_after);
        options.stress = pisac_backend::Stress {
            few_registers: self.stress.contains(&Stress::FewRegisters),
            short_branches: self.stress.contains(&Stress::ShortBranches),
            all_divergent: self.stress.contains(&Stress::AllDivergent),
            wait_always: self.stress.contains(&Stress::WaitAlways),
            seed: self.stress_seed,
        };
        compiler
    }

    fn show_passes(&self, mut record: Record) -> Result<(), Failure> {
        if !self.dump_after.is_empty() && record.dumps.is_empty() {
            let passes: Vec<&str> = record.times.iter().map(|&(name, _)| name).collect();
            return Err(Failure::Usage(format!(
                "no pass of that name changed the IR; these ran: {}",
                passes.join(", ")
            )));
        }
        let mut text = String::new();
        record.dumps.sort_by(|a, b| a.function.cmp(&b.function));
        for dump in &record.dumps {
            _ = writeln!(text, "after {}: {}", dump.stage, dump.text);
        }
        if self.time_passes {
            let total: Duration = record.times.iter().map(|&(_, time)| time).sum();
            for (name, time) in record.times.into_iter().chain([("total", total)]) {
                _ = writeln!(
                    text,
                    "{:10.2} ms {:5.1}%  {name}",
                    time.as_secs_f64() * 1e3,
                    100.0 * time.div_duration_f64(total)
                );
            }
        }
        console::note(&text);
        Ok(())
    }
}

/// As much of the compilation as the outputs need.
#[derive(Default)]
struct Results {
    module: Module,
    programs: Vec<Compiled>,
}

impl Results {
    fn make(&self, kind: Kind, style: Style) -> Result<Vec<u8>, Failure> {
        let program = || &self.programs[0];
        let all: Vec<&Compiled> = self.programs.iter().collect();
        let text = match kind {
            Kind::Obj if all.len() > 1 => return Ok(internal::bundle(&all)?),
            Kind::Header if all.len() > 1 => internal::bundle_header(&all)?,
            Kind::Obj => return Ok(program().object()?),
            Kind::Asm => internal::assembly(program(), style)?,
            Kind::Ir => self.module.to_string(),
            Kind::Cfg => pisac_ir::text::graph(&self.module).to_string(),
            Kind::Header => program().header()?,
            Kind::Report => program().report()?.to_string(),
            Kind::ReportJson => program().report()?.to_json(),
            Kind::Html => internal::page(&self.programs)?,
        };
        Ok(text.into_bytes())
    }
}

/// This thread is one of the workers, so `-j1` starts none.
fn start_threads(threads: Option<NonZero<u8>>) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, |threads| threads.get().into()));
    // If no thread can start, the first parallel step reports it.
    _ = pool.use_current_thread().build_global();
}
