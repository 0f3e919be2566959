//! Asks Linux whether the processor can run the object's code.

use crate::code::{Code, Label, Libc, RECORD_BYTES, Target};
use crate::cpu::Features;
use crate::isa::Opcode::*;
use crate::isa::Size::D;
use crate::isa::{Capabilities, Feature, Reg};

const X0: Reg = Reg::x(0);
const X1: Reg = Reg::x(1);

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

/// Returns 1 if the processor has every feature, and otherwise 0.
pub fn supported(features: Features) -> Code {
    let mut code = Code::default();
    let [no, end] = ["no", "end"].map(|name| code.label(name));
    code.push_record(RECORD_BYTES);
    require(&mut code, features, no);
    code.constant(X0, 1);
    code.jump(end);
    code.bind(no);
    code.constant(X0, 0);
    code.bind(end);
    code.pop_record(RECORD_BYTES);
    code.ret();
    code
}
