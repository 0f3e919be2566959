//! Each check, at its trigger and where it lapses.

use gfx_sim::{Error, FaultKind, Hazard};

use crate::assembly::Kernel;

fn fault(kernel: Kernel) -> Option<FaultKind> {
    match kernel.run(64, 64) {
        Ok(_) => None,
        Err(Error::Fault(fault)) => Some(fault.kind),
        Err(error) => panic!("{}: {error}", kernel.body),
    }
}

/// In `body`, `<wrong|right>` gives the text that must draw the complaint and the text that must not.
#[track_caller]
fn check(processor: &str, kind: impl Into<FaultKind>, body: &str) {
    let [before, wrong, right, after] = body.split(['<', '|', '>']).collect::<Vec<_>>()[..] else {
        panic!("{body}")
    };
    for (middle, expected) in [(wrong, Some(kind.into())), (right, None)] {
        let body = format!("{before}{middle}{after}");
        assert_eq!(fault(Kernel::new(processor, &body)), expected, "{body}");
    }
}

#[test]
fn group_ids_along_y_have_16_bits_from_rdna4_on() {
    let edit = (".end_amdhsa_kernel", ".amdhsa_system_sgpr_workgroup_id_y 1; .end_amdhsa_kernel");
    let object =
        gfx_sim::CodeObject::load(&Kernel { edit, ..Kernel::new("gfx1201", "") }.assemble()).unwrap();
    let launch = gfx_sim::Launch::new("test", &[1, 65537], &[1, 1]);
    let error = object.run(&launch, &mut [gfx_sim::Argument::Buffer(Vec::new())]).unwrap_err();
    assert!(error.to_string().contains("only 16 bits"), "{error}");
}

#[test]
fn pending_loads() {
    let pending = |processor, body| check(processor, FaultKind::PendingLoad, body);
    pending(
        "gfx1100",
        "global_load_b32 v2, v1, s[2:3]; global_load_b32 v3, v1, s[2:3]; s_waitcnt vmcnt(1); v_mov_b32 v4, <v3|v2>",
    );
    pending("gfx1100", "ds_load_b32 v2, v1; s_mov_b32 exec_lo, 0; <|s_waitcnt lgkmcnt(0)>; v_mov_b32 v2, 0");
    pending(
        "gfx1100",
        "s_load_b32 s4, s[2:3]; s_load_b32 s5, s[2:3]; s_waitcnt lgkmcnt(<1|0>); s_mov_b32 s6, s4",
    );
    pending(
        "gfx1100",
        "ds_load_b32 v2, v1; <s_load_b32 s4, s[2:3]|ds_load_b32 v3, v1>; s_waitcnt lgkmcnt(1); v_mov_b32 v4, v2",
    );
    pending(
        "gfx1100",
        "v_mov_b32 v2, s2; v_mov_b32 v3, s3; flat_load_b32 v4, v[2:3]; s_waitcnt vmcnt(0) <|lgkmcnt(0)>; v_mov_b32 v5, v4",
    );
    pending("gfx1100", "<ds_load_b32 v2, v1|global_load_b32 v2, v1, s[2:3]>; global_load_b32 v2, v1, s[2:3]");
    pending("gfx1201", "global_load_b32 v2, v1, s[2:3]; <|s_wait_loadcnt 0>; global_load_b32 v2, v1, s[2:3]");
}

#[test]
fn register_counts() {
    check("gfx1100", FaultKind::RegisterCount, "v_lshlrev_b64 <v[15:16]|v[14:15]>, 1, v[0:1]");
    check("gfx1100", FaultKind::RegisterCount, "s_mov_b32 <s24|s23>, 0");
    check("gfx1100", FaultKind::RegisterCount, "s_mov_b32 m0, <8|7>; v_movrels_b32 v2, v8");
    check("gfx1100", FaultKind::RegisterCount, "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS); <v_mov_b32 v2, 0|>");
}

