//! Divides a function into a skeleton and the regions that it runs.
//!
//! The skeleton holds the cuts, the control flow around them and all uniform arithmetic. A region is
//! a function of its own. It imports what it needs from the skeleton, computes indices again, and
//! exchanges all other values with its fellows through the frame.

mod close;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use pisac_ir::analysis::{Affine, KnownBits};
use pisac_ir::{BinaryOp, Block, Builder, Def, Function, Inst, Intrinsic, Loc, Op, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::cuts::idle_blocks;
use super::frame::{Array, Frame};
use super::homes::Homes;
use super::indices::Indices;
use super::level::Level;
use super::source::Source;

/// Each is tested again in every later region of a work-group. With more, coroutines make less code.
const MAX_EARLY_RETURNS: usize = 8;

/// The region that is being filled.
struct Region {
    number: u32,
    func: Function,
    block: Block,
    /// The latest block that every work-item runs once. It receives whatever comes from outside.
    unconditional: Block,
    /// The returning block, if some work-items go straight there.
    exit: Option<Block>,
    /// The values of the skeleton that it reads, and its own copy of each.
    imports: Values,
    imported: FxHashMap<Value, Value>,
    /// The source's values that it computes.
    computed: Vec<Value>,
    has_effects: bool,
    /// The furthest position that one of its edges leads to.
    reach: usize,
}

impl Region {
    fn new(number: u32, loc: Loc) -> Self {
        let mut func = Function::new("", loc);
        let block = func.append_block();
        Self {
            number,
            func,
            block,
            unconditional: block,
            exit: None,
            imports: Values::new(),
            imported: FxHashMap::default(),
            computed: Vec::new(),
            has_effects: false,
            reach: 0,
        }
    }

    fn at(&mut self, block: Block, loc: Loc) -> Builder<'_> {
        Builder { func: &mut self.func, block, loc }
    }
}

struct Outliner<'a> {
    source: &'a Source<'a>,
    level: Level,
    frame: &'a mut Frame,
    homes: Homes,
    indices: Indices,
    skeleton: Function,
    skeleton_block: Block,
    regions: Vec<Function>,
    region: Region,
    /// The skeleton's copy of each of its blocks, and the regions' copies of the others.
    blocks: SecondaryMap<Block, PackedOption<Block>>,
    outer: SecondaryMap<Value, PackedOption<Value>>,
    /// Each value's copy in the region with this number.
    inner: SecondaryMap<Value, Option<(u32, Value)>>,
    /// A work-item has not returned as long as each of these predicates has this value.
    survival: Vec<(Value, bool)>,
    loc: Loc,
}

/// Returns the skeleton and its regions, or `None` if the work-items of a work-group might not reach
/// its barriers together, or return from too many places.
pub fn outline(mut func: Function, level: Level, frame: &mut Frame) -> Option<(Function, Vec<Function>)> {
    let source = &Source::new(&mut func, level);
    let loc = source.func.loc;
    let mut skeleton = Function::new("", loc);
    let mut blocks = SecondaryMap::<Block, PackedOption<Block>>::new();
    let mut outer = SecondaryMap::<Value, PackedOption<Value>>::new();
    for &block in source.func.layout.iter().filter(|&&block| source.opens.contains(block)) {
        let copy = skeleton.append_block();
        blocks[block] = copy.into();
        skeleton[copy].label = source.func[block].label.clone();
        skeleton[copy].unrolling = source.func[block].unrolling;
        for &param in source.func[block].params.iter().filter(|&&param| source.uniformity.is_uniform(param)) {
            outer[param] = skeleton.append_param(copy, source.func.ty(param)).into();
        }
    }
    let mut outliner = Outliner {
        source,
        level,
        frame,
        homes: Homes::new(source, level.owners()),
        indices: Indices::default(),
        skeleton_block: skeleton.entry(),
        skeleton,
        regions: Vec::new(),
        region: Region::new(1, loc),
        blocks,
        outer,
        inner: SecondaryMap::new(),
        survival: Vec::new(),
        loc,
    };
    outliner.walk()?;
    Some((outliner.skeleton, outliner.regions))
}

