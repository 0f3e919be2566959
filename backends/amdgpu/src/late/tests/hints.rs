use super::*;
use crate::cpu::Cpu::*;
use crate::late::{clauses, delays, dual, shrink};

/// The positions of the pairs.
fn pairs(cpu: Cpu, text: &str) -> Vec<(u32, u32)> {
    let mut code = parse(text);
    dual::run(&mut code.insts, cpu);
    issues(&code.insts).filter_map(|issue| Some((issue[0].loc.0, issue.get(1)?.loc.0))).collect()
}

#[test]
fn instructions_take_their_shortest_form() {
    for (long, short) in [
        ("v_sub_f32 v0 v1 s2", "v_subrev_f32_e32 v0, s2, v1"),
        ("v_cmp_lt_i32 vcc v1 5", "v_cmp_gt_i32_e32 vcc_lo, 5, v1"),
        ("v_cmp_lt_i32 s0 v1 5", "v_cmp_lt_i32_e64 s0, v1, 5"),
        ("v_fma_f32 v0 v1 s2 v0", "v_fmac_f32_e32 v0, s2, v1"),
        ("v_fma_f32 v0 v1 v2 99", "v_fmaak_f32 v0, v1, v2, 0x63"),
        ("v_fma_f32 v0 v1 99 v2", "v_fmamk_f32 v0, v1, 0x63, v2"),
        ("v_fma_f32 v0 s1 s2 v0", "v_fma_f32 v0, s1, s2, v0"),
        ("s_mov_b32 s0 32767", "s_movk_i32 s0, 0x7fff"),
        ("s_mov_b32 s0 32768", "s_mov_b32 s0, 0x8000"),
    ] {
        let mut code = parse(long);
        shrink::run(&mut code.insts[0], Gfx1100);
        assert_eq!(print(&code, Gfx1100), [short]);
    }
}

#[test]
fn sources_with_modifiers_keep_their_places() {
    for (neg, abs, high) in [(1, 0, 0), (0, 1, 0), (1, 1, 0), (0, 1, 1)] {
        let mut add = inst("v_add_f32 v0 v1 s2");
        assert!(shrink::swapped(&add).is_some());
        (add.mods.neg, add.mods.abs, add.mods.high) = (neg, abs, high);
        assert!(shrink::swapped(&add).is_none());
    }
}

#[test]
fn moves_of_a_pair_become_one() {
    for (text, expected) in [
        ("s_mov_b32 s0 s4; s_mov_b32 s1 s5", &["s_mov_b64 s[0:1], s[4:5]"][..]),
        ("s_mov_b32 s0 s4; s_mov_b32 s1 s6", &["s_mov_b32 s0, s4", "s_mov_b32 s1, s6"]),
    ] {
        let mut code = parse(text);
        shrink::join_moves(&mut code.insts, Gfx942);
        assert_eq!(print(&code, Gfx942), expected);
    }
}

#[test]
fn a_permutation_in_place_needs_no_copy() {
    let expands = |text| check(Gfx1100, text, |code| crate::late::expand::run(code, Gfx1100));
    expands("v_permlanex16_b32 v0 v0 s0 s1");
    expands("+ v_mov_b32_e32 v0, v1; v_permlanex16_b32 v0 v1 s0 s1");
}

#[test]
fn a_partner_moves_up_only_past_what_it_does_not_depend_on() {
    let around =
        |between: &str| pairs(Gfx1100, &format!("v_mul_f32 v0 v2 v4; {between}; v_add_f32 v1 v3 v5"));
    assert_eq!(around("v_rcp_f32 v8 v0"), [(0, 2)]);
    for between in
        ["v_rcp_f32 v3 v8", "v_rcp_f32 v8 v1", "v_rcp_f32 v1 v8", "s_mov_b32 exec 1", "s_round_mode 1", "L0:"]
    {
        assert_eq!(around(between), [], "{between}");
    }
    assert_eq!(pairs(Gfx1100, "v_mul_f32 v0 v2 v4; v_add_f32 v1 v3 v0"), []);
}

#[test]
fn the_first_of_a_pair_does_not_write_what_the_second_reads() {
    assert_eq!(pairs(Gfx1200, "v_and_b32 v0 v2 v4; v_mov_b32 v1 v3"), [(1, 0)]);
    assert_eq!(pairs(Gfx1200, "v_and_b32 v0 v1 v4; v_mov_b32 v1 v3"), []);
}

#[test]
fn rdna3_pairs_sources_of_opposite_parity_only() {
    let text = "v_mul_f32 v0 v2 v6; v_mul_f32 v1 v4 v8";
    assert_eq!(pairs(Gfx1151, text), []);
    assert_eq!(pairs(Gfx1200, text), [(0, 1)]);
}

#[test]
fn delays_name_the_producer() {
    let delays = |text| check(Gfx1100, text, |code| delays::run(&mut code.insts, Cpu::Gfx1100));
    delays(
        "v_mov_b32 v0 0; v_mov_b32 v1 0
         + s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_1)
         v_mov_b32 v2 v0; v_mov_b32 v3 v2",
    );
    delays("s_mov_b32 s0 0; + s_delay_alu instid0(SALU_CYCLE_1); v_mov_b32 v0 s0");
    delays("v_rcp_f32 v0 v1; v_mov_b32 v2 0; + s_delay_alu instid0(TRANS32_DEP_1); v_mov_b32 v3 v0");
    delays("v_mov_b32 v0 0; v_nop; v_nop; v_nop; v_nop; v_mov_b32 v2 v0");
}

#[test]
fn clauses_hold_one_kind_of_access() {
    let text = "+ s_clause 0x1; s_load_b32 s2 s0 off; s_load_b32 s3 s0 off
                + s_clause 0x1; global_load_b32 v0 v8 s0; global_load_b32 v1 v9 s0
                global_store_b32 v8 v9 s0; ds_load_b32 v2 v8; ds_load_b32 v3 v9";
    check(Gfx1100, text, |code| clauses::run(&mut code.insts, Gfx1100));
}
