//! Inserts instructions that depend on what may have happened on any path to a place.
//!
//! The code is swept in layout order until no back edge brings anything new. Facts can leave a
//! nest one loop at a time, so after a few sweeps every loop starts from the worst state instead.

use cranelift_entity::SecondaryMap;

use crate::code::Code;
use crate::isa::{Inst, Label, issues};

const PRECISE_SWEEPS: usize = 6;

pub trait Analysis {
    /// The default is the state of code that is never reached.
    type State: Clone + Default + PartialEq;

    /// Widens `state` to cover `other`.
    fn merge(&self, state: &mut Self::State, other: &Self::State);
    /// A state that covers all others.
    fn worst(&self) -> Self::State;
    /// Moves past one of [`issues`], and adds to `before` what has to come before it. At a label,
    /// the state is that of the path from above alone.
    fn step(&self, state: &mut Self::State, issue: &[Inst], before: &mut Vec<Inst>);
}

pub fn run<A: Analysis>(analysis: &A, entry: &A::State, code: &mut Code) {
    let mut arriving: SecondaryMap<Label, Option<A::State>> = SecondaryMap::new();
    // The state at each label that the sweep has passed, which its back edges are compared with.
    let mut assumed: SecondaryMap<Label, Option<A::State>> = SecondaryMap::new();
    let loops = loop_ends(&code.insts);
    let (mut additions, mut before) = (Vec::new(), Vec::new());

    for sweep in 0.. {
        additions.clear();
        let (mut state, mut index, mut settled) = (entry.clone(), 0, true);
        for issue in issues(&code.insts) {
            let inst = &issue[0];
            analysis.step(&mut state, issue, &mut before);
            additions.extend(before.drain(..).map(|added| (index, added)));
            if let Some(label) = inst.placed_label() {
                if let Some(other) = arriving[label].take() {
                    analysis.merge(&mut state, &other);
                }
                if loops[label].is_some() {
                    if sweep >= PRECISE_SWEEPS {
                        state = analysis.worst();
                    } else if let Some(earlier) = &assumed[label] {
                        analysis.merge(&mut state, earlier);
                    }
                    assumed[label] = Some(state.clone());
                }
            } else if let Some(target) = inst.branch_target() {
                if loops[target].is_none_or(|(start, _)| start > index) {
                    analysis.merge(arriving[target].get_or_insert_default(), &state);
                } else if let Some(header) = assumed[target].as_mut().filter(|_| sweep < PRECISE_SWEEPS) {
                    let earlier = header.clone();
                    analysis.merge(header, &state);
                    settled &= *header == earlier;
                }
            }
            if !inst.falls_through() {
                state = A::State::default();
            }
            index += issue.len();
        }
        if settled {
            break;
        }
    }
    super::insert(&mut code.insts, &additions);
}

/// For each label that a branch goes back to, its index and that of the last such branch.
pub fn loop_ends(insts: &[Inst]) -> SecondaryMap<Label, Option<(usize, usize)>> {
    let mut placed: SecondaryMap<Label, Option<usize>> = SecondaryMap::new();
    let mut loops = SecondaryMap::new();
    for (index, inst) in insts.iter().enumerate() {
        if let Some(label) = inst.placed_label() {
            placed[label] = Some(index);
        } else if let Some(target) = inst.branch_target() {
            loops[target] = placed[target].map(|start| (start, index));
        }
    }
    loops
}
