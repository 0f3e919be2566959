//! Chooses machine instructions, on the graph that one lane follows.
//!
//! A value is one or two [`Word`]s, each a constant, an SGPR or a VGPR. An operation whose words are
//! all scalar runs on the scalar unit if that can do it. A predicate is a lane mask in SGPRs,
//! whose bits for inactive lanes mean nothing. An `i8` or `i16` lies in the low bits of its word.
//!
//! Instructions are lowered in order. A pattern reaches back to the operands of what it absorbs,
//! and [`remove_dead_code`] removes the code that is left without a reader.

mod address;
mod atomic;
mod bits;
mod bytes;
mod call;
mod coherence;
mod compare;
mod control;
mod float;
mod fused;
mod inputs;
mod integer;
mod memory;
mod native;
mod operands;
mod placement;
mod predicate;
mod shuffle;
mod subgroup;
mod wide;

use cranelift_entity::{EntitySet, SecondaryMap};
use pisac_backend::Options;
use pisac_backend::float_mode::Need;
use pisac_backend::machine;
use pisac_ir::analysis::{Flow, KnownBits, Location, Locations, Uniformity, Uses};
use pisac_ir::{
    Arith, BinaryOp, Block, Def, Diagnostic, Function, InstData, Loc, Op, Sign, Type, Value, sized_map,
};
use rustc_hash::FxHashMap;

pub use self::coherence::{Point, first_avoidable_barrier};
pub use self::inputs::inputs_read;
pub use self::memory::narrow_widths;
pub use self::native::Native;
use super::frame::Frame;
use super::mir::{File, Graph, Inst, Word};
use super::turns::Turn;
use super::{Linkage, convention};
use crate::cpu::Cpu;
use crate::isa::Opcode;

/// The low word of a value, and the high word of an `i64`.
type Words = [Word; 2];

pub struct Selection {
    pub graph: Graph,
    /// Where each block of the IR lies in the graph. The blocks of its split edges follow it.
    pub positions: SecondaryMap<Block, machine::Block>,
}

struct Selector<'a> {
    func: &'a Function,
    cpu: Cpu,
    linkage: &'a Linkage<'a>,
    frame: &'a Frame,
    flow: &'a Flow,
    uniformity: &'a Uniformity,
    uses: Uses,
    known: KnownBits,
    /// The block parameters that live in VGPRs, and the values that lead to them.
    in_vgprs: EntitySet<Value>,

    out: Selection,
    words: SecondaryMap<Value, Words>,
    /// How the rest of the word of an `i8` or `i16` is filled, where that is known.
    extension: SecondaryMap<Value, Option<Sign>>,
    /// Where a narrow value lies that was loaded together with others.
    loaded_parts: SecondaryMap<Value, Option<bytes::Byte>>,
    /// The variables that carry the scalar block parameters.
    variables: SecondaryMap<Value, Words>,
    copies: operands::Copies,
    /// The sums of a base and a large offset that the block has made.
    far_bases: FxHashMap<(Words, i64), Words>,
    entry: inputs::Entry,
    /// Present once the block has made them.
    lane_words: Option<subgroup::LaneWords>,
    broadcasts: placement::Broadcasts,
    sgprs: convention::Sgprs,
    return_address: Words,
    /// The position in the layout from which global memory may have been written.
    first_change: Option<coherence::Point>,

    block: Block,
    /// The index in its block of the instruction being lowered.
    index: usize,
    loc: Loc,
    /// The floating-point mode that new instructions need.
    mode: Need,
    /// The bytes that the instruction being lowered touches, if the scheduler may ask.
    bytes: Option<Location>,
    /// The predicate that SCC holds.
    scc: Option<Value>,
}

