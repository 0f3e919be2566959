//! Starts loads early, so that their latencies overlap.
//!
//! Instructions keep their order. But before one that would wait for a load, later loads that
//! depend on nothing in flight are pulled ahead of it, with the instructions that make their
//! addresses. The registers that they hold are limited, so that no occupancy is lost.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::allocate::{Pool, spare_vgprs};
use super::mir::{File, Graph, Inst, Op, Reg, Test, Word};
use crate::isa::{Format, Operand};

/// How many instructions ahead a load may be found, and how many it may bring along.
const WINDOW: usize = 160;
const LARGEST_SLICE: usize = 12;
/// How many words may be loaded and not yet read.
const VECTOR_WORDS_AHEAD: u32 = 12;
const SCALAR_WORDS_AHEAD: u32 = 32;

/// The kinds of memory that an instruction may touch.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Memory(u8);

impl Memory {
    pub const SHARED: Self = Self(1);
    const GLOBAL: Self = Self(2);
    const PRIVATE: Self = Self(4);
    const ANY: Self = Self(7);

    /// A scalar load reads nothing that the kernel writes.
    pub fn touched_by(inst: &Inst) -> Self {
        match inst.opcode().map(|op| op.row()) {
            _ if inst.op == Op::Call || inst.mods.ordering.is_some() => Self::ANY,
            Some(row) if row.format == Format::Pseudo && row.results == 0 => Self::ANY,
            Some(row) if row.loads || row.stores => match row.format {
                Format::Ds | Format::DsPair => Self::SHARED,
                Format::Global => Self::GLOBAL,
                Format::Scratch => Self::PRIVATE,
                Format::Flat => Self::ANY,
                _ => Self::default(),
            },
            _ => Self::default(),
        }
    }

    pub fn written_by(inst: &Inst) -> Self {
        if is_load(inst) { Self::default() } else { Self::touched_by(inst) }
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// Whether this is a plain load, or an exchange between lanes that takes as long.
fn is_load(inst: &Inst) -> bool {
    let reads = |format: Format, loads| loads || format.is_ds();
    inst.mods.ordering.is_none()
        && inst.opcode().map(|op| op.row()).is_some_and(|row| reads(row.format, row.loads) && !row.stores)
}

fn is_movable(inst: &Inst) -> bool {
    let is_stable =
        |word: &Word| word.reg().is_some() || word.file().is_none() || *word == Word::Fixed(Operand::NULL);
    matches!(inst.op, Op::Machine(_) | Op::Undefined)
        && !inst.has_effects()
        && inst.words.iter().all(is_stable)
}

#[derive(Clone, Copy, Default)]
struct Node {
    is_placed: bool,
    is_movable: bool,
    /// A load that is placed, and whose result nothing has read yet.
    is_in_flight: bool,
    /// Whether SCC holds something that is read here or later.
    scc_is_live: bool,
}

struct Scheduler<'a> {
    insts: &'a [Inst],
    /// One more than the index of the instruction in this block that defines each register.
    definitions: &'a SecondaryMap<Reg, u32>,
    nodes: Vec<Node>,
    loads: Vec<usize>,
    order: Vec<usize>,
    /// How many more words of each file may be in flight.
    room: [i64; 2],
}

pub fn run(graph: &mut Graph, vgprs: Pool) {
    let has_loads = |insts: &[Inst]| insts.iter().filter(|inst| is_load(inst)).nth(1).is_some();
    let blocks: Vec<usize> =
        (0..graph.blocks.len()).filter(|&block| has_loads(&graph.blocks[block].insts)).collect();
    if blocks.is_empty() {
        return;
    }
    let room = [SCALAR_WORDS_AHEAD.into(), spare_vgprs(graph, vgprs, VECTOR_WORDS_AHEAD).into()];
    let mut definitions = SecondaryMap::new();
    definitions.resize(graph.reg_count);
    for block in blocks {
        let block = &mut graph.blocks[block];
        for (index, inst) in (1..).zip(&block.insts) {
            inst.defined().for_each(|reg| definitions[reg] = index);
        }
        let order = Scheduler::new(&block.insts, block.test, &definitions, room).order();
        block.insts.iter().flat_map(Inst::defined).for_each(|reg| definitions[reg] = 0);
        if !order.is_sorted() {
            let mut insts: Vec<Option<Inst>> = block.insts.drain(..).map(Some).collect();
            block.insts.extend(order.into_iter().filter_map(|index| insts[index].take()));
        }
    }
}

impl<'a> Scheduler<'a> {
    fn new(insts: &'a [Inst], test: Test, definitions: &'a SecondaryMap<Reg, u32>, room: [i64; 2]) -> Self {
        let mut nodes = vec![Node::default(); insts.len()];
        let mut scc_is_live = test == Test::Scc;
        for (index, inst) in insts.iter().enumerate().rev() {
            // SCC moves only from one instruction to the very next.
            let next_ends_it =
                nodes.get(index + 1).is_some_and(|next| next.is_movable && insts[index + 1].reads_scc());
            let keeps_scc = match (inst.reads_scc(), inst.writes_scc()) {
                (true, _) => {
                    !scc_is_live
                        && index > 0
                        && insts[index - 1].writes_scc()
                        && !insts[index - 1].reads_scc()
                }
                (false, true) => !scc_is_live || next_ends_it,
                (false, false) => true,
            };
            scc_is_live = inst.reads_scc() || (scc_is_live && !inst.writes_scc());
            nodes[index] = Node { is_movable: keeps_scc && is_movable(inst), scc_is_live, ..Node::default() };
        }
        let loads = (0..insts.len()).filter(|&index| is_load(&insts[index])).collect();
        Self { insts, definitions, nodes, loads, order: Vec::with_capacity(insts.len()), room }
    }

