//! Turns a function whose registers are allocated into a list of real instructions.
//!
//! [`block`] expands the pseudo-instructions, [`layout`] orders the blocks and makes their branches, and
//! [`frame`] adds the prologue and the epilogues. The writes of `FPCR` are placed here.

mod block;
mod frame;
mod layout;
mod slots;

use std::fmt::{self, Display, Formatter};

use block::BlockEmitter;
use cranelift_entity::{EntityRef, PrimaryMap};
pub use frame::Guard;
use pisac_backend::Stress;
use pisac_backend::float_mode::{self, Change, ModeBlock, Need};
use pisac_backend::machine::BlockData;
use pisac_ir::Func;
use pisac_ir::Rounding;
use pisac_ir::passes::Form;
use slots::Slots;

use crate::code::{Code, Frame, Item};
use crate::cpu::Cpu;
use crate::machine::{Action, Function, MachineInst};

/// A function that lacks only the addresses of other things.
pub struct Body {
    pub name: String,
    pub code: Code,
    pub frame: Frame,
    /// The number of spills and reloads.
    pub spills: u32,
}

/// How a function fits into its program.
#[derive(Clone, Copy)]
pub struct Linkage {
    pub function: Func,
    pub cpu: Cpu,
    /// How far past the address of a function its version for that processor is entered.
    pub entry_offset: u32,
    pub guard: Guard,
}

/// `objects` is the part of the frame that the code reaches by its address.
pub fn emit(function: &Function, objects: Frame, linkage: Linkage, stress: Stress) -> Body {
    let slots = Slots { counts: function.slots, objects };
    let mut changes = fpcr_changes(function).into_iter().peekable();
    let mut contents = PrimaryMap::with_capacity(function.blocks.len());
    for (block, data) in &function.blocks {
        let mut emitter = BlockEmitter::new(&slots, linkage, data.insts.len());
        for (index, inst) in data.code().enumerate() {
            if let Some(change) = changes.next_if(|it| (it.block, it.position) == (block.index(), index)) {
                emitter.write_fpcr(change.to, inst.loc);
            }
            emitter.emit(inst);
        }
        contents.push(emitter.items);
    }
    let frame = slots.frame();
    let mut code = frame::wrap(layout::lay_out(function, &contents), frame, linkage.guard, linkage.cpu);
    layout::lengthen_branches(&mut code, stress);
    let is_spill = |inst: &&MachineInst| {
        matches!(
            inst.action,
            Action::Spill(_) | Action::Reload(_) | Action::EarlySpill(_) | Action::EarlyReload(_)
        )
    };
    let spills = function.code().filter(is_spill).count() as u32;
    Body { name: function.name.clone(), code, frame, spills }
}

/// The value of `FPCR` that rounds in this way.
fn fpcr(rounding: Rounding) -> u32 {
    const FIELD: u32 = 22;
    match rounding {
        Rounding::NearestEven | Rounding::NearestAway => 0,
        Rounding::Up => 1 << FIELD,
        Rounding::Down => 2 << FIELD,
        Rounding::Zero => 3 << FIELD,
    }
}

fn fpcr_changes(function: &Function) -> Vec<Change> {
    if function.code().filter_map(MachineInst::rounding).all(|rounding| fpcr(rounding) == 0) {
        return Vec::new();
    }
    let need = |(index, inst): (usize, &MachineInst)| Some((index, Need::exactly(fpcr(inst.rounding()?))));
    let describe = |data: &BlockData<MachineInst>| ModeBlock {
        needs: data.code().enumerate().filter_map(need).collect(),
        end: data.insts.len(),
        successors: data.edges.iter().map(|edge| edge.target.index()).collect(),
    };
    float_mode::place(&function.blocks.values().map(describe).collect::<Vec<_>>(), 0)
}

impl Display for Body {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "code @{} {{", self.name)?;
        for item in &self.code.items {
            writeln!(f, "{item}")?;
        }
        writeln!(f, "}}")
    }
}

impl Form for Body {
    fn name(&self) -> &str {
        &self.name
    }

    fn verify(&self) -> Result<(), String> {
        let positions = self.code.label_positions(|item| item.inst().is_some().into());
        let is_wrong = |item: &&Item| match item {
            Item::Branch(_, label) if positions[*label].is_none() => true,
            Item::Return(_) => true,
            _ => item.inst().is_some_and(|inst| inst.encode().is_none()),
        };
        match self.code.items.iter().find(is_wrong) {
            Some(item) => Err(format!("in @{}: `{}` has no encoding", self.name, item.to_string().trim())),
            None => Ok(()),
        }
    }
}