#[test]
fn values_that_were_never_written() {
    let undefined = |body| check("gfx1100", FaultKind::Undefined, body);
    undefined("v_and_b32 v2, 0xfc, <v9|v1>; global_load_b32 v3, v2, s[2:3]");
    undefined("s_cmp_eq_u32 <s9|s2>, 5; s_cbranch_scc1 0");
    undefined("v_cmp_eq_u32 vcc_lo, 5, <v9|v1>; s_and_saveexec_b32 s4, vcc_lo");
    undefined("v_mov_b16 v2.l, v1.l; v_and_b32 v2, <0xfc00fc|0xffff>, v2; ds_load_b32 v3, v2");
    undefined(
        "s_and_not1_b32 s4, s9, <0xffff|exec_lo>; s_or_b32 exec_lo, exec_lo, s4; s_mov_b32 exec_lo, s4",
    );
    undefined(
        "scratch_store_b32 off, <v9|v1>, off; scratch_load_b32 v2, off, off; s_waitcnt vmcnt(0); ds_load_b32 v3, v2",
    );
    undefined("ds_store_b32 v1, <v9|v1>; ds_load_b32 v2, v1; s_waitcnt lgkmcnt(0); ds_load_b32 v3, v2");
    undefined("v_mov_b32 v2, <v8|v9>; v_cmpx_eq_u32 v2, v9");
    undefined(
        "s_mov_b32 exec_lo, 1; v_mov_b32 v2, 0; v_readlane_b32 s4, v2, <1|0>; s_load_b32 s5, s[2:3], s4",
    );
}

#[test]
fn bounds_and_alignment() {
    let outside = |body| check("gfx1100", FaultKind::OutOfBounds, body);
    outside("global_load_b32 v2, v1, s[2:3] offset:<1|0>");
    outside("global_load_u8 v2, v1, s[2:3] offset:<-1|0>");
    outside("ds_store_b32 v1, v0 offset:<4|0>");
    outside("scratch_store_b32 off, v0, off offset:<13|12>");
    outside("v_mov_b32 v2, 0; global_store_b32 v2, v0, <s[0:1]|s[2:3]>");
    outside(
        "v_add_co_u32 v2, vcc_lo, s2, 256; <v_mov_b32 v3, s3|v_add_co_ci_u32 v3, null, s3, 0, vcc_lo>; global_load_b32 v4, v[2:3], off offset:-4",
    );
    outside("s_branch <1|2>; s_mov_b32 s4, 0x12345");
    check("gfx1100", FaultKind::Misaligned, "v_mov_b32 v2, <4|8>; ds_add_u64 v2, v[0:1]");
    check("gfx1100", FaultKind::Misaligned, "s_mov_b32 s4, <2|4>; s_load_b32 s5, s[2:3], s4");
}

#[test]
fn instructions_that_cannot_run() {
    let unknown = |body| check("gfx1100", FaultKind::UnknownInstruction, body);
    unknown("<|s_branch 2>; v_cubeid_f32 v2, v0, v0, v0");
    unknown("v_add_f32_e64 v2, v0, v0 <mul:2|clamp>");
    // The assembler refuses these: `v_add3_u32 v2, s0, s1, s2`, and a dual move from `v0` and `v4`.
    unknown(".long 0xd6550002, <0x00080200|0x00040200>");
    unknown(".long 0xca100100, <0x02020104|0x02020101>");
    check("gfx1100", FaultKind::Trap, "<s_trap 2|>");
}

#[test]
fn hangs() {
    check("gfx1100", FaultKind::NoProgress, "s_branch <-1|0>");
    check("gfx1201", FaultKind::NoProgress, "<|s_barrier_signal -1>; s_barrier_wait -1");
}

#[test]
fn memory_shared_across_a_barrier() {
    let exchange = |store, before, after, load| {
        format!("{store}; {before}; s_barrier; {after}; v_xor_b32 v2, 128, v1; {load}")
    };
    let (store, load) = ("global_store_b32 v1, v0, s[2:3]", "global_load_b32 v3, v2, s[2:3]");
    let undrained = |body: String| check("gfx1100", Hazard::UndrainedAtBarrier, &body);
    undrained(exchange(
        "ds_store_b32 v1, v0",
        "<|s_waitcnt lgkmcnt(0)>",
        "s_waitcnt lgkmcnt(0)",
        "ds_load_b32 v3, v2",
    ));
    undrained(exchange(store, "<s_waitcnt vmcnt(0)|s_waitcnt_vscnt null, 0>", "buffer_gl0_inv", load));
    let stale = |after, load| {
        check("gfx1100", Hazard::StaleCache, &exchange(store, "s_waitcnt_vscnt null, 0", after, load))
    };
    stale("<buffer_gl1_inv|buffer_gl0_inv>", load);
    stale("", "global_load_b32 v3, v2, s[2:3] <|glc>");
}

