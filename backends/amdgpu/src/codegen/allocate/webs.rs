//! Finds the live ranges in regalloc2's output.
//!
//! A *web* is the writes and reads of one register that reach each other, so it can move to
//! another register as a whole. Time counts the gaps around steps: a step at time `t` reads what is
//! live in gap `t` and writes into gap `t + 1`.

use std::ops::Range;

use cranelift_entity::EntityRef;
use petgraph::unionfind::UnionFind;
use smallvec::SmallVec;

use super::banks::BEYOND_FIRST_BANK;
use super::trace::{Place, Trace};
use crate::codegen::mir::Graph;

/// Disjoint, in order.
pub type Spans = SmallVec<[Range<u32>; 2]>;

pub struct Web {
    pub place: Place,
    pub spans: Spans,
}

pub struct Webs {
    /// In order of their first gap.
    pub webs: Vec<Web>,
    /// The web of each access of the trace.
    pub of_access: Vec<u32>,
}

/// The time of a step, which is numbered across the trace.
pub fn time(block: usize, step: usize) -> u32 {
    (block + step) as u32
}

const PHYSICAL: usize = 256;
/// The places that may be live between blocks: the physical registers, then the banks.
const PLACES: usize = PHYSICAL + BEYOND_FIRST_BANK.end as usize;

fn index(place: Place) -> usize {
    match place {
        Place::Physical(number) => number.into(),
        Place::Bank(number) => PHYSICAL + usize::from(number),
        Place::Local(reg) => PLACES + reg.index(),
        Place::Virtual(reg) => unreachable!("{reg} was not allocated"),
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Places([u64; PLACES / 64]);

impl Places {
    fn set(&mut self, place: Place, present: bool) {
        let (word, bit) = (index(place) / 64, index(place) % 64);
        self.0[word] = self.0[word] & !(1 << bit) | u64::from(present) << bit;
    }

    fn for_each(&self, mut visit: impl FnMut(Place)) {
        for (word, mut bits) in self.0.into_iter().enumerate() {
            while bits != 0 {
                visit(match 64 * word + bits.trailing_zeros() as usize {
                    number @ ..PHYSICAL => Place::Physical(number as u8),
                    number => Place::Bank((number - PHYSICAL) as u16),
                });
                bits &= bits - 1;
            }
        }
    }
}

/// What is live at the start of each block.
fn liveness(trace: &Trace, graph: &Graph) -> Vec<Places> {
    let mut live = vec![Places::default(); graph.blocks.len()];
    let mut written = live.clone();
    for block in 0..graph.blocks.len() {
        let accesses = trace.block(block).iter().rev().flat_map(|step| trace.accesses(step));
        for access in accesses.filter(|access| !matches!(access.place, Place::Local(_))) {
            live[block].set(access.place, !access.writes);
            if access.writes {
                written[block].set(access.place, true);
            }
        }
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, block) in graph.blocks.iter().enumerate().rev() {
            let mut now = live[index];
            for edge in &block.edges {
                for (word, bits) in now.0.iter_mut().enumerate() {
                    *bits |= live[edge.target].0[word] & !written[index].0[word];
                }
            }
            changed |= std::mem::replace(&mut live[index], now) != now;
        }
    }
    live
}

impl Webs {
    pub fn find(trace: &Trace, graph: &Graph) -> Self {
        let live = liveness(trace, graph);
        live[0].for_each(|place| assert!(matches!(place, Place::Physical(_)), "{place:?} is never written"));
        // A piece is the part of a web from a write, or from the start of a block, to the last read
        // in that block. Those that are live at a block's start are numbered together.
        let live_ins: usize =
            live.iter().flat_map(|places| places.0).map(|bits| bits.count_ones() as usize).sum();
        let mut pieces: Vec<(Place, Range<u32>)> = Vec::with_capacity(trace.accesses.len() + live_ins);
        let mut first_piece = Vec::with_capacity(graph.blocks.len());
        let mut crossings = Vec::with_capacity(2 * live_ins);
        let mut current = vec![0; PLACES + graph.reg_count];
        let mut of_access = vec![0; trace.accesses.len()];
        for (block, data) in graph.blocks.iter().enumerate() {
            let mut now = time(block, trace.range(block).start);
            first_piece.push(pieces.len() as u32);
            live[block].for_each(|place| {
                current[index(place)] = pieces.len() as u32;
                pieces.push((place, now..now + 1));
            });
            for step in trace.block(block) {
                for at in step.range().rev() {
                    let access = trace.accesses[at];
                    let piece = &mut current[index(access.place)];
                    if access.writes {
                        *piece = pieces.len() as u32;
                        pieces.push((access.place, now + u32::from(!access.early)..now + 2));
                    } else {
                        pieces[*piece as usize].1.end = now + 1;
                    }
                    of_access[at] = *piece;
                }
                now += 1;
            }
            for edge in &data.edges {
                let mut rank = 0;
                live[edge.target].for_each(|place| {
                    let piece = current[index(place)];
                    pieces[piece as usize].1.end = now + 1;
                    crossings.push((piece, edge.target as u32, rank));
                    rank += 1;
                });
            }
        }

        let mut sets = UnionFind::<u32>::new(pieces.len());
        for (piece, target, rank) in crossings {
            sets.union(piece, first_piece[target as usize] + rank);
        }
        let mut web_of = vec![u32::MAX; pieces.len()];
        let mut webs: Vec<Web> = Vec::with_capacity(trace.steps.len() + 8);
        for (piece, (place, span)) in pieces.into_iter().enumerate() {
            let root = sets.find_mut(piece as u32) as usize;
            if web_of[root] == u32::MAX {
                web_of[root] = webs.len() as u32;
                webs.push(Web { place, spans: Spans::new() });
            }
            web_of[piece] = web_of[root];
            let spans = &mut webs[web_of[root] as usize].spans;
            match spans.last_mut() {
                Some(last) if last.end >= span.start => last.end = span.end,
                _ => spans.push(span),
            }
        }
        of_access.iter_mut().for_each(|piece| *piece = web_of[*piece as usize]);
        Self { webs, of_access }
    }
}
