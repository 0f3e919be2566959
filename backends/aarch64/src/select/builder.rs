//! Appends instructions to the machine function, and reuses those that an earlier block has.

use cranelift_entity::{EntityRef, SecondaryMap};
use pisac_backend::machine::{self, BlockData, Edge, Location};
use pisac_ir::Loc;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::graph::{Block, Flow};
use crate::isa::{Class, Cond, Form, Opcode, Reg, Role, Size};
use crate::machine::{Action, Function, Heading, MachineInst, as_virtual, at};

pub type Regs = SmallVec<[Reg; 4]>;

/// A comparison. It has no code of its own, and becomes part of each instruction that reads its flags.
#[derive(Clone, Copy)]
pub struct Test {
    pub form: Form,
    regs: [Reg; 2],
}

impl Test {
    pub fn new(form: Form, operands: &[Reg]) -> Self {
        Self { form, regs: [operands[0], operands[operands.len() - 1]] }
    }

    pub fn operands(&self) -> &[Reg] {
        &self.regs[..self.form.op.row().format.regs.len()]
    }

    /// The action and the operands of `op`, which asks whether the condition `holds` after this.
    pub fn read_by(self, op: Opcode, size: Size, holds: Cond, operands: &[Reg]) -> (Action, Regs) {
        let sources = operands.iter().chain(self.operands()).copied().collect();
        (Action::Conditional { op, size, holds, test: self.form }, sources)
    }
}

pub struct Builder<'a> {
    flow: &'a Flow,
    pub function: Function,
    /// The block of the source that receives instructions.
    pub block: Block,
    pub loc: Loc,
    /// The latest result of each pure instruction.
    known: FxHashMap<(Action, Regs), (Reg, Block)>,
    /// What made each register, if it is the only result of that.
    actions: SecondaryMap<machine::Reg, Option<Action>>,
}

impl<'a> Builder<'a> {
    /// Starts with an empty block for each of `flow`.
    pub fn new(flow: &'a Flow, mut function: Function, expected_size: usize) -> Self {
        for info in flow.order.iter().map(|&block| &flow.blocks[block]) {
            function.blocks.push(BlockData {
                is_cold: info.is_cold,
                label: Heading { label: info.label.clone(), note: info.note },
                ..BlockData::new(MachineInst::new(Action::Return, &[], &[], Loc::NONE))
            });
        }
        let known = FxHashMap::with_capacity_and_hasher(expected_size, Default::default());
        Self { flow, loc: function.loc, function, block: flow.entry(), known, actions: SecondaryMap::new() }
    }

    fn placed(&self, block: Block) -> machine::Block {
        machine::Block::new(self.flow.position(block) as usize)
    }

    fn fresh(&mut self, class: Class) -> Reg {
        at(Location::Virtual(self.function.new_reg(class.into())), class)
    }

    pub fn param(&mut self, block: Block, class: Class) -> Reg {
        let param = self.fresh(class);
        let block = self.placed(block);
        self.function[block].params.extend(as_virtual(param));
        param
    }

    pub fn action_of(&self, reg: Reg) -> Option<Action> {
        self.actions[as_virtual(reg)?]
    }

    /// Appends an instruction, and returns its results.
    pub fn push(&mut self, action: Action, results: &[Class], sources: &[Reg]) -> Regs {
        let mut sources = Regs::from_slice(sources);
        let fields =
            if let Action::Plain(form) = action { &form.op.row().format.regs[results.len()..] } else { &[] };
        let is_call = matches!(action, Action::Call(_) | Action::CallIndirect);
        for (index, source) in sources.iter_mut().enumerate().filter(|(_, source)| !source.is_virtual()) {
            if is_call
                || fields.get(index).is_some_and(|field| field.role == Role::Tied || field.fixed().is_some())
            {
                *source = self.movable(*source);
            }
        }
        let results: Regs = results.iter().map(|&class| self.fresh(class)).collect();
        if let &[result] = &results[..] {
            self.actions[as_virtual(result).expect("a result is virtual")] = Some(action);
        }
        let block = self.placed(self.block);
        self.function[block].insts.push(MachineInst::new(action, &results, &sources, self.loc));
        results
    }

    /// The result of an instruction that depends on its operands alone and cannot fault.
    pub fn pure(&mut self, action: Action, class: Class, sources: &[Reg]) -> Reg {
        let key = (action, Regs::from_slice(sources));
        if let Some(&(result, home)) = self.known.get(&key)
            && self.flow.is_at_hand(home, self.block)
        {
            return result;
        }
        let result = self.push(action, &[class], sources)[0];
        self.known.insert(key, (result, self.block));
        result
    }

    /// A register of its own with the value of `reg`, if that is made from nothing.
    pub fn again(&mut self, reg: Reg) -> Reg {
        match self.action_of(reg) {
            Some(action @ Action::Constant(_)) => self.push(action, &[Class::X], &[])[0],
            Some(action @ Action::Plain(form)) if form.op.row().format.regs.len() == 1 => {
                self.push(action, &[reg.class()], &[])[0]
            }
            _ => reg,
        }
    }

    /// `reg`, or a copy of it if it is one that the allocator may not move or overwrite.
    fn movable(&mut self, reg: Reg) -> Reg {
        if reg.is_virtual() {
            reg
        } else {
            self.push(Action::Plain(Opcode::Mov.of(Size::D)), &[Class::X], &[reg])[0]
        }
    }

    pub fn jump(&mut self, target: Block, args: &[Reg]) {
        let args = args.iter().filter_map(|&arg| as_virtual(self.movable(arg))).collect();
        self.end(Action::Jump, &[], [Edge { target: self.placed(target), args }]);
    }

    /// To the first target if the branch is taken.
    pub fn branch(&mut self, action: Action, sources: &[Reg], targets: [Block; 2]) {
        self.end(action, sources, targets.map(|target| Edge::to(self.placed(target))));
    }

    pub fn ret(&mut self) {
        self.end(Action::Return, &[], []);
    }

    fn end(&mut self, action: Action, sources: &[Reg], edges: impl IntoIterator<Item = Edge>) {
        let block = self.placed(self.block);
        self.function[block].exit = MachineInst::new(action, &[], sources, self.loc);
        self.function[block].edges.extend(edges);
    }
}
