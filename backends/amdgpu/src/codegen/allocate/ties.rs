//! Ties webs into groups: the words of each tuple side by side, and the ends of each move together.
//!
//! A word that cannot be tied into its tuple gets a *stand-in*: a web of its own, with a move just
//! before or after the instruction.

use std::cmp::Reverse;
use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};
use pisac_backend::machine::Instruction;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Pool;
use super::groups::{Group, Groups};
use super::packing::Start;
use super::webs::{Life, Step, Web, Webs};
use crate::codegen::mir::{File, Graph, Inst};
use crate::isa::{Opcode, Slot};

/// By the number of the word that each replaces, counted as in [`Step::first_word`].
pub type StandIns = FxHashMap<usize, Web>;

pub struct Ties {
    pub groups: Groups,
    pub stand_ins: StandIns,
    /// The webs whose register is given. They are tied to nothing.
    fixed: PrimaryMap<Web, Option<u8>>,
    /// Where webs would like to be, the most important first.
    wishes: Vec<(Web, Start)>,
}

/// Ties what runs most often first.
pub fn tie(graph: &Graph, pool: Pool, webs: &Webs, lives: PrimaryMap<Web, Life>) -> Ties {
    let mut ties = Ties {
        groups: Groups::with_capacity(lives.len() + 8),
        stand_ins: StandIns::default(),
        fixed: PrimaryMap::with_capacity(lives.len() + 8),
        wishes: Vec::new(),
    };
    for (_, life) in lives {
        ties.add(life);
    }
    let depths = graph.loop_depths();
    let mut blocks: Vec<&[Step]> = webs.steps.chunk_by(|a, b| a.block == b.block).collect();
    blocks.sort_by_key(|steps| Reverse(depths[steps[0].block.index()]));
    let steps = || blocks.iter().copied().flatten().map(|&step| (step, step.inst(graph)));

    for (step, inst) in steps().filter(|(_, inst)| inst.has_tuples()) {
        for words in inst.operand_ranges() {
            if words.len() > 1 && inst.words[words.start].is_virtual_in(pool.file) {
                ties.tie_tuple(webs, step, inst, words.clone(), pool.alignment(words.len()));
            }
        }
    }
    let mut accumulations = Vec::new();
    for (step, inst) in steps() {
        let Some(op) = inst.opcode() else { continue };
        let is_here = |word: usize| inst.words[word].is_virtual_in(pool.file);
        if op == pool.file.move_op() && inst.as_move().is_some() {
            ties.tie_move(webs.of(step, 0), webs.of(step, 1));
        } else if op == Opcode::v_fma_f32 && pool.file == File::Vector && is_here(3) {
            // With the addend in the result's register, it has a short encoding.
            accumulations.push((webs.of(step, 0), webs.of(step, 3)));
        } else if op.format().is_valu() && pool.file == File::Scalar {
            // So has an instruction whose masks are in VCC.
            for (words, &slot) in inst.operand_ranges().zip(op.row().slots) {
                if slot == Slot::Mask && is_here(words.start) {
                    ties.wishes.push((webs.of(step, words.start), Start::Vcc));
                }
            }
        }
    }
    for (result, addend) in accumulations {
        ties.tie_move(result, addend);
    }
    ties
}

impl Ties {
    fn add(&mut self, life: Life) -> Web {
        self.groups.add(life.spans);
        self.fixed.push(life.fixed)
    }

    fn tie_move(&mut self, to: Web, from: Web) {
        match (self.fixed[to], self.fixed[from]) {
            (None, None) => _ = self.groups.tie(to, from, 0),
            (None, Some(register)) => self.wishes.push((to, Start::Preferred(register))),
            (Some(register), None) => self.wishes.push((from, Start::Preferred(register))),
            (Some(_), Some(_)) => {}
        }
    }

    /// Builds the tuple around its first word, or else its last, or else wholly from stand-ins.
    fn tie_tuple(&mut self, webs: &Webs, step: Step, inst: &Inst, words: Range<usize>, alignment: usize) {
        let new_stand_in =
            |ties: &mut Self| ties.add(Life { fixed: None, spans: smallvec![step.span(inst, words.start)] });
        for anchor_word in [words.start, words.end - 1] {
            let anchor = webs.of(step, anchor_word);
            if !self.groups.align(anchor, anchor_word - words.start, alignment) {
                continue;
            }
            let mut stand_ins = SmallVec::<[(usize, Web); 4]>::new();
            let is_complete = words.clone().filter(|&word| word != anchor_word).all(|word| {
                let distance = word as i32 - anchor_word as i32;
                if self.groups.tie(anchor, webs.of(step, word), distance) {
                    return true;
                }
                let stand_in = new_stand_in(self);
                stand_ins.push((step.first_word + word, stand_in));
                self.groups.tie(anchor, stand_in, distance)
            });
            if is_complete {
                return self.stand_ins.extend(stand_ins);
            }
        }
        let first = new_stand_in(self);
        self.groups.align(first, 0, alignment);
        self.stand_ins.insert(step.first_word + words.start, first);
        for (distance, word) in (0..).zip(words.clone()).skip(1) {
            let stand_in = new_stand_in(self);
            self.groups.tie(first, stand_in, distance);
            self.stand_ins.insert(step.first_word + word, stand_in);
        }
    }

    /// Each group, with where it should start.
    pub fn requests(&mut self) -> Vec<(&Group, Start)> {
        let mut starts: Vec<Start> =
            self.fixed.values().map(|fixed| fixed.map_or(Start::Lowest, Start::Given)).collect();
        for &(web, wish) in self.wishes.iter().rev() {
            let (group, column) = self.groups.find(web);
            starts[group] = match wish {
                Start::Preferred(register) => {
                    register.checked_sub(column as u8).map_or(Start::Lowest, Start::Preferred)
                }
                other => other,
            };
        }
        self.groups.groups.iter().zip(starts).collect()
    }
}
