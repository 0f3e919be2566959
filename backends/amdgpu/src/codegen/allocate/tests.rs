use pisac_backend::machine::Location;
use pisac_ir::Loc;

use super::*;
use crate::codegen::mir::{BlockData, Inst, Op, Word};
use crate::isa::Opcode::*;

/// Loads a quad, and stores it with two of its words exchanged.
fn swizzle() -> Graph {
    let mut graph = Graph::new("swizzle", Loc::NONE);
    let [address, x, y, z, w] = [(); 5].map(|()| File::Vector.new_word(&mut graph));
    let mut load = Inst::new(Op::Machine(ds_load_b128), Loc::NONE);
    load.push_result(&[x, y, z, w]);
    load.push_source(&[address]);
    let mut store = Inst::simple(Op::Machine(ds_store_b128), &[], &[address], Loc::NONE);
    store.push_source(&[z, y, x, w]);
    let mut block = BlockData::new(Inst::new(Op::Machine(s_endpgm), Loc::NONE));
    block.insts = vec![Inst::machine(v_mov_b32, address, &[Word::ZERO], Loc::NONE), load, store];
    graph.blocks.push(block);
    graph
}

fn placed(places: u32) -> Graph {
    let mut graph = swizzle();
    place(&mut graph, Pools::new(Cpu::Gfx1250, 64).vgprs, places);
    graph
}

#[test]
fn placement_succeeds_with_any_number_of_registers() {
    for places in 0..12 {
        let graph = placed(places);
        check_allocation(&swizzle(), &graph, File::Vector.class()).unwrap();
        let slots = graph.slots[File::Vector.class() as usize];
        assert!(places >= 5 || slots > 0, "{graph}");
        assert!(places < 11 || slots == 0, "{graph}");
    }
}

#[test]
fn the_checker_reads_a_tuple_as_the_hardware_does() {
    // Every word is named by the register that holds it, but they do not lie in a row.
    let mut graph = swizzle();
    for word in graph.blocks.values_mut().flat_map(|block| &mut block.insts).flat_map(|inst| &mut inst.words)
    {
        if let Some(reg) = word.reg() {
            *word = File::Vector.word(Location::Register(reg.as_u32() as u8));
        }
    }
    let fault = check_allocation(&swizzle(), &graph, File::Vector.class()).unwrap_err();
    assert!(fault.contains("ds_store_b128") && fault.contains("has another value"), "{fault}");
}
