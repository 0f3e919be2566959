//! A skeleton or a region, with the facts that its plans rest on.

use cranelift_entity::{EntitySet, SecondaryMap};
use pisac_backend::wave::WavePlan;
use pisac_ir::analysis::{
    Affine, ByteSource, Flow, Inductions, KnownBits, LaneMode, Lanes, Shape, Uniformity, byte_source,
};
use pisac_ir::{Arith, BinaryOp, Block, Function, Inst, InstData, Intrinsic, Op, Type, Value, passes};

use super::address::{Address, Addresses, PerLane, Precondition};
use super::assumptions::{Policy, Runs};
use super::guards::{Guard, Prefix, take_guards};
use super::records::take_requirements;
use crate::regions::Level;

/// The most fields of a structure load or store.
pub const MAX_FIELDS: usize = 4;
/// The most that one access of the IR moves.
const MAX_RECORD_BYTES: i64 = 32;
/// A block of at most so many instructions may run with no active lane, which saves testing its mask.
const MAX_WASTED_INSTS: usize = 12;
/// The tests of a wider switch all run, even when no lane is left.
const LONGEST_SKIPPED_CHAIN: usize = 16;

pub struct Body {
    pub func: Function,
    pub flow: Flow,
    pub bits: KnownBits,
    pub lanes: Lanes,
    pub uniformity: Uniformity,
    pub wave: WavePlan,
    pub guards: Vec<Guard>,
    /// Predicates of the prologue. A run for which one is false is left to the fallback.
    pub requirements: Vec<Value>,
    pub prefix: Option<Prefix>,
    /// More than one if the body is [elementwise](super::elementwise).
    pub lanes_per_item: usize,
    /// The loads, stores and atomics, in order.
    pub accesses: Vec<Access>,
    access_indices: SecondaryMap<Inst, Option<u32>>,
    /// What must be computed. A sum that only addresses read need not be.
    needed: EntitySet<Value>,
}

pub struct Access {
    pub inst: Inst,
    pub block: Block,
    pub element: Type,
    pub fields: usize,
    pub address: Address,
    pub improved: Option<(Address, Precondition)>,
}

impl Access {
    /// Of all its fields.
    pub fn bytes(&self) -> i64 {
        self.fields as i64 * i64::from(self.element.bytes())
    }
}

/// A function and the shapes of its prologue, which must be found again after any change to it.
struct Prologue {
    bits: KnownBits,
    lanes: Lanes,
}

impl Prologue {
    fn of(func: &Function, mode: LaneMode, runs: Runs) -> Self {
        let bits = KnownBits::compute(func);
        let affine = Affine::new(func, &bits);
        let policy = Policy::new(affine, runs);
        let lanes = Lanes::of_prologue(affine, mode, |lanes, assumed| policy.accepts(lanes, assumed));
        Self { bits, lanes }
    }
}

impl Body {
    /// A skeleton is made of scalars, whatever an analysis would find in it. It may well use a value
    /// after the divergent loop that first needed it.
    pub fn skeleton(mut func: Function) -> Self {
        passes::lower_divisions(&mut func, |_| true);
        let flow = Flow::compute(&func);
        let insts = func.live_insts().map(|inst| &func[inst]);
        let masks: Vec<Value> = insts
            .filter(|data| data.op == Op::Intrinsic(Intrinsic::InMask))
            .map(|data| data.results[0])
            .collect();
        let uniformity = Uniformity::of_branches(&func, &flow.cfg, &flow.loops, &masks);
        let shapes = Prologue { bits: KnownBits::default(), lanes: Lanes::with_varying(&masks) };
        Self::complete(func, flow, shapes, uniformity, Vec::new(), Vec::new())
    }

    /// Makes `func` ready, and takes a copy of it whose values have the same numbers.
    pub fn region(func: &mut Function, mode: LaneMode, runs: Runs) -> Self {
        let mut prologue = Prologue::of(func, mode, runs);
        let is_assumed = |value| prologue.lanes.assumed.iter().any(|assumed| assumed.result == value);
        if passes::lower_divisions(func, |value| !is_assumed(value)) {
            prologue = Prologue::of(func, mode, runs);
        }
        if join_fields(func, &prologue.lanes) {
            prologue = Prologue::of(func, mode, runs);
        }
        Self::of_ready(func.clone(), prologue, runs)
    }

