//! The optimiser's pipeline.

use cranelift_entity::PrimaryMap;
use rayon::prelude::*;

use super::{
    Trace, addresses, canonical, compact, constants, fission, hoist, if_convert, inline, join_accesses,
    lower_divisions, promote, reuse_loads, rotate, simplify, spaces, strength, unroll, unroll_at_run_time,
};
use crate::{Function, Global, GlobalVariable, Module, Working};

/// Where targets want different things of the optimiser.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The most instructions that a loop may become when it is unrolled wholly, and in part.
    pub(super) unrolled_size: usize,
    pub(super) partly_unrolled_size: usize,
    pub(super) run_time_unrolled_size: usize,
    /// The largest private variable to keep in values, although work-items index it differently.
    pub(super) varying_array_bytes: u32,
    /// The most sums that a loop should carry, on a target with few registers.
    pub(super) carried_values: Option<usize>,
    /// Whether the back end follows indices through divisions by constants, and so lowers those itself.
    keeps_divisions: bool,
    /// Whether loops get pointers that step. A vector CPU does better with indices, which lanes share.
    reduces_strength: bool,
}

impl Tuning {
    pub const VECTOR_CPU: Self = Self {
        unrolled_size: 256,
        partly_unrolled_size: 64,
        run_time_unrolled_size: 0,
        varying_array_bytes: 0,
        carried_values: Some(16),
        keeps_divisions: true,
        reduces_strength: false,
    };
    pub const GPU: Self = Self {
        unrolled_size: 640,
        partly_unrolled_size: 160,
        run_time_unrolled_size: 128,
        varying_array_bytes: 128,
        carried_values: None,
        keeps_divisions: false,
        reduces_strength: true,
    };
}

pub fn optimize(module: &mut Module, tuning: Tuning, trace: &Trace) {
    let in_parallel = |module: &mut Module, work: &(dyn Fn(&mut Pipeline) + Sync)| {
        let globals = &module.globals;
        let globals =
            globals.values().any(|global| constants::fixed_contents(global).is_some()).then_some(globals);
        let functions = module.functions.values_mut().into_slice();
        functions
            .par_iter_mut()
            .for_each_init(Working::start, |_, func| work(&mut Pipeline { func, globals, tuning, trace }));
    };
    in_parallel(module, &|pipeline| {
        // Early returns then share a target, and their branches can be joined.
        canonical::merge_returns(pipeline.func);
        pipeline.run("simplify", simplify);
        pipeline.fold_constants();
    });
    inline::inline(module, trace, |func| trace.stage("simplify", func, simplify));
    in_parallel(module, &|pipeline| pipeline.optimize());
    inline::drop_unused_functions(module);
}

struct Pipeline<'a> {
    func: &'a mut Function,
    /// Absent if none has fixed contents.
    globals: Option<&'a PrimaryMap<Global, GlobalVariable>>,
    tuning: Tuning,
    trace: &'a Trace,
}

impl Pipeline<'_> {
    /// Each round of unrolling takes one level of a loop nest.
    const UNROLL_ROUNDS: usize = 3;

    fn optimize(&mut self) {
        let tuning = self.tuning;
        self.run_and_simplify("promote", promote::promote_slots);
        if self.run_and_simplify("infer-spaces", spaces::infer_spaces) {
            self.run_and_simplify("promote", promote::promote_slots);
        }
        self.fold_constants();
        self.run_and_simplify("if-convert", if_convert::convert_branches);
        if self.func.has_backward_edge() {
            self.run_and_simplify("rotate", rotate::rotate_loops);
            let mut budget = 4096 + self.func.size(&self.func.layout);
            for _ in 0..Self::UNROLL_ROUNDS {
                self.run("hoist", hoist::hoist_invariants);
                if !self.run_and_simplify("unroll", |func| unroll::unroll_loops(func, tuning, &mut budget)) {
                    break;
                }
                self.run_and_simplify("promote", promote::promote_slots);
                self.fold_constants();
            }
            self.run_and_simplify("split-loops", |func| fission::split_loops(func, tuning));
            if tuning.reduces_strength {
                self.run_and_simplify("reduce-strength", strength::reduce_strength);
            }
            self.run_and_simplify("unroll-at-run-time", |func| {
                unroll_at_run_time::unroll_loops(func, tuning)
            });
        }
        self.run_and_simplify("promote", |func| promote::promote_varying_arrays(func, tuning));
        if !tuning.keeps_divisions {
            self.run_and_simplify("lower-divisions", |func| lower_divisions(func, |_| true));
        }
        self.run("regroup-addresses", addresses::regroup_addresses);
        if self.func.has_backward_edge() {
            self.run("hoist", hoist::hoist_invariants);
        }
        self.run("simplify", simplify);
        self.run_and_simplify("reuse-loads", reuse_loads::reuse_loads);
        self.run("join-accesses", |func| _ = join_accesses(func, join_accesses::common_widths));
        promote::remove_unused_slots(self.func);
        // All functions wait in memory for the back end, which also sizes its tables by the arenas.
        if 2 * self.func.insts.len() > 3 * self.func.size(&self.func.layout) {
            self.run("compact", compact);
        }
    }

    fn fold_constants(&mut self) {
        if let Some(globals) = self.globals {
            self.run_and_simplify("fold-constants", |func| constants::fold_loads(func, globals));
        }
    }

    fn run(&mut self, name: &'static str, pass: impl FnOnce(&mut Function)) {
        self.trace.stage(name, self.func, pass);
    }

    /// For a pass that returns whether it changed anything.
    fn run_and_simplify(&mut self, name: &'static str, pass: impl FnOnce(&mut Function) -> bool) -> bool {
        let changed = self.trace.stage(name, self.func, pass);
        if changed {
            self.run("simplify", simplify);
        }
        changed
    }
}
