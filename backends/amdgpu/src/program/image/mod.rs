//! The mechanics of a shared object: addresses, segments and headers.

mod dynamic;

use object::Endianness;
use object::elf::*;
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, SectionIndex, Sym, Writer};

pub use self::dynamic::DynamicSymbols;

const PAGE: u64 = 0x1000;
const FILE_HEADER_BYTES: u64 = 64;
const PROGRAM_HEADER_BYTES: u64 = 56;
/// The size of a symbol, and of a relocation.
const ENTRY_BYTES: u64 = 24;
const DYNAMIC_ENTRY_BYTES: u64 = 16;
const ELFOSABI_AMDGPU_HSA: u8 = 64;
/// The version of code objects whose `EI_ABIVERSION` is zero.
const FIRST_VERSION: u8 = 2;

/// In the order of their addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Segment {
    ReadOnly,
    Code,
    Relocated,
    Writable,
}

pub struct Section<'a> {
    name: &'a str,
    kind: u32,
    segment: Segment,
    align: u64,
    /// The section that this one refers to.
    link: Option<usize>,
    pub size: u64,
    /// Zeros follow these, up to the size.
    pub bytes: Vec<u8>,
    pub address: u64,
    offset: u64,
}

impl<'a> Section<'a> {
    pub fn new(name: &'a str, kind: u32, segment: Segment, align: u64, size: u64) -> Self {
        Self { name, kind, segment, align, link: None, size, bytes: Vec::new(), address: 0, offset: 0 }
    }

    pub fn holding(self, bytes: Vec<u8>) -> Self {
        Self { bytes, ..self }
    }

    fn file_size(&self) -> u64 {
        if self.kind == SHT_NOBITS { 0 } else { self.size }
    }

    /// Within a segment, tables come before data, and zeros last.
    fn rank(&self) -> (Segment, u8) {
        (
            self.segment,
            [SHT_PROGBITS, SHT_DYNAMIC, SHT_NOBITS]
                .iter()
                .position(|&kind| kind == self.kind)
                .map_or(0, |at| at as u8 + 1),
        )
    }

    fn flags(&self) -> (u32, u32) {
        match self.segment {
            Segment::ReadOnly => (SHF_ALLOC, PF_R),
            Segment::Code => (SHF_ALLOC | SHF_EXECINSTR, PF_R | PF_X),
            Segment::Relocated | Segment::Writable => (SHF_ALLOC | SHF_WRITE, PF_R | PF_W),
        }
    }
}

/// A symbol.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub name: &'a str,
    pub kind: u8,
    pub section: usize,
    pub offset: u64,
    pub size: u64,
    pub exported: bool,
}

impl Definition<'_> {
    /// `st_info` and `st_other`
    fn attributes(&self) -> [u8; 2] {
        let (binding, visibility) =
            if self.exported { (STB_GLOBAL, STV_PROTECTED) } else { (STB_LOCAL, STV_DEFAULT) };
        [binding << 4 | self.kind, visibility]
    }
}

#[derive(Default)]
pub struct Image<'a> {
    pub sections: Vec<Section<'a>>,
    /// The sections by address, once they are placed.
    order: Vec<usize>,
    /// The index of each section in the file.
    numbers: Vec<u32>,
}

impl<'a> Image<'a> {
    pub fn add(&mut self, section: Section<'a>) -> usize {
        self.sections.push(section);
        self.sections.len() - 1
    }

