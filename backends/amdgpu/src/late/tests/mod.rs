//! Each test is a piece of code, in which `+` marks the lines that a pass has to add.

mod hazards;
mod hints;
mod ordering;
mod waits;

use pisac_ir::{Func, Loc, Order, Scope};

use crate::code::{Code, Entry, LabelData};
use crate::cpu::Cpu;
use crate::isa::{Aperture, Inst, Label, Opcode, Operand, Ordering, Printer, issues};

fn operand(word: &str) -> Operand {
    let number = || word[1..].trim_end_matches(':').parse::<u8>().unwrap();
    match word {
        "off" => Operand::Off,
        "vcc" => Operand::VCC,
        "exec" => Operand::EXEC,
        "function" => Operand::Function(Func::from_u32(0)),
        "scratch" => Operand::Aperture(Aperture::ScratchLow),
        _ if word.starts_with('v') => Operand::Vgpr(number()),
        _ if word.starts_with('s') => Operand::Sgpr(number()),
        _ if word.starts_with('L') => Operand::Label(Label::from_u32(number().into())),
        _ => Operand::Const(word.parse().unwrap()),
    }
}

/// A label, or a mnemonic of the table, its operands and perhaps an order and a scope.
fn inst(line: &str) -> Inst {
    if line.ends_with(':') {
        return Inst::new(Opcode::label, &[operand(line)], Loc::NONE);
    }
    let mut words = line.split(' ');
    let name = words.next().unwrap();
    let op = *Opcode::ALL.iter().find(|op| format!("{op:?}") == name).expect(name);
    let operands: Vec<Operand> = words.by_ref().take(op.row().slots.len()).map(operand).collect();
    let mut inst = Inst::new(op, &operands, Loc::NONE);
    let (order, scope) = (words.next().and_then(Order::from_word), words.next().and_then(Scope::from_word));
    inst.mods.ordering = order.zip(scope).map(|(order, scope)| Ordering { order, scope });
    inst
}

/// Lines end at a newline or a semicolon.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', ';']).map(str::trim).filter(|line| !line.is_empty())
}

/// A kernel, unless the first line is `function`. Each instruction has its line number as its `Loc`.
fn parse(text: &str) -> Code {
    let mut code = Code { entry: Some(Entry::default()), ..Code::default() };
    for (line, number) in lines(text).zip(0..).filter(|(line, _)| !line.starts_with('+')) {
        match line {
            "function" => code.entry = None,
            _ => code.insts.push(Inst { loc: Loc(number), ..inst(line) }),
        }
    }
    for _ in code.insts.iter().filter_map(Inst::placed_label) {
        code.labels.push(LabelData::default());
    }
    code
}

/// Each loop leaves at its top, so a sweep carries a state out of one loop only, and the sweeps run out.
fn deep_nest(innermost: &str, after: &str) -> Code {
    const DEPTH: usize = 20;
    let open: String =
        (0..DEPTH).map(|level| format!("L{level}:; s_cbranch_scc0 L{};", DEPTH + level)).collect();
    let close: String =
        (0..DEPTH).rev().map(|level| format!("s_branch L{level}; L{}:;", DEPTH + level)).collect();
    parse(&format!("{open} {innermost}; {close} {after}"))
}

fn print(code: &Code, cpu: Cpu) -> Vec<String> {
    issues(&code.insts).map(|issue| Printer { issue, cpu, reference: "L" }.to_string()).collect()
}

/// Checks what `pass` adds. A line with `-` is one that it takes away.
#[track_caller]
fn check(cpu: Cpu, text: &str, pass: impl FnOnce(&mut Code)) {
    let mut code = parse(&text.replace("- ", ""));
    let original = code.insts.clone();
    pass(&mut code);
    let source: Vec<&str> = lines(text).collect();
    let actual = code.insts.iter().zip(print(&code, cpu)).map(|(inst, printed)| {
        if original.contains(inst) { source[inst.loc.0 as usize].to_owned() } else { format!("+ {printed}") }
    });
    let expected = source.iter().copied().filter(|line| *line != "function" && !line.starts_with('-'));
    assert_eq!(actual.collect::<Vec<_>>().join("\n"), expected.collect::<Vec<_>>().join("\n"), "{cpu}");
}
