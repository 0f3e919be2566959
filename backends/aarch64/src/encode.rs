//! Turns instructions into machine words, all but the addresses of other things.

use std::fmt::{self, Display, Formatter};

use pisac_backend::Remark;
use pisac_ir::passes::Form;
use pisac_ir::{Diagnostic, Loc};

use crate::code::{Code, Entry, Frame, Item, Target};
use crate::cpu::Cpu;
use crate::isa::Inst;

/// As far as `b` and `bl` reach.
pub const MAX_CODE_BYTES: usize = 128 << 20;

/// Encoded code. Each instruction among the items is one of the words.
#[derive(Clone, Debug)]
pub struct Encoded {
    /// A processor that has all its instructions.
    pub cpu: Cpu,
    pub code: Code,
    pub words: Vec<u32>,
    /// Each [`Item::Reference`], with the index of its word.
    pub references: Vec<(usize, Inst, Target)>,
}

impl Encoded {
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        self.references.iter().map(|&(.., target)| target)
    }
}

/// A compiled function.
#[derive(Clone, Debug)]
pub struct Routine {
    pub name: String,
    pub encoded: Encoded,
    /// The words at [`Target::Literals`].
    pub literals: Vec<u32>,
    pub frame: Frame,
    pub entry: Entry,
    /// Whether a kernel needs shared or private addresses. If it does not, and makes no call, a small
    /// frame lies on the stack of the thread that launches it.
    pub needs_workspace: bool,
    /// The number of spill and reload instructions.
    pub spills: u32,
    pub remarks: Vec<Remark>,
}

impl Routine {
    fn instructions(&self) -> impl Iterator<Item = &Item> {
        self.encoded.code.items.iter().filter(|item| item.inst().is_some())
    }
}

impl Display for Routine {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "words @{} {{", self.name)?;
        for (word, item) in self.encoded.words.iter().zip(self.instructions()) {
            writeln!(f, "    {word:08x}{item}")?;
        }
        writeln!(f, "}}")
    }
}

impl Form for Routine {
    fn name(&self) -> &str {
        &self.name
    }

    /// Line tables and unwind tables count on this.
    fn verify(&self) -> Result<(), String> {
        match self.instructions().count() == self.encoded.words.len() {
            true => Ok(()),
            false => Err(format!("@{} has not one word for each instruction", self.name)),
        }
    }
}

pub fn too_much_code(loc: Loc) -> Diagnostic {
    Diagnostic::error(
        loc,
        format!("the machine code is larger than the limit of {} MiB", MAX_CODE_BYTES >> 20),
    )
}

/// Every instruction passes here, so this is where one that the processor lacks is refused.
pub fn encode(mut code: Code, cpu: Cpu, loc: Loc) -> Result<Encoded, Diagnostic> {
    if code.items.len() * 4 > MAX_CODE_BYTES {
        return Err(too_much_code(loc));
    }
    let features = cpu.processor().features;
    let positions = code.label_positions(|item| item.inst().is_some().into());
    let (mut words, mut references) = (Vec::with_capacity(code.items.len()), Vec::new());
    for item in &code.items {
        let Some(inst) = item.inst() else { continue };
        let word = match *item {
            Item::Branch(_, label) => {
                positions[label].and_then(|to| inst.with_distance(4 * (to - words.len() as i64)).encode())
            }
            Item::Reference(_, target) => {
                references.push((words.len(), *inst, target));
                inst.with_imm(0).encode()
            }
            _ => inst.encode(),
        };
        let refusal = |fault: &str| {
            let loc = if inst.loc == Loc::NONE { loc } else { inst.loc };
            Diagnostic::error(loc, format!("internal error: `{inst}` ({:?}) {fault}", inst.op))
        };
        if !features.has(inst.op) {
            return Err(refusal("is not an instruction of this processor"));
        }
        words.push(word.ok_or_else(|| refusal("has no encoding"))?);
    }
    // Every function is kept until the end, and shrinking in place would not give the spare room back.
    code.items = code.items.to_vec();
    Ok(Encoded { cpu, code, words, references })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::{Opcode, Reg, Size};

    #[test]
    fn what_the_processor_lacks_is_refused() {
        let mut code = Code::default();
        code.op(Opcode::ZHistcnt, Size::S, &[Reg::z(0), Reg::p(0), Reg::z(1), Reg::z(1)]);
        assert!(encode(code.clone(), Cpu::Sve2, Loc::NONE).is_ok());
        for cpu in [Cpu::Sve, Cpu::Sme] {
            let error = encode(code.clone(), cpu, Loc::NONE).unwrap_err();
            assert!(error.message.contains("not an instruction of this processor"));
        }
    }
}
