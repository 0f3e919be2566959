//! Lists of real instructions, for compiled functions and for the run time.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use pisac_ir::{Func, Loc, Symbol};

use crate::cpu::Cpu;
use crate::isa::{Inst, Reg};
use crate::note::Note;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "label");

/// The saved `x29` and `x30`.
pub const RECORD_BYTES: i32 = 16;

/// Below `x29` lie the vectors, and from `sp` upwards the bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub vectors: u32,
    pub bytes: u64,
    /// Of `sp`, which is also aligned to 16.
    pub align: u32,
}

/// An amount of stack that depends on the vector length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Depth {
    pub bytes: u64,
    pub vectors: u64,
}

impl Depth {
    pub fn of(frame: Frame) -> Self {
        let padding = u64::from(frame.align.saturating_sub(16));
        let bytes = RECORD_BYTES as u64 + frame.bytes.next_multiple_of(16) + padding;
        Self { bytes, vectors: frame.vectors.into() }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { bytes: self.bytes + other.bytes, vectors: self.vectors + other.vectors }
    }

    pub fn max(self, other: Self) -> Self {
        Self { bytes: self.bytes.max(other.bytes), vectors: self.vectors.max(other.vectors) }
    }

    pub fn at_vector_bits(self, bits: u64) -> u64 {
        self.bytes + self.vectors * bits / 8
    }
}

/// How the launcher calls a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Entry {
    /// One call runs a row of work-groups, from the x of `GROUP_ID` up to `GROUP_END`.
    #[default]
    Rows,
    /// One call runs a sub-group, on a stack of its own. `w0` is the linear id of its first work-item.
    SubGroup,
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub items: Vec<Item>,
    /// Each label, with the name that it had in the source.
    pub labels: PrimaryMap<Label, Option<Box<str>>>,
}

impl Code {
    /// The word at which each label lies, if each item takes so many `words`.
    pub fn label_positions(&self, words: impl Fn(&Item) -> i64) -> SecondaryMap<Label, Option<i64>> {
        let mut positions = SecondaryMap::with_capacity(self.labels.len());
        let mut position = 0;
        for item in &self.items {
            if let Item::Label(label) = item {
                positions[*label] = Some(position);
            }
            position += words(item);
        }
        positions
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Inst(Inst),
    /// `b`, `b.cond`, `cbz`, `cbnz`, `tbz` or `tbnz`, to a label at any distance.
    Branch(Inst, Label),
    /// `bl`, `b`, `adrp`, or the `add` that follows `adrp`. The immediate is added to the address.
    Reference(Inst, Target),
    Label(Label),
    /// Becomes the epilogue.
    Return(Loc),
    /// Says what the instruction before it did to the frame.
    Unwind(Unwind),
    /// A comment for the reader of the assembly.
    Note(Note),
}

impl Item {
    pub fn inst(&self) -> Option<&Inst> {
        match self {
            Self::Inst(inst) | Self::Branch(inst, _) | Self::Reference(inst, _) => Some(inst),
            Self::Label(_) | Self::Return(_) | Self::Unwind(_) | Self::Note(_) => None,
        }
    }
}

/// As a line of a dump.
impl Display for Item {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Inst(inst) => write!(f, "    {inst}"),
            Self::Branch(inst, label) => write!(f, "    {}", inst.to(&label.to_string())),
            Self::Reference(inst, target) => write!(f, "    {}", inst.to(&target.to_string())),
            Self::Label(label) => write!(f, "{label}:"),
            Self::Return(_) => write!(f, "    return"),
            Self::Unwind(rule) => write!(f, "    // {rule:?}"),
            Self::Note(text) => write!(f, "    // {text}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    /// What the program takes for the address of a variable or a function.
    Symbol(Symbol),
    /// One version of a function.
    Body(Func, Cpu),
    /// Waits for the sub-groups that have not returned. Keeps only `x28`, `x29` and `sp`.
    Barrier,
    /// Lets the other sub-groups run. Keeps the same registers.
    Yield,
    /// Abandons the launch.
    StackOverflow(Cpu),
    Launcher(Launcher, Cpu),
    /// Tests the processor.
    Supported,
    /// Finds the version to run.
    Choose,
    /// What the launcher needs to know about a kernel.
    Descriptor(Func, Cpu),
    /// The constants that one version of a function loads.
    Literals(Func, Cpu),
    Libc(Libc),
}

impl Display for Target {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Symbol(Symbol::Function(id)) | Self::Body(id, _) => write!(f, "{id}"),
            Self::Symbol(Symbol::Global(id)) => write!(f, "{id}"),
            _ => write!(f, "{self:?}"),
        }
    }
}

/// An object has a launcher for each way in which its kernels run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Launcher {
    /// [`Entry::Rows`], on the caller's stack.
    InPlace,
    /// [`Entry::Rows`], in a workspace.
    Rows,
    SubGroups,
}

pisac_ir::keywords! {
    pub enum Libc {
        GetAuxVal = "getauxval",
        Mmap = "mmap",
        Munmap = "munmap",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwind {
    /// The caller's stack pointer is this register plus this offset.
    Frame(Reg, i32),
    /// The register is saved at this offset from the caller's stack pointer.
    Saved(Reg, i32),
    Restored(Reg),
    /// The return address is now signed if it was not, and the other way round.
    ToggleSigned,
    /// Goes before an epilogue that more code follows, with [`Unwind::Recall`] after its `ret`.
    Remember,
    Recall,
}
