//! What a program that links an AArch64 object sees: the launchers, the header and the bindings.

mod linking;
mod processors;

use std::sync::LazyLock;

use object::{Object, ObjectSection};
use pisac::{Compiled, Compiler, Sources};
use pisac_aarch64::Cpu;
use pisac_backend::Options;
use pisac_tests::Program;
use pisac_tests::tool::Scratch;

const KERNELS: &str = include_str!("kernels.pisa");
const NAMES: &str = include_str!("names.pisa");
const SCALE_SIGNATURE: &str = "scale(u8, *mut f32, f32, [f32; 3])";
const CLANG: [&str; 5] = ["--target=aarch64-linux-gnu", "-O1", "-Wall", "-Werror", "-pthread"];
const PROCESSORS: [&str; 3] = [
    "max,pauth-impdef=on,sve-default-vector-length=16",
    "max,pauth=off,sve-default-vector-length=48",
    "max,pauth-impdef=on,sve-default-vector-length=256",
];

fn compile(target: &str, text: &str, adjust: impl FnOnce(&mut Options)) -> Result<Compiled, String> {
    let mut compiler = Compiler::new(target.parse().unwrap());
    adjust(pisac::internal::options(&mut compiler));
    compiler.compile(Sources::new().text("kernels.pisa", text)).map_err(|error| error.to_string())
}

/// The objects and headers that `host.c` uses.
static FILES: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(|| {
    let plain = compile("sve2", KERNELS, |options| options.line_tables = true).unwrap();
    let newer = compile("sve2p2", KERNELS, |options| {
        options.symbol_prefix = "newer_".into();
        options.signatures.push(SCALE_SIGNATURE.parse().unwrap());
    });
    let newer = newer.unwrap();
    vec![
        ("kernels.o", plain.object().unwrap()),
        ("kernels.h", plain.header().unwrap().into()),
        ("newer.o", newer.object().unwrap()),
        ("newer.h", newer.header().unwrap().into()),
    ]
});

fn folder() -> Scratch {
    let scratch = Scratch::new().unwrap();
    FILES.iter().for_each(|(name, bytes)| scratch.write(name, bytes).unwrap());
    scratch
}

fn clang(scratch: &Scratch, arguments: &str) -> Result<Vec<u8>, String> {
    scratch.run("clang-22", &CLANG.into_iter().chain(arguments.split(' ')).collect::<Vec<_>>())
}

/// Runs a command line, and gives what it prints.
fn tool(scratch: &Scratch, line: &str) -> String {
    let words: Vec<&str> = line.split(' ').collect();
    String::from_utf8(scratch.run(words[0], &words[1..]).unwrap()).unwrap()
}

fn emulate(scratch: &Scratch, processor: &str, case: &str) -> String {
    let command = ["-cpu", processor, "-L", "/usr/aarch64-linux-gnu", "./host", case];
    let output = scratch.run("qemu-aarch64", &command);
    String::from_utf8(output.unwrap_or_else(|error| panic!("{case} on {processor}: {error}"))).unwrap()
}

fn link_host(scratch: &Scratch) {
    scratch.write("host.c", include_str!("host.c")).unwrap();
    scratch.write("registers.s", include_str!("registers.s")).unwrap();
    clang(scratch, "-c host.c registers.s").unwrap();
    clang(scratch, "-static -fuse-ld=lld -Wl,--wrap=getauxval host.o registers.o kernels.o newer.o -o host")
        .unwrap();
}

#[test]
fn a_c_program_launches_kernels() {
    let scratch = folder();
    scratch.write("kernels.pisa", KERNELS).unwrap();
    link_host(&scratch);
    for case in ["slices", "errors", "workspace", "threads", "stack", "unwinding", "variables", "types"] {
        for processor in PROCESSORS {
            emulate(&scratch, processor, case);
        }
    }
    emulate(&scratch, PROCESSORS[0], "features");
    for processor in ["cortex-a72", "a64fx"] {
        emulate(&scratch, processor, "old_processor");
    }
    let annotated = String::from_utf8(scratch.run("llvm-objdump-22", &["-S", "kernels.o"]).unwrap()).unwrap();
    assert!(annotated.contains("fmad.f %value, %value, %by, %plus;"));

    for linker in ["bfd", "lld"] {
        let link = |rest: &str| {
            clang(&scratch, &format!("-fuse-ld={linker} -Wl,--fatal-warnings,-z,text {rest}")).unwrap()
        };
        link("-shared kernels.o -o libkernels.so");
        for kernels in ["-pie kernels.o", "-no-pie ./libkernels.so"] {
            link(&format!("-Wl,--wrap=getauxval host.o registers.o newer.o {kernels} -o host"));
            for case in ["variables", "unwinding"] {
                emulate(&scratch, PROCESSORS[0], case);
            }
        }
        let segments = scratch.run("llvm-readelf-22", &["-l", "libkernels.so"]).unwrap();
        let segments = String::from_utf8(segments).unwrap();
        assert!(
            segments.lines().any(|line| line.contains("GNU_STACK") && line.contains(" RW ")),
            "{segments}"
        );
    }
}

