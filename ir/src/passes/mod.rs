//! Transformations of the IR. Each keeps the invariants of [`verify`](crate::verify), and none
//! changes which work-items take part in a sub-group operation.

mod addresses;
mod branches;
mod canonical;
mod constants;
mod copy;
mod dead_code;
#[cfg(test)]
mod file_tests;
mod fission;
mod hoist;
mod if_convert;
mod inline;
mod join_accesses;
mod optimize;
mod order;
mod promote;
mod reuse_loads;
mod rotate;
mod simplify;
mod spaces;
mod strength;
mod substitution;
mod trace;
mod unroll;
mod unroll_at_run_time;
mod unwritten;

pub use canonical::{canonicalize, split_edges};
pub use copy::compact;
pub use dead_code::remove_dead_code;
pub use hoist::hoist_invariants;
pub use join_accesses::{Widths, join_accesses};
pub use optimize::{Tuning, optimize};
pub use order::restore_order;
pub use substitution::Substitution;
pub use trace::{Dump, Form, Record, Trace};
pub use unwritten::zero_unwritten;

use crate::analysis::Cfg;
use crate::{Function, InstData, Value};
use simplify::Rules;

/// Folds constants, merges equal values, tidies branches and drops dead code. It makes no new
/// instruction, so it may follow expansion; it may undo [`canonicalize`].
pub fn cleanup(func: &mut Function) {
    settle(func, Rules::Fold);
}

/// Turns the divisions by constants that `is_wanted` picks by their results into multiplications. That
/// comes late, since analyses can follow a division and not what it becomes.
pub fn lower_divisions(func: &mut Function, is_wanted: impl Fn(Value) -> bool) -> bool {
    let is_candidate =
        |data: &InstData| simplify::divides_by_constant(func, data) && is_wanted(data.results[0]);
    let has_work = func.live_insts().any(|inst| is_candidate(&func[inst]));
    if has_work {
        let cfg = Cfg::compute(func);
        simplify::simplify(func, &cfg, Rules::Divide(&is_wanted));
        remove_dead_code(func);
    }
    has_work
}

fn settle(func: &mut Function, rules: Rules) {
    /// A folded branch exposes constants, which may fold another. Few programs need more.
    const MAX_ROUNDS: usize = 3;

    for _ in 0..MAX_ROUNDS {
        let mut cfg = Cfg::compute(func);
        if simplify::simplify(func, &cfg, rules) {
            cfg = Cfg::compute(func);
        }
        dead_code::remove_dead_code_in(func, &cfg);
        if !branches::tidy_branches(func, cfg) {
            break;
        }
    }
}

/// Everything that needs no knowledge of a target.
pub fn simplify(func: &mut Function) {
    settle(func, Rules::All);
}
