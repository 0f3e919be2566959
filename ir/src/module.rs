//! A linked program: its functions and variables.

use cranelift_entity::PrimaryMap;

use crate::source::Inlining;
use crate::{Func, Function, Global, Loc, SharedVar, Space};

/// Every name is unique across functions and variables. Linking resolves all imports, and renames
/// internal symbols that collide.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: PrimaryMap<Func, Function>,
    pub globals: PrimaryMap<Global, GlobalVariable>,
    pub shared: PrimaryMap<SharedVar, Variable>,
    /// If there is one, inlining records its calls here. It must then join the source map.
    pub inlining: Option<Inlining>,
}

impl Module {
    pub fn kernels(&self) -> impl Iterator<Item = (Func, &Function, &Kernel)> {
        self.functions.iter().filter_map(|(id, function)| Some((id, function, function.kernel.as_ref()?)))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    Internal,
    Export,
}

/// A named piece of memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    pub size: u32,
    pub align: u32,
    /// A load that starts inside the variable may run so many bytes past its end. They count as never
    /// written, and may belong to another variable.
    pub padding: u32,
    pub loc: Loc,
}

impl Variable {
    /// The bytes from the variable's address on that must be readable.
    pub fn padded_size(&self) -> u32 {
        self.size.saturating_add(self.padding)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlobalVariable {
    pub variable: Variable,
    /// [`Space::Global`] or [`Space::Const`].
    pub space: Space,
    pub linkage: Linkage,
    /// Pieces that fill the variable exactly, or `None` for undefined contents.
    pub initializer: Option<Vec<Datum>>,
    pub section: Option<String>,
    /// The name by which the host reaches the variable.
    pub host_name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Datum {
    Bytes(Vec<u8>),
    Zeros(u32),
    /// The 64-bit address of a symbol, plus an offset.
    Address(Symbol, i64),
}

impl Datum {
    pub fn size(&self) -> u32 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u32,
            Self::Zeros(count) => *count,
            Self::Address(..) => 8,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    Function(Func),
    Global(Global),
}

/// What makes a function an entry point.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernel {
    pub params: Vec<KernelParam>,
    pub required_size: Option<[u32; 3]>,
    pub vector_type_hint: Option<String>,
}

impl Kernel {
    /// The end of the last parameter in the argument buffer.
    pub fn argument_bytes(&self) -> u32 {
        self.params.last().map_or(0, |param| param.offset + param.size)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelParam {
    pub name: String,
    /// Where the parameter lies in the argument buffer.
    pub offset: u32,
    pub size: u32,
    pub align: u32,
    /// What the parameter points to, if it is a pointer.
    pub pointee: Option<Space>,
    pub pointee_align: Option<u32>,
}
