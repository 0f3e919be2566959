//! Allocates one register file.
//!
//! regalloc2 knows nothing of tuples, has at most 63 registers in a class, and spreads values over
//! all that it is given. So it allocates single words in several [`banks`], deciding what is
//! spilled, split and moved; and [`rename`] then packs its live ranges into as few real registers as
//! it can, with the words of each tuple side by side. Most functions need no spill, and there
//! most values [`bypass`] regalloc2.

mod banks;
mod bypass;
mod groups;
mod packing;
mod rename;
mod trace;
mod webs;

use std::borrow::Cow;

use pisac_backend::Options;
use pisac_ir::{Diagnostic, Loc};

use self::rename::Strategy;
use self::trace::Trace;
use super::mir::{File, Graph, Inst};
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

/// How many of `wanted` more VGPRs could be live everywhere before fewer waves fit, or something spills.
pub fn spare_vgprs(graph: &Graph, pool: Pool, wanted: u32) -> u32 {
    const FRAGMENTATION: u32 = 4;
    let insts = graph.blocks.iter().flat_map(|block| &block.insts);
    let values = insts.flat_map(Inst::results).filter(|word| word.is_vector()).count()
        + graph.blocks.iter().map(|block| block.params.len()).sum::<usize>();
    let room = |waves| pool.cpu.vgprs_for_occupancy(waves).min(pool.limit);
    if values as u32 + FRAGMENTATION <= room(pool.cpu.occupancy(1, 0, 1)) {
        return wanted;
    }
    let needed = banks::Pressure::of(&Trace::of(graph, pool), graph).peak + FRAGMENTATION;
    room(pool.cpu.occupancy(needed, 0, 1)).saturating_sub(needed).min(wanted)
}

/// Replaces the virtual registers of the pool's file, and the block parameters, which belong to it.
pub fn run(graph: &mut Graph, pool: Pool, options: &Options, loc: Loc) -> Result<Usage, Diagnostic> {
    let trace = Trace::of(graph, pool);
    let pressure = banks::Pressure::of(&trace, graph);
    let attempt = |trace, capacity, strategy| -> Result<_, Diagnostic> {
        let (banked, spill_slots) = banks::allocate(trace, graph, &pressure, capacity, options.verify, loc)?;
        let renamed = rename::run(banked, graph, pool, strategy);
        Ok(renamed.map(|(renamed, registers)| (renamed, Usage { registers, spill_slots })))
    };
    let few = options.stress.few_registers.then(|| FEW_REGISTERS.max(trace.most_words() + 2));
    // Renaming may need a few registers more than regalloc2 did, so each attempt gives regalloc2 fewer.
    let capacities = match few {
        // Half of all functions go straight to the last resort.
        Some(few) => &[few][..trace.steps.len() % 2],
        None if pressure.peak > 2 * pool.limit => &[pool.limit - 4, pool.limit - 16],
        None => &[pool.limit + pool.limit / 4, pool.limit - 2, pool.limit - 16],
    };
    let bypassed = if few.is_none() { bypass::run(&trace, graph, &pressure) } else { None };
    let whole = capacities.iter().map(|&capacity| (Cow::Borrowed(&trace), capacity));
    let mut attempts = bypassed.map(|trace| (Cow::Owned(trace), pool.limit)).into_iter().chain(whole);
    let packed = attempts.find_map(|(trace, capacity)| attempt(trace, capacity, Strategy::Pack).transpose());
    // The last resort keeps the choices of regalloc2, and so cannot fail.
    let found = packed.or_else(|| {
        let first = trace.fixed_registers() + 2 * trace.most_tuple_words();
        let capacity = few.unwrap_or(u32::MAX).min(pool.limit - first);
        attempt(Cow::Borrowed(&trace), capacity, Strategy::Keep { first }).transpose()
    });
    if let Some((renamed, usage)) = found.transpose()? {
        renamed.apply(graph, pool.file);
        return Ok(usage);
    }
    Err(Diagnostic::error(loc, "internal error: the registers could not be renamed"))
}
