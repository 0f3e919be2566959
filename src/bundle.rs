//! One program for several AMD processors.

use crate::{Compiled, Error};

/// An offload bundle of the programs' code objects, from which HIP picks the one for its device.
pub fn bundle(programs: &[&Compiled]) -> Result<Vec<u8>, Error> {
    programs[0].output("write-object", || join(programs)?.object(&programs[0].sources.map))
}

/// The header that embeds it.
pub fn bundle_header(programs: &[&Compiled]) -> Result<String, Error> {
    programs[0].output("write-header", || join(programs)?.header(&programs[0].sources.map))
}

fn join<'a>(programs: &[&'a Compiled]) -> Result<pisac_amdgpu::Bundle<'a>, pisac_ir::Diagnostic> {
    pisac_amdgpu::Bundle::new(programs.iter().map(|compiled| &*compiled.program))
}
