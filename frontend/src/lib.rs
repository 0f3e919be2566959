//! The PISA parser, checker and linker of pisac.
//!
//! [`load`] takes source files to one module in SSA form:
//!
//! 1. `syntax` outlines each file, and `link` binds the imports of all to their definitions.
//! 2. Each body, in parallel with the others, is parsed by `syntax`, checked against `table` by
//!    `check`, turned into IR by `lower`, and completed by `ssa`.
//! 3. `link` gathers the functions, and checks the [`limits`] that span them. `widened` pads the
//!    variables that a load may overrun.

mod annotations;
mod check;
pub mod limits;
mod link;
mod lower;
mod report;
mod shape;
mod ssa;
mod syntax;
mod table;
mod unwritten;
mod widened;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use pisac_ir::{Diagnostic, Func, Function, Loc, Module, SourceMap, Working};
use rayon::prelude::*;

pub use annotations::{Annotations, Reading, UnwrittenRegister, Watch, WatchedOperand};
pub use link::Define;
pub use shape::{DataType, Shape};
pub use table::{Form, Kind, Operand, Role, forms, instruction_reference};

use link::{FileSymbols, Statics};
use report::Report;
use syntax::{FunctionDecl, Source, Visibility};
use table::Mnemonics;

/// What the module is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Only the diagnostics matter, and the files may be part of a larger program.
    Check,
    /// The files are a whole program, to compile.
    Build,
    /// The files are a whole program, to interpret. It gets [`Annotations`].
    Run,
}

/// What to do when several files export one name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Duplicates {
    #[default]
    Refuse,
    /// The later definitions are checked, and then stand for the first.
    KeepFirst,
}

/// How to load a program.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub purpose: Purpose,
    pub duplicates: Duplicates,
    /// Of several for one name, the last counts.
    pub defines: &'a [Define],
    /// For [`Purpose::Run`], whether the instruction at a place gets a [`Watch`].
    pub is_watched: &'a (dyn Fn(Loc) -> bool + Sync),
}

impl Request<'_> {
    pub fn new(purpose: Purpose) -> Self {
        Self { purpose, duplicates: Duplicates::Refuse, defines: &[], is_watched: &|_| false }
    }
}

/// A linked program.
#[derive(Clone, Debug, Default)]
pub struct Loaded {
    pub module: Module,
    /// Empty unless the purpose is [`Purpose::Run`].
    pub annotations: SecondaryMap<Func, Annotations>,
}

/// Checks and links the files, and gives the diagnostics in source order.
///
/// There is a module unless one of them is an error. It is empty if [`Purpose::Check`] let a missing
/// import pass.
pub fn load(sources: &SourceMap, purpose: Purpose) -> (Option<Module>, Vec<Diagnostic>) {
    let (loaded, diagnostics) = load_with(sources, Request::new(purpose));
    (loaded.map(|loaded| loaded.module), diagnostics)
}

/// Like [`load`], with all the choices.
pub fn load_with(sources: &SourceMap, request: Request) -> (Option<Loaded>, Vec<Diagnostic>) {
    let mut report = Report::default();
    let outlines: Vec<_> =
        sources.files().iter().map(|file| syntax::outline(Source::new(file), &mut report)).collect();
    let files = link::resolve(&outlines, request.duplicates, &mut report);

    let mut module = Module::default();
    for file in &files {
        let defined =
            file.outline.variables.iter().filter(|variable| variable.visibility != Visibility::Import);
        for variable in defined {
            let global = file.define(variable, &mut report);
            if !file.is_overridden(&variable.name) {
                module.globals.push(global);
            }
        }
    }
    let annotations = add_functions(&mut module, &files, request, &mut report);
    if !report.has_errors() {
        link::apply_defines(&mut module, request.defines, &mut report);
    }

    let missing =
        files.iter().filter(|file| file.report_missing(&files, request.purpose, &mut report)).count();
    if missing > 0 {
        module = Module::default();
    }
    if !report.has_errors() {
        link::check_resources(&module, &mut report);
        link::rename_collisions(&mut module);
    }
    ((!report.has_errors()).then_some(Loaded { module, annotations }), report.finish())
}

fn add_functions(
    module: &mut Module,
    files: &[FileSymbols],
    request: Request,
    report: &mut Report,
) -> SecondaryMap<Func, Annotations> {
    let bodies =
        files.iter().flat_map(|file| file.outline.functions.iter().map(move |function| (file, function)));
    let bodies: Vec<_> = bodies.filter(|(_, function)| function.body.is_some()).collect();
    // Each job takes a run of bodies in order. Once it alone has too many errors, the rest of its
    // run could never be reported, so giving up there does not make the outcome depend on timing.
    let job = || (Mnemonics::default(), 0);
    let results = bodies.par_iter().map_init(job, |(mnemonics, errors), &(file, function)| {
        let _working = Working::start();
        let mut report = Report::default();
        let translated =
            (*errors <= limits::ERRORS).then(|| translate(file, function, mnemonics, request, &mut report));
        *errors += report.error_count();
        (translated.flatten().filter(|_| !file.is_overridden(&function.name)), report)
    });
    let module_scope = module.globals.len();
    module.functions.reserve_exact(bodies.len());
    let mut reaches = PrimaryMap::with_capacity(bodies.len());
    let mut annotations = SecondaryMap::new();
    for (translated, own_report) in results.collect::<Vec<_>>() {
        report.absorb(own_report);
        if let Some((function, mut statics, annotated)) = translated {
            if let Some(annotated) = annotated {
                annotations[module.functions.next_key()] = *annotated;
            }
            reaches.push(std::mem::take(&mut statics.reaches));
            link::append(module, module_scope, function, statics);
        }
    }
    widened::pad_variables(module, &reaches);
    annotations
}

fn translate<'a>(
    file: &'a FileSymbols<'a>,
    function: &'a FunctionDecl<'a>,
    mnemonics: &mut Mnemonics<'a>,
    request: Request,
    report: &mut Report,
) -> Option<(Function, Statics, Option<Box<Annotations>>)> {
    let source = file.outline.source;
    let body = syntax::body(source, function.body?, report)?;
    let mut checked = check::check(file, function, &body, mnemonics, report);
    if report.has_errors() {
        return None;
    }
    // Only annotations need the syntax from here on.
    let body = (request.purpose != Purpose::Build).then_some(body);
    let annotate = body.as_ref().map(|body| lower::Annotate { body, is_watched: request.is_watched });
    let (lowered, mut annotations) =
        report.take(lower::lower(source, function, &mut checked, mnemonics, annotate))?;
    if let Some(annotations) = annotations.take_if(|_| request.purpose == Purpose::Check) {
        unwritten::warn(&lowered, &annotations, report);
    }
    Some((lowered, checked.statics, annotations.map(Box::new)))
}
