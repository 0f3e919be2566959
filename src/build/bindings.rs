//! The Rust that a crate includes to reach its kernels.

use crate::{Compiled, Error, Target};

pub fn of(compiled: &Compiled) -> Result<String, Error> {
    compiled.output("write-bindings", || Ok(compiled.program.bindings()?.unwrap_or_default()))
}

/// Wraps the argument layouts, which all processors share, with the code objects and their bundle in `OUT_DIR`.
pub fn for_amd(layouts: &str, objects: &[(Target, String)], bundle: &str) -> String {
    let entry = |(target, file): &(Target, String)| {
        format!(
            "        (\"{target}\", &Aligned(*include_bytes!(concat!(env!(\"OUT_DIR\"), \"/{file}\")))),\n"
        )
    };
    let layouts: String =
        layouts.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect();
    include_str!("amd.rs.in")
        .replace("@BUNDLE@", bundle)
        .replace("@OBJECTS@\n", &objects.iter().map(entry).collect::<String>())
        .replace("@LAYOUTS@\n", &layouts)
}
