//! Machine instructions before their registers are known.
//!
//! Every register here is one 32-bit word. An operand of several registers is a run of words that
//! are *joined*; only the last step of allocation puts them side by side.

use std::ops::Range;

use cranelift_entity::{EntityRef, entity_impl};
use pisac_backend::float_mode::Need;
use pisac_ir::Loc;
use smallvec::SmallVec;

use crate::code::LabelData;
use crate::isa::{Modifiers, Opcode, Operand};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum File {
    Scalar,
    Vector,
}

impl File {
    pub fn register(self, number: u8) -> Operand {
        match self {
            Self::Scalar => Operand::Sgpr(number),
            Self::Vector => Operand::Vgpr(number),
        }
    }

    pub fn move_op(self) -> Opcode {
        match self {
            Self::Scalar => Opcode::s_mov_b32,
            Self::Vector => Opcode::v_mov_b32,
        }
    }
}

/// A virtual register. Both files share one numbering.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u32);
entity_impl!(Reg, "r");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    Virtual(File, Reg),
    Fixed(Operand),
}

impl Word {
    pub const OFF: Self = Self::Fixed(Operand::Off);
    pub const NULL: Self = Self::Fixed(Operand::NULL);
    pub const EXEC: Self = Self::Fixed(Operand::EXEC);
    pub const ZERO: Self = Self::constant(0);
    pub const ONES: Self = Self::constant(u32::MAX);

    pub const fn constant(bits: u32) -> Self {
        Self::Fixed(Operand::Const(bits))
    }

    pub fn as_const(self) -> Option<u32> {
        match self {
            Self::Fixed(Operand::Const(bits)) => Some(bits),
            _ => None,
        }
    }

    pub fn reg(self) -> Option<Reg> {
        match self {
            Self::Virtual(_, reg) => Some(reg),
            Self::Fixed(_) => None,
        }
    }

    /// The file of a register, virtual or not.
    pub fn file(self) -> Option<File> {
        match self {
            Self::Virtual(file, _) => Some(file),
            Self::Fixed(Operand::Sgpr(_)) => Some(File::Scalar),
            Self::Fixed(Operand::Vgpr(_)) => Some(File::Vector),
            Self::Fixed(_) => None,
        }
    }

    pub fn is_vector(self) -> bool {
        self.file() == Some(File::Vector)
    }
}

impl Default for Word {
    fn default() -> Self {
        Self::OFF
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// One operand for each slot of the row, and then any registers that it reads implicitly.
    Machine(Opcode),
    /// `register <-`, with no code.
    Undefined,
    /// `variable <- register`, or the reverse. A variable is an SGPR with several definitions,
    /// which [`ssa`](super::ssa) removes.
    Assign,
    /// `results <- function or address, arguments`. It overwrites every allocatable register.
    Call,
    /// `<- address, results`
    Return,
    /// `low row, high row <- value, members, identity`: the operation over each 16 lanes.
    Reduce(Opcode),
    /// `register <-`: the word of an area that [`Modifiers::offset`] counts to.
    Load(Area),
    /// `<- register`, likewise.
    Store(Area),
}

/// A part of the frame whose place is known only after allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    /// The arguments and results of this function that registers do not hold.
    Parameters,
    /// Those of the function that it calls.
    Arguments,
    /// The spill slots of the register's file.
    Spills,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    /// The results, then the sources.
    pub words: SmallVec<[Word; 5]>,
    result_words: u8,
    /// Bit `n` is set when word `n` continues the operand of word `n - 1`.
    joined: u64,
    /// Whether the results must not share a register with a source.
    pub early_clobber: bool,
    pub mods: Modifiers,
    pub mode: Need,
    pub loc: Loc,
}

impl Inst {
    /// An instruction without operands. Add its results first.
    pub fn new(op: Op, loc: Loc) -> Self {
        let (mods, mode) = Default::default();
        Self { op, words: SmallVec::new(), result_words: 0, joined: 0, early_clobber: false, mods, mode, loc }
    }

    /// An instruction whose operands are one word each.
    pub fn simple(op: Op, results: &[Word], sources: &[Word], loc: Loc) -> Self {
        let mut inst = Self::new(op, loc);
        results.iter().chain(sources).for_each(|&word| inst.words.push(word));
        inst.result_words = results.len() as u8;
        inst
    }

    pub fn machine(op: Opcode, result: Word, sources: &[Word], loc: Loc) -> Self {
        Self::simple(Op::Machine(op), &[result], sources, loc)
    }

