//! Generations spell the same instruction differently. The rest of the decoder knows RDNA 3's spelling.

use crate::processor::Generation;

const RENAMED: &[(&str, &str)] = &[
    // GFX9
    ("v_addc_co_u32", "v_add_co_ci_u32"),
    ("v_subb_co_u32", "v_sub_co_ci_u32"),
    ("v_subbrev_co_u32", "v_subrev_co_ci_u32"),
    ("v_add_u32", "v_add_nc_u32"),
    ("v_sub_u32", "v_sub_nc_u32"),
    ("v_subrev_u32", "v_subrev_nc_u32"),
    ("v_add_i32", "v_add_nc_i32"),
    ("v_sub_i32", "v_sub_nc_i32"),
    ("v_add_u16", "v_add_nc_u16"),
    ("v_sub_u16", "v_sub_nc_u16"),
    ("v_subrev_u16", "v_subrev_nc_u16"),
    ("v_add_i16", "v_add_nc_i16"),
    ("v_sub_i16", "v_sub_nc_i16"),
    ("v_mad_legacy_u16", "v_mad_u16"),
    ("v_mad_legacy_i16", "v_mad_i16"),
    ("v_fma_legacy_f16", "v_fma_f16"),
    ("v_div_fixup_legacy_f16", "v_div_fixup_f16"),
    ("v_dot2c_i32_i16", "v_dot2_i32_i16"),
    ("v_dot8c_i32_i4", "v_dot8_i32_i4"),
    // GFX9 and GFX10
    ("s_ff1_i32_b32", "s_ctz_i32_b32"),
    ("s_ff1_i32_b64", "s_ctz_i32_b64"),
    ("s_flbit_i32_b32", "s_clz_i32_u32"),
    ("s_flbit_i32_b64", "s_clz_i32_u64"),
    ("s_flbit_i32", "s_cls_i32"),
    ("s_flbit_i32_i64", "s_cls_i32_i64"),
    ("s_inst_prefetch", "s_set_inst_prefetch_distance"),
    ("v_ffbh_u32", "v_clz_i32_u32"),
    ("v_ffbl_b32", "v_ctz_i32_b32"),
    ("v_ffbh_i32", "v_cls_i32"),
    ("v_cvt_pkrtz_f16_f32", "v_cvt_pk_rtz_f16_f32"),
    ("v_cvt_flr_i32_f32", "v_cvt_floor_i32_f32"),
    ("v_cvt_rpi_i32_f32", "v_cvt_nearest_i32_f32"),
    ("v_mul_legacy_f32", "v_mul_dx9_zero_f32"),
    ("v_dot2c_f32_f16", "v_dot2_f32_f16"),
    ("v_dot4c_i32_i8", "v_dot4_i32_i8"),
    // RDNA 4
    ("s_add_co_u32", "s_add_u32"),
    ("s_sub_co_u32", "s_sub_u32"),
    ("s_add_co_i32", "s_add_i32"),
    ("s_sub_co_i32", "s_sub_i32"),
    ("s_add_co_ci_u32", "s_addc_u32"),
    ("s_sub_co_ci_u32", "s_subb_u32"),
    ("s_addk_co_i32", "s_addk_i32"),
    ("s_wait_alu", "s_waitcnt_depctr"),
    ("v_mad_co_u64_u32", "v_mad_u64_u32"),
    ("v_mad_co_i64_i32", "v_mad_i64_i32"),
    // CDNA 5
    ("s_get_pc_i64", "s_getpc_b64"),
    ("s_set_pc_i64", "s_setpc_b64"),
    ("s_swap_pc_i64", "s_swappc_b64"),
    ("s_call_i64", "s_call_b64"),
];

/// Words of the mnemonics before RDNA 3, between underscores.
const OLD_WORDS: &[(&str, &str)] = &[
    ("andn1", "and_not0"),
    ("andn2", "and_not1"),
    ("orn1", "or_not0"),
    ("orn2", "or_not1"),
    ("tru", "t"),
    ("pknorm", "pk_norm"),
    ("read", "load"),
    ("read2", "load_2addr"),
    ("read2st64", "load_2addr_stride64"),
    ("write", "store"),
    ("write2", "store_2addr"),
    ("write2st64", "store_2addr_stride64"),
    ("wrxchg", "storexchg"),
    ("ubyte", "u8"),
    ("sbyte", "i8"),
    ("ushort", "u16"),
    ("sshort", "i16"),
    ("byte", "b8"),
    ("short", "b16"),
    ("dword", "b32"),
    ("dwordx2", "b64"),
    ("dwordx3", "b96"),
    ("dwordx4", "b128"),
    ("dwordx8", "b256"),
    ("dwordx16", "b512"),
];

fn translate<'a>(table: &[(&str, &'a str)], name: &'a str) -> &'a str {
    table.iter().find(|(old, _)| *old == name).map_or(name, |(_, new)| new)
}

/// The mnemonic without its encoding, as RDNA 3 has it.
pub fn canonical(mnemonic: &str, generation: Generation) -> String {
    let name =
        ["_dpp", "_sdwa", "_e32", "_e64"].iter().fold(mnemonic, |name, suffix| name.trim_end_matches(suffix));
    let name = translate(RENAMED, name);
    if !generation.has_old_names() {
        return name.replacen("v_dual_", "v_", 1);
    }
    let has_type = ["f16", "f32", "f64"].iter().any(|suffix| name.ends_with(suffix));
    if let Some((segment, update)) = name.split_once("_atomic_").filter(|_| !has_type) {
        let (update, width) = update.strip_suffix("_x2").map_or((update, 32), |update| (update, 64));
        let (update, number) = match update {
            "smin" | "smax" => (&update[1..], "i"),
            "umin" | "umax" | "fmin" | "fmax" | "fcmpswap" => (&update[1..], &update[..1]),
            _ => (update, "u"),
        };
        return format!("{segment}_atomic_{update}_{number}{width}");
    }
    name.split('_').map(|word| translate(OLD_WORDS, word)).collect::<Vec<_>>().join("_")
}

/// The operation behind an ALU mnemonic that only arranges operands in its own way.
pub fn operation(name: &str) -> String {
    const WORDS: &[(&str, &str)] = &[
        ("fmac", "fma"),
        ("fmaak", "fma"),
        ("fmamk", "fma"),
        ("mac", "mad"),
        ("madak", "mad"),
        ("madmk", "mad"),
        ("dot2acc", "dot2"),
        ("mixhi", "mixlo"),
        ("cmpx", "cmp"),
        ("cmpk", "cmp"),
        ("addk", "add"),
        ("mulk", "mul"),
        ("cmov", "cselect"),
    ];
    match name {
        "s_movk_i32" => "s_mov_b32".to_owned(),
        "s_cmovk_i32" => "s_cselect_b32".to_owned(),
        _ => name.split('_').map(|word| translate(WORDS, word)).collect::<Vec<_>>().join("_"),
    }
}
