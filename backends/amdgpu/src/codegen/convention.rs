//! How functions call each other, and the SGPRs that are never allocated.
//!
//! Arguments and results lie in `v0` and up, one word each, and the rest at the start of the callee's
//! frame. If any function of the program reads a local id, the three packed ids are the first
//! argument of all. A call may overwrite every free SGPR and the active lanes of every VGPR. It keeps
//! the inactive lanes, EXEC and MODE.

use pisac_ir::Type;

use crate::abi::Inputs;
use crate::isa::Operand;

/// How many words of arguments, and of results, are passed in registers.
pub const REGISTER_WORDS: usize = 24;
pub const RETURN_ADDRESS: Operand = Operand::Sgpr(0);
pub const STACK_ALIGNMENT: u32 = 16;
pub const LOCAL_ID_BITS: u32 = 10;
/// MODE at every call and return: nearest-even in the low four bits, and denormals kept in the next four.
pub const DEFAULT_MODE: u32 = 0xf0;

/// The SGPRs below this number are allocated.
pub const FREE_SGPRS: u8 = 96;
/// A kernel sets these two for all that it calls.
pub const HIDDEN_ARGUMENTS: Operand = Operand::Sgpr(96);
pub const GROUP_IDS: [Operand; 3] = [Operand::Sgpr(98), Operand::Sgpr(99), Operand::Sgpr(100)];
/// The start of the running function's frame. The stack grows upwards.
pub const STACK_POINTER: Operand = Operand::Sgpr(101);
/// Holds EXEC while a few instructions run on other lanes.
pub const SAVED_EXEC: Operand = Operand::Sgpr(102);
/// The number of the running kernel, where the addresses of shared variables depend on it.
pub const KERNEL: Operand = Operand::Sgpr(103);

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
