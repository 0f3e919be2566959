//! The inside of a kernel or function: scopes, declarations, labels and instructions.

use pisac_ir::{Diagnostic, Loc, Space, Span};

use super::lexer::Token;
use super::parser::Parser;
use super::{Body, Instruction, Operand, RegisterDecl, Scope, Source, Statement, Term, TermKind, Visibility};
use crate::limits;
use crate::report::{Failure, Fallible, Report, Suggest, fail, quoted};
use crate::shape::Shape;

/// Parses the text between a pair of braces, as far as the limits allow.
pub(crate) fn body<'a>(source: Source<'a>, braces: Span, report: &mut Report) -> Option<Body<'a>> {
    let mut parser = Parser::new(source, braces);
    let mut body = Body::default();
    // Real code has about one statement in 32 bytes.
    let expected = (source.text(braces).len() / 32).min(1 << 12);
    body.statements.reserve(expected);
    body.operands.reserve(3 * expected);
    let mut open = Vec::new();
    while parser.token != Token::End {
        let (start, scope) = (parser.span, open.last().copied());
        if parser.eat(Token::OpenBrace) {
            open.push(body.parents.push(scope));
        } else if parser.eat(Token::CloseBrace) {
            open.pop();
        } else if let Err(failure) = parser.statement(scope.unwrap_or(Scope::BODY), &mut body, report) {
            report.record(failure);
            parser.skip_statement(start.start);
            if source.text(start).starts_with('.') {
                parser.note_names(start.start, &mut body.damaged);
            } else {
                body.statements.push(Statement::Damaged);
            }
        }
        if open.len() > limits::SCOPE_DEPTH {
            let limit = limits::SCOPE_DEPTH;
            report.push(Diagnostic::error(
                start,
                format!("scopes are nested deeper than the limit of {limit}"),
            ));
            return None;
        }
        if report.is_full() {
            return None;
        }
    }
    Some(body)
}

impl<'a> Parser<'a> {
    fn statement(&mut self, scope: Scope, body: &mut Body<'a>, report: &mut Report) -> Fallible<()> {
        let (word, before) = (self.text(), self.previous_end);
        let space = match word {
            ".private" => Some(Space::Private),
            ".shared" => Some(Space::Shared),
            ".const" => Some(Space::Const),
            _ => None,
        };
        if let Some(space) = space.filter(|_| !self.precedes_colon()) {
            let variable = self.variable(space, Visibility::Internal)?;
            if let Some(attribute) = variable.section.as_ref().or(variable.host_name.as_ref()) {
                return fail(attribute.span, "only a variable at module scope has a section or a host name");
            }
            body.variables.push((scope, variable));
            return Ok(());
        }
        let span = self.expect(Token::Word, "an instruction, a declaration or a label")?;
        if self.eat(Token::Colon) {
            if !self.breaks_line(before, span.start) || !self.starts_line() {
                report.push(Diagnostic::error(span, "a label must stand alone on its line"));
            }
            body.statements.push(Statement::Label(span));
            return Ok(());
        }
        match word {
            _ if !word.starts_with('.') => self.instruction(span, scope, body),
            ".pred" => self.registers(Shape::PREDICATE, scope, body),
            ".reg" => {
                let shape = self.shape()?;
                self.registers(shape, scope, body)
            }
            _ => Err(misplaced_directive(word, span)),
        }
    }

    fn precedes_colon(&self) -> bool {
        Self::new(self.source, Span { start: self.span.end, end: self.source.span().end }).token
            == Token::Colon
    }

