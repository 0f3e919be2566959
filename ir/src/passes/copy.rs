//! Copies code, for inlining, unrolling and compaction.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use crate::{Block, Def, Function, Type, Value, Values, sized_map};

/// Copies blocks within a function, or a whole body from another one.
pub(super) struct Copier<'a> {
    other: Option<&'a Function>,
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
}

impl<'a> Copier<'a> {
    pub fn within(func: &Function) -> Self {
        Self { other: None, values: sized_map(func.values.len()), blocks: sized_map(func.blocks.len()) }
    }

    pub fn from(other: &'a Function) -> Self {
        Self {
            other: Some(other),
            values: sized_map(other.values.len()),
            blocks: sized_map(other.blocks.len()),
        }
    }

    /// Copies `blocks`, which are in layout order. Edges among them lead to the copies, and no copy
    /// is put in the layout.
    pub fn copy(&mut self, blocks: &[Block], func: &mut Function) -> Vec<Block> {
        let copies: Vec<Block> = blocks.iter().map(|_| func.create_block()).collect();
        blocks.iter().zip(&copies).for_each(|(&block, &copy)| self.blocks[block] = copy.into());
        blocks.iter().zip(&copies).for_each(|(&block, &copy)| self.copy_block(block, copy, func));
        // Within one function the same copier goes on to other blocks, where these stand for themselves.
        for &block in blocks.iter().filter(|_| self.other.is_none()) {
            self.blocks[block] = None.into();
            let data = &func[block];
            let results = data.insts.iter().flat_map(|&inst| &func[inst].results);
            data.params.iter().chain(results).for_each(|&value| self.values[value] = None.into());
        }
        copies
    }

    fn copy_block(&mut self, block: Block, copy: Block, func: &mut Function) {
        let mut data = self.other.unwrap_or(func)[block].clone();
        for param in &mut data.params {
            let new = func.append_param(copy, self.other.unwrap_or(func).ty(*param));
            self.values[std::mem::replace(param, new)] = new.into();
        }
        for inst in &mut data.insts {
            let from = self.other.unwrap_or(func);
            let old = &from[*inst];
            let (op, loc, mut args) = (old.op, old.loc, Values::from_slice(&old.args));
            let types: SmallVec<[Type; 8]> = old.results.iter().map(|&result| from.ty(result)).collect();
            args.iter_mut().for_each(|arg| *arg = self.value(*arg, func));
            let old = std::mem::replace(inst, func.create_inst(op, &args, &types, loc));
            for (&old, &new) in self.other.unwrap_or(func)[old].results.iter().zip(&func[*inst].results) {
                self.values[old] = new.into();
            }
        }
        data.terminator.uses_mut().for_each(|arg| *arg = self.value(*arg, func));
        for edge in data.terminator.edges_mut() {
            edge.target = self.blocks[edge.target].expand().unwrap_or(edge.target);
        }
        func[copy] = data;
    }

    fn value(&self, value: Value, func: &mut Function) -> Value {
        self.values[value].expand().unwrap_or_else(|| match self.other.map(|other| other.values[value]) {
            None => value,
            Some(data) => match data.def {
                Def::Const(bits) => func.constant(data.ty, bits),
                _ => func.undef(data.ty),
            },
        })
    }
}

/// Frees what is dead, and numbers the rest in layout order.
pub fn compact(func: &mut Function) {
    let mut fresh = Function::new(std::mem::take(&mut func.name), func.loc);
    fresh.linkage = func.linkage;
    fresh.kernel = func.kernel.take();
    fresh.returns = std::mem::take(&mut func.returns);
    fresh.slots = std::mem::take(&mut func.slots);
    let live = func.size(&func.layout);
    fresh.blocks.reserve_exact(func.layout.len());
    fresh.insts.reserve_exact(live);
    fresh.values.reserve_exact(live + live / 2);
    fresh.layout = Copier::from(func).copy(&func.layout, &mut fresh);
    *func = fresh;
}
