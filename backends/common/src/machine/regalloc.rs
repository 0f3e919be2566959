//! Register allocation with regalloc2.
//!
//! regalloc2 reads a function through a trait that returns slices, so its operands and edges are
//! gathered first. It hears only of the instructions that have a register for it to choose, since
//! its time grows with their number. Its result is written back into the function.

use std::cell::RefCell;
use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use pisac_ir::{Diagnostic, sized_map};
use regalloc2::checker::Checker;
use regalloc2::{
    Allocation, Ctx, Edit, InstRange, MachineEnv, OperandKind, OperandPos, Output, PReg, PRegSet, ProgPoint,
    RegallocOptions, VReg,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Block, Class, Constraint, Function, Instruction, Location, Move, Reg, Role};

/// Replaces every virtual register and block parameter. `verify` runs regalloc2's own checkers.
pub fn allocate<I: Instruction>(
    function: &mut Function<I>,
    machine: &MachineEnv,
    verify: bool,
) -> Result<(), Diagnostic> {
    let classes = function.classes.clone();
    let physical = |register: PReg| (register.class(), Location::Register(register.hw_enc() as u8));
    allocate_some(function, machine, verify, |reg| Some(classes[reg]), physical)
}

/// For a target whose registers are not regalloc2's. `class_in_machine` says which registers to
/// allocate and in which of regalloc2's classes, and `meaning` what each of its registers stands for.
pub fn allocate_some<I: Instruction>(
    function: &mut Function<I>,
    machine: &MachineEnv,
    verify: bool,
    class_in_machine: impl Fn(Reg) -> Option<Class>,
    meaning: impl Fn(PReg) -> (Class, Location),
) -> Result<(), Diagnostic> {
    thread_local! {
        static CONTEXT: RefCell<Ctx> = RefCell::default();
    }
    let loc = function.loc;
    if function.classes.len() >= VReg::MAX {
        let message = format!("this needs more than {} values; divide it into functions", VReg::MAX);
        return Err(Diagnostic::error(loc, message));
    }
    let failure = |what: String| Diagnostic::error(loc, format!("internal error: {what}"));
    let view = View::of(function, machine, class_in_machine);
    let options = RegallocOptions { validate_ssa: verify, ..RegallocOptions::default() };
    CONTEXT.with_borrow_mut(|context| {
        let output = regalloc2::run_with_ctx(&view, machine, &options, context)
            .map_err(|error| failure(format!("register allocation failed: {error}")))?;
        if verify {
            let mut checker = Checker::new(&view, machine);
            checker.prepare(output);
            checker.run().map_err(|errors| failure(format!("wrong register allocation: {errors:?}")))?;
        }
        view.apply(function, output, meaning);
        Ok(())
    })
}

/// A function as regalloc2 sees it.
struct View {
    vregs: SecondaryMap<Reg, Option<VReg>>,
    vreg_count: usize,
    blocks: Vec<BlockView>,
    insts: Vec<InstView>,
    operands: Vec<regalloc2::Operand>,
    /// The parameters and the arguments.
    passed: Vec<VReg>,
    clobbers: FxHashMap<usize, PRegSet>,
}

#[derive(Clone, Default)]
struct BlockView {
    insts: Range<usize>,
    params: Range<usize>,
    args: SmallVec<[Range<usize>; 2]>,
    successors: SmallVec<[regalloc2::Block; 2]>,
    predecessors: SmallVec<[regalloc2::Block; 2]>,
    is_cold: bool,
}

struct InstView {
    block: Block,
    /// Its index in that block.
    index: u32,
    operands: Range<u32>,
}

impl View {
    fn of<I: Instruction>(
        function: &Function<I>,
        machine: &MachineEnv,
        class_in_machine: impl Fn(Reg) -> Option<Class>,
    ) -> Self {
        let mut view = Self {
            vregs: sized_map(function.classes.len()),
            vreg_count: 0,
            blocks: vec![BlockView::default(); function.blocks.len()],
            insts: Vec::with_capacity(function.classes.len()),
            operands: Vec::with_capacity(2 * function.classes.len()),
            passed: Vec::new(),
            clobbers: FxHashMap::default(),
        };
        for (block, data) in &function.blocks {
            let params = view.pass(&data.params, &class_in_machine);
            let first = view.insts.len();
            for (index, inst) in data.code().enumerate() {
                let start = view.operands.len();
                view.add_operands(inst, &class_in_machine);
                if inst.is_call() {
                    let mut clobbers = PRegSet::from(machine);
                    for result in view.operands[start..].iter().filter(|it| it.kind() == OperandKind::Def) {
                        if let Constraint::FixedReg(register) = result.constraint() {
                            clobbers.remove(register);
                        }
                    }
                    view.clobbers.insert(view.insts.len(), clobbers);
                }
                if view.operands.len() > start || inst.is_call() || index == data.insts.len() {
                    let operands = start as u32..view.operands.len() as u32;
                    view.insts.push(InstView { block, index: index as u32, operands });
                }
            }
            for edge in &data.edges {
                let args = view.pass(&edge.args, &class_in_machine);
                view.blocks[block.index()].args.push(args);
                view.blocks[block.index()].successors.push(regalloc2::Block::new(edge.target.index()));
                view.blocks[edge.target.index()].predecessors.push(regalloc2::Block::new(block.index()));
            }
            let own = &mut view.blocks[block.index()];
            own.params = params;
            own.insts = first..view.insts.len();
            own.is_cold = data.is_cold;
        }
        view
    }

