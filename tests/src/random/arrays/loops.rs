//! Grid-stride and counted loops. The generator runs each, and drops one that would take too long.

use pisac_frontend::Shape;
use pisac_ir::BinaryOp::{Add, And, Mul, Sub, URem};
use pisac_ir::Condition::{self, *};
use pisac_ir::eval::evaluate;
use pisac_ir::{Arith, Axis, ShiftOp, Sign, Type};

use super::access::{Address, alignment};
use super::bounds::{Test, holds};
use super::{Access, Domain, Index, Layout};
use crate::random::features::Feature;
use crate::random::generator::{Generator, WORD, emit};

const MAX_TRIPS: u64 = 32;
const MAX_POINTS: usize = 4096;

/// `for (counter = start; counter CONDITION bound; counter = counter ADVANCE step)`
pub(super) struct Loop {
    pub start: Index,
    pub condition: Condition,
    pub bound: Index,
    pub advance: Arith,
    pub step: Index,
    pub pointers: Option<Pointers>,
}

/// How pointers move through their arrays beside the counter, in elements.
pub(super) struct Pointers {
    first: Index,
    pace: Index,
    /// Whether they move just as the counter does, which never wraps. One of them can then end the loop.
    follow_counter: bool,
}

struct Pointer {
    access: Access,
    address: Address,
    layout: Layout,
    pace: Index,
    /// Where the pointer is when the counter is at the bound.
    limit: Option<Index>,
}

/// The points inside a loop.
#[derive(Default)]
struct Turns {
    origins: Vec<usize>,
    numbers: Vec<u64>,
    counters: Vec<u64>,
}

impl Loop {
    fn run(&self, outer: &Domain) -> Option<Turns> {
        let ty = self.start.ty;
        let mut turns = Turns::default();
        for point in outer.points() {
            let mut counter = self.start.at(point);
            let mut number = 0;
            while holds(self.condition, ty, counter, self.bound.at(point)) {
                if number == MAX_TRIPS || turns.origins.len() == MAX_POINTS {
                    return None;
                }
                turns.origins.push(point);
                turns.numbers.push(number);
                turns.counters.push(counter);
                counter = evaluate(self.advance, &[counter, self.step.at(point)], ty, ty);
                number += 1;
            }
        }
        (!turns.origins.is_empty()).then_some(turns)
    }
}

/// Stands for a register whose value nothing will ask for.
fn opaque(operand: &str, ty: Type) -> Index {
    Index { operand: operand.into(), ..Index::literal(ty, 0) }
}

impl Generator {
    /// Emits a loop. `body` is given the counter, and a domain with a point for each turn.
    pub(super) fn repeat_over(
        &mut self,
        plan: &Loop,
        body: impl FnOnce(&mut Self, Index) -> Option<()>,
    ) -> Option<()> {
        let turns = plan.run(&self.domain)?;
        let inner = Domain {
            items: turns.origins.iter().map(|&point| self.domain.items[point]).collect(),
            active: vec![true; turns.origins.len()],
            seeds: self.domain.seeds.iter().map(|seed| seed.spread(&turns.origins)).collect(),
        };
        let mut pointers = Vec::new();
        if plan.pointers.is_some() {
            for &access in &[Access::Load, Access::Store][..self.rng.usize(1..=2)] {
                pointers.push(self.start_pointer(access, plan, &turns, &inner)?);
            }
        }
        self.sketch.seal();
        let ty = plan.start.ty;
        let counter = opaque(&self.fresh(Shape::Scalar(ty)), ty);
        emit!(self, "mov.{}b {counter}, {};", ty.bits(), plan.start);
        let (tested, condition, bound) = match pointers.first() {
            Some(Pointer { address, limit: Some(limit), .. }) => {
                (opaque(&address.register, Type::I64), plan.condition.unsigned(), limit)
            }
            _ => (counter.clone(), plan.condition, &plan.bound),
        };

        let top = self.label("turn");
        let end = self.label("finished");
        let is_rotated = !self.one_in(3);
        if !is_rotated {
            emit!(self, "{top}:");
        }
        let always_enters =
            turns.numbers.iter().filter(|&&number| number == 0).count() == self.domain.points().count();
        if !(is_rotated && always_enters && self.rng.bool()) {
            emit!(self, "goto.cond {}, {end};", self.compare(condition.inverse(), &tested, bound));
        }
        if is_rotated {
            emit!(self, "{top}:");
        }
        let outer = std::mem::replace(&mut self.domain, inner);
        for pointer in &pointers {
            self.transfer_fields(pointer.access, &pointer.address, &pointer.layout);
        }
        let result = body(self, Index { values: turns.counters, ..counter.clone() });
        self.domain = outer;
        for Pointer { address, pace, .. } in &pointers {
            emit!(self, "iadd.64b {0}, {0}, {pace};", address.register);
        }
        self.compute_into(counter.operand.clone(), plan.advance, &[&counter, &plan.step], ty);
        if is_rotated {
            emit!(self, "goto.cond {}, {top};", self.compare(condition, &tested, bound));
        } else {
            emit!(self, "goto {top};");
        }
        emit!(self, "{end}:");
        if self.one_in(5) {
            self.group(|this| this.observe(Shape::Scalar(ty), &counter.operand));
        }
        result
    }

