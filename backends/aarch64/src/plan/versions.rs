//! Decides in which versions a body exists: how many strips each runs side by side, and on what lanes.

use pisac_ir::{Function, Inst, InstData, Intrinsic, Op, SUBGROUP_SIZE, Space, Special, Type};

use super::address::MIN_LANES;
use super::body::Body;
use super::estimate::{self, Pressure, VECTOR_REGISTERS};
use super::guards::Prefix;
use super::quads::Quads;
use super::strategy::{Choice, Setting};
use crate::costs::Cost;
use crate::cpu::Processor;
use crate::regions::is_everyone;

/// The most strips side by side in a main loop. More strips spread the scalar work, and hide the latency of
/// inner loops.
pub const MAX_UNROLLING: usize = 4;
/// The most instructions of a main loop. Iterations of a long body without loops overlap well enough in the
/// processor.
const MAX_STRAIGHT_SIZE: usize = 160;
/// The same for a body with loops, for one that is largely accesses, each of which may need an addition, and
/// for one that is largely a single chain, whose latency only other strips can fill.
const MAX_LARGE_SIZE: usize = 640;
const MIN_ACCESS_SHARE: usize = 3;
const MIN_CHAIN_SHARE: usize = 2;
/// Each strip keeps a mask for each divergent branch, and there are few predicate registers.
const MAX_MASKS: usize = 12;

/// The limits of a version that runs in registers.
const MAX_SIZE_IN_REGISTERS: usize = 2000;
const MAX_BRANCHES_IN_REGISTERS: usize = 4;
/// A few spills cost less than a loop, and many cost less than shuffles through memory.
const REGISTERS_FOR_A_ROW: usize = VECTOR_REGISTERS + 6;
const REGISTERS_FOR_SHUFFLES: usize = 2 * VECTOR_REGISTERS;

/// One copy of the code of a body.
pub struct Version {
    pub kind: VersionKind,
    pub strips: usize,
    /// How many of the strips do their arithmetic in step. Fewer need fewer registers.
    pub batch: usize,
    /// For each of the body's accesses.
    pub choices: Vec<Choice>,
    /// Only scalar code has any.
    pub quads: Quads,
    /// For each strip.
    pub cost: Cost,
    /// Whether it is only for launches with particular arguments.
    pub is_special_case: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VersionKind {
    /// Every value is uniform.
    Scalar,
    /// A loop over full strips of these narrow lanes.
    Packed(Type),
    /// A loop over full strips.
    Unmasked,
    /// A loop over whatever is left of a run.
    Masked,
    /// No loop: a sub-group or a row at once, where a vector has exactly this many lanes.
    InRegisters(u32),
}

impl VersionKind {
    pub fn lane(self) -> Type {
        if let Self::Packed(lane) = self { lane } else { Type::I32 }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalars",
            Self::Packed(_) => "packed loop",
            Self::Unmasked => "main loop",
            Self::Masked => "masked loop",
            Self::InRegisters(_) => "in registers",
        }
    }
}

impl Version {
    pub fn setting<'a>(&self, body: &'a Body, processor: Processor) -> Setting<'a> {
        let is_unmasked = self.kind != VersionKind::Masked;
        Setting { body, processor, strips: self.strips, lane: self.kind.lane(), is_unmasked }
    }
}

/// Makes the versions of one body.
pub struct Versions<'a> {
    body: &'a Body,
    processor: Processor,
    pressure: Pressure,
}

impl<'a> Versions<'a> {
    pub fn new(body: &'a Body, processor: Processor) -> Self {
        Self { body, processor, pressure: Pressure::of_vectors(body) }
    }

    pub fn version(&self, kind: VersionKind, strips: usize) -> Version {
        let quads = if kind == VersionKind::Scalar { Quads::find(&self.body.func) } else { Quads::default() };
        let mut version = Version {
            kind,
            strips,
            batch: self.pressure.batch(strips),
            choices: Vec::new(),
            quads,
            cost: 0,
            is_special_case: false,
        };
        let setting = version.setting(self.body, self.processor);
        version.choices = self.body.accesses.iter().map(|access| setting.choose(access)).collect();
        version.cost =
            estimate::strip_cost(self.body, self.processor.costs, self.pressure, strips, &version.choices);
        version
    }

