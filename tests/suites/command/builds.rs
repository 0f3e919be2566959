//! The example projects, and pisac under each build tool.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::{Folder, finish, pisac_path, repository};

const ANSWER: &str = "y[999] = 2498.5\n";
pub const QEMU: &str = "qemu-aarch64 -cpu max -L /usr/aarch64-linux-gnu";

/// Makes a file newer than anything built from it, without waiting for the clock.
fn touch(folder: &Folder, name: &str) {
    let file = std::fs::File::options().write(true).open(folder.0.path(name)).unwrap();
    file.set_modified(SystemTime::now() + Duration::from_secs(5)).unwrap();
}

#[test]
fn make_ninja_and_cmake_read_the_depfile() {
    const AWKWARD: &str = "a b#$c:d%(e).pisa";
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

    // CMake reads a colon, but does not escape it again in its own makefile.
    let awkward = AWKWARD.replace(':', "");
    let folder = Folder::with(&["saxpy.pisa"]);
    folder.write(&awkward, ".version 0.1;\n.target 100;\n");
    folder.write("compile", command);
    let project = "cmake_minimum_required(VERSION 3.20)\nproject(k NONE)\n\
        add_custom_command(OUTPUT k.o COMMAND sh compile DEPFILE k.d)\nadd_custom_target(k ALL DEPENDS k.o)\n";
    folder.write("CMakeLists.txt", project);
    finish(folder.command("cmake").args([".", "-G", "Unix Makefiles"]), b"").text();
    let compiles = || folder.tool("cmake --build .").text().contains("compiled\n");
    assert!(compiles() && !compiles());
    touch(&folder, &awkward);
    assert!(compiles());
}

#[test]
fn a_depfile_refuses_paths_that_make_would_misread() {
    let folder = Folder::with(&["saxpy.pisa"]);
    for name in ["a=b.pisa", "a;b.pisa", "a|b.pisa", "a(b)"] {
        folder.write(name, folder.read("saxpy.pisa"));
        let outcome = folder.pisac(&format!("compile {name} --target sve2 -o k.o --depfile k.d"));
        outcome.fails(1, &format!("no way to write the path \"{name}\""));
    }
    for name in ["a=b.o", "a%.o"] {
        folder
            .pisac(&format!("compile saxpy.pisa --target sve2 -o {name} --depfile k.d"))
            .fails(1, "no way to write");
    }
    assert!(!folder.0.path("k.o").exists() && !folder.0.path("k.d").exists());
}

#[test]
fn a_cmake_library_can_be_installed_and_found() {
    let folder = Folder::with(&["saxpy.pisa", "cmake/aarch64.cmake", "cmake/main.c"]);
    folder.write("Pisac.cmake", folder.pisac("cmake").text());
    let library = r#"
        cmake_minimum_required(VERSION 3.20)
        project(kernels C)
        include(Pisac.cmake)
        foreach(processor sve2 sve2p2 gfx1100)
          pisac_add_library(saxpy_${processor} TARGET ${processor} SOURCES saxpy.pisa SYMBOL_PREFIX ${processor}_
                            SIGNATURES "saxpy(*const f32, *mut f32, f32, u32)"
                            OPTIONS $<$<CONFIG:Debug>:-O0> "$<$<CONFIG:Release>:-g;--visibility=hidden>")
          install(TARGETS saxpy_${processor} EXPORT kernels)
        endforeach()
        install(EXPORT kernels DESTINATION lib/cmake FILE kernels-config.cmake)
        file(WRITE ${CMAKE_BINARY_DIR}/array.pisa ".kernel @k(.param[8] %pair) {}")
        pisac_add_library(array TARGET sve2 SOURCES ${CMAKE_BINARY_DIR}/array.pisa SIGNATURES "k([f32; 2])")"#;
    let user = "cmake_minimum_required(VERSION 3.20)\nproject(user C)\n\
        include(../installed/lib/cmake/kernels-config.cmake)\n\
        add_executable(saxpy main.c)\ntarget_link_libraries(saxpy saxpy_sve2 saxpy_sve2p2 saxpy_gfx1100)\n";
    folder.write("CMakeLists.txt", library);
    folder.write("cmake/CMakeLists.txt", user);
    let configure = |source: &str, build: &str| {
        let mut cmake = folder.command("cmake");
        cmake.args(["-S", source, "-B", build, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release", "--toolchain"]);
        cmake.arg(folder.0.path("cmake/aarch64.cmake"));
        finish(cmake.arg(format!("-DPISAC_EXECUTABLE={}", pisac_path().display())), b"").text();
        folder.tool(&format!("cmake --build {build}")).text();
    };
    configure(".", "library");
    folder.tool("cmake --install library --prefix installed").text();
    std::fs::remove_dir_all(folder.0.path("library")).unwrap();
    configure("cmake", "user");
    assert_eq!(folder.tool(&format!("{QEMU} user/saxpy")).text(), ANSWER);
    let contents = folder.tool("llvm-readelf-22 -S -s installed/lib/libsaxpy_sve2.a").text();
    assert!(contents.contains(".debug_line") && contents.contains("HIDDEN"), "{contents}");
    assert!(folder.0.path("installed/include/saxpy_gfx1100.h").exists());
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

/// Cargo from a toolchain that has the standard library for AArch64.
pub fn cargo(folder: &Folder, arguments: &str) -> crate::Outcome {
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

#[test]
fn crates_with_one_kernel_name_each_run_their_own() {
    let folder = Folder::with(&[]);
    let build = "fn main() {\n    pisac::Build::new().file(\"k.pisa\").file(\"k.pisa\").allow_multiple_definition(true)\n        \
        .visibility(pisac::Visibility::Hidden).compile(\"kernels\");\n}\n";
    let launch = "mod kernels { include!(concat!(env!(\"OUT_DIR\"), \"/kernels.rs\")); }
        pub fn value() -> u32 {
            unsafe {
                kernels::init::with().run(&kernels::pisa::Range::new([1], [1])).unwrap();
                u32::from_le_bytes(*kernels::variables::value().unwrap())
            }
        }\n";
    let main = "fn main() { print!(\"{} {} {}\", value(), one::value(), two::value()); }\n";
    for (value, name, path) in [(1, "one", "cargo/one"), (2, "two", "cargo/two"), (3, "namesakes", "cargo")] {
        let mut manifest = format!(
            "[package]\nname = \"{name}\"\nedition = \"2024\"\n\
             [build-dependencies]\npisac = {{ path = {:?}, default-features = false }}\n",
            repository()
        );
        if path == "cargo" {
            manifest += "[dependencies]\none.path = \"one\"\ntwo.path = \"two\"\n[workspace]\n";
            folder.write("cargo/src/main.rs", format!("{launch}{main}"));
        } else {
            folder.write(&format!("{path}/src/lib.rs"), launch);
        }
        let kernel = format!(
            ".export .global .align 4 .host_access(\"value\") @value[4];\n\
             .kernel @init() {{ .reg .32b %x; mov.32b %x, {value}; st.global.32b [@value], %x; }}\n"
        );
        folder.write(&format!("{path}/Cargo.toml"), manifest);
        folder.write(&format!("{path}/build.rs"), build);
        folder.write(&format!("{path}/k.pisa"), kernel);
    }
    folder.write("cargo/Cargo.lock", std::fs::read(repository().join("Cargo.lock")).unwrap());
    assert_eq!(cargo(&folder, "run --target aarch64-unknown-linux-gnu").text(), "3 1 2");
}
