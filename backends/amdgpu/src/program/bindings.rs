//! Rust bindings: a module for each kernel, and `pisa` for what they share. They are the same for
//! every processor.

use pisac_backend::host::{RustArguments, rust_module};
use pisac_backend::names::{Language, Scope};
use pisac_ir::Diagnostic;

use super::CodeObject;
use crate::abi::{self, Hidden};

pub fn write(object: &CodeObject) -> Result<String, Diagnostic> {
    let kernels = object.typed_kernels()?;
    let mut scope = Scope::new(Language::Rust);
    scope.reserve("pisa");
    let modules = scope.claim_all(&kernels.iter().map(|(_, typed)| &typed.function.name).collect::<Vec<_>>());
    let mut text = rust_module("pisa", include_str!("common.rs.in"));
    for ((kernel, typed), module) in kernels.iter().zip(&modules) {
        let items = format!(
            "pub const KERNEL: super::pisa::Kernel = super::pisa::Kernel {{\n    \
                 name: {:?},\n    symbol: \"{}.kd\",\n    arguments_size: {},\n    kernarg_size: {},\n    \
                 kernarg_align: {},\n    shared_size: {},\n    max_work_group_size: {},\n    \
                 shared_parameters: &{:?},\n}};\n\n{}\n{}",
            kernel.name,
            kernel.symbol,
            kernel.source.argument_bytes(),
            Hidden::start(kernel.source) + Hidden::BYTES,
            typed.align().max(16),
            kernel.resources.shared_bytes,
            abi::max_work_group_size(kernel.source),
            kernel.shared_parameters().collect::<Vec<_>>(),
            RustArguments::new(typed, &["KERNEL"]).define_struct(),
            include_str!("kernel.rs.in"),
        );
        text += &rust_module(module, &items);
    }
    Ok(text)
}
