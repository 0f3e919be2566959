//! Reads the text form, a line at a time.

use std::fmt::Display;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::spelling::Spelled;
use crate::source::SourceFile;
use crate::*;

type Parsed<T> = Result<T, Diagnostic>;

/// Parses and verifies a module. Blocks and values are numbered afresh.
pub fn parse(file: &SourceFile) -> Parsed<Module> {
    let mut cursor = Cursor { file, rest: &file.text };
    let mut module = Module::default();
    while cursor.skip_blank_lines() {
        if cursor.declares(module.globals.next_key())? {
            module.globals.push(global(&mut cursor)?);
        } else if cursor.declares(module.shared.next_key())? {
            module.shared.push(variable(&mut cursor)?);
        } else if cursor.declares(module.functions.next_key())? {
            module.functions.push(function(&mut cursor)?);
        } else {
            return cursor.fail("the next global, shared variable or function");
        }
        cursor.end_line()?;
    }
    verify::module(&module).map_err(|violation| Diagnostic::error(file.start, violation.to_string()))?;
    Ok(module)
}

struct Cursor<'a> {
    file: &'a SourceFile,
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    fn loc(&self) -> Loc {
        Loc(self.file.start.0 + (self.file.text.len() - self.rest.len()) as u32)
    }

    fn fail<T>(&self, expected: impl Display) -> Parsed<T> {
        Err(Diagnostic::error(self.loc(), format!("expected {expected}")))
    }

    /// The next word or punctuation mark; empty at the end of a line.
    fn peek(&mut self) -> &'a str {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
        let word = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c));
        let length = match (word, self.rest.chars().next()) {
            (Some(0), Some(mark)) if mark != '\n' => mark.len_utf8(),
            _ => word.unwrap_or(self.rest.len()),
        };
        &self.rest[..length]
    }

    /// Takes the next word if `read` makes something of it.
    fn accept<T>(&mut self, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let word = self.peek();
        read(word).inspect(|_| self.rest = &self.rest[word.len()..])
    }

    fn eat(&mut self, expected: &str) -> bool {
        self.accept(|word| (word == expected).then_some(())).is_some()
    }

    fn expect(&mut self, word: &str) -> Parsed<()> {
        if self.eat(word) { Ok(()) } else { self.fail(format_args!("`{word}`")) }
    }

    fn read<T: Spelled>(&mut self, what: &str) -> Parsed<T> {
        self.accept(T::from_text).map_or_else(|| self.fail(what), Ok)
    }

    fn number(&mut self, name: &str) -> Parsed<u32> {
        self.expect(name)?;
        self.read("a number")
    }

    fn optional<T>(&mut self, name: &str, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.eat(name).then(|| read(self)).transpose()
    }

    fn declares(&mut self, next: impl Display) -> Parsed<bool> {
        Ok(self.optional(&next.to_string(), |cursor| cursor.expect("="))?.is_some())
    }

    /// Items with commas between them, up to a closing parenthesis or the end of the line.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while if items.is_empty() { !matches!(self.peek(), "" | ")") } else { self.eat(",") } {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let Some(items) = self.optional("(", |cursor| cursor.list(item))? else { return Ok(Vec::new()) };
        self.expect(")").map(|()| items)
    }

    fn bytes(&mut self) -> Parsed<Vec<u8>> {
        self.expect("\"")?;
        let Some((text, rest)) = self.rest.split_once('"') else { return self.fail("a closing quote") };
        let mut pieces = text.split('\\');
        let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
        for piece in pieces {
            let Some(byte) = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) else {
                return self.fail("two hexadecimal digits after each backslash");
            };
            bytes.push(byte);
            bytes.extend(&piece.as_bytes()[2..]);
        }
        self.rest = rest;
        Ok(bytes)
    }

    fn string(&mut self) -> Parsed<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    fn linkage(&mut self) -> Linkage {
        if self.eat("export") { Linkage::Export } else { Linkage::Internal }
    }

    /// Returns whether there is more text.
    fn skip_blank_lines(&mut self) -> bool {
        self.rest = self.rest.trim_start();
        !self.rest.is_empty()
    }

    fn end_line(&mut self) -> Parsed<()> {
        if !self.peek().is_empty() {
            return self.fail("the end of the line");
        }
        self.skip_blank_lines();
        Ok(())
    }
}

