//! What was written against a release still works. `tests/released` has the programs.

use serde_json::Value;

use crate::builds::cargo;
use crate::{Folder, finish, pisac_path, repository};

fn folder() -> Folder {
    let folder = Folder::with(&[]);
    finish(folder.command("cp").arg("-R").arg(repository().join("tests/released/0.1/.")).arg("."), b"")
        .text();
    folder
}

fn run_script(folder: &Folder, script: &str) {
    finish(folder.command("bash").arg(script).env("PISAC", pisac_path()), b"").text();
}

/// Asserts that `new` has every field of `old`, with a value of the same kind.
fn assert_has_fields(new: &Value, old: &Value, path: &str) {
    assert_eq!(std::mem::discriminant(new), std::mem::discriminant(old), "{path} was {old}, and is {new}");
    for (name, field) in old.as_object().into_iter().flatten() {
        assert_has_fields(new.get(name).unwrap_or_else(|| panic!("{path} lacks {name}")), field, name);
    }
    // How many remarks there are depends on the optimiser.
    if let Some(first) = old.get(0) {
        for element in new.as_array().into_iter().flatten() {
            assert_has_fields(element, first, path);
        }
    }
}

#[test]
fn command_lines_still_work() {
    let folder = folder();
    run_script(&folder, "commands.sh");
    for name in ["report-sve2.json", "report-gfx1100.json", "error.json"] {
        let [new, old] =
            [name, &format!("kept/{name}")].map(|path| serde_json::from_slice(&folder.read(path)).unwrap());
        assert_has_fields(&new, &old, name);
        assert_eq!(new.get("format"), old.get("format"));
        assert_eq!(new["kernels"][2]["name"], old["kernels"][2]["name"]);
    }
}

#[test]
fn c_programs_still_work() {
    run_script(&folder(), "programs.sh");
}

#[test]
fn a_crate_still_works() {
    let folder = folder();
    let manifest = folder.text("cargo/Cargo.toml").replace("../../../..", repository().to_str().unwrap());
    folder.write("cargo/Cargo.toml", manifest);
    folder.write("cargo/Cargo.lock", std::fs::read(repository().join("Cargo.lock")).unwrap());
    assert_eq!(cargo(&folder, "run --target aarch64-unknown-linux-gnu").text(), "ok\n");
}
