//! The state of the generator: its registers, and the choice of statements.
//!
//! Results are defined by construction. Registers are written before they are read, a NaN never
//! leaves the statement that made it, loops are counted, and a work-item writes only its own cells.
//! It reads another's only between two barriers, and shares only counters that commute.

use std::sync::LazyLock;

use fastrand::Rng;
use pisac_frontend::{Form, Shape};
use pisac_interpreter::Range;
use pisac_ir::Type;

use super::arrays::{Domain, Records};
use super::features::{self, Feature};
use super::frame::Item;
use super::respell;
use super::sketch::Sketch;
use crate::values::pick;

pub(super) const MAX_DEPTH: usize = 4;
/// How often a statement that may turn out invalid is tried.
const ATTEMPTS: usize = 8;

pub(super) static INSTRUCTIONS: LazyLock<Vec<Vec<Form>>> = LazyLock::new(crate::forms::instructions);

/// A function that later ones may call.
#[derive(Clone)]
pub(super) struct Callee {
    pub name: String,
    /// Whether the whole work-group must make the call.
    pub has_barriers: bool,
}

/// What is allowed at the current place.
#[derive(Clone, Default)]
pub(super) struct Place {
    pub depth: usize,
    /// Whether every work-item of the group that has not returned comes here equally often.
    pub converged: bool,
    /// Whether the kernel's parameters can be read.
    pub is_in_kernel: bool,
    /// Labels ahead that may be jumped to.
    pub exits: Vec<String>,
    /// The counters of the enclosing loops, which stay below 16.
    pub counters: Vec<String>,
    /// What follows the condition of an early return, if there may be one.
    pub returned: Option<String>,
}

/// A kind of statement: its weight, whether it may stand here, and what writes it.
pub(super) type Choice = (usize, bool, fn(&mut Generator));

pub(super) struct Generator {
    pub rng: Rng,
    pub sketch: Sketch,
    pub place: Place,
    pub name: String,
    pub callees: Vec<Callee>,
    /// The shape of the operand and the result of every function.
    pub signature: Shape,
    pub range: Range,
    pub items: Vec<Item>,
    pub domain: Domain,
    /// What the launch must pass in `%numbers`.
    pub numbers: Vec<u64>,
    pub output_bytes: usize,
    pub records: Vec<Records>,
    pub tiles: usize,
    features: Vec<Feature>,
    /// The number of registers of each shape. The first of each is only given uniform operands.
    pools: Vec<(Shape, usize)>,
    labels: usize,
}

/// Appends one line to the sketch.
macro_rules! emit {
    ($generator:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $generator.sketch.line(line);
    }};
}
pub(super) use emit;

pub(super) const WORD: Shape = Shape::Scalar(Type::I32);
pub(super) const PREDICATE: Shape = Shape::Scalar(Type::Pred);

fn register_name(shape: Shape, index: usize) -> String {
    let letter = ["p", "b", "h", "w", "d"][shape.element() as usize];
    match shape {
        Shape::Vector(count, _) => format!("%v{count}{letter}{index}"),
        _ => format!("%{letter}{index}"),
    }
}

/// A register that is uniform, unless it was written under a divergent branch.
pub(super) fn uniform_register(shape: Shape) -> String {
    register_name(shape, 0)
}

/// A register that holds nothing between statements.
pub(super) fn scratch_register(ty: Type) -> &'static str {
    ["%q", "%tb", "%th", "%t", "%td"][ty as usize]
}

