//! The ways in which a strip can make an access, what each needs, and what each costs.

use pisac_ir::BinaryOp::{Add, Sub, Xor};
use pisac_ir::{Atomic, AtomicOp, Op, Scope, Space, Type, keywords};

use super::address::{Address, PerLane};
use super::body::{Access, Body, MAX_FIELDS};
use crate::costs::Cost;
use crate::cpu::Processor;
use crate::isa::Opcode;

keywords! {
    pub enum Strategy {
        /// All lanes have one address, and store the same value if any.
        Scalar = "scalar access",
        /// Each lane's fields follow those of the lane before. Several fields are sorted in registers.
        Contiguous = "contiguous access",
        /// Each lane starts one field after the lane before, as in a stencil. Each field alone is contiguous.
        PerField = "contiguous access for each field",
        /// Narrow elements, moved a full register at a time and widened or sorted in registers.
        FullRegisters = "access by full registers",
        /// Contiguous, under a predicate that leaves out the gaps between elements.
        Spaced = "spaced access",
        /// Contiguous, with the lanes in the opposite order.
        Reversed = "reversed access",
        /// A contiguous load of which each element goes to several lanes.
        Repeated = "repeating load",
        /// Or a scatter.
        Gather = "gather or scatter",
        /// A loop over the active lanes, with scalar instructions.
        LaneByLane = "access lane by lane",
        /// One lane does what all would, since doing it again changes nothing.
        AtomicOnce = "atomic, once for all lanes",
        /// All lanes add the same to one address, so one addition and the rank of each lane will do.
        AtomicCounted = "atomic, counted",
        /// Nothing reads the results, so one operation on the reduced operands will do.
        AtomicReduced = "atomic, reduced",
        /// No other thread sees the memory: a gather and a scatter, in turns where lanes collide.
        AtomicInVectors = "atomic, in vectors",
        /// The same without `histcnt`: a loop over distances finds the lanes that share an address.
        AtomicCompared = "atomic in vectors, comparing lanes",
        AtomicLaneByLane = "atomic, lane by lane",
    }
}

/// How one version of a body makes an access.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub strategy: Strategy,
    /// If there is one, `strategy` is for the [improved](Access::improved) address, and this is for the
    /// runs in which its precondition fails.
    pub otherwise: Option<Strategy>,
    /// For each strip.
    pub cost: Cost,
}

/// What the strategies of an access depend on, besides the access.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub body: &'a Body,
    pub processor: Processor,
    pub strips: usize,
    /// `i32`, unless lanes are packed.
    pub lane: Type,
    /// Whether every lane is active when the body starts.
    pub is_unmasked: bool,
}

/// One thread runs a whole work-group, so what only that sees needs no atomic instruction.
pub fn is_unshared(atomic: Atomic, fields: usize) -> bool {
    let is_plain = matches!(atomic.op, AtomicOp::Load | AtomicOp::Store);
    let is_local = matches!(atomic.space, Space::Shared | Space::Private);
    fields == 1 && (is_local || is_plain && atomic.scope <= Scope::WorkGroup)
}

/// How many vectors of `lane`s each field fills, when a structure of `element`s is moved by full registers.
pub fn vectors_per_field(fields: usize, element: Type, lane: Type) -> usize {
    if fields == 1 { 1 } else { (lane.bits() / element.bits()) as usize }
}

