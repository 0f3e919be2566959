//! The pipeline, from a module of IR to a program.

use pisac_backend::shared::SharedLayout;
use pisac_backend::{OptLevel, Options, Program, expand};
use pisac_ir::analysis::CallGraph;
use pisac_ir::{Diagnostic, Func, Function, InstData, Loc, Module, Op, Working, passes};
use rayon::prelude::*;

use crate::allocate::{self, Registers};
use crate::code::{Depth, Entry, Frame};
use crate::context::{self, MAX_WORKSPACE_BYTES};
use crate::cpu::Processor;
use crate::emit::{self, Body, Guard, Linkage};
use crate::encode::{self, Routine};
use crate::output::Linked;
use crate::regions::{Unit, Waiting, Waits};
use crate::versions::{ENTRY_BYTES, Versions};
use crate::{machine, plan, regions, select, vector};

pub fn compile(
    mut module: Module,
    versions: &Versions,
    options: &Options,
) -> Result<Box<dyn Program>, Diagnostic> {
    let shared = context::shared_layout(&module)?;
    let waiting = Waiting::compute(&module);
    let calls = CallGraph::compute(&module);
    let mut routines = Vec::new();
    for (index, cpu) in versions.iter().enumerate() {
        let is_last = index + 1 == versions.iter().len();
        let functions: Vec<_> = module.functions.iter_mut().collect();
        let compile = |(id, func): (Func, &mut Function)| {
            let _working = Working::start();
            let guard = if func.kernel.is_some() { Guard::Unchecked } else { Guard::Checked };
            let linkage = Linkage { function: id, cpu, entry_offset: ENTRY_BYTES * index as u32, guard };
            routine(
                if is_last { func.take() } else { func.clone() },
                waiting.of(id),
                &shared,
                linkage,
                options,
            )
        };
        let results: Vec<_> = functions.into_par_iter().map(compile).collect();
        // The first error in the order of the functions, whichever thread found one first.
        routines.push(results.into_iter().collect::<Result<_, _>>()?);
    }
    Ok(Box::new(Linked::new(module, versions, options, &shared, calls, routines)?))
}

fn routine(
    mut func: Function,
    waits: Waits,
    shared: &SharedLayout,
    linkage: Linkage,
    options: &Options,
) -> Result<Routine, Diagnostic> {
    let trace = &options.trace;
    let loc = func.loc;
    let name = func.name.clone();
    let needs_workspace = func.live_insts().any(|inst| {
        matches!(
            func[inst].op,
            Op::SharedAddress(_)
                | Op::SlotAddress(_)
                | Op::ToGeneric(_)
                | Op::FromGeneric(_)
                | Op::IsSpace(_)
        )
    });
    let features = linkage.cpu.processor().features;
    let mut remarks =
        trace.stage("expand", &mut func, |func| expand::function(func, &select::Sve(features)))?;
    trace.stage("cleanup", &mut func, passes::cleanup);
    let is_shuffle = |data: &&InstData| matches!(data.op, Op::Shuffle(..));
    let shuffles: Option<Vec<Loc>> = (options.explains)
        .then(|| func.live_insts().map(|inst| &func[inst]).filter(is_shuffle).map(|data| data.loc).collect());
    let divided = trace.lower("regions", || regions::divide(func, waits, shared, options.opt_level));
    let plan = trace.lower("plan", || plan::plan(divided, linkage.cpu.processor(), options));
    plan.count_decisions(trace);
    let code = trace.lower("vector", || vector::emit(&plan));
    let mut literals = Vec::new();
    let machine = trace.lower("select", || select::select(code, loc, features, &mut literals));
    let objects = Frame { vectors: 0, bytes: plan.frame.bytes, align: plan.frame.align };
    let Body { code, frame, spills, .. } = finish(machine, objects, linkage, options)?;
    let encoded = trace.time("encode", || encode::encode(code, linkage.cpu, loc))?;

    if let Some(shuffles) = shuffles {
        remarks.extend(plan.remarks(&shuffles));
    }
    let entry = if plan.unit == Unit::Coroutine { Entry::SubGroup } else { Entry::Rows };
    let routine = Routine { name, encoded, literals, frame, entry, needs_workspace, spills, remarks };
    trace.inspect("encode", &routine);
    Ok(routine)
}

/// The stages on machine code.
fn finish(
    mut function: machine::Function,
    objects: Frame,
    linkage: Linkage,
    options: &Options,
) -> Result<Body, Diagnostic> {
    let trace = &options.trace;
    let registers = Registers::new(options.stress);
    trace.stage("spill-early", &mut function, |function| allocate::spill_early(function, options.stress));
    trace.stage("rematerialize", &mut function, |function| registers.rematerialize(function));
    if options.opt_level == OptLevel::O2 {
        trace.stage("spill-idle", &mut function, |function| registers.spill_idle(function));
        trace.stage("hoist-invariants", &mut function, |function| registers.hoist(function));
        let Processor { latency, gains_from_scheduling, .. } = linkage.cpu.processor();
        if gains_from_scheduling {
            trace.stage("schedule", &mut function, |function| registers.schedule(function, latency));
        }
    }
    trace.stage("allocate", &mut function, |function| registers.allocate(function, options))?;
    let body = trace.lower("emit", || emit::emit(&function, objects, linkage, options.stress));
    if Depth::of(body.frame).at_vector_bits(128) >= MAX_WORKSPACE_BYTES.into() {
        let message = format!(
            "the private memory of `{}` takes {} MiB for the work-items that run together, and the limit is {} MiB",
            function.name,
            body.frame.bytes >> 20,
            MAX_WORKSPACE_BYTES >> 20
        );
        return Err(Diagnostic::error(function.loc, message));
    }
    Ok(body)
}
