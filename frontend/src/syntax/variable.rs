//! Declarations of memory variables, and their initializers.

use pisac_ir::{Datum, Space, Type};

use super::lexer::Token;
use super::parser::{Parser, scalar_type};
use super::{Piece, VariableDecl, Visibility};
use crate::limits;
use crate::report::{Fallible, counted, fail, fail_with_help, quoted};

impl<'a> Parser<'a> {
    /// Reads a declaration, starting at the directive of its space.
    pub fn variable(&mut self, space: Space, visibility: Visibility) -> Fallible<VariableDecl<'a>> {
        const ATTRIBUTES: [&str; 3] = [".align", ".section", ".host_access"];
        let (size_limit, align_limit) = match space {
            Space::Private => (limits::PRIVATE_BYTES, limits::FRAME_ALIGNMENT),
            Space::Shared => (limits::SHARED_BYTES, limits::ALIGNMENT),
            _ => (limits::GLOBAL_BYTES, limits::ALIGNMENT),
        };
        self.advance();
        let (mut align, mut section, mut host_name, mut seen) = (1, None, None, Vec::new());
        while self.token != Token::Symbol {
            if let Some(ty) = scalar_type(self.text()) {
                let help = format!("give the size in bytes, and use `.align {}`", ty.bytes());
                return fail_with_help(self.span, "a memory variable has no element type", help);
            }
            if !ATTRIBUTES.contains(&self.text()) {
                return Err(self.unexpected_among(&ATTRIBUTES, &["the variable's `@name`"]).into());
            }
            match self.attribute(&mut seen)? {
                ".align" => align = self.alignment(align_limit)?,
                ".section" => section = Some(self.parenthesized(Self::string)?),
                _ => host_name = Some(self.parenthesized(Self::string)?),
            }
        }
        let name = self.symbol()?;
        let shown = || quoted(self.source.text(name.span));
        if !matches!(self.token, Token::OpenBracket | Token::Equals) {
            return fail_with_help(
                name.span,
                format!("{} has no size", shown()),
                "give it in bytes, as in `[16]`",
            );
        }
        let mut size = None;
        if self.eat(Token::OpenBracket) {
            size = Some(self.bounded(&format!("the size of a {space} variable"), size_limit)?);
            self.expect(Token::CloseBracket, "`]`")?;
        }

        let equals = self.span;
        let initializer = if self.eat(Token::Equals) { Some(self.initializer()?) } else { None };
        let given = initializer.as_deref().map(initialized_bytes);
        let size = match (size, given) {
            (_, Some(_)) if visibility == Visibility::Import => {
                return fail(equals, "an imported variable cannot have an initializer");
            }
            (_, Some(_)) if matches!(space, Space::Private | Space::Shared) => {
                return fail(equals, format!("a {space} variable cannot have an initializer"));
            }
            (Some(size), Some(given)) if given != u64::from(size) => {
                let (shown, size) = (quoted(self.source.text(name.span)), counted(size as usize, "byte"));
                return fail(name.span, format!("{shown} has {size}, but its initializer has {given}"));
            }
            (None, Some(given)) if given > size_limit.into() => {
                return fail(
                    name.span,
                    format!("the initializer has {given} bytes, over the limit of {size_limit}"),
                );
            }
            _ => size.or(given.map(|given| given as u32)).unwrap_or(0),
        };
        self.end_statement("`;`")?;
        Ok(VariableDecl { name, visibility, space, size, align, section, host_name, initializer })
    }

    fn initializer(&mut self) -> Fallible<Vec<Piece<'a>>> {
        self.expect(Token::OpenBrace, "`{`")?;
        let mut pieces = Vec::new();
        let result = self.list(Token::CloseBrace, |parser| parser.piece(&mut pieces));
        if result.is_err() {
            // The closing brace must not be taken for that of a scope.
            while !matches!(self.token, Token::Semicolon | Token::End) {
                self.advance();
            }
        }
        result.map(|()| pieces)
    }

    fn piece(&mut self, pieces: &mut Vec<Piece<'a>>) -> Fallible<()> {
        if self.token == Token::OpenBrace {
            return fail(self.span, "initializers cannot be nested");
        }
        if self.eat_word(".zero") {
            pieces
                .push(Piece::Known(Datum::Zeros(self.bounded("the number of zeros", limits::GLOBAL_BYTES)?)));
            return Ok(());
        }
        let Some(ty) = scalar_type(self.text()) else {
            return Err(self.unexpected_among(&[".8b", ".16b", ".32b", ".64b", ".zero"], &[]).into());
        };
        let type_span = self.advance();
        if self.token == Token::Symbol {
            if ty != Type::I64 {
                return fail(type_span, "an address in an initializer must be `.64b`");
            }
            let name = self.symbol()?;
            let has_offset = self.eat(Token::Plus) || self.token == Token::Minus;
            let offset = if has_offset { self.literal()?.integer(64)? as i64 } else { 0 };
            pieces.push(Piece::Address(name, offset));
            return Ok(());
        }
        // Any 64-bit number is cut to size. The narrow reading gives the better help for a float.
        let literal = self.literal()?;
        let value = literal.integer(ty.bits()).or_else(|narrow| literal.integer(64).map_err(|_| narrow))?;
        let bytes = &value.to_le_bytes()[..ty.bytes() as usize];
        match pieces.last_mut() {
            Some(Piece::Known(Datum::Bytes(earlier))) => earlier.extend(bytes),
            _ => pieces.push(Piece::Known(Datum::Bytes(bytes.to_vec()))),
        }
        Ok(())
    }
}

fn initialized_bytes(pieces: &[Piece]) -> u64 {
    let size = |piece: &Piece| match piece {
        Piece::Known(datum) => u64::from(datum.size()),
        Piece::Address(..) => Type::I64.bytes().into(),
    };
    pieces.iter().map(size).sum()
}
