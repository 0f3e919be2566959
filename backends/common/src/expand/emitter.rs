//! Appends operations to a function, expanding those that the target lacks.
//!
//! Everything takes `&self`, so that expressions can nest.

use std::cell::{Cell, OnceCell, Ref, RefCell};

use pisac_ir::eval::evaluate;
use pisac_ir::{
    Arith, Block, Builder, Diagnostic, Edge, Format, Function, Inst, Loc, Op, Sign, Terminator, Type, Value,
    Values,
};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Target;
use super::operands::Bits;
use super::quiet::QuietParams;

pub struct Emitter<'t> {
    pub target: &'t dyn Target,
    func: RefCell<Function>,
    /// The new layout. Its last block receives instructions.
    layout: RefCell<Vec<Block>>,
    loc: Cell<Loc>,
    quiet_params: QuietParams,
    /// The results of flushing operations, which need no second flush.
    pub flushed: RefCell<FxHashSet<(Value, Format)>>,
    /// What [`Emitter::shared`] has made since the start of the block that is being expanded.
    shared: RefCell<Vec<(Shared, [Value; 2])>>,
    error: OnceCell<Diagnostic>,
}

/// Work with a branch in it that two operations may have in common. No later pass could merge it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shared {
    WideDivision(Sign, Value, Value),
    QuarterTurns(Value),
}

impl<'t> Emitter<'t> {
    pub fn new(func: Function, target: &'t dyn Target) -> Self {
        Self {
            target,
            quiet_params: QuietParams::new(&func),
            func: RefCell::new(func),
            layout: RefCell::default(),
            loc: Cell::default(),
            flushed: RefCell::default(),
            shared: RefCell::default(),
            error: OnceCell::new(),
        }
    }

    pub fn finish(self) -> (Function, Result<(), Diagnostic>) {
        let mut func = self.func.into_inner();
        func.layout = self.layout.into_inner();
        (func, self.error.into_inner().map_or(Ok(()), Err))
    }

    pub fn func(&self) -> Ref<'_, Function> {
        self.func.borrow()
    }

    pub fn set_loc(&self, loc: Loc) {
        self.loc.set(loc);
    }

    pub fn refuse(&self, message: impl Into<String>) {
        self.error.get_or_init(|| Diagnostic::error(self.loc.get(), message));
    }

    /// Empties `block` and goes on in it. Gives what it held.
    pub fn reopen(&self, block: Block) -> (Vec<Inst>, Terminator, Loc) {
        self.shared.borrow_mut().clear();
        self.layout.borrow_mut().push(block);
        let data = &mut self.func.borrow_mut()[block];
        let insts = Vec::with_capacity(data.insts.len());
        (std::mem::replace(&mut data.insts, insts), std::mem::take(&mut data.terminator), data.terminator_loc)
    }

    fn build<R>(&self, action: impl FnOnce(&mut Builder) -> R) -> R {
        let block = *self.layout.borrow().last().expect("an open block");
        action(&mut Builder { func: &mut self.func.borrow_mut(), block, loc: self.loc.get() })
    }

    pub fn keep(&self, inst: Inst, args: &[Bits]) {
        self.build(|builder| {
            builder.func[inst].args = values(args);
            builder.keep(inst);
        });
    }

    pub fn terminate(&self, terminator: Terminator) {
        self.build(|builder| builder.terminate(terminator));
    }

    pub fn bits(&self, value: Value) -> Bits<'_> {
        Bits { emitter: self, value }
    }

    pub fn constant(&self, ty: Type, bits: u64) -> Bits<'_> {
        self.bits(self.func.borrow_mut().constant(ty, bits))
    }

    /// Whether `value` is known not to be a signalling NaN of the format of its width.
    pub fn is_quiet(&self, value: Value) -> bool {
        self.quiet_params.is_quiet(&self.func(), value)
    }

    /// Appends an instruction that the target has.
    pub fn native(&self, op: Op, args: &[Bits], ty: Type) -> Bits<'_> {
        self.bits(self.build(|builder| builder.value(op, &values(args), ty)))
    }

    pub fn arith<'e>(&'e self, op: Arith, args: &[Bits<'e>], ty: Type) -> Bits<'e> {
        let operand = args[0].ty();
        if let Some(bits) = args.iter().map(|arg| arg.as_const()).collect::<Option<SmallVec<[u64; 4]>>>() {
            self.constant(ty, evaluate(op, &bits, operand, ty))
        } else if self.target.has(op, operand, ty) {
            self.native(op.into(), args, ty)
        } else {
            super::expand(op, args, ty).unwrap_or_else(|| {
                self.refuse(format!("the target has no instruction for {op:?} from {operand} to {ty}"));
                self.constant(ty, 0)
            })
        }
    }

    fn create_block(&self, params: &[Bits]) -> (Block, Values) {
        let types: SmallVec<[Type; 2]> = params.iter().map(|param| param.ty()).collect();
        let mut func = self.func.borrow_mut();
        let block = func.create_block();
        (block, types.into_iter().map(|ty| func.append_param(block, ty)).collect())
    }

    fn go_on_after(&self, terminator: Terminator, block: Block) {
        self.terminate(terminator);
        self.layout.borrow_mut().push(block);
    }

    /// `usual`, or where `condition` holds what `rare` computes behind a branch.
    pub fn unless<'e, const N: usize>(
        &'e self,
        condition: Bits<'e>,
        usual: [Bits<'e>; N],
        rare: impl FnOnce() -> [Bits<'e>; N],
    ) -> [Bits<'e>; N] {
        let (detour, _) = self.create_block(&[]);
        let (join, results) = self.create_block(&usual);
        let edges = [Edge::new(detour, &[]), Edge::new(join, &values(&usual))];
        self.go_on_after(Terminator::Branch(condition.value, edges), detour);
        self.func.borrow_mut()[detour].is_rare = true;
        let shared = self.shared.take();
        self.go_on_after(Terminator::Jump(Edge::new(join, &values(&rare()))), join);
        self.shared.replace(shared);
        std::array::from_fn(|index| self.bits(results[index]))
    }

    /// What `make` gives, which is made only once for neighbours with the same `key`.
    pub fn shared<'e>(&'e self, key: Shared, make: impl FnOnce() -> [Bits<'e>; 2]) -> [Bits<'e>; 2] {
        /// How far back the search goes, which keeps a long block linear.
        const WINDOW: usize = 16;
        let earlier = self.shared.borrow().iter().rev().take(WINDOW).find(|entry| entry.0 == key).copied();
        if let Some((_, values)) = earlier {
            return values.map(|value| self.bits(value));
        }
        let made = make();
        self.shared.borrow_mut().push((key, made.map(|bits| bits.value)));
        made
    }

    /// Applies `step` to its own result until that stays the same.
    pub fn until_stable<'e>(&'e self, first: Bits<'e>, step: impl FnOnce(Bits<'e>) -> Bits<'e>) -> Bits<'e> {
        let (header, params) = self.create_block(&[first]);
        let (exit, _) = self.create_block(&[]);
        self.go_on_after(Terminator::Jump(Edge::new(header, &[first.value])), header);
        let current = self.bits(params[0]);
        let next = step(current);
        let edges = [Edge::new(exit, &[]), Edge::new(header, &[next.value])];
        self.go_on_after(Terminator::Branch(next.equals(current).value, edges), exit);
        next
    }
}

fn values(args: &[Bits]) -> Values {
    args.iter().map(|arg| arg.value).collect()
}
