//! A cursor over tokens, with the small phrases that several kinds of declaration share.

use logos::{Lexer, Logos};
use pisac_ir::{Diagnostic, Loc, Span, Type};
use rustc_hash::FxHashSet;

use super::lexer::{Token, braced_length};
use super::literal::{Literal, symbol_name, unescape};
use super::{Name, Source};
use crate::report::{Fallible, Suggest, alternatives, fail, fail_with_help, quoted};
use crate::shape::Shape;

pub(super) struct Parser<'a> {
    pub source: Source<'a>,
    lexer: Lexer<'a, Token>,
    /// The position of the lexer's first byte.
    origin: u32,
    pub token: Token,
    pub span: Span,
    /// Where the token before this one ended.
    pub previous_end: Loc,
}

impl<'a> Parser<'a> {
    pub fn new(source: Source<'a>, part: Span) -> Self {
        let (lexer, start) = (Token::lexer(source.text(part)), part.start);
        let mut parser = Self {
            source,
            lexer,
            origin: start.0,
            token: Token::End,
            span: start.into(),
            previous_end: start,
        };
        parser.advance();
        parser
    }

    /// Moves to the next token, and gives the span of the one that it leaves.
    pub fn advance(&mut self) -> Span {
        self.token = loop {
            match self.lexer.next() {
                Some(Ok(Token::Comment)) => {}
                Some(token) => break token.unwrap_or(Token::Invalid),
                None => break Token::End,
            }
        };
        let range = self.lexer.span();
        let span =
            Span { start: Loc(self.origin + range.start as u32), end: Loc(self.origin + range.end as u32) };
        self.previous_end = self.span.end;
        std::mem::replace(&mut self.span, span)
    }

