//! What is worked out once about a function, on its first call: where each value lives, and in which
//! order a sub-group takes up waiting work-items.

use std::cell::{Cell, OnceCell};
use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};
use pisac_frontend::{Annotations, Watch};
use pisac_ir::{
    Arith, BinaryOp, Block, Def, Func, Function, Loc, Module, Op, ShiftOp, SlotOrigin, Value, Variable,
};

use crate::Usage;
use crate::registers::{Mask, Register};
use crate::unwritten::{Beginning, Origin, Origins};

pub(crate) struct Library<'a> {
    module: &'a Module,
    annotations: &'a SecondaryMap<Func, Annotations>,
    functions: Vec<OnceCell<Code<'a>>>,
    pub origins: Origins<'a>,
}

impl<'a> Library<'a> {
    pub fn new(module: &'a Module, annotations: &'a SecondaryMap<Func, Annotations>) -> Self {
        let functions = module.functions.keys().map(|_| OnceCell::new()).collect();
        Self { module, annotations, functions, origins: Origins::default() }
    }

    pub fn get(&self, func: Func) -> &Code<'a> {
        self.functions[func.index()]
            .get_or_init(|| Code::new(&self.module.functions[func], &self.annotations[func], &self.origins))
    }

    /// An instruction of the source runs as often as its block.
    pub fn profile(&self) -> Vec<(Loc, Usage)> {
        let mut profile = Vec::new();
        for code in self.functions.iter().filter_map(OnceCell::get) {
            let statements = code.annotations.statements.iter();
            profile.extend(statements.map(|&(loc, block)| (loc, code.usage[block.index()].get())));
        }
        profile
    }
}

/// When work-items that took an edge get to run; the least goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Turn {
    position: u32,
    /// A back edge comes after the last block of its loop, and an inner loop's before an outer one's.
    loop_header: Option<Reverse<u32>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Home {
    /// An index among the registers of a call.
    Register(u32),
    /// An index into [`Code::constants`].
    Constant(u32),
}

#[derive(Clone, Copy, Default)]
struct BlockInfo {
    position: u32,
    /// For a loop header, the position of the loop's last block.
    loop_end: Option<u32>,
    only_returns: bool,
}

pub(crate) struct Code<'a> {
    pub function: &'a Function,
    pub homes: SecondaryMap<Value, Option<Home>>,
    pub constants: Vec<Register>,
    pub register_count: u32,
    blocks: SecondaryMap<Block, BlockInfo>,
    annotations: &'a Annotations,
    /// By block.
    usage: Vec<Cell<Usage>>,
}

impl<'a> Code<'a> {
    fn new(function: &'a Function, annotations: &'a Annotations, origins: &Origins<'a>) -> Self {
        let (homes, blocks) = (SecondaryMap::new(), SecondaryMap::new());
        let usage = vec![Cell::default(); function.blocks.len()];
        let mut code =
            Self { function, homes, constants: Vec::new(), register_count: 0, blocks, annotations, usage };
        code.find_loops();
        code.find_exits();
        code.assign_homes(origins);
        code
    }

    pub fn count_entry(&self, block: Block, active: Mask) {
        self.usage[block.index()].update(|Usage { executions, lanes }| Usage {
            executions: executions + 1,
            lanes: lanes + u64::from(active.count_ones()),
        });
    }

    /// Those that are due once so many instructions of `block` have run.
    #[inline]
    pub fn watches_at(&self, block: Block, position: usize) -> impl Iterator<Item = &'a Watch> + use<'a> {
        self.annotations
            .watches
            .iter()
            .filter(move |watch| watch.block == block && watch.position == position)
    }

    pub fn turn(&self, from: Block, to: Block) -> Turn {
        let BlockInfo { position, loop_end, .. } = self.blocks[to];
        match loop_end {
            Some(end) if position <= self.blocks[from].position => {
                Turn { position: end, loop_header: Some(Reverse(position)) }
            }
            _ => Turn { position, loop_header: None },
        }
    }

    /// Whether a work-item at `block` will return without doing anything that can be seen.
    pub fn only_returns(&self, block: Block) -> bool {
        self.blocks[block].only_returns
    }

