//! Drops the instructions and block parameters that nothing needs.
//!
//! Blocks are swept backwards, so most uses are seen before their definitions. Only what a back
//! edge makes live needs another visit.

use cranelift_entity::{EntityRef, EntitySet};

use super::{BlockData, Function, Instruction, Reg, Resources};

/// Returns the registers that are still read.
pub fn remove_dead_code<I: Instruction>(function: &mut Function<I>) -> EntitySet<Reg> {
    let mut marker = Marker {
        read: EntitySet::with_capacity(function.classes.len()),
        first_source: vec![NONE; function.classes.len()],
        waiting: Vec::new(),
        needed: Vec::with_capacity(function.classes.len()),
        pending: Vec::new(),
    };
    marker.run(function);
    let Marker { read, mut needed, .. } = marker;
    for block in function.blocks.values_mut() {
        block.insts.retain(|_| needed.pop() == Some(true));
        needed.pop();
    }
    function.retain_params(|param| read.contains(param));
    read
}

const NONE: u32 = u32::MAX;

/// What gives a register its value.
#[derive(Clone)]
enum Source<'a, I: Instruction> {
    /// The instruction with this index in its block, and this one in [`Marker::needed`].
    Inst(&'a BlockData<I>, usize, usize),
    Argument(Reg),
}

struct Marker<'a, I: Instruction> {
    read: EntitySet<Reg>,
    /// For each register that was not read when its sources were passed, a chain in `waiting`.
    first_source: Vec<u32>,
    waiting: Vec<(Source<'a, I>, u32)>,
    /// For each instruction and exit, from the last to the first.
    needed: Vec<bool>,
    pending: Vec<Source<'a, I>>,
}

impl<'a, I: Instruction> Marker<'a, I> {
    fn run(&mut self, function: &'a Function<I>) {
        self.needed.resize(function.blocks.values().map(|block| block.insts.len() + 1).sum(), false);
        let mut number = 0;
        for block in function.blocks.values().rev() {
            for edge in &block.edges {
                for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                    self.supply(param, Source::Argument(arg));
                }
            }
            for index in (0..=block.insts.len()).rev() {
                let inst = block.at(index);
                if inst.defs().any(|reg| self.read.contains(reg))
                    || index == block.insts.len()
                    || inst.effects().must_run
                {
                    self.need(Source::Inst(block, index, number));
                } else {
                    for reg in inst.defs() {
                        self.supply(reg, Source::Inst(block, index, number));
                    }
                }
                number += 1;
            }
        }
    }

    /// Notes that `source` is needed if `reg` is.
    fn supply(&mut self, reg: Reg, source: Source<'a, I>) {
        if self.read.contains(reg) {
            return self.need(source);
        }
        let next = std::mem::replace(&mut self.first_source[reg.index()], self.waiting.len() as u32);
        self.waiting.push((source, next));
    }

    fn need(&mut self, source: Source<'a, I>) {
        self.pending.push(source);
        while let Some(source) = self.pending.pop() {
            match source {
                Source::Argument(arg) => self.mark_read(arg),
                Source::Inst(_, _, number) if self.needed[number] => {}
                Source::Inst(block, index, number) => {
                    self.needed[number] = true;
                    for reg in block.at(index).uses() {
                        self.mark_read(reg);
                    }
                    if block.at(index).effects().reads.meets(Resources::FLAGS) {
                        let writes_flags = |inst: &I| inst.effects().writes.meets(Resources::FLAGS);
                        let writer = block.insts[..index].iter().rposition(writes_flags);
                        let writer = writer.expect("flags are written in the block that reads them");
                        self.pending.push(Source::Inst(block, writer, number + index - writer));
                    }
                }
            }
        }
    }

    fn mark_read(&mut self, reg: Reg) {
        self.read.insert(reg);
        let mut link = std::mem::replace(&mut self.first_source[reg.index()], NONE);
        while let Some((source, next)) = self.waiting.get(link as usize) {
            self.pending.push(source.clone());
            link = *next;
        }
    }
}
