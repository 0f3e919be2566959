//! Names what is slow about a function on any AMD GPU, and why.
//!
//! Whether an access coalesces or meets itself in a bank depends on the exact addresses, and swizzles and
//! paddings are not linear. So the addresses of the first wave are worked out, in the first turn of each loop
//! and with each unknown uniform value taken as zero where it is added, and as large where it is a factor.

use cranelift_entity::SecondaryMap;
use pisac_backend::remarks::{Tracer, origin};
use pisac_backend::{Cause, Remark, RemarkKind};
use pisac_ir::analysis::{Flow, Shape, Uniformity};
use pisac_ir::{
    Arith, AtomicOp, BinaryOp, Function, InstData, Loc, Op, SUBGROUP_SIZE, Space, Special, Terminator, Value,
    eval,
};

const LANES: usize = SUBGROUP_SIZE as usize;
const CACHE_LINE_BYTES: u64 = 128;
const BANKS: u64 = 32;
const BANK_BYTES: u64 = 4;
/// An access that wastes less than this is usually a field whose neighbours are read next.
const WASTE_WORTH_A_REMARK: usize = 4;
/// What is assumed of an access whose addresses are unknown.
const UNKNOWN_WASTE: u8 = 8;

/// What an unknown factor is taken to be, since it is usually the pitch of rows.
const UNKNOWN_FACTOR: u64 = 1 << 10;

/// A value in each lane, or why that cannot be known.
type Sample = Result<Lanes, Cause>;

#[derive(Clone, Copy)]
struct Lanes {
    values: [u64; LANES],
    /// The unknown factor that sets them apart, if there is one.
    factor: Option<Loc>,
}

impl Lanes {
    fn known(value: impl Fn(u64) -> u64) -> Sample {
        Ok(Self { values: std::array::from_fn(|lane| value(lane as u64)), factor: None })
    }

    fn differ(&self) -> bool {
        self.values.iter().any(|&value| value != self.values[0])
    }
}

pub fn explain(func: &Function, flow: &Flow, uniformity: &Uniformity) -> Vec<Remark> {
    let shape = |value| if uniformity.is_uniform(value) { Shape::Uniform } else { Shape::Varying };
    let origin = |value| func.producer(origin(func, value)).map_or(Loc::NONE, |data| data.loc);
    let tracer = Tracer { func, flow, shape: &shape, origin: &origin };
    let mut sampler = Sampler { tracer: &tracer, samples: SecondaryMap::new() };
    let for_few = super::atomics::blocks_for_few(func, flow, uniformity);
    let mut remarks = Vec::new();
    for &block in &func.layout {
        for &param in func[block].params.iter().filter(|&&param| !uniformity.is_uniform(param)) {
            let first = tracer.incoming(param).next();
            sampler.samples[param] =
                Some(Box::new(first.map_or(Err(Cause::Merged), |first| sampler.get(first))));
        }
        for data in func[block].insts.iter().map(|&inst| &func[inst]) {
            remarks.extend(sampler.remark(data));
            remarks.extend(sampler.contention(data).filter(|_| !for_few.contains(block)));
            for &result in data.results.iter().filter(|&&result| !uniformity.is_uniform(result)) {
                sampler.samples[result] = Some(Box::new(sampler.compute(data)));
            }
        }
        if let Terminator::Branch(condition, _) = func[block].terminator
            && uniformity.is_divergent_branch(block)
        {
            remarks.push(tracer.divergence(block, condition));
        }
    }
    remarks
}

struct Sampler<'a> {
    tracer: &'a Tracer<'a>,
    /// Of the values that vary.
    samples: SecondaryMap<Value, Option<Box<Sample>>>,
}

