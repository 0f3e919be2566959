//! From the disassembler's text to [`Instruction`]s.

mod alu;
mod control;
mod lanes;
mod memory;
mod names;
mod rules;
mod syntax;

use self::syntax::{Decoded, Statement};
use crate::instruction::{Instruction, RegisterSet};
use crate::processor::Generation;

/// A statement, with what else the decoder needs to know about it.
struct Line<'a> {
    statement: Statement<'a>,
    /// The mnemonic's canonical spelling.
    name: String,
    encoding: &'a [u32],
    generation: Generation,
}

impl<'a> std::ops::Deref for Line<'a> {
    type Target = Statement<'a>;

    fn deref(&self) -> &Self::Target {
        &self.statement
    }
}

impl Line<'_> {
    /// The registers that some operands name.
    fn registers(&self, operands: impl IntoIterator<Item = usize>) -> Decoded<RegisterSet> {
        let mut set = RegisterSet::default();
        for index in operands {
            set.add(self.place(index)?, self.operand(index)?.words);
        }
        Ok(set)
    }
}

pub fn decode(text: &str, encoding: &[u32], generation: Generation) -> Decoded<Instruction> {
    if text.contains("/*") {
        return Err("the disassembler finds an operand invalid".to_owned());
    }
    let lines: Vec<_> = text
        .split(" :: ")
        .map(Statement::parse)
        .map(|statement| Line {
            name: names::canonical(statement.mnemonic, generation),
            statement,
            encoding,
            generation,
        })
        .collect();
    let mut special = [control::decode, lanes::decode, memory::decode].into_iter();
    let instruction = match special.find_map(|decode| decode(&lines[0]).transpose()) {
        Some(instruction) => instruction?,
        None => alu::decode(&lines)?,
    };
    lines.iter().try_for_each(|line| line.finish())?;
    rules::check(&lines, &instruction)?;
    Ok(instruction)
}
