//! Who reads each value, and where each value is defined.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};

use super::cfg::Lists;
use crate::{Block, Function, Inst, Value, sized_map};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum User {
    Inst(Inst),
    /// The terminator of the block branches on the value or returns it.
    Terminator(Block),
    /// An edge out of the block passes the value to this parameter.
    Edge(Block, Value),
}

pub struct Uses {
    users: Lists<User>,
    value_block: SecondaryMap<Value, PackedOption<Block>>,
    inst_block: SecondaryMap<Inst, PackedOption<Block>>,
}

impl Uses {
    pub fn compute(func: &Function) -> Self {
        let mut value_block = sized_map(func.values.len());
        let mut inst_block = sized_map(func.insts.len());
        let mut pairs = Vec::with_capacity(2 * func.insts.len());
        for &block in &func.layout {
            let data = &func[block];
            data.params.iter().for_each(|&param| value_block[param] = block.into());
            for &inst in &data.insts {
                inst_block[inst] = block.into();
                func[inst].results.iter().for_each(|&result| value_block[result] = block.into());
                func[inst].args.iter().for_each(|&arg| pairs.push((arg, User::Inst(inst))));
            }
            pairs.extend(data.terminator.operands().iter().map(|&arg| (arg, User::Terminator(block))));
            for edge in data.terminator.edges() {
                let passed = edge.args.iter().zip(&func[edge.target].params);
                pairs.extend(passed.map(|(&arg, &param)| (arg, User::Edge(block, param))));
            }
        }
        let users = Lists::group(func.values.len(), pairs.iter().map(|&(value, user)| (value.index(), user)));
        Self { users, value_block, inst_block }
    }

    /// In layout order, once for each operand.
    pub fn users(&self, value: Value) -> &[User] {
        self.users.get(value.index())
    }

    /// The block that defines `value`; constants have none.
    pub fn block_of(&self, value: Value) -> Option<Block> {
        self.value_block[value].expand()
    }

    /// The block in which a use takes place.
    pub fn block_of_user(&self, user: User) -> Block {
        match user {
            User::Inst(inst) => self.inst_block[inst].expect("users are live"),
            User::Terminator(block) | User::Edge(block, _) => block,
        }
    }
}
