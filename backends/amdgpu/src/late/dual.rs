//! Pairs simple vector instructions for dual issue, moving the later one up to the earlier.

use super::shrink::swapped;
use crate::cpu::{Cpu, Feature};
use crate::isa::{Format, Inst, Opcode, Operand, Registers};

/// How many instructions ahead a partner is looked for.
const WINDOW: usize = 16;
/// The dual-issue opcodes from here on can only be the second of a pair.
const SECOND_ONLY: u32 = 16;

pub fn run(insts: &mut [Inst], cpu: Cpu) {
    // What loads have written and nothing has read yet. Moving a reader up would wait sooner.
    let mut loading = Registers::NONE;
    let mut index = 0;
    while index < insts.len() {
        let inst = insts[index];
        if inst.op.row().loads {
            loading |= inst.writes(cpu.wave());
        } else if !loading.is_empty() {
            loading = loading - inst.reads(cpu.wave());
        }
        if let Some((distance, pair)) = find_partner(&insts[index..], loading, cpu) {
            insts[index + 1..=index + distance].rotate_right(1);
            insts[index..index + 2].copy_from_slice(&pair);
            loading = loading - pair[0].reads(cpu.wave()) - pair[1].reads(cpu.wave());
            index += 1;
        }
        index += 1;
    }
}

fn is_candidate(inst: &Inst, cpu: Cpu) -> bool {
    inst.op.dual_number(cpu).is_some() && inst.mods.dpp.is_none() && inst.is_short(cpu)
}

fn find_partner(insts: &[Inst], loading: Registers, cpu: Cpu) -> Option<(usize, [Inst; 2])> {
    let first = insts.first().filter(|first| is_candidate(first, cpu))?;
    // This test is far cheaper than following the registers of the whole window.
    let may_pair =
        |other: &Inst| other.op.dual_number(cpu).is_some() && apart(first.operands[0], other.operands[0], 2);
    let last = insts[..insts.len().min(WINDOW)].iter().rposition(may_pair)?;
    // The partner may overwrite a source of `first`, which then leads the pair.
    let (mut read, mut written) = (Registers::NONE, first.writes(cpu.wave()));
    let mut late = Registers::NONE;
    for (distance, other) in insts.iter().enumerate().take(last + 1).skip(1) {
        let row = other.op.row();
        let sets_mode = row.results == 0 && row.format == Format::Sopk;
        if matches!(row.format, Format::Pseudo | Format::Sopp) || sets_mode || other.leaves_function() {
            return None;
        }
        let (reads, writes) = (other.reads(cpu.wave()), other.writes(cpu.wave()));
        if may_pair(other)
            && !reads.meets(&(written | late))
            && !writes.meets(&(read | written))
            && is_candidate(other, cpu)
            && let Some(pair) = pair(first, other, cpu)
        {
            return Some((distance, pair));
        }
        read |= reads;
        written |= writes;
        if row.loads {
            late = loading;
        }
    }
    None
}

/// The pair that does what `first` and `second` do, in some order of the halves and their sources.
fn pair(first: &Inst, second: &Inst, cpu: Cpu) -> Option<[Inst; 2]> {
    let forms = |inst: &Inst| {
        [Some(*inst), swapped(inst).filter(|other| is_candidate(other, cpu))].into_iter().flatten()
    };
    let (a, b) =
        forms(first).flat_map(|a| forms(second).map(move |b| (a, b))).find(|(a, b)| fit(a, b, cpu))?;
    let is_ordered = |[x, y]: &[Inst; 2]| {
        x.op.dual_number(cpu).is_some_and(|number| number < SECOND_ONLY)
            && !x.writes(cpu.wave()).meets(&y.reads(cpu.wave()))
    };
    let mut pair = [[a, b], [b, a]].into_iter().find(is_ordered)?;
    pair[0].mods.dual = true;
    Some(pair)
}

/// The operands that go through each of the three read ports.
fn ports(inst: &Inst) -> [Operand; 3] {
    let [result, a, b, c, _] = inst.operands;
    match inst.op {
        Opcode::v_fmac_f32 => [a, b, result],
        Opcode::v_fmamk_f32 => [a, c, c],
        _ => [a, b, Operand::Off],
    }
}

fn apart(x: Operand, y: Operand, banks: u8) -> bool {
    !matches!((x, y), (Operand::Vgpr(x), Operand::Vgpr(y)) if x % banks == y % banks)
}

/// Whether the sources of the two can be read at once.
fn fit(a: &Inst, b: &Inst, cpu: Cpu) -> bool {
    let minds_parity = cpu.has(Feature::DualIssueParityBug);
    let banks = if minds_parity { 2 } else { 4 };
    let ([a0, a1, a2], [b0, b1, b2]) = (ports(a), ports(b));
    let both_move = a.op == Opcode::v_mov_b32 && b.op == Opcode::v_mov_b32;
    let sources = a.sources().iter().chain(b.sources());
    let scalars = sources.fold(Registers::NONE, |set, &source| set | Registers::of(source, 1));
    let literal = a.literal().or(b.literal());
    (apart(a0, b0, banks) || both_move && !minds_parity)
        && apart(a1, b1, banks)
        && apart(a2, b2, 2)
        && b.literal().is_none_or(|word| literal == Some(word))
        && scalars.scalar_bits().count_ones() + u32::from(literal.is_some()) <= 2
}
