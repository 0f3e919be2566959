//! The entries that tell a debugger which function an address is in, and through which inlined calls.
//!
//! A line often has several copies, such as those of a main loop and its remainder, and a debugger sets one
//! breakpoint in each scope. So every block of machine code is a scope, with its own entries for the calls.

use std::iter::once;

use gimli::write::{Address, AttributeValue, FileId, Range, RangeList, Unit, UnitEntryId};
use pisac_ir::source::InlinedCall;
use pisac_ir::{Loc, SourceMap};
use rustc_hash::FxHashMap;

use super::{Subprogram, displaced, file_name};

pub struct Scopes<'a> {
    pub unit: &'a mut Unit,
    pub sources: &'a SourceMap,
    pub files: &'a [FileId],
    /// The entry that all copies of an inlined function refer to, by where it is defined.
    pub definitions: FxHashMap<Loc, UnitEntryId>,
}

impl Scopes<'_> {
    /// `section` is the address that the function's offsets count from.
    pub fn add(&mut self, function: &Subprogram, section: Address) {
        let entry = self.named(self.unit.root(), gimli::DW_TAG_subprogram, &function.name);
        self.set_place(entry, function.loc, gimli::DW_AT_decl_file, gimli::DW_AT_decl_line);
        self.set_extent(entry, section, once(function.code.clone()));
        if let Some(name) = function.inner_frame {
            let definition = self.definition(name, Loc::NONE);
            let frame = self.unit.add(entry, gimli::DW_TAG_inlined_subroutine);
            self.unit.get_mut(frame).set(gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(definition));
            // gdb ignores an inlined frame that has no call. The line 0 is none of the source's.
            let data = self.unit.get_mut(frame);
            data.set(gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(self.files[0])));
            data.set(gimli::DW_AT_call_line, AttributeValue::Udata(0));
            // At its first address a debugger would take the frame for not yet entered.
            self.set_extent(frame, section, once(function.code.start + 4..function.code.end));
        }
        let ends = function.rows.iter().skip(1).map(|row| row.offset).chain([function.code.end]);
        let rows: Vec<_> = function.rows.iter().zip(ends).collect();
        for (index, block) in rows.chunk_by(|_, (next, _)| !next.starts_block).enumerate() {
            let start = block[0].0.offset;
            let scope = self.unit.add(entry, gimli::DW_TAG_lexical_block);
            self.set_extent(scope, section, once(start..block[block.len() - 1].1));
            // gdb drops a scope that declares nothing.
            let label = self.named(scope, gimli::DW_TAG_label, &format!(".block{index}"));
            self.unit
                .get_mut(label)
                .set(gimli::DW_AT_low_pc, AttributeValue::Address(displaced(section, start)));
            self.add_calls(scope, section, block.iter().map(|&(row, end)| (row.loc, row.offset..end)));
        }
    }

    fn add_calls(
        &mut self,
        scope: UnitEntryId,
        section: Address,
        rows: impl Iterator<Item = (Loc, std::ops::Range<u64>)>,
    ) {
        let inlining = &self.sources.inlining;
        let caller = |&call: &InlinedCall| inlining.call_of(inlining.calls[call].site);
        // Callers are numbered before what they call, so this order has each parent first.
        let mut extents = std::collections::BTreeMap::<InlinedCall, Vec<std::ops::Range<u64>>>::new();
        for (loc, code) in rows {
            for call in std::iter::successors(inlining.call_of(loc), caller) {
                let ranges = extents.entry(call).or_default();
                match ranges.last_mut() {
                    Some(last) if last.end == code.start => last.end = code.end,
                    _ => ranges.push(code.clone()),
                }
            }
        }
        let mut entries = FxHashMap::default();
        for (call, ranges) in extents {
            let data = &inlining.calls[call];
            let definition = self.definition(&data.callee, data.definition);
            let parent = caller(&call).map_or(scope, |caller| entries[&caller]);
            let entry = self.unit.add(parent, gimli::DW_TAG_inlined_subroutine);
            self.unit.get_mut(entry).set(gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(definition));
            self.set_place(entry, data.site, gimli::DW_AT_call_file, gimli::DW_AT_call_line);
            self.set_extent(entry, section, ranges.into_iter());
            entries.insert(call, entry);
        }
    }

    fn definition(&mut self, name: &str, loc: Loc) -> UnitEntryId {
        if let Some(&entry) = self.definitions.get(&loc) {
            return entry;
        }
        let entry = self.named(self.unit.root(), gimli::DW_TAG_subprogram, name);
        self.set_place(entry, loc, gimli::DW_AT_decl_file, gimli::DW_AT_decl_line);
        self.unit.get_mut(entry).set(gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
        self.definitions.insert(loc, entry);
        entry
    }

    fn named(&mut self, parent: UnitEntryId, tag: gimli::DwTag, name: &str) -> UnitEntryId {
        let entry = self.unit.add(parent, tag);
        self.unit.get_mut(entry).set(gimli::DW_AT_name, AttributeValue::String(file_name(name).into()));
        entry
    }

    fn set_place(&mut self, entry: UnitEntryId, loc: Loc, file: gimli::DwAt, line: gimli::DwAt) {
        if let Some(position) = self.sources.position(loc) {
            let entry = self.unit.get_mut(entry);
            entry.set(file, AttributeValue::FileIndex(Some(self.files[position.file_index])));
            entry.set(line, AttributeValue::Udata(position.line.into()));
        }
    }

    fn set_extent(
        &mut self,
        entry: UnitEntryId,
        section: Address,
        code: impl Iterator<Item = std::ops::Range<u64>>,
    ) {
        let ranges = code.map(|range| (displaced(section, range.start), range.end - range.start));
        set_extent(self.unit, entry, ranges.collect());
    }
}

/// Gives an entry its code, as starts and lengths.
pub fn set_extent(unit: &mut Unit, entry: UnitEntryId, code: Vec<(Address, u64)>) {
    if let [(start, length)] = code[..]
        && entry != unit.root()
    {
        unit.get_mut(entry).set(gimli::DW_AT_low_pc, AttributeValue::Address(start));
        unit.get_mut(entry).set(gimli::DW_AT_high_pc, AttributeValue::Udata(length));
    } else {
        let ranges = code.into_iter().map(|(begin, length)| Range::StartLength { begin, length });
        let ranges = unit.ranges.add(RangeList(ranges.collect()));
        unit.get_mut(entry).set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
    }
}
