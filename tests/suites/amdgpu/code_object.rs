use pisac_tests::tool::Scratch;

use crate::{LIBRARY, compile, compiler, text};

/// All that a loader can see of a file, without what tells where the rest of the file lies.
fn loaded_view(scratch: &Scratch, file: &str) -> Vec<String> {
    let views =
        ["--file-header", "--segments", "--sections", "--dynamic", "--relocs", "--dyn-syms", "--notes"];
    let report = text(scratch.run("llvm-readelf-22", &[&views[..], &["--wide", file]].concat()));
    let unloaded = ["ection header", "tab ", ".comment"];
    let mut lines: Vec<String> = report
        .lines()
        .filter(|line| !unloaded.iter().any(|word| line.contains(word)))
        .map(Into::into)
        .collect();
    // The linker lists symbols in the order in which the assembly first mentions them.
    let mut symbols: Vec<String> = lines.extract_if(.., |line| line.contains(" GLOBAL ")).collect();
    symbols.iter_mut().for_each(|line| drop(line.drain(..line.find(':').unwrap())));
    symbols.sort();
    let contents = text(scratch.run(
        "llvm-objdump-22",
        &["-s", "-j.text", "-j.rodata", "-j.data", "-j.data.rel.ro", "-jtables", file],
    ));
    lines.into_iter().chain(symbols).chain(contents.lines().skip(2).map(Into::into)).collect()
}

fn assert_linked_alike(processor: &str, source: &str) {
    let (compiled, scratch) = (compile(&compiler(processor), source), Scratch::new().unwrap());
    scratch.write("ours", compiled.object().unwrap()).unwrap();
    scratch.write("llvm.s", compiled.assembly().unwrap()).unwrap();
    let (name, settings) = processor.split_once(':').unwrap_or((processor, ""));
    let attributes: Vec<String> = settings
        .split_terminator(':')
        .map(|setting| setting.split_at(setting.len() - 1))
        .map(|(name, sign)| format!("{sign}{name}"))
        .collect();
    let target =
        ["-triple=amdgcn-amd-amdhsa", &format!("-mcpu={name}"), &format!("-mattr={}", attributes.join(","))];
    text(scratch.run("llvm-mc-22", &[&target[..], &["-filetype=obj", "llvm.s", "-o", "llvm.o"]].concat()));
    text(scratch.run("ld.lld-22", &["-shared", "--threads=1", "llvm.o", "-o", "llvm"]));
    let (ours, llvm) = (loaded_view(&scratch, "ours"), loaded_view(&scratch, "llvm"));
    ours.iter().zip(&llvm).for_each(|(ours, llvm)| assert_eq!(ours, llvm, "{processor}"));
    assert_eq!(ours.len(), llvm.len());
}

#[test]
fn every_processor_gets_what_llvm_links_from_the_assembly() {
    for cpu in pisac_amdgpu::Cpu::ALL {
        assert_linked_alike(cpu.word(), LIBRARY);
    }
    for id in ["gfx90a:xnack-", "gfx942:sramecc+:xnack+", "gfx908:sramecc-"] {
        assert_linked_alike(id, LIBRARY);
    }
}

#[test]
fn a_bundle_lists_each_object_under_its_target_id() {
    let targets = ["gfx90a:xnack-", "gfx90a:xnack+", "gfx11-generic"];
    let programs = targets.map(|target| compile(&compiler(target), LIBRARY));
    let bundle = pisac::internal::bundle(&programs.each_ref()).unwrap();
    let mut table = bundle.strip_prefix(b"__CLANG_OFFLOAD_BUNDLE__\x03\0\0\0\0\0\0\0").unwrap();
    for (target, program) in targets.iter().zip(&programs) {
        let [offset, size, id_length] =
            [(); 3].map(|()| u64::from_le_bytes(table.split_off(..8).unwrap().try_into().unwrap()) as usize);
        assert_eq!(
            table.split_off(..id_length).unwrap(),
            format!("hipv4-amdgcn-amd-amdhsa--{target}").as_bytes()
        );
        assert!(bundle[offset..][..size] == program.object().unwrap(), "{target}");
    }
    let either = compile(&compiler("gfx90a"), LIBRARY);
    let error = pisac::internal::bundle(&[&programs[0], &either]).unwrap_err();
    assert!(error.to_string().contains("one GPU could load either"), "{error}");
}

#[test]
fn so_do_programs_of_other_shapes() {
    let many: String = (0..40).map(|index| format!(".kernel @k{index}() {{\nreturn;\n}}\n")).collect();
    let odd_names =
        ".kernel @\"v0\"(.param[4] %n, .param[4] %true) {\nreturn;\n}\n.kernel @\"1 é: #\"() {\nreturn;\n}\n";
    let operand_names = ".export .global .align 4 @vcc_lo[4];\n.export .global @off[4];\n.kernel @s0(.param[4] %n) {\n\
                         .reg .32b %x;\nld.param.32b %x, [%n];\nst.global.32b [@vcc_lo], %x;\nreturn;\n}\n";
    let unquotable: String = ["k", "k.kd", ".text", "a@b", "_DYNAMIC", ".hip_k"]
        .map(|name| format!(".kernel @\"{name}\"() {{\nreturn;\n}}\n"))
        .concat();
    let only_zeros = ".export .global .align(8192) @pool[100000];\n.kernel @k() {\nreturn;\n}\n";
    for source in ["", &many, odd_names, operand_names, &unquotable, only_zeros] {
        assert_linked_alike("gfx1100", &format!(".version 0.1;\n.target 100;\n{source}"));
    }
}

