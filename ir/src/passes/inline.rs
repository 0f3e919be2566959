//! Inlines calls, and drops the functions that nothing needs afterwards.
//!
//! A call costs far more here than on a scalar machine: its arguments all vary, and it fixes the
//! register count. So nearly everything is inlined, within a budget for the module's growth. Bodies
//! are expanded from the roots down, which keeps a long chain of single calls linear.

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::copy::Copier;
use super::{Trace, restore_order};
use crate::analysis::CallGraph;
use crate::source::{InlinedCallData, Inlining};
use crate::{
    Block, Datum, Def, Edge, Func, Function, Inst, Loc, Module, Op, Slot, Symbol, Terminator, Working,
};

/// A function of this size is inlined however often it is called.
const SMALL: usize = 100;
/// The most that inlining any other one function may add.
const GROWTH_FOR_ONE: usize = 4000;
/// The most that all inlining may add: this, a share for each kernel, and a multiple of the module's size.
const BUDGET: usize = 20_000;
const BUDGET_FOR_KERNEL: usize = 1000;
const BUDGET_FOR_INSTRUCTION: usize = 4;
/// A barrier, or a call that stays, makes as much code as so many instructions. On a CPU it ends one loop
/// over work-items and starts another.
const CUT_WEIGHT: usize = 60;
/// Frames add up when calls are inlined, where before they overlapped.
const MAX_FRAME_BYTES: u64 = 4096;

/// Runs `afterwards` on each function that has grown.
pub(super) fn inline(module: &mut Module, trace: &Trace, afterwards: impl Fn(&mut Function) + Sync) {
    if module.functions.values().all(|func| func.kernel.is_some()) {
        return;
    }
    let graph = CallGraph::compute(module);
    // No object exports a function, so `.export` keeps none.
    let is_root = |id: Func| module.functions[id].kernel.is_some() || graph.is_address_taken(id);
    let chosen = choose(module, &graph, is_root);
    let mut pending: Vec<Func> = module.functions.keys().filter(|&id| is_root(id)).collect();
    let mut needed = EntitySet::new();
    let mut grown = Vec::new();
    let mut inlining = module.inlining.take();
    while let Some(id) = pending.pop() {
        let func = &module.functions[id];
        if !needed.insert(id) {
            continue;
        }
        if callees(func).any(|callee| chosen.contains(callee)) {
            let mut func = func.clone();
            trace.stage("inline", &mut func, |func| expand(func, module, &chosen, &mut inlining));
            pending.extend(callees(&func));
            grown.push((id, func));
        } else {
            pending.extend(callees(func));
        }
    }
    module.inlining = inlining;
    grown.par_iter_mut().for_each_init(Working::start, |_, (_, func)| afterwards(func));
    grown.into_iter().for_each(|(id, func)| module.functions[id] = func);
    keep_only(module, &needed);
}

/// Drops the functions that neither a kernel nor a variable leads to.
pub(super) fn drop_unused_functions(module: &mut Module) {
    if module.functions.values().all(|func| func.kernel.is_some()) {
        return;
    }
    let mut pending: Vec<Func> = module.kernels().map(|(id, ..)| id).collect();
    for datum in module.globals.values().flat_map(|global| global.initializer.iter().flatten()) {
        if let Datum::Address(Symbol::Function(id), _) = *datum {
            pending.push(id);
        }
    }
    let mut needed = EntitySet::new();
    while let Some(id) = pending.pop() {
        if !needed.insert(id) {
            continue;
        }
        let func = &module.functions[id];
        for inst in func.live_insts() {
            if let Op::Call(other) | Op::FunctionAddress(other) = func[inst].op {
                pending.push(other);
            }
        }
    }
    keep_only(module, &needed);
}

fn callees(func: &Function) -> impl Iterator<Item = Func> + '_ {
    func.live_insts()
        .filter_map(|inst| if let Op::Call(callee) = func[inst].op { Some(callee) } else { None })
}

fn frame_bytes(func: &Function) -> u64 {
    func.slots.values().map(|slot| u64::from(slot.variable.size)).sum()
}

fn choose(module: &Module, graph: &CallGraph, is_root: impl Fn(Func) -> bool) -> EntitySet<Func> {
    let total: usize = module.functions.values().map(|func| func.size(&func.layout)).sum();
    let mut budget = BUDGET + BUDGET_FOR_KERNEL * module.kernels().count() + BUDGET_FOR_INSTRUCTION * total;
    let mut chosen = EntitySet::new();
    let mut inlined_size = SecondaryMap::<Func, usize>::new();
    let mut inlined_cuts = SecondaryMap::<Func, usize>::with_default(1);
    for &id in graph.callees_first().iter().flatten() {
        let func = &module.functions[id];
        let size = func.size(&func.layout) + callees(func).map(|callee| inlined_size[callee]).sum::<usize>();
        let barriers = func.live_insts().filter(|&inst| func[inst].op == Op::Barrier).count();
        let cuts = barriers + callees(func).map(|callee| inlined_cuts[callee]).sum::<usize>();
        let copies = (graph.call_sites(id) as usize + usize::from(is_root(id))).saturating_sub(1);
        let growth = size * copies;
        let weight = growth + CUT_WEIGHT * cuts * copies;
        // A call that never returns would take the code before it out of its loops.
        let returns =
            func.layout.iter().any(|&block| matches!(func[block].terminator, Terminator::Return(_)));
        if returns
            && !graph.is_recursive(id)
            && (size <= SMALL || growth <= GROWTH_FOR_ONE)
            && weight <= budget
        {
            budget -= weight;
            inlined_cuts[id] = cuts;
            inlined_size[id] = size;
            chosen.insert(id);
        }
    }
    chosen
}

