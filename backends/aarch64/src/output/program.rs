//! Gathers a module's routines and the run time that they need into one program.
//!
//! Each function, variable and descriptor has a section to itself, so that a linker's
//! `--gc-sections` can drop the kernels that a program does not launch.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::{PrimaryMap, SecondaryMap};
use object::elf::{GNU_PROPERTY_AARCH64_FEATURE_1_BTI, GNU_PROPERTY_AARCH64_FEATURE_1_PAC};
use pisac_backend::shared::SharedLayout;
use pisac_backend::{KernelReport, Options, data, host};
use pisac_ir::analysis::CallGraph;
use pisac_ir::{Diagnostic, Func, Loc, Module, Symbol};

use super::symbols::{Binding, Names};
use crate::code::{Code, Item, Target};
use crate::cpu::{Cpu, Features};
use crate::encode::{self, Encoded, MAX_CODE_BYTES, Routine};
use crate::isa::Class;
use crate::runtime::{self, Descriptor, Export};

pub const FUNCTION_ALIGN: u64 = 16;

/// What the GNU property note promises. A linker keeps a protection only if every object has it.
/// The guarded control stack is left out, because sub-groups switch stacks and a launch may be
/// abandoned, and neither returns to where the last call came from.
pub const PROTECTIONS: u32 = GNU_PROPERTY_AARCH64_FEATURE_1_BTI | GNU_PROPERTY_AARCH64_FEATURE_1_PAC;

pub struct Linked {
    pub(super) module: Module,
    pub(super) cpu: Cpu,
    pub(super) options: Options,
    pub(super) names: Names,
    pub(super) data: Vec<data::Section>,
    /// One for each kernel, in order.
    pub(super) descriptors: Vec<Descriptor>,
    routines: PrimaryMap<Func, Routine>,
    calls: CallGraph,
    /// The functions through which the host reaches each kernel.
    exports: SecondaryMap<Func, Vec<Exported>>,
    accessors: Vec<Exported>,
    services: BTreeMap<Target, Encoded>,
}

/// A function that only the host calls.
#[derive(Clone)]
struct Exported {
    name: String,
    encoded: Encoded,
}

impl Exported {
    fn new(name: String, code: Code, features: Features) -> Result<Self, Diagnostic> {
        Ok(Self { name, encoded: encode::encode(code, features, Loc::NONE)? })
    }

    fn placed(&self) -> Placed<'_> {
        Placed { name: &self.name, target: None, encoded: &self.encoded, offset: 0, loc: Loc::NONE }
    }
}

/// A section of code, which is named after its first function.
pub struct TextSection<'a> {
    pub name: String,
    pub functions: Vec<Placed<'a>>,
    pub bytes: u64,
}

impl<'a> TextSection<'a> {
    fn new(mut functions: Vec<Placed<'a>>) -> Self {
        let mut bytes: u64 = 0;
        for function in &mut functions {
            function.offset = bytes.next_multiple_of(FUNCTION_ALIGN);
            bytes = function.offset + function.bytes();
        }
        Self { name: format!(".text.{}", functions[0].name), functions, bytes }
    }
}

/// A function in its section.
pub struct Placed<'a> {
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

impl Linked {
    /// `routines` has one for each function of `module`, in order.
    pub fn new(
        module: Module,
        cpu: Cpu,
        options: &Options,
        shared: &SharedLayout,
        calls: CallGraph,
        routines: Vec<Routine>,
    ) -> Result<Self, Diagnostic> {
        host::typed_kernels(&module, &options.signatures)?;
        let routines: PrimaryMap<Func, Routine> = routines.into();
        let descriptors = runtime::descriptors(&module, &calls, shared, &routines);
        let names = Names::new(&module, options);

        let features = cpu.processor().features;
        let mut exports = SecondaryMap::<Func, Vec<Exported>>::new();
        for &Descriptor { kernel, launcher, .. } in &descriptors {
            for &export in Export::ALL {
                let code = runtime::export(export, kernel, launcher);
                exports[kernel].push(Exported::new(names.host(kernel, export.word()), code, features)?);
            }
        }
        let mut accessors = Vec::new();
        for (id, name) in names.accessors() {
            accessors.push(Exported::new(name, runtime::accessor(Symbol::Global(id)), features)?);
        }
        let own = routines.values().map(|routine| &routine.encoded);
        let exported = exports.values().flatten().map(|export| &export.encoded);
        let services = services(own.chain(exported).flat_map(Encoded::targets).collect(), features)?;
        let data = data::separate_sections(&module, |id| names.of(Target::Symbol(Symbol::Global(id))))?;

        let options = options.clone();
        let linked = Self {
            module,
            cpu,
            options,
            names,
            data,
            descriptors,
            routines,
            calls,
            exports,
            accessors,
            services,
        };
        let mut bytes = 0;
        for section in linked.text() {
            bytes += section.bytes.next_multiple_of(FUNCTION_ALIGN);
            if bytes > MAX_CODE_BYTES as u64 {
                return Err(encode::too_much_code(section.functions[0].loc));
            }
        }
        Ok(linked)
    }

    /// The program's own functions come first, for the reader. A kernel's exports follow it.
    pub(super) fn text(&self) -> impl Iterator<Item = TextSection<'_>> {
        let local = |target, encoded, loc| {
            vec![Placed { name: self.names.of(target), target: Some(target), encoded, offset: 0, loc }]
        };
        let own = self.routines.iter().map(move |(id, routine)| {
            let target = Target::Symbol(Symbol::Function(id));
            let mut functions = local(target, &routine.encoded, self.module.functions[id].loc);
            functions.extend(self.exports[id].iter().map(Exported::placed));
            functions
        });
        let accessors = self.accessors.iter().map(|accessor| vec![accessor.placed()]);
        let services = self.services.iter().map(move |(&target, encoded)| local(target, encoded, Loc::NONE));
        own.chain(accessors).chain(services).map(TextSection::new)
    }

    /// The symbols at the start of a function.
    pub(super) fn symbols(&self, function: &Placed) -> Vec<(String, Binding)> {
        match function.target {
            Some(_) => vec![(function.name.to_owned(), Binding::Local)],
            None => self.names.exported(function.name),
        }
    }

    pub(super) fn descriptor_section(&self, kernel: Func) -> String {
        format!(".rodata.pisa.{}", self.names.of(Target::Symbol(Symbol::Function(kernel))))
    }

    /// Covers the kernel and all that it may call.
    pub(super) fn report(&self, descriptor: &Descriptor) -> KernelReport {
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

/// The parts of the run time that are among `wanted`, and those that they need in turn.
fn services(
    mut wanted: BTreeSet<Target>,
    features: Features,
) -> Result<BTreeMap<Target, Encoded>, Diagnostic> {
    let mut services = BTreeMap::new();
    while let Some(target) = wanted.pop_first() {
        if !services.contains_key(&target)
            && let Some(code) = runtime::service(target, features)
        {
            let encoded = encode::encode(code, features, Loc::NONE)?;
            wanted.extend(encoded.targets());
            services.insert(target, encoded);
        }
    }
    Ok(services)
}