#[test]
fn the_hash_tables_find_every_exported_symbol() {
    use object::elf::FileHeader64;
    use object::read::elf::{ElfFile, VersionTable};

    let bytes = compile(&compiler("gfx1100"), LIBRARY).object().unwrap();
    let file = ElfFile::<FileHeader64<object::LittleEndian>>::parse(&*bytes).unwrap();
    let (endian, sections, symbols) =
        (file.endian(), file.elf_section_table(), file.elf_dynamic_symbol_table());
    let (plain, gnu) = (
        sections.hash(endian, &*bytes).unwrap().unwrap().0,
        sections.gnu_hash(endian, &*bytes).unwrap().unwrap().0,
    );
    let versions = VersionTable::default();
    for (name, exported) in [
        ("mix", true),
        ("mix.kd", true),
        ("idle.kd", true),
        ("counter", true),
        ("limits", true),
        ("twice", false),
    ] {
        let name = name.as_bytes();
        assert_eq!(
            plain.find(endian, name, object::elf::hash(name), None, symbols, &versions).is_some(),
            exported
        );
        assert_eq!(
            gnu.find(endian, name, object::elf::gnu_hash(name), None, symbols, &versions).is_some(),
            exported
        );
    }
}

#[test]
fn the_code_ends_with_as_much_padding_as_may_be_prefetched() {
    for (processor, filler, bytes) in
        [("gfx942", "s_nop", 1024), ("gfx1030", "s_code_end", 192), ("gfx1100", "s_code_end", 384)]
    {
        let scratch = Scratch::new().unwrap();
        scratch.write("ours", compile(&compiler(processor), LIBRARY).object().unwrap()).unwrap();
        let code = text(scratch.run("llvm-objdump-22", &["-d", "ours"]));
        let padding = code.lines().rev().take_while(|line| line.contains(filler)).count();
        assert!(4 * padding >= bytes, "{processor}");
    }
}

#[test]
fn gfx1100_and_gfx1102_start_with_sixteen_sgprs() {
    for (processor, padded) in [("gfx1100", true), ("gfx1101", false), ("gfx1102", true), ("gfx1150", false)]
    {
        let assembly = compile(&compiler(processor), LIBRARY).assembly().unwrap();
        for descriptor in assembly.split(".amdhsa_kernel ").skip(1) {
            let counted = descriptor
                .lines()
                .filter(|line| line.contains("user_sgpr_count") || line.contains("workgroup_id"));
            let sgprs: u32 =
                counted.map(|line| line.rsplit(' ').next().unwrap().parse::<u32>().unwrap()).sum();
            assert_eq!(sgprs >= 16, padded, "{processor}");
        }
    }
}

#[test]
fn line_tables_lead_from_code_to_source() {
    let scratch = Scratch::new().unwrap();
    scratch.write("ours", compile(compiler("gfx1100").line_tables(true), LIBRARY).object().unwrap()).unwrap();
    scratch.write("test.pisa", LIBRARY).unwrap();
    let listing = text(scratch.run("llvm-objdump-22", &["-S", "ours"]));
    let before_the_atomic = listing.split("global_atomic_add").next().unwrap();
    let source = before_the_atomic.lines().rfind(|line| line.starts_with("; ")).unwrap();
    assert!(source.contains("iatom"), "{source}");
}

#[test]
fn a_stack_for_recursion_that_cannot_be_had_is_an_error() {
    let source = include_str!("../hip/kernels.pisa");
    let compiled =
        compiler("gfx1100").recursion_stack(1 << 20).compile(pisac::Sources::new().text("k.pisa", source));
    assert!(compiled.err().unwrap().to_string().contains("bytes of private memory"));
}

#[test]
fn too_much_private_memory_is_an_error() {
    let source = ".version 0.1;\n.target 100;\n.kernel @k(.param[4] %n) {\n.private .align(4) @a[150000];\n\
                  .private .align(4) @b[150000];\n.reg .32b %i;\nld.param.32b %i, [%n];\n\
                  st.private.32b [@a + %i], %i;\nst.private.32b [@b + %i], %i;\nreturn;\n}\n";
    let mut plain = compiler("gfx1100");
    let error = plain
        .opt_level(pisac::OptLevel::O0)
        .compile(pisac::Sources::new().text("big.pisa", source))
        .err()
        .unwrap();
    assert!(error.to_string().contains("bytes of private memory"), "{error}");
}

#[test]
fn a_wave64_has_less_private_memory_than_the_language_allows() {
    let source = ".version 0.1;\n.target 100;\n.kernel @k(.param[4] %n) {\n.private .align(4) @a[150000];\n\
                  .reg .32b %i;\nld.param.32b %i, [%n];\nst.private.32b [@a + %i], %i;\nreturn;\n}\n";
    let outcome = |processor| {
        compiler(processor)
            .opt_level(pisac::OptLevel::O0)
            .compile(pisac::Sources::new().text("big.pisa", source))
    };
    assert!(outcome("gfx1100").is_ok());
    let error = outcome("gfx942").unwrap_err().to_string();
    assert!(error.contains("big.pisa:3:") && error.contains("gfx942 has at most 131056"), "{error}");
}
