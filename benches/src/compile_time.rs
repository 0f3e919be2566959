//! Time and memory to compile many copies of the examples.
//!
//! pisac starts from text and optimises it. `llc` starts from bitcode that clang has optimised already.

use pisac_tests::tool::Scratch;

use crate::examples::{Example, Language};
use crate::usage::{self, Usage};
use crate::{Pair, Result, amd, sve, text};

pub const COPIES: usize = 20;

/// `pisac` is the path of the command.
pub fn measure(pisac: &str, examples: &[Example], target: &str) -> Result<Pair<Usage>> {
    let (language, flags, cpu) = match target {
        "sve2" => (Language::C, sve::CLANG_FLAGS, "neoverse-v2"),
        _ => (Language::OpenCl, amd::CLANG_FLAGS, target),
    };
    let (scratch, processor) = (Scratch::new()?, format!("-mcpu={cpu}"));
    let mut pisa = String::from(".version 0.1;\n.target 100;\n");
    let mut modules = Vec::new();
    for example in examples {
        let source = example.source(Language::Pisa)?;
        let (_, code) = source.split_once(".target 100;").ok_or("an example without a target")?;
        let emit = [&processor, "-S", "-emit-llvm", &example.path(language), "-o", "-"];
        let optimized = text(scratch.run("clang-22", &[flags, &emit].concat())?);
        // The names of an example's functions all begin with its own.
        for (old, new) in
            (0..COPIES).map(|copy| (format!("@{}", example.name()), format!("{}{copy}", example.name())))
        {
            pisa += &code.replace(&old, &format!("@{new}"));
            scratch.write(&format!("{new}.ll"), optimized.replace(&old, &format!("@{new}")))?;
            modules.push(format!("{new}.ll"));
        }
    }
    scratch.write("all.pisa", pisa)?;
    scratch.run(
        "llvm-link-22",
        &modules.iter().map(String::as_str).chain(["-o", "all.bc"]).collect::<Vec<_>>(),
    )?;
    let ours = [pisac, "compile", "all.pisa", "--target", target, "-o", "pisac.o"];
    let theirs = ["llc-22", "-O2", &processor, "-filetype=obj", "all.bc", "-o", "llvm.o"];
    let [pisac, llvm] = usage::compare(&scratch, [&ours, &theirs])?;
    Ok(Pair { pisac, llvm })
}
