//! Puts the SGPRs into SSA form on the graph that the wave follows.
//!
//! Two things are not in that form yet. Variables have several definitions; and the wave can skip a
//! definition that every lane passes, on its way to a use that it then skips too.
//!
//! No register is carried round a loop that holds all its definitions and uses. So each one is
//! solved alone, in one sweep over the blocks from its first definition to its last mention.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::mir::{File, Graph, Inst, Op, Reg, Word};

/// A block that reads a register before writing it, or that writes it.
#[derive(Clone, Copy)]
struct Mention {
    reg: Reg,
    block: u32,
    writes: bool,
    /// The name that the block gives to what it reads, or that of the last value that it writes.
    name: Reg,
}

pub fn rebuild(graph: &mut Graph) {
    let mut mentions = rename_within_blocks(graph);
    mentions.sort_unstable_by_key(|mention| (mention.reg, mention.block, mention.writes));
    let names = (0..graph.reg_count).map(Reg::new).collect();
    let mut solver = Solver { predecessors: graph.predecessors(), graph, names, values: Vec::new() };
    mentions.chunk_by(|a, b| a.reg == b.reg).for_each(|mentions| solver.solve(mentions));

    let Solver { graph, mut names, .. } = solver;
    for block in &mut graph.blocks {
        let words = block.insts.iter_mut().flat_map(|inst| inst.sources_mut());
        let regs = words.filter_map(|word| match word {
            Word::Virtual(_, reg) => Some(reg),
            Word::Fixed(_) => None,
        });
        for reg in regs.chain(block.edges.iter_mut().flat_map(|edge| &mut edge.args)) {
            *reg = resolve(&mut names, *reg);
        }
    }
}

fn resolve(names: &mut [Reg], mut reg: Reg) -> Reg {
    while let Some(&next) = names.get(reg.index()).filter(|&&next| next != reg) {
        names[reg.index()] = names.get(next.index()).copied().unwrap_or(next);
        reg = next;
    }
    reg
}

/// Removes the assignments, and returns what the blocks exchange.
fn rename_within_blocks(graph: &mut Graph) -> Vec<Mention> {
    // For each register, the last block that mentioned it and its name there.
    let mut current = vec![(u32::MAX, Reg::new(0)); graph.reg_count];
    let mut is_exchanged = vec![false; graph.reg_count];
    let mut mentions = Vec::with_capacity(graph.reg_count);
    let mut written = Vec::with_capacity(graph.reg_count);
    for block in 0..graph.blocks.len() as u32 {
        let mut insts = std::mem::take(&mut graph.blocks[block as usize].insts);
        insts.retain_mut(|inst| {
            for word in inst.sources_mut() {
                let Word::Virtual(_, reg) = word else { continue };
                if current[reg.index()].0 != block {
                    let name = graph.new_reg();
                    current[reg.index()] = (block, name);
                    is_exchanged[reg.index()] = true;
                    mentions.push(Mention { reg: *reg, block, writes: false, name });
                }
                *reg = current[reg.index()].1;
            }
            let assigned = if inst.op == Op::Assign { inst.words[1].reg() } else { None };
            for reg in inst.defined() {
                current[reg.index()] = (block, assigned.unwrap_or(reg));
                written.push(reg);
            }
            assigned.is_none()
        });
        let last_write = |reg: Reg| Mention { reg, block, writes: true, name: current[reg.index()].1 };
        mentions.extend(written.drain(..).map(last_write));
        graph.blocks[block as usize].insts = insts;
    }
    mentions.retain(|mention| is_exchanged[mention.reg.index()]);
    mentions
}

struct Solver<'a> {
    graph: &'a mut Graph,
    predecessors: Vec<SmallVec<[u32; 2]>>,
    /// What each name stands for.
    names: Vec<Reg>,
    /// The value at the end of each block of the sweep, where there is one.
    values: Vec<Option<Reg>>,
}

impl Solver<'_> {
    fn solve(&mut self, mut mentions: &[Mention]) {
        let start = mentions[0].block;
        let mut end = mentions[mentions.len() - 1].block;
        let writers: SmallVec<[u32; 4]> =
            mentions.iter().filter(|mention| mention.writes).map(|mention| mention.block).collect();
        let mut params = SmallVec::<[u32; 4]>::new();
        self.values.clear();
        let mut block = start;
        while block <= end {
            let predecessors = &self.predecessors[block as usize];
            let (entries, latches) =
                predecessors.split_at(predecessors.partition_point(|&from| from < block));
            let mut incoming = entries.iter().map(|&from| self.value_after(start, from));
            let mut value = incoming.next().flatten();
            let next_writer = writers.get(writers.partition_point(|&writer| writer < block));
            let repeats =
                latches.last().filter(|&latch| block > start && next_writer.is_some_and(|at| at <= latch));
            if repeats.is_some() || incoming.any(|other| other != value) {
                end = end.max(repeats.copied().unwrap_or(0));
                let param = self.graph.new_reg();
                self.graph.blocks[block as usize].params.push(param);
                params.push(block);
                value = Some(param);
            }
            while let Some((mention, rest)) = mentions.split_first().filter(|(first, _)| first.block == block)
            {
                if mention.writes {
                    value = Some(mention.name);
                } else {
                    self.names[mention.name.index()] = value.unwrap_or_else(|| self.undefined(block, 0));
                }
                mentions = rest;
            }
            self.values.push(value);
            block += 1;
        }
        for block in params {
            for index in 0..self.predecessors[block as usize].len() {
                let from = self.predecessors[block as usize][index];
                let length = self.graph.blocks[from as usize].insts.len();
                let arg = self.value_after(start, from).unwrap_or_else(|| self.undefined(from, length));
                self.graph.blocks[from as usize].edges[0].args.push(arg);
            }
        }
    }

    fn value_after(&self, start: u32, block: u32) -> Option<Reg> {
        self.values[block.checked_sub(start)? as usize]
    }

    fn undefined(&mut self, block: u32, position: usize) -> Reg {
        let reg = self.graph.new_reg();
        let block = &mut self.graph.blocks[block as usize];
        block.insts.insert(
            position,
            Inst::simple(Op::Undefined, &[Word::Virtual(File::Scalar, reg)], &[], block.loc),
        );
        reg
    }
}
