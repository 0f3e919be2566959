//! The code that every object carries to launch its kernels, and the types that it shares with the host.
//!
//! It is written with the same instructions as compiled code, so that it appears in the listing and
//! needs no assembler.

pub mod abi;
mod descriptor;
mod features;
mod frame;
mod launcher;
mod scheduler;
mod streaming;
mod workspace;

use pisac_ir::{Func, Symbol};

pub use self::descriptor::{Descriptor, descriptors};
use crate::code::{Code, Launcher, RECORD_BYTES, Target};
use crate::cpu::Cpu;
use crate::isa::Size::D;
use crate::isa::{Cond, Opcode, Reg};
use crate::versions::{ENTRY_BYTES, Versions};

pisac_ir::keywords! {
    /// The functions that an object exports for each kernel, by the ends of their names.
    pub enum Export {
        Launch = "launch",
        LaunchSlice = "launch_slice",
        WorkspaceSize = "workspace_size",
        Supported = "supported",
    }
}

/// The code of a target that is part of the run time, and a processor that it is for.
pub fn service(target: Target, versions: &Versions) -> Option<(Code, Cpu)> {
    Some(match target {
        Target::Launcher(kind, cpu) => (launcher::launcher(kind, cpu.processor().features), cpu),
        Target::StackOverflow(cpu) => (launcher::abandon(cpu.processor().features), cpu),
        Target::Barrier => (scheduler::barrier(), versions.best()),
        Target::Yield => (scheduler::yield_to_next(), versions.best()),
        Target::Supported => (features::supported(versions), versions.best()),
        Target::Choose => (features::choose(versions), versions.best()),
        Target::Symbol(_)
        | Target::Body(..)
        | Target::Descriptor(..)
        | Target::Literals(..)
        | Target::Libc(_) => return None,
    })
}

/// Passes the host's arguments on to the launcher, with those that it adds.
/// `launchers` has the kernel's for each version.
pub fn export(export: Export, kernel: Func, launchers: &[(Launcher, Cpu)]) -> Code {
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
    if launchers.len() > 1 {
        code.push_record(RECORD_BYTES);
        code.transfer(Opcode::Bl, Target::Choose);
        code.pop_record(RECORD_BYTES);
    }
    for (index, &(kind, cpu)) in launchers.iter().enumerate() {
        // If the processor can run no version, the last one's launcher says so.
        let next = (index + 1 < launchers.len()).then(|| code.label("other_version"));
        if let Some(next) = next {
            code.imm(Opcode::CmpImm, D, &[features::CHOICE], index as i64);
            code.jump_if(Cond::Ne, next);
        }
        code.address(DESCRIPTOR, Target::Descriptor(kernel, cpu));
        code.address(BODY, Target::Body(kernel, cpu));
        code.transfer(Opcode::B, Target::Launcher(kind, cpu));
        if let Some(next) = next {
            code.bind(next);
        }
    }
    code
}

/// What lies at the address of a function that has several versions: a jump to each. A variable may hold
/// that address for all of them, and each version's indirect calls add the offset of its own entry.
pub fn entry_table(function: Func, versions: &Versions) -> Code {
    let mut code = Code::default();
    for cpu in versions.iter() {
        code.landing_pad();
        code.transfer(Opcode::B, Target::Body(function, cpu));
    }
    debug_assert_eq!(4 * code.items.len(), ENTRY_BYTES as usize * versions.iter().len());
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
