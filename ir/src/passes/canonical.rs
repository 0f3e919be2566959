//! The shape of control flow that loop passes and back ends rely on.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

use crate::analysis::{Cfg, Dominators, EdgeRef, Loop, Loops};
use crate::{Block, Builder, Edge, Function, Terminator, Value, Values, sized_map};

/// Afterwards:
///
/// - the two targets of a branch differ;
/// - at most one block returns, and it is the last;
/// - a loop has one preheader, which ends in a jump and lies just before the header, and one latch,
///   which is the last block of the loop and belongs to no inner loop;
/// - a value leaves its loop only as an argument of an exit edge.
pub fn canonicalize(func: &mut Function) {
    separate_targets(func);
    merge_returns(func);
    if func.has_backward_edge() {
        let (cfg, loops) = shape_loops(func);
        close_loops(func, &cfg, &loops);
    }
}

fn separate_targets(func: &mut Function) {
    for index in 0..func.layout.len() {
        let block = func.layout[index];
        if let Terminator::Branch(condition, [taken, other]) = &func[block].terminator
            && taken.target == other.target
        {
            let (condition, taken, other) = (*condition, taken.clone(), other.clone());
            let mut builder = Builder { loc: func[block].terminator_loc, func, block };
            let edge = super::if_convert::select_edge(&mut builder, condition, &taken, &other);
            builder.terminate(Terminator::Jump(edge));
        }
    }
}

pub(super) fn merge_returns(func: &mut Function) {
    let returns = |&block: &Block| matches!(func[block].terminator, Terminator::Return(_));
    let returning: Vec<Block> = func.layout.iter().copied().filter(returns).collect();
    if returning.is_empty() || returning.first() == func.layout.last() {
        return;
    }
    let exit = func.append_block();
    let results = func.returns.clone().into_iter().map(|ty| func.append_param(exit, ty)).collect();
    func[exit].terminator = Terminator::Return(results);
    for block in returning {
        func[block].terminator = Terminator::Jump(Edge::new(exit, func[block].terminator.operands()));
        func[exit].terminator_loc = func[block].terminator_loc;
    }
}

/// Gives each loop its preheader and its latch, and returns the graph and the loops that result.
pub(super) fn shape_loops(func: &mut Function) -> (Cfg, Loops) {
    let cfg = Cfg::compute(func);
    let loops = Loops::compute(&cfg);
    let blocks = func.blocks.len();
    let mut before = SecondaryMap::<Block, PackedOption<Block>>::new();
    let mut after = SecondaryMap::<Block, Vec<Block>>::new();
    for this in loops.inner_first() {
        let (header, range) = (loops.header(this), loops.range(this));
        let incoming = cfg.incoming(header);
        let (entries, repeats) =
            incoming.split_at(incoming.partition_point(|edge| !loops.contains(this, edge.from)));
        let is_preheader = |from| {
            cfg.position(from) + 1 == range.start
                && cfg.successors(from).len() == 1
                && loops.innermost(from) == loops.parent(this)
        };
        if !matches!(entries, [only] if is_preheader(only.from)) {
            before[header] = funnel(func, entries, header).into();
        }
        if !matches!(repeats, [only] if loops.innermost(only.from) == Some(this)) {
            after[cfg.order()[range.end - 1]].push(funnel(func, repeats, header));
        }
    }
    if func.blocks.len() == blocks {
        return (cfg, loops);
    }
    func.layout.clear();
    for &block in cfg.order() {
        func.layout
            .extend(before[block].expand().into_iter().chain([block]).chain(after[block].iter().copied()));
    }
    let cfg = Cfg::compute(func);
    let loops = Loops::compute(&cfg);
    (cfg, loops)
}

/// Sends `edges` to `target` through a new block, which the caller puts in the layout.
fn funnel(func: &mut Function, edges: &[EdgeRef], target: Block) -> Block {
    let block = func.create_block();
    let args = match edges {
        [only] => std::mem::take(&mut only.get_mut(func).args),
        _ => func[target]
            .params
            .clone()
            .iter()
            .map(|&param| func.append_param(block, func.ty(param)))
            .collect(),
    };
    func[block].terminator = Terminator::Jump(Edge { target, args });
    func[block].terminator_loc = func[edges[0].from].terminator_loc;
    edges.iter().for_each(|edge| edge.get_mut(func).target = block);
    block
}

