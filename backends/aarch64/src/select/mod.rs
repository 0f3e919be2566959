//! Selects instructions for vector code.
//!
//! A vector has 32-bit lanes. Narrower values sit in the low bits of theirs, with anything above; a
//! 64-bit vector is two registers, for the first and the second half of the strip.
//!
//! A scalar is in an `x` register if integer instructions make it. Any other operation on scalars is
//! done on all lanes of a vector, which is where its result is usually wanted. Where only the first lanes
//! are read, the commonest float operations use Advanced SIMD, which leaves the others zero.
//!
//! An instruction that not every processor has is chosen only if `features` has it. For gathers,
//! scatters and `histcnt` on a vector of keys, the plan has seen to that.
//!
//! Every node is selected, in order. One that its user has absorbed is left dead, and dropped at the end.
//! Instructions stay where they are first needed. Later passes take the invariant ones out of loops.

mod banks;
mod builder;
mod convert;
mod float;
mod integer;
mod memory;
mod packed;
mod predicate;
mod scalar;
mod strip;
mod target;

use banks::Banks;
use builder::{Builder, Regs, Test};
use cranelift_entity::SecondaryMap;
use pisac_backend::machine::remove_dead_code;
use pisac_ir::passes::Form as _;
use pisac_ir::{Arith, BinaryOp, Loc, ShiftOp, Type, sized_map};
use smallvec::SmallVec;
pub use target::Sve;

use crate::context;
use crate::cpu::Features;
use crate::graph::{Block, Exit, Node};
use crate::isa::Opcode::*;
use crate::isa::Size::{D, S};
use crate::isa::{Class, Cond, Field, Form, Opcode, Reg, Size};
use crate::machine::{Action, Function};
use crate::vector::{Kind, Op, Strips, VectorCode};

const ARGUMENT_REGISTERS: usize = 3;

/// Where a value of the vector code is.
#[derive(Clone, Copy, Default)]
enum Place {
    /// A constant, or something that is made wherever it is wanted.
    #[default]
    Anywhere,
    /// A predicate is the lowest bit.
    X(Reg),
    /// A predicate, which is whether the condition holds after this comparison.
    Flags(Test, Cond),
    /// The same register twice, unless this is a vector of 64 bits.
    Z([Reg; 2]),
    P(Reg),
}

/// One of the registers of a vector operation.
#[derive(Clone, Copy)]
struct Part {
    /// The type of the elements, which for a packed operation is narrower than that of the operands.
    ty: Type,
    half: usize,
    is_packed: bool,
}

impl Part {
    fn size(self) -> Size {
        Size::of(self.ty)
    }
}

struct Selector<'a> {
    source: &'a Strips,
    uses: SecondaryMap<Node, u32>,
    /// How many of those uses have been selected.
    reads: SecondaryMap<Node, u32>,
    banks: Banks,
    features: Features,
    code: Builder<'a>,
    arguments: Regs,
    places: SecondaryMap<Node, Place>,
    literals: &'a mut Vec<u32>,
}

/// `literals` receives the words that the code loads from [`Action::Literals`].
pub fn select(vector: VectorCode, loc: Loc, features: Features, literals: &mut Vec<u32>) -> Function {
    let function = Function::new(vector.name(), loc);
    let VectorCode { graph: source, uses, .. } = vector;
    let source = &source;
    let mut code = Builder::new(&source.flow, function, source.nodes.len());
    let mut selector = Selector {
        source,
        banks: Banks::choose(source, &uses),
        uses,
        reads: sized_map(source.nodes.len()),
        features,
        arguments: code.push(Action::Arguments, &[Class::X; ARGUMENT_REGISTERS], &[]),
        code,
        places: sized_map(source.nodes.len()),
        literals,
    };
    for &block in &source.flow.order {
        selector.block(block);
    }
    let mut function = selector.code.function;
    remove_dead_code(&mut function);
    function
}

impl<'a> Selector<'a> {
    fn block(&mut self, block: Block) {
        let source = self.source;
        let code = &source.code[block];
        self.code.block = block;
        for &node in &code.nodes {
            self.code.loc = source[node].loc;
            self.places[node] = self.node(node);
            for &arg in &source[node].args {
                self.reads[arg] += 1;
            }
        }
        self.code.loc = code.exit_loc;
        match code.exit {
            Exit::Return => self.code.ret(),
            Exit::Branch(condition, targets) => self.branch(condition, targets),
            Exit::Jump(target, ref args) => self.jump(target, args),
        }
    }

