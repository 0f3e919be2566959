//! Prints modules and functions.

use std::fmt::{self, Display, Formatter, Write};

use crate::{
    Block, Datum, Def, Edge, Function, GlobalVariable, Kernel, Linkage, Module, SlotOrigin, Symbol,
    Terminator, Unrolling, Value, Variable,
};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (id, global) in &self.globals {
            writeln!(f, "{id} = {global}")?;
        }
        for (id, variable) in &self.shared {
            writeln!(f, "{id} = {variable}")?;
        }
        self.functions.iter().try_for_each(|(id, function)| write!(f, "\n{id} = {function}"))
    }
}

/// Bytes in quotes, with `\XX` for any that is not plain.
struct Quoted<'a>(&'a [u8]);

fn quoted(text: &str) -> Quoted<'_> {
    Quoted(text.as_bytes())
}

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02x}")?,
            }
        }
        f.write_char('"')
    }
}

fn attribute(f: &mut Formatter<'_>, name: &str, value: Option<impl Display>) -> fmt::Result {
    value.map_or(Ok(()), |value| write!(f, " {name} {value}"))
}

fn export(linkage: Linkage) -> &'static str {
    if linkage == Linkage::Export { " export" } else { "" }
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Display for Variable {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} size {} align {}", quoted(&self.name), self.size, self.align)?;
        attribute(f, "padding", (self.padding > 0).then_some(self.padding))
    }
}

impl Display for GlobalVariable {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", self.space, self.variable, export(self.linkage))?;
        attribute(f, "section", self.section.as_deref().map(quoted))?;
        attribute(f, "host", self.host_name.as_deref().map(quoted))?;
        attribute(f, "=", self.initializer.as_ref().map(|data| format!("({})", list(data))))
    }
}

impl Display for Datum {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bytes(bytes) => write!(f, "bytes {}", Quoted(bytes)),
            Self::Zeros(count) => write!(f, "zeros {count}"),
            Self::Address(Symbol::Function(func), offset) => write!(f, "{func} {offset}"),
            Self::Address(Symbol::Global(global), offset) => write!(f, "{global} {offset}"),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let kind = if self.kernel.is_some() { "kernel" } else { "function" };
        write!(f, "{kind} {}{}", quoted(&self.name), export(self.linkage))?;
        attribute(f, "returns", (!self.returns.is_empty()).then(|| list(&self.returns)))?;
        match &self.kernel {
            Some(kernel) => kernel_header(f, kernel)?,
            None => writeln!(f, " {{")?,
        }
        for (id, slot) in &self.slots {
            let origin = if slot.origin == SlotOrigin::VectorRegister { " vector" } else { "" };
            writeln!(f, "    {id} = {}{origin}", slot.variable)?;
        }
        self.layout.iter().try_for_each(|&block| write!(f, "{}", self.display_block(block)))?;
        writeln!(f, "}}")
    }
}

fn kernel_header(f: &mut Formatter<'_>, kernel: &Kernel) -> fmt::Result {
    attribute(f, "requires", kernel.required_size.map(list))?;
    attribute(f, "hint", kernel.vector_type_hint.as_deref().map(quoted))?;
    writeln!(f, " {{")?;
    for param in &kernel.params {
        write!(
            f,
            "    param {} size {} align {} at {}",
            quoted(&param.name),
            param.size,
            param.align,
            param.offset
        )?;
        attribute(f, "points", param.pointee)?;
        attribute(f, "aligned", param.pointee_align)?;
        writeln!(f)?;
    }
    Ok(())
}

impl Function {
    pub fn display_block(&self, block: Block) -> impl Display + '_ {
        fmt::from_fn(move |f| {
            let data = &self[block];
            write!(f, "{block}{}", parenthesized(self.definitions(&data.params)))?;
            attribute(f, "label", data.label.as_deref().map(quoted))?;
            match data.unrolling {
                Unrolling::None => {}
                Unrolling::Times(factor) => write!(f, " unrolled {factor}")?,
                Unrolling::Remainder => write!(f, " remainder")?,
            }
            writeln!(f, "{}:", if data.is_rare { " rare" } else { "" })?;
            for &inst in &data.insts {
                let inst = &self[inst];
                let assigns = if inst.results.is_empty() { "" } else { " = " };
                let line = format!(
                    "{}{assigns}{} {}",
                    self.definitions(&inst.results),
                    inst.op,
                    self.operands(&inst.args)
                );
                writeln!(f, "    {}", line.trim_end())?;
            }
            let edge = |edge: &Edge| format!("{}{}", edge.target, parenthesized(self.operands(&edge.args)));
            match &data.terminator {
                Terminator::Jump(only) => writeln!(f, "    jump {}", edge(only)),
                Terminator::Branch(condition, [taken, other]) => {
                    writeln!(
                        f,
                        "    branch {}, {}, {}",
                        self.operands(&[*condition]),
                        edge(taken),
                        edge(other)
                    )
                }
                Terminator::Return(values) if values.is_empty() => writeln!(f, "    return"),
                Terminator::Return(values) => writeln!(f, "    return {}", self.operands(values)),
            }
        })
    }

    fn definitions(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| format!("{value}:{}", self.ty(value))))
    }

    fn operands(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| {
            let ty = self.ty(value);
            match self.def(value) {
                Def::Const(bits) if bits < 4096 => format!("{bits}:{ty}"),
                Def::Const(bits) if (-4096..0).contains(&ty.signed(bits)) => {
                    format!("{}:{ty}", ty.signed(bits))
                }
                Def::Const(bits) => format!("{bits:#x}:{ty}"),
                Def::Undef => format!("undef:{ty}"),
                Def::Result(_) | Def::Param(_) => value.to_string(),
            }
        }))
    }
}

fn parenthesized(text: String) -> String {
    if text.is_empty() { text } else { format!("({text})") }
}
