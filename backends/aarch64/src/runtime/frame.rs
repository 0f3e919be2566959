//! What the parts of the launcher share: its frame, its registers and its ways to fail.

use super::abi::LaunchError;
use crate::code::{Code, Label};
use crate::isa::Opcode::{Blr, TstImm};
use crate::isa::Size::D;
use crate::isa::{Cond, Reg};

/// The launcher's variables, at offsets from `x29` above the saved registers.
pub mod slot {
    pub const CALLER_FPCR: u32 = 160;
    pub const GROUPS_LEFT: u32 = 168;
    pub const BODY: u32 = 176;
    /// The memory to unmap, or null, and then its size.
    pub const MAPPING: u32 = 184;
    /// For streaming mode.
    pub const CALLER_FPSR: u32 = 200;
    pub const CALLER_VG: u32 = 208;
    pub const END: i32 = 224;
}

// Registers that survive calls of libc, until the kernel first runs.
pub const RANGE: Reg = Reg::x(19);
pub const ARGUMENTS: Reg = Reg::x(20);
pub const FIRST_GROUP: Reg = Reg::x(21);
pub const GROUP_COUNT: Reg = Reg::x(22);
pub const DESCRIPTOR: Reg = Reg::x(23);
pub const SIZE_RESULT: Reg = Reg::x(24);
/// The number of work-items in a full work-group.
pub const GROUP_ITEMS: Reg = Reg::x(25);
/// The result, once the kernel has run.
pub const STATUS: Reg = Reg::x(19);

pub const T: [Reg; 6] = [Reg::x(9), Reg::x(10), Reg::x(11), Reg::x(12), Reg::x(13), Reg::x(14)];

/// The places that return each error.
#[derive(Default)]
pub struct Failures(pub Vec<(LaunchError, Label)>);

impl Failures {
    pub fn label(&mut self, code: &mut Code, error: LaunchError) -> Label {
        if let Some(&(_, label)) = self.0.iter().find(|(known, _)| *known == error) {
            return label;
        }
        let label = code.label(&format!("error_{}", error.name().to_lowercase()));
        self.0.push((error, label));
        label
    }

    pub fn when(&mut self, code: &mut Code, cond: Cond, error: LaunchError) {
        let label = self.label(code, error);
        code.jump_if(cond, label);
    }

    /// Fails if `value` does not fit in so many bits.
    pub fn unless_fits(&mut self, code: &mut Code, value: Reg, bits: u32, error: LaunchError) {
        code.imm(TstImm, D, &[value], -1_i64 << bits);
        self.when(code, Cond::Ne, error);
    }
}

pub fn call_body(code: &mut Code) {
    code.load(D, Reg::x(16), Reg::FP, slot::BODY);
    code.op(Blr, D, &[Reg::x(16)]);
}
