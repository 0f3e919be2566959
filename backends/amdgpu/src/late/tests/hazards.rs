use super::*;
use crate::cpu::Cpu::*;

#[track_caller]
fn cures(cpu: Cpu, text: &str) {
    check(cpu, text, |code| crate::late::hazards::run(code, cpu));
}

const WAIT_FOR_VGPR: &str = "+ s_waitcnt_depctr depctr_va_vdst(0)";

#[test]
fn transcendental_use_lapses_after_five_valus() {
    let filler = |count| "v_mov_b32 v9 0;".repeat(count);
    cures(
        Gfx1100,
        &format!("v_rcp_f32 v0 v1; {} {WAIT_FOR_VGPR}; v_mov_b32 v2 v0; v_mov_b32 v3 v0", filler(5)),
    );
    cures(Gfx1100, &format!("v_rcp_f32 v0 v1; {} v_mov_b32 v2 v0", filler(6)));
    cures(Gfx1150, "v_rcp_f32 v0 v1; v_mov_b32 v2 v0");
}

#[test]
fn transcendental_use_lapses_after_two_more_or_an_access() {
    cures(Gfx1100, &format!("v_rcp_f32 v0 v1; v_rcp_f32 v3 v1; {WAIT_FOR_VGPR}; v_fmac_f32 v0 v1 v1"));
    cures(Gfx1100, "v_rcp_f32 v0 v1; v_rcp_f32 v3 v1; v_rcp_f32 v4 v1; v_mov_b32 v2 v0");
    cures(Gfx1100, "v_rcp_f32 v0 v1; ds_store_b32 v8 v9; v_mov_b32 v2 v0");
}

#[test]
fn transcendental_use_crosses_branches_loops_and_calls() {
    let skipped = "v_mov_b32 v9 0;".repeat(6);
    cures(
        Gfx1100,
        &format!("v_rcp_f32 v0 v1; s_cbranch_scc0 L0; {skipped} L0:; {WAIT_FOR_VGPR}; v_mov_b32 v2 v0"),
    );
    cures(Gfx1100, &format!("L0:; {WAIT_FOR_VGPR}; v_mov_b32 v2 v0; v_rcp_f32 v0 v1; s_cbranch_scc0 L0"));
    cures(Gfx1100, &format!("function; v_rcp_f32 v0 v1; {WAIT_FOR_VGPR}; s_setpc_b64 s30"));
}

#[test]
fn permute_after_compare_needs_a_real_valu() {
    let permute = "v_permlanex16_b32 v0 v1 s0 s1";
    for cpu in [Gfx1100, Gfx1151, Gfx1201, Gfx1250] {
        cures(
            cpu,
            &format!(
                "v_cmpx_eq_u32 v2 v3; v_nop; s_cbranch_execz L0; L0:; + v_mov_b32_e32 v1, v1; {permute}"
            ),
        );
        cures(cpu, &format!("v_cmpx_eq_u32 v2 v3; v_mov_b32 v4 0; {permute}"));
    }
    cures(Gfx1030, &format!("v_cmpx_eq_u32 v2 v3; {permute}"));
}

#[test]
fn denormal_mode_after_a_float_atomic_lapses_after_three_wait_states() {
    let atomic = "global_atomic_add_f32 off v0 v1 s0";
    cures(Gfx1030, &format!("{atomic}; s_mov_b32 s2 0; + s_nop 0x1; s_denorm_mode 0"));
    cures(Gfx1030, &format!("{atomic}; s_mov_b32 s2 0; s_mov_b32 s2 0; s_mov_b32 s2 0; s_denorm_mode 0"));
    cures(Gfx1030, "global_atomic_add_u32 off v0 v1 s0; s_denorm_mode 0");
}

#[test]
fn an_sgpr_pair_that_a_valu_has_read_needs_waits_from_then_on() {
    let rewrite = "s_mov_b32 s1 0; + s_wait_alu depctr_sa_sdst(0); s_mov_b32 s4 s1; s_mov_b32 s5 s1";
    cures(Gfx1200, &format!("v_mov_b32 v0 s0; {rewrite}"));
    let first_read = "+ s_wait_alu depctr_sa_sdst(0); s_mov_b32 s4 s30";
    cures(Gfx1200, &format!("function; {first_read}; {rewrite}"));
    cures(Gfx1200, "function; + s_wait_alu depctr_sa_sdst(0); v_mov_b32 v0 s30");
    cures(Gfx1200, &format!("s_swappc_b64 s30 s8; {first_read}; {rewrite}"));
    cures(Gfx1200, &format!("L0:; {rewrite}; v_mov_b32 v0 s0; s_cbranch_scc0 L0"));
    cures(Gfx1200, "v_mov_b32 v0 s2; s_mov_b32 s1 0; s_mov_b32 s4 s1");
    cures(Gfx1200, "v_mov_b32 v0 s0; s_mov_b32 s1 0; s_load_b32 s8 s6 off; s_mov_b32 s4 s1");
    cures(Gfx1250, "v_mov_b32 v0 s0; s_mov_b32 s1 0; s_mov_b32 s4 s1");
}

