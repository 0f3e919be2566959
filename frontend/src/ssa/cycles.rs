//! Gives every cycle a single entry.
//!
//! A cycle is a strongly connected set of blocks. Its header is the first of its entries in the
//! source, and the cycles inside it are those that remain without the header. A cycle with several
//! entries gets a dispatcher in front of its header. Every edge that enters the cycle or repeats it
//! goes there instead, with the number of the block that it wanted, and the dispatcher sends it on
//! by forward edges. Work-items that came in at the side thus wait there for those that came through
//! the header, which is the order that the language promises.

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use pisac_ir::analysis::{Cfg, Dominators, EdgeRef};
use pisac_ir::{Block, Builder, Condition, Diagnostic, Edge, Function, Terminator, Type};
use rustc_hash::FxHashMap;

use crate::limits;
use crate::report::Fallible;

pub(super) fn make_reducible(func: &mut Function) -> Fallible<()> {
    let cfg = Cfg::compute(func);
    let dominators = Dominators::compute(&cfg);
    if !is_reducible(&cfg, &dominators) {
        func.layout.retain(|&block| dominators.is_reachable(block));
        let cfg = Cfg::compute(func);
        Nest::find(&cfg, limits::IRREDUCIBLE_BLOCKS).ok_or_else(|| too_tangled(func))?.add_dispatchers(func);
    }
    Ok(())
}

fn too_tangled(func: &Function) -> Diagnostic {
    let limit = limits::IRREDUCIBLE_BLOCKS;
    Diagnostic::error(func.loc, "this function's loops are too tangled")
        .with_help(format!("where a loop has several entries, the blocks of all loops may add up to {limit}"))
}

/// Whether the graph is acyclic without the edges that go back to a dominator.
fn is_reducible(cfg: &Cfg, dominators: &Dominators) -> bool {
    let forward = |from| cfg.successors(from).iter().filter(move |&&to| !dominators.dominates(to, from));
    let mut waiting_for = cfg.block_map::<u32>();
    for &from in cfg.order().iter().filter(|&&block| dominators.is_reachable(block)) {
        forward(from).for_each(|&to| waiting_for[to] += 1);
    }
    let mut ready = vec![cfg.entry()];
    while let Some(from) = ready.pop() {
        for &to in forward(from) {
            waiting_for[to] -= 1;
            ready.extend((waiting_for[to] == 0).then_some(to));
        }
    }
    waiting_for.values().all(|&edges| edges == 0)
}

/// A cycle with several entries.
struct Tangle {
    header: Block,
    /// The header, and each block or cycle directly inside that holds an entry, by the range of
    /// their numbers.
    stops: Vec<Range<u32>>,
}

/// The cycles of a graph. Blocks are numbered so that each cycle is a range, with its header first.
struct Nest<'a> {
    cfg: &'a Cfg,
    blocks: Vec<Block>,
    numbers: SecondaryMap<Block, u32>,
    tangles: Vec<Tangle>,
    /// The header of the outermost tangle that an edge enters or repeats.
    detours: FxHashMap<EdgeRef, Block>,
    /// For the search for components, which leaves it empty.
    unsorted: EntitySet<Block>,
}

impl<'a> Nest<'a> {
    /// Gives up once the sizes of the cycles add up to more than `budget`.
    fn find(cfg: &'a Cfg, mut budget: usize) -> Option<Self> {
        let (numbers, tangles, detours, unsorted) = Default::default();
        let mut nest = Self { cfg, blocks: cfg.order().to_vec(), numbers, tangles, detours, unsorted };
        cfg.order().iter().for_each(|&block| nest.numbers[block] = cfg.position(block) as u32);
        let mut pending = nest.components(0..cfg.order().len() as u32);
        // A lone block has one entry, whether or not it loops.
        while let Some(cycle) = pending.pop() {
            if cycle.len() > 1 {
                budget = budget.checked_sub(cycle.len())?;
                pending.extend(nest.open(cycle));
            }
        }
        Some(nest)
    }

    fn members(&self, range: &Range<u32>) -> &[Block] {
        &self.blocks[range.start as usize..range.end as usize]
    }

