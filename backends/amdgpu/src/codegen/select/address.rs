//! Addresses: how each space's instructions take them, and how they become generic.

use pisac_ir::analysis::Affine;
use pisac_ir::{Arith, BinaryOp, Condition, Function, InstData, ShiftOp, Sign, Slot, Space, Value};
use smallvec::{SmallVec, smallvec};

use super::{Selector, Words, constant, low};
use crate::codegen::Linkage;
use crate::codegen::mir::{File, Mask, Word};
use crate::cpu::Feature;
use crate::isa::{Aperture, Opcode, Operand};

/// Under [`Feature::GlobalScratch`], where the upper word of a private address holds the lane,
/// and how many of its low bits differ within the aperture.
const LANE_SHIFT: u32 = 20;
const SCRATCH_BITS: u32 = 26;

/// The operands that name the memory of an access.
#[derive(Clone)]
pub struct Address {
    pub vector: SmallVec<[Word; 4]>,
    /// Empty where the instruction has no such operand.
    pub scalar: SmallVec<[Word; 4]>,
    pub offset: i32,
}

/// What the address that `inst` gives is a multiple of, if it gives one in shared memory.
pub fn alignment_of(func: &Function, linkage: &Linkage, inst: &InstData) -> Option<u32> {
    /// The runtime aligns the memory of a shared parameter to this, and no access needs more.
    const WIDEST: u32 = 16;
    match inst.op {
        pisac_ir::Op::SharedAddress(variable) => {
            let addresses = linkage.shared.addresses(variable).iter();
            Some(1 << addresses.fold(WIDEST, |bits, &(_, address)| bits | address).trailing_zeros())
        }
        pisac_ir::Op::LoadParam(index) if func.as_const(inst.args[0]) == Some(0) => {
            (func.kernel.as_ref()?.params[index as usize].pointee == Some(Space::Shared)).then_some(WIDEST)
        }
        _ => None,
    }
}

