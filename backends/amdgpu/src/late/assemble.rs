//! Lays out the words of one function and resolves its labels.

use cranelift_entity::SecondaryMap;
use pisac_ir::Symbol;

use crate::code::Code;
use crate::cpu::Cpu;
use crate::isa::{Inst, Label, Opcode, Operand, Registers, encode, issues};

#[derive(Clone, Debug, Default)]
pub struct Assembled {
    pub words: Vec<u32>,
    /// The first word of each of [`issues`].
    pub starts: Vec<u32>,
    /// The words that hold the distance to a symbol, in order.
    pub references: Vec<(Reference, Symbol)>,
    pub(super) labels: SecondaryMap<Label, u32>,
    pub registers: Registers,
}

/// A word that holds half of the distance from another word to some target.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub word: u32,
    pub origin: u32,
    pub half: Half,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    Low,
    High,
}

impl Half {
    /// The half of an address that this addition makes.
    pub fn made_by(inst: &Inst) -> Self {
        if inst.op == Opcode::s_addc_u32 { Self::High } else { Self::Low }
    }
}

impl Reference {
    /// The contents of the word, for a target that lies so many bytes into the function.
    pub fn resolve(self, target: i64) -> u32 {
        let distance = target - 4 * i64::from(self.origin);
        (if self.half == Half::Low { distance } else { distance >> 32 }) as u32
    }
}

/// A branch that is out of reach gets the wrong offset: see [`super::long_branches`].
pub fn run(code: &Code, cpu: Cpu) -> Assembled {
    let mut out = Assembled::default();
    out.words.reserve(2 * code.insts.len());
    out.starts.reserve(code.insts.len());
    let (mut branches, mut far, mut origin) = (Vec::new(), Vec::new(), 0);
    for issue in issues(&code.insts) {
        let (inst, start) = (&issue[0], out.words.len() as u32);
        out.starts.push(start);
        encode(issue, cpu, &mut out.words);
        let (reads, writes) = super::registers(issue, cpu);
        out.registers |= reads | writes;
        let reference = Reference { word: start + 1, origin, half: Half::made_by(inst) };
        match (inst.op, inst.operands) {
            (Opcode::s_getpc_b64, _) => origin = start + 1,
            (Opcode::label, [Operand::Label(label), ..]) => out.labels[label] = start,
            (_, [Operand::Label(target), ..]) => branches.push((start, target)),
            (_, [_, _, Operand::Label(target), ..]) => far.push((reference, target)),
            (_, [_, _, Operand::Function(id), ..]) => out.references.push((reference, Symbol::Function(id))),
            (_, [_, _, Operand::Global(id), ..]) => out.references.push((reference, Symbol::Global(id))),
            _ => {}
        }
    }
    for (word, target) in branches {
        out.words[word as usize] |= out.labels[target].wrapping_sub(word + 1) & 0xffff;
    }
    for (reference, target) in far {
        out.words[reference.word as usize] = reference.resolve(4 * i64::from(out.labels[target]));
    }
    out
}