#[test]
fn a_mask_that_a_valu_rewrites_holds_up_vector_readers_only() {
    for (mask, field) in [("vcc", "va_vcc"), ("s0", "va_sdst")] {
        let (select, compare) =
            (format!("v_cndmask_b32 v0 v1 v2 {mask}"), format!("v_cmp_eq_u32 {mask} v1 v2"));
        cures(Gfx1200, &format!("{compare}; {select}; {compare}; + s_wait_alu depctr_{field}(0); {select}"));
        cures(Gfx1200, &format!("{select}; {compare}; s_mov_b32 s8 {mask}; {select}"));
        cures(Gfx1200, &format!("{select}; {compare}; + s_wait_alu depctr_{field}(0); s_swappc_b64 s30 s8"));
    }
}

#[test]
fn transcendental_overlap_concerns_the_next_valu_alone() {
    cures(Gfx1250, "v_rcp_f32 v0 v1; s_mov_b32 s0 0; + v_nop; v_mov_b32 v2 v0");
    cures(Gfx1250, "L0:; + v_nop; v_mov_b32 v1 0; v_rcp_f32 v0 v1; s_cbranch_scc0 L0");
    cures(Gfx1250, "v_rcp_f32 v0 v1; v_mov_b32 v2 v1; v_mov_b32 v1 v0");
    cures(Gfx1250, "v_rcp_f32 v0 v1; v_rcp_f32 v2 v0");
}

#[test]
fn a_write_of_mode_follows_two_nops_on_cdna5() {
    cures(Gfx1250, "+ v_nop; + v_nop; s_setreg_imm32_b32 6145 0; s_setreg_imm32_b32 2 0");
    cures(Gfx1200, "s_setreg_imm32_b32 6145 0");
}

#[test]
fn the_base_of_scratch_is_not_read_behind_a_write_of_s102() {
    let wait = "+ s_wait_alu depctr_sa_sdst(0) depctr_va_sdst(0)";
    cures(Gfx1250, &format!("s_mov_b32 s102 0; {wait}; s_mov_b32 s0 scratch; s_mov_b32 s1 scratch"));
    cures(Gfx1250, "s_mov_b32 s101 0; s_mov_b32 s0 scratch");
}

#[test]
fn a_long_branch_brings_its_own_cures() {
    let far = |cpu, jump: &str| {
        let text = format!(
            "L0:; {} - s_cbranch_vccz L0; + s_cbranch_vccnz L; {jump}; + label L",
            "v_nop;".repeat(20)
        );
        check(cpu, &text, |code| {
            let layout = crate::late::assemble::run(code, cpu);
            assert!(!crate::late::long_branches::run(code, &layout, cpu, 21));
            assert!(crate::late::long_branches::run(code, &layout, cpu, 20));
        });
    };
    far(
        Gfx1100,
        "+ s_getpc_b64 s[104:105]; + s_add_u32 s104, s104, L; + s_addc_u32 s105, s105, L; + s_setpc_b64 s[104:105]",
    );
    let steps = [
        "s_getpc_b64 s[104:105]",
        "s_sext_i32_i16 s105, s105",
        "s_add_co_u32 s104, s104, L",
        "s_add_co_ci_u32 s105, s105, L",
        "s_setpc_b64 s[104:105]",
    ];
    let wait = "; + s_wait_alu depctr_sa_sdst(0) depctr_va_vcc(0) depctr_va_sdst(0); + ";
    far(Gfx1200, &format!("+ {}", steps.join(wait)));
}

#[track_caller]
fn cures_after_waits(target: impl Into<crate::TargetId>, text: &str) {
    let target = target.into();
    check(target.cpu, text, |code| crate::late::hazards::run_after_waits(code, target));
}

