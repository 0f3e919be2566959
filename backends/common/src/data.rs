//! Sorts a module's variables into ELF sections.
//!
//! Assemblers, linkers and loaders read meaning into the names of sections, so a name from the
//! source is refused where that meaning would contradict the variable.

use pisac_ir::{Datum, Diagnostic, Global, GlobalVariable, Module, Space, Symbol};
use rustc_hash::FxHashMap;

use crate::names::quoted;

/// The most that all variables may take, so that code can reach each of them.
pub const MAX_DATA_BYTES: u64 = 2 << 30;

/// Sections, and families of them, that hold something other than variables.
const NOT_FOR_VARIABLES: &str = ".ARM .comment .ctors .dtors .dynamic .dynstr .dynsym .eh_frame .eh_frame_hdr \
    .fini .fini_array .gcc_except_table .gnu .got .group .hash .init .init_array .interp .llvm .note .plt \
    .preinit_array .rel .rela .relr .rodata.pisa .shstrtab .strtab .symtab .tbss .tdata .text";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    Constant,
    /// Written by the program, or by the loader.
    Writable,
    /// Writable, and absent from the file.
    Zeros,
}

#[derive(Clone, Debug)]
pub struct Section {
    pub name: String,
    pub contents: Contents,
    pub align: u32,
    pub size: u64,
    /// The last bytes of `size`, which follow the variables so that a load may run past them.
    pub padding: u32,
    /// Each with its offset.
    pub variables: Vec<(Global, u64)>,
}

/// Whether `name` is `family`, or that with a dot and more.
pub fn in_family(name: &str, family: &str) -> bool {
    name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The section of a variable, and what the variable or the name makes of that section.
fn section_of(global: &GlobalVariable) -> Result<(&str, Contents), Diagnostic> {
    let data = || global.initializer.iter().flatten();
    let has_addresses = data().any(|datum| matches!(datum, Datum::Address(..)));
    let is_zero = !has_addresses
        && data().all(|datum| !matches!(datum, Datum::Bytes(bytes) if bytes.iter().any(|&byte| byte != 0)));
    let is_const = global.space == Space::Const;
    let Some(name) = global.section.as_deref() else {
        return Ok(match (is_const, has_addresses) {
            (true, true) => (".data.rel.ro", Contents::Writable),
            (true, false) => (".rodata", Contents::Constant),
            _ if is_zero => (".bss", Contents::Zeros),
            _ => (".data", Contents::Writable),
        });
    };
    let fault = if name.is_empty()
        || name.bytes().any(|byte| !matches!(byte, b' '..=b'~') || b"\"\\?".contains(&byte))
    {
        "its name must be printable ASCII, without `\"`, `\\` or `?`"
    } else if NOT_FOR_VARIABLES.split(' ').any(|family| in_family(name, family))
        || [".debug", ".note", ".zdebug", ".L"].iter().any(|prefix| name.starts_with(prefix))
    {
        "linkers give that name another meaning"
    } else if in_family(name, ".bss") && !is_zero {
        "it holds only zeros"
    } else if (in_family(name, ".rodata") || name == ".rodata1") && (has_addresses || !is_const) {
        "it holds only constants without addresses"
    } else if in_family(name, ".data.rel.ro") && !is_const {
        "it holds only constants"
    } else if in_family(name, ".bss") {
        return Ok((name, Contents::Zeros));
    } else {
        let is_writable = has_addresses || !is_const || in_family(name, ".data") || name == ".data1";
        return Ok((name, if is_writable { Contents::Writable } else { Contents::Constant }));
    };
    let message = format!("`{}` cannot lie in the section {}: {fault}", global.variable.name, quoted(name));
    Err(Diagnostic::error(global.variable.loc, message))
}

/// The sections in the order of their first variables.
pub fn sections(module: &Module) -> Result<Vec<Section>, Diagnostic> {
    gather(module, |_, usual| usual.to_owned())
}

/// The same, but each variable that names no section gets its own, so that a linker can drop it.
pub fn separate_sections<'a>(
    module: &Module,
    symbol: impl Fn(Global) -> &'a str,
) -> Result<Vec<Section>, Diagnostic> {
    gather(module, |id, usual| format!("{usual}.{}", symbol(id)))
}

