//! Gathers a module's routines and the run time that they need into one program.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::PrimaryMap;
use pisac_backend::shared::SharedLayout;
use pisac_backend::{KernelReport, Listing, Options, Program, data, host};
use pisac_ir::analysis::CallGraph;
use pisac_ir::{Diagnostic, Func, Loc, Module, SourceMap, Symbol};

use crate::code::{Item, Target};
use crate::host::{bindings, header};
use crate::isa::{Class, Cpu};
use crate::routine::{self, Encoded, MAX_CODE_BYTES, Routine};
use crate::runtime::{self, Descriptor, Export};
use crate::symbols::Names;
use crate::{elf, listing};

pub(crate) const FUNCTION_ALIGN: u64 = 16;
pub(crate) const DESCRIPTOR_SECTION: &str = ".rodata.pisa";

pub(crate) struct Linked {
    pub module: Module,
    pub cpu: Cpu,
    pub options: Options,
    pub names: Names,
    pub sections: Vec<data::Section>,
    /// One for each kernel, in order.
    pub descriptors: Vec<Descriptor>,
    routines: PrimaryMap<Func, Routine>,
    calls: CallGraph,
    exports: Vec<(String, Encoded)>,
    services: BTreeMap<Target, Encoded>,
}

/// A function in the text section.
pub(crate) struct Placed<'a> {
    pub name: &'a str,
    /// What code calls it. Only the host calls a function that has no target.
    pub target: Option<Target>,
    pub encoded: &'a Encoded,
    pub offset: u64,
    pub loc: Loc,
}

impl Placed<'_> {
    pub fn bytes(&self) -> u64 {
        4 * self.encoded.words.len() as u64
    }

    /// Where each word came from. The prologue belongs to the function's first line.
    pub fn locs(&self) -> impl Iterator<Item = Loc> {
        let locs = self.encoded.code.items.iter().filter_map(Item::inst).map(|inst| inst.loc);
        locs.enumerate().map(|(index, loc)| if index == 0 && loc == Loc::NONE { self.loc } else { loc })
    }
}

/// `routines` has one for each function of `module`, in order.
pub fn link(
    module: Module,
    cpu: Cpu,
    options: &Options,
    shared: &SharedLayout,
    calls: CallGraph,
    routines: Vec<Routine>,
) -> Result<Box<dyn Program>, Diagnostic> {
    host::typed_kernels(&module, &options.signatures)?;
    let routines: PrimaryMap<Func, Routine> = routines.into();
    let descriptors = runtime::descriptors(&module, &calls, shared, &routines);
    let names = Names::new(&module, &options.symbol_prefix);

    let mut exports = Vec::new();
    for descriptor in &descriptors {
        for &export in Export::ALL {
            let code = runtime::export(export, descriptor.kernel, descriptor.launcher);
            exports.push((names.host(descriptor.kernel, export.word()), routine::encode(code, Loc::NONE)?));
        }
    }
    for (id, name) in names.accessors() {
        exports.push((name, routine::encode(runtime::accessor(Symbol::Global(id)), Loc::NONE)?));
    }
    let callers =
        routines.values().map(|routine| &routine.encoded).chain(exports.iter().map(|(_, code)| code));
    let mut wanted: BTreeSet<Target> = callers.flat_map(Encoded::targets).collect();
    let mut services = BTreeMap::new();
    while let Some(target) = wanted.pop_first() {
        if let Some(code) = runtime::service(target, cpu).filter(|_| !services.contains_key(&target)) {
            let encoded = routine::encode(code, Loc::NONE)?;
            wanted.extend(encoded.targets());
            services.insert(target, encoded);
        }
    }

    let (sections, options) = (data::sections(&module)?, options.clone());
    let linked =
        Linked { module, cpu, options, names, sections, descriptors, routines, calls, exports, services };
    if let Some(beyond) = linked.text().find(|placed| placed.offset + placed.bytes() > MAX_CODE_BYTES as u64)
    {
        return Err(routine::too_much_code(beyond.loc));
    }
    Ok(Box::new(linked))
}

impl Linked {
    /// The program's own functions come first, for the reader.
    pub fn text(&self) -> impl Iterator<Item = Placed<'_>> {
        let local = |target, encoded, loc| (self.names.of(target), Some(target), encoded, loc);
        let own = self.routines.iter().map(move |(id, routine)| {
            local(Target::Symbol(Symbol::Function(id)), &routine.encoded, self.module.functions[id].loc)
        });
        let exports = self.exports.iter().map(|(name, encoded)| (name.as_str(), None, encoded, Loc::NONE));
        let services = self.services.iter().map(move |(&target, encoded)| local(target, encoded, Loc::NONE));
        own.chain(exports).chain(services).scan(0_u64, |end, (name, target, encoded, loc)| {
            let placed = Placed { name, target, encoded, offset: end.next_multiple_of(FUNCTION_ALIGN), loc };
            *end = placed.offset + placed.bytes();
            Some(placed)
        })
    }

    /// Covers the kernel and all that it may call.
    fn report(&self, descriptor: &Descriptor) -> KernelReport {
        let mut report = KernelReport {
            name: self.module.functions[descriptor.kernel].name.clone(),
            stack_bytes: descriptor.depth.at_vector_bits(128).try_into().unwrap_or(u32::MAX),
            shared_bytes: descriptor.shared_bytes,
            ..KernelReport::default()
        };
        let mut written = [0_u64; 3];
        for routine in self.calls.reachable(descriptor.kernel).map(|id| &self.routines[id]) {
            report.spills += routine.spills;
            report.code_bytes += 4 * routine.encoded.words.len() as u32;
            report.remarks.extend(&routine.remarks);
            for reg in routine.encoded.code.items.iter().filter_map(Item::inst).flat_map(|inst| inst.defs()) {
                written[reg.class() as usize] |= 1 << reg.index();
            }
        }
        // Neither the zero register nor `sp` counts.
        written[Class::X as usize] &= (1 << 31) - 1;
        report.registers = ["x", "z", "p"].into_iter().zip(written.map(u64::count_ones)).collect();
        report.remarks.sort_unstable();
        report.remarks.dedup();
        report
    }
}

impl Program for Linked {
    fn object(&self, sources: &SourceMap) -> Result<Vec<u8>, Diagnostic> {
        elf::write(self, sources)
    }

    fn listing(&self, sources: &SourceMap) -> Listing {
        listing::write(self, sources)
    }

    fn header(&self, _: &SourceMap) -> Result<String, Diagnostic> {
        header::write(self)
    }

    fn bindings(&self) -> Result<Option<String>, Diagnostic> {
        bindings::write(self).map(Some)
    }

    fn reports(&self) -> Vec<KernelReport> {
        self.descriptors.iter().map(|descriptor| self.report(descriptor)).collect()
    }
}
