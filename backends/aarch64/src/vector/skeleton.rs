//! Makes the scalar code of a skeleton, for a work-group or for a sub-group.

use pisac_ir::BinaryOp::{Add, And, Mul, Sub, UDiv, UMin, URem};
use pisac_ir::{Arith, Condition, Inst, Intrinsic, SUBGROUP_SIZE, ShiftOp, Symbol, Type, Value};

use super::op::{Kind, Op, Strips};
use super::pass::{Pass, Position};
use super::rows::{self, enter_registers, run_in_registers};
use super::runs::{Span, SpanKind};
use super::values::{Bundle, Ids, Inputs, Values};
use crate::code::Target;
use crate::context;
use crate::graph::Node;
use crate::note::Note;
use crate::plan::{RegionPlan, Schedule, SkeletonPlan};

type IrOp = pisac_ir::Op;

/// The work-items that a skeleton runs for.
#[derive(Clone, Copy)]
pub struct WorkItems {
    scope: Scope,
    first: Ids,
    count: Node,
    /// The mask that holds them all.
    pub everyone: Node,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Group,
    /// One of those that the code of their work-group takes in turn.
    SubGroupInLoop,
    /// One that the launcher or a caller runs, and whose work-group the context names.
    SubGroup,
}

impl WorkItems {
    pub fn group(graph: &mut Strips, inputs: Inputs) -> Self {
        let zero = graph.constant(Type::I32, 0);
        let first = Ids { linear: zero, lane: zero, local: [zero; 3] };
        Self {
            scope: Scope::Group,
            first,
            count: group_size(graph, inputs),
            everyone: graph.constant(Type::I32, u64::MAX),
        }
    }

    pub fn sub_group(graph: &mut Strips, inputs: Inputs, scope: Scope, first: Ids) -> Self {
        let total = group_size(graph, inputs);
        let left = graph.binary(Sub, total, first.linear);
        let count = graph.binary_imm(UMin, left, SUBGROUP_SIZE.into());
        let ones = graph.constant(Type::I32, u64::MAX);
        let beyond = graph.arith(Arith::Shift(ShiftOp::Left), &[ones, count], Type::I32);
        Self { scope, first, count, everyone: graph.not(beyond) }
    }
}

fn group_size(graph: &mut Strips, inputs: Inputs) -> Node {
    let [x, y, z] = inputs.group_size;
    let rows = graph.binary(Mul, y, z);
    graph.binary(Mul, x, rows)
}

/// The first work-item of a sub-group, from its linear id.
pub fn first_of_sub_group(graph: &mut Strips, inputs: Inputs, linear: Node) -> Ids {
    let [width, height, depth] = inputs.group_size;
    let zero = graph.constant(Type::I32, 0);
    if [height, depth].map(|size| graph.as_const(size)) == [Some(1); 2] {
        return Ids { linear, lane: zero, local: [linear, zero, zero] };
    }
    // Division is slow, and most work-groups have one row.
    let local = [linear, zero, zero].map(|coordinate| graph.assigned(Kind::I32, coordinate));
    let after = graph.new_block();
    let is_further = graph.compare(Condition::UGe, linear, width);
    graph.skip_unless(is_further, after);
    let row = graph.binary(UDiv, linear, width);
    let place =
        [graph.binary(URem, linear, width), graph.binary(URem, row, height), graph.binary(UDiv, row, height)];
    for (variable, coordinate) in local.into_iter().zip(place) {
        graph.write(variable, coordinate);
    }
    graph.join(after);
    Ids { linear, lane: zero, local: local.map(|variable| graph.read(variable)) }
}

/// Leaves the graph where the skeleton returns. If it never does, that is a block that no path needs.
pub fn skeleton(graph: &mut Strips, plan: &SkeletonPlan, inputs: Inputs, items: WorkItems, mask: Node) {
    let body = &plan.code.body;
    let after = (!body.returns()).then(|| graph.new_block());
    if let Some(after) = after {
        let always = graph.constant(Type::Pred, 1);
        graph.skip_unless(always, after);
    }
    let position = Position { offset: graph.constant(Type::I64, 0), length: graph.constant(Type::I64, 1) };
    let values = &mut Values::new(body, inputs, items.first);
    Pass::new(graph, values, &plan.code.versions[0], position, Bundle::from_elem(mask, 1)).follow(
        Kind::I32,
        |pass, insts| {
            for &inst in insts {
                pass.skeleton_inst(inst, &plan.regions, items);
            }
        },
    );
    if let Some(after) = after {
        graph.enter(after);
    }
}

