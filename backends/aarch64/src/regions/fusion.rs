//! Tells whether a kernel can notice where one work-group ends and the next begins.
//!
//! Most kernels use `%groupid.x` and `%localid.x` only in `groupid * enqueuedlocalsize + localid`.
//! A row of their work-groups can run as one, in a single long loop: each work-item takes the group id
//! of the first, and a local id that makes up for it. Others have a constant in place of the size, and
//! can do the same when their work-groups are that wide.
//!
//! So each value that the ids go into is followed as a sum until it is *balanced*: the local id times
//! some factor, and the start of the work-group times the same. Nothing else may read it before that.

use cranelift_entity::EntitySet;
use pisac_ir::analysis::{Affine, KnownBits, Sum, Term};
use pisac_ir::{Arith, Axis, BinaryOp, Function, Inst, MAX_WORK_GROUP_SIZE, Op, Sign, Space, Special, Value};

/// The most work-items in a row of work-groups that run as one.
pub const MAX_FUSED_WIDTH: u32 = 1 << 18;
pub const MAX_FUSED_GROUPS: u32 = MAX_FUSED_WIDTH / MAX_WORK_GROUP_SIZE;
/// The group id times a power of two up to this does not wrap within the work-groups that are fused.
const MAX_GROUP_FACTOR: u64 = (1 << 30) / MAX_FUSED_GROUPS as u64;

const GROUP_ID: Op = Op::Special(Special::GroupId(Axis::X));
const LOCAL_ID: Op = Op::Special(Special::LocalId(Axis::X));
const SIZE: Op = Op::Special(Special::EnqueuedLocalSize(Axis::X));

/// Which work-groups may run as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    AnyWidth,
    /// Only those of this width, and not across a multiple of [`MAX_FUSED_GROUPS`].
    Width(u32),
}

/// If the kernel can be fused, says how and makes it ready.
pub fn prepare(func: &mut Function) -> Option<Fusion> {
    let kernel = func.kernel.as_ref()?;
    let required_size = kernel.required_size;
    let sees_group = |op: Op| {
        op.is_convergent()
            || matches!(op, Op::Special(Special::LocalSize(Axis::X) | Special::LaneId) | Op::SharedAddress(_))
    };
    if kernel.params.iter().any(|param| param.pointee == Some(Space::Shared))
        || func.live_insts().any(|inst| sees_group(func[inst].op))
    {
        return None;
    }
    add_instead_of_or(func);

    // What is proved from here on must hold for the larger local ids.
    func.kernel.as_mut()?.required_size = Some([MAX_FUSED_WIDTH, MAX_WORK_GROUP_SIZE, MAX_WORK_GROUP_SIZE]);
    let bits = KnownBits::compute(func);
    func.kernel.as_mut()?.required_size = required_size;
    let affine = Affine::new(func, &bits);
    let width = || required_size.map(|[width, ..]| width).or_else(|| factor_of_group_id(affine));
    let allowed =
        |fusion: Fusion| Balance { affine, fusion, unbalanced: EntitySet::new() }.holds().then_some(fusion);
    allowed(Fusion::AnyWidth).or_else(|| allowed(Fusion::Width(width()?)))
}

fn is(func: &Function, value: Value, op: Op) -> bool {
    func.producer(value).is_some_and(|data| data.op == op)
}

/// Where LLVM knows the bound of the local id, it writes `groupid << 6 | localid`. Fusion lifts that bound.
fn add_instead_of_or(func: &mut Function) {
    let is_or = |&inst: &Inst| func[inst].op == Arith::Binary(BinaryOp::Or).into();
    let mut ors: Vec<Inst> = func.live_insts().filter(is_or).collect();
    if ors.is_empty() {
        return;
    }
    let bits = KnownBits::compute(func);
    let affine = Affine::new(func, &bits);
    ors.retain(|&inst| affine.sum(func[inst].results[0]).values().any(|value| is(func, value, LOCAL_ID)));
    for inst in ors {
        func[inst].op = Arith::Binary(BinaryOp::Add).into();
    }
}

