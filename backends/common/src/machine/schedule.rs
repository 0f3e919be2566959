//! A list scheduler for each block, which hides latency and keeps to a limit on pressure.
//!
//! It models a processor that issues in order. At each step it takes the ready instruction that can
//! start soonest. Ties go to loads and what they need, and then to the order of the source.
//!
//! A greedy scheduler can fill the registers with values whose readers need yet more. This one
//! cannot: it keeps the pressure that the remaining instructions would have in their old order.
//! Taking an instruction early changes that only at the ones that it overtakes, and is allowed only
//! if all of them stay within the limit. The first that remains is always allowed.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::unionfind::UnionFind;
use pisac_ir::sized_map;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::liveness::LiveSet;
use super::{Block, BlockData, Effects, Function, Instruction, Liveness, Pressure, Reg, Resources};

/// How many instructions one may overtake.
const WINDOW: usize = 128;
/// An instruction that would stall too must start at least so many cycles sooner to go first.
const LEAST_GAIN: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// The cycles until the next instruction can start.
    pub issue: u32,
    /// The cycles until the results can be read.
    pub latency: u32,
    /// Whether the latency is long enough to be worth more registers, as that of a load is.
    pub is_slow: bool,
}

/// How many registers may be live after an instruction has been moved up.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For a slow instruction, or one that it depends on.
    pub slow: Pressure,
    pub others: Pressure,
}

/// `limits` is given the most registers that are live anywhere in the function now.
pub fn schedule<I: Instruction>(
    function: &mut Function<I>,
    timing: impl Fn(&I) -> Timing,
    limits: impl FnOnce(Pressure) -> Limits,
) {
    let liveness = Liveness::compute(function, &function.cfg());
    let pressures = pressure_at_each_instruction(function, &liveness);
    let mut scheduler = Scheduler {
        limits: limits(pressures.iter().copied().fold(Pressure::default(), Pressure::max)),
        units: Vec::new(),
        links: Vec::new(),
        producers: sized_map(function.classes.len()),
        uses_left: sized_map(function.classes.len()),
        families: families(function),
    };
    let mut pressures = &pressures[..];
    let mut ranks = Vec::new();
    for block in function.blocks.keys() {
        let own;
        (own, pressures) = pressures.split_at(function[block].insts.len() + 1);
        if function[block].insts.len() > 2 && !function[block].is_cold {
            scheduler.find_units(function, block, own, &timing);
            scheduler.link_units(function, block, &liveness);
            scheduler.rank(function, block, &mut ranks);
            permute(&mut function[block].insts, &mut ranks);
            for reg in liveness.live_out(function, block) {
                scheduler.uses_left[reg] = 0;
            }
        }
    }
}

fn pressure_at_each_instruction<I: Instruction>(
    function: &Function<I>,
    liveness: &Liveness,
) -> Vec<Pressure> {
    let mut live = LiveSet::new(function);
    let mut pressures = Vec::with_capacity(function.classes.len());
    for (block, data) in function.blocks.iter().rev() {
        live.start_after(block, liveness);
        pressures.extend(data.code().rev().map(|inst| live.step_back(inst)));
    }
    pressures.reverse();
    pressures
}

/// Groups the registers that should become one: an argument with its parameter, and a variable with
/// what is copied to or from it. A new member that is made while an old one is live would cost a move.
fn families<I: Instruction>(function: &Function<I>) -> SecondaryMap<Reg, Option<Reg>> {
    let mut pairs = Vec::new();
    for edge in function.blocks.values().flat_map(|block| &block.edges) {
        pairs.extend(edge.args.iter().copied().zip(function[edge.target].params.iter().copied()));
    }
    if !function.variables.is_empty() {
        let copies = function.code().flat_map(|inst| inst.defs().zip(inst.uses()));
        pairs.extend(
            copies.filter(|&(to, from)| function.variables.contains(to) || function.variables.contains(from)),
        );
    }
    let mut families = SecondaryMap::new();
    if !pairs.is_empty() {
        let mut sets = UnionFind::<u32>::new(function.classes.len());
        for &(a, b) in &pairs {
            sets.union(a.as_u32(), b.as_u32());
        }
        for reg in pairs.into_iter().flat_map(<[Reg; 2]>::from) {
            families[reg] = Some(Reg::new(sets.find_mut(reg.as_u32()) as usize));
        }
    }
    families
}

/// Moves each item to the index that `ranks` gives it.
fn permute<T>(items: &mut [T], ranks: &mut [usize]) {
    for index in 0..items.len() {
        while ranks[index] != index {
            let rank = ranks[index];
            items.swap(index, rank);
            ranks.swap(index, rank);
        }
    }
}

