//! Compares the encoder and the printer with `llvm-mc`, for every row on every generation.

use std::process::Command;

use fastrand::Rng;
use pisac_ir::{Loc, Order, Scope};

use super::*;
use crate::cpu::{Cpu, Feature};

/// How many different instructions are made from each row.
const SAMPLES: usize = 24;

/// What `llvm-mc` makes of each line.
fn assemble(lines: &[String], cpu: Cpu) -> Vec<Vec<u32>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, lines.join("\n")).unwrap();
    let output = Command::new("llvm-mc-22")
        .args(["-triple=amdgcn-amd-amdhsa", &format!("-mcpu={cpu}"), "-show-encoding"])
        .arg(file.path())
        .output()
        .expect("llvm-mc-22 is installed");
    assert!(output.stderr.is_empty(), "{cpu}: {}", String::from_utf8_lossy(&output.stderr));
    let words = |line: &str| {
        let list = line.split_once("encoding: [")?.1.trim_end_matches(']');
        let bytes: Vec<u8> =
            list.split(',').map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap()).collect();
        Some(bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect())
    };
    String::from_utf8(output.stdout).unwrap().lines().filter_map(words).collect()
}

fn words(issue: &[Inst], cpu: Cpu) -> Vec<u32> {
    let mut words = Vec::new();
    encode(issue, cpu, &mut words);
    words
}