    fn producers(&self, index: usize) -> impl Iterator<Item = usize> + use<'a> {
        let definitions = self.definitions;
        let regs = self.insts[index].sources().iter().filter_map(|word| word.reg());
        regs.filter_map(move |reg| (definitions[reg] as usize).checked_sub(1))
            .filter(move |&producer| producer < index)
    }

    fn order(mut self) -> Vec<usize> {
        for index in 0..self.insts.len() {
            if !self.nodes[index].is_placed {
                if self.producers(index).any(|producer| self.nodes[producer].is_in_flight) {
                    self.pull_loads(index);
                }
                self.place(index);
            }
        }
        self.order
    }

    /// The file of a load's result, and its words.
    fn cost(&self, load: usize) -> (usize, i64) {
        let results = self.insts[load].results();
        (usize::from(results[0].file() == Some(File::Vector)), results.len() as i64)
    }

    fn place(&mut self, index: usize) {
        for producer in self.producers(index) {
            if std::mem::take(&mut self.nodes[producer].is_in_flight) {
                let (file, words) = self.cost(producer);
                self.room[file] += words;
            }
        }
        if is_load(&self.insts[index]) {
            let (file, words) = self.cost(index);
            self.room[file] -= words;
            self.nodes[index].is_in_flight = true;
        }
        self.nodes[index].is_placed = true;
        self.order.push(index);
    }

    fn pull_loads(&mut self, stalled: usize) {
        let (mut written, mut seen) = (Memory::default(), stalled);
        for next in self.loads.partition_point(|&load| load <= stalled)..self.loads.len() {
            let load = self.loads[next];
            if load > stalled + WINDOW {
                return;
            } else if self.nodes[load].is_placed {
                continue;
            }
            let (file, words) = self.cost(load);
            if words > self.room[file] {
                return;
            }
            for inst in &self.insts[std::mem::replace(&mut seen, load)..load] {
                written.0 |= Memory::written_by(inst).0;
                if inst.op == Op::Call {
                    return;
                }
            }
            if !written.meets(Memory::touched_by(&self.insts[load])) {
                self.slice(load, stalled).into_iter().flatten().for_each(|index| self.place(index));
            }
        }
    }

    /// `load` and all that it still needs, in order, if they can go before `stalled` without waiting.
    fn slice(&self, load: usize, stalled: usize) -> Option<SmallVec<[usize; LARGEST_SLICE]>> {
        let mut slice = SmallVec::<[usize; LARGEST_SLICE]>::from_slice(&[load]);
        let mut next = 0;
        while let Some(&index) = slice.get(next) {
            next += 1;
            let inst = &self.insts[index];
            if !self.nodes[index].is_movable
                || slice.len() > LARGEST_SLICE
                || (index != load && is_load(inst))
                || (inst.writes_scc() && self.nodes[stalled].scc_is_live)
                || (inst.reads_scc() && index - 1 < stalled)
            {
                return None;
            }
            let passes_scc =
                inst.writes_scc() && self.nodes.get(index + 1).is_some_and(|after| after.scc_is_live);
            let partner = if inst.reads_scc() { Some(index - 1) } else { passes_scc.then_some(index + 1) };
            for other in self.producers(index).chain(partner) {
                if self.nodes[other].is_in_flight {
                    return None;
                } else if !self.nodes[other].is_placed && !slice.contains(&other) {
                    slice.push(other);
                }
            }
        }
        slice.sort_unstable();
        Some(slice)
    }
}
