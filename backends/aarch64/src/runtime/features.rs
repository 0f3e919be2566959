//! Asks Linux whether the processor can run the object's code.

use crate::code::{Code, Label, Libc, Target};
use crate::frame::RECORD_BYTES;
use crate::isa::Opcode::*;
use crate::isa::Size::D;
use crate::isa::{Cpu, Reg};

const AT_HWCAP: u64 = 16;
const AT_HWCAP2: u64 = 26;
/// LSE atomics and SVE. Linux before 6.14 sets the other SVE bits on a processor that has only SME.
const HWCAP_NEEDED: u64 = 1 << 8 | 1 << 22;
const HWCAP_SVE2P2: u64 = 1 << 41;
/// SVE2, SVE I8MM and SVE BF16.
const HWCAP2_NEEDED: u64 = 1 << 1 | 1 << 9 | 1 << 12;

const X0: Reg = Reg::x(0);
const X1: Reg = Reg::x(1);

/// Jumps to `lacking` unless the processor has every feature of `cpu`.
pub fn require(code: &mut Code, cpu: Cpu, lacking: Label) {
    let newer = if cpu == Cpu::Sve2p2 { HWCAP_SVE2P2 } else { 0 };
    for (key, needed) in [(AT_HWCAP, HWCAP_NEEDED | newer), (AT_HWCAP2, HWCAP2_NEEDED)] {
        code.constant(X0, key);
        code.transfer(Bl, Target::Libc(Libc::GetAuxVal));
        code.constant(X1, needed);
        code.op(Bic, D, &[X0, X1, X0]);
        code.branch(Cbnz, X0, lacking);
    }
}

/// Returns 1 if the processor has every feature, and otherwise 0.
pub fn supported(cpu: Cpu) -> Code {
    let mut code = Code::default();
    let [no, end] = ["no", "end"].map(|name| code.label(name));
    code.push_record(RECORD_BYTES);
    require(&mut code, cpu, no);
    code.constant(X0, 1);
    code.jump(end);
    code.bind(no);
    code.constant(X0, 0);
    code.bind(end);
    code.pop_record(RECORD_BYTES);
    code.ret();
    code
}
