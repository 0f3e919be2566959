//! Statements that branch, loop and call.

use super::features::Feature;
use super::frame::CONTEXT;
use super::generator::{Generator, Place, WORD, emit};

impl Generator {
    /// The inside of a divergent construct, from which `exits` may be reached too.
    pub fn inner(&self, exits: &[&String], counter: Option<&String>) -> Place {
        let mut place = Place { depth: self.place.depth + 1, converged: false, ..self.place.clone() };
        place.exits.extend(exits.iter().copied().cloned());
        place.counters.extend(counter.cloned());
        place
    }

    fn branch_to(&mut self, label: &str) {
        let uniform = self.one_in(3);
        emit!(self, "goto.cond {}, {label};", self.condition(uniform));
    }

    pub fn conditional(&mut self) {
        let (otherwise, end) = (self.label("else"), self.label("end"));
        self.branch_to(&otherwise);
        self.block(self.inner(&[&otherwise, &end], None), 4);
        let has_else = self.rng.bool();
        if has_else {
            emit!(self, "goto {end};");
        }
        emit!(self, "{otherwise}:");
        if has_else {
            self.block(self.inner(&[&end], None), 4);
        }
        emit!(self, "{end}:");
    }

    pub fn jump_ahead(&mut self) {
        let label = self.pick(&self.place.exits.clone());
        self.branch_to(&label);
    }

    /// Starts the counter of a new loop, and gives it and its limit, which is at most 8.
    fn start_counter(&mut self, limited_by: Option<String>) -> (String, String) {
        let level = self.place.counters.len();
        let (counter, limit) = (format!("%i{level}"), format!("%n{level}"));
        emit!(self, "mov.32b {counter}, 0;");
        match limited_by {
            Some(source) => emit!(
                self,
                "ubfe.32b {limit}, {source}, {}, {};",
                self.rng.u8(2..=3),
                self.pick(&[0, 0, 2, 9])
            ),
            None => emit!(self, "mov.32b {limit}, {};", self.rng.u8(1..=8)),
        }
        (counter, limit)
    }

    fn any_counter(&mut self) -> (String, String) {
        let uniform = self.rng.bool();
        let source = (!self.one_in(3)).then(|| self.source(WORD, uniform));
        self.start_counter(source)
    }

    fn repeat(&mut self, (counter, limit): &(String, String), label: &str) {
        emit!(self, "iadd.32b {counter}, {counter}, {};", self.pick(&[1, 1, 1, 2]));
        emit!(self, "{}.32b %q, {counter}, {limit};", self.pick(&["ucmp.lt", "scmp.lt", "ucmp.le"]));
        emit!(self, "goto.cond %q, {label};");
    }

    pub fn counted_loop(&mut self) {
        let (top, next, end) = (self.label("loop"), self.label("next"), self.label("end"));
        let count = self.any_counter();
        let (counter, limit) = &count;
        emit!(self, "{top}:");
        let tests_first = self.rng.bool();
        if tests_first {
            if self.rng.bool() {
                self.block(self.inner(&[], Some(counter)), 2);
            }
            emit!(self, "ucmp.ge.32b %q, {counter}, {limit};");
            emit!(self, "goto.cond %q, {end};");
        }
        let mut place = self.inner(&[&next, &end], Some(counter));
        if self.one_in(3) {
            place.exits.clear();
        }
        self.block(place, 5);
        // A way out that is written inside the loop. Up to its last atomic write, it runs there.
        if self.has(Feature::Atomics) && self.one_in(4) {
            self.group(|this| {
                this.branch_to(&next);
                this.block(this.inner(&[&end], Some(counter)), 2);
                this.group(Self::atomic);
                this.block(this.inner(&[&end], Some(counter)), 1);
                emit!(this, "goto {end};");
            });
        }
        // A second latch.
        if self.one_in(5) {
            self.branch_to(&next);
            self.repeat(&count, &top);
            emit!(self, "goto {end};");
        }
        emit!(self, "{next}:");
        if tests_first {
            emit!(self, "iadd.32b {counter}, {counter}, 1;");
            emit!(self, "goto {top};");
        } else {
            self.repeat(&count, &top);
        }
        emit!(self, "{end}:");
        // A back edge that is never taken still decides who runs together.
        if self.one_in(6) {
            self.block(self.inner(&[], Some(counter)), 2);
            emit!(self, "ucmp.eq.32b %q, 0, 1;");
            emit!(self, "goto.cond %q, {top};");
        }
        self.maybe_observe(WORD, counter);
    }

