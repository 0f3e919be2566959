//! What the tests of several modules share.

use crate::{Module, SourceMap, text};

#[track_caller]
pub fn parse(text: &str) -> Module {
    let mut sources = SourceMap::default();
    sources.add("test.ir", text.as_bytes()).unwrap();
    text::parse(&sources.files()[0]).unwrap_or_else(|fault| panic!("{} in\n{text}", fault.message))
}
