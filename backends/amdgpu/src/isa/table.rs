//! One row for each machine instruction.
//!
//! A row is `mnemonic Format(results <- sources) [opcodes] properties;`. There is an opcode for each
//! [`Family`](crate::cpu::Family), with `_` where the instruction is missing. Operands are in the
//! assembler's order, and the properties are the methods of [`Row`].

use super::{Format, Row, Slot};
use crate::cpu::Family::*;
use crate::cpu::Feature::*;

macro_rules! opcode {
    (_) => {
        None
    };
    ($number:literal) => {
        Some($number)
    };
}

macro_rules! instructions {
    ($(
        $(#[$doc:meta])*
        $name:ident $format:ident($($result:ident)* <- $($source:ident)*) [$($number:tt)*]
        $($property:ident $(($($argument:expr),*))?)*;
    )*) => {
        /// An instruction, named as on RDNA 3 or where it first appears.
        #[expect(non_camel_case_types, reason = "the variants are mnemonics")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode { $($(#[$doc])* $name,)* }

        impl Opcode {
            #[cfg(test)]
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn row(self) -> &'static Row {
                use Opcode::*;
                static ROWS: &[Row] = &[$(
                    Row::new(
                        stringify!($name),
                        Format::$format,
                        &[$(Slot::$result,)* $(Slot::$source,)*],
                        <[Slot]>::len(&[$(Slot::$result),*]),
                        [$(opcode!($number)),*],
                    )$(.$property($($($argument),*)?))*,
                )*];
                &ROWS[self as usize]
            }
        }
    };
}