fn variable(cursor: &mut Cursor) -> Parsed<Variable> {
    let loc = cursor.loc();
    Ok(Variable {
        name: cursor.string()?,
        size: cursor.number("size")?,
        align: cursor.number("align")?,
        padding: cursor.optional("padding", |cursor| cursor.read("a number"))?.unwrap_or(0),
        loc,
    })
}

fn global(cursor: &mut Cursor) -> Parsed<GlobalVariable> {
    Ok(GlobalVariable {
        space: cursor.read("an address space")?,
        variable: variable(cursor)?,
        linkage: cursor.linkage(),
        section: cursor.optional("section", Cursor::string)?,
        host_name: cursor.optional("host", Cursor::string)?,
        initializer: cursor.optional("=", |cursor| cursor.parenthesized(datum))?,
    })
}

fn datum(cursor: &mut Cursor) -> Parsed<Datum> {
    if let Some(bytes) = cursor.optional("bytes", Cursor::bytes)? {
        return Ok(Datum::Bytes(bytes));
    }
    let symbol = |word: &str| {
        Func::from_text(word).map(Symbol::Function).or(Global::from_text(word).map(Symbol::Global))
    };
    let Some(symbol) = cursor.accept(symbol) else { return cursor.number("zeros").map(Datum::Zeros) };
    cursor
        .accept(integer)
        .map_or_else(|| cursor.fail("an offset"), |offset| Ok(Datum::Address(symbol, offset as i64)))
}

fn integer(word: &str) -> Option<u64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => word.parse::<i64>().ok().map(i64::cast_unsigned),
    }
}

fn function(cursor: &mut Cursor) -> Parsed<Function> {
    let loc = cursor.loc();
    let is_kernel = cursor.eat("kernel");
    if !is_kernel {
        cursor.expect("function")?;
    }
    let mut func = Function::new(cursor.string()?, loc);
    func.linkage = cursor.linkage();
    func.returns =
        cursor.optional("returns", |cursor| cursor.list(|c| c.read("a type")))?.unwrap_or_default();
    if is_kernel {
        func.kernel = Some(kernel_header(cursor)?);
    } else {
        cursor.expect("{")?;
        cursor.end_line()?;
    }
    while cursor.declares(func.slots.next_key())? {
        let variable = variable(cursor)?;
        let origin = if cursor.eat("vector") { SlotOrigin::VectorRegister } else { SlotOrigin::Variable };
        func.slots.push(SlotData { variable, origin });
        cursor.end_line()?;
    }
    let mut body = Body { func, values: FxHashMap::default(), blocks: FxHashMap::default() };
    while !cursor.eat("}") {
        body.block(cursor)?;
    }
    verify::function(&body.func).map_err(|violation| Diagnostic::error(loc, violation.to_string()))?;
    passes::compact(&mut body.func);
    Ok(body.func)
}

fn kernel_header(cursor: &mut Cursor) -> Parsed<Kernel> {
    let required_size = cursor.optional("requires", |cursor| {
        cursor.list(|cursor| cursor.read("a size"))?.try_into().or_else(|_| cursor.fail("three sizes"))
    })?;
    let vector_type_hint = cursor.optional("hint", Cursor::string)?;
    cursor.expect("{")?;
    cursor.end_line()?;
    let mut params = Vec::new();
    while cursor.eat("param") {
        params.push(KernelParam {
            name: cursor.string()?,
            size: cursor.number("size")?,
            align: cursor.number("align")?,
            offset: cursor.number("at")?,
            pointee: cursor.optional("points", |cursor| cursor.read("an address space"))?,
            pointee_align: cursor.optional("aligned", |cursor| cursor.read("a number"))?,
        });
        cursor.end_line()?;
    }
    Ok(Kernel { params, required_size, vector_type_hint })
}

