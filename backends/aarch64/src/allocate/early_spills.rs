//! Spills long-lived values before any other pass sees them, where loops nest very deeply or a
//! function is huge.
//!
//! Each level of a nest has a mask that lives through all the levels inside it, and regalloc2 then
//! takes time that is cubic in the depth. A value that lives through thousands of blocks costs time for
//! each value that it meets there. Such values would mostly be spilled anyway. If they are stored where
//! they are made and loaded where they are read, no pass sees them live.

use cranelift_entity::{EntityRef, SecondaryMap};
use pisac_backend::Stress;
use pisac_backend::machine::{Block, Instruction, Location, Reg};
use pisac_ir::{Loc, sized_map};

use crate::machine::{Action, Function, MachineInst, at};

/// No program that people write nests deeper.
const MAX_PLAIN_DEPTH: u32 = 24;
const MAX_PLAIN_BLOCKS: usize = 4000;
/// A value stays in a register for readers that are at most so many blocks later, in the same loop.
const MAX_DISTANCE: usize = 64;

pub fn spill_early(function: &mut Function, stress: Stress) {
    let depths = function.loop_depths();
    let is_forced = stress.few_registers && stress.draw(("early spills", &function.name), 3) == 0;
    let is_deep = depths.iter().any(|&depth| depth > MAX_PLAIN_DEPTH);
    if !is_deep && function.blocks.len() <= MAX_PLAIN_BLOCKS && !is_forced {
        return;
    }
    let mut homes = sized_map::<Reg, usize>(function.classes.len());
    let mut slots = SecondaryMap::<Reg, Option<u32>>::new();
    for block in function.blocks.keys() {
        let data = &function[block];
        for reg in data.params.iter().copied().chain(data.insts.iter().flat_map(Instruction::defs)) {
            homes[reg] = block.index();
        }
        let is_far = |reg: Reg| {
            depths[homes[reg]] != depths[block.index()] || block.index() - homes[reg] > MAX_DISTANCE
        };
        add_reloads(function, block, is_far, &mut slots);
    }
    for block in function.blocks.keys() {
        add_spills(function, block, &slots);
    }
}

pub(super) fn add_reloads(
    function: &mut Function,
    block: Block,
    is_far: impl Fn(Reg) -> bool,
    slots: &mut SecondaryMap<Reg, Option<u32>>,
) {
    let Function { blocks, classes, slots: slot_counts, .. } = function;
    let mut reloads = Vec::new();
    let mut reload = |reg: Reg, index: usize| {
        if !is_far(reg) {
            return reg;
        }
        let class = classes[reg];
        let count = &mut slot_counts[class as usize];
        let slot = *slots[reg].get_or_insert_with(|| std::mem::replace(count, *count + 1));
        let copy = classes.push(class);
        let result = at(Location::Virtual(copy), class.into());
        reloads.push((index, MachineInst::new(Action::EarlyReload(slot), &[result], &[], Loc::NONE)));
        copy
    };
    let data = &mut blocks[block];
    for (index, inst) in data.code_mut().enumerate() {
        inst.replace_uses(|reg| reload(reg, index));
    }
    for arg in data.edges.iter_mut().flat_map(|edge| &mut edge.args) {
        *arg = reload(*arg, data.insts.len());
    }
    data.insert(reloads.into_iter());
}

fn add_spills(function: &mut Function, block: Block, slots: &SecondaryMap<Reg, Option<u32>>) {
    let data = &function[block];
    let params = data.params.iter().map(|&param| (0, param, Loc::NONE));
    let results =
        (1..).zip(&data.insts).flat_map(|(next, inst)| inst.defs().map(move |reg| (next, reg, inst.loc)));
    let mut spills = Vec::new();
    for (index, reg, loc) in params.chain(results) {
        if let Some(slot) = slots[reg] {
            spills.push((index, spill(function, reg, slot, loc)));
        }
    }
    function[block].insert(spills.into_iter());
}

pub(super) fn spill(function: &Function, reg: Reg, slot: u32, loc: Loc) -> MachineInst {
    let source = at(Location::Virtual(reg), function.classes[reg].into());
    MachineInst::new(Action::EarlySpill(slot), &[], &[source], loc)
}