impl Selector<'_> {
    fn constant_address(&self, value: Value) -> Option<i64> {
        match self.words(value).map(Word::as_const) {
            [Some(low), _] if self.width(value) == 1 => Some(i64::from(low as i32)),
            [Some(low), Some(high)] => Some((u64::from(high) << 32 | u64::from(low)) as i64),
            _ => None,
        }
    }

    /// `value` as a base and a constant, for as long as `allowed` agrees.
    pub(super) fn split_offset(&self, value: Value, allowed: impl Fn(Value, i64) -> bool) -> (Value, i64) {
        const DEPTH: usize = 3;
        let affine = Affine::new(self.func, &self.known);
        let mut best = (value, 0);
        for depth in 1..=DEPTH {
            // The address of a variable is a constant here, though not in the IR.
            let mut expansions = 0..depth;
            let mut sum = affine.sum_until(value, |term| {
                self.constant_address(term.value).is_some() || expansions.next().is_none()
            });
            for term in sum.take_terms(|term| self.constant_address(term.value).is_some()).terms {
                let address = self.constant_address(term.value).expect("it was taken for that");
                sum.add_constant((address as u64).wrapping_mul(term.factor));
            }
            let Some(base) = sum.only_term().filter(|&base| self.func.ty(base) == sum.ty) else { break };
            if allowed(base, sum.offset()) {
                best = (base, sum.offset());
            }
        }
        best
    }

    /// The address for `op`, an instruction of `space`, and for others up to `reach` bytes on.
    pub(super) fn address(&mut self, space: Space, op: Opcode, value: Value, reach: i64) -> Address {
        let cpu = self.cpu;
        let fits = move |offset: i64| {
            op.takes_offset(cpu, offset) && op.takes_offset(cpu, offset.saturating_add(reach))
        };
        match space {
            Space::Global | Space::Const => self.global_address(value, fits),
            // The base alone picks the aperture, and may lie outside the object.
            Space::Generic => Address {
                vector: self.tuple(&self.words(value), File::Vector),
                scalar: smallvec![],
                offset: 0,
            },
            Space::Shared | Space::Private => {
                // The base of a scratch access must not be negative.
                let allowed = |base, offset| {
                    fits(offset)
                        && (space == Space::Shared || offset <= 0 || self.fits(base, Sign::Unsigned, 31))
                };
                let (base, offset) = match self.constant_address(value).filter(|&offset| fits(offset)) {
                    Some(offset) => (Word::ZERO, offset),
                    None => {
                        let (base, offset) = self.split_offset(value, allowed);
                        (self.word(base), offset)
                    }
                };
                let (vector, scalar) = match (space, base) {
                    (Space::Shared, _) => (self.in_file(base, File::Vector), smallvec![]),
                    (_, Word::ZERO) if cpu.has(Feature::ScratchOffsetAlone) => {
                        (Word::OFF, smallvec![Word::OFF])
                    }
                    _ if base.is_vector() => (base, smallvec![Word::OFF]),
                    _ if base.file().is_some() => (Word::OFF, smallvec![base]),
                    _ => (Word::OFF, self.tuple(&[base], File::Scalar)),
                };
                Address { vector: smallvec![vector], scalar, offset: offset as i32 }
            }
        }
    }

    /// Whether the hardware extends the low word of `value` back to `value`.
    fn is_index(&self, value: Value) -> bool {
        self.fits(value, Sign::Unsigned, if self.cpu.has(Feature::SignedGlobalIndex) { 31 } else { 32 })
    }

    /// A scalar base plus an unsigned word, where `value` is such a sum.
    pub(super) fn base_and_index(&self, value: Value) -> Option<(Value, Value)> {
        let (Arith::Binary(BinaryOp::Add), &[a, b]) = self.func.as_arith(value)? else { return None };
        [(a, b), (b, a)].into_iter().find(|&(base, index)| self.is_scalar(base) && self.is_index(index))
    }

    fn global_address(&mut self, value: Value, fits: impl Fn(i64) -> bool) -> Address {
        let (value, offset) = self.split_offset(value, |_, _| true);
        let (base, index, offset) = match self.base_and_index(value) {
            _ if self.is_scalar(value) => (value, Word::ZERO, offset),
            Some((base, index)) => {
                let (base, more) = self.split_offset(base, |_, more| fits(offset.wrapping_add(more)));
                let offset = offset.wrapping_add(more);
                let (index, more) = self.split_offset(index, |index, more| {
                    fits(offset.wrapping_add(more)) && self.is_index(index)
                });
                (base, self.word(index), offset.wrapping_add(more))
            }
            None => {
                let (base, offset) = self.within_reach(self.words(value), offset, fits);
                return Address {
                    vector: self.tuple(&base, File::Vector),
                    scalar: smallvec![Word::OFF],
                    offset,
                };
            }
        };
        let (base, offset) = self.within_reach(self.words(base), offset, fits);
        self.indexed_address(base, index, offset)
    }

    /// Adds to `base` the part of `offset` that does not fit. It is rounded, so that neighbours share the sum.
    fn within_reach(&mut self, base: Words, offset: i64, fits: impl Fn(i64) -> bool) -> (Words, i32) {
        if fits(offset) {
            return (base, offset as i32);
        }
        let lowest = i64::from(*self.cpu.vector_offsets().start());
        let rest = offset.wrapping_sub(lowest).rem_euclid(-2 * lowest) + lowest;
        let rest = if fits(rest) { rest } else { 0 };
        let added = offset.wrapping_sub(rest);
        if !self.far_bases.contains_key(&(base, added)) {
            let sum = self.add_pairs(BinaryOp::Add, base, constant(added as u64));
            self.far_bases.insert((base, added), sum);
        }
        (self.far_bases[&(base, added)], rest as i32)
    }

    pub(super) fn indexed_address(&mut self, base: Words, index: Word, offset: i32) -> Address {
        Address {
            vector: self.tuple(&[index], File::Vector),
            scalar: self.tuple(&base, File::Scalar),
            offset,
        }
    }

    pub(super) fn symbol_address(&mut self, symbol: Operand) -> Words {
        self.scalar_pair(Opcode::address_of, symbol)
    }

    fn scalar_pair(&mut self, op: Opcode, source: Operand) -> Words {
        use crate::codegen::mir::{Inst, Op};
        let words = [(); 2].map(|()| self.new_word(File::Scalar));
        let mut inst = Inst::new(Op::Machine(op), self.loc);
        inst.push_result(&words);
        inst.push_source(&[Word::Fixed(source)]);
        self.push(inst);
        words
    }

    pub(super) fn slot_address(&mut self, slot: Slot) -> Word {
        let place = self.frame.slots[slot];
        if self.func.kernel.is_some() {
            return Word::constant(place.offset);
        }
        let address = self.apply_constant(
            BinaryOp::Add,
            Word::Reserved(self.sgprs.stack_pointer),
            place.offset + place.slack,
        );
        self.apply_constant(BinaryOp::And, address, !place.slack)
    }

    fn aperture(&mut self, space: Space) -> Words {
        let aperture = match space {
            Space::Shared => Aperture::Shared,
            _ if self.cpu.has(Feature::GlobalScratch) => Aperture::ScratchLow,
            _ => Aperture::Private,
        };
        self.scalar_pair(Opcode::s_mov_b64, Operand::Aperture(aperture))
    }

    fn is_lane_specific(&self, space: Space) -> bool {
        space == Space::Private && self.cpu.has(Feature::GlobalScratch)
    }

    pub(super) fn generic_address(&mut self, space: Space, value: Value) -> Words {
        let words = self.words(value);
        if !matches!(space, Space::Shared | Space::Private) {
            return words;
        }
        let aperture = self.aperture(space);
        let address = if self.is_lane_specific(space) {
            let lane = self.lane_id();
            let high = self.shift_by(ShiftOp::Left, lane, LANE_SHIFT);
            self.add_pairs(BinaryOp::Add, aperture, [words[0], high])
        } else {
            [words[0], aperture[1]]
        };
        if words[0].as_const().is_some_and(|offset| offset != u32::MAX)
            || self.fits(value, Sign::Unsigned, 31)
        {
            return address;
        }
        self.choose_pair(Condition::Ne, [words[0], Word::ONES], [address, constant(0)])
    }

    pub(super) fn specific_address(&mut self, space: Space, value: Value) -> Words {
        let [mut offset, high] = self.words(value);
        if !matches!(space, Space::Shared | Space::Private) {
            return [offset, high];
        } else if self.is_lane_specific(space) {
            let base = self.aperture(space)[0];
            offset = self.apply(BinaryOp::Sub, offset, base);
        }
        // No aperture lies in the first 4 GiB, so of the valid operands only null has no upper word.
        low(self.choose(Condition::Ne, [high, Word::ZERO], [offset, Word::ONES]))
    }

    pub(super) fn is_in_space(&mut self, space: Space, value: Value) -> Mask {
        let high = self.words(value)[1];
        match space {
            Space::Private if self.is_lane_specific(space) => {
                let aperture = self.copy(Word::Fixed(Operand::Aperture(Aperture::ScratchHigh)), File::Scalar);
                let difference = self.apply(BinaryOp::Xor, high, aperture);
                self.compare_words(Condition::ULt, [difference, Word::constant(1 << SCRATCH_BITS)])
            }
            Space::Shared | Space::Private => {
                let aperture = self.aperture(space)[1];
                self.compare_words(Condition::Eq, [high, aperture])
            }
            _ => {
                let others = [Space::Shared, Space::Private].map(|space| self.is_in_space(space, value));
                self.on_masks(Opcode::s_nor_b32, &others)
            }
        }
    }
}
