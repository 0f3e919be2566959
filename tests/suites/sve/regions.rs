//! Kernels that are divided at barriers and sub-group operations, or run in registers.

use crate::{LINES, Shape, agrees, assembly, dump, kernel, plan};

const AT_ONCE: &str = "at once";
const TILES: &[Shape] = &[(&[32, 8], &[16, 4]), (&[25, 7], &[16, 4])];

fn has_scheduler(body: &str) -> bool {
    assembly("sve2", &kernel("", body))
        .lines()
        .any(|line| line.trim().starts_with("bl ") && line.contains("barrier"))
}

#[test]
fn constant_shuffles_stay_in_registers() {
    let controls = [
        ("xor", 16),
        ("xor", 5),
        ("up", 1),
        ("up", 6),
        ("dn", 3),
        ("dn", 8),
        ("idx", 29),
        ("dn.sg", 0x18_1d02),
        ("up.sg", 0x1e_0001),
    ];
    let step =
        |(mode, control)| format!("shfl.{mode}.32b %a, %x, {control}, 0xffffffff; umad.32b %x, %x, 3, %a; ");
    let body =
        controls.map(step).concat() + "ired.umax.32b %a, %x, 0xffffffff; umad.32b %x, %a, %activemask, %x;";
    agrees("", &body, &[LINES[0], LINES[1], (&[64, 4], &[32, 2])], &[0]);
    assert!(assembly("sve2", &kernel("", &body)).contains(AT_ONCE));
}

#[test]
fn other_shuffles_leave_a_loop_in_registers() {
    let body = "mov.32b %k, 0; again: shfl.idx.32b %a, %x, %k, 0xffffffff; and.32b %b, %x, 31; \
                shfl.idx.32b %b, %a, %b, 0xffffffff; iadd.32b %x, %x, %b; shfl.xor.32b %x, %x, 1, %activemask; shfl.dn.32b %a, %x, %k, 0xffffffff; \
                umad.32b %x, %x, 3, %a; iadd.32b %k, %k, 1; ucmp.lt.32b %p, %k, %n; goto.cond %p, again;";
    agrees("", body, &[(&[128], &[64])], &[1, 5]);
    assert!(plan(&kernel("", body)).contains("in registers"));
}

#[test]
fn a_sub_group_in_registers_knows_its_lanes() {
    for id in ["%laneid", "%localid.x"] {
        let tests = [
            "ucmp.eq.32b %p, ID, 0",
            "ucmp.lt.32b %p, ID, 6",
            "ucmp.ne.32b %p, ID, 37",
            "ucmp.ge.32b %p, ID, 32",
        ];
        let step =
            |test: &str| format!("{}; sel.32b %a, 5, 3, %p; umul.32b %x, %x, %a; ", test.replace("ID", id));
        let body = format!(
            "shfl.xor.32b %x, %x, 1, 0xffffffff; {} ucmp.ge.32b %p, %i, %n; return.cond %p; ucmp.gt.32b %p, {id}, 9; return.cond %p;",
            tests.map(step).concat()
        );
        agrees("", &body, LINES, &[70, 999]);
        // Of the eight strips, only the three with lanes up to 9 can store.
        let code = dump("vector", &kernel("", &body));
        let (in_registers, _) = code.split_once(AT_ONCE).unwrap().1.split_once("cold").unwrap();
        assert_eq!(in_registers.matches("StoreStrip").count(), 3, "{in_registers}");
    }
}

/// Each turn adds the next row of a tile, to a sum that lives across barriers and leaves the loop.
const TILED: &str = ".shared .align 16 @tile[512]; umad.32b %a, %localid.y, 16, %localid.x; shl.32b %a, %a, 2; \
    mov.32b %k, 0; ucmp.eq.32b %p, %n, 0; goto.cond %p, done; again: st.shared.32b [@tile + %a], %x; barrier.workgroup; \
    shl.32b %b, %localid.x, 2; ld.shared.32b %b, [@tile + %b]; umad.32b %x, %x, 7, %b; barrier.workgroup; \
    iadd.32b %k, %k, 1; ucmp.lt.32b %p, %k, %n; goto.cond %p, again; done: iadd.32b %x, %x, %k;";

#[test]
fn rows_of_a_tile_run_at_once() {
    agrees("", TILED, &[TILES[0], TILES[1], (&[24, 4], &[12, 2])], &[0, 1, 3]);
    agrees(".reqd_work_group_size(16, 4, 1)", TILED, TILES, &[2]);
    assert!(assembly("sve2", &kernel("", TILED)).contains(AT_ONCE));
    assert!(!has_scheduler(TILED));
}