    fn param(&mut self, block: Block, param: Node) {
        let kind = self.source[param].kind;
        let is_vector = kind.is_vector || self.banks.prefers_vector(param);
        let mut fresh = |class| self.code.param(block, class);
        self.places[param] = match kind.ty {
            _ if !is_vector => Place::X(fresh(Class::X)),
            Type::Pred => Place::P(fresh(Class::P)),
            Type::I64 if kind.is_vector => Place::Z([fresh(Class::Z), fresh(Class::Z)]),
            _ => Place::Z([fresh(Class::Z); 2]),
        };
    }

    fn jump(&mut self, target: Block, args: &[Node]) {
        let mut passed = Vec::with_capacity(args.len());
        for (&arg, &param) in args.iter().zip(&self.source.code[target].params) {
            if let Place::Anywhere = self.places[param] {
                self.param(target, param);
            }
            let first = passed.len();
            match self.places[param] {
                Place::Z([low, high]) if low != high => passed.extend([self.z(arg, 0), self.z(arg, 1)]),
                Place::Z(_) => passed.push(self.z(arg, 0)),
                Place::P(_) => passed.push(self.p(arg)),
                _ => passed.push(self.x(arg)),
            }
            // A constant is cheaper to make here than to keep until here and then copy.
            if self.source.as_const(arg).is_some() {
                for reg in &mut passed[first..] {
                    *reg = self.code.again(*reg);
                }
            }
        }
        self.code.jump(target, &passed);
    }

    fn node(&mut self, node: Node) -> Place {
        let data = &self.source[node];
        let args = &data.args[..];
        match data.op {
            Op::Arith(arith) if self.is_for_x(node, arith) => self.scalar(node, arith, args),
            Op::Arith(arith) => self.vector(node, arith, args),
            Op::Packed(..)
            | Op::AllPacked(_)
            | Op::AddByteProduct
            | Op::LoadPacked(_)
            | Op::StorePacked(_) => self.packed(node, data.op, args),
            Op::Words(words) => Place::Z([self.words(words); 2]),
            Op::SwapBytes => self.each_part(node, |this, part| {
                let mask = this.all(part);
                let z = this.z(args[0], part.half);
                this.unary(ZRevbM.of(part.size()), mask, z)
            }),
            Op::Pick => self.each_part(node, |this, part| this.on_z(ZTbl.of(S), args, part)),
            Op::Reverse => self.each_part(node, |this, part| {
                let other = Part { half: 1 - part.half, ..part };
                this.on_z(ZRev.of(part.size().max(S)), args, other)
            }),
            Op::Frame => Place::X(self.code.pure(Action::Frame, Class::X, &[])),
            Op::Argument(register) => Place::X(self.arguments[usize::from(register)]),
            Op::Symbol(symbol) => Place::X(self.code.pure(Action::Address(symbol), Class::X, &[])),
            Op::Lanes(strips) => Place::X(self.make(Cnt.of(S).imm(strips), &[])),
            Op::LaneIndex => Place::Z([self.make(ZIndexImmImm.of(S).imm2(1), &[]); 2]),
            Op::While
            | Op::Any
            | Op::Count
            | Op::Rank
            | Op::FirstOnly
            | Op::FirstIndex
            | Op::Extract
            | Op::Reduce(_) => self.across_lanes(data.op, args),
            Op::Call(_) | Op::CallIndirect => {
                let args: Regs = args.iter().map(|&arg| self.x(arg)).collect();
                let call =
                    if let Op::Call(target) = data.op { Action::Call(target) } else { Action::CallIndirect };
                self.code.push(call, &[], &args);
                Place::Anywhere
            }
            _ => self.memory(node, data.op, args),
        }
    }

    fn is_for_x(&self, node: Node, arith: Arith) -> bool {
        let is_in_x = |&arg: &Node| !matches!(self.places[arg], Place::Z(_) | Place::P(_));
        banks::has_scalar_form(self.source, node, arith) && self.source[node].args.iter().all(is_in_x)
    }

