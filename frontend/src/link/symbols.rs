//! What each `@name` at module scope means in each file.

use std::sync::atomic::{AtomicBool, Ordering};

use cranelift_entity::EntityRef;
use pisac_ir::{Datum, Diagnostic, Func, Global, GlobalVariable, Linkage, Span, Symbol, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::report::{Failure, Fallible, Report, Suggest, counted, fail, quoted, redeclared};
use crate::syntax::{FunctionDecl, Name, Outline, Piece, VariableDecl, Visibility};
use crate::{Duplicates, Purpose, limits};

/// A symbol, with the declaration by which its file knows it.
#[derive(Clone, Copy)]
pub(crate) enum Target<'a> {
    Function(Func, &'a FunctionDecl<'a>),
    Variable(Global, &'a VariableDecl<'a>),
}

impl<'a> Target<'a> {
    fn name(self) -> &'a Name<'a> {
        match self {
            Self::Function(_, function) => &function.name,
            Self::Variable(_, variable) => &variable.name,
        }
    }

    fn visibility(self) -> Visibility {
        match self {
            Self::Function(_, function) if function.kernel.is_some() => Visibility::Export,
            Self::Function(_, function) => function.visibility,
            Self::Variable(_, variable) => variable.visibility,
        }
    }

    /// What an import and its definition must agree on, in words.
    fn description(self) -> String {
        match self {
            Self::Function(_, function) if function.kernel.is_some() => "a kernel".to_owned(),
            Self::Function(_, FunctionDecl { signature, .. }) => {
                let result = signature.result.map_or("void".to_owned(), |shape| shape.to_string());
                let params: Vec<_> = signature.params.iter().map(ToString::to_string).collect();
                format!("a function {}", quoted(&format!("{result} ({})", params.join(", "))))
            }
            Self::Variable(_, variable) => {
                format!("a {} variable of {}", variable.space, counted(variable.size as usize, "byte"))
            }
        }
    }

    fn is_kernel(self) -> bool {
        matches!(self, Self::Function(_, FunctionDecl { kernel: Some(_), .. }))
    }

    /// This import, leading to `definition`.
    fn bound_to(self, definition: Self) -> Option<Self> {
        match (self, definition) {
            (Self::Function(_, import), Self::Function(id, function)) => (function.kernel.is_none()
                && import.kernel.is_none()
                && import.signature == function.signature)
                .then_some(Self::Function(id, import)),
            // LLVM gives an array of unknown length a size of zero.
            (Self::Variable(_, import), Self::Variable(id, variable)) => (import.space == variable.space
                && [0, variable.size].contains(&import.size))
            .then_some(Self::Variable(id, import)),
            _ => None,
        }
    }
}

struct Declared<'a> {
    target: Target<'a>,
    /// For an import that no file defines: whether anything refers to it. The number in its target
    /// is then meaningless, and a reference keeps the module from being given out.
    missed: Option<AtomicBool>,
}

pub(crate) struct FileSymbols<'a> {
    pub outline: &'a Outline<'a>,
    /// The number of variables that all files together define at module scope.
    pub module_scope_variables: usize,
    by_name: FxHashMap<&'a str, Declared<'a>>,
    /// The names that this file exports in vain, because an earlier file does too.
    overridden: FxHashSet<&'a str>,
}

