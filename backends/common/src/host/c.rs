//! A kernel's parameters in C.

use super::{HostType, Scalar, TypedKernel};
use crate::names::{Language, Scope};

/// The includes, macros and types that [`CArguments`] relies on. It may appear many times in a program.
pub const C_WRAPPERS: &str = include_str!("wrappers.h");

/// Guards the declarations that belong to `symbol`. Several headers may make them alike, and the first
/// counts. If two differ, code that was written for one would be compiled against the other, so that
/// is an error. The headers of release 0.1 define the guard as nothing, and cannot be compared.
pub fn declare_once(symbol: &str, declarations: &str) -> String {
    // FNV-1a, which unlike Rust's hashers is the same on every host and in every release.
    let hash = declarations.bytes().fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    let guard = format!("PISA_HAS_{symbol}_");
    format!(
        "#ifndef {guard}\n#define {guard} {hash:#x}u\n{declarations}\
         #elif {guard} + 0 != 0 && {guard} + 0 != {hash:#x}u\n\
         #error \"another header declares {symbol} differently; compile one with --symbol-prefix\"\n#endif\n"
    )
}

impl Scalar {
    fn in_c(self) -> &'static str {
        match self {
            Self::I8 => "int8_t",
            Self::U8 => "uint8_t",
            Self::I16 => "int16_t",
            Self::U16 => "uint16_t",
            Self::I32 => "int32_t",
            Self::U32 => "uint32_t",
            Self::I64 => "int64_t",
            Self::U64 => "uint64_t",
            Self::Bf16 => "pisa_bf16",
            Self::F16 => "pisa_f16",
            Self::F32 => "float",
            Self::F64 => "double",
        }
    }
}

impl HostType {
    /// The C declaration of `name` with this type.
    pub fn declare_in_c(self, name: &str) -> String {
        match self {
            Self::Scalar(scalar) => format!("{} {name}", scalar.in_c()),
            Self::Array(scalar, count) => format!("{} {name}[{count}]", scalar.in_c()),
            Self::Pointer { to, writable } => {
                format!("{}{} *{name}", if writable { "" } else { "const " }, to.map_or("void", Scalar::in_c))
            }
            Self::Opaque(bytes) => format!("pisa_bytes{bytes} {name}"),
            Self::SharedSize => format!("pisa_shared_size {name}"),
        }
    }
}

/// The parameters of a kernel that has some, as the members of a struct and as those of a function.
pub struct CArguments<'a> {
    kernel: &'a TypedKernel<'a>,
    /// Each starts with `arg_`, which keeps it clear of keywords and of other headers' macros.
    names: Vec<String>,
}

impl<'a> CArguments<'a> {
    /// No parameter gets one of the names that are `in_use`.
    pub fn new(kernel: &'a TypedKernel<'a>, in_use: &[&str]) -> Self {
        let mut scope = Scope::new(Language::C);
        in_use.iter().for_each(|&name| scope.reserve(name));
        let names: Vec<_> = kernel.kernel.params.iter().map(|param| format!("arg_{}", param.name)).collect();
        Self { kernel, names: scope.claim_all(&names) }
    }

    /// Defines the type `name` with the layout of the argument buffer, and asserts that layout.
    pub fn define_struct(&self, name: &str) -> String {
        let (mut wrappers, mut members, mut assertions) = (String::new(), String::new(), String::new());
        if self.kernel.types.iter().any(|ty| matches!(ty.element(), Some(Scalar::Bf16 | Scalar::F16))) {
            wrappers += include_str!("halves.h");
        }
        for ((gap, param, ty), member) in self.kernel.params().zip(&self.names) {
            if let HostType::Opaque(size @ (3 | 5..=7 | 9..)) = ty {
                wrappers += &format!(
                    "#ifndef PISA_BYTES_{size}\n#define PISA_BYTES_{size}\nPISA_BYTES({size})\n#endif\n"
                );
            }
            if gap > 0 {
                members += &format!("    unsigned char pisa_gap{}[{gap}];\n", param.offset);
            }
            members += &format!("    {};\n", ty.declare_in_c(member));
            assertions += &format!("PISA_ASSERT(offsetof({name}, {member}) == {});\n", param.offset);
        }
        let align = self.kernel.align();
        let size = self.kernel.kernel.argument_bytes().next_multiple_of(align);
        format!(
            "{wrappers}typedef struct __attribute__((__packed__, __aligned__({align}))) {name} {{\n\
             {members}}} {name};\n{assertions}PISA_ASSERT(sizeof({name}) == {size});\n"
        )
    }

    /// The declarations of the parameters of a function.
    pub fn parameters(&self) -> impl Iterator<Item = String> {
        self.kernel.types.iter().zip(&self.names).map(|(ty, name)| match ty {
            HostType::Array(..) => format!("const {}", ty.declare_in_c(name)),
            _ => ty.declare_in_c(name),
        })
    }

    /// The statements that copy those parameters to the struct `variable`.
    pub fn fill(&self, variable: &str) -> String {
        let copy = |((_, param, ty), name): ((_, &pisac_ir::KernelParam, _), _)| match ty {
            HostType::Array(..) => {
                format!("    __builtin_memcpy({variable}.{name}, {name}, {});\n", param.size)
            }
            _ => format!("    {variable}.{name} = {name};\n"),
        };
        self.kernel.params().zip(&self.names).map(copy).collect()
    }
}
