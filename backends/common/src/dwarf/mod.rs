//! DWARF, and the directives from which an assembler makes the same line tables.
//!
//! One compilation unit covers all the code, with a sequence of rows for each function. Code that the
//! compiler made up counts as part of the line before it in its function.

mod scopes;

use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, RelocateWriter, Relocation,
    RelocationTarget, Sections, Writer,
};
use gimli::{Encoding, LineEncoding, LittleEndian, SectionId};
use object::write::{self, Object};
use object::{RelocationEncoding, RelocationFlags, RelocationKind, SectionKind};
use pisac_ir::{Diagnostic, Loc, SourceMap};
use rustc_hash::FxHashMap;
use scopes::Scopes;

use crate::names::quoted;
use crate::{Line, LineKind, Listing};

const ENCODING: Encoding = Encoding { format: gimli::Format::Dwarf32, version: 4, address_size: 8 };

/// Where the code of a function came from. Offsets count from the start of its section.
#[derive(Clone, Debug)]
pub struct Subprogram {
    name: String,
    loc: Loc,
    code: std::ops::Range<u64>,
    rows: Vec<Row>,
    is_at_label: bool,
    /// The name of an inlined frame that covers the function. gdb ends a backtrace where a caller's frame lies
    /// below its callee's, unless such a frame comes between. So a function that changes stacks needs one.
    pub inner_frame: Option<&'static str>,
}

/// The source of the code from an offset on.
#[derive(Clone, Copy, Debug)]
struct Row {
    offset: u64,
    loc: Loc,
    starts_block: bool,
}

impl Subprogram {
    /// A function of the run time has no `loc`, and gets no rows.
    pub fn new(name: &str, loc: Loc, code: std::ops::Range<u64>) -> Self {
        let rows = (loc != Loc::NONE).then_some(Row { offset: code.start, loc, starts_block: true });
        Self {
            name: name.into(),
            loc,
            code,
            rows: Vec::from_iter(rows),
            is_at_label: false,
            inner_frame: None,
        }
    }

    /// Says that the next instruction starts a block.
    pub fn label(&mut self) {
        self.is_at_label = true;
    }

    /// Adds an instruction. Offsets must rise.
    pub fn push(&mut self, offset: u64, loc: Loc) {
        let Some(last) = self.rows.last_mut().filter(|_| loc != Loc::NONE) else { return };
        let starts_block = std::mem::take(&mut self.is_at_label);
        if last.offset == offset {
            last.loc = loc;
        } else if last.loc != loc || starts_block {
            self.rows.push(Row { offset, loc, starts_block });
        }
    }
}

/// The names and contents of the sections of a linked file, whose text lies at `address`.
pub fn sections(
    functions: &[Subprogram],
    sources: &SourceMap,
    address: u64,
) -> Result<Vec<(&'static str, Vec<u8>)>, Diagnostic> {
    let code: Vec<_> = functions.iter().map(|function| (function, Address::Constant(address))).collect();
    let sections = write(&code, sources, EndianVec::new(LittleEndian))?;
    Ok(sections.into_iter().map(|(id, section)| (id.name(), section.into_vec())).collect())
}

fn displaced(address: Address, offset: u64) -> Address {
    match address {
        Address::Constant(address) => Address::Constant(address + offset),
        Address::Symbol { symbol, addend } => Address::Symbol { symbol, addend: addend + offset as i64 },
    }
}

/// Adds the DWARF sections to a relocatable object.
pub fn add_sections(
    object: &mut Object,
    text: &[(write::SectionId, Subprogram)],
    sources: &SourceMap,
) -> Result<(), Diagnostic> {
    let code: Vec<_> = text
        .iter()
        .enumerate()
        .map(|(symbol, (_, function))| (function, Address::Symbol { symbol, addend: 0 }))
        .collect();
    let sections = write(&code, sources, Relocatable::default())?;
    let mut added = FxHashMap::default();
    for (id, section) in &sections {
        let index = object.add_section(Vec::new(), id.name().into(), SectionKind::Debug);
        object.set_section_data(index, section.bytes.slice().to_vec(), 1);
        added.insert(*id, index);
    }
    for (id, section) in &sections {
        for &Relocation { offset, size, target, addend, .. } in &section.relocations {
            let symbol = object.section_symbol(match target {
                RelocationTarget::Symbol(index) => text[index].0,
                RelocationTarget::Section(id) => added[&id],
            });
            let kind = RelocationKind::Absolute;
            let flags =
                RelocationFlags::Generic { kind, encoding: RelocationEncoding::Generic, size: 8 * size };
            let relocation = write::Relocation { offset: offset as u64, symbol, addend, flags };
            object.add_relocation(added[id], relocation).map_err(unwritable)?;
        }
    }
    Ok(())
}

