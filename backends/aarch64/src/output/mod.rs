//! The last stage: a module's encoded functions become the files that a user asks for.
//!
//! [`program`] gathers them with the run time, under the names of [`symbols`]. The writers only read
//! the result.

mod elf;
mod host;
mod listing;
mod program;
mod steps;
mod symbols;

use pisac_backend::estimate::Routine;
use pisac_backend::{KernelReport, Listing, Program};
use pisac_ir::{Diagnostic, SourceMap};

pub use self::program::Linked;

impl Program for Linked {
    fn object(&self, sources: &SourceMap) -> Result<Vec<u8>, Diagnostic> {
        elf::write(self, sources)
    }

    fn listing(&self, sources: &SourceMap) -> Listing {
        listing::write(self, sources)
    }

    fn header(&self, _: &SourceMap) -> Result<String, Diagnostic> {
        host::header::write(self)
    }

    fn bindings(&self) -> Result<Option<String>, Diagnostic> {
        host::bindings::write(self).map(Some)
    }

    fn routines(&self) -> Vec<Routine> {
        self.bodies().map(|(placed, is_kernel)| steps::routine(&placed, is_kernel)).collect()
    }

    fn reports(&self) -> Vec<KernelReport> {
        let versions = self.compiled.iter();
        versions
            .flat_map(|version| version.descriptors.iter().map(|kernel| self.report(version, kernel)))
            .collect()
    }
}
