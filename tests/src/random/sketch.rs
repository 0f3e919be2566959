//! PISA text that remembers its statements, so that they can be taken out again.

use std::collections::HashSet;
use std::ops::Range;

/// A statement is a number. Those nested in it have the numbers that follow.
#[derive(Clone, Default)]
pub(super) struct Sketch {
    /// Each line, and the innermost statement that it is part of.
    lines: Vec<(usize, String)>,
    statements: Vec<Statement>,
    open: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Statement {
    /// The number after the last one nested in it.
    end: usize,
    is_sealed: bool,
}

/// A point to which a sketch can go back.
pub(super) struct Mark {
    lines: usize,
    statements: usize,
}

fn is_declaration(line: &str) -> bool {
    line.starts_with(".reg") || line.starts_with(".pred")
}

impl Sketch {
    pub fn begin(&mut self) {
        self.open.push(self.statements.len());
        self.statements.push(Statement::default());
    }

    pub fn end(&mut self) {
        let statement = self.open.pop().expect("a statement has begun");
        self.statements[statement].end = self.statements.len();
    }

    fn current(&self) -> usize {
        *self.open.last().expect("a statement has begun")
    }

    /// Says that what is nested in the current statement could race without it, and must go with it.
    pub fn seal(&mut self) {
        let current = self.current();
        self.statements[current].is_sealed = true;
    }

    pub fn line(&mut self, text: String) {
        self.lines.push((self.current(), text));
    }

    pub fn mark(&self) -> Mark {
        Mark { lines: self.lines.len(), statements: self.statements.len() }
    }

    /// Drops all that came after `mark`, which must be from the current statement.
    pub fn go_back(&mut self, mark: Mark) {
        self.lines.truncate(mark.lines);
        self.statements.truncate(mark.statements);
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
        statement..self.statements[statement].end
    }

    pub fn without(&self, mut statements: Range<usize>) -> Self {
        let sealed = self.statements[statements.clone()].iter().filter(|statement| statement.is_sealed);
        statements.end = sealed.map(|statement| statement.end).fold(statements.end, usize::max);
        let mut rest = self.clone();
        rest.lines.retain(|(statement, _)| !statements.contains(statement));
        rest
    }

    /// Replaces each line, which `rewrite` gets with its number, by any number of others.
    pub fn rewritten(&self, rewrite: impl Fn(&str, usize) -> Vec<String>) -> Self {
        let mut lines = Vec::new();
        for (number, (statement, line)) in self.lines.iter().enumerate() {
            lines.extend(rewrite(line, number).into_iter().map(|line| (*statement, line)));
        }
        Self { lines, statements: self.statements.clone(), open: self.open.clone() }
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