#[test]
fn a_tree_narrows_to_a_prefix_of_the_row() {
    let body = ".shared .align 4 @sums[256]; shl.32b %a, %localid.x, 2; st.shared.32b [@sums + %a], %x; mov.32b %k, %n; \
        again: barrier.workgroup; ucmp.ge.32b %p, %localid.x, %k; goto.cond %p, skip; umad.32b %b, %k, 4, %a; \
        ld.shared.32b %b, [@sums + %b]; ld.shared.32b %x, [@sums + %a]; iadd.32b %x, %x, %b; st.shared.32b [@sums + %a], %x; \
        skip: ucmp.ne.32b %p, %k, 0; shr.32b %k, %k, 1; goto.cond %p, again; \
        barrier.workgroup; ld.shared.32b %x, [@sums + %a]; ucmp.ge.32b %p, %localid.x, 9; return.cond %p;";
    agrees("", body, &[(&[128], &[64])], &[32, 5]);
    let plan = plan(&kernel("", body));
    assert!(plan.contains("only the first import") && plan.contains("only the first 9 "), "{plan}");
    let without_value = body.replace("ld.shared.32b %x, [@sums + %a]; iadd.32b %x, %x, %b;", "");
    agrees("", &without_value, &[(&[128], &[64])], &[32]);
}

#[test]
fn an_early_return_needs_no_scheduler() {
    for leaves in ["ucmp.ge.32b %p, %i, %n", "ucmp.ge.32b %p, %x, %n"] {
        let body = format!(
            ".shared .align 4 @own[256]; shl.32b %k, %localid.x, 2; {leaves}; return.cond %p; \
             st.shared.32b [@own + %k], %n; barrier.workgroup; ld.shared.32b %a, [@own + %k]; iadd.32b %x, %x, %a; \
             barrier.workgroup; st.shared.32b [@own + %k], %n;"
        );
        agrees("", &body, LINES, &[0, 70, 1 << 31]);
        assert!(!has_scheduler(&body));
    }
}

#[test]
fn a_return_inside_a_loop_of_barriers_is_scheduled() {
    let body = "mov.32b %k, 0; again: barrier.workgroup; iadd.32b %k, %k, 20; ucmp.lt.32b %p, %localid.x, %k; return.cond %p; \
                ucmp.lt.32b %p, %k, %n; goto.cond %p, again;";
    agrees("", body, LINES, &[30]);
    assert!(has_scheduler(body));
}

#[test]
fn the_width_of_a_tile_is_guessed_from_its_rows() {
    for width in [8, 32] {
        let body = format!(
            ".shared .align 4 @tile[1024]; umad.32b %a, %localid.y, {}, %localid.x; shl.32b %a, %a, 2; \
             st.shared.32b [@tile + %a], %x; barrier.workgroup; ld.shared.32b %b, [@tile]; iadd.32b %x, %x, %b;",
            width + 1
        );
        let shapes: &[Shape] = &[(&[40, 6], &[8, 4]), (&[72, 6], &[32, 4])];
        agrees("", &body, &shapes[..if width == 8 { 1 } else { 2 }], &[0]);
        let assembly = assembly("sve2", &kernel("", &body));
        let (before, _) = assembly.split_once(AT_ONCE).unwrap();
        assert!(before.lines().any(|line| line.contains("cmp") && line.contains(&format!("#{width}"))));
    }
}

#[test]
fn later_rows_fall_back_where_an_assumption_fails() {
    let body = "ucmp.ge.32b %p, %i, %n; return.cond %p; barrier.workgroup; iadd.32b %x, %x, %localid.y;";
    agrees(".reqd_work_group_size(16, 4, 1)", body, TILES, &[5, 70, 150]);
}

#[test]
fn uniform_edge_tests_of_a_tile_become_one_scalar() {
    let tests = ["lt.32b %a, %localid.y, %n", "gt.32b %a, %x, 99", "gt.32b %a, %localid.y, 2"];
    let chain = tests.map(|test| format!("ucmp.{test}; and.32b %b, %b, %a; ")).concat();
    let body = format!("ucmp.lt.32b %b, %x, 0xf0000000; {chain} sel.32b %x, %x, %i, %b;");
    agrees("", &body, TILES, &[1, 4]);
    let code = dump("vector", &kernel("", &body));
    let (_, masked_loop) = code.split_once("under a mask").unwrap();
    assert_eq!(masked_loop.matches(":pred = and").count(), 1, "{code}");
    assert_eq!(masked_loop.matches(":pred[] = and").count(), 2, "{code}");
}
