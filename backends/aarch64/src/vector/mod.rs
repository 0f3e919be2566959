//! Puts work-items on vector lanes: follows a [`Plan`], and makes [vector code](op).
//!
//! From the outside in: this file loops over work-groups, [`skeleton`] over sub-groups, [`rows`] over rows,
//! [`runs`] over runs and [`loops`] over strips. A [`pass`] then makes one version of a body, with
//! [`control`] for its masks and [`instructions`] for the rest.

mod across;
mod address;
mod atomics;
mod build;
mod control;
mod instructions;
mod loops;
mod memory;
mod op;
mod packed;
mod pass;
mod print;
mod quads;
mod room;
mod rows;
mod runs;
mod skeleton;
mod turns;
mod values;

pub use op::{Kind, Offsets, Op, Packing, Spacing, Strips};
use pisac_ir::BinaryOp::{Add, Mul, Or, Sub, UMin};
use pisac_ir::{Condition, Sign, Type};
pub use print::VectorCode;
use skeleton::{Scope, WorkItems, first_of_sub_group, skeleton};
use values::Inputs;

use crate::context;
use crate::graph::Node;
use crate::note::Note;
use crate::plan::Plan;
use crate::regions::{Fusion, MAX_FUSED_GROUPS, Unit};

pub fn emit(plan: &Plan) -> VectorCode {
    let mut graph = Strips::new();
    graph.loc = plan.skeleton.code.body.func.loc;
    let arguments = [0, 1, 2].map(|register| graph.push(Op::Argument(register), Kind::I32, &[]));
    let group_size = [0, 1, 2].map(|axis| match plan.required_size.map(|size| size[axis as usize]) {
        Some(1) => graph.constant(Type::I32, 1),
        _ => graph.context_field(context::LOCAL_SIZE + 4 * axis, Type::I32),
    });
    let group_id = graph.context_field(context::GROUP_ID, Type::I32);
    let inputs = Inputs { group_id, group_size, call_area: None, imports: &[] };
    match (plan.unit, arguments) {
        (Unit::Group | Unit::FusedGroups(_), _) => groups(&mut graph, plan, inputs),
        (Unit::Coroutine, [first, ..]) => sub_group(&mut graph, plan, inputs, first, None),
        (Unit::Call, [area, mask, first]) => {
            sub_group(&mut graph, plan, Inputs { call_area: Some(area), ..inputs }, first, Some(mask));
        }
    }
    VectorCode::new(&plan.name, graph)
}

fn sub_group(graph: &mut Strips, plan: &Plan, inputs: Inputs, first: Node, mask: Option<Node>) {
    let first = first_of_sub_group(graph, inputs, first);
    let items = WorkItems::sub_group(graph, inputs, Scope::SubGroup, first);
    skeleton(graph, &plan.skeleton, inputs, items, mask.unwrap_or(items.everyone));
}

/// Runs a row of work-groups, taking as many of them as one as the unit allows.
fn groups(graph: &mut Strips, plan: &Plan, mut inputs: Inputs) {
    let [end, enqueued] =
        [context::GROUP_END, context::ENQUEUED_SIZE].map(|field| graph.context_field(field, Type::I32));
    let next = graph.assigned(Kind::I32, inputs.group_id);
    graph.open_loop(vec![next]);
    graph.note(Note::SetUp("work-group"));
    let id = graph.read(next);
    let left = graph.binary(Sub, end, id);
    let one = graph.constant(Type::I32, 1);
    let count = match plan.unit {
        Unit::FusedGroups(Fusion::AnyWidth) => graph.binary_imm(UMin, left, MAX_FUSED_GROUPS.into()),
        Unit::FusedGroups(Fusion::Width(width)) => {
            let last = graph.binary_imm(Or, id, (MAX_FUSED_GROUPS - 1).into());
            let later = graph.binary(Sub, last, id);
            let aligned = graph.binary_imm(Add, later, 1);
            let count = graph.binary(UMin, left, aligned);
            let applies = graph.compare_imm(Condition::Eq, enqueued, width.into());
            graph.select(applies, count, one)
        }
        _ => one,
    };
    let full = graph.binary(Mul, enqueued, count);
    let [wide_id, enqueued, full] =
        [id, enqueued, full].map(|value| graph.resize(Sign::Unsigned, value, Type::I64));
    let before = graph.binary(Mul, wide_id, enqueued);
    let total = graph.context_field(context::GLOBAL_SIZE, Type::I64);
    let remaining = graph.binary(Sub, total, before);
    let width = graph.binary(UMin, full, remaining);
    inputs.group_id = id;
    inputs.group_size[0] = graph.resize(Sign::Unsigned, width, Type::I32);

    let items = WorkItems::group(graph, inputs);
    skeleton(graph, &plan.skeleton, inputs, items, items.everyone);
    let after = graph.binary(Add, id, count);
    graph.repeat_below(next, after, end);
}
