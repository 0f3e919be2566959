//! Each assumption that cuts a run short, on both sides of the cut.

use crate::{LINES, LOAD_AT_A, agrees, assembly, dump, gathers, kernel, plan, widest_loop};

/// The body is right, and needs no gather.
fn is_contiguous(body: &str, numbers: &[u32]) {
    agrees("", body, LINES, numbers);
    let plan = plan(&kernel("", body));
    assert!(plan.contains("in runs") && !gathers(&plan), "{plan}");
}

#[test]
fn a_comparison_flips_in_either_direction() {
    for compare in ["ucmp.lt", "ucmp.le", "ucmp.eq", "scmp.gt", "scmp.ge"] {
        let body = format!(
            "isub.32b %a, %i, 20; {compare}.32b %p, %a, %n; return.cond %p; \
             isub.32b %a, 50, %i; smul.32b %a, %a, 3; {compare}.32b %p, %n, %a; return.cond %p;"
        );
        is_contiguous(&body, &[0, 45, -9_i32 as u32, i32::MIN as u32]);
    }
}

#[test]
fn an_index_wraps_between_idle_and_active_lanes() {
    is_contiguous(
        &format!("isub.32b %a, %i, %n; ucmp.ge.32b %p, %a, 1000; return.cond %p; {LOAD_AT_A}"),
        &[0, 1, 70],
    );
}

#[test]
fn an_index_wraps_inside_a_loop() {
    let body = format!(
        "mov.32b %k, 0; mov.32b %b, %x; again: isub.32b %a, %i, %k; and.32b %x, %b, 1; iadd.32b %x, %x, %k; \
         ucmp.gt.32b %p, %x, %i; goto.cond %p, skip; {LOAD_AT_A} umad.32b %b, %b, 3, %x; \
         skip: iadd.32b %k, %k, 1; ucmp.lt.32b %p, %k, %n; goto.cond %p, again; mov.32b %x, %b;"
    );
    agrees("", &body, LINES, &[1, 7]);
}

#[test]
fn an_id_is_split_by_a_power_of_two() {
    let body = format!("and.32b %b, %i, 15; shr.32b %a, %i, 4; umad.32b %a, %a, %n, %b; {LOAD_AT_A}");
    is_contiguous(&body, &[3, 100]);
}

#[test]
fn an_id_is_split_by_a_variable() {
    for divide in ["udiv", "sdiv"] {
        let body = format!(
            "{divide}.rem.32b %b, %i, %n; {divide}.32b %a, %i, %n; umad.32b %a, %a, 19, %b; {LOAD_AT_A}"
        );
        is_contiguous(&body, &[1, 13, 500]);
    }
}

#[test]
fn an_id_is_split_by_a_constant_unless_that_is_small() {
    for divide in ["udiv", "sdiv"] {
        for id in ["iadd.32b %k, %i, %n", "isub.32b %k, %n, %i"] {
            let body = |width: u32| {
                format!(
                    "{id}; {divide}.rem.32b %b, %k, {width}; {divide}.32b %a, %k, {width}; \
                     umad.32b %a, %a, 19, %b; {LOAD_AT_A}"
                )
            };
            agrees("", &body(640), LINES, &[170, 600, 700]);
            assert!(!gathers(widest_loop(&plan(&kernel("", &body(640))))));
            agrees("", &body(5), LINES, &[170]);
            assert!(!dump("vector", &kernel("", &body(5))).contains("div"));
        }
    }
}

#[test]
fn short_runs_give_way_to_the_fallback_and_come_back() {
    // The index is clamped at first, then free, and then clamped again.
    let body = format!("umax.32b %a, %i, %n; umin.32b %a, %a, 700; {LOAD_AT_A}");
    agrees("", &body, &[(&[1000], &[250])], &[3, 4, 5, 300]);
    assert!(dump("vector", &kernel("", &body)).contains("go on without them"));
}

