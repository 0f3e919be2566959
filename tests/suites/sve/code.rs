//! Instructions that the output must and must not have.

use crate::{LINES, agrees, assembly, compiled, is_right, kernel};

#[test]
fn the_main_loop_of_saxpy_is_contiguous_and_narrow() {
    let assembly = assembly("sve2", include_str!("../../../examples/saxpy.pisa"));
    let (_, main_loop) = assembly.split_once("main loop").unwrap();
    let (main_loop, _) = main_loop.split_once("b.ls").unwrap();
    let code: Vec<&str> = main_loop.lines().map(str::trim).filter(|line| !line.starts_with("//")).collect();
    let count = |start: &str| code.iter().filter(|line| line.starts_with(start)).count();
    assert_eq!([count("ld1w"), count("fmla") + count("fmad"), count("st1w")], [8, 4, 4]);
    assert!(!code.iter().any(|line| line.contains(".d") || line.contains("uxtw")));
}

#[test]
fn only_sve2p2_and_sme2p2_find_the_first_lane_with_firstp() {
    let body = "ucmp.lt.32b %p, %x, 0x90000000; return.cond %p; redfirstidx.32b %x, %n;";
    agrees("", body, LINES, &[0, 0xffff_ff00, u32::MAX]);
    let [older, newer] = ["sve2", "sve2p2"].map(|target| assembly(target, &kernel("", body)));
    assert!(!older.contains("firstp") && older.contains("brkb"));

    let object = compiled("sve2p2", &kernel("", body)).object().unwrap();
    // 00100101 size 100001 10 Pg 0 Pn Rd, on 32-bit lanes.
    let is_firstp = |word: &[u8; 4]| u32::from_le_bytes(*word) & 0xffff_c200 == 0x25a1_8000;
    assert_eq!(
        object.as_chunks().0.iter().filter(|word| is_firstp(word)).count(),
        newer.matches("firstp").count()
    );
    assert!(newer.contains("firstp"));
    let [older, newer] = ["sme", "sme2p2"].map(|target| assembly(target, &kernel("", body)));
    assert!(!older.contains("firstp") && newer.contains("firstp"));
}

#[test]
fn the_code_for_a_switch_grows_with_its_cases() {
    let switch = |cases: u32| {
        let test = |case| format!("ucmp.eq.32b %p, %a, {case}; goto.cond %p, case{case}; ");
        let body = |case| {
            format!("case{case}: umad.32b %x, %x, {}, %n; st.global.32b [%at], %x; goto done; ", 2 * case + 3)
        };
        let tests: String = (0..cases).map(test).collect();
        let bodies: String = (0..cases).map(body).collect();
        format!("and.32b %a, %x, 31; {tests}goto done; {bodies}done: ")
    };
    agrees("", &switch(24), LINES, &[5]);
    let [few, many] = [50, 200]
        .map(|cases| compiled("sve2", &kernel("", &switch(cases))).report().unwrap().kernels[0].code_bytes);
    assert!(many < 5 * few, "{few} bytes, and {many} for four times the cases");
}

/// Each function has a barrier and calls the next twice, so inlining all would double the code at each level.
#[test]
fn barriers_in_a_tree_of_calls_are_not_copied_without_end() {
    let tree = |depth: u32| {
        let function = |level| {
            let call = format!("call %v, @f{}(%v);", level + 1);
            format!(
                ".function .32b @f{level}(.reg .32b %v) {{\n.pred %p;\nucmp.lt.32b %p, %groupid.x, {level};\n\
                 goto.cond %p, skip;\nbarrier.workgroup;\n{call}\nskip:\n{call}\nreturn %v;\n}}\n"
            )
        };
        let last =
            format!(".function .32b @f{depth}(.reg .32b %v) {{\niadd.32b %v, %v, 1;\nreturn %v;\n}}\n");
        kernel("", "call %x, @f0(%x);") + &(0..depth).map(function).collect::<String>() + &last
    };
    is_right(&tree(12), LINES, &[0]);
    let bytes = compiled("sve2", &tree(50)).object().unwrap().len();
    assert!(bytes < 500_000, "{bytes}");
}

#[test]
fn invariants_leave_loops_without_causing_spills() {
    let source = include_str!("../../../examples/saxpy.pisa");
    let assembly = assembly("sve2", source);
    let (_, loops) = assembly.split_once("main loop").unwrap();
    assert!(!loops.contains("ptrue") && !loops.contains("ld1rw"), "{loops}");
    assert_eq!(compiled("sve2", source).report().unwrap().kernels[0].spills, 0);
}

#[test]
fn a_constant_is_made_again_after_a_call() {
    let source = ".function .32b @f(.reg .32b %x) { .pred %p; ucmp.eq.32b %p, %x, 0; goto.cond %p, end;
            isub.32b %x, %x, 1; call %x, @f(%x);
            end:
            return %x; }
        .kernel @k(.param[4] %n) { .reg .32b %x; ld.param.32b %x, [%n];
            umul.32b %x, %x, 0x12345; call %x, @f(%x); umul.32b %x, %x, 0x12345; call %x, @f(%x); }";
    assert!(assembly("sve2", source).matches("#9029").count() >= 2);
}

