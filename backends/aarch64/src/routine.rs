//! Turns a function into machine words, all but the addresses of other things.

use cranelift_entity::SecondaryMap;
use pisac_backend::{Options, Remark};
use pisac_ir::{Diagnostic, Function, Loc};

use crate::code::{Body, Code, Entry, Frame, Item, Label, Target};
use crate::context::MAX_WORKSPACE_BYTES;
use crate::cpu::Features;
use crate::frame::{self, Guard};
use crate::isa::{Class, Inst, Opcode, Role, Size, Traits};

/// As far as `b` and `bl` reach.
pub(crate) const MAX_CODE_BYTES: usize = 128 << 20;

/// Encoded code. Each instruction among the items is one of the words.
#[derive(Clone, Debug, Default)]
pub(crate) struct Encoded {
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

#[derive(Clone, Debug, Default)]
pub struct Routine {
    pub(crate) encoded: Encoded,
    pub(crate) frame: Frame,
    pub(crate) entry: Entry,
    pub(crate) needs_workspace: bool,
    pub(crate) spills: u32,
    pub(crate) remarks: Vec<Remark>,
}

pub fn finish(
    body: Body,
    function: &Function,
    features: Features,
    options: &Options,
) -> Result<Routine, Diagnostic> {
    let Body { code, frame, entry, needs_workspace, spills, remarks } = body;
    if frame::Depth::of(frame).at_vector_bits(128) >= MAX_WORKSPACE_BYTES.into() {
        let message = format!(
            "the private memory of `{}` takes {} MiB for the work-items that run together, and the limit is {} MiB",
            function.name,
            frame.bytes >> 20,
            MAX_WORKSPACE_BYTES >> 20
        );
        return Err(Diagnostic::error(function.loc, message));
    }
    let guard = if function.kernel.is_some() { Guard::Unchecked } else { Guard::Checked };
    let mut code = frame::wrap(code, frame, guard);
    code.items = code.items.into_iter().flat_map(untie).collect();
    lengthen_branches(&mut code, options.stress.short_branches);
    Ok(Routine {
        encoded: encode(code, features, function.loc)?,
        frame,
        entry,
        needs_workspace,
        spills,
        remarks,
    })
}

/// Copies a tied input to the register of the result, with `movprfx` where the processor can fuse that.
fn untie(mut item: Item) -> impl Iterator<Item = Item> {
    let mut copy = None;
    if let Item::Inst(inst) = &mut item
        && let Some(tied) = inst.fields().iter().position(|field| field.role == Role::Tied)
        && let (result, input) = (inst.regs()[0], inst.regs()[tied])
        // If a copy would destroy another operand, the encoder refuses the instruction.
        && inst.uses().all(|reg| reg != result)
    {
        let op = match result.class() {
            Class::X => Opcode::Mov,
            Class::Z if inst.op.is(Traits::NO_PREFIX) => Opcode::ZMov,
            Class::Z => Opcode::ZMovprfx,
            Class::P => Opcode::PMov,
        };
        inst.regs_mut()[tied] = result;
        copy = Some(Item::Inst(Inst::new(op, Size::D, &[result, input]).at(inst.loc)));
    }
    copy.into_iter().chain([item])
}

/// The word at which each label lies, if each conditional branch takes so many.
fn label_positions(code: &Code, conditional_words: i64) -> SecondaryMap<Label, Option<i64>> {
    let mut positions = SecondaryMap::with_capacity(code.labels.len());
    let mut position = 0;
    for item in &code.items {
        if let Item::Label(label) = item {
            positions[*label] = Some(position);
        }
        position += words(item, conditional_words);
    }
    positions
}

fn words(item: &Item, conditional_words: i64) -> i64 {
    match item {
        Item::Branch(inst, _) if inst.opposite().is_some() => conditional_words,
        _ => item.inst().is_some().into(),
    }
}

/// Replaces each conditional branch that might not reach its label by one over a `b`. Distances are
/// measured as if all were replaced, so that one pass settles it.
fn lengthen_branches(code: &mut Code, short_range: bool) {
    let reaches = |branch: Inst, words: i64| match short_range {
        true => words.abs() < 16,
        false => branch.with_distance(4 * words).fits(),
    };
    const WITHIN_EVERY_RANGE: usize = 1 << 12;
    if code.items.len() < WITHIN_EVERY_RANGE && !short_range {
        return;
    }
    let positions = label_positions(code, 2);
    let mut position = 0;
    for item in std::mem::take(&mut code.items) {
        if let Item::Branch(branch, label) = item
            && let Some(opposite) = branch.opposite()
            && positions[label].is_some_and(|to| !reaches(branch, to - position))
        {
            let next = code.labels.push(None);
            let far = Inst::new(Opcode::B, Size::D, &[]).at(branch.loc);
            code.items.extend([Item::Branch(opposite, next), Item::Branch(far, label), Item::Label(next)]);
        } else {
            code.items.push(item);
        }
        position += words(&item, 2);
    }
}

pub(crate) fn too_much_code(loc: Loc) -> Diagnostic {
    Diagnostic::error(
        loc,
        format!("the machine code is larger than the limit of {} MiB", MAX_CODE_BYTES >> 20),
    )
}

/// Every instruction passes here, so this is where one that the processor lacks is refused.
pub(crate) fn encode(mut code: Code, features: Features, loc: Loc) -> Result<Encoded, Diagnostic> {
    if code.items.len() * 4 > MAX_CODE_BYTES {
        return Err(too_much_code(loc));
    }
    let positions = label_positions(&code, 1);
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
    Ok(Encoded { code, words, references })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::Feature::{Sme, Sve, Sve2};
    use crate::isa::Reg;

    #[test]
    fn what_the_processor_lacks_is_refused() {
        let mut code = Code::default();
        code.op(Opcode::ZHistcnt, Size::S, &[Reg::z(0), Reg::p(0), Reg::z(1), Reg::z(1)]);
        assert!(encode(code.clone(), Features::of(&[Sve, Sve2]), Loc::NONE).is_ok());
        for features in [[Sve], [Sme]] {
            let error = encode(code.clone(), Features::of(&features), Loc::NONE).unwrap_err();
            assert!(error.message.contains("not an instruction of this processor"));
        }
    }
}
