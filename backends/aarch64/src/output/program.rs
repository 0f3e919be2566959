//! Gathers a module's routines and the run time that they need into one program.
//!
//! Each function, variable and descriptor has a section to itself, so that a linker's
//! `--gc-sections` can drop the kernels that a program does not launch.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::{PrimaryMap, SecondaryMap};
use object::elf::{GNU_PROPERTY_AARCH64_FEATURE_1_BTI, GNU_PROPERTY_AARCH64_FEATURE_1_PAC};
use pisac_backend::shared::SharedLayout;
use pisac_backend::{KernelReport, Options, data, host};
use pisac_ir::analysis::CallGraph;
use pisac_ir::{Diagnostic, Func, Loc, Module, Symbol};

use super::symbols::{Binding, Names};
use crate::code::{Item, Target};
use crate::cpu::Cpu;
use crate::encode::{self, Encoded, MAX_CODE_BYTES, Routine};
use crate::isa::Class;
use crate::runtime::{self, Descriptor, Export};
use crate::versions::Versions;

pub const FUNCTION_ALIGN: u64 = 16;
/// Literals are loaded 128 bits at a time.
pub const TABLE_ALIGN: u32 = 16;

/// What the GNU property note promises. A linker keeps a protection only if every object has it.
/// The guarded control stack is left out, because sub-groups switch stacks and a launch may be
/// abandoned, and neither returns to where the last call came from.
pub const PROTECTIONS: u32 = GNU_PROPERTY_AARCH64_FEATURE_1_BTI | GNU_PROPERTY_AARCH64_FEATURE_1_PAC;

pub struct Linked {
    pub(super) module: Module,
    pub(super) versions: Versions,
    pub(super) options: Options,
    pub(super) names: Names,
    pub(super) data: Vec<data::Section>,
    /// One for each version, in order.
    pub(super) compiled: Vec<Version>,
    calls: CallGraph,
    /// For each function whose address is taken, if it has several versions.
    entry_tables: SecondaryMap<Func, Option<Encoded>>,
    /// The functions through which the host reaches each kernel.
    exports: SecondaryMap<Func, Vec<Exported>>,
    accessors: Vec<Exported>,
    services: BTreeMap<Target, Encoded>,
}

/// The program's functions, for one processor.
pub struct Version {
    pub cpu: Cpu,
    routines: PrimaryMap<Func, Routine>,
    /// One for each kernel, in order.
    pub descriptors: Vec<Descriptor>,
}

/// A function that only the host calls.
#[derive(Clone)]
struct Exported {
    name: String,
    encoded: Encoded,
}

