//! What each kernel uses, and which loops and source lines make it slow.

mod ranking;
mod text;
mod wording;

use std::collections::HashMap;
use std::fmt;

use pisac_backend::host::HostType;
use pisac_ir::{KernelParam, Space};
pub(crate) use ranking::LineKey;
use ranking::{LineCost, LoopCost, Ranker, Ranking};
use serde_json::json;

use crate::{Compiled, Location, Target};

/// The version of the JSON form. Fields may be added without changing it.
const FORMAT: u32 = 1;

/// The figures for a program. `Display` gives them as text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// What the program was compiled for, or the first of several targets.
    pub target: Target,
    /// In source order. With several targets, all those of one version and then those of the next.
    pub kernels: Vec<KernelReport>,
}

/// The figures for a kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelReport {
    /// As in the source, without the `@`.
    pub name: String,
    /// In the order of their declarations.
    pub parameters: Vec<Parameter>,
    /// The version that these figures are for.
    pub target: Target,
    /// How many registers of each file are used, such as `("vgpr", 24)`.
    pub registers: Vec<(&'static str, u32)>,
    /// The number of spill and reload instructions.
    pub spills: u32,
    /// On AMD, the scratch of each work-item. On AArch64, the stack frame at 128-bit vectors.
    pub stack_bytes: u32,
    /// Not counting what parameters ask for.
    pub shared_bytes: u32,
    /// Waves for each SIMD, on AMD.
    pub occupancy: Option<u32>,
    /// The size of the machine code.
    pub code_bytes: u32,
    /// In source order, at most one of a kind for each line.
    pub remarks: Vec<Remark>,
    pub(crate) ranking: Ranking,
}

/// A parameter of a kernel, as a host must pass it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// As in the source, without the `%`.
    pub name: String,
    /// Where it lies in the kernel's arguments, in bytes.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
    /// `"value"`, or for a pointer its address space, such as `"global"` or `"shared"`.
    pub kind: &'static str,
    /// What a signature made of it, such as `*const f32`.
    ty: Option<String>,
}

impl Parameter {
    fn new((param, ty): &(KernelParam, HostType)) -> Self {
        let ty = match *ty {
            HostType::Opaque(_) | HostType::SharedSize | HostType::Pointer { to: None, writable: false } => {
                None
            }
            HostType::Scalar(scalar) => Some(scalar.to_string()),
            HostType::Array(scalar, count) => Some(format!("[{scalar}; {count}]")),
            HostType::Pointer { to, writable } => Some(format!(
                "*{} {}",
                if writable { "mut" } else { "const" },
                to.map_or("void", |to| to.word())
            )),
        };
        let kind = param.pointee.map_or("value", Space::word);
        Self { name: param.name.clone(), offset: param.offset, size: param.size, kind, ty }
    }

    fn to_json(&self) -> serde_json::Value {
        json!({ "name": self.name, "offset": self.offset, "size": self.size, "kind": self.kind, "type": self.ty })
    }
}

/// Why the code for a source line is slow.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Remark {
    /// A stable name, such as `"gather"`.
    pub kind: &'static str,
    /// The same for people.
    pub message: &'static str,
    /// The instruction that it concerns.
    pub location: Location,
    /// Why it came to that here, in terms of the source.
    pub cause: String,
    /// What to change.
    pub advice: &'static str,
    /// The fraction of the kernel's estimated cycles that its line takes.
    pub share: f64,
    pub(crate) key: LineKey,
}

/// Estimates are no more precise than this.
fn rounded(figure: f64) -> f64 {
    (figure * 1e4).round() / 1e4
}

impl Remark {
    fn to_json(&self) -> serde_json::Value {
        let Self { kind, message, location: Location { file, line, column }, cause, advice, share, .. } =
            self;
        json!({
            "kind": kind, "message": message, "file": file, "line": line, "column": column,
            "cause": cause, "advice": advice, "share": rounded(*share),
        })
    }
}

