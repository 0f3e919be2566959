//! The benchmark's command line.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use clap::{Parser, ValueEnum};
use pisac_amdgpu::Cpu;
use pisac_bench::chart::{self, Panel};
use pisac_bench::examples::{self, Example};
use pisac_bench::scale::Dimension;
use pisac_bench::sve::Core;
use pisac_bench::{Pair, Result, amd, compile_time, races, report, root, sve};
use rayon::prelude::*;

/// Measures pisac against LLVM 22. Each pair of figures is pisac's, then LLVM's.
#[derive(Parser)]
struct Options {
    /// What to measure [default: everything]
    parts: Vec<Part>,
    /// Only these kernels, or these rows of `scale`
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    only: Vec<String>,
    /// The targets of `compile` and `scale`
    #[arg(long, value_delimiter = ',', default_value = "sve2,gfx1100")]
    targets: Vec<String>,
    /// Write both compilers' code for each kernel into this folder
    #[arg(long, value_name = "FOLDER")]
    listings: Option<PathBuf>,
    /// The command to time [default: build it for release]
    #[arg(long, value_name = "PATH")]
    pisac: Option<PathBuf>,
    /// Put the figures in docs/benchmarks.md, and redraw its chart if all targets are measured
    #[arg(long, conflicts_with_all = ["only", "targets"])]
    write: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    Sve2,
    NeoverseV1,
    Gfx1100,
    Gfx1201,
    Gfx942,
    Estimates,
    Compile,
    Scale,
    Races,
}

struct Bench {
    options: Options,
    examples: Vec<Example>,
    panels: Vec<Panel>,
    failures: Vec<String>,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let examples = examples::all().into_iter().filter(|example| options.wants(example.name())).collect();
    let mut bench = Bench { options, examples, panels: Vec::new(), failures: Vec::new() };
    let outcome = bench.run();
    bench.failures.extend(outcome.err());
    bench.failures.iter().for_each(|failure| eprintln!("error: {failure}"));
    if bench.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn write(path: &Path, contents: &str) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder
        .and_then(|()| std::fs::write(path, contents))
        .map_err(|error| format!("cannot write {}: {error}", path.display()))
}

impl Options {
    fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|wanted| wanted == name)
    }

    /// The absolute path of the command to time.
    fn pisac(&self) -> Result<String> {
        if let Some(path) = &self.pisac {
            let found = path.canonicalize().map_err(|error| format!("{}: {error}", path.display()))?;
            return Ok(found.to_string_lossy().into_owned());
        }
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--release", "-p", "pisac", "--message-format=json-render-diagnostics"]);
        let output =
            cargo.current_dir(root()).stderr(Stdio::inherit()).output().map_err(|error| error.to_string())?;
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
        let executable =
            messages.flatten().find_map(|message| Some(message["executable"].as_str()?.to_owned()));
        executable.ok_or_else(|| "cannot build pisac".into())
    }

    /// Measures each example, and keeps the listings if they are wanted.
    fn each<'a, T: Send>(
        &self,
        examples: &'a [Example],
        target: &str,
        measure: impl Fn(&Example) -> Result<Pair<T>> + Sync,
        listing: fn(&T) -> &str,
    ) -> Vec<Result<(&'a str, Pair<T>)>> {
        let one = |example: &'a Example| {
            let name = example.name();
            let pair = measure(example).map_err(|error| format!("{name} on {target}: {error}"))?;
            if let Some(folder) = &self.listings {
                write(&folder.join(format!("{name}.{target}.pisac")), listing(&pair.pisac))?;
                write(&folder.join(format!("{name}.{target}.llvm")), listing(&pair.llvm))?;
            }
            Ok((name, pair))
        };
        examples.par_iter().map(one).collect()
    }
}

/// The figures that could be had. The reasons for the others go to `failures`.
fn measured<T>(results: impl IntoIterator<Item = Result<T>>, failures: &mut Vec<String>) -> Vec<T> {
    results.into_iter().filter_map(|result| result.map_err(|error| failures.push(error)).ok()).collect()
}

