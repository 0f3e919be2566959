//! Loads, stores and atomics.

use super::Line;
use super::syntax::Decoded;
use crate::float::Format;
use crate::instruction::{
    Access, AccessKind, Action, Field, Instruction, Number, Piece, Place, Scope, Segment, Source, Unit,
    Update,
};
use crate::operations::{Type, U32, U64};
use crate::processor::Generation;
use crate::registers::Sgpr;

const UNKNOWN: &str = "the memory instruction is not simulated";

/// What the words of a mnemonic say, after the first.
struct Form {
    kind: AccessKind,
    size: usize,
    field: Field,
    half_register: bool,
    /// What the offsets of a two-address instruction count in.
    stride: Option<i64>,
}

pub fn decode(line: &Line) -> Decoded<Option<Instruction>> {
    let Some((prefix, rest)) = line.name.split_once('_') else { return Ok(None) };
    let unit = match prefix {
        "s" if rest.starts_with("load_") => Unit::ScalarMemory,
        "ds" => Unit::Lds,
        "global" | "flat" | "scratch" | "buffer" => Unit::VectorMemory,
        _ => return Ok(None),
    };
    let form = form(rest).ok_or(UNKNOWN)?;
    let temporal = line.modifier("th").unwrap_or("");
    let returns = match form.kind {
        AccessKind::Load => true,
        AccessKind::Store => false,
        AccessKind::Atomic { .. } => {
            rest.contains("_rtn") || line.has("glc") || line.has("sc0") || temporal.contains("RETURN")
        }
    };
    let first = usize::from(returns);
    let mut access = Access {
        segment: Segment::Global,
        kind: form.kind,
        vector_address: None,
        scalar_address: None,
        scalar_offset: None,
        scale: if line.has("scale_offset") { form.size as u64 } else { 1 },
        size: form.size,
        field: form.field,
        preserves: form.half_register,
        pieces: vec![Piece {
            offset: line.number("offset")?.unwrap_or(0),
            data: None,
            result: returns.then(|| line.place(0)).transpose()?,
        }],
        scope: scope(line),
    };
    match prefix {
        "s" => scalar_operands(line, &mut access)?,
        "ds" => lds_operands(line, first, form.stride, &mut access)?,
        "buffer" => buffer_operands(line, &mut access)?,
        _ => flat_operands(line, prefix, first, &mut access)?,
    }
    let (reads, writes) = (line.registers(first..line.operands.len())?, line.registers(0..first)?);
    Ok(Some(Instruction { action: Action::Access(access), unit, reads, writes }))
}

