//! Each limit that cuts a run short, on both sides of the cut.

use crate::{LINES, agrees, assembly, gathers, kernel};

/// The body is right, and needs no gather.
fn is_contiguous(body: &str, numbers: &[u32]) {
    agrees("", body, LINES, numbers);
    assert!(!gathers(&assembly("sve2", &kernel("", body))));
}

const LOAD_AT_A: &str = "umad.full.32b %at, %a, 4, %in; ld.global.32b %x, [%at];";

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
        agrees("", &body, LINES, &[1, 13, 500]);
    }
}

#[test]
fn an_index_is_clamped() {
    is_contiguous(
        &format!("isub.32b %a, %i, 3; smax.32b %a, %a, 0; umin.32b %a, %a, %n; {LOAD_AT_A}"),
        &[0, 90, 999],
    );
}

#[test]
fn a_strided_loop_runs_in_step() {
    for compare in ["ucmp", "scmp"] {
        let body = format!(
            "mov.32b %a, %localid.x; mov.32b %b, 0; again: {compare}.ge.32b %p, %a, %n; goto.cond %p, done; {LOAD_AT_A} \
             umad.32b %b, %b, 3, %x; iadd.32b %a, %a, %localsize.x; goto again; done: xor.32b %x, %b, %a;"
        );
        agrees("", &body, LINES, &[0, 10, 64, 65, 301]);
        assert!(!assembly("sve2", &kernel("", &body)).contains("divergent loop"));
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
        "and.32b %k, %x, 7; again: and.32b %a, %x, 1023; {LOAD_AT_A} and.32b %a, %x, 2047; {LOAD_AT_A} \
         and.32b %a, %x, 511; {LOAD_AT_A} and.32b %a, %x, 255; {LOAD_AT_A} and.32b %a, %x, 63; {LOAD_AT_A} \
         isub.32b %k, %k, 1; scmp.gt.32b %p, %k, 0; goto.cond %p, again;"
    );
    agrees("", &body, LINES, &[0]);
    assert!(!gathers(&assembly("sve2", &kernel("", &body))));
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