impl Exported {
    fn placed(&self) -> Placed<'_> {
        Placed {
            name: self.name.as_str().into(),
            is_exported: true,
            encoded: &self.encoded,
            offset: 0,
            loc: Loc::NONE,
        }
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
    pub name: Cow<'a, str>,
    pub is_exported: bool,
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
    /// `routines` has a list for each version, with one for each function of `module`.
    pub fn new(
        module: Module,
        versions: &Versions,
        options: &Options,
        shared: &SharedLayout,
        calls: CallGraph,
        routines: Vec<PrimaryMap<Func, Routine>>,
    ) -> Result<Self, Diagnostic> {
        host::typed_kernels(&module, &options.signatures)?;
        let names = Names::new(&module, versions, options);
        let version = |(cpu, routines)| {
            let descriptors = runtime::descriptors(&module, &calls, shared, &routines);
            Version { cpu, routines, descriptors }
        };
        let compiled: Vec<Version> = versions.iter().zip(routines).map(version).collect();

        let encode = |code| encode::encode(code, versions.best(), Loc::NONE);
        let mut entry_tables = SecondaryMap::new();
        for id in module.functions.keys().filter(|&id| versions.are_several() && calls.is_address_taken(id)) {
            entry_tables[id] = Some(encode(runtime::entry_table(id, versions))?);
        }
        let mut exports = SecondaryMap::<Func, Vec<Exported>>::new();
        for (index, (kernel, ..)) in module.kernels().enumerate() {
            let launchers: Vec<_> =
                compiled.iter().map(|version| (version.descriptors[index].launcher, version.cpu)).collect();
            for &export in Export::ALL {
                let encoded = encode(runtime::export(export, kernel, &launchers))?;
                exports[kernel].push(Exported { name: names.host(kernel, export.word()), encoded });
            }
        }
        let mut accessors = Vec::new();
        for (id, name) in names.accessors() {
            accessors.push(Exported { name, encoded: encode(runtime::accessor(Symbol::Global(id)))? });
        }
        let own =
            compiled.iter().flat_map(|version| version.routines.values()).map(|routine| &routine.encoded);
        let exported = exports.values().flatten().map(|export| &export.encoded);
        let services = services(own.chain(exported).flat_map(Encoded::targets).collect(), versions)?;
        let data = data::separate_sections(&module, |id| names.of_symbol(Symbol::Global(id)))?;

        let linked = Self {
            module,
            versions: versions.clone(),
            options: options.clone(),
            names,
            data,
            compiled,
            calls,
            entry_tables,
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
        let local = |target, encoded, loc| Placed {
            name: self.names.of(target),
            is_exported: false,
            encoded,
            offset: 0,
            loc,
        };
        let own = self.module.functions.iter().map(move |(id, function)| {
            let table =
                self.entry_tables[id].iter().map(|table| (Target::Symbol(Symbol::Function(id)), table));
            let bodies = self.compiled.iter().map(|it| (Target::Body(id, it.cpu), &it.routines[id].encoded));
            let locals = table.chain(bodies).map(|(target, encoded)| local(target, encoded, function.loc));
            locals.chain(self.exports[id].iter().map(Exported::placed)).collect()
        });
        let accessors = self.accessors.iter().map(|accessor| vec![accessor.placed()]);
        let services =
            self.services.iter().map(move |(&target, encoded)| vec![local(target, encoded, Loc::NONE)]);
        own.chain(accessors).chain(services).map(TextSection::new)
    }

    /// Each version of each of the program's own functions, and whether that is a kernel.
    pub(super) fn bodies(&self) -> impl Iterator<Item = (Placed<'_>, bool)> {
        self.compiled.iter().flat_map(move |version| {
            self.module.functions.iter().map(move |(id, function)| {
                let name = self.names.of(Target::Body(id, version.cpu));
                let encoded = &version.routines[id].encoded;
                (
                    Placed { name, is_exported: false, encoded, offset: 0, loc: function.loc },
                    function.kernel.is_some(),
                )
            })
        })
    }

    /// The symbols at the start of a function.
    pub(super) fn symbols(&self, function: &Placed) -> Vec<(String, Binding)> {
        match function.is_exported {
            true => self.names.exported(&function.name),
            false => vec![(function.name.to_string(), Binding::Local)],
        }
    }

    /// The section, the symbol and the words of each descriptor, and of each function's literals.
    pub(super) fn tables(&self) -> impl Iterator<Item = (String, Target, &[u32])> {
        self.compiled.iter().flat_map(move |&Version { cpu, ref descriptors, ref routines }| {
            let descriptors = descriptors.iter().map(move |Descriptor { kernel, words, .. }| {
                let section = format!(".rodata.pisa.{}", self.names.of(Target::Body(*kernel, cpu)));
                (section, Target::Descriptor(*kernel, cpu), &words[..])
            });
            let literals = routines.iter().filter(|(_, routine)| !routine.literals.is_empty());
            descriptors.chain(literals.map(move |(id, routine)| {
                let target = Target::Literals(id, cpu);
                (format!(".rodata.pisa.{}", self.names.of(target)), target, &routine.literals[..])
            }))
        })
    }

    /// Covers the kernel and all that it may call.
    pub(super) fn report(&self, version: &Version, descriptor: &Descriptor) -> KernelReport {
        let mut report = KernelReport {
            name: self.module.functions[descriptor.kernel].name.clone(),
            processor: Some(version.cpu.word()),
            stack_bytes: descriptor.depth.at_vector_bits(128).try_into().unwrap_or(u32::MAX),
            shared_bytes: descriptor.shared_bytes,
            ..KernelReport::default()
        };
        let mut written = [0_u64; 3];
        let callees = self.calls.reachable(descriptor.kernel).filter(|&id| id != descriptor.kernel);
        for id in [descriptor.kernel].into_iter().chain(callees) {
            let routine = &version.routines[id];
            report.symbols.push(self.names.of(Target::Body(id, version.cpu)).into_owned());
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
        report
    }
}

/// The parts of the run time that are among `wanted`, and those that they need in turn.
fn services(
    mut wanted: BTreeSet<Target>,
    versions: &Versions,
) -> Result<BTreeMap<Target, Encoded>, Diagnostic> {
    let mut services = BTreeMap::new();
    while let Some(target) = wanted.pop_first() {
        if !services.contains_key(&target)
            && let Some((code, cpu)) = runtime::service(target, versions)
        {
            let encoded = encode::encode(code, cpu, Loc::NONE)?;
            wanted.extend(encoded.targets());
            services.insert(target, encoded);
        }
    }
    Ok(services)
}
