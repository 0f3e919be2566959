//! Tokens. A mnemonic with its qualifiers is one word, and so is a register with its swizzle.

use logos::{Lexer, Logos};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[ \t\r\n\x0b\x0c]+")]
pub(super) enum Token {
    /// A directive, type, mnemonic or label.
    #[regex(r"[a-zA-Z$._][a-zA-Z$._0-9]*")]
    Word,
    #[regex(r"%[a-zA-Z$._][a-zA-Z$._0-9]*")]
    Register,
    #[regex(r"@[a-zA-Z$._][a-zA-Z$._0-9]*")]
    #[token("@\"", string)]
    Symbol,
    #[regex(r"[0-9][a-zA-Z._0-9]*", signed_exponent)]
    Number,
    #[token("\"", string)]
    String,
    /// A token, since `logos` skips by recursion, which a long run of comments would exhaust.
    #[token("//", |lexer| lexer.bump(line_length(lexer.remainder())))]
    Comment,
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    #[token(":")]
    Colon,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    #[token("~")]
    Tilde,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("=")]
    Equals,
    #[token("!")]
    Not,
    Invalid,
    End,
}

fn line_length(text: &str) -> usize {
    text.find('\n').unwrap_or(text.len())
}

/// The length of a string after its opening quote; or, if it is not closed, that of the line.
fn string_length(text: &str) -> Result<usize, usize> {
    let mut escaped = false;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'\n' => return Err(at),
            b'"' if !escaped => return Ok(at + 1),
            _ => escaped = !escaped && byte == b'\\',
        }
    }
    Err(text.len())
}

fn string(lexer: &mut Lexer<Token>) -> bool {
    let length = string_length(lexer.remainder());
    lexer.bump(length.unwrap_or_else(|line| line));
    length.is_ok()
}

/// Extends a decimal number that ends in `e` over the sign and digits that follow.
fn signed_exponent(lexer: &mut Lexer<Token>) {
    if let [b'+' | b'-', rest @ ..] = lexer.remainder().as_bytes()
        && lexer.slice().ends_with(['e', 'E'])
        && !lexer.slice().contains(['x', 'X'])
    {
        lexer.bump(1 + rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count());
    }
}

/// The length of the text after an opening brace, up to and including the brace that closes it.
pub(super) fn braced_length(text: &str) -> Option<usize> {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 0, 1_usize);
    while depth > 0 {
        at += next_delimiter(&bytes[at..])? + 1;
        match bytes[at - 1] {
            b'{' => depth += 1,
            b'}' => depth -= 1,
            b'"' => at += string_length(&text[at..]).unwrap_or_else(|line| line),
            _ if bytes.get(at) == Some(&b'/') => at += line_length(&text[at..]),
            _ => {}
        }
    }
    Some(at)
}

fn next_delimiter(bytes: &[u8]) -> Option<usize> {
    const CHUNK: usize = 16;
    let is_delimiter = |&byte: &u8| (byte == b'{') | (byte == b'}') | (byte == b'"') | (byte == b'/');
    // Without an early exit, the test of a chunk is vectorised.
    let is_plain = |chunk: &&[u8; CHUNK]| !chunk.iter().fold(false, |found, byte| found | is_delimiter(byte));
    let skipped = CHUNK * bytes.as_chunks().0.iter().take_while(is_plain).count();
    Some(skipped + bytes[skipped..].iter().position(is_delimiter)?)
}
