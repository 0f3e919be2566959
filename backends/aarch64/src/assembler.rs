//! Short ways to write fixed sequences of instructions on physical registers.

use crate::code::{Code, Item, Label, Target, Unwind};
use crate::isa::{Cond, Inst, Opcode, Reg, Size, load_constant};

impl Code {
    pub(crate) fn push(&mut self, inst: Inst) {
        self.items.push(Item::Inst(inst));
    }

    pub(crate) fn op(&mut self, op: Opcode, size: Size, regs: &[Reg]) {
        self.push(Inst::new(op, size, regs));
    }

    pub(crate) fn imm(&mut self, op: Opcode, size: Size, regs: &[Reg], imm: impl Into<i64>) {
        self.push(Inst::new(op, size, regs).with_imm(imm));
    }

    pub(crate) fn constant(&mut self, reg: Reg, value: u64) {
        self.items.extend(load_constant(reg, Size::D, value).into_iter().map(Item::Inst));
    }

    pub(crate) fn load(&mut self, size: Size, reg: Reg, base: Reg, offset: u32) {
        self.imm(Opcode::Ldr, size, &[reg, base], offset);
    }

    pub(crate) fn store(&mut self, size: Size, reg: Reg, base: Reg, offset: u32) {
        self.imm(Opcode::Str, size, &[reg, base], offset);
    }

    pub(crate) fn label(&mut self, name: &str) -> Label {
        self.labels.push(Some(name.into()))
    }

    pub(crate) fn bind(&mut self, label: Label) {
        self.items.push(Item::Label(label));
    }

    /// A new label at this place.
    pub(crate) fn here(&mut self, name: &str) -> Label {
        let label = self.label(name);
        self.bind(label);
        label
    }

    pub(crate) fn jump(&mut self, label: Label) {
        self.items.push(Item::Branch(Inst::new(Opcode::B, Size::D, &[]), label));
    }

    pub(crate) fn jump_if(&mut self, cond: Cond, label: Label) {
        self.items.push(Item::Branch(Inst::new(Opcode::BCond, Size::D, &[]).with_imm(cond), label));
    }

    /// `cbz`, `cbnz` or `adr`.
    pub(crate) fn branch(&mut self, op: Opcode, reg: Reg, label: Label) {
        self.items.push(Item::Branch(Inst::new(op, Size::D, &[reg]), label));
    }

    /// `b` or `bl`.
    pub(crate) fn transfer(&mut self, op: Opcode, target: Target) {
        self.items.push(Item::Reference(Inst::new(op, Size::D, &[]), target));
    }

    pub(crate) fn address(&mut self, reg: Reg, target: Target) {
        self.items.push(Item::Reference(Inst::new(Opcode::Adrp, Size::D, &[reg]), target));
        self.items.push(Item::Reference(Inst::new(Opcode::AddImm, Size::D, &[reg, reg]), target));
    }

    pub(crate) fn note(&mut self, text: &'static str) {
        self.items.push(Item::Note(text.into()));
    }

    pub(crate) fn unwind(&mut self, rules: impl IntoIterator<Item = Unwind>) {
        self.items.extend(rules.into_iter().map(Item::Unwind));
    }

    /// Every function starts with this or with [`Self::push_record`]. Even one that is only called
    /// directly needs it, since a linker bridges a long distance with an indirect branch.
    pub(crate) fn landing_pad(&mut self) {
        self.op(Opcode::BtiCall, Size::D, &[]);
    }

    /// Signs the return address, and saves it with `x29` at the bottom of `bytes` of new stack.
    pub(crate) fn push_record(&mut self, bytes: i32) {
        self.op(Opcode::Paciasp, Size::D, &[]);
        self.unwind([Unwind::ToggleSigned]);
        self.imm(Opcode::StpPush, Size::D, &[Reg::FP, Reg::LR, Reg::SP], -bytes);
        self.unwind([
            Unwind::Frame(Reg::SP, bytes),
            Unwind::Saved(Reg::FP, -bytes),
            Unwind::Saved(Reg::LR, 8 - bytes),
        ]);
    }

    pub(crate) fn pop_record(&mut self, bytes: i32) {
        self.imm(Opcode::LdpPop, Size::D, &[Reg::FP, Reg::LR, Reg::SP], bytes);
        self.unwind([Unwind::Frame(Reg::SP, 0), Unwind::Restored(Reg::FP), Unwind::Restored(Reg::LR)]);
        self.op(Opcode::Autiasp, Size::D, &[]);
        self.unwind([Unwind::ToggleSigned]);
    }

    /// Like [`Self::push_record`], and points `x29` at the record, so that `sp` may move freely.
    pub(crate) fn enter(&mut self, bytes: i32) {
        self.push_record(bytes);
        self.op(Opcode::MovSp, Size::D, &[Reg::FP, Reg::SP]);
        self.unwind([Unwind::Frame(Reg::FP, bytes)]);
    }

    pub(crate) fn ret(&mut self) {
        self.op(Opcode::Ret, Size::D, &[]);
    }
}
