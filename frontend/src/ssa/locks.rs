//! Keeps the release of a lock inside the loop that takes it.
//!
//! A work-item that leaves a loop waits for the rest of its sub-group, so one that has won a lock
//! would never release it while the others retry. LLVM therefore writes the release before the back
//! edge. The rule is that the blocks which leave a loop, but are written between its header and its
//! last back edge, run in that place, up to the last of them that holds an atomic write.
//!
//! Each such block gets a back edge that is never taken, which makes it part of the loop. Nothing
//! after the front end knows of the rule: passes keep that edge as they keep any other that decides
//! who runs an atomic together.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use pisac_ir::analysis::{Cfg, Loop, Loops};
use pisac_ir::{AtomicOp, Block, Edge, Function, Op, Terminator, Type, passes};

use super::cycles;
use crate::report::Fallible;

/// The layout must be in source order, and stays so. The graph may be irreducible, before and after.
pub(super) fn keep_releases_in_loops(func: &mut Function) -> Fallible<()> {
    if !func.layout.iter().any(|&block| writes_atomically(func, block)) {
        return Ok(());
    }
    let hosts = find_hosts(func)?;
    for block in std::mem::take(&mut func.layout) {
        func.layout.push(block);
        if let Some(header) = hosts[block].expand() {
            let onward = func.append_block();
            let never = func.constant(Type::Pred, 0);
            let branch = Terminator::Branch(never, [Edge::new(header, &[]), Edge::new(onward, &[])]);
            func[onward].terminator = std::mem::replace(&mut func[block].terminator, branch);
            func[onward].terminator_loc = func[block].terminator_loc;
        }
    }
    Ok(())
}

fn writes_atomically(func: &Function, block: Block) -> bool {
    let mut ops = func[block].insts.iter().map(|&inst| func[inst].op);
    ops.any(|op| matches!(op, Op::Atomic(atomic) if atomic.op != AtomicOp::Load))
}

/// For each block that must join a loop, the header of the innermost such loop.
fn find_hosts(source: &Function) -> Fallible<SecondaryMap<Block, PackedOption<Block>>> {
    // Loops exist only in a reducible graph, whose dispatchers would be in the way of new edges.
    let mut func = source.clone();
    cycles::make_reducible(&mut func)?;
    let written = Cfg::compute(&func);
    passes::restore_order(&mut func);
    let cfg = Cfg::compute(&func);
    let loops = Loops::compute(&cfg);
    let nest = Nest { func: &func, written: &written, cfg: &cfg, loops: &loops };

    let mut hosts = SecondaryMap::new();
    for this in cfg.order().iter().filter_map(|&block| loops.headed_by(block)) {
        // A dispatcher is written just before the header that it stands for.
        let mut from_header = written.order()[written.position(loops.header(this))..].iter();
        let header = from_header.find(|block| block.index() < source.blocks.len()).copied();
        for block in nest.guests(this) {
            hosts[block] = header.into();
        }
    }
    Ok(hosts)
}

struct Nest<'a> {
    func: &'a Function,
    /// The graph in source order, and in the order of execution.
    written: &'a Cfg,
    cfg: &'a Cfg,
    loops: &'a Loops,
}

impl Nest<'_> {
    /// The blocks that leave a loop and yet run in it.
    fn guests(&self, this: Loop) -> Vec<Block> {
        let header = self.loops.header(this);
        let place = |block: Block| self.written.position(block);
        let latches = self.cfg.predecessors(header).iter().filter(|&&from| self.loops.contains(this, from));
        let span = place(header)..latches.map(|&latch| place(latch)).fold(place(header), usize::max);
        let is_foreign = |block: Block| span.contains(&place(block)) && !self.loops.contains(this, block);
        if !self.written.order()[span.clone()].iter().any(|&block| is_foreign(block)) {
            return Vec::new();
        }

        let mut pending = self.cfg.order()[self.loops.range(this)].to_vec();
        let mut seen = EntitySet::new();
        let mut leaving = Vec::new();
        while let Some(from) = pending.pop() {
            for &to in self.cfg.successors(from) {
                if is_foreign(to) && self.cfg.position(to) > self.cfg.position(from) && seen.insert(to) {
                    pending.push(to);
                    leaving.push(to);
                }
            }
        }
        let writers = leaving.iter().filter(|&&block| writes_atomically(self.func, block));
        let last_writer = writers.map(|&block| place(block)).max();
        leaving.retain(|&block| Some(place(block)) <= last_writer);
        leaving
    }
}
