//! A wave has one program counter, so an indirect call becomes a loop over the distinct targets.
//!
//! Each pass picks the target of one lane that is left, and calls it with all the lanes that share it.

use pisac_ir::{
    BinaryOp, Block, Builder, Condition, Def, Edge, Function, Inst, Op, Reduction, Segments, ShuffleMode,
    Terminator, Type, Value, Values,
};

/// How one target is found, in a form that the back end knows to be uniform.
#[derive(Clone, Copy)]
pub enum Pick {
    FirstLane,
    Lowest,
}

pub fn group_by_target(func: &mut Function, pick: Pick) {
    for mut block in std::mem::take(&mut func.layout) {
        func.layout.push(block);
        if func[block].insts.iter().all(|&inst| func[inst].op != Op::CallIndirect) {
            continue;
        }
        let (terminator, loc) = (std::mem::take(&mut func[block].terminator), func[block].terminator_loc);
        for inst in std::mem::take(&mut func[block].insts) {
            match func[inst].op {
                Op::CallIndirect => block = call_in_loop(func, block, inst, pick),
                _ => func[block].insts.push(inst),
            }
        }
        Builder { func, block, loc }.terminate(terminator);
    }
}

/// Returns the block after the loop, whose parameters are the results of `call`.
fn call_in_loop(func: &mut Function, block: Block, call: Inst, pick: Pick) -> Block {
    let [header, body, latch, after] = [(); 4].map(|()| func.append_block());
    let (mut args, results) = (func[call].args.clone(), std::mem::take(&mut func[call].results));
    let types: Vec<Type> = results.iter().map(|&result| func.ty(result)).collect();
    let passed: Values = types.iter().map(|&ty| func.append_param(latch, ty)).collect();
    let nothing: Values = types.iter().map(|&ty| func.undef(ty)).collect();
    results.iter().for_each(|&result| func.values[result].def = Def::Param(after));
    func[after].params = results.into_vec();

    let mut builder = Builder { loc: func[call].loc, func, block };
    let halves = builder.split(args[0]);
    builder.terminate(Terminator::Jump(Edge::new(header, &[])));

    builder.block = header;
    let [low, high] = pick.one_of(&mut builder, halves);
    let target = builder.concat(low, high);
    let shares_it = builder.compare(Condition::Eq, std::mem::replace(&mut args[0], target), target);
    builder.terminate(Terminator::Branch(shares_it, [Edge::new(body, &[]), Edge::new(latch, &nothing)]));

    builder.block = body;
    let returned = builder.inst(Op::CallIndirect, &args, &types);
    builder.terminate(Terminator::Jump(Edge::new(latch, &returned)));

    builder.block = latch;
    builder.terminate(Terminator::Branch(shares_it, [Edge::new(after, &passed), Edge::new(header, &[])]));
    after
}

impl Pick {
    fn one_of(self, builder: &mut Builder, [low, high]: [Value; 2]) -> [Value; 2] {
        let all = builder.i32(u32::MAX);
        match self {
            Self::FirstLane => {
                let first = builder.value(Op::FirstLane, &[all], Type::I32);
                let broadcast = Op::Shuffle(ShuffleMode::Index, Segments::Whole);
                [low, high].map(|half| builder.value(broadcast, &[half, first, all], Type::I32))
            }
            Self::Lowest => {
                let least = Op::Reduce(Reduction::Int(BinaryOp::UMin));
                let chosen = builder.value(least, &[low, all], Type::I32);
                let is_chosen = builder.compare(Condition::Eq, low, chosen);
                let high = builder.select(is_chosen, high, all);
                [chosen, builder.value(least, &[high, all], Type::I32)]
            }
        }
    }
}
