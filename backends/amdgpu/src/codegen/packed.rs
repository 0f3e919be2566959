//! Joins two additions, multiplications or fused multiply-adds of `f32` into one packed instruction.
//!
//! Each operand of a packed instruction is an aligned pair of registers, of which either half of the
//! instruction reads either one. A move to build such a pair would cost what packing saves. So this
//! starts from the pairs that exist anyway, those in the results of wide loads, and joins two operations
//! only if they read the same pairs. Their results are then a pair in turn. This is superword-level
//! parallelism (Larsen and Amarasinghe, PLDI 2000), grown from definitions to uses.
//!
//! Two parameters of a block may also become a pair, which is how sums carried round a loop do.

use cranelift_entity::{EntitySet, SecondaryMap};
use pisac_backend::machine::Instruction;
use rustc_hash::FxHashMap;

use super::mir::{File, Graph, Inst, Op, Reg, Word};
use crate::cpu::{Cpu, Feature};
use crate::isa::Opcode::{self, *};
use crate::isa::{Modifiers, Slot};

/// How far apart the two may be. The later one moves up, and holds its register from there.
const WINDOW: usize = 64;

/// What two operations must have in common at one operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    /// The lower word of a pair, or a word that is in none.
    Word(Word),
    /// Any parameter of the block that is in no pair yet.
    Parameter,
}

struct Packer {
    /// The aligned pair that each word is in.
    pairs: SecondaryMap<Reg, Option<[Word; 2]>>,
    /// The VGPR parameters of the block at hand.
    params: EntitySet<Reg>,
    cpu: Cpu,
}

/// The packed instruction, and the sources that it must negate.
fn packed_form(inst: &Inst) -> Option<(Opcode, u8)> {
    let (op, negated) = match inst.opcode()? {
        v_add_f32 => (v_pk_add_f32, 0),
        v_sub_f32 => (v_pk_add_f32, 0b10),
        v_mul_f32 => (v_pk_mul_f32, 0),
        v_fma_f32 => (v_pk_fma_f32, 0),
        _ => return None,
    };
    let fits = |word: &Word| match word {
        Word::Fixed(operand) => operand.is_inline(Slot::F32),
        _ => word.reg().is_some(),
    };
    let only_negates = inst.mods == Modifiers { neg: inst.mods.neg, ..Modifiers::default() };
    (only_negates && inst.sources().iter().all(fits)).then_some((op, inst.mods.neg ^ negated))
}

pub fn run(graph: &mut Graph, cpu: Cpu) {
    let mut packer = Packer { pairs: SecondaryMap::new(), params: EntitySet::new(), cpu };
    for inst in graph.code().filter(|inst| inst.opcode().is_some_and(|op| op.row().loads)) {
        for &pair in inst.results().as_chunks().0 {
            packer.record(pair);
        }
    }
    // How many of its block's own packable operations lead to each word.
    let mut depths = SecondaryMap::<Reg, u32>::new();
    for block in graph.blocks.keys() {
        let mut candidates = Vec::new();
        for (index, inst) in
            graph[block].insts.iter().enumerate().filter(|(_, inst)| packed_form(inst).is_some())
        {
            let depth = 1 + inst.uses().map(|reg| depths[reg]).max().unwrap_or(0);
            inst.defs().for_each(|reg| depths[reg] = depth);
            candidates.push((depth, index));
        }
        if candidates.len() < 2 {
            continue;
        }
        // An operation comes after all that could make pairs of its sources.
        candidates.sort_unstable();
        packer.params.clear();
        packer.params.extend(graph[block].params.iter().copied());
        let insts = std::mem::take(&mut graph[block].insts);
        graph[block].insts = packer.pack_block(graph, insts, &candidates);
    }
}

impl Packer {
    fn record(&mut self, pair: [Word; 2]) {
        for reg in pair.iter().filter_map(|word| word.reg()) {
            self.pairs[reg] = Some(pair);
        }
    }