impl Pass<'_, '_> {
    fn skeleton_inst(&mut self, inst: Inst, regions: &[RegionPlan], items: WorkItems) {
        let data = &self.body.func[inst];
        self.graph.loc = data.loc;
        match data.op {
            IrOp::ActiveMask => self.values.set_scalar(data.results[0], self.mask[0]),
            IrOp::Intrinsic(Intrinsic::InMask) => {
                let bits = self.first_lane(data.args[0]);
                self.values.set_scalar(data.results[0], bits);
            }
            IrOp::Barrier if items.scope == Scope::Group => {}
            IrOp::Barrier => self.graph.effect(Op::Call(Target::Barrier), &[]),
            IrOp::Intrinsic(Intrinsic::Yield) => self.graph.effect(Op::Call(Target::Yield), &[]),
            IrOp::Call(callee) => {
                self.call(Op::Call(Target::Symbol(Symbol::Function(callee))), &data.args, items)
            }
            IrOp::CallIndirect => self.call(Op::CallIndirect, &data.args, items),
            IrOp::Intrinsic(Intrinsic::Region(index)) => {
                if let Some(result) = self.run_region(&regions[index as usize], &data.args, items) {
                    self.values.set_scalar(data.results[0], result);
                }
            }
            _ => self.shared_inst(inst),
        }
    }

    /// `args` are the target, if the call is indirect, and the call area.
    fn call(&mut self, op: Op, args: &[Value], items: WorkItems) {
        let mut args = self.values.first_lanes(self.graph, args);
        let area = args.pop().expect("a call has an area");
        args.insert_from_slice(0, &[area, self.mask[0], items.first.linear]);
        if items.scope == Scope::SubGroupInLoop {
            // The callee learns from the context which work-group the kernel has got to.
            let inputs = self.values.inputs;
            for (field, value) in
                [(context::GROUP_ID, inputs.group_id), (context::LOCAL_SIZE, inputs.group_size[0])]
            {
                let address = self.graph.context_address(field);
                self.graph.effect(Op::Store, &[address, value]);
            }
        }
        self.graph.effect(op, &args);
    }

    fn run_region(&mut self, plan: &RegionPlan, imports: &[Value], items: WorkItems) -> Option<Node> {
        let imports = &self.values.first_lanes(self.graph, imports);
        let inputs = Inputs { imports, ..self.values.inputs };
        if let Schedule::SubGroups(skeleton) = &plan.general {
            sub_groups(self.graph, plan, skeleton, inputs, items);
            return None;
        }
        let kind = match items.scope {
            Scope::Group => SpanKind::Row,
            _ => SpanKind::SubGroup {
                mask: Some(self.mask[0]).filter(|&mask| mask != items.everyone),
                has_rows: plan.reads_local_id,
            },
        };
        rows::region(self.graph, plan, inputs, Span { first: items.first, count: items.count, kind })
    }
}

fn sub_groups(
    graph: &mut Strips,
    region: &RegionPlan,
    plan: &SkeletonPlan,
    inputs: Inputs,
    group: WorkItems,
) {
    let next = graph.assigned(Kind::I32, group.first.linear);
    graph.open_loop(vec![next]);
    graph.note(Note::SubGroups);
    let linear = graph.read(next);
    let first = first_of_sub_group(graph, inputs, linear);
    let general = |graph: &mut Strips| {
        let items = WorkItems::sub_group(graph, inputs, Scope::SubGroupInLoop, first);
        skeleton(graph, plan, inputs, items, items.everyone);
    };
    if let Some(special) = &region.in_registers {
        // If the width is a multiple of their size, every sub-group is full and lies in one row.
        let otherwise = enter_registers(graph, special, |graph, count| {
            let excess = graph.binary_imm(And, inputs.group_size[0], count - 1);
            graph.compare_imm(Condition::Eq, excess, 0)
        });
        run_in_registers(graph, special, inputs, first, otherwise);
        let after = graph.new_block();
        graph.jump(after);
        graph.in_cold_code(otherwise, general);
        graph.join(after);
    } else {
        general(graph);
    }
    let after = graph.binary_imm(Add, linear, SUBGROUP_SIZE.into());
    graph.repeat_below(next, after, group.count);
}
