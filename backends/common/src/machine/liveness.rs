//! Which virtual registers are live where, and how many.
//!
//! Each register is followed backwards from the blocks that read it to those that write it. So the
//! time and the memory are those of the result, and nothing is spent on values that stay in a block.

use std::ops::{Add, Index, IndexMut};

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use pisac_ir::analysis::Cfg;
use pisac_ir::sized_map;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Block, Class, Function, Instruction, Reg};

/// A number of registers for each [`Class`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure(pub [i32; 3]);

impl Pressure {
    /// Whether no class that `change` adds to ends up past its limit.
    pub(super) fn has_room_for(self, change: Self, limits: Self) -> bool {
        (0..3).all(|class| change.0[class] <= 0 || self.0[class] + change.0[class] <= limits.0[class])
    }

    #[must_use]
    pub fn max(self, other: Self) -> Self {
        Self(std::array::from_fn(|class| self.0[class].max(other.0[class])))
    }
}

impl Add for Pressure {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|class| self.0[class] + other.0[class]))
    }
}

impl Index<Class> for Pressure {
    type Output = i32;

    fn index(&self, class: Class) -> &i32 {
        &self.0[class as usize]
    }
}

impl IndexMut<Class> for Pressure {
    fn index_mut(&mut self, class: Class) -> &mut i32 {
        &mut self.0[class as usize]
    }
}

pub struct Liveness {
    live_in: SecondaryMap<Block, SmallVec<[Reg; 12]>>,
}

impl Liveness {
    pub fn compute<I: Instruction>(function: &Function<I>, cfg: &Cfg) -> Self {
        // The last block that has written each register, which in SSA form is the only one.
        let mut written_in = sized_map::<Reg, PackedOption<Block>>(function.classes.len());
        let mut variable_writes = FxHashSet::default();
        let mut reads = Vec::with_capacity(function.classes.len());
        for (block, data) in &function.blocks {
            for &param in &data.params {
                written_in[param] = block.into();
            }
            for inst in data.code() {
                for reg in inst.uses().filter(|&reg| written_in[reg] != block.into()) {
                    reads.push((reg, block));
                }
                for reg in inst.defs() {
                    if let Some(earlier) = written_in[reg].expand() {
                        variable_writes.insert((reg, earlier));
                    }
                    written_in[reg] = block.into();
                }
            }
            reads.extend(data.args().filter(|&reg| written_in[reg] != block.into()).map(|reg| (reg, block)));
        }
        reads.sort_unstable();

        let mut live_in = cfg.block_map::<SmallVec<[Reg; 12]>>();
        let mut pending = Vec::new();
        for (reg, reader) in reads {
            let writes =
                |block: Block| written_in[reg] == block.into() || variable_writes.contains(&(reg, block));
            pending.push(reader);
            while let Some(block) = pending.pop() {
                if live_in[block].last() != Some(&reg) {
                    live_in[block].push(reg);
                    pending.extend(cfg.predecessors(block).iter().filter(|&&before| !writes(before)));
                }
            }
        }
        Self { live_in }
    }

    /// What is live at the start of `block`, apart from its parameters, in ascending order.
    pub fn live_in(&self, block: Block) -> &[Reg] {
        &self.live_in[block]
    }

    /// What is live after the exit of `block`, with its arguments. A register may come twice.
    pub fn live_out<'a, I: Instruction>(
        &'a self,
        function: &'a Function<I>,
        block: Block,
    ) -> impl Iterator<Item = Reg> {
        let edges = function[block].edges.iter();
        edges.flat_map(|edge| self.live_in[edge.target].iter().chain(&edge.args)).copied()
    }

    /// The most registers that are needed at once in each block.
    pub fn block_pressures<I: Instruction>(&self, function: &Function<I>) -> SecondaryMap<Block, Pressure> {
        let mut pressures = sized_map::<Block, Pressure>(function.blocks.len());
        let mut live = LiveSet::new(function);
        for (block, data) in &function.blocks {
            live.start_after(block, self);
            for inst in data.code().rev() {
                pressures[block] = pressures[block].max(live.step_back(inst));
            }
        }
        pressures
    }

    /// The most registers that are needed at once anywhere.
    pub fn peak_pressure<I: Instruction>(&self, function: &Function<I>) -> Pressure {
        self.block_pressures(function).values().copied().fold(Pressure::default(), Pressure::max)
    }
}

/// The registers that are live at one point of a backward walk through a block.
pub(super) struct LiveSet<'a, I: Instruction> {
    function: &'a Function<I>,
    /// A register is a member if it has the number of the current walk.
    marks: SecondaryMap<Reg, u32>,
    walk: u32,
    pub pressure: Pressure,
}

impl<'a, I: Instruction> LiveSet<'a, I> {
    pub fn new(function: &'a Function<I>) -> Self {
        Self { function, marks: sized_map(function.classes.len()), walk: 1, pressure: Pressure::default() }
    }

    pub fn start_after(&mut self, block: Block, liveness: &Liveness) {
        self.walk += 1;
        self.pressure = Pressure::default();
        for reg in liveness.live_out(self.function, block) {
            self.insert(reg);
        }
    }

    /// Moves from after `inst` to before it, and returns the registers that are needed while it runs.
    pub fn step_back(&mut self, inst: &I) -> Pressure {
        let mut after = self.pressure;
        for reg in inst.defs() {
            // A result needs a register even if nothing reads it.
            after[self.function.classes[reg]] += i32::from(!self.contains(reg));
            self.remove(reg);
        }
        for reg in inst.uses() {
            self.insert(reg);
        }
        after.max(self.pressure)
    }

    pub fn contains(&self, reg: Reg) -> bool {
        self.marks[reg] == self.walk
    }

    fn insert(&mut self, reg: Reg) {
        self.pressure[self.function.classes[reg]] += i32::from(!self.contains(reg));
        self.marks[reg] = self.walk;
    }

    pub fn remove(&mut self, reg: Reg) {
        self.pressure[self.function.classes[reg]] -= i32::from(self.contains(reg));
        self.marks[reg] = 0;
    }
}