    pub fn text(&self) -> &'a str {
        self.source.text(self.span)
    }

    /// From `start` to the end of the last token read.
    pub fn since(&self, start: Loc) -> Span {
        Span { start, end: self.previous_end }
    }

    /// Whether a line ends between the last token read and this one.
    pub fn starts_line(&self) -> bool {
        self.breaks_line(self.previous_end, self.span.start)
    }

    pub fn breaks_line(&self, start: Loc, end: Loc) -> bool {
        self.source.text(Span { start, end }).contains('\n')
    }

    pub fn eat(&mut self, token: Token) -> bool {
        let found = self.token == token;
        if found {
            self.advance();
        }
        found
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.text() == word && self.eat(Token::Word)
    }

    /// Reads `token`, which an error calls `wanted`.
    pub fn expect(&mut self, token: Token, wanted: &str) -> Fallible<Span> {
        if self.token == token { Ok(self.advance()) } else { Err(self.unexpected(wanted).into()) }
    }

    /// Reads the `;` that ends a statement, where an error says that `wanted` could have stood.
    pub fn end_statement(&mut self, wanted: &str) -> Fallible<()> {
        match self.token {
            Token::Word | Token::CloseBrace | Token::OpenBrace | Token::End if self.starts_line() => {
                fail(self.previous_end, "expected `;` at the end of the statement")
            }
            _ => self.expect(Token::Semicolon, wanted).map(drop),
        }
    }

    #[cold]
    pub fn unexpected(&self, wanted: &str) -> Diagnostic {
        let text = self.text();
        let error = |found: &str| Diagnostic::error(self.span, format!("expected {wanted}, found {found}"));
        match (self.token, text.chars().next()) {
            (Token::End, _) => Diagnostic { span: self.previous_end.into(), ..error("the end of the file") },
            (Token::Invalid, _) if text.contains('"') => {
                Diagnostic::error(self.span, "this quote is not closed on its line")
            }
            (Token::Invalid, Some('#')) => error(&quoted(text)).with_help(
                "a comment starts with `//`, and directives such as `#define` need `cpp` to run first",
            ),
            (Token::Invalid, Some('/')) => {
                error(&quoted(text)).with_help("a comment starts with `//` and runs to the end of its line")
            }
            (Token::Invalid, Some('%' | '@')) => {
                error(&quoted(text)).with_help("a name starts with a letter, `_`, `.` or `$`")
            }
            (Token::Invalid, Some('\0' | char::REPLACEMENT_CHARACTER)) => {
                error("a byte that is not text").with_help("PISA is read as UTF-8; UTF-16 must be converted")
            }
            (Token::Invalid, Some(c)) if !c.is_ascii_graphic() => {
                error(&format!("the character U+{:04X}", u32::from(c)))
            }
            _ => error(&quoted(text)),
        }
    }

    /// The error for a token that is none of `words`, nor one of the `others` described.
    #[cold]
    pub fn unexpected_among(&self, words: &[&str], others: &[&str]) -> Diagnostic {
        let listed = words.iter().map(|word| quoted(word)).chain(others.iter().map(ToString::to_string));
        self.unexpected(&alternatives(listed)).suggest(self.text(), words)
    }

    /// Steps from an opening brace to the token after its partner, and gives the span of both.
    pub fn skip_braces(&mut self) -> Fallible<Span> {
        let (open, rest) = (self.span, self.lexer.remainder());
        let length = braced_length(rest);
        self.lexer.bump(length.unwrap_or(rest.len()));
        self.span.end.0 += length.unwrap_or(0) as u32;
        let whole = self.advance();
        if length.is_some() { Ok(whole) } else { fail(open, "this `{` is never closed") }
    }

    /// Notes the names that were read since `start`, before any body or initializer.
    pub fn note_names(&self, start: Loc, names: &mut FxHashSet<&'a str>) {
        let mut again = Self::new(self.source, self.since(start));
        while !matches!(again.token, Token::End | Token::OpenBrace) {
            if matches!(again.token, Token::Register | Token::Symbol) {
                names.insert(again.text());
            }
            again.advance();
        }
    }

    /// Reads items between commas, up to and including `close`.
    pub fn list(&mut self, close: Token, mut item: impl FnMut(&mut Self) -> Fallible<()>) -> Fallible<()> {
        if !self.eat(close) {
            item(self)?;
            while self.eat(Token::Comma) {
                item(self)?;
            }
            self.expect(close, if close == Token::CloseParen { "`,` or `)`" } else { "`,` or `}`" })?;
        }
        Ok(())
    }

    pub fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        self.expect(Token::OpenParen, "`(`")?;
        let value = inside(self)?;
        self.expect(Token::CloseParen, "`)`")?;
        Ok(value)
    }

    /// Reads the word of an attribute, unless `seen` has it already.
    pub fn attribute(&mut self, seen: &mut Vec<&'a str>) -> Fallible<&'a str> {
        let word = self.text();
        if seen.contains(&word) {
            return fail(self.span, format!("{} is given twice", quoted(word)));
        }
        seen.push(word);
        self.advance();
        Ok(word)
    }

    pub fn symbol(&mut self) -> Fallible<Name<'a>> {
        let span = self.expect(Token::Symbol, "a name that starts with `@`")?;
        Ok(Name { text: symbol_name(self.source.text(span), span)?, span })
    }

    pub fn string(&mut self) -> Fallible<Name<'a>> {
        let span = self.expect(Token::String, "a name in quotes")?;
        let text = self.source.text(span);
        Ok(Name { text: unescape(&text[1..text.len() - 1], span)?, span })
    }

    pub fn literal(&mut self) -> Fallible<Literal<'a>> {
        let negative = self.eat(Token::Minus);
        let span = self.expect(Token::Number, "a number")?;
        Ok(Literal { text: self.source.text(span), negative, span })
    }

    /// Reads a number from 0 to `limit`, which an error calls `what`.
    pub fn bounded(&mut self, what: &str, limit: u32) -> Fallible<u32> {
        let span = self.expect(Token::Number, "a number without a sign")?;
        let value = Literal { text: self.source.text(span), negative: false, span }.integer(64)?;
        match u32::try_from(value) {
            Ok(value) if value <= limit => Ok(value),
            _ => fail(span, format!("{what} is {value}, over the limit of {limit}")),
        }
    }

    /// Reads the number after `.align`, with or without parentheses.
    pub fn alignment(&mut self, limit: u32) -> Fallible<u32> {
        let number = |parser: &mut Self| {
            let (span, value) = (parser.span, parser.bounded("the alignment", limit)?);
            match value.is_power_of_two() {
                true => Ok(value),
                false => fail(span, format!("the alignment {value} is not a power of two")),
            }
        };
        if self.token == Token::OpenParen { self.parenthesized(number) } else { number(self) }
    }

    /// Reads the type of a register, as in `.32b` or `.v4.16b`.
    pub fn shape(&mut self) -> Fallible<Shape> {
        const EXAMPLES: [&str; 6] = [".8b", ".16b", ".32b", ".64b", ".128b", ".v4.32b"];
        let text = self.text();
        let vector = text.strip_prefix(".v").and_then(|rest| rest.split_at_checked(rest.find('.')?));
        let shape = match vector.and_then(|(count, element)| Some((count, scalar_type(element)?))) {
            Some((count, element)) => {
                let lengths = Shape::vector_lengths(element);
                let Some(count) = count.parse().ok().filter(|count| lengths.contains(count)) else {
                    let lengths = alternatives(lengths.iter().map(u8::to_string));
                    let help = format!("a vector of `{}` has {lengths} elements", Shape::Scalar(element));
                    return fail_with_help(
                        self.span,
                        format!("there is no vector type {}", quoted(text)),
                        help,
                    );
                };
                Shape::Vector(count, element)
            }
            None if text == ".128b" => Shape::Quad,
            None => Shape::Scalar(scalar_type(text).ok_or_else(|| {
                let help = "a register has only a width: `.8b`, `.16b`, `.32b`, `.64b`, `.128b`, or a vector \
                            such as `.v4.32b`";
                self.unexpected("a register type").with_help(help).suggest(text, EXAMPLES)
            })?),
        };
        self.advance();
        Ok(shape)
    }
}

pub(super) fn scalar_type(word: &str) -> Option<Type> {
    match word {
        ".8b" => Some(Type::I8),
        ".16b" => Some(Type::I16),
        ".32b" => Some(Type::I32),
        ".64b" => Some(Type::I64),
        _ => None,
    }
}