#[test]
fn another_work_group_sees_old_bytes_until_it_invalidates() {
    let seen = |acquire: &str| {
        let body = format!(
            "v_mov_b32 v2, 7; s_cmp_eq_u32 s15, 0; s_cbranch_scc0 poll
            global_store_b32 v1, v2, s[2:3]; s_waitcnt_vscnt null, 0; global_store_b32 v1, v2, s[2:3] offset:4; s_endpgm
            poll: global_load_b32 v3, v1, s[2:3] offset:4 glc; s_waitcnt vmcnt(0); v_cmp_eq_u32 vcc_lo, 7, v3; s_cbranch_vccz poll
            {acquire}; global_load_b32 v3, v1, s[2:3]; s_waitcnt vmcnt(0); global_store_b32 v1, v3, s[2:3] offset:8"
        );
        Kernel::new("gfx1100", &body).run(2, 1).unwrap()[2]
    };
    assert_eq!(seen("buffer_gl0_inv"), 0);
    assert_eq!(seen("buffer_gl1_inv; buffer_gl0_inv"), 7);
}

#[test]
fn the_frame_around_the_code() {
    let edited = |processor, edit| fault(Kernel { edit, ..Kernel::new(processor, "") });
    assert_eq!(edited("gfx1100", (".fill 96", ".fill 95")), Some(Hazard::CodePadding.into()));
    assert_eq!(edited("gfx1030", (".fill 96", ".fill 48")), None);
    assert_eq!(edited("gfx1100", ("sgpr_count 15", "sgpr_count 14")), Some(Hazard::UserSgprCount.into()));
    assert_eq!(edited("gfx1101", ("sgpr_count 15", "sgpr_count 14")), None);
    assert_eq!(edited("gfx1250", ("25, 1), 1", "25, 1), 0")), Some(Hazard::ReplayMode.into()));
    assert_eq!(edited("gfx1250", ("v0, s[0:1]", "v0, s[8:9]")), Some(FaultKind::Undefined));
    assert_eq!(edited("gfx1250", ("v_nop;", "v_mov_b32 v2, 0;")), Some(Hazard::EntryPrologue.into()));
    let disagreeing = Kernel { edit: ("fixed_size: 256", "fixed_size: 128"), ..Kernel::new("gfx1100", "") };
    assert!(matches!(disagreeing.run(1, 1), Err(Error::Object(message)) if message.contains("LDS size")));
}

#[test]
fn address_hazards() {
    let below_shared = "s_mov_b64 s[4:5], src_shared_base; s_sub_u32 s4, s4, <4|0>; s_subb_u32 s5, s5, 0";
    let load = "v_mov_b32 v2, s4; v_mov_b32 v3, s5; flat_load_b32 v4, v[2:3] offset:8";
    check("gfx1100", Hazard::FlatOffset, &format!("{below_shared}; {load}"));
    check(
        "gfx1100",
        Hazard::ScratchOffset,
        "s_mov_b32 s4, <2|1>; v_mov_b32 v2, 2; scratch_load_u8 v3, v2, s4",
    );
    check("gfx1100", Hazard::ScalarOffset, "s_mov_b32 s4, <4|8>; s_load_b32 s5, s[2:3], s4 offset:-8");
    let negative = Kernel::new("gfx1030", "v_mov_b32 v2, 8; scratch_load_ubyte v3, v2, off offset:-3");
    assert_eq!(fault(negative), Some(Hazard::ScratchOffset.into()));
    let unset = Kernel::new("gfx1030", "v_mov_b32 v2, 8; scratch_load_ubyte v3, v2, off offset:-4");
    assert_eq!(fault(unset), Some(Hazard::ScratchSetup.into()));
}

#[test]
fn rdna2_hazards() {
    check(
        "gfx1030",
        Hazard::DenormModeAfterAtomic,
        "global_atomic_fmax v1, v0, s[2:3]; s_nop <1|2>; s_denorm_mode 15",
    );
}