/// Numbers the definitions of all files in order, and binds the imports to them.
pub(crate) fn resolve<'a>(
    outlines: &'a [Outline<'a>],
    duplicates: Duplicates,
    report: &mut Report,
) -> Vec<FileSymbols<'a>> {
    check_versions(outlines, report);
    let mut functions = 0;
    let mut variables = 0;
    let mut exports = FxHashMap::<&str, Target>::default();
    let mut files = Vec::new();
    for outline in outlines {
        let mut by_name = FxHashMap::<&str, Declared>::default();
        let mut overridden = FxHashSet::default();
        let own_functions = outline.functions.iter().map(|function| Target::Function(Func::new(0), function));
        let own_variables =
            outline.variables.iter().map(|variable| Target::Variable(Global::new(0), variable));
        for mut target in own_functions.chain(own_variables) {
            let Name { text, span } = target.name();
            let twice = |earlier: Target| redeclared(outline.source.text(*span), earlier.name().span, *span);
            let is_export = target.visibility() == Visibility::Export;
            let first = exports.get(text.as_ref()).copied().filter(|_| is_export);
            if let Some(earlier) = by_name.get(text.as_ref()) {
                report.push(twice(earlier.target));
                continue;
            } else if let Some(first) = first {
                overridden.insert(text.as_ref());
                if duplicates == Duplicates::Refuse {
                    report.push(twice(first).with_help("`--allow-multiple-definition` keeps the first"));
                } else if !(target.is_kernel() && first.is_kernel()) {
                    target = bind(target, first, report);
                }
            } else if target.visibility() != Visibility::Import {
                match &mut target {
                    Target::Function(id, _) => *id = Func::new(next(&mut functions)),
                    Target::Variable(id, _) => *id = Global::new(next(&mut variables)),
                }
                if is_export {
                    exports.insert(text, target);
                }
            }
            by_name.insert(text, Declared { target, missed: None });
        }
        files.push(FileSymbols { outline, module_scope_variables: 0, by_name, overridden });
    }

    for file in &mut files {
        file.module_scope_variables = variables;
        for import in file.by_name.values_mut() {
            match exports.get(import.target.name().text.as_ref()) {
                _ if import.target.visibility() != Visibility::Import => {}
                None => import.missed = Some(AtomicBool::new(false)),
                Some(&definition) => import.target = bind(import.target, definition, report),
            }
        }
    }
    check_host_names(&files, report);
    files
}

fn next(count: &mut usize) -> usize {
    std::mem::replace(count, *count + 1)
}

/// Makes an import or an overridden definition lead to `definition`, or reports how the two differ.
fn bind<'a>(declared: Target<'a>, definition: Target<'a>, report: &mut Report) -> Target<'a> {
    if let Some(bound) = declared.bound_to(definition) {
        return bound;
    }
    let Name { text, span } = declared.name();
    let (message, verb) = match declared.visibility() {
        Visibility::Import => {
            (format!("the import of {} does not match its definition", at(text)), "imported")
        }
        _ => (format!("this definition of {} does not match the first", at(text)), "defined again"),
    };
    report.push(
        Diagnostic::error(*span, message)
            .with_label(*span, format!("{verb} as {}", declared.description()))
            .with_label(definition.name().span, format!("defined as {}", definition.description())),
    );
    declared
}

fn at(name: &str) -> String {
    quoted(&format!("@{name}"))
}

fn check_versions(outlines: &[Outline], report: &mut Report) {
    let mut versions = outlines.iter().filter_map(|outline| outline.major_version);
    if let Some((first, first_span)) = versions.next()
        && let Some((other, span)) = versions.find(|&(other, _)| other != first)
    {
        let error = Diagnostic::error(span, format!("major version {other} cannot be linked with {first}"));
        report.push(error.with_label(first_span, "the other file's version"));
    }
}

fn check_host_names(files: &[FileSymbols], report: &mut Report) {
    let mut taken = FxHashMap::default();
    let variables = files.iter().flat_map(|file| {
        file.outline.variables.iter().filter(|variable| !file.is_overridden(&variable.name))
    });
    let defined = variables.filter(|variable| variable.visibility != Visibility::Import);
    for name in defined.filter_map(|variable| variable.host_name.as_ref()) {
        if let Some(earlier) = taken.insert(&name.text, name.span) {
            report.push(redeclared(&name.text, earlier, name.span));
        }
    }
}

impl<'a> FileSymbols<'a> {
    /// Whether this file's definition of `name` stays out of the module.
    pub fn is_overridden(&self, name: &Name) -> bool {
        self.overridden.contains(name.text.as_ref())
    }

