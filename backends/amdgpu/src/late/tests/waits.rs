use super::*;
use crate::cpu::Cpu::*;

#[track_caller]
fn waits(cpu: Cpu, text: &str) {
    check(cpu, text, |code| crate::late::waits::run(code, cpu, false));
}

#[test]
fn a_finished_access_has_been_translated() {
    waits(Gfx1250, "s_load_b32 s2 s0 off; + s_wait_xcnt 0x0; s_mov_b32 s0 0");
    waits(Gfx1250, "s_load_b32 s2 s0 off; + s_wait_kmcnt 0x0; s_mov_b32 s4 s2; s_mov_b32 s0 0");
}

#[test]
fn a_reader_waits_for_its_own_load_alone() {
    let loads =
        "global_load_b64 v0 v8 s0; global_load_b32 v2 v8 s0; global_store_b32 v8 v9 s0; v_mov_b32 v3 v8";
    waits(
        Gfx1100,
        &format!(
            "{loads}; + s_waitcnt vmcnt(1); v_mov_b32 v3 v1; v_mov_b32 v3 v0; + s_waitcnt vmcnt(0); v_mov_b32 v2 0"
        ),
    );
    waits(Gfx1200, &format!("{loads}; + s_wait_loadcnt 0x1; v_mov_b32 v3 v1"));
}

#[test]
fn scalar_loads_return_in_any_order() {
    let loads = "s_load_b32 s2 s0 off; s_load_b32 s3 s0 off";
    waits(Gfx1030, &format!("{loads}; + s_waitcnt lgkmcnt(0); s_mov_b32 s4 s2; s_mov_b32 s4 s3"));
    waits(Gfx1200, &format!("{loads}; + s_wait_kmcnt 0x0; s_mov_b32 s4 s2; s_mov_b32 s4 s3"));
}

#[test]
fn shared_memory_counts_stores_and_shares_its_counter_until_rdna4() {
    let accesses = "ds_load_b32 v0 v8; ds_store_b32 v8 v9";
    waits(Gfx1100, &format!("{accesses}; + s_waitcnt lgkmcnt(1); v_mov_b32 v1 v0"));
    waits(Gfx1100, &format!("s_load_b32 s2 s0 off; {accesses}; + s_waitcnt lgkmcnt(0); v_mov_b32 v1 v0"));
    waits(Gfx1200, &format!("s_load_b32 s2 s0 off; {accesses}; + s_wait_dscnt 0x1; v_mov_b32 v1 v0"));
}

#[test]
fn a_generic_load_drains_both_of_its_counters() {
    let loads = "flat_load_b32 v0 v8; flat_load_b32 v1 v8";
    waits(Gfx1100, &format!("{loads}; + s_waitcnt vmcnt(0) lgkmcnt(0); v_mov_b32 v2 v0"));
    waits(Gfx1200, &format!("{loads}; + s_wait_loadcnt_dscnt 0x0; v_mov_b32 v2 v0"));
}

#[test]
fn two_loads_may_share_a_destination_until_rdna4() {
    waits(Gfx1100, "global_load_b32 v0 v8 s0; global_load_b32 v0 v9 s0");
    waits(Gfx1100, "global_load_b32 v0 v8 s0; + s_waitcnt vmcnt(0); ds_load_b32 v0 v9");
    waits(Gfx1200, "global_load_b32 v0 v8 s0; + s_wait_loadcnt 0x0; global_load_b32 v0 v9 s0");
}

#[test]
fn a_store_does_not_overtake_a_scalar_load() {
    waits(Gfx1100, "s_load_b32 s2 s0 off; + s_waitcnt lgkmcnt(0); global_store_b32 v0 v1 s0");
}

#[test]
fn a_join_waits_for_the_path_with_fewer_later_loads() {
    waits(
        Gfx1100,
        "global_load_b32 v0 v8 s0; global_load_b32 v1 v8 s0; s_cbranch_execz L0
         global_load_b32 v2 v8 s0
         L0:; + s_waitcnt vmcnt(1); v_mov_b32 v3 v0",
    );
}

#[test]
fn a_loop_waits_for_its_last_round_and_before_it_starts() {
    waits(
        Gfx1100,
        "s_load_b32 s2 s0 off; global_load_b32 v4 v8 s0; + s_waitcnt lgkmcnt(0)
         L0:; + s_waitcnt vmcnt(1); v_add_f32 v3 s2 v0
         global_load_b32 v0 v8 s0; global_load_b32 v1 v8 s0; s_cbranch_scc1 L0
         + s_waitcnt vmcnt(2); v_mov_b32 v5 v4",
    );
}

#[test]
fn a_load_in_a_deep_nest_reaches_a_reader_outside_it() {
    let mut code = deep_nest("global_load_b32 v0 v8 s0", "v_mov_b32 v1 v0");
    crate::late::waits::run(&mut code, Gfx1100, false);
    assert!(print(&code, Gfx1100).iter().nth_back(1).unwrap().starts_with("s_waitcnt vmcnt(0)"));
}

#[test]
fn no_register_is_pending_across_a_call_or_a_return() {
    waits(
        Gfx1100,
        "function; global_load_b32 v0 v8 s0; + s_waitcnt vmcnt(0); s_swappc_b64 s30 s4
         s_load_b32 s2 s0 off; + s_waitcnt lgkmcnt(0); s_setpc_b64 s30",
    );
}

#[test]
fn cdna5_keeps_the_sources_of_an_access_until_it_is_translated() {
    let stores = "global_store_b32 v0 v1 s0; global_store_b32 v2 v3 s0";
    waits(Gfx1250, &format!("{stores}; v_mov_b32 v4 v1; + s_wait_xcnt 0x1; v_mov_b32 v1 0"));
    waits(Gfx1250, &format!("{stores}; + s_wait_xcnt 0x0; s_mov_b32 exec s4"));
    waits(Gfx1250, "s_load_b32 s2 s0 off; + s_wait_xcnt 0x0; s_mov_b32 s1 0");
    waits(Gfx1250, "global_load_b32 v1 v0 s0; + s_wait_loadcnt 0x0; v_mov_b32 v0 v1");
    waits(Gfx1200, &format!("{stores}; v_mov_b32 v1 0"));
}
