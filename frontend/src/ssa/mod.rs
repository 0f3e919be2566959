//! From mutable variables on any control flow to SSA on a reducible graph.
//!
//! Lowering reads and writes [`Variables`]. Their construction needs the blocks in order, so the graph
//! is made reducible first.

mod cycles;
mod locks;

use cranelift_entity::EntityRef;
pub(crate) use pisac_ir::ssa::{Var, Variables};
use pisac_ir::{Function, passes};

use crate::report::Fallible;

/// Completes a function whose layout is in source order.
pub(crate) fn complete(func: &mut Function, variables: Variables) -> Fallible<()> {
    if !drop_unreachable_if_forward(func) {
        locks::keep_releases_in_loops(func)?;
        cycles::make_reducible(func)?;
        passes::restore_order(func);
    }
    variables.into_ssa(func);
    Ok(())
}

/// Where every jump goes forward, the source order is already the required one. Tells whether
/// that is so.
fn drop_unreachable_if_forward(func: &mut Function) -> bool {
    #[derive(Clone, Copy, PartialEq)]
    enum Mark {
        Unreached,
        Reached,
        Passed,
    }
    let mut marks = vec![Mark::Unreached; func.blocks.len()];
    marks[func.entry().index()] = Mark::Reached;
    let mut reached = Vec::with_capacity(func.layout.len());
    for &block in &func.layout {
        if std::mem::replace(&mut marks[block.index()], Mark::Passed) == Mark::Reached {
            reached.push(block);
            for next in func[block].terminator.successors() {
                if std::mem::replace(&mut marks[next.index()], Mark::Reached) == Mark::Passed {
                    return false;
                }
            }
        }
    }
    func.layout = reached;
    true
}
