//! Tidies control flow: constant branches, empty blocks, and chains of blocks.
//!
//! Who runs together depends only on the loops around each block, so those are kept wherever it
//! could be observed. Blocks with effects keep their order, too.

use cranelift_entity::EntitySet;

use super::dead_code::remove_trivial_params;
use super::restore_order;
use crate::analysis::{Cfg, Loops};
use crate::{Block, Function, Op, Terminator};

/// Returns whether anything changed.
pub(super) fn tidy_branches(func: &mut Function, mut cfg: Cfg) -> bool {
    let (blocks, params) = size(func);
    if blocks == 1 {
        return false;
    }
    let folded = fold_branches(func);
    if folded {
        cfg = Cfg::compute(func);
    }
    remove_trivial_params(func, &cfg);
    if bypass_empty_blocks(func, &cfg) {
        restore_order(func);
        fold_branches(func);
        cfg = Cfg::compute(func);
    }
    merge_chains(func, &cfg);
    folded || size(func).1 != params
}

fn size(func: &Function) -> (usize, usize) {
    (func.layout.len(), func.layout.iter().map(|&block| func[block].params.len()).sum())
}

/// Whether it can be observed which work-items run `op` together, or in which order they do.
pub(super) fn shows_convergence(op: Op) -> bool {
    op.is_convergent() || matches!(op, Op::Atomic(_))
}

/// The layout must be in order, or the loops would be misjudged; it is again afterwards.
fn fold_branches(func: &mut Function) -> bool {
    let decided = |&block: &Block| match &func[block].terminator {
        Terminator::Branch(condition, [taken, other]) if taken != other => {
            func.is_immediate(*condition).then(|| (block, usize::from(func.as_const(*condition) != Some(1))))
        }
        Terminator::Branch(..) => Some((block, 0)),
        _ => None,
    };
    let mut folds: Vec<(Block, usize)> = func.layout.iter().filter_map(decided).collect();
    if folds.is_empty() {
        return false;
    }
    let loops = Loops::compute(&Cfg::compute(func));
    let mut observed = EntitySet::new();
    for &block in &func.layout {
        if func[block].insts.iter().any(|&inst| shows_convergence(func[inst].op)) {
            observed.extend(loops.around(block).last());
        }
    }
    // Dropping an edge can take blocks out of a loop, unless the kept edge stays in the loop and
    // the dropped one either stays too or leaves the whole nest.
    folds.retain(|&(block, kept)| {
        let (Some(inner), Some(outer)) = (loops.innermost(block), loops.around(block).last()) else {
            return true;
        };
        let edges = func[block].terminator.edges();
        let (kept, dropped) = (edges[kept].target, edges[1 - kept].target);
        !observed.contains(outer)
            || kept == dropped
            || !loops.contains(outer, dropped)
            || loops.contains(inner, kept) && loops.contains(inner, dropped)
    });
    for &(block, kept) in &folds {
        func[block].terminator = Terminator::Jump(func[block].terminator.edges()[kept].clone());
    }
    if folds.is_empty() {
        return false;
    }
    restore_order(func);
    true
}

/// Sends edges straight past blocks that only jump.
fn bypass_empty_blocks(func: &mut Function, cfg: &Cfg) -> bool {
    let mut bypassed = EntitySet::new();
    let mut changed = false;
    for &block in cfg.order().iter().rev() {
        let mut terminator = std::mem::take(&mut func[block].terminator);
        for edge in terminator.edges_mut().iter_mut().filter(|edge| bypassed.contains(edge.target)) {
            *edge = func[edge.target].terminator.edges()[0].clone();
            changed = true;
        }
        let data = &mut func[block];
        data.terminator = terminator;
        // An empty header still tells its loop from the one inside it.
        let is_header =
            cfg.predecessors(block).last().is_some_and(|&from| cfg.position(from) >= cfg.position(block));
        if data.insts.is_empty()
            && data.params.is_empty()
            && matches!(data.terminator, Terminator::Jump(_))
            && !is_header
        {
            bypassed.insert(block);
        }
    }
    changed
}

/// Appends each block to the one before it, if that is its only way in and has no other way out.
fn merge_chains(func: &mut Function, cfg: &Cfg) {
    let mut layout = vec![func.entry()];
    for &block in &cfg.order()[1..] {
        let before = layout[layout.len() - 1];
        let follows = matches!(&func[before].terminator, Terminator::Jump(edge) if edge.target == block);
        if follows && cfg.predecessors(block).len() == 1 && func[block].params.is_empty() {
            let data = std::mem::take(&mut func[block]);
            let merged = &mut func[before];
            merged.insts.extend(data.insts);
            (merged.terminator, merged.terminator_loc) = (data.terminator, data.terminator_loc);
        } else {
            layout.push(block);
        }
    }
    func.layout = layout;
}
