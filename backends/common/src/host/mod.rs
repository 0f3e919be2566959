//! The types by which a host program passes a kernel its parameters.
//!
//! A PISA parameter is only bytes. If a launcher took them as `uint32_t`, C would turn `2.5f` into `2`
//! without a word. So a parameter has the type that a [`Signature`] gives it, or else an opaque one
//! that only an explicit constructor can make.

mod c;
mod rust;
mod signature;

pub use c::{C_WRAPPERS, CArguments, declare_once};
use pisac_ir::{Diagnostic, Function, Kernel, KernelParam, Loc, Module, Space, keywords};
pub use rust::{RustArguments, rust_module};
pub use signature::Signature;

keywords! {
    pub enum Scalar {
        I8 = "i8",
        U8 = "u8",
        I16 = "i16",
        U16 = "u16",
        I32 = "i32",
        U32 = "u32",
        I64 = "i64",
        U64 = "u64",
        Bf16 = "bf16",
        F16 = "f16",
        F32 = "f32",
        F64 = "f64",
    }
}

impl Scalar {
    pub fn bytes(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::Bf16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostType {
    Scalar(Scalar),
    Array(Scalar, u32),
    Pointer {
        to: Option<Scalar>,
        writable: bool,
    },
    /// So many bytes of unknown meaning.
    Opaque(u32),
    /// The number of bytes of shared memory that a parameter asks for.
    SharedSize,
}

impl HostType {
    pub fn bytes(self) -> u64 {
        match self {
            Self::Scalar(scalar) => scalar.bytes().into(),
            Self::Array(scalar, count) => u64::from(scalar.bytes()) * u64::from(count),
            Self::Pointer { .. } => 8,
            Self::Opaque(bytes) => bytes.into(),
            Self::SharedSize => 4,
        }
    }

    /// The type of its numbers, or of those that it points to.
    pub fn element(self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) | Self::Array(scalar, _) => Some(scalar),
            Self::Pointer { to, .. } => to,
            Self::Opaque(_) | Self::SharedSize => None,
        }
    }

    /// All that the declaration of `param` says.
    fn declared(param: &KernelParam) -> Self {
        match (param.pointee, param.size) {
            (Some(Space::Shared), 4) => Self::SharedSize,
            (Some(_), 8) => Self::Pointer { to: None, writable: false },
            (_, bytes) => Self::Opaque(bytes),
        }
    }
}

/// A kernel, with a type for each of its parameters.
#[derive(Clone, Debug)]
pub struct TypedKernel<'a> {
    pub function: &'a Function,
    pub kernel: &'a Kernel,
    pub types: Vec<HostType>,
}

impl TypedKernel<'_> {
    /// Each parameter, with the number of unused bytes before it.
    pub fn params(&self) -> impl Iterator<Item = (u32, &KernelParam, HostType)> {
        let ends = std::iter::once(0).chain(self.kernel.params.iter().map(|param| param.offset + param.size));
        let typed = self.kernel.params.iter().zip(&self.types);
        ends.zip(typed).map(|(end, (param, &ty))| (param.offset - end, param, ty))
    }

    pub fn align(&self) -> u32 {
        self.kernel.params.iter().map(|param| param.align).fold(1, u32::max)
    }
}

/// The kernels of `module` in order, checked against the signatures.
pub fn typed_kernels<'a>(
    module: &'a Module,
    signatures: &[Signature],
) -> Result<Vec<TypedKernel<'a>>, Diagnostic> {
    let mut unused = std::collections::BTreeMap::new();
    for signature in signatures {
        if unused.insert(signature.kernel.as_str(), signature).is_some() {
            return Err(Diagnostic::error(Loc::NONE, format!("`{}` has two signatures", signature.kernel)));
        }
    }
    let mut kernels = Vec::new();
    for (_, function, kernel) in module.kernels() {
        let mut types: Vec<_> = kernel.params.iter().map(HostType::declared).collect();
        if let Some(signature) = unused.remove(function.name.as_str()) {
            let misfit = |fault| {
                Diagnostic::error(function.loc, format!("the signature of `{}` {fault}", function.name))
            };
            if signature.types.len() != types.len() {
                let (given, wanted) = (signature.types.len(), types.len());
                return Err(misfit(format!("has {given} parameters, and the kernel has {wanted}")));
            }
            for ((param, ty), given) in kernel.params.iter().zip(&mut types).zip(&signature.types) {
                *ty = given.unwrap_or(*ty);
                if ty.bytes() != param.size.into() {
                    let (given, name, size) = (ty.bytes(), &param.name, param.size);
                    return Err(misfit(format!("gives {given} bytes to `{name}`, which has {size}")));
                }
            }
        }
        kernels.push(TypedKernel { function, kernel, types });
    }
    match unused.keys().next() {
        Some(name) => {
            Err(Diagnostic::error(Loc::NONE, format!("a signature names `{name}`, which is no kernel")))
        }
        None => Ok(kernels),
    }
}
