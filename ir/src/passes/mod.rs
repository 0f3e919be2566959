//! Transformations of the IR. Each keeps the invariants of [`verify`](crate::verify), and none
//! changes which work-items take part in a sub-group operation.

mod branches;
mod canonical;
mod copy;
mod dead_code;
mod order;
mod simplify;
mod substitution;

pub use canonical::{canonicalize, split_edges};
pub use copy::compact;
pub use dead_code::remove_dead_code;
pub use order::restore_order;
pub use substitution::Substitution;

use crate::Function;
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
        simplify::simplify(func, rules);
        remove_dead_code(func);
        if !branches::tidy_branches(func) {
            break;
        }
    }
}

/// Everything that needs no knowledge of a target.
pub fn simplify(func: &mut Function) {
    settle(func, Rules::All);
}

/// What the optimiser should aim for.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {}

impl Tuning {
    pub const VECTOR_CPU: Self = Self {};
    pub const GPU: Self = Self {};
}

pub fn optimize(module: &mut crate::Module, _tuning: Tuning) {
    module.functions.values_mut().for_each(simplify);
}
