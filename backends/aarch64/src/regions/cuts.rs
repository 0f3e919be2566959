//! Finds the control flow that must stay outside the loops over lanes.
//!
//! Think of the layout as a line, and of each edge as an arc over it. The line is *cut* wherever all
//! lanes must have arrived before any goes on. An arc over a cut belongs to the skeleton, and its two
//! ends are cuts too. What lies between two cuts then has one way in and one way out.

use std::collections::BTreeSet;

use cranelift_entity::EntitySet;
use pisac_ir::analysis::{Cfg, Loops};
use pisac_ir::{Block, Edge, Function, Op, Terminator};

/// Each block has three points on the line.
const fn start(position: usize) -> usize {
    3 * position
}

const fn middle(position: usize) -> usize {
    3 * position + 1
}

const fn end(position: usize) -> usize {
    3 * position + 2
}

/// Returns the blocks that start a region. The terminator before each of them is the skeleton's, and
/// no other edge leads to them.
pub fn cut(func: &mut Function, is_cut: impl Fn(Op) -> bool) -> EntitySet<Block> {
    let mut opens = EntitySet::new();
    opens.insert(func.entry());
    if func.layout.len() == 1 {
        return opens;
    }
    let cfg = Cfg::compute(func);
    let cuts = find_cuts(func, &cfg, is_cut);
    func.layout.clear();
    for (position, &block) in cfg.order().iter().enumerate() {
        if cuts.contains(&start(position)) {
            opens.insert(block);
            let inner =
                cfg.incoming(block).iter().filter(|edge| !cuts.contains(&end(cfg.position(edge.from))));
            let inner: Vec<_> = inner.collect();
            if inner.len() > 1 || inner.iter().any(|edge| cfg.successors(edge.from).len() > 1) {
                let landing = func.append_block();
                let params = func[block].params.clone();
                let args = params.iter().map(|&param| func.append_param(landing, func.ty(param))).collect();
                func[landing].terminator = Terminator::Jump(Edge { target: block, args });
                inner.iter().for_each(|edge| edge.get_mut(func).target = landing);
            }
        }
        func.layout.push(block);
    }
    opens
}

fn find_cuts(func: &Function, cfg: &Cfg, is_cut: impl Fn(Op) -> bool) -> BTreeSet<usize> {
    let order = cfg.order();
    let has_cut = |&position: &usize| func[order[position]].insts.iter().any(|&inst| is_cut(func[inst].op));
    let mut cuts: BTreeSet<usize> = (0..order.len()).filter(has_cut).map(middle).collect();

    // A region must have a way out.
    let loops = Loops::compute(cfg);
    for range in loops.inner_first().map(|this| loops.range(this)) {
        let stays =
            |&block: &Block| cfg.successors(block).iter().all(|&to| range.contains(&cfg.position(to)));
        if order[range.clone()].iter().rev().all(stays) {
            cuts.insert(middle(range.start));
        }
    }

    // Each sweep follows a chain of overlapping arcs in one direction.
    let mut inner: Vec<usize> = (0..order.len()).collect();
    loop {
        let count = inner.len();
        inner.retain(|&from| {
            let targets = || cfg.successors(order[from]).iter().map(|&to| start(cfg.position(to)));
            let spans_a_cut = |to: usize| {
                let over = if to > end(from) { end(from)..to } else { to..end(from) + 1 };
                cuts.range(over).next().is_some()
            };
            let is_outer = targets().any(spans_a_cut);
            if is_outer {
                cuts.extend(targets().chain([end(from)]));
            }
            !is_outer
        });
        if inner.len() == count {
            return cuts;
        }
        inner.reverse();
    }
}

/// The blocks from which a work-item returns without doing anything more.
pub fn idle_blocks(func: &Function) -> EntitySet<Block> {
    let mut idle = EntitySet::new();
    for &block in func.layout.iter().rev() {
        let is_quiet = !func[block].insts.iter().any(|&inst| func[inst].op.has_effects());
        if is_quiet && func[block].terminator.successors().all(|to| idle.contains(to)) {
            idle.insert(block);
        }
    }
    idle
}
