//! Writes the relocatable object.

use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, FrameDescriptionEntry, FrameTable,
    RelocationTarget,
};
use object::write::{self, Object, Relocation, SectionId, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};
use pisac_backend::Visibility;
use pisac_backend::data::Contents;
use pisac_backend::dwarf::{self, Relocatable, Subprogram};
use pisac_ir::{Diagnostic, Loc, SourceMap, Symbol};
use rustc_hash::FxHashMap;

use super::program::{FUNCTION_ALIGN, Linked, PROTECTIONS, Placed, TABLE_ALIGN, TextSection};
use super::symbols::Binding;
use crate::code::{Item, Libc, Target, Unwind};
use crate::isa::{Inst, Opcode, Reg, Size};

/// A field that the linker fills.
struct Fixup {
    section: SectionId,
    offset: u64,
    kind: u32,
    target: Target,
    addend: i64,
}

struct Writer<'a> {
    program: &'a Linked,
    object: Object<'a>,
    symbols: FxHashMap<String, SymbolId>,
    fixups: Vec<Fixup>,
}

pub fn write(program: &Linked, sources: &SourceMap) -> Result<Vec<u8>, Diagnostic> {
    let object = Object::new(BinaryFormat::Elf, Architecture::Aarch64, Endianness::Little);
    let mut writer = Writer { program, object, symbols: FxHashMap::default(), fixups: Vec::new() };
    let mut text = Vec::new();
    for section in program.text() {
        text.push((writer.add_text(&section)?, section));
    }
    writer.add_variables();
    writer.add_tables();
    writer.add_fixups()?;
    writer.add_unwind_table(&text)?;
    let mut object = writer.object;
    if program.options.line_tables {
        let functions =
            text.iter().flat_map(|(id, section)| section.functions.iter().map(|it| (*id, subprogram(it))));
        dwarf::add_sections(&mut object, &functions.collect::<Vec<_>>(), sources)?;
    }
    object.add_elf_gnu_property_u32(elf::GNU_PROPERTY_AARCH64_FEATURE_1_AND, PROTECTIONS);
    object.add_section(Vec::new(), ".note.GNU-stack".into(), SectionKind::Other);
    object.write().map_err(unwritable)
}

fn unwritable(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Loc::NONE, format!("cannot write the object: {error}"))
}

fn local_symbol(name: &str, kind: SymbolKind, section: SectionId, value: u64, size: u64) -> write::Symbol {
    let (scope, section) = (SymbolScope::Compilation, SymbolSection::Section(section));
    write::Symbol {
        name: name.into(),
        value,
        size,
        kind,
        scope,
        weak: false,
        section,
        flags: SymbolFlags::None,
    }
}