instructions! {
    /// Places a label.
    label Pseudo(<- Target) [_ _ _];
    address_of Pseudo(S2 <- Symbol) [_ _ _] writes_scc;
    /// Calls a function. The result is the return address. An indirect call is `s_swappc_b64`.
    call Pseudo(S2 <- Symbol) [_ _ _] writes_scc;
    /// Waits for the work-group, with a fence on its shared and global memory.
    barrier Pseudo(<-) [_ _ _];
    /// The same, where global memory cannot have changed yet.
    barrier_shared Pseudo(<-) [_ _ _];
    /// Fences, as [`Modifiers::ordering`](super::Modifiers) says.
    fence_shared Pseudo(<-) [_ _ _];
    fence_global Pseudo(<-) [_ _ _];
    fence_generic Pseudo(<-) [_ _ _];
    /// Waits until a set of counters is zero, where they may not be.
    drain Pseudo(<- Imm) [_ _ _];

    // Moves and bits
    s_mov_b32 Sop1(S1 <- B32) [3 0 0];
    s_brev_b32 Sop1(S1 <- B32) [11 4 4];
    s_ctz_i32_b32 Sop1(S1 <- B32) [19 8 8] formerly("s_ff1_i32_b32");
    s_clz_i32_u32 Sop1(S1 <- B32) [21 10 10] formerly("s_flbit_i32_b32");
    s_sext_i32_i8 Sop1(S1 <- B32) [25 14 14];
    s_sext_i32_i16 Sop1(S1 <- B32) [26 15 15];
    s_mov_b64 Sop1(S2 <- B64) [4 1 1];
    s_movk_i32 Sopk(S1 <- Imm) [0 0 0];
    s_not_b32 Sop1(S1 <- B32) [7 30 30] writes_scc;
    s_abs_i32 Sop1(S1 <- B32) [52 21 21] writes_scc;
    s_bcnt1_i32_b32 Sop1(S1 <- B32) [15 24 24] writes_scc;
    s_cselect_b32 Sop2(S1 <- B32 B32) [10 48 48] reads_scc;
    s_and_b32 Sop2(S1 <- B32 B32) [14 22 22] writes_scc;
    s_or_b32 Sop2(S1 <- B32 B32) [16 24 24] writes_scc;
    s_xor_b32 Sop2(S1 <- B32 B32) [18 26 26] writes_scc;
    s_nor_b32 Sop2(S1 <- B32 B32) [26 30 30] writes_scc;
    s_xnor_b32 Sop2(S1 <- B32 B32) [28 32 32] writes_scc;
    s_and_not1_b32 Sop2(S1 <- B32 B32) [20 34 34] writes_scc formerly("s_andn2_b32");
    s_or_not1_b32 Sop2(S1 <- B32 B32) [22 36 36] writes_scc formerly("s_orn2_b32");
    s_lshl_b32 Sop2(S1 <- B32 B32) [30 8 8] writes_scc;
    s_lshr_b32 Sop2(S1 <- B32 B32) [32 10 10] writes_scc;
    s_ashr_i32 Sop2(S1 <- B32 B32) [34 12 12] writes_scc;
    s_bfe_u32 Sop2(S1 <- B32 B32) [39 38 38] writes_scc;
    s_bfe_i32 Sop2(S1 <- B32 B32) [40 39 39] writes_scc;
    s_and_b64 Sop2(S2 <- B64 B64) [15 23 23] writes_scc;
    s_or_b64 Sop2(S2 <- B64 B64) [17 25 25] writes_scc;
    s_xor_b64 Sop2(S2 <- B64 B64) [19 27 27] writes_scc;
    s_lshl_b64 Sop2(S2 <- B64 B32) [31 9 9] writes_scc;
    s_lshr_b64 Sop2(S2 <- B64 B32) [33 11 11] writes_scc;
    s_ashr_i64 Sop2(S2 <- B64 B32) [35 13 13] writes_scc;
    s_bfe_u64 Sop2(S2 <- B64 B32) [41 40 40] writes_scc;
    s_bfe_i64 Sop2(S2 <- B64 B32) [42 41 41] writes_scc;
    s_bfm_b32 Sop2(S1 <- B32 B32) [36 42 42];
    s_pack_ll_b32_b16 Sop2(S1 <- B32 B32) [50 50 50];

    // Integer arithmetic
    s_add_u32 Sop2(S1 <- B32 B32) [0 0 0] writes_scc named(Gfx12, "s_add_co_u32");
    s_sub_u32 Sop2(S1 <- B32 B32) [1 1 1] writes_scc named(Gfx12, "s_sub_co_u32");
    s_add_i32 Sop2(S1 <- B32 B32) [2 2 2] writes_scc named(Gfx12, "s_add_co_i32");
    s_sub_i32 Sop2(S1 <- B32 B32) [3 3 3] writes_scc named(Gfx12, "s_sub_co_i32");
    s_min_i32 Sop2(S1 <- B32 B32) [6 18 18] writes_scc;
    s_min_u32 Sop2(S1 <- B32 B32) [7 19 19] writes_scc;
    s_max_i32 Sop2(S1 <- B32 B32) [8 20 20] writes_scc;
    s_max_u32 Sop2(S1 <- B32 B32) [9 21 21] writes_scc;
    s_lshl1_add_u32 Sop2(S1 <- B32 B32) [46 14 14] writes_scc;
    s_lshl2_add_u32 Sop2(S1 <- B32 B32) [47 15 15] writes_scc;
    s_lshl3_add_u32 Sop2(S1 <- B32 B32) [48 16 16] writes_scc;
    s_lshl4_add_u32 Sop2(S1 <- B32 B32) [49 17 17] writes_scc;
    s_addc_u32 Sop2(S1 <- B32 B32) [4 4 4] reads_scc writes_scc named(Gfx12, "s_add_co_ci_u32");
    s_subb_u32 Sop2(S1 <- B32 B32) [5 5 5] reads_scc writes_scc named(Gfx12, "s_sub_co_ci_u32");
    s_mul_i32 Sop2(S1 <- B32 B32) [38 44 44];
    s_mul_hi_u32 Sop2(S1 <- B32 B32) [53 45 45];
    s_mul_hi_i32 Sop2(S1 <- B32 B32) [54 46 46];
    s_add_nc_u64 Sop2(S2 <- B64 B64) [_ _ 83];
    s_sub_nc_u64 Sop2(S2 <- B64 B64) [_ _ 84];
    s_mul_u64 Sop2(S2 <- B64 B64) [_ _ 85];

    // Comparisons
    s_cmp_eq_u32 Sopc(<- B32 B32) [6 6 6] writes_scc;
    s_cmp_lg_u32 Sopc(<- B32 B32) [7 7 7] writes_scc;
    s_cmp_lt_i32 Sopc(<- B32 B32) [4 4 4] writes_scc;
    s_cmp_le_i32 Sopc(<- B32 B32) [5 5 5] writes_scc;
    s_cmp_gt_i32 Sopc(<- B32 B32) [2 2 2] writes_scc;
    s_cmp_ge_i32 Sopc(<- B32 B32) [3 3 3] writes_scc;
    s_cmp_lt_u32 Sopc(<- B32 B32) [10 10 10] writes_scc;
    s_cmp_le_u32 Sopc(<- B32 B32) [11 11 11] writes_scc;
    s_cmp_gt_u32 Sopc(<- B32 B32) [8 8 8] writes_scc;
    s_cmp_ge_u32 Sopc(<- B32 B32) [9 9 9] writes_scc;
    s_cmp_eq_u64 Sopc(<- B64 B64) [18 16 16] writes_scc;
    s_cmp_lg_u64 Sopc(<- B64 B64) [19 17 17] writes_scc;
    s_cmp_eq_f32 Sopc(<- F32 F32) [_ 66 66] writes_scc needs(ScalarFloats);
    s_cmp_neq_f32 Sopc(<- F32 F32) [_ 77 77] writes_scc needs(ScalarFloats);
    s_cmp_lt_f32 Sopc(<- F32 F32) [_ 65 65] writes_scc needs(ScalarFloats);
    s_cmp_le_f32 Sopc(<- F32 F32) [_ 67 67] writes_scc needs(ScalarFloats);
    s_cmp_gt_f32 Sopc(<- F32 F32) [_ 68 68] writes_scc needs(ScalarFloats);
    s_cmp_ge_f32 Sopc(<- F32 F32) [_ 70 70] writes_scc needs(ScalarFloats);
    s_cmp_u_f32 Sopc(<- F32 F32) [_ 72 72] writes_scc needs(ScalarFloats);
    s_cmp_eq_f16 Sopc(<- F16 F16) [_ 82 82] writes_scc needs(ScalarFloats);
    s_cmp_neq_f16 Sopc(<- F16 F16) [_ 93 93] writes_scc needs(ScalarFloats);
    s_cmp_lt_f16 Sopc(<- F16 F16) [_ 81 81] writes_scc needs(ScalarFloats);
    s_cmp_le_f16 Sopc(<- F16 F16) [_ 83 83] writes_scc needs(ScalarFloats);
    s_cmp_gt_f16 Sopc(<- F16 F16) [_ 84 84] writes_scc needs(ScalarFloats);
    s_cmp_ge_f16 Sopc(<- F16 F16) [_ 86 86] writes_scc needs(ScalarFloats);
    s_cmp_u_f16 Sopc(<- F16 F16) [_ 88 88] writes_scc needs(ScalarFloats);

    // Floats
    s_add_f32 Sop2(S1 <- F32 F32) [_ 64 64] needs(ScalarFloats);
    s_sub_f32 Sop2(S1 <- F32 F32) [_ 65 65] needs(ScalarFloats);
    s_mul_f32 Sop2(S1 <- F32 F32) [_ 68 68] needs(ScalarFloats);
    s_min_f32 Sop2(S1 <- F32 F32) [_ 66 66] named(Gfx12, "s_min_num_f32") needs(ScalarFloats);
    s_max_f32 Sop2(S1 <- F32 F32) [_ 67 67] named(Gfx12, "s_max_num_f32") needs(ScalarFloats);
    s_minimum_f32 Sop2(S1 <- F32 F32) [_ _ 79];
    s_maximum_f32 Sop2(S1 <- F32 F32) [_ _ 80];
    s_ceil_f32 Sop1(S1 <- F32) [_ 96 96] needs(ScalarFloats);
    s_floor_f32 Sop1(S1 <- F32) [_ 97 97] needs(ScalarFloats);
    s_trunc_f32 Sop1(S1 <- F32) [_ 98 98] needs(ScalarFloats);
    s_rndne_f32 Sop1(S1 <- F32) [_ 99 99] needs(ScalarFloats);
    s_add_f16 Sop2(S1 <- F16 F16) [_ 73 73] needs(ScalarFloats);
    s_sub_f16 Sop2(S1 <- F16 F16) [_ 74 74] needs(ScalarFloats);
    s_mul_f16 Sop2(S1 <- F16 F16) [_ 77 77] needs(ScalarFloats);
    s_min_f16 Sop2(S1 <- F16 F16) [_ 75 75] named(Gfx12, "s_min_num_f16") needs(ScalarFloats);
    s_max_f16 Sop2(S1 <- F16 F16) [_ 76 76] named(Gfx12, "s_max_num_f16") needs(ScalarFloats);
    s_minimum_f16 Sop2(S1 <- F16 F16) [_ _ 81];
    s_maximum_f16 Sop2(S1 <- F16 F16) [_ _ 82];
    s_ceil_f16 Sop1(S1 <- F16) [_ 107 107] needs(ScalarFloats);
    s_floor_f16 Sop1(S1 <- F16) [_ 108 108] needs(ScalarFloats);
    s_trunc_f16 Sop1(S1 <- F16) [_ 109 109] needs(ScalarFloats);
    s_rndne_f16 Sop1(S1 <- F16) [_ 110 110] needs(ScalarFloats);
    s_cvt_f32_i32 Sop1(S1 <- B32) [_ 100 100] needs(ScalarFloats);
    s_cvt_f32_u32 Sop1(S1 <- B32) [_ 101 101] needs(ScalarFloats);
    s_cvt_i32_f32 Sop1(S1 <- F32) [_ 102 102] needs(ScalarFloats);
    s_cvt_u32_f32 Sop1(S1 <- F32) [_ 103 103] needs(ScalarFloats);
    s_cvt_f16_f32 Sop1(S1 <- F32) [_ 104 104] needs(ScalarFloats);
    s_cvt_f32_f16 Sop1(S1 <- F16) [_ 105 105] needs(ScalarFloats);

    // Control flow
    s_and_saveexec_b32 Sop1(Mask <- B32) [60 32 32] writes_scc reads_exec writes_exec;
    s_or_saveexec_b32 Sop1(Mask <- B32) [61 34 34] writes_scc reads_exec writes_exec;
    s_branch Sopp(<- Target) [2 32 32];
    s_cbranch_scc0 Sopp(<- Target) [4 33 33] reads_scc;
    s_cbranch_scc1 Sopp(<- Target) [5 34 34] reads_scc;
    s_cbranch_vccz Sopp(<- Target) [6 35 35] reads_vcc;
    s_cbranch_vccnz Sopp(<- Target) [7 36 36] reads_vcc;
    s_cbranch_execz Sopp(<- Target) [8 37 37] reads_exec;
    s_cbranch_execnz Sopp(<- Target) [9 38 38] reads_exec;
    s_getpc_b64 Sop1(S2 <-) [31 71 71] named_with(Cdna5Instructions, "s_get_pc_i64");
    s_setpc_b64 Sop1(<- S2) [32 72 72] named_with(Cdna5Instructions, "s_set_pc_i64");
    s_swappc_b64 Sop1(S2 <- S2) [33 73 73] named_with(Cdna5Instructions, "s_swap_pc_i64");
    s_endpgm Sopp(<-) [1 48 48];
    s_code_end Sopp(<-) [31 31 31];
    s_barrier Sopp(<-) [10 61 _];
    s_barrier_signal Sop1(<- B32) [_ _ 78];
    s_barrier_wait Sopp(<- Imm) [_ _ 20];

    // Hardware registers
    s_round_mode Sopp(<- Imm) [36 17 17];
    s_denorm_mode Sopp(<- Imm) [37 18 18];
    s_setreg_b32 Sopk(<- Imm S1) [19 18 18];
    s_setreg_imm32_b32 Sopk(<- Imm Literal) [21 19 19];

    // Waits and hints
    s_nop Sopp(<- Imm) [0 0 0];
    s_clause Sopp(<- Imm) [33 5 5];
    s_delay_alu Sopp(<- Imm) [_ 7 7];
    s_waitcnt Sopp(<- Imm) [12 9 _];
    s_waitcnt_depctr Sopp(<- Imm) [35 8 8] named(Gfx12, "s_wait_alu");
    s_wait_loadcnt Sopp(<- Imm) [_ _ 64];
    s_wait_storecnt Sopp(<- Imm) [_ _ 65];
    s_wait_dscnt Sopp(<- Imm) [_ _ 70];
    s_wait_kmcnt Sopp(<- Imm) [_ _ 71];
    s_wait_xcnt Sopp(<- Imm) [_ _ 69] needs(TranslationCounter);
    s_wait_loadcnt_dscnt Sopp(<- Imm) [_ _ 72];
    s_wait_storecnt_dscnt Sopp(<- Imm) [_ _ 73];
    s_waitcnt_vscnt Sopk(<- S1 Imm) [23 24 _];

    // Moves and lanes
    v_mov_b32 Valu(V1 <- B32) [385 385 385];
    v_cndmask_b32 Valu(V1 <- F32 F32 Mask) [257 257 257];
    v_nop ShortValu(<-) [384 384 384];
    v_readfirstlane_b32 ShortValu(S1 <- V1) [386 386 386];
    v_readlane_b32 Valu(S1 <- V1 Scalar) [864 864 864];
    v_writelane_b32 Valu(V1 <- Scalar Scalar) [865 865 865] accumulates;
    v_permlane16_b32 Valu(V1 <- V1 Scalar Scalar) [887 603 603] accumulates;
    v_permlanex16_b32 Valu(V1 <- V1 Scalar Scalar) [888 604 604] accumulates;
    v_mbcnt_lo_u32_b32 Valu(V1 <- B32 B32) [869 799 799];

    // Bits
    v_not_b32 Valu(V1 <- B32) [439 439 439];
    v_bfrev_b32 Valu(V1 <- B32) [440 440 440];
    v_clz_i32_u32 Valu(V1 <- B32) [441 441 441] formerly("v_ffbh_u32");
    v_ctz_i32_b32 Valu(V1 <- B32) [442 442 442] formerly("v_ffbl_b32");
    v_and_b32 Valu(V1 <- B32 B32) [283 283 283] commutes;
    v_or_b32 Valu(V1 <- B32 B32) [284 284 284] commutes;
    v_xor_b32 Valu(V1 <- B32 B32) [285 285 285] commutes;
    v_lshlrev_b32 Valu(V1 <- B32 B32) [282 280 280];
    v_lshrrev_b32 Valu(V1 <- B32 B32) [278 281 281];
    v_ashrrev_i32 Valu(V1 <- B32 B32) [280 282 282];
    v_bcnt_u32_b32 Valu(V1 <- B32 B32) [868 798 798];
    v_bfm_b32 Valu(V1 <- B32 B32) [867 797 797];
    v_lshlrev_b64 Valu(V2 <- B32 B64) [767 828 287] one_scalar;
    v_lshrrev_b64 Valu(V2 <- B32 B64) [768 829 829] one_scalar;
    v_ashrrev_i64 Valu(V2 <- B32 B64) [769 830 830] one_scalar;
    v_bfe_u32 Valu(V1 <- B32 B32 B32) [328 528 528];
    v_bfe_i32 Valu(V1 <- B32 B32 B32) [329 529 529];
    v_bfi_b32 Valu(V1 <- B32 B32 B32) [330 530 530];
    v_alignbit_b32 Valu(V1 <- B32 B32 B16) [334 534 534];
    v_perm_b32 Valu(V1 <- B32 B32 B32) [836 580 580];
    v_and_or_b32 Valu(V1 <- B32 B32 B32) [881 599 599];
    v_or3_b32 Valu(V1 <- B32 B32 B32) [882 600 600];
    v_xor3_b32 Valu(V1 <- B32 B32 B32) [376 576 576];
    v_lshl_or_b32 Valu(V1 <- B32 B32 B32) [879 598 598];

    // Integer arithmetic
    v_add_nc_u32 Valu(V1 <- B32 B32) [293 293 293] commutes;
    v_min_i32 Valu(V1 <- B32 B32) [273 273 273] commutes;
    v_min_u32 Valu(V1 <- B32 B32) [275 275 275] commutes;
    v_max_i32 Valu(V1 <- B32 B32) [274 274 274] commutes;
    v_max_u32 Valu(V1 <- B32 B32) [276 276 276] commutes;
    v_mul_u32_u24 Valu(V1 <- B32 B32) [267 267 267] commutes;
    v_mul_i32_i24 Valu(V1 <- B32 B32) [265 265 265] commutes;
    v_sub_nc_u32 Valu(V1 <- B32 B32) [294 294 294] swaps(v_subrev_nc_u32);
    v_subrev_nc_u32 Valu(V1 <- B32 B32) [295 295 295];
    v_add_nc_i32 Valu(V1 <- B32 B32) [895 806 806];
    v_sub_nc_i32 Valu(V1 <- B32 B32) [886 805 805];
    v_mul_lo_u32 Valu(V1 <- B32 B32) [361 812 812];
    v_mul_hi_u32 Valu(V1 <- B32 B32) [362 813 813];
    v_mul_hi_i32 Valu(V1 <- B32 B32) [364 814 814];
    v_add_co_u32 Valu(V1 Mask <- B32 B32) [783 768 768];
    v_sub_co_u32 Valu(V1 Mask <- B32 B32) [784 769 769];
    v_add_co_ci_u32 Valu(V1 Mask <- B32 B32 Mask) [296 288 288] commutes;
    v_sub_co_ci_u32 Valu(V1 Mask <- B32 B32 Mask) [297 289 289] swaps(v_subrev_co_ci_u32);
    v_subrev_co_ci_u32 Valu(V1 Mask <- B32 B32 Mask) [298 290 290];
    v_add3_u32 Valu(V1 <- B32 B32 B32) [877 597 597];
    v_lshl_add_u32 Valu(V1 <- B32 B32 B32) [838 582 582];
    v_add_lshl_u32 Valu(V1 <- B32 B32 B32) [839 583 583];
    v_xad_u32 Valu(V1 <- B32 B32 B32) [837 581 581];
    v_mad_u32_u24 Valu(V1 <- B32 B32 B32) [323 523 523];
    v_mad_i32_i24 Valu(V1 <- B32 B32 B32) [322 522 522];
    v_mad_u32 Valu(V1 <- B32 B32 B32) [_ _ 565] needs(Cdna5Instructions);
    v_min3_i32 Valu(V1 <- B32 B32 B32) [338 538 538];
    v_min3_u32 Valu(V1 <- B32 B32 B32) [339 539 539];
    v_max3_i32 Valu(V1 <- B32 B32 B32) [341 541 541];
    v_max3_u32 Valu(V1 <- B32 B32 B32) [342 542 542];
    v_med3_i32 Valu(V1 <- B32 B32 B32) [344 544 544];
    v_med3_u32 Valu(V1 <- B32 B32 B32) [345 545 545];
    v_mad_u64_u32 Valu(V2 Mask <- B32 B32 B64) [374 766 766] named(Gfx12, "v_mad_co_u64_u32");
    v_mad_i64_i32 Valu(V2 Mask <- B32 B32 B64) [375 767 767] named(Gfx12, "v_mad_co_i64_i32");
    v_add_nc_u64 Valu(V2 <- B64 B64) [_ _ 296] commutes needs(Cdna5Instructions);
    v_sub_nc_u64 Valu(V2 <- B64 B64) [_ _ 297] needs(Cdna5Instructions);
    v_lshl_add_u64 Valu(V2 <- B64 B32 B64) [_ _ 594] needs(WideShiftAdd);
    v_add_nc_i16 Valu(Half <- B16 B16) [781 781 781];
    v_sub_nc_i16 Valu(Half <- B16 B16) [782 782 782];
    v_dot4_u32_u8 Packed(V1 <- B32 B32 B32) [23 23 23];
    v_dot4_i32_iu8 Packed(V1 <- B32 B32 B32) [_ 22 22];
    v_dot4_i32_i8 Packed(V1 <- B32 B32 B32) [22 _ _];

    // Float arithmetic
    v_add_f32 Valu(V1 <- F32 F32) [259 259 259] commutes;
    v_mul_f32 Valu(V1 <- F32 F32) [264 264 264] commutes;
    v_min_f32 Valu(V1 <- F32 F32) [271 271 277] commutes named(Gfx12, "v_min_num_f32");
    v_max_f32 Valu(V1 <- F32 F32) [272 272 278] commutes named(Gfx12, "v_max_num_f32");
    v_minimum_f32 Valu(V1 <- F32 F32) [_ _ 869] commutes;
    v_maximum_f32 Valu(V1 <- F32 F32) [_ _ 870] commutes;
    v_sub_f32 Valu(V1 <- F32 F32) [260 260 260] swaps(v_subrev_f32);
    v_subrev_f32 Valu(V1 <- F32 F32) [261 261 261];
    v_fma_f32 Valu(V1 <- F32 F32 F32) [331 531 531];
    v_div_fixup_f32 Valu(V1 <- F32 F32 F32) [351 551 551];
    v_med3_f32 Valu(V1 <- F32 F32 F32) [343 543 561] named(Gfx12, "v_med3_num_f32");
    v_min3_f32 Valu(V1 <- F32 F32 F32) [337 537 553] named(Gfx12, "v_min3_num_f32");
    v_max3_f32 Valu(V1 <- F32 F32 F32) [340 540 554] named(Gfx12, "v_max3_num_f32");
    v_fma_mix_f32 Packed(V1 <- F32 F32 F32) [32 32 32];
    v_fmac_f32 Valu(V1 <- F32 F32) [299 299 299] commutes accumulates;
    v_fmaak_f32 ShortValu(V1 <- F32 V1 Literal) [301 301 301];
    v_fmamk_f32 ShortValu(V1 <- F32 Literal V1) [300 300 300];
    v_trunc_f32 Valu(V1 <- F32) [417 417 417];
    v_ceil_f32 Valu(V1 <- F32) [418 418 418];
    v_floor_f32 Valu(V1 <- F32) [420 420 420];
    v_rndne_f32 Valu(V1 <- F32) [419 419 419];
    v_frexp_mant_f32 Valu(V1 <- F32) [448 448 448];
    v_frexp_exp_i32_f32 Valu(V1 <- F32) [447 447 447];
    v_ldexp_f32 Valu(V1 <- F32 B32) [866 796 796];
    v_div_scale_f32 Valu(V1 Mask <- F32 F32 F32) [365 764 764];
    v_div_fmas_f32 Valu(V1 <- F32 F32 F32) [367 567 567] reads_vcc;
    v_rcp_f32 Valu(V1 <- F32) [426 426 426] transcendental;
    v_rsq_f32 Valu(V1 <- F32) [430 430 430] transcendental;
    v_sqrt_f32 Valu(V1 <- F32) [435 435 435] transcendental;
    v_exp_f32 Valu(V1 <- F32) [421 421 421] transcendental;
    v_log_f32 Valu(V1 <- F32) [423 423 423] transcendental;
    v_add_f16 Valu(Half <- F16 F16) [306 306 306] commutes;
    v_mul_f16 Valu(Half <- F16 F16) [309 309 309] commutes;
    v_min_f16 Valu(Half <- F16 F16) [314 314 304] commutes named(Gfx12, "v_min_num_f16");
    v_max_f16 Valu(Half <- F16 F16) [313 313 305] commutes named(Gfx12, "v_max_num_f16");
    v_minimum_f16 Valu(Half <- F16 F16) [_ _ 871] commutes;
    v_maximum_f16 Valu(Half <- F16 F16) [_ _ 872] commutes;
    v_sub_f16 Valu(Half <- F16 F16) [307 307 307] swaps(v_subrev_f16);
    v_subrev_f16 Valu(Half <- F16 F16) [308 308 308];
    v_fma_f16 Valu(Half <- F16 F16 F16) [843 584 584];
    v_div_fixup_f16 Valu(Half <- F16 F16 F16) [863 596 596];
    v_trunc_f16 Valu(Half <- F16) [477 477 477];
    v_ceil_f16 Valu(Half <- F16) [476 476 476];
    v_floor_f16 Valu(Half <- F16) [475 475 475];
    v_rndne_f16 Valu(Half <- F16) [478 478 478];
    v_rcp_f16 Valu(Half <- F16) [468 468 468] transcendental;
    v_rsq_f16 Valu(Half <- F16) [470 470 470] transcendental;
    v_sqrt_f16 Valu(Half <- F16) [469 469 469] transcendental;
    v_exp_f16 Valu(Half <- F16) [472 472 472] transcendental;
    v_log_f16 Valu(Half <- F16) [471 471 471] transcendental;
    v_add_f64 Valu(V2 <- F64 F64) [356 807 258] commutes;
    v_mul_f64 Valu(V2 <- F64 F64) [357 808 262] commutes;
    v_min_f64 Valu(V2 <- F64 F64) [358 809 269] commutes named(Gfx12, "v_min_num_f64");
    v_max_f64 Valu(V2 <- F64 F64) [359 810 270] commutes named(Gfx12, "v_max_num_f64");
    v_minimum_f64 Valu(V2 <- F64 F64) [_ _ 833] commutes;
    v_maximum_f64 Valu(V2 <- F64 F64) [_ _ 834] commutes;
    v_fma_f64 Valu(V2 <- F64 F64 F64) [332 532 532];
    v_div_fixup_f64 Valu(V2 <- F64 F64 F64) [352 552 552];
    v_trunc_f64 Valu(V2 <- F64) [407 407 407];
    v_ceil_f64 Valu(V2 <- F64) [408 408 408];
    v_floor_f64 Valu(V2 <- F64) [410 410 410];
    v_rndne_f64 Valu(V2 <- F64) [409 409 409];
    v_frexp_mant_f64 Valu(V2 <- F64) [445 445 445];
    v_frexp_exp_i32_f64 Valu(V1 <- F64) [444 444 444];
    v_ldexp_f64 Valu(V2 <- F64 B32) [360 811 811];
    v_div_scale_f64 Valu(V2 Mask <- F64 F64 F64) [366 765 765];
    v_div_fmas_f64 Valu(V2 <- F64 F64 F64) [368 568 568] reads_vcc;
    v_rcp_f64 Valu(V2 <- F64) [431 431 431] transcendental;
    v_rsq_f64 Valu(V2 <- F64) [433 433 433] transcendental;

    // Conversions
    v_cvt_f32_i32 Valu(V1 <- B32) [389 389 389];
    v_cvt_f32_u32 Valu(V1 <- B32) [390 390 390];
    v_cvt_f32_ubyte0 Valu(V1 <- B32) [401 401 401];
    v_cvt_f32_ubyte1 Valu(V1 <- B32) [402 402 402];
    v_cvt_f32_ubyte2 Valu(V1 <- B32) [403 403 403];
    v_cvt_f32_ubyte3 Valu(V1 <- B32) [404 404 404];
    v_cvt_i32_f32 Valu(V1 <- F32) [392 392 392];
    v_cvt_u32_f32 Valu(V1 <- F32) [391 391 391];
    v_cvt_f64_i32 Valu(V2 <- B32) [388 388 388];
    v_cvt_f64_u32 Valu(V2 <- B32) [406 406 406];
    v_cvt_i32_f64 Valu(V1 <- F64) [387 387 387];
    v_cvt_u32_f64 Valu(V1 <- F64) [405 405 405];
    v_cvt_f32_f64 Valu(V1 <- F64) [399 399 399];
    v_cvt_f64_f32 Valu(V2 <- F32) [400 400 400];
    v_cvt_f16_f32 Valu(Half <- F32) [394 394 394];
    v_cvt_f32_f16 Valu(V1 <- F16) [395 395 395];
    v_cvt_pk_bf16_f32 Valu(V1 <- F32 F32) [_ _ 877] needs(Bf16Conversion);

    // Pairs of 16-bit values
    v_pk_add_u16 Packed(V1 <- PairB16 PairB16) [10 10 10];
    v_pk_sub_u16 Packed(V1 <- PairB16 PairB16) [11 11 11];
    v_pk_add_i16 Packed(V1 <- PairB16 PairB16) [2 2 2];
    v_pk_sub_i16 Packed(V1 <- PairB16 PairB16) [3 3 3];
    v_pk_mul_lo_u16 Packed(V1 <- PairB16 PairB16) [1 1 1];
    v_pk_min_i16 Packed(V1 <- PairB16 PairB16) [8 8 8];
    v_pk_min_u16 Packed(V1 <- PairB16 PairB16) [13 13 13];
    v_pk_max_i16 Packed(V1 <- PairB16 PairB16) [7 7 7];
    v_pk_max_u16 Packed(V1 <- PairB16 PairB16) [12 12 12];
    v_pk_add_f16 Packed(V1 <- PairF16 PairF16) [15 15 15];
    v_pk_mul_f16 Packed(V1 <- PairF16 PairF16) [16 16 16];
    v_pk_min_f16 Packed(V1 <- PairF16 PairF16) [17 17 27] named(Gfx12, "v_pk_min_num_f16");
    v_pk_max_f16 Packed(V1 <- PairF16 PairF16) [18 18 28] named(Gfx12, "v_pk_max_num_f16");
    v_pk_minimum_f16 Packed(V1 <- PairF16 PairF16) [_ _ 29];
    v_pk_maximum_f16 Packed(V1 <- PairF16 PairF16) [_ _ 30];
    v_pk_fma_f16 Packed(V1 <- PairF16 PairF16 PairF16) [14 14 14];

    // Comparisons of 32 bits
    v_cmp_eq_u32 Valu(Mask <- B32 B32) [194 74 74] commutes narrows(v_cmpx_eq_u32);
    v_cmp_ne_u32 Valu(Mask <- B32 B32) [197 77 77] commutes narrows(v_cmpx_ne_u32);
    v_cmp_lt_u32 Valu(Mask <- B32 B32) [193 73 73] swaps(v_cmp_gt_u32) narrows(v_cmpx_lt_u32);
    v_cmp_le_u32 Valu(Mask <- B32 B32) [195 75 75] swaps(v_cmp_ge_u32) narrows(v_cmpx_le_u32);
    v_cmp_gt_u32 Valu(Mask <- B32 B32) [196 76 76] swaps(v_cmp_lt_u32) narrows(v_cmpx_gt_u32);
    v_cmp_ge_u32 Valu(Mask <- B32 B32) [198 78 78] swaps(v_cmp_le_u32) narrows(v_cmpx_ge_u32);
    v_cmp_lt_i32 Valu(Mask <- B32 B32) [129 65 65] swaps(v_cmp_gt_i32) narrows(v_cmpx_lt_i32);
    v_cmp_le_i32 Valu(Mask <- B32 B32) [131 67 67] swaps(v_cmp_ge_i32) narrows(v_cmpx_le_i32);
    v_cmp_gt_i32 Valu(Mask <- B32 B32) [132 68 68] swaps(v_cmp_lt_i32) narrows(v_cmpx_gt_i32);
    v_cmp_ge_i32 Valu(Mask <- B32 B32) [134 70 70] swaps(v_cmp_le_i32) narrows(v_cmpx_ge_i32);
    v_cmp_eq_f32 Valu(Mask <- F32 F32) [2 18 18] commutes narrows(v_cmpx_eq_f32);
    v_cmp_neq_f32 Valu(Mask <- F32 F32) [13 29 29] commutes narrows(v_cmpx_neq_f32);
    v_cmp_lt_f32 Valu(Mask <- F32 F32) [1 17 17] swaps(v_cmp_gt_f32) narrows(v_cmpx_lt_f32);
    v_cmp_le_f32 Valu(Mask <- F32 F32) [3 19 19] swaps(v_cmp_ge_f32) narrows(v_cmpx_le_f32);
    v_cmp_gt_f32 Valu(Mask <- F32 F32) [4 20 20] swaps(v_cmp_lt_f32) narrows(v_cmpx_gt_f32);
    v_cmp_ge_f32 Valu(Mask <- F32 F32) [6 22 22] swaps(v_cmp_le_f32) narrows(v_cmpx_ge_f32);
    v_cmp_nlt_f32 Valu(Mask <- F32 F32) [14 30 30] swaps(v_cmp_ngt_f32) narrows(v_cmpx_nlt_f32);
    v_cmp_nle_f32 Valu(Mask <- F32 F32) [12 28 28] swaps(v_cmp_nge_f32) narrows(v_cmpx_nle_f32);
    v_cmp_ngt_f32 Valu(Mask <- F32 F32) [11 27 27] swaps(v_cmp_nlt_f32) narrows(v_cmpx_ngt_f32);
    v_cmp_nge_f32 Valu(Mask <- F32 F32) [9 25 25] swaps(v_cmp_nle_f32) narrows(v_cmpx_nge_f32);
    v_cmp_u_f32 Valu(Mask <- F32 F32) [8 24 24] commutes narrows(v_cmpx_u_f32);
    v_cmp_o_f32 Valu(Mask <- F32 F32) [7 23 23] commutes narrows(v_cmpx_o_f32);

    // Comparisons of 16 bits
    v_cmp_eq_u16 Valu(Mask <- B16 B16) [170 58 58] commutes;
    v_cmp_ne_u16 Valu(Mask <- B16 B16) [173 61 61] commutes;
    v_cmp_lt_u16 Valu(Mask <- B16 B16) [169 57 57] swaps(v_cmp_gt_u16);
    v_cmp_le_u16 Valu(Mask <- B16 B16) [171 59 59] swaps(v_cmp_ge_u16);
    v_cmp_gt_u16 Valu(Mask <- B16 B16) [172 60 60] swaps(v_cmp_lt_u16);
    v_cmp_ge_u16 Valu(Mask <- B16 B16) [174 62 62] swaps(v_cmp_le_u16);
    v_cmp_lt_i16 Valu(Mask <- B16 B16) [137 49 49] swaps(v_cmp_gt_i16);
    v_cmp_le_i16 Valu(Mask <- B16 B16) [139 51 51] swaps(v_cmp_ge_i16);
    v_cmp_gt_i16 Valu(Mask <- B16 B16) [140 52 52] swaps(v_cmp_lt_i16);
    v_cmp_ge_i16 Valu(Mask <- B16 B16) [142 54 54] swaps(v_cmp_le_i16);
    v_cmp_eq_f16 Valu(Mask <- F16 F16) [202 2 2] commutes;
    v_cmp_neq_f16 Valu(Mask <- F16 F16) [237 13 13] commutes;
    v_cmp_lt_f16 Valu(Mask <- F16 F16) [201 1 1] swaps(v_cmp_gt_f16);
    v_cmp_le_f16 Valu(Mask <- F16 F16) [203 3 3] swaps(v_cmp_ge_f16);
    v_cmp_gt_f16 Valu(Mask <- F16 F16) [204 4 4] swaps(v_cmp_lt_f16);
    v_cmp_ge_f16 Valu(Mask <- F16 F16) [206 6 6] swaps(v_cmp_le_f16);
    v_cmp_nlt_f16 Valu(Mask <- F16 F16) [238 14 14] swaps(v_cmp_ngt_f16);
    v_cmp_nle_f16 Valu(Mask <- F16 F16) [236 12 12] swaps(v_cmp_nge_f16);
    v_cmp_ngt_f16 Valu(Mask <- F16 F16) [235 11 11] swaps(v_cmp_nlt_f16);
    v_cmp_nge_f16 Valu(Mask <- F16 F16) [233 9 9] swaps(v_cmp_nle_f16);
    v_cmp_u_f16 Valu(Mask <- F16 F16) [232 8 8] commutes;
    v_cmp_o_f16 Valu(Mask <- F16 F16) [207 7 7] commutes;

    // Comparisons of 64 bits
    v_cmp_eq_u64 Valu(Mask <- B64 B64) [226 90 90] commutes narrows(v_cmpx_eq_u64);
    v_cmp_ne_u64 Valu(Mask <- B64 B64) [229 93 93] commutes narrows(v_cmpx_ne_u64);
    v_cmp_lt_u64 Valu(Mask <- B64 B64) [225 89 89] swaps(v_cmp_gt_u64) narrows(v_cmpx_lt_u64);
    v_cmp_le_u64 Valu(Mask <- B64 B64) [227 91 91] swaps(v_cmp_ge_u64) narrows(v_cmpx_le_u64);
    v_cmp_gt_u64 Valu(Mask <- B64 B64) [228 92 92] swaps(v_cmp_lt_u64) narrows(v_cmpx_gt_u64);
    v_cmp_ge_u64 Valu(Mask <- B64 B64) [230 94 94] swaps(v_cmp_le_u64) narrows(v_cmpx_ge_u64);
    v_cmp_lt_i64 Valu(Mask <- B64 B64) [161 81 81] swaps(v_cmp_gt_i64) narrows(v_cmpx_lt_i64);
    v_cmp_le_i64 Valu(Mask <- B64 B64) [163 83 83] swaps(v_cmp_ge_i64) narrows(v_cmpx_le_i64);
    v_cmp_gt_i64 Valu(Mask <- B64 B64) [164 84 84] swaps(v_cmp_lt_i64) narrows(v_cmpx_gt_i64);
    v_cmp_ge_i64 Valu(Mask <- B64 B64) [166 86 86] swaps(v_cmp_le_i64) narrows(v_cmpx_ge_i64);
    v_cmp_eq_f64 Valu(Mask <- F64 F64) [34 34 34] commutes;
    v_cmp_neq_f64 Valu(Mask <- F64 F64) [45 45 45] commutes;
    v_cmp_lt_f64 Valu(Mask <- F64 F64) [33 33 33] swaps(v_cmp_gt_f64);
    v_cmp_le_f64 Valu(Mask <- F64 F64) [35 35 35] swaps(v_cmp_ge_f64);
    v_cmp_gt_f64 Valu(Mask <- F64 F64) [36 36 36] swaps(v_cmp_lt_f64);
    v_cmp_ge_f64 Valu(Mask <- F64 F64) [38 38 38] swaps(v_cmp_le_f64);
    v_cmp_nlt_f64 Valu(Mask <- F64 F64) [46 46 46] swaps(v_cmp_ngt_f64);
    v_cmp_nle_f64 Valu(Mask <- F64 F64) [44 44 44] swaps(v_cmp_nge_f64);
    v_cmp_ngt_f64 Valu(Mask <- F64 F64) [43 43 43] swaps(v_cmp_nlt_f64);
    v_cmp_nge_f64 Valu(Mask <- F64 F64) [41 41 41] swaps(v_cmp_nle_f64);
    v_cmp_u_f64 Valu(Mask <- F64 F64) [40 40 40] commutes;
    v_cmp_o_f64 Valu(Mask <- F64 F64) [39 39 39] commutes;

    // Comparisons into EXEC
    v_cmpx_eq_u32 Valu(<- B32 B32) [210 202 202] commutes writes_exec;
    v_cmpx_ne_u32 Valu(<- B32 B32) [213 205 205] commutes writes_exec;
    v_cmpx_lt_u32 Valu(<- B32 B32) [209 201 201] swaps(v_cmpx_gt_u32) writes_exec;
    v_cmpx_le_u32 Valu(<- B32 B32) [211 203 203] swaps(v_cmpx_ge_u32) writes_exec;
    v_cmpx_gt_u32 Valu(<- B32 B32) [212 204 204] swaps(v_cmpx_lt_u32) writes_exec;
    v_cmpx_ge_u32 Valu(<- B32 B32) [214 206 206] swaps(v_cmpx_le_u32) writes_exec;
    v_cmpx_lt_i32 Valu(<- B32 B32) [145 193 193] swaps(v_cmpx_gt_i32) writes_exec;
    v_cmpx_le_i32 Valu(<- B32 B32) [147 195 195] swaps(v_cmpx_ge_i32) writes_exec;
    v_cmpx_gt_i32 Valu(<- B32 B32) [148 196 196] swaps(v_cmpx_lt_i32) writes_exec;
    v_cmpx_ge_i32 Valu(<- B32 B32) [150 198 198] swaps(v_cmpx_le_i32) writes_exec;
    v_cmpx_eq_f32 Valu(<- F32 F32) [18 146 146] commutes writes_exec;
    v_cmpx_neq_f32 Valu(<- F32 F32) [29 157 157] commutes writes_exec;
    v_cmpx_lt_f32 Valu(<- F32 F32) [17 145 145] swaps(v_cmpx_gt_f32) writes_exec;
    v_cmpx_le_f32 Valu(<- F32 F32) [19 147 147] swaps(v_cmpx_ge_f32) writes_exec;
    v_cmpx_gt_f32 Valu(<- F32 F32) [20 148 148] swaps(v_cmpx_lt_f32) writes_exec;
    v_cmpx_ge_f32 Valu(<- F32 F32) [22 150 150] swaps(v_cmpx_le_f32) writes_exec;
    v_cmpx_nlt_f32 Valu(<- F32 F32) [30 158 158] swaps(v_cmpx_ngt_f32) writes_exec;
    v_cmpx_nle_f32 Valu(<- F32 F32) [28 156 156] swaps(v_cmpx_nge_f32) writes_exec;
    v_cmpx_ngt_f32 Valu(<- F32 F32) [27 155 155] swaps(v_cmpx_nlt_f32) writes_exec;
    v_cmpx_nge_f32 Valu(<- F32 F32) [25 153 153] swaps(v_cmpx_nle_f32) writes_exec;
    v_cmpx_u_f32 Valu(<- F32 F32) [24 152 152] commutes writes_exec;
    v_cmpx_o_f32 Valu(<- F32 F32) [23 151 151] commutes writes_exec;
    v_cmpx_eq_u64 Valu(<- B64 B64) [242 218 218] commutes writes_exec;
    v_cmpx_ne_u64 Valu(<- B64 B64) [245 221 221] commutes writes_exec;
    v_cmpx_lt_u64 Valu(<- B64 B64) [241 217 217] swaps(v_cmpx_gt_u64) writes_exec;
    v_cmpx_le_u64 Valu(<- B64 B64) [243 219 219] swaps(v_cmpx_ge_u64) writes_exec;
    v_cmpx_gt_u64 Valu(<- B64 B64) [244 220 220] swaps(v_cmpx_lt_u64) writes_exec;
    v_cmpx_ge_u64 Valu(<- B64 B64) [246 222 222] swaps(v_cmpx_le_u64) writes_exec;
    v_cmpx_lt_i64 Valu(<- B64 B64) [177 209 209] swaps(v_cmpx_gt_i64) writes_exec;
    v_cmpx_le_i64 Valu(<- B64 B64) [179 211 211] swaps(v_cmpx_ge_i64) writes_exec;
    v_cmpx_gt_i64 Valu(<- B64 B64) [180 212 212] swaps(v_cmpx_lt_i64) writes_exec;
    v_cmpx_ge_i64 Valu(<- B64 B64) [182 214 214] swaps(v_cmpx_le_i64) writes_exec;

    // Scalar loads
    s_load_b32 Smem(S1 <- S2 S1) [0 0 0] loads formerly("s_load_dword");
    s_load_b64 Smem(S2 <- S2 S1) [1 1 1] loads formerly("s_load_dwordx2");
    s_load_b96 Smem(S3 <- S2 S1) [_ _ 5] loads;
    s_load_b128 Smem(S4 <- S2 S1) [2 2 2] loads formerly("s_load_dwordx4");
    s_load_b256 Smem(S8 <- S2 S1) [3 3 3] loads formerly("s_load_dwordx8");
    s_load_b512 Smem(S16 <- S2 S1) [4 4 4] loads formerly("s_load_dwordx16");
    s_load_u8 Smem(S1 <- S2 S1) [_ _ 9] loads;
    s_load_i8 Smem(S1 <- S2 S1) [_ _ 8] loads;
    s_load_u16 Smem(S1 <- S2 S1) [_ _ 11] loads;
    s_load_i16 Smem(S1 <- S2 S1) [_ _ 10] loads;

    // Global memory
    global_load_u8 Global(V1 <- Address S2) [8 16 16] loads formerly("global_load_ubyte");
    global_load_i8 Global(V1 <- Address S2) [9 17 17] loads formerly("global_load_sbyte");
    global_load_u16 Global(V1 <- Address S2) [10 18 18] loads formerly("global_load_ushort");
    global_load_i16 Global(V1 <- Address S2) [11 19 19] loads formerly("global_load_sshort");
    global_load_b32 Global(V1 <- Address S2) [12 20 20] loads formerly("global_load_dword");
    global_load_b64 Global(V2 <- Address S2) [13 21 21] loads formerly("global_load_dwordx2");
    global_load_b96 Global(V3 <- Address S2) [15 22 22] loads formerly("global_load_dwordx3");
    global_load_b128 Global(V4 <- Address S2) [14 23 23] loads formerly("global_load_dwordx4");
    global_store_b8 Global(<- Address V1 S2) [24 24 24] stores formerly("global_store_byte");
    global_store_b16 Global(<- Address V1 S2) [26 25 25] stores formerly("global_store_short");
    global_store_b32 Global(<- Address V1 S2) [28 26 26] stores formerly("global_store_dword");
    global_store_b64 Global(<- Address V2 S2) [29 27 27] stores formerly("global_store_dwordx2");
    global_store_b96 Global(<- Address V3 S2) [31 28 28] stores formerly("global_store_dwordx3");
    global_store_b128 Global(<- Address V4 S2) [30 29 29] stores formerly("global_store_dwordx4");
    global_atomic_swap_b32 Global(V1 <- Address V1 S2) [48 51 51] loads stores formerly("global_atomic_swap");
    global_atomic_add_u32 Global(V1 <- Address V1 S2) [50 53 53] loads stores formerly("global_atomic_add");
    global_atomic_sub_u32 Global(V1 <- Address V1 S2) [51 54 54] loads stores formerly("global_atomic_sub");
    global_atomic_min_i32 Global(V1 <- Address V1 S2) [53 56 56] loads stores formerly("global_atomic_smin");
    global_atomic_min_u32 Global(V1 <- Address V1 S2) [54 57 57] loads stores formerly("global_atomic_umin");
    global_atomic_max_i32 Global(V1 <- Address V1 S2) [55 58 58] loads stores formerly("global_atomic_smax");
    global_atomic_max_u32 Global(V1 <- Address V1 S2) [56 59 59] loads stores formerly("global_atomic_umax");
    global_atomic_and_b32 Global(V1 <- Address V1 S2) [57 60 60] loads stores formerly("global_atomic_and");
    global_atomic_or_b32 Global(V1 <- Address V1 S2) [58 61 61] loads stores formerly("global_atomic_or");
    global_atomic_xor_b32 Global(V1 <- Address V1 S2) [59 62 62] loads stores formerly("global_atomic_xor");
    global_atomic_inc_u32 Global(V1 <- Address V1 S2) [60 63 63] loads stores formerly("global_atomic_inc");
    global_atomic_dec_u32 Global(V1 <- Address V1 S2) [61 64 64] loads stores formerly("global_atomic_dec");
    global_atomic_cmpswap_b32 Global(V1 <- Address V2 S2) [49 52 52] loads stores formerly("global_atomic_cmpswap");
    global_atomic_swap_b64 Global(V2 <- Address V2 S2) [80 65 65] loads stores formerly("global_atomic_swap_x2");
    global_atomic_add_u64 Global(V2 <- Address V2 S2) [82 67 67] loads stores formerly("global_atomic_add_x2");
    global_atomic_sub_u64 Global(V2 <- Address V2 S2) [83 68 68] loads stores formerly("global_atomic_sub_x2");
    global_atomic_min_i64 Global(V2 <- Address V2 S2) [85 69 69] loads stores formerly("global_atomic_smin_x2");
    global_atomic_min_u64 Global(V2 <- Address V2 S2) [86 70 70] loads stores formerly("global_atomic_umin_x2");
    global_atomic_max_i64 Global(V2 <- Address V2 S2) [87 71 71] loads stores formerly("global_atomic_smax_x2");
    global_atomic_max_u64 Global(V2 <- Address V2 S2) [88 72 72] loads stores formerly("global_atomic_umax_x2");
    global_atomic_and_b64 Global(V2 <- Address V2 S2) [89 73 73] loads stores formerly("global_atomic_and_x2");
    global_atomic_or_b64 Global(V2 <- Address V2 S2) [90 74 74] loads stores formerly("global_atomic_or_x2");
    global_atomic_xor_b64 Global(V2 <- Address V2 S2) [91 75 75] loads stores formerly("global_atomic_xor_x2");
    global_atomic_inc_u64 Global(V2 <- Address V2 S2) [92 76 76] loads stores formerly("global_atomic_inc_x2");
    global_atomic_dec_u64 Global(V2 <- Address V2 S2) [93 77 77] loads stores formerly("global_atomic_dec_x2");
    global_atomic_cmpswap_b64 Global(V2 <- Address V4 S2) [81 66 66] loads stores formerly("global_atomic_cmpswap_x2");
    global_atomic_add_f32 Global(V1 <- Address V1 S2) [_ 86 86] loads stores float_data;

    // Generic addresses
    flat_load_u8 Flat(V1 <- V2) [8 16 16] loads formerly("flat_load_ubyte");
    flat_load_i8 Flat(V1 <- V2) [9 17 17] loads formerly("flat_load_sbyte");
    flat_load_u16 Flat(V1 <- V2) [10 18 18] loads formerly("flat_load_ushort");
    flat_load_i16 Flat(V1 <- V2) [11 19 19] loads formerly("flat_load_sshort");
    flat_load_b32 Flat(V1 <- V2) [12 20 20] loads formerly("flat_load_dword");
    flat_load_b64 Flat(V2 <- V2) [13 21 21] loads formerly("flat_load_dwordx2");
    flat_load_b96 Flat(V3 <- V2) [15 22 22] loads formerly("flat_load_dwordx3");
    flat_load_b128 Flat(V4 <- V2) [14 23 23] loads formerly("flat_load_dwordx4");
    flat_store_b8 Flat(<- V2 V1) [24 24 24] stores formerly("flat_store_byte");
    flat_store_b16 Flat(<- V2 V1) [26 25 25] stores formerly("flat_store_short");
    flat_store_b32 Flat(<- V2 V1) [28 26 26] stores formerly("flat_store_dword");
    flat_store_b64 Flat(<- V2 V2) [29 27 27] stores formerly("flat_store_dwordx2");
    flat_store_b96 Flat(<- V2 V3) [31 28 28] stores formerly("flat_store_dwordx3");
    flat_store_b128 Flat(<- V2 V4) [30 29 29] stores formerly("flat_store_dwordx4");
    flat_atomic_swap_b32 Flat(V1 <- V2 V1) [48 51 51] loads stores formerly("flat_atomic_swap");
    flat_atomic_add_u32 Flat(V1 <- V2 V1) [50 53 53] loads stores formerly("flat_atomic_add");
    flat_atomic_sub_u32 Flat(V1 <- V2 V1) [51 54 54] loads stores formerly("flat_atomic_sub");
    flat_atomic_min_i32 Flat(V1 <- V2 V1) [53 56 56] loads stores formerly("flat_atomic_smin");
    flat_atomic_min_u32 Flat(V1 <- V2 V1) [54 57 57] loads stores formerly("flat_atomic_umin");
    flat_atomic_max_i32 Flat(V1 <- V2 V1) [55 58 58] loads stores formerly("flat_atomic_smax");
    flat_atomic_max_u32 Flat(V1 <- V2 V1) [56 59 59] loads stores formerly("flat_atomic_umax");
    flat_atomic_and_b32 Flat(V1 <- V2 V1) [57 60 60] loads stores formerly("flat_atomic_and");
    flat_atomic_or_b32 Flat(V1 <- V2 V1) [58 61 61] loads stores formerly("flat_atomic_or");
    flat_atomic_xor_b32 Flat(V1 <- V2 V1) [59 62 62] loads stores formerly("flat_atomic_xor");
    flat_atomic_inc_u32 Flat(V1 <- V2 V1) [60 63 63] loads stores formerly("flat_atomic_inc");
    flat_atomic_dec_u32 Flat(V1 <- V2 V1) [61 64 64] loads stores formerly("flat_atomic_dec");
    flat_atomic_cmpswap_b32 Flat(V1 <- V2 V2) [49 52 52] loads stores formerly("flat_atomic_cmpswap");
    flat_atomic_swap_b64 Flat(V2 <- V2 V2) [80 65 65] loads stores formerly("flat_atomic_swap_x2");
    flat_atomic_add_u64 Flat(V2 <- V2 V2) [82 67 67] loads stores formerly("flat_atomic_add_x2");
    flat_atomic_sub_u64 Flat(V2 <- V2 V2) [83 68 68] loads stores formerly("flat_atomic_sub_x2");
    flat_atomic_min_i64 Flat(V2 <- V2 V2) [85 69 69] loads stores formerly("flat_atomic_smin_x2");
    flat_atomic_min_u64 Flat(V2 <- V2 V2) [86 70 70] loads stores formerly("flat_atomic_umin_x2");
    flat_atomic_max_i64 Flat(V2 <- V2 V2) [87 71 71] loads stores formerly("flat_atomic_smax_x2");
    flat_atomic_max_u64 Flat(V2 <- V2 V2) [88 72 72] loads stores formerly("flat_atomic_umax_x2");
    flat_atomic_and_b64 Flat(V2 <- V2 V2) [89 73 73] loads stores formerly("flat_atomic_and_x2");
    flat_atomic_or_b64 Flat(V2 <- V2 V2) [90 74 74] loads stores formerly("flat_atomic_or_x2");
    flat_atomic_xor_b64 Flat(V2 <- V2 V2) [91 75 75] loads stores formerly("flat_atomic_xor_x2");
    flat_atomic_inc_u64 Flat(V2 <- V2 V2) [92 76 76] loads stores formerly("flat_atomic_inc_x2");
    flat_atomic_dec_u64 Flat(V2 <- V2 V2) [93 77 77] loads stores formerly("flat_atomic_dec_x2");
    flat_atomic_cmpswap_b64 Flat(V2 <- V2 V4) [81 66 66] loads stores formerly("flat_atomic_cmpswap_x2");
    flat_atomic_add_f32 Flat(V1 <- V2 V1) [_ 86 86] loads stores float_data;

    // Scratch memory
    scratch_load_u8 Scratch(V1 <- V1 S1) [8 16 16] loads formerly("scratch_load_ubyte");
    scratch_load_i8 Scratch(V1 <- V1 S1) [9 17 17] loads formerly("scratch_load_sbyte");
    scratch_load_u16 Scratch(V1 <- V1 S1) [10 18 18] loads formerly("scratch_load_ushort");
    scratch_load_i16 Scratch(V1 <- V1 S1) [11 19 19] loads formerly("scratch_load_sshort");
    scratch_load_b32 Scratch(V1 <- V1 S1) [12 20 20] loads formerly("scratch_load_dword");
    scratch_load_b64 Scratch(V2 <- V1 S1) [13 21 21] loads formerly("scratch_load_dwordx2");
    scratch_load_b96 Scratch(V3 <- V1 S1) [15 22 22] loads formerly("scratch_load_dwordx3");
    scratch_load_b128 Scratch(V4 <- V1 S1) [14 23 23] loads formerly("scratch_load_dwordx4");
    scratch_store_b8 Scratch(<- V1 V1 S1) [24 24 24] stores formerly("scratch_store_byte");
    scratch_store_b16 Scratch(<- V1 V1 S1) [26 25 25] stores formerly("scratch_store_short");
    scratch_store_b32 Scratch(<- V1 V1 S1) [28 26 26] stores formerly("scratch_store_dword");
    scratch_store_b64 Scratch(<- V1 V2 S1) [29 27 27] stores formerly("scratch_store_dwordx2");
    scratch_store_b96 Scratch(<- V1 V3 S1) [31 28 28] stores formerly("scratch_store_dwordx3");
    scratch_store_b128 Scratch(<- V1 V4 S1) [30 29 29] stores formerly("scratch_store_dwordx4");

    // Shared memory
    ds_load_u8 Ds(V1 <- V1) [58 58 58] loads formerly("ds_read_u8");
    ds_load_i8 Ds(V1 <- V1) [57 57 57] loads formerly("ds_read_i8");
    ds_load_u16 Ds(V1 <- V1) [60 60 60] loads formerly("ds_read_u16");
    ds_load_i16 Ds(V1 <- V1) [59 59 59] loads formerly("ds_read_i16");
    ds_load_b32 Ds(V1 <- V1) [54 54 54] loads formerly("ds_read_b32");
    ds_load_b64 Ds(V2 <- V1) [118 118 118] loads formerly("ds_read_b64");
    ds_load_b96 Ds(V3 <- V1) [254 254 254] loads formerly("ds_read_b96");
    ds_load_b128 Ds(V4 <- V1) [255 255 255] loads formerly("ds_read_b128");
    ds_store_b8 Ds(<- V1 V1) [30 30 30] stores formerly("ds_write_b8");
    ds_store_b16 Ds(<- V1 V1) [31 31 31] stores formerly("ds_write_b16");
    ds_store_b32 Ds(<- V1 V1) [13 13 13] stores formerly("ds_write_b32");
    ds_store_b64 Ds(<- V1 V2) [77 77 77] stores formerly("ds_write_b64");
    ds_store_b96 Ds(<- V1 V3) [222 222 222] stores formerly("ds_write_b96");
    ds_store_b128 Ds(<- V1 V4) [223 223 223] stores formerly("ds_write_b128");
    ds_load_2addr_b32 DsPair(V2 <- V1) [55 55 55] loads formerly("ds_read2_b32");
    ds_load_2addr_stride64_b32 DsPair(V2 <- V1) [56 56 56] loads formerly("ds_read2st64_b32");
    ds_store_2addr_b32 DsPair(<- V1 V1 V1) [14 14 14] stores formerly("ds_write2_b32");
    ds_store_2addr_stride64_b32 DsPair(<- V1 V1 V1) [15 15 15] stores formerly("ds_write2st64_b32");
    ds_add_u32 Ds(<- V1 V1) [0 0 0] loads stores;
    ds_add_rtn_u32 Ds(V1 <- V1 V1) [32 32 32] loads stores;
    ds_sub_u32 Ds(<- V1 V1) [1 1 1] loads stores;
    ds_sub_rtn_u32 Ds(V1 <- V1 V1) [33 33 33] loads stores;
    ds_min_i32 Ds(<- V1 V1) [5 5 5] loads stores;
    ds_min_rtn_i32 Ds(V1 <- V1 V1) [37 37 37] loads stores;
    ds_min_u32 Ds(<- V1 V1) [7 7 7] loads stores;
    ds_min_rtn_u32 Ds(V1 <- V1 V1) [39 39 39] loads stores;
    ds_max_i32 Ds(<- V1 V1) [6 6 6] loads stores;
    ds_max_rtn_i32 Ds(V1 <- V1 V1) [38 38 38] loads stores;
    ds_max_u32 Ds(<- V1 V1) [8 8 8] loads stores;
    ds_max_rtn_u32 Ds(V1 <- V1 V1) [40 40 40] loads stores;
    ds_and_b32 Ds(<- V1 V1) [9 9 9] loads stores;
    ds_and_rtn_b32 Ds(V1 <- V1 V1) [41 41 41] loads stores;
    ds_or_b32 Ds(<- V1 V1) [10 10 10] loads stores;
    ds_or_rtn_b32 Ds(V1 <- V1 V1) [42 42 42] loads stores;
    ds_xor_b32 Ds(<- V1 V1) [11 11 11] loads stores;
    ds_xor_rtn_b32 Ds(V1 <- V1 V1) [43 43 43] loads stores;
    ds_inc_u32 Ds(<- V1 V1) [3 3 3] loads stores;
    ds_inc_rtn_u32 Ds(V1 <- V1 V1) [35 35 35] loads stores;
    ds_dec_u32 Ds(<- V1 V1) [4 4 4] loads stores;
    ds_dec_rtn_u32 Ds(V1 <- V1 V1) [36 36 36] loads stores;
    ds_add_f32 Ds(<- V1 V1) [21 21 21] loads stores;
    ds_add_rtn_f32 Ds(V1 <- V1 V1) [85 121 121] loads stores;
    ds_storexchg_rtn_b32 Ds(V1 <- V1 V1) [45 45 45] loads stores formerly("ds_wrxchg_rtn_b32");
    ds_cmpstore_rtn_b32 Ds(V1 <- V1 V1 V1) [48 48 48] loads stores formerly("ds_cmpst_rtn_b32");
    ds_load_2addr_b64 DsPair(V4 <- V1) [119 119 119] loads formerly("ds_read2_b64");
    ds_load_2addr_stride64_b64 DsPair(V4 <- V1) [120 120 120] loads formerly("ds_read2st64_b64");
    ds_store_2addr_b64 DsPair(<- V1 V2 V2) [78 78 78] stores formerly("ds_write2_b64");
    ds_store_2addr_stride64_b64 DsPair(<- V1 V2 V2) [79 79 79] stores formerly("ds_write2st64_b64");
    ds_add_u64 Ds(<- V1 V2) [64 64 64] loads stores;
    ds_add_rtn_u64 Ds(V2 <- V1 V2) [96 96 96] loads stores;
    ds_sub_u64 Ds(<- V1 V2) [65 65 65] loads stores;
    ds_sub_rtn_u64 Ds(V2 <- V1 V2) [97 97 97] loads stores;
    ds_min_i64 Ds(<- V1 V2) [69 69 69] loads stores;
    ds_min_rtn_i64 Ds(V2 <- V1 V2) [101 101 101] loads stores;
    ds_min_u64 Ds(<- V1 V2) [71 71 71] loads stores;
    ds_min_rtn_u64 Ds(V2 <- V1 V2) [103 103 103] loads stores;
    ds_max_i64 Ds(<- V1 V2) [70 70 70] loads stores;
    ds_max_rtn_i64 Ds(V2 <- V1 V2) [102 102 102] loads stores;
    ds_max_u64 Ds(<- V1 V2) [72 72 72] loads stores;
    ds_max_rtn_u64 Ds(V2 <- V1 V2) [104 104 104] loads stores;
    ds_and_b64 Ds(<- V1 V2) [73 73 73] loads stores;
    ds_and_rtn_b64 Ds(V2 <- V1 V2) [105 105 105] loads stores;
    ds_or_b64 Ds(<- V1 V2) [74 74 74] loads stores;
    ds_or_rtn_b64 Ds(V2 <- V1 V2) [106 106 106] loads stores;
    ds_xor_b64 Ds(<- V1 V2) [75 75 75] loads stores;
    ds_xor_rtn_b64 Ds(V2 <- V1 V2) [107 107 107] loads stores;
    ds_inc_u64 Ds(<- V1 V2) [67 67 67] loads stores;
    ds_inc_rtn_u64 Ds(V2 <- V1 V2) [99 99 99] loads stores;
    ds_dec_u64 Ds(<- V1 V2) [68 68 68] loads stores;
    ds_dec_rtn_u64 Ds(V2 <- V1 V2) [100 100 100] loads stores;
    ds_storexchg_rtn_b64 Ds(V2 <- V1 V2) [109 109 109] loads stores formerly("ds_wrxchg_rtn_b64");
    ds_cmpstore_rtn_b64 Ds(V2 <- V1 V2 V2) [112 112 112] loads stores formerly("ds_cmpst_rtn_b64");
    ds_bpermute_b32 Ds(V1 <- V1 V1) [179 179 179];
    ds_swizzle_b32 Ds(V1 <- V1) [53 53 53];

    // Caches
    buffer_gl0_inv Buffer(<-) [113 43 _];
    buffer_gl1_inv Buffer(<-) [114 44 _];
    global_inv Global(<-) [_ _ 43];
    global_wb Global(<-) [_ _ 44];
    global_prefetch_b8 Global(<- Address S2) [_ _ 93] needs(Cdna5Instructions);
}
