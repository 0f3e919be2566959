//! Compiling kernels from a Cargo build script.

mod archive;
mod bindings;
mod cargo_target;
mod interpret;

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::{Compiled, Compiler, Diagnostic, Error, OptLevel, Severity, Sources, Target, Visibility, files};

/// Compiles kernels in `build.rs`, in the manner of the `cc` crate.
///
/// ```no_run
/// pisac::Build::new()
///     .file("src/saxpy.pisa")
///     .signature("saxpy(u32, f32, *const f32, *mut f32)")
///     .compile("kernels");
/// ```
///
/// The crate then has its bindings with `include!(concat!(env!("OUT_DIR"), "/kernels.rs"));`.
#[derive(Clone, Debug)]
pub struct Build {
    files: Vec<PathBuf>,
    targets: Vec<String>,
    settings: Compiler,
    wants_interpreter: bool,
}

impl Default for Build {
    fn default() -> Self {
        Self::new()
    }
}

impl Build {
    /// A build with no files.
    pub fn new() -> Self {
        Self {
            files: Vec::new(),
            targets: Vec::new(),
            settings: Compiler::new(Target::DEFAULT),
            wants_interpreter: false,
        }
    }

    /// Adds a PISA module. All are linked into one program.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.files.push(path.as_ref().into());
        self
    }

    /// Adds several modules.
    pub fn files(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> &mut Self {
        paths.into_iter().fold(self, Self::file)
    }

    /// Adds a processor: any number of AMD ones, and any number for AArch64, of which each launch runs
    /// the best that the processor has.
    ///
    /// With none, it is the one that Cargo's `target-cpu` or target features name, or else `sve2`. Where
    /// Cargo's target is not AArch64 Linux or Android, nothing is linked and the launchers for AArch64
    /// return an error.
    pub fn target(&mut self, processor: impl Into<String>) -> &mut Self {
        self.targets.push(processor.into());
        self
    }

    /// See [`Compiler::signature`].
    pub fn signature(&mut self, signature: impl Into<String>) -> &mut Self {
        self.settings.signature(signature);
        self
    }

    /// See [`Sources::define`].
    pub fn define(&mut self, name: impl Into<String>, value: impl Into<String>) -> &mut Self {
        self.settings.define(name, value);
        self
    }

    /// Also writes `NAME.interpret.rs`, which has a safe function `KERNEL::interpret` for each kernel. That
    /// takes the arguments, with slices for pointers, and gives an [`Interpreter`](crate::Interpreter)
    /// whose warnings are errors.
    ///
    /// Code that includes the file needs this crate as a dependency, or for tests as a dev-dependency.
    pub fn interpreter(&mut self, wanted: bool) -> &mut Self {
        self.wants_interpreter = wanted;
        self
    }

    /// The default is [`OptLevel::O2`], in every Cargo profile.
    pub fn opt_level(&mut self, level: OptLevel) -> &mut Self {
        self.settings.opt_level(level);
        self
    }

    /// See [`Compiler::symbol_prefix`].
    pub fn symbol_prefix(&mut self, prefix: impl Into<String>) -> &mut Self {
        self.settings.symbol_prefix(prefix);
        self
    }

    /// See [`Compiler::visibility`].
    pub fn visibility(&mut self, visibility: Visibility) -> &mut Self {
        self.settings.visibility(visibility);
        self
    }

    /// See [`Sources::allow_multiple_definition`].
    pub fn allow_multiple_definition(&mut self, allowed: bool) -> &mut Self {
        self.settings.allow_multiple_definition(allowed);
        self
    }

    /// See [`Compiler::recursion_stack`].
    pub fn recursion_stack(&mut self, bytes: u32) -> &mut Self {
        self.settings.recursion_stack(bytes);
        self
    }

    /// See [`Compiler::line_tables`].
    pub fn line_tables(&mut self, wanted: bool) -> &mut Self {
        self.settings.line_tables(wanted);
        self
    }

    /// See [`Compiler::warnings_are_errors`].
    pub fn warnings_are_errors(&mut self, wanted: bool) -> &mut Self {
        self.settings.warnings_are_errors(wanted);
        self
    }

    /// Like [`Self::try_compile`], but shows any errors as Cargo's own, which fails the build once
    /// the script ends.
    pub fn compile(&self, name: &str) {
        if let Err(error) = self.try_compile(name) {
            error.diagnostics().iter().for_each(show);
        }
    }

    /// Writes `NAME.rs` and the objects to `OUT_DIR`, and tells Cargo what to link, when to run
    /// again, and of any warnings.
    pub fn try_compile(&self, name: &str) -> Result<(), Error> {
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
            return Err(Error::unplaced(format!(
                "`{name}` cannot name a library: use letters, digits, `_` and `-`"
            )));
        }
        let folder = env::var_os("OUT_DIR").map(PathBuf::from);
        let folder =
            folder.ok_or_else(|| Error::unplaced("`OUT_DIR` is not set: `Build` works in a build script"))?;
        let programs = self.compile_for_each_target(name)?;
        programs[0].warnings().iter().for_each(show);

        let (gpus, cpus): (Vec<&Compiled>, Vec<&Compiled>) =
            programs.iter().partition(|one| one.target.is_gpu());
        let mut outputs = Vec::new();
        let mut embedded = Vec::new();
        for gpu in &gpus {
            let file = format!("{name}-{}.hsaco", gpu.target).replace(':', "_");
            outputs.push((folder.join(&file), gpu.object()?));
            embedded.push((gpu.target, file));
        }
        let mut text = String::new();
        if let Some(cpu) = cpus.first() {
            text = bindings::of(cpu)?;
            if env::var("TARGET").is_ok_and(|triple| Target::from_triple(&triple, None).is_ok()) {
                outputs
                    .push((folder.join(format!("lib{name}.a")), archive::with_object(name, cpu.object()?)?));
                println!("cargo::rustc-link-search=native={}", folder.display());
                println!("cargo::rustc-link-lib=static={name}");
            }
        }
        // One set of launchers serves every processor, so it has the limits of the strictest.
        if let Some(gpu) = gpus.iter().min_by_key(|gpu| gpu.target.max_groups_along_y_and_z()) {
            let bundle = format!("{name}.hipfb");
            text += &bindings::for_amd(&bindings::of(gpu)?, &embedded, &bundle);
            outputs.push((folder.join(bundle), crate::bundle::bundle(&gpus)?));
        }
        outputs.push((folder.join(format!("{name}.rs")), text.into_bytes()));
        if self.wants_interpreter {
            outputs.extend(self.interpreter_files(&folder, name, &programs[0])?);
        }
        files::replace_all(&outputs)
    }

    /// The bindings for the interpreter, and the copies of the sources that they embed.
    fn interpreter_files(
        &self,
        folder: &Path,
        name: &str,
        program: &Compiled,
    ) -> Result<Vec<(PathBuf, Vec<u8>)>, Error> {
        let mut outputs = Vec::new();
        let mut copies = Vec::new();
        for (index, path) in self.files.iter().enumerate() {
            let shown = path.display().to_string();
            let bytes = std::fs::read(path)
                .map_err(|error| Error::unplaced(format!("cannot read {shown}: {error}")))?;
            let copy = format!("{name}.{index}.pisa");
            outputs.push((folder.join(&copy), bytes));
            copies.push((shown, copy));
        }
        let text = interpret::bindings(&self.settings, &copies, &program.interfaces);
        outputs.push((folder.join(format!("{name}.interpret.rs")), text.into_bytes()));
        Ok(outputs)
    }

    fn compile_for_each_target(&self, library: &str) -> Result<Vec<Compiled>, Error> {
        if self.files.is_empty() {
            return Err(Error::unplaced("there is nothing to compile: call `file`"));
        }
        let mut sources = Sources::new();
        for path in &self.files {
            println!("cargo::rerun-if-changed={}", crate::assembly::printable(&path.display().to_string()));
            sources.file(path);
        }
        let mut targets = Vec::new();
        for name in &self.targets {
            let target = name.parse::<Target>().map_err(|unknown| Error::unplaced(unknown.to_string()))?;
            targets.extend((!targets.contains(&target)).then_some(target));
        }
        targets.extend(targets.is_empty().then(cargo_target::implied));
        let mut compiler = self.settings.clone();
        compiler.options.symbol_tag = Some(symbol_tag(library, &sources, &compiler.defines));
        let (gpus, cpus): (Vec<Target>, Vec<Target>) =
            targets.into_iter().partition(|target| target.is_gpu());
        let compile = |together: &[Target]| {
            compiler.target = together[0];
            compiler.other_targets = together[1..].to_vec();
            compiler.compile(&sources)
        };
        gpus.chunks(1).chain((!cpus.is_empty()).then_some(&cpus[..])).map(compile).collect()
    }
}

/// Differs between any two libraries of a program, so that the bindings of each reach their own kernels
/// whatever those are called. Without it, a linker would quietly take a name from the first archive.
fn symbol_tag(library: &str, sources: &Sources, defines: &[(String, String)]) -> String {
    let mut hasher = DefaultHasher::new();
    library.hash(&mut hasher);
    env::var_os("CARGO_PKG_NAME").hash(&mut hasher);
    env::var_os("CARGO_PKG_VERSION").hash(&mut hasher);
    // A crate and its fork can agree in all of those.
    for file in sources.map.files() {
        file.text.hash(&mut hasher);
    }
    defines.hash(&mut hasher);
    format!("h{:016x}", hasher.finish())
}

fn show(diagnostic: &Diagnostic) {
    let kind = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
    let text = diagnostic.to_string();
    // Cargo writes the severity itself.
    let text = text.strip_prefix(kind).and_then(|rest| rest.strip_prefix(": ")).unwrap_or(&text);
    text.lines().for_each(|line| println!("cargo::{kind}={line}"));
}
