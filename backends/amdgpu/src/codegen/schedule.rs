//! The latencies and the limits on pressure with which the shared passes move code.

use pisac_backend::machine::{self, Limits, Pressure, Timing};

use super::allocate::Pools;
use super::mir::{File, Graph, Inst, Op};
use crate::cpu::Costs;
use crate::isa::Opcode::{self, *};
use crate::isa::{Format, Slot};

/// Tuples make placement take a few more registers than are live.
const FRAGMENTATION: i32 = 4;
/// Loads in flight may take the VGPRs that cost no occupancy, but for this many. A tight schedule
/// leaves more gaps.
const MARGIN_FOR_LOADS: i32 = 4;
/// How many VGPRs arithmetic that fills a stall may add to the most that a function needs anyway.
const VGPRS_FOR_ARITHMETIC: i32 = 16;

pub fn rematerialize(graph: &mut Graph, pools: Pools) {
    machine::rematerialize(graph, without_spills(pools));
}

pub fn hoist(graph: &mut Graph, pools: Pools) {
    machine::hoist(graph, machine::Idle::KeepRegisters, |peak| within_occupancy(peak, pools));
}

pub fn run(graph: &mut Graph, pools: Pools) {
    let costs = &pools.vgprs.cpu.generation().costs;
    machine::schedule(
        graph,
        |inst| timing(inst, costs),
        |peak| {
            let class = File::Vector.class();
            let mut slow = within_occupancy(peak, pools);
            slow[class] = (slow[class] - MARGIN_FOR_LOADS).max(slow[class].min(peak[class]));
            let mut others = slow;
            others[class] = others[class].min(peak[class] + VGPRS_FOR_ARITHMETIC);
            Limits { slow, others }
        },
    );
}

fn without_spills(pools: Pools) -> Pressure {
    let mut limits = Pressure::default();
    limits[File::Vector.class()] = pools.vgprs.comfortable() as i32;
    // The masks of divergent control flow are yet to come.
    limits[File::Scalar.class()] = pools.sgprs.comfortable() as i32 * 3 / 4;
    limits
}

/// The pressure that lets as many waves run as `peak` does.
fn within_occupancy(peak: Pressure, pools: Pools) -> Pressure {
    let cpu = pools.vgprs.cpu;
    let class = File::Vector.class();
    let waves = cpu.occupancy((peak[class] + FRAGMENTATION) as u32, 0, 1);
    let mut limits = without_spills(pools);
    limits[class] = limits[class].min(cpu.vgprs_for_occupancy(waves) as i32 - FRAGMENTATION);
    limits
}

fn timing(inst: &Inst, costs: &Costs) -> Timing {
    let (issue, latency) = match inst.op {
        Op::Machine(op) => cycles(op, costs),
        Op::Reduce(_) => (30, 35),
        Op::Undefined | Op::Assign => (0, 0),
        _ => (1, 2),
    };
    let is_load = |op: Opcode| op.row().loads && !op.row().stores || op == ds_bpermute_b32;
    Timing { issue, latency, is_slow: inst.opcode().is_some_and(is_load) }
}

/// The cycles that an instruction takes to issue, and those until its result is there.
pub fn cycles(op: Opcode, costs: &Costs) -> (u32, u32) {
    let row = op.row();
    match row.format {
        Format::Smem => costs.scalar_memory,
        format if format.is_ds() => costs.shared_memory,
        format if format.is_vector_memory() => costs.vector_memory,
        format if !format.is_valu() => (1, 2),
        _ if row.slots.contains(&Slot::F64) => costs.double,
        _ if row.transcendental => costs.transcendental,
        _ if matches!(op, v_mul_lo_u32 | v_mul_hi_u32 | v_mul_hi_i32 | v_mad_u64_u32 | v_mad_i64_i32) => {
            costs.long_product
        }
        _ if row.slots.contains(&Slot::B64) => costs.wide_integer,
        _ => costs.vector,
    }
}
