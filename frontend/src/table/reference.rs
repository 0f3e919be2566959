//! Writes rows for people: in diagnostics, and as the instruction tables of the reference page.

use super::qualifiers::{Choice, Field, Presence};
use super::{Role, Row, rows};

impl Choice {
    /// The word itself if there is only one, and otherwise a name for the position.
    fn placeholder(&self) -> &'static str {
        match (self.words, self.field) {
            ([word], _) => word,
            (_, Field::Type) => "T",
            (_, Field::From) => "S",
            (_, Field::Vector) => "V",
            (_, Field::Space) => "SPACE",
            (_, Field::FromSpace) => "FROM",
            (_, Field::Rounding) => "ROUND",
            (_, Field::Order) => "ORDER",
            (_, Field::Scope) => "SCOPE",
            (_, Field::Cache) => "CACHE",
            (_, Field::Index) => "INDEX",
            (_, Field::Table) => "TABLE",
            _ => "OP",
        }
    }
}

impl Row {
    /// The mnemonic, with placeholders, and brackets around what may be left out.
    pub(super) fn outline(&self) -> String {
        let written = self.choices.iter().map(|choice| match choice.presence {
            Presence::Required => format!(".{}", choice.placeholder()),
            _ => format!("[.{}]", choice.placeholder()),
        });
        std::iter::once(self.name.to_owned()).chain(written).collect()
    }

    fn operand_list(&self) -> String {
        let only_type =
            self.choices.iter().find(|choice| choice.field == Field::Type && choice.words.len() == 1);
        let operands = self.operands.iter().map(|pattern| {
            let kind =
                only_type.map_or(pattern.text.to_owned(), |only| pattern.text.replace('T', only.words[0]));
            match pattern.role {
                Role::Write => format!("**`{kind}`**"),
                Role::Read => format!("`{kind}`"),
                Role::ReadOrImmediate => format!("`{kind}#`"),
            }
        });
        operands.collect::<Vec<_>>().join(", ")
    }

    fn qualifier_list(&self) -> String {
        let choices = self.choices.iter().filter(|choice| choice.words.len() != 1).map(|choice| {
            let mut words = choice.listed();
            if choice.presence == Presence::Defaulted {
                words[0].push_str(" (default)");
            }
            format!("{}: {}", choice.placeholder(), words.join(" "))
        });
        choices.collect::<Vec<_>>().join("<br>")
    }
}

/// Every instruction as Markdown: a section for each chapter, with its table and its restrictions.
pub fn instruction_reference() -> String {
    let mut page = String::new();
    for (title, rows) in rows::CHAPTERS {
        page += &format!("\n### {title}\n\n| Form | Qualifiers | Operands | Meaning |\n|---|---|---|---|\n");
        let mut restrictions: Vec<(&str, Vec<String>)> = Vec::new();
        for row in *rows {
            let cells = [format!("`{}`", row.outline()), row.qualifier_list(), row.operand_list()];
            page += &format!("| {} | {} |\n", cells.join(" | "), row.summary);
            for rule in row.rules {
                let name = format!("`{}`", row.name);
                match restrictions.iter_mut().find(|(text, _)| *text == rule.text) {
                    Some((_, names)) if names.contains(&name) => {}
                    Some((_, names)) => names.push(name),
                    None => restrictions.push((rule.text, vec![name])),
                }
            }
        }
        if !restrictions.is_empty() {
            page.push('\n');
        }
        for (text, names) in restrictions {
            page += &format!("- {}: {text}.\n", names.join(", "));
        }
    }
    page
}
