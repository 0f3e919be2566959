//! What each kernel uses, and which source lines make it slow.

use std::collections::HashMap;
use std::fmt;

use pisac_backend::RemarkKind;
use pisac_backend::host::HostType;
use pisac_ir::{KernelParam, SourceMap, Space};
use serde_json::json;

use crate::assembly::{printable, quoted_line};
use crate::compiler::Interface;
use crate::{Location, Target};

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
    source: String,
}

fn describe(kind: RemarkKind) -> (&'static str, &'static str) {
    match kind {
        RemarkKind::Gather => ("gather", "neighbouring work-items may not load neighbouring addresses"),
        RemarkKind::Scatter => ("scatter", "neighbouring work-items may not store to neighbouring addresses"),
        RemarkKind::DivergentBranch => {
            ("divergent-branch", "work-items may disagree here, so both ways run under masks")
        }
        RemarkKind::EmulatedRounding => ("emulated-rounding", "no instruction of the target rounds this way"),
        RemarkKind::Spill => ("spill", "more values are live here than there are registers"),
        RemarkKind::LaneLoop => ("lane-loop", "this runs once for each work-item"),
    }
}

impl Report {
    pub(crate) fn new(
        target: Target,
        kernels: Vec<pisac_backend::KernelReport>,
        interfaces: &[Interface],
        sources: &SourceMap,
    ) -> Self {
        let params: HashMap<_, _> = interfaces.iter().map(|kernel| (&kernel.name, &kernel.params)).collect();
        let kernels = kernels.into_iter().map(|kernel| {
            let placed =
                kernel.remarks.iter().filter_map(|remark| Some((sources.position(remark.loc)?, remark.kind)));
            let mut placed: Vec<_> = placed.collect();
            placed.sort_by_key(|&(at, kind)| (at.file_index, at.line, kind, at.offset));
            placed.dedup_by_key(|&mut (at, kind)| (at.file_index, at.line, kind));
            let remarks = placed.into_iter().map(|(at, kind)| {
                let (kind, message) = describe(kind);
                Remark { kind, message, location: Location::of(at), source: quoted_line(at) }
            });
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
                remarks: remarks.collect(),
            }
        });
        Self { target, kernels: kernels.collect() }
    }

    /// The report as a JSON document.
    pub fn to_json(&self) -> String {
        let remark = |Remark { kind, message, location, .. }: &Remark| json!({ "kind": kind, "message": message, "file": location.file, "line": location.line, "column": location.column });
        let kernels = self.kernels.iter().map(|kernel| {
            json!({
                "name": kernel.name,
                "parameters": kernel.parameters.iter().map(Parameter::to_json).collect::<Vec<_>>(),
                "target": kernel.target.name(),
                "registers": kernel.registers.iter().copied().collect::<serde_json::Value>(),
                "spills": kernel.spills,
                "stack_bytes": kernel.stack_bytes,
                "shared_bytes": kernel.shared_bytes,
                "occupancy": kernel.occupancy,
                "code_bytes": kernel.code_bytes,
                "remarks": kernel.remarks.iter().map(remark).collect::<Vec<_>>(),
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
            let gap = if index == 0 { "" } else { "\n" };
            let registers: Vec<_> =
                kernel.registers.iter().map(|(file, count)| format!("{count} {file}")).collect();
            writeln!(f, "{gap}kernel {} on {}", printable(&kernel.name), kernel.target)?;
            writeln!(f, "  registers  {}", registers.join(", "))?;
            writeln!(f, "  spills     {}", kernel.spills)?;
            let stack = if self.target.is_gpu() { "scratch" } else { "stack" };
            writeln!(f, "  {stack:10} {} bytes", kernel.stack_bytes)?;
            writeln!(f, "  shared     {} bytes", kernel.shared_bytes)?;
            kernel.occupancy.map_or(Ok(()), |waves| writeln!(f, "  occupancy  {waves} waves per SIMD"))?;
            writeln!(f, "  code       {} bytes", kernel.code_bytes)?;
            for Remark { kind, message, location, source } in &kernel.remarks {
                writeln!(f, "  {location}: {kind}: {message}\n      {source}")?;
            }
        }
        Ok(())
    }
}
