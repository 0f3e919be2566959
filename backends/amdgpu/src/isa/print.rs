//! Writes instructions as LLVM's assembler reads them, so that it picks the encoding that we did.

use std::fmt::{self, Display, Formatter};

use super::{Aperture, Dpp, Format, Inst, Opcode, Operand, Slot, WaitCount, delay, dependency};
use crate::cpu::{Cpu, Family, Feature};

const INLINE_FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
const DELAYS: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
const SCOPES: [&str; 4] = ["", " scope:SCOPE_SE", " scope:SCOPE_DEV", " scope:SCOPE_SYS"];

/// Displays one of [`issues`](super::issues).
pub struct Printer<'a> {
    pub issue: &'a [Inst],
    pub cpu: Cpu,
    /// The text of the label or symbol among the operands.
    pub reference: &'a str,
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [inst] = self.issue else {
            for (inst, separator) in self.issue.iter().zip(["", " :: "]) {
                write!(f, "{separator}v_dual_{}", inst.op.mnemonic(self.cpu).trim_start_matches("v_"))?;
                self.operands(inst, f)?;
            }
            return Ok(());
        };
        f.write_str(inst.op.mnemonic(self.cpu))?;
        f.write_str(match (inst.is_short(self.cpu), inst.mods.dpp) {
            (true, Some(_)) => "_dpp",
            (false, Some(_)) => "_e64_dpp",
            _ if !inst.op.has_two_encodings(self.cpu) => "",
            (true, None) => "_e32",
            (false, None) => "_e64",
        })?;
        self.operands(inst, f)?;
        match inst.op.format() {
            Format::Valu | Format::ShortValu | Format::Packed => valu_modifiers(inst, self.cpu, f),
            _ => self.memory_modifiers(inst, f),
        }
    }
}

impl Printer<'_> {
    fn operands(&self, inst: &Inst, f: &mut Formatter<'_>) -> fmt::Result {
        let row = inst.op.row();
        let mut separator = " ";
        for (index, (&slot, &operand)) in row.slots.iter().zip(&inst.operands).enumerate() {
            let implied = self.issue.len() == 2 && slot == Slot::Mask;
            if implied || operand == Operand::Off && index < row.results {
                continue;
            }
            f.write_str(std::mem::replace(&mut separator, ", "))?;
            let source = index
                .checked_sub(row.results)
                .filter(|_| inst.op.takes_absolute() || row.format == Format::Valu);
            let has = |mask: u8| source.is_some_and(|source| mask >> source & 1 != 0);
            let (open, close) = match (has(inst.mods.neg), has(inst.mods.abs)) {
                (false, false) => ("", ""),
                (false, true) => ("|", "|"),
                (true, true) => ("-|", "|"),
                (true, false) if operand.is_constant() => ("neg(", ")"),
                (true, false) => ("-", ""),
            };
            f.write_str(open)?;
            match operand {
                Operand::Off if row.format == Format::Smem => write!(f, "{:#x}", inst.mods.offset)?,
                Operand::Const(bits) if slot == Slot::Imm => self.immediate(inst.op, bits & 0xffff, f)?,
                _ => self.operand(operand, slot, inst.dwords(index, self.cpu.wave()), f)?,
            }
            f.write_str(close)?;
        }
        Ok(())
    }

    fn operand(&self, operand: Operand, slot: Slot, dwords: u8, f: &mut Formatter<'_>) -> fmt::Result {
        let mut tuple = |file: &str, first: u8| match dwords {
            1 => write!(f, "{file}{first}"),
            _ => write!(f, "{file}[{first}:{}]", first + (dwords - 1)),
        };
        let name = match operand {
            Operand::VCC if dwords == 2 => "vcc",
            Operand::VCC => "vcc_lo",
            Operand::VCC_HIGH => "vcc_hi",
            Operand::Sgpr(number @ 102..=103) if self.cpu.family() == Family::Gfx9 => {
                ["flat_scratch_lo", "flat_scratch_hi"][usize::from(number % 2)]
            }
            Operand::M0 => "m0",
            Operand::NULL => "null",
            Operand::EXEC if dwords == 2 => "exec",
            Operand::EXEC => "exec_lo",
            Operand::EXEC_HIGH => "exec_hi",
            Operand::Sgpr(number @ 108..) => return tuple("ttmp", number - 108),
            Operand::Sgpr(number) => return tuple("s", number),
            Operand::Vgpr(number) => return tuple("v", number),
            Operand::Const(bits) | Operand::ConstHigh(bits) => match operand.inline_code(slot) {
                Some(code @ 128..=192) => return write!(f, "{}", code - 128),
                Some(code @ 193..=208) => return write!(f, "-{}", code - 192),
                Some(code @ 240..=248) => INLINE_FLOATS[code as usize - 240],
                // The assembler takes no modifier on the bits of a double.
                _ if slot == Slot::F64 && double(bits).is_normal() => return write!(f, "{:?}", double(bits)),
                _ => return write!(f, "{bits:#x}"),
            },
            Operand::Off => "off",
            Operand::Aperture(Aperture::Shared) => "src_shared_base",
            Operand::Aperture(Aperture::Private) => "src_private_base",
            Operand::Aperture(Aperture::ScratchLow) => "src_flat_scratch_base_lo",
            Operand::Aperture(Aperture::ScratchHigh) => "src_flat_scratch_base_hi",
            Operand::Label(_) | Operand::Function(_) | Operand::Global(_) => self.reference,
        };
        f.write_str(name)
    }

    fn immediate(&self, op: Opcode, bits: u32, f: &mut Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        let mut separator = " ";
        match op {
            Opcode::s_waitcnt => {
                let WaitCount { vm, lgkm } = WaitCount::from_bits(bits, self.cpu);
                let counts =
                    [("vmcnt", vm, WaitCount::MAX), ("lgkmcnt", lgkm, WaitCount::lgkm_max(self.cpu))];
                let waits = counts.into_iter().filter(|(_, count, max)| count < max);
                parts.extend(waits.map(|(name, count, _)| format!("{name}({count})")));
            }
            Opcode::s_waitcnt_depctr => {
                let waits = dependency::ALL.into_iter().filter(|field| field.get(bits) < field.max());
                parts.extend(waits.map(|field| format!("{}({})", field.name, field.get(bits))));
            }
            Opcode::s_delay_alu => {
                separator = " | ";
                for (field, names) in
                    [(delay::FIRST, &DELAYS[..]), (delay::SKIP, &SKIPS), (delay::SECOND, &DELAYS)]
                {
                    let name = names.get(field.get(bits) as usize).filter(|_| field.get(bits) != 0);
                    parts.extend(name.map(|name| format!("{}({name})", field.name)));
                }
            }
            Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32 => {
                let name = match (bits & 63, self.cpu.family()) {
                    (1, Family::Gfx12) => "HW_REG_WAVE_MODE".into(),
                    (1, _) => "HW_REG_MODE".into(),
                    (20, Family::Gfx10) => "HW_REG_FLAT_SCR_LO".into(),
                    (21, Family::Gfx10) => "HW_REG_FLAT_SCR_HI".into(),
                    (number, _) => number.to_string(),
                };
                parts.push(format!("hwreg({name}, {}, {})", bits >> 6 & 31, (bits >> 11) + 1));
            }
            Opcode::s_barrier_wait => parts.push((bits as i16).to_string()),
            _ => {}
        }
        if parts.is_empty() { write!(f, "{bits:#x}") } else { f.write_str(&parts.join(separator)) }
    }

    fn memory_modifiers(&self, inst: &Inst, f: &mut Formatter<'_>) -> fmt::Result {
        let (format, offset) = (inst.op.format(), inst.mods.offset);
        match format {
            Format::Smem if inst.operands[2] == Operand::Off => {}
            Format::DsPair => write!(f, " offset0:{} offset1:{}", offset & 255, offset >> 8)?,
            _ if offset != 0 => write!(f, " offset:{offset}")?,
            _ => {}
        }
        if !format.is_vector_memory() {
            Ok(())
        } else if self.cpu.family() == Family::Gfx12 {
            f.write_str(if inst.is_returning_atomic() { " th:TH_ATOMIC_RETURN" } else { "" })?;
            f.write_str(SCOPES[inst.cache_scope(self.cpu) as usize])
        } else {
            let (first, second) = inst.cache_bits(self.cpu);
            let names = if self.cpu.has(Feature::ScopeBits) { [" sc0", " sc1"] } else { [" glc", " dlc"] };
            write!(f, "{}{}", if first { names[0] } else { "" }, if second { names[1] } else { "" })
        }
    }
}