fn form(mnemonic: &str) -> Option<Form> {
    let (mut verb, mut ty) = (Vec::new(), None);
    let (mut half_register, mut shift, mut stride) = (false, 0, None);
    for word in mnemonic.split('_') {
        let (letters, digits) = word.split_at(word.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        match word {
            "d16" => half_register = true,
            "hi" => shift = 16,
            "2addr" => stride = Some(1),
            "stride64" => stride = Some(64),
            "atomic" | "rtn" | "num" => {}
            _ if matches!(letters, "b" | "u" | "i" | "f" | "bf") => {
                ty = Some((letters, digits.parse::<u32>().ok()?))
            }
            _ => verb.push(word),
        }
    }
    let (letters, width) = ty?;
    let number = match (letters, width) {
        ("i", _) => Number::Signed,
        ("bf", _) => Number::Float(Format::Brain),
        ("f", 16) => Number::Float(Format::Half),
        ("f", 32) => Number::Float(Format::Single),
        ("f", _) => Number::Float(Format::Double),
        _ => Number::Unsigned,
    };
    let size = if verb.first() == Some(&"pk") { 4 } else { width as usize / 8 };
    let kind = match verb[..] {
        ["load"] => AccessKind::Load,
        ["store"] => AccessKind::Store,
        _ if stride.is_some() => return None,
        _ => AccessKind::Atomic { update: update(&verb)?, number, second: None },
    };
    let field = Field { shift, width: 8 * size.min(4) as u32, signed: number == Number::Signed };
    Some(Form { kind, size, field, half_register, stride: stride.map(|stride| stride * size as i64) })
}

fn update(verb: &[&str]) -> Option<Update> {
    Some(match verb {
        ["swap" | "storexchg"] => Update::Swap,
        ["cmpswap" | "cmpstore" | "cmpst"] => Update::CompareSwap,
        ["add"] | ["pk", "add"] => Update::Add,
        ["sub"] => Update::Subtract,
        ["rsub"] => Update::ReverseSubtract,
        ["csub"] | ["sub", "clamp"] => Update::SubtractOrZero,
        ["cond", "sub"] => Update::SubtractOrKeep,
        ["min"] => Update::Min,
        ["max"] => Update::Max,
        ["and"] => Update::And,
        ["or"] => Update::Or,
        ["xor"] => Update::Xor,
        ["mskor"] => Update::MaskOr,
        ["inc"] => Update::Increment,
        ["dec"] => Update::Decrement,
        _ => return None,
    })
}

pub fn named_scope(line: &Line) -> Scope {
    match line.modifier("scope") {
        Some("SCOPE_SE") => Scope::WorkGroup,
        Some("SCOPE_DEV") => Scope::Device,
        Some("SCOPE_SYS") => Scope::System,
        _ => Scope::ComputeUnit,
    }
}

/// Before RDNA 4, cache bits say how far a load reaches.
fn scope(line: &Line) -> Scope {
    let [glc, dlc, sc0, sc1, ..] = ["glc", "dlc", "sc0", "sc1", "slc", "nv", "nt"].map(|bit| line.has(bit));
    match line.generation {
        _ if sc1 => Scope::Device,
        _ if sc0 => Scope::WorkGroup,
        Generation::Rdna1 | Generation::Rdna2 if glc && !dlc => Scope::WorkGroup,
        _ if glc => Scope::Device,
        _ => named_scope(line),
    }
}

/// An address operand, unless it is `off`.
fn address(line: &Line, index: usize, narrow: Type) -> Decoded<Option<Source>> {
    let ty = if line.operand(index)?.words == 2 { U64 } else { narrow };
    Ok(Some(line.place(index)?)
        .filter(|place| *place != Place::Scalar(Sgpr::NULL))
        .map(|place| Source::whole(place, ty)))
}

fn scalar_operands(line: &Line, access: &mut Access) -> Decoded<()> {
    access.segment = Segment::Constant;
    access.scalar_address = address(line, 1, U32)?;
    match line.operand(2)?.place(U64) {
        Place::Constant(offset) => access.pieces[0].offset += offset as i64,
        register => access.scalar_offset = Some(register),
    }
    Ok(())
}

fn lds_operands(line: &Line, first: usize, stride: Option<i64>, access: &mut Access) -> Decoded<()> {
    access.segment = Segment::Lds;
    access.vector_address = address(line, first, U32)?;
    let mut data = [line.vgpr(first + 1).ok(), line.vgpr(first + 2).ok()];
    if line.name.starts_with("ds_cmpst_") {
        data.reverse();
    }
    access.pieces[0].data = data[0];
    if let AccessKind::Atomic { second, .. } = &mut access.kind {
        *second = data[1];
    }
    if let Some(stride) = stride {
        let offset = |name| Decoded::Ok(stride * line.number(name)?.unwrap_or(0));
        let result = (first == 1)
            .then(|| line.vgpr(0))
            .transpose()?
            .map(|register| Place::Vector(register + access.size / 4));
        access.pieces[0].offset = offset("offset0")?;
        access.pieces.push(Piece { offset: offset("offset1")?, data: data[1], result });
    }
    Ok(())
}

fn buffer_operands(line: &Line, access: &mut Access) -> Decoded<()> {
    match access.kind {
        AccessKind::Load => {}
        AccessKind::Store => access.pieces[0].data = Some(line.vgpr(0)?),
        AccessKind::Atomic { .. } => return Err(UNKNOWN.to_owned()),
    }
    access.segment = Segment::Buffer(line.sgpr(2)?);
    access.vector_address = if line.has("offen") { address(line, 1, U32)? } else { None };
    access.scalar_offset = Some(line.place(3)?);
    Ok(())
}

fn flat_operands(line: &Line, prefix: &str, first: usize, access: &mut Access) -> Decoded<()> {
    let is_signed = line.generation == Generation::Cdna5 || prefix == "scratch" && line.generation.is_gfx12();
    let offset = if is_signed { Type::Signed(32) } else { U32 };
    access.segment = match prefix {
        "flat" => Segment::Flat,
        "scratch" => Segment::Scratch,
        _ => Segment::Global,
    };
    access.vector_address = address(line, first, offset)?;
    let mut next = first + 1;
    if access.kind != AccessKind::Load {
        let data = line.vgpr(next)?;
        access.pieces[0].data = Some(data);
        if let AccessKind::Atomic { update: Update::CompareSwap, second, .. } = &mut access.kind {
            *second = Some(data + access.size / 4);
        }
        next += 1;
    }
    if next < line.operands.len() {
        access.scalar_address = address(line, next, offset)?;
    }
    Ok(())
}
