//! Replaces the branches that their 16-bit offset cannot carry by jumps to a computed address.
//!
//! Lengthening one branch may push another out of reach. Distances are therefore measured as if
//! all were long, which settles every branch in one pass.

use cranelift_entity::SecondaryMap;

use super::{Assembled, expand, hazards};
use crate::code::{Code, LabelData};
use crate::cpu::{Cpu, Feature};
use crate::isa::{Inst, Label, Opcode, Operand, dependency, issues};

/// The most words that a branch grows by.
const GROWTH: u32 = 12;

/// Returns whether anything changed. `reach` is in words.
pub fn run(code: &mut Code, layout: &Assembled, cpu: Cpu, reach: u32) -> bool {
    if layout.words.len() <= reach as usize {
        return false;
    }
    let mut places: SecondaryMap<Label, u32> = SecondaryMap::new();
    let mut branches = Vec::new();
    for (issue, &start) in issues(&code.insts).zip(&layout.starts) {
        let place = start + GROWTH * branches.len() as u32;
        match issue[0].placed_label() {
            Some(label) => places[label] = place,
            None => branches.extend(issue[0].branch_target().map(|target| (place, target))),
        }
    }
    let mut too_far = branches.iter().map(|&(place, target)| place.abs_diff(places[target]) >= reach);
    if !too_far.clone().any(|far| far) {
        return false;
    }
    let mut out = Vec::with_capacity(code.insts.len() + branches.len());
    for inst in &code.insts {
        let Some(target) = inst.branch_target().filter(|_| too_far.next() == Some(true)) else {
            out.push(*inst);
            continue;
        };
        let skip = opposite(inst.op).map(|op| (op, code.labels.push(LabelData::default())));
        out.extend(skip.map(|(op, label)| Inst::new(op, &[Operand::Label(label)], inst.loc)));
        let pair = Operand::branch_target(cpu.wave());
        if cpu.has(Feature::ScalarWriteAfterAccess) {
            out.push(hazards::wait_for([dependency::MEMORY_SOURCES], inst.loc));
        }
        let jump = Inst::new(Opcode::s_setpc_b64, &[pair], inst.loc);
        for step in expand::address(pair, Operand::Label(target), cpu, inst.loc).chain([jump]) {
            // The hazard pass has run, and cannot tell us which SGPRs a VALU instruction has read.
            if cpu.has(Feature::SgprReadByValu) && step.op != Opcode::s_getpc_b64 {
                let fields = [dependency::SALU_SGPR, dependency::VALU_SGPR, dependency::VALU_VCC];
                out.push(hazards::wait_for(fields, inst.loc));
            }
            out.push(step);
        }
        out.extend(skip.map(|(_, label)| Inst::label(label)));
    }
    code.insts = out;
    true
}

/// Under [`Feature::BranchOffsetBug`], puts `s_nop` after each branch that has the bad offset. Returns
/// whether there was one, in which case others may have it now.
pub fn avoid_bad_offset(code: &mut Code, layout: &Assembled) -> bool {
    const BAD_OFFSET: u32 = 0x3f;
    let mut additions = Vec::new();
    let mut next = 0;
    for (issue, &start) in issues(&code.insts).zip(&layout.starts) {
        next += issue.len();
        if issue[0].branch_target().is_some_and(|target| layout.labels[target] == start + 1 + BAD_OFFSET) {
            additions.push((next, super::with_immediate(Opcode::s_nop, 0, issue[0].loc)));
        }
    }
    super::insert(&mut code.insts, &additions);
    !additions.is_empty()
}

fn opposite(branch: Opcode) -> Option<Opcode> {
    use Opcode::*;
    let pairs = [
        (s_cbranch_scc0, s_cbranch_scc1),
        (s_cbranch_vccz, s_cbranch_vccnz),
        (s_cbranch_execz, s_cbranch_execnz),
    ];
    pairs
        .into_iter()
        .flat_map(|(a, b)| [(a, b), (b, a)])
        .find(|&(op, _)| op == branch)
        .map(|(_, other)| other)
}
