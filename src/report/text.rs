//! A kernel's report for people: what it uses, its costliest loops, and its costliest lines with their remarks.

use pisac_backend::estimate::LoopKind;

use super::KernelReport;
use super::ranking::{LineCost, LineKey, LoopCost};
use crate::assembly::printable;

const MAX_LOOPS: usize = 6;
const MAX_LINES: usize = 6;
/// Loops and lines with remarks are left out below this share, and other lines below the second.
const LEAST_SHARE: f64 = 0.01;
const LEAST_SHARE_WITHOUT_REMARK: f64 = 0.05;

/// A line of the text, and the source line that it is about.
pub type Row = (String, Option<LineKey>);

impl LoopCost {
    pub fn name(&self) -> String {
        match self.kind {
            None => "outside loops".into(),
            Some(kind) if self.is_remainder && kind != LoopKind::Remainder => {
                format!("{kind} loop, for a remainder")
            }
            Some(kind) if self.unrolled > 1 => format!("{kind} loop, unrolled {} times", self.unrolled),
            Some(kind) => format!("{kind} loop"),
        }
    }

    pub fn cycles_for_each_work_item(&self) -> f64 {
        self.turn.busy_cycles / f64::from(self.work_items)
    }

    pub fn place(&self) -> String {
        match &self.source {
            Some((first, last)) if first.file == last.file && first.line < last.line => {
                format!("{}:{}-{}", printable(&first.file), first.line, last.line)
            }
            Some((first, _)) => format!("{}:{}", printable(&first.file), first.line),
            None => "no source".into(),
        }
    }
}

fn percent(share: f64) -> String {
    format!("{:3.0}%", 100.0 * share)
}

impl KernelReport {
    pub(crate) fn figure_rows(&self) -> Vec<Row> {
        let registers: Vec<_> =
            self.registers.iter().map(|(file, count)| format!("{count} {file}")).collect();
        let stack = if self.target.is_gpu() { "scratch" } else { "stack" };
        let figures = [
            Some(format!("kernel {} on {}", printable(&self.name), self.target)),
            Some(format!("  registers  {}", registers.join(", "))),
            Some(format!("  spills     {}", self.spills)),
            Some(format!("  {stack:10} {} bytes", self.stack_bytes)),
            Some(format!("  shared     {} bytes", self.shared_bytes)),
            self.occupancy.map(|waves| format!("  occupancy  {waves} waves per SIMD")),
            Some(format!("  code       {} bytes", self.code_bytes)),
            Some(format!("  estimate   {:.1} cycles for each work-item", self.ranking.cycles)),
        ];
        figures.into_iter().flatten().map(|text| (text, None)).collect()
    }

    pub(crate) fn loop_rows(&self) -> Vec<Row> {
        let mut rows = vec![("  loops, by their share of the estimated cycles".into(), None)];
        for this in self.ranking.loops.iter().filter(|this| this.share >= LEAST_SHARE).take(MAX_LOOPS) {
            rows.push((format!("  {}  {}: {}", percent(this.share), this.place(), this.name()), this.key));
            let cycles = format!(
                "        {:.1} cycles{}, {:.2} for each work-item, bound by {}",
                this.turn.cycles,
                if this.kind.is_some() { " a turn" } else { "" },
                this.cycles_for_each_work_item(),
                this.turn.bound
            );
            rows.push((cycles, this.key));
        }
        rows
    }

    pub(crate) fn line_rows(&self) -> Vec<Row> {
        let mut rows: Vec<Row> = vec![("  costliest lines".into(), None)];
        let mut shown = 0;
        for line in self.costliest_lines() {
            let text = if line.is_overhead { "(set-up and loop control)" } else { &line.text };
            let place = printable(&line.location.to_string());
            rows.push((format!("  {}  {place}: {text}", percent(line.share)), Some(line.key)));
            for remark in self.remarks_on(line.key) {
                rows.push((format!("        {}: {}", remark.kind, remark.cause), Some(line.key)));
                let help = format!("        help: {}", remark.advice);
                if rows.iter().all(|(earlier, _)| *earlier != help) {
                    rows.push((help, Some(line.key)));
                }
                shown += 1;
            }
        }
        if shown < self.remarks.len() {
            let left = self.remarks.len() - shown;
            rows.push((format!("  remarks on cheaper lines: {left}, listed by `--emit report-json`"), None));
        }
        rows
    }

    /// The first line always counts, however evenly the cycles are spread. Of the others, a remark's cost on
    /// other lines helps its own to be shown.
    fn costliest_lines(&self) -> Vec<&LineCost> {
        let counts = |&(index, line): &(usize, &LineCost)| {
            let has_remarks = !self.remarks_on(line.key).is_empty();
            index == 0 || line.weight >= if has_remarks { LEAST_SHARE } else { LEAST_SHARE_WITHOUT_REMARK }
        };
        let mut lines: Vec<_> =
            self.ranking.lines.iter().enumerate().filter(counts).map(|(_, line)| line).collect();
        lines.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        lines.truncate(MAX_LINES);
        lines.sort_by(|a, b| b.share.total_cmp(&a.share));
        lines
    }

    fn remarks_on(&self, key: LineKey) -> &[super::Remark] {
        let later = &self.remarks[self.remarks.partition_point(|remark| remark.key < key)..];
        &later[..later.partition_point(|remark| remark.key == key)]
    }
}