#[test]
fn no_number_becomes_an_untyped_parameter() {
    let scratch = folder();
    for (factor, is_valid) in
        [("pisa_f32(2.5f)", true), ("2.5f", false), ("2", false), ("pisa_f64(2.5)", false)]
    {
        let call = format!("scale_run(range, pisa_u8(0), 0, {factor}, pisa_bytes12_from(range))");
        let text = format!("#include \"kernels.h\"\nint f(pisa_range *range) {{ return {call}; }}\n");
        scratch.write("call.c", text).unwrap();
        for language in ["c", "c++"] {
            let result = clang(&scratch, &format!("-w -fsyntax-only -x {language} call.c"));
            assert_eq!(result.is_ok(), is_valid, "{factor} in {language}: {result:?}");
        }
    }
}

#[test]
fn a_signature_must_fit_its_kernel() {
    for (signature, fault) in [
        ("scale(u8)", "has 1 parameters, and the kernel has 4"),
        ("scale(_, _, f64, _)", "gives 8 bytes to `factor`, which has 4"),
        ("mark(u64)", "`mark`, which is no kernel"),
    ] {
        let error =
            compile("sve2", KERNELS, |options| options.signatures.push(signature.parse().unwrap())).err();
        assert!(error.as_ref().is_some_and(|error| error.contains(fault)), "{signature}: {error:?}");
    }
}

#[test]
fn no_name_breaks_the_header_or_the_assembly() {
    let (scratch, compiled) = (Scratch::new().unwrap(), compile("sve2", NAMES, |_| ()).unwrap());
    scratch.write("names.h", compiled.header().unwrap()).unwrap();
    scratch.write("names.s", compiled.assembly().unwrap()).unwrap();
    scratch.write("names.o", compiled.object().unwrap()).unwrap();
    let user = "#include <errno.h>\n#include <stdio.h>\n#include \"names.h\"\n#include \"names.h\"\n\
        int main(void) {\n    static pisa_range range;\n    range.global_size[0] = range.local_size[0] = range.work_dim = 1;\n    \
        return a_b_run(&range) || sp_run(&range) || u32_run(&range, pisa_shared(4)) || *(char *)int_address() != 1;\n}\n";
    scratch.write("user.c", user).unwrap();
    let strict = "-Wall -Wextra -Wshadow -Wconversion -pedantic -Werror -fsyntax-only";
    clang(&scratch, &format!("{strict} -x c++ -std=c++11 user.c")).unwrap();
    let gcc = format!("{strict} -std=c99 user.c");
    scratch.run("aarch64-linux-gnu-gcc", &gcc.split(' ').collect::<Vec<_>>()).unwrap();
    for kernels in ["names.o", "names.s"] {
        clang(&scratch, &format!("-static -fuse-ld=lld user.c {kernels} -o host")).unwrap();
        emulate(&scratch, PROCESSORS[0], "");
    }
}

#[test]
fn bindings_compile_anywhere() {
    let scratch = Scratch::new().unwrap();
    for (name, text, signature) in [("kernels.rs", KERNELS, SCALE_SIGNATURE), ("names.rs", NAMES, "std()")] {
        let options = Options { signatures: vec![signature.parse().unwrap()], ..Options::default() };
        let program =
            pisac_aarch64::compile(Program::new([(name, text)]).unwrap().module, &Cpu::Sve2.into(), &options);
        scratch.write(name, program.unwrap().bindings().unwrap().unwrap()).unwrap();
    }
    let user = r#"
        include!("names.rs");
        mod kernels { include!("kernels.rs"); }
        fn main() {
            let launch = kernels::scale::with(1, ::core::ptr::null_mut(), 2.5, [0.0; 3]);
            #[cfg(not(target_arch = "aarch64"))]
            assert_eq!(
                unsafe { launch.run_on_threads(&kernels::pisa::Range::new([8], [4]), 2) },
                Err(kernels::pisa::Error::Architecture)
            );
            _ = launch;
        }"#;
    scratch.write("user.rs", user).unwrap();
    scratch.run("rustc", &["--edition=2021", "-Dwarnings", "user.rs"]).unwrap();
    scratch.run(&scratch.path("user").to_string_lossy(), &[]).unwrap();
}

#[test]
fn a_section_must_suit_its_variable() {
    for (declaration, fault) in [
        (r#".global .section(".text") @v[4];"#, "another meaning"),
        (r#".global .section(".rodata.x") @v[4];"#, "only constants"),
        (r#".const .section(".bss") @v = { .8b 1 };"#, "only zeros"),
    ] {
        let error = compile("sve2", &format!(".export {declaration}"), |_| ()).err();
        assert!(error.as_ref().is_some_and(|error| error.contains(fault)), "{declaration}: {error:?}");
    }
}

#[test]
fn only_sve2p2_finds_the_first_lane_with_firstp() {
    let kernel = ".kernel @k(.param[8] .addrspace(global) %out) {
        .reg .64b %at; .reg .32b %v; .pred %p;
        ld.param.64b %at, [%out]; umad.full.32b %at, %localid.x, 4, %at; ld.global.32b %v, [%at];
        ucmp.eq.32b %p, %v, 0; return.cond %p;
        redfirstidx.32b %v, 0xffffffff; st.global.32b [%at], %v;
    }";
    // The bits that the instruction's page in Arm's manual fixes.
    let is_firstp = |word: u32| word & 0xff3f_c200 == 0x2521_8000;
    for (target, expected) in [("sve2", false), ("sve2p2", true)] {
        let bytes = compile(target, kernel, |_| ()).unwrap().object().unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let text = file.section_by_name(".text.k").unwrap().data().unwrap();
        assert_eq!(text.as_chunks().0.iter().any(|&word| is_firstp(u32::from_le_bytes(word))), expected);
    }
}
