//! Prints and verifies the list of instructions between the late passes.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::EntitySet;
use pisac_ir::passes::Form;

use crate::code::Code;
use crate::cpu::Cpu;
use crate::isa::{Format, Inst, Operand, Printer, issues};

pub struct Listing<'a> {
    pub code: &'a mut Code,
    pub cpu: Cpu,
}

/// The name of the label or the symbol among the operands.
fn reference(inst: &Inst) -> Option<String> {
    inst.operands.iter().find_map(|operand| match operand {
        Operand::Label(label) => Some(label.to_string()),
        Operand::Function(function) => Some(function.to_string()),
        Operand::Global(global) => Some(global.to_string()),
        _ => None,
    })
}

impl Listing<'_> {
    fn text(&self, issue: &[Inst]) -> String {
        Printer { issue, cpu: self.cpu, reference: &reference(&issue[0]).unwrap_or_default() }.to_string()
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "code @{} {{", self.code.name)?;
        for issue in issues(&self.code.insts) {
            match issue[0].placed_label() {
                Some(label) => writeln!(f, "{label}:")?,
                None => writeln!(f, "    {}", self.text(issue))?,
            }
        }
        writeln!(f, "}}")
    }
}

impl Form for Listing<'_> {
    fn name(&self) -> &str {
        &self.code.name
    }

    fn verify(&self) -> Result<(), String> {
        let insts = &self.code.insts;
        let mut placed = EntitySet::new();
        for label in insts.iter().filter_map(Inst::placed_label) {
            if !placed.insert(label) {
                return Err(format!("{label} is placed twice"));
            }
        }
        for (index, inst) in insts.iter().enumerate() {
            // An addition of a symbol stands for one of its distance, which only the assembler knows.
            let is_relocated = inst.op.format() == Format::Sop2 && reference(inst).is_some();
            let has_partner =
                || insts.get(index + 1).is_some_and(|next| !next.mods.dual && next.op.format().is_valu());
            let fault = match inst.branch_target() {
                Some(label) if !placed.contains(label) => Some("its label is not placed"),
                _ if inst.mods.dual && !has_partner() => Some("nothing issues with it"),
                _ if is_relocated => None,
                _ => inst.fault(self.cpu),
            };
            if let Some(fault) = fault {
                return Err(format!("`{}`: {fault}", self.text(&[*inst])));
            }
        }
        if insts.last().is_none_or(Inst::falls_through) {
            return Err("control runs off the end".into());
        }
        Ok(())
    }
}
