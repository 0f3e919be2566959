//! Whatever parses as IR prints as text that parses to the same.

#![no_main]

use pisac_ir::{Module, SourceMap, text};

fn parse(bytes: &[u8]) -> Option<Module> {
    let mut sources = SourceMap::default();
    sources.add("input.ir", bytes).ok()?;
    text::parse(&sources.files()[0]).ok()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(printed) = parse(bytes).map(|module| module.to_string()) {
        assert_eq!(parse(printed.as_bytes()).unwrap().to_string(), printed);
    }
});