fn compare(issues: &[Vec<Inst>], cpu: Cpu) {
    let lines: Vec<String> =
        issues.iter().map(|issue| Printer { issue, cpu, reference: "0" }.to_string()).collect();
    let expected = assemble(&lines, cpu);
    assert_eq!(expected.len(), lines.len());
    let differences = issues.iter().zip(&lines).zip(&expected).filter_map(|((issue, line), expected)| {
        let ours = words(issue, cpu);
        (ours != *expected).then(|| format!("{line}: {ours:08x?}, but llvm-mc has {expected:08x?}\n"))
    });
    let differences: String = differences.collect();
    assert!(differences.is_empty(), "{cpu}:\n{differences}");
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn immediate(op: Opcode, cpu: Cpu, rng: &mut Rng) -> Operand {
    Operand::Const(match op {
        Opcode::s_waitcnt => WaitCount { vm: rng.u32(..64), lgkm: rng.u32(..64) }.bits(cpu),
        Opcode::s_waitcnt_depctr => {
            let bits = pick(rng, &dependency::ALL).set(dependency::NONE, 0);
            pick(rng, &dependency::ALL).set(bits, 0)
        }
        Opcode::s_delay_alu => delay::SECOND.set(delay::SKIP.set(rng.u32(..12), rng.u32(..6)), rng.u32(..12)),
        Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32 => {
            use HardwareRegister::*;
            return pick(rng, &[Mode, ScratchLow, ScratchHigh]).bits(rng.u32(..16), rng.u32(1..16));
        }
        _ => rng.u32(..0x10000),
    })
}

fn operand(op: Opcode, slot: Slot, cpu: Cpu, rng: &mut Rng) -> Operand {
    let floats = [
        0x3c00,
        0xc400,
        0x3118,
        0x3f80_0000,
        0xc080_0000,
        0x3e22_f983,
        0x3ff0 << 48,
        0x4024 << 48,
        0x7fe0 << 48,
        0x0123 << 48,
    ];
    let integers =
        [0, 64, 65, 0x1234, 0x1234_5678, 0x8000_0000, -1i64 as u64, -16i64 as u64, -17i64 as u64, 1 << 32];
    match (slot, rng.u8(..12)) {
        (Slot::Target, _) => Operand::Label(Label::from_u32(0)),
        (Slot::Imm, _) => immediate(op, cpu, rng),
        _ if op == Opcode::s_barrier_signal => Operand::Const(u32::MAX),
        _ if op == Opcode::s_waitcnt_vscnt => Operand::NULL,
        (Slot::Literal, _) => Operand::Const(rng.u32(..)),
        (Slot::Mask, 0..8) => Operand::VCC,
        (_, 0) => Operand::Off,
        (_, 1) => Operand::constant(pick(rng, &floats), slot).unwrap_or_default(),
        (_, 2) => Operand::constant(pick(rng, &integers), slot).unwrap_or_default(),
        (Slot::B32 | Slot::F32, 3) => {
            pick(rng, &[Operand::EXEC, Operand::M0, Operand::NULL, Operand::trap_register(7)])
        }
        (Slot::B64, 3) => Operand::Aperture(pick(rng, &[Aperture::Shared, Aperture::Private])),
        (_, 6..) if slot.takes_vgpr() && !op.format().is_salu() => Operand::Vgpr(rng.u8(..)),
        _ => Operand::Sgpr(rng.u8(..(102 - slot.dwords(cpu.wave())) / 2) * 2),
    }
}

fn modifiers(op: Opcode, cpu: Cpu, rng: &mut Rng) -> Modifiers {
    let row = op.row();
    let mask = |wanted: &dyn Fn(Slot) -> bool| -> u8 {
        row.sources().iter().enumerate().map(|(index, &slot)| u8::from(wanted(slot)) << index).sum()
    };
    let (floats, halves, all) = (mask(&Slot::is_float), mask(&Slot::is_16_bit), mask(&|_| true));
    let mut mods = Modifiers::default();
    match (row.format, rng.u8(..8)) {
        (Format::Valu, 0) => (mods.neg, mods.abs) = (rng.u8(..) & floats, rng.u8(..) & floats),
        (Format::Valu, 1) => {
            mods.clamp = matches!(op, Opcode::v_add_f32 | Opcode::v_add_nc_i32 | Opcode::v_add_nc_i16)
        }
        (Format::Valu, 2) if op == Opcode::v_fma_f16 => mods.high = rng.u8(..) & (halves | 8),
        (Format::Valu, 3) if op.dual_number(cpu).is_some() || op == Opcode::v_add3_u32 => {
            use Dpp::*;
            let counted = [RowShiftLeft, RowShiftRight, RowShare, RowXor, RowRotate, QuadPermute];
            let counted = pick(rng, &counted)(rng.u8(1..16));
            mods.dpp = Some(pick(rng, &[counted, counted, counted, RowMirror, HalfMirror, RowBroadcast]));
        }
        (Format::Packed, _) if op == Opcode::v_fma_mix_f32 => {
            [mods.neg, mods.abs, mods.high, mods.low] = [(); 4].map(|()| rng.u8(..8));
        }
        (Format::Packed, _) if op == Opcode::v_dot4_i32_iu8 => mods.neg = rng.u8(..4),
        (Format::Packed, 0..4) if row.sources()[0] != Slot::B32 => {
            (mods.neg, mods.high, mods.low) = (rng.u8(..) & floats, rng.u8(..) & all, rng.u8(..) & all);
        }
        (Format::DsPair, _) => mods.offset = rng.i32(0..0x10000),
        (_, 0..6) if row.loads || row.stores => mods.offset = rng.i32(..) >> rng.u32(8..24),
        _ => {}
    }
    if row.format.is_vector_memory() && rng.bool() {
        mods.ordering = Some(Ordering { order: Order::Relaxed, scope: pick(rng, Scope::ALL) });
    }
    mods
}

/// An instruction that keeps our rules. `llvm-mc` is the judge of those too.
fn sample(op: Opcode, cpu: Cpu, rng: &mut Rng) -> Inst {
    let attempt = |_| {
        let operands: Vec<Operand> = op.row().slots.iter().map(|&slot| operand(op, slot, cpu, rng)).collect();
        Some(Inst::new(op, &operands, Loc::NONE).with(modifiers(op, cpu, rng)))
            .filter(|inst| inst.fault(cpu).is_none())
    };
    (0..10_000).find_map(attempt).unwrap_or_else(|| panic!("no operands fit {op:?} on {cpu}"))
}

#[test]
fn every_row_encodes_as_llvm_assembles_its_text() {
    let mut rng = Rng::with_seed(1);
    for cpu in Cpu::one_of_each_generation() {
        let rows = Opcode::ALL.iter().filter(|op| op.number(cpu).is_some());
        let samples = rows.flat_map(|&op| [op; SAMPLES]).map(|op| vec![sample(op, cpu, &mut rng)]);
        compare(&samples.collect::<Vec<_>>(), cpu);
    }
}

#[test]
fn the_pairs_that_we_form_encode_as_llvm_assembles_them() {
    let mut rng = Rng::with_seed(2);
    for cpu in Cpu::one_of_each_generation().filter(|cpu| cpu.has(Feature::DualIssue)) {
        let ops: Vec<Opcode> =
            Opcode::ALL.iter().copied().filter(|op| op.dual_number(cpu).is_some()).collect();
        let mut insts: Vec<Inst> = (0..4000).map(|_| sample(pick(&mut rng, &ops), cpu, &mut rng)).collect();
        crate::late::dual::run(&mut insts, cpu);
        let pairs: Vec<Vec<Inst>> = issues(&insts).filter(|issue| issue.len() == 2).map(Vec::from).collect();
        assert!(ops.iter().all(|&op| pairs.iter().flatten().any(|inst| inst.op == op)));
        compare(&pairs, cpu);
    }
}

#[test]
fn s_bfe_i64_has_its_documented_encoding() {
    let inst =
        Inst::new(Opcode::s_bfe_i64, &[Operand::Sgpr(2), Operand::Sgpr(6), Operand::Sgpr(9)], Loc::NONE);
    for &cpu in Cpu::ALL {
        let identifier = match cpu.generation().name {
            "CDNA 1" | "CDNA 2" | "CDNA 3" | "CDNA 4" => 0b10 << 30 | 40 << 23,
            "RDNA 1" | "RDNA 2" => 0b10 << 30 | 42 << 23,
            _ => 0x9480_0000,
        };
        assert_eq!(words(&[inst], cpu), [identifier | 2 << 16 | 9 << 8 | 6], "{cpu}");
    }
}

#[test]
fn breaches_of_the_operand_rules_are_faults() {
    use Operand::{Const, Sgpr, Vgpr};
    for (cpu, op, operands, fault) in [
        (Cpu::Gfx1100, Opcode::v_fma_f32, &[Vgpr(0), Sgpr(0), Sgpr(1), Sgpr(1)][..], None),
        (
            Cpu::Gfx1100,
            Opcode::v_fma_f32,
            &[Vgpr(0), Sgpr(0), Sgpr(1), Const(99)],
            Some("it has too many scalar sources"),
        ),
        (Cpu::Gfx1100, Opcode::s_add_u32, &[Sgpr(0), Const(98), Const(99)], Some("it has two literals")),
        (Cpu::Gfx1100, Opcode::s_mov_b64, &[Sgpr(1), Const(0)], Some("an operand does not fit its place")),
        (Cpu::Gfx1100, Opcode::s_add_f32, &[Sgpr(0); 3], Some("the processor lacks it")),
        (
            Cpu::Gfx1100,
            Opcode::v_mad_u64_u32,
            &[Vgpr(0), Operand::NULL, Vgpr(1), Vgpr(2), Const(0)],
            Some("its result overlaps a source"),
        ),
        (Cpu::Gfx1150, Opcode::v_mad_u64_u32, &[Vgpr(0), Operand::NULL, Vgpr(1), Vgpr(2), Const(0)], None),
        (Cpu::Gfx942, Opcode::v_add_f32, &[Vgpr(0), Const(99), Vgpr(0)], None),
        (Cpu::Gfx942, Opcode::v_add_f32, &[Vgpr(0), Vgpr(0), Const(99)], Some("it cannot take a literal")),
        (
            Cpu::Gfx942,
            Opcode::v_add_f32,
            &[Vgpr(0), Sgpr(0), Sgpr(1)],
            Some("it has too many scalar sources"),
        ),
        (
            Cpu::Gfx942,
            Opcode::s_mov_b32,
            &[Operand::NULL, Sgpr(0)],
            Some("an operand does not fit its place"),
        ),
        (
            Cpu::Gfx90a,
            Opcode::scratch_load_b32,
            &[Vgpr(0), Operand::Off, Operand::Off],
            Some("it has no address"),
        ),
        (Cpu::Gfx1200, Opcode::v_add_f64, &[Vgpr(1); 3], None),
        (Cpu::Gfx1250, Opcode::v_add_f64, &[Vgpr(1); 3], Some("an operand does not fit its place")),
    ] {
        assert_eq!(Inst::new(op, operands, Loc::NONE).fault(cpu), fault, "{op:?} on {cpu}");
    }
}

#[test]
fn rdna2_takes_negative_scratch_offsets_only_in_whole_words() {
    let takes = |cpu, offset| Opcode::scratch_load_u8.takes_offset(cpu, offset);
    assert_eq!([-4, -3, 3].map(|offset| takes(Cpu::Gfx1030, offset)), [true, false, true]);
    assert!(takes(Cpu::Gfx1100, -3));
}
