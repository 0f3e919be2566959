//! The program as assembly, from which `llvm-mc` makes the same sections as [`crate::elf`] does.

use cranelift_entity::{EntityRef, SecondaryMap};
use pisac_backend::names::{Language, Scope};
use pisac_backend::{Line, LineKind, Listing, data, dwarf};
use pisac_ir::{Loc, SourceMap, Symbol};

use crate::code::{Code, Item, Label, Target, Unwind};
use crate::elf::dwarf_register;
use crate::isa::{Inst, Opcode};
use crate::program::{DESCRIPTOR_SECTION, FUNCTION_ALIGN, Linked, Placed};

struct Writer<'a> {
    program: &'a Linked,
    lines: Vec<Line>,
}

pub fn write(program: &Linked, sources: &SourceMap) -> Listing {
    let mut writer = Writer { program, lines: Vec::new() };
    writer.directive(format!(".arch {}", program.cpu.arch()));
    writer.directive(".text");
    for (index, placed) in program.text().enumerate() {
        writer.function(index, &placed);
    }
    writer.variables();
    writer.directive(format!(".section {DESCRIPTOR_SECTION},\"a\",@progbits"));
    for descriptor in &program.descriptors {
        let words: Vec<_> = descriptor.words.iter().map(u32::to_string).collect();
        writer.data(Target::Descriptor(descriptor.kernel), 4, vec![format!(".word {}", words.join(", "))]);
    }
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
    let number = |reg| dwarf_register(reg).0;
    match rule {
        Unwind::Frame(reg, offset) => format!(".cfi_def_cfa {}, {offset}", number(reg)),
        Unwind::Saved(reg, offset) => format!(".cfi_offset {}, {offset}", number(reg)),
        Unwind::Restored(reg) => format!(".cfi_restore {}", number(reg)),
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

    fn open_symbol(&mut self, name: &str, kind: &str, align: u64) {
        self.directive(format!(".p2align {}", align.ilog2()));
        self.directive(format!(".type {name},@{kind}"));
        self.line(LineKind::Label, name);
    }

    fn close_symbol(&mut self, name: &str) {
        self.directive(format!(".size {name}, .-{name}"));
    }

    fn function(&mut self, index: usize, placed: &Placed) {
        if placed.target.is_none() {
            self.directive(format!(".globl {}", placed.name));
        }
        self.open_symbol(placed.name, "function", FUNCTION_ALIGN);
        self.directive(".cfi_startproc");
        let (labels, mut locs) = (label_names(&placed.encoded.code, index), placed.locs());
        for item in &placed.encoded.code.items {
            match *item {
                Item::Label(label) => labels[label].iter().for_each(|name| self.line(LineKind::Label, name)),
                Item::Unwind(rule) => self.directive(unwind_directive(rule)),
                Item::Note(text) => self.line(LineKind::Comment, text),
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
        self.close_symbol(placed.name);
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
        let name = self.program.names.of(target);
        self.open_symbol(name, "object", align.into());
        contents.into_iter().for_each(|line| self.directive(line));
        self.close_symbol(name);
    }

    fn variables(&mut self) {
        let Linked { module, names, sections, .. } = self.program;
        for section in sections {
            self.directive(section.directive());
            for &(id, _) in &section.variables {
                let global = &module.globals[id];
                let contents = data::directives(global, |symbol| names.of(Target::Symbol(symbol)));
                self.data(Target::Symbol(Symbol::Global(id)), global.variable.align, contents);
            }
            if let Some(padding) = section.padding_directive() {
                self.directive(padding);
            }
        }
    }
}
