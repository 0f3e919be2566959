//! Joins two accesses to shared memory at one base into an instruction with two offsets.

use pisac_backend::machine::Instruction;
use smallvec::SmallVec;

use super::instruction::SHARED_MEMORY;
use super::mir::{File, Graph, Inst, Op, Word};
use crate::isa::Opcode::{self, *};

/// How far apart the two may be. The further, the longer a register is held.
const WINDOW: usize = 24;
/// An offset counts elements, or so many of them, in eight bits.
const STRIDE: i32 = 64;
const OFFSETS: i32 = 256;

/// The size of an element, and the paired instructions without and with the stride.
fn paired_forms(inst: &Inst) -> Option<(i32, [Opcode; 2])> {
    Some(match inst.opcode().filter(|_| inst.mods.ordering.is_none())? {
        ds_load_b32 => (4, [ds_load_2addr_b32, ds_load_2addr_stride64_b32]),
        ds_load_b64 => (8, [ds_load_2addr_b64, ds_load_2addr_stride64_b64]),
        ds_store_b32 => (4, [ds_store_2addr_b32, ds_store_2addr_stride64_b32]),
        ds_store_b64 => (8, [ds_store_2addr_b64, ds_store_2addr_stride64_b64]),
        _ => return None,
    })
}

/// The instruction and its offset field, for two byte offsets.
fn encode((size, opcodes): (i32, [Opcode; 2]), offsets: [i32; 2]) -> Option<(Opcode, i32)> {
    let fits = |unit: i32| {
        offsets.iter().all(|offset| offset % unit == 0 && (0..OFFSETS).contains(&(offset / unit)))
    };
    let (op, unit) = opcodes.into_iter().zip([size, size * STRIDE]).find(|&(_, unit)| fits(unit))?;
    (offsets[0] != offsets[1]).then_some((op, (offsets[0] / unit) | (offsets[1] / unit) << 8))
}

pub fn run(graph: &mut Graph) {
    for block in graph.blocks.keys() {
        if graph.blocks[block].insts.iter().filter_map(paired_forms).nth(1).is_some() {
            let insts = std::mem::take(&mut graph.blocks[block].insts);
            graph.blocks[block].insts = pair_block(graph, insts.into_iter().map(Some).collect());
        }
    }
}

fn pair_block(graph: &mut Graph, mut insts: Vec<Option<Inst>>) -> Vec<Inst> {
    let mut result = Vec::with_capacity(insts.len());
    // The latest sums of a base and a constant that were made to bring offsets into range.
    let mut rebased = SmallVec::<[(Word, i32, Word); 4]>::new();
    for index in 0..insts.len() {
        let Some(first) = insts[index].take() else { continue };
        let found = paired_forms(&first)
            .and_then(|forms| Some((forms, index + 1 + partner(&first, &insts[index + 1..])?)));
        let Some((forms, at)) = found else {
            result.push(first);
            continue;
        };
        let second = insts[at].take().expect("the partner is there");
        let (mut base, mut offsets) = (first.sources()[0], [first.mods.offset, second.mods.offset]);
        if encode(forms, offsets).is_none() {
            let reaches = |&&(from, shift, _): &&(Word, i32, Word)| {
                from == base && encode(forms, offsets.map(|offset| offset - shift)).is_some()
            };
            let (_, shift, sum) = rebased.iter().rfind(reaches).copied().unwrap_or_else(|| {
                let (shift, sum) = (offsets[0].min(offsets[1]), File::Vector.new_word(graph));
                result.push(Inst::machine(
                    v_add_nc_u32,
                    sum,
                    &[Word::constant(shift as u32), base],
                    first.loc,
                ));
                (base, shift, sum)
            });
            rebased.retain(|&mut (from, ..)| from != base);
            rebased.insert(0, (base, shift, sum));
            rebased.truncate(rebased.inline_size() - 1);
            (base, offsets) = (sum, offsets.map(|offset| offset - shift));
        }
        let (op, offset) = encode(forms, offsets).expect("the offsets are close enough");
        let mut pair = Inst::new(Op::Machine(op), first.loc);
        pair.mods.offset = offset;
        pair.bytes =
            first.bytes.as_ref().zip(second.bytes.as_ref()).and_then(|(a, b)| a.hull(**b)).map(Box::new);
        if op.row().loads {
            pair.push_result(&[first.results(), second.results()].concat());
            pair.push_source(&[base]);
            result.push(pair);
        } else {
            [&[base], &first.sources()[1..], &second.sources()[1..]]
                .into_iter()
                .for_each(|words| pair.push_source(words));
            insts[at] = Some(pair);
        }
    }
    result
}

/// Where among `rest` an access lies that can join `first`. A load moves up, and a store down.
fn partner(first: &Inst, rest: &[Option<Inst>]) -> Option<usize> {
    let forms = paired_forms(first)?;
    let is_in_the_way = |other: &Inst| {
        let effects = other.effects();
        effects.writes.meets(SHARED_MEMORY)
            || first.results().is_empty() && effects.reads.meets(SHARED_MEMORY)
    };
    for (index, other) in rest.iter().take(WINDOW).enumerate() {
        let Some(other) = other else { continue };
        let offsets = [first.mods.offset, other.mods.offset];
        let lowest = offsets[0].min(offsets[1]);
        if other.op == first.op
            && paired_forms(other).is_some()
            && other.sources()[0] == first.sources()[0]
            && encode(forms, offsets.map(|offset| offset - lowest)).is_some()
        {
            return Some(index);
        } else if is_in_the_way(other) {
            break;
        }
    }
    None
}
