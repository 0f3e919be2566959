//! Machine code before and after register allocation, and the passes on it that targets share.
//!
//! A target implements [`Instruction`] for its own instructions, and selects into a [`Function`].
//! That is a [`Form`](pisac_ir::passes::Form), so it prints and verifies. The passes are meant to
//! run in this order, each as a stage of the driver:
//!
//! | Pass | What it does |
//! |---|---|
//! | [`remove_dead_code`] | Drops what selection made and nothing reads |
//! | [`rematerialize`] | Makes cheap values again at their uses, where keeping them would spill |
//! | [`hoist`] | Moves invariants out of loops, as long as they have registers to stay in |
//! | [`schedule`] | Fills the latencies within each block, up to a limit on pressure |
//! | [`allocate`] | Runs regalloc2, and writes its registers, moves and spills into the code |
//! | [`check_allocation`] | Proves that the final code reads the same values as a copy from before |
//!
//! Selection need not care where an invariant goes: the second pass moves values towards their uses
//! and the third back out, each by the [`Liveness`] and pressure that it finds.
//!
//! # Invariants
//!
//! - Blocks are numbered in layout order. The first is the entry, and has no parameters. Only the
//!   back edge of a loop goes to an earlier block, and the blocks of a loop lie together.
//! - No edge is critical. A jump to a block with several predecessors has no operands.
//! - Each [`Reg`] has one definition, which dominates its uses, unless it is among the
//!   [`variables`](Function::variables).
//! - [Flags](Resources::FLAGS) are read in the block that writes them. So is any physical register
//!   that is named before allocation, except for what the function receives in its entry block.

mod checker;
mod dead_code;
mod form;
mod hoist;
mod instruction;
mod liveness;
mod regalloc;
mod rematerialize;
mod schedule;
#[cfg(test)]
mod tests;

use std::ops::{Index, IndexMut};

pub use checker::check_allocation;
use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
pub use dead_code::remove_dead_code;
pub use hoist::{Idle, hoist};
pub use instruction::{Effects, Instruction, Location, Move, Operand, Resources, Role};
pub use liveness::{Liveness, Pressure};
pub use pisac_ir::Block;
use pisac_ir::Loc;
use pisac_ir::analysis::Cfg;
pub use regalloc::{allocate, allocate_some};
pub use regalloc2::{OperandConstraint as Constraint, RegClass as Class};
pub use rematerialize::rematerialize;
pub use schedule::{Limits, Timing, schedule};
use smallvec::SmallVec;

/// A virtual register. All classes share one numbering.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u32);
entity_impl!(Reg, "r");

#[derive(Clone)]
pub struct Function<I: Instruction> {
    pub name: String,
    pub loc: Loc,
    pub blocks: PrimaryMap<Block, BlockData<I>>,
    pub classes: PrimaryMap<Reg, Class>,
    /// The registers that may have several definitions. What mentions them keeps its order.
    pub variables: EntitySet<Reg>,
    /// How many spill slots each class has. Each class numbers its own from zero.
    pub slots: [u32; 3],
}

#[derive(Clone)]
pub struct BlockData<I: Instruction> {
    pub params: Vec<Reg>,
    pub insts: Vec<I>,
    /// The jump, branch or return. It defines no register.
    pub exit: I,
    pub edges: SmallVec<[Edge; 2]>,
    /// Whether the block is expected not to run.
    pub is_cold: bool,
    pub label: I::Label,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub target: Block,
    pub args: Vec<Reg>,
}

impl Edge {
    pub fn to(target: Block) -> Self {
        Self { target, args: Vec::new() }
    }
}

impl<I: Instruction> BlockData<I> {
    pub fn new(exit: I) -> Self {
        Self {
            params: Vec::new(),
            insts: Vec::new(),
            exit,
            edges: SmallVec::new(),
            is_cold: false,
            label: I::Label::default(),
        }
    }

    /// The instructions and then the exit.
    pub fn code(&self) -> impl DoubleEndedIterator<Item = &I> {
        self.insts.iter().chain([&self.exit])
    }

    pub fn code_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut I> {
        self.insts.iter_mut().chain([&mut self.exit])
    }

