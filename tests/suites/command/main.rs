//! The `pisac` command as a user meets it, from an empty folder.

mod builds;
mod code;
mod constants;
mod debugging;
mod docs;
mod failures;
mod languages;
mod linking;
mod loops;
mod outputs;
mod page;
mod races;
mod released;
mod reports;
mod run;
mod tutorial;
mod watching;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use pisac_tests::tool::Scratch;

const BOTH: [&str; 2] = ["sve2", "gfx1100"];

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// `tests/run` builds the command one folder above the tests.
fn pisac_path() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().with_file_name("pisac")
}

/// A path in the folder where `tests/run` installs tools.
fn installed(path: &str) -> PathBuf {
    let in_home = || std::env::home_dir().unwrap().join(".cache");
    std::env::var_os("XDG_CACHE_HOME").map_or_else(in_home, PathBuf::from).join("pisac").join(path)
}

struct Folder(Scratch);

struct Outcome {
    status: i32,
    stdout: Vec<u8>,
    stderr: String,
}

impl Outcome {
    #[track_caller]
    fn text(self) -> String {
        assert_eq!(self.status, 0, "{}", self.stderr);
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    #[track_caller]
    fn fails(self, status: i32, words: &str) {
        assert!(self.status == status && self.stderr.contains(words), "{}: {}", self.status, self.stderr);
    }
}

impl Folder {
    /// Holds copies of these examples.
    fn with(examples: &[&str]) -> Self {
        let folder = Self(Scratch::new().unwrap());
        for name in examples {
            folder.write(name, std::fs::read(repository().join("examples").join(name)).unwrap());
        }
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.0.path(name).parent().unwrap()).unwrap();
        self.0.write(name, contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        self.0.read(name).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path("."));
        command
    }

    /// Runs pisac with nothing in its environment, and so with no other program in reach.
    fn pisac_with(&self, arguments: &[&str], input: &[u8]) -> Outcome {
        finish(self.command(pisac_path()).env_clear().args(arguments), input)
    }

    fn pisac(&self, line: &str) -> Outcome {
        self.pisac_with(&line.split(' ').collect::<Vec<_>>(), b"")
    }

    fn tool(&self, line: &str) -> Outcome {
        let mut words = line.split(' ');
        finish(self.command(words.next().unwrap()).args(words), b"")
    }
}

fn finish(command: &mut Command, input: &[u8]) -> Outcome {
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child =
        child.unwrap_or_else(|error| panic!("cannot start {command:?}, which tests/run provides: {error}"));
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    Outcome { status: output.status.code().unwrap_or(-1), stdout: output.stdout, stderr }
}