/// A function, and what the numbers in its text stand for.
struct Body {
    func: Function,
    values: FxHashMap<usize, Value>,
    blocks: FxHashMap<usize, Block>,
}

impl Body {
    fn block(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let block = self.block_name(cursor)?;
        self.func.layout.push(block);
        for (name, ty) in cursor.parenthesized(definition)? {
            self.values.insert(name.index(), self.func.append_param(block, ty));
        }
        self.func[block].label = cursor.optional("label", Cursor::string)?.map(Into::into);
        self.func[block].unrolling = match cursor.optional("unrolled", |cursor| cursor.read("a number"))? {
            Some(factor) => Unrolling::Times(factor),
            None if cursor.eat("remainder") => Unrolling::Remainder,
            None => Unrolling::None,
        };
        self.func[block].is_rare = cursor.eat("rare");
        cursor.expect(":")?;
        loop {
            cursor.end_line()?;
            let loc = cursor.loc();
            if let Some(terminator) = self.terminator(cursor)? {
                Builder { func: &mut self.func, block, loc }.terminate(terminator);
                return cursor.end_line();
            }
            let mut results = Vec::new();
            if Value::from_text(cursor.peek()).is_some() {
                results = cursor.list(definition)?;
                cursor.expect("=")?;
            }
            let op = cursor.read("an operation")?;
            let args = cursor.list(|cursor| self.operand(cursor))?;
            let types: Vec<Type> = results.iter().map(|&(_, ty)| ty).collect();
            let values = Builder { func: &mut self.func, block, loc }.inst(op, &args, &types);
            self.values.extend(results.iter().map(|(name, _)| name.index()).zip(values));
        }
    }

    fn terminator(&mut self, cursor: &mut Cursor) -> Parsed<Option<Terminator>> {
        Ok(if cursor.eat("jump") {
            Some(Terminator::Jump(self.edge(cursor)?))
        } else if cursor.eat("branch") {
            let condition = self.operand(cursor)?;
            let mut edge = || cursor.expect(",").and_then(|()| self.edge(cursor));
            Some(Terminator::Branch(condition, [edge()?, edge()?]))
        } else if cursor.eat("return") {
            Some(Terminator::Return(cursor.list(|cursor| self.operand(cursor))?.into()))
        } else {
            None
        })
    }

    fn edge(&mut self, cursor: &mut Cursor) -> Parsed<Edge> {
        let target = self.block_name(cursor)?;
        Ok(Edge::new(target, &cursor.parenthesized(|cursor| self.operand(cursor))?))
    }

    fn block_name(&mut self, cursor: &mut Cursor) -> Parsed<Block> {
        let name: Block = cursor.read("a block")?;
        Ok(*self.blocks.entry(name.index()).or_insert_with(|| self.func.create_block()))
    }

    fn operand(&mut self, cursor: &mut Cursor) -> Parsed<Value> {
        if let Some(&value) = cursor.accept(|word| self.values.get(&Value::from_text(word)?.index())) {
            return Ok(value);
        }
        let bits = cursor.accept(integer);
        if bits.is_none() && !cursor.eat("undef") {
            return cursor.fail("a constant, or a value that is defined above");
        }
        let ty = type_suffix(cursor)?;
        Ok(match bits {
            Some(bits) => self.func.constant(ty, bits),
            None => self.func.undef(ty),
        })
    }
}

fn definition(cursor: &mut Cursor) -> Parsed<(Value, Type)> {
    Ok((cursor.read("a value")?, type_suffix(cursor)?))
}

fn type_suffix(cursor: &mut Cursor) -> Parsed<Type> {
    cursor.expect(":")?;
    cursor.read("a type")
}