impl Sampler<'_> {
    fn get(&self, value: Value) -> Sample {
        let uniform = || Lanes::known(|_| self.tracer.func.as_const(value).unwrap_or(0));
        self.samples[value].as_deref().copied().unwrap_or_else(uniform)
    }

    fn compute(&self, data: &InstData) -> Sample {
        use BinaryOp::{And, Mul, SDiv, SRem, UDiv, URem};
        let func = self.tracer.func;
        let arith = match data.op {
            Op::Special(Special::LaneId) => return Lanes::known(|lane| lane),
            Op::Special(Special::LocalId(axis)) => {
                let required = func.kernel.as_ref().and_then(|kernel| kernel.required_size);
                let sizes = required.unwrap_or([SUBGROUP_SIZE, 1, 1]).map(u64::from);
                let step: u64 = sizes[..axis as usize].iter().product();
                return Lanes::known(|lane| lane / step % sizes[axis as usize]);
            }
            Op::Load(_) | Op::Atomic(_) => return Err(Cause::Loaded(data.loc)),
            Op::ToGeneric(_) | Op::FromGeneric(_) => return self.get(data.args[0]),
            Op::Arith(arith) => arith,
            _ => return Err(Cause::Inherent),
        };
        let mut operands = data.args.iter().map(|&arg| self.get(arg)).collect::<Result<Vec<_>, _>>()?;
        let unknown =
            data.args.iter().position(|&arg| self.samples[arg].is_none() && !func.is_immediate(arg));
        match (arith, unknown) {
            (Arith::Binary(Mul), Some(index)) if operands.iter().any(Lanes::differ) => {
                let factor = Some((self.tracer.origin)(data.args[index]));
                operands[index] = Lanes { values: [UNKNOWN_FACTOR; LANES], factor };
            }
            (Arith::Binary(And | SDiv | SRem | UDiv | URem) | Arith::Shift(_), Some(_)) => {
                return Err(Cause::Inherent);
            }
            _ => {}
        }
        let values = std::array::from_fn(|lane| {
            let args: Vec<u64> = operands.iter().map(|operand| operand.values[lane]).collect();
            eval::evaluate(arith, &args, func.ty(data.args[0]), func.ty(data.results[0]))
        });
        Ok(Lanes { values, factor: operands.iter().find_map(|operand| operand.factor) })
    }

    fn contention(&self, data: &InstData) -> Option<Remark> {
        let is_update =
            matches!(data.op, Op::Atomic(atomic) if !matches!(atomic.op, AtomicOp::Load | AtomicOp::Store));
        let Lanes { values: addresses, .. } = is_update.then(|| self.get(data.args[0]))?.ok()?;
        let alike = addresses.iter().filter(|&&address| address == addresses[0]).count();
        (alike >= WASTE_WORTH_A_REMARK)
            .then(|| Remark::plain(data.loc, RemarkKind::ContendedAtomic(alike as u8)))
    }

    fn remark(&self, data: &InstData) -> Option<Remark> {
        let space = match data.op {
            Op::Call(_) | Op::CallIndirect => return Some(Remark::plain(data.loc, RemarkKind::Call)),
            Op::Load(Space::Private) | Op::Store(Space::Private) => {
                // Scratch is interleaved by lane, so only lanes with one index share a cache line.
                let is_shared = self.get(data.args[0]).is_ok_and(|addresses| !addresses.differ());
                let waste = if is_shared { 1 } else { UNKNOWN_WASTE };
                return Some(Remark::plain(data.loc, RemarkKind::PrivateMemory(waste)));
            }
            Op::Load(space) | Op::Store(space) => space,
            _ => return None,
        };
        let bytes =
            data.elements().iter().map(|&element| u64::from(self.tracer.func.ty(element).bytes())).sum();
        let (kind, cause) = match (space, self.get(data.args[0])) {
            (Space::Shared, Ok(Lanes { values: addresses, factor: None })) => {
                let ways = Some(bank_conflict(&addresses, bytes)).filter(|&ways| ways > 1)?;
                (RemarkKind::BankConflict(ways as u8), stride(&addresses))
            }
            (Space::Shared, _) | (_, Err(Cause::Inherent | Cause::Merged)) => return None,
            (_, Ok(Lanes { values: addresses, factor })) => {
                let lines = units(&addresses, bytes, CACHE_LINE_BYTES).len();
                let waste = lines / (LANES as u64 * bytes).div_ceil(CACHE_LINE_BYTES) as usize;
                let kind = RemarkKind::Uncoalesced((waste >= WASTE_WORTH_A_REMARK).then_some(waste as u8)?);
                (kind, factor.map_or(stride(&addresses), Cause::StrideOf))
            }
            (_, Err(cause)) => (RemarkKind::Uncoalesced(UNKNOWN_WASTE), cause),
        };
        Some(Remark { loc: data.loc, kind, cause })
    }
}

/// The distinct pieces of memory, each of `size` bytes, that the accesses touch.
fn units(addresses: &[u64], bytes: u64, size: u64) -> Vec<u64> {
    let touched = |&address: &u64| address / size..=address.saturating_add(bytes - 1) / size;
    let mut units: Vec<u64> = addresses.iter().flat_map(touched).collect();
    units.sort_unstable();
    units.dedup();
    units
}

/// A bank serves one word in a cycle, to all the lanes that want it.
fn bank_conflict(addresses: &[u64], bytes: u64) -> usize {
    let mut words_in_bank = [0; BANKS as usize];
    for word in units(addresses, bytes, BANK_BYTES) {
        words_in_bank[(word % BANKS) as usize] += 1;
    }
    words_in_bank.into_iter().max().unwrap_or(0) / bytes.div_ceil(BANK_BYTES) as usize
}

/// The distance between the first lanes that differ.
fn stride(addresses: &[u64]) -> Cause {
    let other = addresses.iter().find(|&&address| address != addresses[0]);
    other.map_or(Cause::Inherent, |other| Cause::Stride((other.wrapping_sub(addresses[0]) as i32).into()))
}
