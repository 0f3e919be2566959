//! Any bytes are either a valid program or have errors with places.

#![no_main]

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    pisac_fuzz::mutate(data, size, max_size, seed, 30)
});

libfuzzer_sys::fuzz_target!(init: pisac_fuzz::use_this_thread(), |bytes: &[u8]| {
    match pisac::internal::load(pisac::Sources::new().text("input.pisa", bytes)) {
        Ok((module, _)) => pisac_ir::verify::module(&module).unwrap(),
        Err(error) => assert!(error.diagnostics().iter().all(|fault| fault.location.is_some()), "{error}"),
    }
});
