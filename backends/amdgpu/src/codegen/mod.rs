//! From the IR to machine instructions with their registers.
//!
//! A wave holds one sub-group, or two. Each lane follows the IR's own graph, while the wave visits every block
//! that some lane needs. A VGPR is written only in the active lanes, so VGPRs are allocated on the
//! first graph; an SGPR is written whatever the mask, so SGPRs are allocated on the second.

mod allocate;
mod atomics;
mod convention;
mod emit;
mod frame;
mod halves;
mod instruction;
mod masks;
mod mir;
mod modes;
mod packed;
mod pairing;
mod remarks;
mod schedule;
mod select;
mod ssa;
mod tickets;
mod turns;

use pisac_backend::shared::SharedLayout;
use pisac_backend::wave::WavePlan;
use pisac_backend::{OptLevel, Options, Program, Remark, expand, indirect};
use pisac_ir::analysis::Flow;
use pisac_ir::{
    Diagnostic, Func, Function, MAX_SHARED_BYTES, MAX_WORK_GROUP_SIZE, Module, Op, Space, passes,
};
use rayon::prelude::*;

use self::allocate::Pools;
pub use self::convention::RETURN_ADDRESS;
use self::frame::Frame;
use self::mir::Word;
pub use self::schedule::cycles;
use self::select::Selection;
use self::tickets::Tickets;
use self::turns::Halves;
use crate::abi::{self, Inputs};
use crate::code::{Code, Entry};
use crate::cpu::{Cpu, Feature, TargetId};
use crate::isa::Operand;
use crate::{late, program};

/// What a function must know of the rest of the program.
struct Linkage<'a> {
    id: Func,
    cpu: Cpu,
    shared: &'a SharedLayout,
    /// What the dispatch supplies to this kernel.
    inputs: Inputs,
    /// What is kept at hand for functions.
    callee_inputs: Inputs,
    halves: Halves,
}

/// Compiles every function of `module`, in parallel, and links them into one code object.
pub fn compile(
    mut module: Module,
    target: TargetId,
    options: &Options,
) -> Result<Box<dyn Program>, Diagnostic> {
    let cpu = target.cpu;
    let halves = turns::plan(&module, cpu);
    let shared = SharedLayout::new(&module, 0..MAX_SHARED_BYTES)?;
    let functions = module.functions.values().filter(|func| func.kernel.is_none());
    let callee_inputs = functions.map(select::inputs_read).fold(Inputs::default(), convention::union);
    let functions: Vec<(Func, &mut Function)> = module.functions.iter_mut().collect();
    let finished: Vec<_> = functions
        .into_par_iter()
        .map(|(id, func)| {
            let _working = pisac_ir::Working::start();
            let code =
                compile_function(id, &mut func.take(), cpu, &shared, callee_inputs, halves[id], options)?;
            Ok((id, program::finish(code, target, options)?))
        })
        .collect();
    let finished = finished.into_iter().collect::<Result<_, Diagnostic>>()?;
    program::link(module, finished, target, options)
}

/// The stages that work on the IR.
fn prepare(func: &mut Function, cpu: Cpu, options: &Options) -> Result<Vec<Remark>, Diagnostic> {
    let trace = &options.trace;
    let optimizes = options.opt_level == OptLevel::O2;
    if optimizes {
        trace.stage("join-narrow", func, |func| passes::join_accesses(func, select::narrow_widths));
        trace.stage("pack-halves", func, |func| halves::pack(func, &select::Native(cpu)));
    }
    let before = func.insts.len();
    let remarks = trace.stage("expand", func, |func| expand::function(func, &select::Native(cpu)))?;
    let has_grown = func.insts.len() > before;
    if optimizes && has_grown && func.has_backward_edge() {
        trace.stage("hoist", func, passes::hoist_invariants);
    }
    if !optimizes || has_grown {
        trace.stage("cleanup", func, passes::cleanup);
    }
    trace.stage("indirect-calls", func, |func| indirect::group_by_target(func, indirect::Pick::FirstLane));
    trace.stage("canonicalize", func, passes::canonicalize);
    if optimizes {
        trace.stage("combine-atomics", func, atomics::combine);
    }
    Ok(remarks)
}

fn compile_function(
    id: Func,
    func: &mut Function,
    cpu: Cpu,
    shared: &SharedLayout,
    callee_inputs: Inputs,
    halves: Halves,
    options: &Options,
) -> Result<Code, Diagnostic> {
    let trace = &options.trace;
    let mut remarks = prepare(func, cpu, options)?;
    let func = &*func;

    let calls = func.live_insts().any(|inst| matches!(func[inst].op, Op::Call(_) | Op::CallIndirect));
    let callee_inputs = if calls || func.kernel.is_none() { callee_inputs } else { Inputs::default() };
    let inputs = convention::union(select::inputs_read(func), callee_inputs);
    let linkage = Linkage { id, cpu, shared, inputs, callee_inputs, halves };
    let frame = Frame::new(func, &linkage)?;
    let flow = Flow::compute(func);
    let (Selection { graph: mut lanes, positions }, uniformity) =
        trace.time("select", || select::run(func, &flow, &frame, &linkage, options))?;
    if options.explains {
        remarks.extend(remarks::explain(func, &flow, &uniformity));
    }
    trace.inspect("select", &lanes);
    trace.stage("remove-unread", &mut lanes, select::remove_dead_code);

    let most_vgprs =
        cpu.max_vgprs(func.kernel.as_ref().map_or(MAX_WORK_GROUP_SIZE, abi::max_work_group_size));
    let plan = WavePlan::compute(&flow, &uniformity);
    let ticketed = tickets::choose(&flow.cfg, &plan, options.stress, &func.name);
    let for_tickets = u32::from(!ticketed.is_empty());
    let pools = Pools::new(cpu, most_vgprs - for_tickets);
    if options.opt_level == OptLevel::O2 {
        trace.stage("pair-accesses", &mut lanes, pairing::run);
        if cpu.has(Feature::PackedSingles) {
            trace.stage("pack-floats", &mut lanes, |lanes| packed::run(lanes, cpu));
        }
        trace.stage("rematerialize", &mut lanes, |lanes| schedule::rematerialize(lanes, pools));
        trace.stage("hoist-copies", &mut lanes, |lanes| schedule::hoist(lanes, pools));
        trace.stage("schedule", &mut lanes, |lanes| schedule::run(lanes, pools));
    }
    let vgprs = allocate::run(&mut lanes, pools.vgprs, options)?;
    let tickets = Tickets { blocks: ticketed, register: Word::Fixed(Operand::Vgpr(vgprs as u8)) };
    let mut wave = trace.lower("masks", || masks::lower(func, lanes, &positions, &plan, &tickets, cpu));
    allocate::run(&mut wave, pools.sgprs, options)?;
    trace.stage("modes", &mut wave, |wave| modes::place(wave, cpu));

    let storage = frame.finish(&wave, vgprs + for_tickets, most_vgprs, options);
    let mut code = trace.time("emit", || emit::run(wave, &storage, func, &linkage));
    trace.inspect("emit", &late::Listing { code: &mut code, cpu });
    code.remarks = remarks;
    code.entry = func.kernel.as_ref().map(|kernel| {
        // The memory of shared parameters follows the variables, and may need all that is left.
        let has_shared_params = kernel.params.iter().any(|param| param.pointee == Some(Space::Shared));
        let own = shared.kernel(id);
        Entry { inputs, shared_bytes: if has_shared_params { own.end } else { own.padded_end } }
    });
    Ok(code)
}
