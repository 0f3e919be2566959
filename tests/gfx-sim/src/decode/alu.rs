//! Arithmetic instructions: finds the operation, and works out which bits feed it and where its result goes.

use super::syntax::{Decoded, Operand, Term, integer};
use super::{Line, lanes, names};
use crate::float::Format;
use crate::instruction::{
    Action, Computation, Destination, Field, Instruction, Place, RegisterSet, Source, Unit,
};
use crate::operations::{self, F32, Operation, Type, U32, sign_extend};
use crate::registers::Sgpr;

pub fn decode(lines: &[Line]) -> Decoded<Instruction> {
    let mut parts = Vec::new();
    for line in lines {
        match line.name.as_str() {
            name if name.contains("exec_b") => parts.extend(exec_update(line)?),
            name if name.starts_with("v_swap_") => parts.extend(swap(line)?),
            name if name.starts_with("v_cmpx") && line.generation.is_gfx9() => {
                return Err("GFX9's `v_cmpx` is not simulated".to_owned());
            }
            "v_pk_mov_b32" => parts.extend([packed_move(line, 0)?, packed_move(line, 1)?]),
            name if name.starts_with("v_pk_") => parts.extend([packed(line, 0)?, packed(line, 1)?]),
            name => parts.push(single(line, find(name)?)?),
        }
    }
    let name = &lines[0].name;
    let unit = match () {
        () if parts[0].operation.transcendental => Unit::Transcendental,
        () if name.starts_with("s_") => Unit::ScalarAlu,
        () => Unit::VectorAlu,
    };
    let (reads, writes) = footprint(&parts, lines[0].generation.mask_words());
    let is_scalar = name.starts_with("s_") || name.starts_with("v_s_");
    Ok(Instruction {
        action: if is_scalar {
            Action::Scalar(parts)
        } else {
            Action::Vector { parts, dual_issue: lines.len() == 2 }
        },
        unit,
        reads,
        writes,
    })
}

fn find(name: &str) -> Decoded<&'static Operation> {
    let name = names::operation(name);
    let vector_twin =
        || operations::find(&format!("v_{}", name.trim_start_matches("v_").strip_prefix("s_")?));
    operations::find(&name).or_else(vector_twin).ok_or_else(|| "the instruction is not simulated".to_owned())
}

fn footprint(parts: &[Computation], mask_words: u32) -> (RegisterSet, RegisterSet) {
    let (mut reads, mut writes) = <(RegisterSet, RegisterSet)>::default();
    for part in parts {
        for source in &part.sources {
            reads.add(source.place, 1 + u32::from(source.is_wide()));
        }
        if let Some(mask) = part.mask_in {
            reads.add(mask, mask_words);
        }
        if let Some(destination) = part.destination {
            writes.add(destination.place, destination.field.width.div_ceil(32));
        }
        writes.scalars |= part.mask_out.map_or(0, |mask| mask.set(mask_words));
    }
    (reads, writes)
}

fn computation(
    operation: &'static Operation,
    destination: Option<Destination>,
    sources: Vec<Source>,
) -> Computation {
    Computation {
        operation,
        destination,
        sources,
        mask_in: None,
        mask_out: None,
        clamp: false,
        selector: 0,
        dpp: None,
    }
}

fn source(operand: Operand, ty: Type, high_half: bool) -> Source {
    let mut source = Source::whole(operand.place(ty), ty);
    if ty.width() == 16 && (high_half || operand.high_half) {
        source.field.shift = 16;
    }
    let signs = if let Type::Pair(_) = ty { 0x8000_8000 } else { 1 << (ty.width() - 1) };
    source.keep &= if operand.absolute { !signs } else { u64::MAX };
    source.flip = if operand.negated { signs } else { 0 };
    source
}

/// A 16-bit result keeps the other half of a VGPR, and clears that of an SGPR.
fn destination(operand: Operand, ty: Type, high_half: bool) -> Destination {
    let Source { place, field, .. } = source(operand, ty, high_half);
    Destination {
        place,
        field: Field { signed: false, ..field },
        preserves: matches!(place, Place::Vector(_)),
    }
}

/// On GFX9 a 16-bit result is extended with zeros, unless its instruction is one of those that were added
/// with `op_sel`. They have no short encoding.
fn clears_upper_half(line: &Line) -> bool {
    line.generation.is_gfx9()
        && ["_e32", "_e64", "_dpp", "_legacy_"].iter().any(|mark| line.mnemonic.contains(mark))
}

