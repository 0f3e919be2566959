//! Machine instructions as a [`machine::Function`] holds them, from selection until they are emitted.
//!
//! Every register here is one 32-bit word. An operand of several registers is a run of words that
//! are *joined*; only the last step of allocation puts them side by side.

use std::ops::{Deref, Range};

use pisac_backend::float_mode::Need;
use pisac_backend::machine::{self, Class, Location};
pub use pisac_backend::machine::{Edge, Reg};
use pisac_ir::Loc;
use smallvec::SmallVec;

use super::convention::MOST_FREE_SGPRS;
use super::turns::Turn;
use crate::cpu::WaveSize;
use crate::isa::{Modifiers, Opcode, Operand};

pub type Graph = machine::Function<Inst>;
pub type BlockData = machine::BlockData<Inst>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum File {
    Scalar,
    Vector,
}

impl File {
    pub fn class(self) -> Class {
        match self {
            Self::Scalar => Class::Int,
            Self::Vector => Class::Float,
        }
    }

    pub fn of(class: Class) -> Self {
        if class == Self::Scalar.class() { Self::Scalar } else { Self::Vector }
    }

    pub fn new_word(self, graph: &mut Graph) -> Word {
        Word::Virtual(self, graph.new_reg(self.class()))
    }

    /// A register that [`Op::Assign`] may write many times.
    pub fn new_variable(self, graph: &mut Graph) -> Word {
        Word::Virtual(self, graph.new_variable(self.class()))
    }

    pub fn word(self, register: Location) -> Word {
        match (register, self) {
            (Location::Virtual(reg), _) => Word::Virtual(self, reg),
            (Location::Register(number), Self::Scalar) => Word::Fixed(Operand::Sgpr(number)),
            (Location::Register(number), Self::Vector) => Word::Fixed(Operand::Vgpr(number)),
            (Location::Slot(_), _) => unreachable!("an operand is a register"),
        }
    }

    pub fn move_op(self) -> Opcode {
        match self {
            Self::Scalar => Opcode::s_mov_b32,
            Self::Vector => Opcode::v_mov_b32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    Virtual(File, Reg),
    Fixed(Operand),
    /// An SGPR of the [convention](super::convention), which allocation is not concerned with.
    Reserved(Operand),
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
            Self::Fixed(_) | Self::Reserved(_) => None,
        }
    }

    /// The file of a register, virtual or not.
    pub fn file(self) -> Option<File> {
        match self {
            Self::Virtual(file, _) => Some(file),
            Self::Fixed(Operand::Sgpr(_)) | Self::Reserved(_) => Some(File::Scalar),
            Self::Fixed(Operand::Vgpr(_)) => Some(File::Vector),
            Self::Fixed(_) => None,
        }
    }

    /// The register, if it is one that allocation is concerned with.
    pub fn location(self) -> Option<Location> {
        match self {
            Self::Virtual(_, reg) => Some(Location::Virtual(reg)),
            Self::Fixed(Operand::Vgpr(number)) => Some(Location::Register(number)),
            Self::Fixed(register @ Operand::Sgpr(number))
                if number < MOST_FREE_SGPRS || matches!(register, Operand::VCC | Operand::VCC_HIGH) =>
            {
                Some(Location::Register(number))
            }
            Self::Fixed(_) | Self::Reserved(_) => None,
        }
    }

    pub fn is_virtual_in(self, file: File) -> bool {
        matches!(self, Self::Virtual(own, _) if own == file)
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

/// One bit for each lane: a word in a wave32, and two in a wave64.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mask([Word; 2]);

impl Mask {
    /// A wave32 takes only the first of the words.
    pub fn new(wave: WaveSize, [low, high]: [Word; 2]) -> Self {
        Self([low, if wave == WaveSize::Wave64 { high } else { Word::OFF }])
    }

    pub fn from_fn(wave: WaveSize, mut word: impl FnMut() -> Word) -> Self {
        Self([word(), if wave == WaveSize::Wave64 { word() } else { Word::OFF }])
    }

    /// The same bits for each sub-group.
    pub fn repeat(wave: WaveSize, word: Word) -> Self {
        Self::new(wave, [word; 2])
    }

    pub fn fixed(wave: WaveSize, register: Operand) -> Self {
        Self::new(wave, [register, register.part(1)].map(Word::Fixed))
    }

    pub fn is_all(self, word: Word) -> bool {
        self.iter().all(|&own| own == word)
    }

    pub fn words(self) -> [Word; 2] {
        self.0
    }
}

impl Deref for Mask {
    type Target = [Word];

    fn deref(&self) -> &[Word] {
        &self.0[..1 + usize::from(self.0[1] != Word::OFF)]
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
    /// `<- address, results`. Like `s_endpgm`, it is the exit of a block without edges.
    Return,
    /// The exit of a block with one edge.
    Jump,
    /// The exit of a block with two edges. The first is taken where the test holds.
    Branch(Test),
    /// `low row, high row <- value, members, identity`: the operation over each 16 lanes of a wave32.
    /// In a wave64, the results are a VGPR with that over the lane's sub-group, and a mask to work in.
    Reduce(Opcode),
    /// A place where the other half of the wave may run. It leaves this half's lanes of each VGPR alone.
    Turn(Turn),
    /// The same on the graph that the wave follows, where it overwrites every allocatable register.
    Switch(Turn),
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
    /// The bytes of a plain access, where a load might be moved past a store.
    pub bytes: Option<Box<pisac_ir::analysis::Location>>,
    pub loc: Loc,
}

impl Inst {
    /// An instruction without operands. Add its results first.
    pub fn new(op: Op, loc: Loc) -> Self {
        Self {
            op,
            words: SmallVec::new(),
            result_words: 0,
            joined: 0,
            early_clobber: false,
            mods: Modifiers::default(),
            mode: Need::default(),
            bytes: None,
            loc,
        }
    }

    /// An instruction whose operands are one word each.
    pub fn simple(op: Op, results: &[Word], sources: &[Word], loc: Loc) -> Self {
        let mut inst = Self::new(op, loc);
        for &word in results.iter().chain(sources) {
            inst.words.push(word);
        }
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
        for &word in words {
            self.words.push(word);
        }
    }

    pub fn remove_results(&mut self) {
        let count = std::mem::take(&mut self.result_words);
        self.words.drain(..usize::from(count));
        self.joined >>= count;
    }

    pub fn results(&self) -> &[Word] {
        &self.words[..self.result_words.into()]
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

    pub fn has_tuples(&self) -> bool {
        self.joined != 0
    }

    /// Where each operand lies among the words.
    pub fn operand_ranges(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        let starts = (0..self.words.len()).filter(|&index| !self.is_joined(index));
        starts.map(|start| start..start + 1 + (self.joined >> (start + 1)).trailing_ones() as usize)
    }

    pub fn opcode(&self) -> Option<Opcode> {
        match self.op {
            Op::Machine(op) => Some(op),
            _ => None,
        }
    }

    pub fn writes_scc(&self) -> bool {
        matches!(self.op, Op::Call | Op::Reduce(_) | Op::Turn(_) | Op::Switch(_))
            || self.opcode().is_some_and(|op| op.row().writes_scc)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Scc,
    /// No lane is active.
    Empty,
    /// `<- mask`: each lane follows its own bit, or the opposite. Nothing else reads a private mask.
    Lanes {
        negated: bool,
        is_private: bool,
    },
}
