//! Moves what does not change in a loop to the loop's preheader.

use cranelift_entity::SecondaryMap;

use super::canonical::shape_loops;
use crate::analysis::{Loop, Loops};
use crate::{Function, InstData, Op, Space, Value, sized_map};

pub fn hoist_invariants(func: &mut Function) {
    let (cfg, loops) = shape_loops(func);
    if loops.is_empty() {
        return;
    }
    let written = written_spaces(func, &loops);
    let mut defined_at = sized_map::<Value, usize>(func.values.len());
    // Where each loop around the block starts, outermost first.
    let mut starts: Vec<usize> = Vec::new();
    for (position, &block) in cfg.order().iter().enumerate() {
        let headed = loops.headed_by(block);
        starts.truncate(loops.depth(block) as usize - usize::from(headed.is_some()));
        starts.extend(headed.map(|_| position));
        func[block].params.iter().for_each(|&param| defined_at[param] = position);
        let mut insts = std::mem::take(&mut func[block].insts);
        insts.retain(|&inst| {
            let data = &func[inst];
            let may_leave = match (data.op, headed) {
                _ if func[block].is_rare => &[],
                _ if is_speculable(func, data) => &starts[..],
                // A header runs whenever its preheader does, so its loads may fault there just as well.
                (Op::Load(space), Some(this))
                    if !written[this].iter().any(|&other| other.may_alias(space)) =>
                {
                    &starts[starts.len() - 1..]
                }
                _ => &[],
            };
            let ready = data.args.iter().map(|&arg| defined_at[arg]).max().unwrap_or(0);
            let left = may_leave.get(may_leave.partition_point(|&start| start <= ready));
            let place = left.map_or(position, |start| start - 1);
            data.results.iter().for_each(|&result| defined_at[result] = place);
            if place != position {
                func[cfg.order()[place]].insts.push(inst);
            }
            place == position
        });
        func[block].insts = insts;
    }
}

/// Whether the instruction may run where the program would not have run it.
pub(super) fn is_speculable(func: &Function, inst: &InstData) -> bool {
    inst.op.is_pure() || matches!(inst.op, Op::LoadParam(_)) && func.as_const(inst.args[0]).is_some()
}

/// The spaces whose contents may change while each loop runs.
fn written_spaces(func: &Function, loops: &Loops) -> SecondaryMap<Loop, Vec<Space>> {
    let mut written = SecondaryMap::<Loop, Vec<Space>>::new();
    let add = |spaces: &mut Vec<Space>, space| spaces.extend((!spaces.contains(&space)).then_some(space));
    for &block in &func.layout {
        let Some(this) = loops.innermost(block) else { continue };
        for op in func[block].insts.iter().map(|&inst| func[inst].op).filter(|op| op.has_effects()) {
            add(&mut written[this], if let Op::Store(space) = op { space } else { Space::Generic });
        }
    }
    for this in loops.inner_first() {
        if let Some(parent) = loops.parent(this) {
            written[this].clone().into_iter().for_each(|space| add(&mut written[parent], space));
        }
    }
    written
}