#[test]
fn an_index_is_clamped() {
    is_contiguous(
        &format!("isub.32b %a, %i, 3; smax.32b %a, %a, 0; umin.32b %a, %a, %n; {LOAD_AT_A}"),
        &[0, 90, 999],
    );
}

#[test]
fn a_strided_loop_runs_in_step_however_it_is_spelled() {
    let work = format!("{LOAD_AT_A} umad.32b %b, %b, 3, %x;");
    let up = |test: &str, step: &str, work: &str| {
        format!(
            "mov.32b %a, %localid.x; again: {test}.32b %p, %a, %n; goto.cond %p, done; {work} iadd.32b %a, %a, {step};"
        )
    };
    let second =
        format!("iadd.32b %a, %a, %localsize.x; ucmp.ge.32b %p, %a, %n; goto.cond %p, one; {work} one:");
    let spellings = [
        up("ucmp.ge", "%localsize.x", &work),
        up("scmp.ge", "%localsize.x", &work),
        up("scmp.gt", "%localsize.x", &work),
        up("ucmp.ge", "64", &work),
        up("ucmp.ge", "%localsize.x", &format!("{work} {second}")),
        "shl.32b %a, %localid.x, 2; shl.32b %n, %n, 2; again: ucmp.ge.32b %p, %a, %n; goto.cond %p, done; \
         umad.full.32b %at, %a, 1, %in; ld.global.32b %x, [%at]; umad.32b %b, %b, 3, %x; \
         umad.32b %a, %localsize.x, 4, %a;"
            .to_owned(),
        ".reg .64b %end; umad.full.32b %end, %n, 4, %in; umad.full.32b %at, %localid.x, 4, %in; \
         again: ucmp.ge.64b %p, %at, %end; goto.cond %p, done; ld.global.32b %x, [%at]; umad.32b %b, %b, 3, %x; \
         umad.full.32b %at, %localsize.x, 4, %at;"
            .to_owned(),
        format!(
            "iadd.32b %a, %n, %localid.x; again: scmp.lt.32b %p, %a, 0; goto.cond %p, done; {work} \
             isub.32b %a, %a, %localsize.x;"
        ),
    ];
    for spelling in spellings {
        let body = format!("mov.32b %b, 0; {spelling} goto again; done: mov.32b %x, %b;");
        is_contiguous(&body, &[0, 10, 64, 65, 301]);
        let code = dump("vector", &kernel("", &body));
        let (_, main_loop) = code.split_once("main loop").unwrap();
        let (main_loop, _) = main_loop.split_once("under a mask").unwrap();
        assert!(
            main_loop.contains("// loop") && !main_loop.contains("divergent") && !main_loop.contains("cold"),
            "{body}"
        );
    }
}

#[test]
fn an_index_wraps_as_a_strided_loop_goes_on() {
    // Only the work-items past the wrap load, from a pointer that makes up for the extension.
    for (product, wrapped, back) in [("umad", 0, 0_i64), ("smad", 0x8000_0000_u32, 4 << 31)] {
        let body = format!(
            "iadd.64b %in, %in, {back}; isub.32b %n, {wrapped}, %n; mov.32b %k, %localid.x; mov.32b %b, %x; \
             again: iadd.32b %a, %k, %n; isub.32b %x, %a, {wrapped}; and.32b %b, %b, 0x7fffffff; \
             or.32b %x, %x, %b; scmp.lt.32b %p, %x, 0; goto.cond %p, skip; \
             {product}.full.32b %at, %a, 4, %in; ld.global.32b %x, [%at]; umad.32b %b, %b, 3, %x; \
             skip: iadd.32b %k, %k, %localsize.x; ucmp.lt.32b %p, %k, 300; goto.cond %p, again; mov.32b %x, %b;"
        );
        agrees("", &body, LINES, &[0, 3, 70, 299, 1000]);
    }
}

