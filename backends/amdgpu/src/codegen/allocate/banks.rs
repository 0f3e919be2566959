//! Runs regalloc2 over as many registers as a file has.
//!
//! A *bank* is one of its register classes. Values are dealt out to the banks so that their
//! pressures stay level, and each run of regalloc2 serves three banks. Each register of a bank
//! becomes a variable, which is given a real register later.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::unionfind::UnionFind;
use pisac_backend::Options;
use pisac_backend::machine::{self, Class, Instruction, Liveness, Location, Move};
use pisac_ir::{Diagnostic, sized_map};
use regalloc2::{MachineEnv, PReg, PRegSet};

use super::Pool;
use crate::codegen::mir::{Graph, Inst, Reg};

/// regalloc2 takes the 64th register of its first class to mean "none".
const BANK_LIMIT: u32 = 63;
const CLASSES: [Class; 3] = [Class::Int, Class::Float, Class::Vector];
/// How many registers fewer than the comfortable number regalloc2 gets when it has to spill. It
/// then fills all that it has, which leaves tuples no room.
const SPILLING_MARGIN: u32 = 4;
/// What regalloc2 is given under [`Stress::few_registers`](pisac_backend::Stress).
const FEW_REGISTERS: u32 = 8;

/// What regalloc2 is asked to do.
struct Plan {
    banks: u32,
    bank_size: u32,
    /// Where nothing is spilled, it has only the moves for block parameters to decide. It then sees
    /// just the parameters and their arguments.
    sees_all: bool,
}

impl Plan {
    /// Returns nothing if there is nothing to decide.
    fn choose(graph: &Graph, pool: Pool, options: &Options) -> Option<Self> {
        let class = pool.file.class();
        if options.stress.few_registers {
            let words = |inst: &Inst| inst.words.iter().filter(|word| word.is_virtual_in(pool.file)).count();
            let most_words = graph.code().map(words).max().unwrap_or(0) as u32;
            return Some(Self::spilling(FEW_REGISTERS.max(most_words + 2)));
        }
        let has_calls = graph.code().any(Inst::is_call);
        let has_work = has_calls || graph.blocks.values().any(|block| !block.params.is_empty());
        // The number of values bounds the pressure, and often settles the matter.
        let mut pressure = graph.classes.values().filter(|&&other| other == class).count() as u32;
        if pressure > pool.comfortable() || has_work && banks_for(pressure) > 1 {
            pressure = Liveness::compute(graph, &graph.cfg()).peak_pressure(graph)[class] as u32;
        }
        if pressure > pool.comfortable() {
            return Some(Self::spilling(pool.comfortable() - SPILLING_MARGIN));
        }
        has_work.then(|| Self { banks: banks_for(pressure), bank_size: BANK_LIMIT, sees_all: has_calls })
    }

    fn spilling(registers: u32) -> Self {
        let banks = registers.div_ceil(BANK_LIMIT);
        Self { banks, bank_size: registers / banks, sees_all: true }
    }
}

/// With some slack, since the banks do not fill evenly.
fn banks_for(pressure: u32) -> u32 {
    (pressure + pressure / 8 + 4).div_ceil(BANK_LIMIT)
}

pub fn allocate(graph: &mut Graph, pool: Pool, options: &Options) -> Result<(), Diagnostic> {
    let Some(plan) = Plan::choose(graph, pool, options) else { return Ok(()) };
    let class = pool.file.class();
    let mut bank_of = sized_map::<Reg, Option<u8>>(graph.classes.len());
    for block in graph.blocks.values() {
        let defined = block.insts.iter().filter(|_| plan.sees_all).flat_map(Inst::defs);
        for reg in block.params.iter().copied().chain(block.args()).chain(defined) {
            bank_of[reg] = (graph.classes[reg] == class).then_some(0);
        }
    }
    if plan.banks > 1 {
        deal(graph, &plan, &mut bank_of);
        copy_between_banks(graph, &mut bank_of);
    }
    let machine = machine(plan.bank_size);
    for first in (0..plan.banks as usize).step_by(CLASSES.len()) {
        let banks = CLASSES.len().min(plan.banks as usize - first);
        let size = plan.bank_size as usize;
        let variables: Vec<Reg> = (0..banks * size).map(|_| graph.new_variable(class)).collect();
        let class_in_machine =
            |reg: Reg| CLASSES.get(usize::from(bank_of[reg]?).checked_sub(first)?).copied();
        let meaning = |register: PReg| {
            (class, Location::Virtual(variables[register.class() as usize * size + register.hw_enc()]))
        };
        machine::allocate_some(graph, &machine, options.verify, class_in_machine, meaning)?;
    }
    Ok(())
}

