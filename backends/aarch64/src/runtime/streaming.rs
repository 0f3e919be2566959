//! The launcher's part that enters and leaves streaming mode, once for each launch.
//!
//! Either switch zeroes every vector and predicate, and overwrites `FPSR`. The launcher has saved `d8` to
//! `d15` already. ZA is never touched, so a caller's dormant one needs no saving. Outside streaming
//! mode there may be no SVE at all, and Linux leaves the mode at every system call.

use super::frame::{T, slot};
use crate::code::{Code, Libc, Target, Unwind};
use crate::cpu::Features;
use crate::isa::Opcode::*;
use crate::isa::Size::D;
use crate::isa::{Feature, Reg};

pub const LENGTH_IS_SAVED: Unwind = Unwind::Saved(Reg::VG, slot::CALLER_VG as i32 - slot::END);

/// The length of a kernel's vectors. This works outside streaming mode.
pub fn vector_bytes(code: &mut Code, result: Reg, features: Features) {
    code.imm(if features.is_streaming() { Rdsvl } else { Rdvl }, D, &[result], 1);
}

/// Keeps the ordinary vector length, from which an unwinder may have to work out the frames of the
/// callers. It is zero without SVE. This calls libc.
pub fn save_length(code: &mut Code) {
    let (word, bit) = Feature::Sve.capability().expect("Linux reports SVE");
    let length = Reg::x(0);
    let known = code.label("length_known");
    code.constant(length, word as u64);
    code.transfer(Bl, Target::Libc(Libc::GetAuxVal));
    code.imm(AndImm, D, &[length, length], 1 << bit);
    code.branch(Cbz, length, known);
    code.imm(Cnt, D, &[length], 1);
    code.bind(known);
    code.store(D, length, Reg::FP, slot::CALLER_VG);
}

pub fn start(code: &mut Code) {
    code.op(ReadFpsr, D, &[T[0]]);
    code.store(D, T[0], Reg::FP, slot::CALLER_FPSR);
    code.unwind([LENGTH_IS_SAVED]);
    code.op(Smstart, D, &[]);
}

pub fn stop(code: &mut Code) {
    code.op(Smstop, D, &[]);
    code.unwind([Unwind::Restored(Reg::VG)]);
    code.load(D, T[0], Reg::FP, slot::CALLER_FPSR);
    code.op(WriteFpsr, D, &[T[0]]);
}
