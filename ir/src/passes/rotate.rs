//! Turns a loop that tests at the top into a guard and a loop that tests at the bottom.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::branches::shows_convergence;
use super::canonical::{close_loops, shape_loops};
use super::copy::Copier;
use crate::analysis::{Cfg, Loops};
use crate::{Block, Def, Edge, Function, Terminator, Values};

const MAX_HEADER_SIZE: usize = 16;

/// Returns whether anything changed.
pub(super) fn rotate_loops(func: &mut Function) -> bool {
    let cfg = Cfg::compute(func);
    let loops = Loops::compute(&cfg);
    if !loops.inner_first().any(|this| {
        cfg.successors(loops.header(this))
            .iter()
            .any(|&to| !loops.contains(this, to) && loops.range(this).len() > 1)
    }) {
        return false;
    }
    let (cfg, loops) = shape_loops(func);
    close_loops(func, &cfg, &loops);
    let mut copier = Copier::within(func);
    let mut after = SecondaryMap::<Block, PackedOption<Block>>::new();
    for this in loops.inner_first() {
        let (header, range) = (loops.header(this), loops.range(this));
        let (preheader, latch) = (cfg.order()[range.start - 1], cfg.order()[range.end - 1]);
        let tests_at_top = cfg.successors(header).iter().any(|&to| !loops.contains(this, to));
        let is_copyable = func[header].insts.len() <= MAX_HEADER_SIZE
            && func[header].insts.iter().all(|&inst| !shows_convergence(func[inst].op));
        if !(tests_at_top && is_copyable && cfg.successors(latch).len() == 1) {
            continue;
        }
        // The old header stays, to receive as parameters what it used to compute.
        let data = &func[header];
        let defined: Values = data
            .params
            .iter()
            .chain(data.insts.iter().flat_map(|&inst| &func[inst].results))
            .copied()
            .collect();
        let stays = usize::from(!loops.contains(this, cfg.successors(header)[0]));
        let into_body =
            std::mem::replace(&mut func[header].terminator.edges_mut()[stays], Edge::new(header, &defined));
        for from in [preheader, latch] {
            let test = copier.copy(&[header], func)[0];
            func[test].terminator.edges_mut()[stays].target = header;
            func[test].label = None;
            func[from].terminator.edges_mut()[0].target = test;
            after[from] = test.into();
        }
        defined.iter().for_each(|&value| func.values[value].def = Def::Param(header));
        let data = &mut func[header];
        (data.params, data.insts, data.terminator) =
            (defined.into_vec(), Vec::new(), Terminator::Jump(into_body));
    }
    func.layout =
        cfg.order().iter().flat_map(|&block| [Some(block), after[block].expand()]).flatten().collect();
    func.layout.len() > cfg.order().len()
}
