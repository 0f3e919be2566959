//! Drops the instructions and block parameters that nothing needs.
//!
//! Selection lowers every IR instruction, and leaves behind those that their users absorbed.

use cranelift_entity::{EntityRef, SecondaryMap};
use pisac_ir::sized_map;

use super::mir::{Graph, Inst, Reg, Test, Word};
use crate::isa::Opcode;

#[derive(Clone, Copy)]
enum Site {
    Inst { block: u32, index: u32 },
    Argument(Reg),
}

const END: u32 = u32::MAX;

struct Marker<'a> {
    graph: &'a Graph,
    /// For each register, the start of a chain in `definitions`.
    first_definition: Vec<u32>,
    definitions: Vec<(Site, u32)>,
    /// Where the instructions of each block start in `needed`.
    starts: Vec<usize>,
    needed: Vec<bool>,
    read: SecondaryMap<Reg, bool>,
    pending: Vec<Reg>,
}

pub fn remove(graph: &mut Graph) {
    let Marker { starts, needed, read, .. } = Marker::run(graph);
    for index in 0..graph.blocks.len() {
        let mut edges = std::mem::take(&mut graph.blocks[index].edges);
        for edge in &mut edges {
            let mut params = graph.blocks[edge.target].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| read[param]));
        }
        graph.blocks[index].edges = edges;
    }
    for (block, start) in graph.blocks.iter_mut().zip(starts) {
        block.params.retain(|&param| read[param]);
        let mut needed = needed[start..].iter();
        block.insts.retain_mut(|inst| {
            drop_unread_carry(inst, &read);
            needed.next() == Some(&true)
        });
    }
}

fn drop_unread_carry(inst: &mut Inst, read: &SecondaryMap<Reg, bool>) {
    let plain = match inst.opcode() {
        Some(Opcode::v_add_co_u32) => Opcode::v_add_nc_u32,
        Some(Opcode::v_sub_co_u32) => Opcode::v_sub_nc_u32,
        _ => return,
    };
    if inst.words[1].reg().is_some_and(|carry| !read[carry]) {
        *inst = Inst::machine(plain, inst.words[0], inst.sources(), inst.loc);
    }
}

impl<'a> Marker<'a> {
    fn run(graph: &'a Graph) -> Self {
        let mut marker = Self {
            graph,
            first_definition: vec![END; graph.reg_count],
            definitions: Vec::with_capacity(graph.reg_count),
            starts: Vec::with_capacity(graph.blocks.len()),
            needed: Vec::with_capacity(graph.inst_count()),
            read: sized_map(graph.reg_count),
            pending: Vec::with_capacity(graph.reg_count),
        };
        for (at, block) in graph.blocks.iter().enumerate() {
            marker.starts.push(marker.needed.len());
            marker.needed.resize(marker.needed.len() + block.insts.len(), false);
            for (index, inst) in block.insts.iter().enumerate() {
                for reg in inst.defined() {
                    marker.define(reg, Site::Inst { block: at as u32, index: index as u32 });
                }
                if inst.has_effects() {
                    marker.need(at, index);
                }
            }
            for edge in &block.edges {
                for (&param, &arg) in graph.blocks[edge.target].params.iter().zip(&edge.args) {
                    marker.define(param, Site::Argument(arg));
                }
            }
            match block.test {
                Test::Scc => marker.need_scc(at, block.insts.len()),
                Test::Lanes { mask: Word::Virtual(_, reg), .. } => marker.read(reg),
                _ => {}
            }
        }
        while let Some(reg) = marker.pending.pop() {
            let mut next = marker.first_definition[reg.index()];
            while let Some(&(site, after)) = marker.definitions.get(next as usize) {
                match site {
                    Site::Inst { block, index } => marker.need(block as usize, index as usize),
                    Site::Argument(arg) => marker.read(arg),
                }
                next = after;
            }
        }
        marker
    }

    fn define(&mut self, reg: Reg, site: Site) {
        let next = std::mem::replace(&mut self.first_definition[reg.index()], self.definitions.len() as u32);
        self.definitions.push((site, next));
    }

    fn read(&mut self, reg: Reg) {
        if !std::mem::replace(&mut self.read[reg], true) {
            self.pending.push(reg);
        }
    }

    fn need(&mut self, block: usize, index: usize) {
        if std::mem::replace(&mut self.needed[self.starts[block] + index], true) {
            return;
        }
        let inst = &self.graph.blocks[block].insts[index];
        inst.sources().iter().filter_map(|word| word.reg()).for_each(|reg| self.read(reg));
        if inst.reads_scc() {
            self.need_scc(block, index);
        }
    }

    fn need_scc(&mut self, block: usize, before: usize) {
        let writer = self.graph.blocks[block].insts[..before].iter().rposition(Inst::writes_scc);
        self.need(block, writer.expect("SCC is written in the block that reads it"));
    }
}
