//! Keeps from regalloc2 the values about which it would decide nothing.
//!
//! Where all values fit in one bank and no call overwrites them, none is spilled or split. That
//! leaves the moves for block parameters, so any other value can go straight to renaming.

use cranelift_entity::EntityRef;

use super::banks::{self, Pressure};
use super::trace::{Kind, Place, Trace};
use crate::codegen::mir::Graph;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// All its accesses lie in this block.
    Within(u32),
    Across,
    /// It is a parameter or an argument.
    Passed,
}

/// The trace with only those values left virtual that regalloc2 must see.
pub fn run(trace: &Trace, graph: &Graph, pressure: &Pressure) -> Option<Trace> {
    if pressure.banks_needed() > 1 || trace.steps.iter().any(|step| step.kind == Kind::Call) {
        return None;
    }
    let reaches = reaches(trace, graph);
    let mut unused = banks::BEYOND_FIRST_BANK;
    let mut places = vec![None; graph.reg_count];
    let mut result = trace.clone();
    for access in &mut result.accesses {
        let Place::Virtual(reg) = access.place else { continue };
        access.place = *places[reg.index()].get_or_insert_with(|| match reaches[reg.index()] {
            // One that is read before it is written stays, for regalloc2 to refuse.
            _ if !access.writes => access.place,
            Some(Reach::Within(_)) => Place::Local(reg),
            Some(Reach::Across) => unused.next().map_or(access.place, Place::Bank),
            Some(Reach::Passed) | None => access.place,
        });
    }
    Some(result)
}

fn reaches(trace: &Trace, graph: &Graph) -> Vec<Option<Reach>> {
    let mut reaches = vec![None; graph.reg_count];
    for block in 0..graph.blocks.len() {
        let here = Reach::Within(block as u32);
        for access in trace.block(block).iter().flat_map(|step| trace.accesses(step)) {
            if let Place::Virtual(reg) = access.place
                && *reaches[reg.index()].get_or_insert(here) != here
            {
                reaches[reg.index()] = Some(Reach::Across);
            }
        }
    }
    for block in &graph.blocks {
        for reg in block.params.iter().chain(block.edges.iter().flat_map(|edge| &edge.args)) {
            reaches[reg.index()] = Some(Reach::Passed);
        }
    }
    reaches
}
