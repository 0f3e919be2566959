//! What is worked out once about a function, on its first call: where each value lives, and in which
//! order a sub-group takes up waiting work-items.

use std::cell::OnceCell;
use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};
use pisac_ir::{
    Arith, BinaryOp, Block, Def, Func, Function, Module, Op, ShiftOp, SlotOrigin, Value, Variable,
};

use crate::registers::Register;

pub(crate) struct Library<'a> {
    module: &'a Module,
    functions: Vec<OnceCell<Code<'a>>>,
}

impl<'a> Library<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, functions: module.functions.keys().map(|_| OnceCell::new()).collect() }
    }

    pub fn get(&self, func: Func) -> &Code<'a> {
        self.functions[func.index()].get_or_init(|| Code::new(&self.module.functions[func]))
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
}

impl<'a> Code<'a> {
    fn new(function: &'a Function) -> Self {
        let (homes, blocks) = (SecondaryMap::new(), SecondaryMap::new());
        let mut code = Self { function, homes, constants: Vec::new(), register_count: 0, blocks };
        code.find_loops();
        code.find_exits();
        code.assign_homes();
        code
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
    fn assign_homes(&mut self) {
        let function = self.function;
        let mut defined_in = SecondaryMap::<Value, Option<Block>>::new();
        let mut uses_left = SecondaryMap::<Value, u32>::new();
        let mut escapes = SecondaryMap::<Value, bool>::new();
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
                if self.homes[value].is_none() && function.is_immediate(value) {
                    self.homes[value] = Some(Home::Constant(self.constants.len() as u32));
                    self.constants.push(match function.def(value) {
                        Def::Const(bits) => Register::splat(bits),
                        _ => Register::undefined(function.ty(value)),
                    });
                }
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
