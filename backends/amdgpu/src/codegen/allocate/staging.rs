//! Writes the registers into the code, whatever packing has made of the webs.
//!
//! An operand is in place if its words lie in an aligned row of registers. Any other is *staged*:
//! it is built in the highest registers of the pool, by moves or reloads before the instruction, and
//! a result is taken from there afterwards. Around each instruction, packing leaves free as many of
//! those as all its operands would need. So there is no placement that cannot be carried out.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use pisac_backend::machine::{Instruction, Location, Move};

use super::Pool;
use super::ties::StandIns;
use super::webs::{Spans, Step, Web, Webs};
use crate::codegen::mir::{Graph, Inst, Op};

/// For each gap, the register from which on none may hold a web.
pub struct Ceilings {
    by_gap: Vec<u8>,
    lowest: u8,
}

impl Ceilings {
    pub fn gaps(&self) -> usize {
        self.by_gap.len()
    }

    pub fn allow(&self, columns: &[Spans], start: u8) -> bool {
        let end = usize::from(start) + columns.len();
        let spans = columns.iter().flatten();
        let mut ceilings = spans.flat_map(|span| &self.by_gap[span.start as usize..span.end as usize]);
        end <= self.lowest.into() || end <= u8::MAX.into() && ceilings.all(|&ceiling| end <= ceiling.into())
    }
}

/// No ceiling is above `places`.
pub fn ceilings(graph: &Graph, pool: Pool, webs: &Webs, places: u32) -> Ceilings {
    let mut by_gap = vec![places as u8; webs.gaps as usize];
    for step in &webs.steps {
        if let Some((_, floor)) = staging_rows(step.inst(graph), pool).last() {
            for ceiling in &mut by_gap[step.time as usize..][..2] {
                *ceiling = floor.min(*ceiling);
            }
        }
    }
    Ceilings { lowest: by_gap.iter().copied().min().unwrap_or(0), by_gap }
}

/// The words of each operand that is to be placed, and the first register in which it would be staged.
fn staging_rows(inst: &Inst, pool: Pool) -> impl Iterator<Item = (Range<usize>, u8)> {
    let mut floor = pool.limit as usize;
    inst.operand_ranges().filter(move |words| inst.words[words.start].is_virtual_in(pool.file)).map(
        move |words| {
            // Alignments are powers of two.
            floor = (floor - words.len()) & !(pool.alignment(words.len()) - 1);
            (words, floor as u8)
        },
    )
}

/// Returns whether any operand was staged.
pub fn rewrite(
    graph: &mut Graph,
    pool: Pool,
    webs: &Webs,
    homes: &PrimaryMap<Web, Location>,
    stand_ins: &StandIns,
) -> bool {
    let mut rewriter = Rewriter {
        pool,
        webs,
        homes,
        stand_ins,
        moves: Vec::new(),
        registers: Vec::new(),
        has_staged: false,
    };
    for steps in webs.steps.chunk_by(|a, b| a.block == b.block) {
        let block = &mut graph[steps[0].block];
        for &step in steps {
            rewriter.rewrite(step, block.insts.get_mut(step.index as usize).unwrap_or(&mut block.exit));
        }
        // Within one instruction, the moves for its results were found before those for its sources.
        rewriter.moves.sort_by_key(|&(index, _)| index);
        block.insert(rewriter.moves.drain(..));
        block.insts.retain(|inst| match inst.op {
            Op::Undefined => inst.words[0].file() != Some(pool.file),
            Op::Machine(op) if op == pool.file.move_op() => {
                inst.as_move().is_none_or(|copy| copy.to != copy.from)
            }
            _ => true,
        });
    }
    rewriter.has_staged
}

struct Rewriter<'a> {
    pool: Pool,
    webs: &'a Webs,
    homes: &'a PrimaryMap<Web, Location>,
    stand_ins: &'a StandIns,
    /// Each with the index of the instruction that it goes before.
    moves: Vec<(usize, Inst)>,
    /// The register for each word of the instruction at hand.
    registers: Vec<(usize, Location)>,
    has_staged: bool,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, step: Step, inst: &mut Inst) {
        let class = self.pool.file.class();
        for (words, staging_row) in staging_rows(inst, self.pool) {
            let row = self.row_in_place(step, words.clone());
            self.has_staged |= row.is_none();
            for (word, register) in words.zip(row.unwrap_or(staging_row)..=u8::MAX) {
                let register = Location::Register(register);
                let home = self.homes[self.webs.of(step, word)];
                self.registers.push((word, register));
                if register == home || inst.is_undefined() {
                    continue;
                }
                let (index, copy) = if word < inst.results().len() {
                    (step.index + 1, Move { class, to: home, from: register })
                } else {
                    (step.index, Move { class, to: register, from: home })
                };
                self.moves.push((index as usize, Inst::from_move(copy, inst)));
            }
        }
        for (word, register) in self.registers.drain(..) {
            inst.words[word] = self.pool.file.word(register);
        }
    }

    /// The first register of an operand, if its webs or their stand-ins lie as it needs.
    fn row_in_place(&self, step: Step, words: Range<usize>) -> Option<u8> {
        let location = |word: usize| {
            let stand_in = self.stand_ins.get(&(step.first_word + word)).copied();
            self.homes[stand_in.unwrap_or(self.webs.of(step, word))]
        };
        let Location::Register(first) = location(words.start) else { return None };
        let is_aligned = usize::from(first) & (self.pool.alignment(words.len()) - 1) == 0;
        let mut rest = words.zip(first..=u8::MAX).skip(1);
        (is_aligned && rest.all(|(word, register)| location(word) == Location::Register(register)))
            .then_some(first)
    }
}