    fn start_pointer(
        &mut self,
        access: Access,
        plan: &Loop,
        turns: &Turns,
        inner: &Domain,
    ) -> Option<Pointer> {
        let Pointers { first, pace, follow_counter } = plan.pointers.as_ref()?;
        let layout = self.layout(access);
        let in_bytes = |this: &mut Self, elements: &Index| {
            let wide = this.resize(Sign::Signed, elements, Type::I64);
            this.scale(&wide, layout.stride)
        };
        let first = in_bytes(self, first);
        let pace = in_bytes(self, pace);
        let mut offset = first.spread(&turns.origins);
        for (value, number) in offset.values.iter_mut().zip(&turns.numbers) {
            *value = value.wrapping_add(number.wrapping_mul(pace.at(0)));
        }
        let extent = layout.extent(access, &offset, &inner.items, &inner.active)?;
        let displacement = self.place_array(access, extent, alignment(layout.shape))?;
        let address = self.address(access, &first, displacement);
        let limit = (*follow_counter && self.rng.bool()).then(|| {
            let bound = in_bytes(self, &plan.bound);
            let length = self.binary(Sub, &bound, &first);
            self.binary(Add, &opaque(&address.register, Type::I64), &length)
        });
        Some(Pointer { access, address, layout, pace, limit })
    }

    /// A step that keeps the work-items of a grid-stride loop apart.
    fn grid_step(&mut self, ty: Type) -> Index {
        let ids = self.id_limit();
        let is_one_row = self.range.global_size[0] == ids && self.range.dimensions == 1;
        let local = u64::from(self.range.local_size[Axis::X as usize]);
        let special = |operand: &str, ty, value| Index { operand: operand.into(), ty, values: vec![value] };
        let step = match self.rng.u8(..4) {
            0 if is_one_row => special("%globalsize.x", Type::I64, ids),
            1 if is_one_row => {
                let groups = special("%groupcount.x", Type::I32, ids.div_ceil(local));
                self.binary(Mul, &groups, &special("%enqueuedlocalsize.x", Type::I32, local))
            }
            _ => {
                let step = self.pick(&[ids, ids, ids + 3, ids.next_power_of_two()]);
                self.number(ty, step as i64)
            }
        };
        self.resize(Sign::Unsigned, &step, ty)
    }

    /// A loop from `id` up or down in steps of `step`, over `length` values in all.
    fn grid_stride(&mut self, id: Index, step: Index, length: i64) -> Loop {
        let ty = id.ty;
        let is_falling = self.one_in(4);
        // The whole loop may lie just below an end of the 32-bit numbers, or across it.
        let end = self.pick(&[1 << 31, 1 << 32]);
        let bias =
            if self.one_in(6) { end - self.rng.i64(length / 2..=length + 2 * step.signed_at(0)) } else { 0 };
        let (condition, bound) = match is_falling {
            true => self.pick(&[(SGe, 0), (SGt, -1), (ULt, length)]),
            false => self.pick(&[(SLt, length), (ULt, length), (SLe, length - 1), (ULe, length - 1)]),
        };
        let start = match (is_falling, bias) {
            (true, _) => {
                let last = self.number(ty, bias + length - 1);
                self.binary(Sub, &last, &id)
            }
            (false, 0) => id,
            (false, _) => self.add_number(&id, bias),
        };
        let pointers = (!self.has(Feature::Packed) && self.one_in(4)).then(|| Pointers {
            first: start.clone(),
            pace: if is_falling { self.negate(&step) } else { step.clone() },
            follow_counter: bias == 0 && !(is_falling && condition == ULt),
        });
        let advance = Arith::Binary(if is_falling { Sub } else { Add });
        Loop { start, condition, bound: self.number(ty, bias + bound), advance, step, pointers }
    }

    pub(super) fn grid_stride_loop(&mut self) {
        self.attempt(|this| {
            let ty = this.pick(&[Type::I32, Type::I32, Type::I64]);
            let sign = this.sign();
            let id = this.resize(sign, &this.id(), ty);
            let step = this.grid_step(ty);
            let length = this.rng.i64(step.signed_at(0) / 2 + 1..=3 * step.signed_at(0));
            match this.rng.u8(..6) {
                0 if !this.has(Feature::Packed) => this.stride_in_bytes(&id, &step, length),
                1 => this.stride_in_pairs(&id, &step, length),
                _ => {
                    let plan = this.grid_stride(id, step, length);
                    this.repeat_over(&plan, |this, counter| this.over_elements(counter))
                }
            }
        });
    }

