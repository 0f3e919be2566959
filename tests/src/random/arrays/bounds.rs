//! Bounds tests, of every condition.

use pisac_ir::{Arith, Condition, Type, eval};

use super::{Index, points_of};
use crate::random::generator::{Generator, emit};

/// How many random tests are tried for one that makes an access valid.
const TRIES: usize = 20;

pub(super) struct Test {
    pub index: Index,
    pub condition: Condition,
    pub bound: Index,
}

impl Test {
    /// Which of the `active` points pass.
    fn filter(&self, active: &[bool]) -> Vec<bool> {
        let passes = |point| holds(self.condition, self.index.ty, self.index.at(point), self.bound.at(point));
        (0..active.len()).map(|point| active[point] && passes(point)).collect()
    }
}

pub(super) fn holds(condition: Condition, ty: Type, a: u64, b: u64) -> bool {
    eval::evaluate(Arith::Compare(condition), &[a, b], ty, Type::Pred) == 1
}

impl Generator {
    /// Emits a comparison, and gives the operand that is true where `a` meets `condition` with `b`.
    pub(super) fn compare(&mut self, condition: Condition, a: &Index, b: &Index) -> String {
        let (negation, condition) = self.pick(&[("", condition), ("!", condition.inverse())]);
        let holds = match self.one_in(4) {
            true => self.compute(Arith::Compare(condition.swapped()), &[b, a], Type::Pred),
            false => self.compute(Arith::Compare(condition), &[a, b], Type::Pred),
        };
        format!("{negation}{holds}")
    }

    /// Of `tries` random tests of `indices`, the one that passes the most points and only valid ones.
    fn best_test(
        &mut self,
        indices: &[Index],
        tries: usize,
        is_valid: impl Fn(&[bool]) -> bool,
    ) -> Option<Test> {
        let mut best = None;
        let mut most = 0;
        for _ in 0..tries {
            let index = self.pick(indices);
            let bound = Index::literal(index.ty, self.sample(&index));
            let test = Test { index, condition: self.pick(Condition::ALL), bound };
            let passing = test.filter(&self.domain.active);
            let count = points_of(&passing).count();
            if count > most && is_valid(&passing) {
                best = Some(test);
                most = count;
            }
        }
        best.map(|test| Test { bound: self.number(test.bound.ty, test.bound.signed_at(0)), ..test })
    }

    /// Emits `body` where a test has passed. Every other work-item takes `exit`, such as `return.cond`.
    fn past_test<T>(
        &mut self,
        test: &Test,
        exit: impl Fn(&str) -> String,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.sketch.seal();
        emit!(self, "{};", exit(&self.compare(test.condition.inverse(), &test.index, &test.bound)));
        let passing = test.filter(&self.domain.active);
        let outer = std::mem::replace(&mut self.domain.active, passing);
        let result = body(self);
        self.domain.active = outer;
        result
    }

    /// Emits `body` under a test, unless no point would pass that.
    pub(super) fn guarded(&mut self, test: &Test, body: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        points_of(&test.filter(&self.domain.active)).next()?;
        let skip = self.label("outside");
        let result = self.past_test(test, |fails| format!("goto.cond {fails}, {skip}"), body);
        emit!(self, "{skip}:");
        result
    }

    /// Emits `body` for a set of points that `is_valid` accepts, under a test of one of `indices` if need be.
    pub(super) fn where_valid(
        &mut self,
        indices: &[Index],
        is_valid: impl Fn(&[bool]) -> bool,
        body: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        if is_valid(&self.domain.active) {
            return body(self);
        }
        let test = self.best_test(indices, TRIES, is_valid)?;
        self.guarded(&test, body)
    }

    fn any_test(&mut self) -> Option<Test> {
        let mut index = self.pick(&self.domain.seeds.clone());
        if self.one_in(3) {
            index = self.transform(&index);
        }
        let tries = self.rng.usize(1..=3);
        self.best_test(&[index], tries, |_| true)
    }

    pub(super) fn bounded_block(&mut self) {
        self.attempt(|this| {
            let test = this.any_test()?;
            this.guarded(&test, |this| {
                this.array_block(3);
                Some(())
            })
        });
    }

    /// Emits the `rest` of a kernel after a test that makes some work-items return.
    pub fn after_early_return(&mut self, rest: impl FnOnce(&mut Self)) {
        match self.any_test() {
            Some(test) => self.past_test(&test, |fails| format!("return.cond {fails}"), rest),
            None => rest(self),
        }
    }
}