#[test]
fn rdna3_hazards() {
    let transcendental = |between| {
        check("gfx1100", Hazard::TranscendentalUse, &format!("v_rcp_f32 v2, v0; {between}; v_mov_b32 v3, v2"))
    };
    transcendental(".rept <5|6>; v_mov_b32 v4, 0; .endr");
    transcendental(".rept <1|2>; v_rcp_f32 v4, v0; .endr");
    transcendental("s_waitcnt_depctr depctr_va_vdst(<1|0>)");
    assert_eq!(fault(Kernel::new("gfx1151", "v_rcp_f32 v2, v0; v_mov_b32 v3, v2")), None);
    check("gfx1100", Hazard::MultiplyAddOverlap, "v_mad_u64_u32 <v[1:2]|v[2:3]>, null, v0, v1, 0");
    check(
        "gfx1100",
        Hazard::PermlaneAfterCmpx,
        "v_cmpx_eq_u32 v0, v0; <v_nop|v_mov_b32 v0, v0>; v_permlane16_b32 v2, v0, 0, 0",
    );
    check("gfx1100", Hazard::DualIssueParity, "v_dual_mov_b32 v4, v0 :: v_dual_mov_b32 v5, <v2|v1>");
    let deallocation =
        "scratch_store_b32 off, v0, off; <|s_waitcnt_vscnt null, 0>; s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)";
    check("gfx1100", Hazard::EarlyDeallocation, deallocation);
}

#[test]
fn rdna4_hazards() {
    let rewrite = |body| check("gfx1201", Hazard::SgprRewrite, body);
    rewrite("v_mov_b32 v2, <s5|s6>; s_mov_b32 s4, 1; s_mov_b32 s8, s4");
    rewrite("v_mov_b32 v2, s4; s_mov_b32 s4, 1; s_wait_alu depctr_<va|sa>_sdst(0); v_mov_b32 v2, s4");
    rewrite(
        "v_mov_b32 v2, s4; v_readfirstlane_b32 s4, v0; s_wait_alu depctr_<sa|va>_sdst(0); v_mov_b32 v2, s4",
    );
    rewrite(
        "v_mov_b32 v2, vcc_lo; v_cmp_eq_u32 vcc_lo, 0, v0; s_wait_alu depctr_va_<sdst|vcc>(0); v_cndmask_b32 v2, v0, v1",
    );
    let store = "global_load_b32 v2, v1, s[2:3]; <|s_wait_loadcnt 0>; global_store_b32 v1, v0, s[2:3] scope:SCOPE_SYS";
    check("gfx1201", Hazard::SystemStore, store);
}

#[test]
fn cdna5_hazards() {
    let in_flight = |body| check("gfx1250", Hazard::SourceInFlight, body);
    in_flight(
        "global_store_b32 v1, v0, s[2:3]; global_load_b32 v2, v1, s[2:3]; s_wait_xcnt 1; v_mov_b32 <v1|v0>, 0",
    );
    in_flight("global_load_b32 v2, v1, s[2:3]; <|s_wait_loadcnt 0>; s_mov_b32 exec_lo, 1");
    in_flight("s_load_b32 s4, s[2:3]; s_load_b32 s5, s[0:1]; s_wait_xcnt <1|0>; s_mov_b32 s2, 0");
    check("gfx1250", Hazard::TranscendentalUse, "v_rcp_f32 v2, v0; <|v_nop>; v_mov_b32 v0, 0");
    check(
        "gfx1250",
        Hazard::CacheOrder,
        "global_store_b32 v1, v0, s[2:3]; <|s_wait_storecnt 0>; global_wb scope:SCOPE_DEV",
    );
    check(
        "gfx1250",
        Hazard::CacheOrder,
        "global_inv scope:SCOPE_DEV; <|s_wait_loadcnt 0>; global_load_b32 v2, v1, s[2:3]",
    );
    check(
        "gfx1250",
        Hazard::ModeWrite,
        "v_nop; <|v_nop>; s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 0, 2), 1",
    );
}