    fn find_loops(&mut self) {
        let layout = &self.function.layout;
        for (position, &block) in (0..).zip(layout) {
            self.blocks[block].position = position;
        }
        for (position, &block) in (0..).zip(layout) {
            for target in self.function[block].terminator.successors() {
                if self.blocks[target].position <= position {
                    self.blocks[target].loop_end = Some(position);
                }
            }
        }
        // A loop goes on past its last latch while a loop inside it does.
        let mut open = Vec::new();
        for (position, &block) in (0..).zip(layout) {
            open.extend(self.blocks[block].loop_end.map(|_| block));
            while let Some(header) = open.pop_if(|header| self.blocks[*header].loop_end <= Some(position)) {
                self.blocks[header].loop_end = Some(position);
            }
        }
    }

    fn find_exits(&mut self) {
        let function = self.function;
        for &block in function.layout.iter().rev() {
            self.blocks[block].only_returns =
                function[block].insts.iter().all(|&inst| function[inst].op.is_pure())
                    && function[block].terminator.successors().all(|next| self.only_returns(next));
        }
    }

    /// Values that never leave their block share registers, which keeps long functions small.
    fn assign_homes(&mut self, origins: &Origins<'a>) {
        let function = self.function;
        let mut defined_in = SecondaryMap::<Value, Option<Block>>::new();
        let mut uses_left = SecondaryMap::<Value, u32>::new();
        let mut escapes = SecondaryMap::<Value, bool>::new();
        for operand in self.annotations.watches.iter().flat_map(|watch| &watch.operands) {
            for &value in &operand.elements {
                escapes[value] = true;
                self.house_immediate(value, origins);
            }
        }
        for &block in &function.layout {
            let insts = || function[block].insts.iter().map(|&inst| &function[inst]);
            insts().flat_map(|inst| &inst.results).for_each(|&result| defined_in[result] = Some(block));
            for value in
                insts().flat_map(|inst| inst.args.iter().copied()).chain(function[block].terminator.uses())
            {
                uses_left[value] += 1;
                if let Some((_, index)) = vector_element(function, value) {
                    // The access reads it again, to check it.
                    escapes[index] = true;
                }
                escapes[value] |= defined_in[value] != Some(block);
                self.house_immediate(value, origins);
            }
        }
        let mut free = Vec::new();
        for &block in &function.layout {
            for &param in &function[block].params {
                self.homes[param] = Some(self.new_register());
            }
            for &inst in &function[block].insts {
                for &result in &function[inst].results {
                    let reused = if escapes[result] { None } else { free.pop() };
                    self.homes[result] = Some(reused.unwrap_or_else(|| self.new_register()));
                }
                for &arg in &function[inst].args {
                    uses_left[arg] -= 1;
                    if uses_left[arg] == 0 && !escapes[arg] {
                        free.extend(self.homes[arg]);
                    }
                }
            }
        }
    }

    fn house_immediate(&mut self, value: Value, origins: &Origins<'a>) {
        if self.homes[value].is_some() || !self.function.is_immediate(value) {
            return;
        }
        self.homes[value] = Some(Home::Constant(self.constants.len() as u32));
        self.constants.push(match self.function.def(value) {
            Def::Const(bits) => Register::splat(bits),
            _ => {
                let register = self.annotations.unwritten.get(&value);
                let origin = register
                    .map(|register| origins.intern(Beginning::Register(&register.name, register.loc)));
                Register::undefined(self.function.ty(value), origin.unwrap_or(Origin::UNKNOWN))
            }
        });
    }

    fn new_register(&mut self) -> Home {
        self.register_count += 1;
        Home::Register(self.register_count - 1)
    }
}

/// The vector register and the index, if `address` is that of a dynamically indexed element.
pub(crate) fn vector_element(function: &Function, address: Value) -> Option<(&Variable, Value)> {
    let (Arith::Binary(BinaryOp::Add), &[base, offset]) = function.as_arith(address)? else { return None };
    let Op::SlotAddress(slot) = function.producer(base)?.op else { return None };
    let (Arith::Shift(ShiftOp::Left), &[index, _]) = function.as_arith(offset)? else { return None };
    let slot = &function.slots[slot];
    (slot.origin == SlotOrigin::VectorRegister).then_some((&slot.variable, index))
}
