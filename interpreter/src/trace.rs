//! Shows the operands and results of the instructions that are watched.

use pisac_arguments::Element;
use pisac_frontend::{Reading, Watch, WatchedOperand};
use pisac_ir::{Format, Sign, Space, Type, Value};

use crate::memory::{self, Stack};
use crate::registers::{Mask, Registers, Scalar, lanes};
use crate::work_group::Machine;

/// A sub-group at a watch.
pub(crate) struct Watched<'s, 'a> {
    pub first_item: u32,
    pub registers: &'s Registers<'a>,
    pub private: &'s mut Stack<'a>,
    pub machine: &'s mut Machine<'a>,
}

impl Watched<'_, '_> {
    #[cold]
    pub fn show(&mut self, watch: &Watch, active: Mask) {
        for lane in lanes(active) {
            let item = self.machine.work_item(self.first_item + lane as u32);
            if !self.machine.observer.follows(item) {
                continue;
            }
            let mut text = watch.mnemonic.clone();
            for (results, lead) in [(false, " "), (true, " -> ")] {
                let operands = watch.operands.iter().filter(|operand| operand.is_result == results);
                let shown: Vec<_> = operands.map(|operand| self.operand(operand, lane)).collect();
                if !shown.is_empty() {
                    text += lead;
                    text += &shown.join(", ");
                }
            }
            self.machine.observer.trace(watch.loc, item, &text);
        }
    }

    fn operand(&mut self, operand: &WatchedOperand, lane: usize) -> String {
        let elements = operand.elements.iter().map(|&value| self.element(value, operand.reading, lane));
        match &elements.collect::<Vec<_>>()[..] {
            [only] => format!("{} = {only}", operand.text),
            elements => format!("{} = {{{}}}", operand.text, elements.join(", ")),
        }
    }

    fn element(&mut self, value: Value, reading: Reading, lane: usize) -> String {
        // The last words of a widened load are not loaded unless something uses them.
        if self.registers.code.homes[value].is_none() {
            return "unused".into();
        }
        let ty = self.registers.code.function.ty(value);
        let Scalar { bits, undefined, .. } = self.registers[value].get(lane);
        let digits = 2 * ty.bytes() as usize;
        match reading {
            _ if undefined == ty.mask() => "unwritten".into(),
            _ if undefined != 0 => {
                let digit = |index: usize| match undefined >> (4 * index) & 15 {
                    0 => format!("{:x}", bits >> (4 * index) & 15),
                    _ => "?".into(),
                };
                format!("0x{}", (0..digits).rev().map(digit).collect::<String>())
            }
            _ if ty == Type::Pred => (bits != 0).to_string(),
            Reading::Integer(Some(Sign::Signed)) => ty.signed(bits).to_string(),
            Reading::Integer(None) if ty.signed(bits) < 0 => format!("{bits} ({})", ty.signed(bits)),
            Reading::Integer(_) => bits.to_string(),
            Reading::Float(format) => float(format, bits),
            Reading::LikelyFloat(format) => format!("0x{bits:0digits$x} ({})", float(format, bits)),
            Reading::Address(space) => self.address(space, bits),
        }
    }

    /// The interpreter's addresses mean nothing to a user, so one is shown by the region that it is meant for.
    fn address(&mut self, space: Space, given: u64) -> String {
        let (actual, address) = memory::resolve(space, given);
        match self.machine.memory.near(self.private, actual, address) {
            Some(region) => {
                format!("byte {} of {}", address.wrapping_sub(region.address) as i64, region.owner)
            }
            None if given == space.null() => "null".into(),
            None => format!("{given:#x}"),
        }
    }
}

fn float(format: Format, bits: u64) -> String {
    let element = match format {
        Format::Bf16 => Element::BF16,
        Format::F16 => Element::F16,
        Format::F32 => Element::F32,
        Format::F64 => Element::F64,
    };
    element.show(bits)
}
