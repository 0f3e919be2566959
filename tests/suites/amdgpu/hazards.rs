//! Lets LLVM's hazard passes judge our code: whatever they add to it, we have missed.

use pisac_tests::tool::Scratch;

use crate::{LIBRARY, PROCESSORS, compiler, mir, text};

/// The instructions that LLVM adds to the functions in `assembly`, or changes.
fn additions(assembly: &str, processor: &str) -> Vec<String> {
    let (scratch, cpu) = (Scratch::new().unwrap(), format!("-mcpu={processor}"));
    scratch.write("code.s", assembly).unwrap();
    let shown = text(scratch.run("llvm-mc-22", &["-triple=amdgcn-amd-amdhsa", &cpu, "-show-inst", "code.s"]));
    scratch.write("code.mir", mir::convert(&shown)).unwrap();
    let [before, after] = ["none", "post-RA-hazard-rec,amdgpu-wait-sgpr-hazards"].map(|passes| {
        let passes = format!("-run-pass={passes}");
        text(scratch.run("llc-22", &["-mtriple=amdgcn-amd-amdhsa", &cpu, &passes, "code.mir", "-o", "-"]))
    });
    let mut kept = before.lines().peekable();
    after.lines().filter(|&line| kept.next_if_eq(&line).is_none()).map(Into::into).collect()
}

fn examples(processor: &str) -> String {
    let mut sources = pisac::Sources::new();
    sources.text("library.pisa", LIBRARY);
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "pisa") {
            sources.file(path);
        }
    }
    compiler(processor).compile(&sources).unwrap_or_else(|error| panic!("{error}")).assembly().unwrap()
}

#[test]
fn llvm_adds_nothing_to_the_examples_unless_a_cure_is_taken_away() {
    for processor in PROCESSORS {
        let assembly = examples(processor);
        assert!(assembly.matches(".amdhsa_kernel ").count() > 16);
        let missed = additions(&assembly, processor);
        assert!(missed.is_empty(), "{processor}: {:#?}", &missed[..missed.len().min(5)]);

        let cure = match processor {
            "gfx908" | "gfx90a" | "gfx942" | "gfx950" => "s_nop",
            "gfx1010" | "gfx1100" => "s_waitcnt_depctr",
            "gfx1201" => "s_wait_alu",
            "gfx1250" => "v_nop",
            _ => continue,
        };
        let uncured: Vec<&str> = assembly.lines().filter(|line| !line.contains(cure)).collect();
        assert!(!additions(&uncured.join("\n"), processor).is_empty(), "{processor} without {cure}");
    }
}
