//! Several files that export one name, as inline functions do.

use pisac::{Compiler, Sources};

use crate::{BOTH, Folder};

const ALLOW: &str = "--allow-multiple-definition";

/// Defines everything but `@NAME` as the other files do, with its own numbers.
fn module(name: &str, number: u32) -> String {
    let kernel = |name: &str| {
        format!(
            ".kernel @{name}(.param[8] .addrspace(global) %out) {{
               .reg .64b %at; .reg .32b %x, %y;
               call %x, @inline(); ld.const.32b %y, [@table]; iadd.32b %x, %x, %y;
               call %y, @own(); iadd.32b %x, %x, %y;
               ld.param.64b %at, [%out]; st.global.32b [%at], %x;
             }}\n"
        )
    };
    format!(
        ".version 0.1;\n.target 100;
         .export .const .align 4 .host_access(\"table\") @table = {{ .32b {number}00 }};
         .export .function .32b @inline() {{ .reg .32b %x; mov.32b %x, {number}0; return %x; }}
         .function .32b @own() {{ .reg .32b %x; mov.32b %x, {number}; return %x; }}\n{}{}",
        kernel("template"),
        kernel(name)
    )
}

fn folder() -> Folder {
    let folder = Folder::with(&[]);
    folder.write("a.pisa", module("a", 1));
    folder.write("b.pisa", module("b", 2));
    folder
}

#[test]
fn the_first_definition_wins() {
    let folder = folder();
    for (files, kernel, sum) in [
        ("a.pisa b.pisa", "a", 111),
        ("a.pisa b.pisa", "b", 112),
        ("a.pisa b.pisa", "template", 111),
        ("b.pisa a.pisa", "a", 221),
        ("b.pisa a.pisa", "template", 222),
    ] {
        let output =
            folder.pisac(&format!("run {files} {ALLOW} --kernel {kernel} --global 1 --arg zeros:u32:1"));
        assert_eq!(output.text(), format!("argument 0: u32[1]\n  0: {sum}\n"), "{kernel} in {files}");
    }
    for command in ["check", "compile --target sve2", "compile --target gfx1100 -O0"] {
        folder.pisac(&format!("{command} a.pisa b.pisa")).fails(1, &format!("`{ALLOW}` keeps the first"));
        assert_eq!(folder.pisac(&format!("{command} a.pisa b.pisa {ALLOW}")).stderr, "");
    }
}

#[test]
fn the_library_takes_the_same_option() {
    let mut sources = Sources::new();
    sources.text("a", module("a", 1)).text("b", module("b", 2));
    for target in BOTH {
        let mut compiler = Compiler::new(target.parse().unwrap());
        assert!(compiler.compile(&sources).is_err());
        let report = compiler.allow_multiple_definition(true).compile(&sources).unwrap().report().unwrap();
        let names: Vec<&str> = report.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
        assert_eq!(names, ["template", "a", "b"]);
    }
    assert!(sources.check().is_err() && sources.allow_multiple_definition(true).check().is_ok());
}

#[test]
fn a_later_definition_must_be_valid_and_fit_the_first() {
    let folder = folder();
    for (text, fault) in [
        (".export .function void @inline() {}", "`@inline` does not match the first"),
        (".export .const @table[8];", "defined again as a const variable of 8 bytes"),
        (".export .function void @template() {}", "defined as a kernel"),
        (".kernel @inline() {}", "defined again as a kernel"),
        (".kernel @template() { wrong; }", "c.pisa:1:23"),
        (".kernel @c() {}\n.kernel @c() {}", "declared twice"),
    ] {
        folder.write("c.pisa", text);
        folder.pisac(&format!("check a.pisa c.pisa {ALLOW}")).fails(1, fault);
    }
}
