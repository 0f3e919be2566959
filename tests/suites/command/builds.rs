//! The example projects, and pisac under each build tool.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::{Folder, finish, pisac_path, repository};

pub const ANSWER: &str = "y[999] = 2498.5\n";
/// Every user compiles them. Measure the cost of another as `docs/benchmarks.md` says.
const MAX_DEPENDENCIES: usize = 63;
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
        pisac_add_library(kernels TARGET sve2 SOURCES saxpy.pisa SIGNATURES "saxpy(*const f32, *mut f32, f32, u32)")
        install(TARGETS kernels EXPORT kernels)
        foreach(processor sve2 gfx1100)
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
        add_executable(saxpy main.c)\ntarget_link_libraries(saxpy saxpy_sve2 kernels saxpy_gfx1100)\n";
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
fn cmake_defines_constants_and_refuses_to_link_for_another_architecture() {
    let folder = Folder::with(&[]);
    folder.write("Pisac.cmake", folder.pisac("cmake").text());
    folder.write("k.pisa", ".export .const .host_access(\"tile\") @TILE[4];");
    folder.write("app/main.c", "#include \"k.h\"\nint main(void) { return *(const char *)tile_address(); }");
    let project = "cmake_minimum_required(VERSION 3.20)\nproject(k C)\ninclude(Pisac.cmake)\n\
        pisac_add_library(k TARGET sve2 SOURCES k.pisa DEFINES TILE=u16:42,0)\n\
        if(APP)\nadd_subdirectory(app)\nendif()\n";
    folder.write("CMakeLists.txt", project);
    folder.write("app/CMakeLists.txt", "add_executable(app main.c)\ntarget_link_libraries(app PRIVATE k)\n");
    let configure = |flags: &[&str]| {
        let pisac = format!("-DPISAC_EXECUTABLE={}", pisac_path().display());
        finish(folder.command("cmake").args(["-S", ".", "-G", "Ninja", &pisac]).args(flags), b"")
    };
    configure(&["-B", "cross", "-DAPP=1", "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc"]).text();
    folder.tool("cmake --build cross").text();
    assert_eq!(folder.tool(&format!("{QEMU} cross/app/app")).status, 42);
    configure(&["-B", "host"]).text();
    if env::consts::ARCH != "aarch64" {
        configure(&["-B", "host", "-DAPP=1"]).fails(1, "app links k, which is AArch64 code");
    }
}

#[test]
fn the_cmake_example_runs() {
    let folder = Folder::with(&["saxpy.pisa", "cmake/CMakeLists.txt", "cmake/aarch64.cmake", "cmake/main.c"]);
    let for_amd = "pisac_add_library(gpu TARGET gfx942 gfx1100 SOURCES ../saxpy.pisa)\n\
                   add_library(user user.c)\ntarget_link_libraries(user PRIVATE gpu)\n";
    folder.write("cmake/CMakeLists.txt", folder.text("cmake/CMakeLists.txt") + for_amd);
    folder.write(
        "cmake/user.c",
        "#include \"gpu.h\"\nconst void *object(void) { return saxpy_bundle.object; }\n",
    );
    for (generator, build) in [("Ninja", "ninja"), ("Unix Makefiles", "make")] {
        let mut configure = folder.command("cmake");
        configure.args(["-S", "cmake", "-B", build, "-G", generator, "--toolchain", "aarch64.cmake"]);
        finish(configure.arg(format!("-DPISAC_EXECUTABLE={}", pisac_path().display())), b"").text();
        folder.tool(&format!("cmake --build {build}")).text();
        for emulator in [QEMU.to_owned(), QEMU.replace("max", "a64fx")] {
            assert_eq!(folder.tool(&format!("{emulator} {build}/saxpy")).text(), ANSWER);
        }
    }
}

/// The folder of a toolchain that has the standard library for AArch64. Without one, the usual toolchain must have it.
pub fn cross_toolchain() -> Option<PathBuf> {
    env::var_os("PISAC_CROSS_TOOLCHAIN").map(PathBuf::from)
}

pub fn set_up_cargo(command: &mut Command) {
    command.env("RUSTC", cross_toolchain().unwrap_or_default().join("rustc"));
    command.env("CARGO_TARGET_DIR", PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("example"));
    command.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    command.env(format!("CARGO_TARGET_{}_UNKNOWN_LINUX_GNU_LINKER", env::consts::ARCH.to_uppercase()), "cc");
    command.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", QEMU).env("CARGO_INCREMENTAL", "0");
    // Build scripts have no debug information, so tests that have none can share their pisac.
    command.env("CARGO_PROFILE_DEV_DEBUG", "false");
}