    fn over_elements(&mut self, counter: Index) -> Option<()> {
        self.domain.seeds = vec![counter];
        self.array_block(2);
        Some(())
    }

    fn stride_in_bytes(&mut self, id: &Index, step: &Index, length: i64) -> Option<()> {
        let start = self.scale(id, 4);
        let step = self.scale(step, 4);
        let condition = self.pick(&[SLt, ULt]);
        let bound = self.number(id.ty, 4 * length);
        let plan = Loop { start, condition, bound, advance: Arith::Binary(Add), step, pointers: None };
        self.repeat_over(&plan, |this, counter| {
            let sign = this.sign();
            let offset = this.resize(sign, &counter, Type::I64);
            let words = Layout::dense(WORD, 1);
            let tested = [counter];
            this.access_at(Access::Load, &offset, &words, &tested)?;
            this.access_at(Access::Store, &offset, &words, &tested)
        })
    }

    /// Each turn takes two elements, which are neighbours or one step apart.
    fn stride_in_pairs(&mut self, id: &Index, step: &Index, length: i64) -> Option<()> {
        let (start, distance) = match self.rng.bool() {
            true => (self.scale(id, 2), Index::literal(id.ty, 1)),
            false => (id.clone(), step.clone()),
        };
        let step = self.scale(step, 2);
        let condition = self.pick(&[SLt, ULt]);
        let bound = self.number(id.ty, length);
        let plan = Loop { start, condition, bound, advance: Arith::Binary(Add), step, pointers: None };
        self.repeat_over(&plan, |this, counter| {
            this.over_elements(counter.clone())?;
            let index = this.add(&counter, &distance);
            if this.rng.bool() {
                return this.over_elements(index);
            }
            let test = Test { index: index.clone(), condition, bound: plan.bound.clone() };
            this.guarded(&test, |this| this.over_elements(index))
        })
    }

    /// A loop over `0..trips`, up or down, that all work-items take alike.
    pub(super) fn counted(&mut self, ty: Type, trips: i64) -> Loop {
        let (start, step, (condition, bound)) = match self.one_in(4) {
            true => (trips - 1, -1, self.pick(&[(SGe, 0), (SGt, -1), (Ne, -1), (ULt, trips)])),
            false => (
                0,
                1,
                self.pick(&[(SLt, trips), (ULt, trips), (Ne, trips), (SLe, trips - 1), (ULe, trips - 1)]),
            ),
        };
        let start = if start == 0 { Index::literal(ty, 0) } else { self.number(ty, start) };
        let step = Index::literal(ty, step);
        Loop {
            start,
            condition,
            bound: self.number(ty, bound),
            advance: Arith::Binary(Add),
            step,
            pointers: None,
        }
    }

    fn any_counted(&mut self) -> Loop {
        let ty = self.pick(&[Type::I32, Type::I32, Type::I32, Type::I64]);
        let trips =
            self.pick(if self.has(Feature::Lean) { &[1, 2, 3, 4, 5, 7, 8, 12] } else { &[1, 2, 3, 4] });
        let mut plan = self.counted(ty, trips);
        let id = self.id();
        match self.rng.u8(..10) {
            0 => plan.step = self.number(ty, 2 * plan.step.signed_at(0)),
            1 => {
                plan.start = Index::literal(ty, 1);
                plan.advance = Arith::Shift(ShiftOp::Left);
                plan.step = Index::literal(Type::I32, 1);
                return plan;
            }
            // The number of turns differs between work-items.
            2 => {
                let bound = self.with_number(URem, &id, trips + 1);
                plan.bound = self.resize(Sign::Unsigned, &bound, ty);
            }
            3 => {
                let start = self.with_literal(And, &id, 3);
                plan.start = self.resize(Sign::Unsigned, &start, ty);
            }
            _ => {}
        }
        if self.one_in(4) {
            plan.pointers = Some(self.along_matrix(&plan, &id, trips as u64));
        }
        plan
    }

    /// Pointers that walk along the work-item's row of a matrix, or down its column.
    fn along_matrix(&mut self, plan: &Loop, id: &Index, trips: u64) -> Pointers {
        let (first, pace) = if self.rng.bool() {
            let row = self.resize(Sign::Unsigned, id, plan.start.ty);
            (self.row_major(&row, trips, &plan.start), plan.step.clone())
        } else {
            let pitch = self.id_limit();
            (self.row_major(&plan.start, pitch, id), self.with_number(Mul, &plan.step, pitch as i64))
        };
        Pointers { first, pace, follow_counter: false }
    }

    pub(super) fn loop_over_array(&mut self) {
        self.attempt(|this| {
            let plan = this.any_counted();
            this.repeat_over(&plan, |this, counter| {
                this.domain.seeds.push(counter);
                this.array_block(2);
                Some(())
            })
        });
    }
}
