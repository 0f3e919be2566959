//! Follows `docs/tutorial.md` in an empty folder.
//!
//! A `console` block holds commands and what they print, in which `...` stands for any text. Any other block
//! is a file, whose first line is a comment with its path.

use std::env;

use crate::builds::{cross_toolchain, set_up_cargo};
use crate::{Folder, finish, installed, pisac_path, repository};

/// Whether `actual` is `expected`, with any text for each `...`.
fn matches(expected: &str, actual: &str) -> bool {
    let Some((start, rest)) = expected.split_once("...") else { return expected == actual };
    let Some(actual) = actual.strip_prefix(start) else { return false };
    (0..=actual.len()).filter_map(|skipped| actual.get(skipped..)).any(|actual| matches(rest, actual))
}

fn tidy(text: &str) -> String {
    text.trim().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}

fn run(folder: &Folder, command: &str) -> String {
    let mut shell = folder.command("bash");
    shell.arg("-c").arg(format!("exec 2>&1\n{command}")).env("PISAC", repository());
    set_up_cargo(&mut shell);
    let mut path = vec![pisac_path().parent().unwrap().to_owned(), installed("python-3.12/bin")];
    path.extend(cross_toolchain());
    path.extend(env::split_paths(&env::var_os("PATH").unwrap()));
    let outcome = finish(shell.env("PATH", env::join_paths(path).unwrap()), b"");
    let output = String::from_utf8_lossy(&outcome.stdout).into_owned();
    assert!(outcome.status == 0 || output.contains("warnings are treated as errors"), "{command}\n{output}");
    output
}

#[test]
fn the_tutorial_works() {
    let folder = Folder::with(&[]);
    // The versions that the other tests have built already.
    folder.write("Cargo.lock", std::fs::read(repository().join("Cargo.lock")).unwrap());
    let page = std::fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let mut commands = 0;
    for block in page.split("\n```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        if language != "console" {
            let path = text.lines().next().unwrap().trim_start_matches(['/', '#', ' ']);
            folder.write(path, format!("{text}\n"));
            continue;
        }
        for exchange in format!("\n{text}").replace("\\\n", "").split("\n$ ").skip(1) {
            let (command, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let actual = run(&folder, command);
            assert!(matches(&tidy(expected), &tidy(&actual)), "$ {command}\n{actual}");
            commands += 1;
        }
    }
    assert_eq!(commands, page.matches("\n$ ").count());
}