impl Writer<'_> {
    fn add_text(&mut self, text: &TextSection) -> Result<SectionId, Diagnostic> {
        let section = self.object.add_section(Vec::new(), text.name.clone().into(), SectionKind::Text);
        // Tells disassemblers and linkers that instructions follow.
        self.object.add_symbol(local_symbol("$x", SymbolKind::Label, section, 0, 0));
        let encode =
            |inst: Inst| inst.encode().ok_or_else(|| unwritable(format!("`{inst}` has no encoding")));
        let mut words = Vec::new();
        for placed in &text.functions {
            let start = placed.offset as usize / 4;
            words.resize(start, encode(Inst::new(Opcode::Nop, Size::D, &[]))?);
            words.extend(&placed.encoded.words);
            self.define_function(placed, section);
            for &(index, inst, target) in &placed.encoded.references {
                let offset = placed.offset + 4 * index as u64;
                let name = self.program.names.of(target);
                let neighbor = text.functions.iter().find(|function| function.name == name);
                let kind = match (inst.op, neighbor) {
                    (Opcode::Adrp, _) => elf::R_AARCH64_ADR_PREL_PG_HI21,
                    (Opcode::AddImm, _) => elf::R_AARCH64_ADD_ABS_LO12_NC,
                    (Opcode::B, None) => elf::R_AARCH64_JUMP26,
                    (_, None) => elf::R_AARCH64_CALL26,
                    (_, Some(callee)) => {
                        words[start + index] =
                            encode(inst.with_distance(callee.offset as i64 - offset as i64))?;
                        continue;
                    }
                };
                self.fixups.push(Fixup { section, offset, kind, target, addend: inst.imm });
            }
        }
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        self.object.set_section_data(section, bytes, FUNCTION_ALIGN);
        Ok(section)
    }

    fn define_function(&mut self, placed: &Placed, section: SectionId) {
        let st_other = match self.program.options.visibility {
            Visibility::Protected => elf::STV_PROTECTED,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Default => elf::STV_DEFAULT,
        };
        for (name, binding) in self.program.symbols(placed) {
            let mut symbol = local_symbol(&name, SymbolKind::Text, section, placed.offset, placed.bytes());
            if binding != Binding::Local {
                let bind = if binding == Binding::Weak { elf::STB_WEAK } else { elf::STB_GLOBAL };
                symbol.scope = SymbolScope::Dynamic;
                symbol.flags = SymbolFlags::Elf { st_info: bind << 4 | elf::STT_FUNC, st_other };
            }
            let symbol = self.object.add_symbol(symbol);
            self.symbols.insert(name, symbol);
        }
    }

    fn define_data(&mut self, target: Target, section: SectionId, offset: u64, size: u64) {
        let name = self.program.names.of(target);
        let symbol = local_symbol(&name, SymbolKind::Data, section, offset, size);
        self.symbols.insert(name.into_owned(), self.object.add_symbol(symbol));
    }

    fn add_variables(&mut self) {
        let module = &self.program.module;
        for data in &self.program.data {
            let kind = match data.contents {
                Contents::Constant => SectionKind::ReadOnlyData,
                Contents::Writable => SectionKind::Data,
                Contents::Zeros => SectionKind::UninitializedData,
            };
            let section = self.object.add_section(Vec::new(), data.name.clone().into(), kind);
            if data.contents == Contents::Zeros {
                self.object.append_section_bss(section, data.size, data.align.into());
            } else {
                let bytes = data.bytes(module, |offset, symbol, addend| {
                    let (kind, target) = (elf::R_AARCH64_ABS64, Target::Symbol(symbol));
                    self.fixups.push(Fixup { section, offset, kind, target, addend });
                });
                self.object.set_section_data(section, bytes, data.align.into());
            }
            for &(id, offset) in &data.variables {
                let size = module.globals[id].variable.size.into();
                self.define_data(Target::Symbol(Symbol::Global(id)), section, offset, size);
            }
        }
    }

    fn add_tables(&mut self) {
        for (name, target, words) in self.program.tables() {
            let section = self.object.add_section(Vec::new(), name.into(), SectionKind::ReadOnlyData);
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            let offset = self.object.append_section_data(section, &bytes, TABLE_ALIGN.into());
            self.define_data(target, section, offset, bytes.len() as u64);
        }
    }

    fn add_fixups(&mut self) -> Result<(), Diagnostic> {
        for Fixup { section, offset, kind, target, addend } in std::mem::take(&mut self.fixups) {
            let symbol =
                *self.symbols.entry(self.program.names.of(target).into_owned()).or_insert_with_key(|name| {
                    let defined = local_symbol(name, SymbolKind::Text, section, 0, 0);
                    let (scope, section) = (SymbolScope::Dynamic, SymbolSection::Undefined);
                    self.object.add_symbol(write::Symbol { scope, section, ..defined })
                });
            let relocation =
                Relocation { offset, symbol, addend, flags: RelocationFlags::Elf { r_type: kind } };
            self.object.add_relocation(section, relocation).map_err(unwritable)?;
        }
        Ok(())
    }

    fn add_unwind_table(&mut self, text: &[(SectionId, TextSection)]) -> Result<(), Diagnostic> {
        // The factors and the padding are those of `llvm-mc`, so that tests can compare the bytes. In this
        // section, the size of an address only pads the entries.
        let encoding = gimli::Encoding { format: gimli::Format::Dwarf32, version: 1, address_size: 4 };
        let mut common = CommonInformationEntry::new(encoding, 1, -4, dwarf_register(Reg::LR));
        common.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
        common.add_instruction(CallFrameInstruction::Cfa(dwarf_register(Reg::SP), 0));
        let mut table = FrameTable::default();
        let common = table.add_cie(common);
        for (symbol, (_, section)) in text.iter().enumerate() {
            for placed in &section.functions {
                let start = Address::Symbol { symbol, addend: placed.offset as i64 };
                table.add_fde(common, frame_description(placed, start));
            }
        }
        let mut written = EhFrame(Relocatable::default());
        table.write_eh_frame(&mut written).map_err(unwritable)?;
        let section = self.object.add_section(Vec::new(), ".eh_frame".into(), SectionKind::ReadOnlyData);
        let mut bytes = written.0.bytes.into_vec();
        if let Some(last) = written.0.relocations.last() {
            // An entry has its length and the place of the common part before its address.
            bytes.resize(bytes.len().next_multiple_of(8), gimli::DW_CFA_nop.0);
            let length = (bytes.len() - (last.offset - 4)) as u32;
            bytes[last.offset - 8..][..4].copy_from_slice(&length.to_le_bytes());
        }
        self.object.set_section_data(section, bytes, 8);
        let flags = RelocationFlags::Elf { r_type: elf::R_AARCH64_PREL32 };
        for field in written.0.relocations {
            let RelocationTarget::Symbol(index) = field.target else {
                unreachable!("an unwind table refers only to code")
            };
            let symbol = self.object.section_symbol(text[index].0);
            let relocation = Relocation { offset: field.offset as u64, symbol, addend: field.addend, flags };
            self.object.add_relocation(section, relocation).map_err(unwritable)?;
        }
        Ok(())
    }
}