impl LoopCost {
    fn to_json(&self) -> serde_json::Value {
        let (first, last) = self.source.as_ref().map(|(first, last)| (first, last)).unzip();
        json!({
            "kind": self.kind.map_or("none", |kind| kind.word()),
            "file": first.map(|first| &first.file),
            "line": first.map(|first| first.line),
            "last_line": last.map(|last| last.line),
            "remainder": self.is_remainder,
            "depth": self.depth,
            "work_items": self.work_items,
            "cycles": rounded(self.turn.cycles),
            "cycles_per_work_item": rounded(self.cycles_for_each_work_item()),
            "bound": self.turn.bound,
            "unrolled": self.unrolled,
            "share": rounded(self.share),
            "symbol": self.symbol,
            "code": self.code.iter().map(|bytes| [bytes.start, bytes.end]).collect::<Vec<_>>(),
        })
    }
}

impl LineCost {
    fn to_json(&self) -> serde_json::Value {
        json!({ "file": self.location.file, "line": self.location.line, "share": rounded(self.share) })
    }
}

impl Report {
    /// `compiled` must hold explanations.
    pub(crate) fn new(compiled: &Compiled) -> Self {
        let target = compiled.target;
        let params: HashMap<_, _> =
            compiled.interfaces.iter().map(|kernel| (&kernel.name, &kernel.params)).collect();
        let routines = compiled.program.routines();
        let ranker = Ranker {
            sources: &compiled.sources.map,
            outline: &compiled.outline,
            routines: routines.iter().map(|routine| (routine.symbol.as_str(), routine)).collect(),
        };
        let kernels = compiled.shown_kernels().into_iter().map(|kernel| {
            let (ranking, remarks) = ranker.rank(&kernel);
            KernelReport {
                parameters: params[&kernel.name].iter().map(Parameter::new).collect(),
                name: kernel.name,
                target: kernel.processor.and_then(|name| name.parse().ok()).unwrap_or(target),
                registers: kernel.registers,
                spills: kernel.spills,
                stack_bytes: kernel.stack_bytes,
                shared_bytes: kernel.shared_bytes,
                occupancy: kernel.occupancy,
                code_bytes: kernel.code_bytes,
                remarks,
                ranking,
            }
        });
        Self { target, kernels: kernels.collect() }
    }

    /// The report as a JSON document.
    pub fn to_json(&self) -> String {
        let kernels = self.kernels.iter().map(|kernel| {
            json!({
                "name": kernel.name,
                "parameters": kernel.parameters.iter().map(Parameter::to_json).collect::<Vec<_>>(),
                "target": kernel.target.name(),
                "registers": kernel.registers.iter().copied().collect::<serde_json::Value>(),
                "cycles_per_work_item": rounded(kernel.ranking.cycles),
                "spills": kernel.spills,
                "stack_bytes": kernel.stack_bytes,
                "shared_bytes": kernel.shared_bytes,
                "occupancy": kernel.occupancy,
                "code_bytes": kernel.code_bytes,
                "remarks": kernel.remarks.iter().map(Remark::to_json).collect::<Vec<_>>(),
                "loops": kernel.ranking.loops.iter().map(LoopCost::to_json).collect::<Vec<_>>(),
                "lines": kernel.ranking.lines.iter().map(LineCost::to_json).collect::<Vec<_>>(),
            })
        });
        format!(
            "{:#}\n",
            json!({ "format": FORMAT, "target": self.target.name(), "kernels": kernels.collect::<Vec<_>>() })
        )
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, kernel) in self.kernels.iter().enumerate() {
            if index > 0 {
                writeln!(f)?;
            }
            for (text, _) in [kernel.figure_rows(), kernel.loop_rows(), kernel.line_rows()].concat() {
                writeln!(f, "{text}")?;
            }
        }
        Ok(())
    }
}
