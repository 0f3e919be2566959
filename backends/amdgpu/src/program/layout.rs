//! Which section each function and variable lies in, and where. The object and the assembly both
//! follow this.

use pisac_backend::data::{self, Contents, Section};
use pisac_ir::{Diagnostic, Loc, Module};

use super::{Finished, descriptor};
use crate::cpu::Cpu;
use crate::isa::{Inst, Opcode, Operand, encode};

const KERNEL_ALIGN: u64 = 256;
const READ_ONLY: &str = ".rodata";
/// Read-only once the loader has filled in its addresses.
pub const RELOCATED: &str = ".data.rel.ro";

/// The first section is `.rodata`, which starts with room for the descriptors.
pub fn data_sections(module: &mut Module, kernels: usize) -> Result<Vec<Section>, Diagnostic> {
    // A linker gathers `.data.x` into `.data`, and so on.
    for name in module.globals.values_mut().filter_map(|global| global.section.as_mut()) {
        let family =
            [RELOCATED, ".data", READ_ONLY, ".bss"].into_iter().find(|family| data::in_family(name, family));
        name.truncate(family.map_or(name.len(), str::len));
    }
    let mut sections = data::sections(module)?;
    let constants =
        sections.iter().position(|section| section.name == READ_ONLY).map(|index| sections.remove(index));
    let (name, contents, variables) = (READ_ONLY.into(), Contents::Constant, Vec::new());
    let mut first = constants.unwrap_or(Section { name, contents, align: 1, size: 0, padding: 0, variables });
    let room = (kernels as u64 * descriptor::BYTES).next_multiple_of(first.align.into());
    first.variables.iter_mut().for_each(|(_, offset)| *offset += room);
    first.size += room;
    first.align = first.align.max(descriptor::BYTES as u32);
    sections.insert(0, first);
    Ok(sections)
}

pub fn function_align(function: &Finished) -> u64 {
    if function.code.entry.is_some() { KERNEL_ALIGN } else { 4 }
}

/// What follows the last function, so that instruction prefetch stays within the code.
pub struct CodeEnd {
    /// `s_code_end`, or else `s_nop`.
    pub word: u32,
    /// The word fills the last line of the cache, and then so many more.
    pub line_bytes: u64,
    pub lines: u64,
}

impl CodeEnd {
    pub fn new(cpu: Cpu) -> Self {
        let filler = match Opcode::s_code_end.exists_on(cpu) {
            true => Inst::new(Opcode::s_code_end, &[], Loc::NONE),
            false => Inst::new(Opcode::s_nop, &[Operand::Const(0)], Loc::NONE),
        };
        let caches = cpu.generation().caches;
        Self {
            word: word(filler, cpu),
            line_bytes: caches.code_line_bytes.into(),
            lines: caches.padding_lines.into(),
        }
    }
}

/// The encoding of a one-word instruction.
pub fn word(inst: Inst, cpu: Cpu) -> u32 {
    let mut words = Vec::new();
    encode(&[inst], cpu, &mut words);
    words[0]
}
