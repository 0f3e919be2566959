//! Instructions and operands that clang seldom chooses, against values worked out from AMD's pseudocode.

use crate::assembly::Kernel;

/// Each case leaves its result in `v2`, or else in `s4`. Both start as `0x12345678`.
#[track_caller]
fn check(processor: &str, cases: &[(&str, u32)]) {
    let (store, settle) = match processor {
        "gfx1030" => ("global_store_dword", "s_waitcnt 0"),
        "gfx1100" => ("global_store_b32", "s_waitcnt 0; s_waitcnt_depctr 0"),
        _ => ("global_store_b32", "s_wait_storecnt_dscnt 0; s_wait_alu 0; v_nop"),
    };
    let steps = cases.iter().enumerate().map(|(index, (code, _))| {
        let result = if code.contains("v2") || code.contains("v[2") { "" } else { "v_mov_b32 v2, s4" };
        let steps = ["s_mov_b32 s4, 0x12345678", "v_mov_b32 v2, s4"]
            .into_iter()
            .chain(code.split(';'))
            .chain([result]);
        let code: String = steps.map(|step| format!("{step}; {settle};")).collect();
        format!("{code} {store} v1, v2, s[2:3] offset:{}; {settle};", 4 * index)
    });
    let results = Kernel::new(processor, &steps.collect::<String>()).run(1, 1).unwrap();
    for ((code, expected), actual) in cases.iter().zip(results) {
        assert_eq!(actual, *expected, "{code} gives {actual:#x}, not {expected:#x}");
    }
}

#[test]
fn scalar_instructions() {
    let cases = [
        ("s_mov_b32 s5, 0x80000000; s_bfe_i64 s[4:5], s[4:5], 0x8003c", 0xffff_fff8),
        ("s_bfe_i32 s4, s4, 0x40000", 0xffff_fff8),
        ("s_bfe_u32 s4, s4, 4", 0),
        ("s_bfe_u32 s4, s4, 0x400004", 0x0123_4567),
        ("s_ashr_i64 s[4:5], 0x80000000, 32", u32::MAX),
        ("s_lshr_b64 s[4:5], 0x80000000, 32", 0),
        ("s_addk_i32 s4, 0xfff8", 0x1234_5670),
        ("s_mov_b32 s4, 0xffff; s_cmpk_eq_i32 s4, 0xffff; s_cselect_b32 s4, 1, 0", 0),
        ("s_add_i32 s5, s4, 0x7fffffff; s_cmov_b32 s4, 9", 9),
        ("s_add_u32 s5, s4, 0x7fffffff; s_cmovk_i32 s4, 9", 0x1234_5678),
        ("s_bitset0_b32 s4, 35", 0x1234_5670),
        ("s_cls_i32 s4, -16", 28),
        ("s_pack_hl_b32_b16 s4, s4, s4", 0x5678_1234),
        ("s_bitreplicate_b64_b32 s[4:5], 5", 0x33),
        ("s_or_not0_saveexec_b32 s5, 0xfffffff8; s_mov_b32 s4, exec_lo; s_mov_b32 exec_lo, s5", 7),
        ("s_round_mode 6; s_getreg_b32 s4, hwreg(HW_REG_MODE, 2, 4); s_round_mode 0", 0xd),
    ];
    check("gfx1100", &cases);
}

#[test]
fn vector_instructions() {
    let cases = [
        ("v_perm_b32 v2, v2, -2, 0x0d0c0708", 0xff00_12ff),
        ("v_alignbyte_b32 v2, 1, v2, 5", 0x0112_3456),
        ("v_bfe_i32 v2, v2, 3, 33", u32::MAX),
        ("v_sad_u8 v2, v2, 0x12345670, 1", 9),
        ("v_add_nc_u16 v2.h, v2.l, 1", 0x5679_5678),
        ("v_swap_b16 v2.l, v2.h", 0x5678_1234),
        ("v_pk_add_u16 v2, v2, 1.0", 0x51b4_5678),
        ("v_pk_add_u16 v2, v2, -1", 0x1233_5677),
        ("v_pk_mul_f16 v2, 2.0, 2.0", 0x0000_4400),
        ("v_mad_i32_i24 v2, 0x800000, 0x800000, 0 clamp", 0x7fff_ffff),
        ("v_cvt_pk_i16_i32 v2, v2, -1", 0xffff_7fff),
        ("v_cvt_u32_f32 v2, -1.0", 0),
        ("v_cvt_i32_f32 v2, 0x7fc00000", 0),
        ("v_cvt_pk_rtz_f16_f32 v2, 0x7f000000, 1.0", 0x3c00_7bff),
        ("v_fract_f32 v2, 0xa0000000", 0x3f7f_ffff),
        ("v_max_f32_e64 v2, 0x7f800001, 1.0", 0x7fc0_0001),
        ("v_max_f32_e64 v2, 0x7fc00001, 1.0", 0x3f80_0000),
        ("v_min_f32_e64 v2, 0, 0x80000000", 0x8000_0000),
        ("v_mul_f32_e64 v2, 0x7fc00000, 1.0 clamp", 0),
        ("v_add_f64 v[2:3], 0x40240000, 0; v_cvt_i32_f64 v2, v[2:3]", 10),
        ("s_round_mode 2; v_sub_f32_e64 v2, 1.0, 1.0; s_round_mode 0", 0x8000_0000),
        ("v_mov_b32 v3, 0x40004200; v_dot2_f32_f16 v2, v3, v3, 1.0 neg_lo:[1,0,0]", 0xc080_0000),
        (
            "v_mov_b32 v3, 1; v_dual_mov_b32 v2, v3 :: v_dual_mov_b32 v3, v2; v_sub_nc_u32 v2, v3, v2",
            0x1234_5677,
        ),
        (
            "ds_store_b32 v1, v2; ds_inc_u32 v1, v2; ds_dec_u32 v1, v2; ds_load_i8_d16_hi v2, v1 offset:1",
            0x0056_5678,
        ),
    ];
    check("gfx1100", &cases);
}

