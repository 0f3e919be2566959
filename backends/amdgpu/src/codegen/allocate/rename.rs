//! Gives the live ranges that regalloc2 chose their real registers.
//!
//! The words of each tuple are tied into a group, and so are the two ends of each move. A word
//! that cannot be tied goes through a register of its own, with a move just before or after the
//! instruction. Then [`packing`] places the groups.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Pool;
use super::groups::Groups;
use super::packing::{self, Start};
use super::trace::{Access, Kind, Place, Trace, Wish};
use super::webs::{Webs, time};
use crate::codegen::mir::Graph;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    Pack,
    /// The banks lie end to end from this register on, and every tuple is built below it.
    Keep {
        first: u32,
    },
}

/// Returns the trace in physical registers and how many it uses, unless the pool is too small.
pub fn run(mut trace: Trace, graph: &Graph, pool: Pool, strategy: Strategy) -> Option<(Trace, u32)> {
    let Webs { webs, of_access } = Webs::find(&trace, graph);
    let mut renamer = Renamer {
        trace: &trace,
        pool,
        of_access,
        pinned: Vec::with_capacity(webs.len() + 8),
        groups: Groups::with_capacity(webs.len() + 8),
        stand_ins: FxHashMap::default(),
        hints: Vec::new(),
    };
    for web in webs {
        renamer.groups.add(web.spans);
        renamer.pinned.push(match (web.place, strategy) {
            (Place::Physical(number), _) => Some(number),
            (Place::Bank(number), Strategy::Keep { first }) => Some((first + u32::from(number)) as u8),
            _ => None,
        });
    }
    renamer.tie_all(graph);
    let (starts, registers) = renamer.place_all(trace.steps.len() + graph.blocks.len() + 1)?;
    let places: Vec<Place> = (0..renamer.pinned.len() as u32)
        .map(|web| renamer.groups.find(web))
        .map(|(group, column)| Place::Physical(starts[group] + column as u8))
        .collect();
    let Renamer { of_access, stand_ins, .. } = renamer;
    trace.accesses.iter_mut().zip(of_access).for_each(|(access, web)| access.place = places[web as usize]);
    if !stand_ins.is_empty() {
        trace =
            add_stand_ins(&trace, graph, |access| stand_ins.get(&access).map(|&web| places[web as usize]));
    }
    Some((trace, registers))
}

/// Where a web would like to be.
#[derive(Clone, Copy)]
enum Hint {
    /// It is copied to or from this register.
    Copy(u8),
    Vcc,
}

struct Renamer<'a> {
    trace: &'a Trace,
    pool: Pool,
    of_access: Vec<u32>,
    /// The webs whose register is given. They are tied to nothing.
    pinned: Vec<Option<u8>>,
    groups: Groups,
    /// The web that takes the place of an access in its tuple.
    stand_ins: FxHashMap<usize, u32>,
    hints: Vec<(u32, Hint)>,
}

