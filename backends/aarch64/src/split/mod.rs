//! Divides a function at the points where work-items meet, from IR to IR.
//!
//! A vector holds only a few work-items, so whatever involves others (a barrier, a sub-group
//! operation, a call) must wait until a loop has taken them all that far. The code between two such
//! points is a *region*. The *skeleton* is the scalar program that runs the regions.
//!
//! A kernel is divided at its barriers, if all work-items reach them together, and then each region
//! is divided again at its sub-group operations. Otherwise each sub-group runs as a coroutine.

mod cuts;
mod frame;
mod fusion;
mod homes;
mod indices;
mod interleave;
mod intrinsic;
mod outline;
mod prepare;
mod shuffles;
mod tiles;
mod waiting;

use cranelift_entity::EntitySet;
pub use frame::Frame;
use frame::Owners;
pub use fusion::{Fusion, MAX_FUSED_GROUPS, MAX_FUSED_WIDTH};
pub use intrinsic::{Intrinsic, has_effects, is_pure};
use pisac_backend::indirect;
use pisac_backend::shared::SharedLayout;
use pisac_backend::{OptLevel, Options};
use pisac_ir::analysis::Variation;
use pisac_ir::{
    BinaryOp, Block, Function, InstData, Kernel, MAX_WORK_GROUP_SIZE, Op, SUBGROUP_SIZE, Special, passes,
};
pub use waiting::{Waiting, Waits};

/// The work-items that one skeleton runs for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Group { size: u32 },
    SubGroup,
}

impl Level {
    fn is_cut(self, op: Op) -> bool {
        match self {
            Self::Group { .. } => op == Op::Barrier,
            Self::SubGroup => op.is_convergent() || Intrinsic::of(op) == Some(Intrinsic::Yield),
        }
    }

    fn owners(self) -> Owners {
        match self {
            Self::Group { size } => Owners::Group(size),
            Self::SubGroup => Owners::SubGroup,
        }
    }

    pub fn variation(self, inst: &InstData) -> Variation {
        match inst.op {
            Op::ActiveMask | Op::FirstLane | Op::Reduce(_) if self == Self::SubGroup => Variation::Never,
            Op::ActiveMask | Op::FirstLane | Op::Reduce(_) | Op::Shuffle(..) | Op::Atomic(_) => {
                Variation::Always
            }
            Op::Special(Special::LocalId(_) | Special::LaneId) => Variation::Always,
            op => match Intrinsic::of(op) {
                Some(Intrinsic::LinearId | Intrinsic::InMask) => Variation::Always,
                Some(Intrinsic::Region(_)) => Variation::Never,
                _ => Variation::WithOperands,
            },
        }
    }
}

pub struct Split {
    pub skeleton: Function,
    pub regions: Vec<Region>,
}

pub enum Region {
    /// No work-item meets another here.
    Strips(Function),
    /// Runs once for each sub-group: divided further, or as it is if a sub-group fits in registers.
    SubGroups { whole: Function, split: Box<Split> },
}

/// What the outermost skeleton runs for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Each work-group of a row in turn.
    Group,
    /// Many work-groups of a row as one.
    FusedGroups(Fusion),
    /// A sub-group that the launcher schedules.
    Coroutine,
    /// The work-items that call a function.
    Call,
}

/// What is known or likely about the shape of a work-group.
#[derive(Clone, Copy, Default)]
pub struct Geometry {
    pub required_size: Option<[u32; 3]>,
    likely_width: Option<u32>,
}

impl Geometry {
    /// The width of a row, if that is short.
    pub fn tile_width(self) -> Option<u32> {
        let width = self.required_size.map(|[width, ..]| width).or(self.likely_width);
        width.filter(|&width| width % 4 == 0 && width <= SUBGROUP_SIZE)
    }
}

pub struct Plan {
    pub unit: Unit,
    pub geometry: Geometry,
    pub split: Split,
    pub frame: Frame,
}

