//! Switches as LLVM lowers them without a jump table: a tree of comparisons, with tests of ranges and bits.

use super::features::Feature;
use super::generator::{Generator, WORD, emit};

/// A selector takes so many values.
const VALUES: i32 = 64;

struct Case {
    value: i32,
    target: String,
}

impl Generator {
    pub fn switch(&mut self) {
        let selector = self.fresh(WORD);
        let result = self.fresh(WORD);
        let uniform = self.one_in(4);
        let source = if self.has(Feature::Lean) {
            self.pick(&["%sum", "%id"]).into()
        } else {
            self.source(WORD, uniform)
        };
        let lowest = self.pick(&[0, 0, -20, 1000]);
        emit!(self, "and.32b {selector}, {source}, {};", VALUES - 1);
        emit!(self, "iadd.32b {selector}, {selector}, {lowest};");
        emit!(self, "mov.32b {result}, 0;");

        let targets: Vec<_> = (0..self.pick(&[3, 5, 8, 12, 24])).map(|_| self.label("case")).collect();
        let mut cases: Vec<Case> = Vec::new();
        for value in lowest..lowest + VALUES {
            let target = match (cases.last(), self.rng.usize(..32)) {
                (Some(last), 0 | 1) => last.target.clone(),
                (_, odds) if odds < targets.len() + 3 => self.pick(&targets),
                _ => continue,
            };
            cases.push(Case { value, target });
        }
        let end = self.label("default");
        self.dispatch(&selector, &cases, &end);
        for target in &targets {
            emit!(self, "{target}:");
            self.group(|this| this.case_body(&result, &end));
            if !self.one_in(5) {
                emit!(self, "goto {end};");
            }
        }
        emit!(self, "{end}:");
        self.observe(WORD, &result);
    }

    fn case_body(&mut self, result: &str, end: &String) {
        match self.rng.u8(..10) {
            0 if !self.has(Feature::Lean) => self.block(self.inner(&[end], None), 1),
            0..=4 => emit!(self, "mov.32b {result}, {};", self.rng.u16(..)),
            _ => emit!(self, "umad.32b {result}, %sum, {}, {result};", self.rng.u16(..)),
        }
    }

    /// Jumps to the target of the case that `selector` names, or to `default`. The cases are in order.
    fn dispatch(&mut self, selector: &str, cases: &[Case], default: &str) {
        if cases.len() > 4 || cases.len() > 2 && self.rng.bool() {
            let (low, high) = cases.split_at(cases.len() / 2);
            let upper = self.label("upper");
            emit!(self, "scmp.gt.32b %q, {selector}, {};", high[0].value - 1);
            emit!(self, "goto.cond %q, {upper};");
            self.dispatch(selector, low, default);
            emit!(self, "{upper}:");
            return self.dispatch(selector, high, default);
        }
        for cluster in cases.chunk_by(|a, b| a.target == b.target) {
            let first = cluster[0].value;
            let span = cluster[cluster.len() - 1].value - first;
            emit!(self, "isub.32b %t, {selector}, {first};");
            if span == 0 {
                emit!(self, "ucmp.eq.32b %q, {selector}, {first};");
            } else if span as usize + 1 == cluster.len() {
                emit!(self, "ucmp.le.32b %q, %t, {span};");
            } else {
                let mask: u64 = cluster.iter().map(|case| 1 << (case.value - first)).sum();
                emit!(self, "shl.64b %td, 1, %t;");
                emit!(self, "and.64b %td, %td, {mask:#x};");
                emit!(self, "ucmp.ne.64b %q, %td, 0;");
            }
            emit!(self, "goto.cond %q, {};", cluster[0].target);
        }
        emit!(self, "goto {default};");
    }
}