fn write<W: Writer + Clone>(
    code: &[(&Subprogram, Address)],
    sources: &SourceMap,
    blank: W,
) -> Result<Vec<(SectionId, W)>, Diagnostic> {
    let Some(first) = sources.names().first() else { return Ok(Vec::new()) };
    let name = |file: &str| LineString::String(file_name(file).into());
    let here = LineString::String(".".into());
    let mut program = LineProgram::new(ENCODING, LineEncoding::default(), here, None, name(first), None);
    let directory = program.default_directory();
    let files: Vec<_> =
        sources.names().iter().map(|file| program.add_file(name(file), directory, None)).collect();
    for &(function, section) in code.iter().filter(|(function, _)| !function.rows.is_empty()) {
        program.begin_sequence(Some(displaced(section, function.code.start)));
        for &Row { offset, loc, .. } in &function.rows {
            let Some(position) = sources.position(loc) else { continue };
            let row = program.row();
            row.address_offset = offset - function.code.start;
            row.file = files[position.file_index];
            row.line = position.line.into();
            program.generate_row();
        }
        program.end_sequence(function.code.end - function.code.start);
    }

    let mut dwarf = DwarfUnit::new(ENCODING);
    dwarf.unit.line_program = program;
    let root = dwarf.unit.root();
    let unit = dwarf.unit.get_mut(root);
    unit.set(gimli::DW_AT_producer, AttributeValue::String("pisac".into()));
    unit.set(gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_Mips_Assembler));
    unit.set(gimli::DW_AT_name, AttributeValue::String(file_name(first).into()));
    unit.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
    let extent = |&(Subprogram { code, .. }, section): &(&Subprogram, Address)| {
        (displaced(section, code.start), code.end - code.start)
    };
    scopes::set_extent(&mut dwarf.unit, root, code.iter().map(extent).collect());
    let mut scopes =
        Scopes { unit: &mut dwarf.unit, sources, files: &files, definitions: FxHashMap::default() };
    for &(function, section) in code {
        scopes.add(function, section);
    }
    let mut sections = Sections::new(blank);
    dwarf.write(&mut sections).map_err(unwritable)?;
    let mut written = vec![
        (SectionId::DebugAbbrev, sections.debug_abbrev.0),
        (SectionId::DebugInfo, sections.debug_info.0),
        (SectionId::DebugLine, sections.debug_line.0),
        (SectionId::DebugRanges, sections.debug_ranges.0),
    ];
    written.retain(|(_, section)| section.len() > 0);
    Ok(written)
}

/// Adds a `.file` for each source, and a `.loc` wherever the line or the section changes. The line of a
/// function that has no source is 0.
pub fn annotate(listing: &mut Listing, sources: &SourceMap) {
    let directive = |text| Line { kind: LineKind::Directive, text, loc: Loc::NONE };
    let file = |(index, file): (usize, &String)| {
        directive(format!(".file {} {}", index + 1, quoted(&file_name(file))))
    };
    let files = sources.names().iter().enumerate().map(file).collect();
    let mut current = None;
    let mut is_at_entry = false;
    for line in std::mem::replace(&mut listing.lines, files) {
        if line.kind == LineKind::Directive && line.text.starts_with(".section") {
            current = None;
        }
        is_at_entry |= line.kind == LineKind::Directive && line.text.starts_with(".type");
        if line.kind == LineKind::Instruction {
            let ends_source = std::mem::take(&mut is_at_entry) && current.is_some();
            let place = sources.position(line.loc).map(|position| (position.file_index + 1, position.line));
            if let Some(place) = place.or(ends_source.then_some((1, 0)))
                && current.replace(place) != Some(place)
            {
                listing.lines.push(directive(format!(".loc {} {}", place.0, place.1)));
            }
        }
        listing.lines.push(line);
    }
}

/// DWARF ends a name at a zero byte, and a list of names at an empty one.
fn file_name(name: &str) -> String {
    if name.is_empty() { "-".into() } else { name.replace('\0', "?") }
}

fn unwritable(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Loc::NONE, format!("cannot write the debug information: {error}"))
}

/// A section that `gimli` writes, with the fields that a linker must fill.
#[derive(Clone)]
pub struct Relocatable {
    pub bytes: EndianVec<LittleEndian>,
    pub relocations: Vec<Relocation>,
}

impl Default for Relocatable {
    fn default() -> Self {
        Self { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

impl RelocateWriter for Relocatable {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use object::{Architecture, BinaryFormat, Endianness};

    use super::*;

    fn filter(program: &str, args: &[&str], input: &[u8]) -> Vec<u8> {
        let mut child =
            Command::new(program).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{program} failed");
        output.stdout
    }

    /// The address, line and file of each row, as LLVM reads them.
    fn rows(object: &[u8]) -> Vec<String> {
        let dump = String::from_utf8(filter("llvm-dwarfdump-22", &["--debug-line", "-"], object)).unwrap();
        let fields =
            dump.lines().filter(|line| line.starts_with("0x")).map(|line| line.split_whitespace().collect());
        fields.map(|fields: Vec<_>| format!("{} {} {}", &fields[0][16..], fields[1], fields[3])).collect()
    }

    #[test]
    fn the_object_and_the_assembly_have_the_same_rows() {
        let mut sources = SourceMap::default();
        sources.add("a \"b\".pisa", b"one\ntwo\n").unwrap();
        sources.add("", b"one\ntwo\nthree\n").unwrap();
        let locs = [Loc(4), Loc(4), Loc::NONE, Loc(17), Loc(0)];
        let expected = ["00 2 1", "0c 3 2", "10 1 1", "14 1 1"];

        let mut table = Subprogram::new("f", Loc(0), 0..20);
        for (offset, loc) in (0..).step_by(4).zip(locs) {
            table.push(offset, loc);
        }
        let mut object = Object::new(BinaryFormat::Elf, Architecture::Aarch64, Endianness::Little);
        let text = object.section_id(write::StandardSection::Text);
        object.append_section_data(text, &[0; 20], 4);
        add_sections(&mut object, &[(text, table)], &sources).unwrap();
        let object = object.write().unwrap();
        assert_eq!(rows(&object), expected);
        filter("llvm-dwarfdump-22", &["--verify", "-"], &object);

        let lines = locs.map(|loc| Line { kind: LineKind::Instruction, text: "nop".into(), loc }).into();
        let mut listing = Listing { comment_marker: "//", lines };
        annotate(&mut listing, &sources);
        let assembly: String = listing.lines.iter().map(|line| line.text.clone() + "\n").collect();
        assert_eq!(
            rows(&filter("llvm-mc-22", &["-triple=aarch64", "-filetype=obj"], assembly.as_bytes())),
            expected
        );
    }
}
