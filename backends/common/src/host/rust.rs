//! A kernel's parameters in Rust.

use super::{HostType, Scalar, TypedKernel};
use crate::names::{Language, Scope};

/// Names come from the source, and few programs use all that is generated.
const ALLOWED: &str = "#[allow(dead_code, missing_docs, nonstandard_style, clippy::all, clippy::pedantic)]";

/// A public module with these items.
pub fn rust_module(name: &str, items: &str) -> String {
    let indent = |line: &str| if line.is_empty() { "\n".into() } else { format!("    {line}\n") };
    format!("\n{ALLOWED}\npub mod {name} {{\n{}}}\n", items.lines().map(indent).collect::<String>())
}

impl Scalar {
    /// Stable Rust has no 16-bit floats, so those are passed as their bits.
    pub fn in_rust(self) -> &'static str {
        if matches!(self, Self::Bf16 | Self::F16) { "u16" } else { self.word() }
    }
}

impl HostType {
    pub fn in_rust(self) -> String {
        match self {
            Self::Scalar(scalar) => scalar.in_rust().into(),
            Self::Array(scalar, count) => format!("[{}; {count}]", scalar.in_rust()),
            Self::Pointer { to, writable } => {
                let access = if writable { "mut" } else { "const" };
                format!("*{access} {}", to.map_or("::core::ffi::c_void", Scalar::in_rust))
            }
            Self::Opaque(bytes) => format!("[u8; {bytes}]"),
            Self::SharedSize => "u32".into(),
        }
    }
}

/// The parameters of a kernel, as the fields of a struct and as those of a function.
pub struct RustArguments<'a> {
    kernel: &'a TypedKernel<'a>,
    pub names: Vec<String>,
    /// For the padding before each parameter.
    gaps: Vec<String>,
}

impl<'a> RustArguments<'a> {
    /// No parameter gets one of the names that are `in_use`.
    pub fn new(kernel: &'a TypedKernel<'a>, in_use: &[&str]) -> Self {
        let mut scope = Scope::new(Language::Rust);
        in_use.iter().for_each(|&name| scope.reserve(name));
        let names =
            scope.claim_all(&kernel.kernel.params.iter().map(|param| &param.name).collect::<Vec<_>>());
        let gaps = names.iter().map(|_| scope.claim("gap")).collect();
        Self { kernel, names, gaps }
    }

    /// The parameter list of a function.
    pub fn parameters(&self) -> String {
        let declare = |(ty, name): (&HostType, _)| format!("{name}: {}", ty.in_rust());
        self.kernel.types.iter().zip(&self.names).map(declare).collect::<Vec<_>>().join(", ")
    }

    /// Defines `Arguments` with the layout of the argument buffer and a `new`, and asserts that layout.
    pub fn define_struct(&self) -> String {
        let (mut fields, mut values, mut assertions) = <(String, String, String)>::default();
        for (((gap, param, ty), name), gap_name) in self.kernel.params().zip(&self.names).zip(&self.gaps) {
            if gap > 0 {
                fields += &format!("    {gap_name}: [u8; {gap}],\n");
                values += &format!("{gap_name}: [0; {gap}], ");
            }
            fields += &format!("    pub {name}: {},\n", ty.in_rust());
            values += &format!("{name}, ");
            assertions += &format!(
                "const _: () = assert!(::core::mem::offset_of!(Arguments, {name}) == {});\n",
                param.offset
            );
        }
        format!(
            "/// The kernel's parameters, as they lie in memory.\n#[repr(C, packed)]\n#[derive(Clone, Copy)]\n\
             pub struct Arguments {{\n{fields}}}\n{assertions}\n\
             impl Arguments {{\n    pub fn new({}) -> Self {{\n        Self {{ {values}}}\n    }}\n}}\n",
            self.parameters()
        )
    }
}
