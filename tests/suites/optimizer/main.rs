//! The text form of the IR, and what each pass is for. That the passes keep a program's meaning is
//! tested by running programs, in the other suites.

mod affine;

use pisac_interpreter::{Argument, Launch, Range};
use pisac_ir::passes::{Trace, Tuning, optimize};
use pisac_ir::{Module, SourceMap, text};
use pisac_tests::{Program, Target};

fn parse(ir: &str) -> Result<Module, String> {
    let mut sources = SourceMap::default();
    sources.add("test.ir", ir.as_bytes()).unwrap();
    text::parse(&sources.files()[0]).map_err(|fault| fault.message)
}

#[test]
fn the_text_of_every_program_parses_back() {
    let folders = ["../examples", "kernels"].map(|folder| format!("{}/{folder}", env!("CARGO_MANIFEST_DIR")));
    let paths = folders
        .iter()
        .flat_map(|folder| std::fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path());
    let loaded = paths.filter(|path| path.extension().is_some_and(|extension| extension == "pisa"));
    let modules: Vec<_> =
        loaded.flat_map(|path| pisac::internal::load(pisac::Sources::new().file(path))).collect();
    assert!(modules.len() > 30);
    for (mut module, _) in modules {
        module.functions.values_mut().for_each(pisac_ir::passes::compact);
        let printed = module.to_string();
        assert_eq!(parse(&printed).unwrap().to_string(), printed);
    }
}

#[test]
fn the_verifier_names_each_broken_invariant() {
    for (body, fault) in [
        ("v2:i64 = add v0, v0\nreturn", "cannot take [I32, I32] to [I64]"),
        ("return v0", "must end with []"),
        ("jump block1\nblock1(v2:i32):\nreturn", "do not fit"),
        ("jump block0(v0, v1)", "the entry has a predecessor"),
        ("jump block7", "not in the layout"),
        ("return\nblock1:\nreturn", "unreachable"),
        ("branch v1, block1, block2\nblock1:\njump block2\nblock2:\njump block1", "closes no natural loop"),
        (
            "branch v1, block1, block2\nblock1:\nv2:i32 = not v0\njump block2\nblock2:\nv3:i32 = not v2\nreturn",
            "does not dominate",
        ),
        (
            "jump block1\nblock1:\nbranch v1, block2, block3\nblock2:\nreturn\nblock3:\njump block1",
            "apart from its loop",
        ),
        ("call.fn0 v0\nreturn", "does not fit what it refers to"),
    ] {
        let message =
            parse(&format!("fn0 = function \"f\" {{\nblock0(v0:i32, v1:pred):\n{body}\n}}")).unwrap_err();
        assert!(message.contains(fault), "{message}");
    }
}

/// The optimised body of a kernel that has a pointer `%p`, numbers `%n` and `%i`, and more registers.
fn optimized(body: &str, rest: &str) -> String {
    let source = format!(
        ".kernel @k(.param[8] .addrspace(global) %pointer, .param[4] %number) {{\n\
         .reg .64b %p, %g, %w;\n.reg .32b %n, %i, %a, %b, %k;\n.pred %c;\n\
         ld.param.64b %p, [%pointer];\nld.param.32b %n, [%number];\nmov.32b %i, %localid.x;\n\
         {}\nst.global.32b [%p], %a;\n}}\n{rest}",
        body.replace(": ", ":\n").replace("; ", ";\n")
    );
    let (mut module, _) = pisac::internal::load(pisac::Sources::new().text("test.pisa", source)).unwrap();
    optimize(&mut module, Tuning::GPU, &Trace::default());
    pisac_ir::verify::module(&module).unwrap();
    module.to_string()
}

#[track_caller]
fn assert_counts(ir: &str, counts: &[(&str, usize)]) {
    for &(words, count) in counts {
        assert_eq!(ir.matches(words).count(), count, "`{words}` in\n{ir}");
    }
}

#[test]
fn calls_are_inlined_and_private_variables_promoted_through_generic_pointers() {
    let ir = optimized(
        ".private .align 4 @v[8]; addrcast.generic.private %g, @v; call void, @set(%g, %i); ld.private.32b %a, [@v + 4];",
        ".function void @set(.reg .64b %to, .reg .32b %x) {\nst.32b [%to + 4], %x;\n}",
    );
    assert_counts(&ir, &[("fn1", 0), ("slot", 0), ("generic", 0), ("store", 1), ("load", 0)]);
}

#[test]
fn a_loop_of_known_length_is_unrolled_and_its_loads_joined() {
    let ir = optimized(
        "mov.32b %a, 0; mov.32b %k, 0; top: ucmp.ge.32b %c, %k, 8; goto.cond %c, end; umad.32b %b, %i, 8, %k; \
         umad.full.32b %g, %b, 4, %p; ld.global.32b %b, [%g]; xor.32b %a, %a, %b; iadd.32b %k, %k, 1; goto top; end: ",
        "",
    );
    assert_counts(&ir, &[("branch", 0), ("load.global", 2), ("xor", 7)]);
}

#[test]
fn a_private_array_leaves_memory_unless_it_is_too_large_for_its_index() {
    let body = |bytes: u32, index: &str| {
        format!(
            ".private .align 4 @v[{bytes}]; shl.32b %k, {index}, 2; st.private.32b [@v + %k], %i; \
             ld.private.32b %a, [@v + 8];"
        )
    };
    for (bytes, index, accesses) in [(64, "%n", 0), (128, "%i", 0), (68, "%n", 2), (132, "%i", 2)] {
        assert_counts(&optimized(&body(bytes, index), ""), &[(".private", accesses)]);
    }
}

