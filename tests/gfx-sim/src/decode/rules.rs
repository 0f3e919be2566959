//! Limits on operands that an encoding can break and the disassembler does not mind.

use super::Line;
use super::syntax::{Decoded, Term};
use crate::instruction::{Action, Computation, Instruction, Place};
use crate::operations::Type;
use crate::processor::Generation;
use crate::registers::Sgpr;

pub fn check(lines: &[Line], instruction: &Instruction) -> Decoded<()> {
    let generation = lines[0].generation;
    if generation.aligns_tuples() {
        aligned_tuples(lines)?;
    }
    let Action::Vector { parts, .. } = &instruction.action else { return Ok(()) };
    constant_bus(lines, parts)?;
    if lines.len() == 2 {
        dual_issue(lines, parts)?;
    }
    narrow_constants(&lines[0], &parts[0])
}

fn terms<'a>(lines: &'a [Line]) -> impl Iterator<Item = (Term, u32)> + 'a {
    let operands =
        lines.iter().flat_map(|line| (0..line.operands.len()).filter_map(|index| line.operand(index).ok()));
    operands.map(|operand| (operand.term, operand.words))
}

fn aligned_tuples(lines: &[Line]) -> Decoded<()> {
    match terms(lines).any(|term| matches!(term, (Term::Place(Place::Vector(first)), 2..) if first % 2 == 1))
    {
        true => Err("a tuple of VGPRs starts at an odd register".to_owned()),
        false => Ok(()),
    }
}

fn constant_bus(lines: &[Line], parts: &[Computation]) -> Decoded<()> {
    let places =
        parts.iter().flat_map(|part| part.sources.iter().map(|source| source.place).chain(part.mask_in));
    // The halves of a packed instruction read one pair.
    let is_packed_pair =
        lines[0].generation.is_gfx9() && lines[0].name.starts_with("v_pk_") && lines[0].name.ends_with("32");
    let mut scalars = 0u128;
    for place in places {
        if let Place::Scalar(register) = place {
            scalars |= Sgpr(register.0 & !u8::from(is_packed_pair)).set(1);
        }
    }
    let has_literal = terms(lines).any(|(term, _)| matches!(term, Term::Literal(_) | Term::WideLiteral(_)));
    let is_wide_shift = matches!(lines[0].name.as_str(), "v_lshlrev_b64" | "v_lshrrev_b64" | "v_ashrrev_i64");
    let limit = if is_wide_shift || lines[0].generation.is_gfx9() { 1 } else { 2 };
    if lines[0].generation.is_gfx9() && lines[0].encoding.len() > 2 {
        return Err("a long encoding has a literal".to_owned());
    }
    if scalars.count_ones() + u32::from(has_literal) > limit {
        return Err(format!("more than {limit} scalar values are on the constant bus"));
    }
    Ok(())
}

fn dual_issue(lines: &[Line], parts: &[Computation]) -> Decoded<()> {
    let generation = lines[0].generation;
    // The VGPR on each of the three read ports.
    let ports = |half: usize| {
        let mut ports = [None; 3];
        for (port, source) in ports.iter_mut().zip(&parts[half].sources) {
            *port = if let Place::Vector(register) = source.place { Some(register) } else { None };
        }
        ports
    };
    let both_move = lines.iter().all(|line| line.name == "v_mov_b32");
    for (port, pair) in ports(0).into_iter().zip(ports(1)).enumerate() {
        let (Some(x), Some(y)) = pair else { continue };
        let banks = if port == 2 && generation != Generation::Cdna5 { 2 } else { 4 };
        let shared = generation.is_gfx12() && (both_move || x == y);
        if x % banks == y % banks && !shared {
            return Err(format!("v{x} and v{y} are in one bank"));
        }
    }
    Ok(())
}

/// An inline float gives a 16-bit integer operand the low half of an `f32`, but is disassembled as the `f16`.
fn narrow_constants(line: &Line, part: &Computation) -> Decoded<()> {
    let is_narrow = |ty: &Type| matches!(ty, Type::Unsigned(16) | Type::Signed(16));
    let last = line.encoding[line.encoding.len() - 1];
    let is_inline = |(term, _)| matches!(term, Term::Literal(bits) if bits as u16 != last as u16);
    if part.operation.sources.iter().all(is_narrow) && terms(std::slice::from_ref(line)).any(is_inline) {
        return Err("a 16-bit integer operand is an inline float".to_owned());
    }
    Ok(())
}
