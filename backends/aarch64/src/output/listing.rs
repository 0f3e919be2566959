//! The program as assembly, from which `llvm-mc` makes the same sections as [`super::elf`] does.

use cranelift_entity::{EntityRef, SecondaryMap};
use object::elf;
use pisac_backend::names::{Language, Scope};
use pisac_backend::{Line, LineKind, Listing, Visibility, data, dwarf};
use pisac_ir::{Loc, SourceMap, Symbol};

use super::program::{FUNCTION_ALIGN, Linked, PROTECTIONS, Placed, TABLE_ALIGN};
use super::symbols::Binding;
use crate::code::{Code, Item, Label, Target, Unwind};
use crate::cpu::Cpu;
use crate::isa::{Inst, Opcode};
use crate::note::Note;

struct Writer<'a> {
    program: &'a Linked,
    lines: Vec<Line>,
    /// The processor of the last `.arch`.
    cpu: Cpu,
}

pub fn write(program: &Linked, sources: &SourceMap) -> Listing {
    let mut writer = Writer { program, lines: Vec::new(), cpu: program.versions.best() };
    writer.directive(format!(".arch {}", writer.cpu.processor().arch()));
    let mut index = 0;
    for section in program.text() {
        writer.directive(format!(".section {},\"ax\",@progbits", section.name));
        for placed in &section.functions {
            writer.function(index, placed);
            index += 1;
        }
    }
    writer.variables();
    for (section, target, words) in program.tables() {
        writer.directive(format!(".section {section},\"a\",@progbits"));
        let words: Vec<_> = words.iter().map(u32::to_string).collect();
        writer.data(target, TABLE_ALIGN, vec![format!(".word {}", words.join(", "))]);
    }
    writer.property_note();
    writer.directive(".section .note.GNU-stack,\"\",@progbits");
    let mut listing = Listing { comment_marker: "//", lines: writer.lines };
    if program.options.line_tables {
        dwarf::annotate(&mut listing, sources);
    }
    listing
}

/// Names for the labels that the source named or a branch needs. `index` keeps functions apart.
fn label_names(code: &Code, index: usize) -> SecondaryMap<Label, Option<String>> {
    let mut names = SecondaryMap::<Label, Option<String>>::new();
    let mut scope = Scope::new(Language::Assembly);
    for (label, name) in &code.labels {
        names[label] =
            name.as_ref().map(|name| format!(".L{index}_{}", scope.claim(name.trim_start_matches('.'))));
    }
    for item in &code.items {
        if let Item::Branch(_, label) = *item {
            names[label].get_or_insert_with(|| format!(".L{index}_{}", label.index()));
        }
    }
    names
}

fn unwind_directive(rule: Unwind) -> String {
    match rule {
        Unwind::Frame(reg, offset) => format!(".cfi_def_cfa {}, {offset}", reg.dwarf_number()),
        Unwind::Saved(reg, offset) => format!(".cfi_offset {}, {offset}", reg.dwarf_number()),
        Unwind::Restored(reg) => format!(".cfi_restore {}", reg.dwarf_number()),
        Unwind::ToggleSigned => ".cfi_negate_ra_state".into(),
        Unwind::Remember => ".cfi_remember_state".into(),
        Unwind::Recall => ".cfi_restore_state".into(),
    }
}

impl Writer<'_> {
    fn line(&mut self, kind: LineKind, text: impl Into<String>) {
        self.lines.push(Line { kind, text: text.into(), loc: Loc::NONE });
    }

    fn directive(&mut self, text: impl Into<String>) {
        self.line(LineKind::Directive, text);
    }

    fn property_note(&mut self) {
        self.directive(".section .note.gnu.property,\"a\",@note");
        self.directive(".p2align 3");
        self.directive(format!(".word 4, 16, {}", elf::NT_GNU_PROPERTY_TYPE_0));
        self.directive(".asciz \"GNU\"");
        self.line(LineKind::Comment, "has landing pads, and signs return addresses");
        self.directive(format!(".word {:#x}, 4, {PROTECTIONS}, 0", elf::GNU_PROPERTY_AARCH64_FEATURE_1_AND));
    }

    fn open_symbol(&mut self, name: &str, kind: &str, binding: Binding) {
        match binding {
            Binding::Local => {}
            Binding::Global => self.directive(format!(".globl {name}")),
            Binding::Weak => self.directive(format!(".weak {name}")),
        }
        let visibility = self.program.options.visibility;
        if binding != Binding::Local && visibility != Visibility::Default {
            self.directive(format!(".{visibility} {name}"));
        }
        self.directive(format!(".type {name},@{kind}"));
        self.line(LineKind::Label, name);
    }

    fn close_symbol(&mut self, name: &str) {
        self.directive(format!(".size {name}, .-{name}"));
    }

    fn function(&mut self, index: usize, placed: &Placed) {
        let symbols = self.program.symbols(placed);
        if std::mem::replace(&mut self.cpu, placed.encoded.cpu) != placed.encoded.cpu {
            self.directive(format!(".arch {}", self.cpu.processor().arch()));
        }
        self.directive(format!(".p2align {}", FUNCTION_ALIGN.ilog2()));
        for (name, binding) in &symbols {
            self.open_symbol(name, "function", *binding);
        }
        self.directive(".cfi_startproc");
        let (labels, mut locs) = (label_names(&placed.encoded.code, index), placed.locs());
        for item in &placed.encoded.code.items {
            match *item {
                Item::Label(label) => labels[label].iter().for_each(|name| self.line(LineKind::Label, name)),
                Item::Unwind(rule) => self.directive(unwind_directive(rule)),
                Item::Note(Note::Slot(_)) => {}
                Item::Note(note) => self.line(LineKind::Comment, note.to_string()),
                _ => {}
            }
            let text = match *item {
                Item::Inst(inst) => inst.to_string(),
                Item::Branch(inst, label) => {
                    inst.to(labels[label].as_deref().unwrap_or_default()).to_string()
                }
                Item::Reference(inst, target) => inst.to(&self.reference(inst, target)).to_string(),
                _ => continue,
            };
            self.lines.push(Line { kind: LineKind::Instruction, text, loc: locs.next().unwrap_or_default() });
        }
        self.directive(".cfi_endproc");
        for (name, _) in &symbols {
            self.close_symbol(name);
        }
    }

    fn reference(&self, inst: Inst, target: Target) -> String {
        let (part, name) =
            (if inst.op == Opcode::AddImm { ":lo12:" } else { "" }, self.program.names.of(target));
        match inst.imm {
            0 => format!("{part}{name}"),
            addend => format!("{part}{name}{addend:+}"),
        }
    }

    fn data(&mut self, target: Target, align: u32, contents: Vec<String>) {
        let name = &self.program.names.of(target);
        self.directive(format!(".p2align {}", align.ilog2()));
        self.open_symbol(name, "object", Binding::Local);
        for line in contents {
            self.directive(line);
        }
        self.close_symbol(name);
    }

    fn variables(&mut self) {
        let Linked { module, names, data: sections, .. } = self.program;
        for section in sections {
            self.directive(section.directive());
            for &(id, _) in &section.variables {
                let global = &module.globals[id];
                let contents = data::directives(global, |symbol| names.of_symbol(symbol));
                self.data(Target::Symbol(Symbol::Global(id)), global.variable.align, contents);
            }
            if let Some(padding) = section.padding_directive() {
                self.directive(padding);
            }
        }
    }
}