impl Outliner<'_> {
    fn walk(&mut self) -> Option<()> {
        let source = self.source;
        let (func, cfg) = (source.func, &source.flow.cfg);
        let idle = idle_blocks(func);
        // The furthest block with work to do that the skeleton has an edge to.
        let mut reach = 0;
        let mut loop_end = 0;
        for (position, &block) in func.layout.iter().enumerate() {
            if source.opens.contains(block) {
                self.skeleton_block = self.blocks[block].expect("made in advance");
            } else {
                if let Some(this) = source.flow.loops.headed_by(block) {
                    loop_end = loop_end.max(source.flow.loops.range(this).end);
                }
                self.enter(block, self.region.reach <= position && loop_end <= position);
            }
            for &inst in &func[block].insts {
                self.loc = func[inst].loc;
                self.place(inst);
            }
            self.loc = func[block].terminator_loc;
            if !source.closes(block) {
                self.copy_terminator(block);
                continue;
            }
            let mut leaving = None;
            if matches!(self.level, Level::Group { .. }) && source.uniformity.is_divergent_branch(block) {
                leaving = Some(cfg.successors(block).iter().position(|&to| idle.contains(to))?);
                if reach > position
                    || source.flow.loops.innermost(block).is_some()
                    || self.survival.len() == MAX_EARLY_RETURNS
                {
                    return None;
                }
            }
            self.close_block(block, leaving);
            let busy = cfg.successors(block).iter().filter(|&&to| !idle.contains(to));
            reach = busy.fold(reach, |reach, &to| reach.max(cfg.position(to)));
        }
        Some(())
    }

    fn inside(&mut self) -> Builder<'_> {
        self.region.at(self.region.block, self.loc)
    }

    fn outside(&mut self) -> Builder<'_> {
        Builder { func: &mut self.skeleton, block: self.skeleton_block, loc: self.loc }
    }

    fn is_outer(&self, value: Value) -> bool {
        self.outer[value].is_some() || self.source.func.is_immediate(value)
    }

    fn outer(&mut self, value: Value) -> Value {
        self.outer[value]
            .expand()
            .unwrap_or_else(|| copy_immediate(self.source.func, &mut self.skeleton, value))
    }

    /// The region's copy of `value`.
    fn inner(&mut self, value: Value) -> Value {
        let func = self.source.func;
        let unconditional = self.region.unconditional;
        if func.is_immediate(value) {
            return copy_immediate(func, &mut self.region.func, value);
        }
        if let Some((_, copy)) = self.inner[value].filter(|&(region, _)| region == self.region.number) {
            return copy;
        }
        let copy = if self.outer[value].is_some() {
            self.import(value)
        } else if let Some(data) = func.producer(value).filter(|_| self.indices.contains(value)) {
            let args: Values = data.args.iter().map(|&arg| self.inner(arg)).collect();
            self.region.at(unconditional, data.loc).value(data.op, &args, func.ty(value))
        } else {
            self.home(value).load(&mut self.region.at(unconditional, self.loc))
        };
        self.inner[value] = Some((self.region.number, copy));
        copy
    }

    /// A constant is added in the region, where an addressing mode may take it and its base be shared.
    fn import(&mut self, value: Value) -> Value {
        const MAX_DISPLACEMENTS: usize = 4;
        let func = self.source.func;
        let no_bits = KnownBits::default();
        let mut base = value;
        let mut offset = 0i64;
        for _ in 0..MAX_DISPLACEMENTS {
            let displaced = Affine::new(func, &no_bits).displacement(base);
            let Some((inner, more)) = displaced.filter(|&(inner, _)| self.outer[inner].is_some()) else {
                break;
            };
            base = inner;
            offset = offset.wrapping_add(more);
        }
        let region = &mut self.region;
        let outer = self.outer[base].expect("the skeleton has the base");
        let builder = &mut Builder { func: &mut region.func, block: region.unconditional, loc: self.loc };
        let copy = *region.imported.entry(outer).or_insert_with(|| {
            let import = Intrinsic::Import(region.imports.len() as u32);
            region.imports.push(outer);
            import.read(builder, func.ty(value))
        });
        if offset == 0 { copy } else { builder.binary_imm(BinaryOp::Add, copy, offset as u64) }
    }

    fn home(&mut self, value: Value) -> Array {
        self.homes.of(self.source, self.frame, value)
    }

    fn define(&mut self, value: Value, copy: Value) {
        self.inner[value] = Some((self.region.number, copy));
        self.region.computed.push(value);
    }

    fn inner_block(&mut self, block: Block) -> Block {
        self.blocks[block].expand().unwrap_or_else(|| {
            let copy = self.region.func.create_block();
            self.blocks[block] = copy.into();
            copy
        })
    }

    fn enter(&mut self, block: Block, is_unconditional: bool) {
        let (data, copy) = (&self.source.func[block], self.inner_block(block));
        self.region.func.layout.push(copy);
        self.region.block = copy;
        self.region.func[copy].label = data.label.clone();
        self.region.func[copy].unrolling = data.unrolling;
        if is_unconditional {
            self.region.unconditional = copy;
        }
        for &param in &data.params {
            let inner = self.region.func.append_param(copy, self.source.func.ty(param));
            self.define(param, inner);
        }
    }

    fn copy_terminator(&mut self, block: Block) {
        let mut terminator = self.source.func[block].terminator.clone();
        terminator.uses_mut().for_each(|value| *value = self.inner(*value));
        for edge in terminator.edges_mut() {
            self.region.reach = self.region.reach.max(self.source.flow.cfg.position(edge.target));
            edge.target = self.inner_block(edge.target);
        }
        self.inside().terminate(terminator);
    }

    fn place(&mut self, inst: Inst) {
        let func = self.source.func;
        let data = &func[inst];
        if self.level.is_cut(data.op) {
            return self.cut_at(inst);
        }
        let is_first = !self.region.has_effects && self.region.block == self.region.unconditional;
        let can_move = data.op.is_pure() || is_first && matches!(data.op, Op::Load(_));
        let (outer, uniformity) = (&self.outer, &self.source.uniformity);
        let is_outer = |value: Value| outer[value].is_some() || func.is_immediate(value);
        if can_move && uniformity.is_uniform(data.results[0]) && data.args.iter().all(|&arg| is_outer(arg)) {
            self.copy_outside(inst);
        } else if !self.indices.learn(data, is_outer) {
            let args: Values = data.args.iter().map(|&arg| self.inner(arg)).collect();
            let types = result_types(func, inst);
            let copies = self.inside().inst(data.op, &args, &types);
            data.results.iter().zip(copies).for_each(|(&result, copy)| self.define(result, copy));
            self.region.has_effects |= data.op.has_effects();
        }
    }

    fn copy_outside(&mut self, inst: Inst) {
        let (func, data) = (self.source.func, &self.source.func[inst]);
        let args: Values = data.args.iter().map(|&arg| self.outer(arg)).collect();
        let copies = self.outside().inst(data.op, &args, &result_types(func, inst));
        data.results.iter().zip(copies).for_each(|(&result, copy)| self.outer[result] = copy.into());
    }
}

/// The value that changes nothing in a reduction.
pub fn reduction_identity(op: BinaryOp, ty: Type) -> u64 {
    match op {
        BinaryOp::And | BinaryOp::UMin => ty.mask(),
        BinaryOp::SMin => ty.sign_bit() - 1,
        BinaryOp::SMax => ty.sign_bit(),
        _ => 0,
    }
}

fn copy_immediate(from: &Function, to: &mut Function, value: Value) -> Value {
    match from.def(value) {
        Def::Const(bits) => to.constant(from.ty(value), bits),
        Def::Undef => to.undef(from.ty(value)),
        _ => unreachable!("the skeleton reads only what it has been given"),
    }
}

fn result_types(func: &Function, inst: Inst) -> smallvec::SmallVec<[Type; 8]> {
    func[inst].results.iter().map(|&result| func.ty(result)).collect()
}
