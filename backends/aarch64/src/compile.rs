//! The pipeline, from a module of IR to a program.

use pisac_backend::shared::SharedLayout;
use pisac_backend::{Options, Program, expand};
use pisac_ir::analysis::CallGraph;
use pisac_ir::{Diagnostic, Function, Loc, Module, Op, Working, passes};
use rayon::prelude::*;

use crate::code::{Body, Entry};
use crate::cpu::Cpu;
use crate::isa::Feature;
use crate::output::Linked;
use crate::regions::{Unit, Waiting, Waits};
use crate::{allocate, context, plan, regions, routine, select, vector};

pub fn compile(mut module: Module, cpu: Cpu, options: &Options) -> Result<Box<dyn Program>, Diagnostic> {
    let (shared, waiting) = (context::shared_layout(&module)?, Waiting::compute(&module));
    let calls = CallGraph::compute(&module);
    let functions: Vec<_> = module.functions.iter_mut().collect();
    let routines: Vec<_> = functions
        .into_par_iter()
        .map(|(id, func)| {
            let _working = Working::start();
            let body = body(func.take(), waiting.of(id), &shared, cpu, options)?;
            options.trace.time("encode", || routine::finish(body, func, cpu.processor().features, options))
        })
        .collect();
    // The first error in the order of the functions, whichever thread found one first.
    let routines = routines.into_iter().collect::<Result<_, _>>()?;
    Ok(Box::new(Linked::new(module, cpu, options, &shared, calls, routines)?))
}

fn body(
    mut func: Function,
    waits: Waits,
    shared: &SharedLayout,
    cpu: Cpu,
    options: &Options,
) -> Result<Body, Diagnostic> {
    let (trace, loc) = (&options.trace, func.loc);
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
    let mut features = cpu.processor().features;
    if options.stress.few_features {
        features = features.without(Feature::Sve2).without(Feature::Bf16).without(Feature::I8mm);
    }
    let emulations =
        trace.stage("expand", &mut func, |func| expand::function(func, &select::Sve(features)))?;
    trace.stage("cleanup", &mut func, passes::cleanup);
    let divided = trace.lower("regions", || regions::divide(func, waits, shared, options.opt_level));
    let plan = trace.lower("plan", || plan::plan(divided, cpu.processor(), options));
    plan.count_decisions(trace);
    let code = trace.lower("vector", || vector::emit(&plan));
    let machine = trace.time("select", || select::select(code, features));
    let mut body = trace.time("allocate", || allocate::allocate(&machine, plan.frame, loc, options))?;

    body.remarks.extend(emulations.into_iter().chain(plan.remarks()));
    body.remarks.retain(|remark| remark.loc != Loc::NONE);
    body.remarks.sort_unstable();
    body.remarks.dedup();
    let entry = if plan.unit == Unit::Coroutine { Entry::SubGroup } else { Entry::Rows };
    Ok(Body { entry, needs_workspace, ..body })
}
