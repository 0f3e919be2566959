//! Ends a region, at a cut or at a terminator of the skeleton, and passes on what it leaves.

use pisac_ir::{
    BinaryOp, Block, Builder, Condition, Def, Edge, Inst, Intrinsic, Op, Reduction, ShiftOp, Special,
    Terminator, Type, Value,
};

use super::{Outliner, Region, reduction_identity};
use crate::regions::frame::{Array, Owners};
use crate::regions::shuffles::has_bit;

impl Outliner<'_> {
    pub(super) fn cut_at(&mut self, inst: Inst) {
        let data = &self.source.func[inst];
        let (intrinsic, members) = match data.op {
            Op::Reduce(Reduction::Int(op)) => (Intrinsic::Accumulate(op), data.args[1]),
            Op::FirstLane => (Intrinsic::First, data.args[0]),
            _ => {
                let cells = self.export(&data.args);
                self.close_region(&cells, None);
                return self.copy_outside(inst);
            }
        };
        let is_everyone = self.source.func.as_const(members) == Some(u32::MAX.into());
        let (value, members) = (self.inner(data.args[0]), self.inner(members));
        let builder = &mut self.inside();
        let lane = builder.value(Op::Special(Special::LaneId), &[], Type::I32);
        let is_member =
            if is_everyone { builder.constant(Type::Pred, 1) } else { has_bit(builder, members, lane) };
        let contribution = match intrinsic {
            Intrinsic::Accumulate(op) => {
                let identity = builder.constant(Type::I32, reduction_identity(op, Type::I32));
                builder.select(is_member, value, identity)
            }
            _ => is_member,
        };
        let cells = self.export(&[]);
        self.outer[data.results[0]] = self.close_region(&cells, Some((intrinsic, contribution))).into();
    }

    /// Ends the region at a terminator of the skeleton. The work-items that take the edge `leaving`
    /// have nothing left to do.
    pub(super) fn close_block(&mut self, block: Block, leaving: Option<usize>) {
        let source = self.source;
        let (func, terminator) = (source.func, &source.func[block].terminator);
        let passed = |edge: &Edge| edge.args.clone().into_iter().zip(func[edge.target].params.clone());
        let (shared, own): (Vec<_>, Vec<_>) = terminator
            .edges()
            .iter()
            .flat_map(passed)
            .partition(|&(_, param)| source.uniformity.is_uniform(param));
        let varying =
            terminator.operands().first().copied().filter(|_| source.uniformity.is_divergent_branch(block));
        let mut needed: Vec<Value> = shared.iter().map(|&(arg, _)| arg).collect();
        needed.extend(terminator.operands().iter().filter(|_| varying.is_none()));

        // Everything is read before anything is stored. A lane may store for an edge that it does not
        // take, since it would store again before it got there.
        let mut copies = Vec::new();
        for (arg, param) in own {
            let (home, is_here) = (self.home(param), source.region_of_value(arg) == Some(self.region.number));
            let is_kept =
                !is_here && !self.is_outer(arg) && !self.indices.contains(arg) && self.home(arg) == home;
            if !is_kept && func.def(arg) != Def::Undef && copies.iter().all(|&(other, _)| other != home) {
                copies.push((home, self.inner(arg)));
            }
        }
        let inner_condition = varying.map(|condition| self.inner(condition));
        let cells = self.export(&needed);
        for (home, value) in copies {
            self.store(home, value);
        }
        let condition = match (varying.zip(inner_condition), leaving) {
            (Some((condition, inner)), Some(leaving)) => {
                Some(self.close_with_survivors(cells, condition, inner, leaving == 1))
            }
            (Some((_, inner)), None) => Some(self.close_with_ballot(&cells, inner)),
            (None, _) => self.close_region(&cells, None),
        };

        let mut copy = terminator.clone();
        for edge in copy.edges_mut() {
            let args = passed(edge).filter(|&(_, param)| source.uniformity.is_uniform(param));
            edge.args = args.map(|(arg, _)| self.outer(arg)).collect();
            edge.target = self.blocks[edge.target].expect("made in advance");
        }
        if let Terminator::Branch(value, _) = &mut copy {
            *value = condition.unwrap_or_else(|| self.outer(*value));
        }
        self.outside().terminate(copy);
    }

    /// Returns the skeleton's form of a varying condition.
    fn close_with_ballot(&mut self, cells: &[(Value, Array)], condition: Value) -> Value {
        let builder = &mut self.inside();
        let (lane, one, zero) =
            (builder.value(Op::Special(Special::LaneId), &[], Type::I32), builder.i32(1), builder.i32(0));
        let bit = builder.shift(ShiftOp::Left, one, lane);
        let vote = builder.select(condition, bit, zero);
        let votes = self.close_region(cells, Some((Intrinsic::Accumulate(BinaryOp::Or), vote)));
        self.outside().value(Intrinsic::InMask, votes.as_slice(), Type::Pred)
    }

    /// Returns a uniform condition that is `stays` if any work-item's `condition` is.
    fn close_with_survivors(
        &mut self,
        cells: Vec<(Value, Array)>,
        condition: Value,
        inner: Value,
        stays: bool,
    ) -> Value {
        if !self.indices.contains(condition) {
            let home = self.home(condition);
            self.store(home, inner);
        }
        let flag = self.frame.array(Owners::Shared, Type::I32);
        let zero = self.outside().i32(0);
        flag.store(&mut self.outside(), zero);
        self.guard(inner, stays);
        let one = self.inside().i32(1);
        self.store(flag, one);
        self.survival.push((condition, stays));
        self.close_region(&cells, None);
        let any = flag.load(&mut self.outside());
        self.outside().compare_imm(if stays { Condition::Ne } else { Condition::Eq }, any, 0)
    }

    /// Sends to the end of the region the work-items whose `condition` is not `stays`.
    pub(super) fn guard(&mut self, condition: Value, stays: bool) {
        let region = &mut self.region;
        let exit = *region.exit.get_or_insert_with(|| region.func.create_block());
        let rest = region.func.append_block();
        let targets = if stays { [rest, exit] } else { [exit, rest] };
        self.inside().terminate(Terminator::Branch(condition, targets.map(|to| Edge::new(to, &[]))));
        self.region.block = rest;
        self.region.unconditional = rest;
    }

    pub(super) fn store(&mut self, array: Array, value: Value) {
        array.store(&mut self.inside(), value);
        self.region.has_effects = true;
    }

    /// Stores what later regions read, and the uniform values that the skeleton has `needed`. Returns
    /// where the uniform ones are.
    fn export(&mut self, needed: &[Value]) -> Vec<(Value, Array)> {
        let (source, number) = (self.source, self.region.number);
        let is_read_later =
            |value: Value| source.uses.users(value).iter().any(|&user| source.region_of_user(user) > number);
        let mut exports: Vec<Value> =
            self.region.computed.iter().copied().filter(|&value| is_read_later(value)).collect();
        for &value in needed {
            if !self.is_outer(value) && !exports.contains(&value) {
                exports.push(value);
            }
        }
        let copies: Vec<Value> = exports.iter().map(|&value| self.inner(value)).collect();
        let mut cells = Vec::new();
        for (value, copy) in exports.into_iter().zip(copies) {
            if source.uniformity.is_uniform(value) {
                let cell = self.frame.array(Owners::Shared, source.func.ty(value));
                self.store(cell, copy);
                cells.push((value, cell));
            } else {
                let home = self.home(value);
                self.store(home, copy);
            }
        }
        cells
    }

    /// Has the skeleton run the region, and starts the next. Returns the result that `combined` makes.
    pub(super) fn close_region(
        &mut self,
        cells: &[(Value, Array)],
        combined: Option<(Intrinsic, Value)>,
    ) -> Option<Value> {
        if let Some((intrinsic, value)) = combined {
            self.inside().inst(intrinsic.into(), &[value], &[]);
        }
        if let Some(exit) = self.region.exit {
            self.inside().terminate(Terminator::Jump(Edge::new(exit, &[])));
            self.region.func.layout.push(exit);
        }
        let next = Region::new(self.region.number + 1, self.loc);
        let region = std::mem::replace(&mut self.region, next);
        let mut result = None;
        if region.has_effects || combined.is_some() {
            let (op, types) = (Intrinsic::Region(self.regions.len() as u32), combined.map(|_| Type::I32));
            // The loops around a region belong to no line of it.
            let loc = self.source.func.loc;
            result =
                Builder { loc, ..self.outside() }.inst(op.into(), &region.imports, types.as_slice()).pop();
            self.regions.push(region.func);
        }
        for &(value, cell) in cells {
            self.outer[value] = cell.load(&mut self.outside()).into();
        }
        for (condition, stays) in self.survival.clone() {
            let condition = self.inner(condition);
            self.guard(condition, stays);
        }
        result
    }
}