fn expand(func: &mut Function, module: &Module, chosen: &EntitySet<Func>, inlining: &mut Option<Inlining>) {
    let mut frame = frame_bytes(func);
    let mut pending = std::mem::take(&mut func.layout);
    pending.reverse();
    while let Some(block) = pending.pop() {
        func.layout.push(block);
        // From the end, so that each instruction moves once.
        for index in (0..func[block].insts.len()).rev() {
            let call = func[block].insts[index];
            let Op::Call(id) = func[call].op else { continue };
            let callee = &module.functions[id];
            if chosen.contains(id)
                && (callee.slots.is_empty() || frame + frame_bytes(callee) <= MAX_FRAME_BYTES)
            {
                frame += frame_bytes(callee);
                let rest = split_after(func, block, index);
                pending.push(rest);
                let body = splice(func, callee, block, call, rest);
                if let Some(inlining) = inlining {
                    record_call(func, &body, callee, func[call].loc, inlining);
                }
                pending.extend(body.into_iter().rev());
            }
        }
    }
    restore_order(func);
}

/// Moves what follows the call at `index` to a new block, whose parameters are the call's results.
fn split_after(func: &mut Function, block: Block, index: usize) -> Block {
    let rest = func.create_block();
    func[rest].insts = func[block].insts.split_off(index + 1);
    func[rest].terminator = std::mem::take(&mut func[block].terminator);
    func[rest].terminator_loc = func[block].terminator_loc;
    let call = func[block].insts.remove(index);
    for result in std::mem::take(&mut func[call].results) {
        func.values[result].def = Def::Param(rest);
        func[rest].params.push(result);
    }
    rest
}

fn splice(func: &mut Function, callee: &Function, block: Block, call: Inst, rest: Block) -> Vec<Block> {
    let first_slot = func.slots.len();
    callee.slots.values().for_each(|slot| _ = func.slots.push(slot.clone()));
    let body = Copier::from(callee).copy(&callee.layout, func);
    for &copy in &body {
        let data = &mut func.blocks[copy];
        for &inst in &data.insts {
            if let Op::SlotAddress(slot) = &mut func.insts[inst].op {
                *slot = Slot::new(first_slot + slot.index());
            }
        }
        if let Terminator::Return(results) = &data.terminator {
            data.terminator = Terminator::Jump(Edge::new(rest, results));
        }
    }
    func[block].terminator = Terminator::Jump(Edge::new(body[0], &func[call].args));
    func[block].terminator_loc = func[call].loc;
    body
}

/// Marks each place in `body` as reached from the call at `site`.
fn record_call(func: &mut Function, body: &[Block], callee: &Function, site: Loc, inlining: &mut Inlining) {
    let call =
        inlining.calls.push(InlinedCallData { callee: callee.name.clone(), definition: callee.loc, site });
    let mut marked = FxHashMap::default();
    let mut mark = |loc: &mut Loc| {
        if *loc != Loc::NONE {
            *loc = *marked.entry(*loc).or_insert_with(|| inlining.through(*loc, call));
        }
    };
    for &block in body {
        let data = &mut func.blocks[block];
        for &inst in &data.insts {
            mark(&mut func.insts[inst].loc);
        }
        mark(&mut data.terminator_loc);
    }
}

fn keep_only(module: &mut Module, needed: &EntitySet<Func>) {
    let mut functions = PrimaryMap::new();
    let all = std::mem::take(&mut module.functions).into_iter();
    let renamed: Vec<Option<Func>> =
        all.map(|(id, func)| needed.contains(id).then(|| functions.push(func))).collect();
    let rename = |id: &mut Func| *id = renamed[id.index()].expect("what is referred to is kept");
    for func in functions.values_mut() {
        for inst in func.layout.iter().flat_map(|&block| &func.blocks[block].insts) {
            if let Op::Call(id) | Op::FunctionAddress(id) = &mut func.insts[*inst].op {
                rename(id);
            }
        }
    }
    for datum in module.globals.values_mut().flat_map(|global| global.initializer.iter_mut().flatten()) {
        if let Datum::Address(Symbol::Function(id), _) = datum {
            rename(id);
        }
    }
    module.functions = functions;
}
