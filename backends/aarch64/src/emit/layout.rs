//! Puts blocks in their final order, with only the branches that this order needs.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use pisac_backend::machine::Block;

use crate::code::{Code, Item, Label};
use crate::isa::{Inst, Opcode, Size};
use crate::machine::Function;
use crate::note::Note;

/// The branches that end a block, in order.
type Branches = [Option<(Inst, Block)>; 2];

/// `contents` has the code of each block, up to its branches. Cold blocks go last.
pub fn lay_out(function: &Function, contents: &PrimaryMap<Block, Vec<Item>>) -> Code {
    let beyond = forwarding(function, contents);
    let mut order: Vec<Block> = function.blocks.keys().filter(|&block| beyond[block].is_none()).collect();
    order.sort_by_key(|&block| function[block].is_cold);
    let branches: Vec<Branches> = (order.iter().enumerate())
        .map(|(index, &block)| branches(function, block, &beyond, order.get(index + 1).copied()))
        .collect();
    let mut is_target = EntitySet::new();
    is_target.extend(branches.iter().flatten().flatten().map(|&(_, to)| to));

    let mut code = Code::default();
    let mut labels = SecondaryMap::<Block, Option<Label>>::new();
    for &block in &order {
        let name = &function[block].label.label;
        if is_target.contains(block) || name.is_some() {
            labels[block] = Some(code.labels.push(name.clone()));
        }
    }
    let first_cold = order.iter().find(|&&block| function[block].is_cold);
    for (&block, branches) in order.iter().zip(branches) {
        code.items.extend((first_cold == Some(&block)).then_some(Item::Note(Note::Cold)));
        code.items.extend(labels[block].map(Item::Label));
        code.items.extend(function[block].label.note.map(Item::Note));
        code.items.extend_from_slice(&contents[block]);
        for (branch, to) in branches.into_iter().flatten() {
            code.items.push(Item::Branch(branch, labels[to].expect("every target has a label")));
        }
    }
    code
}

/// Where each block that only jumps leads in the end. Most edges got a block in case they needed moves,
/// and do not. Loop headers stay, so no chain of such blocks is a cycle.
fn forwarding(
    function: &Function,
    contents: &PrimaryMap<Block, Vec<Item>>,
) -> SecondaryMap<Block, Option<Block>> {
    let mut beyond = SecondaryMap::<Block, Option<Block>>::new();
    let mut is_header = EntitySet::new();
    for (block, data) in function.blocks.iter().skip(1).rev() {
        is_header.extend(data.edges.iter().map(|edge| edge.target).filter(|&target| target <= block));
        if let [edge] = &data.edges[..]
            && contents[block].is_empty()
            && !is_header.contains(block)
        {
            beyond[block] = Some(beyond[edge.target].unwrap_or(edge.target));
        }
    }
    beyond
}

fn branches(
    function: &Function,
    block: Block,
    beyond: &SecondaryMap<Block, Option<Block>>,
    next: Option<Block>,
) -> Branches {
    let data = &function[block];
    let target = |index: usize| beyond[data.edges[index].target].unwrap_or(data.edges[index].target);
    let jump =
        |to: Block| (Some(to) != next).then(|| (Inst::new(Opcode::B, Size::D, &[]).at(data.exit.loc), to));
    match data.exit.row_inst() {
        None if data.edges.is_empty() => [None, None],
        Some(branch) if target(0) != target(1) && Some(target(0)) == next => {
            [Some((branch.opposite().expect("the branch is conditional"), target(1))), None]
        }
        Some(branch) if target(0) != target(1) => [Some((branch, target(0))), jump(target(1))],
        _ => [None, jump(target(0))],
    }
}

/// Replaces each conditional branch that might not reach its label by one over a `b`. Distances are
/// measured as if all were replaced, so that one pass settles it.
pub fn lengthen_branches(code: &mut Code, stress: pisac_backend::Stress) {
    const WITHIN_EVERY_RANGE: usize = 1 << 12;
    if code.items.len() < WITHIN_EVERY_RANGE && !stress.short_branches {
        return;
    }
    let reaches = |branch: Inst, words: i64| match stress.short_branches {
        true => words.abs() < 16,
        false => branch.with_distance(4 * words).fits(),
    };
    let words = |item: &Item| match item {
        Item::Branch(inst, _) if inst.opposite().is_some() => 2,
        _ => item.inst().is_some().into(),
    };
    let positions = code.label_positions(words);
    let mut position = 0;
    for item in std::mem::take(&mut code.items) {
        if let Item::Branch(branch, label) = item
            && let Some(opposite) = branch.opposite()
            && positions[label].is_some_and(|to| !reaches(branch, to - position))
        {
            let next = code.labels.push(None);
            let far = Inst::new(Opcode::B, Size::D, &[]).at(branch.loc);
            code.items.extend([Item::Branch(opposite, next), Item::Branch(far, label), Item::Label(next)]);
        } else {
            code.items.push(item);
        }
        position += words(&item);
    }
}
