//! What a row of the instruction table holds.

use super::immediate::Immediate;
use super::{Class, Feature, Reg, Size};

#[derive(Debug)]
pub struct Row {
    /// May hold the placeholders of [`Format::syntax`].
    pub mnemonic: &'static str,
    pub format: &'static Format,
    pub(super) words: Words,
    pub feature: Feature,
    pub work: Work,
    pub traits: Traits,
}

/// The kind of work that an instruction is. A processor gives each kind its latency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Alu,
    Multiply,
    Divide,
    Control,
    Load,
    Store,
    /// Between an `x` register and a vector.
    Transfer,
    VectorAlu,
    VectorMultiply,
    FloatAdd,
    FloatMultiply,
    FloatFused,
    FloatDivide,
    Convert,
    Reduce,
    /// From vectors to a predicate.
    Compare,
    /// On predicates, or on the vector length.
    Mask,
    VectorLoad,
    /// A gather, or a load of structures.
    GatherLoad,
}

#[derive(Debug)]
pub struct Format {
    /// The operands as the assembler reads them, with placeholders:
    ///
    /// | | |
    /// |---|---|
    /// | `$0` to `$6` | a register |
    /// | `I`, `J` | the first and second immediate |
    /// | `T`, `U` | the lane suffix of the size and of the source size |
    /// | `N` | how many lanes of the size fill 128 bits |
    /// | `H`, `Q` | the lane suffix of half and of a quarter of the size |
    /// | `M`, `B` | the source size in a mnemonic: `b h w d`, or only `b h` |
    /// | `L` | `, lsl #` and the logarithm of the source size, unless that is 0 |
    /// | `K` | that logarithm alone |
    pub(super) syntax: &'static str,
    pub regs: &'static [Field],
    pub(super) immediates: &'static [Immediate],
}

/// A register operand.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub role: Role,
    pub(super) view: View,
    pub(super) place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Def,
    Use,
    /// A use that shares its register with operand 0, which overwrites it.
    Tied,
    /// A use of one of the predicates `p0` to `p7`.
    Governing,
}

/// Where the number of a register goes in the word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    At(u8),
    /// In several fields, for an alias such as `mov`.
    Repeated(&'static [u8]),
    /// In the field of operand 0.
    Shared,
    /// One of several consecutive registers, of which the first is encoded. The allocator has no
    /// tuples, so it is told to use `fixed`.
    Tuple {
        at: u8,
        position: u8,
        fixed: Reg,
    },
}

/// Which part of a register an operand names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    /// `w` or `x`; number 31 is the zero register.
    Int(Width),
    /// `w` or `x`; number 31 is the stack pointer.
    IntOrSp(Width),
    /// `b`, `h`, `s` or `d`.
    Float(Width),
    /// The low 128 bits of a vector.
    Quad,
    /// The same, as lanes of Advanced SIMD. Writing them clears the rest.
    V,
    Z,
    P,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    OfSize,
    OfSource,
    Fixed(Size),
}

impl Field {
    pub fn class(&self) -> Class {
        match self.view {
            View::Int(_) | View::IntOrSp(_) => Class::X,
            View::Float(_) | View::Quad | View::V | View::Z => Class::Z,
            View::P => Class::P,
        }
    }

    /// The register that a member of a tuple is allocated to.
    pub fn fixed(&self) -> Option<Reg> {
        match self.place {
            Place::Tuple { fixed, .. } => Some(fixed),
            _ => None,
        }
    }

    /// The bits that name `reg` here, if the operand can be that register. `first` is operand 0,
    /// and `previous` the operand before this one.
    pub(super) fn encode(&self, reg: Reg, first: Reg, previous: Reg) -> Option<u32> {
        let in_range = match self.view {
            View::IntOrSp(_) => reg.index() < 31 || reg == Reg::SP,
            View::P if self.role == Role::Governing => reg.index() < 8,
            View::P => reg.index() < 16,
            _ => reg.index() < 32,
        };
        if !in_range || reg.is_virtual() || reg.class() != self.class() {
            return None;
        }
        let number = reg.index() & 31;
        match self.place {
            Place::At(at) | Place::Tuple { at, position: 0, .. } => Some(number << at),
            Place::Repeated(places) => Some(places.iter().map(|at| number << at).sum()),
            Place::Shared => (reg == first).then_some(0),
            Place::Tuple { .. } => (reg.index() == previous.index() + 1).then_some(0),
        }
    }
}

/// What an instruction does besides writing its registers, and where it may not stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits(pub(super) u8);