    fn of_ready(mut func: Function, mut prologue: Prologue, runs: Runs) -> Self {
        let requirements = take_requirements(&mut func);
        assert!(requirements.iter().all(|&condition| prologue.lanes.is_in_prologue(condition)));
        let guards = take_guards(&mut func, &prologue.lanes);
        let flow = Flow::compute(&func);
        let affine = Affine::new(&func, &prologue.bits);
        let policy = Policy::new(affine, runs);
        let variation = |data: &InstData| Level::SubGroup.variation(data);
        let uniformity = prologue
            .lanes
            .complete(affine, &flow, variation, |lanes, assumed| policy.accepts(lanes, assumed));
        Self::complete(func, flow, prologue, uniformity, guards, requirements)
    }

    /// For a body with only the first of so many elements, all of which lie side by side on the lanes.
    pub fn elementwise(func: Function, mode: LaneMode, runs: Runs, count: usize) -> Self {
        let prologue = Prologue::of(&func, mode, runs);
        let mut body = Self { lanes_per_item: count, ..Self::of_ready(func, prologue, runs) };
        for access in body.accesses.iter_mut().filter(|access| !access.address.is_uniform()) {
            assert_eq!(access.address.stride(), Some(count as i64 * access.bytes()));
            access.address.per_lane = PerLane::Stride(access.bytes());
        }
        body
    }

    fn complete(
        func: Function,
        flow: Flow,
        Prologue { bits, lanes }: Prologue,
        uniformity: Uniformity,
        guards: Vec<Guard>,
        requirements: Vec<Value>,
    ) -> Self {
        let affine = Affine::new(&func, &bits);
        let accesses = accesses(Addresses { affine, lanes: &lanes }, &flow);
        let mut access_indices = SecondaryMap::new();
        for (access, index) in accesses.iter().zip(0..) {
            access_indices[access.inst] = Some(index);
        }
        let mut wave = WavePlan::compute(&flow, &uniformity);
        wave.shorten_skips(&flow, LONGEST_SKIPPED_CHAIN);
        let needed = EntitySet::new();
        let mut body = Self {
            func,
            flow,
            bits,
            lanes,
            uniformity,
            wave,
            guards,
            requirements,
            prefix: None,
            lanes_per_item: 1,
            accesses,
            access_indices,
            needed,
        };
        body.needed = body.needed_values();
        body
    }

    /// For a body that runs along whole rows: replaces a guard such as `localid.x < n` by a prefix.
    #[must_use]
    pub fn with_prefix(mut self) -> Self {
        let as_prefix = |(index, guard): (usize, &Guard)| Some((index, guard.as_prefix(self.affine())?));
        if let Some((index, prefix)) = self.guards.iter().enumerate().find_map(as_prefix) {
            let guard = self.guards.remove(index);
            self.lanes.assumed.retain(|assumed| assumed.result != guard.condition);
            self.prefix = Some(prefix);
        }
        self
    }

