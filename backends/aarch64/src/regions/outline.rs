//! Divides a function into a skeleton and the regions that it runs.
//!
//! The skeleton holds the cuts, the control flow around them and all uniform arithmetic. A region is
//! a function of its own. It imports what it needs from the skeleton, computes indices again, and
//! exchanges all other values with its fellows through the frame.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use pisac_ir::analysis::{Affine, KnownBits};
use pisac_ir::{
    BinaryOp, Block, Builder, Condition, Def, Edge, Function, Inst, Intrinsic, Loc, Op, Reduction, ShiftOp,
    Special, Terminator, Type, Value, Values,
};
use rustc_hash::FxHashMap;

use super::cuts::idle_blocks;
use super::frame::{Array, Frame, Owners};
use super::homes::Homes;
use super::indices::Indices;
use super::level::Level;
use super::shuffles::has_bit;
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

    fn cut_at(&mut self, inst: Inst) {
        let data = &self.source.func[inst];
        let (intrinsic, members) = match data.op {
            Op::Reduce(Reduction::Int(op)) => (Intrinsic::Accumulate(op), data.args[1]),
            Op::FirstLane => (Intrinsic::First, data.args[0]),
            _ => {
                let cells = self.export(&data.args);
                self.close_region(&cells, None);
                return self.copy_outside(inst);
            }
        };
        let is_everyone = self.source.func.as_const(members) == Some(u32::MAX.into());
        let (value, members) = (self.inner(data.args[0]), self.inner(members));
        let builder = &mut self.inside();
        let lane = builder.value(Op::Special(Special::LaneId), &[], Type::I32);
        let is_member =
            if is_everyone { builder.constant(Type::Pred, 1) } else { has_bit(builder, members, lane) };
        let contribution = match intrinsic {
            Intrinsic::Accumulate(op) => {
                let identity = builder.constant(Type::I32, reduction_identity(op, Type::I32));
                builder.select(is_member, value, identity)
            }
            _ => is_member,
        };
        let cells = self.export(&[]);
        self.outer[data.results[0]] = self.close_region(&cells, Some((intrinsic, contribution))).into();
    }

    /// Ends the region at a terminator of the skeleton. The work-items that take the edge `leaving`
    /// have nothing left to do.
    fn close_block(&mut self, block: Block, leaving: Option<usize>) {
        let source = self.source;
        let (func, terminator) = (source.func, &source.func[block].terminator);
        let passed = |edge: &Edge| edge.args.clone().into_iter().zip(func[edge.target].params.clone());
        let (shared, own): (Vec<_>, Vec<_>) = terminator
            .edges()
            .iter()
            .flat_map(passed)
            .partition(|&(_, param)| source.uniformity.is_uniform(param));
        let varying =
            terminator.operands().first().copied().filter(|_| source.uniformity.is_divergent_branch(block));
        let mut needed: Vec<Value> = shared.iter().map(|&(arg, _)| arg).collect();
        needed.extend(terminator.operands().iter().filter(|_| varying.is_none()));

        // Everything is read before anything is stored. A lane may store for an edge that it does not
        // take, since it would store again before it got there.
        let mut copies = Vec::new();
        for (arg, param) in own {
            let (home, is_here) = (self.home(param), source.region_of_value(arg) == Some(self.region.number));
            let is_kept =
                !is_here && !self.is_outer(arg) && !self.indices.contains(arg) && self.home(arg) == home;
            if !is_kept && func.def(arg) != Def::Undef && copies.iter().all(|&(other, _)| other != home) {
                copies.push((home, self.inner(arg)));
            }
        }
        let inner_condition = varying.map(|condition| self.inner(condition));
        let cells = self.export(&needed);
        for (home, value) in copies {
            self.store(home, value);
        }
        let condition = match (varying.zip(inner_condition), leaving) {
            (Some((condition, inner)), Some(leaving)) => {
                Some(self.close_with_survivors(cells, condition, inner, leaving == 1))
            }
            (Some((_, inner)), None) => Some(self.close_with_ballot(&cells, inner)),
            (None, _) => self.close_region(&cells, None),
        };

        let mut copy = terminator.clone();
        for edge in copy.edges_mut() {
            let args = passed(edge).filter(|&(_, param)| source.uniformity.is_uniform(param));
            edge.args = args.map(|(arg, _)| self.outer(arg)).collect();
            edge.target = self.blocks[edge.target].expect("made in advance");
        }
        if let Terminator::Branch(value, _) = &mut copy {
            *value = condition.unwrap_or_else(|| self.outer(*value));
        }
        self.outside().terminate(copy);
    }

    /// Returns the skeleton's form of a varying condition.
    fn close_with_ballot(&mut self, cells: &[(Value, Array)], condition: Value) -> Value {
        let builder = &mut self.inside();
        let (lane, one, zero) =
            (builder.value(Op::Special(Special::LaneId), &[], Type::I32), builder.i32(1), builder.i32(0));
        let bit = builder.shift(ShiftOp::Left, one, lane);
        let vote = builder.select(condition, bit, zero);
        let votes = self.close_region(cells, Some((Intrinsic::Accumulate(BinaryOp::Or), vote)));
        self.outside().value(Intrinsic::InMask, votes.as_slice(), Type::Pred)
    }

    /// Returns a uniform condition that is `stays` if any work-item's `condition` is.
    fn close_with_survivors(
        &mut self,
        cells: Vec<(Value, Array)>,
        condition: Value,
        inner: Value,
        stays: bool,
    ) -> Value {
        if !self.indices.contains(condition) {
            let home = self.home(condition);
            self.store(home, inner);
        }
        let flag = self.frame.array(Owners::Shared, Type::I32);
        let zero = self.outside().i32(0);
        flag.store(&mut self.outside(), zero);
        self.guard(inner, stays);
        let one = self.inside().i32(1);
        self.store(flag, one);
        self.survival.push((condition, stays));
        self.close_region(&cells, None);
        let any = flag.load(&mut self.outside());
        self.outside().compare_imm(if stays { Condition::Ne } else { Condition::Eq }, any, 0)
    }

    /// Sends to the end of the region the work-items whose `condition` is not `stays`.
    fn guard(&mut self, condition: Value, stays: bool) {
        let region = &mut self.region;
        let exit = *region.exit.get_or_insert_with(|| region.func.create_block());
        let rest = region.func.append_block();
        let targets = if stays { [rest, exit] } else { [exit, rest] };
        self.inside().terminate(Terminator::Branch(condition, targets.map(|to| Edge::new(to, &[]))));
        self.region.block = rest;
        self.region.unconditional = rest;
    }

    fn store(&mut self, array: Array, value: Value) {
        array.store(&mut self.inside(), value);
        self.region.has_effects = true;
    }

    /// Stores what later regions read, and the uniform values that the skeleton has `needed`. Returns
    /// where the uniform ones are.
    fn export(&mut self, needed: &[Value]) -> Vec<(Value, Array)> {
        let (source, number) = (self.source, self.region.number);
        let is_read_later =
            |value: Value| source.uses.users(value).iter().any(|&user| source.region_of_user(user) > number);
        let mut exports: Vec<Value> =
            self.region.computed.iter().copied().filter(|&value| is_read_later(value)).collect();
        for &value in needed {
            if !self.is_outer(value) && !exports.contains(&value) {
                exports.push(value);
            }
        }
        let copies: Vec<Value> = exports.iter().map(|&value| self.inner(value)).collect();
        let mut cells = Vec::new();
        for (value, copy) in exports.into_iter().zip(copies) {
            if source.uniformity.is_uniform(value) {
                let cell = self.frame.array(Owners::Shared, source.func.ty(value));
                self.store(cell, copy);
                cells.push((value, cell));
            } else {
                let home = self.home(value);
                self.store(home, copy);
            }
        }
        cells
    }

    /// Has the skeleton run the region, and starts the next. Returns the result that `combined` makes.
    fn close_region(
        &mut self,
        cells: &[(Value, Array)],
        combined: Option<(Intrinsic, Value)>,
    ) -> Option<Value> {
        if let Some((intrinsic, value)) = combined {
            self.inside().inst(intrinsic.into(), &[value], &[]);
        }
        if let Some(exit) = self.region.exit {
            self.inside().terminate(Terminator::Jump(Edge::new(exit, &[])));
            self.region.func.layout.push(exit);
        }
        let next = Region::new(self.region.number + 1, self.loc);
        let region = std::mem::replace(&mut self.region, next);
        let mut result = None;
        if region.has_effects || combined.is_some() {
            let (op, types) = (Intrinsic::Region(self.regions.len() as u32), combined.map(|_| Type::I32));
            // The loops around a region belong to no line of it.
            let loc = self.source.func.loc;
            result =
                Builder { loc, ..self.outside() }.inst(op.into(), &region.imports, types.as_slice()).pop();
            self.regions.push(region.func);
        }
        for &(value, cell) in cells {
            self.outer[value] = cell.load(&mut self.outside()).into();
        }
        for (condition, stays) in self.survival.clone() {
            let condition = self.inner(condition);
            self.guard(condition, stays);
        }
        result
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
