//! Transformations of the IR. Each keeps the invariants of [`verify`](crate::verify), and none
//! changes which work-items take part in a sub-group operation.

mod addresses;
mod branches;
mod canonical;
mod constants;
mod copy;
mod dead_code;
mod hoist;
mod if_convert;
mod inline;
mod memory;
mod optimize;
mod order;
mod promote;
mod rotate;
mod simplify;
mod spaces;
mod substitution;
mod trace;
mod unroll;
mod unroll_at_run_time;
mod unwritten;

pub use canonical::{canonicalize, split_edges};
pub use copy::compact;
pub use dead_code::remove_dead_code;
pub use optimize::{Tuning, optimize};
pub use order::restore_order;
pub use substitution::Substitution;
pub use trace::{Dump, Form, Record, Trace};
pub use unwritten::zero_unwritten;

use crate::Function;
use crate::analysis::Cfg;
use simplify::Rules;

/// Folds constants, merges equal values, tidies branches and drops dead code. It makes no new
/// instruction, so it may follow expansion; it may undo [`canonicalize`].
pub fn cleanup(func: &mut Function) {
    settle(func, Rules::Fold);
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