impl Bench {
    fn run(&mut self) -> Result<()> {
        let known = |name: &&String| {
            self.examples.iter().any(|e| e.name() == *name) || Dimension::from_word(name).is_some()
        };
        if let Some(name) = self.options.only.iter().find(|name| !known(name)) {
            return Err(format!("there is no kernel or row named `{name}`"));
        }
        let parts =
            if self.options.parts.is_empty() { Part::value_variants() } else { &self.options.parts }.to_vec();
        let page = root().join("docs/benchmarks.md");
        for part in parts {
            let (name, text) = match part {
                Part::Sve2 => ("sve2", self.sve(Core::V2)),
                Part::NeoverseV1 => ("neoverse-v1", self.sve(Core::V1)),
                Part::Gfx1100 => ("gfx1100", self.amd(Cpu::Gfx1100)),
                Part::Gfx1201 => ("gfx1201", self.amd(Cpu::Gfx1201)),
                Part::Gfx942 => ("gfx942", self.amd(Cpu::Gfx942)),
                Part::Estimates => ("estimates", self.estimates()),
                Part::Compile => ("compile", self.compile_time()?),
                Part::Scale => ("scale", self.scale()?),
                Part::Races => ("races", self.races()),
            };
            println!("## {name}\n\n{text}");
            if self.options.write && self.failures.is_empty() {
                let old =
                    std::fs::read_to_string(&page).map_err(|error| format!("{}: {error}", page.display()))?;
                write(&page, &report::with_section(&old, name, &text).ok_or("the page lacks a section")?)?;
            }
        }
        if self.options.write && self.failures.is_empty() && self.panels.len() == 4 {
            let names: Vec<&str> = self.examples.iter().map(Example::name).collect();
            write(&page.with_extension("svg"), &chart::render(&names, &self.panels))?;
        }
        Ok(())
    }

    fn sve(&mut self, core: Core) -> String {
        let results = self.options.each(
            &self.examples,
            core.target,
            |example| sve::measure(example, core),
            |run| &run.profile,
        );
        let rows = measured(results, &mut self.failures);
        let ratios = rows.iter().map(|(_, pair)| report::cycle_ratio(pair)).collect();
        self.panels.push(Panel { title: format!("{}: modelled cycles", core.target), ratios });
        report::sve(&rows)
    }

    fn amd(&mut self, cpu: Cpu) -> String {
        let results = self.options.each(
            &self.examples,
            cpu.word(),
            |example| amd::measure(example, cpu),
            |run| &run.listing,
        );
        let rows = measured(results, &mut self.failures);
        // The model of cycles is one of RDNA.
        if cpu.wave_size() == 64 {
            let ratios = rows.iter().map(|(_, pair)| report::instruction_ratio(pair)).collect();
            self.panels.push(Panel { title: format!("{cpu}: simulated instructions"), ratios });
            return report::amd_instructions(&rows);
        }
        let ratios = rows.iter().map(|(_, pair)| report::wave_cycle_ratio(pair)).collect();
        self.panels.push(Panel { title: format!("{cpu}: modelled cycles"), ratios });
        report::amd(&rows)
    }

    fn estimates(&mut self) -> String {
        let compare = |example: &Example| {
            Ok([sve::compare_estimate(example, Core::V2)?, amd::compare_estimate(example, Cpu::Gfx1100)?])
        };
        let results = self.examples.par_iter().map(|example| match compare(example) {
            Ok(comparisons) => Ok((example.name(), comparisons)),
            Err::<_, String>(error) => Err(format!("{}: {error}", example.name())),
        });
        report::estimates(&measured(results.collect::<Vec<_>>(), &mut self.failures))
    }

    fn compile_time(&mut self) -> Result<String> {
        let pisac = self.options.pisac()?;
        let targets = self.options.targets.iter().map(String::as_str);
        let results =
            targets.map(|target| Ok((target, compile_time::measure(&pisac, &self.examples, target)?)));
        Ok(report::compile_time(
            self.examples.len() * compile_time::COPIES,
            &measured(results, &mut self.failures),
        ))
    }

    fn races(&mut self) -> String {
        let results = self.examples.iter().map(|example| Ok((example.name(), races::measure(example)?)));
        races::report(measured(results, &mut self.failures))
    }

    fn scale(&mut self) -> Result<String> {
        let pisac = self.options.pisac()?;
        let dimensions = Dimension::ALL.iter().filter(|dimension| self.options.wants(dimension.word()));
        let cases = dimensions.flat_map(|&dimension| {
            self.options.targets.iter().map(move |target| (dimension, target.as_str()))
        });
        let results = cases.map(|(dimension, target)| {
            let usage = dimension.measure(&pisac, target).map_err(|error| format!("{dimension}: {error}"))?;
            Ok((dimension, target, usage))
        });
        Ok(report::scale(&measured(results, &mut self.failures)))
    }
}
