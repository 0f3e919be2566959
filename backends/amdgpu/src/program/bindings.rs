//! Rust bindings: a module for each kernel, and `pisa` for what they share. Processors differ
//! only in how many work-groups they allow.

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
    let common = concat!(include_str!("common.rs.in"), include_str!("hip.rs.in"))
        .replace("@MAX_GROUPS@", &object.cpu.max_groups_along_y_and_z().to_string());
    let mut text = rust_module("pisa", &common);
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
            include_str!("kernel.rs.in")
                .replace("@REQUIRED@", &format!("{:?}", kernel.source.required_size))
                .replace("@ENTRY@", &kernel.hip_entry()),
        );
        text += &rust_module(module, &items);
    }
    Ok(text)
}
