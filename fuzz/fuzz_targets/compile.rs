//! Every valid program compiles to every output, with the verifier and the allocator's checker on.

#![no_main]

use pisac::{Compiler, OptLevel, Sources, Target};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    pisac_fuzz::mutate(data, size, max_size, seed, 90)
});

libfuzzer_sys::fuzz_target!(init: pisac_fuzz::use_this_thread(), |bytes: &[u8]| {
    let mut sources = Sources::new();
    if pisac::internal::load(sources.text("input.pisa", bytes)).is_err() {
        return;
    }
    // The length picks the settings, so that an input stays a plain PISA file.
    let (gpus, cpus): (Vec<Target>, Vec<Target>) = Target::all().partition(|target| target.is_gpu());
    let family = if bytes.len().is_multiple_of(2) { gpus } else { cpus };
    let mut compiler = Compiler::new(family[bytes.len() / 2 % family.len()]);
    compiler.opt_level(if bytes.len().is_multiple_of(7) { OptLevel::O0 } else { OptLevel::O2 });
    compiler.line_tables(bytes.len().is_multiple_of(3));
    pisac::internal::options(&mut compiler).verify = true;
    let outputs = compiler.compile(&sources).and_then(|compiled| {
        Ok((compiled.object()?, compiled.assembly()?, compiled.header()?, compiled.report()?))
    });
    if let Err(error) = outputs {
        let text = error.to_string();
        let is_placed = error.diagnostics().iter().all(|fault| fault.location.is_some());
        assert!(is_placed && !text.contains("internal error"), "{text}");
    }
});
