//! Puts blocks in their final order, with only the branches that this order needs.

use cranelift_entity::{EntitySet, SecondaryMap};
use pisac_ir::Loc;

use crate::code::{Code, Item, Label};
use crate::graph::{Block, Flow};
use crate::isa::{Inst, Opcode, Size};

#[derive(Clone, Default)]
pub struct Laid {
    pub items: Vec<Item>,
    /// Taken if its condition holds.
    pub branch: Option<(Inst, Block)>,
    /// Taken otherwise. There is none after a return.
    pub jump: Option<(Block, Loc)>,
}

pub fn lay_out(flow: &Flow, mut blocks: SecondaryMap<Block, Laid>) -> Code {
    // Most edges got a block in case they needed moves, and do not. Jumps that go forward cannot form a cycle.
    let mut beyond = SecondaryMap::<Block, Option<Block>>::new();
    let is_empty = |laid: &Laid| laid.items.is_empty() && laid.branch.is_none();
    for &block in flow.order[1..].iter().rev().filter(|&&block| is_empty(&blocks[block])) {
        let is_header =
            flow.blocks[block].predecessors.iter().any(|&from| flow.position(from) >= flow.position(block));
        beyond[block] = blocks[block].jump.filter(|_| !is_header).map(|(to, _)| beyond[to].unwrap_or(to));
    }
    let mut order = flow.order.clone();
    order.sort_by_key(|&block| flow.blocks[block].is_cold);
    let kept: Vec<Block> = order.iter().copied().filter(|&block| beyond[block].is_none()).collect();
    let mut is_target = EntitySet::new();
    for (index, &block) in kept.iter().enumerate() {
        let (laid, next) = (&mut blocks[block], kept.get(index + 1).copied());
        for to in laid.branch.iter_mut().map(|(_, to)| to).chain(laid.jump.iter_mut().map(|(to, _)| to)) {
            *to = beyond[*to].unwrap_or(*to);
        }
        if let Some(((test, taken), (other, _))) = laid.branch.as_mut().zip(laid.jump.as_mut())
            && Some(*taken) == next
            && let Some(opposite) = test.opposite()
        {
            *test = opposite;
            std::mem::swap(taken, other);
        }
        laid.jump.take_if(|(to, _)| Some(*to) == next);
        laid.branch.take_if(|(_, to)| Some(*to) == laid.jump.map_or(next, |(to, _)| Some(to)));
        is_target.extend(laid.branch.map(|(_, to)| to).into_iter().chain(laid.jump.map(|(to, _)| to)));
    }

    let mut code = Code::default();
    let mut labels = SecondaryMap::<Block, Option<Label>>::new();
    for &block in
        kept.iter().filter(|&&block| is_target.contains(block) || flow.blocks[block].label.is_some())
    {
        labels[block] = Some(code.labels.push(flow.blocks[block].label.clone()));
    }
    let label = |block: Block| labels[block].expect("every target has a label");
    for &block in &kept {
        let laid = &blocks[block];
        code.items.extend(
            labels[block].map(Item::Label).into_iter().chain(flow.blocks[block].note.map(Item::Note)),
        );
        code.items.extend_from_slice(&laid.items);
        code.items.extend(laid.branch.map(|(test, to)| Item::Branch(test, label(to))));
        code.items.extend(
            laid.jump.map(|(to, loc)| Item::Branch(Inst::new(Opcode::B, Size::D, &[]).at(loc), label(to))),
        );
    }
    code
}
