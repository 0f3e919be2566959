//! Traces the stand-ins that are used to the writes that reach them.

use std::collections::hash_map::Entry;
use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use pisac_ir::analysis::{Cfg, Flow};
use pisac_ir::{Block, Def, Function, Type, Value, ValueData, sized_map};
use rustc_hash::FxHashMap;

use super::joins::{Joins, Origin};
use super::{Var, Variables, Write};

/// A parameter that a block may need.
pub(super) struct Merge {
    pub value: Value,
    block: Block,
    /// Indices into [`Traced::inputs`]: one for each edge into the block.
    pub inputs: Range<usize>,
}

#[derive(Default)]
pub(super) struct Traced {
    pub merges: Vec<Merge>,
    pub inputs: Vec<Value>,
    pub aliases: Aliases,
}

/// Which values have turned out to be others.
#[derive(Default)]
pub(super) struct Aliases(SecondaryMap<Value, PackedOption<Value>>);

impl Aliases {
    pub fn set(&mut self, alias: Value, original: Value) {
        self.0[alias] = original.into();
    }

    pub fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.0[value].expand() {
            let after = self.0[next].expand().unwrap_or(next);
            self.0[value] = after.into();
            value = after;
        }
        value
    }
}

struct Tracer<'a> {
    func: &'a mut Function,
    cfg: &'a Cfg,
    joins: Joins,
    /// By variable and then by position, with the index at which each variable's writes start.
    writes: Vec<(Var, u32, Value)>,
    first_write: Vec<usize>,
    /// The variable of each stand-in that is not yet in `pending`.
    untraced: SecondaryMap<Value, PackedOption<Var>>,
    pending: Vec<(Value, Var)>,
    /// The value at the start of each block whose edges had to be looked at.
    at_start: FxHashMap<(Var, u32), Value>,
    traced: Traced,
}

pub(super) fn trace(func: &mut Function, flow: &Flow, variables: Variables) -> Traced {
    let cfg = &flow.cfg;
    let mut untraced = sized_map(func.values.len());
    let mut is_read = vec![false; variables.states.len()];
    for &(value, var) in &variables.stand_ins {
        untraced[value] = var.into();
        is_read[var.index()] = true;
    }
    let matters = |write: &&Write| is_read[write.var.index()] && flow.dominators.is_reachable(write.block);
    let mut writes: Vec<_> = (variables.writes.iter().filter(matters))
        .map(|write| (write.var, cfg.position(write.block) as u32, write.value))
        .collect();
    writes.sort_unstable();
    let mut first_write = vec![0; variables.states.len() + 1];
    writes.iter().for_each(|(var, ..)| first_write[var.index() + 1] += 1);
    for var in 1..first_write.len() {
        first_write[var] += first_write[var - 1];
    }

    let mut pending = Vec::new();
    func.map_uses(|value| {
        demand(value, &mut untraced, &mut pending);
        value
    });
    pending.reverse();
    let traced = Traced { aliases: Aliases(sized_map(func.values.len())), ..Traced::default() };
    let (joins, at_start) = (Joins::new(flow), FxHashMap::default());
    let mut tracer = Tracer { func, cfg, joins, writes, first_write, untraced, pending, at_start, traced };
    while let Some((value, var)) = tracer.pending.pop() {
        tracer.trace(value, var);
    }
    tracer.traced
}

fn demand(
    value: Value,
    untraced: &mut SecondaryMap<Value, PackedOption<Var>>,
    pending: &mut Vec<(Value, Var)>,
) {
    if let Some(var) = untraced[value].take() {
        pending.push((value, var));
    }
}

impl Tracer<'_> {
    /// Works out a value that stands for `var` at the start of its block.
    fn trace(&mut self, value: Value, var: Var) {
        let ValueData { ty, def: Def::Param(block) } = self.func.values[value] else {
            unreachable!("a stand-in is defined as a parameter")
        };
        let position = self.cfg.position(block) as u32;
        let found = self.reaching(var, ty, position, Side::Start, Some(value));
        if found != value {
            return self.traced.aliases.set(value, found);
        }
        let start = self.traced.inputs.len();
        for &from in self.cfg.predecessors(block) {
            let input = self.reaching(var, ty, self.cfg.position(from) as u32, Side::End, None);
            self.traced.inputs.push(input);
        }
        self.traced.merges.push(Merge { value, block, inputs: start..self.traced.inputs.len() });
    }

    /// The value of `var` on one side of a block. If that block itself must merge its edges, and
    /// nothing stands for the merge yet, `spare` does from now on.
    fn reaching(&mut self, var: Var, ty: Type, block: u32, side: Side, spare: Option<Value>) -> Value {
        let writes = &self.writes[self.first_write[var.index()]..self.first_write[var.index() + 1]];
        let (earlier, later) = writes.split_at(writes.partition_point(|&(_, position, _)| position < block));
        let (before, after) = (earlier.last(), later.first());
        let origin = || self.joins.origin(block, before.map(|write| write.1), after.map(|write| write.1));
        let value = match (side, after) {
            (Side::End, Some(&(_, position, value))) if position == block => value,
            _ => match (origin(), before) {
                (Origin::Before, Some(&(.., value))) => value,
                (Origin::Predecessors(join), _) => match self.at_start.entry((var, join)) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(unknown) => {
                        *unknown.insert(spare.filter(|_| join == block).unwrap_or_else(|| {
                            let def = Def::Param(self.cfg.order()[join as usize]);
                            let value = self.func.values.push(ValueData { ty, def });
                            self.pending.push((value, var));
                            value
                        }))
                    }
                },
                _ => self.func.undef(ty),
            },
        };
        demand(value, &mut self.untraced, &mut self.pending);
        value
    }
}

#[derive(Clone, Copy)]
enum Side {
    Start,
    End,
}

impl Traced {
    /// Makes parameters of the merges that remain, and replaces every alias.
    pub fn apply(mut self, func: &mut Function, cfg: &Cfg) {
        for Merge { value, block, inputs } in self.merges {
            if self.aliases.resolve(value) == value {
                func[block].params.push(value);
                for (edge, &input) in cfg.incoming(block).iter().zip(&self.inputs[inputs]) {
                    edge.get_mut(func).args.push(input);
                }
            }
        }
        func.map_uses(|value| self.aliases.resolve(value));
    }
}
