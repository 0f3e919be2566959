//! Runs the kinds of code that are many times slower without a step of their own, and checks for that step.

use pisac_tests::Build;

use crate::registers::{each, kernel, metadata, run};

const BUILDS: [Build; 2] = [Build::Optimized, Build::Cramped];

#[track_caller]
fn assert_counts(assembly: &str, counts: &[(&str, usize)]) {
    for &(words, count) in counts {
        assert_eq!(assembly.matches(words).count(), count, "`{words}` in\n{assembly}");
    }
}

#[test]
fn loads_pass_the_stores_to_other_bytes_and_share_far_bases() {
    let step = |k: usize, load_from: usize| {
        let at = |word: usize| format!("[%far - {}]", 0x10_0000 - 32 * word);
        format!(
            "ld.global.32b %t, {};\nxor.32b %t, %t, %localid.x;\nst.global.32b {}, %t;",
            at(load_from),
            at(k + 20)
        )
    };
    // The compiler cannot see that `%far` is a constant distance from `%to`.
    let start = ".reg .64b %far;\nld.global.32b %n, [%from];\numin.32b %n, %n, 1;\numad.full.32b %far, %n, 0x100000, %to;\n";
    let assembly = run(&kernel("", &(start.to_owned() + &each(12, |k| step(k, k)))), &BUILDS);
    assert_counts(assembly.split_once("global_store").unwrap().0, &[("global_load", 1 + 12)]);
    assert!(assembly.matches("v_add_co_ci_u32").count() <= 2, "{assembly}");

    // Each load reads half of what the store before it wrote.
    let overlapping = each(6, |k| {
        format!(
            "st.global.32b [%to + {0}], %t;\nld.global.16b %h, [%to + {0}];\numad.full.16b %t, %h, 77, %n;",
            8 * k
        )
    });
    run(
        &kernel("", &format!(".reg .16b %h;\nld.global.32b %n, [%from];\nmov.32b %t, %n;\n{overlapping}")),
        &BUILDS,
    );
}

#[test]
fn neighbouring_bytes_and_shorts_move_together() {
    // Each place is a space and a base.
    let copy = |bits: usize, count: usize, [source, from]: [&str; 2], [destination, to]: [&str; 2]| {
        let loads = each(count, |k| format!("ld.{source}.{bits}b %e{k}, [{from} + {}];", k * bits / 8));
        let stores = each(count, |k| {
            format!("st.{destination}.{bits}b [{to} + {}], %e{};", k * bits / 8, (5 * k + 1) % count)
        });
        format!("{{\n.reg .{bits}b %e<0~{count}>;\n{loads}{stores}}}\n")
    };
    let unaligned = "iadd.64b %from, %from, 3;\niadd.64b %to, %to, 1;\n".to_owned();
    let assembly =
        run(&kernel("", &(unaligned + &copy(8, 7, ["global", "%from"], ["global", "%to"]))), &BUILDS);
    assert_counts(&assembly, &[("global_load", 3), ("global_store", 3)]);

    for (stride, wide_accesses) in [(16, 2), (18, 0)] {
        let body = format!(
            ".shared .align 16 @tile[1024];\naddrof.32b %n, @tile;\numad.32b %n, %localid.x, {stride}, %n;\n\
             {}barrier.workgroup;\n{}",
            copy(16, 8, ["global", "%from"], ["shared", "%n"]),
            copy(16, 8, ["shared", "%n"], ["global", "%to"]),
        );
        let assembly = run(&kernel("", &body), &BUILDS);
        let shared = assembly.lines().filter(|line| line.contains("\tds_"));
        assert_eq!(shared.filter(|line| line.contains("_b128")).count(), wide_accesses, "{assembly}");
    }
}

#[test]
fn a_quotient_and_its_remainder_share_one_short_path_and_one_long() {
    let body = |sign: char| {
        let divide = |shift: usize| {
            let [first, second] = [16 * shift, 16 * shift + 8];
            format!(
                "ld.global.64b %a, [%from + {first}];\nld.global.64b %b, [%from + {second}];\n\
                 asr.64b %a, %a, {shift};\nshr.64b %b, %b, {};\nor.64b %b, %b, 1;\n\
                 {sign}div.64b %q, %a, %b;\n{sign}div.rem.64b %r, %a, %b;\n\
                 st.global.64b [%to + {first}], %q;\nst.global.64b [%to + {second}], %r;\n",
                shift + 9,
            )
        };
        kernel("", &(".reg .64b %a, %b, %q, %r;\n".to_owned() + &[0, 30, 40].map(divide).concat()))
    };
    for sign in ['s', 'u'] {
        assert_counts(
            &run(&body(sign), &BUILDS),
            &[("v_rcp_f32", 3), ("v_rcp_f64", 3), ("s_cbranch_execz", 3)],
        );
    }
}

#[test]
fn the_reciprocal_of_an_invariant_divisor_is_made_before_the_loop() {
    let body = ".reg .32b %d;\nld.global.32b %n, [%from];\nld.global.32b %d, [%from + 4];\nshr.32b %d, %d, 20;\n\
        or.32b %d, %d, 2;\nagain:\nudiv.32b %n, %n, %d;\nucmp.gt.32b %p, %n, 999;\ngoto.cond %p, again;\nst.global.32b [%to], %n;\n";
    let assembly = run(&kernel("", body), &BUILDS);
    assert_counts(assembly.split_once("_again:").unwrap().0, &[("v_rcp_f32", 1)]);
}

