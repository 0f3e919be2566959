//! Instructions and modifiers that move values between lanes, or between registers chosen at run time.

use std::array::from_fn;

use super::Line;
use super::syntax::Decoded;
use crate::instruction::{Action, Dpp, Instruction, LaneMove, Pattern, Permutation, Place, Unit};

use crate::registers::{LANES, Sgpr};

pub fn decode(line: &Line) -> Decoded<Option<Instruction>> {
    let name = line.name.as_str();
    let offset = || Decoded::Ok(line.number("offset")?.unwrap_or(0) as u64);
    let through_lds = |from, pattern| {
        let reads_inactive = name.contains("_fi_");
        Decoded::Ok(LaneMove::Permute {
            to: line.vgpr(0)?,
            from: line.vgpr(from)?,
            pattern,
            reads_inactive,
            zero_fills: true,
        })
    };
    let movement = match name {
        "v_readfirstlane_b32" => LaneMove::ReadFirst { to: line.sgpr(0)?, from: line.vgpr(1)? },
        "v_readlane_b32" => LaneMove::Read { to: line.sgpr(0)?, from: line.vgpr(1)?, lane: line.place(2)? },
        "v_writelane_b32" => {
            LaneMove::Write { to: line.vgpr(0)?, from: line.place(1)?, lane: line.place(2)? }
        }
        "v_permlane16_b32" | "v_permlanex16_b32" | "v_permlane16_var_b32" | "v_permlanex16_var_b32" => {
            let other_row = name.contains('x');
            let pattern = match name.contains("var") {
                true => Pattern::InRow { selector: line.vgpr(2)?, other_row },
                false => Pattern::Nibbles { low: line.place(2)?, high: line.place(3)?, other_row },
            };
            let options = line.bits("op_sel").unwrap_or(0);
            let (reads_inactive, zero_fills) = (options & 1 != 0, options & 2 != 0);
            LaneMove::Permute { to: line.vgpr(0)?, from: line.vgpr(1)?, pattern, reads_inactive, zero_fills }
        }
        "ds_bpermute_b32" | "ds_bpermute_fi_b32" => {
            through_lds(2, Pattern::ByteAddress { address: line.vgpr(1)?, offset: offset()? })?
        }
        "ds_swizzle_b32" => {
            // The encoding is simpler than the disassembler's description of it.
            line.modifier("offset");
            through_lds(1, Pattern::Fixed(swizzle(line.encoding[0] as u16)?))?
        }
        "ds_permute_b32" => LaneMove::Scatter {
            to: line.vgpr(0)?,
            address: line.vgpr(1)?,
            from: line.vgpr(2)?,
            offset: offset()?,
        },
        "v_movrels_b32" | "v_movreld_b32" | "v_movrelsd_b32" | "s_movrels_b32" | "s_movreld_b32"
        | "s_movrels_b64" | "s_movreld_b64" => {
            let (moves_to, moves_from) = (name.contains("d_"), name.contains("rels"));
            LaneMove::Relative {
                to: line.place(0)?,
                from: line.place(1)?,
                words: line.operand(0)?.words,
                moves_to,
                moves_from,
            }
        }
        _ => return Ok(None),
    };
    let (mut reads, mut writes) = (line.registers(1..line.operands.len())?, line.registers([0])?);
    if let LaneMove::Relative { moves_to, moves_from, .. } = movement {
        // The registers that these touch are checked when they are known.
        reads = line.registers((!moves_from).then_some(1))?;
        writes = line.registers((!moves_to).then_some(0))?;
        reads.add(Place::Scalar(Sgpr::M0), 1);
    }
    let unit = match name.as_bytes()[0] {
        b'd' => Unit::Lds,
        b's' => Unit::ScalarAlu,
        _ => Unit::VectorAlu,
    };
    Ok(Some(Instruction { action: Action::Lanes(movement), unit, reads, writes }))
}