impl Renamer<'_> {
    /// Ties what runs most often first.
    fn tie_all(&mut self, graph: &Graph) {
        let trace = self.trace;
        let mut depths = vec![0; graph.blocks.len() + 1];
        for (index, block) in graph.blocks.iter().enumerate() {
            for edge in block.edges.iter().filter(|edge| edge.target <= index) {
                depths[edge.target] += 1;
                depths[index + 1] -= 1;
            }
        }
        (1..depths.len()).for_each(|block| depths[block] += depths[block - 1]);
        let mut order: Vec<usize> = (0..graph.blocks.len()).collect();
        order.sort_by_key(|&block| Reverse(depths[block]));
        for &block in &order {
            for step in trace.range(block) {
                trace.tuples(&trace.steps[step]).for_each(|tuple| self.tie_tuple(tuple, time(block, step)));
            }
        }
        let mut accumulations = Vec::new();
        for step in order.into_iter().flat_map(|block| trace.block(block)) {
            let first = step.range().start;
            if matches!(step.kind, Kind::Copy | Kind::Move) {
                self.tie_move(self.of_access[first], self.of_access[first + 1]);
            }
            for at in step.range() {
                let (web, result) = (self.of_access[at], self.of_access[first]);
                match trace.accesses[at].wish {
                    Wish::None => {}
                    Wish::Vcc => self.hints.push((web, Hint::Vcc)),
                    Wish::Result => accumulations.push((result, web)),
                }
            }
        }
        accumulations.into_iter().for_each(|(result, addend)| self.tie_move(result, addend));
    }

    fn tie_move(&mut self, to: u32, from: u32) {
        match (self.pinned[to as usize], self.pinned[from as usize]) {
            (None, None) => drop(self.groups.tie(to, from, 0)),
            (None, Some(register)) => self.hints.push((to, Hint::Copy(register))),
            (Some(register), None) => self.hints.push((from, Hint::Copy(register))),
            (Some(_), Some(_)) => {}
        }
    }

    /// Builds the tuple around its first word, or else its last, or else wholly from stand-ins.
    fn tie_tuple(&mut self, tuple: Range<usize>, now: u32) {
        let access = self.trace.accesses[tuple.start];
        let span = if access.writes { now + u32::from(!access.early)..now + 2 } else { now..now + 1 };
        let last = tuple.len() - 1;
        for anchor in [Some(0), Some(last), None] {
            let (column, web) = match anchor {
                Some(column) => (column, self.of_access[tuple.start + column]),
                None => (0, self.stand_in(&span)),
            };
            if self.pinned[web as usize].is_some()
                || !self.groups.align(web, column, self.pool.alignment(tuple.len()))
            {
                continue;
            }
            let mut stand_ins = SmallVec::<[_; 4]>::from_iter(anchor.is_none().then_some((tuple.start, web)));
            let complete =
                tuple.clone().enumerate().filter(|&(index, _)| index != column).all(|(index, at)| {
                    let (word, distance) = (self.of_access[at], index as i32 - column as i32);
                    // A tied word brings its neighbours into the next columns, where they block stand-ins.
                    let may_tie = anchor.is_some() && self.pinned[word as usize].is_none();
                    if may_tie && self.groups.tie(web, word, distance) {
                        return true;
                    }
                    let stand_in = self.stand_in(&span);
                    stand_ins.push((at, stand_in));
                    self.groups.tie(web, stand_in, distance)
                });
            if complete {
                return self.stand_ins.extend(stand_ins);
            }
        }
        unreachable!("stand-ins fit together");
    }

    fn stand_in(&mut self, span: &Range<u32>) -> u32 {
        self.pinned.push(None);
        self.groups.add(smallvec![span.clone()])
    }

    /// The first register of each group, and the number of registers in use.
    fn place_all(&mut self, gaps: usize) -> Option<(Vec<u8>, u32)> {
        let mut wishes = vec![None; self.groups.groups.len()];
        for &(web, hint) in self.hints.iter().rev() {
            let (group, column) = self.groups.find(web);
            wishes[group] = match hint {
                Hint::Copy(register) => register.checked_sub(column as u8).map(Start::Preferred),
                Hint::Vcc => Some(Start::Vcc),
            };
        }
        let requests = self.groups.groups.iter().zip(&self.pinned).zip(wishes);
        let requests = requests.map(|((group, pinned), wish)| {
            (group, pinned.map(Start::Given).or(wish).unwrap_or(Start::Lowest))
        });
        packing::pack(&requests.collect::<Vec<_>>(), gaps, self.pool)
    }
}

fn add_stand_ins(trace: &Trace, graph: &Graph, stand_in_for: impl Fn(usize) -> Option<Place>) -> Trace {
    let mut result = trace.successor();
    let mut accesses = Vec::new();
    let mut moves_after = Vec::new();
    for block in 0..graph.blocks.len() {
        for step in trace.block(block) {
            for at in step.range() {
                let (access, stand_in) = (trace.accesses[at], stand_in_for(at));
                match stand_in {
                    Some(stand_in) if access.writes => moves_after.push((access.place, stand_in)),
                    Some(stand_in) => result.push_move(step.position, stand_in, access.place),
                    None => {}
                }
                accesses.push(Access { place: stand_in.unwrap_or(access.place), ..access });
            }
            result.push(step.kind, step.position, accesses.drain(..));
            moves_after.drain(..).for_each(|(to, from)| result.push_move(step.position + 1, to, from));
        }
        result.end_block();
    }
    result
}
