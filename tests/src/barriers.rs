//! Checks the race detector by deleting barriers.

use pisac_interpreter::{Launch, Options};
use pisac_ir::{Module, Op};

use crate::Program;

/// What became of a launch without one of its barriers.
pub struct Deletion {
    /// The barrier's place in the source.
    pub place: String,
    /// Whether the launch gave other results, unwritten ones or a fault. That proves the barrier needed,
    /// whatever the detector says.
    pub went_wrong: bool,
    pub is_reported: bool,
}

/// Deletes each barrier in turn. The launch must be free of faults and races with all of them.
pub fn delete_each(program: &Program, launch: &Launch) -> Vec<Deletion> {
    let run = |module: &Module| {
        let mut launch = launch.clone();
        let options = Options { step_limit: 2_000_000, ..Options::default() };
        let outcome =
            pisac_interpreter::run_annotated(module, &Default::default(), &mut launch, options, &mut ());
        (launch, outcome)
    };
    let mut barriers = Vec::new();
    for (id, function) in &program.module.functions {
        if function.kernel.is_none() || function.name == launch.kernel {
            barriers.extend(
                function.live_insts().filter(|&inst| function[inst].op == Op::Barrier).map(|inst| (id, inst)),
            );
        }
    }
    if barriers.is_empty() {
        return Vec::new();
    }
    let (expected, outcome) = run(&program.module);
    assert!(outcome.fault.is_none() && outcome.warnings.is_empty(), "{outcome:?}");
    let delete = |(id, barrier)| {
        let mut module = program.module.clone();
        let function = &mut module.functions[id];
        for block in function.blocks.values_mut() {
            block.insts.retain(|&inst| inst != barrier);
        }
        let place = pisac::internal::source_map(&program.sources).position(function.insts[barrier].loc);
        let (actual, outcome) = run(&module);
        let races =
            outcome.warnings.iter().filter(|warning| warning.message.starts_with("data race")).count();
        Deletion {
            place: place.map_or_else(String::new, |place| place.to_string()),
            went_wrong: actual != expected || outcome.fault.is_some() || races < outcome.warnings.len(),
            is_reported: races > 0,
        }
    };
    barriers.into_iter().map(delete).collect()
}
