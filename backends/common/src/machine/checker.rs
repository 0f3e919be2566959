//! Proves that allocated code reads the same values as the code before allocation.
//!
//! The two are run side by side on symbols. For each register and slot of the allocated code, the
//! state has the *names* whose current value it holds: the virtual and fixed registers of the code
//! before. A move in the allocated code passes names on. A move or a block parameter in the code
//! before gives a value one more name. Every other instruction is in both, in the same order, and
//! must find the name of each source in the register that it reads. Where paths join, only what
//! holds on all of them is kept.
//!
//! This is the method of regalloc2's checker, but it takes nothing from the allocator. So it also
//! covers whatever a target does afterwards, and moves that are dropped.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{Block, Class, Function, Instruction, Liveness, Location, Move, Operand, Role};

/// Checks the registers of one class. `after` must have the blocks and instructions of `before`,
/// except for moves and undefined values.
pub fn check_allocation<I: Instruction>(
    before: &Function<I>,
    after: &Function<I>,
    class: Class,
) -> Result<(), String> {
    let cfg = before.cfg();
    let liveness = Liveness::compute(before, &cfg);
    let mut received = State::default();
    for operand in before[cfg.entry()].code().flat_map(I::operands) {
        if operand.class == class && operand.reg().is_none() {
            received.names.insert(operand.location, smallvec![operand.location]);
        }
    }
    let mut states = SecondaryMap::<Block, Option<State>>::new();
    states[cfg.entry()] = Some(received);
    let mut pending = BTreeSet::from([cfg.entry()]);
    while let Some(block) = pending.pop_first() {
        let mut state = states[block].clone().expect("a pending block has been reached");
        // States only shrink, so a fault that is found now would be found at the end too.
        let result = state.run_block(before[block].code(), after[block].code(), class);
        result.map_err(|fault| format!("in {block} of @{}: {fault}", before.name))?;
        for edge in &before[block].edges {
            let mut renamed = FxHashMap::<Location, Names>::default();
            let kept = liveness.live_in(edge.target).iter().map(|reg| (reg, reg));
            for (&from, &to) in edge.args.iter().zip(&before[edge.target].params).chain(kept) {
                renamed.entry(Location::Virtual(from)).or_default().push(Location::Virtual(to));
            }
            let arriving = state.renamed(&renamed);
            let met = match &states[edge.target] {
                Some(known) => known.meet(&arriving),
                None => arriving,
            };
            if states[edge.target].as_ref().is_none_or(|known| !known.is_same(&met)) {
                states[edge.target] = Some(met);
                pending.insert(edge.target);
            }
        }
    }
    Ok(())
}

type Names = SmallVec<[Location; 2]>;

#[derive(Clone, Default)]
struct State {
    names: FxHashMap<Location, Names>,
    /// The names that any register may stand for.
    undefined: FxHashSet<Location>,
}

impl State {
    fn run_block<'a, I: Instruction + 'a>(
        &mut self,
        before: impl Iterator<Item = &'a I>,
        after: impl Iterator<Item = &'a I>,
        class: Class,
    ) -> Result<(), String> {
        let mut after = after.filter(|inst| !inst.is_undefined());
        for old in before {
            if old.is_undefined() {
                self.undefined.extend(old.defs().map(Location::Virtual));
            } else if let Some(copy) = old.as_move() {
                if copy.class == class {
                    self.add_name(copy);
                }
            } else {
                let new = loop {
                    let new = after.next().ok_or_else(|| format!("`{old}` is missing"))?;
                    match new.as_move() {
                        Some(copy) if copy.class == class => self.move_names(copy),
                        Some(_) => {}
                        None => break new,
                    }
                };
                self.run(old, new, class).map_err(|fault| format!("`{old}` became `{new}`, {fault}"))?;
            }
        }
        after.next().map_or(Ok(()), |extra| Err(format!("`{extra}` was added")))
    }

    fn run<I: Instruction>(&mut self, old: &I, new: &I, class: Class) -> Result<(), String> {
        if !old.operands().map(|it| (it.class, it.role)).eq(new.operands().map(|it| (it.class, it.role))) {
            return Err("which has other operands".into());
        }
        let pairs = || old.operands().zip(new.operands()).filter(|(old, _)| old.class == class);
        let is_read = |(_, new): &(Operand, Operand)| new.role == Role::Use;
        for (old, new) in pairs() {
            let fault = match new.role {
                _ if new.reg().is_some() => "is still virtual",
                Role::Use if !self.holds(new.location, old.location) => "has another value",
                Role::EarlyDef if pairs().filter(is_read).any(|(_, read)| read.location == new.location) => {
                    "is written before it is read"
                }
                _ => continue,
            };
            return Err(format!("where {:?} {fault}", new.location));
        }
        if old.is_call() {
            self.names.retain(|location, _| matches!(location, Location::Slot(_)));
        }
        for (old, new) in pairs().filter(|pair| !is_read(pair)) {
            self.forget(old.location);
            self.names.insert(new.location, smallvec![old.location]);
        }
        Ok(())
    }

    fn holds(&self, location: Location, name: Location) -> bool {
        self.undefined.contains(&name) || self.names.get(&location).is_some_and(|names| names.contains(&name))
    }

    /// A virtual register is not live where it is defined, so only a fixed one can have an old value.
    fn forget(&mut self, name: Location) {
        if !matches!(name, Location::Virtual(_)) {
            self.undefined.remove(&name);
            for names in self.names.values_mut() {
                names.retain(|other| *other != name);
            }
        }
    }

    fn add_name(&mut self, copy: Move) {
        if copy.to == copy.from {
            return;
        }
        self.forget(copy.to);
        if self.undefined.contains(&copy.from) {
            self.undefined.insert(copy.to);
        }
        for names in self.names.values_mut().filter(|names| names.contains(&copy.from)) {
            names.push(copy.to);
        }
    }

    fn move_names(&mut self, copy: Move) {
        let names = self.names.get(&copy.from).cloned().unwrap_or_default();
        self.names.insert(copy.to, names);
    }

    /// The state with new names for each old one. Those that have none are dropped.
    fn renamed(&self, renamed: &FxHashMap<Location, Names>) -> Self {
        let rename = |name: &Location| renamed.get(name).into_iter().flatten().copied();
        let names =
            self.names.iter().map(|(&location, names)| (location, names.iter().flat_map(rename).collect()));
        Self {
            names: names.filter(|(_, names): &(_, Names)| !names.is_empty()).collect(),
            undefined: self.undefined.iter().flat_map(rename).collect(),
        }
    }

    fn facts(&self) -> impl Iterator<Item = (Location, Location)> {
        self.names.iter().flat_map(|(&location, names)| names.iter().map(move |&name| (location, name)))
    }

    fn meet(&self, other: &Self) -> Self {
        let mut met = Self { undefined: &self.undefined & &other.undefined, ..Self::default() };
        for (location, name) in self.facts().chain(other.facts()) {
            if self.holds(location, name) && other.holds(location, name) && !met.holds(location, name) {
                met.names.entry(location).or_default().push(name);
            }
        }
        met
    }

    /// `smaller` is a meet with this state.
    fn is_same(&self, smaller: &Self) -> bool {
        self.undefined.len() == smaller.undefined.len()
            && self.facts().all(|(location, name)| smaller.holds(location, name))
    }
}
