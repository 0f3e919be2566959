//! The limits on memory that only the whole program can break.

use cranelift_entity::SecondaryMap;
use pisac_ir::analysis::CallGraph;
use pisac_ir::{Diagnostic, Func, Function, Module, Op, Variable};

use crate::limits;
use crate::report::{Report, quoted};

pub(crate) fn check_resources(module: &Module, report: &mut Report) {
    let mut total = 0;
    for global in module.globals.values() {
        total += footprint(&global.variable);
        if total > limits::GLOBAL_BYTES.into() {
            let limit = limits::GLOBAL_BYTES;
            let message = format!("global and const variables take {total} bytes, over the limit of {limit}");
            report.push(Diagnostic::error(global.variable.loc, message));
            break;
        }
    }
    let has_much_shared = module.shared.values().map(footprint).sum::<u64>() > limits::SHARED_BYTES.into();
    let has_much_private =
        module.functions.values().map(frame_bytes).sum::<u64>() > limits::PRIVATE_BYTES.into();
    if has_much_shared || has_much_private {
        let calls = CallGraph::compute(module);
        check_shared(module, &calls, report);
        check_private(module, &calls, report);
    }
}

/// The size with the padding that a target may add.
fn footprint(variable: &Variable) -> u64 {
    u64::from(variable.size).next_multiple_of(variable.align.into())
}

fn frame_bytes(function: &Function) -> u64 {
    function.slots.values().map(|slot| footprint(&slot.variable)).sum()
}

fn excess(function: &Function, bytes: u64, memory: &str, limit: u32) -> Diagnostic {
    let name = quoted(&format!("@{}", function.name));
    Diagnostic::error(
        function.loc,
        format!("{name} needs {bytes} bytes of {memory}, over the limit of {limit}"),
    )
    .with_help("the variables of the functions that it calls count too")
}

fn check_shared(module: &Module, calls: &CallGraph, report: &mut Report) {
    let mut own = SecondaryMap::<Func, u64>::new();
    let mut is_counted = SecondaryMap::new();
    for (id, function) in &module.functions {
        for inst in function.live_insts() {
            if let Op::SharedAddress(shared) = function[inst].op
                && !std::mem::replace(&mut is_counted[shared], true)
            {
                own[id] += footprint(&module.shared[shared]);
            }
        }
    }
    let callable = module.functions.iter().filter(|(_, function)| function.kernel.is_none());
    let in_callable: u64 = callable.map(|(id, _)| own[id]).sum();
    for (id, kernel, _) in module.kernels() {
        if own[id] + in_callable > limits::SHARED_BYTES.into() && !report.is_full() {
            let bytes = calls.reachable(id).map(|callee| own[callee]).sum();
            if bytes > limits::SHARED_BYTES.into() {
                report.push(excess(kernel, bytes, "shared memory", limits::SHARED_BYTES));
            }
        }
    }
}

/// Finds the deepest chain of calls from each function. A recursive call adds nothing.
fn check_private(module: &Module, calls: &CallGraph, report: &mut Report) {
    let mut deepest = SecondaryMap::<Func, u64>::new();
    let mut deepest_indirect = 0;
    for group in calls.callees_first() {
        let needs = group.iter().map(|&id| {
            let function = &module.functions[id];
            let callees = function.live_insts().map(|inst| match function[inst].op {
                Op::Call(callee) => deepest[callee],
                Op::CallIndirect => deepest_indirect,
                _ => 0,
            });
            (frame_bytes(function) + callees.max().unwrap_or(0), id)
        });
        let Some((bytes, neediest)) = needs.max() else { continue };
        if bytes > limits::PRIVATE_BYTES.into() {
            report.push(excess(&module.functions[neediest], bytes, "private memory", limits::PRIVATE_BYTES));
            continue;
        }
        for &id in group {
            deepest[id] = bytes;
            if calls.is_address_taken(id) {
                deepest_indirect = deepest_indirect.max(bytes);
            }
        }
    }
}