#[test]
fn a_sine_and_a_cosine_share_their_reduction() {
    let body = "ld.global.32b %n, [%from];\nfsin.f %t, %n;\nfcos.f %n, %n;\nst.global.32b [%to], %t;\nst.global.32b [%to + 4], %n;\n";
    let assembly = crate::compile(&crate::compiler("gfx1100"), &kernel("", body)).assembly().unwrap();
    assert_counts(&assembly, &[("s_cbranch_execz", 1)]);
}

#[test]
fn one_work_item_makes_the_atomic_update_of_a_uniform_address() {
    // One sub-group with gaps, so that the old values have one order.
    let body = |guard: &str| {
        format!(
            ".reg .64b %all, %w;\n.reg .32b %c;\nld.param.64b %all, [%output];\nld.global.32b %n, [%from];\n{guard}\n\
             mov.32b %c, 3;\niatom.global.add.32b %t, [%all + 1024], %c;\nst.global.32b [%to], %t;\n\
             mov.64b %w, 0x123456789;\niatom.global.sub.64b %w, [%all + 1032], %w;\nst.global.64b [%to + 8], %w;\n\
             iatom.global.sub.32b %t, [%all + 1040], %n;\niatom.global.smin.32b %t, [%all + 1044], %n;\n\
             iatom.global.xor.32b %t, [%all + 1048], %c;\niatom.global.or.32b %t, [%all + 1052], %c;\n"
        )
    };
    let some = "ucmp.ge.32b %p, %localid.x, 32;\nreturn.cond %p;\nscmp.gt.32b %p, %n, 0;\nreturn.cond %p;";
    let builds = [Build::Optimized, Build::Cramped, Build::Divergent];
    assert_counts(&run(&kernel("", &body(some)), &builds), &[("s_cbranch_execz", 1 + 6)]);
    let one = "ucmp.ne.32b %p, %localid.x, 7;\nreturn.cond %p;";
    assert_counts(&run(&kernel("", &body(one)), &BUILDS), &[("s_cbranch_execz", 1)]);
}

#[test]
fn a_wide_switch_needs_no_register_for_each_case() {
    const CASES: usize = 128;
    let function = ".function .32b @f(.reg .32b %x) {\n.pred %p;\nucmp.lt.32b %p, %x, 0x10000000;\ngoto.cond %p, end;\n\
        shr.32b %x, %x, 1;\ncall %x, @f(%x);\nend:\nreturn %x;\n}";
    let source = |call: &str| {
        let tests = each(CASES - 9, |k| format!("ucmp.eq.32b %p, %c, {k};\ngoto.cond %p, case{k};"));
        let cases = each(CASES - 9, |k| {
            let k = CASES - 10 - k;
            let call = if k.is_multiple_of(4) { call } else { "" };
            let end = if k.is_multiple_of(3) { "" } else { "goto done;" };
            format!(
                "case{k}:\numad.32b %t, %t, {}, %n;\n{call}\nst.global.32b [%to + {}], %t;\n{end}",
                2 * k + 3,
                4 * k
            )
        });
        let body = format!(
            ".reg .32b %c;\nld.global.32b %n, [%from];\nmov.32b %t, 1;\nagain:\nand.32b %c, %n, {};\n{tests}goto done;\n\
             {cases}done:\nshr.32b %n, %n, 5;\nucmp.ne.32b %p, %n, 0;\ngoto.cond %p, again;\n",
            CASES - 1
        );
        kernel(function, &body)
    };
    let assembly = run(&source(""), &BUILDS);
    assert!(metadata(&assembly, ".sgpr_count") < 50, "{assembly}");
    run(&source("call %t, @f(%t);"), &[Build::Optimized]);
}

#[test]
fn operations_on_the_elements_of_a_vector_of_halves_are_packed_round_a_loop() {
    let on_each = |operation: &str| each(4, |k| operation.replace('#', &"xyzw"[k..=k]));
    // The first product is read before its partner is made, and the stores exchange two elements.
    let body = format!(
        ".reg .v4.16b %sum, %v;\n.reg .16b %scale, %early;\nld.global.v4.16b %sum, [%from];\n\
         ld.global.16b %scale, [%from + 8];\nmov.32b %n, 0;\nagain:\nld.global.v4.16b %v, [%from + 16];\n\
         umul.16b %early, %v.x, %scale;\nst.global.16b [%to + 64], %early;\n{}{}{}\
         iadd.64b %from, %from, 8;\niadd.32b %n, %n, 1;\nucmp.le.32b %p, %n, %localid.x;\ngoto.cond %p, again;\n\
         st.global.v4.16b [%to], %sum;\nst.global.16b [%to + 8], %sum.y;\nst.global.16b [%to + 10], %sum.x;\n",
        on_each("umul.16b %v.#, %v.#, %scale;"),
        on_each("smax.16b %v.#, %v.#, -7;"),
        on_each("iadd.16b %sum.#, %sum.#, %v.#;"),
    );
    let assembly = run(&kernel("", &body), &BUILDS);
    assert_counts(&assembly, &[("v_pk_mul_lo_u16", 2), ("v_pk_max_i16", 2), ("v_pk_add_u16", 2)]);
}