    fn pair_of(&self, word: Word) -> Option<[Word; 2]> {
        self.pairs[word.reg()?]
    }

    fn origin(&self, word: Word) -> Origin {
        match self.pair_of(word) {
            Some([low, _]) => Origin::Word(low),
            None if word.reg().is_some_and(|reg| self.params.contains(reg)) => Origin::Parameter,
            None => Origin::Word(word),
        }
    }

    fn pack_block(&mut self, graph: &mut Graph, insts: Vec<Inst>, candidates: &[(u32, usize)]) -> Vec<Inst> {
        let mut replacements = FxHashMap::<usize, Vec<Inst>>::default();
        let mut waiting = FxHashMap::default();
        for &(_, index) in candidates {
            let inst = &insts[index];
            let origins = [0, 1, 2].map(|source| inst.sources().get(source).map(|&word| self.origin(word)));
            let key = (packed_form(inst), inst.mode.mask, inst.mode.value, origins);
            let Some(other) = waiting.insert(key, index).filter(|&other| index.abs_diff(other) <= WINDOW)
            else {
                continue;
            };
            // Each source of the later one is defined together with that of the earlier one.
            if let Some(code) = self.join(graph, &insts[other], inst) {
                waiting.remove(&key);
                replacements.insert(index.min(other), code);
                replacements.insert(index.max(other), Vec::new());
            }
        }
        let mut packed = Vec::with_capacity(insts.len());
        for (index, inst) in insts.into_iter().enumerate() {
            match replacements.remove(&index) {
                Some(code) => packed.extend(code),
                None => packed.push(inst),
            }
        }
        packed
    }

    fn join(&mut self, graph: &mut Graph, a: &Inst, b: &Inst) -> Option<Vec<Inst>> {
        let (op, neg) = packed_form(a)?;
        let sources = || a.sources().iter().copied().zip(b.sources().iter().copied());
        // A parameter may have found another partner since the earlier operation was seen.
        if sources().any(|(x, y)| self.origin(x) != self.origin(y)) {
            return None;
        }
        // The results keep the order of the last pair that they come from, as a store is likely to want.
        let (x, [low, _]) =
            sources().rev().filter(|(x, y)| x != y).find_map(|(x, _)| Some((x, self.pair_of(x)?)))?;
        let (lower, upper) = if x == low { (a, b) } else { (b, a) };
        let is_high = |&word: &Word| self.pair_of(word).is_some_and(|[_, high]| word == high);
        if self.cpu.has(Feature::PackedHighHalfBug) && lower.sources().iter().any(is_high) {
            return None;
        }

        let mut code = Vec::new();
        let mut packed = Inst::new(Op::Machine(op), a.loc);
        packed.mode = a.mode;
        packed.mods.neg = neg;
        packed.push_result(&[lower.words[0], upper.words[0]]);
        self.record([lower.words[0], upper.words[0]]);
        for (index, (&x, &y)) in lower.sources().iter().zip(upper.sources()).enumerate() {
            let pair = match (self.pair_of(x), x.file()) {
                (Some(pair), _) if pair.contains(&y) => pair,
                _ if x != y => {
                    self.record([x, y]);
                    [x, y]
                }
                (_, Some(file)) => [x, undefined(graph, file, a, &mut code)],
                (_, None) => [x, Word::OFF],
            };
            packed.push_source(if x.file().is_some() { &pair } else { &pair[..1] });
            packed.mods.high |= u8::from(x == pair[1]) << index;
            packed.mods.low |= u8::from(y == pair[0]) << index;
        }
        code.push(packed);
        Some(code)
    }
}

fn undefined(graph: &mut Graph, file: File, neighbour: &Inst, code: &mut Vec<Inst>) -> Word {
    let word = file.new_word(graph);
    code.push(Inst::simple(Op::Undefined, &[word], &[], neighbour.loc));
    word
}
