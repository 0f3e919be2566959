//! What goes wrong ends with the right status and a plain message, and harms no file.

use std::process::{Command, Stdio};

use serde_json::Value;

use crate::{Folder, finish, pisac_path};

const MISTYPED: &str =
    ".version 0.1;\n.target 100;\n.kernel @k() {\n  .reg .32b %a;\n  iad.32b %a, %a, 1;\n}\n";

#[test]
fn a_fault_leaves_old_outputs_as_they_were() {
    let folder = Folder::with(&["saxpy.pisa"]);
    folder.write("bad.pisa", MISTYPED);
    folder.write("out.o", "old");
    folder.pisac("compile bad.pisa --target sve2 -o out.o").fails(1, "bad.pisa:5:3");
    folder
        .pisac("compile saxpy.pisa --target sve2 -o out.o --emit obj --emit asm=no/such.s")
        .fails(1, "cannot write no/such.s");
    assert_eq!(folder.text("out.o"), "old");
    assert_eq!(folder.tool("ls -A").text(), "bad.pisa\nout.o\nsaxpy.pisa\n");
}

#[test]
fn wrong_usage_has_its_own_status() {
    let folder = Folder::with(&["saxpy.pisa"]);
    for (flags, words) in [
        ("--target radeon", "gfx1100"),
        ("--target x86_64-unknown-linux-gnu", "not for `x86_64"),
        ("--target aarch64-apple-darwin", "not for `aarch64-apple"),
        ("--target amdgcn-amd-amdhsa", "needs a processor"),
        ("--target aarch64-linux-gnu --cpu gfx1100", "no processor `gfx1100`"),
        ("--target sve2,gfx1100", "cannot have code for both"),
        ("--target gfx942,gfx1100 --emit asm", "can emit only"),
        ("--target MI300X", "did you mean `gfx942`?"),
        ("--target gfx1104", "did you mean `gfx1100`?"),
        ("--target gfx90a:xnack", "write `xnack+` or `xnack-`"),
        ("--target gfx90a:xnack+:xnack-", "set twice"),
        ("--target gfx1100:xnack+", "no setting `xnack`"),
        ("--target sve2 --emit object", "none of obj, asm"),
        ("--target sve2 --emit asm=a --emit ir=a", "two outputs"),
        ("--target sve2 -o ./saxpy.pisa", "overwrite the input"),
        ("--target sve2 --emit obj=a.o --emit header=./a.o", "two outputs"),
        ("--target sve2 --emit asm=- --emit ir=-", "two outputs"),
        ("--target sve2 -o a.o --depfile a.o", "two outputs"),
        ("--target sve2 --depfile saxpy.pisa", "overwrite the input"),
        ("--target sve2 -O3", "invalid value"),
    ] {
        folder.pisac(&format!("compile saxpy.pisa {flags}")).fails(2, words);
    }
}

#[test]
fn the_system_s_failures_are_plain_errors() {
    let folder = Folder::with(&["saxpy.pisa"]);
    folder.pisac("check missing.pisa").fails(1, "cannot read missing.pisa: No such file");
    folder.pisac("check .").fails(1, "cannot read .: Is a directory");
    folder.pisac("check /dev/zero").fails(1, "/dev/zero:1:1: the sources are larger");
    folder.pisac("compile saxpy.pisa --target sve2 -o /dev/full").fails(1, "No space left");
    folder.pisac("run saxpy.pisa --global 1 --arg buf:/dev/zero").fails(1, "larger than 1 GiB");

    for arguments in [&["compile", "saxpy.pisa", "--target=sve2", "--emit=asm"][..], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command(pisac_path());
        let output = command.args(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"));
    }
}

#[test]
fn an_output_goes_through_a_link_whose_target_does_not_exist_yet() {
    let folder = Folder::with(&["saxpy.pisa"]);
    std::os::unix::fs::symlink("real.s", folder.0.path("link.s")).unwrap();
    folder
        .pisac("compile saxpy.pisa --target sve2 --emit asm=link.s --emit ir=real.s")
        .fails(2, "two outputs");
    folder.pisac("compile saxpy.pisa --target sve2 --emit asm=link.s").fails(0, "");
    assert!(folder.0.path("link.s").is_symlink() && folder.text("real.s").contains("saxpy"));
}

#[test]
fn warnings_can_be_errors() {
    let folder = Folder::with(&[]);
    folder.write("old.pisa", ".kernel @k() {\n}\n");
    for command in ["check old.pisa", "compile old.pisa --target gfx1100"] {
        folder.pisac(&format!("{command} -Werror")).fails(1, "warnings are treated as errors");
        assert!(!folder.0.path("old.hsaco").exists());
        folder.pisac(command).fails(0, "warning: ");
    }
}

#[test]
fn diagnostics_come_as_json_lines() {
    let folder = Folder::with(&[]);
    let outcome = folder.pisac_with(&["check", "-", "--error-format", "json"], MISTYPED.as_bytes());
    let [error] =
        &outcome.stderr.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>()[..]
    else {
        panic!("{}", outcome.stderr)
    };
    let place = ["severity", "file", "line", "column"].map(|field| error[field].to_string());
    assert_eq!(place, ["\"error\"", "\"<stdin>\"", "5", "3"]);
    assert!(error["help"][0].as_str().unwrap().contains("iadd"));
}

/// No input is known to make the compiler panic, so this runs itself again and panics in its place.
#[test]
fn a_bug_says_how_to_report_it_and_prints_nothing() {
    const CHILD: &str = "PISAC_TEST_PANICS";
    if std::env::var_os(CHILD).is_some() {
        let on_a_worker = || {
            let _working = pisac_ir::Working::start();
            panic!("on a worker")
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        println!("{}", pisac::internal::contained::<()>(|| panic!("on the caller")).unwrap_err());
        println!("{}", pisac::internal::contained::<()>(|| pool.install(on_a_worker)).unwrap_err());
        _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            pool.install(|| panic!("in the program"))
        }));
        return;
    }
    for (backtrace, panics) in [(None, 1), (Some("0"), 1), (Some("1"), 3)] {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["a_bug_says_how", "--nocapture"]).env(CHILD, "1").env_remove("RUST_BACKTRACE");
        let outcome = finish(command.envs(backtrace.map(|value| ("RUST_BACKTRACE", value))), b"");
        assert!(outcome.stderr.contains("in the program"));
        assert_eq!(outcome.stderr.matches("panicked at").count(), panics, "{}", outcome.stderr);
        let errors = outcome.text();
        assert!(
            errors.contains("bug in pisac: on the caller") && errors.contains("bug in pisac: on a worker")
        );
        assert_eq!(errors.matches("help: please report this").count(), 2, "{errors}");
    }
}