/// `func` must be expanded and canonical.
pub fn run(
    func: &Function,
    flow: &Flow,
    frame: &Frame,
    linkage: &Linkage,
    options: &Options,
) -> Result<(Selection, Uniformity), Diagnostic> {
    let broadcasts = placement::Broadcasts::find(func, linkage.cpu);
    let uniformity = placement::uniformity(func, flow, &broadcasts, linkage.cpu, options);
    let mut selector = Selector {
        func,
        cpu: linkage.cpu,
        linkage,
        frame,
        flow,
        uniformity: &uniformity,
        uses: Uses::compute(func),
        known: KnownBits::with_alignments(func, |inst| address::alignment_of(func, linkage, inst)),
        in_vgprs: EntitySet::new(),
        out: Selection {
            graph: Graph::new(&func.name, func.loc),
            positions: SecondaryMap::with_default(machine::Block::from_u32(0)),
        },
        words: sized_map(func.values.len()),
        extension: sized_map(func.values.len()),
        loaded_parts: SecondaryMap::new(),
        variables: SecondaryMap::new(),
        far_bases: FxHashMap::default(),
        bytes: None,
        copies: operands::Copies::default(),
        entry: inputs::Entry::default(),
        lane_words: None,
        broadcasts,
        sgprs: convention::sgprs(linkage.cpu.wave()),
        return_address: Words::default(),
        first_change: coherence::first_change(func, flow),
        block: func.entry(),
        index: 0,
        loc: func.loc,
        mode: Need::default(),
        scc: None,
    };
    selector.find_vector_values();
    let resets = selector.create_blocks();
    selector.enter();
    if func.kernel.is_some() && linkage.shared.varies_by_kernel() {
        selector.set_reserved(selector.sgprs.kernel, Word::constant(linkage.id.as_u32()));
    }
    let mut locations = None;
    for &block in &func.layout {
        selector.begin_block(block, &resets[block]);
        let mut ops = func[block].insts.iter().map(|&inst| func[inst].op);
        let loads_after_store =
            ops.any(|op| matches!(op, Op::Store(_))) && ops.any(|op| matches!(op, Op::Load(_)));
        for (index, &inst) in func[block].insts.iter().enumerate() {
            (selector.index, selector.loc) = (index, func[inst].loc);
            if loads_after_store {
                selector.bytes = locations.get_or_insert_with(|| Locations::new(func)).of(func, &func[inst]);
            }
            selector.lower(&func[inst])?;
            selector.bytes = None;
            selector.mode = Need::default();
            if options.stress.all_divergent {
                func[inst].results.iter().for_each(|&result| selector.move_to_vgprs(result));
            }
        }
        selector.end_block();
    }
    selector.load_arguments();
    let selection = selector.out;
    Ok((selection, uniformity))
}

/// Also drops the carries that nothing reads, which gives their instructions a short encoding.
pub fn remove_dead_code(graph: &mut Graph) {
    let read = machine::remove_dead_code(graph);
    for inst in graph.blocks.values_mut().flat_map(|block| &mut block.insts) {
        let plain = match inst.opcode() {
            Some(Opcode::v_add_co_u32) => Opcode::v_add_nc_u32,
            Some(Opcode::v_sub_co_u32) => Opcode::v_sub_nc_u32,
            _ => continue,
        };
        if inst.words[1].reg().is_some_and(|carry| !read.contains(carry)) {
            *inst = Inst::machine(plain, inst.words[0], inst.sources(), inst.loc);
        }
    }
}

impl<'a> Selector<'a> {
    fn lower(&mut self, inst: &'a InstData) -> Result<(), Diagnostic> {
        let (args, results) = (&inst.args[..], &inst.results[..]);
        let words = match inst.op {
            Op::Arith(op) => self.arith(op, args, results[0]),
            Op::Packed(op) => self.packed(op, args).map(low),
            Op::Special(special) => Some(self.special(special)),
            Op::GlobalAddress(global) => Some(self.symbol_address(crate::isa::Operand::Global(global))),
            Op::FunctionAddress(func) => Some(self.symbol_address(crate::isa::Operand::Function(func))),
            Op::SharedAddress(variable) => Some(low(self.shared_address(variable))),
            Op::SlotAddress(slot) => Some(low(self.slot_address(slot))),
            Op::ToGeneric(space) => Some(self.generic_address(space, args[0])),
            Op::FromGeneric(space) => Some(self.specific_address(space, args[0])),
            Op::IsSpace(space) => Some(self.is_in_space(space, args[0]).words()),
            Op::ActiveMask => Some(low(self.active_mask())),
            Op::FirstLane => Some(low(self.first_lane(args[0]))),
            Op::Shuffle(mode, segments) => Some(low(self.shuffle(mode, segments, inst))),
            Op::Reduce(reduction) => self.reduce(reduction, args[0], args[1]).map(low),
            Op::Atomic(atomic) => return self.atomic(atomic, args, results),
            _ => {
                match inst.op {
                    Op::LoadParam(index) => self.load_param(index, args[0], results),
                    Op::Load(space) => self.load(space, args[0], results),
                    Op::Store(space) => self.store(space, args[0], &args[1..], None),
                    Op::Fence(space, order, scope) => self.fence(space, order, scope),
                    Op::Barrier => self.barrier(),
                    Op::Call(callee) => self.call(Some(callee), args, results),
                    _ => self.call(None, args, results),
                }
                return Ok(());
            }
        };
        self.words[results[0]] = words.ok_or_else(|| self.unsupported(inst.op))?;
        if matches!(inst.op, Op::Arith(_)) {
            self.absorb_shuffle(args, results[0]);
        }
        Ok(())
    }

    fn unsupported(&self, op: Op) -> Diagnostic {
        Diagnostic::error(self.loc, format!("internal error: {} has no instruction for {op:?}", self.cpu))
    }