    fn in_order(&self) -> impl Iterator<Item = &Section<'a>> + Clone {
        self.order.iter().map(|&index| &self.sections[index])
    }

    /// Gives each section its address. Segments share pages of the file, but not of memory.
    pub fn place(&mut self) {
        self.order = (0..self.sections.len()).collect();
        self.order.sort_by_key(|&index| self.sections[index].rank());
        self.numbers = vec![0; self.sections.len()];
        let mut address = FILE_HEADER_BYTES + PROGRAM_HEADER_BYTES * self.program_headers().len() as u64;
        let (mut offset, mut segment, mut displacement) = (address, Segment::ReadOnly, 0);
        for position in 0..self.order.len() {
            let index = self.order[position];
            let opens_segment = std::mem::replace(&mut segment, self.sections[index].segment) != segment;
            if opens_segment {
                address = address.next_multiple_of(PAGE) + address % PAGE;
            }
            address = address.next_multiple_of(self.sections[index].align);
            if opens_segment {
                let align = self.segment_align(segment);
                displacement = address - (offset + (address - offset) % align);
            }
            let section = &mut self.sections[index];
            section.address = address;
            if opens_segment || section.kind != SHT_NOBITS {
                offset = address - displacement;
            }
            section.offset = offset;
            address += section.size;
            offset += section.file_size();
            if section.kind == SHT_NOBITS && segment == Segment::Relocated {
                section.size = address.next_multiple_of(PAGE) - address;
            }
            self.numbers[index] = position as u32 + 1;
        }
    }

    fn segment_align(&self, segment: Segment) -> u64 {
        self.sections
            .iter()
            .filter(|section| section.segment == segment)
            .map(|section| section.align)
            .fold(PAGE, u64::max)
    }

    fn program_headers(&self) -> Vec<ProgramHeader> {
        let empty = |p_type, p_flags, p_align| ProgramHeader {
            p_type,
            p_flags,
            p_offset: 0,
            p_vaddr: 0,
            p_paddr: 0,
            p_filesz: 0,
            p_memsz: 0,
            p_align,
        };
        let span = |p_type, p_align, includes: &dyn Fn(&Section<'_>) -> bool| {
            let members = self.in_order().filter(|section| includes(section));
            let (first, last) = (members.clone().next()?, members.last()?);
            // The first segment also holds the headers.
            let holds_headers = p_type == PT_LOAD && first.segment == Segment::ReadOnly;
            let (p_offset, p_vaddr) = if holds_headers { (0, 0) } else { (first.offset, first.address) };
            Some(ProgramHeader {
                p_offset,
                p_vaddr,
                p_paddr: p_vaddr,
                p_filesz: last.offset + last.file_size() - p_offset,
                p_memsz: last.address + last.size - p_vaddr,
                ..empty(p_type, if p_type == PT_GNU_RELRO { PF_R } else { first.flags().1 }, p_align)
            })
        };
        let mut headers = vec![empty(PT_PHDR, PF_R, 8)];
        for segment in [Segment::ReadOnly, Segment::Code, Segment::Relocated, Segment::Writable] {
            headers.extend(span(PT_LOAD, self.segment_align(segment), &|section| section.segment == segment));
        }
        headers.extend(span(PT_DYNAMIC, 8, &|section| section.kind == SHT_DYNAMIC));
        headers.extend(span(PT_GNU_RELRO, 1, &|section| section.segment == Segment::Relocated));
        headers.push(empty(PT_GNU_STACK, PF_R | PF_W, 0));
        headers.extend(span(PT_NOTE, 4, &|section| section.kind == SHT_NOTE));
        let (start, size) = (FILE_HEADER_BYTES, PROGRAM_HEADER_BYTES * headers.len() as u64);
        headers[0] = ProgramHeader {
            p_offset: start,
            p_vaddr: start,
            p_paddr: start,
            p_filesz: size,
            p_memsz: size,
            ..headers[0]
        };
        headers
    }

    /// `unloaded` are sections outside all segments.
    pub fn write(
        &self,
        e_flags: u32,
        version: u8,
        symbols: &[Definition<'_>],
        unloaded: &[(&str, Vec<u8>)],
    ) -> object::write::Result<Vec<u8>> {
        let mut file = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut file);
        let segments = self.program_headers();
        writer.reserve_file_header();
        writer.reserve_program_headers(segments.len() as u32);
        writer.reserve_null_section_index();
        let mut headers: Vec<SectionHeader> = Vec::new();
        for section in self.in_order() {
            writer.reserve_until((section.offset + section.file_size()) as usize);
            headers.push(self.section_header(section, &mut writer));
        }
        for (name, bytes) in unloaded {
            let offset = writer.reserve(bytes.len(), 1) as u64;
            let section = Section {
                offset,
                ..Section::new(name, SHT_PROGBITS, Segment::ReadOnly, 1, bytes.len() as u64)
            };
            headers.push(SectionHeader { sh_flags: 0, ..self.section_header(&section, &mut writer) });
        }
        let (exported, local): (Vec<&Definition>, Vec<_>) =
            symbols.iter().partition(|symbol| symbol.exported);
        writer.reserve_null_symbol_index();
        let entries = local.iter().chain(&exported).map(|symbol| {
            let (section, [st_info, st_other]) =
                (Some(SectionIndex(self.numbers[symbol.section])), symbol.attributes());
            writer.reserve_symbol_index(section);
            let (name, st_value) = (Some(writer.add_string(symbol.name.as_bytes())), self.address(symbol));
            Sym { name, section, st_info, st_other, st_shndx: 0, st_value, st_size: symbol.size }
        });
        let entries: Vec<Sym> = entries.collect();
        writer.require_strtab();
        writer.reserve_symtab_section_index();
        writer.reserve_shstrtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_symtab();
        writer.reserve_shstrtab();
        writer.reserve_strtab();
        writer.reserve_section_headers();

        let (os_abi, e_machine) = (ELFOSABI_AMDGPU_HSA, EM_AMDGPU);
        writer.write_file_header(&FileHeader {
            os_abi,
            abi_version: version - FIRST_VERSION,
            e_type: ET_DYN,
            e_machine,
            e_entry: 0,
            e_flags,
        })?;
        segments.iter().for_each(|segment| writer.write_program_header(segment));
        for section in self.in_order() {
            writer.pad_until(section.offset as usize);
            writer.write(&section.bytes);
            writer.pad_until((section.offset + section.file_size()) as usize);
        }
        unloaded.iter().for_each(|(_, bytes)| writer.write(bytes));
        writer.write_null_symbol();
        entries.iter().for_each(|entry| writer.write_symbol(entry));
        writer.write_shstrtab();
        writer.write_strtab();
        writer.write_null_section_header();
        headers.iter().for_each(|header| writer.write_section_header(header));
        writer.write_symtab_section_header(1 + local.len() as u32);
        writer.write_shstrtab_section_header();
        writer.write_strtab_section_header();
        Ok(file)
    }

    fn address(&self, symbol: &Definition<'_>) -> u64 {
        self.sections[symbol.section].address + symbol.offset
    }

    fn section_header<'w>(&self, section: &Section<'w>, writer: &mut Writer<'w>) -> SectionHeader {
        writer.reserve_section_index();
        SectionHeader {
            name: Some(writer.add_section_name(section.name.as_bytes())),
            sh_type: section.kind,
            sh_flags: section.flags().0.into(),
            sh_addr: section.address,
            sh_offset: section.offset,
            sh_size: section.size,
            sh_link: section.link.map_or(0, |link| self.numbers[link]),
            // Only the null symbol is local.
            sh_info: (section.kind == SHT_DYNSYM).into(),
            sh_addralign: section.align,
            sh_entsize: match section.kind {
                SHT_DYNSYM | SHT_RELA => ENTRY_BYTES,
                SHT_DYNAMIC => DYNAMIC_ENTRY_BYTES,
                SHT_HASH => 4,
                _ => 0,
            },
        }
    }
}
