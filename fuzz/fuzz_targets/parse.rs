//! Any bytes are either a valid program or have errors with places.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match pisac::internal::load(pisac::Sources::new().text("input.pisa", bytes)) {
        Ok((module, _)) => pisac_ir::verify::module(&module).unwrap(),
        Err(error) => assert!(error.diagnostics().iter().all(|fault| fault.location.is_some()), "{error}"),
    }
});