#[test]
fn other_generations() {
    let rdna2 = [
        (
            "v_add_nc_u32_sdwa v2, sext(v2), v2 dst_sel:BYTE_2 dst_unused:UNUSED_SEXT src0_sel:BYTE_0 src1_sel:BYTE_3",
            0xff8a_0000,
        ),
        ("v_mov_b32 v3, 5; ds_write_b32 v1, v2; ds_cmpst_b32 v1, v2, v3; ds_read_b32 v2, v1", 5),
    ];
    check("gfx1030", &rdna2);
    let rdna4 = [
        ("v_max_num_f32_e64 v2, 0x7f800001, 1.0", 0x3f80_0000),
        ("s_maximum_f32 s4, 0x7fc00001, 1.0", 0x7fc0_0001),
        ("s_cvt_f16_f32 s4, 1.0", 0x3c00),
        ("v_s_rcp_f32 s4, 4.0", 0x3e80_0000),
    ];
    check("gfx1201", &rdna4);
    let cdna5 = [
        ("v_cvt_pk_bf16_f32 v2, 0x3f818000, 1.0", 0x3f80_3f82),
        ("v_bitop3_b32 v2, v2, 0xff, 15 bitop3:0x40", 0x70),
        ("s_add_nc_u64 s[4:5], 0x123456789, -1; s_mov_b32 s4, s5", 1),
    ];
    check("gfx1250", &cdna5);
}

#[test]
fn reversed_integer_operations_permute_their_second_source() {
    // Lanes 0 and 1 exchange. They hold 0 and 1 in `v0`, and 8 and 12 in `v3`.
    let run = |processor, operation: &str| {
        let store = if processor == "gfx1030" { "global_store_dword" } else { "global_store_b32" };
        let body = format!(
            "v_add_nc_u32 v3, 8, v1; {operation} v2, v0, v3 quad_perm:[1,0,3,2]; {store} v1, v2, s[2:3]"
        );
        Kernel::new(processor, &body).run(2, 2).map(|words| [words[0], words[1]])
    };
    for processor in ["gfx1030", "gfx1100"] {
        assert_eq!(run(processor, "v_subrev_nc_u32_dpp").unwrap(), [12, 7]);
        assert_eq!(run(processor, "v_sub_nc_u32_dpp").unwrap(), [-7, -12].map(i32::cast_unsigned));
        // These are denormals, so they subtract as integers do.
        assert_eq!(run(processor, "v_subrev_f32_dpp").unwrap(), [7, 12]);
    }
    assert_eq!(run("gfx1030", "v_lshlrev_b32_dpp").unwrap(), [12, 16]);
    assert!(run("gfx1100", "v_lshlrev_b32_dpp").unwrap_err().to_string().contains("reports differ"));
}

#[test]
fn moves_across_a_wave_of_64() {
    let run = |body: &str| {
        let body = format!(
            "v_mov_b32 v2, 99; s_nop 4; {body}; s_waitcnt 0; s_nop 4; global_store_dword v1, v2, s[2:3]"
        );
        Kernel::new("gfx942", &body).run(64, 64).unwrap()
    };
    let lanes = |value: fn(u32) -> u32| (0..64).map(value).collect::<Vec<_>>();
    assert_eq!(run("ds_bpermute_b32 v2, v1, v0 offset:160"), lanes(|lane| (lane + 40) % 64));
    assert_eq!(run("ds_swizzle_b32 v2, v0 offset:swizzle(BROADCAST, 32, 31)"), lanes(|lane| lane | 31));
    assert_eq!(
        run("v_mov_b32 v2, v0 row_bcast:15"),
        lanes(|lane| if lane < 16 { 99 } else { lane / 16 * 16 - 1 })
    );
    assert_eq!(run("v_mov_b32 v2, v0 row_newbcast:3"), lanes(|lane| lane / 16 * 16 + 3));
    assert_eq!(run("v_mbcnt_hi_u32_b32 v2, -1, 0"), lanes(|lane| lane.saturating_sub(32)));
    assert_eq!(run("v_readlane_b32 s4, v0, 45; s_nop 1; v_mov_b32 v2, s4"), lanes(|_| 45));
    assert_eq!(run("v_mov_b32 v2, -1; v_add_u16 v2, 1, v0"), lanes(|lane| lane + 1));
    assert_eq!(run("v_mov_b32 v2, -1; v_add_i16 v2, 1, v0"), lanes(|lane| 0xffff_0001 + lane));
}
