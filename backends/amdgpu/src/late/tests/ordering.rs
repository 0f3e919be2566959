use super::*;
use crate::cpu::Cpu::*;

/// Leaves a load, a store and a store to shared memory in flight.
const BUSY: &str = "global_load_b32 v4 v0 s0; global_store_b32 v0 v1 s0; ds_store_b32 v0 v1";
const DRAIN: &str = "+ s_waitcnt vmcnt(0) lgkmcnt(0); + s_waitcnt_vscnt null, 0x0";
const DRAIN_SPLIT: &str = "+ s_wait_loadcnt_dscnt 0x0; + s_wait_storecnt 0x0";

#[track_caller]
fn orders(cpu: Cpu, text: &str) {
    check(cpu, text, |code| {
        crate::late::expand::run(code, cpu);
        crate::late::waits::run(code, cpu, false);
    });
}

#[test]
fn a_barrier_drains_what_is_in_flight_and_invalidates_the_near_cache() {
    orders(Gfx1100, &format!("{BUSY}; - barrier; {DRAIN}; + s_barrier; + buffer_gl0_inv"));
    let split = "+ s_barrier_signal -1; + s_barrier_wait -1";
    orders(Gfx1200, &format!("{BUSY}; - barrier; {DRAIN_SPLIT}; {split}; + global_inv scope:SCOPE_SE"));
    orders(Gfx1250, &format!("{BUSY}; - barrier; {DRAIN_SPLIT}; {split}"));
}

#[test]
fn a_function_assumes_that_its_caller_has_stored() {
    let drain = "+ s_waitcnt lgkmcnt(0); + s_waitcnt_vscnt null, 0x0";
    orders(Gfx1100, &format!("function; - fence_global release gpu; {drain}"));
    orders(Gfx1100, "- fence_global release gpu");
}

#[test]
fn a_fence_reaches_as_far_as_its_scope() {
    orders(Gfx1100, &format!("{BUSY}; - fence_generic acq_rel subgroup"));
    orders(
        Gfx1100,
        &format!("{BUSY}; - fence_global acquire gpu; {DRAIN}; + buffer_gl1_inv; + buffer_gl0_inv"),
    );
    orders(Gfx1200, &format!("{BUSY}; - fence_global release gpu; {DRAIN_SPLIT}"));
    orders(
        Gfx1200,
        &format!("{BUSY}; - fence_global release system; + global_wb scope:SCOPE_SYS; {DRAIN_SPLIT}"),
    );
    orders(
        Gfx1250,
        "global_store_b32 v0 v1 s0; - fence_global acq_rel gpu
         + s_wait_storecnt 0x0; + global_wb scope:SCOPE_DEV; + s_wait_storecnt 0x0
         + global_inv scope:SCOPE_DEV; + s_wait_loadcnt 0x0",
    );
}

#[test]
fn an_acquiring_atomic_completes_before_the_invalidation() {
    orders(Gfx1100, "global_load_b32 v2 v0 s0 acquire workgroup; + s_waitcnt vmcnt(0); + buffer_gl0_inv");
    orders(Gfx1100, "ds_add_rtn_u32 v2 v0 v1 acquire system; + s_waitcnt lgkmcnt(0); + buffer_gl0_inv");
    orders(
        Gfx1200,
        &format!(
            "{BUSY}; {DRAIN_SPLIT}; global_atomic_add_u32 off v0 v1 s0 acq_rel gpu; + s_wait_storecnt 0x0; + global_inv scope:SCOPE_DEV"
        ),
    );
    orders(Gfx1100, &format!("{BUSY}; global_atomic_add_u32 off v0 v1 s0 relaxed system"));
}

#[test]
fn a_system_scope_store_waits_for_other_accesses_on_rdna4() {
    orders(
        Gfx1200,
        &format!(
            "{BUSY}; + s_wait_loadcnt 0x0; + s_wait_storecnt 0x0; global_store_b32 v0 v1 s0 relaxed system"
        ),
    );
    orders(Gfx1200, &format!("{BUSY}; global_store_b32 v0 v1 s0 relaxed gpu"));
}

#[test]
fn an_atomic_is_not_replayed_with_other_accesses_on_cdna5() {
    orders(Gfx1250, &format!("{BUSY}; + s_wait_xcnt 0x0; global_atomic_add_u32 off v0 v1 s0 relaxed gpu"));
}

#[test]
fn atomic_loads_bypass_the_caches_inside_their_scope() {
    for (cpu, scope, bits) in [
        (Gfx1030, "workgroup", " glc"),
        (Gfx1030, "gpu", " glc dlc"),
        (Gfx1100, "subgroup", ""),
        (Gfx1100, "system", " glc"),
        (Gfx1200, "workgroup", " scope:SCOPE_SE"),
        (Gfx1250, "workgroup", ""),
        (Gfx1250, "system", " scope:SCOPE_SYS"),
    ] {
        let printed = print(&parse(&format!("global_load_b32 v2 v0 s0 relaxed {scope}")), cpu);
        assert_eq!(printed[0].split_once("s[0:1]").unwrap().1, bits, "{scope} on {cpu}");
    }
}

#[test]
fn a_compute_unit_keeps_its_work_group_in_order() {
    orders(Gfx942, &format!("{BUSY}; - barrier; + s_waitcnt lgkmcnt(0); + s_barrier"));
    orders(Gfx908, &format!("{BUSY}; - barrier; + s_waitcnt lgkmcnt(0); + s_waitcnt vmcnt(0); + s_barrier"));
}

#[test]
fn each_cdna_has_its_own_caches_to_write_back_and_invalidate() {
    let drain = "+ s_waitcnt vmcnt(0) lgkmcnt(0)";
    for (cpu, scope, before, after) in [
        (Gfx908, "system", "", "+ buffer_wbinvl1_vol"),
        (Gfx90a, "gpu", "", "+ buffer_wbinvl1_vol"),
        (Gfx90a, "system", "+ buffer_wbl2", "+ buffer_invl2; + buffer_wbinvl1_vol"),
        (Gfx942, "gpu", "+ buffer_wbl2 sc1", "+ buffer_inv sc1"),
        (Gfx950, "system", "+ buffer_wbl2 sc0 sc1", "+ buffer_inv sc0 sc1"),
    ] {
        orders(cpu, &format!("{BUSY}; - fence_global acq_rel {scope}; {before}; {drain}; {after}"));
    }
}

#[test]
fn cdna3_gives_each_atomic_its_scope() {
    for (access, bits) in [
        ("global_load_b32 v1 v0 s0 relaxed workgroup", "s[0:1] sc0"),
        ("global_load_b32 v1 v0 s0 relaxed gpu", "s[0:1] sc1"),
        ("global_store_b32 v0 v1 s0 relaxed system", "s[0:1] sc0 sc1"),
        ("global_atomic_add_u32 v2 v0 v1 s0 relaxed gpu", "s[0:1] sc0"),
        ("global_atomic_add_u32 off v0 v1 s0 relaxed system", "s[0:1] sc1"),
    ] {
        let printed = print(&parse(access), Gfx942).concat();
        assert!(printed.ends_with(bits), "{printed}");
    }
}