    /// The loops that take a run, from the widest to the masked one.
    pub fn loops(&self) -> Vec<Version> {
        let mut versions = Vec::new();
        if let Some(strips) = self.unrolling() {
            versions
                .extend(self.body.packed_lane().map(|lane| self.version(VersionKind::Packed(lane), strips)));
            versions.push(self.version(VersionKind::Unmasked, strips));
        }
        let fewest =
            (1..).find(|&strips| self.keeps_items_whole(strips)).expect("some number of strips does");
        versions.push(self.version(VersionKind::Masked, fewest));
        versions
    }

    /// A work-item must load all its elements before it stores any, so none may straddle two iterations.
    fn keeps_items_whole(&self, strips: usize) -> bool {
        (strips * MIN_LANES).is_multiple_of(self.body.lanes_per_item)
    }

    /// How many strips the main loop runs side by side, if it pays to have one.
    fn unrolling(&self) -> Option<usize> {
        let body = self.body;
        let is_serial = |op: Op| match op {
            Op::Atomic(atomic) => atomic.space != Space::Shared,
            op => op == Op::Intrinsic(Intrinsic::First),
        };
        if body.has(is_serial) {
            return None;
        }
        let size = estimate::size(body);
        let branches = body.divergent_branches().count();
        let work_items = body.prefix.and_then(Prefix::as_const).unwrap_or(u32::MAX);
        let may_be_large = !body.flow.loops.is_empty()
            || MIN_ACCESS_SHARE * body.accesses.len() >= size
            || MIN_CHAIN_SHARE * estimate::longest_chain(body) >= size;
        let fits = |&strips: &usize| {
            strips * size <= if may_be_large { MAX_LARGE_SIZE } else { MAX_STRAIGHT_SIZE }
                && self.keeps_items_whole(strips)
                && strips * branches <= MAX_MASKS
                && strips as u32 * self.processor.lanes() <= work_items
                && self.pressure.registers(strips, 1) <= VECTOR_REGISTERS
        };
        let counts: &[usize] = if self.keeps_items_whole(MAX_UNROLLING) { &[MAX_UNROLLING, 2] } else { &[3] };
        counts.iter().copied().find(fits)
    }

    /// The version for so many work-items at once, if the body can have one and that beats a loop.
    pub fn in_registers(&self, work_items: u32) -> Option<Version> {
        let body = self.body;
        let func = &body.func;
        let lanes = self.processor.lanes();
        let strips = (work_items / lanes) as usize;
        let needs_everyone =
            |&inst: &Inst| matches!(func[inst].op, Op::Shuffle(..) | Op::Reduce(_) | Op::ActiveMask);
        let is_short_handed =
            |&block: &_| body.wave[block].is_partial && func[block].insts.iter().any(needs_everyone);
        let has_divergent_loop = func.layout.iter().any(|&block| body.is_in_divergent_loop(block));
        let meets = body.has(|op| matches!(op, Op::Shuffle(..) | Op::Reduce(_)));
        let suits = !func.layout.iter().any(is_short_handed)
            && strips * estimate::size(body) <= MAX_SIZE_IN_REGISTERS
            && self.pressure.registers(strips, 1)
                <= if meets { REGISTERS_FOR_SHUFFLES } else { REGISTERS_FOR_A_ROW }
            && body.divergent_branches().count() <= MAX_BRANCHES_IN_REGISTERS
            && (strips <= MAX_UNROLLING || !has_divergent_loop);
        suits.then(|| self.version(VersionKind::InRegisters(lanes), strips))
    }
}

/// Whether the operations of `func` allow so many work-items to run in registers, which is cheaper to find
/// out than its [`Body`].
pub fn may_run_in_registers(func: &Function, work_items: u32, processor: Processor) -> bool {
    let is_possible = |data: &InstData| match data.op {
        Op::Reduce(_) => is_everyone(func, data.args[1]),
        Op::FirstLane | Op::Call(_) | Op::CallIndirect | Op::Intrinsic(Intrinsic::Yield) => false,
        // Rows of another width would straddle two sub-groups, and there the lane starts again.
        Op::Special(Special::LaneId) => SUBGROUP_SIZE.is_multiple_of(work_items),
        _ => true,
    };
    work_items <= SUBGROUP_SIZE
        && work_items.is_multiple_of(processor.lanes())
        && func.live_insts().all(|inst| is_possible(&func[inst]))
}
