//! A function: blocks with parameters, in the order in which a sub-group runs them.

use std::ops::{Index, IndexMut};

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Arith, Block, Inst, Kernel, Linkage, Loc, Op, Slot, Type, Value, Variable, sized_map};

pub type Values = SmallVec<[Value; 4]>;

/// Index it with a [`Block`] or an [`Inst`] to reach their data.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub linkage: Linkage,
    pub loc: Loc,
    pub kernel: Option<Kernel>,
    /// The types of the results. The parameters are those of the entry block; a kernel has neither.
    pub returns: Vec<Type>,
    /// The closing brace of a function with a result. The front end returns undefined values there,
    /// and the interpreter reports a work-item that arrives.
    pub missing_return: Option<Loc>,
    pub slots: PrimaryMap<Slot, SlotData>,
    /// The live blocks, entry first: topological without the back edges, each loop contiguous with
    /// its header first. A sub-group runs its earliest pending block with all work-items that wait
    /// there, and a back edge waits until the body of its loop is finished.
    pub layout: Vec<Block>,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// Holds dead instructions too; the live ones are those that a block of the layout lists.
    pub insts: PrimaryMap<Inst, InstData>,
    pub values: PrimaryMap<Value, ValueData>,
    constants: FxHashMap<(Type, Option<u64>), Value>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotData {
    pub variable: Variable,
    pub origin: SlotOrigin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotOrigin {
    /// A `.private` variable.
    Variable,
    /// A vector register that is indexed dynamically.
    VectorRegister,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
    /// Where the terminator came from.
    pub terminator_loc: Loc,
    /// The label that the block had in the source.
    pub label: Option<Box<str>>,
    /// Whether it is the slow path of an expansion, which few programs ever take.
    pub is_rare: bool,
    /// Of the loop that it heads, if any. Only the report and the listing read this.
    pub unrolling: Unrolling,
}

/// How a loop relates to that of the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unrolling {
    #[default]
    None,
    /// Each turn does so many of the source's.
    Times(u32),
    /// It does the turns that an unrolled copy of it leaves.
    Remainder,
}

impl Unrolling {
    /// How many turns of the source's loop each turn does.
    pub fn factor(self) -> u32 {
        if let Self::Times(factor) = self { factor } else { 1 }
    }

    pub(crate) fn times(self, copies: usize) -> Self {
        Self::Times(self.factor() * copies as u32)
    }

    /// What a listing adds to the name of the loop.
    pub fn suffix(self) -> String {
        match self {
            Self::None => String::new(),
            Self::Times(factor) => format!(", unrolled {factor} times"),
            Self::Remainder => ", for a remainder".into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstData {
    pub op: Op,
    pub args: Values,
    pub results: Values,
    pub loc: Loc,
}

impl InstData {
    /// Whether this is a load or a store, and not an atomic one.
    pub fn is_plain_access(&self) -> bool {
        matches!(self.op, Op::Load(_) | Op::Store(_))
    }

    /// The values that a load or a store moves.
    pub fn elements(&self) -> &[Value] {
        if self.results.is_empty() { &self.args[1..] } else { &self.results }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueData {
    pub ty: Type,
    pub def: Def,
}

/// Constants belong to no block and are unique in their function, so equal handles mean equal bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Def {
    Result(Inst),
    Param(Block),
    /// The bits, zero-extended.
    Const(u64),
    /// Each use may see any bits. The front end gives this for a register that was never written,
    /// so that the interpreter can report it; [`zero_unwritten`](crate::passes::zero_unwritten)
    /// replaces those. Later ones stand where nothing reads the value.
    Undef,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: Block,
    pub args: Values,
}

impl Edge {
    pub fn new(target: Block, args: &[Value]) -> Self {
        Self { target, args: args.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge where the predicate holds, and the second elsewhere.
    Branch(Value, [Edge; 2]),
    Return(Values),
}

impl Default for Terminator {
    fn default() -> Self {
        Self::Return(Values::new())
    }
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) => &mut [],
        }
    }

    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self.edges().iter().map(|edge| edge.target)
    }

    /// The condition or the returned values: what is read other than by an edge.
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Jump(_) => &[],
            Self::Branch(condition, _) => std::slice::from_ref(condition),
            Self::Return(values) => values,
        }
    }