#[test]
fn only_a_core_with_latencies_is_scheduled() {
    let body =
        "umul.32b %a, %x, %x; iadd.32b %x, %a, %n; ld.global.32b %b, [%at + 4096]; xor.32b %x, %x, %b;";
    let loads_before_first_product = |target| {
        let assembly = assembly(target, &kernel("", body));
        let (_, main_loop) = assembly.split_once("main loop").unwrap();
        main_loop.split_once("\tmla ").unwrap().0.matches("ld1w").count()
    };
    assert!(loads_before_first_product("a64fx") > loads_before_first_product("sve"));
}

#[test]
fn the_report_says_that_streaming_code_loads_lane_by_lane() {
    let source = kernel("", "and.32b %a, %x, 1023; umad.full.32b %at, %a, 4, %in; ld.global.32b %x, [%at];");
    for (target, remark) in [("sve", "gather"), ("sme", "lane-loop")] {
        let report = compiled(target, &source).report().unwrap();
        assert!(report.kernels[0].remarks.iter().any(|it| it.kind == remark), "{report}");
    }
}

/// The body is right, and its code has each of these.
fn selects(body: &str, wanted: &[&str]) {
    let body = format!(".reg .64b %w, %u, %v; .reg .v2.32b %two; .reg .v4.8b %from, %to; {body}");
    agrees("", &body, LINES, &[0x8001_41f7]);
    let assembly = assembly("sve2", &kernel("", &body));
    for words in wanted {
        assert!(assembly.contains(words), "no `{words}` for {body}");
    }
}

#[test]
fn bytes_are_swapped_by_one_instruction() {
    let by_shifts = "shl.32b %a, %x, 24; shr.32b %b, %x, 24; or.32b %a, %a, %b; shl.32b %b, %x, 8; \
                     and.32b %b, %b, 0xff0000; or.32b %a, %a, %b; shr.32b %b, %x, 8; and.32b %b, %b, 0xff00; \
                     or.32b %x, %a, %b;";
    let by_elements = "mov.32b %from.xyzw, %x; mov.8b %to.x, %from.w; mov.8b %to.y, %from.z; \
                       mov.8b %to.z, %from.y; mov.8b %to.w, %from.x; mov.32b %x, %to.xyzw;";
    for body in [by_shifts, by_elements] {
        selects(body, &["revb"]);
    }
}

#[test]
fn long_words_are_rotated_by_one_instruction() {
    for join in ["or", "xor", "iadd"] {
        let rotate = |word: &str| {
            format!(
                "mov.32b %two.x, {word}; xor.32b %two.y, {word}, 0x5a5a1234; mov.64b %w, %two.xy; \
                 shl.64b %u, %w, 23; shr.64b %v, %w, 41; {join}.64b %w, %v, %u; mov.64b %two.xy, %w; \
                 umad.32b %x, %x, %two.y, %two.x;"
            )
        };
        selects(&rotate("%x"), &["xar"]);
        selects(&rotate("%n"), &["ror"]);
    }
}

#[test]
fn scalar_operations_take_a_shift() {
    for (op, shift, words) in [
        ("iadd", "shr", "lsr #7"),
        ("xor", "shr", "lsr #7"),
        ("xor", "shl", "lsl #7"),
        ("or", "shr", "lsr #7"),
        ("or", "shl", "lsl #7"),
    ] {
        selects(
            &format!(
                "iadd.32b %a, %n, %localid.y; {shift}.32b %a, %a, 7; {op}.32b %a, %a, %n; umul.32b %x, %x, %a;"
            ),
            &[words],
        );
    }
}

#[test]
fn long_atomics_on_one_address_are_reduced_first() {
    for (op, reduction) in [("add", "uaddv"), ("umax", "umaxv"), ("smin", "sminv"), ("xor", "eorv")] {
        let body = format!(
            "smul.full.32b %w, %x, %n; ucmp.lt.32b %p, %x, 0x40000000; return.cond %p; \
             iatom.global.{op}.64b %u, [%out + 8192], %w;"
        );
        selects(&body, &[reduction]);
    }
}

#[test]
fn a_scalar_float_uses_advanced_simd_unless_every_lane_reads_it() {
    for (ty, bits, lanes) in [("f", 32, ".4s"), ("df", 64, ".2d")] {
        let computed = format!(
            ".reg .{bits}b %f, %g; i2f.{ty}.s32 %f, %n; fmul.{ty} %g, %f, 0.3; fsub.rd.{ty} %g, %g, 1.7; \
             fmad.{ty} %g, %f, %f, %g; fadd.{ty} %g, %g, %f;"
        );
        let stored =
            format!("{computed} ucmp.ne.32b %p, %i, 0; return.cond %p; st.global.{bits}b [%out + 8192], %g;");
        let spread =
            format!("{computed} i2f.{ty}.s32 %f, %x; fcmp.lt.{ty} %p, %f, %g; sel.32b %x, %i, %n, %p;");
        for (body, is_short) in [(stored, true), (spread, false)] {
            agrees("", &body, LINES, &[7, 0x8001]);
            assert_eq!(assembly("sve2", &kernel("", &body)).contains(lanes), is_short, "{body}");
        }
    }
}