/// Instructions that stay together: those from a write of the flags to its last read, or that fuse.
struct Unit {
    insts: Range<usize>,
    effects: Effects,
    timing: Timing,
    /// What it would be if all the units that remain ran in their old order.
    pressure: Pressure,
    /// If it is slow or leads to a slow unit: how many units must have run before memory lets that start.
    urgent_from: usize,
    /// How many of its predecessors remain.
    waiting_for: u32,
    earliest_start: u32,
    first_link: Option<u32>,
    is_placed: bool,
}

/// A dependence, in the list of the earlier unit.
struct Link {
    from: usize,
    to: usize,
    carries_value: bool,
    next: Option<u32>,
}

struct Scheduler {
    limits: Limits,
    units: Vec<Unit>,
    /// In the order of their later units.
    links: Vec<Link>,
    /// The block and the unit that last defined each register.
    producers: SecondaryMap<Reg, Option<(Block, u32)>>,
    /// The reads of each register that remain in the block, and more if it is live afterwards.
    uses_left: SecondaryMap<Reg, u32>,
    families: SecondaryMap<Reg, Option<Reg>>,
}

impl Scheduler {
    fn find_units<I: Instruction>(
        &mut self,
        function: &Function<I>,
        block: Block,
        pressures: &[Pressure],
        timing: impl Fn(&I) -> Timing,
    ) {
        let data = &function[block];
        self.units.clear();
        let mut flags_are_live = false;
        for index in (0..=data.insts.len()).rev() {
            let inst = data.at(index);
            let mut effects = inst.effects();
            effects.is_barrier |= index == data.insts.len() || inst.is_call();
            let timing = timing(inst);
            match self.units.last_mut() {
                Some(unit) if flags_are_live || inst.fuses_with(data.at(index + 1)) => {
                    unit.insts.start = index;
                    unit.effects.reads |= effects.reads;
                    unit.effects.writes |= effects.writes;
                    unit.effects.is_barrier |= effects.is_barrier;
                    unit.timing.issue += timing.issue;
                    unit.timing.latency = timing.latency.max(timing.issue + unit.timing.latency);
                    unit.timing.is_slow |= timing.is_slow;
                    unit.pressure = unit.pressure.max(pressures[index]);
                }
                _ => self.units.push(Unit {
                    insts: index..index + 1,
                    effects,
                    timing,
                    pressure: pressures[index],
                    urgent_from: usize::MAX,
                    waiting_for: 0,
                    earliest_start: 0,
                    first_link: None,
                    is_placed: false,
                }),
            }
            flags_are_live &= !effects.writes.meets(Resources::FLAGS);
            flags_are_live |= effects.reads.meets(Resources::FLAGS);
        }
        self.units.reverse();
    }

    fn link_units<I: Instruction>(&mut self, function: &Function<I>, block: Block, liveness: &Liveness) {
        self.links.clear();
        for reg in liveness.live_out(function, block) {
            self.uses_left[reg] = 1;
        }
        let mut writers: [Vec<usize>; Resources::COUNT] = Default::default();
        let mut readers: [Vec<usize>; Resources::COUNT] = Default::default();
        let mut family_readers = FxHashMap::<Reg, SmallVec<[usize; 4]>>::default();
        let mut last_with_variable = None;
        for this in 0..self.units.len() {
            let mut has_variable = false;
            for inst in self.units[this].insts.clone().map(|index| function[block].at(index)) {
                for reg in inst.uses() {
                    self.uses_left[reg] += 1;
                    has_variable |= function.variables.contains(reg);
                    let producer = self.producers[reg].filter(|&(home, _)| home == block);
                    self.link(producer.map(|(_, unit)| unit as usize), this, true);
                    if let Some(family) = self.families[reg] {
                        family_readers.entry(family).or_default().push(this);
                    }
                }
                for reg in inst.defs() {
                    self.producers[reg] = Some((block, this as u32));
                    has_variable |= function.variables.contains(reg);
                    let readers = self.families[reg].and_then(|family| family_readers.remove(&family));
                    for reader in readers.into_iter().flatten() {
                        self.link(Some(reader), this, false);
                    }
                }
            }
            if has_variable {
                self.link(last_with_variable.replace(this), this, false);
            }
            let Effects { reads, writes, .. } = self.units[this].effects;
            let mut after_writers = 0;
            for resource in (reads | writes).indices() {
                let writer = self.last_conflict(&function[block], this, &writers[resource]);
                self.link(writer, this, false);
                after_writers = after_writers.max(writer.map_or(0, |writer| writer + 1));
                readers[resource].push(this);
            }
            for resource in writes.indices() {
                writers[resource].push(this);
                for reader in readers[resource].drain(..) {
                    self.link(Some(reader), this, false);
                }
            }
            if self.units[this].timing.is_slow {
                self.units[this].urgent_from = after_writers;
            }
        }
        for link in self.links.iter().rev().filter(|link| link.carries_value) {
            let urgent_from = self.units[link.from].urgent_from.min(self.units[link.to].urgent_from);
            self.units[link.from].urgent_from = urgent_from;
        }
    }

