//! Makes cheap values again where they are read, instead of keeping them where registers run out.
//!
//! A value is cheap if its instruction is, and so are all its operands: a constant, or a vector
//! of one. Wherever pressure passes the limit, the cheap values that are live there and are read
//! least often are chosen. A call leaves no register, so all that are live across one are chosen.
//!
//! A chosen value is made before each of its uses. [`hoist`](super::hoist) then takes it out of
//! the loops that have room for it.

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::liveness::LiveSet;
use super::{Class, Function, Instruction, Liveness, Location, Pressure, Reg, remove_dead_code};

/// The most instructions that make one cheap value.
const LONGEST_RECIPE: u8 = 2;
/// Uses that are at most so many instructions apart share a copy.
const SHARING_DISTANCE: usize = 4;
/// How many times more often a block is taken to run for each loop around it.
const LOOP_WEIGHT: u32 = 8;

/// `limits` is how many registers of each class may be live.
pub fn rematerialize<I: Instruction>(function: &mut Function<I>, limits: Pressure) {
    let mut defined = Pressure::default();
    for &class in function.classes.values() {
        defined[class] += 1;
    }
    if defined.max(limits) == limits && !function.code().any(I::is_call) {
        return;
    }
    let recipes = find_recipes(function);
    if recipes.is_empty() {
        return;
    }
    let chosen = choose(function, &recipes, limits);
    if chosen.is_empty() {
        return;
    }
    for block in function.blocks.keys() {
        let mut copier = Copier {
            classes: &mut function.classes,
            recipes: &recipes,
            recent: Vec::new(),
            made: Vec::new(),
        };
        let data = &mut function.blocks[block];
        for (index, inst) in data.code_mut().enumerate() {
            inst.replace_uses(|reg| if chosen.contains(reg) { copier.shared_copy(reg, index) } else { reg });
            if inst.is_call() {
                copier.recent.clear();
            }
        }
        // An argument gets a copy of its own, which can then be made in the parameter's register.
        for arg in data.edges.iter_mut().flat_map(|edge| &mut edge.args).filter(|arg| chosen.contains(**arg))
        {
            *arg = copier.copy(*arg, data.insts.len());
        }
        data.insert(copier.made.into_iter());
    }
    remove_dead_code(function);
}

/// The instruction of each cheap value.
fn find_recipes<I: Instruction>(function: &Function<I>) -> FxHashMap<Reg, I> {
    let mut recipes = FxHashMap::default();
    let mut lengths = SecondaryMap::<Reg, u8>::with_default(LONGEST_RECIPE);
    for inst in function.code().filter(|inst| inst.is_cheap()) {
        let reg = inst.defs().next().expect("a cheap instruction has a result");
        let length = 1 + inst.uses().map(|operand| lengths[operand]).sum::<u8>();
        if length <= LONGEST_RECIPE && !function.variables.contains(reg) {
            lengths[reg] = length;
            recipes.insert(reg, inst.clone());
        }
    }
    recipes
}

fn choose<I: Instruction>(
    function: &Function<I>,
    recipes: &FxHashMap<Reg, I>,
    limits: Pressure,
) -> EntitySet<Reg> {
    let depths = function.loop_depths();
    let mut weights = SecondaryMap::<Reg, u32>::new();
    for (block, data) in &function.blocks {
        let weight = if data.is_cold { 0 } else { LOOP_WEIGHT.saturating_pow(depths[block.index()]) };
        for reg in data.code().flat_map(I::uses).chain(data.args()) {
            weights[reg] = weights[reg].saturating_add(weight);
        }
    }

    let liveness = Liveness::compute(function, &function.cfg());
    let mut live = LiveSet::new(function);
    let mut chosen = EntitySet::new();
    // The cheap values that are live, among others that no longer are.
    let mut candidates = Vec::new();
    for (block, data) in &function.blocks {
        let admit = |reg: Reg, live: &mut LiveSet<I>, candidates: &mut Vec<Reg>, chosen: &EntitySet<Reg>| {
            if chosen.contains(reg) {
                live.remove(reg);
            } else if recipes.contains_key(&reg) {
                candidates.push(reg);
            }
        };
        live.start_after(block, &liveness);
        candidates.clear();
        for reg in liveness.live_out(function, block) {
            admit(reg, &mut live, &mut candidates, &chosen);
        }
        for inst in data.code().rev() {
            let limits = if inst.is_call() { Pressure::default() } else { limits };
            if live.pressure.max(limits) != limits {
                candidates.retain(|&reg| live.contains(reg));
                candidates.sort_unstable_by_key(|&reg| (weights[reg], reg));
                candidates.dedup();
                for &reg in &candidates {
                    let class = function.classes[reg];
                    if live.pressure[class] > limits[class] {
                        live.remove(reg);
                        chosen.insert(reg);
                    }
                }
            }
            live.step_back(inst);
            for reg in inst.uses() {
                admit(reg, &mut live, &mut candidates, &chosen);
            }
        }
    }
    chosen
}

/// Makes the copies for one block.
struct Copier<'a, I> {
    classes: &'a mut PrimaryMap<Reg, Class>,
    recipes: &'a FxHashMap<Reg, I>,
    /// A value, its copy, and the index of the instruction that the copy was made for.
    recent: Vec<(Reg, Reg, usize)>,
    made: Vec<(usize, I)>,
}

impl<I: Instruction> Copier<'_, I> {
    fn shared_copy(&mut self, reg: Reg, index: usize) -> Reg {
        self.recent.retain(|&(.., made_at)| index - made_at <= SHARING_DISTANCE);
        if let Some(&(_, copy, _)) = self.recent.iter().find(|(original, ..)| *original == reg) {
            return copy;
        }
        let copy = self.copy(reg, index);
        self.recent.push((reg, copy, index));
        copy
    }

    fn copy(&mut self, reg: Reg, index: usize) -> Reg {
        let copy = self.classes.push(self.classes[reg]);
        let mut inst = self.recipes[&reg].clone();
        inst.assign(|operand, _| {
            Location::Virtual(if operand == reg { copy } else { self.copy(operand, index) })
        });
        self.made.push((index, inst));
        copy
    }
}
