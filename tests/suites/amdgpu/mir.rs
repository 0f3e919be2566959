//! Turns AMD assembly into LLVM's machine IR, by way of the operands that `llvm-mc` finds in it.

use std::fmt::Write;

/// An instruction as `-show-inst` prints it.
struct Instruction<'a> {
    text: &'a str,
    opcode: &'a str,
    operands: Vec<&'a str>,
}

enum Item<'a> {
    Label(&'a str),
    Instruction(Instruction<'a>),
}

/// The name and the code of each function.
fn functions(shown: &str) -> Vec<(&str, Vec<Item<'_>>)> {
    let mut functions: Vec<(&str, Vec<Item<'_>>)> = Vec::new();
    for line in shown.lines().take_while(|line| !line.contains(".p2alignl")) {
        let items = functions.last_mut().map(|(_, items)| items);
        if let Some((text, rest)) = line.split_once("; <MCInst #") {
            let opcode = rest.split([' ', '>']).nth(1).unwrap();
            items.unwrap().push(Item::Instruction(Instruction {
                text: text.trim(),
                opcode,
                operands: Vec::new(),
            }));
        } else if let Some((_, operand)) = line.split_once("<MCOperand ") {
            let Some(Item::Instruction(instruction)) = items.unwrap().last_mut() else { panic!("{line}") };
            instruction.operands.push(operand.trim_end_matches('>'));
        } else if let Some(label) = line.strip_suffix(':') {
            match items {
                Some(items) if label.starts_with(".L") => items.push(Item::Label(label)),
                _ => functions.push((label, Vec::new())),
            }
        }
    }
    functions
}

impl Instruction<'_> {
    fn is(&self, beginnings: &str) -> bool {
        beginnings.split(' ').any(|beginning| self.opcode.starts_with(beginning))
    }

    fn ends_block(&self) -> bool {
        self.is("S_BRANCH S_CBRANCH S_ENDPGM S_SETPC S_SET_PC")
    }

    fn results(&self) -> usize {
        let is_short =
            self.opcode.contains("_e32") || self.opcode.contains("_dpp") && !self.opcode.contains("_e64");
        let mnemonic = self.text.split(' ').next().unwrap();
        let is_atomic = mnemonic.contains("_atomic_")
            || self.is("DS_") && !self.is("DS_READ DS_LOAD DS_BPERMUTE DS_SWIZZLE");
        let carries = mnemonic.contains("_co_") || self.is("V_MAD_U64 V_MAD_I64 V_DIV_SCALE");
        match self.operands.first() {
            Some(first) if !first.starts_with("Reg:") => 0,
            None => 0,
            _ if is_atomic => self.opcode.contains("_RTN").into(),
            _ if mnemonic.contains("_store_")
                || self.is("S_CMP S_BITCMP S_SETREG S_SETPC S_SET_PC S_WAITCNT GLOBAL_PREFETCH V_CMPX") =>
            {
                0
            }
            _ if self.is("V_CMP") => (!is_short).into(),
            _ if self.is("V_DUAL") || self.is("V_") && carries && !is_short => 2,
            _ => 1,
        }
    }

    /// Some of these are more than the instruction has, where no hazard depends on them.
    fn implicit_operands(&self) -> Vec<&'static str> {
        let is_vector = !self.is("S_");
        let is_short =
            self.opcode.contains("_e32") || self.opcode.contains("_dpp") && !self.opcode.contains("_e64");
        let takes_carry = is_short && (self.text.contains("_co_ci_") || self.is("V_ADDC V_SUBB"));
        [
            (is_short && (self.text.contains("_co_") || self.is("V_CMP_")), "implicit-def $vcc"),
            (self.is("V_CMPX") || self.opcode.contains("SAVEEXEC"), "implicit-def $exec"),
            (!is_vector && !self.is("S_LOAD"), "implicit-def $scc, implicit $scc, implicit-def $mode"),
            (
                takes_carry
                    || is_short && self.opcode.contains("CNDMASK")
                    || self.is("V_DIV_FMAS S_CBRANCH_VCC"),
                "implicit $vcc",
            ),
            (self.is("FLAT SCRATCH"), "implicit $flat_scr"),
            (self.is("DS_"), "implicit $m0"),
            (true, "implicit $mode, implicit $exec"),
        ]
        .into_iter()
        .filter_map(|(applies, operands)| applies.then_some(operands))
        .collect()
    }

    /// The passes recognise some instructions only by the opcode that they have before encoding,
    /// and on CDNA they ask about the operands of all.
    fn mir_opcode(&self) -> String {
        let (generic, family) = self.opcode.rsplit_once('_').unwrap_or_default();
        if family == "vi" || family.starts_with("gfx9") {
            let is_long = self.is("V_")
                && !self.is("V_READ V_WRITELANE V_FMAAK V_FMAMK V_PK_ V_DOT")
                && !["_e32", "_e64", "_dpp"].iter().any(|form| generic.ends_with(form));
            let generic =
                if self.is("V_ADDC V_SUBB") { generic.replace("_CO_", "_") } else { generic.into() };
            return if is_long { generic + "_e64" } else { generic };
        }
        let generic = self.opcode.rsplit_once("_gfx").map_or(self.opcode, |(generic, _)| generic);
        if self.is("V_PERMLANE") {
            format!("{}_e64", generic.trim_end_matches("_e64"))
        } else if self.is("S_BRANCH S_CBRANCH S_ENDPGM S_WAITCNT S_NOP S_DENORM S_SETREG V_NOP") {
            generic.into()
        } else {
            self.opcode.into()
        }
    }
}