fn gather(
    module: &Module,
    default_name: impl Fn(Global, &str) -> String,
) -> Result<Vec<Section>, Diagnostic> {
    let mut sections = Vec::new();
    let mut by_name = FxHashMap::default();
    let mut total = 0;
    for (id, global) in &module.globals {
        let (name, contents) = section_of(global)?;
        let name = if global.section.is_some() { name.to_owned() } else { default_name(id, name) };
        let index = *by_name.entry(name).or_insert_with_key(|name| {
            sections.push(Section {
                name: name.into(),
                contents,
                align: 1,
                size: 0,
                padding: 0,
                variables: Vec::new(),
            });
            sections.len() - 1
        });
        let (section, variable) = (&mut sections[index], &global.variable);
        if contents == Contents::Writable {
            section.contents = contents;
        }
        let offset = section.size.next_multiple_of(variable.align.into());
        let end = offset + u64::from(variable.size);
        total += end - section.size;
        if total > MAX_DATA_BYTES {
            let message = format!("the program's variables take more than {} GiB", MAX_DATA_BYTES >> 30);
            return Err(Diagnostic::error(variable.loc, message));
        }
        (section.size, section.align) = (end, section.align.max(variable.align));
        section.variables.push((id, offset));
        section.padding = section.padding.max(variable.padding);
    }
    for section in &mut sections {
        section.size += u64::from(section.padding);
    }
    Ok(sections)
}

impl Section {
    /// The section's bytes, with zeros for each address. `relocate` is told where those go.
    pub fn bytes(&self, module: &Module, mut relocate: impl FnMut(u64, Symbol, i64)) -> Vec<u8> {
        let mut bytes = vec![0; self.size as usize];
        for &(id, mut offset) in &self.variables {
            for datum in module.globals[id].initializer.iter().flatten() {
                match datum {
                    Datum::Bytes(part) => bytes[offset as usize..][..part.len()].copy_from_slice(part),
                    Datum::Zeros(_) => {}
                    Datum::Address(symbol, addend) => relocate(offset, *symbol, *addend),
                }
                offset += u64::from(datum.size());
            }
        }
        bytes
    }

    /// The directive that follows the last variable, if one must.
    pub fn padding_directive(&self) -> Option<String> {
        (self.padding > 0).then(|| format!(".zero {}", self.padding))
    }

    /// The directive that makes an assembler open the section.
    pub fn directive(&self) -> String {
        let flags = match self.contents {
            Contents::Constant => "\"a\",@progbits",
            Contents::Writable => "\"aw\",@progbits",
            Contents::Zeros => "\"aw\",@nobits",
        };
        format!(".section {},{flags}", quoted(&self.name))
    }
}

/// The directives that give a variable its contents.
pub fn directives<'a>(global: &GlobalVariable, name_of: impl Fn(Symbol) -> &'a str) -> Vec<String> {
    let Some(initializer) = &global.initializer else {
        return vec![format!(".zero {}", global.variable.size)];
    };
    let mut lines = Vec::new();
    for datum in initializer {
        match datum {
            Datum::Bytes(bytes) => lines.extend(bytes.chunks(16).map(|chunk| {
                format!(".byte {}", chunk.iter().map(u8::to_string).collect::<Vec<_>>().join(", "))
            })),
            Datum::Zeros(count) => lines.push(format!(".zero {count}")),
            Datum::Address(symbol, 0) => lines.push(format!(".quad {}", name_of(*symbol))),
            Datum::Address(symbol, addend) => lines.push(format!(".quad {}{addend:+}", name_of(*symbol))),
        }
    }
    lines
}
