//! Sets the rounding and denormal fields of MODE where instructions need them.

use pisac_backend::float_mode::{self, ModeBlock, Need};

use super::mir::{Block, Graph, Inst, Op, Word};
use super::select::DEFAULT_MODE;
use crate::isa::Opcode;

fn need(inst: &Inst) -> Need {
    if matches!(inst.op, Op::Call | Op::Return) { Need::exactly(DEFAULT_MODE) } else { inst.mode }
}

pub fn place(graph: &mut Graph) {
    let is_default = |inst: &Inst| (inst.mode.value ^ DEFAULT_MODE) & inst.mode.mask == 0;
    if graph.blocks.iter().flat_map(|block| &block.insts).all(is_default) {
        return;
    }
    let describe = |block: &Block| ModeBlock {
        needs: block.insts.iter().map(need).enumerate().filter(|(_, need)| need.mask != 0).collect(),
        end: block.insts.len(),
        successors: block.edges.iter().map(|edge| edge.target).collect(),
    };
    let blocks: Vec<ModeBlock> = graph.blocks.iter().map(describe).collect();
    for changes in float_mode::place(&blocks, DEFAULT_MODE).chunk_by(|a, b| a.block == b.block) {
        let block = &mut graph.blocks[changes[0].block];
        let mut old = std::mem::take(&mut block.insts).into_iter();
        let mut position = 0;
        for change in changes {
            block.insts.extend(old.by_ref().take(change.position - position));
            position = change.position;
            let loc = old.as_slice().first().map_or(block.loc, |inst| inst.loc);
            for (op, shift) in [(Opcode::s_round_mode, 0), (Opcode::s_denorm_mode, 4)] {
                if (change.from ^ change.to) >> shift & 0xf != 0 {
                    block.insts.push(Inst::simple(
                        Op::Machine(op),
                        &[],
                        &[Word::constant(change.to >> shift & 0xf)],
                        loc,
                    ));
                }
            }
        }
        block.insts.extend(old);
    }
}
