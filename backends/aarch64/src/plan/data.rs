//! A plan, as plain data.

use super::body::Body;
use super::versions::Version;
use crate::cpu::Processor;
use crate::regions::{Frame, Unit};

pub struct Plan {
    pub name: String,
    pub processor: Processor,
    pub unit: Unit,
    pub required_size: Option<[u32; 3]>,
    pub skeleton: SkeletonPlan,
    pub frame: Frame,
}

pub struct SkeletonPlan {
    pub code: BodyPlan,
    pub regions: Vec<RegionPlan>,
}

pub struct RegionPlan {
    /// Whether its runs must stay within a row of the work-group.
    pub reads_local_id: bool,
    /// Tried first. It needs the processor's own vector length, work-groups of a suitable width, and
    /// assumptions that hold for all its work-items.
    pub in_registers: Option<BodyPlan>,
    pub unit_stride: Option<UnitStride>,
    pub general: Schedule,
}

/// What runs instead of the general schedule when an import is 1.
pub struct UnitStride {
    pub import: u32,
    pub schedule: Schedule,
}

/// How a region gets through its work-items.
pub enum Schedule {
    /// Each sub-group runs a skeleton of its own.
    SubGroups(Box<SkeletonPlan>),
    OneByOne(Box<BodyPlan>),
    /// In runs that end where an assumption does. When several in a row come out short, the fallback
    /// takes over for a while. It assumes nothing, and so bounds the worst case.
    Runs {
        usual: Box<BodyPlan>,
        fallback: Option<Box<BodyPlan>>,
    },
}

pub struct BodyPlan {
    pub body: Body,
    /// For runs, a loop for each: every one takes what it can, and leaves the rest to the next. Any other
    /// body has one version.
    pub versions: Vec<Version>,
}

/// What a body is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Skeleton,
    InRegisters,
    OneByOne,
    Runs,
    Fallback,
    /// Runs, where a stride is 1.
    UnitStride,
}

/// A body and its place in the plan.
pub struct Visit<'a> {
    /// The numbers of the regions that lead to it.
    pub path: Vec<usize>,
    pub role: Role,
    /// Whether other code runs in its place on the processor that the plan is for, as a rule.
    pub is_second_choice: bool,
    pub plan: &'a BodyPlan,
}

impl Plan {
    /// Every body, with each skeleton before its regions.
    pub fn bodies(&self) -> Vec<Visit<'_>> {
        let mut visits = Vec::new();
        self.skeleton.visit(&[], false, &mut visits);
        visits
    }
}

impl SkeletonPlan {
    fn visit<'a>(&'a self, path: &[usize], is_second_choice: bool, visits: &mut Vec<Visit<'a>>) {
        visits.push(Visit { path: path.to_vec(), role: Role::Skeleton, is_second_choice, plan: &self.code });
        for (index, region) in self.regions.iter().enumerate() {
            let path = [path, &[index]].concat();
            let visit =
                |role, is_second_choice, plan| Visit { path: path.clone(), role, is_second_choice, plan };
            visits.extend(region.in_registers.as_ref().map(|plan| visit(Role::InRegisters, false, plan)));
            let is_second_choice = is_second_choice || region.in_registers.is_some();
            if let Some(UnitStride { schedule: Schedule::Runs { usual, fallback }, .. }) = &region.unit_stride
            {
                visits.push(visit(Role::UnitStride, true, usual));
                visits.extend(fallback.as_deref().map(|plan| visit(Role::Fallback, true, plan)));
            }
            match &region.general {
                Schedule::SubGroups(skeleton) => skeleton.visit(&path, is_second_choice, visits),
                Schedule::OneByOne(plan) => visits.push(visit(Role::OneByOne, is_second_choice, plan)),
                Schedule::Runs { usual, fallback } => {
                    visits.push(visit(Role::Runs, is_second_choice, usual));
                    visits.extend(fallback.as_deref().map(|plan| visit(Role::Fallback, true, plan)));
                }
            }
        }
    }
}