#[test]
fn a_counter_is_no_line_after_a_loop_that_work_items_leave_at_different_times() {
    for step in ["%n", "3"] {
        let body = format!(
            "mov.32b %a, %i; again: iadd.32b %a, %a, {step}; ucmp.lt.32b %p, %a, 200; goto.cond %p, again; mov.32b %x, %a;"
        );
        agrees("", &body, LINES, &[3, 64]);
    }
}

#[test]
fn a_strided_loop_wraps() {
    let body = "iadd.32b %a, %i, %n; again: umad.32b %x, %x, 3, %a; iadd.32b %a, %a, 0x30000000; \
                ucmp.lt.32b %p, %a, 0xe0000050; goto.cond %p, again;";
    agrees("", body, LINES, &[0, 0x2000_0000, 0xcfff_ffc0]);
}

#[test]
fn a_divergent_loop_of_gathers_runs_in_scalars() {
    let body = format!(
        "and.32b %k, %x, 7; again: {} isub.32b %k, %k, 1; scmp.gt.32b %p, %k, 0; goto.cond %p, again;",
        format!("and.32b %a, %x, %n; {LOAD_AT_A} ").repeat(3)
    );
    agrees("", &body, LINES, &[1023]);
    assert!(plan(&kernel("", &body)).contains("one work-item at a time"));
}

#[test]
fn structures_are_sorted_into_fields() {
    for (count, bits) in [(2, 32), (3, 32), (4, 32), (2, 64), (4, 64)] {
        let (ty, bytes) = (format!(".v{count}.{bits}b"), count * bits / 8);
        let body = format!(
            ".reg {ty} %v; ucmp.ge.32b %p, %i, 97; return.cond %p; ucmp.lt.32b %p, %x, %n; return.cond %p; \
             umad.full.32b %at, %i, {bytes}, %in; ld.global{ty} %v, [%at]; isub.{bits}b %v.x, %v.x, %v.y; \
             umad.full.32b %at, %i, {bytes}, %out; st.global{ty} [%at + 1024], %v;"
        );
        is_contiguous(&body, &[0, 1 << 31]);
        is_contiguous(&body.replace("ucmp.lt.32b %p, %x, %n; return.cond %p;", ""), &[0]);
    }
}

#[test]
fn masks_survive_a_very_deep_nest() {
    let levels = 0..30;
    let headers: String =
        levels.clone().map(|level| format!("loop{level}: umad.32b %x, %x, 1664525, {level}; ")).collect();
    let latch = |level| {
        format!(
            "xor.32b %x, %x, %i; umul.32b %x, %x, 69069; ucmp.lt.32b %p, %x, %n; goto.cond %p, loop{level}; "
        )
    };
    agrees("", &(headers + &levels.rev().map(latch).collect::<String>()), LINES, &[1 << 27]);
}

fn main_loop_gathers(body: &str) -> bool {
    gathers(widest_loop(&plan(&kernel("", body))))
}

#[test]
fn elements_are_moved_backward() {
    for bits in [8, 16, 32, 64] {
        let (size, resize) = (bits / 8, if bits < 32 { "sext" } else { "trunc" });
        let widen = if bits == 32 { "mov.32b".into() } else { format!("{resize}.32b.{bits}b") };
        let body = format!(
            ".reg .{bits}b %v; isub.32b %a, %n, %i; umad.full.32b %at, %a, {size}, %in; ld.global.{bits}b %v, [%at]; \
             umad.full.32b %at, %a, {size}, %out; st.global.{bits}b [%at + 1024], %v; {widen} %x, %v;"
        );
        agrees("", &body, LINES, &[167, 301]);
        assert!(!main_loop_gathers(&body));
    }
}

