//! Decides how each region runs, before any code for it exists.
//!
//! A *strip* is as many consecutive work-items as a vector has 32-bit lanes, and a *run* is a sequence of
//! strips for which the region's assumptions hold. The [`Plan`] says which assumptions are made, in which
//! versions the code exists, and how each version makes each access. Where there is a choice, it goes by
//! the processor's [costs](crate::costs). The next stage follows the plan and decides nothing, and the
//! report explains it.

mod address;
mod assumptions;
mod body;
mod data;
mod elementwise;
mod estimate;
mod explain;
mod guards;
mod packing;
mod quads;
mod records;
mod remarks;
mod strategy;
mod unit_stride;
mod versions;

pub use address::{Address, Index, OffsetVector, PerLane, Precondition, Repetition};
use assumptions::{Runs, may_fail_often};
pub use body::{Access, Body};
pub use data::{BodyPlan, Plan, RegionPlan, Schedule, SkeletonPlan, UnitStride};
use elementwise::Elementwise;
pub use estimate::is_arithmetic;
pub use guards::Prefix;
pub use packing::Need;
use pisac_backend::{OptLevel, Options};
use pisac_ir::analysis::{Assumption, LaneMode};
use pisac_ir::{Function, Op, SUBGROUP_SIZE, Special};
pub use quads::{Origin, QUAD, Quad};
use records::with_shared_extensions;
pub use strategy::{Strategy, is_unshared, vectors_per_field};
use unit_stride::{likely_unit_stride, with_unit_stride};
use versions::{MAX_UNROLLING, Versions, may_run_in_registers};
pub use versions::{Version, VersionKind};

use crate::costs::Cost;
use crate::cpu::Processor;
use crate::regions::{Divided, Region, Skeleton, Unit};

/// With more, the moves of masks outweigh the work, and the code grows with the square of the source.
const MAX_CARRIED_MASKS: u32 = 2000;

pub fn plan(divided: Divided, processor: Processor, options: &Options) -> Plan {
    let Divided { name, unit, required_size, width, skeleton, frame } = divided;
    let planner = Planner {
        processor,
        goal: if options.opt_level == OptLevel::O0 { Goal::Size } else { Goal::Speed },
        mode: if options.stress.all_divergent { LaneMode::Divergent } else { LaneMode::Affine },
        is_for_sub_group: matches!(unit, Unit::Coroutine | Unit::Call),
        width: width.filter(|_| unit == Unit::Group),
        is_width_certain: required_size.is_some(),
        prefers_scalars: options.stress.few_registers && options.stress.draw(("scalars", &name), 4) == 0,
    };
    Plan { name, processor, unit, required_size, skeleton: planner.skeleton(skeleton), frame }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    Speed,
    /// One masked loop for each region.
    Size,
}

#[derive(Clone, Copy)]
struct Planner {
    processor: Processor,
    goal: Goal,
    mode: LaneMode,
    /// Whether the skeleton runs for a sub-group, and not for a work-group.
    is_for_sub_group: bool,
    /// The width of work-groups for which rows may run in registers.
    width: Option<u32>,
    is_width_certain: bool,
    /// For tests: wherever they are possible, whatever they cost.
    prefers_scalars: bool,
}

impl Planner {
    fn skeleton(self, skeleton: Skeleton) -> SkeletonPlan {
        let code = self.only_version(Body::skeleton(skeleton.func), VersionKind::Scalar);
        SkeletonPlan {
            code,
            regions: skeleton.regions.into_iter().map(|region| self.region(region)).collect(),
        }
    }

    fn region(self, Region { mut func, sub_group }: Region) -> RegionPlan {
        let reads_local_id =
            func.live_insts().any(|inst| matches!(func[inst].op, Op::Special(Special::LocalId(_))));
        let is_by_rows = reads_local_id && !self.is_for_sub_group;
        let work_items =
            if sub_group.is_some() { Some(SUBGROUP_SIZE) } else { self.width.filter(|_| is_by_rows) };
        let in_registers = work_items.and_then(|work_items| self.in_registers(&func, work_items));

        // The length of a loop is often no multiple of its step, so that is no rare reason to give up.
        let is_rarely_left = |plan: &BodyPlan| {
            let mut assumptions = plan.body.lanes.assumed.iter().map(|assumed| &assumed.assumption);
            (sub_group.is_some() || self.is_width_certain)
                && !assumptions.any(|assumption| matches!(assumption, Assumption::SameCrossing(_)))
        };
        let goal = if in_registers.as_ref().is_some_and(is_rarely_left) { Goal::Size } else { self.goal };
        let general = match sub_group {
            Some(skeleton) => Schedule::SubGroups(Box::new(
                Self { goal, is_for_sub_group: true, ..self }.skeleton(skeleton),
            )),
            None => Self { goal, ..self }.schedule(&mut func, is_by_rows),
        };
        let in_registers = in_registers.filter(|_| !matches!(general, Schedule::OneByOne(_)));
        let may_version = self.may_specialize() && !self.is_for_sub_group && in_registers.is_none();
        let unit_stride = may_version.then(|| self.unit_stride(func, &general, is_by_rows)).flatten();
        RegionPlan { reads_local_id, in_registers, unit_stride, general }
    }

