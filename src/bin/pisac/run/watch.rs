//! `--trace` and `--profile`: what a run did, by source line.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Stdout, Write};
use std::path::Path;
use std::str::FromStr;

use clap::Args;
use pisac::internal::{printable, quoted_line};
use pisac_frontend::Loaded;
use pisac_interpreter::{Observer, Range, Usage, WorkItem};
use pisac_ir::{Loc, SUBGROUP_SIZE, SourceMap};

use super::progress::Progress;
use crate::console::Failure;

#[derive(Args)]
pub struct Tracing {
    /// Show the operands and results of this line, each time that a work-item runs it.
    #[arg(long, value_name = "FILE:LINE")]
    trace: Vec<Line>,
    /// Trace only the work-items with this %localid; may be repeated.
    #[arg(long, value_name = "X[,Y[,Z]]", requires = "trace", value_parser = parse_id)]
    trace_item: Vec<[u64; 3]>,
    /// Trace only the work-groups with this %groupid; may be repeated.
    #[arg(long, value_name = "X[,Y[,Z]]", requires = "trace", value_parser = parse_id)]
    trace_group: Vec<[u64; 3]>,
}

#[derive(Clone)]
struct Line {
    /// The file's path, or the end of it.
    file: String,
    number: u32,
}

impl FromStr for Line {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let line = text.rsplit_once(':').and_then(|(file, number)| Some((file, number.parse().ok()?)));
        let (file, number) = line.ok_or("expected a file and a line number, as in `sum.pisa:12`")?;
        Ok(Self { file: file.into(), number })
    }
}

impl Line {
    fn holds(&self, sources: &SourceMap, loc: Loc) -> bool {
        let file = self.file.strip_prefix("./").unwrap_or(&self.file);
        sources.position(loc).is_some_and(|at| at.line == self.number && Path::new(at.file).ends_with(file))
    }
}

fn parse_id(text: &str) -> Result<[u64; 3], &'static str> {
    let given: Option<Vec<u64>> = text.split(',').map(|number| number.parse().ok()).collect();
    let given = given.filter(|given| given.len() <= 3).ok_or("expected one to three numbers, as in `3,1`")?;
    Ok(std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(0)))
}

impl Tracing {
    pub fn watches(&self, sources: &SourceMap, loc: Loc) -> bool {
        self.trace.iter().any(|line| line.holds(sources, loc))
    }

    /// Refuses a choice that could never show anything.
    pub fn check(&self, sources: &SourceMap, program: &Loaded, range: &Range) -> Result<(), Failure> {
        for line @ Line { file, number } in &self.trace {
            let mut watches = program.annotations.values().flat_map(|function| &function.watches);
            if !watches.any(|watch| line.holds(sources, watch.loc)) {
                return Err(Failure::Usage(format!(
                    "--trace: no instruction that can run starts at {file}:{number}"
                )));
            }
        }
        let is_outside = |ids: &[[u64; 3]], sizes: [u64; 3]| {
            ids.iter().any(|id| id.iter().zip(sizes).any(|(&at, size)| at >= size))
        };
        if is_outside(&self.trace_item, range.local_size.map(u64::from)) {
            return Err(Failure::Usage("--trace-item: a work-group has no such %localid".into()));
        }
        if is_outside(&self.trace_group, range.group_counts()) {
            return Err(Failure::Usage("--trace-group: the range has no such %groupid".into()));
        }
        Ok(())
    }
}

/// Shows a run as it goes.
pub struct Display<'a> {
    tracing: &'a Tracing,
    sources: &'a SourceMap,
    progress: Progress,
    out: BufWriter<Stdout>,
    written: io::Result<()>,
}

impl<'a> Display<'a> {
    pub fn new(tracing: &'a Tracing, sources: &'a SourceMap) -> Self {
        Self {
            tracing,
            sources,
            progress: Progress::start(),
            out: BufWriter::new(io::stdout()),
            written: Ok(()),
        }
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        self.written.and_then(|()| self.out.flush()).map_err(Failure::of_standard_output)
    }
}

impl Observer for Display<'_> {
    fn progress(&mut self, done: u64, total: u64) {
        // The trace would run into the bar.
        if self.tracing.trace.is_empty() {
            self.progress.update(done, total);
        }
    }

    fn follows(&self, item: WorkItem) -> bool {
        let is_among = |chosen: &[[u64; 3]], id| chosen.is_empty() || chosen.contains(&id);
        self.written.is_ok()
            && is_among(&self.tracing.trace_item, item.local_id)
            && is_among(&self.tracing.trace_group, item.group_id)
    }

    fn trace(&mut self, loc: Loc, item: WorkItem, text: &str) {
        if let Some(at) = self.sources.position(loc) {
            self.written =
                writeln!(self.out, "{}:{}: {item}: {}", printable(at.file), at.line, printable(text));
        }
    }
}

/// A row for each line that has instructions.
pub fn profile(sources: &SourceMap, instructions: &[(Loc, Usage)]) -> String {
    let mut lines = BTreeMap::new();
    for &(loc, Usage { executions, lanes }) in instructions {
        let Some(at) = sources.position(loc) else { continue };
        let (_, total) = lines.entry((at.file_index, at.line)).or_insert((at, Usage::default()));
        total.executions += executions;
        total.lanes += lanes;
    }
    let mut text = String::new();
    let mut heading = None;
    for (at, Usage { executions, lanes }) in lines.into_values() {
        if heading.replace(at.file_index) != Some(at.file_index) {
            text += &format!("executions  lanes  line  {}\n", printable(at.file));
        }
        let share = match executions {
            0 => "-".into(),
            _ => format!("{:.0}%", 100.0 * lanes as f64 / (executions as f64 * f64::from(SUBGROUP_SIZE))),
        };
        text += &format!("{executions:10}  {share:>5}  {:4}  {}\n", at.line, quoted_line(at));
    }
    text
}