#[test]
fn gaps_between_elements_are_left_alone() {
    for (bits, stride) in [(8, 2), (8, 4), (16, 4), (32, 8)] {
        let widen = if bits == 32 { "mov.32b".into() } else { format!("zext.32b.{bits}b") };
        for masking in ["", "ucmp.lt.32b %p, %x, %n; return.cond %p;"] {
            let body = format!(
                ".reg .{bits}b %v; {masking} umad.full.32b %at, %i, {stride}, %in; ld.global.{bits}b %v, [%at + 4]; \
                 umad.full.32b %at, %i, {stride}, %out; st.global.{bits}b [%at + 1024], %v; {widen} %x, %v;"
            );
            is_contiguous(&body, &[1 << 31]);
        }
    }
}

#[test]
fn neighbours_read_the_same_element() {
    for (shift, bits) in [(1, 32), (2, 32), (3, 32), (1, 8), (3, 8)] {
        let widen = if bits == 32 { "mov.32b" } else { "zext.32b.8b" };
        // The id starts anywhere in a repeat, and with the last two numbers it wraps.
        let body = format!(
            ".reg .{bits}b %v; iadd.32b %a, %i, %n; shr.32b %a, %a, {shift}; shr.32b %b, %n, {shift}; \
             isub.32b %b, 0, %b; iadd.32b %a, %a, %b; ucmp.ge.32b %p, %a, 1000; return.cond %p;"
        );
        let load =
            format!("umad.full.32b %at, %a, {}, %in; ld.global.{bits}b %v, [%at]; {widen} %x, %v;", bits / 8);
        agrees("", &(body.clone() + &load), LINES, &[0, 3, -50_i32 as u32, -1_i32 as u32]);
        let unguarded = body.replace("ucmp.ge.32b %p, %a, 1000; return.cond %p;", &load);
        agrees("", &unguarded, LINES, &[0, 1, 2, 7, -168_i32 as u32]);
        assert!(!main_loop_gathers(&unguarded));
    }
}

#[test]
fn a_strided_loop_may_have_a_bound_for_each_work_item() {
    let body = "umad.32b %b, %i, 3, %n; mov.32b %k, %i; again: umad.full.32b %at, %k, 4, %in; \
                ld.global.32b %a, [%at]; umad.32b %x, %x, 3, %a; iadd.32b %k, %k, 64; \
                ucmp.lt.32b %p, %k, %b; goto.cond %p, again;";
    agrees("", body, LINES, &[0, 5, 200]);
}

#[test]
fn a_repeating_index_may_count_bytes() {
    let body = "iadd.32b %a, %i, %n; shr.32b %a, %a, 3; shl.32b %a, %a, 2; umad.full.32b %at, %a, 1, %in; \
                ld.global.32b %x, [%at];";
    agrees("", body, LINES, &[0, 3, 7]);
    assert!(!main_loop_gathers(body));
}

#[test]
fn indices_from_two_arms_of_a_uniform_branch_stay_linear() {
    let body = format!(
        "ucmp.lt.32b %p, %i, %n; goto.cond %p, low; iadd.32b %a, %i, 9; {LOAD_AT_A} goto both; \
         low: iadd.32b %a, %i, %n; both: mov.32b %b, %x; {LOAD_AT_A} iadd.32b %x, %x, %b;"
    );
    is_contiguous(&body, &[0, 50, 999]);
    agrees("", &body.replace("%p, %i, %n", "%p, %x, 0x80000000"), LINES, &[50]);
}

#[test]
fn a_stride_that_may_be_1_gets_a_version_and_the_length_of_a_row_does_not() {
    const VERSION: &str = "where a stride is 1";
    for index in ["umul.32b %a, %i, %n;", "umad.32b %a, %n, %i, 5;"] {
        let body = format!("{index} {LOAD_AT_A}");
        agrees("", &body, LINES, &[0, 1, 2]);
        assert!(!gathers(widest_loop(plan(&kernel("", &body)).split_once(VERSION).unwrap().1)));
    }
    let transposing = format!("umad.32b %a, %localid.x, %n, %localid.y; {LOAD_AT_A}");
    assert!(!plan(&kernel("", &transposing)).contains(VERSION));
}

