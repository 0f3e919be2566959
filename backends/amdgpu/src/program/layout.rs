//! Which section each function and variable lies in, and where. The object and the assembly both
//! follow this.

use pisac_ir::{Datum, Diagnostic, Global, GlobalVariable, Module, Space};
use rustc_hash::FxHashMap;

use super::{Finished, descriptor};
use crate::cpu::{Cpu, Generation};
use crate::isa::{Inst, Opcode, encode};

/// The most bytes of variables that a code object holds.
const MAX_DATA_BYTES: u64 = 1 << 31;
pub const KERNEL_ALIGN: u64 = 256;

/// In the order of their addresses. The code lies after the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    ReadOnly,
    /// Read-only once the loader has filled in its addresses.
    Relocated,
    Writable,
    Zeroed,
}

impl Access {
    fn of(global: &GlobalVariable) -> Self {
        let mut data = global.initializer.iter().flatten();
        if data.clone().all(|datum| matches!(datum, Datum::Zeros(_))) {
            Self::Zeroed
        } else if global.space != Space::Const || global.host_name.is_some() {
            Self::Writable
        } else if data.any(|datum| matches!(datum, Datum::Address(..))) {
            Self::Relocated
        } else {
            Self::ReadOnly
        }
    }

    fn section(self) -> &'static str {
        match self {
            Self::ReadOnly => ".rodata",
            Self::Relocated => ".data.rel.ro",
            Self::Writable => ".data",
            Self::Zeroed => ".bss",
        }
    }
}

pub struct DataSection<'a> {
    pub name: &'a str,
    pub access: Access,
    pub align: u64,
    pub size: u64,
    /// With their offsets.
    pub variables: Vec<(Global, u64)>,
}

pub fn check_sizes(module: &Module) -> Result<(), Diagnostic> {
    let mut total = 0;
    for GlobalVariable { variable, .. } in module.globals.values() {
        total += u64::from(variable.size) + u64::from(variable.align) - 1;
        if total > MAX_DATA_BYTES {
            let message =
                format!("the variables of a code object cannot exceed {} GiB", MAX_DATA_BYTES >> 30);
            return Err(Diagnostic::error(variable.loc, message));
        }
    }
    Ok(())
}

/// The section that the source names, unless a name of that kind has its own meaning in ELF.
fn named_section(global: &GlobalVariable) -> Option<&str> {
    const RESERVED: &str = ".bss .comment .ctors .data .debug .dtors .dyn .eh_frame .fini .gnu .got .hash .init \
        .interp .note .plt .preinit .rel .rodata .shstrtab .strtab .symtab .tbss .tdata .text .AMDGPU";
    let is_plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte));
    let is_free = |name: &str| !name.is_empty() && !RESERVED.split(' ').any(|start| name.starts_with(start));
    global.section.as_deref().filter(|name| is_plain(name) && is_free(name))
}

/// In the order of their addresses. The first is `.rodata`, which starts with the descriptors.
pub fn data_sections(module: &Module, kernels: usize) -> Vec<DataSection<'_>> {
    let empty = |name, access| DataSection { name, access, align: 1, size: 0, variables: Vec::new() };
    let descriptors = DataSection {
        align: descriptor::BYTES,
        size: kernels as u64 * descriptor::BYTES,
        ..empty(Access::ReadOnly.section(), Access::ReadOnly)
    };
    let mut by_name = FxHashMap::from_iter([(descriptors.name, 0)]);
    let mut sections = vec![descriptors];
    for (id, global) in &module.globals {
        let (name, access) = match (named_section(global), Access::of(global)) {
            (None, access) => (access.section(), access),
            (Some(name), Access::ReadOnly) => (name, Access::ReadOnly),
            (Some(name), _) => (name, Access::Writable),
        };
        let index = *by_name.entry(name).or_insert_with(|| {
            sections.push(empty(name, access));
            sections.len() - 1
        });
        let (section, align) = (&mut sections[index], u64::from(global.variable.align));
        let offset = section.size.next_multiple_of(align);
        section.variables.push((id, offset));
        section.size = offset + u64::from(global.variable.size);
        section.align = section.align.max(align);
        section.access = section.access.max(access);
    }
    sections.sort_by_key(|section| section.access);
    sections
}

pub fn function_align(function: &Finished) -> u64 {
    if function.code.entry.is_some() { KERNEL_ALIGN } else { 4 }
}

/// What follows the last function, so that instruction prefetch stays within the code.
pub struct CodeEnd {
    /// `s_code_end`
    pub word: u32,
    /// The word fills the last line of the cache, and then three more.
    pub line_bytes: u64,
}

impl CodeEnd {
    pub const LINES: u64 = 3;

    pub fn new(cpu: Cpu) -> Self {
        let line_bytes = if cpu.generation() == Generation::Rdna2 { 64 } else { 128 };
        Self { word: word(Inst::new(Opcode::s_code_end, &[], Default::default()), cpu), line_bytes }
    }
}

/// The encoding of a one-word instruction.
pub fn word(inst: Inst, cpu: Cpu) -> u32 {
    let mut words = Vec::new();
    encode(&[inst], cpu, &mut words);
    words[0]
}
