//! The mechanics of a shared object: addresses, segments and the tables of the dynamic linker.

use object::Endianness;
use object::elf::*;
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, SectionIndex, Sym, Writer};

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

/// The sections through which a dynamic linker finds the exported symbols.
pub struct DynamicSymbols<'a> {
    /// In the order of the GNU hash table, each with the offset of its name.
    exported: Vec<(&'a Definition<'a>, u32)>,
    symbols: usize,
    strings: usize,
    hashes: [usize; 2],
    relocations: Option<usize>,
    dynamic: usize,
}

impl<'a> DynamicSymbols<'a> {
    pub fn add(image: &mut Image<'_>, definitions: &'a [Definition<'a>], relocation_bytes: u64) -> Self {
        let mut names = vec![0];
        let mut exported = Vec::new();
        for definition in definitions.iter().filter(|definition| definition.exported) {
            exported.push((definition, names.len() as u32));
            names.extend(definition.name.bytes().chain([0]));
        }
        let buckets = (exported.len() as u32 / 4).max(1);
        exported.sort_by_cached_key(|(definition, _)| gnu_hash(definition.name.as_bytes()) % buckets);
        let ordered: Vec<&[u8]> = exported.iter().map(|(definition, _)| definition.name.as_bytes()).collect();

        let table = |name, kind, align, size, link| Section {
            link,
            ..Section::new(name, kind, Segment::ReadOnly, align, size)
        };
        let filled = |name, kind, align, bytes: Vec<u8>, link| {
            table(name, kind, align, bytes.len() as u64, link).holding(bytes)
        };
        let symbols =
            image.add(table(".dynsym", SHT_DYNSYM, 8, ENTRY_BYTES * (1 + exported.len() as u64), None));
        let hashes = [
            image.add(filled(".gnu.hash", SHT_GNU_HASH, 8, gnu_hash_table(&ordered, buckets), Some(symbols))),
            image.add(filled(".hash", SHT_HASH, 4, hash_table(&ordered), Some(symbols))),
        ];
        let strings = image.add(filled(".dynstr", SHT_STRTAB, 1, names, None));
        image.sections[symbols].link = Some(strings);
        let relocations = (relocation_bytes > 0)
            .then(|| image.add(table(".rela.dyn", SHT_RELA, 8, relocation_bytes, Some(symbols))));
        let dynamic = image.add(Section {
            segment: Segment::Relocated,
            ..table(".dynamic", SHT_DYNAMIC, 8, 0, Some(strings))
        });
        image.add(Section::new(".relro_padding", SHT_NOBITS, Segment::Relocated, 1, 0));
        let tables = Self { exported, symbols, strings, hashes, relocations, dynamic };
        image.sections[dynamic].size = DYNAMIC_ENTRY_BYTES * tables.entries(image).len() as u64;
        tables
    }

    fn entries(&self, image: &Image<'_>) -> Vec<(i64, u64)> {
        let section = |index: usize| &image.sections[index];
        let mut entries = Vec::new();
        if let Some(&Section { address, size, .. }) = self.relocations.map(section) {
            entries.extend([
                (DT_RELA, address),
                (DT_RELASZ, size),
                (DT_RELAENT, ENTRY_BYTES),
                (DT_RELACOUNT, size / ENTRY_BYTES),
            ]);
        }
        entries.extend([
            (DT_SYMTAB, section(self.symbols).address),
            (DT_SYMENT, ENTRY_BYTES),
            (DT_STRTAB, section(self.strings).address),
            (DT_STRSZ, section(self.strings).size),
            (DT_GNU_HASH, section(self.hashes[0]).address),
            (DT_HASH, section(self.hashes[1]).address),
            (DT_NULL, 0),
        ]);
        entries
    }

    /// Writes what depends on addresses, once the image is placed.
    pub fn fill(&self, image: &mut Image<'_>, relocations: Vec<u8>) {
        let mut symbols = vec![0; ENTRY_BYTES as usize];
        for &(definition, name) in &self.exported {
            symbols.extend(name.to_le_bytes());
            symbols.extend(definition.attributes());
            symbols.extend((image.numbers[definition.section] as u16).to_le_bytes());
            symbols
                .extend([image.address(definition), definition.size].into_iter().flat_map(u64::to_le_bytes));
        }
        image.sections[self.symbols].bytes = symbols;
        let entries = self.entries(image).into_iter().flat_map(|(tag, value)| [tag.cast_unsigned(), value]);
        image.sections[self.dynamic].bytes = entries.flat_map(u64::to_le_bytes).collect();
        if let Some(index) = self.relocations {
            image.sections[index].bytes = relocations;
        }
    }
}

fn hash_table(names: &[&[u8]]) -> Vec<u8> {
    let count = names.len() + 1;
    let (mut buckets, mut chains) = (vec![0; count], vec![0]);
    for (name, index) in names.iter().zip(1..) {
        chains.push(std::mem::replace(&mut buckets[hash(name) as usize % count], index));
    }
    [count as u32; 2].into_iter().chain(buckets).chain(chains).flat_map(u32::to_le_bytes).collect()
}

/// The names are sorted by bucket.
fn gnu_hash_table(names: &[&[u8]], bucket_count: u32) -> Vec<u8> {
    const SECOND_BIT_SHIFT: u32 = 26;
    const FILTER_BITS_PER_SYMBOL: usize = 12;
    let hashes: Vec<u32> = names.iter().map(|name| gnu_hash(name)).collect();
    let filter_words = (hashes.len() * FILTER_BITS_PER_SYMBOL / 64 + 1).next_power_of_two();
    let (mut filter, mut buckets, mut chains) =
        (vec![0u64; filter_words], vec![0; bucket_count as usize], Vec::new());
    for bucket in hashes.chunk_by(|a, b| a % bucket_count == b % bucket_count) {
        buckets[(bucket[0] % bucket_count) as usize] = chains.len() as u32 + 1;
        for (index, &hash) in bucket.iter().enumerate() {
            filter[hash as usize / 64 % filter_words] |= 1 << (hash % 64) | 1 << (hash >> SECOND_BIT_SHIFT);
            chains.push(hash & !1 | u32::from(index + 1 == bucket.len()));
        }
    }
    let header =
        [bucket_count, 1, filter_words as u32, SECOND_BIT_SHIFT].into_iter().flat_map(u32::to_le_bytes);
    let lists = buckets.into_iter().chain(chains).flat_map(u32::to_le_bytes);
    header.chain(filter.into_iter().flat_map(u64::to_le_bytes)).chain(lists).collect()
}
