//! The passes from allocated instructions to the words of one function.

mod assemble;
mod clauses;
mod delays;
pub mod dual;
mod expand;
mod flow;
mod hazards;
mod long_branches;
mod memory_model;
mod shrink;
#[cfg(test)]
mod tests;
mod waits;

pub use assemble::{Assembled, Half};
use pisac_backend::{OptLevel, Options};
use pisac_ir::{Diagnostic, Loc};

use crate::code::Code;
use crate::cpu::{Cpu, Feature};
use crate::isa::{Inst, Opcode, Operand, Printer, Registers};

/// Makes `code` ready to run, but for the addresses of symbols.
pub fn run(code: &mut Code, cpu: Cpu, options: &Options) -> Result<Assembled, Diagnostic> {
    let (optimise, trace) = (options.opt_level == OptLevel::O2, &options.trace);
    trace.time("check-operands", || check(code, cpu))?;
    trace.time("shrink", || {
        code.insts.iter_mut().for_each(|inst| shrink::run(inst, cpu));
        expand::run(code, cpu);
    });
    if optimise && cpu.has(Feature::DualIssue) {
        trace.time("dual-issue", || dual::run(&mut code.insts, cpu));
    }
    trace.time("hazards", || hazards::run(code, cpu));
    trace.time("waits", || waits::run(code, cpu, options.stress.wait_always));
    if optimise && Opcode::s_delay_alu.exists_on(cpu) {
        trace.time("delays", || delays::run(&mut code.insts));
    }
    if optimise {
        trace.time("clauses", || clauses::run(&mut code.insts, cpu));
    }
    if let Some(entry) = code.entry {
        code.insts.splice(..0, expand::prologue(entry.inputs, code.may_use_scratch(), cpu));
    }
    let reach = if options.stress.short_branches { 24 } else { i16::MAX as u32 };
    Ok(trace.time("encode", || {
        let assembled = assemble::run(code, cpu);
        if long_branches::run(code, &assembled, cpu, reach) { assemble::run(code, cpu) } else { assembled }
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
fn registers(issue: &[Inst]) -> (Registers, Registers) {
    let (reads, writes) = (issue[0].reads(), issue[0].writes());
    issue.get(1).map_or((reads, writes), |second| (reads | second.reads(), writes | second.writes()))
}
