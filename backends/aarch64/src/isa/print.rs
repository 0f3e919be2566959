//! Instructions as text, in the syntax that assemblers read.

use std::fmt::{self, Write};

use super::{Cond, Inst, Opcode, Reg, Size, View, Width};

impl Inst {
    /// The instruction with `target` in place of the immediate that holds an address.
    pub fn to(self, target: &str) -> impl fmt::Display {
        fmt::from_fn(move |f| self.print(f, Some(target)))
    }

    fn print(&self, out: &mut dyn Write, target: Option<&str>) -> fmt::Result {
        if let Some(alias) = self.alias() {
            return self.expand(&alias, out, target);
        }
        let row = self.op.row();
        self.expand(row.mnemonic, out, None)?;
        if !row.format.syntax.is_empty() {
            out.write_char(' ')?;
        }
        self.expand(row.format.syntax, out, target)
    }

    /// The syntax that people write, where it is not the row's.
    fn alias(&self) -> Option<String> {
        use Opcode::*;
        let regs = self.regs();
        let renamed = |mnemonic: &str| format!("{mnemonic} {}", self.op.row().format.syntax);
        let unused_bits = 64 - self.size.bits();
        let bits = (self.imm as u64) << unused_bits >> unused_bits;
        Some(match self.op {
            Movz if bits <= 0xffff => format!("mov $0, #{bits}"),
            Movz => format!("mov $0, #{bits:#x}"),
            // An assembler picks `movz` wherever that can make the value.
            Movn if !Movz.accepts(self.size, !self.imm) => {
                format!("mov $0, #{}", !self.imm << unused_bits >> unused_bits)
            }
            ZDup | ZDupImm | ZCpyImm | ZCpyImmZeroing => renamed("mov"),
            ZFdup => renamed("fmov"),
            ZSel if regs[0] == regs[3] => "mov $0.T, $1/m, $2.T".into(),
            Cnt if self.imm == 1 => "cntM $0".into(),
            AddUxtw if self.imm == 0 => "add $0, $1, $2, uxtw".into(),
            AddSxtw if self.imm == 0 => "add $0, $1, $2, sxtw".into(),
            Adds if regs[0] == Reg::ZR => "cmn $1, $2".into(),
            Extr if regs[1] == regs[2] => "ror $0, $1, I".into(),
            Csinc if regs[1] == regs[2] && regs[1] != Reg::ZR => {
                format!("cinc $0, $1, {}", Cond::ALL.get(self.imm as usize)?.inverse())
            }
            _ => return None,
        })
    }

    fn expand(&self, syntax: &str, out: &mut dyn Write, target: Option<&str>) -> fmt::Result {
        let immediates = self.op.row().format.immediates;
        let mut rest = syntax.bytes();
        while let Some(byte) = rest.next() {
            match (byte, target) {
                (b'$', _) => self.print_register(usize::from(rest.next().ok_or(fmt::Error)? - b'0'), out),
                (b'I', Some(target)) if immediates.len() == 1 => out.write_str(target),
                (b'J', Some(target)) => out.write_str(target),
                (b'I', _) => immediates[0].print(self.imm, self.size, out),
                (b'J', _) => immediates[1].print(self.imm2.into(), self.size, out),
                (b'T', _) => out.write_char(letter(self.size)),
                (b'U', _) => out.write_char(letter(self.source)),
                (b'N', _) => write!(out, "{}", 128 / self.size.bits()),
                (b'H', _) => out.write_char(letter(self.size.half())),
                (b'Q', _) => out.write_char(letter(self.size.half().half())),
                (b'M', _) => out.write_char(['b', 'h', 'w', 'd'][self.source as usize]),
                (b'B', _) => out.write_str(["b", "h", "", ""][self.source as usize]),
                (b'L', _) => out.write_str(["", ", lsl #1", ", lsl #2", ", lsl #3"][self.source as usize]),
                (b'K', _) => write!(out, "{}", self.source as u8),
                _ => out.write_char(byte.into()),
            }?;
        }
        Ok(())
    }

    fn print_register(&self, index: usize, out: &mut dyn Write) -> fmt::Result {
        let reg = self.regs()[index];
        let size = |width| match width {
            Width::OfSize => self.size,
            Width::OfSource => self.source,
            Width::Fixed(size) => size,
        };
        let prefix = match self.fields()[index].view {
            View::Int(width) | View::IntOrSp(width) if size(width) == Size::D => 'x',
            View::Int(_) | View::IntOrSp(_) => 'w',
            View::Float(width) => letter(size(width)),
            View::Quad => 'q',
            View::V => 'v',
            View::Z => 'z',
            View::P => 'p',
        };
        match reg {
            Reg::ZR => write!(out, "{prefix}zr"),
            Reg::SP => out.write_str(if prefix == 'x' { "sp" } else { "wsp" }),
            _ => write!(out, "{}{prefix}{}", if reg.is_virtual() { "%" } else { "" }, reg.index()),
        }
    }
}

fn letter(size: Size) -> char {
    ['b', 'h', 's', 'd'][size as usize]
}

impl fmt::Display for Inst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.print(f, None)
    }
}

impl fmt::Debug for Inst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.print(f, None)
    }
}
