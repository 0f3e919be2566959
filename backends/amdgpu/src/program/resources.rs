//! What a kernel needs together with everything that it may call.

use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use pisac_backend::Options;
use pisac_ir::{Datum, Diagnostic, Func, Module, Symbol};

use super::Finished;
use crate::code::Code;
use crate::codegen::RETURN_ADDRESS;
use crate::cpu::{Cpu, Feature, TargetId};
use crate::isa::{Opcode, Operand, Registers};

/// The scratch that is allowed for recursion by default.
const RECURSION_BYTES: u64 = 16 << 10;
/// HIP cuts the scratch of a kernel with a dynamic stack down to this, whatever its fixed size.
const HIP_DYNAMIC_STACK_BYTES: u64 = 16 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Resources {
    /// Without VCC.
    pub sgprs: u32,
    /// With it, and with whatever else the hardware keeps among them.
    pub all_sgprs: u32,
    pub vgprs: u32,
    pub uses_vcc: bool,
    pub scratch_bytes: u32,
    pub shared_bytes: u32,
    /// Whether the runtime is told that more scratch would be of use.
    pub dynamic_stack: bool,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    registers: Registers,
    stack_bytes: u64,
    recursive: bool,
}

pub fn of_kernels(
    module: &Module,
    functions: &[(Func, Finished)],
    target: TargetId,
    options: &Options,
) -> Result<Vec<Resources>, Diagnostic> {
    let cpu = target.cpu;
    let mut usage: SecondaryMap<Func, Usage> = SecondaryMap::new();
    for (id, Finished { code, assembled }) in functions {
        let registers = own_registers(code, assembled.registers, cpu);
        usage[*id] = Usage { registers, stack_bytes: code.frame_bytes.into(), recursive: false };
    }
    let calls = call_graph(module, functions, cpu);
    let function = |node: NodeIndex| Func::new(node.index());
    // Callees come first.
    for cycle in kosaraju_scc(&calls) {
        let mut total = Usage::default();
        for callee in cycle.iter().flat_map(|&member| calls.neighbors(member)) {
            let callee = usage[function(callee)];
            total.registers |= callee.registers;
            total.stack_bytes = total.stack_bytes.max(callee.stack_bytes);
            total.recursive |= callee.recursive;
        }
        total.recursive |= cycle.len() > 1 || calls.contains_edge(cycle[0], cycle[0]);
        for &member in &cycle {
            total.registers |= usage[function(member)].registers;
            total.stack_bytes += usage[function(member)].stack_bytes;
        }
        cycle.iter().for_each(|&member| usage[function(member)] = total);
    }

    let kernels =
        functions.iter().filter_map(|(id, finished)| Some((*id, &finished.code, finished.code.entry?)));
    let resources = kernels.map(|(id, code, entry)| {
        let Usage { registers, stack_bytes, recursive } = usage[id];
        let limit = u64::from(cpu.max_scratch_bytes());
        let needed = stack_bytes + options.recursion_stack.filter(|_| recursive).map_or(0, u64::from);
        if needed > limit {
            let message = format!(
                "each work-item needs {needed} bytes of private memory, and {cpu} has at most {limit}"
            );
            return Err(Diagnostic::error(module.functions[id].loc, message));
        }
        let wanted =
            if recursive && options.recursion_stack.is_none() { with_default_stack(needed) } else { needed };
        let scratch_bytes = wanted.next_multiple_of(4).min(limit);
        let (entry_sgprs, entry_vgprs) = entry.inputs.registers(cpu);
        let sgprs = registers.sgpr_count().max(entry_sgprs);
        let uses_vcc = registers.meets(&Registers::of(Operand::VCC, 2));
        // These pairs lie in this order at the end of the allocation, so each needs room for those before.
        let is_allocated = cpu.has(Feature::AllocatedSgprs);
        let has_scratch_base = cpu.has(Feature::ArchitectedScratch) || code.may_use_scratch();
        let pairs = [uses_vcc, is_allocated && target.may_replay(), is_allocated && has_scratch_base];
        Ok(Resources {
            sgprs,
            all_sgprs: sgprs
                + pairs.iter().rposition(|&is_needed| is_needed).map_or(0, |last| 2 * last as u32 + 2),
            vgprs: registers.vgpr_count().max(entry_vgprs),
            uses_vcc,
            scratch_bytes: scratch_bytes as u32,
            shared_bytes: entry.shared_bytes,
            dynamic_stack: recursive && scratch_bytes <= HIP_DYNAMIC_STACK_BYTES,
        })
    });
    resources.collect()
}

/// The registers that a wave must be given for a function that names those in `named`.
fn own_registers(code: &Code, mut named: Registers, cpu: Cpu) -> Registers {
    if cpu.has(Feature::AllocatedSgprs) {
        named = named - Registers::of(Operand::FLAT_SCRATCH, 2);
    }
    if cpu.has(Feature::LastVgprShiftBug) {
        for inst in &code.insts {
            // VGPRs come in eights. The last that a kernel may have never holds a value, so one more fits.
            if let (
                Opcode::v_lshlrev_b64 | Opcode::v_lshrrev_b64 | Opcode::v_ashrrev_i64,
                Operand::Vgpr(count),
            ) = (inst.op, inst.operands[1])
                && count % 8 == 7
            {
                named |= Registers::of(Operand::Vgpr(count + 1), 1);
            }
        }
    }
    named
}

/// The scratch of a kernel that recurses, given that of its deepest path without recursion.
fn with_default_stack(path_bytes: u64) -> u64 {
    // A small path comes out of the allowance, so that the stack can stay dynamic.
    if path_bytes <= RECURSION_BYTES / 4 { RECURSION_BYTES } else { path_bytes + RECURSION_BYTES }
}

/// A node for each function, and a last one that stands between indirect calls and their targets.
pub fn call_graph(module: &Module, functions: &[(Func, Finished)], cpu: Cpu) -> DiGraph<(), ()> {
    let direct = Operand::branch_target(cpu.wave());
    let mut graph = DiGraph::new();
    for _ in module.functions.keys() {
        graph.add_node(());
    }
    let indirect = graph.add_node(());
    let node = |id: Func| NodeIndex::new(id.index());
    for (id, finished) in functions {
        for inst in &finished.code.insts {
            match (inst.op, inst.operands) {
                (Opcode::s_add_u32, [pair, _, Operand::Function(callee), ..]) if pair == direct => {
                    graph.add_edge(node(*id), node(callee), ())
                }
                (Opcode::s_add_u32, [_, _, Operand::Function(taken), ..]) => {
                    graph.add_edge(indirect, node(taken), ())
                }
                (Opcode::s_swappc_b64, [RETURN_ADDRESS, target, ..]) if target != direct => {
                    graph.add_edge(node(*id), indirect, ())
                }
                _ => continue,
            };
        }
    }
    for datum in module.globals.values().flat_map(|global| global.initializer.iter().flatten()) {
        if let Datum::Address(Symbol::Function(taken), _) = *datum {
            graph.add_edge(indirect, node(taken), ());
        }
    }
    graph
}