fn register(name: &str) -> String {
    let parts = name.split('_').filter(|part| !part.starts_with("gfx") && *part != "vi");
    format!("${}", parts.collect::<Vec<_>>().join("_").to_lowercase())
}

/// `shown` is the output of `llvm-mc -show-inst`.
pub fn convert(shown: &str) -> String {
    let (mut module, mut bodies) = (String::from("--- |\n"), String::new());
    for (name, items) in functions(shown) {
        let convention =
            if shown.contains(&format!(".amdhsa_kernel {name}\n")) { "amdgpu_kernel" } else { "" };
        writeln!(module, "  define {convention} void @{name}() {{ ret void }}").unwrap();
        writeln!(bodies, "---\nname: {name}\nbody: |\n  bb.0:").unwrap();
        // A block has the number of the item that starts it.
        let block = |label| {
            1 + items.iter().position(|item| matches!(item, Item::Label(name) if *name == label)).unwrap()
        };
        for (item, number) in items.iter().zip(1..) {
            let Item::Instruction(instruction) = item else {
                writeln!(bodies, "  bb.{number}:").unwrap();
                continue;
            };
            let mut operands: Vec<String> = Vec::new();
            for operand in &instruction.operands {
                operands.push(match operand.split_once(':').unwrap() {
                    ("Reg", name) => register(name),
                    ("Expr", label) if instruction.ends_block() => format!("%bb.{}", block(label)),
                    ("Expr", _) => "4096".into(),
                    (_, field) if instruction.is("S_SETREG_B32") => {
                        (field.parse::<i64>().unwrap() as i16).to_string()
                    }
                    (_, value) => value.into(),
                });
            }
            operands.extend(instruction.implicit_operands().into_iter().map(String::from));
            let (results, sources) = operands.split_at(instruction.results());
            let assignment = if results.is_empty() { String::new() } else { results.join(", ") + " = " };
            writeln!(bodies, "    {assignment}{} {}", instruction.mir_opcode(), sources.join(", ")).unwrap();
            if instruction.ends_block() && matches!(items.get(number), Some(Item::Instruction(_))) {
                writeln!(bodies, "  bb.{number}:").unwrap();
            }
        }
        bodies += "...\n";
    }
    module + "...\n" + &bodies
}
