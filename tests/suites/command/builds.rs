//! The example projects, and pisac under each build tool.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::{Folder, finish, pisac_path, repository};

const ANSWER: &str = "y[999] = 2498.5\n";
const QEMU: &str = "qemu-aarch64 -cpu max -L /usr/aarch64-linux-gnu";

/// Makes a file newer than anything built from it, without waiting for the clock.
fn touch(folder: &Folder, name: &str) {
    let file = std::fs::File::options().write(true).open(folder.0.path(name)).unwrap();
    file.set_modified(SystemTime::now() + Duration::from_secs(5)).unwrap();
}

#[test]
fn make_and_ninja_read_the_depfile() {
    const AWKWARD: &str = "a b#$c:d.pisa";
    let command = format!(
        "{} compile *.pisa --target sve2 -o k.o --depfile k.d && echo compiled",
        pisac_path().display()
    );
    for (tool, file, text) in [
        ("make -s", "Makefile", format!("k.o:\n\t{command}\n-include k.d\n")),
        (
            "ninja",
            "build.ninja",
            format!("rule pisac\n command = {command}\n depfile = k.d\nbuild k.o: pisac\n"),
        ),
    ] {
        let folder = Folder::with(&["saxpy.pisa"]);
        folder.write(AWKWARD, ".version 0.1;\n.target 100;\n");
        folder.write(file, text);
        let compiles = || folder.tool(tool).text().contains("compiled\n");
        assert!(compiles() && !compiles(), "{tool}");
        touch(&folder, AWKWARD);
        assert!(compiles(), "{tool}");
    }
}

#[test]
fn the_cmake_example_runs() {
    let folder = Folder::with(&["saxpy.pisa", "cmake/CMakeLists.txt", "cmake/aarch64.cmake", "cmake/main.c"]);
    let for_amd = "pisac_add_library(gpu TARGET gfx1100 SOURCES ../saxpy.pisa)\n\
                   add_library(user user.c)\ntarget_link_libraries(user PRIVATE gpu)\n";
    folder.write("cmake/CMakeLists.txt", folder.text("cmake/CMakeLists.txt") + for_amd);
    folder.write(
        "cmake/user.c",
        "#include \"gpu.h\"\nconst void *object(void) { return saxpy_gfx1100.object; }\n",
    );
    for (generator, build) in [("Ninja", "ninja"), ("Unix Makefiles", "make")] {
        let mut configure = folder.command("cmake");
        configure.args(["-S", "cmake", "-B", build, "-G", generator, "--toolchain", "aarch64.cmake"]);
        finish(configure.arg(format!("-DPISAC_EXECUTABLE={}", pisac_path().display())), b"").text();
        folder.tool(&format!("cmake --build {build}")).text();
        assert_eq!(folder.tool(&format!("{QEMU} {build}/saxpy")).text(), ANSWER);
    }
}

#[test]
fn the_hip_example_compiles() {
    let folder = Folder::with(&["saxpy.pisa", "hip/main.cpp"]);
    folder.pisac("compile saxpy.pisa --target gfx1100 --emit header -o hip/saxpy_gfx1100.h").text();
    folder.tool("clang++-22 -D__HIP_PLATFORM_AMD__ -Wall -Werror -c hip/main.cpp").text();
}

/// Cargo from a toolchain that has the standard library for AArch64.
fn cargo(folder: &Folder, arguments: &str) -> crate::Outcome {
    let tool =
        |name: &str| env::var_os("PISAC_CROSS_TOOLCHAIN").map(PathBuf::from).unwrap_or_default().join(name);
    let mut command = Command::new(tool("cargo"));
    command.current_dir(folder.0.path("cargo")).args(arguments.split(' ')).env("RUSTC", tool("rustc"));
    command.env("CARGO_TARGET_DIR", PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("example"));
    command.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    command.env(format!("CARGO_TARGET_{}_UNKNOWN_LINUX_GNU_LINKER", env::consts::ARCH.to_uppercase()), "cc");
    finish(
        command.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", QEMU).env("CARGO_INCREMENTAL", "0"),
        b"",
    )
}

#[test]
fn the_cargo_example_runs() {
    const RUN: &str = "run --target aarch64-unknown-linux-gnu";
    let folder = Folder::with(&["saxpy.pisa", "cargo/Cargo.toml", "cargo/build.rs", "cargo/src/main.rs"]);
    folder.write(
        "cargo/Cargo.toml",
        folder.text("cargo/Cargo.toml").replace("../..", repository().to_str().unwrap()),
    );
    folder.write("cargo/Cargo.lock", std::fs::read(repository().join("Cargo.lock")).unwrap());

    let output = cargo(&folder, RUN).text();
    assert!(
        output.starts_with("gfx1100: ") && output.contains("\ngfx1201: ") && output.ends_with(ANSWER),
        "{output}"
    );
    assert!(!cargo(&folder, "tree").text().contains("clap"));
    if env::consts::ARCH != "aarch64" {
        cargo(&folder, "run").fails(1, "Architecture");
    }

    let source = folder.text("saxpy.pisa");
    folder.write(
        "saxpy.pisa",
        source.replace(".target 100;", "").replace("%xi, %yi;\n  st", "%yi, %xi;\n  st"),
    );
    touch(&folder, "saxpy.pisa");
    let changed = cargo(&folder, RUN);
    assert!(changed.stderr.contains("warning: saxpy@"), "{}", changed.stderr);
    assert!(changed.text().ends_with("y[999] = 1001.5\n"));

    folder.write("saxpy.pisa", source.replace("fmad.f", "fmadd.f"));
    touch(&folder, "saxpy.pisa");
    cargo(&folder, RUN).fails(101, "--> ../saxpy.pisa:25:3");
}
