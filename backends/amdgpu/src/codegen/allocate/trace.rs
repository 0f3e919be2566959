//! The code as one register file sees it: only the instructions that touch the file, and only
//! their words that lie in it. Each step of allocation turns one trace into the next.

use std::ops::Range;

use pisac_ir::Loc;

use super::Pool;
use crate::codegen::mir::{Area, File, Graph, Inst, Op, Reg, Word};
use crate::isa::{Opcode, Operand, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Virtual(Reg),
    /// A register of regalloc2, numbered across the banks, or a spare number that stands for one value.
    Bank(u16),
    /// A value that never leaves its block, and that regalloc2 does not see.
    Local(Reg),
    Physical(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub place: Place,
    /// The index among the words of the instruction.
    pub word: u8,
    pub writes: bool,
    /// Whether it continues the tuple of the access before it.
    pub joined: bool,
    pub early: bool,
    pub wish: Wish,
}

/// What would give the instruction a shorter encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    None,
    Vcc,
    /// The register of the instruction's result.
    Result,
}

impl Access {
    pub fn read(place: Place) -> Self {
        Self { place, word: 0, writes: false, joined: false, early: false, wish: Wish::None }
    }

    pub fn write(place: Place) -> Self {
        Self { writes: true, ..Self::read(place) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Inst,
    Call,
    /// An instruction that is a plain move.
    Copy,
    /// From here on, the steps are those that allocation adds.
    Move,
    Spill(u32),
    Reload(u32),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: Kind,
    /// The position in its block of the instruction, or of the one that an added step goes before.
    pub position: u32,
    accesses: Range<u32>,
}

#[derive(Clone, Debug)]
pub struct Trace {
    pub steps: Vec<Step>,
    pub accesses: Vec<Access>,
    block_ends: Vec<u32>,
}

impl Trace {
    pub fn of(graph: &Graph, pool: Pool) -> Self {
        let place = |word| match word {
            Word::Virtual(file, reg) if file == pool.file => Some(Place::Virtual(reg)),
            Word::Fixed(operand @ (Operand::Sgpr(number) | Operand::Vgpr(number)))
                if word.file() == Some(pool.file)
                    && (u32::from(number) < pool.limit || operand == Operand::VCC) =>
            {
                Some(Place::Physical(number))
            }
            _ => None,
        };
        let mut trace = Self::with_capacity(graph.inst_count(), 3 * graph.inst_count(), graph.blocks.len());
        for block in &graph.blocks {
            for (position, inst) in block.insts.iter().enumerate() {
                let first = trace.accesses.len();
                let results = inst.results().len();
                for (index, &word) in inst.words.iter().enumerate() {
                    let Some(place) = place(word) else { continue };
                    let (writes, joined) = (index < results, inst.is_joined(index));
                    let (early, wish) = (writes && inst.early_clobber, wish(inst, index));
                    trace.accesses.push(Access { place, word: index as u8, writes, joined, early, wish });
                }
                let kind = match trace.accesses.len() - first {
                    _ if inst.op == Op::Call => Kind::Call,
                    0 => continue,
                    2 if inst.as_copy(pool.file).is_some() => Kind::Copy,
                    _ => Kind::Inst,
                };
                let accesses = first as u32..trace.accesses.len() as u32;
                trace.steps.push(Step { kind, position: position as u32, accesses });
            }
            trace.end_block();
        }
        trace
    }

    fn with_capacity(steps: usize, accesses: usize, blocks: usize) -> Self {
        Self {
            steps: Vec::with_capacity(steps),
            accesses: Vec::with_capacity(accesses),
            block_ends: Vec::with_capacity(blocks),
        }
    }

    /// An empty trace with room for one like this.
    pub fn successor(&self) -> Self {
        Self::with_capacity(self.steps.len() + 16, self.accesses.len() + 32, self.block_ends.len())
    }

    pub fn push(&mut self, kind: Kind, position: u32, accesses: impl IntoIterator<Item = Access>) {
        let first = self.accesses.len() as u32;
        self.accesses.extend(accesses);
        self.steps.push(Step { kind, position, accesses: first..self.accesses.len() as u32 });
    }

    pub fn push_move(&mut self, position: u32, to: Place, from: Place) {
        self.push(Kind::Move, position, [Access::write(to), Access::read(from)]);
    }

    pub fn end_block(&mut self) {
        self.block_ends.push(self.steps.len() as u32);
    }

    /// The indices of the steps of a block.
    pub fn range(&self, block: usize) -> Range<usize> {
        block.checked_sub(1).map_or(0, |before| self.block_ends[before] as usize)
            ..self.block_ends[block] as usize
    }

    pub fn block(&self, block: usize) -> &[Step] {
        &self.steps[self.range(block)]
    }

    /// Writes come before reads.
    pub fn accesses(&self, step: &Step) -> &[Access] {
        &self.accesses[step.range()]
    }

    /// The tuples of a step that have yet to find their registers, as ranges of `accesses`.
    pub fn tuples(&self, step: &Step) -> impl Iterator<Item = Range<usize>> {
        let mut start = step.range().start;
        self.accesses(step).chunk_by(|_, next| next.joined).filter_map(move |words| {
            start += words.len();
            (words.len() > 1 && !matches!(words[0].place, Place::Physical(_)))
                .then(|| start - words.len()..start)
        })
    }

    /// One more than the highest register that the code names itself, VCC aside.
    pub fn fixed_registers(&self) -> u32 {
        let numbers = self.accesses.iter().filter_map(|access| match access.place {
            Place::Physical(number) if Operand::Sgpr(number) != Operand::VCC => Some(u32::from(number) + 1),
            _ => None,
        });
        numbers.max().unwrap_or(0)
    }

    /// The most virtual registers that one instruction names.
    pub fn most_words(&self) -> u32 {
        let is_virtual = |access: &&Access| matches!(access.place, Place::Virtual(_));
        self.steps.iter().map(|step| self.accesses(step).iter().filter(is_virtual).count()).max().unwrap_or(0)
            as u32
    }

    /// The most registers that the tuples of one instruction take, with room to align them.
    pub fn most_tuple_words(&self) -> u32 {
        let words = |step| self.tuples(step).map(|tuple| tuple.len().next_multiple_of(4)).sum::<usize>();
        self.steps.iter().map(words).max().unwrap_or(0) as u32
    }

    /// Writes a trace of physical registers into the code that it came from.
    pub fn apply(&self, graph: &mut Graph, file: File) {
        let word = |access: &Access| match access.place {
            Place::Physical(number) => Word::Fixed(file.register(number)),
            place => unreachable!("{place:?} was not renamed"),
        };
        let mut added = Vec::new();
        for (index, block) in graph.blocks.iter_mut().enumerate() {
            block.params.clear();
            block.edges.iter_mut().for_each(|edge| edge.args.clear());
            for step in self.block(index) {
                let (position, accesses) = (step.position as usize, self.accesses(step));
                let loc = block.insts.get(position).map_or(block.loc, |inst| inst.loc);
                let inst = match step.kind {
                    Kind::Inst | Kind::Call | Kind::Copy => {
                        let words = &mut block.insts[position].words;
                        accesses.iter().for_each(|access| words[usize::from(access.word)] = word(access));
                        continue;
                    }
                    Kind::Move if accesses[0].place == accesses[1].place => continue,
                    Kind::Move => {
                        Inst::machine(file.move_op(), word(&accesses[0]), &[word(&accesses[1])], loc)
                    }
                    Kind::Spill(slot) => {
                        in_slot(Op::Store(Area::Spills), &[], &[word(&accesses[0])], slot, loc)
                    }
                    Kind::Reload(slot) => {
                        in_slot(Op::Load(Area::Spills), &[word(&accesses[0])], &[], slot, loc)
                    }
                };
                added.push((position, inst));
            }
            if !added.is_empty() {
                let mut added = added.drain(..).peekable();
                for (position, inst) in std::mem::take(&mut block.insts).into_iter().enumerate() {
                    while let Some((_, before)) = added.next_if(|&(at, _)| at <= position) {
                        block.insts.push(before);
                    }
                    block.insts.push(inst);
                }
                block.insts.extend(added.map(|(_, inst)| inst));
            }
            block.insts.retain(|inst| match inst.as_copy(file) {
                Some((to, from)) => to != from,
                None => inst.op != Op::Undefined || inst.words[0].file() != Some(file),
            });
        }
    }
}

impl Step {
    /// The indices of its accesses.
    pub fn range(&self) -> Range<usize> {
        self.accesses.start as usize..self.accesses.end as usize
    }
}

fn in_slot(op: Op, results: &[Word], sources: &[Word], slot: u32, loc: Loc) -> Inst {
    let mut inst = Inst::simple(op, results, sources, loc);
    inst.mods.offset = slot as i32;
    inst
}

fn wish(inst: &Inst, word: usize) -> Wish {
    match inst.opcode() {
        Some(Opcode::v_fma_f32) if word == 3 => Wish::Result,
        Some(op) if op.format().is_valu() && op.row().slots.get(word) == Some(&Slot::Mask) => Wish::Vcc,
        _ => Wish::None,
    }
}
