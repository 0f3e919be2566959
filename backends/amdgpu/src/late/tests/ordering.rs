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
