//! Allocates one register file, in two stages that each run once.
//!
//! regalloc2 knows nothing of tuples, has at most 63 registers in a class, and spreads values over
//! all that it is given. So it allocates single words in several [`banks`], deciding what is
//! spilled, split and moved. The pressure says beforehand how many registers it gets.
//!
//! Its result is then renamed into as few real registers as will do. It is cut into [`webs`], which
//! [`ties`] joins into groups so that tuples form and moves vanish, and [`packing`] places the groups.
//! All three are heuristics, and none has to succeed: [`staging`] mends whatever operand they leave
//! out of place, in registers that are kept free for it.

mod banks;
mod groups;
mod packing;
mod staging;
#[cfg(test)]
mod tests;
mod ties;
mod webs;

use pisac_backend::Options;
use pisac_backend::machine::check_allocation;
use pisac_ir::Diagnostic;

use self::webs::Webs;
use super::convention;
use super::mir::{File, Graph};
use crate::cpu::{Cpu, Feature};

/// What is left for staging and for gaps between tuples, when nothing is to be spilled.
const SLACK: u32 = 6;
/// Under [`Stress::few_registers`](pisac_backend::Stress), half of all functions place their webs in so many.
const FEW_PLACES: u32 = 6;

/// The registers to hand out.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    pub file: File,
    pub cpu: Cpu,
    /// They are those below this number.
    pub limit: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Pools {
    pub vgprs: Pool,
    pub sgprs: Pool,
}

impl Pools {
    pub fn new(cpu: Cpu, most_vgprs: u32) -> Self {
        Self {
            // One is left for the operations that work on all lanes.
            vgprs: Pool { file: File::Vector, cpu, limit: most_vgprs - 1 },
            sgprs: Pool { file: File::Scalar, cpu, limit: convention::sgprs(cpu.wave()).free.into() },
        }
    }
}

impl Pool {
    /// The most pressure at which nothing is spilled.
    pub fn comfortable(self) -> u32 {
        self.limit - SLACK
    }

    /// What the first register of a tuple is a multiple of.
    fn alignment(self, words: usize) -> usize {
        match self.file {
            File::Scalar => words.next_power_of_two().min(4),
            File::Vector if self.cpu.has(Feature::AlignedVgprTuples) => words.min(2),
            File::Vector => 1,
        }
    }
}

/// Replaces the virtual registers of the pool's file, and the block parameters, which belong to it.
/// Returns one more than the highest register in use.
pub fn run(graph: &mut Graph, pool: Pool, options: &Options) -> Result<u32, Diagnostic> {
    let (allocate_stage, place_stage) = match pool.file {
        File::Vector => ("allocate-vgprs", "place-vgprs"),
        File::Scalar => ("allocate-sgprs", "place-sgprs"),
    };
    let before = options.verify.then(|| graph.clone());
    options.trace.stage(allocate_stage, graph, |graph| banks::allocate(graph, pool, options))?;
    let is_cramped = options.stress.few_registers && options.stress.draw((place_stage, &graph.name), 2) == 0;
    let places = if is_cramped { FEW_PLACES } else { pool.limit };
    let registers = options.trace.stage(place_stage, graph, |graph| place(graph, pool, places));
    if let Some(before) = before {
        check_allocation(&before, graph, pool.file.class()).map_err(|fault| {
            Diagnostic::error(graph.loc, format!("internal error: wrong registers {fault}"))
        })?;
    }
    Ok(registers)
}

/// Webs get only the registers below `places`.
fn place(graph: &mut Graph, pool: Pool, places: u32) -> u32 {
    let (webs, lives) = Webs::find(graph, pool.file);
    let mut ties = ties::tie(graph, pool, &webs, lives);
    let ceilings = staging::ceilings(graph, pool, &webs, places);
    let packing = packing::pack(&ties.requests(), &ceilings, pool);
    let homes = packing.homes(&mut ties.groups, graph, pool.file);
    let has_staged = staging::rewrite(graph, pool, &webs, &homes, &ties.stand_ins);
    if has_staged { pool.limit } else { packing.registers }
}
