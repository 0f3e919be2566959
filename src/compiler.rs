//! The pipeline, from sources to a compiled program.

use std::collections::HashSet;
use std::sync::Arc;

use pisac_backend::host::{HostType, TypedKernel, typed_kernels};
use pisac_backend::{KernelReport, Options, Program};
use pisac_frontend::{Loaded, Purpose};
use pisac_ir::passes::Trace;
use pisac_ir::source::Inlining;
use pisac_ir::{KernelParam, Module, passes, verify};

use crate::bug::contained;
use crate::outline::Outline;
use crate::{Diagnostic, Error, Report, Sources, Target, assembly};

/// How hard the compiler tries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptLevel {
    /// Code that follows the source closely.
    O0,
    /// The best code.
    #[default]
    O2,
}

/// Who can call the functions that an AArch64 object exports, once it is part of a shared library.
/// AMD's code objects are not affected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Visibility {
    /// The library exports them, and its own calls always reach its own kernels.
    #[default]
    Protected,
    /// Only the library itself can call them.
    Hidden,
    /// ELF's default: the library exports them, and its own calls reach the first definition that the
    /// loader finds, which may be another library's.
    Default,
}

/// A target and the settings for compiling to it.
#[derive(Clone, Debug)]
pub struct Compiler {
    pub(crate) target: Target,
    pub(crate) other_targets: Vec<Target>,
    pub(crate) options: Options,
    signatures: Vec<String>,
    warnings_are_errors: bool,
    pub(crate) allows_multiple_definition: bool,
    pub(crate) defines: Vec<(String, String)>,
    pub(crate) view: View,
}

/// What the outputs that people read are limited to.
#[derive(Clone, Debug, Default)]
pub struct View {
    /// With none, all are shown.
    pub kernels: Vec<String>,
    /// Whether assembly has only the kernels and what they call, even if all are shown.
    pub omits_launchers: bool,
}

impl Compiler {
    /// A compiler with the default settings.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            other_targets: Vec::new(),
            options: Options::default(),
            signatures: Vec::new(),
            warnings_are_errors: false,
            allows_multiple_definition: false,
            defines: Vec::new(),
            view: View::default(),
        }
    }

    /// Puts code for one more AArch64 processor in the same object. The functions that it exports then run
    /// the best version that the processor has, and every variable exists once.
    pub fn add_target(&mut self, target: Target) -> &mut Self {
        if target != self.target && !self.other_targets.contains(&target) {
            self.other_targets.push(target);
        }
        self
    }

    /// The default is [`OptLevel::O2`].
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

    /// The default is [`Visibility::Protected`].
    pub fn visibility(&mut self, visibility: Visibility) -> &mut Self {
        self.options.visibility = match visibility {
            Visibility::Protected => pisac_backend::Visibility::Protected,
            Visibility::Hidden => pisac_backend::Visibility::Hidden,
            Visibility::Default => pisac_backend::Visibility::Default,
        };
        self
    }

    /// Applies [`Sources::allow_multiple_definition`] to whatever is compiled.
    pub fn allow_multiple_definition(&mut self, allowed: bool) -> &mut Self {
        self.allows_multiple_definition = allowed;
        self
    }

    /// Applies [`Sources::define`] to whatever is compiled. The optimiser folds the value into the code.
    pub fn define(&mut self, name: impl Into<String>, value: impl Into<String>) -> &mut Self {
        self.defines.push((name.into(), value.into()));
        self
    }

    /// Gives types to a kernel's parameters in the header and the bindings, as in
    /// `"saxpy(u32, f32, *const f32, *mut f32)"`.
    pub fn signature(&mut self, signature: impl Into<String>) -> &mut Self {
        self.signatures.push(signature.into());
        self
    }

    /// On AMD, sets the private memory that each work-item has for recursive calls, in place of about
    /// 16 KiB. On AArch64 each launch chooses its stack.
    pub fn recursion_stack(&mut self, bytes: u32) -> &mut Self {
        self.options.recursion_stack = Some(bytes);
        self
    }

    /// Adds DWARF: line tables, and the functions and inlined calls that each address lies in.
    pub fn line_tables(&mut self, wanted: bool) -> &mut Self {
        self.options.line_tables = wanted;
        self
    }

    /// Makes any warning fail the compilation.
    pub fn warnings_are_errors(&mut self, wanted: bool) -> &mut Self {
        self.warnings_are_errors = wanted;
        self
    }

    /// Links and compiles the sources. Functions compile in parallel on `rayon`'s current pool, and
    /// the result does not depend on the number of threads.
    pub fn compile(&self, sources: &Sources) -> Result<Compiled, Error> {
        contained(|| {
            self.target.check_alongside(&self.other_targets).map_err(Error::unplaced)?;
            let mut options = Options { trace: self.fresh_trace(), ..self.options.clone() };
            for signature in &self.signatures {
                options.signatures.push(signature.parse().map_err(Error::unplaced)?);
            }
            let (mut module, warnings) = self.loaded(sources, &options.trace)?;
            self.check_view(&module)?;
            let outline = if options.explains { Outline::of(&module) } else { Outline::default() };
            module.inlining = options.line_tables.then(Inlining::default);
            self.optimize(&mut module, &options.trace);
            let mut sources = sources.clone();
            if let Some(inlining) = module.inlining.take() {
                Arc::make_mut(&mut sources.map).inlining = inlining;
            }
            let kernels =
                typed_kernels(&module, &options.signatures).map_err(|fault| sources.error(&fault))?;
            let interfaces = kernels.into_iter().map(Interface::of).collect();
            let program = self
                .target
                .generate(&self.other_targets, module, &options)
                .map_err(|fault| sources.error(&fault))?;
            Ok(Compiled {
                target: self.target,
                program,
                interfaces,
                warnings,
                sources,
                outline,
                compiler: self.clone(),
                trace: options.trace,
            })
        })
    }

    pub(crate) fn fresh_trace(&self) -> Trace {
        let mut trace = self.options.trace.fresh();
        trace.verifies = self.options.verify;
        trace
    }

    fn check_view(&self, module: &Module) -> Result<(), Error> {
        let names = || module.kernels().map(|(_, function, _)| function.name.as_str());
        let Some(unknown) = self.view.kernels.iter().find(|wanted| names().all(|name| name != *wanted))
        else {
            return Ok(());
        };
        let known = names().collect::<Vec<_>>().join(", ");
        Err(Error::unplaced(assembly::printable(&format!(
            "there is no kernel `{unknown}`; these are: {known}"
        ))))
    }

    pub(crate) fn loaded(
        &self,
        sources: &Sources,
        trace: &Trace,
    ) -> Result<(Module, Vec<Diagnostic>), Error> {
        let mut sources = sources.clone();
        if self.allows_multiple_definition {
            sources.allow_multiple_definition(true);
        }
        for (name, value) in &self.defines {
            sources.define(name, value);
        }
        let (Loaded { mut module, .. }, warnings) = trace.time("parse", || sources.load(Purpose::Build))?;
        if self.warnings_are_errors {
            Error::deny(&warnings)?;
        }
        if trace.verifies {
            verify::module(&module).map_err(|violation| Error::internal(violation.to_string()))?;
        }
        for func in module.functions.values_mut() {
            trace.stage("parse", func, passes::zero_unwritten);
        }
        Ok((module, warnings))
    }

    pub(crate) fn optimize(&self, module: &mut Module, trace: &Trace) {
        if self.options.opt_level == pisac_backend::OptLevel::O2 {
            passes::optimize(module, self.target.tuning(), trace);
        }
    }
}