    /// Every value that is read, edge arguments included.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        self.operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (operands, edges): (&mut [Value], &mut [Edge]) = match self {
            Self::Jump(edge) => (&mut [], std::slice::from_mut(edge)),
            Self::Branch(condition, edges) => (std::slice::from_mut(condition), edges),
            Self::Return(values) => (values, &mut []),
        };
        operands.iter_mut().chain(edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

impl Function {
    /// A function without blocks.
    pub fn new(name: impl Into<String>, loc: Loc) -> Self {
        Self { name: name.into(), loc, ..Self::default() }
    }

    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    pub fn params(&self) -> &[Value] {
        &self[self.entry()].params
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn def(&self, value: Value) -> Def {
        self.values[value].def
    }

    pub fn as_const(&self, value: Value) -> Option<u64> {
        match self.def(value) {
            Def::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether `value` is a constant or undefined, and so belongs to no block.
    pub fn is_immediate(&self, value: Value) -> bool {
        matches!(self.def(value), Def::Const(_) | Def::Undef)
    }

    /// The instruction that computes `value`.
    pub fn producer(&self, value: Value) -> Option<&InstData> {
        match self.def(value) {
            Def::Result(inst) => Some(&self[inst]),
            _ => None,
        }
    }

    /// The operation and operands of `value`, in a shape for slice patterns.
    pub fn as_arith(&self, value: Value) -> Option<(Arith, &[Value])> {
        match self.producer(value)? {
            InstData { op: Op::Arith(arith), args, .. } => Some((*arith, args)),
            _ => None,
        }
    }

    /// The constant with the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.immediate(ty, Some(bits & ty.mask()))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.immediate(ty, None)
    }

    fn immediate(&mut self, ty: Type, bits: Option<u64>) -> Value {
        let def = bits.map_or(Def::Undef, Def::Const);
        *self.constants.entry((ty, bits)).or_insert_with(|| self.values.push(ValueData { ty, def }))
    }

    /// Makes an empty block that returns. The caller puts it in the layout.
    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Makes an empty block that returns, at the end of the layout.
    pub fn append_block(&mut self) -> Block {
        let block = self.create_block();
        self.layout.push(block);
        block
    }

    pub fn append_param(&mut self, block: Block, ty: Type) -> Value {
        let value = self.values.push(ValueData { ty, def: Def::Param(block) });
        self.blocks[block].params.push(value);
        value
    }

    /// Makes an instruction and its results. The caller puts it in a block.
    pub fn create_inst(&mut self, op: Op, args: &[Value], results: &[Type], loc: Loc) -> Inst {
        let def = Def::Result(self.insts.next_key());
        let mut data = InstData { op, args: Values::from_slice(args), results: Values::new(), loc };
        results.iter().for_each(|&ty| data.results.push(self.values.push(ValueData { ty, def })));
        self.insts.push(data)
    }

    /// The live instructions, in layout order.
    pub fn live_insts(&self) -> impl Iterator<Item = Inst> + '_ {
        self.layout.iter().flat_map(|&block| &self[block].insts).copied()
    }

    /// In an ordered layout, whether there is a loop.
    pub fn has_backward_edge(&self) -> bool {
        let mut seen = sized_map(self.blocks.len());
        self.layout.iter().any(|&block| {
            seen[block] = true;
            self[block].terminator.successors().any(|to| seen[to])
        })
    }

    /// The number of instructions in `blocks`, terminators included.
    pub fn size(&self, blocks: &[Block]) -> usize {
        blocks.iter().map(|&block| self[block].insts.len() + 1).sum()
    }

    /// Moves the function out, and leaves one without a body that still names and describes it. The
    /// memory of one function's IR can then serve the code of the next.
    #[must_use]
    pub fn take(&mut self) -> Self {
        let (kernel, returns) = (self.kernel.clone(), self.returns.clone());
        let declaration = Self { linkage: self.linkage, kernel, returns, ..Self::new(&self.name, self.loc) };
        std::mem::replace(self, declaration)
    }

    /// Rewrites every operand of every live instruction and terminator.
    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        for &block in &self.layout {
            let block = &mut self.blocks[block];
            for &inst in &block.insts {
                self.insts[inst].args.iter_mut().for_each(|arg| *arg = map(*arg));
            }
            block.terminator.uses_mut().for_each(|arg| *arg = map(*arg));
        }
    }
}

macro_rules! index_by {
    ($key:ty, $field:ident, $data:ty) => {
        impl Index<$key> for Function {
            type Output = $data;

            fn index(&self, key: $key) -> &$data {
                &self.$field[key]
            }
        }

        impl IndexMut<$key> for Function {
            fn index_mut(&mut self, key: $key) -> &mut $data {
                &mut self.$field[key]
            }
        }
    };
}

index_by!(Block, blocks, BlockData);
index_by!(Inst, insts, InstData);
