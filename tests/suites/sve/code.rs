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
