//! Statements that take vector registers apart, or leave a part of a register unwritten.

use pisac_frontend::Shape;
use pisac_ir::Type;

use super::arrays::{Access, Layout};
use super::frame::MAX_NUMBERS;
use super::generator::{Generator, PREDICATE, WORD, emit};

const ELEMENTS: [&str; 4] = ["x", "y", "z", "w"];
const HALVES: [&str; 2] = ["xy", "zw"];

impl Generator {
    /// Loads a vector, permutes it, and stores it whole or in halves.
    pub fn swizzle(&mut self) {
        self.attempt(|this| {
            let element = this.element_type();
            let shape = this.vector_of(element);
            let layout = Layout::dense(shape, 1);
            let source = this.fresh(shape);
            let from = this.plain_array(Access::Load, &layout)?;
            emit!(this, "ld.{}{shape} {source}, {};", from.space, from.at(0));
            // A register of the pools may be live round a loop, or beyond a branch.
            let result = match this.has_registers(shape) && this.rng.bool() {
                true => this.varying_register(shape),
                false => this.fresh(shape),
            };
            this.permute(shape, &result, &source);
            if this.one_in(3) {
                this.permute(shape, &result, &result);
            }
            let to = this.plain_array(Access::Store, &layout)?;
            if shape.count() == 4 && this.one_in(3) {
                for (offset, half) in [0, 2 * element.bytes()].into_iter().zip(HALVES) {
                    let address = to.at(offset.into());
                    emit!(this, "st.{}{} {address}, {result}.{half};", to.space, Shape::Vector(2, element));
                }
            } else {
                emit!(this, "st.{}{shape} {}, {result};", to.space, to.at(0));
            }
            if this.one_in(3) {
                this.group(|this| this.observe(shape, &source));
            }
            Some(())
        });
    }

    /// Writes all of `result` from the elements of `source`.
    fn permute(&mut self, shape: Shape, result: &str, source: &str) {
        let bits = shape.element().bits();
        let (parts, width) = match shape.count() {
            4 if self.one_in(4) => (&HALVES[..], 2 * bits),
            count => (&ELEMENTS[..count.into()], bits),
        };
        let mut order = parts.to_vec();
        self.rng.shuffle(&mut order);
        for (part, from) in parts.iter().zip(order) {
            let from = if self.one_in(5) { self.pick(parts) } else { from };
            match self.rng.u8(..8) {
                0 if width == bits && bits > 8 => {
                    emit!(self, "iadd.{bits}b {result}.{part}, {source}.{from}, 1;")
                }
                0 if width != bits && bits == 16 => {
                    emit!(self, "iadd.16bx2 {result}.{part}, {source}.{from}, {source}.xy;");
                }
                1 if width == bits => emit!(self, "mov.{bits}b {result}.{part}, {};", self.rng.u8(..100)),
                _ => emit!(self, "mov.{width}b {result}.{part}, {source}.{from};"),
            }
        }
    }

    /// A predicate that depends on the data so far.
    fn bit_of_sum(&mut self) -> String {
        let predicate = self.fresh(PREDICATE);
        emit!(self, "and.32b %t, %sum, {};", 1 << self.rng.u8(..12));
        emit!(self, "ucmp.ne.32b {predicate}, %t, 0;");
        predicate
    }

