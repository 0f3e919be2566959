//! A function after register allocation, as it is handed over for waits, hazards and encoding.

use cranelift_entity::PrimaryMap;
use pisac_backend::Remark;
use pisac_ir::Unrolling;

use crate::abi::Inputs;
use crate::isa::{Inst, Label, Opcode};

#[derive(Clone, Debug, Default)]
pub struct Code {
    /// That of the function in the source.
    pub name: String,
    /// Physical registers only, entry first. A kernel ends with `s_endpgm`, and a function returns
    /// with `s_setpc_b64`. SCC is dead wherever a branch lands, since a long branch changes it.
    pub insts: Vec<Inst>,
    pub labels: PrimaryMap<Label, LabelData>,
    /// The scratch that each work-item needs for this function, without its callees. A kernel's
    /// frame starts at address 0, and the frames of callees follow upwards.
    pub frame_bytes: u32,
    /// The number of spill and reload instructions.
    pub spills: u32,
    pub remarks: Vec<Remark>,
    /// Present in a kernel.
    pub entry: Option<Entry>,
}

impl Code {
    pub fn may_use_scratch(&self) -> bool {
        self.frame_bytes > 0
            || self.insts.iter().any(|inst| matches!(inst.op, Opcode::call | Opcode::s_swappc_b64))
    }
}

#[derive(Clone, Debug, Default)]
pub struct LabelData {
    /// The label that the place had in the source.
    pub name: Option<Box<str>>,
    pub note: Option<Note>,
}

/// What a reader of the assembly is told at a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    Loop(Unrolling),
    DivergentLoop(Unrolling),
    Divergent,
    Reconverged,
}

/// What a kernel asks of the dispatch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    pub inputs: Inputs,
    /// The end of the shared variables of the kernel and its callees.
    pub shared_bytes: u32,
}