/// How the host calls a kernel.
pub(crate) struct Interface {
    pub name: String,
    pub params: Vec<(KernelParam, HostType)>,
}

impl Interface {
    fn of(TypedKernel { function, kernel, types }: TypedKernel) -> Self {
        Self { name: function.name.clone(), params: kernel.params.iter().cloned().zip(types).collect() }
    }
}

/// A compiled program, which can be had in several forms.
pub struct Compiled {
    pub(crate) target: Target,
    pub(crate) program: Box<dyn Program>,
    pub(crate) interfaces: Vec<Interface>,
    warnings: Vec<Diagnostic>,
    pub(crate) sources: Sources,
    pub(crate) trace: Trace,
    /// Empty unless the compiler was told to explain.
    pub(crate) outline: Outline,
    pub(crate) compiler: Compiler,
}

impl Compiled {
    /// In source order.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// An ELF object to link for AArch64, or a code object to load for AMD.
    pub fn object(&self) -> Result<Vec<u8>, Error> {
        self.output("write-object", || self.program.object(&self.sources.map))
    }

    /// The same code as text, for people and for `llvm-mc`.
    pub fn assembly(&self) -> Result<String, Error> {
        self.assembly_in(assembly::Style::Plain)
    }

    /// A header for C and C++.
    pub fn header(&self) -> Result<String, Error> {
        self.output("write-header", || self.program.header(&self.sources.map))
    }

    /// What each kernel uses, and what makes it slow. This compiles the program once more, since finding the
    /// causes would slow down every other compilation.
    pub fn report(&self) -> Result<Report, Error> {
        self.explained(|compiled| compiled.output("write-report", || Ok(Report::new(compiled))))
    }

    /// Calls `read` with the same program, and its explanations.
    pub(crate) fn explained<T>(&self, read: impl FnOnce(&Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.compiler.options.explains {
            return read(self);
        }
        let mut compiler = self.compiler.clone();
        compiler.options.explains = true;
        read(&compiler.compile(&self.sources)?)
    }

    pub(crate) fn shown_kernels(&self) -> Vec<KernelReport> {
        let wanted = &self.compiler.view.kernels;
        let mut kernels = self.program.reports();
        kernels.retain(|kernel| wanted.is_empty() || wanted.contains(&kernel.name));
        kernels
    }

    pub(crate) fn assembly_in(&self, style: assembly::Style) -> Result<String, Error> {
        self.output("write-assembly", || Ok(self.listing(style)))
    }

    fn listing(&self, style: assembly::Style) -> String {
        let sources = &self.sources.map;
        let View { kernels, omits_launchers } = &self.compiler.view;
        let symbols = || self.shown_kernels().into_iter().flat_map(|kernel| kernel.symbols).collect();
        let only: Option<HashSet<String>> = (*omits_launchers || !kernels.is_empty()).then(symbols);
        let (listing, routines) = (self.program.listing(sources), self.program.routines());
        let marker = listing.comment_marker;
        assembly::render(&assembly::rows(listing, &routines, only.as_ref(), sources), marker, sources, style)
    }

    pub(crate) fn output<T>(
        &self,
        step: &'static str,
        make: impl FnOnce() -> Result<T, pisac_ir::Diagnostic>,
    ) -> Result<T, Error> {
        contained(|| {
            // Writing changes no code, so what there is to see after it is the finished program.
            if self.trace.dumps_after.iter().any(|wanted| wanted == step) {
                let text = self.listing(assembly::Style::Plain);
                self.trace.record().dumps.push(passes::Dump { stage: step, function: String::new(), text });
            }
            self.trace.time(step, make).map_err(|fault| self.sources.error(&fault))
        })
    }
}

impl std::fmt::Debug for Compiled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Compiled").field("target", &self.target).finish_non_exhaustive()
    }
}
