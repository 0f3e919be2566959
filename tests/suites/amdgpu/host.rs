//! Builds and runs programs against the C header and the Rust bindings.

use pisac_tests::Program;
use pisac_tests::tool::Scratch;

use crate::{LIBRARY, compile, compiler, text};

/// What both programs print for `mix`: the shared memory of a work-group, then the argument buffer.
/// The hidden arguments are put where the code object's metadata says.
fn expected(scratch: &Scratch) -> String {
    scratch.write("ours", compile(&compiler("gfx1100"), LIBRARY).object().unwrap()).unwrap();
    let notes = text(scratch.run("llvm-readelf-22", &["--notes", "ours"]));
    let mut buffer = [0; 32 + 256];
    let mut put = |key: &str, value: u64| {
        let entry = notes.split("      - ").find(|entry| entry.contains(&format!(" {key}\n"))).expect(key);
        let [offset, size] = [".offset:", ".size:"].map(|field| {
            entry.split(field).nth(1).unwrap().split_whitespace().next().unwrap().parse::<usize>().unwrap()
        });
        buffer[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
    };
    for (name, value) in
        [("out", 0x1122_3344_5566), ("index", 7), ("first", 32), ("second", 192), ("hidden_grid_dims", 2)]
    {
        put(name, value);
    }
    let by_axis = [
        ("block_count", [12, 2, 1]),
        ("group_size", [8, 3, 1]),
        ("remainder", [4, 1, 0]),
        ("global_offset", [1 << 40, 5, 0]),
    ];
    for (name, values) in by_axis {
        ["x", "y", "z"]
            .into_iter()
            .zip(values)
            .for_each(|(axis, value)| put(&format!("hidden_{name}_{axis}"), value));
    }
    format!("202 {}", buffer.map(|byte| format!("{byte:02x}")).concat())
}

#[test]
fn headers_for_two_processors_fill_a_dispatch_from_c_and_cpp() {
    let scratch = Scratch::new().unwrap();
    for processor in ["gfx1100", "gfx1201"] {
        scratch
            .write(&format!("{processor}.h"), compile(&compiler(processor), LIBRARY).header().unwrap())
            .unwrap();
    }
    scratch.write("main.c", include_str!("host.c")).unwrap();
    let expected = expected(&scratch);
    for language in [["-xc", "-std=c99"], ["-xc++", "-std=c++11"]] {
        let strict = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror", "main.c", "-o", "main"];
        text(scratch.run("clang-22", &[&language[..], &strict].concat()));
        assert_eq!(text(scratch.run(scratch.path("main").to_str().unwrap(), &[])), expected);
        assert!(scratch.read("embedded") == scratch.read("ours"));
    }
}

/// Compiles and links a program that includes a header for each of two sources.
fn include_both(sources: [&str; 2], body: &str) -> Result<Vec<u8>, String> {
    let scratch = Scratch::new().unwrap();
    for (name, source) in ["a.h", "b.h"].into_iter().zip(sources) {
        let source = format!(".version 0.1;\n.target 100;\n{source}");
        scratch.write(name, compile(&compiler("gfx1100"), &source).header().unwrap()).unwrap();
    }
    let includes = "#include \"a.h\"\n#include \"b.h\"\n#include \"a.h\"\n";
    scratch.write("main.c", format!("{includes}int main(void) {{ {body} }}\n")).unwrap();
    scratch.run("cc", &["-Wall", "-Wextra", "-Werror", "main.c", "-o", "main"])?;
    scratch.run(scratch.path("main").to_str().unwrap(), &[])
}

const INIT: &str = ".kernel @init(.param[4] %n) {\nreturn;\n}\n";

#[test]
fn headers_with_a_kernel_in_common_declare_all_the_others() {
    let sources = ["one", "two"].map(|name| format!("{INIT}.kernel @{name}() {{\nreturn;\n}}\n"));
    let body =
        "return one_gfx1100.object == two_gfx1100.object || init_gfx1100.object != one_gfx1100.object;";
    text(include_both([&sources[0], &sources[1]], body));
}

#[test]
fn headers_that_declare_one_name_differently_clash() {
    let other_code = ".export .global .align 4 @g[4];\n.kernel @init(.param[4] %n) {\n.reg .32b %x;\n\
                      ld.param.32b %x, [%n];\nst.global.32b [@g], %x;\nreturn;\n}\n";
    for other in [&INIT.replace("[4]", "[8]"), &INIT.replace("(.param[4] %n)", "()"), other_code] {
        let error = include_both([INIT, other], "return 0;").unwrap_err();
        assert!(error.contains("another header declares init_"), "{error}");
    }
}

#[test]
fn bindings_fill_a_dispatch_from_rust() {
    let scratch = Scratch::new().unwrap();
    let module = Program::new([("test.pisa", LIBRARY)]).unwrap().module;
    let program =
        pisac_amdgpu::compile(module, pisac_amdgpu::Cpu::Gfx1100.into(), &Default::default()).unwrap();
    let bindings = program.bindings().unwrap().unwrap();
    scratch.write("main.rs", bindings + include_str!("host.rs.in")).unwrap();
    text(scratch.run("rustc", &["--edition=2021", "-Dwarnings", "main.rs"]));
    assert_eq!(text(scratch.run(scratch.path("main").to_str().unwrap(), &[])), expected(&scratch));
}