pub fn cargo(folder: &Folder, arguments: &str) -> crate::Outcome {
    let mut command = Command::new(cross_toolchain().unwrap_or_default().join("cargo"));
    set_up_cargo(&mut command);
    finish(command.current_dir(folder.0.path("cargo")).args(arguments.split(' ')), b"")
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
    let tree = cargo(&folder, "tree --edges normal,build --prefix none --no-dedupe").text();
    let crates: BTreeSet<_> =
        tree.lines().filter(|line| !line.contains("pisac") && !line.contains("saxpy")).collect();
    assert!(!tree.contains("clap") && crates.len() <= MAX_DEPENDENCIES, "{crates:#?}");
    assert!(cargo(&folder, "test").text().contains("ok. 2 passed"));
    if env::consts::ARCH != "aarch64" {
        cargo(&folder, "run").fails(1, "Architecture");
    }

    // A build that names no processor follows Cargo's, and one that names several has them all.
    let script = folder.text("cargo/build.rs");
    for (targets, flags) in [("", "'-Ctarget-cpu=a64fx'"), (".target(\"sve2\").target(\"sve\")", "")] {
        let build = format!("pisac::Build::new().file(\"../saxpy.pisa\"){targets}.compile(\"kernels\")");
        let main = "mod kernels { include!(concat!(env!(\"OUT_DIR\"), \"/kernels.rs\")); }
            fn main() { print!(\"{}\", kernels::saxpy::supported()); }";
        folder.write("cargo/build.rs", format!("fn main() {{ {build}; }}"));
        folder.write("cargo/src/bin/probe.rs", main);
        let settings = format!("--config=build.rustflags=[{flags}]");
        let build = format!("build --target aarch64-unknown-linux-gnu --bin probe {settings}");
        cargo(&folder, &build).text();
        let probe = concat!(env!("CARGO_TARGET_TMPDIR"), "/example/aarch64-unknown-linux-gnu/debug/probe");
        assert_eq!(folder.tool(&format!("{} {probe}", QEMU.replace("max", "a64fx"))).text(), "true");
    }
    std::fs::remove_file(folder.0.path("cargo/src/bin/probe.rs")).unwrap();
    folder.write("cargo/build.rs", script);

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

#[test]
fn every_kind_of_parameter_reaches_the_interpreter() {
    let folder = Folder::with(&[]);
    let kernel = ".version 0.1; .target 100; .const .align 2 @K[2];
        .kernel @type(.param[8] .addrspace(global) %interpreter, .param[4] .addrspace(shared) %self,
                      .param[2] %half, .param[4] %pair, .param[3] %record) {
          .reg .64b %at; .reg .32b %tile; .reg .v4.16b %all;
          ld.param.32b %tile, [%self];
          st.shared.32b [%tile + 12], %tile;
          ld.param.16b %all.x, [%half];
          ld.param.16b %all.y, [%pair + 2];
          ld.param.16b %all.z, [%record];
          ld.const.16b %all.w, [@K];
          ld.param.64b %at, [%interpreter];
          st.global.v4.16b [%at], %all;
        }";
    let build = r#"fn main() {
        pisac::Build::new().file("k.pisa").file("k.pisa").allow_multiple_definition(true).define("K", "f16:2")
            .signature("type(_, _, f16, [i16; 2], _)").target("gfx1100").interpreter(true).compile("k");
    }"#;
    let main = r#"#![deny(warnings)]
    include!(concat!(env!("OUT_DIR"), "/k.interpret.rs"));
    fn main() {
        let mut out = [0u16; 4];
        pisa_type_0::interpret(&mut out, 16, 0x3c00, [1, 2], [3, 1, 9]).run([1], [1]).unwrap();
        let race = pisa_type_0::interpret(&mut [0u64], 16, 0, [0; 2], [0; 3]).run([2], [2]).unwrap_err();
        print!("{out:x?} {}", race.diagnostics()[0].location.as_ref().unwrap());
    }"#;
    let dependency = format!("pisac = {{ path = {:?}, default-features = false }}", repository());
    let manifest = format!(
        "[package]\nname = \"kinds\"\nedition = \"2024\"\n[dependencies]\n{dependency}\n[build-dependencies]\n{dependency}\n[workspace]\n"
    );
    for (path, text) in
        [("k.pisa", kernel), ("build.rs", build), ("src/main.rs", main), ("Cargo.toml", &manifest)]
    {
        folder.write(&format!("cargo/{path}"), text);
    }
    folder.write("cargo/Cargo.lock", std::fs::read(repository().join("Cargo.lock")).unwrap());
    assert_eq!(cargo(&folder, "run").text(), "[3c00, 2, 103, 4000] k.pisa:6:11");
}
