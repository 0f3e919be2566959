//! Finds the live ranges in regalloc2's output.
//!
//! A *web* is the writes and reads of one register that reach each other, so it can move to
//! another register as a whole. Time counts the gaps around the instructions that touch the file:
//! one at time `t` reads what is live in gap `t` and writes into gap `t + 1`.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use petgraph::unionfind::UnionFind;
use pisac_backend::machine::{Block, Liveness, Location};
use smallvec::SmallVec;

use crate::codegen::mir::{File, Graph, Inst};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Web(u32);
entity_impl!(Web);

/// Disjoint gaps, in order.
pub type Spans = SmallVec<[Range<u32>; 2]>;

pub struct Life {
    /// The register, if the code names it itself.
    pub fixed: Option<u8>,
    pub spans: Spans,
}

/// An instruction that touches the file.
#[derive(Clone, Copy)]
pub struct Step {
    pub block: Block,
    pub index: u32,
    pub time: u32,
    /// The number of its first word among those of all steps.
    pub first_word: usize,
}

impl Step {
    pub fn inst(self, graph: &Graph) -> &Inst {
        graph[self.block].at(self.index as usize)
    }

    /// The gaps that a word needs for this instruction alone.
    pub fn span(self, inst: &Inst, word: usize) -> Range<u32> {
        match word < inst.results().len() {
            true => self.time + u32::from(!inst.early_clobber)..self.time + 2,
            false => self.time..self.time + 1,
        }
    }
}

pub struct Webs {
    pub steps: Vec<Step>,
    /// Holds pieces at first. It means nothing for a word outside the file.
    of_word: Vec<u32>,
    pub gaps: u32,
}

/// The part of a web from a write, or from the start of a block, to the last read in that block.
struct Piece {
    fixed: Option<u8>,
    span: Range<u32>,
}

const PHYSICAL_REGISTERS: usize = 256;
const NO_PIECE: u32 = u32::MAX;

struct Finder {
    file: File,
    webs: Webs,
    pieces: Vec<Piece>,
    /// The latest piece of each physical register, and then of each virtual one.
    current: Vec<u32>,
}

impl Webs {
    /// The webs are numbered in the order of their first gap.
    pub fn find(graph: &Graph, file: File) -> (Self, PrimaryMap<Web, Life>) {
        let liveness = Liveness::compute(graph, &graph.cfg());
        let live_in =
            |block| liveness.live_in(block).iter().copied().filter(|&reg| graph.classes[reg] == file.class());
        let insts = graph.blocks.values().map(|block| block.insts.len() + 1).sum();
        let mut finder = Finder {
            file,
            webs: Self { steps: Vec::with_capacity(insts), of_word: Vec::with_capacity(4 * insts), gaps: 0 },
            pieces: Vec::with_capacity(2 * insts),
            current: vec![NO_PIECE; PHYSICAL_REGISTERS + graph.classes.len()],
        };
        // The pieces that are live at a block's start are numbered together.
        let mut first_pieces = Vec::with_capacity(graph.blocks.len());
        let mut crossings = Vec::new();
        for (block, data) in &graph.blocks {
            first_pieces.push(finder.pieces.len() as u32);
            for reg in live_in(block) {
                assert!(block.index() > 0, "{} is never written", graph.show(reg));
                finder.start(Location::Virtual(reg), finder.webs.gaps..finder.webs.gaps + 1);
            }
            for (index, inst) in data.code().enumerate() {
                finder.visit(inst, block, index);
            }
            for edge in &data.edges {
                for (rank, reg) in (0..).zip(live_in(edge.target)) {
                    crossings.push((finder.extend(Location::Virtual(reg)), edge.target, rank));
                }
            }
            finder.webs.gaps += 1;
        }
        let mut sets = UnionFind::<u32>::new(finder.pieces.len());
        for (piece, target, rank) in crossings {
            sets.union(piece, first_pieces[target.index()] + rank);
        }
        finder.join_pieces(sets)
    }

    pub fn of(&self, step: Step, word: usize) -> Web {
        Web(self.of_word[step.first_word + word])
    }
}

impl Finder {
    fn visit(&mut self, inst: &Inst, block: Block, index: usize) {
        let file = self.file;
        let location =
            |word: usize| inst.words[word].location().filter(|_| inst.words[word].file() == Some(file));
        if (0..inst.words.len()).all(|word| location(word).is_none()) {
            return;
        }
        let step =
            Step { block, index: index as u32, time: self.webs.gaps, first_word: self.webs.of_word.len() };
        self.webs.of_word.resize(step.first_word + inst.words.len(), 0);
        // Sources come last among the words, and are read first.
        for word in (0..inst.words.len()).rev() {
            let Some(location) = location(word) else { continue };
            self.webs.of_word[step.first_word + word] = if word < inst.results().len() {
                self.start(location, step.span(inst, word))
            } else {
                self.extend(location)
            };
        }
        self.webs.steps.push(step);
        self.webs.gaps += 1;
    }

    fn current(&mut self, location: Location) -> &mut u32 {
        match location {
            Location::Register(number) => &mut self.current[usize::from(number)],
            Location::Virtual(reg) => &mut self.current[PHYSICAL_REGISTERS + reg.index()],
            Location::Slot(_) => unreachable!("an operand is a register"),
        }
    }

    fn start(&mut self, location: Location, span: Range<u32>) -> u32 {
        let piece = self.pieces.len() as u32;
        let fixed = if let Location::Register(number) = location { Some(number) } else { None };
        self.pieces.push(Piece { fixed, span });
        *self.current(location) = piece;
        piece
    }

    /// Makes a register live up to the current gap. One that has not been written came with the entry.
    fn extend(&mut self, location: Location) -> u32 {
        let piece = match *self.current(location) {
            NO_PIECE => self.start(location, 0..0),
            piece => piece,
        };
        self.pieces[piece as usize].span.end = self.webs.gaps + 1;
        piece
    }

    fn join_pieces(mut self, mut sets: UnionFind<u32>) -> (Webs, PrimaryMap<Web, Life>) {
        let mut web_of = vec![None; self.pieces.len()];
        let mut lives = PrimaryMap::with_capacity(self.pieces.len());
        for (piece, Piece { fixed, span }) in self.pieces.into_iter().enumerate() {
            let root = sets.find_mut(piece as u32) as usize;
            let web: Web =
                *web_of[root].get_or_insert_with(|| lives.push(Life { fixed, spans: Spans::new() }));
            web_of[piece] = Some(web);
            let spans = &mut lives[web].spans;
            match spans.last_mut() {
                Some(last) if last.end >= span.start => last.end = span.end,
                _ => spans.push(span),
            }
        }
        for piece in &mut self.webs.of_word {
            *piece = web_of[*piece as usize].map_or(0, Web::as_u32);
        }
        (self.webs, lives)
    }
}