fn double(upper_half: u32) -> f64 {
    f64::from_bits(u64::from(upper_half) << 32)
}

fn valu_modifiers(inst: &Inst, cpu: Cpu, f: &mut Formatter<'_>) -> fmt::Result {
    let (row, mods) = (inst.op.row(), inst.mods);
    let sources = row.sources().len();
    let mut list = |name: &str, mask: u8, default: u8, result: bool| {
        let bits =
            (0..sources).chain(result.then_some(3)).map(|bit| ["0", "1"][usize::from(mask >> bit & 1)]);
        if mask == default { Ok(()) } else { write!(f, " {name}:[{}]", bits.collect::<Vec<_>>().join(",")) }
    };
    if inst.op == Opcode::v_fma_mix_f32 {
        list("op_sel", mods.high, 0, false)?;
        list("op_sel_hi", !mods.low & 7, 0, false)?;
    } else if row.format == Format::Packed {
        list("op_sel", mods.high, 0, false)?;
        list("op_sel_hi", !mods.low, !0, false)?;
        list("neg_lo", mods.neg, 0, false)?;
        list("neg_hi", inst.upper_negations(), 0, false)?;
    } else {
        list("op_sel", mods.high, 0, !row.accumulates)?;
    }
    if mods.clamp {
        f.write_str(" clamp")?;
    }
    match mods.dpp {
        None => return Ok(()),
        Some(Dpp::QuadPermute(lanes)) => {
            write!(f, " quad_perm:[{},{},{},{}]", lanes & 3, lanes >> 2 & 3, lanes >> 4 & 3, lanes >> 6)?;
        }
        Some(Dpp::RowShiftLeft(count)) => write!(f, " row_shl:{count}")?,
        Some(Dpp::RowShiftRight(count)) => write!(f, " row_shr:{count}")?,
        Some(Dpp::RowRotate(count)) => write!(f, " row_ror:{count}")?,
        Some(Dpp::RowMirror) => f.write_str(" row_mirror")?,
        Some(Dpp::HalfMirror) => f.write_str(" row_half_mirror")?,
        Some(Dpp::RowBroadcast) => f.write_str(" row_bcast:15")?,
        Some(Dpp::RowShare(lane)) if cpu.family() == Family::Gfx9 => write!(f, " row_newbcast:{lane}")?,
        Some(Dpp::RowShare(lane)) => write!(f, " row_share:{lane}")?,
        Some(Dpp::RowXor(mask)) => write!(f, " row_xmask:{mask}")?,
    }
    f.write_str(" row_mask:0xf bank_mask:0xf")
}
