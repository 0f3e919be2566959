//! A wave has one program counter, so an indirect call becomes a loop over the distinct targets.
//!
//! Each pass calls the target of the first lane left, with all the lanes that share it.

use pisac_ir::{
    Block, Builder, Condition, Def, Edge, Function, Inst, Op, Segments, ShuffleMode, Terminator, Type, Values,
};

pub fn group_by_target(func: &mut Function) {
    for mut block in std::mem::take(&mut func.layout) {
        func.layout.push(block);
        if func[block].insts.iter().all(|&inst| func[inst].op != Op::CallIndirect) {
            continue;
        }
        let (terminator, loc) = (std::mem::take(&mut func[block].terminator), func[block].terminator_loc);
        for inst in std::mem::take(&mut func[block].insts) {
            match func[inst].op {
                Op::CallIndirect => block = call_in_loop(func, block, inst),
                _ => func[block].insts.push(inst),
            }
        }
        Builder { func, block, loc }.terminate(terminator);
    }
}

/// Returns the block after the loop, whose parameters are the results of `call`.
fn call_in_loop(func: &mut Function, block: Block, call: Inst) -> Block {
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
    let all = builder.i32(u32::MAX);
    let first = builder.value(Op::FirstLane, &[all], Type::I32);
    let broadcast = Op::Shuffle(ShuffleMode::Index, Segments::Whole);
    let [low, high] = halves.map(|half| builder.value(broadcast, &[half, first, all], Type::I32));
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