fn clamps(line: &Line, operation: &Operation) -> bool {
    (operation.saturates || matches!(operation.result, Some(Type::Float(_)))) && line.has("clamp")
}

/// The operands come in the order: result, mask written, sources, mask read.
fn single(line: &Line, operation: &'static Operation) -> Decoded<Computation> {
    let is_vector = line.name.starts_with("v_");
    let mut part = computation(operation, None, Vec::new());
    let mut next = usize::from(operation.result.is_some());
    if line.name.starts_with("v_cmpx") {
        part.mask_out = Some(Sgpr::EXEC);
    } else if is_vector && operation.writes_flag {
        part.mask_out = Some(line.sgpr(next)?);
        next += 1;
    }
    let written = (line.operands.len() - next).min(operation.sources.len());
    let mixed = line.name.starts_with("v_fma_mix");
    let halves = line.list("op_sel").unwrap_or_default();
    let high_result = line.name.contains("mixhi") || halves.len() > written && halves.last() == Some(&1);
    part.destination = operation
        .result
        .map(|ty| line.operand(0).map(|operand| destination(operand, ty, high_result)))
        .transpose()?;
    if let Some(destination) = &mut part.destination {
        destination.preserves &= !clears_upper_half(line);
    }
    if mixed {
        part.selector = line.bits("op_sel_hi").unwrap_or(0);
    }
    let narrow = Type::Float(if line.name.ends_with("bf16") { Format::Brain } else { Format::Half });
    for (index, &ty) in operation.sources.iter().enumerate() {
        let ty = if ty == F32 && part.selector >> index & 1 != 0 { narrow } else { ty };
        part.sources.push(match index < written {
            true => source(line.operand(next + index)?, ty, halves.get(index) == Some(&1)),
            // An accumulating form leaves out its last source, which is its destination.
            false => source(line.operand(0)?, ty, high_result),
        });
    }
    if is_vector && operation.reads_flag {
        let explicit = next + written < line.operands.len();
        part.mask_in = Some(if explicit { line.place(next + written)? } else { Place::Scalar(Sgpr::VCC) });
    }
    if matches!(line.name.split('_').nth(1), Some("movk" | "cmovk" | "addk" | "mulk" | "cmpk")) {
        let immediate = integer(line.text(1)?)? as u64;
        let bits = if line.name.ends_with("i32") { sign_extend(immediate, 16) } else { immediate & 0xffff };
        part.sources[written - 1].place = Place::Constant(bits);
    }
    if line.name.starts_with("v_dot") {
        dot_modifiers(line, &mut part);
    }
    if line.mnemonic.ends_with("_sdwa") {
        sub_dword(line, next, &mut part)?;
    }
    part.selector |= line.number("bitop3")?.unwrap_or(0) as u8;
    part.clamp = clamps(line, operation);
    part.dpp = lanes::dpp(line)?.map(Box::new);
    Ok(part)
}

fn dot_modifiers(line: &Line, part: &mut Computation) {
    part.selector = line.bits("neg_lo").unwrap_or(0);
    if !matches!(part.operation.sources[0], Type::Pair(_)) {
        return;
    }
    let negated_high = line.bits("neg_hi").unwrap_or(0);
    for (index, source) in part.sources.iter_mut().enumerate() {
        let [low, high] = [part.selector, negated_high].map(|bits| u64::from(bits >> index & 1));
        // On the addend, `neg_hi` means `abs`.
        source.flip ^= if index < 2 { low << 15 | high << 31 } else { low << 31 };
        source.keep &= if index < 2 { u64::MAX } else { !(high << 31) };
    }
}

/// The SDWA forms select a byte or a half of each operand.
fn sub_dword(line: &Line, first_source: usize, part: &mut Computation) -> Decoded<()> {
    let selected = |name| match line.modifier(name)?.split_once('_')? {
        ("BYTE", index) => Some(Field::unsigned(8 * index.parse::<u32>().ok()?, 8)),
        (_, index) => Some(Field::unsigned(16 * index.parse::<u32>().ok()?, 16)),
    };
    for (index, (source, name)) in part.sources.iter_mut().zip(["src0_sel", "src1_sel"]).enumerate() {
        if let Some(field) = selected(name) {
            let signed = line.operand(first_source + index)?.sign_extended
                || source.field.signed && source.field.width == field.width;
            source.field = Field { signed, ..field };
        }
    }
    if let Some(destination) = &mut part.destination {
        let unused = line.modifier("dst_unused");
        let field = selected("dst_sel").unwrap_or(destination.field);
        destination.field = Field { signed: unused == Some("UNUSED_SEXT"), ..field };
        destination.preserves = unused == Some("UNUSED_PRESERVE");
    }
    Ok(())
}

