//! The PISA parser, checker and linker of pisac.
//!
//! [`load`] takes source files to one module in SSA form:
//!
//! 1. `syntax` outlines each file, and `link` binds the imports of all to their definitions.
//! 2. Each body, in parallel with the others, is parsed by `syntax`, checked against `table` by
//!    `check`, turned into IR by `lower`, and completed by `ssa`.
//! 3. `link` gathers the functions, and checks the [`limits`] that span them. `widened` pads the
//!    variables that a load may overrun.

mod check;
pub mod limits;
mod link;
mod lower;
mod report;
mod shape;
mod ssa;
mod syntax;
mod table;
mod widened;

use cranelift_entity::PrimaryMap;
use pisac_ir::{Diagnostic, Function, Module, SourceMap, Working};
use rayon::prelude::*;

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
    /// The files are a whole program, to compile or run.
    Build,
}

/// What to do when several files export one name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Duplicates {
    #[default]
    Refuse,
    /// The later definitions are checked, and then stand for the first.
    KeepFirst,
}

/// Checks and links the files, and gives the diagnostics in source order.
///
/// There is a module unless one of them is an error. It is empty if [`Purpose::Check`] let a missing
/// import pass.
pub fn load(sources: &SourceMap, purpose: Purpose) -> (Option<Module>, Vec<Diagnostic>) {
    load_with(sources, purpose, Duplicates::Refuse)
}

/// Like [`load`], with a choice about names that several files export.
pub fn load_with(
    sources: &SourceMap,
    purpose: Purpose,
    duplicates: Duplicates,
) -> (Option<Module>, Vec<Diagnostic>) {
    let mut report = Report::default();
    let outlines: Vec<_> =
        sources.files().iter().map(|file| syntax::outline(Source::new(file), &mut report)).collect();
    let files = link::resolve(&outlines, duplicates, &mut report);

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
    add_functions(&mut module, &files, &mut report);

    let missing = files.iter().filter(|file| file.report_missing(&files, purpose, &mut report)).count();
    if missing > 0 {
        module = Module::default();
    }
    if !report.has_errors() {
        link::check_resources(&module, &mut report);
        link::rename_collisions(&mut module);
    }
    ((!report.has_errors()).then_some(module), report.finish())
}

fn add_functions(module: &mut Module, files: &[FileSymbols], report: &mut Report) {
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
            (*errors <= limits::ERRORS).then(|| translate(file, function, mnemonics, &mut report));
        *errors += report.error_count();
        (translated.flatten().filter(|_| !file.is_overridden(&function.name)), report)
    });
    let module_scope = module.globals.len();
    module.functions.reserve_exact(bodies.len());
    let mut reaches = PrimaryMap::with_capacity(bodies.len());
    for (translated, own_report) in results.collect::<Vec<_>>() {
        report.absorb(own_report);
        if let Some((function, mut statics)) = translated {
            reaches.push(std::mem::take(&mut statics.reaches));
            link::append(module, module_scope, function, statics);
        }
    }
    widened::pad_variables(module, &reaches);
}

fn translate<'a>(
    file: &'a FileSymbols<'a>,
    function: &'a FunctionDecl<'a>,
    mnemonics: &mut Mnemonics<'a>,
    report: &mut Report,
) -> Option<(Function, Statics)> {
    let source = file.outline.source;
    let mut checked =
        check::check(file, function, &syntax::body(source, function.body?, report)?, mnemonics, report);
    if report.has_errors() {
        return None;
    }
    let lowered = report.take(lower::lower(source, function, &mut checked, mnemonics))?;
    Some((lowered, checked.statics))
}
