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
fn signed_fields_of_a_uniform_value_are_s_bfe_i64() {
    let folder = Folder::with(&[]);
    folder.write(
        "fields.pisa",
        ".kernel @k(.param[8] .addrspace(global) %out, .param[8] %packed) {
            .reg .64b %to, %whole, %field;
            .reg .8b %byte;
            ld.param.64b %to, [%out];
            ld.param.64b %whole, [%packed];
            shl.64b %field, %whole, 7;
            asr.64b %field, %field, 19;
            st.global.64b [%to], %field;
            trunc.8b.64b %byte, %whole;
            sext.64b.8b %field, %byte;
            st.global.64b [%to + 32], %field;
        }",
    );
    // The top nine bits of the instruction, from AMD's machine-readable specification.
    for (target, opcode) in [("gfx1030", 42), ("gfx1100", 41), ("gfx1201", 41), ("gfx1250", 41)] {
        folder.pisac(&format!("compile fields.pisa --target {target}")).text();
        let listing = folder.tool("llvm-objdump-22 -d fields.hsaco").text();
        let words = listing
            .lines()
            .filter(|line| line.contains("s_bfe_i64"))
            .map(|line| u32::from_str_radix(&line.rsplit_once(": ").unwrap().1[..8], 16).unwrap());
        assert_eq!(words.map(|word| word >> 23).collect::<Vec<_>>(), [0b10 << 7 | opcode; 2], "{listing}");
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