    /// Chooses the header of a cycle, notes the cycle if it is a tangle, and gives what is inside.
    fn open(&mut self, cycle: Range<u32>) -> Vec<Range<u32>> {
        let cfg = self.cfg;
        let is_entry =
            |block: &Block| cfg.predecessors(*block).iter().any(|&from| !cycle.contains(&self.numbers[from]));
        let entries: Vec<Block> = self.members(&cycle).iter().copied().filter(is_entry).collect();
        let header =
            *entries.iter().min_by_key(|&&entry| cfg.position(entry)).expect("every block is reachable");
        let (first, number) = (self.blocks[cycle.start as usize], self.numbers[header]);
        self.blocks.swap(cycle.start as usize, number as usize);
        (self.numbers[first], self.numbers[header]) = (number, cycle.start);

        let inside = self.components(cycle.start + 1..cycle.end);
        if entries.len() > 1 {
            let header_alone = cycle.start..cycle.start + 1;
            let mut stops = vec![header_alone];
            for &entry in &entries {
                for &edge in cfg.incoming(entry) {
                    if entry == header || !cycle.contains(&self.numbers[edge.from]) {
                        self.detours.entry(edge).or_insert(header);
                    }
                }
                if entry != header {
                    stops
                        .push(inside[inside.partition_point(|part| part.end <= self.numbers[entry])].clone());
                }
            }
            stops.sort_unstable_by_key(|stop| stop.start);
            stops.dedup();
            stops.shrink_to_fit();
            self.tangles.push(Tangle { header, stops });
        }
        inside
    }

    /// Renumbers a range of blocks so that its strongly connected components are ranges, and gives
    /// those. This is Kosaraju's algorithm, on a part of the graph and in time linear in that part.
    fn components(&mut self, range: Range<u32>) -> Vec<Range<u32>> {
        let mut finished = Vec::with_capacity(range.len());
        let mut path = Vec::new();
        for &root in &self.blocks[range.start as usize..range.end as usize] {
            path.extend(self.unsorted.insert(root).then(|| (root, self.cfg.successors(root).iter())));
            while let Some((block, successors)) = path.last_mut() {
                match successors
                    .find(|&&next| range.contains(&self.numbers[next]) && self.unsorted.insert(next))
                {
                    Some(&next) => path.push((next, self.cfg.successors(next).iter())),
                    None => {
                        finished.push(*block);
                        path.pop();
                    }
                }
            }
        }
        let (mut components, mut next, mut found) = (Vec::new(), range.start, Vec::new());
        for &root in finished.iter().rev() {
            let start = next;
            found.extend(self.unsorted.remove(root).then_some(root));
            while let Some(block) = found.pop() {
                (self.blocks[next as usize], self.numbers[block]) = (block, next);
                next += 1;
                found.extend(self.cfg.predecessors(block).iter().filter(|&&from| self.unsorted.remove(from)));
            }
            components.extend((start < next).then_some(start..next));
        }
        components
    }

    fn add_dispatchers(&self, func: &mut Function) {
        // Each is a chain of tests, one fewer than the stops, and at least one.
        let mut dispatchers = SecondaryMap::<Block, Vec<Block>>::new();
        for Tangle { header, stops } in &self.tangles {
            dispatchers[*header] = stops[1..].iter().map(|_| func.create_block()).collect();
        }
        for Tangle { header, stops } in &self.tangles {
            let tests = &dispatchers[*header];
            let wanted = func.append_param(tests[0], Type::I32);
            let to_stop = |stop: &Range<u32>| {
                let block = self.blocks[stop.start as usize];
                match dispatchers[block].first().filter(|_| block != *header) {
                    Some(&inner) => Edge::new(inner, &[wanted]),
                    None => Edge::new(block, &[]),
                }
            };
            for (at, &test) in tests.iter().enumerate() {
                let mut ir = Builder::new(func, test);
                ir.loc = ir.func[*header].terminator_loc;
                let is_here = ir.compare_imm(Condition::ULt, wanted, stops[at + 1].start.into());
                let onward =
                    tests.get(at + 1).map_or_else(|| to_stop(&stops[at + 1]), |&next| Edge::new(next, &[]));
                ir.terminate(Terminator::Branch(is_here, [to_stop(&stops[at]), onward]));
            }
        }
        for &block in self.cfg.order() {
            for edge in self.cfg.incoming(block) {
                if let Some(&header) = self.detours.get(edge) {
                    let wanted = func.constant(Type::I32, self.numbers[block].into());
                    *edge.get_mut(func) = Edge::new(dispatchers[header][0], &[wanted]);
                }
            }
        }
        func.layout = self
            .cfg
            .order()
            .iter()
            .flat_map(|block: &Block| dispatchers[*block].iter().copied().chain([*block]))
            .collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_stops_at_its_budget() {
        // Four blocks in a row, each with an edge to its neighbours, and entered at both ends.
        let mut func = Function::default();
        let blocks = [(); 5].map(|()| func.append_block());
        let successors = [[1, 4], [2, 2], [1, 3], [2, 4], [3, 3]];
        let cfg =
            Cfg::with_successors(&blocks, |block| successors[block.as_u32() as usize].map(|at| blocks[at]));
        assert_eq!(Nest::find(&cfg, 4 + 3 + 2).map(|nest| nest.tangles.len()), Some(3));
        assert!(Nest::find(&cfg, 4 + 3 + 1).is_none());
    }
}