    fn arith(&mut self, op: Arith, args: &[Value], result: Value) -> Option<Words> {
        let ty = self.func.ty(result);
        if matches!(op, Arith::Concat | Arith::Binary(BinaryOp::Or))
            && matches!(ty, Type::I16 | Type::I32)
            && let Some(word) = self.narrow_pair(op, args).or_else(|| self.permutation_of_bytes(result))
        {
            return Some(low(word));
        }
        Some(match op {
            Arith::Unary(_) | Arith::Binary(_) if ty == Type::Pred => self.logic(op, args)?.words(),
            Arith::Unary(op) if ty == Type::I64 => self.wide_unary(op, args[0])?,
            Arith::Unary(op) => low(self.unary(op, args[0])),
            Arith::Binary(op) if ty == Type::I64 => self.wide_binary(op, args[0], args[1], result)?,
            Arith::Binary(op) => low(self.binary(op, args[0], args[1], result)?),
            Arith::Shift(op) if ty == Type::I64 => self.wide_shift(op, args[0], args[1], result),
            Arith::Shift(op) => low(self.shift(op, args[0], args[1], result)),
            Arith::Compare(_) | Arith::FloatCompare(..) => self.compare(result).words(),
            Arith::Select => self.select(args[0], self.words(args[1]), self.words(args[2]), ty),
            Arith::Extend(sign) => self.extend(sign, args[0], result),
            Arith::Truncate => low(self.truncate(args[0], result)),
            Arith::High => low(self.high(args[0], result)),
            Arith::Concat => self.concat(args[0], args[1]),
            Arith::BitExtract(sign) => low(self.bit_extract(sign, args)),
            Arith::BitInsert => low(self.bit_insert(args)),
            Arith::Funnel(direction) => low(self.funnel(direction, args)),
            Arith::Dot4(a, b) => low(self.dot4(a, b, args)?),
            Arith::BitTable(Arith::BIT_SELECT) => {
                let mut words = Words::default();
                for (half, word) in words.iter_mut().enumerate().take(self.width(result)) {
                    *word = self.bit_select([0, 1, 2].map(|at| self.words(args[at])[half]));
                }
                words
            }
            Arith::BitTable(_) => return None,
            Arith::Float(op, mode) => self.float(op, mode, args)?,
            Arith::Primitive(op, format) => self.primitive(op, format, args)?,
            Arith::FloatToInt(..) | Arith::IntToFloat(..) | Arith::FloatConvert { .. } => {
                self.convert(op, args[0], result)?
            }
        })
    }

    fn words(&self, value: Value) -> Words {
        match self.func.def(value) {
            Def::Const(bits) if self.func.ty(value) == Type::Pred => {
                self.repeated(Word::constant((bits as u32).wrapping_neg())).words()
            }
            // Small negative numbers are inline constants, whatever their width.
            Def::Const(bits) => constant(self.func.ty(value).signed(bits) as u64),
            Def::Undef => constant(0),
            Def::Result(_) | Def::Param(_) => self.words[value],
        }
    }

    fn word(&self, value: Value) -> Word {
        self.words(value)[0]
    }

    /// How many words a value has.
    fn width(&self, value: Value) -> usize {
        match self.func.ty(value) {
            Type::Pred => self.cpu.wave().mask_words().into(),
            ty => convention::words_of(ty),
        }
    }

    fn is_scalar(&self, value: Value) -> bool {
        !self.words(value).iter().any(|word| word.is_vector())
    }

    /// The operation behind `value`, if its only user may take over its work without moving it
    /// from another block.
    fn absorbable(&self, value: Value) -> Option<(Arith, &'a [Value])> {
        let is_private = self.uses.users(value).len() == 1 && self.uses.block_of(value) == Some(self.block);
        self.func.as_arith(value).filter(|_| is_private)
    }

    fn fits(&self, value: Value, sign: Sign, width: u32) -> bool {
        self.known.get(self.func, value).fits(sign, width)
    }

    fn move_to_vgprs(&mut self, value: Value) {
        if self.func.ty(value) != Type::Pred {
            for half in 0..self.width(value) {
                self.words[value][half] = self.in_file(self.words[value][half], File::Vector);
            }
        }
    }

    fn insts(&mut self) -> &mut Vec<Inst> {
        &mut self.out.graph[self.out.positions[self.block]].insts
    }

    fn take_turn(&mut self, turn: Turn) {
        self.push(Inst::new(super::mir::Op::Turn(turn), self.loc));
        self.copies.clear();
    }

    fn set_exit(&mut self, exit: Inst) {
        self.out.graph[self.out.positions[self.block]].exit = exit;
    }

    fn push(&mut self, mut inst: Inst) {
        if inst.writes_scc() {
            self.scc = None;
        }
        inst.mode = self.mode;
        self.insts().push(inst);
    }
}

fn low(word: Word) -> Words {
    [word, Word::OFF]
}

fn constant(bits: u64) -> Words {
    [Word::constant(bits as u32), Word::constant((bits >> 32) as u32)]
}
