//! Runs the patterns that have an instruction of their own, and checks that they get it.

use pisac_ir::interpret::{Argument, Launch, Range};
use pisac_tests::{Build, Engine, Program, Target};

use crate::{PROCESSORS, compile, compiler};

/// The last work-group is partial, and so is its last sub-group.
const WORK_ITEMS: u64 = 64 * 8 + 45;

#[derive(Clone, Copy, PartialEq)]
enum Results {
    Bits,
    /// Any NaN is as good as another.
    Floats,
}

/// Each snippet computes `%r` from `%a`, `%b`, `%c` and the halves `%h`, where bit 4 of `%c` is clear.
fn kernel(snippets: &[String]) -> String {
    let stores = snippets.iter().zip(0..).map(|(snippet, index)| {
        format!("mov.32b %r, %a;\n{snippet}\nst.global.32b [%to + {}], %r;\n", 4 * index)
    });
    format!(
        ".version 0.1;\n.target 100;\n\
         .kernel @k(.param[8] .addrspace(global) %in, .param[8] .addrspace(global) %out) {{\n\
         .reg .64b %from, %to;\n.reg .32b %i, %a, %b, %c, %r, %t;\n.reg .v2.16b %h, %g;\n.pred %p;\n\
         umad.32b %i, %groupid.x, %enqueuedlocalsize.x, %localid.x;\n\
         ld.param.64b %from, [%in];\nld.param.64b %to, [%out];\n\
         umad.full.32b %from, %i, 16, %from;\numad.full.32b %to, %i, {}, %to;\n\
         ld.global.32b %a, [%from];\nld.global.32b %b, [%from + 4];\nld.global.32b %c, [%from + 8];\n\
         ld.global.32b %t, [%from + 12];\nmov.32b %h.xy, %t;\n\
         and.32b %t, %c, 16;\nucmp.ne.32b %p, %t, 0;\nreturn.cond %p;\n{}return;\n}}\n",
        4 * snippets.len(),
        stores.collect::<String>()
    )
}

fn inputs() -> Vec<u8> {
    let special =
        [0, 0x8000_0000, 1, 0x7f80_0000, 0x7f80_0001, 0xffc0_0000, 0x3f80_0000, 0x7c01_8000, 0x0001_fc00];
    let mut rng = fastrand::Rng::with_seed(1);
    let word = |_| match rng.u8(..3) {
        0 => special[rng.usize(..special.len())],
        1 => (rng.f32() * 8.0 - 4.0).to_bits(),
        _ => rng.u32(..),
    };
    (0..4 * WORK_ITEMS).map(word).flat_map(u32::to_le_bytes).collect()
}

/// Returns the assembly for each of [`PROCESSORS`].
fn run(snippets: &[String], results: Results) -> [String; 5] {
    let source = kernel(snippets);
    let program = Program::new([("test.pisa", source.as_str())]).unwrap();
    let arguments =
        vec![Argument::Buffer(inputs()), Argument::Buffer(vec![0; 4 * WORK_ITEMS as usize * snippets.len()])];
    let launch = Launch {
        kernel: "k".into(),
        range: Range::new(&[WORK_ITEMS], &[64], &[]),
        arguments,
        printf_buffer: None,
    };
    let outputs = |engine: Engine| {
        let run =
            engine.compile(&program).unwrap().run(std::slice::from_ref(&launch), &[]).unwrap().remove(0);
        let Argument::Buffer(bytes) = run.result.unwrap().arguments.remove(1) else { unreachable!() };
        let words = bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap()));
        words
            .map(|word| if results == Results::Floats && f32::from_bits(word).is_nan() { !0 } else { word })
            .collect::<Vec<_>>()
    };
    let expected = outputs(Engine::REFERENCE);
    PROCESSORS.map(|processor| {
        let target = Target::Amd(pisac_amdgpu::Cpu::from_word(processor).unwrap());
        for (index, (actual, expected)) in
            outputs(Engine { target, build: Build::Optimized }).iter().zip(&expected).enumerate()
        {
            let (item, snippet) = (index / snippets.len(), &snippets[index % snippets.len()]);
            assert!(
                actual == expected,
                "{processor}, work-item {item}: {actual:#x}, not {expected:#x}, from {snippet}"
            );
        }
        compile(&compiler(processor), &source).assembly().unwrap()
    })
}

fn owned<const N: usize>(snippets: [&str; N]) -> [String; N] {
    snippets.map(String::from)
}

#[test]
fn constant_shuffles_skip_inactive_lanes() {
    let mut snippets = Vec::new();
    for mode in ["up", "dn", "xor", "idx"] {
        for (distance, members) in [(1, !0u32), (3, 0xffff), (6, 0x0f0f_f3f3), (16, !0), (21, !0)] {
            snippets.push(format!("shfl.{mode}.32b %r, %b, {distance}, {members};"));
            for segment_mask in [0b11100, 0b11000, 0b10000] {
                let clamp = if mode == "up" { 0 } else { 31 };
                snippets.push(format!(
                    "shfl.{mode}.sg.32b %r, %b, {}, {members};",
                    segment_mask << 16 | clamp << 8 | distance
                ));
            }
        }
    }
    for assembly in run(&snippets, Results::Bits) {
        for part in
            ["row_xmask", "row_shl", "row_shr", "row_share", "quad_perm", "v_permlane16", "v_permlanex16"]
        {
            assert!(assembly.contains(part), "{part}");
        }
    }
}

