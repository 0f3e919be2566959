//! The frame of a random kernel: its functions, its registers and the choice of statements.
//!
//! Results are defined by construction. Registers are written before they are read, a NaN never
//! leaves the statement that made it, loops are counted, and a work-item writes only its own cells.
//! It reads another's only between two barriers, and shares only counters that commute.

use std::sync::LazyLock;

use fastrand::Rng;
use pisac_frontend::{Form, Shape};
use pisac_ir::interpret::Range;
use pisac_ir::{Space, Type, keywords};

use super::sketch::Sketch;
use crate::values::{self, pick};

/// The most work-items in a launch.
pub(super) const MAX_ITEMS: usize = 128;
/// The size of a work-item's own piece of each address space.
pub(super) const CELL_BYTES: usize = 32;
pub(super) const INPUT_BYTES: usize = 2 * MAX_ITEMS * CELL_BYTES;
/// The output has an array for each cell size from 1 to 32, then the checksums, then the counters.
const CHECKSUMS: usize = 2 * MAX_ITEMS * CELL_BYTES;
pub(super) const COUNTERS: usize = CHECKSUMS + 4 * MAX_ITEMS;
pub(super) const OUTPUT_BYTES: usize = COUNTERS + 256;
const MAX_DEPTH: usize = 4;

/// What every function receives before its own operand, with the width of each.
pub(super) const CONTEXT: [(&str, u32); 7] =
    [("%in", 64), ("%out", 64), ("%ptr", 64), ("%id", 32), ("%box", 32), ("%key", 32), ("%fuel", 32)];

keywords! {
    /// Each kernel has about half of these, since what is rare in a full mix is common in some.
    pub enum Feature {
        Floats = "floats",
        Narrow = "narrow",
        Wide = "wide",
        Vectors = "vectors",
        Branches = "branches",
        Loops = "loops",
        Irreducible = "irreducible",
        Returns = "returns",
        Calls = "calls",
        Private = "private",
        Shared = "shared",
        Generic = "generic",
        SubGroups = "subgroups",
        Barriers = "barriers",
        Atomics = "atomics",
        Pressure = "pressure",
        /// So few statements that the paths for short kernels are taken.
        Small = "small",
    }
}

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
    /// Labels ahead that may be jumped to.
    pub exits: Vec<String>,
    /// The counters of the enclosing loops, which stay below 16.
    pub counters: Vec<String>,
    /// What follows the condition of an early return, if there may be one.
    pub returned: Option<String>,
}

