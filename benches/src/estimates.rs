//! Holds the report's estimates for main loops to the benchmark's own models.
//!
//! The main loop is the one of the report that executes most instructions of its own. The model times those
//! instructions as they ran, one turn after the other. A GPU kernel without loops is one turn.

use std::collections::HashMap;
use std::ops::Range;

use pisac::Compiled;

use crate::Result;

pub const TOLERANCE: f64 = 0.25;

/// The cycles of one turn.
pub struct Comparison {
    pub estimated: f64,
    pub modelled: f64,
}

impl Comparison {
    pub fn ratio(&self) -> f64 {
        self.estimated / self.modelled
    }
}

/// A loop of the report, at the addresses that it was linked to.
pub struct ReportedLoop {
    /// A turn starts with the first.
    code: Vec<Range<u64>>,
    pub cycles: f64,
}

impl ReportedLoop {
    /// `disassembly` is what `llvm-objdump -d` prints for the program that ran.
    pub fn all(compiled: &Compiled, disassembly: &str) -> Result<Vec<Self>> {
        let symbols: HashMap<&str, u64> = disassembly.lines().filter_map(symbol).collect();
        let report = compiled.report().map_err(|error| error.to_string())?.to_json();
        let report: serde_json::Value = serde_json::from_str(&report).map_err(|error| error.to_string())?;
        let read = |this: &serde_json::Value| {
            let name = this["symbol"].as_str()?;
            // The disassembler shows one of the names of an address, and a GPU kernel has two.
            let start = symbols.get(name).or(symbols.get(format!(".hip_{name}").as_str()))?;
            let range = |ends: &serde_json::Value| Some(start + ends[0].as_u64()?..start + ends[1].as_u64()?);
            let code = this["code"].as_array()?.iter().map(range).collect::<Option<_>>()?;
            Some(Self { code, cycles: this["cycles"].as_f64()? })
        };
        let loops = report["kernels"][0]["loops"].as_array().ok_or("the report has no loops")?;
        loops.iter().map(read).collect::<Option<_>>().ok_or_else(|| "cannot place the report's loops".into())
    }

    /// The part of a trace that is this loop's own.
    pub fn share_of(&self, trace: &[u64]) -> Vec<u64> {
        trace.iter().copied().filter(|address| self.code.iter().any(|code| code.contains(address))).collect()
    }

    pub fn turns(&self, trace: &[u64]) -> usize {
        trace.iter().filter(|&&address| address == self.code[0].start).count()
    }
}

pub fn main_loop<'a>(loops: &'a [ReportedLoop], trace: &[u64]) -> Result<&'a ReportedLoop> {
    loops.iter().max_by_key(|this| this.share_of(trace).len()).ok_or_else(|| "the report has no loops".into())
}

fn symbol(line: &str) -> Option<(&str, u64)> {
    let (address, name) = line.strip_suffix(">:")?.split_once(" <")?;
    Some((name, u64::from_str_radix(address, 16).ok()?))
}
