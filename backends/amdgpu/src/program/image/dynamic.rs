//! The tables of the dynamic linker.

use object::elf::*;

use super::{DYNAMIC_ENTRY_BYTES, Definition, ENTRY_BYTES, Image, Section, Segment};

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
