//! Marks runs of loads or stores of one kind with `s_clause`, so that other waves do not come
//! between them and evict the cache lines that they share.

use super::with_immediate;
use crate::cpu::{Cpu, Feature};
use crate::isa::{Format, Inst, Opcode};

/// Longer clauses are unreliable from RDNA 3 on.
const LONGEST: usize = 32;

pub fn run(insts: &mut Vec<Inst>, cpu: Cpu) {
    let kind = |inst: &Inst| {
        let row = inst.op.row();
        let may_join = row.loads != row.stores && (row.loads || cpu.has(Feature::StoreClauses));
        let is_memory = row.format == Format::Smem || row.format.is_vector_memory();
        (is_memory && may_join).then_some((row.format, row.loads))
    };
    let (mut additions, mut index) = (Vec::new(), 0);
    for run in insts.chunk_by(|a, b| kind(a).is_some() && kind(a) == kind(b)) {
        for clause in run.chunks(LONGEST) {
            if clause.len() > 1 {
                additions
                    .push((index, with_immediate(Opcode::s_clause, clause.len() as u32 - 1, clause[0].loc)));
            }
            index += clause.len();
        }
    }
    super::insert(insts, &additions);
}
