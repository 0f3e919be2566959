//! A whole program: its finished functions and variables, and the forms in which it is written out.

mod bindings;
mod descriptor;
mod elf;
mod header;
mod image;
mod layout;
mod listing;
mod metadata;
mod resources;

use cranelift_entity::SecondaryMap;
use pisac_backend::host::{self, TypedKernel};
use pisac_backend::names::{Language, Scope};
use pisac_backend::{KernelReport, Listing, Options, Program, data, dwarf};
use pisac_ir::{Diagnostic, Func, Global, Kernel, Linkage, Module, SourceMap, Space, Symbol};

use self::resources::Resources;
use crate::abi::{self, Hidden, Inputs};
use crate::code::Code;
use crate::cpu::Cpu;
use crate::late::{self, Assembled};

/// A function that lacks only the addresses of symbols.
pub struct Finished {
    code: Code,
    assembled: Assembled,
}

/// Adds waits, cures and hints to an allocated function, and encodes it.
pub fn finish(mut code: Code, cpu: Cpu, options: &Options) -> Result<Finished, Diagnostic> {
    let assembled = late::run(&mut code, cpu, options)?;
    Ok(Finished { code, assembled })
}

/// Joins functions, in this order, to the variables of `module`. Every function that they or the
/// variables refer to must be among them.
pub fn link(
    mut module: Module,
    functions: Vec<(Func, Finished)>,
    cpu: Cpu,
    options: &Options,
) -> Result<Box<dyn Program>, Diagnostic> {
    let resources = resources::of_kernels(&module, &functions, cpu)?;
    let symbols = Symbols::new(&module, &functions, &options.symbol_prefix);
    let data = layout::data_sections(&mut module, resources.len())?;
    Ok(Box::new(CodeObject { module, functions, resources, data, symbols, cpu, options: options.clone() }))
}

struct CodeObject {
    module: Module,
    functions: Vec<(Func, Finished)>,
    /// For each kernel, in the order of `functions`.
    resources: Vec<Resources>,
    data: Vec<data::Section>,
    symbols: Symbols,
    cpu: Cpu,
    options: Options,
}

/// Everything that the outputs say about one kernel.
struct KernelInfo<'a> {
    id: Func,
    /// The name by which the runtime finds it.
    name: String,
    symbol: &'a str,
    source: &'a Kernel,
    inputs: Inputs,
    resources: &'a Resources,
    finished: &'a Finished,
}

impl KernelInfo<'_> {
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
            name: format!("{}{}", self.options.symbol_prefix, self.module.functions[id].name),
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

    fn target_id(&self) -> String {
        format!("amdgcn-amd-amdhsa--{}", self.cpu)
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
        header::write(self, &self.object(sources)?)
    }

    fn bindings(&self) -> Result<Option<String>, Diagnostic> {
        bindings::write(self).map(Some)
    }

    fn reports(&self) -> Vec<KernelReport> {
        let report = |kernel: KernelInfo<'_>| {
            let &Resources { sgprs, vgprs, scratch_bytes, shared_bytes, .. } = kernel.resources;
            KernelReport {
                name: self.module.functions[kernel.id].name.clone(),
                registers: vec![("vgpr", vgprs), ("sgpr", sgprs)],
                spills: kernel.finished.code.spills,
                stack_bytes: scratch_bytes,
                shared_bytes,
                occupancy: Some(self.cpu.occupancy(
                    vgprs,
                    shared_bytes,
                    abi::max_work_group_size(kernel.source),
                )),
                code_bytes: kernel.code_bytes(),
                remarks: kernel.finished.code.remarks.clone(),
            }
        };
        self.kernels().map(report).collect()
    }
}

/// The names in the symbol table.
#[derive(Default)]
struct Symbols {
    functions: SecondaryMap<Func, String>,
    globals: SecondaryMap<Global, String>,
}

impl Symbols {
    fn new(module: &Module, functions: &[(Func, Finished)], prefix: &str) -> Self {
        let all = functions
            .iter()
            .map(|(id, _)| Symbol::Function(*id))
            .chain(module.globals.keys().map(Symbol::Global));
        // Exported symbols come first, to keep their names where two collide.
        let mut all: Vec<Symbol> = all.collect();
        all.sort_by_key(|&symbol| !is_exported(module, symbol));
        let wanted = all.iter().map(|&symbol| {
            let name = match symbol {
                Symbol::Function(id) => &module.functions[id].name,
                Symbol::Global(id) => {
                    module.globals[id].host_name.as_ref().unwrap_or(&module.globals[id].variable.name)
                }
            };
            format!("{}{name}", if is_exported(module, symbol) { prefix } else { "" })
        });
        let mut scope = Scope::new(Language::Assembly);
        // The linker defines this one.
        scope.reserve("_DYNAMIC");
        let mut symbols = Self::default();
        for (&symbol, name) in all.iter().zip(scope.claim_all(&wanted.collect::<Vec<_>>())) {
            match symbol {
                Symbol::Function(id) => symbols.functions[id] = name,
                Symbol::Global(id) => symbols.globals[id] = name,
            }
        }
        symbols
    }

    fn name(&self, symbol: Symbol) -> &str {
        match symbol {
            Symbol::Function(id) => &self.functions[id],
            Symbol::Global(id) => &self.globals[id],
        }
    }
}

/// Whether the runtime can look the symbol up. Nothing outside a code object can call into it.
fn is_exported(module: &Module, symbol: Symbol) -> bool {
    match symbol {
        Symbol::Function(id) => module.functions[id].kernel.is_some(),
        Symbol::Global(id) => {
            module.globals[id].linkage == Linkage::Export || module.globals[id].host_name.is_some()
        }
    }
}