    fn may_specialize(self) -> bool {
        self.goal == Goal::Speed && self.mode == LaneMode::Affine
    }

    fn in_registers(self, func: &Function, work_items: u32) -> Option<BodyPlan> {
        if !self.may_specialize() || !may_run_in_registers(func, work_items, self.processor) {
            return None;
        }
        let body = Body::region(&mut func.clone(), self.mode, Runs::Exactly(work_items));
        let version = Versions::new(&body, self.processor).in_registers(work_items)?;
        Some(BodyPlan { body, versions: vec![version] })
    }

    fn schedule(self, func: &mut Function, is_by_rows: bool) -> Schedule {
        let placed = |body: Body| if is_by_rows { body.with_prefix() } else { body };
        let runs = Runs::AtLeast(MAX_UNROLLING as u32 * self.processor.lanes());
        let mut body = placed(Body::region(func, self.mode, runs));
        if self.goal == Goal::Size {
            return Schedule::Runs {
                usual: Box::new(self.only_version(body, VersionKind::Masked)),
                fallback: None,
            };
        }
        let mut with_records = None;
        if let Some(mut shared) = with_shared_extensions(&body, func) {
            let joined = Body::region(&mut shared, self.mode, runs);
            if joined.accesses.len() < body.accesses.len() {
                body = placed(joined);
                with_records = Some(shared);
            }
        }
        if let Some(elementwise) = Elementwise::find(&body) {
            let mut first = with_records.unwrap_or_else(|| func.clone());
            elementwise.keep_first(&mut first);
            body = placed(Body::elementwise(first, self.mode, runs, elementwise.count));
        }
        let versions = Versions::new(&body, self.processor).loops();
        if self.is_better_in_scalars(&body, &versions[0]) {
            let body = placed(Body::region(func, LaneMode::Single, Runs::Unassuming));
            return Schedule::OneByOne(Box::new(self.only_version(body, VersionKind::Scalar)));
        }
        let may_fail = !body.requirements.is_empty()
            || body.lanes.assumed.iter().any(|assumed| may_fail_often(&body.func, &assumed.assumption));
        let fallback = may_fail.then(|| Body::region(func, self.mode, Runs::Unassuming));
        let fallback = fallback.map(|body| Box::new(self.only_version(body, VersionKind::Masked)));
        Schedule::Runs { usual: Box::new(BodyPlan { body, versions }), fallback }
    }

    /// A second schedule for a stride of 1, if `general` gathers by a parameter and that would be much faster.
    fn unit_stride(self, func: Function, general: &Schedule, is_by_rows: bool) -> Option<UnitStride> {
        let Schedule::Runs { usual, .. } = general else { return None };
        let import = likely_unit_stride(&usual.body)?;
        let mut schedule = self.schedule(&mut with_unit_stride(func, import), is_by_rows);
        let Schedule::Runs { usual: special, .. } = &mut schedule else { return None };
        special.versions[0].is_special_case = true;
        (2 * special.versions[0].cost <= usual.versions[0].cost).then_some(UnitStride { import, schedule })
    }

    fn is_better_in_scalars(self, body: &Body, widest: &Version) -> bool {
        // A work-item that ran alone could wait for ever on an atomic that its neighbour writes.
        if !self.may_specialize()
            || self.is_for_sub_group
            || body.lanes_per_item > 1
            || body.has(|op| matches!(op, Op::Atomic(_)))
        {
            return false;
        }
        let lanes = self.processor.lanes() * 4 / widest.kind.lane().bytes();
        let busy_lanes = body.prefix.and_then(Prefix::as_const).map_or(lanes, |prefix| prefix.min(lanes));
        self.prefers_scalars
            || busy_lanes == 1
            || estimate::carried_masks(body) > MAX_CARRIED_MASKS
            || estimate::scalar_cost(body, self.processor.costs) * Cost::from(busy_lanes) < widest.cost
    }

    fn only_version(self, body: Body, kind: VersionKind) -> BodyPlan {
        let versions = vec![Versions::new(&body, self.processor).version(kind, 1)];
        BodyPlan { body, versions }
    }
}