/// Puts an empty block on each edge that `wanted` picks, and moves the arguments behind it.
///
/// The block of an edge that leaves a loop lies outside that loop, so such an edge keeps its
/// arguments and the new block passes them on.
pub fn split_edges(func: &mut Function, wanted: impl Fn(&Function, &Cfg, EdgeRef) -> bool) {
    let cfg = Cfg::compute(func);
    let loops = Loops::compute(&cfg);
    let edges = cfg.order().iter().flat_map(|&block| cfg.incoming(block)).copied();
    let edges: Vec<EdgeRef> = edges.filter(|&edge| wanted(func, &cfg, edge)).collect();
    let mut before = SecondaryMap::<Block, Vec<Block>>::new();
    let mut latches = Vec::new();
    for edge in edges {
        let target = edge.get(func).target;
        let block = funnel(func, &[edge], target);
        if loops.left_between(edge.from, target).next().is_some() {
            let args = std::mem::take(&mut func[block].terminator.edges_mut()[0].args);
            let params: Values = args.iter().map(|&arg| func.append_param(block, func.ty(arg))).collect();
            func[block].terminator.edges_mut()[0].args = params;
            edge.get_mut(func).args = args;
        }
        if cfg.position(target) <= cfg.position(edge.from) {
            latches.push(block);
        } else {
            before[target].push(block);
        }
    }
    func.layout.clear();
    for &block in cfg.order() {
        func.layout.extend(before[block].iter().copied().chain([block]));
    }
    if !latches.is_empty() {
        func.layout.extend(latches);
        super::restore_order(func);
    }
}

/// Puts the function in loop-closed form.
pub(super) fn close_loops(func: &mut Function, cfg: &Cfg, loops: &Loops) {
    let mut closer = Closer {
        dominators: Dominators::compute(cfg),
        loops,
        home: sized_map(func.values.len()),
        doors: FxHashMap::default(),
        params: FxHashMap::default(),
        unfilled: Vec::new(),
    };
    for &block in cfg.order() {
        let results = func[block].insts.iter().flat_map(|&inst| &func[inst].results);
        for &value in func[block].params.iter().chain(results) {
            closer.home[value] = loops.innermost(block).into();
        }
    }
    for &block in cfg.order() {
        for index in 0..func[block].insts.len() {
            let inst = func[block].insts[index];
            for index in 0..func[inst].args.len() {
                func[inst].args[index] = closer.seen_from(func, func[inst].args[index], block);
            }
        }
        let mut terminator = std::mem::take(&mut func[block].terminator);
        terminator.uses_mut().for_each(|arg| *arg = closer.seen_from(func, *arg, block));
        func[block].terminator = terminator;
    }
    // In order of creation, so that arguments line up with their parameters.
    let mut next = 0;
    while let Some(&(value, door)) = closer.unfilled.get(next) {
        next += 1;
        for edge in cfg.incoming(door) {
            let arg = closer.seen_from(func, value, edge.from);
            edge.get_mut(func).args.push(arg);
        }
    }
}

struct Closer<'a> {
    dominators: Dominators,
    loops: &'a Loops,
    /// The innermost loop around each definition.
    home: SecondaryMap<Value, PackedOption<Loop>>,
    doors: FxHashMap<(Loop, Block), Block>,
    params: FxHashMap<(Value, Block), Value>,
    unfilled: Vec<(Value, Block)>,
}

impl Closer<'_> {
    fn seen_from(&mut self, func: &mut Function, mut value: Value, block: Block) -> Value {
        while let Some(home) = self.home[value].expand().filter(|&home| !self.loops.contains(home, block)) {
            let door = self.door(home, block);
            value = *self.params.entry((value, door)).or_insert_with(|| {
                let param = func.append_param(door, func.ty(value));
                self.home[param] = self.loops.innermost(door).into();
                self.unfilled.push((value, door));
                param
            });
        }
        value
    }

    /// The highest dominator of `block` that comes after the loop.
    fn door(&mut self, this: Loop, block: Block) -> Block {
        let mut path = Vec::new();
        let mut at = block;
        let door = loop {
            if let Some(&known) = self.doors.get(&(this, at)) {
                break known;
            }
            path.push(at);
            match self.dominators.parent(at) {
                Some(above) if !self.loops.contains(this, above) => at = above,
                _ => break at,
            }
        };
        self.doors.extend(path.into_iter().map(|at| ((this, at), door)));
        door
    }
}
