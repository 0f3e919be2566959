//! Register allocation with regalloc2.
//!
//! regalloc2 wants a function as flat tables, with blocks and instructions numbered in order. A
//! back end describes its code to a [`Problem`] in one walk, solves it, and applies the [`Output`]
//! in a second walk over the same instructions.
//!
//! The code must be in SSA form and have no critical edge. The first block is the entry and has no
//! parameters. Every block ends with an instruction that stands for its branch or its return, and
//! a jump to a block with several predecessors has no operands of its own.

use std::cell::RefCell;

use pisac_ir::{Diagnostic, Loc};
use regalloc2::checker::Checker;
use regalloc2::{
    Block, Ctx, Function, Inst, InstRange, MachineEnv, Operand, Output, PRegSet, RegClass, RegallocOptions,
    VReg,
};
use rustc_hash::FxHashMap;

/// Lists that lie end to end in one vector.
#[derive(Debug)]
struct Lists<T> {
    items: Vec<T>,
    /// Where each list starts in `items`, and then where the last one ends.
    bounds: Vec<u32>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { items: Vec::new(), bounds: vec![0] }
    }
}

impl<T> Lists<T> {
    fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.bounds.push(self.items.len() as u32);
    }

    fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    fn get(&self, index: usize) -> &[T] {
        &self.items[self.bounds[index] as usize..self.bounds[index + 1] as usize]
    }
}

/// A function as regalloc2 sees it. Describe each block with [`begin_block`](Self::begin_block),
/// its instructions, its edges, and [`end_block`](Self::end_block).
#[derive(Debug, Default)]
pub struct Problem {
    spill_slot_sizes: [usize; 3],
    vreg_count: usize,
    operands: Lists<Operand>,
    clobbers: FxHashMap<Inst, PRegSet>,
    block_ends: Vec<Inst>,
    block_of: Vec<Block>,
    params: Lists<VReg>,
    successors: Lists<Block>,
    /// One list for each item of `successors`.
    edge_args: Lists<VReg>,
    predecessors: Lists<Block>,
}

impl Problem {
    /// `spill_slot_sizes` is the number of slots that a value of each class takes.
    pub fn new(spill_slot_sizes: [usize; 3]) -> Self {
        Self { spill_slot_sizes, ..Self::default() }
    }

    pub fn reserve(&mut self, blocks: usize, insts: usize, operands: usize) {
        self.operands.items.reserve(operands);
        self.operands.bounds.reserve(insts);
        self.block_of.reserve(insts);
        self.block_ends.reserve(blocks);
        self.params.bounds.reserve(blocks);
        self.successors.bounds.reserve(blocks);
        self.successors.items.reserve(2 * blocks);
        self.edge_args.bounds.reserve(2 * blocks);
    }

    /// Makes the next virtual register. They are numbered from 0, across classes.
    pub fn new_vreg(&mut self, class: RegClass) -> VReg {
        self.vreg_count += 1;
        VReg::new(self.vreg_count - 1, class)
    }

    /// For a back end that numbers its own virtual registers.
    pub fn set_vreg_count(&mut self, count: usize) {
        self.vreg_count = count;
    }

    pub fn begin_block(&mut self, params: impl IntoIterator<Item = VReg>) -> Block {
        self.params.push(params);
        Block::new(self.block_ends.len())
    }

    pub fn push_inst(&mut self, operands: impl IntoIterator<Item = Operand>) -> Inst {
        self.block_of.push(Block::new(self.block_ends.len()));
        self.operands.push(operands);
        Inst::new(self.operands.len() - 1)
    }

    pub fn set_clobbers(&mut self, inst: Inst, clobbers: PRegSet) {
        self.clobbers.insert(inst, clobbers);
    }

    pub fn push_edge(&mut self, target: Block, args: impl IntoIterator<Item = VReg>) {
        self.successors.items.push(target);
        self.edge_args.push(args);
    }

    /// The last instruction becomes the block's branch, or its return if it has no edge.
    pub fn end_block(&mut self) {
        self.successors.push([]);
        self.block_ends.push(Inst::new(self.operands.len()));
    }

    /// Allocates, and runs regalloc2's checkers if `verify` is set. `loc` is the function's.
    pub fn solve(&mut self, machine: &MachineEnv, verify: bool, loc: Loc) -> Result<Output, Diagnostic> {
        thread_local! {
            static CONTEXT: RefCell<Ctx> = RefCell::default();
        }
        let failure = |what: String| Diagnostic::error(loc, format!("internal error: {what}"));
        self.find_predecessors();
        let options = RegallocOptions { validate_ssa: verify, ..RegallocOptions::default() };
        let output = CONTEXT
            .with_borrow_mut(|context| regalloc2::run_with_ctx(self, machine, &options, context).cloned())
            .map_err(|error| failure(format!("register allocation failed: {error}")))?;
        if verify {
            let mut checker = Checker::new(self, machine);
            checker.prepare(&output);
            checker.run().map_err(|errors| failure(format!("wrong register allocation: {errors:?}")))?;
        }
        Ok(output)
    }