#[test]
fn wait_states_are_made_up_with_nops() {
    let cures = |cpu: Cpu, text| cures_after_waits(cpu, text);
    cures(Gfx908, "v_readfirstlane_b32 s0 v0; s_mov_b32 s4 0; + s_nop 0x3; global_load_b32 v1 v0 s0");
    cures(Gfx908, "v_readfirstlane_b32 s0 v0; + s_nop 0x3; v_readlane_b32 s1 v0 s0");
    cures(Gfx908, "v_cmp_eq_u32 vcc v0 v1; + s_nop 0x3; v_div_fmas_f32 v0 v1 v2 v3");
    cures(Gfx908, "v_cmp_eq_u32 vcc v0 v1; v_cndmask_b32 v0 v1 v2 vcc");
    cures(Gfx908, "global_store_b128 v0 v4 s0; + s_nop 0x0; v_mov_b32 v7 0");
    cures(Gfx942, "global_store_b128 v0 v4 s0; + s_nop 0x1; v_mov_b32 v7 0");
    cures(Gfx942, "global_store_b64 v0 v4 s0; v_mov_b32 v5 0");
    cures(Gfx942, "global_store_b128 v0 v4 s0; v_mov_b32 v8 v7");
    cures(Gfx908, "s_setreg_imm32_b32 1 0; + s_nop 0x1; s_setreg_imm32_b32 1 1");
    cures(Gfx90a, "v_dot4_u32_u8 v0 v1 v2 v3; v_dot4_u32_u8 v0 v1 v2 v0; + s_nop 0x2; v_mov_b32 v1 v0");
    cures(Gfx908, "v_dot4_u32_u8 v0 v1 v2 v3; v_mov_b32 v1 v0");
    cures(Gfx942, "v_rcp_f32 v0 v1; + s_nop 0x0; v_mov_b32 v1 v0; + s_nop 0x0; v_readfirstlane_b32 s0 v1");
    cures(Gfx90a, "v_rcp_f32 v0 v1; v_mov_b32 v1 v0; v_readfirstlane_b32 s0 v1");
}

#[test]
fn wait_states_cover_both_words_of_a_mask_and_every_path() {
    let cures = |cpu: Cpu, text| cures_after_waits(cpu, text);
    cures(Gfx942, "v_cmp_eq_u32 s2 v0 v1; + s_nop 0x1; v_mov_b32 v0 s3");
    cures(Gfx942, "L0:; + s_nop 0x0; v_mov_b32 v0 s2; v_cmp_eq_u32 s2 v0 v1; s_cbranch_scc0 L0");
    cures(Gfx942, "function; v_readfirstlane_b32 s2 v0; + s_nop 0x3; s_setpc_b64 s0");
}

#[test]
fn a_run_that_may_be_replayed_keeps_its_sources() {
    let run = |cure| {
        format!("global_load_b32 v1 v0 s0; global_load_b32 v2 v0 s0; {cure}; global_load_b32 v0 v3 s0")
    };
    cures_after_waits(Gfx90a, &run("+ s_nop 0x0"));
    cures_after_waits(crate::TargetId::from(Gfx90a).with("xnack-").unwrap(), &run(""));
    cures_after_waits(Gfx1030, &run(""));
}

#[test]
fn rdna1_lets_writes_overtake_reads() {
    let cures = |cpu: Cpu, text| cures_after_waits(cpu, text);
    cures(Gfx1010, "global_load_b32 v1 v0 s0; + s_waitcnt_depctr depctr_vm_vsrc(0); s_mov_b32 exec 0");
    cures(Gfx1010, "buffer_gl0_inv; + s_waitcnt_depctr depctr_vm_vsrc(0); s_mov_b32 exec 0");
    cures(Gfx1010, "global_load_b32 v1 v0 s0; v_mov_b32 v2 0; s_mov_b32 s0 0");
    cures(Gfx1010, "s_load_b32 s4 s0 off; + s_mov_b32 null, 0; v_readfirstlane_b32 s1 v0");
    cures(
        Gfx1010,
        "ds_load_b32 v1 v0; s_cbranch_scc0 L0; L0:; + s_waitcnt_vscnt null, 0x0; global_load_b32 v2 v0 s0",
    );
    cures(Gfx1010, "ds_load_b32 v1 v0; global_load_b32 v2 v0 s0");
}

#[test]
fn a_hazard_in_a_deep_nest_is_cured_outside_it() {
    for (cpu, trigger, victim, cure) in [
        (Gfx1010, "global_load_b32 v1 v0 s0", "s_mov_b32 s0 0", "s_waitcnt_depctr depctr_vm_vsrc(0)"),
        (Gfx1100, "v_rcp_f32 v0 v1", "v_mov_b32 v2 v0", "s_waitcnt_depctr depctr_va_vdst(0)"),
    ] {
        let mut code = deep_nest(trigger, victim);
        crate::late::hazards::run(&mut code, cpu);
        crate::late::hazards::run_after_waits(&mut code, cpu.into());
        assert_eq!(print(&code, cpu).iter().nth_back(1).unwrap(), cure);
    }
}

#[test]
fn rdna1_never_branches_by_0x3f() {
    for (cpu, offset) in [(Gfx1010, 0x40), (Gfx1030, 0x3f)] {
        let mut code = parse(&format!("s_cbranch_scc0 L0; {} L0:; s_endpgm", "v_mov_b32 v0 0;".repeat(0x3f)));
        assert_eq!(crate::late::lay_out(&mut code, cpu).words[0] & 0xffff, offset);
    }
}
