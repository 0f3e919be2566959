//! A function with its registers allocated, which still lacks its prologue and its addresses.

use cranelift_entity::{PrimaryMap, entity_impl};
use pisac_backend::Remark;
use pisac_ir::{Func, Loc, Symbol};

use crate::isa::{Inst, Reg};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "label");

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub code: Code,
    pub frame: Frame,
    /// How the launcher calls a kernel.
    pub entry: Entry,
    /// Whether a kernel needs shared or private addresses. If it does not, and makes no call, a small
    /// frame lies on the stack of the thread that launches it.
    pub needs_workspace: bool,
    /// The number of spill and reload instructions.
    pub spills: u32,
    pub remarks: Vec<Remark>,
}

/// Below `x29` lie the vectors, and from `sp` upwards the bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub vectors: u32,
    pub bytes: u64,
    /// Of `sp`, which is also aligned to 16.
    pub align: u32,
}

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
    Note(&'static str),
}

impl Item {
    pub fn inst(&self) -> Option<&Inst> {
        match self {
            Self::Inst(inst) | Self::Branch(inst, _) | Self::Reference(inst, _) => Some(inst),
            Self::Label(_) | Self::Return(_) | Self::Unwind(_) | Self::Note(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    Symbol(Symbol),
    /// Waits for the sub-groups that have not returned. Keeps only `x28`, `x29` and `sp`.
    Barrier,
    /// Lets the other sub-groups run. Keeps the same registers.
    Yield,
    /// Abandons the launch.
    StackOverflow,
    Launcher(Launcher),
    /// Tests the processor.
    Supported,
    /// What the launcher needs to know about a kernel.
    Descriptor(Func),
    Libc(Libc),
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
