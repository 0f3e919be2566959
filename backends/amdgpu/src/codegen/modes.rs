//! Sets the rounding and denormal fields of MODE where instructions need them.

use cranelift_entity::EntityRef;
use pisac_backend::float_mode::{self, ModeBlock, Need};
use pisac_backend::machine::Block;

use super::convention::DEFAULT_MODE;
use super::mir::{BlockData, Graph, Inst, Op, Word};
use crate::cpu::Cpu;
use crate::isa::{HardwareRegister, Opcode};

fn need(inst: &Inst, takes_turns: bool) -> Need {
    match inst.op {
        Op::Call | Op::Return | Op::Switch(_) => Need::exactly(DEFAULT_MODE),
        // The other half of the wave may go on from here.
        Op::Machine(Opcode::s_endpgm) if takes_turns => Need::exactly(DEFAULT_MODE),
        _ => inst.mode,
    }
}

pub fn place(graph: &mut Graph, cpu: Cpu) {
    if graph.code().all(Inst::works_in_default_mode) {
        return;
    }
    let takes_turns = graph.code().any(|inst| matches!(inst.op, Op::Switch(_)));
    let need = |inst: &Inst| need(inst, takes_turns);
    let describe = |block: &BlockData| ModeBlock {
        needs: block.code().map(need).enumerate().filter(|(_, need)| need.mask != 0).collect(),
        end: block.insts.len(),
        successors: block.edges.iter().map(|edge| edge.target.index()).collect(),
    };
    let blocks: Vec<ModeBlock> = graph.blocks.values().map(describe).collect();
    let mut additions = Vec::new();
    for changes in float_mode::place(&blocks, DEFAULT_MODE).chunk_by(|a, b| a.block == b.block) {
        let block = &mut graph[Block::new(changes[0].block)];
        for change in changes {
            let loc = block.at(change.position).loc;
            let mut push = |op, sources: &[Word]| {
                additions.push((change.position, Inst::simple(Op::Machine(op), &[], sources, loc)))
            };
            if !Opcode::s_round_mode.exists_on(cpu) {
                let fields = Word::Fixed(HardwareRegister::Mode.bits(0, 8));
                push(Opcode::s_setreg_imm32_b32, &[fields, Word::constant(change.to)]);
                continue;
            }
            for (op, shift) in [(Opcode::s_round_mode, 0), (Opcode::s_denorm_mode, 4)] {
                if (change.from ^ change.to) >> shift & 0xf != 0 {
                    push(op, &[Word::constant(change.to >> shift & 0xf)]);
                }
            }
        }
        block.insert(additions.drain(..));
    }
}
