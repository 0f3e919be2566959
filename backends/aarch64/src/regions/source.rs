//! The function that is being divided, and the region in which each of its parts lies.

use cranelift_entity::{EntitySet, SecondaryMap};
use pisac_ir::analysis::{Flow, Uniformity, User, Uses};
use pisac_ir::{Block, Def, Function, Inst, Value};

use super::cuts;
use super::level::Level;

pub struct Source<'a> {
    pub func: &'a Function,
    pub flow: Flow,
    pub uniformity: Uniformity,
    pub uses: Uses,
    /// The blocks that the skeleton leads to.
    pub opens: EntitySet<Block>,
    /// Regions are numbered in layout order, empty ones included. A cut counts with the one before.
    inst_regions: SecondaryMap<Inst, u32>,
    /// The region in which each block starts, and that in which it ends.
    block_regions: SecondaryMap<Block, [u32; 2]>,
}

impl<'a> Source<'a> {
    pub fn new(func: &'a mut Function, level: Level) -> Self {
        let opens = cuts::cut(func, |op| level.is_cut(op));
        let flow = Flow::compute(func);
        let uniformity = Uniformity::with_rule(func, &flow.cfg, &flow.loops, |inst| level.variation(inst));
        let mut inst_regions = SecondaryMap::new();
        let mut block_regions = SecondaryMap::new();
        let mut region = 0;
        for &block in &func.layout {
            region += u32::from(opens.contains(block));
            let first = region;
            for &inst in &func[block].insts {
                inst_regions[inst] = region;
                region += u32::from(level.is_cut(func[inst].op));
            }
            block_regions[block] = [first, region];
        }
        Self { uses: Uses::compute(func), func, flow, uniformity, opens, inst_regions, block_regions }
    }

    /// `None` for constants and for the parameters of the skeleton's blocks.
    pub fn region_of_value(&self, value: Value) -> Option<u32> {
        match self.func.def(value) {
            Def::Result(inst) => Some(self.inst_regions[inst]),
            Def::Param(block) if !self.opens.contains(block) => Some(self.block_regions[block][0]),
            _ => None,
        }
    }

    pub fn region_of_user(&self, user: User) -> u32 {
        match user {
            User::Inst(inst) => self.inst_regions[inst],
            User::Terminator(block) | User::Edge(block, _) => self.block_regions[block][1],
        }
    }

    /// Whether the terminator of `block` is the skeleton's.
    pub fn closes(&self, block: Block) -> bool {
        let cfg = &self.flow.cfg;
        cfg.order().get(cfg.position(block) + 1).is_none_or(|&next| self.opens.contains(next))
    }
}
