//! A finished function: physical registers, a complete frame, and labels for its branches.

use cranelift_entity::{PrimaryMap, entity_impl};
use pisac_backend::Remark;
use pisac_ir::Symbol;

use crate::isa::{Inst, Reg};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "label");

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub items: Vec<Item>,
    /// Each label, with the name that it had in the source.
    pub labels: PrimaryMap<Label, Option<Box<str>>>,
    /// The number of spill and reload instructions.
    pub spills: u32,
    pub remarks: Vec<Remark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Inst(Inst),
    /// `b`, `b.cond`, `cbz`, `cbnz`, `tbz` or `tbnz`, to a label at any distance.
    Branch(Inst, Label),
    /// `bl`, `b`, `adrp`, or the `add` that follows `adrp`. The immediate is added to the address.
    Reference(Inst, Target),
    Label(Label),
    /// Says what the instruction before it did to the frame.
    Unwind(Unwind),
    /// A comment for the reader of the assembly.
    Note(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Symbol(Symbol),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwind {
    /// The caller's stack pointer is this register plus this offset.
    Frame(Reg, i32),
    /// The register is saved at this offset from the caller's stack pointer.
    Saved(Reg, i32),
    Restored(Reg),
    /// Goes before an epilogue that more code follows, with [`Unwind::Recall`] after its `ret`.
    Remember,
    Recall,
}
