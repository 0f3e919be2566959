//! The passes from allocated instructions to the words of one function.

mod assemble;
mod clauses;
mod delays;
pub mod dual;
mod expand;
mod flow;
mod form;
mod hazards;
mod long_branches;
mod memory_model;
mod shrink;
#[cfg(test)]
mod tests;
mod waits;

pub use assemble::{Assembled, Half};
pub use form::Listing;
use pisac_backend::{OptLevel, Options};
use pisac_ir::{Diagnostic, Loc};

use crate::code::Code;
use crate::cpu::{Cpu, Feature, TargetId, WaveSize};
use crate::isa::{Inst, Opcode, Operand, Printer, Registers};

/// Makes `code` ready to run, but for the addresses of symbols.
pub fn run(code: &mut Code, target: TargetId, options: &Options) -> Result<Assembled, Diagnostic> {
    let cpu = target.cpu;
    let (optimise, trace) = (options.opt_level == OptLevel::O2, &options.trace);
    let listing = &mut Listing { code, cpu };
    trace.stage("check-operands", listing, |listing| check(listing.code, cpu))?;
    trace.stage("shrink", listing, |Listing { code, .. }| {
        if cpu.wave() == WaveSize::Wave64 {
            shrink::join_moves(&mut code.insts, cpu);
        }
        code.insts.iter_mut().for_each(|inst| shrink::run(inst, cpu));
        expand::run(code, cpu);
    });
    if optimise && cpu.has(Feature::DualIssue) {
        trace.stage("dual-issue", listing, |Listing { code, .. }| dual::run(&mut code.insts, cpu));
    }
    trace.stage("hazards", listing, |Listing { code, .. }| hazards::run(code, cpu));
    trace.stage("waits", listing, |Listing { code, .. }| waits::run(code, cpu, options.stress.wait_always));
    trace.stage("wait-states", listing, |Listing { code, .. }| hazards::run_after_waits(code, target));
    if optimise && Opcode::s_delay_alu.exists_on(cpu) {
        trace.stage("delays", listing, |Listing { code, .. }| delays::run(&mut code.insts, cpu));
    }
    if optimise && Opcode::s_clause.exists_on(cpu) {
        trace.stage("clauses", listing, |Listing { code, .. }| clauses::run(&mut code.insts, cpu));
    }
    if let Some(entry) = listing.code.entry {
        let prologue = expand::prologue(entry.inputs, listing.code.may_use_scratch(), cpu);
        listing.code.insts.splice(..0, prologue);
    }
    let reach = if options.stress.short_branches { 24 } else { i16::MAX as u32 };
    Ok(trace.stage("encode", listing, |Listing { code, .. }| {
        let assembled = lay_out(code, cpu);
        if long_branches::run(code, &assembled, cpu, reach) { lay_out(code, cpu) } else { assembled }
    }))
}

fn check(code: &Code, cpu: Cpu) -> Result<(), Diagnostic> {
    code.insts.iter().try_for_each(|inst| match inst.fault(cpu) {
        None => Ok(()),
        Some(fault) => {
            let text = Printer { issue: &[*inst], cpu, reference: "..." };
            Err(Diagnostic::error(inst.loc, format!("internal error: cannot encode `{text}`: {fault}")))
        }
    })
}

fn lay_out(code: &mut Code, cpu: Cpu) -> Assembled {
    loop {
        let assembled = assemble::run(code, cpu);
        if !cpu.has(Feature::BranchOffsetBug) || !long_branches::avoid_bad_offset(code, &assembled) {
            return assembled;
        }
    }
}

fn with_immediate(op: Opcode, bits: u32, loc: Loc) -> Inst {
    Inst::new(op, &[Operand::Const(bits)], loc)
}

/// Puts each new instruction before the one with its index. The indices ascend.
fn insert(insts: &mut Vec<Inst>, additions: &[(usize, Inst)]) {
    let mut end = insts.len();
    insts.extend(additions.iter().map(|&(_, inst)| inst));
    for (before, &(index, inst)) in additions.iter().enumerate().rev() {
        insts.copy_within(index..end, index + before + 1);
        insts[index + before] = inst;
        end = index;
    }
}

/// What an instruction or a dual-issue pair reads, and what it writes.
pub fn registers(issue: &[Inst], cpu: Cpu) -> (Registers, Registers) {
    let (reads, writes) = (issue[0].reads(cpu.wave()), issue[0].writes(cpu.wave()));
    issue.get(1).map_or((reads, writes), |second| {
        (reads | second.reads(cpu.wave()), writes | second.writes(cpu.wave()))
    })
}
