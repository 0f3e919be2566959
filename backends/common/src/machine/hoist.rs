//! Moves invariant instructions out of loops, while their results have registers to stay in.
//!
//! The IR has lost its own invariants already. These are the ones that selection makes, such as
//! constants and copies between register classes. Inner loops go first, since they gain most, and
//! what leaves one may then leave the next. Equal instructions that leave a loop become one.

use std::ops::Range;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use pisac_ir::sized_map;

use super::{Block, Effects, Function, Instruction, Liveness, Pressure, Reg};

/// Nothing leaves a loop of more blocks. regalloc2 spends time on each block that a value lives through.
const LARGEST_LOOP: usize = 192;

/// What may become of the values that live through an innermost loop without being read in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idle {
    KeepRegisters,
    /// They do not count against the limits there, since a spill around the loop costs less than an
    /// instruction in it.
    MaySpill,
}

/// `limits` says how many registers may be live in a loop, given the most that are live anywhere now.
pub fn hoist<I: Instruction>(
    function: &mut Function<I>,
    idle: Idle,
    limits: impl FnOnce(Pressure) -> Pressure,
) {
    if function.blocks.iter().all(|(block, data)| data.edges.iter().all(|edge| edge.target > block)) {
        return;
    }
    let cfg = function.cfg();
    let mut hoister = Hoister::new(function);
    let mut limits = Some(limits);
    let mut known = None;
    let mut next_header = usize::MAX;
    for span in cfg.loop_spans().into_iter().rev().filter(|span| span.len() <= LARGEST_LOOP) {
        let is_innermost = std::mem::replace(&mut next_header, span.start) >= span.end;
        let header = Block::new(span.start);
        let &[preheader, latch, ..] = cfg.predecessors(header) else { unreachable!("a loop is entered") };
        let blocks = || span.clone().map(Block::new);
        let code = || blocks().flat_map(|block| &function[block].insts);
        if latch < header || code().any(I::is_call) || !code().any(|inst| hoister.is_invariant(inst, header))
        {
            continue;
        }
        // Most loops have nothing to move, so pressure is found only when it is first needed.
        if let Some(limits) = limits.take() {
            let liveness = Liveness::compute(function, &cfg);
            hoister.pressures = liveness.block_pressures(function);
            let peak = hoister.pressures.values().copied().fold(Pressure::default(), Pressure::max);
            known = Some((liveness, limits(peak)));
        }
        let (liveness, limits) = known.as_ref().expect("pressure has been found");
        hoister.limits = *limits;
        if is_innermost && idle == Idle::MaySpill {
            hoister.limits = *limits + idle_values(function, liveness, &span);
        }
        hoister.leave_loop(function, span, preheader);
    }
    if hoister.has_merged {
        function.replace_uses(|reg| hoister.resolve(reg));
    }
}

/// How many values live through a loop and are read at most in its cold blocks.
fn idle_values<I: Instruction>(function: &Function<I>, liveness: &Liveness, span: &Range<usize>) -> Pressure {
    let live = liveness.live_in(Block::new(span.start));
    let mut idle: Vec<Option<Reg>> = live.iter().copied().map(Some).collect();
    for data in span.clone().map(|index| &function[Block::new(index)]).filter(|data| !data.is_cold) {
        for reg in data.code().flat_map(I::uses).chain(data.args()) {
            if let Ok(index) = live.binary_search(&reg) {
                idle[index] = None;
            }
        }
    }
    let mut count = Pressure::default();
    for reg in idle.into_iter().flatten() {
        count[function.classes[reg]] += 1;
    }
    count
}

#[derive(Clone, Default)]
struct Value {
    /// The index of the block that defines it.
    home: u32,
    uses: u32,
    /// The blocks of the last loop that it left, whose pressure includes it.
    counted_in: Range<u32>,
    merged_into: Option<Reg>,
}