#[test]
fn a_repeating_index_wraps_among_idle_work_items() {
    let body =
        "ucmp.lt.32b %p, %i, 21; return.cond %p; iadd.32b %a, %i, %n; shr.32b %a, %a, 1; iadd.32b %a, %a, 5;";
    agrees("", &format!("{body} {LOAD_AT_A}"), LINES, &[-21_i32 as u32, -20_i32 as u32]);
}

#[test]
fn an_idle_run_ignores_the_limits_of_the_work() {
    let body = format!(
        "and.32b %b, %i, 31; ucmp.ge.32b %p, %b, %n; return.cond %p; umin.32b %a, %i, 70; \
         shr.32b %b, %i, 4; umad.32b %a, %b, 5, %a; {LOAD_AT_A}"
    );
    is_contiguous(&body, &[0, 1, 19, 32]);
}

#[test]
fn work_groups_of_a_constant_width_run_as_one() {
    let body = |join: &str| format!("shl.32b %a, %groupid.x, 2; {join}.32b %a, %a, %localid.x; {LOAD_AT_A}");
    // More work-groups than run as one, and then some of another width.
    agrees("", &body("iadd"), &[(&[1102], &[4]), (&[100], &[7]), (&[30], &[2])], &[0]);
    let required = ".reqd_work_group_size(4, 2, 1)";
    agrees(required, &body("or"), &[(&[1102, 3], &[4, 2])], &[0]);
    assert!(!assembly("sve2", &kernel(required, &body("or"))).contains("at once"));
}

#[test]
fn private_arrays_are_interleaved() {
    let fill = ".private .align 8 @own[64]; mov.32b %k, 0; fill: umad.32b %x, %x, 69069, %k; \
                st.private.32b [@own + %k], %x; iadd.32b %k, %k, 4; ucmp.lt.32b %p, %k, %n; goto.cond %p, fill;";
    let alike = format!("{fill} shr.32b %a, %n, 3; shl.32b %a, %a, 2; ld.private.32b %x, [@own + %a];");
    is_contiguous(&alike, &[4, 20, 64]);
    for between in ["", "barrier.workgroup;"] {
        let mixed = format!(
            "{fill} {between} .reg .8b %byte; .reg .64b %wide; .reg .v2.32b %two; and.32b %a, %x, 63; \
             ld.private.8b %byte, [@own + %a]; and.32b %a, %i, 63; st.private.8b [@own + %a], %byte; \
             and.32b %a, %x, 28; ld.private.v2.32b %two, [@own + %a]; st.private.v2.32b [@own + 44], %two; \
             and.32b %a, %i, 56; ld.private.64b %wide, [@own + %a]; mov.64b %two.xy, %wide; \
             umad.32b %x, %two.x, 3, %two.y;"
        );
        agrees("", &mixed, LINES, &[64]);
    }
}

/// The index is a row's start plus a column. Either has `%n` added, which the base or the other takes off again.
#[test]
fn a_gather_along_rows_scales_its_index_only_if_that_is_large() {
    for (sign, numbers) in [("u", [0, (1 << 30) - 900, 1 << 31]), ("s", [7, 1 << 30, -900_i32 as u32])] {
        for (row, column, bytes) in [("%n", "0", 4), ("0", "%n", 4), ("%n", "%minus", 0)] {
            let body = format!(
                ".reg .64b %base; .reg .32b %end, %minus; isub.32b %minus, 0, %n; \
                 {sign}mul.full.32b %base, %n, {bytes}; isub.64b %base, %in, %base; \
                 and.32b %b, %x, 127; umad.32b %b, %b, 16, {row}; mov.32b %k, {column}; \
                 and.32b %end, %n, 3; iadd.32b %end, %end, 5; iadd.32b %end, %end, %k; \
                 again: iadd.32b %a, %b, %k; {sign}mad.full.32b %at, %a, 4, %base; ld.global.32b %a, [%at]; \
                 umad.32b %x, %x, 3, %a; iadd.32b %k, %k, 1; ucmp.ne.32b %p, %k, %end; goto.cond %p, again;"
            );
            agrees("", &body, LINES, &numbers);
            assert!(assembly("sve2", &kernel("", &body)).contains(".s, uxtw]"), "{body}");
        }
    }
}

