//! What an object does to the program that links it, and to the other objects there.

use pisac::{Compiler, Sources, Visibility};
use pisac_aarch64::Cpu;
use pisac_backend::Options;
use pisac_tests::Program;
use pisac_tests::tool::Scratch;

use crate::{PROCESSORS, clang, compile, emulate, folder, tool};

const LINKERS: [&str; 2] = ["bfd", "lld"];

/// A kernel `init`, which stores `value`.
fn init(value: u32) -> String {
    format!(
        ".kernel @init(.param[8] .addrspace(global) %out) {{\n.reg .64b %at;\n.reg .32b %x;\n\
         ld.param.64b %at, [%out];\nmov.32b %x, {value};\nst.global.32b [%at], %x;\n}}\n"
    )
}

#[test]
fn branch_protection_stays_on_and_holds() {
    let scratch = folder();
    scratch.write("host.c", include_str!("host.c")).unwrap();
    scratch.write("registers.s", include_str!("registers.s")).unwrap();
    scratch.write("protected.c", "int protected_by_clang(void) { return 1; }\n").unwrap();
    clang(&scratch, "-c host.c registers.s").unwrap();
    clang(&scratch, "-c -fPIC -mbranch-protection=standard protected.c").unwrap();
    for linker in LINKERS {
        // Debian's start files have no landing pads.
        let inputs = "-shared -nostartfiles protected.o kernels.o";
        clang(&scratch, &format!("-fuse-ld={linker} {inputs} -o libkernels.so")).unwrap();
        let notes = tool(&scratch, "llvm-readelf-22 -n libkernels.so");
        assert!(notes.contains("aarch64 feature: BTI, PAC\n"), "{notes}");

        let inputs = "-Wl,--wrap=getauxval host.o registers.o newer.o ./libkernels.so";
        clang(&scratch, &format!("-fuse-ld={linker} {inputs} -o host")).unwrap();
        for case in ["missed_landing_pad", "indirect_calls", "slices", "stack", "unwinding", "variables"] {
            emulate(&scratch, PROCESSORS[0], case);
        }
    }

    // No return address reaches memory unsigned.
    let code = tool(&scratch, "llvm-objdump-22 -d --no-show-raw-insn --no-leading-addr kernels.o");
    let code: Vec<&str> = code.lines().map(str::trim).collect();
    let saves: Vec<_> = code.windows(2).filter(|pair| pair[1].starts_with("stp\tx29, x30")).collect();
    assert!(saves.len() > 5 && saves.iter().all(|pair| pair[0] == "paciasp"), "{saves:#?}");
}

#[test]
fn each_shared_library_runs_its_own_kernel() {
    let scratch = Scratch::new().unwrap();
    let library = "#include \"init.h\"\nint NAME(void) {\n    int out = 0;\n    \
        pisa_range range = {1, {1}, {1}};\n    return init_run(&range, &out) ? -1 : out;\n}\n";
    let program = "#include <stdio.h>\nint first(void), second(void);\n\
        int main(void) { printf(\"%d %d\", first(), second()); }\n";
    scratch.write("library.c", library).unwrap();
    scratch.write("main.c", program).unwrap();
    for (visibility, output, is_exported) in [
        (None, "1 2", true),
        (Some(Visibility::Hidden), "1 2", false),
        (Some(Visibility::Default), "1 1", true),
    ] {
        let mut compiler = Compiler::new("sve2".parse().unwrap());
        if let Some(visibility) = visibility {
            compiler.visibility(visibility);
        }
        // One library is made from the object and the other from the assembly, each by another linker.
        let [first, second] =
            [1, 2].map(|value| compiler.compile(Sources::new().text("k", init(value))).unwrap());
        scratch.write("init.h", first.header().unwrap()).unwrap();
        scratch.write("first.s", first.assembly().unwrap()).unwrap();
        scratch.write("second.o", second.object().unwrap()).unwrap();
        for (name, kernels, linker) in [("first", "first.s", "lld"), ("second", "second.o", "bfd")] {
            let flags = format!("-fuse-ld={linker} -shared -fPIC -DNAME={name}");
            clang(&scratch, &format!("{flags} library.c {kernels} -o lib{name}.so")).unwrap();
            let symbols = tool(&scratch, &format!("llvm-nm-22 -D lib{name}.so"));
            assert_eq!(symbols.contains("init_launch"), is_exported, "{visibility:?}");
        }
        for order in ["./libfirst.so ./libsecond.so", "./libsecond.so ./libfirst.so"] {
            clang(&scratch, &format!("-fuse-ld=lld main.c {order} -o host")).unwrap();
            let reversed = output == "1 1" && order.starts_with("./libsecond");
            assert_eq!(
                emulate(&scratch, PROCESSORS[0], ""),
                if reversed { "2 2" } else { output },
                "{visibility:?}"
            );
        }
    }
}

