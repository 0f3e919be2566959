//! Where the planner's limits and costs change its mind.

use crate::{LINES, LOAD_AT_A, agrees, compiled, dump, kernel, plan};

/// So many operations on `%x`, each of which waits for the last.
fn chain(length: usize) -> String {
    "umul.32b %x, %x, %x; xor.32b %x, %x, %n; ".repeat(length / 2)
}

#[test]
fn a_version_for_a_stride_of_1_must_be_much_faster() {
    let has_version = |work: usize| {
        let body = format!("umul.32b %a, %i, %n; {LOAD_AT_A} {}", chain(work));
        plan(&kernel("", &body)).contains("where a stride is 1")
    };
    assert!(has_version(0) && !has_version(40));
}

#[test]
fn nothing_is_assumed_of_a_steep_line() {
    for (stride, is_assumed) in [(4096, true), (4097, false), (1 << 30, false)] {
        let body = format!("umul.32b %a, %i, {stride}; ucmp.lt.32b %p, %a, %n; return.cond %p;");
        agrees("", &body, LINES, &[70_000, 1 << 31]);
        assert_eq!(plan(&kernel("", &body)).contains("assumes one outcome"), is_assumed, "{stride}");
    }
}

#[test]
fn a_long_block_is_skipped_when_no_lane_runs_it() {
    let tests = |work: usize| {
        let body = format!(
            "ucmp.lt.32b %p, %x, %n; goto.cond %p, done; ld.global.32b %x, [%at + 4]; {} done: ",
            chain(work)
        );
        agrees("", &body, LINES, &[1 << 31, u32::MAX]);
        dump("vector", &kernel("", &body)).matches(" = Any ").count()
    };
    assert!(tests(20) > tests(2));
}

#[test]
fn a_long_chain_runs_in_several_strips() {
    assert!(plan(&kernel("", &chain(100))).contains("main loop, 4 wide"));
}

#[test]
fn a_division_costs_more_than_a_multiplication() {
    let cycles = |operation: &str| -> f64 {
        let plan = plan(&kernel("", &format!("{operation} %x, %x, %n;")));
        plan.split_once("about ").unwrap().1.split_once(' ').unwrap().0.parse().unwrap()
    };
    assert!(cycles("fdiv.f") > cycles("fmul.f") + 1.0);
}

#[test]
fn an_update_that_all_repeat_is_made_once() {
    for (op, is_made_once) in [("umax", true), ("or", true), ("xor", false), ("add", false)] {
        let body = format!("iatom.global.{op}.32b %a, [%out + 8192], %n;");
        agrees("", &body, LINES, &[0xffff_0011]);
        assert_eq!(plan(&kernel("", &body)).contains("once for all lanes"), is_made_once, "{op}");
    }
}

#[test]
fn rows_that_are_too_short_for_the_main_loop_get_a_remark() {
    for (width, has_remark) in [(6, true), (64, false)] {
        let attributes = format!(".reqd_work_group_size({width}, 4, 1)");
        let source = kernel(&attributes, "iadd.32b %x, %x, %localid.x;");
        let report = compiled("sve2", &source).report().unwrap().to_string();
        assert_eq!(report.contains("too short for the main loop"), has_remark, "{report}");
    }
}

#[test]
fn the_way_round_registers_is_kept_small() {
    let plan = plan(&kernel("", "shfl.xor.32b %a, %x, 1, 0xffffffff; umad.32b %x, %x, 3, %a;"));
    assert!(plan.contains("in registers") && !plan.contains("main loop"), "{plan}");
}

#[test]
fn a_gather_that_lost_to_scalars_is_not_reported_as_one() {
    let gathers = format!("and.32b %a, %x, %n; {LOAD_AT_A} ").repeat(3);
    let body = format!("again: {gathers} ucmp.gt.32b %p, %x, %n; goto.cond %p, again;");
    let source = kernel("", &body);
    assert!(plan(&source).contains("one work-item at a time"));
    let report = compiled("sve2", &source).report().unwrap();
    let kinds: Vec<&str> = report.kernels[0].remarks.iter().map(|remark| remark.kind).collect();
    assert!(kinds.contains(&"lane-loop") && !kinds.contains(&"gather"), "{kinds:?}");
}

#[test]
fn a_large_irreducible_graph_runs_in_scalars() {
    let tangle = |blocks: usize| {
        let mut rng = fastrand::Rng::with_seed(1);
        let block = |at| {
            format!(
                "block{at}: umad.32b %x, %x, 69069, {at}; st.global.32b [%at], %x; iadd.32b %k, %k, 1; \
                 ucmp.lt.32b %a, %k, %n; and.32b %a, %a, %x; scmp.lt.32b %p, %a, 0; goto.cond %p, block{}; ",
                rng.usize(..blocks)
            )
        };
        format!("mov.32b %k, 0; {}", (0..blocks).map(block).collect::<String>())
    };
    agrees("", &tangle(200), &LINES[1..], &[50]);
    let [few, many] =
        [8, 200].map(|blocks| plan(&kernel("", &tangle(blocks))).contains("one work-item at a time"));
    assert!(!few && many);
}

#[test]
fn a_fallback_is_counted_among_the_decisions() {
    for (index, fallbacks) in [("udiv.rem.32b %a, %i, %n;", Some(&1)), ("iadd.32b %a, %i, %n;", None)] {
        let compiled = compiled("sve2", &kernel("", &format!("{index} {LOAD_AT_A}")));
        assert_eq!(pisac::internal::record(&compiled).counts.get("fallback for short runs"), fallbacks);
    }
}