pub(super) struct Generator {
    pub rng: Rng,
    pub sketch: Sketch,
    pub place: Place,
    pub name: String,
    pub callees: Vec<Callee>,
    /// The shape of the operand and the result of every function.
    pub signature: Shape,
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
        let percent = |feature| match feature {
            Feature::Branches | Feature::Loops => 75,
            Feature::Calls | Feature::Barriers | Feature::SubGroups => 35,
            Feature::Pressure => 12,
            Feature::Small => 30,
            _ => 50,
        };
        let features = Feature::ALL
            .iter()
            .copied()
            .filter(|&feature| rng.u8(..100) < percent(feature) && !without.contains(&feature))
            .collect();
        let (sketch, place, callees, pools) = Default::default();
        Self {
            rng,
            sketch,
            place,
            name: format!("k{seed}"),
            callees,
            signature: WORD,
            features,
            pools,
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
        type Writer = fn(&mut Generator);
        let (nests, converged) = (self.place.depth < MAX_DEPTH, self.place.converged);
        let loops = nests && self.place.counters.len() < 2;
        let choices: [(usize, bool, Writer); _] = [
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
        ];
        let weighted: Vec<_> = choices
            .iter()
            .filter(|choice| choice.1)
            .flat_map(|&(weight, _, write)| vec![write; weight])
            .collect();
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

    /// Adds the checksum to the output, since each call has one of its own.
    pub fn store_checksum(&mut self) {
        emit!(self, "umad.full.32b %at, %id, 4, %out;");
        emit!(self, "ld.global.32b %t, [%at + {CHECKSUMS}];");
        emit!(self, "umad.32b %t, %t, 3, %sum;");
        emit!(self, "st.global.32b [%at + {CHECKSUMS}], %t;");
    }

    /// The whole program.
    pub fn program(mut self, range: &Range) -> Sketch {
        self.choose_pools();
        self.signature = self.any_shape();
        self.group(|this| {
            let words = [(); 8].map(|()| format!(".64b {:#x}", values::integer(&mut this.rng, Type::I64)));
            emit!(this, ".const .align 32 @{}_table = {{ {} }};", this.name, words.join(", "));
        });
        for index in 0..if self.has(Feature::Calls) { self.rng.usize(1..=3) } else { 0 } {
            self.group(|this| this.function(index));
        }
        if self.has(Feature::Pressure) {
            for (shape, count) in &mut self.pools {
                *count += self.rng.usize(..if *shape == WORD { 90 } else { 16 / usize::from(shape.count()) });
            }
        }
        self.group(|this| this.kernel(range));
        self.sketch
    }

    fn choose_pools(&mut self) {
        use Feature::{Narrow, Vectors, Wide};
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

    fn declare(&mut self) {
        emit!(self, ".reg .64b %at, %td;");
        emit!(self, ".reg .32b %sum, %t, %u, %i0, %i1, %n0, %n1;");
        emit!(self, ".reg .16b %th;");
        emit!(self, ".reg .v2.32b %halves;");
        emit!(self, ".pred %q;");
        for (shape, count) in self.pools.clone() {
            let names: Vec<_> = (0..count).map(|index| register_name(shape, index)).collect();
            emit!(self, "{}{shape} {};", if shape == PREDICATE { "" } else { ".reg " }, names.join(", "));
        }
    }

    fn each_register(&mut self, write: impl Fn(&mut Self, Shape, &str)) {
        for (shape, count) in self.pools.clone() {
            (0..count).for_each(|index| self.group(|this| write(this, shape, &register_name(shape, index))));
        }
    }

    fn initialize(&mut self) {
        self.each_register(Self::fetch);
        if self.has(Feature::Private) {
            self.group(|this| {
                emit!(this, ".private .align 32 @own[{CELL_BYTES}];");
                this.fill_cell(Space::Private, "@own");
            });
        }
    }

    fn function(&mut self, index: usize) {
        let callee = Callee {
            name: format!("{}_f{index}", self.name),
            has_barriers: self.has(Feature::Barriers) && self.rng.bool(),
        };
        let (name, shape) = (&callee.name, self.signature);
        let context = CONTEXT.map(|(register, bits)| format!(".reg .{bits}b {register}")).join(", ");
        emit!(self, ".function {shape} @{name}({context}, .reg {shape} %operand) {{");
        self.declare();
        emit!(self, "mov.32b %sum, {index};");
        self.group(|this| this.observe(shape, "%operand"));
        self.initialize();
        if self.one_in(3) {
            self.group(|this| this.recursive_call(name));
        }
        let returned = (!callee.has_barriers).then(|| format!(", {}", self.register(shape)));
        self.block(Place { depth: 1, converged: callee.has_barriers, returned, ..Place::default() }, 7);
        self.group(Self::store_checksum);
        emit!(self, "return {};", if self.one_in(4) { "%operand".into() } else { self.register(shape) });
        emit!(self, "}}");
        self.callees.push(callee);
    }

    fn kernel(&mut self, range: &Range) {
        let [x, y, z] = range.local_size;
        let attribute =
            if self.one_in(4) { format!(" .reqd_work_group_size({x}, {y}, {z})") } else { String::new() };
        let pointer = ".param[8] .addrspace(global) .ptr_align(32)";
        let local = ".param[4] .addrspace(shared) .ptr_align(32)";
        emit!(
            self,
            ".kernel{attribute} @{}({pointer} %input, {pointer} %output, {local} %local, .param[4] %seed) {{",
            self.name
        );
        for (register, bits) in CONTEXT {
            emit!(self, ".reg .{bits}b {register};");
        }
        self.declare();
        for line in [
            "ld.param.64b %in, [%input];",
            "ld.param.64b %out, [%output];",
            "mov.32b %sum, 0;",
            "mov.32b %fuel, 4;",
        ] {
            self.group(|this| emit!(this, "{line}"));
        }
        self.group(|this| {
            emit!(this, "ld.param.32b %key, [%seed];");
            if this.rng.bool() {
                emit!(this, "umad.32b %key, %groupid.x, 0x9e3779b9, %key;");
            }
        });
        self.group(|this| this.global_index(&["x", "y", "z"][..range.dimensions as usize]));
        self.group(Self::set_up_shared);
        self.group(|this| this.point_to_cell(Space::Global));
        if self.has(Feature::Returns) && self.rng.bool() {
            self.group(Self::range_guard);
        }
        self.initialize();
        let is_small = self.has(Feature::Small);
        for _ in 0..if is_small { 1 } else { 3 } {
            self.block(
                Place { converged: true, returned: Some(String::new()), ..Place::default() },
                if is_small { 5 } else { 10 },
            );
        }
        self.each_register(|this, shape, register| {
            if !is_small || this.one_in(5) {
                this.observe(shape, register);
            }
        });
        self.group(Self::store_checksum);
        emit!(self, "}}");
    }

    fn global_index(&mut self, axes: &[&str]) {
        for (done, axis) in axes.iter().rev().enumerate() {
            let register = if done == 0 { "%id" } else { "%t" };
            emit!(self, "umad.32b {register}, %groupid.{axis}, %enqueuedlocalsize.{axis}, %localid.{axis};");
            if done > 0 {
                emit!(self, "trunc.32b.64b %u, %globalsize.{axis};");
                emit!(self, "umad.32b %id, %id, %u, %t;");
            }
        }
    }
}