#[test]
fn gfx9_wait_states() {
    let waits = |processor, body| check(processor, Hazard::WaitStates, body);
    waits(
        "gfx908",
        "v_mov_b32 v2, s2; v_readfirstlane_b32 s2, v2; s_nop <3|4>; global_load_dword v2, v1, s[2:3]",
    );
    waits("gfx908", "v_readfirstlane_b32 s4, v0; s_nop <2|3>; v_readlane_b32 s5, v0, s4");
    waits("gfx908", "v_cmp_eq_u32 vcc, 0, v0; s_nop <2|3>; v_div_fmas_f32 v2, v0, v0, v0");
    waits("gfx908", "v_mov_b32 v2, v0; s_nop <0|1>; v_mov_b32 v3, v2 row_mirror");
    waits(
        "gfx908",
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1; s_nop <0|1>; s_getreg_b32 s4, hwreg(HW_REG_MODE)",
    );
    waits("gfx908", "v_mov_b32 v2, 0; global_store_dwordx3 v2, v[4:6], s[2:3]; v_mov_b32 <v6|v7>, 0");
    waits("gfx942", "v_mov_b32 v2, 0; global_store_dwordx3 v2, v[4:6], s[2:3]; s_nop <0|1>; v_mov_b32 v6, 0");
    waits("gfx90a", "v_dot4_u32_u8 v2, v0, v0, v0; s_nop <1|2>; v_mov_b32 v3, v2");
    waits("gfx90a", "v_dot4_u32_u8 v2, v0, v0, v0; v_dot4_u32_u8 v3, v0, <v2, v0|v0, v2>");
    waits("gfx942", "v_cmp_eq_u32 vcc, 0, v0; s_nop <0|1>; v_cndmask_b32 v2, v0, v1, vcc");
    waits("gfx942", "<|s_nop 0>; v_readfirstlane_b32 s4, v1");
    waits("gfx942", "v_rcp_f32 v2, v0; <v_mov_b32|v_sqrt_f32> v3, v2");
    waits("gfx942", "v_fma_f16 v2, v0, v0, v0 op_sel:[0,0,0,<1|0>]; v_mov_b32 v3, v2");
}

#[test]
fn gfx9_errata() {
    let load = "global_load_dword v2, v1, s[2:3]; <|s_nop 0>; global_load_dword v1, v1, s[2:3]";
    check("gfx942", Hazard::ReplayedClause, load);
    check(
        "gfx908",
        Hazard::BarrierInFlight,
        "global_store_dword v1, v0, s[2:3]; <|s_waitcnt vmcnt(0)>; s_barrier",
    );
    let shift = "v_mov_b32 v15, 1; v_mov_b32 v7, 1; v_lshlrev_b64 v[2:3], <v15|v7>, v[0:1]";
    check("gfx90a", Hazard::ShiftCountInLastVgpr, shift);
    check("gfx942", Hazard::ScratchOffset, "s_mov_b32 s4, 8; scratch_store_dword off, v0, s4 offset:<-4|4>");
    check("gfx942", FaultKind::RegisterCount, "s_mov_b32 <s18|s17>, 0");
    let behind_store = "global_store_dword v1, v0, s[2:3]; global_load_dword v2, v1, s[2:3]; s_nop 0
        global_store_dword v1, v0, s[2:3]; s_waitcnt vmcnt(<2|1>); v_mov_b32 v3, v2";
    check("gfx942", FaultKind::PendingLoad, behind_store);
}

#[test]
fn rdna1_errata() {
    let rdna1 = |hazard: Hazard, body| check("gfx1010", hazard, body);
    rdna1(Hazard::BranchOffset, ".long <0xbf82003f|0xbf820040>; .fill 64, 4, 0xbf800000");
    rdna1(Hazard::ScalarWriteAfterAccess, "global_load_dword v2, v1, s[2:3]; <|v_nop>; s_mov_b32 s2, 0");
    rdna1(
        Hazard::VectorWriteAfterScalarLoad,
        "s_load_dword s4, s[2:3]; <|s_mov_b32 null, 0>; v_readfirstlane_b32 s2, v0",
    );
    rdna1(
        Hazard::ExecReadBeforeCmpx,
        "s_mov_b32 s4, exec_lo; <|s_waitcnt_depctr 0xfffe>; v_cmpx_eq_u32 0, v0",
    );
    rdna1(
        Hazard::BranchBetweenLdsAndMemory,
        "ds_read_b32 v2, v1; s_branch next; next:; <|s_waitcnt_vscnt null, 0>; global_load_dword v3, v1, s[2:3]",
    );
    rdna1(Hazard::MisalignedLds, "v_mov_b32 v2, <4|8>; ds_read_b64 v[4:5], v2");
    rdna1(
        Hazard::FlatOffset,
        "v_mov_b32 v2, s2; v_mov_b32 v3, s3; .long <0xdc300004|0xdc300000>, 0x047d0002",
    );
}
