//! Turns the instructions of one block into rows of the instruction table.

use pisac_ir::{Loc, Symbol};

use super::Linkage;
use super::slots::{RELOAD, SCRATCH, SPILL, Slots};
use crate::code::{Item, Target};
use crate::isa::Opcode::{self, *};
use crate::isa::Size::D;
use crate::isa::{Class, Inst, Reg, Role, Traits, load_constant};
use crate::machine::{Action, MachineInst};
use crate::note::Note;

/// The instruction that copies a register of each [`Class`].
const COPY: [Opcode; 3] = [Mov, ZMov, PMov];

pub struct BlockEmitter<'a> {
    slots: &'a Slots,
    linkage: Linkage,
    pub items: Vec<Item>,
    /// The comparison whose result is in the flags, and whose registers have not changed since.
    flags: Option<Inst>,
    loc: Loc,
}

impl<'a> BlockEmitter<'a> {
    pub fn new(slots: &'a Slots, linkage: Linkage, capacity: usize) -> Self {
        Self { slots, linkage, items: Vec::with_capacity(capacity), flags: None, loc: Loc::NONE }
    }

    /// Of a branch, emits only the comparison. The rest depends on the order of the blocks.
    pub fn emit(&mut self, inst: &MachineInst) {
        self.loc = inst.loc;
        if let Some(test) = inst.test() {
            self.set_flags(test.at(Loc::NONE));
        }
        let regs = inst.regs();
        match inst.action {
            Action::Plain(_) | Action::InvariantLoad(_) | Action::Conditional { .. } => {
                let row = inst.row_inst().expect("these actions have a row");
                if row.opposite().is_none() {
                    self.push_tied(row);
                }
            }
            Action::Copy if regs[0] == regs[1] => {}
            Action::Copy => self.push(Inst::new(COPY[regs[0].class() as usize], D, regs)),
            Action::Spill(slot) | Action::EarlySpill(slot) => {
                self.extend(self.slots.access(SPILL, regs[0], slot));
                self.items.push(Item::Note(Note::Slot(slot)));
            }
            Action::Reload(slot) | Action::EarlyReload(slot) => {
                self.extend(self.slots.access(RELOAD, regs[0], slot));
                self.items.push(Item::Note(Note::Slot(slot)));
            }
            Action::Constant(bits) => self.extend(load_constant(regs[0], D, bits)),
            Action::Frame => self.extend(self.slots.address_objects(regs[0])),
            Action::Address(symbol) => self.address(regs[0], Target::Symbol(symbol)),
            Action::Literals => {
                self.address(regs[0], Target::Literals(self.linkage.function, self.linkage.cpu))
            }
            Action::Call(Target::Symbol(Symbol::Function(callee))) => {
                self.refer(Inst::new(Bl, D, &[]), Target::Body(callee, self.linkage.cpu));
            }
            Action::Call(target) => self.refer(Inst::new(Bl, D, &[]), target),
            Action::CallIndirect => {
                let address = regs[regs.len() - 1];
                if self.linkage.entry_offset != 0 {
                    self.push(Inst::new(AddImm, D, &[address; 2]).with_imm(self.linkage.entry_offset));
                }
                self.push(Inst::new(Blr, D, &[address]));
            }
            Action::Return => self.items.push(Item::Return(self.loc)),
            Action::Undefined | Action::Arguments | Action::Jump => {}
        }
    }

    pub fn write_fpcr(&mut self, value: u32, loc: Loc) {
        self.loc = loc;
        if value != 0 {
            self.extend(load_constant(SCRATCH, D, value.into()));
        }
        self.push(Inst::new(WriteFpcr, D, &[if value == 0 { Reg::ZR } else { SCRATCH }]));
    }

    fn push(&mut self, inst: Inst) {
        self.follow_flags(inst);
        self.items.push(Item::Inst(inst.at(self.loc)));
    }

    fn extend(&mut self, insts: impl IntoIterator<Item = Inst>) {
        for inst in insts {
            self.push(inst);
        }
    }

    fn address(&mut self, reg: Reg, target: Target) {
        self.refer(Inst::new(Adrp, D, &[reg]), target);
        self.refer(Inst::new(AddImm, D, &[reg; 2]), target);
    }

    fn refer(&mut self, inst: Inst, target: Target) {
        self.follow_flags(inst);
        self.items.push(Item::Reference(inst.at(self.loc), target));
    }

    /// If a vector was just copied for `inst` to overwrite, that copy becomes a `movprfx`, which the
    /// processor fuses with `inst`. After a `movprfx`, no other operand may be its result.
    fn push_tied(&mut self, mut inst: Inst) {
        if let Some(Item::Inst(copy @ Inst { op: ZMov, .. })) = self.items.last_mut()
            && !inst.op.is(Traits::NO_PREFIX)
            && let &[to, from] = copy.regs()
            && let Some(tied) = inst.fields().iter().position(|field| field.role == Role::Tied)
            && inst.regs()[tied] == to
        {
            copy.op = ZMovprfx;
            copy.loc = self.loc;
            for (index, reg) in inst.regs_mut().iter_mut().enumerate().skip(1) {
                if *reg == to && index != tied {
                    *reg = from;
                }
            }
        }
        self.push(inst);
    }

    fn follow_flags(&mut self, inst: Inst) {
        if inst.op.is(Traits::SETS_FLAGS) {
            // Whatever makes a predicate and sets the flags tells whether the predicate has any lane.
            self.flags = Some(inst.defs().next().map_or(inst, predicate_test));
        } else if let Some(test) = &self.flags
            && (inst.is_call() || inst.defs().any(|reg| test.regs().contains(&reg)))
        {
            self.flags = None;
        }
    }

    fn set_flags(&mut self, test: Inst) {
        if self.flags == Some(test) {
            return;
        }
        if let Some(Item::Inst(last)) = self.items.last_mut()
            && let Some(op) = flag_setting(last.op)
            && predicate_test(last.regs()[0]) == test
        {
            last.op = op;
            self.flags = Some(test);
            return;
        }
        self.push(test);
    }
}

/// Only its conditions `eq` and `ne` are read.
fn predicate_test(predicate: Reg) -> Inst {
    debug_assert_eq!(
        predicate.class(),
        Class::P,
        "selection sets the flags only with a predicate or no result"
    );
    Inst::new(Ptest, crate::isa::Size::S, &[predicate; 2])
}

/// The form of a predicate operation that also tests its result.
fn flag_setting(op: Opcode) -> Option<Opcode> {
    match op {
        PAnd => Some(PAnds),
        PNot => Some(PNots),
        POrr => Some(POrrs),
        _ => None,
    }
}
