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
    label Pseudo(<- Target) [_ _ _ _];
    address_of Pseudo(S2 <- Symbol) [_ _ _ _] writes_scc;
    /// Calls a function. The result is the return address. An indirect call is `s_swappc_b64`.
    call Pseudo(S2 <- Symbol) [_ _ _ _] writes_scc;
    /// Waits for the work-group, with a fence on its shared and global memory.
    barrier Pseudo(<-) [_ _ _ _];
    /// The same, where global memory cannot have changed yet.
    barrier_shared Pseudo(<-) [_ _ _ _];
    /// Fences, as [`Modifiers::ordering`](super::Modifiers) says.
    fence_shared Pseudo(<-) [_ _ _ _];
    fence_global Pseudo(<-) [_ _ _ _];
    fence_generic Pseudo(<-) [_ _ _ _];
    /// Waits until a set of counters is zero, where they may not be.
    drain Pseudo(<- Imm) [_ _ _ _];

    // Moves and bits
    s_mov_b32 Sop1(S1 <- B32) [0 3 0 0];
    s_brev_b32 Sop1(S1 <- B32) [8 11 4 4];
    s_ctz_i32_b32 Sop1(S1 <- B32) [16 19 8 8] formerly("s_ff1_i32_b32");
    s_clz_i32_u32 Sop1(S1 <- B32) [18 21 10 10] formerly("s_flbit_i32_b32");
    s_sext_i32_i8 Sop1(S1 <- B32) [22 25 14 14];
    s_sext_i32_i16 Sop1(S1 <- B32) [23 26 15 15];
    s_mov_b64 Sop1(S2 <- B64) [1 4 1 1];
    s_movk_i32 Sopk(S1 <- Imm) [0 0 0 0];
    s_not_b32 Sop1(S1 <- B32) [4 7 30 30] writes_scc;
    s_abs_i32 Sop1(S1 <- B32) [48 52 21 21] writes_scc;
    s_bcnt1_i32_b32 Sop1(S1 <- B32) [12 15 24 24] writes_scc;
    s_cselect_b32 Sop2(S1 <- B32 B32) [10 10 48 48] reads_scc;
    s_and_b32 Sop2(S1 <- B32 B32) [12 14 22 22] writes_scc;
    s_or_b32 Sop2(S1 <- B32 B32) [14 16 24 24] writes_scc;
    s_xor_b32 Sop2(S1 <- B32 B32) [16 18 26 26] writes_scc;
    s_nor_b32 Sop2(S1 <- B32 B32) [24 26 30 30] writes_scc;
    s_xnor_b32 Sop2(S1 <- B32 B32) [26 28 32 32] writes_scc;
    s_and_not1_b32 Sop2(S1 <- B32 B32) [18 20 34 34] writes_scc formerly("s_andn2_b32");
    s_or_not1_b32 Sop2(S1 <- B32 B32) [20 22 36 36] writes_scc formerly("s_orn2_b32");
    s_lshl_b32 Sop2(S1 <- B32 B32) [28 30 8 8] writes_scc;
    s_lshr_b32 Sop2(S1 <- B32 B32) [30 32 10 10] writes_scc;
    s_ashr_i32 Sop2(S1 <- B32 B32) [32 34 12 12] writes_scc;
    s_bfe_u32 Sop2(S1 <- B32 B32) [37 39 38 38] writes_scc;
    s_bfe_i32 Sop2(S1 <- B32 B32) [38 40 39 39] writes_scc;
    s_and_b64 Sop2(S2 <- B64 B64) [13 15 23 23] writes_scc;
    s_or_b64 Sop2(S2 <- B64 B64) [15 17 25 25] writes_scc;
    s_xor_b64 Sop2(S2 <- B64 B64) [17 19 27 27] writes_scc;
    s_not_b64 Sop1(S2 <- B64) [5 8 31 31] writes_scc;
    s_cselect_b64 Sop2(S2 <- B64 B64) [11 11 49 49] reads_scc;
    s_nor_b64 Sop2(S2 <- B64 B64) [25 27 31 31] writes_scc;
    s_xnor_b64 Sop2(S2 <- B64 B64) [27 29 33 33] writes_scc;
    s_and_not1_b64 Sop2(S2 <- B64 B64) [19 21 35 35] writes_scc formerly("s_andn2_b64");
    s_or_not1_b64 Sop2(S2 <- B64 B64) [21 23 37 37] writes_scc formerly("s_orn2_b64");
    s_lshl_b64 Sop2(S2 <- B64 B32) [29 31 9 9] writes_scc;
    s_lshr_b64 Sop2(S2 <- B64 B32) [31 33 11 11] writes_scc;
    s_ashr_i64 Sop2(S2 <- B64 B32) [33 35 13 13] writes_scc;
    s_bfe_u64 Sop2(S2 <- B64 B32) [39 41 40 40] writes_scc;
    s_bfe_i64 Sop2(S2 <- B64 B32) [40 42 41 41] writes_scc;
    s_bfm_b32 Sop2(S1 <- B32 B32) [34 36 42 42];
    s_pack_ll_b32_b16 Sop2(S1 <- B32 B32) [50 50 50 50];

    // Integer arithmetic
    s_add_u32 Sop2(S1 <- B32 B32) [0 0 0 0] writes_scc named(Gfx12, "s_add_co_u32");
    s_sub_u32 Sop2(S1 <- B32 B32) [1 1 1 1] writes_scc named(Gfx12, "s_sub_co_u32");
    s_add_i32 Sop2(S1 <- B32 B32) [2 2 2 2] writes_scc named(Gfx12, "s_add_co_i32");
    s_sub_i32 Sop2(S1 <- B32 B32) [3 3 3 3] writes_scc named(Gfx12, "s_sub_co_i32");
    s_min_i32 Sop2(S1 <- B32 B32) [6 6 18 18] writes_scc;
    s_min_u32 Sop2(S1 <- B32 B32) [7 7 19 19] writes_scc;
    s_max_i32 Sop2(S1 <- B32 B32) [8 8 20 20] writes_scc;
    s_max_u32 Sop2(S1 <- B32 B32) [9 9 21 21] writes_scc;
    s_lshl1_add_u32 Sop2(S1 <- B32 B32) [46 46 14 14] writes_scc;
    s_lshl2_add_u32 Sop2(S1 <- B32 B32) [47 47 15 15] writes_scc;
    s_lshl3_add_u32 Sop2(S1 <- B32 B32) [48 48 16 16] writes_scc;
    s_lshl4_add_u32 Sop2(S1 <- B32 B32) [49 49 17 17] writes_scc;
    s_addc_u32 Sop2(S1 <- B32 B32) [4 4 4 4] reads_scc writes_scc named(Gfx12, "s_add_co_ci_u32");
    s_subb_u32 Sop2(S1 <- B32 B32) [5 5 5 5] reads_scc writes_scc named(Gfx12, "s_sub_co_ci_u32");
    s_mul_i32 Sop2(S1 <- B32 B32) [36 38 44 44];
    s_mul_hi_u32 Sop2(S1 <- B32 B32) [44 53 45 45];
    s_mul_hi_i32 Sop2(S1 <- B32 B32) [45 54 46 46];
    s_add_nc_u64 Sop2(S2 <- B64 B64) [_ _ _ 83];
    s_sub_nc_u64 Sop2(S2 <- B64 B64) [_ _ _ 84];
    s_mul_u64 Sop2(S2 <- B64 B64) [_ _ _ 85];

    // Comparisons
    s_cmp_eq_u32 Sopc(<- B32 B32) [6 6 6 6] writes_scc;
    s_cmp_lg_u32 Sopc(<- B32 B32) [7 7 7 7] writes_scc;
    s_cmp_lt_i32 Sopc(<- B32 B32) [4 4 4 4] writes_scc;
    s_cmp_le_i32 Sopc(<- B32 B32) [5 5 5 5] writes_scc;
    s_cmp_gt_i32 Sopc(<- B32 B32) [2 2 2 2] writes_scc;
    s_cmp_ge_i32 Sopc(<- B32 B32) [3 3 3 3] writes_scc;
    s_cmp_lt_u32 Sopc(<- B32 B32) [10 10 10 10] writes_scc;
    s_cmp_le_u32 Sopc(<- B32 B32) [11 11 11 11] writes_scc;
    s_cmp_gt_u32 Sopc(<- B32 B32) [8 8 8 8] writes_scc;
    s_cmp_ge_u32 Sopc(<- B32 B32) [9 9 9 9] writes_scc;
    s_cmp_eq_u64 Sopc(<- B64 B64) [18 18 16 16] writes_scc;
    s_cmp_lg_u64 Sopc(<- B64 B64) [19 19 17 17] writes_scc;
    s_cmp_eq_f32 Sopc(<- F32 F32) [_ _ 66 66] writes_scc needs(ScalarFloats);
    s_cmp_neq_f32 Sopc(<- F32 F32) [_ _ 77 77] writes_scc needs(ScalarFloats);
    s_cmp_lt_f32 Sopc(<- F32 F32) [_ _ 65 65] writes_scc needs(ScalarFloats);
    s_cmp_le_f32 Sopc(<- F32 F32) [_ _ 67 67] writes_scc needs(ScalarFloats);
    s_cmp_gt_f32 Sopc(<- F32 F32) [_ _ 68 68] writes_scc needs(ScalarFloats);
    s_cmp_ge_f32 Sopc(<- F32 F32) [_ _ 70 70] writes_scc needs(ScalarFloats);
    s_cmp_u_f32 Sopc(<- F32 F32) [_ _ 72 72] writes_scc needs(ScalarFloats);
    s_cmp_eq_f16 Sopc(<- F16 F16) [_ _ 82 82] writes_scc needs(ScalarFloats);
    s_cmp_neq_f16 Sopc(<- F16 F16) [_ _ 93 93] writes_scc needs(ScalarFloats);
    s_cmp_lt_f16 Sopc(<- F16 F16) [_ _ 81 81] writes_scc needs(ScalarFloats);
    s_cmp_le_f16 Sopc(<- F16 F16) [_ _ 83 83] writes_scc needs(ScalarFloats);
    s_cmp_gt_f16 Sopc(<- F16 F16) [_ _ 84 84] writes_scc needs(ScalarFloats);
    s_cmp_ge_f16 Sopc(<- F16 F16) [_ _ 86 86] writes_scc needs(ScalarFloats);
    s_cmp_u_f16 Sopc(<- F16 F16) [_ _ 88 88] writes_scc needs(ScalarFloats);

    // Floats
    s_add_f32 Sop2(S1 <- F32 F32) [_ _ 64 64] needs(ScalarFloats);
    s_sub_f32 Sop2(S1 <- F32 F32) [_ _ 65 65] needs(ScalarFloats);
    s_mul_f32 Sop2(S1 <- F32 F32) [_ _ 68 68] needs(ScalarFloats);
    s_min_f32 Sop2(S1 <- F32 F32) [_ _ 66 66] named(Gfx12, "s_min_num_f32") needs(ScalarFloats);
    s_max_f32 Sop2(S1 <- F32 F32) [_ _ 67 67] named(Gfx12, "s_max_num_f32") needs(ScalarFloats);
    s_minimum_f32 Sop2(S1 <- F32 F32) [_ _ _ 79];
    s_maximum_f32 Sop2(S1 <- F32 F32) [_ _ _ 80];
    s_ceil_f32 Sop1(S1 <- F32) [_ _ 96 96] needs(ScalarFloats);
    s_floor_f32 Sop1(S1 <- F32) [_ _ 97 97] needs(ScalarFloats);
    s_trunc_f32 Sop1(S1 <- F32) [_ _ 98 98] needs(ScalarFloats);
    s_rndne_f32 Sop1(S1 <- F32) [_ _ 99 99] needs(ScalarFloats);
    s_add_f16 Sop2(S1 <- F16 F16) [_ _ 73 73] needs(ScalarFloats);
    s_sub_f16 Sop2(S1 <- F16 F16) [_ _ 74 74] needs(ScalarFloats);
    s_mul_f16 Sop2(S1 <- F16 F16) [_ _ 77 77] needs(ScalarFloats);
    s_min_f16 Sop2(S1 <- F16 F16) [_ _ 75 75] named(Gfx12, "s_min_num_f16") needs(ScalarFloats);
    s_max_f16 Sop2(S1 <- F16 F16) [_ _ 76 76] named(Gfx12, "s_max_num_f16") needs(ScalarFloats);
    s_minimum_f16 Sop2(S1 <- F16 F16) [_ _ _ 81];
    s_maximum_f16 Sop2(S1 <- F16 F16) [_ _ _ 82];
    s_ceil_f16 Sop1(S1 <- F16) [_ _ 107 107] needs(ScalarFloats);
    s_floor_f16 Sop1(S1 <- F16) [_ _ 108 108] needs(ScalarFloats);
    s_trunc_f16 Sop1(S1 <- F16) [_ _ 109 109] needs(ScalarFloats);
    s_rndne_f16 Sop1(S1 <- F16) [_ _ 110 110] needs(ScalarFloats);
    s_cvt_f32_i32 Sop1(S1 <- B32) [_ _ 100 100] needs(ScalarFloats);
    s_cvt_f32_u32 Sop1(S1 <- B32) [_ _ 101 101] needs(ScalarFloats);
    s_cvt_i32_f32 Sop1(S1 <- F32) [_ _ 102 102] needs(ScalarFloats);
    s_cvt_u32_f32 Sop1(S1 <- F32) [_ _ 103 103] needs(ScalarFloats);
    s_cvt_f16_f32 Sop1(S1 <- F32) [_ _ 104 104] needs(ScalarFloats);
    s_cvt_f32_f16 Sop1(S1 <- F16) [_ _ 105 105] needs(ScalarFloats);

    // Control flow
    s_and_saveexec_b32 Sop1(S1 <- B32) [_ 60 32 32] writes_scc reads_exec writes_exec;
    s_or_saveexec_b32 Sop1(S1 <- B32) [_ 61 34 34] writes_scc reads_exec writes_exec;
    s_and_saveexec_b64 Sop1(S2 <- B64) [32 36 33 33] writes_scc reads_exec writes_exec;
    s_or_saveexec_b64 Sop1(S2 <- B64) [33 37 35 35] writes_scc reads_exec writes_exec;
    s_branch Sopp(<- Target) [2 2 32 32];
    s_cbranch_scc0 Sopp(<- Target) [4 4 33 33] reads_scc;
    s_cbranch_scc1 Sopp(<- Target) [5 5 34 34] reads_scc;
    s_cbranch_vccz Sopp(<- Target) [6 6 35 35] reads_vcc;
    s_cbranch_vccnz Sopp(<- Target) [7 7 36 36] reads_vcc;
    s_cbranch_execz Sopp(<- Target) [8 8 37 37] reads_exec;
    s_cbranch_execnz Sopp(<- Target) [9 9 38 38] reads_exec;
    s_getpc_b64 Sop1(S2 <-) [28 31 71 71] named_with(Cdna5Instructions, "s_get_pc_i64");
    s_setpc_b64 Sop1(<- S2) [29 32 72 72] named_with(Cdna5Instructions, "s_set_pc_i64");
    s_swappc_b64 Sop1(S2 <- S2) [30 33 73 73] named_with(Cdna5Instructions, "s_swap_pc_i64");
    s_endpgm Sopp(<-) [1 1 48 48];
    s_code_end Sopp(<-) [_ 31 31 31];
    s_barrier Sopp(<-) [10 10 61 _];
    s_barrier_signal Sop1(<- B32) [_ _ _ 78];
    s_barrier_wait Sopp(<- Imm) [_ _ _ 20];

    // Hardware registers
    s_round_mode Sopp(<- Imm) [_ 36 17 17];
    s_denorm_mode Sopp(<- Imm) [_ 37 18 18];
    s_setreg_b32 Sopk(<- Imm S1) [18 19 18 18];
    s_setreg_imm32_b32 Sopk(<- Imm Literal) [20 21 19 19];

    // Waits and hints
    s_nop Sopp(<- Imm) [0 0 0 0];
    s_clause Sopp(<- Imm) [_ 33 5 5];
    s_delay_alu Sopp(<- Imm) [_ _ 7 7];
    s_waitcnt Sopp(<- Imm) [12 12 9 _];
    s_waitcnt_depctr Sopp(<- Imm) [_ 35 8 8] named(Gfx12, "s_wait_alu");
    s_wait_loadcnt Sopp(<- Imm) [_ _ _ 64];
    s_wait_storecnt Sopp(<- Imm) [_ _ _ 65];
    s_wait_dscnt Sopp(<- Imm) [_ _ _ 70];
    s_wait_kmcnt Sopp(<- Imm) [_ _ _ 71];
    s_wait_xcnt Sopp(<- Imm) [_ _ _ 69] needs(TranslationCounter);
    s_wait_loadcnt_dscnt Sopp(<- Imm) [_ _ _ 72];
    s_wait_storecnt_dscnt Sopp(<- Imm) [_ _ _ 73];
    s_waitcnt_vscnt Sopk(<- S1 Imm) [_ 23 24 _];

    // Moves and lanes
    v_mov_b32 Valu(V1 <- B32) [321 385 385 385];
    v_mov_b64 Valu(V2 <- B64) [376 _ _ _] needs(WideMove);
    v_cndmask_b32 Valu(V1 <- F32 F32 Mask) [256 257 257 257];
    v_nop ShortValu(<-) [320 384 384 384];
    v_readfirstlane_b32 ShortValu(S1 <- V1) [322 386 386 386];
    v_readlane_b32 Valu(S1 <- V1 Scalar) [649 864 864 864];
    v_writelane_b32 Valu(V1 <- Scalar Scalar) [650 865 865 865] accumulates;
    v_permlane16_b32 Valu(V1 <- V1 Scalar Scalar) [_ 887 603 603] accumulates;
    v_permlanex16_b32 Valu(V1 <- V1 Scalar Scalar) [_ 888 604 604] accumulates;
    v_mbcnt_lo_u32_b32 Valu(V1 <- B32 B32) [652 869 799 799];
    v_mbcnt_hi_u32_b32 Valu(V1 <- B32 B32) [653 870 800 800];

    // Bits
    v_not_b32 Valu(V1 <- B32) [363 439 439 439];
    v_bfrev_b32 Valu(V1 <- B32) [364 440 440 440];
    v_clz_i32_u32 Valu(V1 <- B32) [365 441 441 441] formerly("v_ffbh_u32");
    v_ctz_i32_b32 Valu(V1 <- B32) [366 442 442 442] formerly("v_ffbl_b32");
    v_and_b32 Valu(V1 <- B32 B32) [275 283 283 283] commutes;
    v_or_b32 Valu(V1 <- B32 B32) [276 284 284 284] commutes;
    v_xor_b32 Valu(V1 <- B32 B32) [277 285 285 285] commutes;
    v_lshlrev_b32 Valu(V1 <- B32 B32) [274 282 280 280];
    v_lshrrev_b32 Valu(V1 <- B32 B32) [272 278 281 281];
    v_ashrrev_i32 Valu(V1 <- B32 B32) [273 280 282 282];
    v_bcnt_u32_b32 Valu(V1 <- B32 B32) [651 868 798 798];
    v_bfm_b32 Valu(V1 <- B32 B32) [659 867 797 797];
    v_lshlrev_b64 Valu(V2 <- B32 B64) [655 767 828 287] one_scalar;
    v_lshrrev_b64 Valu(V2 <- B32 B64) [656 768 829 829] one_scalar;
    v_ashrrev_i64 Valu(V2 <- B32 B64) [657 769 830 830] one_scalar;
    v_bfe_u32 Valu(V1 <- B32 B32 B32) [456 328 528 528];
    v_bfe_i32 Valu(V1 <- B32 B32 B32) [457 329 529 529];
    v_bfi_b32 Valu(V1 <- B32 B32 B32) [458 330 530 530];
    v_alignbit_b32 Valu(V1 <- B32 B32 B16) [462 334 534 534];
    v_perm_b32 Valu(V1 <- B32 B32 B32) [493 836 580 580];
    v_and_or_b32 Valu(V1 <- B32 B32 B32) [513 881 599 599];
    v_or3_b32 Valu(V1 <- B32 B32 B32) [514 882 600 600];
    v_xor3_b32 Valu(V1 <- B32 B32 B32) [_ 376 576 576];
    v_lshl_or_b32 Valu(V1 <- B32 B32 B32) [512 879 598 598];

    // Integer arithmetic
    v_add_nc_u32 Valu(V1 <- B32 B32) [308 293 293 293] commutes named(Gfx9, "v_add_u32");
    v_min_i32 Valu(V1 <- B32 B32) [268 273 273 273] commutes;
    v_min_u32 Valu(V1 <- B32 B32) [270 275 275 275] commutes;
    v_max_i32 Valu(V1 <- B32 B32) [269 274 274 274] commutes;
    v_max_u32 Valu(V1 <- B32 B32) [271 276 276 276] commutes;
    v_mul_u32_u24 Valu(V1 <- B32 B32) [264 267 267 267] commutes;
    v_mul_i32_i24 Valu(V1 <- B32 B32) [262 265 265 265] commutes;
    v_sub_nc_u32 Valu(V1 <- B32 B32) [309 294 294 294] swaps(v_subrev_nc_u32) named(Gfx9, "v_sub_u32");
    v_subrev_nc_u32 Valu(V1 <- B32 B32) [310 295 295 295] named(Gfx9, "v_subrev_u32");
    v_add_nc_i32 Valu(V1 <- B32 B32) [668 895 806 806] named(Gfx9, "v_add_i32");
    v_sub_nc_i32 Valu(V1 <- B32 B32) [669 886 805 805] named(Gfx9, "v_sub_i32");
    v_mul_lo_u32 Valu(V1 <- B32 B32) [645 361 812 812];
    v_mul_hi_u32 Valu(V1 <- B32 B32) [646 362 813 813];
    v_mul_hi_i32 Valu(V1 <- B32 B32) [647 364 814 814];
    v_add_co_u32 Valu(V1 Mask <- B32 B32) [281 783 768 768];
    v_sub_co_u32 Valu(V1 Mask <- B32 B32) [282 784 769 769];
    v_add_co_ci_u32 Valu(V1 Mask <- B32 B32 Mask) [284 296 288 288] commutes named(Gfx9, "v_addc_co_u32");
    v_sub_co_ci_u32 Valu(V1 Mask <- B32 B32 Mask) [285 297 289 289] swaps(v_subrev_co_ci_u32) named(Gfx9, "v_subb_co_u32");
    v_subrev_co_ci_u32 Valu(V1 Mask <- B32 B32 Mask) [286 298 290 290] named(Gfx9, "v_subbrev_co_u32");
    v_add3_u32 Valu(V1 <- B32 B32 B32) [511 877 597 597];
    v_lshl_add_u32 Valu(V1 <- B32 B32 B32) [509 838 582 582];
    v_add_lshl_u32 Valu(V1 <- B32 B32 B32) [510 839 583 583];
    v_xad_u32 Valu(V1 <- B32 B32 B32) [499 837 581 581];
    v_mad_u32_u24 Valu(V1 <- B32 B32 B32) [451 323 523 523];
    v_mad_i32_i24 Valu(V1 <- B32 B32 B32) [450 322 522 522];
    v_mad_u32 Valu(V1 <- B32 B32 B32) [_ _ _ 565] needs(Cdna5Instructions);
    v_min3_i32 Valu(V1 <- B32 B32 B32) [465 338 538 538];
    v_min3_u32 Valu(V1 <- B32 B32 B32) [466 339 539 539];
    v_max3_i32 Valu(V1 <- B32 B32 B32) [468 341 541 541];
    v_max3_u32 Valu(V1 <- B32 B32 B32) [469 342 542 542];
    v_med3_i32 Valu(V1 <- B32 B32 B32) [471 344 544 544];
    v_med3_u32 Valu(V1 <- B32 B32 B32) [472 345 545 545];
    v_mad_u64_u32 Valu(V2 Mask <- B32 B32 B64) [488 374 766 766] named(Gfx12, "v_mad_co_u64_u32");
    v_mad_i64_i32 Valu(V2 Mask <- B32 B32 B64) [489 375 767 767] named(Gfx12, "v_mad_co_i64_i32");
    v_add_nc_u64 Valu(V2 <- B64 B64) [_ _ _ 296] commutes needs(Cdna5Instructions);
    v_sub_nc_u64 Valu(V2 <- B64 B64) [_ _ _ 297] needs(Cdna5Instructions);
    v_lshl_add_u64 Valu(V2 <- B64 B32 B64) [520 _ _ 594] needs(WideShiftAdd);
    v_add_nc_i16 Valu(Half <- B16 B16) [670 781 781 781] named(Gfx9, "v_add_i16");
    v_sub_nc_i16 Valu(Half <- B16 B16) [671 782 782 782] named(Gfx9, "v_sub_i16");
    v_dot4_u32_u8 Packed(V1 <- B32 B32 B32) [41 23 23 23] needs(DotProducts);
    v_dot4_i32_iu8 Packed(V1 <- B32 B32 B32) [_ _ 22 22] needs(DotProducts);
    v_dot4_i32_i8 Packed(V1 <- B32 B32 B32) [40 22 _ _] needs(DotProducts);

    // Float arithmetic
    v_add_f32 Valu(V1 <- F32 F32) [257 259 259 259] commutes;
    v_mul_f32 Valu(V1 <- F32 F32) [261 264 264 264] commutes;
    v_min_f32 Valu(V1 <- F32 F32) [266 271 271 277] commutes named(Gfx12, "v_min_num_f32");
    v_max_f32 Valu(V1 <- F32 F32) [267 272 272 278] commutes named(Gfx12, "v_max_num_f32");
    v_minimum_f32 Valu(V1 <- F32 F32) [_ _ _ 869] commutes;
    v_maximum_f32 Valu(V1 <- F32 F32) [_ _ _ 870] commutes;
    v_sub_f32 Valu(V1 <- F32 F32) [258 260 260 260] swaps(v_subrev_f32);
    v_subrev_f32 Valu(V1 <- F32 F32) [259 261 261 261];
    v_fma_f32 Valu(V1 <- F32 F32 F32) [459 331 531 531];
    v_div_fixup_f32 Valu(V1 <- F32 F32 F32) [478 351 551 551];
    v_med3_f32 Valu(V1 <- F32 F32 F32) [470 343 543 561] named(Gfx12, "v_med3_num_f32");
    v_min3_f32 Valu(V1 <- F32 F32 F32) [464 337 537 553] named(Gfx12, "v_min3_num_f32");
    v_max3_f32 Valu(V1 <- F32 F32 F32) [467 340 540 554] named(Gfx12, "v_max3_num_f32");
    v_fma_mix_f32 Packed(V1 <- F32 F32 F32) [32 32 32 32];
    v_fmac_f32 Valu(V1 <- F32 F32) [315 299 299 299] commutes accumulates;
    v_fmaak_f32 ShortValu(V1 <- F32 V1 Literal) [280 301 301 301] needs(FmaLiteral);
    v_fmamk_f32 ShortValu(V1 <- F32 Literal V1) [279 300 300 300] needs(FmaLiteral);
    v_trunc_f32 Valu(V1 <- F32) [348 417 417 417];
    v_ceil_f32 Valu(V1 <- F32) [349 418 418 418];
    v_floor_f32 Valu(V1 <- F32) [351 420 420 420];
    v_rndne_f32 Valu(V1 <- F32) [350 419 419 419];
    v_frexp_mant_f32 Valu(V1 <- F32) [372 448 448 448];
    v_frexp_exp_i32_f32 Valu(V1 <- F32) [371 447 447 447];
    v_ldexp_f32 Valu(V1 <- F32 B32) [648 866 796 796];
    v_div_scale_f32 Valu(V1 Mask <- F32 F32 F32) [480 365 764 764];
    v_div_fmas_f32 Valu(V1 <- F32 F32 F32) [482 367 567 567] reads_vcc;
    v_rcp_f32 Valu(V1 <- F32) [354 426 426 426] transcendental;
    v_rsq_f32 Valu(V1 <- F32) [356 430 430 430] transcendental;
    v_sqrt_f32 Valu(V1 <- F32) [359 435 435 435] transcendental;
    v_exp_f32 Valu(V1 <- F32) [352 421 421 421] transcendental;
    v_log_f32 Valu(V1 <- F32) [353 423 423 423] transcendental;
    v_add_f16 Valu(Half <- F16 F16) [287 306 306 306] commutes;
    v_mul_f16 Valu(Half <- F16 F16) [290 309 309 309] commutes;
    v_min_f16 Valu(Half <- F16 F16) [302 314 314 304] commutes named(Gfx12, "v_min_num_f16");
    v_max_f16 Valu(Half <- F16 F16) [301 313 313 305] commutes named(Gfx12, "v_max_num_f16");
    v_minimum_f16 Valu(Half <- F16 F16) [_ _ _ 871] commutes;
    v_maximum_f16 Valu(Half <- F16 F16) [_ _ _ 872] commutes;
    v_sub_f16 Valu(Half <- F16 F16) [288 307 307 307] swaps(v_subrev_f16);
    v_subrev_f16 Valu(Half <- F16 F16) [289 308 308 308];
    v_fma_f16 Valu(Half <- F16 F16 F16) [518 843 584 584];
    v_div_fixup_f16 Valu(Half <- F16 F16 F16) [519 863 596 596];
    v_trunc_f16 Valu(Half <- F16) [390 477 477 477];
    v_ceil_f16 Valu(Half <- F16) [389 476 476 476];
    v_floor_f16 Valu(Half <- F16) [388 475 475 475];
    v_rndne_f16 Valu(Half <- F16) [391 478 478 478];
    v_rcp_f16 Valu(Half <- F16) [381 468 468 468] transcendental;
    v_rsq_f16 Valu(Half <- F16) [383 470 470 470] transcendental;
    v_sqrt_f16 Valu(Half <- F16) [382 469 469 469] transcendental;
    v_exp_f16 Valu(Half <- F16) [385 472 472 472] transcendental;
    v_log_f16 Valu(Half <- F16) [384 471 471 471] transcendental;
    v_add_f64 Valu(V2 <- F64 F64) [640 356 807 258] commutes;
    v_mul_f64 Valu(V2 <- F64 F64) [641 357 808 262] commutes;
    v_min_f64 Valu(V2 <- F64 F64) [642 358 809 269] commutes named(Gfx12, "v_min_num_f64");
    v_max_f64 Valu(V2 <- F64 F64) [643 359 810 270] commutes named(Gfx12, "v_max_num_f64");
    v_minimum_f64 Valu(V2 <- F64 F64) [_ _ _ 833] commutes;
    v_maximum_f64 Valu(V2 <- F64 F64) [_ _ _ 834] commutes;
    v_fma_f64 Valu(V2 <- F64 F64 F64) [460 332 532 532];
    v_fmac_f64 Valu(V2 <- F64 F64) [260 _ _ _] commutes accumulates needs(Cdna2Doubles);
    v_div_fixup_f64 Valu(V2 <- F64 F64 F64) [479 352 552 552];
    v_trunc_f64 Valu(V2 <- F64) [343 407 407 407];
    v_ceil_f64 Valu(V2 <- F64) [344 408 408 408];
    v_floor_f64 Valu(V2 <- F64) [346 410 410 410];
    v_rndne_f64 Valu(V2 <- F64) [345 409 409 409];
    v_frexp_mant_f64 Valu(V2 <- F64) [369 445 445 445];
    v_frexp_exp_i32_f64 Valu(V1 <- F64) [368 444 444 444];
    v_ldexp_f64 Valu(V2 <- F64 B32) [644 360 811 811];
    v_div_scale_f64 Valu(V2 Mask <- F64 F64 F64) [481 366 765 765];
    v_div_fmas_f64 Valu(V2 <- F64 F64 F64) [483 368 568 568] reads_vcc;
    v_rcp_f64 Valu(V2 <- F64) [357 431 431 431] transcendental;
    v_rsq_f64 Valu(V2 <- F64) [358 433 433 433] transcendental;

    // Conversions
    v_cvt_f32_i32 Valu(V1 <- B32) [325 389 389 389];
    v_cvt_f32_u32 Valu(V1 <- B32) [326 390 390 390];
    v_cvt_f32_ubyte0 Valu(V1 <- B32) [337 401 401 401];
    v_cvt_f32_ubyte1 Valu(V1 <- B32) [338 402 402 402];
    v_cvt_f32_ubyte2 Valu(V1 <- B32) [339 403 403 403];
    v_cvt_f32_ubyte3 Valu(V1 <- B32) [340 404 404 404];
    v_cvt_i32_f32 Valu(V1 <- F32) [328 392 392 392];
    v_cvt_u32_f32 Valu(V1 <- F32) [327 391 391 391];
    v_cvt_f64_i32 Valu(V2 <- B32) [324 388 388 388];
    v_cvt_f64_u32 Valu(V2 <- B32) [342 406 406 406];
    v_cvt_i32_f64 Valu(V1 <- F64) [323 387 387 387];
    v_cvt_u32_f64 Valu(V1 <- F64) [341 405 405 405];
    v_cvt_f32_f64 Valu(V1 <- F64) [335 399 399 399];
    v_cvt_f64_f32 Valu(V2 <- F32) [336 400 400 400];
    v_cvt_f16_f32 Valu(Half <- F32) [330 394 394 394];
    v_cvt_f32_f16 Valu(V1 <- F16) [331 395 395 395];
    v_cvt_pk_bf16_f32 Valu(V1 <- F32 F32) [616 _ _ 877] needs(Bf16Conversion);

    // Pairs of 16-bit values
    v_pk_add_u16 Packed(V1 <- PairB16 PairB16) [10 10 10 10];
    v_pk_sub_u16 Packed(V1 <- PairB16 PairB16) [11 11 11 11];
    v_pk_add_i16 Packed(V1 <- PairB16 PairB16) [2 2 2 2];
    v_pk_sub_i16 Packed(V1 <- PairB16 PairB16) [3 3 3 3];
    v_pk_mul_lo_u16 Packed(V1 <- PairB16 PairB16) [1 1 1 1];
    v_pk_min_i16 Packed(V1 <- PairB16 PairB16) [8 8 8 8];
    v_pk_min_u16 Packed(V1 <- PairB16 PairB16) [13 13 13 13];
    v_pk_max_i16 Packed(V1 <- PairB16 PairB16) [7 7 7 7];
    v_pk_max_u16 Packed(V1 <- PairB16 PairB16) [12 12 12 12];
    v_pk_add_f16 Packed(V1 <- PairF16 PairF16) [15 15 15 15];
    v_pk_mul_f16 Packed(V1 <- PairF16 PairF16) [16 16 16 16];
    v_pk_min_f16 Packed(V1 <- PairF16 PairF16) [17 17 17 27] named(Gfx12, "v_pk_min_num_f16");
    v_pk_max_f16 Packed(V1 <- PairF16 PairF16) [18 18 18 28] named(Gfx12, "v_pk_max_num_f16");
    v_pk_minimum_f16 Packed(V1 <- PairF16 PairF16) [_ _ _ 29];
    v_pk_maximum_f16 Packed(V1 <- PairF16 PairF16) [_ _ _ 30];
    v_pk_fma_f16 Packed(V1 <- PairF16 PairF16 PairF16) [14 14 14 14];

    // Pairs of 32-bit floats
    v_pk_add_f32 Packed(V2 <- PairF32 PairF32) [50 _ _ _] needs(PackedSingles);
    v_pk_mul_f32 Packed(V2 <- PairF32 PairF32) [49 _ _ _] needs(PackedSingles);
    v_pk_fma_f32 Packed(V2 <- PairF32 PairF32 PairF32) [48 _ _ _] needs(PackedSingles);

    // Comparisons of 32 bits
    v_cmp_eq_u32 Valu(Mask <- B32 B32) [202 194 74 74] commutes narrows(v_cmpx_eq_u32);
    v_cmp_ne_u32 Valu(Mask <- B32 B32) [205 197 77 77] commutes narrows(v_cmpx_ne_u32);
    v_cmp_lt_u32 Valu(Mask <- B32 B32) [201 193 73 73] swaps(v_cmp_gt_u32) narrows(v_cmpx_lt_u32);
    v_cmp_le_u32 Valu(Mask <- B32 B32) [203 195 75 75] swaps(v_cmp_ge_u32) narrows(v_cmpx_le_u32);
    v_cmp_gt_u32 Valu(Mask <- B32 B32) [204 196 76 76] swaps(v_cmp_lt_u32) narrows(v_cmpx_gt_u32);
    v_cmp_ge_u32 Valu(Mask <- B32 B32) [206 198 78 78] swaps(v_cmp_le_u32) narrows(v_cmpx_ge_u32);
    v_cmp_lt_i32 Valu(Mask <- B32 B32) [193 129 65 65] swaps(v_cmp_gt_i32) narrows(v_cmpx_lt_i32);
    v_cmp_le_i32 Valu(Mask <- B32 B32) [195 131 67 67] swaps(v_cmp_ge_i32) narrows(v_cmpx_le_i32);
    v_cmp_gt_i32 Valu(Mask <- B32 B32) [196 132 68 68] swaps(v_cmp_lt_i32) narrows(v_cmpx_gt_i32);
    v_cmp_ge_i32 Valu(Mask <- B32 B32) [198 134 70 70] swaps(v_cmp_le_i32) narrows(v_cmpx_ge_i32);
    v_cmp_eq_f32 Valu(Mask <- F32 F32) [66 2 18 18] commutes narrows(v_cmpx_eq_f32);
    v_cmp_neq_f32 Valu(Mask <- F32 F32) [77 13 29 29] commutes narrows(v_cmpx_neq_f32);
    v_cmp_lt_f32 Valu(Mask <- F32 F32) [65 1 17 17] swaps(v_cmp_gt_f32) narrows(v_cmpx_lt_f32);
    v_cmp_le_f32 Valu(Mask <- F32 F32) [67 3 19 19] swaps(v_cmp_ge_f32) narrows(v_cmpx_le_f32);
    v_cmp_gt_f32 Valu(Mask <- F32 F32) [68 4 20 20] swaps(v_cmp_lt_f32) narrows(v_cmpx_gt_f32);
    v_cmp_ge_f32 Valu(Mask <- F32 F32) [70 6 22 22] swaps(v_cmp_le_f32) narrows(v_cmpx_ge_f32);
    v_cmp_nlt_f32 Valu(Mask <- F32 F32) [78 14 30 30] swaps(v_cmp_ngt_f32) narrows(v_cmpx_nlt_f32);
    v_cmp_nle_f32 Valu(Mask <- F32 F32) [76 12 28 28] swaps(v_cmp_nge_f32) narrows(v_cmpx_nle_f32);
    v_cmp_ngt_f32 Valu(Mask <- F32 F32) [75 11 27 27] swaps(v_cmp_nlt_f32) narrows(v_cmpx_ngt_f32);
    v_cmp_nge_f32 Valu(Mask <- F32 F32) [73 9 25 25] swaps(v_cmp_nle_f32) narrows(v_cmpx_nge_f32);
    v_cmp_u_f32 Valu(Mask <- F32 F32) [72 8 24 24] commutes narrows(v_cmpx_u_f32);
    v_cmp_o_f32 Valu(Mask <- F32 F32) [71 7 23 23] commutes narrows(v_cmpx_o_f32);

    // Comparisons of 16 bits
    v_cmp_eq_u16 Valu(Mask <- B16 B16) [170 170 58 58] commutes;
    v_cmp_ne_u16 Valu(Mask <- B16 B16) [173 173 61 61] commutes;
    v_cmp_lt_u16 Valu(Mask <- B16 B16) [169 169 57 57] swaps(v_cmp_gt_u16);
    v_cmp_le_u16 Valu(Mask <- B16 B16) [171 171 59 59] swaps(v_cmp_ge_u16);
    v_cmp_gt_u16 Valu(Mask <- B16 B16) [172 172 60 60] swaps(v_cmp_lt_u16);
    v_cmp_ge_u16 Valu(Mask <- B16 B16) [174 174 62 62] swaps(v_cmp_le_u16);
    v_cmp_lt_i16 Valu(Mask <- B16 B16) [161 137 49 49] swaps(v_cmp_gt_i16);
    v_cmp_le_i16 Valu(Mask <- B16 B16) [163 139 51 51] swaps(v_cmp_ge_i16);
    v_cmp_gt_i16 Valu(Mask <- B16 B16) [164 140 52 52] swaps(v_cmp_lt_i16);
    v_cmp_ge_i16 Valu(Mask <- B16 B16) [166 142 54 54] swaps(v_cmp_le_i16);
    v_cmp_eq_f16 Valu(Mask <- F16 F16) [34 202 2 2] commutes;
    v_cmp_neq_f16 Valu(Mask <- F16 F16) [45 237 13 13] commutes;
    v_cmp_lt_f16 Valu(Mask <- F16 F16) [33 201 1 1] swaps(v_cmp_gt_f16);
    v_cmp_le_f16 Valu(Mask <- F16 F16) [35 203 3 3] swaps(v_cmp_ge_f16);
    v_cmp_gt_f16 Valu(Mask <- F16 F16) [36 204 4 4] swaps(v_cmp_lt_f16);
    v_cmp_ge_f16 Valu(Mask <- F16 F16) [38 206 6 6] swaps(v_cmp_le_f16);
    v_cmp_nlt_f16 Valu(Mask <- F16 F16) [46 238 14 14] swaps(v_cmp_ngt_f16);
    v_cmp_nle_f16 Valu(Mask <- F16 F16) [44 236 12 12] swaps(v_cmp_nge_f16);
    v_cmp_ngt_f16 Valu(Mask <- F16 F16) [43 235 11 11] swaps(v_cmp_nlt_f16);
    v_cmp_nge_f16 Valu(Mask <- F16 F16) [41 233 9 9] swaps(v_cmp_nle_f16);
    v_cmp_u_f16 Valu(Mask <- F16 F16) [40 232 8 8] commutes;
    v_cmp_o_f16 Valu(Mask <- F16 F16) [39 207 7 7] commutes;

    // Comparisons of 64 bits
    v_cmp_eq_u64 Valu(Mask <- B64 B64) [234 226 90 90] commutes narrows(v_cmpx_eq_u64);
    v_cmp_ne_u64 Valu(Mask <- B64 B64) [237 229 93 93] commutes narrows(v_cmpx_ne_u64);
    v_cmp_lt_u64 Valu(Mask <- B64 B64) [233 225 89 89] swaps(v_cmp_gt_u64) narrows(v_cmpx_lt_u64);
    v_cmp_le_u64 Valu(Mask <- B64 B64) [235 227 91 91] swaps(v_cmp_ge_u64) narrows(v_cmpx_le_u64);
    v_cmp_gt_u64 Valu(Mask <- B64 B64) [236 228 92 92] swaps(v_cmp_lt_u64) narrows(v_cmpx_gt_u64);
    v_cmp_ge_u64 Valu(Mask <- B64 B64) [238 230 94 94] swaps(v_cmp_le_u64) narrows(v_cmpx_ge_u64);
    v_cmp_lt_i64 Valu(Mask <- B64 B64) [225 161 81 81] swaps(v_cmp_gt_i64) narrows(v_cmpx_lt_i64);
    v_cmp_le_i64 Valu(Mask <- B64 B64) [227 163 83 83] swaps(v_cmp_ge_i64) narrows(v_cmpx_le_i64);
    v_cmp_gt_i64 Valu(Mask <- B64 B64) [228 164 84 84] swaps(v_cmp_lt_i64) narrows(v_cmpx_gt_i64);
    v_cmp_ge_i64 Valu(Mask <- B64 B64) [230 166 86 86] swaps(v_cmp_le_i64) narrows(v_cmpx_ge_i64);
    v_cmp_eq_f64 Valu(Mask <- F64 F64) [98 34 34 34] commutes;
    v_cmp_neq_f64 Valu(Mask <- F64 F64) [109 45 45 45] commutes;
    v_cmp_lt_f64 Valu(Mask <- F64 F64) [97 33 33 33] swaps(v_cmp_gt_f64);
    v_cmp_le_f64 Valu(Mask <- F64 F64) [99 35 35 35] swaps(v_cmp_ge_f64);
    v_cmp_gt_f64 Valu(Mask <- F64 F64) [100 36 36 36] swaps(v_cmp_lt_f64);
    v_cmp_ge_f64 Valu(Mask <- F64 F64) [102 38 38 38] swaps(v_cmp_le_f64);
    v_cmp_nlt_f64 Valu(Mask <- F64 F64) [110 46 46 46] swaps(v_cmp_ngt_f64);
    v_cmp_nle_f64 Valu(Mask <- F64 F64) [108 44 44 44] swaps(v_cmp_nge_f64);
    v_cmp_ngt_f64 Valu(Mask <- F64 F64) [107 43 43 43] swaps(v_cmp_nlt_f64);
    v_cmp_nge_f64 Valu(Mask <- F64 F64) [105 41 41 41] swaps(v_cmp_nle_f64);
    v_cmp_u_f64 Valu(Mask <- F64 F64) [104 40 40 40] commutes;
    v_cmp_o_f64 Valu(Mask <- F64 F64) [103 39 39 39] commutes;

    // Comparisons into EXEC
    v_cmpx_eq_u32 Valu(<- B32 B32) [_ 210 202 202] commutes writes_exec needs(CompareIntoExec);
    v_cmpx_ne_u32 Valu(<- B32 B32) [_ 213 205 205] commutes writes_exec needs(CompareIntoExec);
    v_cmpx_lt_u32 Valu(<- B32 B32) [_ 209 201 201] swaps(v_cmpx_gt_u32) writes_exec needs(CompareIntoExec);
    v_cmpx_le_u32 Valu(<- B32 B32) [_ 211 203 203] swaps(v_cmpx_ge_u32) writes_exec needs(CompareIntoExec);
    v_cmpx_gt_u32 Valu(<- B32 B32) [_ 212 204 204] swaps(v_cmpx_lt_u32) writes_exec needs(CompareIntoExec);
    v_cmpx_ge_u32 Valu(<- B32 B32) [_ 214 206 206] swaps(v_cmpx_le_u32) writes_exec needs(CompareIntoExec);
    v_cmpx_lt_i32 Valu(<- B32 B32) [_ 145 193 193] swaps(v_cmpx_gt_i32) writes_exec needs(CompareIntoExec);
    v_cmpx_le_i32 Valu(<- B32 B32) [_ 147 195 195] swaps(v_cmpx_ge_i32) writes_exec needs(CompareIntoExec);
    v_cmpx_gt_i32 Valu(<- B32 B32) [_ 148 196 196] swaps(v_cmpx_lt_i32) writes_exec needs(CompareIntoExec);
    v_cmpx_ge_i32 Valu(<- B32 B32) [_ 150 198 198] swaps(v_cmpx_le_i32) writes_exec needs(CompareIntoExec);
    v_cmpx_eq_f32 Valu(<- F32 F32) [_ 18 146 146] commutes writes_exec needs(CompareIntoExec);
    v_cmpx_neq_f32 Valu(<- F32 F32) [_ 29 157 157] commutes writes_exec needs(CompareIntoExec);
    v_cmpx_lt_f32 Valu(<- F32 F32) [_ 17 145 145] swaps(v_cmpx_gt_f32) writes_exec needs(CompareIntoExec);
    v_cmpx_le_f32 Valu(<- F32 F32) [_ 19 147 147] swaps(v_cmpx_ge_f32) writes_exec needs(CompareIntoExec);
    v_cmpx_gt_f32 Valu(<- F32 F32) [_ 20 148 148] swaps(v_cmpx_lt_f32) writes_exec needs(CompareIntoExec);
    v_cmpx_ge_f32 Valu(<- F32 F32) [_ 22 150 150] swaps(v_cmpx_le_f32) writes_exec needs(CompareIntoExec);
    v_cmpx_nlt_f32 Valu(<- F32 F32) [_ 30 158 158] swaps(v_cmpx_ngt_f32) writes_exec needs(CompareIntoExec);
    v_cmpx_nle_f32 Valu(<- F32 F32) [_ 28 156 156] swaps(v_cmpx_nge_f32) writes_exec needs(CompareIntoExec);
    v_cmpx_ngt_f32 Valu(<- F32 F32) [_ 27 155 155] swaps(v_cmpx_nlt_f32) writes_exec needs(CompareIntoExec);
    v_cmpx_nge_f32 Valu(<- F32 F32) [_ 25 153 153] swaps(v_cmpx_nle_f32) writes_exec needs(CompareIntoExec);
    v_cmpx_u_f32 Valu(<- F32 F32) [_ 24 152 152] commutes writes_exec needs(CompareIntoExec);
    v_cmpx_o_f32 Valu(<- F32 F32) [_ 23 151 151] commutes writes_exec needs(CompareIntoExec);
    v_cmpx_eq_u64 Valu(<- B64 B64) [_ 242 218 218] commutes writes_exec needs(CompareIntoExec);
    v_cmpx_ne_u64 Valu(<- B64 B64) [_ 245 221 221] commutes writes_exec needs(CompareIntoExec);
    v_cmpx_lt_u64 Valu(<- B64 B64) [_ 241 217 217] swaps(v_cmpx_gt_u64) writes_exec needs(CompareIntoExec);
    v_cmpx_le_u64 Valu(<- B64 B64) [_ 243 219 219] swaps(v_cmpx_ge_u64) writes_exec needs(CompareIntoExec);
    v_cmpx_gt_u64 Valu(<- B64 B64) [_ 244 220 220] swaps(v_cmpx_lt_u64) writes_exec needs(CompareIntoExec);
    v_cmpx_ge_u64 Valu(<- B64 B64) [_ 246 222 222] swaps(v_cmpx_le_u64) writes_exec needs(CompareIntoExec);
    v_cmpx_lt_i64 Valu(<- B64 B64) [_ 177 209 209] swaps(v_cmpx_gt_i64) writes_exec needs(CompareIntoExec);
    v_cmpx_le_i64 Valu(<- B64 B64) [_ 179 211 211] swaps(v_cmpx_ge_i64) writes_exec needs(CompareIntoExec);
    v_cmpx_gt_i64 Valu(<- B64 B64) [_ 180 212 212] swaps(v_cmpx_lt_i64) writes_exec needs(CompareIntoExec);
    v_cmpx_ge_i64 Valu(<- B64 B64) [_ 182 214 214] swaps(v_cmpx_le_i64) writes_exec needs(CompareIntoExec);

    // Scalar loads
    s_load_b32 Smem(S1 <- S2 S1) [0 0 0 0] loads formerly("s_load_dword");
    s_load_b64 Smem(S2 <- S2 S1) [1 1 1 1] loads formerly("s_load_dwordx2");
    s_load_b96 Smem(S3 <- S2 S1) [_ _ _ 5] loads;
    s_load_b128 Smem(S4 <- S2 S1) [2 2 2 2] loads formerly("s_load_dwordx4");
    s_load_b256 Smem(S8 <- S2 S1) [3 3 3 3] loads formerly("s_load_dwordx8");
    s_load_b512 Smem(S16 <- S2 S1) [4 4 4 4] loads formerly("s_load_dwordx16");
    s_load_u8 Smem(S1 <- S2 S1) [_ _ _ 9] loads;
    s_load_i8 Smem(S1 <- S2 S1) [_ _ _ 8] loads;
    s_load_u16 Smem(S1 <- S2 S1) [_ _ _ 11] loads;
    s_load_i16 Smem(S1 <- S2 S1) [_ _ _ 10] loads;

    // Global memory
    global_load_u8 Global(V1 <- Address S2) [16 8 16 16] loads formerly("global_load_ubyte");
    global_load_i8 Global(V1 <- Address S2) [17 9 17 17] loads formerly("global_load_sbyte");
    global_load_u16 Global(V1 <- Address S2) [18 10 18 18] loads formerly("global_load_ushort");
    global_load_i16 Global(V1 <- Address S2) [19 11 19 19] loads formerly("global_load_sshort");
    global_load_b32 Global(V1 <- Address S2) [20 12 20 20] loads formerly("global_load_dword");
    global_load_b64 Global(V2 <- Address S2) [21 13 21 21] loads formerly("global_load_dwordx2");
    global_load_b96 Global(V3 <- Address S2) [22 15 22 22] loads formerly("global_load_dwordx3");
    global_load_b128 Global(V4 <- Address S2) [23 14 23 23] loads formerly("global_load_dwordx4");
    global_store_b8 Global(<- Address V1 S2) [24 24 24 24] stores formerly("global_store_byte");
    global_store_b16 Global(<- Address V1 S2) [26 26 25 25] stores formerly("global_store_short");
    global_store_b32 Global(<- Address V1 S2) [28 28 26 26] stores formerly("global_store_dword");
    global_store_b64 Global(<- Address V2 S2) [29 29 27 27] stores formerly("global_store_dwordx2");
    global_store_b96 Global(<- Address V3 S2) [30 31 28 28] stores formerly("global_store_dwordx3");
    global_store_b128 Global(<- Address V4 S2) [31 30 29 29] stores formerly("global_store_dwordx4");
    global_atomic_swap_b32 Global(V1 <- Address V1 S2) [64 48 51 51] loads stores formerly("global_atomic_swap");
    global_atomic_add_u32 Global(V1 <- Address V1 S2) [66 50 53 53] loads stores formerly("global_atomic_add");
    global_atomic_sub_u32 Global(V1 <- Address V1 S2) [67 51 54 54] loads stores formerly("global_atomic_sub");
    global_atomic_min_i32 Global(V1 <- Address V1 S2) [68 53 56 56] loads stores formerly("global_atomic_smin");
    global_atomic_min_u32 Global(V1 <- Address V1 S2) [69 54 57 57] loads stores formerly("global_atomic_umin");
    global_atomic_max_i32 Global(V1 <- Address V1 S2) [70 55 58 58] loads stores formerly("global_atomic_smax");
    global_atomic_max_u32 Global(V1 <- Address V1 S2) [71 56 59 59] loads stores formerly("global_atomic_umax");
    global_atomic_and_b32 Global(V1 <- Address V1 S2) [72 57 60 60] loads stores formerly("global_atomic_and");
    global_atomic_or_b32 Global(V1 <- Address V1 S2) [73 58 61 61] loads stores formerly("global_atomic_or");
    global_atomic_xor_b32 Global(V1 <- Address V1 S2) [74 59 62 62] loads stores formerly("global_atomic_xor");
    global_atomic_inc_u32 Global(V1 <- Address V1 S2) [75 60 63 63] loads stores formerly("global_atomic_inc");
    global_atomic_dec_u32 Global(V1 <- Address V1 S2) [76 61 64 64] loads stores formerly("global_atomic_dec");
    global_atomic_cmpswap_b32 Global(V1 <- Address V2 S2) [65 49 52 52] loads stores formerly("global_atomic_cmpswap");
    global_atomic_swap_b64 Global(V2 <- Address V2 S2) [96 80 65 65] loads stores formerly("global_atomic_swap_x2");
    global_atomic_add_u64 Global(V2 <- Address V2 S2) [98 82 67 67] loads stores formerly("global_atomic_add_x2");
    global_atomic_sub_u64 Global(V2 <- Address V2 S2) [99 83 68 68] loads stores formerly("global_atomic_sub_x2");
    global_atomic_min_i64 Global(V2 <- Address V2 S2) [100 85 69 69] loads stores formerly("global_atomic_smin_x2");
    global_atomic_min_u64 Global(V2 <- Address V2 S2) [101 86 70 70] loads stores formerly("global_atomic_umin_x2");
    global_atomic_max_i64 Global(V2 <- Address V2 S2) [102 87 71 71] loads stores formerly("global_atomic_smax_x2");
    global_atomic_max_u64 Global(V2 <- Address V2 S2) [103 88 72 72] loads stores formerly("global_atomic_umax_x2");
    global_atomic_and_b64 Global(V2 <- Address V2 S2) [104 89 73 73] loads stores formerly("global_atomic_and_x2");
    global_atomic_or_b64 Global(V2 <- Address V2 S2) [105 90 74 74] loads stores formerly("global_atomic_or_x2");
    global_atomic_xor_b64 Global(V2 <- Address V2 S2) [106 91 75 75] loads stores formerly("global_atomic_xor_x2");
    global_atomic_inc_u64 Global(V2 <- Address V2 S2) [107 92 76 76] loads stores formerly("global_atomic_inc_x2");
    global_atomic_dec_u64 Global(V2 <- Address V2 S2) [108 93 77 77] loads stores formerly("global_atomic_dec_x2");
    global_atomic_cmpswap_b64 Global(V2 <- Address V4 S2) [97 81 66 66] loads stores formerly("global_atomic_cmpswap_x2");
    global_atomic_add_f32 Global(V1 <- Address V1 S2) [77 _ 86 86] loads stores float_data needs(ExactFloatAtomics);
    global_atomic_add_f64 Global(V2 <- Address V2 S2) [79 _ _ _] loads stores float_data needs(Cdna2Doubles);

    // Generic addresses
    flat_load_u8 Flat(V1 <- V2) [16 8 16 16] loads formerly("flat_load_ubyte");
    flat_load_i8 Flat(V1 <- V2) [17 9 17 17] loads formerly("flat_load_sbyte");
    flat_load_u16 Flat(V1 <- V2) [18 10 18 18] loads formerly("flat_load_ushort");
    flat_load_i16 Flat(V1 <- V2) [19 11 19 19] loads formerly("flat_load_sshort");
    flat_load_b32 Flat(V1 <- V2) [20 12 20 20] loads formerly("flat_load_dword");
    flat_load_b64 Flat(V2 <- V2) [21 13 21 21] loads formerly("flat_load_dwordx2");
    flat_load_b96 Flat(V3 <- V2) [22 15 22 22] loads formerly("flat_load_dwordx3");
    flat_load_b128 Flat(V4 <- V2) [23 14 23 23] loads formerly("flat_load_dwordx4");
    flat_store_b8 Flat(<- V2 V1) [24 24 24 24] stores formerly("flat_store_byte");
    flat_store_b16 Flat(<- V2 V1) [26 26 25 25] stores formerly("flat_store_short");
    flat_store_b32 Flat(<- V2 V1) [28 28 26 26] stores formerly("flat_store_dword");
    flat_store_b64 Flat(<- V2 V2) [29 29 27 27] stores formerly("flat_store_dwordx2");
    flat_store_b96 Flat(<- V2 V3) [30 31 28 28] stores formerly("flat_store_dwordx3");
    flat_store_b128 Flat(<- V2 V4) [31 30 29 29] stores formerly("flat_store_dwordx4");
    flat_atomic_swap_b32 Flat(V1 <- V2 V1) [64 48 51 51] loads stores formerly("flat_atomic_swap");
    flat_atomic_add_u32 Flat(V1 <- V2 V1) [66 50 53 53] loads stores formerly("flat_atomic_add");
    flat_atomic_sub_u32 Flat(V1 <- V2 V1) [67 51 54 54] loads stores formerly("flat_atomic_sub");
    flat_atomic_min_i32 Flat(V1 <- V2 V1) [68 53 56 56] loads stores formerly("flat_atomic_smin");
    flat_atomic_min_u32 Flat(V1 <- V2 V1) [69 54 57 57] loads stores formerly("flat_atomic_umin");
    flat_atomic_max_i32 Flat(V1 <- V2 V1) [70 55 58 58] loads stores formerly("flat_atomic_smax");
    flat_atomic_max_u32 Flat(V1 <- V2 V1) [71 56 59 59] loads stores formerly("flat_atomic_umax");
    flat_atomic_and_b32 Flat(V1 <- V2 V1) [72 57 60 60] loads stores formerly("flat_atomic_and");
    flat_atomic_or_b32 Flat(V1 <- V2 V1) [73 58 61 61] loads stores formerly("flat_atomic_or");
    flat_atomic_xor_b32 Flat(V1 <- V2 V1) [74 59 62 62] loads stores formerly("flat_atomic_xor");
    flat_atomic_inc_u32 Flat(V1 <- V2 V1) [75 60 63 63] loads stores formerly("flat_atomic_inc");
    flat_atomic_dec_u32 Flat(V1 <- V2 V1) [76 61 64 64] loads stores formerly("flat_atomic_dec");
    flat_atomic_cmpswap_b32 Flat(V1 <- V2 V2) [65 49 52 52] loads stores formerly("flat_atomic_cmpswap");
    flat_atomic_swap_b64 Flat(V2 <- V2 V2) [96 80 65 65] loads stores formerly("flat_atomic_swap_x2");
    flat_atomic_add_u64 Flat(V2 <- V2 V2) [98 82 67 67] loads stores formerly("flat_atomic_add_x2");
    flat_atomic_sub_u64 Flat(V2 <- V2 V2) [99 83 68 68] loads stores formerly("flat_atomic_sub_x2");
    flat_atomic_min_i64 Flat(V2 <- V2 V2) [100 85 69 69] loads stores formerly("flat_atomic_smin_x2");
    flat_atomic_min_u64 Flat(V2 <- V2 V2) [101 86 70 70] loads stores formerly("flat_atomic_umin_x2");
    flat_atomic_max_i64 Flat(V2 <- V2 V2) [102 87 71 71] loads stores formerly("flat_atomic_smax_x2");
    flat_atomic_max_u64 Flat(V2 <- V2 V2) [103 88 72 72] loads stores formerly("flat_atomic_umax_x2");
    flat_atomic_and_b64 Flat(V2 <- V2 V2) [104 89 73 73] loads stores formerly("flat_atomic_and_x2");
    flat_atomic_or_b64 Flat(V2 <- V2 V2) [105 90 74 74] loads stores formerly("flat_atomic_or_x2");
    flat_atomic_xor_b64 Flat(V2 <- V2 V2) [106 91 75 75] loads stores formerly("flat_atomic_xor_x2");
    flat_atomic_inc_u64 Flat(V2 <- V2 V2) [107 92 76 76] loads stores formerly("flat_atomic_inc_x2");
    flat_atomic_dec_u64 Flat(V2 <- V2 V2) [108 93 77 77] loads stores formerly("flat_atomic_dec_x2");
    flat_atomic_cmpswap_b64 Flat(V2 <- V2 V4) [97 81 66 66] loads stores formerly("flat_atomic_cmpswap_x2");
    flat_atomic_add_f32 Flat(V1 <- V2 V1) [77 _ 86 86] loads stores float_data needs(ExactFloatAtomics);
    flat_atomic_add_f64 Flat(V2 <- V2 V2) [79 _ _ _] loads stores float_data needs(Cdna2Doubles);

    // Scratch memory
    scratch_load_u8 Scratch(V1 <- V1 S1) [16 8 16 16] loads formerly("scratch_load_ubyte");
    scratch_load_i8 Scratch(V1 <- V1 S1) [17 9 17 17] loads formerly("scratch_load_sbyte");
    scratch_load_u16 Scratch(V1 <- V1 S1) [18 10 18 18] loads formerly("scratch_load_ushort");
    scratch_load_i16 Scratch(V1 <- V1 S1) [19 11 19 19] loads formerly("scratch_load_sshort");
    scratch_load_b32 Scratch(V1 <- V1 S1) [20 12 20 20] loads formerly("scratch_load_dword");
    scratch_load_b64 Scratch(V2 <- V1 S1) [21 13 21 21] loads formerly("scratch_load_dwordx2");
    scratch_load_b96 Scratch(V3 <- V1 S1) [22 15 22 22] loads formerly("scratch_load_dwordx3");
    scratch_load_b128 Scratch(V4 <- V1 S1) [23 14 23 23] loads formerly("scratch_load_dwordx4");
    scratch_store_b8 Scratch(<- V1 V1 S1) [24 24 24 24] stores formerly("scratch_store_byte");
    scratch_store_b16 Scratch(<- V1 V1 S1) [26 26 25 25] stores formerly("scratch_store_short");
    scratch_store_b32 Scratch(<- V1 V1 S1) [28 28 26 26] stores formerly("scratch_store_dword");
    scratch_store_b64 Scratch(<- V1 V2 S1) [29 29 27 27] stores formerly("scratch_store_dwordx2");
    scratch_store_b96 Scratch(<- V1 V3 S1) [30 31 28 28] stores formerly("scratch_store_dwordx3");
    scratch_store_b128 Scratch(<- V1 V4 S1) [31 30 29 29] stores formerly("scratch_store_dwordx4");

    // Shared memory
    ds_load_u8 Ds(V1 <- V1) [58 58 58 58] loads formerly("ds_read_u8");
    ds_load_i8 Ds(V1 <- V1) [57 57 57 57] loads formerly("ds_read_i8");
    ds_load_u16 Ds(V1 <- V1) [60 60 60 60] loads formerly("ds_read_u16");
    ds_load_i16 Ds(V1 <- V1) [59 59 59 59] loads formerly("ds_read_i16");
    ds_load_b32 Ds(V1 <- V1) [54 54 54 54] loads formerly("ds_read_b32");
    ds_load_b64 Ds(V2 <- V1) [118 118 118 118] loads formerly("ds_read_b64");
    ds_load_b96 Ds(V3 <- V1) [254 254 254 254] loads formerly("ds_read_b96");
    ds_load_b128 Ds(V4 <- V1) [255 255 255 255] loads formerly("ds_read_b128");
    ds_store_b8 Ds(<- V1 V1) [30 30 30 30] stores formerly("ds_write_b8");
    ds_store_b16 Ds(<- V1 V1) [31 31 31 31] stores formerly("ds_write_b16");
    ds_store_b32 Ds(<- V1 V1) [13 13 13 13] stores formerly("ds_write_b32");
    ds_store_b64 Ds(<- V1 V2) [77 77 77 77] stores formerly("ds_write_b64");
    ds_store_b96 Ds(<- V1 V3) [222 222 222 222] stores formerly("ds_write_b96");
    ds_store_b128 Ds(<- V1 V4) [223 223 223 223] stores formerly("ds_write_b128");
    ds_load_2addr_b32 DsPair(V2 <- V1) [55 55 55 55] loads formerly("ds_read2_b32");
    ds_load_2addr_stride64_b32 DsPair(V2 <- V1) [56 56 56 56] loads formerly("ds_read2st64_b32");
    ds_store_2addr_b32 DsPair(<- V1 V1 V1) [14 14 14 14] stores formerly("ds_write2_b32");
    ds_store_2addr_stride64_b32 DsPair(<- V1 V1 V1) [15 15 15 15] stores formerly("ds_write2st64_b32");
    ds_add_u32 Ds(<- V1 V1) [0 0 0 0] loads stores;
    ds_add_rtn_u32 Ds(V1 <- V1 V1) [32 32 32 32] loads stores;
    ds_sub_u32 Ds(<- V1 V1) [1 1 1 1] loads stores;
    ds_sub_rtn_u32 Ds(V1 <- V1 V1) [33 33 33 33] loads stores;
    ds_min_i32 Ds(<- V1 V1) [5 5 5 5] loads stores;
    ds_min_rtn_i32 Ds(V1 <- V1 V1) [37 37 37 37] loads stores;
    ds_min_u32 Ds(<- V1 V1) [7 7 7 7] loads stores;
    ds_min_rtn_u32 Ds(V1 <- V1 V1) [39 39 39 39] loads stores;
    ds_max_i32 Ds(<- V1 V1) [6 6 6 6] loads stores;
    ds_max_rtn_i32 Ds(V1 <- V1 V1) [38 38 38 38] loads stores;
    ds_max_u32 Ds(<- V1 V1) [8 8 8 8] loads stores;
    ds_max_rtn_u32 Ds(V1 <- V1 V1) [40 40 40 40] loads stores;
    ds_and_b32 Ds(<- V1 V1) [9 9 9 9] loads stores;
    ds_and_rtn_b32 Ds(V1 <- V1 V1) [41 41 41 41] loads stores;
    ds_or_b32 Ds(<- V1 V1) [10 10 10 10] loads stores;
    ds_or_rtn_b32 Ds(V1 <- V1 V1) [42 42 42 42] loads stores;
    ds_xor_b32 Ds(<- V1 V1) [11 11 11 11] loads stores;
    ds_xor_rtn_b32 Ds(V1 <- V1 V1) [43 43 43 43] loads stores;
    ds_inc_u32 Ds(<- V1 V1) [3 3 3 3] loads stores;
    ds_inc_rtn_u32 Ds(V1 <- V1 V1) [35 35 35 35] loads stores;
    ds_dec_u32 Ds(<- V1 V1) [4 4 4 4] loads stores;
    ds_dec_rtn_u32 Ds(V1 <- V1 V1) [36 36 36 36] loads stores;
    ds_add_f32 Ds(<- V1 V1) [21 21 21 21] loads stores;
    ds_add_rtn_f32 Ds(V1 <- V1 V1) [53 85 121 121] loads stores;
    ds_storexchg_rtn_b32 Ds(V1 <- V1 V1) [45 45 45 45] loads stores formerly("ds_wrxchg_rtn_b32");
    ds_cmpstore_rtn_b32 Ds(V1 <- V1 V1 V1) [48 48 48 48] loads stores formerly("ds_cmpst_rtn_b32");
    ds_load_2addr_b64 DsPair(V4 <- V1) [119 119 119 119] loads formerly("ds_read2_b64");
    ds_load_2addr_stride64_b64 DsPair(V4 <- V1) [120 120 120 120] loads formerly("ds_read2st64_b64");
    ds_store_2addr_b64 DsPair(<- V1 V2 V2) [78 78 78 78] stores formerly("ds_write2_b64");
    ds_store_2addr_stride64_b64 DsPair(<- V1 V2 V2) [79 79 79 79] stores formerly("ds_write2st64_b64");
    ds_add_u64 Ds(<- V1 V2) [64 64 64 64] loads stores;
    ds_add_rtn_u64 Ds(V2 <- V1 V2) [96 96 96 96] loads stores;
    ds_sub_u64 Ds(<- V1 V2) [65 65 65 65] loads stores;
    ds_sub_rtn_u64 Ds(V2 <- V1 V2) [97 97 97 97] loads stores;
    ds_min_i64 Ds(<- V1 V2) [69 69 69 69] loads stores;
    ds_min_rtn_i64 Ds(V2 <- V1 V2) [101 101 101 101] loads stores;
    ds_min_u64 Ds(<- V1 V2) [71 71 71 71] loads stores;
    ds_min_rtn_u64 Ds(V2 <- V1 V2) [103 103 103 103] loads stores;
    ds_max_i64 Ds(<- V1 V2) [70 70 70 70] loads stores;
    ds_max_rtn_i64 Ds(V2 <- V1 V2) [102 102 102 102] loads stores;
    ds_max_u64 Ds(<- V1 V2) [72 72 72 72] loads stores;
    ds_max_rtn_u64 Ds(V2 <- V1 V2) [104 104 104 104] loads stores;
    ds_and_b64 Ds(<- V1 V2) [73 73 73 73] loads stores;
    ds_and_rtn_b64 Ds(V2 <- V1 V2) [105 105 105 105] loads stores;
    ds_or_b64 Ds(<- V1 V2) [74 74 74 74] loads stores;
    ds_or_rtn_b64 Ds(V2 <- V1 V2) [106 106 106 106] loads stores;
    ds_xor_b64 Ds(<- V1 V2) [75 75 75 75] loads stores;
    ds_xor_rtn_b64 Ds(V2 <- V1 V2) [107 107 107 107] loads stores;
    ds_inc_u64 Ds(<- V1 V2) [67 67 67 67] loads stores;
    ds_inc_rtn_u64 Ds(V2 <- V1 V2) [99 99 99 99] loads stores;
    ds_dec_u64 Ds(<- V1 V2) [68 68 68 68] loads stores;
    ds_dec_rtn_u64 Ds(V2 <- V1 V2) [100 100 100 100] loads stores;
    ds_add_f64 Ds(<- V1 V2) [92 _ _ _] loads stores needs(Cdna2Doubles);
    ds_add_rtn_f64 Ds(V2 <- V1 V2) [124 _ _ _] loads stores needs(Cdna2Doubles);
    ds_storexchg_rtn_b64 Ds(V2 <- V1 V2) [109 109 109 109] loads stores formerly("ds_wrxchg_rtn_b64");
    ds_cmpstore_rtn_b64 Ds(V2 <- V1 V2 V2) [112 112 112 112] loads stores formerly("ds_cmpst_rtn_b64");
    ds_bpermute_b32 Ds(V1 <- V1 V1) [63 179 179 179];
    ds_swizzle_b32 Ds(V1 <- V1) [61 53 53 53];

    // Caches
    buffer_gl0_inv Buffer(<-) [_ 113 43 _];
    buffer_gl1_inv Buffer(<-) [_ 114 44 _];
    buffer_wbinvl1_vol Buffer(<-) [63 _ _ _] needs(InvalidateL1);
    buffer_invl2 Buffer(<-) [41 _ _ _] needs(InvalidateL2);
    buffer_inv Buffer(<-) [41 _ _ _] needs(ScopeBits);
    buffer_wbl2 Buffer(<-) [40 _ _ _] needs(WriteBackL2);
    global_inv Global(<-) [_ _ _ 43];
    global_wb Global(<-) [_ _ _ 44];
    global_prefetch_b8 Global(<- Address S2) [_ _ _ 93] needs(Cdna5Instructions);
}
