//! Spills the vectors that only wait for the end of a crowded loop.
//!
//! regalloc2 treats a sum, in the loop that makes it and in all that follow, as one range. Where several
//! loops in a row each leave many sums, it cannot tell those at work from those that wait, and spills both.

use std::ops::Range;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use pisac_backend::machine::{Block, Class, Instruction, Liveness, Reg};
use pisac_ir::Loc;
use pisac_ir::analysis::Dominators;

use super::early_spills::{add_reloads, spill};
use crate::isa;
use crate::machine::Function;

/// `limit` is how many vectors may be live.
pub fn spill_idle(function: &mut Function, limit: i32) {
    let class = Class::from(isa::Class::Z);
    let params = function.blocks.values().flat_map(|data| &data.params);
    if params.filter(|&&param| function.classes[param] == class).count() <= limit as usize {
        return;
    }
    let cfg = function.cfg();
    let dominators = Dominators::compute(&cfg);
    let liveness = Liveness::compute(function, &cfg);
    let pressures = liveness.block_pressures(function);
    let depths = function.loop_depths();
    let places = Places::find(function, class);
    let spans = cfg.loop_spans();

    // Each spilled value, with the first block that reloads it.
    let mut spilled = SecondaryMap::<Reg, Option<usize>>::new();
    let mut slots = SecondaryMap::<Reg, Option<u32>>::new();
    let mut preheaders = Vec::new();
    for (index, span) in spans.iter().enumerate() {
        let is_innermost = spans.get(index + 1).is_none_or(|next| next.start >= span.end);
        let header = Block::new(span.start);
        let &[preheader, latch, ..] = cfg.predecessors(header) else { unreachable!("a loop is entered") };
        if !is_innermost || latch < header {
            continue;
        }
        let live = liveness.live_in(header).iter().copied().filter(|&reg| function.classes[reg] == class);
        let peak = span.clone().map(|index| pressures[Block::new(index)][class]).max().unwrap_or(0);
        if peak <= limit {
            continue;
        }
        let around = spans[..index].iter().rev().find(|outer| outer.end >= span.end).map_or(0, |it| it.start);
        // The register is free in the loop only if every later reader can take the value from its slot.
        let can_reload = |reader: &Block| {
            dominators.dominates(preheader, *reader) && depths[reader.index()] <= depths[preheader.index()]
        };
        let is_idle = |&reg: &Reg| {
            spilled[reg].is_none()
                && places.homes[reg] >= around
                && places.readers_after(reg, span).is_some_and(|readers| readers.iter().all(can_reload))
        };
        let chosen: Vec<Reg> = live.filter(is_idle).collect();
        for reg in chosen {
            spilled[reg] = Some(span.end);
            preheaders.push((preheader, reg));
        }
    }

    let mut reloading = EntitySet::new();
    reloading.extend(preheaders.iter().flat_map(|&(_, reg)| places.readers[reg].iter().copied()));
    for block in reloading.iter() {
        add_reloads(
            function,
            block,
            |reg| spilled[reg].is_some_and(|from| from <= block.index()),
            &mut slots,
        );
    }
    for (preheader, reg) in preheaders {
        let inst = spill(function, reg, slots[reg].expect("a live value has a reader"), Loc::NONE);
        // The rest of the block makes the loop's first values, and needs the register for them.
        let insts = &mut function[preheader].insts;
        let made = insts.iter().position(|inst| inst.defs().any(|result| result == reg));
        insts.insert(made.map_or(0, |index| index + 1), inst);
    }
}

/// Where the values of one class are made and read.
struct Places {
    homes: SecondaryMap<Reg, usize>,
    /// In order.
    readers: SecondaryMap<Reg, Vec<Block>>,
}

impl Places {
    fn find(function: &Function, class: Class) -> Self {
        let mut places = Self { homes: SecondaryMap::new(), readers: SecondaryMap::new() };
        for (block, data) in &function.blocks {
            for reg in data.params.iter().copied().chain(data.insts.iter().flat_map(Instruction::defs)) {
                places.homes[reg] = block.index();
            }
            for reg in data.code().flat_map(Instruction::uses).chain(data.args()) {
                if function.classes[reg] == class && places.readers[reg].last() != Some(&block) {
                    places.readers[reg].push(block);
                }
            }
        }
        places
    }

    /// `None` if the loop itself reads the value.
    fn readers_after(&self, reg: Reg, span: &Range<usize>) -> Option<&[Block]> {
        let readers = &self.readers[reg];
        let later = &readers[readers.partition_point(|reader| reader.index() < span.start)..];
        later.first().is_some_and(|first| first.index() >= span.end).then_some(later)
    }
}
