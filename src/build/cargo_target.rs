//! The AArch64 processor that Cargo's own settings name.

use std::env;

use crate::Target;

/// The processor for a build that names none.
pub fn implied() -> Target {
    let [flags, features] = ["CARGO_ENCODED_RUSTFLAGS", "CARGO_CFG_TARGET_FEATURE"].map(env::var);
    named_by(&flags.unwrap_or_default(), &features.unwrap_or_default())
}

/// `flags` are those for rustc, with the separator that Cargo uses. `features` has commas.
fn named_by(flags: &str, features: &str) -> Target {
    // `-Ctarget-cpu=NAME`, `--codegen=target-cpu=NAME`, or the second half of either. The last one counts.
    let cpu = flags.rsplit('\x1f').find_map(|flag| flag.split_once("target-cpu=").map(|(_, name)| name));
    let has = |wanted: &[&str]| wanted.iter().all(|&feature| features.split(',').any(|it| it == feature));
    let by_features = [(&["sve2"][..], "sve2"), (&["sve", "bf16", "i8mm"], "neoverse-v1"), (&["sve"], "sve")];
    let by_features = by_features.into_iter().filter(|(wanted, _)| has(wanted)).map(|(_, name)| name);
    let mut named = cpu.into_iter().chain(by_features);
    named.find_map(|name| Target::all().find(|target| target.name() == name)).unwrap_or(Target::DEFAULT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_processor_comes_before_features() {
        for (flags, features, expected) in [
            ("", "neon", "sve2"),
            ("-Ctarget-cpu=a64fx", "neon,sve", "a64fx"),
            ("-C\x1ftarget-cpu=a64fx\x1f-g\x1f--codegen=target-cpu=neoverse-n2", "sve,sve2", "neoverse-n2"),
            ("-Ctarget-cpu=native", "bf16,i8mm,neon,sve", "neoverse-v1"),
            ("-Ctarget-cpu=cortex-x3", "bf16,i8mm,sve,sve2", "sve2"),
            ("-Ctarget-feature=+sve", "neon,sve", "sve"),
            ("-Ctarget-cpu=znver4", "avx2,sse2", "sve2"),
        ] {
            assert_eq!(named_by(flags, features).name(), expected, "{flags:?} {features}");
        }
    }
}
