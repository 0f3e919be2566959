//! Estimates where finished machine code spends its time.
//!
//! A back end describes each instruction as a [`Step`], with the processor's latency and throughput for
//! it. [`Nest`] finds the loops, [`Estimate`] times one turn of each and shares that among its steps, and
//! [`spilled_values`] tells what each spill holds. Every access is taken to hit the cache. Trip counts are
//! unknown, so loops are weighted by their depth.

mod nest;
mod spills;
#[cfg(test)]
mod tests;
mod timing;

use cranelift_entity::SecondaryMap;
pub use nest::Nest;
use pisac_ir::analysis::Loop;
use pisac_ir::{Loc, Unrolling};
use smallvec::SmallVec;
pub use spills::spilled_values;
pub use timing::Turn;

/// How often a loop of the source is taken to repeat.
const ASSUMED_TRIPS: f64 = 16.0;
/// How many of those an unrolled loop leaves to a second loop.
const ASSUMED_LEFT_OVER: f64 = 1.5;
/// Keeps deep nests finite.
const MAX_WEIGHT: f64 = (1u64 << 40) as f64;
/// The share of the work-items that a loop for a remainder or a special case is taken to get.
const REMAINDER_SHARE: f64 = 1.0 / 32.0;
/// How often code runs that lies beside the longest way through its loop.
const BYPASSED_SHARE: f64 = 0.5;

/// A compiled function.
pub struct Routine {
    /// Its label in the listing, which has one instruction for each step.
    pub symbol: String,
    pub loc: Loc,
    pub steps: Vec<Step>,
    pub bytes: u32,
    pub core: Core,
    /// How many work-items share the code that is in no loop over work-items.
    pub work_items: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Core {
    /// Starts `width` micro-operations in a cycle, and has up to `window` in flight.
    OutOfOrder { width: u32, window: u32 },
    /// A wave issues in order.
    InOrder,
}

/// Any register or other state through which one step waits for another, in the target's own numbering.
pub type Register = u16;

#[derive(Clone, Debug, Default)]
pub struct Step {
    pub loc: Loc,
    /// In bytes, from the start of the routine.
    pub offset: u32,
    pub flow: Flow,
    pub reads: SmallVec<[Register; 6]>,
    pub writes: SmallVec<[Register; 4]>,
    /// One of the reads that is needed only so many cycles after the others, as an accumulator is.
    pub late_read: Option<(Register, u32)>,
    pub latency: u32,
    /// Micro-operations out of order, and cycles of issue in order.
    pub slots: u32,
    /// The cycles for which it keeps each group of units from other work.
    pub usage: SmallVec<[(&'static str, f64); 3]>,
    pub accesses_memory: bool,
    pub transfer: Option<Transfer>,
    /// What the listing says of the code that starts here.
    pub heading: Option<Heading>,
    pub is_cold: bool,
}

/// Targets are indices of steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Next,
    Branch(usize),
    Jump(usize),
    Leave,
}

/// A step that moves a value and makes none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    Copy { from: Register, to: Register },
    Spill { from: Register, slot: u32 },
    Reload { slot: u32, to: Register },
}

#[derive(Clone, Copy, Debug)]
pub struct Heading {
    pub kind: LoopKind,
    /// How many work-items each turn serves, if not as many as in the loop around it.
    pub work_items: Option<u32>,
    pub unrolling: Unrolling,
}

impl Heading {
    pub fn of_source(kind: LoopKind, unrolling: Unrolling) -> Self {
        Self { kind, work_items: None, unrolling }
    }
}

pisac_ir::keywords! {
    pub enum LoopKind {
        /// Leads to the loops that do the work, and repeats no instruction of the source.
        SetUp = "set-up",
        /// Takes most of the work-items through a piece of the source.
        Main = "main",
        /// Takes those that the main loop leaves.
        Remainder = "remainder",
        /// Takes the place of a main loop for particular arguments.
        SpecialCase = "special-case",
        /// A loop of the source.
        Uniform = "uniform",
        Divergent = "divergent",
        /// Serves the lanes of a vector in turns.
        Lanes = "lanes",
    }
}

/// The code that a loop has to itself, or all that lies in no loop.
pub struct Part {
    pub of: Option<Loop>,
    pub kind: Option<LoopKind>,
    /// Whether it only gets the work-items or the turns that a wider loop leaves.
    pub is_remainder: bool,
    pub work_items: u32,
    pub turn: Turn,
    /// Cycles for each work-item, over all the turns that it is taken to have.
    pub cost: f64,
}

pub struct Estimate {
    waves: u32,
    pub parts: Vec<Part>,
    /// What each step adds to the cost of its part.
    pub costs: Vec<f64>,
}

/// How much a loop counts.
#[derive(Clone, Copy)]
struct Weight {
    /// For one turn of the loop over work-items.
    turns: f64,
    work_items: u32,
    is_remainder: bool,
}

impl Estimate {
    /// So many `waves` take turns on the core, and hide each other's stalls.
    pub fn new(routine: &Routine, nest: &Nest, waves: u32) -> Self {
        let mut estimate = Self { waves, parts: Vec::new(), costs: vec![0.0; routine.steps.len()] };
        let outside = Weight { turns: 1.0, work_items: routine.work_items, is_remainder: false };
        let mut weights = SecondaryMap::<Loop, _>::with_default(outside);
        estimate.add(routine, nest, None, outside);
        for this in nest.loops().inner_first().rev() {
            let around = nest.loops().parent(this).map_or(outside, |parent| weights[parent]);
            let heading = nest.heading(this);
            let (turns, is_remainder) = match heading.kind {
                _ if heading.unrolling == Unrolling::Remainder => (ASSUMED_LEFT_OVER, true),
                LoopKind::Uniform | LoopKind::Divergent => {
                    ((ASSUMED_TRIPS / f64::from(heading.unrolling.factor())).max(1.0), false)
                }
                LoopKind::Remainder => (REMAINDER_SHARE, true),
                LoopKind::SpecialCase => (REMAINDER_SHARE, false),
                LoopKind::SetUp | LoopKind::Main | LoopKind::Lanes => (1.0, false),
            };
            weights[this] = Weight {
                turns: MAX_WEIGHT.min(around.turns * turns),
                work_items: heading.work_items.unwrap_or(around.work_items),
                is_remainder: around.is_remainder || is_remainder,
            };
            if !routine.steps[nest.first_step(this)].is_cold {
                estimate.add(routine, nest, Some(this), weights[this]);
            }
        }
        estimate
    }

    fn add(&mut self, routine: &Routine, nest: &Nest, of: Option<Loop>, weight: Weight) {
        let Weight { turns, work_items, is_remainder } = weight;
        let weight = turns / f64::from(work_items);
        for index in nest.own_steps(of).filter(|&index| !routine.steps[index].is_cold) {
            self.costs[index] = weight * BYPASSED_SHARE * timing::alone(&routine.steps[index], routine.core);
        }
        let path = nest.longest_path(of);
        let steps: Vec<&Step> = path.iter().map(|&index| &routine.steps[index]).collect();
        let (turn, shares) = timing::time(&steps, routine.core, self.waves, of.is_some());
        for (&index, share) in path.iter().zip(shares) {
            self.costs[index] = weight * turn.busy_cycles * share;
        }
        let cost = nest.own_steps(of).map(|index| self.costs[index]).sum();
        self.parts.push(Part {
            of,
            kind: of.map(|this| nest.heading(this).kind),
            is_remainder,
            work_items,
            turn,
            cost,
        });
    }
}
