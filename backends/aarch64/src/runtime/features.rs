//! Asks Linux whether the processor can run the object's code, and which version of it.

use crate::code::{Code, Label, Libc, RECORD_BYTES, Target};
use crate::cpu::Features;
use crate::isa::Opcode::*;
use crate::isa::Size::D;
use crate::isa::{Capabilities, Cond, Feature, Reg};
use crate::versions::Versions;

const X0: Reg = Reg::x(0);
const X1: Reg = Reg::x(1);
/// Where [`choose`] leaves the index of a version.
pub const CHOICE: Reg = Reg::x(9);

/// Jumps to `lacking` unless the processor has all of `features`.
pub fn require(code: &mut Code, features: Features, lacking: Label) {
    for word in [Capabilities::Hwcap, Capabilities::Hwcap2] {
        let bits = features.iter().filter_map(Feature::capability).filter(|&(own, _)| own == word);
        let needed: u64 = bits.map(|(_, bit)| 1 << bit).sum();
        if needed == 0 {
            continue;
        }
        code.constant(X0, word as u64);
        code.transfer(Bl, Target::Libc(Libc::GetAuxVal));
        code.constant(X1, needed);
        code.op(Bic, D, &[X0, X1, X0]);
        code.branch(Cbnz, X0, lacking);
    }
}

/// Sets `result` to the `value` for the index of the first version that the processor can run, or for
/// the number of versions if there is none.
fn test_each(code: &mut Code, versions: &Versions, result: Reg, value: impl Fn(usize) -> u64) {
    let found = code.label("found");
    for (index, cpu) in versions.iter().enumerate() {
        let next = code.label("lacking");
        require(code, cpu.processor().features, next);
        if let Some(bytes) = versions.only_length(cpu) {
            code.imm(Rdvl, D, &[X0], 1);
            code.imm(CmpImm, D, &[X0], bytes);
            code.jump_if(Cond::Ne, next);
        }
        code.constant(result, value(index));
        code.jump(found);
        code.bind(next);
    }
    code.constant(result, value(versions.iter().len()));
    code.bind(found);
}

/// Returns 1 if the processor can run some version, and otherwise 0.
pub fn supported(versions: &Versions) -> Code {
    let mut code = Code::default();
    code.push_record(RECORD_BYTES);
    test_each(&mut code, versions, X0, |index| (index < versions.iter().len()).into());
    code.pop_record(RECORD_BYTES);
    code.ret();
    code
}

/// Sets [`CHOICE`], and keeps the registers of the first eight arguments.
pub fn choose(versions: &Versions) -> Code {
    const FRAME_BYTES: i32 = RECORD_BYTES + 64;
    let transfer_arguments = |code: &mut Code, op| {
        for first in (0..8).step_by(2) {
            code.imm(op, D, &[Reg::x(first), Reg::x(first + 1), Reg::SP], RECORD_BYTES + 8 * first as i32);
        }
    };
    let mut code = Code::default();
    code.push_record(FRAME_BYTES);
    transfer_arguments(&mut code, Stp);
    test_each(&mut code, versions, CHOICE, |index| index as u64);
    transfer_arguments(&mut code, Ldp);
    code.pop_record(FRAME_BYTES);
    code.ret();
    code
}
