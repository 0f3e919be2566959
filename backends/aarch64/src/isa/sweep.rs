//! Compares every row of the table with `llvm-mc`, in every size and over the range of each operand.

use std::io::Write;
use std::process::{Command, Stdio};

use object::{Object, ObjectSection};

use super::*;
use crate::cpu::{Cpu, Features, Processor};

/// The words of `text`, or what the assembler says about it.
fn assemble(processor: Processor, text: &str) -> Result<Vec<u32>, String> {
    let mut assembler = Command::new("llvm-mc-22")
        .args(["-triple=aarch64-linux-gnu", "-filetype=obj", "-o", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("llvm-mc-22 is installed");
    write!(assembler.stdin.take().unwrap(), ".arch {}\n{text}", processor.arch()).unwrap();
    let output = assembler.wait_with_output().unwrap();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    let file = object::File::parse(&*output.stdout).unwrap();
    let code = file.section_by_name(".text").unwrap().data().unwrap();
    Ok(code.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

/// One line for each instruction, with what must follow a `movprfx`.
fn text(insts: &[Inst]) -> String {
    let line = |inst: &Inst| format!("{inst}\n{}", if is_prefix(inst) { "brk #0\n" } else { "" });
    insts.iter().map(line).collect()
}

fn is_prefix(inst: &Inst) -> bool {
    inst.op.row().mnemonic == "movprfx"
}

/// Values at and around the ends of every kind of immediate, masks and small floats.
fn immediates() -> Vec<i64> {
    let mut values: Vec<i64> = (-40..=70).collect();
    for shift in 0..64 {
        for run in [1_i64, 3, 7, 63, 127, 255, 4095, 0xffff, 0x3_ffff, 0x1ff_ffff] {
            values.extend([run << shift, !(run << shift), (run << shift).wrapping_neg()]);
        }
    }
    for pattern in [0x5555_5555_5555_5555_u64, 0x3333_3333_3333_3333, 0x0707_0707_0707_0707, 0xff_0000_00ff] {
        values.extend((0..8).map(|by| pattern.rotate_right(by) as i64));
    }
    // The sign, the exponent and four bits of fraction of each format.
    for (one, step, sign) in [(0x3c00_i64, 6, 15), (0x3f80_0000, 19, 31), (0x3ff << 52, 48, 63)] {
        values.extend((-52..84).flat_map(|n| [one + (n << step), (one + (n << step)) | 1 << sign]));
    }
    values.sort_unstable();
    values.dedup();
    values
}

/// Gives `inst` registers that it can encode.
fn with_registers(mut inst: Inst, random: &mut fastrand::Rng) -> Inst {
    for index in 0..inst.fields().len() {
        let (field, first) = (inst.fields()[index], inst.regs()[0]);
        let previous = inst.regs()[index.saturating_sub(1)];
        inst.regs_mut()[index] = match field.place {
            Place::Shared => first,
            Place::Tuple { position: 1.., .. } => Reg::physical(field.class(), previous.index() + 1),
            Place::Tuple { .. } if field.class() == Class::Z => Reg::z(random.u32(0..29)),
            Place::Tuple { .. } if index == 2 => first,
            Place::Tuple { .. } => Reg::x(2 * random.u32(0..15)),
            _ if field.class() == Class::P => {
                Reg::p(random.u32(0..8) + 8 * u32::from(random.bool() && field.role != Role::Governing))
            }
            _ if inst.op == Opcode::FLdp && index == 1 => Reg::z(first.index() ^ random.u32(1..32)),
            _ if field.class() == Class::Z => Reg::z(random.u32(0..32)),
            // Assemblers refuse a pair that overlaps itself or its base, and an index of zero.
            _ if inst.op.is(Traits::LOADS) || inst.op.is(Traits::STORES) => match field.view {
                View::IntOrSp(_) if random.bool() => Reg::SP,
                _ => Reg::x(3 * random.u32(0..10) + index as u32 % 3),
            },
            _ => match (random.u32(0..32), field.view) {
                (number, View::IntOrSp(_)) if number == 31 || inst.op == Opcode::MovSp && index == 1 => {
                    Reg::SP
                }
                (number, _) => Reg::x(number),
            },
        };
    }
    inst
}

fn samples(op: Opcode, immediates: &[i64], random: &mut fastrand::Rng) -> Vec<Inst> {
    let format = op.row().format;
    let regs: Vec<Reg> = format.regs.iter().map(|field| Reg::physical(field.class(), 0)).collect();
    let values = |index: usize| if index < format.immediates.len() { immediates } else { &[0; 1] };
    let mut all = Vec::new();
    for (size, source) in Size::ALL.into_iter().flat_map(|size| Size::ALL.map(|source| (size, source))) {
        if op.row().words.get(size, source).is_none() {
            continue;
        }
        let blank = Inst::new(op, size, &regs).with_source(source);
        let fitting = |index: usize, inst: Inst| -> Vec<i64> {
            let fits =
                |value| format.immediates.get(index).is_none_or(|kind| kind.encode(value, &inst).is_some());
            values(index).iter().copied().filter(|&value| fits(value)).collect()
        };
        let firsts = fitting(0, blank);
        assert!(!firsts.is_empty(), "{op:?} takes no immediate at {size:?}");
        for &first in firsts.iter().cycle().take(firsts.len().max(8)) {
            let inst = blank.with_imm(first);
            let second = random.choice(fitting(1, inst)).unwrap();
            all.push(with_registers(inst.with_imm2(second as i32), random));
        }
    }
    assert!(!all.is_empty(), "{op:?} has no size");
    all
}

#[test]
fn every_row_encodes_as_llvm_does() {
    let (immediates, mut random) = (immediates(), fastrand::Rng::with_seed(1));
    let all: Vec<Inst> = Opcode::ALL.iter().flat_map(|&op| samples(op, &immediates, &mut random)).collect();
    let mut processor = Cpu::Sve2p2.processor();
    processor.features = Features::of(Feature::ALL);
    let words = assemble(processor, &text(&all));
    let mut words = words.unwrap_or_else(|errors| panic!("{errors}")).into_iter();
    for inst in &all {
        let ours = inst.encode();
        let theirs = words.next();
        assert!(ours == theirs, "{:?}: `{inst}` is {theirs:08x?}, not {ours:08x?}", inst.op);
        if is_prefix(inst) {
            words.next();
        }
    }
}

#[test]
fn rows_know_what_they_need() {
    use Feature::*;
    let immediates = immediates();
    let mut random = fastrand::Rng::with_seed(3);
    // An assembler takes these two for any processor, since they only write a system register.
    let judged = Opcode::ALL.iter().filter(|op| !matches!(op, Opcode::Smstart | Opcode::Smstop));
    let all: Vec<Inst> = judged.map(|&op| samples(op, &immediates, &mut random)[0]).collect();
    for features in [
        &[][..],
        &[Lse, Sve],
        &[Lse, Sve, Bf16],
        &[Lse, Sve, I8mm],
        &[Sve, Sve2],
        &[Lse, Sve, Sve2, Bf16, I8mm],
        // To an assembler I8MM is apart from SME, though every processor with SME has it.
        &[Lse, Sme, I8mm],
        &[Lse, Sme, Sme2p2, I8mm],
    ] {
        let features = Features::of(features);
        let mut processor = Cpu::Sve2.processor();
        processor.architecture = "armv8-a";
        processor.features = features;
        // The next test judges the rows of Advanced SIMD, which an assembler takes with any of these.
        let is_taken = |inst: &&Inst| features.has(inst.op) || inst.op.row().feature == Base;
        let (present, absent): (Vec<Inst>, Vec<Inst>) = all.iter().partition(is_taken);
        assemble(processor, &text(&present))
            .unwrap_or_else(|errors| panic!("{}: {errors}", processor.arch()));
        let refusals = assemble(processor, &text(&absent)).unwrap_err();
        assert_eq!(refusals.matches("error:").count(), absent.len(), "{} has more rows", processor.arch());
    }
}

/// To an assembler SME implies Advanced SIMD, so it can only be asked which rows belong to that.
#[test]
fn rows_of_advanced_simd_are_illegal_in_streaming_mode() {
    let (immediates, mut random) = (immediates(), fastrand::Rng::with_seed(4));
    let base = Opcode::ALL.iter().filter(|op| op.row().feature == Feature::Base);
    let all = base.map(|&op| samples(op, &immediates, &mut random)[0]);
    let (illegal, legal): (Vec<Inst>, Vec<Inst>) = all.partition(|inst| inst.op.is(Traits::NOT_STREAMING));
    let processor =
        Processor { architecture: "armv8-a+nosimd", features: Features::of(&[]), ..Cpu::Sve2.processor() };
    assemble(processor, &text(&legal)).unwrap_or_else(|errors| panic!("{errors}"));
    let refusals = assemble(processor, &text(&illegal)).unwrap_err();
    assert_eq!(refusals.matches("requires: neon").count(), illegal.len());
}

#[test]
fn rows_know_whether_a_prefix_may_precede_them() {
    let (immediates, mut random) = (immediates(), fastrand::Rng::with_seed(2));
    let (mut allowed, mut forbidden) = (String::new(), Vec::new());
    for &op in Opcode::ALL {
        if op.row().format.regs.iter().any(|field| field.role == Role::Tied && field.class() == Class::Z) {
            let distinct =
                |inst: &Inst| inst.regs()[1..].iter().filter(|&&reg| reg == inst.regs()[0]).count() == 1;
            let inst = samples(op, &immediates, &mut random).into_iter().find(distinct).unwrap();
            let pair = format!("{}\n{inst}\n", Inst::new(Opcode::ZMovprfx, Size::D, &[inst.regs()[0]; 2]));
            if op.is(Traits::NO_PREFIX) { forbidden.push(pair) } else { allowed += &pair }
        }
    }
    assemble(Cpu::Sve2.processor(), &allowed).unwrap_or_else(|errors| panic!("{errors}"));
    let refusals = assemble(Cpu::Sve2.processor(), &forbidden.concat()).unwrap_err();
    assert_eq!(refusals.matches("following a movprfx").count(), forbidden.len());
}

#[test]
fn firstp_has_the_fields_of_its_reference_page() {
    let inst = Inst::new(Opcode::Firstp, Size::S, &[Reg::x(3), Reg::p(9), Reg::p(6)]);
    let (size, pg, pn, rd) = (0b10, 9, 6, 3);
    let word = 0b0010_0101 << 24 | size << 22 | 0b100_001 << 16 | 0b10 << 14 | pg << 10 | pn << 5 | rd;
    assert_eq!(inst.encode(), Some(word));
    assert_eq!(inst.to_string(), "firstp x3, p9, p6.s");
}

#[test]
fn operands_out_of_range_are_refused() {
    let (x, z, p) = (Reg::x(1), Reg::z(1), Reg::p(1));
    for inst in [
        Inst::new(Opcode::Add, Size::D, &[x, Reg::SP, x]),
        Inst::new(Opcode::AddImm, Size::D, &[x, Reg::ZR]),
        Inst::new(Opcode::AddImm, Size::D, &[x, x]).with_imm(4097),
        Inst::new(Opcode::AndImm, Size::S, &[x, x]).with_imm(5),
        Inst::new(Opcode::Ldr, Size::S, &[x, x]).with_imm(2),
        Inst::new(Opcode::ZAddM, Size::S, &[z, Reg::p(8), z, z]),
        Inst::new(Opcode::ZAddM, Size::S, &[z, p, Reg::z(2), z]),
        Inst::new(Opcode::ZAdd, Size::S, &[z, z, Reg::new_virtual(Class::Z, 1)]),
        Inst::new(Opcode::ZFadd, Size::B, &[z, z, z]),
        Inst::new(Opcode::Ld3, Size::D, &[z, Reg::z(2), Reg::z(4), p, x]),
    ] {
        assert_eq!(inst.encode(), None, "{inst}");
    }
}

#[test]
fn constants_have_their_values() {
    for value in immediates().into_iter().map(|value| value as u64).chain([0x1234_5678_9abc_def0]) {
        let mut held = 0;
        for inst in load_constant(Reg::x(0), Size::D, value) {
            assert!(inst.encode().is_some(), "{inst}");
            let bits = match inst.op {
                Opcode::Movn => !inst.imm as u64,
                Opcode::Movk => held & !(0xffff << inst.imm2) | (inst.imm as u64) << inst.imm2,
                _ => inst.imm as u64,
            };
            held = bits & u64::MAX >> (64 - inst.size.bits());
        }
        assert_eq!(held, value);
    }
}
