//! Makes the target of each indirect call the same for a whole sub-group.

use pisac_ir::{
    BinaryOp, Block, Builder, Condition, Def, Edge, Function, Inst, Op, Reduction, Terminator, Type, Values,
};

/// Puts each indirect call in a loop that takes the lowest target of those that are left.
pub fn serialize_indirect_calls(func: &mut Function) {
    if !func.live_insts().any(|inst| func[inst].op == Op::CallIndirect) {
        return;
    }
    for mut block in std::mem::take(&mut func.layout) {
        func.layout.push(block);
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

/// Returns the block that follows the loop, whose parameters are the results of `call`.
fn call_in_loop(func: &mut Function, before: Block, call: Inst) -> Block {
    let [header, calling, latch, after] = std::array::from_fn(|_| func.append_block());
    let (mut args, results) = (func[call].args.clone(), func[call].results.clone());
    let types: Vec<Type> = results.iter().map(|&result| func.ty(result)).collect();
    let mut builder = Builder { loc: func[call].loc, func, block: before };
    builder.terminate(Terminator::Jump(Edge::new(header, &[])));

    // All functions lie in one object, so the low halves of their addresses differ.
    builder.block = header;
    let (everyone, [low, high]) = (builder.i32(u32::MAX), builder.split(args[0]));
    let lowest = |builder: &mut Builder, half| {
        builder.value(Op::Reduce(Reduction::Int(BinaryOp::UMin)), &[half, everyone], Type::I32)
    };
    let chosen = lowest(&mut builder, low);
    let is_chosen = builder.compare(Condition::Eq, low, chosen);
    let nothing: Values = types.iter().map(|&ty| builder.func.undef(ty)).collect();
    builder.terminate(Terminator::Branch(is_chosen, [Edge::new(calling, &[]), Edge::new(latch, &nothing)]));

    builder.block = calling;
    let high = lowest(&mut builder, high);
    args[0] = builder.concat(chosen, high);
    let returned = builder.inst(Op::CallIndirect, &args, &types);
    builder.terminate(Terminator::Jump(Edge::new(latch, &returned)));

    builder.block = latch;
    let returned: Values = types.iter().map(|&ty| builder.func.append_param(latch, ty)).collect();
    builder.terminate(Terminator::Branch(is_chosen, [Edge::new(after, &returned), Edge::new(header, &[])]));
    for &result in &results {
        func.values[result].def = Def::Param(after);
    }
    func[after].params = results.to_vec();
    after
}
