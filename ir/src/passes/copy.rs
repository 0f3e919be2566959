//! Copies code, for inlining, unrolling and compaction.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use crate::{Block, Def, Function, Type, Value, Values};

/// Copies blocks of one function to the end of the layout of another. They must come in layout order.
pub(super) struct Copier<'a> {
    from: &'a Function,
    values: SecondaryMap<Value, PackedOption<Value>>,
}

impl<'a> Copier<'a> {
    /// Copies the whole body, and returns the copy of the entry.
    pub fn copy_body(from: &'a Function, to: &mut Function) -> Block {
        let mut copier = Self { from, values: SecondaryMap::with_capacity(from.values.len()) };
        let mut blocks = SecondaryMap::<Block, PackedOption<Block>>::new();
        for &block in &from.layout {
            blocks[block] = to.append_block().into();
        }
        let copy_of = |block: Block| blocks[block].expect("edges stay in the layout");
        for &block in &from.layout {
            let copy = copy_of(block);
            copier.copy_block(block, to, copy);
            to[copy].terminator.edges_mut().iter_mut().for_each(|edge| edge.target = copy_of(edge.target));
        }
        copy_of(from.entry())
    }

    fn copy_block(&mut self, block: Block, to: &mut Function, copy: Block) {
        let from = self.from;
        let data = &from[block];
        for &param in &data.params {
            self.values[param] = to.append_param(copy, from.ty(param)).into();
        }
        to[copy].insts.reserve(data.insts.len());
        for &inst in &data.insts {
            let inst = &from[inst];
            let args: Values = inst.args.iter().map(|&arg| self.value(arg, to)).collect();
            let types: SmallVec<[Type; 8]> = inst.results.iter().map(|&result| from.ty(result)).collect();
            let new = to.create_inst(inst.op, &args, &types, inst.loc);
            to[copy].insts.push(new);
            for (&old, &new) in inst.results.iter().zip(&to[new].results) {
                self.values[old] = new.into();
            }
        }
        let mut terminator = data.terminator.clone();
        terminator.uses_mut().for_each(|arg| *arg = self.value(*arg, to));
        let copy = &mut to[copy];
        (copy.terminator, copy.terminator_loc, copy.label) =
            (terminator, data.terminator_loc, data.label.clone());
    }

    fn value(&self, value: Value, to: &mut Function) -> Value {
        match self.from.def(value) {
            Def::Const(bits) => to.constant(self.from.ty(value), bits),
            Def::Undef => to.undef(self.from.ty(value)),
            Def::Result(_) | Def::Param(_) => self.values[value].expect("definitions come before uses"),
        }
    }
}

/// Frees what is dead, and numbers the rest in layout order.
pub fn compact(func: &mut Function) {
    let mut fresh = Function::new(std::mem::take(&mut func.name), func.loc);
    fresh.linkage = func.linkage;
    fresh.kernel = func.kernel.take();
    fresh.returns = std::mem::take(&mut func.returns);
    fresh.slots = std::mem::take(&mut func.slots);
    let live = func.layout.iter().map(|&block| func[block].insts.len()).sum();
    fresh.insts.reserve(live);
    fresh.values.reserve(live);
    Copier::copy_body(func, &mut fresh);
    *func = fresh;
}
