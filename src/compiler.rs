//! The pipeline, from sources to a compiled program.

use std::sync::OnceLock;

use pisac_backend::{Options, Program};
use pisac_frontend::Purpose;
use pisac_ir::{Loc, Module, passes, verify};

use crate::{Diagnostic, Error, Sources, Target};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptLevel {
    /// Code that follows the source closely.
    O0,
    #[default]
    O2,
}

/// A target and the settings for compiling to it.
#[derive(Clone, Debug)]
pub struct Compiler {
    target: Target,
    pub(crate) options: Options,
}

impl Compiler {
    pub fn new(target: Target) -> Self {
        Self { target, options: Options::default() }
    }

    pub fn opt_level(&mut self, level: OptLevel) -> &mut Self {
        self.options.opt_level = match level {
            OptLevel::O0 => pisac_backend::OptLevel::O0,
            OptLevel::O2 => pisac_backend::OptLevel::O2,
        };
        self
    }

    /// Puts `prefix` before the name of every exported symbol.
    pub fn symbol_prefix(&mut self, prefix: impl Into<String>) -> &mut Self {
        self.options.symbol_prefix = prefix.into();
        self
    }

    /// Adds DWARF line tables.
    pub fn line_tables(&mut self, wanted: bool) -> &mut Self {
        self.options.line_tables = wanted;
        self
    }

    pub fn compile(&self, sources: &Sources) -> Result<Compiled, Error> {
        let (module, warnings) = self.optimized(sources)?;
        let program = self.target.generate(module, &self.options).map_err(|fault| sources.error(&fault))?;
        Ok(Compiled { program, warnings, sources: sources.clone() })
    }

    /// The module as a back end receives it.
    pub(crate) fn optimized(&self, sources: &Sources) -> Result<(Module, Vec<Diagnostic>), Error> {
        let (mut module, warnings) = sources.load(Purpose::Build)?;
        let fault = OnceLock::new();
        let note = |stage: &str, verdict: Result<(), verify::Violation>| {
            verdict.unwrap_or_else(|violation| _ = fault.set(format!("bad IR after {stage}: {violation}")));
        };
        let Options { verify, opt_level, .. } = self.options;
        if verify {
            note("the front end", verify::module(&module));
        }
        if opt_level == pisac_backend::OptLevel::O2 && fault.get().is_none() {
            passes::optimize(&mut module, self.target.tuning(), &|pass, func| {
                if verify {
                    note(pass, verify::function(func));
                }
            });
        }
        if let Some(fault) = fault.get() {
            return Err(
                sources.error(&pisac_ir::Diagnostic::error(Loc::NONE, format!("internal error: {fault}")))
            );
        }
        Ok((module, warnings))
    }
}

/// A compiled program, which can be had in several forms.
pub struct Compiled {
    program: Box<dyn Program>,
    warnings: Vec<Diagnostic>,
    sources: Sources,
}

impl Compiled {
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// An ELF object to link for AArch64, or a code object to load for AMD.
    pub fn object(&self) -> Result<Vec<u8>, Error> {
        self.program.object(&self.sources.map).map_err(|fault| self.sources.error(&fault))
    }

    /// The same code as text, for people and for `llvm-mc`.
    pub fn assembly(&self) -> String {
        crate::assembly::render(&self.program.listing(&self.sources.map), &self.sources.map)
    }

    /// A header for C and C++.
    pub fn header(&self) -> Result<String, Error> {
        self.program.header(&self.sources.map).map_err(|fault| self.sources.error(&fault))
    }
}