    pub fn push_result(&mut self, words: &[Word]) {
        self.push_source(words);
        self.result_words = self.words.len() as u8;
    }

    pub fn push_source(&mut self, words: &[Word]) {
        self.joined |= ((1 << words.len()) - 2) << self.words.len();
        words.iter().for_each(|&word| self.words.push(word));
    }

    pub fn remove_results(&mut self) {
        let count = std::mem::take(&mut self.result_words);
        self.words.drain(..usize::from(count));
        self.joined >>= count;
    }

    pub fn results(&self) -> &[Word] {
        &self.words[..self.result_words.into()]
    }

    /// The virtual registers among the results.
    pub fn defined(&self) -> impl Iterator<Item = Reg> + '_ {
        self.results().iter().filter_map(|word| word.reg())
    }

    pub fn sources(&self) -> &[Word] {
        &self.words[self.result_words.into()..]
    }

    pub fn sources_mut(&mut self) -> &mut [Word] {
        &mut self.words[self.result_words.into()..]
    }

    pub fn is_joined(&self, index: usize) -> bool {
        self.joined >> index & 1 != 0
    }

    /// Where each operand lies among the words.
    pub fn operands(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        let starts = (0..self.words.len()).filter(|&index| !self.is_joined(index));
        starts.map(|start| start..start + 1 + (self.joined >> (start + 1)).trailing_ones() as usize)
    }

    pub fn opcode(&self) -> Option<Opcode> {
        match self.op {
            Op::Machine(op) => Some(op),
            _ => None,
        }
    }

    /// The result and the source of a plain move within `file`.
    pub fn as_copy(&self, file: File) -> Option<(Word, Word)> {
        let is_copy = self.op == Op::Machine(file.move_op())
            && self.words[1].file() == Some(file)
            && self.mods.dpp.is_none();
        is_copy.then(|| (self.words[0], self.words[1]))
    }

    pub fn reads_scc(&self) -> bool {
        self.opcode().is_some_and(|op| op.row().reads_scc)
    }

    pub fn writes_scc(&self) -> bool {
        matches!(self.op, Op::Call | Op::Reduce(_)) || self.opcode().is_some_and(|op| op.row().writes_scc)
    }

    /// Whether the instruction must run even when no virtual register that it writes is read.
    pub fn has_effects(&self) -> bool {
        let by_kind = match self.op {
            Op::Machine(op) => {
                let row = op.row();
                row.stores || row.writes_exec || (row.results == 0 && !row.writes_scc)
            }
            Op::Call | Op::Return | Op::Store(_) => true,
            Op::Undefined | Op::Assign | Op::Reduce(_) | Op::Load(_) => false,
        };
        by_kind
            || self.mods.ordering.is_some()
            || self.results().iter().any(|&word| word.reg().is_none() && word != Word::NULL)
    }
}

/// What decides between the two edges of a block. The first is taken where it holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Test {
    /// The block has at most one edge.
    #[default]
    None,
    Scc,
    /// No lane is active.
    Empty,
    /// Each lane follows its own bit of the mask, or the opposite. Nothing else reads a private mask.
    Lanes {
        mask: Word,
        negated: bool,
        is_private: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub target: usize,
    pub args: Vec<Reg>,
}

impl Edge {
    pub fn to(target: usize) -> Self {
        Self { target, args: Vec::new() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// These belong to the file that is allocated next.
    pub params: Vec<Reg>,
    pub insts: Vec<Inst>,
    pub test: Test,
    pub edges: SmallVec<[Edge; 2]>,
    /// Where the branch came from.
    pub loc: Loc,
    pub label: LabelData,
}

/// A control-flow graph without critical edges. Only the back edge of a loop goes to an earlier block.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub blocks: Vec<Block>,
    pub reg_count: usize,
}

impl Graph {
    pub fn new_reg(&mut self) -> Reg {
        self.reg_count += 1;
        Reg::new(self.reg_count - 1)
    }

    pub fn new_word(&mut self, file: File) -> Word {
        Word::Virtual(file, self.new_reg())
    }

    pub fn inst_count(&self) -> usize {
        self.blocks.iter().map(|block| block.insts.len()).sum()
    }

    /// For each block, the blocks that lead to it, in order.
    pub fn predecessors(&self) -> Vec<SmallVec<[u32; 2]>> {
        let mut lists = vec![SmallVec::new(); self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            block.edges.iter().for_each(|edge| lists[edge.target].push(index as u32));
        }
        lists
    }
}