    fn vector(&mut self, node: Node, arith: Arith, args: &[Node]) -> Place {
        match arith {
            Arith::Extend(_) | Arith::Truncate | Arith::High | Arith::Concat => {
                self.resize(node, arith, args)
            }
            Arith::FloatToInt(..) | Arith::IntToFloat(..) | Arith::FloatConvert { .. } => {
                self.convert(node, arith, args[0])
            }
            Arith::Primitive(pisac_ir::Primitive::NarrowToOdd, _) => self.convert(node, arith, args[0]),
            _ if self.source.ty(node) == Type::Pred => Place::P(self.predicate(arith, args)),
            _ => self.each_part(node, |this, part| {
                this.short_float(node, arith, part).unwrap_or_else(|| this.elementwise(arith, args, part))
            }),
        }
    }

    fn elementwise(&mut self, arith: Arith, args: &[Node], part: Part) -> Reg {
        match arith {
            Arith::Select => self.select(args, part),
            Arith::Float(op, mode) => self.float(op, mode.rounding, args, part),
            Arith::Primitive(op, _) => self.primitive(op, args, part),
            _ => self.integer(arith, args, part),
        }
    }

    /// Makes the one or two registers of `node`.
    fn each_part(&mut self, node: Node, mut make: impl FnMut(&mut Self, Part) -> Reg) -> Place {
        let Kind { ty, is_vector } = self.source[node].kind;
        let low = make(self, Part { ty, half: 0, is_packed: false });
        let is_double = is_vector && ty == Type::I64;
        Place::Z([low, if is_double { make(self, Part { ty, half: 1, is_packed: false }) } else { low }])
    }

    /// A pure instruction.
    fn make(&mut self, form: Form, args: &[Reg]) -> Reg {
        debug_assert!(self.features.has(form.op), "the processor lacks {:?}", form.op);
        self.code.pure(Action::Plain(form), form.op.row().format.regs[0].class(), args)
    }

    /// An instruction that reads the flags of a comparison.
    fn conditional(&mut self, op: Opcode, size: Size, (test, holds): (Test, Cond), args: &[Reg]) -> Reg {
        let (action, sources) = test.read_by(op, size, holds, args);
        self.code.pure(action, Class::X, &sources)
    }

    /// An instruction that touches memory.
    fn push(&mut self, form: Form, args: &[Reg]) -> Regs {
        let results = &form.op.row().format.regs[..form.op.result_count()];
        let classes: SmallVec<[Class; 3]> = results.iter().map(Field::class).collect();
        self.code.push(Action::Plain(form), &classes, args)
    }

    /// Whether nothing else reads `node`, and it changes in the current loop. Its one user
    /// may then absorb it.
    fn is_spent(&self, node: Node) -> bool {
        self.uses[node] == 1
            && self.source.varies_in(node, self.code.block)
            && self.source.as_const(node).is_none()
    }

    /// Whether the node being selected is the last to read `node`, and so overwrites it at no cost.
    fn dies_here(&self, node: Node) -> bool {
        self.is_spent(node)
            || self.source[node].block == self.code.block
                && self.source.varies_in(node, self.code.block)
                && self.source.as_const(node).is_none()
                && self.reads[node] + 1 == self.uses[node]
    }

    /// The operation and operands of a node that its user may absorb.
    fn absorbable(&self, node: Node) -> Option<(Arith, &'a [Node])> {
        self.source.as_arith(node).filter(|_| self.is_spent(node))
    }

    fn undefined(&mut self, class: Class) -> Reg {
        self.code.push(Action::Undefined, &[class], &[])[0]
    }

    fn constant(&mut self, bits: u64) -> Reg {
        self.code.pure(Action::Constant(bits), Class::X, &[])
    }

    /// A scalar in an `x` register, with anything above its width.
    fn x(&mut self, node: Node) -> Reg {
        match (self.places[node], self.source[node].op) {
            (Place::X(x), _) => x,
            (Place::Z([z, _]), _) => self.make(FmovToInt.of(Size::of(self.source.ty(node)).max(S)), &[z]),
            (Place::Flags(..) | Place::P(_), _) => {
                let flags = self.flags(node);
                self.conditional(Cset, S, flags, &[])
            }
            (_, Op::Const(bits)) => self.constant(bits),
            (_, Op::Context) => context::BASE,
            (_, Op::Invariant) => self.invariant(node, Class::X),
            _ => self.undefined(Class::X),
        }
    }