struct Hoister {
    values: SecondaryMap<Reg, Value>,
    /// Variables, and what is passed to one or to a parameter. Hoisting those would leave a move behind.
    pinned: EntitySet<Reg>,
    pressures: SecondaryMap<Block, Pressure>,
    limits: Pressure,
    has_merged: bool,
}

impl Hoister {
    fn new<I: Instruction>(function: &Function<I>) -> Self {
        let mut values = sized_map::<Reg, Value>(function.classes.len());
        let mut pinned = function.variables.clone();
        for (block, data) in &function.blocks {
            for &param in &data.params {
                values[param].home = block.as_u32();
            }
            for inst in data.code() {
                for reg in inst.uses() {
                    values[reg].uses += 1;
                }
                for reg in inst.defs() {
                    values[reg].home = block.as_u32();
                    if function.variables.contains(reg) {
                        pinned.extend(inst.uses());
                    }
                }
            }
            for arg in data.args() {
                values[arg].uses += 1;
                pinned.insert(arg);
            }
        }
        for variable in function.variables.iter() {
            values[variable].home = u32::MAX;
        }
        Self {
            values,
            pinned,
            pressures: SecondaryMap::new(),
            limits: Pressure::default(),
            has_merged: false,
        }
    }

    fn resolve(&self, mut reg: Reg) -> Reg {
        while let Some(other) = self.values[reg].merged_into {
            reg = other;
        }
        reg
    }

    fn is_invariant(&self, inst: &impl Instruction, header: Block) -> bool {
        inst.uses().all(|reg| self.values[self.resolve(reg)].home < header.as_u32())
            && inst.defs().count() == 1
            && inst.defs().all(|reg| !self.pinned.contains(reg))
            && !inst.is_undefined()
            && inst.effects() == Effects::default()
    }

    fn leave_loop<I: Instruction>(
        &mut self,
        function: &mut Function<I>,
        span: Range<usize>,
        preheader: Block,
    ) {
        let header = Block::new(span.start);
        let mut hoisted: Vec<I> = Vec::new();
        for block in span.clone().map(Block::new) {
            if function[block].is_cold && !function[preheader].is_cold {
                continue;
            }
            let classes = &function.classes;
            function.blocks[block].insts.retain_mut(|inst| {
                if !self.is_invariant(inst, header) {
                    return true;
                }
                inst.replace_uses(|reg| self.resolve(reg));
                let result = only_result(inst);
                if let Some(twin) = hoisted.iter().find(|other| other.computes_same(inst)).map(only_result) {
                    self.values[result].merged_into = Some(twin);
                    self.values[twin].uses += self.values[result].uses;
                    self.has_merged = true;
                    return false;
                }
                let mut change = Pressure::default();
                change[classes[result]] = 1;
                // An operand that nothing else reads is no longer live in the loop.
                for operand in inst.uses().filter(|&operand| self.values[operand].uses == 1) {
                    change[classes[operand]] -= 1;
                }
                if !self.reserve(result, change, &span) {
                    return true;
                }
                self.values[result].home = preheader.as_u32();
                hoisted.push(inst.clone());
                false
            });
        }
        function[preheader].insts.append(&mut hoisted);
    }

    /// Counts `result` as live throughout the loop, unless that would pass the limit.
    fn reserve(&mut self, result: Reg, change: Pressure, span: &Range<usize>) -> bool {
        let counted_in = self.values[result].counted_in.clone();
        let blocks = || span.clone().map(Block::new).filter(|block| !counted_in.contains(&block.as_u32()));
        let fits = blocks().all(|block| self.pressures[block].has_room_for(change, self.limits));
        if fits {
            for block in blocks() {
                self.pressures[block] = self.pressures[block] + change;
            }
            self.values[result].counted_in = span.start as u32..span.end as u32;
        }
        fits
    }
}

fn only_result(inst: &impl Instruction) -> Reg {
    inst.defs().next().expect("an invariant has a result")
}
