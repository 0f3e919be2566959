//! Decides which values are uniform, and which block parameters live in VGPRs.
//!
//! A uniform parameter still belongs in a VGPR when it is fed by an operation that only the vector
//! unit has, such as a float sum in a loop.

use cranelift_entity::EntitySet;
use pisac_backend::Options;
use pisac_ir::analysis::{Flow, Uniformity, User, Variation};
use pisac_ir::{Arith, BinaryOp, Format, Function, InstData, Op, Segments, ShuffleMode, Space, Type, Value};
use rustc_hash::FxHashSet;

use super::Selector;
use crate::cpu::{Cpu, WaveSize};
use crate::isa::Opcode;

/// Uniformity within a wave. What is the same for a sub-group may differ between the two of a wave64.
pub fn uniformity(
    func: &Function,
    flow: &Flow,
    broadcasts: &Broadcasts,
    cpu: Cpu,
    options: &Options,
) -> Uniformity {
    Uniformity::with_rule(func, &flow.cfg, &flow.loops, |inst| match inst.op {
        _ if options.stress.all_divergent => Variation::Always,
        Op::Shuffle(..) if broadcasts.includes(inst) => Variation::Never,
        Op::ActiveMask | Op::FirstLane | Op::Reduce(_) if cpu.wave() == WaveSize::Wave64 => Variation::Always,
        _ => Variation::in_subgroup(func, inst),
    })
}

/// The results of the shuffles that give one value to the whole wave.
pub struct Broadcasts(EntitySet<Value>);

impl Broadcasts {
    pub fn find(func: &Function, cpu: Cpu) -> Self {
        match cpu.wave() {
            WaveSize::Wave32 => Self::from_first_lane(func),
            WaveSize::Wave64 => Self::of_call_targets(func),
        }
    }

    /// The first lane must have been found in the same block. In another one other lanes may have been
    /// active, and a shuffle from a lane that is not gives each member its own value.
    fn from_first_lane(func: &Function) -> Self {
        let mut results = EntitySet::new();
        let mut first_lanes = FxHashSet::default();
        for &block in &func.layout {
            for inst in func[block].insts.iter().map(|&inst| &func[inst]) {
                match (inst.op, &inst.args[..]) {
                    (Op::FirstLane, &[members]) => _ = first_lanes.insert((block, inst.results[0], members)),
                    (Op::Shuffle(ShuffleMode::Index, Segments::Whole), &[_, lane, members])
                        if first_lanes.contains(&(block, lane, members)) =>
                    {
                        results.insert(inst.results[0]);
                    }
                    _ => {}
                }
            }
        }
        Self(results)
    }

    /// The order in which the targets of an indirect call are called is free, so the first lane of
    /// the wave may pick for both sub-groups.
    fn of_call_targets(func: &Function) -> Self {
        let mut halves = EntitySet::new();
        for inst in func.live_insts().filter(|&inst| func[inst].op == Op::CallIndirect) {
            let Some((Arith::Concat, words)) = func.as_arith(func[inst].args[0]) else {
                unreachable!("indirect calls have been grouped by their targets")
            };
            halves.extend(words.iter().copied());
        }
        Self(halves)
    }

    pub fn includes(&self, shuffle: &InstData) -> bool {
        self.0.contains(shuffle.results[0])
    }
}

impl Selector<'_> {
    pub(super) fn find_vector_values(&mut self) {
        let func = self.func;
        let mut pending = Vec::new();
        for &block in &func.layout {
            pending.extend(func[block].params.iter().filter(|&&param| !self.uniformity.is_uniform(param)));
            for (index, inst) in func[block].insts.iter().map(|&inst| &func[inst]).enumerate() {
                (self.block, self.index) = (block, index);
                let is_uniform =
                    inst.results.first().is_some_and(|&result| self.uniformity.is_uniform(result));
                if is_uniform && !self.has_scalar_form(inst) {
                    pending.extend(&inst.results);
                }
            }
        }
        self.block = func.entry();
        while let Some(value) = pending.pop() {
            if func.ty(value) == Type::Pred
                || !self.in_vgprs.insert(value)
                || !self.uniformity.is_uniform(value)
            {
                continue;
            }
            for &user in self.uses.users(value) {
                match user {
                    User::Edge(_, param) => pending.push(param),
                    User::Inst(inst) if !gives_scalar(func[inst].op) => pending.extend(&func[inst].results),
                    User::Inst(_) | User::Terminator(_) => {}
                }
            }
        }
    }

    /// A guess, which costs a move when it is wrong.
    fn has_scalar_form(&self, inst: &InstData) -> bool {
        let has_floats = Opcode::s_add_f32.exists_on(self.cpu);
        match inst.op {
            Op::Arith(Arith::Float(op, mode)) => self.scalar_float_opcode(op, mode).is_some(),
            Op::Arith(Arith::IntToFloat(format, ..)) => has_floats && format == Format::F32,
            Op::Arith(Arith::FloatConvert { from, to, .. }) => {
                has_floats && from != Format::F64 && to != Format::F64
            }
            Op::Arith(Arith::Primitive(op, format)) => self.scalar_primitive_opcode(op, format).is_some(),
            Op::Arith(Arith::Dot4(..)) | Op::Packed(_) => false,
            Op::Arith(Arith::Binary(BinaryOp::SAddSat | BinaryOp::SSubSat)) => false,
            Op::Load(Space::Shared) => false,
            Op::Load(space) => self.scalar_load_opcode(space, inst.results[0]).is_some(),
            _ => true,
        }
    }
}

/// Whether a uniform result is put in an SGPR even when the operands are in VGPRs.
fn gives_scalar(op: Op) -> bool {
    matches!(op, Op::Arith(Arith::FloatToInt(..)) | Op::FirstLane | Op::Shuffle(..) | Op::Reduce(_))
}