/// Each 32 lanes are permuted among themselves.
fn swizzle(control: u16) -> Decoded<[u8; LANES]> {
    let field = |shift: u16| usize::from(control >> shift & 31);
    let rotation = if control & 0x400 == 0 { field(5) } else { 32 - field(5) };
    if control >= 0xe000 {
        return Err("the FFT swizzle is not simulated".to_owned());
    }
    let within_half = |lane: usize| match control {
        0xc000.. => lane & field(0) | (lane + rotation) & !field(0) & 31,
        0x8000.. => lane & !3 | field(2 * (lane as u16 & 3)) & 3,
        _ => (lane & field(0) | field(5)) ^ field(10),
    };
    Ok(from_fn(|lane| (lane & 32 | within_half(lane & 31)) as u8))
}

/// DPP permutes the first source, except where the hardware exchanges the sources beforehand. The
/// manuals omit this. It was measured by the authors of ACO and LLVM (LLVM's pull request 216835),
/// who agree on integer subtractions, and on shifts only before RDNA 3.
fn permuted_source(line: &Line) -> Decoded<usize> {
    match line.name.split('_').nth(1) {
        Some("subrev") if !line.name.contains("_f") => Ok(1),
        Some("lshlrev" | "lshrrev" | "ashrrev") if line.generation.has_old_names() => Ok(1),
        Some("lshlrev" | "lshrrev" | "ashrrev") => {
            Err("reports differ on which source of a shift DPP permutes".to_owned())
        }
        _ => Ok(0),
    }
}

pub fn dpp(line: &Line) -> Decoded<Option<Dpp>> {
    if !line.mnemonic.ends_with("_dpp") {
        return Ok(None);
    }
    let within_row = |select: &dyn Fn(i64) -> i64| {
        from_fn(|lane| {
            u8::try_from(select(lane as i64 & 15))
                .ok()
                .filter(|from| *from < 16)
                .map(|from| lane as u8 & !15 | from)
        })
    };
    let from = if let Some(list) = line.list("quad_perm").or(line.list("dpp8")) {
        from_fn(|lane| Some((lane - lane % list.len()) as u8 + list[lane % list.len()]))
    } else if let Some(count) = line.number("row_shl")? {
        within_row(&|lane| lane + count)
    } else if let Some(count) = line.number("row_shr")? {
        within_row(&|lane| lane - count)
    } else if let Some(count) = line.number("row_ror")? {
        within_row(&|lane| (lane - count) & 15)
    } else if let Some(shared) = line.number("row_share")?.or(line.number("row_newbcast")?) {
        within_row(&|_| shared)
    } else if let Some(last) = line.number("row_bcast")? {
        // The last lane of each row goes to the next row, or that of the first half to the second.
        from_fn(|lane| (lane as u8 & !(last as u8)).checked_sub(1))
    } else if line.has("wave_shl") {
        from_fn(|lane| Some(lane as u8 + 1).filter(|&from| usize::from(from) < LANES))
    } else if line.has("wave_shr") {
        from_fn(|lane| (lane as u8).checked_sub(1))
    } else if let Some(mask) = line
        .number("row_xmask")?
        .or(line.has("row_mirror").then_some(15))
        .or(line.has("row_half_mirror").then_some(7))
    {
        within_row(&|lane| lane ^ mask)
    } else {
        return Err("the DPP control is not simulated".to_owned());
    };
    let (rows, banks) = (line.number("row_mask")?.unwrap_or(15), line.number("bank_mask")?.unwrap_or(15));
    let enabled =
        (0..LANES).map(|lane| ((rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1) as u64) << lane).sum();
    let zero_fills = line.has("bound_ctrl") || line.has("dpp8");
    let permutation = Permutation { from, enabled, reads_inactive: line.has("fi"), zero_fills };
    Ok(Some(Dpp { source: permuted_source(line)?, permutation }))
}
