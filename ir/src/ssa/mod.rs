//! Builds SSA form from reads and writes of variables, for the IR or for machine code.
//!
//! While the code is walked, a read finds the latest write in its own block, or else gets a
//! *stand-in* for whatever reaches the block. Once the graph is reducible and in order, the stand-ins
//! that are really used are traced back to their writes, making parameters where paths join. So no
//! parameter is dead; the ones that turn out to have a single input are then removed. This follows
//! Braun and others (CC 2013), without their recursion.
//!
//! [`Construction`] works on any kind of value, and [`Variables`] applies it to a [`Function`].

mod joins;
mod reaching;
mod trivial;

use cranelift_entity::packed_option::{PackedOption, ReservedValue};
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
pub use reaching::Solution;

use crate::analysis::{Cfg, Dominators};
use crate::{Block, Builder, Def, Function, Type, Value, ValueData};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(u32);
entity_impl!(Var);

impl Var {
    /// A later one of those that were declared together.
    #[must_use]
    pub fn plus(self, offset: u8) -> Self {
        Self(self.0 + u32::from(offset))
    }
}

/// Makes the values that solving needs, each of the same type as `like`.
pub trait Values<V> {
    /// Whether a variable has no value in the blocks that come before its first write in the layout.
    /// Otherwise a loop may bring one there.
    const STARTS_AT_FIRST_WRITE: bool;

    /// A value that may become a parameter of `block`.
    fn new_param(&mut self, block: Block, like: V) -> V;

    /// What a variable holds where no write reaches.
    fn unwritten(&mut self, like: V) -> V;
}

/// The block that last read or wrote a variable, and the value that it has there.
#[derive(Clone, Copy)]
struct Latest<V> {
    block: Block,
    value: V,
    /// The index of that block's write, if it has one.
    write: Option<u32>,
}

/// The value that a block leaves in a variable, or one that stands for the variable at its start.
#[derive(Clone, Copy)]
struct Mention<V> {
    var: Var,
    block: Block,
    value: V,
}

/// The reads and writes of a function. Those of one variable must come one block after another.
pub struct Construction<V: EntityRef> {
    latest: PrimaryMap<Var, Option<Latest<V>>>,
    writes: Vec<Mention<V>>,
    /// The variable and the block of each stand-in that is not known to be used.
    unused: SecondaryMap<V, Option<(Var, Block)>>,
    /// The stand-ins that are used, and not yet traced.
    pending: Vec<Mention<V>>,
}

impl<V: EntityRef> Default for Construction<V> {
    fn default() -> Self {
        Self {
            latest: PrimaryMap::new(),
            writes: Vec::new(),
            unused: SecondaryMap::new(),
            pending: Vec::new(),
        }
    }
}

impl<V: EntityRef + ReservedValue> Construction<V> {
    pub fn declare(&mut self) -> Var {
        self.latest.push(None)
    }

    pub fn read(&mut self, block: Block, var: Var, new_stand_in: impl FnOnce() -> V) -> V {
        if let Some(latest) = self.latest[var].filter(|latest| latest.block == block) {
            return latest.value;
        }
        let value = new_stand_in();
        self.latest[var] = Some(Latest { block, value, write: None });
        self.unused[value] = Some((var, block));
        value
    }

    pub fn write(&mut self, block: Block, var: Var, value: V) {
        let earlier = self.latest[var].filter(|latest| latest.block == block).and_then(|latest| latest.write);
        match earlier {
            Some(index) => self.writes[index as usize].value = value,
            None => self.writes.push(Mention { var, block, value }),
        }
        let write = earlier.or(Some(self.writes.len() as u32 - 1));
        self.latest[var] = Some(Latest { block, value, write });
    }

    /// Notes that the finished code reads `value`, which need not be a stand-in.
    pub fn mark_used(&mut self, value: V) {
        if let Some(&Some((var, block))) = self.unused.get(value) {
            self.unused[value] = None;
            self.pending.push(Mention { var, block, value });
        }
    }

    /// The layout must be topological but for back edges, with each loop in one piece.
    pub fn solve(self, cfg: &Cfg, dominators: &Dominators, values: &mut impl Values<V>) -> Solution<V> {
        let mut solution = reaching::trace(self, cfg, dominators, values);
        trivial::remove(&mut solution);
        solution
    }
}

/// Which values have turned out to be others.
struct Aliases<V: EntityRef + ReservedValue>(SecondaryMap<V, PackedOption<V>>);

impl<V: EntityRef + ReservedValue> Aliases<V> {
    fn set(&mut self, alias: V, original: V) {
        self.0[alias] = original.into();
    }

    fn resolve(&mut self, mut value: V) -> V {
        while let Some(next) = self.0[value].expand() {
            let after = self.0[next].expand().unwrap_or(next);
            self.0[value] = after.into();
            value = after;
        }
        value
    }
}

/// Variables of a function of the IR. One that has not been written is undefined.
#[derive(Default)]
pub struct Variables {
    construction: Construction<Value>,
    types: PrimaryMap<Var, Type>,
}

impl Variables {
    /// Declares `count` variables, and gives the first.
    pub fn declare(&mut self, ty: Type, count: u8) -> Var {
        let first = self.types.next_key();
        for _ in 0..count {
            self.construction.declare();
            self.types.push(ty);
        }
        first
    }

    /// A stand-in is defined as a parameter of its block, but not listed there.
    pub fn read(&mut self, ir: &mut Builder, var: Var) -> Value {
        let stand_in = ValueData { ty: self.types[var], def: Def::Param(ir.block) };
        self.construction.read(ir.block, var, || ir.func.values.push(stand_in))
    }

    pub fn write(&mut self, block: Block, var: Var, value: Value) {
        self.construction.write(block, var, value);
    }

    /// Replaces the stand-ins of a function whose blocks are in order.
    pub fn into_ssa(mut self, func: &mut Function) {
        func.map_uses(|value| {
            self.construction.mark_used(value);
            value
        });
        if self.construction.pending.is_empty() {
            return;
        }
        let cfg = Cfg::compute(func);
        let mut solution = self.construction.solve(&cfg, &Dominators::compute(&cfg), func);
        for (block, param, inputs) in solution.params() {
            func[block].params.push(param);
            for (edge, &input) in cfg.incoming(block).iter().zip(inputs) {
                edge.get_mut(func).args.push(input);
            }
        }
        func.map_uses(|value| solution.resolve(value));
    }
}

impl Values<Value> for Function {
    const STARTS_AT_FIRST_WRITE: bool = false;

    fn new_param(&mut self, block: Block, like: Value) -> Value {
        self.values.push(ValueData { ty: self.ty(like), def: Def::Param(block) })
    }

    fn unwritten(&mut self, like: Value) -> Value {
        self.undef(self.ty(like))
    }
}