    fn vreg(&mut self, reg: Reg, class_in_machine: impl Fn(Reg) -> Option<Class>) -> Option<VReg> {
        if self.vregs[reg].is_none() {
            self.vregs[reg] = Some(VReg::new(self.vreg_count, class_in_machine(reg)?));
            self.vreg_count += 1;
        }
        self.vregs[reg]
    }

    fn pass(&mut self, regs: &[Reg], class_in_machine: impl Fn(Reg) -> Option<Class>) -> Range<usize> {
        let start = self.passed.len();
        for &reg in regs {
            let vreg = self.vreg(reg, &class_in_machine);
            self.passed.extend(vreg);
        }
        start..self.passed.len()
    }

    fn add_operands(&mut self, inst: &impl Instruction, class_in_machine: impl Fn(Reg) -> Option<Class>) {
        for operand in inst.operands() {
            let Some(vreg) = operand.reg().and_then(|reg| self.vreg(reg, &class_in_machine)) else {
                continue;
            };
            let (kind, position) = match operand.role {
                Role::Use => (OperandKind::Use, OperandPos::Early),
                Role::Def => (OperandKind::Def, OperandPos::Late),
                Role::EarlyDef => (OperandKind::Def, OperandPos::Early),
            };
            self.operands.push(regalloc2::Operand::new(vreg, operand.constraint, kind, position));
        }
    }

    fn apply<I: Instruction>(
        &self,
        function: &mut Function<I>,
        output: &Output,
        meaning: impl Fn(PReg) -> (Class, Location),
    ) {
        let mut slots = FxHashMap::default();
        let mut locate =
            |allocation: Allocation, class: Class, function: &mut Function<I>| match allocation.as_reg() {
                Some(register) => meaning(register).1,
                None => *slots.entry((allocation.index(), class)).or_insert_with(|| function.new_slot(class)),
            };
        let mut edits = output.edits.iter().peekable();
        let mut moves = Vec::new();
        for (block, view) in function.blocks.keys().zip(&self.blocks) {
            for number in view.insts.clone() {
                let id = regalloc2::Inst::new(number);
                let index = self.insts[number].index as usize;
                while let Some(&(point, Edit::Move { from, to })) =
                    edits.next_if(|(point, _)| point.inst() == id)
                {
                    let (class, _) = meaning(from.as_reg().or(to.as_reg()).expect("one side is a register"));
                    let copy =
                        Move { class, to: locate(to, class, function), from: locate(from, class, function) };
                    let before = index + usize::from(point != ProgPoint::before(id));
                    moves.push((
                        before.min(function[block].insts.len()),
                        I::from_move(copy, function[block].at(index)),
                    ));
                }
                let mut registers = output.inst_allocs(id).iter().map(|allocation| allocation.as_reg());
                let data = &mut function[block];
                data.insts.get_mut(index).unwrap_or(&mut data.exit).assign(|reg, _| match self.vregs[reg] {
                    Some(_) => meaning(registers.next().flatten().expect("every operand is in a register")).1,
                    None => Location::Virtual(reg),
                });
            }
            function[block].insert(moves.drain(..));
        }
        function.retain_params(|param| self.vregs[param].is_none());
    }

    /// The block that `inst` ends, if any.
    fn ended_by(&self, inst: regalloc2::Inst) -> Option<&BlockView> {
        let block = &self.blocks[self.insts[inst.index()].block.index()];
        (block.insts.end == inst.index() + 1).then_some(block)
    }
}

impl regalloc2::Function for View {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn num_vregs(&self) -> usize {
        self.vreg_count
    }

    fn entry_block(&self) -> regalloc2::Block {
        regalloc2::Block::new(0)
    }

    fn block_insns(&self, block: regalloc2::Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(regalloc2::Inst::new(insts.start), regalloc2::Inst::new(insts.end))
    }

    fn block_succs(&self, block: regalloc2::Block) -> &[regalloc2::Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: regalloc2::Block) -> &[regalloc2::Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: regalloc2::Block) -> &[VReg] {
        &self.passed[self.blocks[block.index()].params.clone()]
    }

    fn branch_blockparams(&self, block: regalloc2::Block, _: regalloc2::Inst, successor: usize) -> &[VReg] {
        &self.passed[self.blocks[block.index()].args[successor].clone()]
    }

    fn is_block_cold(&self, block: regalloc2::Block) -> bool {
        self.blocks[block.index()].is_cold
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        self.ended_by(inst).is_some_and(|block| block.successors.is_empty())
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        self.ended_by(inst).is_some_and(|block| !block.successors.is_empty())
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[regalloc2::Operand] {
        let operands = &self.insts[inst.index()].operands;
        &self.operands[operands.start as usize..operands.end as usize]
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        self.clobbers.get(&inst.index()).copied().unwrap_or_default()
    }

    fn spillslot_size(&self, _: Class) -> usize {
        1
    }
}
