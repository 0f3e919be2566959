//! A whole program: its finished functions and variables, and the forms in which it is written out.

mod bindings;
mod bundle;
mod descriptor;
mod elf;
mod header;
mod image;
mod layout;
mod listing;
mod metadata;
mod resources;
mod steps;
mod symbols;

use cranelift_entity::EntityRef;
use petgraph::graph::NodeIndex;
use petgraph::visit::{Dfs, Walker};
use pisac_backend::estimate::{Core, Routine};
use pisac_backend::host::{self, TypedKernel};
use pisac_backend::{KernelReport, Listing, Options, Program, data, dwarf};
use pisac_ir::{Diagnostic, Func, Kernel, Module, SourceMap, Space, Symbol};
use rustc_hash::FxHashMap;

pub use self::bundle::Bundle;
use self::resources::Resources;
use self::symbols::{HIP_ENTRY_PREFIX, Symbols, is_exported};
use crate::abi::{self, Hidden, Inputs};
use crate::code::Code;
use crate::cpu::{Cpu, TargetId};
use crate::late::{self, Assembled};

/// A function that lacks only the addresses of symbols.
pub struct Finished {
    code: Code,
    assembled: Assembled,
}

/// Adds waits, cures and hints to an allocated function, and encodes it.
pub fn finish(mut code: Code, target: TargetId, options: &Options) -> Result<Finished, Diagnostic> {
    let assembled = late::run(&mut code, target, options)?;
    Ok(Finished { code, assembled })
}

/// Joins functions, in this order, to the variables of `module`. Every function that they or the
/// variables refer to must be among them.
pub fn link(
    mut module: Module,
    functions: Vec<(Func, Finished)>,
    target: TargetId,
    options: &Options,
) -> Result<Box<dyn Program>, Diagnostic> {
    let resources = resources::of_kernels(&module, &functions, target, options)?;
    let symbols = Symbols::new(&module, functions.iter().map(|(id, _)| *id), &options.symbol_prefix);
    let data = layout::data_sections(&mut module, resources.len())?;
    Ok(Box::new(CodeObject {
        module,
        functions,
        resources,
        data,
        symbols,
        cpu: target.cpu,
        target,
        options: options.clone(),
    }))
}

struct CodeObject {
    module: Module,
    functions: Vec<(Func, Finished)>,
    /// For each kernel, in the order of `functions`.
    resources: Vec<Resources>,
    data: Vec<data::Section>,
    symbols: Symbols,
    cpu: Cpu,
    target: TargetId,
    options: Options,
}

/// Everything that the outputs say about one kernel.
struct KernelInfo<'a> {
    id: Func,
    /// The name by which the runtime finds it.
    name: &'a str,
    symbol: &'a str,
    source: &'a Kernel,
    inputs: Inputs,
    resources: &'a Resources,
    finished: &'a Finished,
}

impl KernelInfo<'_> {
    /// A second name for the same code, whose one argument is the whole argument buffer. HIP then
    /// passes on the hidden arguments and shared addresses that the launchers made, which it would
    /// otherwise replace or leave stale.
    fn hip_entry(&self) -> String {
        format!("{HIP_ENTRY_PREFIX}{}", self.symbol)
    }

    fn argument_bytes(&self) -> u32 {
        if self.inputs.hidden_arguments {
            Hidden::start(self.source) + Hidden::BYTES
        } else {
            // Scalar loads read whole words.
            self.source.argument_bytes().next_multiple_of(4)
        }
    }

    /// The offset of each, and the alignment of its memory.
    fn shared_parameters(&self) -> impl Iterator<Item = (u32, u32)> {
        let shared = self.source.params.iter().filter(|param| param.pointee == Some(Space::Shared));
        shared.map(|param| (param.offset, metadata::shared_alignment(param)))
    }

    fn code_bytes(&self) -> u32 {
        4 * self.finished.assembled.words.len() as u32
    }
}

