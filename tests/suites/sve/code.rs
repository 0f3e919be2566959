//! Instructions that the output must and must not have.

use crate::{LINES, agrees, assembly, compiled, kernel};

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
fn only_sve2p2_finds_the_first_lane_with_firstp() {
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