/// `func` must hold only operations that the selector takes.
pub fn plan(mut func: Function, waits: Waits, shared: &SharedLayout, options: &Options) -> Plan {
    let is_optimized = options.opt_level != OptLevel::O0;
    indirect::group_by_target(&mut func, indirect::Pick::Lowest);
    passes::canonicalize(&mut func);
    waiting::insert_yields(&mut func, waits);
    let prepared = |mut func: Function, owners: Owners| {
        let mut frame = Frame::default();
        if is_optimized {
            interleave::interleave_private(&mut func, owners, &mut frame);
        }
        prepare::prepare(&mut func, shared, owners, &mut frame);
        if is_optimized {
            indices::separate_counters(&mut func);
        }
        (func, frame)
    };

    if let Some(&Kernel { required_size, .. }) = func.kernel.as_ref().filter(|_| !waits.needs_scheduler) {
        let size = required_size.map_or(MAX_WORK_GROUP_SIZE, |size| size.iter().product());
        let fusion = is_optimized.then(|| fusion::prepare(&mut func)).flatten();
        let unit = fusion.map_or(Unit::Group, Unit::FusedGroups);
        let has_barrier = func.live_insts().any(|inst| func[inst].op == Op::Barrier);
        let geometry = Geometry { required_size, likely_width: tiles::likely_width(&func) };
        // The function is needed again only if it cannot be divided, which takes a barrier or an endless loop.
        let (copy, mut frame) =
            prepared(func.clone(), if has_barrier { Owners::Group(size) } else { Owners::SubGroup });
        // Without a barrier the frame has no room for all work-items, so an endless loop must not divide them.
        if let Some((skeleton, regions)) = outline::outline(copy, Level::Group { size }, &mut frame)
            && (has_barrier || skeleton.layout.len() == 1)
        {
            let divide = |mut region: Function| {
                if fusion.is_some() {
                    // This is where known bits find the bounds of the local ids.
                    let required_size = Some([MAX_FUSED_WIDTH, MAX_WORK_GROUP_SIZE, MAX_WORK_GROUP_SIZE]);
                    region.kernel = Some(Kernel { required_size, ..Kernel::default() });
                }
                let meets = region.live_insts().any(|inst| Level::SubGroup.is_cut(region[inst].op));
                if !meets {
                    return Region::Strips(region);
                }
                Region::SubGroups {
                    split: Box::new(split_sub_group(region.clone(), &mut frame)),
                    whole: region,
                }
            };
            let split = Split { skeleton, regions: regions.into_iter().map(divide).collect() };
            return Plan { unit, geometry, split, frame };
        }
    }
    let unit = if func.kernel.is_some() { Unit::Coroutine } else { Unit::Call };
    let (func, mut frame) = prepared(func, Owners::SubGroup);
    Plan { unit, geometry: Geometry::default(), split: split_sub_group(func, &mut frame), frame }
}

fn split_sub_group(mut func: Function, frame: &mut Frame) -> Split {
    shuffles::lower_shuffles(&mut func, frame);
    let (skeleton, regions) =
        outline::outline(func, Level::SubGroup, frame).expect("a mask can follow any branch");
    Split { skeleton, regions: regions.into_iter().map(Region::Strips).collect() }
}

/// The `i32` that changes nothing in a reduction.
pub fn reduction_identity(op: BinaryOp) -> u32 {
    match op {
        BinaryOp::And | BinaryOp::UMin => u32::MAX,
        BinaryOp::SMin => i32::MAX as u32,
        BinaryOp::SMax => i32::MIN as u32,
        _ => 0,
    }
}

/// The blocks from which a work-item returns without doing anything more.
pub fn idle_blocks(func: &Function) -> EntitySet<Block> {
    let mut idle = EntitySet::new();
    for &block in func.layout.iter().rev() {
        let is_quiet = !func[block].insts.iter().any(|&inst| has_effects(func[inst].op));
        if is_quiet && func[block].terminator.successors().all(|to| idle.contains(to)) {
            idle.insert(block);
        }
    }
    idle
}
