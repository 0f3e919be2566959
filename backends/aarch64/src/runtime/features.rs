//! Asks Linux whether the processor can run the object's code.

use crate::code::{Code, Item, Label, Libc, Target};
use crate::frame::RECORD_BYTES;
use crate::isa::Opcode::*;
use crate::isa::Size::D;
use crate::isa::{Cond, Cpu, Inst, Reg};

const AT_HWCAP: u64 = 16;
const AT_HWCAP2: u64 = 26;
const HWCAP_SVE2P2_BIT: u32 = 41;
/// SVE2, SVE I8MM and SVE BF16. The first implies Armv9-A.
const HWCAP2_NEEDED: u64 = 1 << 1 | 1 << 9 | 1 << 12;
const SIGILL: u64 = 4;
/// `SIG_DFL` is 0 and `SIG_IGN` is 1.
const LAST_SPECIAL_HANDLER: u32 = 1;
/// At least the size of `struct sigaction`, which starts with the handler.
pub const SIGACTION_BYTES: u32 = 160;

const X0: Reg = Reg::x(0);
const X1: Reg = Reg::x(1);

fn auxiliary_value(code: &mut Code, key: u64) {
    code.constant(X0, key);
    code.transfer(Bl, Target::Libc(Libc::GetAuxVal));
}

fn require_sve2(code: &mut Code, lacking: Label) {
    auxiliary_value(code, AT_HWCAP2);
    code.constant(X1, HWCAP2_NEEDED);
    code.op(Bic, D, &[X0, X1, X0]);
    code.branch(Cbnz, X0, lacking);
}

fn jump_if_sve2p2(code: &mut Code, present: Label) {
    auxiliary_value(code, AT_HWCAP);
    code.items.push(Item::Branch(Inst::new(Tbnz, D, &[X0]).with_imm(HWCAP_SVE2P2_BIT), present));
}

/// Jumps to `lacking` unless the code can run. That includes SVE2p2 code on an SVE2 processor, in a
/// process that handles `SIGILL` and so may emulate the rest. Overwrites [`SIGACTION_BYTES`] at `sp`.
pub fn require(code: &mut Code, cpu: Cpu, lacking: Label) {
    require_sve2(code, lacking);
    if cpu == Cpu::Sve2p2 {
        let present = code.label("has_sve2p2");
        jump_if_sve2p2(code, present);
        code.constant(X0, SIGILL);
        code.constant(X1, 0);
        code.op(MovSp, D, &[Reg::x(2), Reg::SP]);
        code.store(D, Reg::ZR, Reg::SP, 0);
        code.transfer(Bl, Target::Libc(Libc::SigAction));
        code.load(D, X0, Reg::SP, 0);
        code.imm(CmpImm, D, &[X0], LAST_SPECIAL_HANDLER);
        code.jump_if(Cond::Ls, lacking);
        code.bind(present);
    }
}

/// Returns 1 if the processor itself has every feature, and otherwise 0.
pub fn supported(cpu: Cpu) -> Code {
    let mut code = Code::default();
    let [yes, no, end] = ["yes", "no", "end"].map(|name| code.label(name));
    code.push_record(RECORD_BYTES);
    require_sve2(&mut code, no);
    match cpu {
        Cpu::Sve2 => code.jump(yes),
        Cpu::Sve2p2 => jump_if_sve2p2(&mut code, yes),
    }
    code.bind(no);
    code.constant(X0, 0);
    code.jump(end);
    code.bind(yes);
    code.constant(X0, 1);
    code.bind(end);
    code.pop_record(RECORD_BYTES);
    code.ret();
    code
}