#[test]
fn an_operation_takes_over_the_shuffle_of_its_operand() {
    let uses = [
        "iadd.32b %r, %b, %t",
        "isub.32b %r, %c, %t",
        "isub.32b %r, %t, %c",
        "umax.32b %r, %t, %b",
        "xor.32b %r, %t, %b",
    ];
    let snippets = uses
        .iter()
        .zip(1..)
        .map(|(operation, mask)| format!("shfl.xor.32b %t, %b, {mask}, -1; {operation};"));
    for assembly in run(&snippets.collect::<Vec<_>>(), Results::Bits) {
        assert_eq!(assembly.matches("_dpp ").count(), uses.len());
        assert!(!assembly.contains("v_mov_b32_dpp"));
    }
}

#[test]
fn minima_and_maxima_of_three_keep_the_rules_for_nans_and_zeros() {
    let snippets = owned([
        "fmin.f %t, %a, %b; fmin.f %r, %t, %c;",
        "fneg.f %t, %a; fmax.f %t, %t, %b; fmax.f %r, %c, %t;",
        "fmax.f %t, %c, -2.0; fmin.f %r, %t, 3.0;",
        "fmax.f %t, %b, 0.0; fmin.f %r, %t, 3.0;",
        "fmin.f %t, %b, 2.0; fmax.f %r, %t, 1.0;",
    ]);
    for assembly in run(&snippets, Results::Floats) {
        assert!(["v_min3", "v_max3", "v_med3"].iter().all(|mnemonic| assembly.contains(mnemonic)));
    }
}

#[test]
fn arithmetic_widens_its_own_operands() {
    let operations = [
        "fmad.f %r, %t, %a, %b",
        "fmul.f %r, %a, %t",
        "fmad.f %r, %t, 1.25, 7.5",
        "fmul.rd.f %r, %t, %a",
        "fadd.ru.f %r, %t, %b",
        "fsub.f %r, %t, %b",
        "fsub.rd.f %r, %b, %t",
        "fadd.ftz.f %r, %b, %t",
    ];
    // Each reloads the halves, so that no two share a conversion.
    let load = "ld.global.32b %t, [%from + 12]; mov.32b %g.xy, %t;";
    let snippet = |(operation, half)| format!("{load} fext.f.hf %t, %g.{half}; {operation};");
    let mut snippets: Vec<String> =
        operations.into_iter().zip(["x", "y"].into_iter().cycle()).map(snippet).collect();
    snippets.push("fext.f.hf %r, %h.y;".into());
    for assembly in run(&snippets, Results::Floats) {
        assert!(assembly.matches("v_fma_mix_f32").count() >= operations.len());
    }
}

#[test]
fn cdna5_narrows_two_floats_at_once() {
    let snippets =
        owned(["fmin.f %t, %a, 8.0; fmax.f %r, %b, -8.0; ftrunc2.bfx2 %g, %t, %r; mov.32b %r, %g.xy;"]);
    let [.., assembly] = run(&snippets, Results::Bits);
    assert_eq!(assembly.matches("v_cvt_pk_bf16_f32").count(), 1);
}

#[test]
fn uniform_work_takes_the_scalar_instructions_that_a_generation_adds() {
    let snippets = owned([
        "{ .reg .64b %v, %w; ld.param.64b %w, [%in]; ld.global.64b %v, [%w + 8]; ld.global.64b %w, [%w];
           umul.64b %w, %w, %v; iadd.64b %w, %w, %v; shr.64b %w, %w, 20; trunc.32b.64b %r, %w; }",
        "i2f.f.u32 %t, %groupid.x; fmul.f %t, %t, 1.5; fmax.f %t, %t, 4.0; f2i.s32.f %r, %t;",
    ]);
    let assemblies = run(&snippets, Results::Bits);
    for (mnemonic, first) in [
        ("s_cvt_f32_u32", 2),
        ("s_mul_f32", 2),
        ("s_max_", 2),
        ("s_cvt_i32_f32", 2),
        ("s_mul_u64", 3),
        ("s_add_nc_u64", 3),
    ] {
        for (index, assembly) in assemblies.iter().enumerate() {
            assert_eq!(assembly.contains(mnemonic), index >= first, "{mnemonic} on {}", PROCESSORS[index]);
        }
    }
}

#[test]
fn a_barrier_invalidates_the_cache_only_once_global_memory_may_have_changed() {
    let assembly =
        compile(&compiler("gfx1100"), &kernel(&owned(["barrier.workgroup;"; 2]))).assembly().unwrap();
    assert_eq!([assembly.matches("s_barrier").count(), assembly.matches("buffer_gl0_inv").count()], [2, 1]);
}

#[test]
fn atomics_that_may_cross_the_bus_to_the_host_are_those_that_it_carries() {
    let assembly = |atomic: &str| {
        let snippet = format!("iatom.global.acq_rel.{atomic}.32b %r, [%from], %a;");
        compile(&compiler("gfx1100"), &kernel(&[snippet])).assembly().unwrap()
    };
    assert!(assembly("system.add").contains("global_atomic_add"));
    assert!(assembly("system.xor").contains("global_atomic_cmpswap"));
    assert!(assembly("gpu.xor").contains("global_atomic_xor"));
}
