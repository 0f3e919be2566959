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
mod level;
mod outline;
mod prepare;
mod print;
mod shuffles;
mod source;
mod tiles;
mod waiting;

pub use cuts::idle_blocks;
pub use frame::Frame;
use frame::Owners;
pub use fusion::{Fusion, MAX_FUSED_GROUPS, MAX_FUSED_WIDTH};
pub use level::Level;
pub use outline::reduction_identity;
use pisac_backend::shared::SharedLayout;
use pisac_backend::{OptLevel, indirect};
use pisac_ir::{Function, Kernel, MAX_WORK_GROUP_SIZE, Op, passes};
pub use shuffles::is_everyone;
pub use waiting::{Waiting, Waits};

/// A function after it has been divided.
pub struct Divided {
    pub name: String,
    pub unit: Unit,
    pub required_size: Option<[u32; 3]>,
    /// The width of the work-groups that the kernel was written for, if that is known or likely.
    pub width: Option<u32>,
    pub skeleton: Skeleton,
    pub frame: Frame,
}

pub struct Skeleton {
    pub func: Function,
    /// By the index in [`Intrinsic::Region`](pisac_ir::Intrinsic::Region).
    pub regions: Vec<Region>,
}

pub struct Region {
    pub func: Function,
    /// If it has sub-group operations: the same code, divided at those, to run for each sub-group.
    pub sub_group: Option<Skeleton>,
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

/// `func` must hold only operations that the selector takes.
pub fn divide(mut func: Function, waits: Waits, shared: &SharedLayout, opt_level: OptLevel) -> Divided {
    indirect::group_by_target(&mut func, indirect::Pick::Lowest);
    passes::canonicalize(&mut func);
    waiting::insert_yields(&mut func, waits);
    if func.kernel.is_some()
        && !waits.needs_scheduler
        && let Some(divided) = divide_at_barriers(func.clone(), shared, opt_level)
    {
        return divided;
    }
    let name = func.name.clone();
    let unit = if func.kernel.is_some() { Unit::Coroutine } else { Unit::Call };
    let mut frame = lay_out(&mut func, Owners::SubGroup, shared, opt_level);
    let skeleton = divide_sub_group(func, &mut frame);
    Divided { name, unit, required_size: None, width: None, skeleton, frame }
}

/// `None` if the work-items of a work-group cannot share one skeleton.
fn divide_at_barriers(mut func: Function, shared: &SharedLayout, opt_level: OptLevel) -> Option<Divided> {
    let name = func.name.clone();
    let required_size = func.kernel.as_ref()?.required_size;
    let size = required_size.map_or(MAX_WORK_GROUP_SIZE, |size| size.iter().product());
    let fusion = if opt_level == OptLevel::O0 { None } else { fusion::prepare(&mut func) };
    let width = required_size.map(|[width, ..]| width).or_else(|| tiles::likely_width(&func));
    let has_barrier = func.live_insts().any(|inst| func[inst].op == Op::Barrier);
    let owners = if has_barrier { Owners::Group(size) } else { Owners::SubGroup };
    let mut frame = lay_out(&mut func, owners, shared, opt_level);
    let (skeleton, regions) = outline::outline(func, Level::Group { size }, &mut frame)?;
    // Without a barrier the frame has no room for all work-items, so an endless loop must not divide them.
    if !has_barrier && skeleton.layout.len() > 1 {
        return None;
    }
    let divide_further = |mut func: Function| {
        if fusion.is_some() {
            // This is where known bits find the bounds of the local ids.
            let required_size = Some([MAX_FUSED_WIDTH, MAX_WORK_GROUP_SIZE, MAX_WORK_GROUP_SIZE]);
            func.kernel = Some(Kernel { required_size, ..Kernel::default() });
        }
        shuffles::lower_shuffles(&mut func, &mut frame, shuffles::is_permutation);
        let meets = func.live_insts().any(|inst| Level::SubGroup.is_cut(func[inst].op));
        Region { sub_group: meets.then(|| divide_sub_group(func.clone(), &mut frame)), func }
    };
    let skeleton = Skeleton { func: skeleton, regions: regions.into_iter().map(divide_further).collect() };
    let unit = fusion.map_or(Unit::Group, Unit::FusedGroups);
    Some(Divided { name, unit, required_size, width, skeleton, frame })
}

/// Gives an address to whatever lives in memory. `owners` need their private variables at the same time.
fn lay_out(func: &mut Function, owners: Owners, shared: &SharedLayout, opt_level: OptLevel) -> Frame {
    let mut frame = Frame::default();
    if opt_level != OptLevel::O0 {
        interleave::interleave_private(func, owners, &mut frame);
    }
    prepare::prepare(func, shared, owners, &mut frame);
    if opt_level != OptLevel::O0 {
        indices::separate_counters(func);
    }
    frame
}

fn divide_sub_group(mut func: Function, frame: &mut Frame) -> Skeleton {
    shuffles::lower_shuffles(&mut func, frame, |_, _| false);
    let (func, regions) =
        outline::outline(func, Level::SubGroup, frame).expect("a mask can follow any branch");
    Skeleton { func, regions: regions.into_iter().map(|func| Region { func, sub_group: None }).collect() }
}
