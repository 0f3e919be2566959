//! The program as assembly, from which `llvm-mc` and `ld.lld -shared` make the same code object.

use cranelift_entity::{EntityRef, SecondaryMap};
use pisac_backend::names::{Language, quoted};
use pisac_backend::{Line, LineKind, Listing, data};
use pisac_ir::{Func, Loc, Symbol};

use super::layout::{self, CodeEnd};
use super::{CodeObject, Finished, descriptor, is_exported, metadata};
use crate::code::Note;
use crate::isa::{Label, Opcode, Operand, Printer, issues};
use crate::late::Half;

struct Writer<'a> {
    object: &'a CodeObject,
    lines: Vec<Line>,
}

pub fn write(object: &CodeObject) -> Listing {
    let mut writer = Writer { object, lines: Vec::new() };
    writer.directive(format!(".amdgcn_target {}", quoted(&object.target_id())));
    writer.directive(format!(".amdhsa_code_object_version {}", object.version()));
    writer.directive(".text");
    for (id, function) in &object.functions {
        writer.function(*id, function);
    }
    let CodeEnd { word, line_bytes, lines } = CodeEnd::new(object.cpu);
    writer.directive(format!(".p2alignl {}, {word:#x}", line_bytes.ilog2()));
    writer.directive(format!(".fill {}, 4, {word:#x}", lines * line_bytes / 4));
    for (index, section) in object.data.iter().enumerate() {
        writer.section(section, index == 0);
    }
    writer.aliases();
    writer.metadata();
    Listing { comment_marker: ";", lines: writer.lines }
}

impl Writer<'_> {
    fn push(&mut self, kind: LineKind, text: impl Into<String>) {
        self.lines.push(Line { kind, text: text.into(), loc: Loc::NONE });
    }

    fn directive(&mut self, text: impl Into<String>) {
        self.push(LineKind::Directive, text);
    }

    fn define(&mut self, symbol: Symbol, kind: &str, align: u64) {
        let name = self.object.symbols.name(symbol);
        if is_exported(&self.object.module, symbol) {
            self.directive(format!(".globl {name}"));
            self.directive(format!(".protected {name}"));
        }
        self.directive(format!(".p2align {}", align.ilog2()));
        self.directive(format!(".type {name},@{kind}"));
        self.push(LineKind::Label, name);
    }

    fn function(&mut self, id: Func, function: &Finished) {
        let (Finished { code, assembled }, symbols) = (function, &self.object.symbols);
        self.define(Symbol::Function(id), "function", layout::function_align(function));
        let label_name = |label: Label| {
            let name = code.labels[label].name.as_deref().map(|name| Language::Assembly.sanitize(name));
            format!(
                ".L{}_{}{}",
                id.index(),
                label.index(),
                name.map_or(String::new(), |name| format!("_{name}"))
            )
        };
        let mut targeted: SecondaryMap<Label, bool> = SecondaryMap::new();
        for operand in
            code.insts.iter().filter(|inst| inst.op != Opcode::label).flat_map(|inst| inst.operands)
        {
            if let Operand::Label(label) = operand {
                targeted[label] = true;
            }
        }
        let mut origin = 0;
        for (issue, &start) in issues(&code.insts).zip(&assembled.starts) {
            let inst = &issue[0];
            if let Some(label) = inst.placed_label() {
                if targeted[label] || code.labels[label].name.is_some() {
                    self.push(LineKind::Label, label_name(label));
                }
                code.labels[label]
                    .note
                    .into_iter()
                    .for_each(|note| self.push(LineKind::Comment, describe(note)));
                continue;
            }
            if inst.op == Opcode::s_getpc_b64 {
                origin = start + 1;
            }
            // A relocation counts from the literal, and we from the end of `s_getpc_b64`.
            let distance = |name: &str| {
                let half = if Half::made_by(inst) == Half::Low { "lo" } else { "hi" };
                format!("{name}@rel32@{half}+{}", 4 * (start + 1 - origin))
            };
            let reference = match inst.operands {
                [Operand::Label(label), ..] => label_name(label),
                [_, _, Operand::Label(label), ..] => distance(&label_name(label)),
                [_, _, Operand::Function(id), ..] => distance(&symbols.functions[id]),
                [_, _, Operand::Global(id), ..] => distance(&symbols.globals[id]),
                _ => String::new(),
            };
            let text = Printer { issue, cpu: self.object.cpu, reference: &reference }.to_string();
            self.lines.push(Line { kind: LineKind::Instruction, text, loc: inst.loc });
        }
        self.directive(format!(".size {0}, .-{0}", symbols.functions[id]));
    }

    fn section(&mut self, section: &data::Section, holds_descriptors: bool) {
        let object = self.object;
        self.directive(section.directive());
        self.directive(format!(".p2align {}", section.align.ilog2()));
        for kernel in object.kernels().filter(|_| holds_descriptors) {
            self.directive(format!(".amdhsa_kernel {}", kernel.symbol));
            for setting in descriptor::settings(&kernel, object.cpu) {
                self.directive(format!(".amdhsa_{} {}", setting.directive, setting.value));
            }
            self.directive(".end_amdhsa_kernel");
        }
        for &(id, _) in &section.variables {
            let global = &object.module.globals[id];
            self.define(Symbol::Global(id), "object", global.variable.align.into());
            data::directives(global, |symbol| object.symbols.name(symbol))
                .into_iter()
                .for_each(|line| self.directive(line));
            self.directive(format!(".size {}, {}", object.symbols.globals[id], global.variable.size));
        }
        if let Some(padding) = section.padding_directive() {
            self.directive(padding);
        }
    }

    fn aliases(&mut self) {
        for (alias, original) in self.object.aliases() {
            self.directive(format!(".globl \"{alias}\""));
            self.directive(format!(".protected \"{alias}\""));
            self.directive(format!(".set \"{alias}\", {original}"));
        }
    }

    fn metadata(&mut self) {
        let mut yaml = vec!["---".into()];
        metadata::of(self.object).yaml("", &mut yaml);
        yaml.push("...".into());
        self.directive(".amdgpu_metadata");
        yaml.into_iter().for_each(|line| self.push(LineKind::Verbatim, line));
        self.directive(".end_amdgpu_metadata");
    }
}

fn describe(note: Note) -> String {
    match note {
        Note::Loop(unrolling) => format!("loop{}", unrolling.suffix()),
        Note::DivergentLoop(unrolling) => format!("divergent loop{}", unrolling.suffix()),
        Note::Divergent => "divergent region".into(),
        Note::Reconverged => "work-items reconverge".into(),
    }
}
