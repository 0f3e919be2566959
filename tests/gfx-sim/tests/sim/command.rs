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
        ("--global 4 --local 4 --arg hex:1", 2, "expected hex:BYTES"),
    ];
    for (flags, status, message) in cases {
        let output = simulate(tempfile::tempdir().unwrap().path(), "global_store_b32 v1, v0, s[2:3]", flags);
        assert_eq!(output.status.code(), Some(status), "{flags}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
    }
}