/// One half of a packed instruction.
fn packed(line: &Line, half: u32) -> Decoded<Computation> {
    let name = line.name.replacen("v_pk_", "v_", 1);
    let operation =
        find(&name).or_else(|_| find(&name.replacen("add_", "add_nc_", 1).replacen("sub_", "sub_nc_", 1)))?;
    let (selection, negation) = if half == 0 { ("op_sel", "neg_lo") } else { ("op_sel_hi", "neg_hi") };
    let selection = line.bits(selection).unwrap_or(7 * half as u8);
    let negation = line.bits(negation).unwrap_or(0);
    let select = |operand, ty: Type, high: bool| {
        if high && ty.width() == 32 { upper_word(line, operand) } else { operand }
    };
    let mut sources = Vec::new();
    for (index, &ty) in operation.sources.iter().enumerate() {
        let accumulates = index + 1 == line.operands.len();
        let high = if accumulates { half == 1 } else { selection >> index & 1 != 0 };
        let operand = select(line.operand(if accumulates { 0 } else { index + 1 })?, ty, high);
        let negated = negation >> index & 1 != 0;
        if negated && !matches!(ty, Type::Float(_)) {
            return Err("negation of a packed integer is not simulated".to_owned());
        }
        sources.push(source(Operand { negated, ..operand }, ty, high));
    }
    let ty = operation.result.unwrap_or(U32);
    let result = destination(select(line.operand(0)?, ty, half == 1), ty, half == 1);
    Ok(Computation { clamp: clamps(line, operation), ..computation(operation, Some(result), sources) })
}

/// The halves of a packed `f32` operand are the registers of a pair. On CDNA 5, a scalar gives both one value.
fn upper_word(line: &Line, operand: Operand) -> Operand {
    let term = match operand.term {
        Term::Place(Place::Vector(register)) => Term::Place(Place::Vector(register + 1)),
        term if !line.generation.is_gfx9() => term,
        Term::Place(Place::Scalar(register)) => Term::Place(Place::Scalar(register.plus(1))),
        Term::InlineInteger(value) => Term::InlineInteger(value >> 32),
        _ => Term::InlineInteger(0),
    };
    Operand { term, ..operand }
}

/// Each word of the result comes from the source with its number.
fn packed_move(line: &Line, half: usize) -> Decoded<Computation> {
    let word = |index, high| {
        line.operand(index).map(|operand| if high { upper_word(line, operand) } else { operand })
    };
    line.modifier("op_sel_hi");
    let from = word(1 + half, line.bits("op_sel").unwrap_or(0) >> half & 1 != 0)?;
    let to = destination(word(0, half == 1)?, U32, false);
    Ok(computation(find("v_mov_b32")?, Some(to), vec![source(from, U32, false)]))
}

fn swap(line: &Line) -> Decoded<[Computation; 2]> {
    let operation = find(&line.name.replacen("swap", "mov", 1))?;
    let ty = operation.sources[0];
    let copy =
        |to, from| computation(operation, Some(destination(to, ty, false)), vec![source(from, ty, false)]);
    let (a, b) = (line.operand(0)?, line.operand(1)?);
    Ok([copy(a, b), copy(b, a)])
}

/// `saveexec` gives its destination the old `EXEC`, and `wrexec` the new.
fn exec_update(line: &Line) -> Decoded<[Computation; 2]> {
    let operation = find(&line.name.replacen("_saveexec", "", 1).replacen("_wrexec", "", 1))?;
    let ty = operation.sources[0];
    let exec = Source::whole(Place::Scalar(Sgpr::EXEC), ty);
    let sources = vec![source(line.operand(1)?, ty, false), exec];
    let result = destination(line.operand(0)?, ty, false);
    let saved = match line.name.contains("saveexec") {
        true => computation(find(&format!("s_mov_b{}", ty.width()))?, Some(result), vec![exec]),
        false => computation(operation, Some(result), sources.clone()),
    };
    Ok([computation(operation, Some(Destination { place: exec.place, ..result }), sources), saved])
}
