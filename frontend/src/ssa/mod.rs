//! From mutable variables on any control flow to SSA on a reducible graph.
//!
//! While a function is lowered, a read finds the latest write in its own block, or else gets a
//! stand-in for whatever reaches the block. Once the graph is reducible and in order, the stand-ins
//! that are really used are traced back to their writes, making parameters where paths join. So no
//! parameter is dead; the ones that turn out to have a single input are then removed.

mod cycles;
mod joins;
mod locks;
mod reaching;
mod trivial;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use pisac_ir::analysis::Flow;
use pisac_ir::{Block, Builder, Def, Function, Type, Value, ValueData, passes};

use crate::report::Fallible;

/// A scalar register, or one element of a vector.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Var(u32);
entity_impl!(Var);

impl Var {
    /// A later one of those that were declared together.
    pub fn plus(self, offset: u8) -> Self {
        Self(self.0 + u32::from(offset))
    }
}

#[derive(Clone, Copy)]
struct State {
    ty: Type,
    /// The block that last read or wrote the variable, and the value that it has there.
    block: PackedOption<Block>,
    value: PackedOption<Value>,
    /// The index of that block's write, if it has one.
    write: Option<u32>,
}

/// The value that a block leaves in a variable.
#[derive(Clone, Copy)]
struct Write {
    var: Var,
    block: Block,
    value: Value,
}

/// The reads and writes of a function, which must come one block after another.
#[derive(Default)]
pub(crate) struct Variables {
    states: PrimaryMap<Var, State>,
    writes: Vec<Write>,
    /// Each is defined as a parameter of its block, but not listed there.
    stand_ins: Vec<(Value, Var)>,
}

impl Variables {
    /// Declares `count` variables, and gives the first.
    pub fn declare(&mut self, ty: Type, count: u8) -> Var {
        let first = Var::new(self.states.len());
        let state = State { ty, block: None.into(), value: None.into(), write: None };
        self.states.extend(std::iter::repeat_n(state, count.into()));
        first
    }

    pub fn read(&mut self, ir: &mut Builder, var: Var) -> Value {
        let state = &mut self.states[var];
        if let Some(value) = state.value.expand().filter(|_| state.block == ir.block.into()) {
            return value;
        }
        let value = ir.func.values.push(ValueData { ty: state.ty, def: Def::Param(ir.block) });
        *state = State { block: ir.block.into(), value: value.into(), write: None, ..*state };
        self.stand_ins.push((value, var));
        value
    }

    pub fn write(&mut self, block: Block, var: Var, value: Value) {
        let state = &mut self.states[var];
        match state.write.filter(|_| state.block == block.into()) {
            Some(index) => self.writes[index as usize].value = value,
            None => {
                state.write = Some(self.writes.len() as u32);
                self.writes.push(Write { var, block, value });
            }
        }
        (state.block, state.value) = (block.into(), value.into());
    }

    /// Completes a function whose layout is in source order.
    pub fn into_ssa(self, func: &mut Function) -> Fallible<()> {
        if !drop_unreachable_if_forward(func) {
            locks::keep_releases_in_loops(func)?;
            cycles::make_reducible(func)?;
            passes::restore_order(func);
        }
        if !self.stand_ins.is_empty() {
            let flow = Flow::compute(func);
            let mut traced = reaching::trace(func, &flow, self);
            trivial::remove(&mut traced);
            traced.apply(func, &flow.cfg);
        }
        Ok(())
    }
}

/// Where every jump goes forward, the source order is already the required one. Tells whether
/// that is so.
fn drop_unreachable_if_forward(func: &mut Function) -> bool {
    #[derive(Clone, Copy, PartialEq)]
    enum Mark {
        Unreached,
        Reached,
        Passed,
    }
    let mut marks = vec![Mark::Unreached; func.blocks.len()];
    marks[func.entry().index()] = Mark::Reached;
    let mut reached = Vec::with_capacity(func.layout.len());
    for &block in &func.layout {
        if std::mem::replace(&mut marks[block.index()], Mark::Passed) == Mark::Reached {
            reached.push(block);
            for next in func[block].terminator.successors() {
                if std::mem::replace(&mut marks[next.index()], Mark::Reached) == Mark::Passed {
                    return false;
                }
            }
        }
    }
    func.layout = reached;
    true
}