    /// The same, for an operand that may be the zero register.
    fn x_or_zero(&mut self, node: Node) -> Reg {
        if self.source.as_const(node) == Some(0) { Reg::ZR } else { self.x(node) }
    }

    fn z(&mut self, node: Node, half: usize) -> Reg {
        let ty = self.source.ty(node);
        match (self.places[node], self.source[node].op) {
            (Place::Z(halves), _) => halves[half],
            (_, Op::Const(bits)) => self.splat(ty, bits),
            (_, Op::Undefined) => self.undefined(Class::Z),
            (_, Op::Invariant) => self.invariant(node, Class::Z),
            _ => {
                let x = self.x(node);
                self.make(ZDup.of(Size::of(ty).max(S)), &[x])
            }
        }
    }

    /// Loads them, unless the literals already fill the reach of a load.
    fn words(&mut self, words: [u32; 4]) -> Reg {
        let known = self.literals.chunks(words.len()).position(|literal| literal == words);
        let index = known.unwrap_or(self.literals.len() / words.len());
        if let Some(load) = QLdr.of(D).holding((index * size_of_val(&words)) as i64) {
            if known.is_none() {
                self.literals.extend(words);
            }
            let base = self.code.pure(Action::Literals, Class::X, &[]);
            return self.code.pure(Action::InvariantLoad(load), Class::Z, &[base]);
        }
        let [a, b, c, d] = words;
        let pairs =
            [[a, b], [c, d]].map(|[low, high]| self.splat(Type::I64, u64::from(high) << 32 | u64::from(low)));
        self.make(ZZip1.of(D), &pairs)
    }

    /// The value and how far it is rotated to the right, if `op` joins two shifts of it that do that.
    fn rotation(&self, op: BinaryOp, a: Node, b: Node) -> Option<(Node, u32)> {
        let width = u64::from(self.source.ty(a).bits());
        let shifts = |[left, right]: [Node; 2]| {
            let (value, up) = self.source.as_with_const(left, Arith::Shift(ShiftOp::Left))?;
            let (same, down) = self.source.as_with_const(right, Arith::Shift(ShiftOp::Right))?;
            (value == same && up > 0 && down > 0 && up + down == width).then_some((value, down as u32))
        };
        let joins = matches!(op, BinaryOp::Or | BinaryOp::Xor | BinaryOp::Add);
        [[a, b], [b, a]].into_iter().filter(|_| joins).find_map(shifts)
    }

    fn splat(&mut self, ty: Type, bits: u64) -> Reg {
        let size = if bits == 0 { D } else { Size::of(ty) };
        let immediate = ZDupImm.of(size).holding(ty.signed(bits));
        let immediate = immediate
            .or_else(|| ZFdup.of(size).holding(bits as i64))
            .or_else(|| ZDupm.of(size).holding(bits as i64));
        match immediate {
            Some(form) => self.make(form, &[]),
            None => {
                let x = self.constant(bits);
                self.make(ZDup.of(size), &[x])
            }
        }
    }

    /// The predicate that enables every element of `part`.
    fn all(&mut self, part: Part) -> Reg {
        if part.is_packed { self.make(Ptrue.of(part.size()), &[]) } else { self.all_lanes() }
    }

    fn all_lanes(&mut self) -> Reg {
        self.make(Ptrue.of(S), &[])
    }

    /// A predicated operation with one operand, on all the lanes of `mask`.
    fn unary(&mut self, form: Form, mask: Reg, z: Reg) -> Reg {
        match form.op.zeroing().filter(|&op| self.features.has(op)) {
            Some(op) => self.make(Form { op, ..form }, &[mask, z]),
            None => self.make(form, &[mask, z, z]),
        }
    }

    /// A predicated operation that overwrites its first operand. `reversed` is the same with the operands exchanged.
    fn destructive(&mut self, form: Form, reversed: Option<Opcode>, args: &[Node], part: Part) -> Reg {
        let (mask, a, b) = (self.all(part), self.z(args[0], part.half), self.z(args[1], part.half));
        match reversed.filter(|_| !self.dies_here(args[0]) && self.dies_here(args[1])) {
            Some(op) => self.make(Form { op, ..form }, &[mask, b, a]),
            None => self.make(form, &[mask, a, b]),
        }
    }
}
