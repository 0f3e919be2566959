//! The code object: a shared object laid out as `ld.lld -shared` would.
//!
//! The ROCr loader copies the `PT_LOAD` segments into one allocation that ends with the last of
//! them, takes the processor from `e_flags` and the version from `EI_ABIVERSION`, finds kernels
//! and variables among the global `STT_OBJECT` symbols, and applies the `SHT_RELA` sections.

use cranelift_entity::SecondaryMap;
use object::elf::*;
use pisac_backend::data::Contents;
use pisac_backend::dwarf::{self, Subprogram};
use pisac_ir::{Datum, Diagnostic, Func, Global, Loc, SourceMap, Symbol};
use rustc_hash::FxHashMap;

use super::image::{Definition, DynamicSymbols, Image, Section, Segment};
use super::layout::{self, CodeEnd};
use super::{CodeObject, descriptor, is_exported, metadata};
use crate::isa::{Inst, Opcode, Operand, issues};

const NT_AMDGPU_METADATA: u32 = 32;
const R_AMDGPU_RELATIVE64: u64 = 13;
const RELOCATION_BYTES: u64 = 24;

/// A section and an offset in it.
type Place = (usize, u64);

#[derive(Default)]
struct Places {
    functions: SecondaryMap<Func, Place>,
    globals: SecondaryMap<Global, Place>,
}

impl Places {
    fn address(&self, symbol: Symbol, image: &Image<'_>) -> u64 {
        let (section, offset) = match symbol {
            Symbol::Function(id) => self.functions[id],
            Symbol::Global(id) => self.globals[id],
        };
        image.sections[section].address + offset
    }
}

pub fn write(object: &CodeObject, sources: &SourceMap) -> Result<Vec<u8>, Diagnostic> {
    let module = &object.module;
    let mut image = Image::default();
    let mut places = Places::default();
    let note = note(object);
    image.add(Section::new(".note", SHT_NOTE, Segment::ReadOnly, 4, note.len() as u64).holding(note));

    let rodata = image.sections.len();
    for section in &object.data {
        let (kind, segment) = match section.contents {
            Contents::Constant => (SHT_PROGBITS, Segment::ReadOnly),
            Contents::Writable if section.name == layout::RELOCATED => (SHT_PROGBITS, Segment::Relocated),
            Contents::Writable => (SHT_PROGBITS, Segment::Writable),
            Contents::Zeros => (SHT_NOBITS, Segment::Writable),
        };
        let index = image.add(Section::new(&section.name, kind, segment, section.align.into(), section.size));
        section.variables.iter().for_each(|&(id, offset)| places.globals[id] = (index, offset));
    }
    let text = add_text(object, &mut image, &mut places);

    let initial_data = module.globals.values().flat_map(|global| global.initializer.iter().flatten());
    let relocation_count = initial_data.filter(|datum| matches!(datum, Datum::Address(..))).count() as u64;
    let descriptor_names: Vec<String> =
        object.kernels().map(|kernel| format!("{}.kd", kernel.symbol)).collect();
    let aliases = object.aliases();
    let mut definitions = definitions(object, &places, &descriptor_names, rodata);
    add_aliases(&mut definitions, &aliases);
    let dynamic = DynamicSymbols::add(&mut image, &definitions, relocation_count * RELOCATION_BYTES);
    image.place();

    for (id, function) in &object.functions {
        let (start, address) =
            (places.functions[*id].1 as usize, places.address(Symbol::Function(*id), &image));
        for &(reference, symbol) in &function.assembled.references {
            let word = reference.resolve(places.address(symbol, &image).wrapping_sub(address) as i64);
            image.sections[text].bytes[start + 4 * reference.word as usize..][..4]
                .copy_from_slice(&word.to_le_bytes());
        }
    }
    let mut relocations = Vec::new();
    for (section, index) in
        object.data.iter().zip(rodata..).filter(|(section, _)| section.contents != Contents::Zeros)
    {
        let bytes = section.bytes(module, |offset, symbol, addend| {
            let target = places.address(symbol, &image).wrapping_add_signed(addend);
            relocations.push([image.sections[index].address + offset, R_AMDGPU_RELATIVE64, target]);
        });
        image.sections[index].bytes = bytes;
    }
    relocations.sort_unstable();
    dynamic.fill(&mut image, relocations.into_iter().flatten().flat_map(u64::to_le_bytes).collect());
    for (kernel, offset) in object.kernels().zip((0..).step_by(descriptor::BYTES as usize)) {
        let entry = places.address(Symbol::Function(kernel.id), &image);
        let distance = entry.wrapping_sub(image.sections[rodata].address + offset as u64);
        let place = offset..offset + descriptor::BYTES as usize;
        image.sections[rodata].bytes.splice(place, descriptor::bytes(&kernel, object.cpu, distance));
    }

    let debug = if object.options.line_tables {
        dwarf::sections(&subprograms(object, &places), sources, image.sections[text].address)?
    } else {
        Vec::new()
    };
    let written = image.write(object.target.elf_flags(), object.version(), &definitions, &debug);
    written.map_err(|error| Diagnostic::error(Loc::NONE, format!("cannot write the code object: {error}")))
}

