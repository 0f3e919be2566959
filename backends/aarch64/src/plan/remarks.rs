//! Names each slow thing that a plan chose, and what made it choose that.

use pisac_backend::remarks::{Tracer, origin};
use pisac_backend::{Cause, Remark, RemarkKind};
use pisac_ir::analysis::{Assumed, Assumption, LaneMode};
use pisac_ir::{Function, Intrinsic, Loc, Op, Terminator, Value};

use super::address::PerLane;
use super::assumptions::Runs;
use super::body::{Access, Body};
use super::data::{Plan, Role, Visit};
use super::strategy::Strategy;
use super::versions::{MAX_UNROLLING, Version, Versions};
use crate::regions::Unit;

/// Runs of fewer work-items than this spend much of their time on being set up.
const SHORT_RUN: u64 = 64;

impl Plan {
    /// For the code that runs most: the first version of each body that is no second choice. `shuffles` are
    /// the places of the function's shuffles, some of which are accesses by now.
    pub fn remarks(&self, shuffles: &[Loc]) -> Vec<Remark> {
        let visits = self.bodies();
        let mut remarks = Vec::new();
        if self.unit == Unit::Coroutine {
            remarks.push(Remark::plain(self.skeleton.code.body.func.loc, RemarkKind::Coroutines));
        }
        for Visit { path, role, plan, .. } in visits.iter().filter(|visit| !visit.is_second_choice) {
            let explain = |body: &Body, version: &Version| {
                let origin = |value| origin_in(&visits, path, &body.func, value);
                let shape = |value| body.lanes[value];
                let tracer = Tracer { func: &body.func, flow: &body.flow, shape: &shape, origin: &origin };
                let mut remarks = of_body(&tracer, body, version, shuffles);
                if *role == Role::Runs {
                    remarks.extend(
                        body.lanes.assumed.iter().filter_map(|assumed| short_runs(&tracer, body, assumed)),
                    );
                }
                remarks
            };
            remarks.extend(explain(&plan.body, &plan.versions[0]));
            if *role == Role::OneByOne && plan.body.prefix.is_none() {
                // The reasons lie in the plan for vectors, which lost.
                let runs = Runs::AtLeast(MAX_UNROLLING as u32 * self.processor.lanes());
                let body = Body::region(&mut plan.body.func.clone(), LaneMode::Affine, runs);
                let reasons = explain(&body, &Versions::new(&body, self.processor).loops()[0]).into_iter();
                let gathers =
                    reasons.filter(|remark| matches!(remark.kind, RemarkKind::Gather | RemarkKind::Scatter));
                let count = remarks.len();
                remarks.extend(gathers.map(|remark| Remark { kind: RemarkKind::ScalarCode, ..remark }));
                if remarks.len() == count {
                    remarks.push(Remark::plain(body.func.loc, RemarkKind::ScalarCode));
                }
            }
            if *role == Role::Runs {
                remarks.extend(self.narrow_rows(&plan.body));
            }
        }
        remarks
    }

    fn narrow_rows(&self, body: &Body) -> Option<Remark> {
        let [width, ..] = self.required_size?;
        let is_by_rows = body.has(|op| matches!(op, Op::Special(pisac_ir::Special::LocalId(_))));
        let is_narrow = width < MAX_UNROLLING as u32 * self.processor.lanes() && self.unit == Unit::Group;
        let loc = self.skeleton.code.body.func.loc;
        (is_by_rows && is_narrow).then_some(Remark {
            loc,
            kind: RemarkKind::ShortRuns,
            cause: Cause::Width(width),
        })
    }
}

/// Where a uniform value of the region at `path` comes from, through the skeletons that pass it in.
fn origin_in(visits: &[Visit], path: &[usize], func: &Function, value: Value) -> Loc {
    let Some(data) = func.producer(origin(func, value)) else { return Loc::NONE };
    let (Op::Intrinsic(Intrinsic::Import(import)), Some((&region, outer))) = (data.op, path.split_last())
    else {
        return data.loc;
    };
    let skeleton = visits.iter().find(|visit| visit.role == Role::Skeleton && visit.path == outer);
    let func = &skeleton.expect("a skeleton runs every region").plan.body.func;
    let run = func.live_insts().find(|&inst| func[inst].op == Intrinsic::Region(region as u32).into());
    run.map_or(Loc::NONE, |run| origin_in(visits, outer, func, func[run].args[import as usize]))
}

fn of_body(tracer: &Tracer, body: &Body, version: &Version, shuffles: &[Loc]) -> Vec<Remark> {
    let func = &body.func;
    let mut remarks = Vec::new();
    for block in body.divergent_branches() {
        let Terminator::Branch(condition, _) = func[block].terminator else { continue };
        remarks.push(tracer.divergence(block, condition));
    }
    for data in func.live_insts().map(|inst| &func[inst]) {
        if matches!(data.op, Op::Call(_) | Op::CallIndirect) {
            remarks.push(Remark::plain(data.loc, RemarkKind::Call));
        }
    }
    for (access, choice) in body.accesses.iter().zip(&version.choices) {
        let data = &func[access.inst];
        let kind = match choice.strategy {
            _ if shuffles.contains(&data.loc) => {
                remarks.push(Remark::plain(data.loc, RemarkKind::Shuffle));
                continue;
            }
            Strategy::Gather if !data.results.is_empty() => RemarkKind::Gather,
            Strategy::Gather | Strategy::AtomicInVectors | Strategy::AtomicCompared => RemarkKind::Scatter,
            Strategy::LaneByLane => RemarkKind::LaneLoop,
            Strategy::AtomicLaneByLane => RemarkKind::AtomicLaneLoop,
            _ => continue,
        };
        remarks.push(Remark {
            loc: data.loc,
            kind,
            cause: spacing(tracer, access, choice.otherwise.is_some()),
        });
    }
    remarks
}

/// Why the lanes of an access are not next to each other.
fn spacing(tracer: &Tracer, access: &Access, is_improved: bool) -> Cause {
    let improved = access.improved.as_ref().filter(|_| is_improved);
    match &improved.map_or(&access.address, |(address, _)| address).per_lane {
        &PerLane::Stride(bytes) => Cause::Stride(bytes),
        PerLane::Index(index) => match (tracer.shape)(index.value).stride() {
            Some(stride) => Cause::Stride(stride.wrapping_mul(index.scale as i64)),
            None => tracer.irregularity(index.value),
        },
        PerLane::Repeated(repetition) => tracer.irregularity(repetition.index.value),
    }
}

/// Of an assumption that may end a run every few work-items.
fn short_runs(tracer: &Tracer, body: &Body, assumed: &Assumed) -> Option<Remark> {
    let period = |line: Value, span: u64| {
        let work_items = span / body.lanes[line].stride()?.unsigned_abs().max(1);
        (work_items < SHORT_RUN).then_some(Cause::Period(work_items as u32))
    };
    let cause = match assumed.assumption {
        Assumption::NoCarry { line, bits } => period(line, 1 << bits)?,
        Assumption::SameQuotient { line, divisor, .. } => match body.func.as_const(divisor) {
            Some(divisor) => period(line, divisor)?,
            None => Cause::PeriodOf((tracer.origin)(divisor)),
        },
        Assumption::Unclamped { .. } => Cause::Clamp,
        _ => return None,
    };
    Some(Remark { loc: body.func.producer(assumed.result)?.loc, kind: RemarkKind::ShortRuns, cause })
}