impl CodeObject {
    fn kernels(&self) -> impl Iterator<Item = KernelInfo<'_>> {
        let kernels = self.functions.iter().filter_map(|(id, finished)| {
            Some((*id, finished, finished.code.entry?.inputs, self.module.functions[*id].kernel.as_ref()?))
        });
        kernels.zip(&self.resources).map(|((id, finished, inputs, source), resources)| KernelInfo {
            id,
            name: self.symbols.alias(Symbol::Function(id)).unwrap_or(&self.symbols.functions[id]),
            symbol: &self.symbols.functions[id],
            source,
            inputs,
            resources,
            finished,
        })
    }

    fn typed_kernels(&self) -> Result<Vec<(KernelInfo<'_>, TypedKernel<'_>)>, Diagnostic> {
        let mut kernels: Vec<_> = self.kernels().collect();
        kernels.sort_by_key(|kernel| kernel.id);
        Ok(kernels.into_iter().zip(host::typed_kernels(&self.module, &self.options.signatures)?).collect())
    }

    /// The further names of exported symbols, each with the symbol that it stands for.
    fn aliases(&self) -> Vec<(String, String)> {
        let functions = self.functions.iter().map(|(id, _)| Symbol::Function(*id));
        let mut aliases = Vec::new();
        for symbol in functions.chain(self.module.globals.keys().map(Symbol::Global)) {
            aliases.extend(
                self.symbols.alias(symbol).map(|alias| (alias.into(), self.symbols.name(symbol).into())),
            );
        }
        for kernel in self.kernels() {
            for suffix in ["", ".kd"] {
                aliases.push((kernel.hip_entry() + suffix, format!("{}{suffix}", kernel.symbol)));
            }
        }
        aliases
    }

    fn target_id(&self) -> String {
        format!("amdgcn-amd-amdhsa--{}", self.target)
    }

    fn version(&self) -> u8 {
        if self.cpu.is_generic() { 6 } else { 5 }
    }
}

impl Program for CodeObject {
    fn object(&self, sources: &SourceMap) -> Result<Vec<u8>, Diagnostic> {
        elf::write(self, sources)
    }

    fn listing(&self, sources: &SourceMap) -> Listing {
        let mut listing = listing::write(self);
        if self.options.line_tables {
            dwarf::annotate(&mut listing, sources);
        }
        listing
    }

    fn header(&self, sources: &SourceMap) -> Result<String, Diagnostic> {
        header::write(&[self], &self.target.identifier(), &self.object(sources)?)
    }

    fn bindings(&self) -> Result<Option<String>, Diagnostic> {
        bindings::write(self).map(Some)
    }

    fn routines(&self) -> Vec<Routine> {
        let routine = |(id, finished): &(Func, Finished)| Routine {
            symbol: self.symbols.functions[*id].clone(),
            loc: self.module.functions[*id].loc,
            steps: steps::of(finished, self.cpu),
            bytes: 4 * finished.assembled.words.len() as u32,
            core: Core::InOrder,
            work_items: self.cpu.wave_size(),
        };
        self.functions.iter().map(routine).collect()
    }

    fn reports(&self) -> Vec<KernelReport> {
        let calls = resources::call_graph(&self.module, &self.functions, self.cpu);
        let by_index: FxHashMap<_, _> = self.functions.iter().map(|it| (it.0.index(), it)).collect();
        let report = |kernel: KernelInfo<'_>| {
            let reached = Dfs::new(&calls, NodeIndex::new(kernel.id.index())).iter(&calls);
            let reached: Vec<_> = reached.filter_map(|node| by_index.get(&node.index()).copied()).collect();
            let &Resources { sgprs, vgprs, scratch_bytes, shared_bytes, .. } = kernel.resources;
            KernelReport {
                processor: None,
                name: self.module.functions[kernel.id].name.clone(),
                registers: vec![("vgpr", vgprs), ("sgpr", sgprs)],
                spills: kernel.finished.code.spills,
                stack_bytes: scratch_bytes,
                shared_bytes,
                occupancy: Some(
                    self.cpu
                        .occupancy(vgprs, shared_bytes, abi::max_work_group_size(kernel.source))
                        .min(self.cpu.occupancy_by_sgprs(kernel.resources.all_sgprs)),
                ),
                code_bytes: kernel.code_bytes(),
                symbols: reached.iter().map(|(id, _)| self.symbols.functions[*id].clone()).collect(),
                remarks: reached.iter().flat_map(|(_, finished)| &finished.code.remarks).copied().collect(),
            }
        };
        self.kernels().map(report).collect()
    }
}