impl Setting<'_> {
    /// The cheapest way to make the access.
    pub fn choose(self, access: &Access) -> Choice {
        let (strategy, cost) =
            self.cheapest(access, &access.address).expect("some strategy suits any address");
        let always = Choice { strategy, otherwise: None, cost };
        let improved = access.improved.as_ref().filter(|_| self.atomic(access).is_none());
        let tested =
            improved.and_then(|(address, _)| self.cheapest(access, address)).map(|(better, cost)| Choice {
                strategy: better,
                otherwise: Some(strategy),
                cost: cost + 2 * self.processor.costs.scalar_op / self.strips as Cost,
            });
        tested.filter(|tested| tested.cost < always.cost).unwrap_or(always)
    }

    fn cheapest(self, access: &Access, address: &Address) -> Option<(Strategy, Cost)> {
        let possible =
            Strategy::ALL.iter().copied().filter(|&strategy| self.allows(strategy, access, address));
        possible
            .map(|strategy| (strategy, self.cost(strategy, access, address)))
            .min_by_key(|&(_, cost)| cost)
    }

    /// `None` for an atomic load or store that a plain one can stand for.
    fn atomic(self, access: &Access) -> Option<Atomic> {
        let Op::Atomic(atomic) = self.body.func[access.inst].op else { return None };
        let is_plain =
            matches!(atomic.op, AtomicOp::Load | AtomicOp::Store) && is_unshared(atomic, access.fields);
        (!is_plain).then_some(atomic)
    }

    /// Whether the strategy gives the right result.
    pub fn allows(self, strategy: Strategy, access: &Access, address: &Address) -> bool {
        let body = self.body;
        let data = &body.func[access.inst];
        let &Access { element, fields, .. } = access;
        let has_uniform_operands = data.args[1..].iter().all(|&operand| body.is_uniform(operand));
        let has_gathers = !self.processor.features.is_streaming();
        if let Some(atomic) = self.atomic(access) {
            let is_read = data.results.iter().any(|&result| body.is_needed(result));
            let is_idempotent = match atomic.op {
                AtomicOp::Load | AtomicOp::Store => true,
                AtomicOp::Int(op) => !is_read && !matches!(op, Add | Sub | Xor),
                _ => false,
            };
            let is_all_same = address.is_uniform() && has_uniform_operands;
            return match strategy {
                Strategy::AtomicOnce => is_all_same && is_idempotent,
                Strategy::AtomicCounted => is_all_same && matches!(atomic.op, AtomicOp::Int(Add | Sub)),
                Strategy::AtomicReduced => {
                    address.is_uniform()
                        && matches!(atomic.op, AtomicOp::Int(_))
                        && !is_read
                        && element >= Type::I32
                }
                Strategy::AtomicInVectors | Strategy::AtomicCompared => {
                    let has_narrow_offsets = address.offset_vector(element).ty == Type::I32;
                    has_gathers
                        && self.processor.features.has(Opcode::ZHistcnt)
                            == (strategy == Strategy::AtomicInVectors)
                        && is_unshared(atomic, fields)
                        && !address.is_uniform()
                        && has_narrow_offsets
                }
                _ => strategy == Strategy::AtomicLaneByLane,
            };
        }

        let size = i64::from(element.bytes());
        let stride = address.stride();
        let is_dense = fields <= MAX_FIELDS && stride == Some(access.bytes());
        let is_unmasked = self.is_unmasked && !body.wave[access.block].is_partial;
        match strategy {
            Strategy::Scalar => address.is_uniform() && has_uniform_operands,
            Strategy::FullRegisters if fields == 1 => is_dense && self.lane < Type::I32,
            Strategy::FullRegisters => {
                let fills = || self.strips.is_multiple_of(vectors_per_field(fields, element, self.lane));
                is_dense && element < Type::I32 && is_unmasked && fills()
            }
            _ if self.lane < Type::I32 => false,
            Strategy::Contiguous => is_dense && (fields == 1 || element >= Type::I32),
            Strategy::PerField => fields > 1 && stride == Some(size),
            Strategy::Spaced => {
                fields == 1
                    && matches!(
                        (element, stride),
                        (Type::I8, Some(2 | 4)) | (Type::I16, Some(4)) | (Type::I32, Some(8))
                    )
            }
            Strategy::Reversed => fields == 1 && is_unmasked && stride == Some(-size),
            Strategy::Repeated => {
                let is_dense = matches!(&address.per_lane, PerLane::Repeated(it) if it.stride() == size as u64 && self.strips.is_multiple_of(it.period()));
                is_dense && fields == 1 && is_unmasked && element <= Type::I32 && !data.results.is_empty()
            }
            _ if matches!(address.per_lane, PerLane::Repeated(_)) => false,
            Strategy::Gather => has_gathers,
            _ => strategy == Strategy::LaneByLane,
        }
    }

    fn cost(self, strategy: Strategy, access: &Access, address: &Address) -> Cost {
        let costs = self.processor.costs;
        let is_load = !self.body.func[access.inst].results.is_empty();
        let fields = access.fields as Cost;
        let registers = if access.element == Type::I64 { 2 * fields } else { fields };
        let scalar = if is_load { costs.scalar_load } else { costs.scalar_store };
        let vector = if is_load { costs.vector_load } else { costs.vector_store };
        let sorting = Cost::from(fields.next_power_of_two().ilog2()) * costs.vector_op;
        let one_atomic = costs.scalar_load + costs.scalar_store;
        let lanes = Cost::from(self.processor.lanes());
        match strategy {
            Strategy::Scalar => fields * scalar / self.strips as Cost,
            Strategy::Contiguous | Strategy::FullRegisters => registers * (vector + sorting),
            Strategy::PerField => registers * vector,
            Strategy::Spaced if access.element == Type::I32 => 2 * vector + costs.vector_op,
            Strategy::Spaced => vector,
            Strategy::Reversed | Strategy::Repeated => registers * (vector + costs.vector_op),
            Strategy::Gather => self.gather_cost(access, address, is_load),
            Strategy::LaneByLane => lanes * (2 * costs.mask_op + fields * (scalar + costs.mask_op)),
            Strategy::AtomicOnce => one_atomic,
            Strategy::AtomicCounted => one_atomic + costs.mask_op,
            Strategy::AtomicReduced => one_atomic + 2 * costs.mask_op,
            Strategy::AtomicInVectors => {
                self.gather_cost(access, address, true) + costs.scatter + costs.mask_op
            }
            Strategy::AtomicCompared => {
                let ranking = lanes * (4 * costs.vector_op + costs.mask_op);
                self.gather_cost(access, address, true) + costs.scatter + ranking
            }
            Strategy::AtomicLaneByLane => lanes * (one_atomic + 4 * costs.mask_op + costs.gather),
        }
    }

    fn gather_cost(self, access: &Access, address: &Address, is_load: bool) -> Cost {
        let costs = self.processor.costs;
        let piece = |(_, ty): (usize, Type)| {
            let offsets = address.offset_vector(ty);
            let moving = match (is_load, offsets.is_scaled) {
                (true, false) => costs.gather,
                (true, true) => costs.scaled_gather,
                (false, _) => costs.scatter,
            };
            // Whatever has 64 bits is done in two halves, and pairs of fields are sorted.
            let widening = match (offsets.ty, ty) {
                (Type::I64, _) => 5,
                (_, Type::I64) => 3,
                _ => 1,
            };
            let sorting = if ty == access.element { 0 } else { 2 };
            moving + (widening + sorting) * costs.vector_op
        };
        access.gathered_pieces().map(piece).sum()
    }
}

impl Access {
    /// The first field and the type of each gather or scatter. One costs about the same for any type, so
    /// 32-bit fields move in pairs.
    pub fn gathered_pieces(&self) -> impl Iterator<Item = (usize, Type)> + use<> {
        let &Self { element, fields, .. } = self;
        let step = if element == Type::I32 { 2 } else { 1 };
        (0..fields)
            .step_by(step)
            .map(move |field| (field, if step == 2 && field + 1 < fields { Type::I64 } else { element }))
    }
}