#[test]
fn headers_that_disagree_do_not_compile_together() {
    const KERNEL: &str = ".kernel @init(.param[4] %a, .param[4] %b) {}\n";
    const VARIABLE: &str = ".global .host_access(\"v\") @v[8];\n";
    let scratch = Scratch::new().unwrap();
    let header = |text: &str, signature: Option<&str>| {
        let adjust =
            |options: &mut Options| options.signatures.extend(signature.map(|text| text.parse().unwrap()));
        compile("sve2", text, adjust).unwrap().header().unwrap()
    };
    scratch.write("first.h", header(&format!("{KERNEL}{VARIABLE}"), None)).unwrap();
    scratch.write("user.c", "#include \"first.h\"\n#include \"second.h\"\n").unwrap();
    for (text, signature, conflict) in [
        (format!(".kernel @other() {{}}\n{VARIABLE}{KERNEL}"), None, None),
        (KERNEL.replace("[4] %b", "[8] %b"), None, Some("init_launch")),
        (KERNEL.replace("[4] %b", "[4] .align(4) %b"), None, Some("init_launch")),
        (KERNEL.to_owned(), Some("init(f32, u32)"), Some("init_launch")),
        (VARIABLE.replace('8', "16"), None, Some("v_address")),
    ] {
        scratch.write("second.h", header(&text, signature)).unwrap();
        for language in ["c", "c++"] {
            let error = clang(&scratch, &format!("-Wundef -fsyntax-only -x {language} user.c")).err();
            match conflict {
                Some(name) => {
                    assert!(error.unwrap().contains(&format!("declares {name} differently")), "{text}")
                }
                None => assert_eq!(error, None),
            }
        }
    }
}

#[test]
fn a_linker_drops_what_a_program_does_not_launch() {
    let scratch = folder();
    let program = "#include \"kernels.h\"\nint main(void) {\n    uint32_t cell[2] = {7};\n    \
        pisa_range range = {1, {1}, {1}};\n    return recurse_run(&range, cell, pisa_u32(1)) || cell[1] != 22;\n}\n";
    scratch.write("main.c", program).unwrap();
    for linker in LINKERS {
        // GNU ld gives the lines of dropped code the address 0, which is close to the code of a PIE.
        clang(&scratch, &format!("-fuse-ld={linker} -no-pie -Wl,--gc-sections main.c kernels.o -o host"))
            .unwrap();
        emulate(&scratch, PROCESSORS[0], "");
        let symbols = tool(&scratch, "llvm-nm-22 host");
        let address =
            |name: &str| Some(&symbols.lines().find(|line| line.ends_with(&format!(" {name}")))?[..16]);
        for name in
            ["visit", "visit_launch", "visit.descriptor", "double", "pisa.barrier", "total", "operations"]
        {
            assert_eq!(address(name), None, "{name} with {linker}");
        }

        // What is left keeps its unwind entry and its lines, and the rest leaves no entry behind.
        let frames = tool(&scratch, "llvm-dwarfdump-22 --eh-frame host");
        assert!(frames.matches(" FDE ").count() < 20, "{frames}");
        for (name, start) in [("recurse", ".kernel @recurse("), ("descend", ".function .32b @descend(")] {
            let address = address(name).unwrap();
            assert!(frames.contains(&format!("pc={}", &address[8..])), "{name} with {linker}");
            let line = crate::KERNELS.lines().position(|line| line.starts_with(start)).unwrap() + 1;
            let place = tool(&scratch, &format!("llvm-addr2line-22 -e host {address}"));
            assert!(place.ends_with(&format!("kernels.pisa:{line}\n")), "{name} with {linker}: {place}");
        }
    }
    tool(&scratch, "llvm-dwarfdump-22 --verify kernels.o");
}

