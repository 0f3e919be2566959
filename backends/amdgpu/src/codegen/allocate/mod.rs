//! Allocates one register file.
//!
//! regalloc2 knows nothing of tuples, has at most 63 registers in a class, and spreads values over
//! all that it is given. So it allocates single words in several [`banks`], deciding what is
//! spilled, split and moved; and [`rename`] then packs its live ranges into as few real registers as
//! it can, with the words of each tuple side by side.

mod banks;
mod groups;
mod packing;
mod rename;
mod trace;
mod webs;

use pisac_backend::{OptLevel, Options};
use pisac_ir::{Diagnostic, Loc};

use self::rename::Strategy;
use self::trace::Trace;
use super::mir::{File, Graph};
use crate::cpu::{Cpu, Feature};

/// What regalloc2 is given under [`Stress::few_registers`](pisac_backend::Stress).
const FEW_REGISTERS: u32 = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// One more than the highest register.
    pub registers: u32,
    pub spill_slots: u32,
}

/// The registers to hand out.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    pub file: File,
    pub cpu: Cpu,
    /// They are those below this number.
    pub limit: u32,
}

impl Pool {
    /// What the first register of a tuple is a multiple of.
    fn alignment(self, words: usize) -> usize {
        match self.file {
            File::Scalar => words.next_power_of_two().min(4),
            File::Vector if self.cpu.has(Feature::AlignedVgprTuples) => words.min(2),
            File::Vector => 1,
        }
    }
}

/// About how many more VGPRs could be live everywhere before fewer waves fit, or something spills.
pub fn spare_vgprs(graph: &Graph, pool: Pool) -> u32 {
    const FRAGMENTATION: u32 = 4;
    let needed = banks::Pressure::of(&Trace::of(graph, pool), graph).peak + FRAGMENTATION;
    let waves = pool.cpu.occupancy(needed, 0, 1);
    pool.cpu.vgprs_for_occupancy(waves).min(pool.limit).saturating_sub(needed)
}

/// Replaces the virtual registers of the pool's file, and the block parameters, which belong to it.
pub fn run(graph: &mut Graph, pool: Pool, options: &Options, loc: Loc) -> Result<Usage, Diagnostic> {
    let trace = Trace::of(graph, pool);
    let reserved = trace.fixed_registers() + 2 * trace.most_tuple_words();
    let (roomy, safe) = (pool.limit + pool.limit / 4, pool.limit - reserved);
    // Renaming may need a few registers more than regalloc2 did, so each attempt gives regalloc2
    // fewer. The last keeps its choices, and cannot fail.
    let pack = |capacity| (capacity, Strategy::Pack);
    let keep = |capacity| (capacity, Strategy::Keep { first: reserved });
    let few = FEW_REGISTERS.max(trace.most_words() + 2).min(safe);
    let attempts = match (options.stress.few_registers, options.opt_level) {
        (false, _) => &[pack(roomy), pack(pool.limit - 2), pack(pool.limit - 16), keep(safe)][..],
        (true, OptLevel::O2) => &[pack(few), keep(few)],
        (true, OptLevel::O0) => &[keep(few)],
    };
    let pressure = banks::Pressure::of(&trace, graph);
    for &(capacity, strategy) in attempts {
        if capacity == roomy && pressure.peak > 2 * pool.limit {
            continue;
        }
        let (banked, spill_slots) = banks::allocate(&trace, graph, &pressure, capacity, options.verify, loc)?;
        if let Some((renamed, registers)) = rename::run(&banked, graph, pool, strategy) {
            renamed.apply(graph, pool.file);
            return Ok(Usage { registers, spill_slots });
        }
    }
    Err(Diagnostic::error(loc, "internal error: the registers could not be renamed"))
}
