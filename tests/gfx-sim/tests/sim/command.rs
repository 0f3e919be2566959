//! The `gfx-sim` command.

use std::path::Path;
use std::process::{Command, Output};

use crate::assembly::Kernel;
use crate::tools::words;

fn simulate(folder: &Path, body: &str, flags: &str) -> Output {
    std::fs::write(folder.join("test.hsaco"), Kernel::new("gfx1100", body).assemble()).unwrap();
    std::fs::write(folder.join("in.bin"), [0; 12]).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gfx-sim"));
    command
        .current_dir(folder)
        .args(["test.hsaco", "--kernel", "test"])
        .args(flags.split(' '))
        .output()
        .unwrap()
}

#[test]
fn saves_buffers_and_statistics() {
    let folder = tempfile::tempdir().unwrap();
    let body = "s_nop 0; s_clause 0; global_store_b32 v1, v0, s[2:3]";
    let output = simulate(
        folder.path(),
        body,
        "--global 3 --local 4 --arg buf:in.bin --save 0=out.bin --stats stats.json",
    );
    assert!(output.status.success(), "{output:?}");
    let read = |name| std::fs::read(folder.path().join(name)).unwrap();
    assert_eq!(words(&read("out.bin")), [0, 1, 2]);
    let expected = serde_json::json!({
        "instructions": 5, "waits": 1, "vector_alu": 1, "memory": 2, "waves": 1,
        "vgprs": 16, "sgprs": 24, "scratch": 16, "lds": 256,
    });
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&read("stats.json")).unwrap(), expected);
}

#[test]
fn takes_typed_arguments_and_arrays() {
    let folder = tempfile::tempdir().unwrap();
    let run = |flags| {
        let output = simulate(folder.path(), "global_store_b32 v1, v0, s[2:3]", flags);
        assert!(output.status.success(), "{output:?}");
    };
    run("--global 1 --local 1 --arg list:u32:7*3 --save 0=first.NPY");
    let read = |name| std::fs::read(folder.path().join(name)).unwrap();
    assert!(read("first.NPY").starts_with(b"\x93NUMPY"));
    run("--global 2 --local 2 --arg buf:first.NPY --save 0=second.bin");
    assert_eq!(words(&read("second.bin")), [0, 1, 7]);
}

#[test]
fn traces_the_path_of_each_wave() {
    let folder = tempfile::tempdir().unwrap();
    // The second wave alone executes the `s_nop`.
    let body = "v_cmp_gt_u32 vcc_lo, 32, v0; s_cbranch_vccnz 1; s_nop 0";
    let output = simulate(folder.path(), body, "--global 64 --local 64 --arg buf:in.bin --trace trace");
    assert!(output.status.success(), "{output:?}");
    let trace = std::fs::read_to_string(folder.path().join("trace")).unwrap();
    let addresses = |line: &str| line.split(' ').map(|word| u64::from_str_radix(word, 16).unwrap()).collect();
    let mut paths: Vec<Vec<u64>> = trace.lines().map(addresses).collect();
    paths.sort_by_key(Vec::len);
    let offsets = |path: &Vec<u64>| path.iter().map(|address| address - path[0]).collect::<Vec<_>>();
    let offsets: Vec<_> = paths.iter().map(offsets).collect();
    assert_eq!(offsets, [vec![0, 8, 12, 16, 20, 28], vec![0, 8, 12, 16, 20, 24, 28]]);
}

#[test]
fn says_what_went_wrong_and_where() {
    let cases = [
        (
            "--global 4 --local 4 --arg buf:in.bin",
            1,
            "10: `global_store_b32 v1, v0, s[2:3]`: 4 bytes at offset 12 of argument 0",
        ),
        ("--global 4 --local 4", 1, "takes 1 arguments, not 0"),
        ("--global 4 --local 4 --arg shared:4", 1, "argument 0 does not suit"),
        ("--global 4 --local 65 --arg buf:in.bin", 1, "cannot have work-groups of [65, 1, 1]"),
        ("--global 4 --local 4 --arg hex:1", 2, "two hexadecimal digits"),
        ("--global 4 --local 4 --arg buf:in.NPZ", 1, "an archive of arrays"),
        ("--global 4 --local 4 --arg buf:in.bin --save 0=out.npz", 2, "an archive of arrays"),
        ("--global 4 --local 4 --arg buf:in.bin --save 1=out.bin", 2, "argument 1 is not a buffer"),
        ("--global 3 --local 4 --arg buf:in.bin --trace no/trace", 1, "cannot write no/trace"),
    ];
    for (flags, status, message) in cases {
        let output = simulate(tempfile::tempdir().unwrap().path(), "global_store_b32 v1, v0, s[2:3]", flags);
        assert_eq!(output.status.code(), Some(status), "{flags}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
    }
}
