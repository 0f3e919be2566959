//! Finds how long global memory stays as the dispatch found it.
//!
//! Until then a uniform load may use the scalar cache, which does not see stores, and a barrier need
//! not invalidate the vector cache.
//!
//! Memory changes at a write, and wherever the wave may learn of another wave's write. Waves that
//! meet at a barrier have run the same code, so a write that they bring comes earlier in the layout
//! or in a loop around the barrier. But a work-item that returns releases its stores to the others'
//! barrier too, from anywhere. So a barrier counts if some work-items can go past it and write.

use cranelift_entity::EntitySet;
use pisac_ir::analysis::{Dominators, Flow, Uniformity, Variation};
use pisac_ir::{Block, Function, Op, Space};

/// An instruction's place in the layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    pub block: usize,
    pub index: usize,
}

/// The point from which global memory may have changed, if it ever does.
pub fn first_change(func: &Function, flow: &Flow) -> Option<Point> {
    if func.kernel.is_none() {
        return Some(Point { block: 0, index: 0 });
    }
    let write = before_loops(func, flow, first_in_each_block(func, writes).next()?);
    let barriers: Vec<Point> = first_in_each_block(func, |op| op == Op::Barrier).collect();
    if barriers.first().is_none_or(|&barrier| write < barrier) {
        return Some(write);
    }
    let avoidable = first_avoidable_barrier(func, flow, &barriers, writes);
    Some(avoidable.map_or(write, |barrier| before_loops(func, flow, barrier).min(write)))
}

/// Whether the operation may write global memory, or acquire what others wrote there.
fn writes(op: Op) -> bool {
    match op {
        Op::Store(space) => matches!(space, Space::Global | Space::Generic),
        Op::Atomic(atomic) => atomic.space != Space::Shared || atomic.order.acquires(),
        Op::Fence(..) | Op::Call(_) | Op::CallIndirect => true,
        _ => false,
    }
}

fn first_in_each_block(func: &Function, wanted: fn(Op) -> bool) -> impl Iterator<Item = Point> {
    func.layout.iter().enumerate().filter_map(move |(position, &block)| {
        let index = func[block].insts.iter().position(|&inst| wanted(func[inst].op))?;
        Some(Point { block: position, index })
    })
}

/// The start of the outermost loop around `point`, or the point itself.
fn before_loops(func: &Function, flow: &Flow, point: Point) -> Point {
    match flow.loops.around(func.layout[point.block]).last() {
        Some(outermost) => Point { block: flow.loops.range(outermost).start, index: 0 },
        None => point,
    }
}

/// The first barrier that lies between a branch which divides the work-group and the place where
/// its sides meet again. A side that only returns brings no store, so its branch does not count.
pub fn first_avoidable_barrier(
    func: &Function,
    flow: &Flow,
    barriers: &[Point],
    writes: fn(Op) -> bool,
) -> Option<Point> {
    let in_work_group = Uniformity::with_rule(func, &flow.cfg, &flow.loops, |inst| match inst.op {
        Op::ActiveMask | Op::FirstLane | Op::Reduce(_) => Variation::Always,
        _ => Variation::in_subgroup(func, inst),
    });
    let post_dominators = Dominators::post(&flow.cfg, &flow.loops);
    let only_return =
        if func.kernel.is_some() { blocks_that_only_return(func, writes) } else { EntitySet::new() };
    let divides = |&block: &Block| {
        in_work_group.is_divergent_branch(block)
            && !flow.cfg.successors(block).iter().any(|&side| only_return.contains(side))
    };
    let barrier_within = |branch: Block| {
        let mut start = flow.cfg.position(branch) + 1;
        let mut end = post_dominators.parent(branch).map_or(usize::MAX, |join| flow.cfg.position(join));
        for around in flow.loops.around(branch).filter(|&around| in_work_group.is_divergent_loop(around)) {
            start = flow.loops.range(around).start;
            end = end.max(flow.loops.range(around).end);
        }
        let next = barriers.get(barriers.partition_point(|barrier| barrier.block < start));
        next.copied().filter(|barrier| barrier.block < end)
    };
    func.layout.iter().copied().filter(divides).filter_map(barrier_within).min()
}

/// The blocks from which every path returns without a write, a barrier or a loop.
fn blocks_that_only_return(func: &Function, writes: fn(Op) -> bool) -> EntitySet<Block> {
    let mut found = EntitySet::new();
    for &block in func.layout.iter().rev() {
        let mut ops = func[block].insts.iter().map(|&inst| func[inst].op);
        if ops.all(|op| !writes(op) && op != Op::Barrier)
            && func[block].terminator.successors().all(|next| found.contains(next))
        {
            found.insert(block);
        }
    }
    found
}
