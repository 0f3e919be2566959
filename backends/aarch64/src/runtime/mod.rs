//! The code that every object carries to launch its kernels, and the types that it shares with the host.
//!
//! It is written with the same instructions as compiled code, so that it appears in the listing and
//! needs no assembler.

pub mod abi;
mod descriptor;
mod features;
mod launcher;
mod scheduler;
mod workspace;

use pisac_ir::{Func, Symbol};

pub use self::descriptor::{Descriptor, descriptors};
use crate::code::{Code, Launcher, Target};
use crate::cpu::Features;
use crate::isa::Size::D;
use crate::isa::{Opcode, Reg};

pisac_ir::keywords! {
    /// The functions that an object exports for each kernel, by the ends of their names.
    pub enum Export {
        Launch = "launch",
        LaunchSlice = "launch_slice",
        WorkspaceSize = "workspace_size",
        Supported = "supported",
    }
}

/// The code of a target that is part of the run time.
pub fn service(target: Target, needed: Features) -> Option<Code> {
    Some(match target {
        Target::Launcher(kind) => launcher::launcher(kind, needed),
        Target::Barrier => scheduler::barrier(),
        Target::Yield => scheduler::yield_to_next(),
        Target::StackOverflow => launcher::abandon(),
        Target::Supported => features::supported(needed),
        Target::Symbol(_) | Target::Descriptor(_) | Target::Libc(_) => return None,
    })
}

/// Passes the host's arguments on to the launcher, with those that it adds.
pub fn export(export: Export, kernel: Func, kind: Launcher) -> Code {
    use launcher::argument::*;
    let mut code = Code::default();
    code.landing_pad();
    match export {
        Export::Launch => {
            code.constant(FIRST_GROUP, 0);
            code.constant(GROUP_COUNT, u64::MAX);
            code.constant(SIZE_RESULT, 0);
        }
        Export::LaunchSlice => code.constant(SIZE_RESULT, 0),
        Export::WorkspaceSize => {
            code.op(Opcode::Mov, D, &[SIZE_RESULT, Reg::x(2)]);
            code.constant(GROUP_COUNT, 0);
        }
        Export::Supported => {
            code.transfer(Opcode::B, Target::Supported);
            return code;
        }
    }
    code.address(DESCRIPTOR, Target::Descriptor(kernel));
    code.address(BODY, Target::Symbol(Symbol::Function(kernel)));
    code.transfer(Opcode::B, Target::Launcher(kind));
    code
}

/// Returns the address of a variable. The host gets no data symbol, because a program that is not
/// position-independent would copy the variable out of a shared library, away from the kernels.
pub fn accessor(variable: Symbol) -> Code {
    let mut code = Code::default();
    code.landing_pad();
    code.address(Reg::x(0), Target::Symbol(variable));
    code.ret();
    code
}