    /// The latest of `writers` that `this` must follow. Only a load may pass any, so they stay in order.
    fn last_conflict<I: Instruction>(
        &self,
        block: &BlockData<I>,
        this: usize,
        writers: &[usize],
    ) -> Option<usize> {
        let only_inst = |unit: usize| {
            block.insts.get(self.units[unit].insts.clone()).and_then(|insts| match insts {
                [only] => Some(only),
                _ => None,
            })
        };
        let load = only_inst(this).filter(|_| self.units[this].effects.writes == Resources::NONE);
        let may_pass = |writer: usize| {
            this - writer < WINDOW
                && load.zip(only_inst(writer)).is_some_and(|(load, store)| load.is_apart_from(store))
        };
        writers.iter().copied().rfind(|&writer| !may_pass(writer))
    }

    fn link(&mut self, from: Option<usize>, to: usize, carries_value: bool) {
        if let Some(from) = from.filter(|&from| from != to) {
            let next = self.units[from].first_link.replace(self.links.len() as u32);
            self.links.push(Link { from, to, carries_value, next });
            self.units[to].waiting_for += 1;
        }
    }

    /// Finds the new index of each instruction.
    fn rank<I: Instruction>(&mut self, function: &Function<I>, block: Block, ranks: &mut Vec<usize>) {
        ranks.resize(function[block].insts.len() + 1, 0);
        let mut placed = 0;
        let mut now = 0;
        let mut first = 0;
        while first < self.units.len() {
            let chosen = self.choose(function, block, first, now);
            let change = self.run_through(function, block, chosen);
            for overtaken in &mut self.units[first..chosen] {
                overtaken.pressure = overtaken.pressure + change;
            }
            let unit = &mut self.units[chosen];
            unit.is_placed = true;
            for index in unit.insts.clone() {
                ranks[index] = placed;
                placed += 1;
            }
            let start = now.max(unit.earliest_start);
            let ready = start + unit.timing.latency;
            now = start + unit.timing.issue;
            let mut next = unit.first_link;
            while let Some(link) = next.map(|index| &self.links[index as usize]) {
                let successor = &mut self.units[link.to];
                successor.waiting_for -= 1;
                if link.carries_value {
                    successor.earliest_start = successor.earliest_start.max(ready);
                }
                next = link.next;
            }
            while self.units.get(first).is_some_and(|unit| unit.is_placed) {
                first += 1;
            }
        }
        debug_assert_eq!(ranks.last(), Some(&function[block].insts.len()), "the exit stays last");
    }

    /// The unit to run next, where `first` is the earliest that remains.
    fn choose<I: Instruction>(
        &mut self,
        function: &Function<I>,
        block: Block,
        first: usize,
        now: u32,
    ) -> usize {
        debug_assert_eq!(self.units[first].waiting_for, 0, "dependences go forwards");
        let cost = |unit: &Unit| (unit.earliest_start.max(now), unit.urgent_from > first);
        let mut best = first;
        let mut best_cost = cost(&self.units[first]);
        let mut overtaken = Pressure::default();
        for index in first..self.units.len().min(first + WINDOW) {
            let unit = &self.units[index];
            // Without a stall to fill, the old order stands.
            if unit.effects.is_barrier || best_cost.0 == now && (best == first || !best_cost.1) {
                break;
            } else if unit.is_placed {
                continue;
            }
            let pressure = unit.pressure;
            let own_cost = cost(unit);
            let is_urgent = unit.urgent_from <= first;
            let gains =
                is_urgent || own_cost.0 == now || own_cost.0 + LEAST_GAIN <= self.units[first].earliest_start;
            if unit.waiting_for == 0 && own_cost < best_cost && gains {
                let limits = if is_urgent { self.limits.slow } else { self.limits.others };
                if overtaken.has_room_for(self.change_by(function, block, index), limits) {
                    best = index;
                    best_cost = own_cost;
                }
            }
            overtaken = overtaken.max(pressure);
        }
        best
    }

    /// Takes the reads of a unit from those that remain, and returns how it changes the pressure.
    fn run_through<I: Instruction>(&mut self, function: &Function<I>, block: Block, unit: usize) -> Pressure {
        let mut change = Pressure::default();
        for inst in self.units[unit].insts.clone().map(|index| function[block].at(index)) {
            for reg in inst.uses() {
                self.uses_left[reg] -= 1;
                change[function.classes[reg]] -= i32::from(self.uses_left[reg] == 0);
            }
            for reg in inst.defs() {
                change[function.classes[reg]] += i32::from(self.uses_left[reg] > 0);
            }
        }
        change
    }

    /// How a unit would change the pressure if it ran now.
    fn change_by<I: Instruction>(&mut self, function: &Function<I>, block: Block, unit: usize) -> Pressure {
        let change = self.run_through(function, block, unit);
        for index in self.units[unit].insts.clone() {
            for reg in function[block].at(index).uses() {
                self.uses_left[reg] += 1;
            }
        }
        change
    }
}
