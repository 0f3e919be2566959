//! How functions call each other, and the SGPRs that are never allocated.
//!
//! Arguments and results lie in `v0` and up, one word each, and the rest at the start of the callee's
//! frame. If any function of the program reads a local id, the three packed ids are the first
//! argument of all. A call may overwrite every free SGPR and the active lanes of every VGPR. It keeps
//! the inactive lanes, EXEC and MODE.

use pisac_ir::Type;

use crate::abi::Inputs;
use crate::cpu::WaveSize;
use crate::isa::Operand;

/// How many words of arguments, and of results, are passed in registers.
pub const REGISTER_WORDS: usize = 24;
pub const RETURN_ADDRESS: Operand = Operand::Sgpr(0);
pub const STACK_ALIGNMENT: u32 = 16;
pub const LOCAL_ID_BITS: u32 = 10;
/// MODE at every call and return: nearest-even in the low four bits, and denormals kept in the next four.
pub const DEFAULT_MODE: u32 = 0xf0;

/// The SGPRs with a fixed use. [`Operand::branch_target`] is one more pair.
pub struct Sgprs {
    /// Those below this number are allocated.
    pub free: u8,
    /// A kernel sets these two for all that it calls.
    pub hidden_arguments: Operand,
    pub group_ids: [Operand; 3],
    /// The start of the running function's frame. The stack grows upwards.
    pub stack_pointer: Operand,
    /// Holds EXEC while a few instructions run on other lanes.
    pub saved_exec: Operand,
    /// The number of the running kernel, where the addresses of shared variables depend on it.
    pub kernel: Operand,
}

/// No processor allocates more.
pub const MOST_FREE_SGPRS: u8 = 96;

pub const fn sgprs(wave: WaveSize) -> Sgprs {
    use Operand::Sgpr;
    match wave {
        WaveSize::Wave32 => Sgprs {
            free: MOST_FREE_SGPRS,
            hidden_arguments: Sgpr(96),
            group_ids: [Sgpr(98), Sgpr(99), Sgpr(100)],
            stack_pointer: Sgpr(101),
            saved_exec: Sgpr(102),
            kernel: Sgpr(103),
        },
        // These processors have only 102, and run fewer waves if a kernel goes beyond 94.
        WaveSize::Wave64 => Sgprs {
            free: 80,
            saved_exec: Sgpr(80),
            hidden_arguments: Sgpr(84),
            group_ids: [Sgpr(86), Sgpr(87), Sgpr(88)],
            stack_pointer: Sgpr(89),
            kernel: Sgpr(90),
        },
    }
}

/// The SGPRs with which the halves of a wave64 [take turns](super::turns).
pub mod turn {
    use crate::isa::Operand;

    /// One of the three states below.
    pub const OTHER_STATE: Operand = Operand::Sgpr(91);
    pub const OTHER_STACK_POINTER: Operand = Operand::Sgpr(92);
    /// The lanes of the half that is running, active or not.
    pub const OWN_LANES: Operand = Operand::Sgpr(94);
    pub const OTHER_ADDRESS: Operand = Operand::Sgpr(96);
    pub const OTHER_EXEC: Operand = Operand::Sgpr(98);

    /// The other half has ended, or never had a work-item.
    pub const GONE: Operand = Operand::Const(0);
    pub const READY: Operand = Operand::Const(1);
    pub const AT_BARRIER: Operand = Operand::Const(3);
}

pub fn words_of(ty: Type) -> usize {
    if ty == Type::I64 { 2 } else { 1 }
}

pub fn passes_local_ids(callee_inputs: Inputs) -> bool {
    callee_inputs.local_ids.contains(&true)
}

pub fn union(a: Inputs, b: Inputs) -> Inputs {
    let either = |a: [bool; 3], b: [bool; 3]| [0, 1, 2].map(|axis| a[axis] | b[axis]);
    Inputs {
        hidden_arguments: a.hidden_arguments | b.hidden_arguments,
        group_ids: either(a.group_ids, b.group_ids),
        local_ids: either(a.local_ids, b.local_ids),
    }
}
