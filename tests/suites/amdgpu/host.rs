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

#[test]
fn bindings_fill_a_dispatch_from_rust() {
    let scratch = Scratch::new().unwrap();
    let module = Program::new([("test.pisa", LIBRARY)]).unwrap().module;
    let program = pisac_amdgpu::compile(module, pisac_amdgpu::Cpu::Gfx1100, &Default::default()).unwrap();
    let bindings = program.bindings().unwrap().unwrap();
    scratch.write("main.rs", bindings + include_str!("host.rs.in")).unwrap();
    text(scratch.run("rustc", &["--edition=2021", "-Dwarnings", "main.rs"]));
    assert_eq!(text(scratch.run(scratch.path("main").to_str().unwrap(), &[])), expected(&scratch));
}
