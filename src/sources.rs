//! The files of one program.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use pisac_arguments::Argument;
use pisac_frontend::{Define, Duplicates, Loaded, Purpose, Request};
use pisac_ir::{Loc, SourceMap};

use crate::{Diagnostic, Error};

/// PISA modules that are linked into one program. What goes wrong in adding one is reported when
/// the sources are checked or compiled.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub(crate) map: Arc<SourceMap>,
    faults: Vec<pisac_ir::Diagnostic>,
    duplicates: Duplicates,
    defines: Vec<Define>,
}

impl Sources {
    /// No modules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a module from memory. Diagnostics call it `name`.
    pub fn text(&mut self, name: impl Into<String>, text: impl AsRef<[u8]>) -> &mut Self {
        self.faults.extend(Arc::make_mut(&mut self.map).add(name, text.as_ref()).err());
        self
    }

    /// Adds a module from a file.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.read(&path.as_ref().display().to_string(), File::open(path))
    }

    /// Lets several modules export one name, as inline functions do. The first definition is kept, and
    /// the others must have its signature or size.
    pub fn allow_multiple_definition(&mut self, allowed: bool) -> &mut Self {
        self.duplicates = if allowed { Duplicates::KeepFirst } else { Duplicates::Refuse };
        self
    }

    /// Replaces the initializer of each `.const` variable called `name`, as in `define("TILE", "u32:16")`.
    ///
    /// The value is a type, a colon and one or more numbers with commas between, and must have the size
    /// of the variable. The types are `u8` to `u64`, `i8` to `i64`, `bf16`, `f16`, `f32` and `f64`. Of
    /// several values for one name, the last counts.
    pub fn define(&mut self, name: impl Into<String>, value: impl Into<String>) -> &mut Self {
        match parse_define(&name.into(), &value.into()) {
            Ok(define) => self.defines.push(define),
            Err(message) => self.faults.push(pisac_ir::Diagnostic::error(Loc::NONE, message)),
        }
        self
    }

    pub(crate) fn read(&mut self, name: &str, reader: std::io::Result<impl Read>) -> &mut Self {
        let mut bytes = Vec::new();
        match reader.and_then(|reader| reader.take(SourceMap::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)) {
            Ok(_) => self.text(name, bytes),
            Err(error) => {
                self.faults
                    .push(pisac_ir::Diagnostic::error(Loc::NONE, format!("cannot read {name}: {error}")));
                self
            }
        }
    }

    /// Checks the program without compiling it, and returns its warnings.
    pub fn check(&self) -> Result<Vec<Diagnostic>, Error> {
        crate::bug::contained(|| {
            let (program, warnings) = self.load(Purpose::Check)?;
            pisac_backend::data::sections(&program.module).map_err(|fault| self.error(&fault))?;
            Ok(warnings)
        })
    }

    pub(crate) fn load(&self, purpose: Purpose) -> Result<(Loaded, Vec<Diagnostic>), Error> {
        self.load_with(Request::new(purpose))
    }

    pub(crate) fn load_with(&self, request: Request) -> Result<(Loaded, Vec<Diagnostic>), Error> {
        let request = Request { duplicates: self.duplicates, defines: &self.defines, ..request };
        let (program, diagnostics) = if self.faults.is_empty() {
            pisac_frontend::load_with(&self.map, request)
        } else {
            (None, self.faults.clone())
        };
        let diagnostics =
            diagnostics.iter().map(|diagnostic| Diagnostic::resolve(diagnostic, &self.map)).collect();
        match program {
            Some(program) => Ok((program, diagnostics)),
            None => Err(Error::new(diagnostics)),
        }
    }

    pub(crate) fn error(&self, diagnostic: &pisac_ir::Diagnostic) -> Error {
        Error::from_internal(diagnostic, &self.map)
    }
}

/// Reads the arguments of [`Sources::define`].
pub fn parse_define(name: &str, value: &str) -> Result<Define, String> {
    let name = name.strip_prefix('@').unwrap_or(name).to_owned();
    match pisac_arguments::parse(value) {
        Ok((Argument::Value(bytes), _)) => Ok(Define { name, bytes }),
        Ok(_) => Err(format!("cannot define `@{name}`: expected a type and its values, as in `u32:16`")),
        Err(why) => Err(format!("cannot define `@{name}`: {why}")),
    }
}
