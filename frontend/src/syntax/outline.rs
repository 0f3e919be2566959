//! The top level of a file: its header, variables, kernels and functions.

use pisac_ir::{Diagnostic, Loc, Space, Span};

use super::lexer::Token;
use super::parser::Parser;
use super::{Outline, Source, Visibility};
use crate::report::{Fallible, Report, alternatives, fail, fail_with_help, quoted};

const DECLARATIONS: [&str; 6] = [".kernel", ".function", ".global", ".const", ".export", ".import"];

/// A directive of the header.
struct Header {
    word: &'static str,
    place: &'static str,
    known: &'static [&'static str],
}

const VERSION: Header = Header { word: ".version", place: "first", known: &["0.1", "1.0"] };
const TARGET: Header = Header { word: ".target", place: "second", known: &["100", "100c", "100ca"] };

pub(crate) fn outline<'a>(source: Source<'a>, report: &mut Report) -> Outline<'a> {
    let mut parser = Parser::new(source, source.span());
    let (functions, variables, damaged) = Default::default();
    let mut outline = Outline { source, major_version: None, functions, variables, damaged };
    let version = parser.header(&VERSION, report);
    outline.major_version = version.and_then(|span| Some((source.text(span).split_once('.')?.0, span)));
    parser.header(&TARGET, report);
    while parser.token != Token::End && !report.is_full() {
        let start = parser.span.start;
        if report.take(parser.declaration(&mut outline)).is_none() {
            parser.skip_declaration(start);
            parser.note_names(start, &mut outline.damaged);
        }
    }
    outline
}

impl<'a> Parser<'a> {
    /// Reads the directive if it is next, and gives the span of its value.
    fn header(&mut self, header: &Header, report: &mut Report) -> Option<Span> {
        let start = self.span.start;
        if !self.eat_word(header.word) {
            let Header { word, place, known } = header;
            let at = if self.token == Token::End { self.previous_end } else { start };
            let warning = Diagnostic::warning(at, format!("the {place} statement is not `{word}`"));
            report.push(warning.with_help(format!("`{word} {};` is assumed", known[0])));
            return None;
        }
        let value = report.take(self.header_value(header));
        if value.is_none() {
            self.skip_declaration(start);
        }
        value
    }

    fn header_value(&mut self, header: &Header) -> Fallible<Span> {
        let text = self.text();
        let span = self.expect(Token::Number, "a number")?;
        if !header.known.contains(&text) {
            let known = alternatives(header.known.iter().map(|value| quoted(value)));
            let message = format!("unknown {} {}", &header.word[1..], quoted(text));
            return fail_with_help(span, message, format!("it may be {known}"));
        }
        self.end_statement("`;`")?;
        Ok(span)
    }

    fn declaration(&mut self, outline: &mut Outline<'a>) -> Fallible<()> {
        let visibility = match self.text() {
            ".export" => Visibility::Export,
            ".import" => Visibility::Import,
            _ => Visibility::Internal,
        };
        if visibility != Visibility::Internal {
            self.advance();
        }
        match self.text() {
            ".kernel" => outline.functions.push(self.kernel(visibility)?),
            ".function" => outline.functions.push(self.function(visibility)?),
            ".global" => outline.variables.push(self.variable(Space::Global, visibility)?),
            ".const" => outline.variables.push(self.variable(Space::Const, visibility)?),
            word @ (".private" | ".shared" | ".reg" | ".pred") => {
                return fail(
                    self.span,
                    format!("a `{word}` variable must be declared inside a kernel or function"),
                );
            }
            word => {
                return match [VERSION, TARGET].iter().find(|header| header.word == word) {
                    Some(header) => {
                        fail(self.span, format!("`{word}` must be the {} statement", header.place))
                    }
                    None if visibility == Visibility::Internal => {
                        Err(self.unexpected_among(&DECLARATIONS, &[]).into())
                    }
                    None => Err(self.unexpected_among(&DECLARATIONS[..4], &[]).into()),
                };
            }
        }
        Ok(())
    }

    /// Moves on from an error to what looks like the next declaration.
    fn skip_declaration(&mut self, start: Loc) {
        let mut ended = false;
        while self.token != Token::End {
            let is_new =
                DECLARATIONS.contains(&self.text()) || [VERSION.word, TARGET.word].contains(&self.text());
            if is_new && self.span.start != start && (ended || self.starts_line()) {
                return;
            }
            ended = matches!(self.token, Token::Semicolon | Token::OpenBrace | Token::CloseBrace);
            match self.token {
                Token::OpenBrace => drop(self.skip_braces()),
                _ => drop(self.advance()),
            }
        }
    }
}