fn note(object: &CodeObject) -> Vec<u8> {
    const OWNER: &[u8] = b"AMDGPU\0";
    let description = metadata::of(object).message_pack();
    let sizes = [OWNER.len() as u32, description.len() as u32, NT_AMDGPU_METADATA];
    let mut note: Vec<u8> = sizes.into_iter().flat_map(u32::to_le_bytes).collect();
    for part in [OWNER, &description] {
        note.extend(part);
        note.resize(note.len().next_multiple_of(4), 0);
    }
    note
}

fn add_text(object: &CodeObject, image: &mut Image<'_>, places: &mut Places) -> usize {
    let nop = layout::word(Inst::new(Opcode::s_nop, &[Operand::Const(0)], Loc::NONE), object.cpu);
    let end = CodeEnd::new(object.cpu);
    let (index, mut align, mut words) = (image.sections.len(), end.line_bytes, Vec::new());
    for (id, function) in &object.functions {
        let function_align = layout::function_align(function);
        align = align.max(function_align);
        words.resize(words.len().next_multiple_of(function_align as usize / 4), nop);
        places.functions[*id] = (index, 4 * words.len() as u64);
        words.extend(&function.assembled.words);
    }
    let line = end.line_bytes as usize / 4;
    words.resize(words.len().next_multiple_of(line) + end.lines as usize * line, end.word);
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    image.add(Section::new(".text", SHT_PROGBITS, Segment::Code, align, bytes.len() as u64).holding(bytes))
}

fn definitions<'a>(
    object: &'a CodeObject,
    places: &Places,
    descriptors: &'a [String],
    rodata: usize,
) -> Vec<Definition<'a>> {
    let define = |symbol, kind, (section, offset): Place, size| {
        let (name, exported) = (object.symbols.name(symbol), is_exported(&object.module, symbol));
        Definition { name, kind, section, offset, size, exported }
    };
    let functions = object.functions.iter().map(|(id, function)| {
        define(
            Symbol::Function(*id),
            STT_FUNC,
            places.functions[*id],
            4 * function.assembled.words.len() as u64,
        )
    });
    let globals = object.module.globals.iter();
    let globals = globals.map(|(id, global)| {
        define(Symbol::Global(id), STT_OBJECT, places.globals[id], global.variable.size.into())
    });
    let descriptors = descriptors.iter().zip(0..).map(|(name, index)| {
        let (offset, size) = (index * descriptor::BYTES, descriptor::BYTES);
        Definition { name, kind: STT_OBJECT, section: rodata, offset, size, exported: true }
    });
    functions.chain(descriptors).chain(globals).collect()
}

fn add_aliases<'a>(definitions: &mut Vec<Definition<'a>>, aliases: &'a [(String, String)]) {
    let by_name: FxHashMap<&str, Definition<'a>> =
        definitions.iter().map(|definition| (definition.name, *definition)).collect();
    definitions
        .extend(aliases.iter().map(|(name, original)| Definition { name, ..by_name[original.as_str()] }));
}

fn subprograms(object: &CodeObject, places: &Places) -> Vec<Subprogram> {
    let describe = |(id, function): &(Func, super::Finished)| {
        let offset = places.functions[*id].1;
        let code = offset..offset + 4 * function.assembled.words.len() as u64;
        let mut described =
            Subprogram::new(&object.symbols.functions[*id], object.module.functions[*id].loc, code);
        for (issue, &start) in issues(&function.code.insts).zip(&function.assembled.starts) {
            match issue[0].placed_label() {
                Some(_) => described.label(),
                None => described.push(offset + 4 * u64::from(start), issue[0].loc),
            }
        }
        described
    };
    object.functions.iter().map(describe).collect()
}