    pub fn irreducible_loop(&mut self) {
        let entries: Vec<_> = (0..self.rng.u8(2..=3)).map(|_| self.label("entry")).collect();
        let count = self.any_counter();
        entries[1..].iter().for_each(|entry| self.branch_to(entry));
        for (index, entry) in entries.iter().enumerate() {
            emit!(self, "{entry}:");
            self.block(self.inner(&entries[index + 1..].iter().collect::<Vec<_>>(), Some(&count.0)), 3);
        }
        if self.rng.bool() {
            emit!(self, "iadd.32b {0}, {0}, 1;", count.0);
            emit!(self, "ucmp.eq.32b %q, {}, 1;", count.0);
            emit!(self, "goto.cond %q, {};", entries[1]);
        }
        self.repeat(&count, &entries[0]);
    }

    /// A branch or a loop that the whole work-group takes alike, so that barriers may be in it.
    pub fn converged_region(&mut self) {
        let label = self.label("together");
        let mut place = Place { depth: self.place.depth + 1, ..self.place.clone() };
        if self.rng.bool() {
            emit!(self, "and.32b %u, %key, {};", 1 << self.rng.u8(..8));
            emit!(self, "ucmp.eq.32b %q, %u, 0;");
            emit!(self, "goto.cond %q, {label};");
            self.block(place, 4);
            emit!(self, "{label}:");
        } else {
            let source = self.rng.bool().then(|| "%key".into());
            let count = self.start_counter(source);
            place.counters.push(count.0.clone());
            emit!(self, "{label}:");
            self.block(place, 4);
            self.repeat(&count, &label);
        }
    }

    /// The test with which most real kernels start.
    pub fn range_guard(&mut self) {
        emit!(self, "and.32b %u, %key, 127;");
        emit!(self, "{}.32b %q, %id, %u;", self.pick(&["ucmp.ge", "scmp.ge", "ucmp.gt", "scmp.lt"]));
        emit!(self, "return.cond %q;");
    }

    pub fn early_return(&mut self) {
        self.group(Self::store_checksum);
        let uniform = self.one_in(4);
        emit!(self, "and.32b %u, {}, 7;", self.source(WORD, uniform));
        emit!(self, "ucmp.eq.32b %q, %u, {};", self.rng.u8(..8));
        emit!(self, "return.cond %q{};", self.place.returned.as_deref().unwrap_or_default());
    }

    fn write_call(&mut self, guard: &str, target: &str) {
        let (result, operand) = (self.varying_register(self.signature), self.register(self.signature));
        let context = CONTEXT.map(|(register, _)| register).join(", ");
        emit!(self, "call{guard} {result}, {target}({context}, {operand});");
        self.maybe_observe(self.signature, &result);
    }

    pub fn recursive_call(&mut self, name: &str) {
        emit!(self, "shr.32b %fuel, %fuel, 1;");
        emit!(self, "ucmp.ne.32b %q, %fuel, 0;");
        self.write_call(".cond %q,", &format!("@{name}"));
    }

    pub fn call(&mut self) {
        let allowed: Vec<_> = self
            .callees
            .iter()
            .filter(|callee| self.place.converged || !callee.has_barriers)
            .cloned()
            .collect();
        if allowed.is_empty() {
            return;
        }
        let [first, second] = [(); 2].map(|()| self.pick(&allowed));
        let may_diverge = !first.has_barriers && !second.has_barriers;
        let target = if self.one_in(3) {
            emit!(self, "addrof.64b %at, @{};", first.name);
            emit!(self, "addrof.64b %td, @{};", second.name);
            emit!(
                self,
                "and.32b %u, {}, 4;",
                if may_diverge { self.source(WORD, false) } else { "%key".into() }
            );
            emit!(self, "ucmp.eq.32b %q, %u, 0;");
            emit!(self, "sel.64b %at, %at, %td, %q;");
            "%at".into()
        } else {
            format!("@{}", first.name)
        };
        let guard = if may_diverge && self.one_in(3) {
            format!(".cond {},", self.condition(false))
        } else {
            String::new()
        };
        self.write_call(&guard, &target);
    }
}
