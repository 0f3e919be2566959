//! Edits that tend to keep a program valid. Nearly every change of bytes is refused by the parser,
//! and so never reaches the optimiser or a back end.

use std::ops::Range;
use std::sync::LazyLock;

use fastrand::Rng;
use pisac_frontend::{Form, Kind, Operand, Role, Shape};

static FORMS: LazyLock<Vec<Form>> = LazyLock::new(pisac_frontend::forms);
/// Choosing the instruction first keeps those with many qualifiers from crowding out the rest.
static INSTRUCTIONS: LazyLock<Vec<&[Form]>> =
    LazyLock::new(|| FORMS.chunk_by(|a, b| a.name == b.name).collect());

const SPECIAL_WORDS: [&str; 6] =
    ["%localid.x", "%localid.y", "%laneid", "%groupid.x", "%localsize.x", "%activemask"];
const FLOATS: [&str; 6] = ["0.0", "-0.0", "1.0", "-2.5", "0.125", "1e-7"];

pub fn apply(text: &str, mut random: Rng) -> Option<String> {
    let lines: Vec<String> = text.lines().map(String::from).collect();
    let at = random.choice((0..lines.len()).filter(|&at| is_statement(&lines[at])).collect::<Vec<_>>())?;
    let start = lines[..at].iter().rposition(|line| line.starts_with('.')).unwrap_or(0);
    let end = at + lines[at..].iter().position(|line| line.starts_with('}'))?;
    let mut editor = Editor { lines, body: start..end, at, random };
    match editor.random.u32(..10) {
        0..3 => editor.insert_instruction()?,
        3..6 => editor.replace_operand()?,
        6 => editor.insert_branch()?,
        7 => drop(editor.lines.remove(at)),
        8 => editor.copy_statements()?,
        _ => editor.require_size()?,
    }
    Some(editor.lines.join("\n"))
}

fn is_statement(line: &str) -> bool {
    line.starts_with(' ') && line.ends_with(';') && line.trim_start().starts_with(char::is_alphabetic)
}

struct Editor {
    lines: Vec<String>,
    /// The lines of the function, and the statement in it to edit.
    body: Range<usize>,
    at: usize,
    random: Rng,
}

impl Editor {
    /// The name and the declared type of each register.
    fn registers(&self) -> Vec<(String, String)> {
        let mut registers = Vec::new();
        for line in &self.lines[self.body.clone()] {
            let mut words = line.split([' ', ',', ';']).filter(|word| !word.is_empty());
            let shape = match words.next() {
                Some(".reg") => words.next().unwrap_or_default(),
                Some(".pred") => ".pred",
                _ => continue,
            };
            let first_of_range = |name: &str| name.split('~').next().unwrap_or_default().replace('<', "");
            registers.extend(words.map(|name| (first_of_range(name), shape.to_owned())));
        }
        registers
    }

    fn register(&mut self, shape: &str) -> String {
        let fitting: Vec<_> = self.registers().into_iter().filter(|(_, own)| own == shape).collect();
        self.random.choice(fitting).map(|(name, _)| name).unwrap_or_else(|| {
            let name = format!("%f{}", self.random.u16(..));
            let directive = if shape == ".pred" { "" } else { ".reg " };
            self.insert(format!("  {directive}{shape} {name};"));
            name
        })
    }

    fn insert(&mut self, line: String) {
        self.lines.insert(self.at, line);
        self.at += 1;
        self.body.end += 1;
    }

    fn statement(&mut self) -> Option<usize> {
        self.random.choice(self.body.clone().filter(|&at| is_statement(&self.lines[at])).collect::<Vec<_>>())
    }

    fn integer(&mut self, bits: u32) -> String {
        let power = 1u64 << self.random.u32(..bits.min(64));
        let number = self.random.choice([0, 1, 3, 32, power, power - 1, power + 1, power.wrapping_neg()]);
        (number.unwrap_or_default() & u64::MAX >> (64 - bits.min(64))).to_string()
    }

    fn operand(&mut self, Operand { role, kind }: Operand) -> Option<String> {
        let is_immediate = role == Role::ReadOrImmediate && self.random.u32(..3) == 0;
        Some(match kind {
            Kind::Value(ty) if is_immediate && ty.format().is_some() => self.random.choice(FLOATS)?.into(),
            Kind::Value(ty) if is_immediate => self.integer(ty.bits()),
            Kind::Value(ty) | Kind::Bits(ty) => self.register(&ty.shape().to_string()),
            Kind::Vector(count, element) => self.register(&Shape::Vector(count, element).to_string()),
            Kind::Elements(_) => self.register(".v8.32b"),
            Kind::Predicate | Kind::Condition => self.register(".pred"),
            Kind::Address(space) => format!("[{} + {}]", self.pointer(space), self.integer(24)),
            Kind::Pointer(space) => self.pointer(space),
            Kind::AnyRegister => self.register(".32b"),
            _ => return None,
        })
    }

    fn pointer(&mut self, space: pisac_ir::Space) -> String {
        self.register(&Shape::Scalar(space.address_type()).to_string())
    }

    fn insert_instruction(&mut self) -> Option<()> {
        let forms = *self.random.choice(&*INSTRUCTIONS)?;
        let form = self.random.choice(forms)?;
        let operands: Option<Vec<_>> = form.operands.iter().map(|&operand| self.operand(operand)).collect();
        self.insert(format!("  {} {};", form.mnemonic, operands?.join(", ")));
        Some(())
    }

    fn replace_operand(&mut self) -> Option<()> {
        let line = self.lines[self.at].clone();
        let words: Vec<_> = line.split([' ', ',', ';', '[', ']']).filter(|word| !word.is_empty()).collect();
        let old = *self.random.choice(&words[1..])?;
        let shape = self.registers().into_iter().find(|(name, _)| name == old).map(|(_, shape)| shape);
        let new = match (shape, self.random.u32(..4)) {
            (Some(shape), 1..) => self.register(&shape),
            (_, 0) => self.random.choice(SPECIAL_WORDS)?.into(),
            _ => self.integer(32),
        };
        let start = line.rfind(old)?;
        self.lines[self.at].replace_range(start..start + old.len(), &new);
        Some(())
    }

    fn insert_branch(&mut self) -> Option<()> {
        let (label, condition) = (format!("to{}", self.random.u16(..)), self.register(".pred"));
        let is_conditional = self.random.u32(..5) != 0;
        self.insert(match is_conditional {
            true => format!("  goto.cond {condition}, {label};"),
            false => format!("  goto {label};"),
        });
        let target = self.statement()?;
        self.lines.insert(target, format!("{label}:"));
        Some(())
    }

    fn copy_statements(&mut self) -> Option<()> {
        let (from, count) = (self.statement()?, self.random.usize(1..6));
        let copied = self.lines[from..].iter().take(count).take_while(|line| is_statement(line)).cloned();
        self.lines.splice(self.at..self.at, copied.collect::<Vec<_>>());
        Some(())
    }

    fn require_size(&mut self) -> Option<()> {
        let size = [self.random.u32(1..=64), self.random.u32(1..=8), self.random.u32(1..=2)];
        let line = &mut self.lines[self.body.start];
        let name = line.strip_prefix(".kernel").map(|rest| &rest[rest.find('@').unwrap_or(rest.len())..])?;
        *line = format!(".kernel .reqd_work_group_size({}, {}, {}) {name}", size[0], size[1], size[2]);
        Some(())
    }
}