#[test]
fn a_triangular_nest_over_a_private_array_is_unrolled() {
    let ir = optimized(
        ".private .align 4 @v[40]; mov.32b %k, 4; st.private.32b [@v], %i; outer: mov.32b %b, 0; mov.32b %a, %n; \
         inner: ld.private.32b %i, [@v + %b]; xor.32b %a, %a, %i; iadd.32b %b, %b, 4; ucmp.lt.32b %c, %b, %k; \
         goto.cond %c, inner; umul.32b %a, %a, %a; st.private.32b [@v + %k], %a; iadd.32b %k, %k, 4; \
         ucmp.lt.32b %c, %k, 40; goto.cond %c, outer;",
        "",
    );
    assert_counts(&ir, &[("branch", 0), (".private", 0), ("select", 0)]);
}

#[test]
fn a_uniform_loop_over_shared_memory_gets_a_main_loop_whose_loads_are_joined() {
    let body = |bound: &str| {
        format!(
            ".shared .align 16 @v[1024]; mov.32b %a, 0; mov.32b %k, 0; top: shl.32b %b, %k, 2; \
             ld.shared.32b %b, [@v + %b]; xor.32b %a, %a, %b; iadd.32b %k, %k, 1; ucmp.lt.32b %c, %k, {bound}; \
             goto.cond %c, top;"
        )
    };
    assert_counts(&optimized(&body("%n"), ""), &[("load.shared", 2 + 1), ("xor", 8 + 1)]);
    assert_counts(&optimized(&body("%i"), ""), &[("load.shared", 1), ("xor", 1)]);
}

#[test]
fn invariants_leave_loops() {
    let ir = optimized(
        "mov.32b %a, 1; mov.32b %k, 0; top: umul.32b %b, %i, %n; xor.32b %a, %a, %b; \
         udiv.32b %b, %n, %i; iadd.32b %a, %a, %b; iadd.32b %k, %k, 1; \
         ucmp.lt.32b %c, %k, %n; goto.cond %c, top;",
        "",
    );
    let (before, inside) = ir.split_once("label \"top\"").unwrap();
    assert_counts(before, &[("mul", 1), ("udiv", 1)]);
    assert_counts(inside, &[("mul", 0), ("udiv", 0)]);
}

#[test]
fn short_branches_become_selections() {
    let ir = optimized(
        "ucmp.lt.32b %c, %i, %n; goto.cond %c, other; iadd.32b %a, %i, 3; goto end; other: xor.32b %a, %i, %n; end: ",
        "",
    );
    assert_counts(&ir, &[("branch", 0), ("select", 1)]);
}

#[test]
fn arithmetic_that_fits_32_bits_is_done_in_32() {
    let ir = optimized(
        "zext.64b.32b %w, %i; umad.64b %w, %w, 100, 7; udiv.64b %w, %w, 9; trunc.32b.64b %a, %w;",
        "",
    );
    assert_counts(&ir, &[("i64", 1), ("div", 0)]);
}

#[test]
fn a_constant_branch_stays_where_dropping_it_would_change_who_runs_together() {
    let body = |operation: &str| {
        format!(
            "mov.32b %k, 0; top: iadd.32b %k, %k, 1; ucmp.lt.32b %c, %k, %i; goto.cond %c, top; {operation} \
             ucmp.eq.32b %c, 0, 1; goto.cond %c, top;"
        )
    };
    assert_counts(&optimized(&body("mov.32b %a, %activemask;"), ""), &[("branch", 2)]);
    assert_counts(&optimized(&body("mov.32b %a, %k;"), ""), &[("branch", 1)]);
}

/// The interpreter counts the difference of two unwritten values as unwritten, so only targets run this.
#[test]
fn an_unwritten_register_reads_the_same_through_a_copy_a_selection_and_a_join() {
    let source = ".version 0.1;\n.target 100;\n.kernel @k(.param[8] .addrspace(global) %data) {
        .reg .64b %at;\n.reg .32b %x, %copy, %chosen, %n;\n.pred %p;
        ld.param.64b %at, [%data];\numad.full.32b %at, %localid.x, 8, %at;\nld.global.32b %n, [%at];
        mov.32b %copy, %x;\nucmp.ne.32b %p, %n, 0;\nsel.32b %chosen, %x, %n, %p;\ngoto.cond %p, skip;
        ld.global.32b %x, [%at + 4];\nskip:\nxor.32b %copy, %copy, %x;\nxor.32b %chosen, %chosen, %x;
        st.global.32b [%at], %copy;\nst.global.32b [%at + 4], %chosen;\n}";
    let program = Program::new([("test.pisa", source)]).unwrap();
    let launch = Launch {
        kernel: "k".into(),
        range: Range::new(&[2], &[2], &[]),
        arguments: vec![Argument::Buffer(vec![5; 16])],
        printf_buffer: None,
    };
    let targets = [Target::Sve(pisac_aarch64::Cpu::Sve2), Target::Amd(pisac_amdgpu::Cpu::Gfx1100)];
    for engine in targets.into_iter().flat_map(Target::engines) {
        let mut runs = engine.compile(&program).unwrap().run(std::slice::from_ref(&launch), &[128]).unwrap();
        assert_eq!(runs.remove(0).result.unwrap().arguments, [Argument::Buffer(vec![0; 16])], "{engine}");
    }
}