    pub fn affine(&self) -> Affine<'_> {
        Affine::new(&self.func, &self.bits)
    }

    /// The place of `inst` in [`accesses`](Self::accesses).
    pub fn access_index(&self, inst: Inst) -> Option<usize> {
        self.access_indices[inst].map(|index| index as usize)
    }

    pub fn has(&self, test: impl Fn(Op) -> bool) -> bool {
        self.func.live_insts().any(|inst| test(self.func[inst].op))
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.lanes[value] == Shape::Uniform
    }

    pub fn is_varying(&self, value: Value) -> bool {
        self.lanes[value] == Shape::Varying
    }

    pub fn is_needed(&self, value: Value) -> bool {
        self.needed.contains(value)
    }

    /// Whether the instruction makes any code.
    pub fn runs(&self, inst: Inst) -> bool {
        is_made(&self.func[inst], &self.needed)
    }

    /// The operands of `inst`, with the index of an address in place of the address.
    pub fn reads(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let address = self.access_index(inst).map(|index| &self.accesses[index].address);
        let index = address.and_then(|address| match address.per_lane {
            PerLane::Index(index) => Some(index.value),
            _ => None,
        });
        self.func[inst].args.iter().skip(usize::from(address.is_some())).copied().chain(index)
    }

    fn needed_values(&self) -> EntitySet<Value> {
        let func = &self.func;
        let mut needed = EntitySet::with_capacity(func.values.len());
        needed.extend(self.tested_first());
        needed.extend(
            self.accesses.iter().flat_map(|access| &access.address.parts).flat_map(|part| part.sum.values()),
        );
        for &block in func.layout.iter().rev() {
            needed.extend(func[block].terminator.uses());
            for &inst in func[block].insts.iter().rev() {
                if is_made(&func[inst], &needed) {
                    needed.extend(self.reads(inst));
                }
            }
        }
        needed
    }

    fn tested_first(&self) -> impl Iterator<Item = Value> {
        self.requirements.iter().copied().chain(self.guards.iter().map(|guard| guard.condition))
    }

    /// The requirements, the guards, and the values of the prologue that they are computed from.
    pub fn guarding_values(&self) -> EntitySet<Value> {
        let mut values = EntitySet::new();
        values.extend(self.tested_first());
        for data in self.lanes.prologue.iter().rev().map(|&inst| &self.func[inst]) {
            if values.contains(data.results[0]) {
                values.extend(data.args.iter().copied());
            }
        }
        values
    }

    /// The varying value whose bytes the instruction gives in the opposite order, however that is spelled.
    pub fn swapped_bytes(&self, data: &InstData) -> Option<Value> {
        let result = data.results[0];
        let ty = self.func.ty(result);
        if ty < Type::I32
            || !matches!(data.op, Op::Arith(Arith::Concat | Arith::Binary(BinaryOp::Or | BinaryOp::Xor)))
        {
            return None;
        }
        let source = |byte| byte_source(&self.func, &self.bits, result, byte);
        let ByteSource::Of(value, _) = source(0) else { return None };
        let last = ty.bytes() - 1;
        let is_swap = self.func.ty(value) == ty
            && (0..=last).all(|byte| source(byte) == ByteSource::Of(value, last - byte));
        (is_swap && self.is_varying(value)).then_some(value)
    }

    pub fn returns(&self) -> bool {
        self.func.layout.last().is_some_and(|&last| self.flow.cfg.successors(last).is_empty())
    }

    pub fn divergent_branches(&self) -> impl Iterator<Item = Block> {
        self.func.layout.iter().copied().filter(|&block| self.uniformity.is_divergent_branch(block))
    }

    pub fn is_in_divergent_loop(&self, block: Block) -> bool {
        self.flow.loops.innermost(block).is_some_and(|this| self.uniformity.is_divergent_loop(this))
    }

    /// Whether `block` must be skipped when no lane is active, or is too long to run in vain.
    pub fn needs_active_lane(&self, block: Block) -> bool {
        let func = &self.func;
        let ignores_mask = |&inst: &Inst| match (func[inst].op, self.access_index(inst)) {
            (Op::Load(_) | Op::Store(_), Some(index)) => self.accesses[index].address.is_uniform(),
            (Op::Intrinsic(Intrinsic::Accumulate(_) | Intrinsic::First), _) => false,
            (op, _) => op.has_effects(),
        };
        let has_scalar_param = |to: Block| func[to].params.iter().any(|&param| !self.is_varying(param));
        !self.wave[block].can_run_empty()
            || func[block].insts.len() > MAX_WASTED_INSTS
            || func[block].insts.iter().any(ignores_mask)
            || func[block].terminator.successors().any(has_scalar_param)
    }
}

/// A load or a shuffle is made even if nothing reads it, as happens at `-O0`, so it needs its operands.
fn is_made(data: &InstData, needed: &EntitySet<Value>) -> bool {
    !data.op.is_pure() || data.results.iter().any(|&result| needed.contains(result))
}

fn accesses(addresses: Addresses, flow: &Flow) -> Vec<Access> {
    let func = addresses.affine.func;
    let inductions =
        (!flow.loops.is_empty()).then(|| Inductions::new(addresses.affine, &flow.cfg, &flow.loops));
    let mut accesses = Vec::new();
    for &block in &func.layout {
        let around = inductions.as_ref().zip(flow.loops.innermost(block));
        for &inst in func[block].insts.iter().filter(|&&inst| func[inst].op.space().is_some()) {
            let elements = func[inst].elements();
            let address = addresses.decompose(func[inst].args[0]);
            let improved = addresses.improve(&address, around);
            accesses.push(Access {
                inst,
                block,
                element: func.ty(elements[0]),
                fields: elements.len(),
                address,
                improved,
            });
        }
    }
    accesses
}

/// PISA reads a structure of bytes or halves, such as a pixel, a field at a time, and each field alone
/// would be a gather. Where the fields fill the stride of their address, they become one access.
fn join_fields(func: &mut Function, lanes: &Lanes) -> bool {
    passes::join_accesses(func, |func, data| {
        let size = i64::from(func.ty(data.elements()[0]).bytes());
        let stride = lanes[data.args[0]]
            .stride()
            .filter(|stride| stride % size == 0 && (1..=MAX_RECORD_BYTES).contains(stride))?;
        let fields = (stride / size) as usize;
        (fields > data.elements().len()).then_some(fields..=fields)
    })
}