fn dwarf_register(reg: Reg) -> gimli::Register {
    gimli::Register(reg.dwarf_number())
}

fn frame_description(placed: &Placed, start: Address) -> FrameDescriptionEntry {
    let mut entry = FrameDescriptionEntry::new(start, placed.bytes() as u32);
    let mut offset = 0;
    for item in &placed.encoded.code.items {
        if let Item::Unwind(rule) = *item {
            entry.add_instruction(offset, frame_instruction(rule));
        }
        offset += 4 * u32::from(item.inst().is_some());
    }
    entry
}

fn frame_instruction(rule: Unwind) -> CallFrameInstruction {
    match rule {
        Unwind::Frame(reg, offset) => CallFrameInstruction::Cfa(dwarf_register(reg), offset),
        Unwind::Saved(reg, offset) => CallFrameInstruction::Offset(dwarf_register(reg), offset),
        Unwind::Restored(reg) => CallFrameInstruction::Restore(dwarf_register(reg)),
        Unwind::ToggleSigned => CallFrameInstruction::NegateRaState,
        Unwind::Remember => CallFrameInstruction::RememberState,
        Unwind::Recall => CallFrameInstruction::RestoreState,
    }
}

fn subprogram(placed: &Placed) -> Subprogram {
    let mut function =
        Subprogram::new(&placed.name, placed.loc, placed.offset..placed.offset + placed.bytes());
    // Only a launcher that has a workspace maps memory.
    if placed.encoded.targets().any(|target| target == Target::Libc(Libc::Mmap)) {
        function.inner_frame = Some("pisa.on_workspace_stack");
    }
    let mut offset = placed.offset;
    for item in &placed.encoded.code.items {
        if let Some(inst) = item.inst() {
            function.push(offset, inst.loc);
            offset += 4;
        }
        if matches!(item, Item::Label(_) | Item::Branch(..)) {
            function.label();
        }
    }
    function
}