    fn find_predecessors(&mut self) {
        let count = self.block_ends.len();
        let mut bounds = vec![0; count + 1];
        for target in &self.successors.items {
            bounds[target.index()] += 1;
        }
        for block in 0..count {
            bounds[block + 1] += bounds[block];
        }
        let mut items = vec![Block::invalid(); self.successors.items.len()];
        for block in (0..count).rev() {
            for target in self.successors.get(block) {
                bounds[target.index()] -= 1;
                items[bounds[target.index()] as usize] = Block::new(block);
            }
        }
        self.predecessors = Lists { items, bounds };
    }

    /// The block that `inst` ends, if any.
    fn ended_by(&self, inst: Inst) -> Option<Block> {
        let block = self.block_of[inst.index()];
        (self.block_ends[block.index()] == inst.next()).then_some(block)
    }
}

impl Function for Problem {
    fn num_insts(&self) -> usize {
        self.operands.len()
    }

    fn num_blocks(&self) -> usize {
        self.block_ends.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let start = block.index().checked_sub(1).map_or(Inst::new(0), |before| self.block_ends[before]);
        InstRange::new(start, self.block_ends[block.index()])
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        self.successors.get(block.index())
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        self.predecessors.get(block.index())
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        self.params.get(block.index())
    }

    fn is_ret(&self, inst: Inst) -> bool {
        self.ended_by(inst).is_some_and(|block| self.block_succs(block).is_empty())
    }

    fn is_branch(&self, inst: Inst) -> bool {
        self.ended_by(inst).is_some_and(|block| !self.block_succs(block).is_empty())
    }

    fn branch_blockparams(&self, block: Block, _: Inst, successor: usize) -> &[VReg] {
        self.edge_args.get(self.successors.bounds[block.index()] as usize + successor)
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        self.operands.get(inst.index())
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        self.clobbers.get(&inst).copied().unwrap_or_default()
    }

    fn num_vregs(&self) -> usize {
        self.vreg_count
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        self.spill_slot_sizes[class as usize]
    }
}

#[cfg(test)]
mod tests {
    use regalloc2::PReg;

    use super::*;

    fn machine(registers: usize) -> MachineEnv {
        let ints = (0..registers).map(|index| PReg::new(index, RegClass::Int)).collect();
        MachineEnv {
            preferred_regs_by_class: [ints, PRegSet::empty(), PRegSet::empty()],
            non_preferred_regs_by_class: [PRegSet::empty(); 3],
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        }
    }

    /// A loop that rotates three values.
    fn rotation() -> Problem {
        let mut problem = Problem::new([1; 3]);
        let [a, b, c, x, y, z] = std::array::from_fn(|_| problem.new_vreg(RegClass::Int));
        problem.begin_block([]);
        for vreg in [a, b, c] {
            problem.push_inst([Operand::reg_def(vreg)]);
        }
        problem.push_inst([]);
        problem.push_edge(Block::new(1), [a, b, c]);
        problem.end_block();

        let header = problem.begin_block([x, y, z]);
        problem.push_inst([Operand::reg_use(x)]);
        problem.push_edge(Block::new(2), []);
        problem.push_edge(Block::new(3), []);
        problem.end_block();

        problem.begin_block([]);
        problem.push_inst([]);
        problem.push_edge(header, [y, z, x]);
        problem.end_block();

        problem.begin_block([]);
        problem.push_inst([Operand::reg_use(y), Operand::reg_use(z)]);
        problem.end_block();
        problem
    }

    #[test]
    fn spills_only_when_registers_run_out() {
        assert_eq!(rotation().solve(&machine(4), true, Loc::NONE).unwrap().num_spillslots, 0);
        assert!(rotation().solve(&machine(2), true, Loc::NONE).unwrap().num_spillslots > 0);
    }

    #[test]
    fn a_use_without_a_definition_is_an_error() {
        let mut problem = Problem::new([1; 3]);
        let vreg = problem.new_vreg(RegClass::Int);
        problem.begin_block([]);
        problem.push_inst([Operand::reg_use(vreg)]);
        problem.end_block();
        assert!(problem.solve(&machine(2), true, Loc::NONE).is_err());
    }
}
