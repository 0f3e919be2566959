//! Choices of instruction that users count on. The run tests show that they are right.

use crate::{BOTH, Folder};

#[test]
fn the_main_loop_of_saxpy_is_contiguous_and_32_bits_wide() {
    let assembly = Folder::with(&["saxpy.pisa"]).pisac("compile saxpy.pisa --target sve2 --emit asm").text();
    let (_, rest) = assembly.split_once("// main loop").unwrap();
    let code = rest.lines().skip(1).map(str::trim).filter(|line| !line.starts_with("//"));
    let body: Vec<&str> = code.take_while(|line| !line.starts_with("b.")).collect();
    let count = |mnemonic| body.iter().filter(|line| line.starts_with(mnemonic)).count();
    assert!(count("st1w") > 0 && count("ld1w") == 2 * count("st1w"), "{body:#?}");
    for line in body {
        let address = line.split_once('[').map_or("", |(_, address)| address);
        assert!(!address.contains('z') && !line.contains(".d"), "{line}");
    }
}

#[test]
fn no_name_breaks_the_assembly_or_the_header() {
    const FILE: &str = "a \"b\"#$.pisa";
    let folder = Folder::with(&[]);
    let kernels = ["memcpy", "mod", ".", "pisa", "exec", "x1", "\"true\"", r#""a b\0a*/\22""#];
    let source = r#"
        .global .host_access("int") @$x.y[4];
        .const .align 8 .host_access("a\22b */") @x0 = { .64b @"\01?f@@Z", .64b @v0 };
        .function void @"\01?f@@Z"() {}
        .function void @v0() {}
        .kernel @int(.param[8] %class, .param[4] %a.b, .param[4] %a$b) {
            .reg .64b %f;
        x0:
        .L0:
            ld.const.64b %f, [@x0];
            call void, %f();
        }"#;
    folder.write(
        FILE,
        kernels.iter().fold(source.to_owned(), |text, name| format!("{text}\n.kernel @{name}() {{}}")),
    );
    for (target, triple) in BOTH.into_iter().zip(["aarch64", "amdgcn-amd-amdhsa -mcpu=gfx1100"]) {
        folder
            .pisac_with(&["compile", FILE, "--target", target, "-g", "--emit=asm,header", "-o", "out"], b"")
            .text();
        folder.tool(&format!("llvm-mc-22 -filetype=obj out.s -o out.o -triple {triple}")).text();
        for language in ["c", "c++"] {
            folder
                .tool(&format!("clang-22 -Wall -Werror -Wno-unused -fsyntax-only -x {language} out.h"))
                .text();
        }
    }
}