impl Traits {
    pub const SETS_FLAGS: Self = Self(1);
    pub const READS_FLAGS: Self = Self(1 << 1);
    pub const LOADS: Self = Self(1 << 2);
    pub const STORES: Self = Self(1 << 3);
    /// Nothing may move across it: a branch, a fence or an access to a system register.
    pub const PINNED: Self = Self(1 << 4);
    /// The result depends on the rounding mode in `FPCR`.
    pub const ROUNDS: Self = Self(1 << 5);
    /// It is illegal in streaming mode.
    pub const NOT_STREAMING: Self = Self(1 << 6);
    /// It overwrites a vector operand, but may not follow a `movprfx`.
    pub const NO_PREFIX: Self = Self(1 << 7);
}

/// The opcode for each size and source size, where the instruction has that pair.
#[derive(Debug)]
pub(super) struct Words([[Option<u32>; 4]; 4]);

impl Words {
    pub(super) fn get(&self, size: Size, source: Size) -> Option<u32> {
        self.0[size as usize][source as usize]
    }
}

/// An opcode for each listed size and source size.
pub(super) const fn pairs(list: &[(Size, Size, u32)]) -> Words {
    let mut words = Words([[None; 4]; 4]);
    let mut index = 0;
    while index < list.len() {
        let (size, source, word) = list[index];
        words.0[size as usize][source as usize] = Some(word);
        index += 1;
    }
    words
}

/// The sizes from `smallest` to `largest`, in a two-bit field.
pub(super) const fn sizes(smallest: Size, largest: Size, at: u8, word: u32) -> Words {
    let mut words = pairs(&[]);
    let mut size = smallest as usize;
    while size <= largest as usize {
        words.0[size][size] = Some(word | (size as u32) << at);
        size += 1;
    }
    words
}

pub(super) const fn bhsd(word: u32) -> Words {
    sizes(Size::B, Size::D, 22, word)
}

pub(super) const fn hsd(word: u32) -> Words {
    sizes(Size::H, Size::D, 22, word)
}

pub(super) const fn sd(word: u32) -> Words {
    sizes(Size::S, Size::D, 22, word)
}

/// Advanced SIMD on floats of 32 or 64 bits.
pub(super) const fn simd_float(word: u32) -> Words {
    wx_with(1 << 22, word)
}

/// A scalar access of any size.
pub(super) const fn access(word: u32) -> Words {
    sizes(Size::B, Size::D, 30, word)
}

/// One opcode for the sizes from `smallest` to `largest`: an immediate encodes the size, or it makes
/// no difference.
pub(super) const fn same(smallest: Size, largest: Size, word: u32) -> Words {
    let mut words = pairs(&[]);
    let mut size = smallest as usize;
    while size <= largest as usize {
        words.0[size][size] = Some(word);
        size += 1;
    }
    words
}

pub(super) const fn any(word: u32) -> Words {
    same(Size::B, Size::D, word)
}

pub(super) const fn only(size: Size, word: u32) -> Words {
    same(size, size, word)
}

/// On `w` registers, or with `x_bits` on `x` registers.
pub(super) const fn wx_with(x_bits: u32, word: u32) -> Words {
    pairs(&[(Size::S, Size::S, word), (Size::D, Size::D, word | x_bits)])
}

pub(super) const fn wx(word: u32) -> Words {
    wx_with(1 << 31, word)
}

/// A scalar bit-field operation, whose `N` bit repeats the width.
pub(super) const fn bitfield(word: u32) -> Words {
    wx_with(1 << 31 | 1 << 22, word)
}

/// The families of vector accesses, whose lanes may be wider than their elements in memory.
#[derive(Clone, Copy)]
pub(super) enum Family {
    /// A contiguous access, with the place of the lane size.
    Lanes(u8),
    SignedLanes(u8),
    /// A gather or scatter, with the smallest lane and element and the bits that differ for 32-bit lanes.
    Scattered(Size, Size, u32),
}

impl Family {
    const fn bits(self, size: u32, source: u32) -> Option<u32> {
        let (exists, bits) = match self {
            Self::Lanes(at) => (source <= size, source << 23 | size << at),
            Self::SignedLanes(at) => (source < size, (3 - source) << 23 | (3 - size) << at),
            Self::Scattered(lane, element, narrow) => (
                size >= lane as u32 && source >= element as u32 && source <= size,
                source << 23 ^ if size == Size::S as u32 { narrow } else { 0 },
            ),
        };
        if exists { Some(bits) } else { None }
    }
}

pub(super) const fn family(family: Family, word: u32) -> Words {
    let mut words = pairs(&[]);
    let mut pair = 0;
    while pair < 16 {
        if let Some(bits) = family.bits(pair / 4, pair % 4) {
            words.0[pair as usize / 4][pair as usize % 4] = Some(word ^ bits);
        }
        pair += 1;
    }
    words
}
