//! Values that the build gives a kernel: by `--define`, and by a C preprocessor.

use crate::{BOTH, Folder};

/// Sums `(id + i) / DIVISOR` over `COUNT` turns.
const SUM: &str = ".version 0.1;
.target 100;
.const .align 4 @COUNT[4];
.global @other[4];
.kernel @sum(.param[8] .addrspace(global) %out) {
  .const .align 4 @DIVISOR = { .32b 3 };
  .reg .64b %at;
  .reg .32b %i, %count, %divisor, %x, %sum;
  .pred %more;
  ld.const.32b %count, [@COUNT];
  mov.32b %i, 0;
  mov.32b %sum, 0;
next:
  ld.const.32b %divisor, [@DIVISOR];
  iadd.32b %x, %localid.x, %i;
  udiv.32b %x, %x, %divisor;
  iadd.32b %sum, %sum, %x;
  iadd.32b %i, %i, 1;
  ucmp.lt.32b %more, %i, %count;
  goto.cond %more, next;
  ld.param.64b %at, [%out];
  umad.full.32b %at, %localid.x, 4, %at;
  st.global.32b [%at], %sum;
}
";

fn folder() -> Folder {
    let folder = Folder::with(&[]);
    folder.write("sum.pisa", SUM);
    folder
}

#[test]
fn a_define_replaces_an_initializer() {
    let run = |flags| folder().pisac(&format!("run sum.pisa --global 2 --arg zeros:u32:2 {flags}"));
    assert!(run("--define COUNT=u32:6").text().ends_with("0: 3 5\n"));
    assert!(run("-D COUNT=u8:9 -D COUNT=u16:6,0 -D @DIVISOR=u32:2").text().ends_with("0: 6 9\n"));
    run("-D COUNT=u64:6").fails(1, "`@COUNT` has 4 bytes, but the value defined for it has 8");
    run("-D COUNTS=u32:6").fails(1, "did you mean `COUNT`?");
    run("-D other=u32:6").fails(1, "no `.const` variable of that name");
    run("-D COUNT=6").fails(2, "expected a type");
    run("-D COUNT=zeros:u32:1").fails(2, "expected a type");
    run("-D COUNT").fails(2, "TILE=u32:16");
}

#[test]
fn a_define_is_folded_into_the_code() {
    for target in BOTH {
        let line = format!("compile sum.pisa --target {target} --emit ir -D COUNT=u32:4 -D DIVISOR=u32:8");
        let ir = folder().pisac(&line).text();
        assert_eq!(ir.matches("shr").count(), 4, "{ir}");
        assert!(!ir.contains("udiv") && !ir.contains("load.const") && !ir.contains("branch"), "{ir}");
    }
}

#[test]
fn const_data_is_folded_however_it_is_reached() {
    for (attribute, load, folds) in [
        ("", "ld.const.32b %x, [@T + 4];", true),
        ("", "addrof.64b %p, @T; iadd.64b %p, 8, %p; ld.global.32b %x, [%p - 4];", true),
        ("", "addrof.64b %p, @T; addrcast.generic.const %p, %p; call %x, @second(%p);", true),
        ("", "ld.const.32b %x, [@T]; ld.const.32b %x, [@T + %x];", true),
        (".host_access(\"t\")", "ld.const.32b %x, [@T + 4];", false),
    ] {
        let folder = Folder::with(&[]);
        let text = format!(
            ".const .align 4 {attribute} @T[8];
            .function .32b @second(.reg .64b %p) {{ .reg .32b %x; ld.32b %x, [%p + 4]; return %x; }}
            .kernel @k(.param[8] .addrspace(global) %out) {{
              .reg .64b %p; .reg .32b %x; {load} ld.param.64b %p, [%out]; st.global.32b [%p], %x;
            }}"
        );
        folder.write("k.pisa", text);
        let ir = folder.pisac("compile k.pisa --target sve2 --emit ir -D T=u32:4,77").text();
        assert_eq!(!ir.contains("load."), folds, "{ir}");
    }
}

#[test]
fn preprocessed_sources_keep_their_places() {
    let folder = Folder::with(&[]);
    folder.write(
        "légende/body.inc",
        "// The body.\n\n  ld.global.32b %x, [%at + OFFSET];\n  st.global.32b [%at], %x;\n",
    );
    let main = ".version 0.1;\n.target 100;\n#define OFFSET 4\n.kernel @k(.param[8] .addrspace(global) %out) {\n\
                .reg .64b %at; .reg .32b %x;\nld.param.64b %at, [%out];\n#include \"légende/body.inc\"\n}\n";
    for preprocessor in ["cpp", "clang-22 -E -x assembler-with-cpp"] {
        let preprocess = |text: &str| {
            folder.write("main.pisa", text);
            folder.tool(&format!("{preprocessor} main.pisa -o all.i")).text();
        };
        preprocess(main);
        folder.pisac("run all.i --global 1 --arg zeros:u32:1").fails(1, "légende/body.inc:3:3");
        let trace = folder.pisac("run all.i --global 1 --arg list:u32:0,7 --trace body.inc:4").text();
        assert!(trace.contains("légende/body.inc:4: work-item 0") && trace.contains("%x = 7"), "{trace}");
        let assembly = folder.pisac("compile all.i --target sve2 --emit asm").text();
        assert!(
            assembly.contains("main.pisa:4: .kernel") && assembly.contains("body.inc:4: st.global"),
            "{assembly}"
        );
        folder.pisac("compile all.i --target gfx1100 -g -o k.hsaco").text();
        let lines = folder.tool("llvm-objdump-22 -d -l k.hsaco").text();
        assert!(lines.contains("body.inc:4"), "{lines}");

        preprocess(&main.replace("}\n", "wrong;\n}\n"));
        folder.pisac("check all.i").fails(1, "main.pisa:8:1");
    }
    folder.pisac("check main.pisa").fails(1, "need `cpp` to run first");
}
