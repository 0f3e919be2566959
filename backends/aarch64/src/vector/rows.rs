//! Takes a region through the rows of a work-group, or through one sub-group.

use pisac_ir::BinaryOp::{Add, And, UMin};
use pisac_ir::{Condition, Intrinsic, SUBGROUP_SIZE, Type};

use super::loops::Run;
use super::op::{Kind, Op, Strips};
use super::runs::{Span, SpanKind, Spans};
use super::values::{Ids, Inputs};
use crate::graph::{Block, Node, Variable};
use crate::note::{Note, Width};
use crate::plan::{BodyPlan, RegionPlan, Schedule, UnitStride, VersionKind};
use crate::regions::reduction_identity;

/// The rows that have one z, and the next of them: its y and its first linear id.
#[derive(Clone, Copy)]
struct Plane {
    linear: Variable,
    y: Variable,
    z: Node,
}

/// Runs a region without sub-group operations for the work-items of `span`, and returns its result.
pub fn region(graph: &mut Strips, plan: &RegionPlan, inputs: Inputs, span: Span) -> Option<Node> {
    let combining = combining(plan);
    let result = combining.map(|combining| {
        let (kind, op) = if let Intrinsic::Accumulate(op) = combining {
            (Kind::vector(Type::I32), op)
        } else {
            (Kind::I32, UMin)
        };
        let identity = graph.constant(Type::I32, reduction_identity(op, Type::I32));
        graph.assigned(kind, identity)
    });
    let mut spans = Spans { graph, inputs, result };
    let after = spans.graph.new_block();
    if let Some(UnitStride { import, schedule }) = &plan.unit_stride {
        let is_one = spans.graph.compare_imm(Condition::Eq, inputs.imports[*import as usize], 1);
        let [special, general] = spans.graph.branch(is_one);
        spans.graph.enter(special);
        spans.graph.note("for a stride of 1");
        spans.all(plan, schedule, span);
        spans.graph.jump(after);
        spans.graph.enter(general);
    }
    spans.all(plan, &plan.general, span);
    graph.join(after);
    let result = graph.read(result?);
    Some(if let Intrinsic::Accumulate(op) = combining? {
        graph.pure(Op::Reduce(op), Kind::I32, &[result])
    } else {
        result
    })
}

/// How the region makes its result, if it has one.
fn combining(plan: &RegionPlan) -> Option<Intrinsic> {
    let Schedule::Runs { usual, .. } = &plan.general else { return None };
    usual.body.func.live_insts().find_map(|inst| match usual.body.func[inst].op {
        pisac_ir::Op::Intrinsic(it @ (Intrinsic::Accumulate(_) | Intrinsic::First)) => Some(it),
        _ => None,
    })
}

/// Starts the code for a version in registers, which runs only if the work-group `fits` and vectors have the
/// length that it is for. Returns the block in which the general code must start.
pub fn enter_registers(
    graph: &mut Strips,
    plan: &BodyPlan,
    fits: impl FnOnce(&mut Strips, u64) -> Node,
) -> Block {
    let version = &plan.versions[0];
    let VersionKind::InRegisters(lanes) = version.kind else { unreachable!("the version is in registers") };
    let otherwise = graph.new_block();
    let actual = graph.lanes(1);
    let has_length = graph.compare_imm(Condition::Eq, actual, lanes.into());
    let fits = fits(graph, u64::from(lanes) * version.strips as u64);
    let applies = graph.binary(And, has_length, fits);
    graph.skip_unless(applies, otherwise);
    otherwise
}

pub fn run_in_registers(graph: &mut Strips, plan: &BodyPlan, inputs: Inputs, first: Ids, otherwise: Block) {
    graph.note(Note::InRegisters(Width::of(&plan.versions[0], &plan.body)));
    Run::new(graph, plan, inputs, first, None).once(Some(otherwise));
}

impl Spans<'_> {
    fn all(&mut self, plan: &RegionPlan, schedule: &Schedule, span: Span) {
        if plan.reads_local_id && span.kind == SpanKind::Row {
            self.planes(|this, plane| this.plane(plan.in_registers.as_ref(), schedule, plane));
        } else {
            self.span(schedule, span);
        }
    }

    fn span(&mut self, schedule: &Schedule, span: Span) {
        match schedule {
            Schedule::OneByOne(plan) => {
                self.within_prefix(plan.body.prefix, span, |this, span| this.one_by_one(plan, span))
            }
            Schedule::Runs { usual, fallback } => {
                self.within_prefix(usual.body.prefix, span, |this, span| {
                    this.runs(usual, fallback.as_deref(), span)
                });
            }
            Schedule::SubGroups(_) => unreachable!("a skeleton runs those"),
        }
    }

    /// Each form has its own loop, so that neither keeps the other's values in registers. If the first
    /// gives up, the second goes on from that row.
    fn plane(&mut self, in_registers: Option<&BodyPlan>, schedule: &Schedule, plane: Plane) {
        let general = |this: &mut Spans| this.rest_of_plane(plane, |this, row| this.span(schedule, row));
        let Some(special) = in_registers else { return general(self) };
        let width = self.inputs.group_size[0];
        let otherwise = enter_registers(self.graph, special, |graph, count| {
            graph.compare_imm(Condition::Eq, width, count)
        });
        self.rest_of_plane(plane, |this, row| {
            run_in_registers(this.graph, special, this.inputs, row.first, otherwise)
        });
        let after = self.graph.new_block();
        self.graph.jump(after);
        self.graph.in_cold_code(otherwise, |graph| {
            general(&mut Spans { graph, inputs: self.inputs, result: None })
        });
        self.graph.join(after);
    }

    fn planes(&mut self, each: impl FnOnce(&mut Self, Plane)) {
        let zero = self.graph.constant(Type::I32, 0);
        let [linear, z] = [(); 2].map(|()| self.graph.assigned(Kind::I32, zero));
        self.along(2, z, linear, |this, z| {
            let y = this.graph.assigned(Kind::I32, zero);
            each(this, Plane { linear, y, z });
        });
    }

    fn rest_of_plane(&mut self, Plane { linear, y, z }: Plane, each: impl FnOnce(&mut Self, Span)) {
        self.along(1, y, linear, |this, y| {
            let count = this.inputs.group_size[0];
            let before = this.graph.read(linear);
            let zero = this.graph.constant(Type::I32, 0);
            let lane = this.graph.binary_imm(And, before, (SUBGROUP_SIZE - 1).into());
            each(
                this,
                Span { first: Ids { linear: before, lane, local: [zero, y, z] }, count, kind: SpanKind::Row },
            );
            let after = this.graph.binary(Add, before, count);
            this.graph.write(linear, after);
        });
    }

    /// Takes `coordinate` from where it is to the end of the work-group along y or z.
    fn along(
        &mut self,
        axis: usize,
        coordinate: Variable,
        linear: Variable,
        each: impl FnOnce(&mut Self, Node),
    ) {
        let size = self.inputs.group_size[axis];
        if self.graph.as_const(size) == Some(1) {
            let zero = self.graph.constant(Type::I32, 0);
            return each(self, zero);
        }
        self.graph.open_loop(vec![coordinate, linear]);
        self.graph.note(Note::SetUp(if axis == 1 { "row" } else { "plane" }));
        let now = self.graph.read(coordinate);
        each(self, now);
        let next = self.graph.binary_imm(Add, now, 1);
        self.graph.repeat_below(coordinate, next, size);
    }
}