    /// The instruction with this index in [`code`](Self::code).
    pub fn at(&self, index: usize) -> &I {
        self.insts.get(index).unwrap_or(&self.exit)
    }

    /// What the edges pass.
    pub fn args(&self) -> impl Iterator<Item = Reg> {
        self.edges.iter().flat_map(|edge| &edge.args).copied()
    }

    /// Puts each new instruction before the one with its index. The indices must not fall.
    pub fn insert(&mut self, additions: impl ExactSizeIterator<Item = (usize, I)>) {
        if additions.len() == 0 {
            return;
        }
        let room = Vec::with_capacity(self.insts.len() + additions.len());
        let mut old = std::mem::replace(&mut self.insts, room).into_iter();
        let mut done = 0;
        for (index, inst) in additions {
            self.insts.extend(old.by_ref().take(index - done));
            self.insts.push(inst);
            done = index;
        }
        self.insts.extend(old);
    }
}

impl<I: Instruction> Function<I> {
    pub fn new(name: &str, loc: Loc) -> Self {
        Self {
            name: name.to_owned(),
            loc,
            blocks: PrimaryMap::new(),
            classes: PrimaryMap::new(),
            variables: EntitySet::new(),
            slots: [0; 3],
        }
    }

    pub fn new_reg(&mut self, class: Class) -> Reg {
        self.classes.push(class)
    }

    pub fn new_variable(&mut self, class: Class) -> Reg {
        let reg = self.new_reg(class);
        self.variables.insert(reg);
        reg
    }

    pub fn new_slot(&mut self, class: Class) -> Location {
        self.slots[class as usize] += 1;
        Location::Slot(self.slots[class as usize] - 1)
    }

    pub fn code(&self) -> impl Iterator<Item = &I> {
        self.blocks.values().flat_map(BlockData::code)
    }

    pub fn cfg(&self) -> Cfg {
        let layout: Vec<Block> = self.blocks.keys().collect();
        Cfg::with_successors(&layout, |block| self[block].edges.iter().map(|edge| edge.target))
    }

    /// How many loops lie around each block, by its index.
    pub fn loop_depths(&self) -> Vec<u32> {
        let mut depths = vec![0u32; self.blocks.len() + 1];
        for (block, data) in &self.blocks {
            for edge in data.edges.iter().filter(|edge| edge.target <= block) {
                let header = edge.target.as_u32() as usize;
                let after = block.as_u32() as usize + 1;
                depths[header] = depths[header].wrapping_add(1);
                depths[after] = depths[after].wrapping_sub(1);
            }
        }
        for index in 1..depths.len() {
            depths[index] = depths[index].wrapping_add(depths[index - 1]);
        }
        depths
    }

    /// Changes the register of every use, the arguments of edges included.
    pub fn replace_uses(&mut self, mut replace: impl FnMut(Reg) -> Reg) {
        for block in self.blocks.values_mut() {
            for inst in block.code_mut() {
                inst.replace_uses(&mut replace);
            }
            for arg in block.edges.iter_mut().flat_map(|edge| &mut edge.args) {
                *arg = replace(*arg);
            }
        }
    }

    /// Drops the other block parameters, with their arguments.
    pub fn retain_params(&mut self, is_kept: impl Fn(Reg) -> bool) {
        for block in self.blocks.keys() {
            let mut edges = std::mem::take(&mut self[block].edges);
            for edge in &mut edges {
                let mut params = self[edge.target].params.iter();
                edge.args.retain(|_| params.next().is_some_and(|&param| is_kept(param)));
            }
            self[block].edges = edges;
        }
        for block in self.blocks.values_mut() {
            block.params.retain(|&param| is_kept(param));
        }
    }
}

impl<I: Instruction> Index<Block> for Function<I> {
    type Output = BlockData<I>;

    fn index(&self, block: Block) -> &BlockData<I> {
        &self.blocks[block]
    }
}

impl<I: Instruction> IndexMut<Block> for Function<I> {
    fn index_mut(&mut self, block: Block) -> &mut BlockData<I> {
        &mut self.blocks[block]
    }
}
