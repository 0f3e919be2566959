//! Traces the stand-ins that are used to the writes that reach them.

use std::ops::Range;

use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::joins::{Joins, Origin};
use super::{Aliases, Construction, Mention, Values, Var};
use crate::Block;
use crate::analysis::{Cfg, Dominators, Lists};

/// A parameter that a block may need.
pub(super) struct Merge<V> {
    pub value: V,
    block: Block,
    /// Indices into [`Solution::inputs`]: one for each edge into the block.
    pub inputs: Range<usize>,
}

pub struct Solution<V: EntityRef + ReservedValue> {
    pub(super) merges: Vec<Merge<V>>,
    pub(super) inputs: Vec<V>,
    pub(super) aliases: Aliases<V>,
}

impl<V: EntityRef + ReservedValue> Solution<V> {
    /// Each new parameter, with an argument for each of its block's [incoming](Cfg::incoming) edges.
    /// The arguments must be [resolved](Self::resolve) like any other use.
    pub fn params(&self) -> impl Iterator<Item = (Block, V, &[V])> {
        let kept = self.merges.iter().filter(|merge| self.aliases.0[merge.value].is_none());
        kept.map(|merge| (merge.block, merge.value, &self.inputs[merge.inputs.clone()]))
    }

    /// The value that takes the place of `value`, which is itself unless it is a stand-in.
    pub fn resolve(&mut self, value: V) -> V {
        self.aliases.resolve(value)
    }
}

struct Tracer<'a, V: EntityRef + ReservedValue, M> {
    construction: Construction<V>,
    values: &'a mut M,
    cfg: &'a Cfg,
    joins: Joins,
    /// For each variable, the position of each block that writes it and what it leaves, in order.
    writes: Lists<(u32, V)>,
    /// The value at the start of each block whose edges had to be looked at.
    at_start: FxHashMap<(Var, u32), V>,
    solution: Solution<V>,
}

pub(super) fn trace<V: EntityRef + ReservedValue>(
    mut construction: Construction<V>,
    cfg: &Cfg,
    dominators: &Dominators,
    values: &mut impl Values<V>,
) -> Solution<V> {
    let mut writes = std::mem::take(&mut construction.writes);
    writes.retain(|write| dominators.is_reachable(write.block));
    writes.sort_by_key(|write| cfg.position(write.block));
    let by_variable =
        writes.iter().map(|write| (write.var.index(), (cfg.position(write.block) as u32, write.value)));
    construction.pending.reverse();
    let mut tracer = Tracer {
        writes: Lists::group(construction.latest.len(), by_variable),
        construction,
        values,
        cfg,
        joins: Joins::new(cfg, dominators),
        at_start: FxHashMap::default(),
        solution: Solution { merges: Vec::new(), inputs: Vec::new(), aliases: Aliases(SecondaryMap::new()) },
    };
    while let Some(stand_in) = tracer.construction.pending.pop() {
        tracer.trace(stand_in);
    }
    tracer.solution
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Start,
    End,
}

impl<V: EntityRef + ReservedValue, M: Values<V>> Tracer<'_, V, M> {
    fn trace(&mut self, stand_in: Mention<V>) {
        let Mention { block, value, .. } = stand_in;
        let found = self.reaching(stand_in, block, Side::Start);
        if found != value {
            return self.solution.aliases.set(value, found);
        }
        let start = self.solution.inputs.len();
        for &from in self.cfg.predecessors(block) {
            let input = self.reaching(stand_in, from, Side::End);
            self.solution.inputs.push(input);
        }
        self.solution.merges.push(Merge { value, block, inputs: start..self.solution.inputs.len() });
    }

    /// The value of the stand-in's variable on one side of a block.
    fn reaching(&mut self, stand_in: Mention<V>, block: Block, side: Side) -> V {
        let position = self.cfg.position(block) as u32;
        let writes = self.writes.get(stand_in.var.index());
        let (earlier, later) = writes.split_at(writes.partition_point(|&(writer, _)| writer < position));
        let before = earlier.last().copied();
        let value = match later.first().copied() {
            Some((writer, value)) if side == Side::End && writer == position => value,
            _ if M::STARTS_AT_FIRST_WRITE && before.is_none() => self.values.unwritten(stand_in.value),
            after => {
                match self.joins.origin(position, before.map(|write| write.0), after.map(|write| write.0)) {
                    Origin::Before => before.expect("the origin is a write").1,
                    Origin::Predecessors(join) => self.merged(stand_in, join),
                    Origin::Nowhere => self.values.unwritten(stand_in.value),
                }
            }
        };
        self.construction.mark_used(value);
        value
    }

    /// What stands for the merge of the edges into a block. In its own block, the stand-in can.
    fn merged(&mut self, stand_in: Mention<V>, position: u32) -> V {
        let block = self.cfg.order()[position as usize];
        *self.at_start.entry((stand_in.var, position)).or_insert_with(|| {
            if block == stand_in.block {
                return stand_in.value;
            }
            let value = self.values.new_param(block, stand_in.value);
            self.construction.pending.push(Mention { var: stand_in.var, block, value });
            value
        })
    }
}