/// The first constant that multiplies the group id, and that could be the width of a work-group.
fn factor_of_group_id(affine: Affine) -> Option<u32> {
    let func = affine.func;
    func.live_insts().find_map(|inst| match affine.sum(*func[inst].results.first()?).terms[..] {
        [Term { value, factor, .. }] if is(func, value, GROUP_ID) => {
            u32::try_from(factor).ok().filter(|width| (2..=MAX_WORK_GROUP_SIZE).contains(width))
        }
        _ => None,
    })
}

struct Balance<'a> {
    affine: Affine<'a>,
    fusion: Fusion,
    /// The values that change when a work-item is counted from an earlier work-group.
    unbalanced: EntitySet<Value>,
}

impl Balance<'_> {
    fn holds(mut self) -> bool {
        let func = self.affine.func;
        for &block in &func.layout {
            for data in func[block].insts.iter().map(|&inst| &func[inst]) {
                let reads_ids = data.args.iter().any(|&arg| self.unbalanced.contains(arg));
                if data.op == GROUP_ID || data.op == LOCAL_ID {
                    self.unbalanced.insert(data.results[0]);
                } else if reads_ids {
                    let Op::Arith(_) = data.op else { return false };
                    let result = data.results[0];
                    self.unbalanced.insert(result);
                    let sum = self.affine.sum_until(result, |term| !self.unbalanced.contains(term.value));
                    match self.excess(&sum) {
                        None => return false,
                        Some(0) => _ = self.unbalanced.remove(result),
                        Some(_) => {}
                    }
                }
            }
            if func[block].terminator.uses().any(|value| self.unbalanced.contains(value)) {
                return false;
            }
        }
        true
    }

    /// How much the sum falls when a work-item is counted from the work-group before its own. Where the
    /// width is not known, that is in multiples of it. `None` if the sum changes in some other way.
    fn excess(&self, sum: &Sum) -> Option<u64> {
        let func = self.affine.func;
        let width = match self.fusion {
            Fusion::AnyWidth => 1,
            Fusion::Width(width) => u64::from(width),
        };
        let mut excess = 0u64;
        let mut has_bare_group_id = false;
        for &term in sum.terms.iter().filter(|term| self.unbalanced.contains(term.value)) {
            let each = if is(func, term.value, LOCAL_ID) {
                width.wrapping_neg()
            } else if func.ty(term.value) >= sum.ty && self.is_start_of_group(term.value) {
                width
            } else {
                has_bare_group_id = true;
                self.multiple_of_group_id(term)?
            };
            excess = excess.wrapping_add(each.wrapping_mul(term.factor));
        }
        // Without a width, the group id is good only as a factor of the size.
        if has_bare_group_id && self.fusion == Fusion::AnyWidth {
            return Some(u64::MAX);
        }
        Some(excess & sum.ty.mask())
    }

    /// Whether `value` is the group id times the enqueued size.
    fn is_start_of_group(&self, value: Value) -> bool {
        let func = self.affine.func;
        let Some((Arith::Binary(BinaryOp::Mul), &[a, b])) = func.as_arith(value) else { return false };
        let is_just = |value: Value, op: Op| {
            let sum = self.affine.sum(value);
            let is_plain = sum.constant == 0 && sum.terms.iter().all(|term| term.extension == Sign::Unsigned);
            is_plain && sum.only_term().is_some_and(|only| is(func, only, op))
        };
        is_just(a, GROUP_ID) && is_just(b, SIZE) || is_just(a, SIZE) && is_just(b, GROUP_ID)
    }

    /// By how much the value of `term` grows with each work-group, if it is a multiple of the group id.
    fn multiple_of_group_id(&self, term: Term) -> Option<u64> {
        let func = self.affine.func;
        let sum = self.affine.sum(term.value);
        let [Term { value, factor, .. }] = sum.terms[..] else { return None };
        let is_exact = factor == 1 && term.extension == Sign::Unsigned;
        let never_wraps =
            self.fusion != Fusion::AnyWidth && factor.is_power_of_two() && factor <= MAX_GROUP_FACTOR;
        let is_multiple = is(func, value, GROUP_ID) && sum.constant == 0 && sum.ty == func.ty(value);
        (is_multiple && (is_exact || never_wraps)).then_some(factor)
    }
}