#[test]
fn functions_that_nothing_calls_after_inlining_are_dropped() {
    let text = ".export .function .32b @inlined(.reg .32b %x) { iadd.32b %x, %x, 1; return %x; }
        .export .function void @uncalled() { .reg .64b %f; addrof.64b %f, @only_named; call void, %f(); }
        .function void @only_named() {}
        .function void @recursive() { call void, @recursive(); }
        .function void @in_a_table() {}
        .const .align 8 .host_access(\"table\") @table = { .64b @in_a_table };
        .kernel @k(.param[8] .addrspace(global) %out) {
            .reg .64b %at; .reg .32b %x; .pred %p;
            mov.32b %x, 1; call %x, @inlined(%x);
            ucmp.eq.32b %p, %x, 2; goto.cond %p, store;
            call void, @recursive();
        store:
            ld.param.64b %at, [%out]; st.global.32b [%at], %x;
        }";
    for target in ["sve2", "gfx1100"] {
        let scratch = Scratch::new().unwrap();
        scratch.write("object", compile(target, text, |_| ()).unwrap().object().unwrap()).unwrap();
        let symbols = tool(&scratch, "llvm-nm-22 object");
        let kept = ["inlined", "uncalled", "only_named", "recursive", "in_a_table"]
            .map(|name| symbols.contains(name));
        assert_eq!(kept, [false, false, false, false, true], "{target}");
    }
}

#[test]
fn a_large_frame_does_not_step_over_the_guard_of_the_stack() {
    // All are loaded before any is stored, so most are spilled.
    const VALUES: usize = 100;
    let mut text = ".kernel @wide(.param[8] .addrspace(global) %data, .param[4] %count) {
        .reg .64b %at; .reg .32b %n; .pred %idle;
        ld.param.32b %n, [%count]; ucmp.ge.32b %idle, %localid.x, %n; return.cond %idle;
        ld.param.64b %at, [%data]; umad.full.32b %at, %localid.x, 4, %at;\n"
        .to_owned();
    for index in 0..VALUES {
        text += &format!(".reg .32b %v{index}; ld.global.32b %v{index}, [%at + {}];\n", 256 * index);
    }
    for index in 0..VALUES {
        text += &format!("st.global.32b [%at + {}], %v{};\n", 256 * index, VALUES - 1 - index);
    }
    let compiled = compile("sve2", &(text + "}"), |_| ()).unwrap();
    let scratch = Scratch::new().unwrap();
    scratch.write("kernels.o", compiled.object().unwrap()).unwrap();
    scratch.write("kernels.h", compiled.header().unwrap()).unwrap();
    scratch.write("main.c", include_str!("short_stack.c")).unwrap();
    clang(&scratch, &format!("-static -fuse-ld=lld -DVALUES={VALUES} main.c kernels.o -o host")).unwrap();
    // The frame has about 1 KiB at 128 bits, and 17 KiB at 2048.
    assert_eq!(emulate(&scratch, PROCESSORS[0], "4"), "finished\n");
    assert_eq!(emulate(&scratch, PROCESSORS[2], "40"), "finished\n");
    assert_eq!(emulate(&scratch, PROCESSORS[2], "4"), "stopped by the guard\n");
}

/// `Build` decides by the triple whether to link, and the bindings by `cfg` whether to launch.
#[test]
fn the_bindings_launch_wherever_the_object_is_linked() {
    let module = Program::new([("k", init(1).as_str())]).unwrap().module;
    let bindings = pisac_aarch64::compile(module, &Cpu::Sve2.into(), &Options::default()).unwrap().bindings();
    let bindings = bindings.unwrap().unwrap();
    let lines: Vec<&str> = bindings.lines().collect();
    let launches = lines.windows(2).find(|pair| pair[1].contains("const ENTRIES")).unwrap()[0];

    // Without the standard library, which only some of these targets have here.
    let scratch = Scratch::new().unwrap();
    scratch
        .write("probe.rs", format!("#![feature(no_core)]\n#![no_core]\n{launches}\nmod launches {{}}\n"))
        .unwrap();
    for (triple, is_linked) in [
        ("aarch64-unknown-linux-gnu", true),
        ("aarch64-unknown-linux-musl", true),
        ("aarch64-unknown-linux-ohos", true),
        ("aarch64-linux-android", true),
        ("aarch64_be-unknown-linux-gnu", false),
        ("aarch64-unknown-linux-gnu_ilp32", false),
        ("aarch64-apple-darwin", false),
        ("x86_64-linux-android", false),
    ] {
        let rustc = "env RUSTC_BOOTSTRAP=1 rustc --crate-type=lib -Zunpretty=expanded probe.rs";
        let expanded = tool(&scratch, &format!("{rustc} --target {triple}"));
        assert_eq!(expanded.contains("mod launches"), is_linked, "{triple}");
        assert_eq!(pisac::Target::from_triple(triple, None).is_ok(), is_linked, "{triple}");
    }
}
