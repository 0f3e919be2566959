//! Chooses the blocks whose waiting lanes are known by a *ticket* instead of a mask.
//!
//! Lanes that wait for a block normally have a mask in an SGPR. In a wide switch, or in the dispatcher of
//! an irreducible loop, thousands of those would be live at once. But each lane waits for just one block.
//! So it can hold that block's number in a VGPR, and the block finds its lanes by a comparison. That takes
//! two more instructions, and one register however many blocks there are.

use pisac_backend::Stress;
use pisac_backend::wave::{Lanes, WavePlan};
use pisac_ir::Block;
use pisac_ir::analysis::Cfg;
use rustc_hash::FxHashSet;

use super::mir::Word;

pub struct Tickets {
    pub blocks: FxHashSet<Block>,
    /// It holds [`NO_TICKET`] in the lanes that wait for none of those.
    pub register: Word,
}

pub const NO_TICKET: Word = Word::ZERO;

pub fn ticket_for(block: Block) -> Word {
    Word::constant(block.as_u32() + 1)
}

/// Where more masks than this would be live, only those that last for at most so many blocks are kept.
const MOST_MASKS: usize = 24;

pub fn choose(cfg: &Cfg, plan: &WavePlan, stress: Stress, function: &str) -> FxHashSet<Block> {
    let waits = || {
        cfg.order().iter().filter_map(|&block| match plan[block].lanes {
            Lanes::Pending { cleared_in } => Some((block, cfg.position(cleared_in)..cfg.position(block))),
            Lanes::Arriving | Lanes::SameAs(_) => None,
        })
    };
    if stress.few_registers {
        return waits()
            .map(|(block, _)| block)
            .filter(|block| stress.draw(("ticket", function, block), 2) == 0)
            .collect();
    }
    let mut changes: Vec<(usize, isize)> =
        waits().flat_map(|(_, span)| [(span.start, 1), (span.end, -1)]).collect();
    changes.sort_unstable();
    let mut live = 0;
    for (_, change) in changes {
        live += change;
        if live > MOST_MASKS as isize {
            return waits().filter(|(_, span)| span.len() > MOST_MASKS).map(|(block, _)| block).collect();
        }
    }
    FxHashSet::default()
}