fn machine(bank_size: u32) -> MachineEnv {
    let registers = |class| {
        let mut below = PRegSet::empty();
        below.add_up_to(PReg::new(0, class));
        let mut all = PRegSet::empty();
        all.add_up_to(PReg::new(bank_size as usize, class));
        all & below.invert()
    };
    MachineEnv {
        preferred_regs_by_class: CLASSES.map(registers),
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

/// Gives each value that has a bank the emptiest one. Those that meet at a block parameter share
/// one while it has room.
fn deal(graph: &Graph, plan: &Plan, bank_of: &mut SecondaryMap<Reg, Option<u8>>) {
    let liveness = Liveness::compute(graph, &graph.cfg());
    let mut families = UnionFind::<usize>::new(graph.classes.len());
    let mut definitions = Vec::new();
    let mut ends = sized_map::<Reg, u32>(graph.classes.len());
    let mut time = 0;
    for (block, data) in &graph.blocks {
        definitions.extend(data.params.iter().map(|&param| (param, time)));
        for inst in data.code() {
            time += 1;
            definitions.extend(inst.defs().map(|reg| (reg, time)));
            for reg in inst.uses() {
                ends[reg] = time;
            }
        }
        for reg in liveness.live_out(graph, block) {
            ends[reg] = time;
        }
        for edge in &data.edges {
            for (arg, param) in edge.args.iter().zip(&graph[edge.target].params) {
                families.union(arg.index(), param.index());
            }
        }
    }

    let mut family_banks = vec![None; graph.classes.len()];
    let mut loads = vec![0; plan.banks as usize];
    let mut live = BinaryHeap::new();
    for (reg, start) in definitions {
        let Some(own_bank) = &mut bank_of[reg] else { continue };
        while let Some(&Reverse((_, bank))) = live.peek().filter(|&&Reverse((end, _))| end <= start) {
            loads[bank] -= 1;
            live.pop();
        }
        let emptiest = (0..loads.len()).min_by_key(|&bank| loads[bank]).unwrap_or(0);
        let family_bank = &mut family_banks[families.find_mut(reg.index())];
        let has_room = |&bank: &usize| loads[bank] < plan.bank_size || loads[emptiest] >= plan.bank_size;
        let bank = family_bank.filter(has_room).unwrap_or(emptiest);
        *family_bank = Some(bank);
        *own_bank = bank as u8;
        loads[bank] += 1;
        live.push(Reverse((ends[reg].max(start + 1), bank)));
    }
}

/// Makes every argument lie in the bank of its parameter.
fn copy_between_banks(graph: &mut Graph, bank_of: &mut SecondaryMap<Reg, Option<u8>>) {
    for block in graph.blocks.keys() {
        let mut edges = std::mem::take(&mut graph[block].edges);
        for edge in &mut edges {
            for (index, arg) in edge.args.iter_mut().enumerate() {
                let bank = bank_of[graph[edge.target].params[index]];
                if bank_of[*arg] != bank {
                    let class = graph.classes[*arg];
                    let from = Location::Virtual(*arg);
                    *arg = graph.new_reg(class);
                    bank_of[*arg] = bank;
                    let copy = Inst::from_move(
                        Move { class, to: Location::Virtual(*arg), from },
                        &graph[block].exit,
                    );
                    graph[block].insts.push(copy);
                }
            }
        }
        graph[block].edges = edges;
    }
}