    /// The function or variable that a reference to `name` at `span` means. An error may suggest
    /// one of the `locals` instead.
    pub fn refer<'n>(
        &self,
        name: &str,
        span: Span,
        locals: impl Iterator<Item = &'n str>,
    ) -> Fallible<Target<'a>> {
        let Some(Declared { target, missed }) = self.by_name.get(name) else {
            let written = self.outline.source.text(span);
            if self.outline.damaged.contains(written) {
                return Err(Failure::CONSEQUENCE);
            }
            let known = locals
                .map(|local| format!("@{local}"))
                .chain(self.by_name.keys().map(|name| format!("@{name}")));
            return Err(Diagnostic::error(span, format!("{} is not declared", quoted(written)))
                .suggest(written, known)
                .into());
        };
        if let Some(missed) = missed {
            missed.store(true, Ordering::Relaxed);
        }
        match target {
            Target::Function(_, FunctionDecl { kernel: Some(_), .. }) => {
                fail(span, format!("{} is a kernel, which only the host can call or refer to", at(name)))
            }
            _ => Ok(*target),
        }
    }

    /// The IR's form of a global or const variable that this file defines.
    pub fn define(&self, declaration: &VariableDecl, report: &mut Report) -> GlobalVariable {
        let datum = |piece: &Piece| match piece {
            Piece::Known(datum) => Some(datum.clone()),
            Piece::Address(name, offset) => {
                let symbol = match report.take(self.refer(&name.text, name.span, std::iter::empty()))? {
                    Target::Function(id, _) => Symbol::Function(id),
                    Target::Variable(id, _) => Symbol::Global(id),
                };
                Some(Datum::Address(symbol, *offset))
            }
        };
        let text = |name: &Name| name.text.to_string();
        GlobalVariable {
            variable: declaration.variable(),
            space: declaration.space,
            linkage: declaration.visibility.linkage(),
            initializer: declaration
                .initializer
                .as_ref()
                .and_then(|pieces| pieces.iter().map(datum).collect()),
            section: declaration.section.as_ref().map(text),
            host_name: declaration.host_name.as_ref().map(text),
        }
    }

    /// Reports the imports that are used but that none of `files` exports. Tells whether there are any.
    pub fn report_missing(&self, files: &[Self], purpose: Purpose, report: &mut Report) -> bool {
        let is_missed =
            |declared: &&Declared| declared.missed.as_ref().is_some_and(|used| used.load(Ordering::Relaxed));
        let mut missing: Vec<_> =
            self.by_name.values().filter(is_missed).map(|import| import.target.name()).collect();
        missing.sort_by_key(|name| name.span.start);
        for Name { text, span } in missing.iter().take(limits::ERRORS + 1) {
            let message = format!("{} is imported, but no file exports it", at(text));
            let diagnostic = match purpose {
                Purpose::Build | Purpose::Run => Diagnostic::error(*span, message),
                Purpose::Check => Diagnostic::warning(*span, message),
            };
            let namesakes = files.iter().filter_map(|file| file.by_name.get(text.as_ref()));
            report.push(
                match namesakes
                    .map(|found| found.target)
                    .find(|found| found.visibility() == Visibility::Internal)
                {
                    Some(internal) => {
                        diagnostic.with_label(internal.name().span, "this definition lacks `.export`")
                    }
                    None => diagnostic.with_help("give all the files of the program together"),
                },
            );
        }
        !missing.is_empty()
    }
}

impl Visibility {
    pub(crate) fn linkage(self) -> Linkage {
        if self == Self::Export { Linkage::Export } else { Linkage::Internal }
    }
}

impl VariableDecl<'_> {
    pub(crate) fn variable(&self) -> Variable {
        Variable {
            name: self.name.text.to_string(),
            size: self.size,
            align: self.align,
            padding: 0,
            loc: self.name.span.start,
        }
    }
}
