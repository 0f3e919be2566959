//! Keeps the dumps in `docs/` current.
//!
//! A fenced block that follows `<!-- pisac compile ... --dump-after STAGE -->` must be what that command
//! dumps, when it is run at the top of the repository. A line `...` stands for any number of lines.

use std::process::Command;

use crate::{finish, pisac_path, repository};

const GAP: &str = "...";

fn matches(pattern: &[&str], lines: &[&str]) -> bool {
    match pattern {
        [] => lines.is_empty(),
        [first, rest @ ..] if first.trim() == GAP => {
            (0..=lines.len()).any(|skipped| matches(rest, &lines[skipped..]))
        }
        [first, rest @ ..] => lines.first() == Some(first) && matches(rest, &lines[1..]),
    }
}

/// Without the words that name the stage.
fn dump(arguments: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(pisac_path());
    command.current_dir(repository()).arg("compile").args(arguments.split(' '));
    let outcome = finish(command.arg("-o").arg(folder.path().join("out")), b"");
    assert_eq!(outcome.status, 0, "{arguments}: {}", outcome.stderr);
    let (_, dump) = outcome.stderr.split_once(": ").unwrap_or_else(|| panic!("{arguments} dumps nothing"));
    dump.trim().to_owned()
}

#[test]
fn every_dump_is_what_the_compiler_prints() {
    let mut checked = 0;
    let mut stale = String::new();
    let paths = std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        let page = std::fs::read_to_string(&path).unwrap();
        for section in page.split("\n<!-- pisac compile ").skip(1) {
            let (arguments, rest) = section.split_once(" -->\n").expect("the comment ends its line");
            let mut lines = rest.trim_start().lines();
            assert!(lines.next().is_some_and(|line| line.starts_with("```")), "no block follows {arguments}");
            let shown: Vec<&str> = lines.take_while(|line| *line != "```").collect();
            let dump = dump(arguments);
            if !matches(&shown, &dump.lines().collect::<Vec<_>>()) {
                stale += &format!("{}: `pisac compile {arguments}` now gives\n{dump}\n\n", path.display());
            }
            checked += 1;
        }
    }
    assert!(checked > 0 && stale.is_empty(), "{stale}");
}

#[test]
fn only_a_gap_stands_for_other_lines() {
    let lines = ["a", "b", "c", "b"];
    for pattern in [&["a", "b", "c", "b"][..], &["...", "b"], &["a", "    ...", "b", "c", "..."]] {
        assert!(matches(pattern, &lines), "{pattern:?}");
    }
    for pattern in [&["a", "b"][..], &["b", "..."], &["...", "c", "...", "a", "..."], &["a", "c", "..."]] {
        assert!(!matches(pattern, &lines), "{pattern:?}");
    }
}