#[test]
fn a_loop_with_more_sums_than_registers_is_split() {
    let each = |text: &str| (0..40).map(|at| text.replace('#', &at.to_string())).collect::<String>();
    let body = format!(
        ".reg .32b %s<0~40>; {} mov.32b %k, 0; again: iadd.32b %a, %i, %k; {LOAD_AT_A} {} iadd.32b %k, %k, 1; \
         ucmp.lt.32b %p, %k, %n; goto.cond %p, again; {}",
        each("mov.32b %s#, #; "),
        each("umad.32b %s#, %s#, %x, %x; "),
        each("umad.32b %x, %x, 3, %s#; ")
    );
    agrees("", &body, LINES, &[1, 5]);
    assert_eq!(widest_loop(&plan(&kernel("", &body))).matches("load.global").count(), 3);
    let assembly = assembly("sve2", &kernel("", &body));
    let inner_loops: Vec<&str> = assembly
        .split("\n.L0_again")
        .skip(1)
        .map(|text| text.split_once(" .L0_again").expect("the loop branches back").0)
        .collect();
    assert!(inner_loops.len() >= 3 && inner_loops.iter().all(|text| !text.contains("[x29")), "{assembly}");
}

#[test]
fn the_fields_of_a_record_at_a_narrow_index_are_one_access() {
    for (product, fields) in
        [("umad", [0, 1, 2]), ("smad", [0, 1, 2]), ("smad", [1, 2, 0]), ("umad", [2, 1, 0])]
    {
        let load = |field| {
            format!(
                "iadd.32b %b, %a, {field}; {product}.full.32b %at, %b, 4, %in; ld.global.32b %b, [%at]; \
                 umad.32b %x, %x, 5, %b; "
            )
        };
        let body = format!("umad.32b %a, %i, 3, %n; {}", fields.map(load).concat());
        is_contiguous(&body, &[0, 7]);
    }
}

#[test]
fn an_index_wraps_between_the_fields_of_a_record() {
    // The extensions are data as well, and only the work-items far past the wrap load.
    for (extend, wrapped, back) in [("zext", 0, 0_i64), ("sext", 0x8000_0000_u32, 4 << 31)] {
        for fields in [[0, 1, 2], [2, 1, 0], [1, 0, 2]] {
            let each = |text: &str| fields.map(|field| text.replace('#', &field.to_string())).concat();
            let body = format!(
                ".reg .64b %wide<0~3>; umad.64b %in, %globalsize.z, {back}, %in; \
                 isub.32b %n, {wrapped}, %n; umad.32b %a, %i, 3, %n; \
                 {} ucmp.lt.32b %p, %i, 40; goto.cond %p, skip; {} skip: ",
                each(&format!(
                    "iadd.32b %b, %a, #; {extend}.64b.32b %wide#, %b; umul.64b %at, %wide#, 0x123456789; \
                     shr.64b %at, %at, 32; trunc.32b.64b %b, %at; umad.32b %x, %x, 5, %b; "
                )),
                each(
                    "shl.64b %at, %wide#, 2; iadd.64b %at, %at, %in; ld.global.32b %b, [%at]; umad.32b %x, %x, 5, %b; "
                ),
            );
            agrees("", &body, LINES, &[0, 1, 2, 3, 61, 62, 63]);
            assert!(plan(&kernel("", &body)).contains("falls back unless"));
        }
    }
}
