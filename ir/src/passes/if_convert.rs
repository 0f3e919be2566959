//! Replaces branches round a few cheap instructions by selections, and joins the branches of a
//! short-circuit condition into one. A divergent branch costs more than that on every target.

use cranelift_entity::SecondaryMap;

use super::hoist::is_speculable;
use super::restore_order;
use super::simplify::divides_by_constant;
use crate::analysis::Cfg;
use crate::{
    Arith, BinaryOp, Block, Builder, Edge, FloatOp, Function, InstData, Op, Terminator, Type, UnaryOp, Value,
};

/// The most that may be run needlessly for one branch, in simple instructions.
const MAX_COST: usize = 8;

/// Returns whether anything changed.
pub(super) fn convert_branches(func: &mut Function) -> bool {
    let cfg = Cfg::compute(func);
    let mut converter = Converter { func, entries: cfg.block_map() };
    cfg.order().iter().for_each(|&block| converter.entries[block] = cfg.predecessors(block).len());
    let mut changed = false;
    for &block in cfg.order().iter().rev() {
        while converter.join_conditions(block).or_else(|| converter.flatten(block)).is_some() {
            changed = true;
        }
    }
    if changed {
        restore_order(func);
    }
    changed
}

struct Converter<'a> {
    func: &'a mut Function,
    /// The number of edges into each block.
    entries: SecondaryMap<Block, usize>,
}

impl Converter<'_> {
    /// The cost of running the target of `edge` regardless, if that is its only way in.
    fn speculation_cost(&self, edge: &Edge) -> Option<usize> {
        let data = &self.func[edge.target];
        if self.entries[edge.target] != 1 || !data.params.is_empty() || data.insts.len() > 2 * MAX_COST {
            return None;
        }
        let insts = data.insts.iter().map(|&inst| &self.func[inst]);
        insts.map(|inst| is_speculable(self.func, inst).then(|| cost(self.func, inst))).sum()
    }

    fn branch(&self, block: Block) -> Option<(Value, [Edge; 2])> {
        match &self.func[block].terminator {
            Terminator::Branch(condition, edges) if !self.func.is_immediate(*condition) => {
                Some((*condition, edges.clone()))
            }
            _ => None,
        }
    }

    fn absorb(&mut self, block: Block, arm: Block) {
        let insts = std::mem::take(&mut self.func[arm].insts);
        self.func[block].insts.extend(insts);
    }

    fn builder(&mut self, block: Block) -> Builder<'_> {
        Builder { loc: self.func[block].terminator_loc, func: self.func, block }
    }

    /// A triangle or a diamond becomes a jump.
    fn flatten(&mut self, block: Block) -> Option<()> {
        let (condition, edges) = self.branch(block)?;
        // Each side as it is, and as it would be with its block run regardless.
        let ways = edges.map(|edge| {
            let through = match (self.speculation_cost(&edge), &self.func[edge.target].terminator) {
                (Some(cost), Terminator::Jump(onward)) => Some((Some(edge.target), onward.clone(), cost)),
                _ => None,
            };
            [Some((None, edge, 0)), through]
        });
        let pairs = ways[0].iter().flatten().flat_map(|a| ways[1].iter().flatten().map(move |b| (a, b)));
        let (a, b) = pairs
            .into_iter()
            .find(|(a, b)| a.1.target == b.1.target && a.2 + b.2 + differences(&a.1, &b.1) <= MAX_COST)?;
        a.0.into_iter().chain(b.0).for_each(|arm| self.absorb(block, arm));
        self.entries[a.1.target] -= 1;
        let mut builder = self.builder(block);
        let edge = select_edge(&mut builder, condition, &a.1, &b.1);
        builder.terminate(Terminator::Jump(edge));
        Some(())
    }

    /// Two branches in a row that share a target become one.
    fn join_conditions(&mut self, block: Block) -> Option<()> {
        let (first, edges) = self.branch(block)?;
        let (on, second, later, shared) = (0..2).find_map(|on| {
            let cost = self.speculation_cost(&edges[on])?;
            let (second, later) = self.branch(edges[on].target)?;
            let shared = later.iter().position(|edge| edge.target == edges[1 - on].target)?;
            (cost + differences(&edges[1 - on], &later[shared]) <= MAX_COST / 2)
                .then_some((on, second, later, shared))
        })?;
        self.absorb(block, edges[on].target);
        self.entries[later[shared].target] -= 1;
        let mut builder = self.builder(block);
        let mut takes =
            |condition, edge| if edge == 0 { condition } else { builder.unary(UnaryOp::Not, condition) };
        let (goes_on, goes_further) = (takes(first, on), takes(second, 1 - shared));
        let both = builder.binary(BinaryOp::And, goes_on, goes_further);
        let otherwise = select_edge(&mut builder, goes_on, &later[shared], &edges[1 - on]);
        builder.terminate(Terminator::Branch(both, [later[1 - shared].clone(), otherwise]));
        Some(())
    }
}

fn differences(a: &Edge, b: &Edge) -> usize {
    a.args.iter().zip(&b.args).filter(|(a, b)| a != b).count()
}

/// One edge that stands for two with the same target.
pub(super) fn select_edge(builder: &mut Builder, condition: Value, if_true: &Edge, if_false: &Edge) -> Edge {
    let pairs = if_true.args.iter().zip(&if_false.args);
    let args = pairs.map(|(&a, &b)| if a == b { a } else { builder.select(condition, a, b) }).collect();
    Edge { target: if_true.target, args }
}

fn cost(func: &Function, inst: &InstData) -> usize {
    use BinaryOp::*;
    let result = func.ty(inst.results[0]);
    match inst.op {
        _ if divides_by_constant(func, inst) => MAX_COST / 2,
        Op::Arith(Arith::Binary(SDiv | UDiv | SRem | URem)) => MAX_COST + 1,
        Op::Arith(Arith::Float(op, _)) | Op::Packed(Arith::Float(op, _))
            if op.is_approximate() || matches!(op, FloatOp::Div | FloatOp::Sqrt) =>
        {
            MAX_COST + 1
        }
        Op::Arith(Arith::Truncate | Arith::High | Arith::Concat) => 0,
        Op::Arith(_) if result == Type::I64 => 2,
        Op::Arith(_) | Op::Packed(_) | Op::ToGeneric(_) | Op::FromGeneric(_) | Op::IsSpace(_) => 1,
        _ => 0,
    }
}
