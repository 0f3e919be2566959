//! PISA text that remembers its statements, so that they can be taken out again.

use std::collections::HashSet;
use std::ops::Range;

/// A statement is a number. Those nested in it have the numbers that follow.
#[derive(Clone, Default)]
pub(super) struct Sketch {
    /// Each line, and the innermost statement that it is part of.
    lines: Vec<(usize, String)>,
    /// For each statement, the number after the last one nested in it.
    ends: Vec<usize>,
    open: Vec<usize>,
}

fn is_declaration(line: &str) -> bool {
    line.starts_with(".reg") || line.starts_with(".pred")
}

impl Sketch {
    pub fn begin(&mut self) {
        self.open.push(self.ends.len());
        self.ends.push(0);
    }

    pub fn end(&mut self) {
        let statement = self.open.pop().expect("a statement has begun");
        self.ends[statement] = self.ends.len();
    }

    pub fn line(&mut self, text: String) {
        self.lines.push((*self.open.last().expect("a statement has begun"), text));
    }

    /// The statements that still have a line, in order.
    pub fn statements(&self) -> Vec<usize> {
        let mut statements: Vec<_> = self.lines.iter().map(|&(statement, _)| statement).collect();
        statements.sort_unstable();
        statements.dedup();
        statements
    }

    /// `statement` with all that is nested in it.
    pub fn extent(&self, statement: usize) -> Range<usize> {
        statement..self.ends[statement]
    }

    pub fn without(&self, statements: Range<usize>) -> Self {
        let mut rest = self.clone();
        rest.lines.retain(|(statement, _)| !statements.contains(statement));
        rest
    }

    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|(_, line)| [line, "\n"]).collect()
    }

    /// The text, indented, and without the declarations of registers that nothing uses.
    pub fn tidy_text(&self) -> String {
        let mut text = String::new();
        for function in self.lines.split_inclusive(|(_, line)| line == "}") {
            let lines = || function.iter().map(|(_, line)| line.as_str());
            let code = lines().filter(|line| !is_declaration(line));
            let used: HashSet<_> =
                code.flat_map(|line| line.split(|c: char| c != '%' && !c.is_alphanumeric())).collect();
            for line in lines() {
                if let Some(start) = line.find('%').filter(|_| is_declaration(line)) {
                    let names: Vec<_> =
                        line[start..line.len() - 1].split(", ").filter(|name| used.contains(name)).collect();
                    if !names.is_empty() {
                        text += &format!("  {}{};\n", &line[..start], names.join(", "));
                    }
                } else {
                    let indent = if line.ends_with(';') && !line.starts_with(".const") { "  " } else { "" };
                    text += &format!("{indent}{line}\n");
                }
            }
        }
        text
    }
}
