//! What the source says about a function and its IR does not, for tools that speak of the source.

use pisac_ir::{Block, Format, Loc, Sign, Space, Value};
use rustc_hash::FxHashMap;

use crate::Shape;

/// They hold for the function as the front end made it. No pass keeps them true.
#[derive(Clone, Debug, Default)]
pub struct Annotations {
    /// Each register starts as an undefined value of its own, and `lifetime.start` gives it another.
    pub unwritten: FxHashMap<Value, UnwrittenRegister>,
    /// Each instruction of the source, with the block in which it starts.
    pub statements: Vec<(Loc, Block)>,
    pub watches: Vec<Watch>,
}

#[derive(Clone, Debug)]
pub struct UnwrittenRegister {
    pub name: String,
    pub shape: Shape,
    /// The declaration, or the `lifetime.start`.
    pub loc: Loc,
}

/// Where the operands and results of an instruction of the source can all be read.
#[derive(Clone, Debug)]
pub struct Watch {
    pub loc: Loc,
    pub mnemonic: String,
    pub block: Block,
    /// The number of the block's instructions that have run by then.
    pub position: usize,
    pub operands: Vec<WatchedOperand>,
}

#[derive(Clone, Debug)]
pub struct WatchedOperand {
    /// As in the source.
    pub text: String,
    pub is_result: bool,
    pub reading: Reading,
    pub elements: Vec<Value>,
}

/// What an instruction takes the bits of an operand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// The sign is absent where the type gives only a width.
    Integer(Option<Sign>),
    Float(Format),
    /// The instruction only moves them, but another uses the register in this format.
    LikelyFloat(Format),
    Address(Space),
}