impl Generator {
    pub fn new(seed: u64, without: &[Feature]) -> Self {
        let mut rng = Rng::with_seed(seed);
        let features = features::choose(&mut rng, without);
        Self {
            rng,
            sketch: Sketch::default(),
            place: Place::default(),
            name: format!("k{seed}"),
            callees: Vec::new(),
            signature: WORD,
            range: Range::new(&[], &[], &[]),
            items: Vec::new(),
            domain: Domain::default(),
            numbers: Vec::new(),
            output_bytes: 0,
            records: Vec::new(),
            tiles: 0,
            features,
            pools: Vec::new(),
            labels: 0,
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(&mut self.rng, choices)
    }

    pub fn label(&mut self, word: &str) -> String {
        self.labels += 1;
        format!("{word}{}", self.labels)
    }

    /// Declares a register for this statement alone.
    pub fn fresh(&mut self, shape: Shape) -> String {
        let name = self.label("%r");
        emit!(self, "{}{shape} {name};", if shape == PREDICATE { "" } else { ".reg " });
        name
    }

    pub fn has_registers(&self, shape: Shape) -> bool {
        self.pools.iter().any(|&(pool, _)| pool == shape)
    }

    /// The shape of some register that is not a predicate.
    pub fn any_shape(&mut self) -> Shape {
        pick(&mut self.rng, &self.pools[1..]).0
    }

    fn register_from(&mut self, shape: Shape, first: usize) -> String {
        let count = self.pools.iter().find(|&&(pool, _)| pool == shape).map_or(0, |&(_, count)| count);
        register_name(shape, self.rng.usize(first..count))
    }

    pub fn register(&mut self, shape: Shape) -> String {
        self.register_from(shape, 0)
    }

    /// A register that is not kept for uniform values.
    pub fn varying_register(&mut self, shape: Shape) -> String {
        self.register_from(shape, 1)
    }

    /// Makes a statement of what `write` emits.
    pub fn group(&mut self, write: impl FnOnce(&mut Self)) {
        self.sketch.begin();
        write(self);
        self.sketch.end();
    }

    /// Emits what `write` does, taking it back and trying again where that gives up.
    pub fn attempt(&mut self, mut write: impl FnMut(&mut Self) -> Option<()>) {
        for _ in 0..ATTEMPTS {
            let mark = self.sketch.mark();
            let numbers = self.numbers.len();
            if write(self).is_some() {
                return;
            }
            self.sketch.go_back(mark);
            self.numbers.truncate(numbers);
        }
    }

    /// Random statements at `place`.
    pub fn block(&mut self, place: Place, most: usize) {
        let outer = std::mem::replace(&mut self.place, place);
        for _ in 0..self.rng.usize(1..=most) {
            self.group(Self::statement);
        }
        self.place = outer;
    }

    fn statement(&mut self) {
        use Feature::*;
        let nests = self.place.depth < MAX_DEPTH;
        let converged = self.place.converged;
        let runs_once = self.place.is_in_kernel && self.place.counters.is_empty();
        let loops = nests && self.place.counters.len() < 2;
        let choices: [Choice; _] = [
            (12, true, Self::instruction),
            (5, true, Self::idiom),
            (3, true, Self::load_input),
            (4, true, Self::access_own_cell),
            (4, self.has(Floats), Self::float_chain),
            (2, self.has(Vectors), Self::vector_operation),
            (4, self.has(Branches) && nests, Self::conditional),
            (2, !self.place.exits.is_empty(), Self::jump_ahead),
            (3, self.has(Loops) && loops, Self::counted_loop),
            (1, self.has(Irreducible) && loops, Self::irreducible_loop),
            (1, self.has(Returns) && self.place.returned.is_some(), Self::early_return),
            (3, !self.callees.is_empty() && self.place.counters.len() < 2, Self::call),
            (1, self.has(Generic), Self::move_pointer),
            (4, self.has(SubGroups), Self::sub_group_operation),
            (3, self.has(Barriers) && converged, Self::exchange),
            (2, self.has(Barriers) && converged && loops, Self::converged_region),
            (2, self.has(Atomics), Self::atomic),
            (1, self.has(Atomics) && self.has(Loops) && runs_once, Self::locked_update),
            (2, self.has(Atomics), Self::atomic_results),
            (2, self.has(Atomics) && self.is_everyone_here(), Self::published_word),
            (8, self.has(Arrays) && self.place.counters.len() < 2, Self::array_statement),
            (2, self.has(Vectors), Self::swizzle),
            (1, self.has(Switches) && nests && self.place.counters.len() < 2, Self::switch),
            (3, self.has(Differences), Self::pointer_difference),
            (2, self.has(Unwritten), Self::partly_written),
            (1, self.has(Unwritten), Self::widened_load),
        ];
        self.choose(&choices);
    }

    pub fn choose(&mut self, choices: &[Choice]) {
        let allowed = choices.iter().filter(|&&(_, is_allowed, _)| is_allowed);
        let weighted: Vec<_> = allowed.flat_map(|&(weight, _, write)| vec![write; weight]).collect();
        self.pick(&weighted)(self);
    }

    /// Folds a register into the work-item's checksum.
    pub fn observe(&mut self, shape: Shape, register: &str) {
        for index in 0..shape.count() {
            let element = match shape {
                Shape::Vector(5.., _) => {
                    emit!(self, "extract.{index}.32b %t, {register};");
                    "%t".into()
                }
                Shape::Vector(..) => format!("{register}.{}", ["x", "y", "z", "w"][usize::from(index)]),
                _ => register.to_owned(),
            };
            match shape.element() {
                Type::Pred => emit!(self, "sel.32b %t, 1, 2, {element};"),
                Type::I8 | Type::I16 => emit!(self, "zext.32b.{}b %t, {element};", shape.element().bits()),
                Type::I32 => {}
                Type::I64 => {
                    emit!(self, "mov.64b %halves.xy, {element};");
                    emit!(self, "umad.32b %t, %halves.y, 7, %halves.x;");
                }
            }
            emit!(
                self,
                "umad.32b %sum, %sum, 35, {};",
                if shape.element() == Type::I32 { &element } else { "%t" }
            );
        }
    }

    pub fn maybe_observe(&mut self, shape: Shape, register: &str) {
        if let Shape::Scalar(ty @ (Type::I16 | Type::I32 | Type::I64)) = shape
            && register == uniform_register(shape)
        {
            self.group(|this| this.observe_as_index(ty, register));
        } else if self.rng.bool() {
            self.group(|this| this.observe(shape, register));
        }
    }

    pub fn choose_pools(&mut self) {
        use Feature::{Lean, Narrow, Vectors, Wide};
        if self.has(Lean) {
            return;
        }
        let pools = [
            (PREDICATE, 3, &[][..]),
            (WORD, 5, &[]),
            (Shape::Scalar(Type::I8), 2, &[Narrow]),
            (Shape::Scalar(Type::I16), 3, &[Narrow]),
            (Shape::Scalar(Type::I64), 3, &[Wide]),
            (Shape::Vector(self.pick(&[2, 3, 4, 8]), Type::I32), 2, &[Vectors]),
            (Shape::Vector(2, Type::I16), 2, &[Vectors, Narrow]),
            (Shape::Vector(4, Type::I8), 2, &[Vectors, Narrow]),
            (Shape::Vector(self.pick(&[2, 2, 3, 4]), Type::I64), 2, &[Vectors, Wide]),
        ];
        let wanted = pools.into_iter().filter(|(.., needs)| needs.iter().all(|&feature| self.has(feature)));
        self.pools = wanted.map(|(shape, count, _)| (shape, count)).collect();
    }

    pub fn grow_pools(&mut self) {
        for (shape, count) in &mut self.pools {
            *count += self.rng.usize(..if *shape == WORD { 90 } else { 16 / usize::from(shape.count()) });
        }
    }

    pub fn declare(&mut self) {
        emit!(self, ".reg .64b %at, %td;");
        emit!(self, ".reg .32b %sum, %t, %u, %i0, %i1, %n0, %n1;");
        emit!(self, ".reg .16b %th;");
        emit!(self, ".reg .v2.32b %halves;");
        emit!(self, ".pred %q;");
        for declaration in respell::DECLARATIONS {
            emit!(self, "{declaration}");
        }
        for (shape, count) in self.pools.clone() {
            let names: Vec<_> = (0..count).map(|index| register_name(shape, index)).collect();
            emit!(self, "{}{shape} {};", if shape == PREDICATE { "" } else { ".reg " }, names.join(", "));
        }
    }

    pub fn each_register(&mut self, write: impl Fn(&mut Self, Shape, &str)) {
        for (shape, count) in self.pools.clone() {
            (0..count).for_each(|index| self.group(|this| write(this, shape, &register_name(shape, index))));
        }
    }
}