    fn registers(&mut self, shape: Shape, scope: Scope, body: &mut Body) -> Fallible<()> {
        loop {
            let name = self.expect(Token::Register, "a name that starts with `%`")?;
            let mut numbers = None;
            if self.eat(Token::Less) {
                let (at, start) =
                    (self.span.start, self.bounded("the start of the range", limits::REGISTER_RANGE)?);
                self.expect(Token::Tilde, "`~` and the end of the range")?;
                let end = self.bounded("the end of the range", limits::REGISTER_RANGE)?;
                if end < start {
                    return fail(self.since(at), "the range ends before it starts");
                }
                self.expect(Token::Greater, "`>`")?;
                numbers = Some(start..end);
            }
            body.registers.push(RegisterDecl { scope, name, shape, numbers });
            if !self.eat(Token::Comma) {
                return self.end_statement("`,` or `;`");
            }
        }
    }

    fn instruction(&mut self, mnemonic: Span, scope: Scope, body: &mut Body) -> Fallible<()> {
        let first = body.operands.len() as u32;
        if !matches!(self.token, Token::Semicolon | Token::CloseBrace) {
            body.operands.push(self.operand()?);
            while self.eat(Token::Comma) {
                body.operands.push(self.operand()?);
            }
        }
        let (operands, mut arguments) = (first..body.operands.len() as u32, None);
        if self.eat(Token::OpenParen) {
            self.list(Token::CloseParen, |parser| {
                parser.operand().map(|argument| body.operands.push(argument))
            })?;
            arguments = Some(body.operands.len() as u32 - operands.end);
        }
        self.end_statement("`,` or `;`")?;
        body.statements.push(Statement::Instruction(Instruction { scope, mnemonic, operands, arguments }));
        Ok(())
    }

    fn operand(&mut self) -> Fallible<Operand> {
        if self.eat(Token::Not) {
            return self.term().map(Operand::Negated);
        }
        if !self.eat(Token::OpenBracket) {
            return self.term().map(Operand::Plain);
        }
        let base = self.term()?;
        let offset = match self.token {
            Token::Plus | Token::Minus => Some(self.offset()?),
            _ => None,
        };
        self.expect(Token::CloseBracket, if offset.is_some() { "`]`" } else { "`+`, `-` or `]`" })?;
        Ok(Operand::Address(base, offset))
    }

    fn offset(&mut self) -> Fallible<Term> {
        let subtracts = self.token == Token::Minus;
        self.advance();
        let mut term = self.term()?;
        match &mut term.kind {
            TermKind::Number { negative } => *negative ^= subtracts,
            _ if subtracts => return fail(term.span, "only a number can be subtracted in an address"),
            _ => {}
        }
        Ok(term)
    }

    fn term(&mut self) -> Fallible<Term> {
        let kind = match self.token {
            Token::Register => TermKind::Register,
            Token::Symbol => TermKind::Symbol,
            Token::Word => TermKind::Word,
            Token::Number | Token::Minus => {
                let literal = self.literal()?;
                return Ok(Term {
                    kind: TermKind::Number { negative: literal.negative },
                    span: literal.span,
                });
            }
            _ => return Err(self.unexpected("an operand").into()),
        };
        Ok(Term { kind, span: self.advance() })
    }

    /// Moves on from an error to what looks like the next statement.
    fn skip_statement(&mut self, start: Loc) {
        loop {
            match self.token {
                Token::Semicolon => {
                    self.advance();
                    return;
                }
                Token::End | Token::CloseBrace => return,
                Token::Word | Token::OpenBrace if self.span.start != start && self.starts_line() => return,
                Token::OpenBrace => drop(self.skip_braces()),
                _ => drop(self.advance()),
            }
        }
    }
}

fn misplaced_directive(word: &str, span: Span) -> Failure {
    const LOCAL: [&str; 5] = [".reg", ".pred", ".private", ".shared", ".const"];
    match word {
        ".global" | ".kernel" | ".function" | ".import" | ".export" | ".version" | ".target" => {
            Diagnostic::error(
                span,
                format!("`{word}` belongs at module scope, outside kernels and functions"),
            )
        }
        _ => Diagnostic::error(span, format!("unknown directive {}", quoted(word)))
            .with_help("a body may declare `.reg`, `.pred`, `.private`, `.shared` and `.const` variables")
            .suggest(word, LOCAL),
    }
    .into()
}