    /// Reads a register that is not all written, and uses only what is.
    pub fn partly_written(&mut self) {
        let word = self.fresh(WORD);
        match self.rng.u8(..5) {
            0 => self.some_elements(&word),
            1 => {
                let split = self.rng.u8(1..32);
                emit!(self, "bfi.32b {word}, {word}, %sum, {split}, 0;");
                emit!(self, "bfi.32b {word}, {word}, %id, {}, {split};", 32 - split);
            }
            2 => {
                let skipped = self.bit_of_sum();
                let label = self.label("unwritten");
                emit!(self, "goto.cond {skipped}, {label};");
                emit!(self, "umad.32b {word}, %sum, 5, %id;");
                emit!(self, "{label}:");
                emit!(self, "sel.32b {word}, %sum, {word}, {skipped};");
            }
            3 => {
                let count = self.pick(&[2, 4, 8, 16]);
                let shape = Shape::Vector(count, Type::I32);
                let vector = self.fresh(shape);
                emit!(self, "ubfe.32b %u, %sum, {}, {};", count.ilog2(), self.rng.u8(..8));
                emit!(self, "insert.dynamic{shape} {vector}, %id, %u;");
                emit!(self, "extract.dynamic{shape} {word}, {vector}, %u;");
            }
            // The first turn of a loop has no value from the turn before.
            _ => {
                let top = self.label("previous");
                emit!(self, "lifetime.start {word};");
                emit!(self, "and.32b %u, %sum, 3;");
                emit!(self, "mov.32b %t, 0;");
                emit!(self, "{top}:");
                emit!(self, "ucmp.eq.32b %q, %t, 0;");
                emit!(self, "sel.32b {word}, %sum, {word}, %q;");
                emit!(self, "umad.32b {word}, {word}, 9, %u;");
                emit!(self, "iadd.32b %t, %t, 1;");
                emit!(self, "ucmp.le.32b %q, %t, %u;");
                emit!(self, "goto.cond %q, {top};");
            }
        }
        self.observe(WORD, &word);
    }

    /// Writes some elements of a vector of 32 bits, moves it whole to `word`, and masks off the others.
    fn some_elements(&mut self, word: &str) {
        let shape = self.pick(&[Shape::Vector(4, Type::I8), Shape::Vector(2, Type::I16)]);
        let element = shape.element();
        let vector = self.fresh(shape);
        let elements = &ELEMENTS[..shape.count().into()];
        let mut mask = 0;
        for _ in 1..elements.len() {
            let at = self.rng.usize(..elements.len());
            emit!(
                self,
                "mov.{}b {vector}.{}, {};",
                element.bits(),
                elements[at],
                self.datum(Shape::Scalar(element))
            );
            mask |= element.mask() << (at as u32 * element.bits());
        }
        emit!(self, "mov.32b {word}, {vector}.{};", elements.concat());
        emit!(self, "and.32b {word}, {word}, {mask:#x};");
    }

    /// A vector load that may run past the end of what it reads.
    pub fn widened_load(&mut self) {
        if self.one_in(3) {
            return self.attempt(Self::widened_record);
        }
        let (load, base, words) = match self.rng.u8(..3) {
            0 => ("ld.const", format!("@{}_table", self.name), 16),
            1 if self.place.is_in_kernel => ("ld.param", "%numbers".into(), 2 * MAX_NUMBERS),
            _ => {
                let name = self.label("@short");
                let words = self.rng.usize(1..=10);
                emit!(self, ".private .align 4 {name}[{}];", 4 * words);
                for word in 0..words {
                    emit!(self, "st.private.32b [{name} + {}], {};", 4 * word, self.datum(WORD));
                }
                ("ld.private", name, words)
            }
        };
        let count = self.pick(&[2, 3, 4, 8]);
        let shape = Shape::Vector(count, Type::I32);
        let vector = self.fresh(shape);
        // `%u` words follow the first that is loaded.
        let most = words.min(count.into());
        match self.one_in(3) {
            true => emit!(self, "mov.32b %u, {};", self.rng.usize(..most)),
            false => emit!(self, "udiv.rem.32b %u, %sum, {most};"),
        }
        emit!(self, "smad.32b %t, %u, -4, {};", 4 * (words - 1));
        emit!(self, "{load}{shape} {vector}, [{base} + %t];");
        emit!(self, "extract.dynamic{shape} %u, {vector}, %u;");
        self.observe(WORD, "%u");
    }

    /// A record of five to seven words, which LLVM loads as eight.
    fn widened_record(&mut self) -> Option<()> {
        let shape = Shape::Vector(self.rng.u8(5..=7), Type::I32);
        let address = self.plain_array(Access::Load, &Layout::dense(shape, 1))?;
        let wide = self.fresh(Shape::Vector(8, Type::I32));
        let record = self.fresh(shape);
        emit!(self, "ld.{}.v8.32b {wide}, {};", address.space, address.at(0));
        emit!(self, "extract.0{shape} {record}, {wide};");
        self.observe(shape, &record);
        Some(())
    }
}
