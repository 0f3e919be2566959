//! Sorts blocks into the order that [`Function::layout`] requires.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;

use crate::analysis::{Cfg, Loop, Loops};
use crate::{Block, Function, sized_map};

/// Drops unreachable blocks and sorts the rest, with ties settled by the old layout. The graph must
/// be reducible.
pub fn restore_order(func: &mut Function) {
    drop_unreachable(func);
    if !func.has_backward_edge() {
        return;
    }
    let cfg = Cfg::compute(func);
    let loops = Loops::compute(&cfg);

    // A block is ready when its forward predecessors are placed. Whatever reaches a header after
    // the header is placed is a back edge.
    let mut waiting_for = cfg.block_map::<usize>();
    for &block in &func.layout {
        let enters = |&&from: &&Block| {
            loops.headed_by(block).is_none_or(|this| {
                let depth = loops.depth(from).checked_sub(loops.depth(block));
                depth.and_then(|depth| loops.around(from).nth(depth as usize)) != Some(this)
            })
        };
        waiting_for[block] = cfg.predecessors(block).iter().filter(enters).count();
    }

    // Each loop has its own queue, and is left only when that runs dry.
    let mut outside = BinaryHeap::from([Reverse(0)]);
    let mut inside = SecondaryMap::<Loop, BinaryHeap<Reverse<usize>>>::new();
    let mut current = None;
    func.layout.clear();
    loop {
        let Some(Reverse(position)) = current.map_or(&mut outside, |this| &mut inside[this]).pop() else {
            let Some(finished) = current else { break };
            current = loops.parent(finished);
            continue;
        };
        let block = cfg.order()[position];
        func.layout.push(block);
        current = loops.innermost(block);
        for &next in cfg.successors(block) {
            if waiting_for[next] == 0 {
                continue;
            }
            waiting_for[next] -= 1;
            if waiting_for[next] == 0 {
                let queue = loops.headed_by(next).map_or(loops.innermost(next), |this| loops.parent(this));
                queue.map_or(&mut outside, |this| &mut inside[this]).push(Reverse(cfg.position(next)));
            }
        }
    }
}

fn drop_unreachable(func: &mut Function) {
    let mut reached = sized_map::<Block, bool>(func.blocks.len());
    let mut pending = vec![func.entry()];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut reached[block], true) {
            pending.extend(func[block].terminator.successors());
        }
    }
    func.layout.retain(|&block| reached[block]);
}
