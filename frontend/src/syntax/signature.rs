//! The heads of kernels and functions: attributes, parameters and result.

use pisac_ir::{Kernel, KernelParam, MAX_WORK_GROUP_SIZE, Space, Span};

use super::lexer::Token;
use super::parser::Parser;
use super::{FunctionDecl, Signature, Visibility};
use crate::limits;
use crate::report::{Fallible, counted, fail, fail_with_help, quoted};
use crate::shape::Shape;

impl<'a> Parser<'a> {
    pub fn kernel(&mut self, visibility: Visibility) -> Fallible<FunctionDecl<'a>> {
        const ATTRIBUTES: [&str; 2] = [".reqd_work_group_size", ".vec_type_hint"];
        let keyword = self.advance();
        if visibility == Visibility::Import {
            return fail(keyword, "a kernel cannot be imported, since only the host starts one");
        }
        let (mut kernel, mut seen) = (Kernel::default(), Vec::new());
        while self.token != Token::Symbol {
            if !ATTRIBUTES.contains(&self.text()) {
                return Err(self.unexpected_among(&ATTRIBUTES, &["the kernel's `@name`"]).into());
            }
            match self.attribute(&mut seen)? {
                ".vec_type_hint" => kernel.vector_type_hint = Some(self.parenthesized(Self::opencl_type)?),
                _ => kernel.required_size = Some(self.parenthesized(Self::work_group_size)?),
            }
        }
        let name = self.symbol()?;
        let mut param_names = Vec::new();
        self.expect(Token::OpenParen, "`(`")?;
        self.list(Token::CloseParen, |parser| {
            let (param, name) = parser.kernel_param(kernel.argument_bytes())?;
            kernel.params.push(param);
            param_names.push(name);
            Ok(())
        })?;
        let (kernel, signature, body) = (Some(kernel), Signature::default(), Some(self.braced_body()?));
        Ok(FunctionDecl { name, visibility: Visibility::Internal, kernel, param_names, signature, body })
    }

    fn work_group_size(&mut self) -> Fallible<[u32; 3]> {
        let start = self.span.start;
        let mut size = [1; 3];
        for (axis, extent) in size.iter_mut().enumerate() {
            if axis > 0 && !self.eat(Token::Comma) {
                break;
            }
            *extent = self.bounded("the size", MAX_WORK_GROUP_SIZE)?;
        }
        match size.iter().product() {
            1..=MAX_WORK_GROUP_SIZE => Ok(size),
            items => fail(
                self.since(start),
                format!("a work-group has 1 to {MAX_WORK_GROUP_SIZE} work-items, not {items}"),
            ),
        }
    }

    fn opencl_type(&mut self) -> Fallible<String> {
        const ELEMENTS: [&str; 11] =
            ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"];
        const SCALARS: [&str; 5] = ["bool", "size_t", "ptrdiff_t", "intptr_t", "uintptr_t"];
        let name = self.text();
        let element = ["16", "2", "3", "4", "8"].iter().find_map(|length| name.strip_suffix(length));
        if !ELEMENTS.contains(&element.unwrap_or(name)) && !SCALARS.contains(&name) {
            return Err(self.unexpected("an OpenCL type such as `int` or `float4`").into());
        }
        self.advance();
        Ok(name.to_owned())
    }

    /// Reads a parameter that follows `used` bytes of others.
    fn kernel_param(&mut self, used: u32) -> Fallible<(KernelParam, Span)> {
        const ATTRIBUTES: [&str; 4] = [".align", ".addrspace", ".ptr_align", ".access"];
        const LIMIT: u32 = limits::KERNEL_ARGUMENT_BYTES;
        if !self.eat_word(".param") {
            return Err(self.unexpected_among(&[".param"], &[]).into());
        }
        self.expect(Token::OpenBracket, "`[` and the parameter's size in bytes")?;
        let (size_span, size) = (self.span, self.bounded("the size of a parameter", LIMIT)?);
        self.expect(Token::CloseBracket, "`]`")?;

        let (mut align, mut pointee, mut pointee_align, mut seen) = (8, None, None, Vec::new());
        while !matches!(self.token, Token::Register | Token::Symbol) {
            if !ATTRIBUTES.contains(&self.text()) {
                return Err(self.unexpected_among(&ATTRIBUTES, &["the parameter's `%name`"]).into());
            }
            match self.attribute(&mut seen)? {
                ".align" => align = self.alignment(limits::FRAME_ALIGNMENT)?,
                ".ptr_align" => pointee_align = Some(self.alignment(limits::ALIGNMENT)?),
                ".addrspace" => pointee = Some(self.parenthesized(Self::pointee_space)?),
                _ => self.parenthesized(Self::access)?,
            }
        }
        let (name, span) = (self.text()[1..].to_owned(), self.advance());
        if let Some(space) = pointee
            && ![space.address_type().bytes(), 8].contains(&size)
        {
            let pointer = space.address_type().bytes();
            if size == 0 || !size.is_multiple_of(pointer) {
                let wanted = counted(pointer as usize, "byte");
                return fail(size_span, format!("a pointer to {space} memory takes {wanted}, not {size}"));
            }
            // No host interface has a vector of pointers, so it is passed as plain bytes.
            pointee = None;
            pointee_align = None;
        }
        let offset = used.next_multiple_of(align);
        if offset + size > LIMIT {
            return fail(
                span,
                format!("the parameters take {} bytes, over the limit of {LIMIT}", offset + size),
            );
        }
        Ok((KernelParam { name, offset, size, align, pointee, pointee_align }, span))
    }

    fn pointee_space(&mut self) -> Fallible<Space> {
        const SPACES: [&str; 3] = ["global", "shared", "const"];
        let space = Space::from_word(self.text()).filter(|space| SPACES.contains(&space.word()));
        let space = space.ok_or_else(|| self.unexpected_among(&SPACES, &[]))?;
        self.advance();
        Ok(space)
    }

    /// Steps over the value of `.access`, which promises nothing that the compiler uses.
    fn access(&mut self) -> Fallible<()> {
        while matches!(self.token, Token::Word | Token::String | Token::Number | Token::Comma) {
            self.advance();
        }
        Ok(())
    }

    pub fn function(&mut self, visibility: Visibility) -> Fallible<FunctionDecl<'a>> {
        self.advance();
        if self.token == Token::Symbol {
            return Err(self.unexpected("the result type or `void`").into());
        }
        let result = if self.eat_word("void") { None } else { Some(self.passed_shape()?) };
        let name = self.symbol()?;
        let (mut params, mut param_names, mut values) = (Vec::new(), Vec::new(), 0);
        self.expect(Token::OpenParen, "`(`")?;
        self.list(Token::CloseParen, |parser| {
            parser.eat_word(".reg");
            let (span, shape) = (parser.span, parser.passed_shape()?);
            values += shape.passed_as().1;
            if values > limits::CALL_ARGUMENTS {
                let limit = limits::CALL_ARGUMENTS;
                return fail(span, format!("the parameters hold more values than the limit of {limit}"));
            }
            params.push(shape);
            param_names.push(if parser.token == Token::Register {
                parser.advance()
            } else {
                span.end.into()
            });
            Ok(())
        })?;
        let body = match (visibility, self.token) {
            (Visibility::Import, Token::OpenBrace) => {
                return fail(self.span, "an imported function cannot have a body");
            }
            (Visibility::Import, _) => self.end_statement("`;`").map(|()| None)?,
            (_, Token::Semicolon) => {
                let message = format!("{} has no body", quoted(self.source.text(name.span)));
                let help = "declare it with `.import` if another file defines it; a later definition in this \
                            file needs no declaration";
                return fail_with_help(name.span, message, help);
            }
            _ => Some(self.braced_body()?),
        };
        Ok(FunctionDecl {
            name,
            visibility,
            kernel: None,
            param_names,
            signature: Signature { params, result },
            body,
        })
    }

    fn passed_shape(&mut self) -> Fallible<Shape> {
        match self.text() {
            ".pred" => fail(self.span, "a predicate cannot be a parameter or a result"),
            ".param" => {
                fail_with_help(self.span, "only a kernel has `.param` parameters", "use `.reg` and a type")
            }
            _ => self.shape(),
        }
    }

    fn braced_body(&mut self) -> Fallible<Span> {
        match self.token {
            Token::OpenBrace => self.skip_braces(),
            _ => Err(self.unexpected("`{`").into()),
        }
    }
}
