//! Runs the patterns that have an instruction of their own, and checks that they get it.

use pisac_interpreter::{Argument, Launch, Range};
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

/// The processors whose instructions most tests look for.
const RDNA2_ON: [&str; 5] = ["gfx1030", "gfx1100", "gfx1151", "gfx1201", "gfx1250"];

/// Returns the assembly for each of [`RDNA2_ON`], and checks the results on a wave64 too.
fn run(snippets: &[String], results: Results) -> [String; 5] {
    run_on(["gfx942"], snippets, results);
    run_on(RDNA2_ON, snippets, results)
}

fn run_on<const N: usize>(processors: [&str; N], snippets: &[String], results: Results) -> [String; N] {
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
    processors.map(|processor| {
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
    let uses = ["iadd.32b %r, %b, %t", "isub.32b %r, %t, %c", "umax.32b %r, %t, %b", "xor.32b %r, %t, %b"];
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
fn a_shuffled_subtrahend_or_shift_operand_keeps_its_own_instruction() {
    let uses = ["isub.32b %r, %c, %t", "fsub.f %r, %c, %t", "shl.32b %r, %t, %c", "asr.32b %r, %c, %t"];
    let snippet = |(operation, mask)| format!("shfl.xor.32b %t, %b, {mask}, -1; {operation};");
    let snippets: Vec<String> = uses.iter().zip(1..).map(snippet).collect();
    for assembly in run(&snippets, Results::Floats) {
        assert_eq!(assembly.matches("_dpp ").count(), uses.len());
        assert_eq!(assembly.matches("v_mov_b32_dpp").count(), uses.len());
    }
}

#[test]
fn loads_stay_scalar_past_barriers_that_all_reach() {
    let snippet = "{ .reg .64b %w; ld.param.64b %w, [%in]; ld.global.32b %i, [%w]; and.32b %i, %i, 3;
        again:
        barrier.workgroup; umad.full.32b %w, %i, 4, %w; ld.global.32b %t, [%w + 444]; iadd.32b %r, %r, %t;
        isub.32b %i, %i, 1; scmp.ge.32b %p, %i, 0; goto.cond %p, again; }";
    let assembly = compile(&compiler("gfx1100"), &kernel(&owned([snippet]))).assembly().unwrap();
    let in_loop = assembly.split_once("s_barrier").unwrap().1;
    assert!(in_loop.contains("s_load_b32") && !in_loop.contains("buffer_gl0_inv"), "{assembly}");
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
            assert_eq!(assembly.contains(mnemonic), index >= first, "{mnemonic} on {}", RDNA2_ON[index]);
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

#[test]
fn integer_operations_absorb_their_operands() {
    let patterns = [
        ("v_add3_u32", "iadd.32b %t, %a, %b; iadd.32b %r, %t, %c;"),
        ("v_xad_u32", "xor.32b %t, %a, %b; iadd.32b %r, %t, %c;"),
        ("v_lshl_add_u32", "shl.32b %t, %a, 7; iadd.32b %r, %t, %c;"),
        ("v_add_lshl_u32", "iadd.32b %t, %a, %c; shl.32b %r, %t, 9;"),
        ("v_lshl_or_b32", "shl.32b %t, %b, 3; or.32b %r, %t, %c;"),
        ("v_and_or_b32", "and.32b %t, %a, %b; or.32b %r, %t, %c;"),
        ("v_or3_b32", "or.32b %t, %a, %b; or.32b %r, %t, %c;"),
        ("v_xor3_b32", "xor.32b %t, %a, %c; xor.32b %r, %t, %b;"),
        ("v_bfi_b32", "not.32b %t, %a; and.32b %r, %t, %c;"),
        ("v_min3_i32", "smin.32b %t, %a, %b; smin.32b %r, %t, %c;"),
        ("v_max3_u32", "umax.32b %t, %a, %b; umax.32b %r, %t, %c;"),
        ("v_med3_i32", "smax.32b %t, %a, -9; smin.32b %r, %t, 1000;"),
        ("v_med3_u32", "umin.32b %t, %b, 1000; umax.32b %r, %t, 9;"),
        // Bounds in the wrong order are no median.
        ("", "smax.32b %t, %c, 1000; smin.32b %r, %t, -9;"),
        ("v_bfe_u32", "shr.32b %t, %a, 5; and.32b %r, %t, 0x7ff;"),
        ("v_bfe_i32", "shl.32b %t, %b, 6; asr.32b %r, %t, 21;"),
        ("v_mad_u32_u24", "shr.32b %t, %a, 8; shr.32b %r, %b, 8; umad.32b %r, %t, %r, %c;"),
        ("v_mad_i32_i24", "asr.32b %t, %a, 8; asr.32b %r, %b, 8; umad.32b %r, %t, %r, %c;"),
        // One bit too wide for those two.
        ("", "shr.32b %t, %a, 7; asr.32b %r, %b, 7; umad.32b %r, %t, %r, %c;"),
        ("", "umad.32b %r, %a, %c, 0xe6546b64;"),
        ("", "umad.32b %r, %b, %c, -3;"),
        ("", "umad.32b %r, %b, %a, %groupid.x;"),
        ("", "umul.32b %r, %c, 17;"),
    ];
    for assembly in run(&patterns.map(|(_, snippet)| snippet.into()), Results::Bits) {
        patterns.iter().for_each(|(mnemonic, _)| assert!(assembly.contains(mnemonic), "{mnemonic}"));
    }
}

#[test]
fn a_signed_field_of_a_uniform_pair_is_one_instruction() {
    let load = "ld.param.64b %w, [%in]; ld.global.64b %w, [%w + 8];";
    let fold = "trunc.32b.64b %r, %w; shr.64b %w, %w, 32; trunc.32b.64b %t, %w; umad.32b %r, %r, 3, %t;";
    let fields = ["shl.64b %w, %w, 11; asr.64b %w, %w, 24;", "trunc.16b.64b %s, %w; sext.64b.16b %w, %s;"];
    let snippets = fields.map(|field| format!("{{ .reg .64b %w; .reg .16b %s; {load} {field} {fold} }}"));
    run(&snippets, Results::Bits);

    let source = ".version 0.1; .target 100;
        .kernel @k(.param[8] .addrspace(global) %out, .param[8] %word) {
          .reg .64b %at, %w, %field;
          .reg .16b %low;
          ld.param.64b %at, [%out];
          ld.param.64b %w, [%word];
          shl.64b %field, %w, 11;
          asr.64b %field, %field, 24;
          st.global.64b [%at], %field;
          trunc.16b.64b %low, %w;
          sext.64b.16b %field, %low;
          st.global.64b [%at + 8], %field;
        }";
    for processor in PROCESSORS {
        let object = compile(&compiler(processor), source).object().unwrap();
        let words: Vec<u32> =
            object.chunks_exact(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect();
        // SOP2 with a literal as its second source, which holds the width and the offset.
        let opcode = match processor {
            "gfx908" | "gfx90a" | "gfx942" | "gfx950" => 40,
            "gfx1010" | "gfx1030" => 42,
            _ => 41,
        };
        let is_field = |pair: &&[u32]| pair[0] & 0xff80_ff00 == 0x8000_ff00 | opcode << 23;
        let controls: Vec<u32> = words.windows(2).filter(is_field).map(|pair| pair[1]).collect();
        assert_eq!(controls, [40 << 16 | 13, 16 << 16], "{processor}");
    }
}

#[test]
fn both_words_of_a_product_come_from_one_instruction() {
    let snippet = |(multiply, factor)| {
        format!(
            "{{ .reg .64b %w; {multiply}.full.32b %w, %a, {factor}; trunc.32b.64b %r, %w; shr.64b %w, %w, 32; \
             trunc.32b.64b %t, %w; isub.32b %r, %r, %t; }}"
        )
    };
    let snippets = [("umul", "%b"), ("smul", "%c"), ("umul", "0xd256d193"), ("smul", "-77")].map(snippet);
    for assembly in run(&snippets, Results::Bits) {
        assert!(!assembly.contains("v_mul_hi") && !assembly.contains("v_mul_lo"), "{assembly}");
    }
}

#[test]
fn a_chain_of_short_products_is_a_chain_of_multiply_adds() {
    let term = |(source, factor)| format!("and.32b %t, {source}, 255; umad.32b %r, %t, {factor}, %r;");
    let snippets = [[("%a", 29), ("%b", 37), ("%c", 43)].map(term).concat()];
    for assembly in run(&snippets, Results::Bits) {
        assert_eq!(assembly.matches("v_mad_u32_u24").count(), 3, "{assembly}");
    }
}

#[test]
fn a_permutation_of_bytes_is_one_instruction_however_it_is_spelled() {
    let snippets = owned([
        "{ .reg .v4.8b %x, %y; mov.32b %x.xyzw, %a; mov.8b %y.x, %x.w; mov.8b %y.y, %x.z; mov.8b %y.z, %x.y;
           mov.8b %y.w, %x.x; mov.32b %r, %y.xyzw; }",
        "shl.32b %r, %b, 24; shr.32b %t, %b, 24; or.32b %r, %r, %t; and.32b %t, %b, 0xff00; shl.32b %t, %t, 8;
         or.32b %r, %r, %t; shr.32b %t, %b, 8; and.32b %t, %t, 0xff00; or.32b %r, %r, %t;",
        "and.32b %r, %a, 0xff00ff00; shr.32b %t, %c, 8; and.32b %t, %t, 0xff; or.32b %r, %t, %r;",
    ]);
    for assembly in run(&snippets, Results::Bits) {
        assert_eq!(assembly.matches("v_perm_b32").count(), snippets.len(), "{assembly}");
        assert!(!assembly.contains("v_lshrrev"), "{assembly}");
    }
}

#[test]
fn wide_rotations_and_bit_selects_work_word_by_word() {
    let wide = |operation: String| {
        format!(
            "{{ .reg .64b %x, %y, %z; ld.global.64b %x, [%from]; ld.global.64b %y, [%from + 8]; {operation}
             trunc.32b.64b %r, %x; shr.64b %x, %x, 32; trunc.32b.64b %t, %x; isub.32b %r, %r, %t; }}"
        )
    };
    let funnel = |(count, op, low)| {
        wide(format!("shr.64b %z, {low}, {}; shl.64b %x, %x, {count}; {op}.64b %x, %z, %x;", 64 - count))
    };
    let mut snippets = [(5, "or", "%x"), (32, "xor", "%y"), (47, "iadd", "%y")].map(funnel).to_vec();
    snippets.push(wide(
        "iadd.64b %z, %x, 77; xor.64b %x, %x, %y; and.64b %x, %x, %z; xor.64b %x, %x, %y;".into(),
    ));
    for assembly in run(&snippets, Results::Bits) {
        assert_eq!(
            ["v_alignbit_b32", "v_bfi_b32"].map(|name| assembly.matches(name).count()),
            [4, 2],
            "{assembly}"
        );
    }
}

#[test]
fn simple_factors_need_no_slow_multiplication() {
    let snippets = [640, 31, 0x8000_0001u32].map(|factor| format!("umad.32b %r, %a, {factor}, %b;"));
    for assembly in run(&snippets, Results::Bits) {
        assert!(!assembly.contains("v_mul_lo_u32"), "{assembly}");
    }
}

#[test]
fn the_magnitude_of_a_half_is_one_instruction() {
    let snippets = owned(["fabs.hf %g.x, %h.y; fabs.hf %g.y, %h.x; mov.32b %r, %g.xy;"]);
    for assembly in run(&snippets, Results::Bits) {
        assert!(!assembly.contains("v_cndmask"), "{assembly}");
    }
}

#[test]
fn cdna_packs_floats_that_lie_side_by_side() {
    let snippet = |operations: &str| {
        format!(
            "{{ .reg .v4.32b %v; .reg .32b %x, %y; ld.global.v4.32b %v, [%from]; {operations}
               fmul.rz.f %y, %y, 0.75; fsub.f %r, %x, %y; }}"
        )
    };
    let snippets = [
        "fadd.f %x, %v.x, %v.z; fadd.f %y, %v.y, %v.w;",
        "fsub.ru.f %x, %v.y, %v.z; fsub.ru.f %y, %v.x, %v.w; fmul.f %x, %x, 2.0; fmul.f %y, %y, 2.0;",
        "fmad.f %x, %v.z, %v.y, %i; fmad.f %y, %v.w, %v.y, %i;",
        // These round differently, and must stay apart.
        "fmul.ru.f %x, %v.x, %v.z; fmul.rd.f %y, %v.y, %v.w;",
    ];
    let [cdna1, cdna2, cdna3, cdna4] =
        run_on(["gfx908", "gfx90a", "gfx942", "gfx950"], &snippets.map(snippet), Results::Floats);
    assert!(cdna3.contains(" op_sel:[") && cdna4.contains("v_pk_add_f32") && !cdna4.contains(" op_sel:["));
    assert!(!cdna1.contains("v_pk_"));
    for assembly in [cdna2, cdna3] {
        let counts =
            ["v_pk_add_f32", "v_pk_mul_f32", "v_pk_fma_f32"].map(|name| assembly.matches(name).count());
        assert_eq!(counts, [2, 1, 1], "{assembly}");
    }
}

#[test]
fn float_atomics_are_native_where_they_are_exact() {
    let snippets = owned([
        "fatom.global.add.f %r, [%from], %a;",
        "{ .reg .64b %w; ld.global.64b %w, [%from]; fatom.global.add.df %w, [%from + 8], %w; }",
    ]);
    for (processor, natives) in
        [("gfx908", [false, false]), ("gfx90a", [false, true]), ("gfx942", [true, true])]
    {
        let assembly = compile(&compiler(processor), &kernel(&snippets)).assembly().unwrap();
        assert_eq!(
            ["atomic_add_f32", "atomic_add_f64"].map(|name| assembly.contains(name)),
            natives,
            "{processor}"
        );
    }
}
