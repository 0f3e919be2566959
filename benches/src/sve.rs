//! Modelled cycles on a Neoverse core: QEMU says which instructions run, and `llvm-mca` times them.

use std::collections::BTreeMap;
use std::fmt::Write;

use pisac_interpreter::{Argument, Launch};
use pisac_tests::tool::Scratch;

use crate::estimates::{self, Comparison, ReportedLoop};
use crate::examples::{Example, Language};
use crate::{Pair, Result, text};

/// PISA fuses nothing that the source does not, and sets no `errno`.
pub const CLANG_FLAGS: &[&str] =
    &["--target=aarch64-linux-gnu", "-O3", "-ffp-contract=off", "-fno-math-errno"];

/// Makes QEMU log every instruction.
const TRACE: &[&str] = &["-singlestep", "-d", "exec,nochain", "-D", "trace"];

/// A core that is modelled.
#[derive(Clone, Copy)]
pub struct Core {
    /// Its names to pisac and to LLVM.
    pub target: &'static str,
    pub cpu: &'static str,
    vector_bytes: u32,
}

impl Core {
    pub const V2: Self = Self { target: "sve2", cpu: "neoverse-v2", vector_bytes: 16 };
    pub const V1: Self = Self { target: "neoverse-v1", cpu: "neoverse-v1", vector_bytes: 32 };

    fn flag(self) -> String {
        format!("-mcpu={}", self.cpu)
    }
}

pub struct Measurement {
    pub cycles: u64,
    pub instructions: u64,
    /// Whether at least a tenth of the instructions work on vectors.
    pub vectorized: bool,
    /// Each instruction that ran, and how often.
    pub profile: String,
}

pub fn measure(example: &Example, core: Core) -> Result<Pair<Measurement>> {
    let ours = Executable::from_pisa(example, core)?;
    let theirs = Executable::from_c(example, core)?;
    example.compare(&theirs.run(TRACE)?, &ours.run(TRACE)?)?;
    Ok(Pair { pisac: ours.model()?, llvm: theirs.model()? })
}

pub fn compare_estimate(example: &Example, core: Core) -> Result<Comparison> {
    let ours = Executable::from_pisa(example, core)?;
    ours.run(TRACE)?;
    let listing = ours.disassembly()?;
    let code: BTreeMap<u64, &str> = listing.lines().filter_map(disassembled).collect();
    let trace = ours.call(&code)?;
    let compiled = example.compile(core.target.parse().map_err(|error| format!("{error}"))?)?;
    let loops = ReportedLoop::all(&compiled, &listing)?;
    let main = estimates::main_loop(&loops, &trace)?;
    let own = main.share_of(&trace);
    Ok(Comparison {
        estimated: main.cycles,
        modelled: ours.cycles(&code, &own)? as f64 / main.turns(&own) as f64,
    })
}

/// The launch as the C version leaves it.
pub fn run_c(example: &Example) -> Result<Launch> {
    Executable::from_c(example, Core::V2)?.run(&[])
}

/// A static program that makes one call between two marks, and prints the buffers.
struct Executable<'a> {
    launch: &'a Launch,
    scratch: Scratch,
    core: Core,
}

impl<'a> Executable<'a> {
    fn from_pisa(example: &'a Example, core: Core) -> Result<Self> {
        let (launch, scratch) = (&example.launch, Scratch::new()?);
        let compiled = example.compile(core.target.parse().map_err(|error| format!("{error}"))?)?;
        scratch.write("kernel.o", compiled.object().map_err(|error| error.to_string())?)?;
        scratch.write("kernel.h", compiled.header().map_err(|error| error.to_string())?)?;
        let program = example.program()?;
        let (.., kernel) = program.module.kernels().next().ok_or("the example has no kernel")?;
        let mut setup = format!("_Alignas(16) static char arguments[{}];\n", kernel.argument_bytes());
        for (index, param) in kernel.params.iter().enumerate() {
            _ = writeln!(setup, "memcpy(arguments + {}, &argument{index}, {});", param.offset, param.size);
        }
        let ([x, y, z], [width, height, depth]) = (launch.range.local_size, launch.range.global_size);
        let dimensions = launch.range.dimensions;
        _ = writeln!(
            setup,
            "static pisa_range range = {{{dimensions}, {{{x}, {y}, {z}}}, {{{width}, {height}, {depth}}}}};"
        );
        let call = format!("status = {}_launch(&range, arguments)", launch.kernel);
        Self { launch, scratch, core }.link("#include \"kernel.h\"", &setup, &call)
    }

    fn from_c(example: &'a Example, core: Core) -> Result<Self> {
        let (launch, scratch) = (&example.launch, Scratch::new()?);
        scratch.run(
            "clang-22",
            &[CLANG_FLAGS, &[&core.flag(), "-c", &example.path(Language::C), "-o", "kernel.o"]].concat(),
        )?;
        // Integers and floats go in separate registers, so the types are needed to pass them.
        let source = example.source(Language::C)?;
        let opening = format!("void {}(", launch.kernel);
        let parameters = source.split_once(&opening).and_then(|(_, rest)| rest.split_once(')'));
        let (parameters, _) = parameters.ok_or("the C version has no function of the kernel's name")?;
        let typed = |(index, parameter): (usize, &str)| {
            let scalar = if parameter.trim().starts_with("float ") { "float" } else { "unsigned" };
            let ty = if parameter.contains('*') { "void *" } else { scalar };
            (ty, format!("__builtin_bit_cast({ty}, argument{index})"))
        };
        let (types, arguments): (Vec<_>, Vec<_>) = parameters.split(',').enumerate().map(typed).unzip();
        let declaration = format!("{opening}{});", types.join(", "));
        Self { launch, scratch, core }.link(
            &declaration,
            "",
            &format!("{}({})", launch.kernel, arguments.join(", ")),
        )
    }

    fn link(self, declarations: &str, setup: &str, call: &str) -> Result<Self> {
        let Self { launch, scratch, .. } = &self;
        let (mut variables, mut output) = (String::new(), String::new());
        for (index, argument) in launch.arguments.iter().enumerate() {
            let (Argument::Buffer(bytes) | Argument::Value(bytes)) = argument else { continue };
            scratch.write(&format!("data{index}"), bytes)?;
            _ = writeln!(
                variables,
                "_Alignas(64) static unsigned char data{index}[] = {{\n#embed \"data{index}\"\n}};"
            );
            if let Argument::Buffer(_) = argument {
                _ = writeln!(variables, "void *argument{index} = data{index};");
                _ = writeln!(output, "fwrite(data{index}, 1, sizeof data{index}, stdout);");
            } else {
                _ = writeln!(variables, "unsigned argument{index} = *(unsigned *)data{index};");
            }
        }
        let main = format!(
            "#include <stdio.h>\n#include <string.h>\n{declarations}\nint main(void) {{\nint status = 0;\n\
             {variables}{setup}__asm__ volatile(\"{MARK}\");\n{call};\n__asm__ volatile(\"{MARK}\");\n\
             {output}return status;\n}}\n"
        );
        scratch.write("main.c", main)?;
        let flags =
            ["-O0", "-std=gnu23", "-static", "-fuse-ld=lld", "main.c", "kernel.o", "-lm", "-o", "main"];
        scratch.run("clang-22", &[CLANG_FLAGS, &flags].concat())?;
        Ok(self)
    }

    fn run(&self, flags: &[&str]) -> Result<Launch> {
        let cpu = format!("max,pauth-impdef=on,sve-default-vector-length={}", self.core.vector_bytes);
        let machine = ["-cpu", &cpu];
        let output = self.scratch.run("qemu-aarch64", &[&machine, flags, &["./main"]].concat())?;
        let (mut output, mut finished) = (&output[..], self.launch.clone());
        for argument in &mut finished.arguments {
            if let Argument::Buffer(bytes) = argument {
                *bytes = output.split_off(..bytes.len()).ok_or("the output is cut short")?.to_vec();
            }
        }
        Ok(finished)
    }

    fn disassembly(&self) -> Result<String> {
        let flags = ["-d", &format!("-{}", self.core.flag()), "--no-show-raw-insn", "main"];
        self.scratch.run("llvm-objdump-22", &flags).map(text)
    }

    /// The addresses that the last run executed between the marks.
    fn call(&self, code: &BTreeMap<u64, &str>) -> Result<Vec<u64>> {
        let trace = text(self.scratch.read("trace")?);
        let executed = trace.lines().filter_map(traced_address).filter(|address| code.contains_key(address));
        let is_work = |address: &u64| code[address] != MARK;
        Ok(executed.skip_while(is_work).skip(1).take_while(is_work).collect())
    }

    fn cycles(&self, code: &BTreeMap<u64, &str>, addresses: &[u64]) -> Result<u64> {
        let mut lines = BTreeMap::new();
        let mut input = String::from("target:\n");
        for address in addresses {
            input.extend([lines.entry(address).or_insert_with(|| for_model(code[address])), "\n"]);
        }
        self.scratch.write("trace.s", input)?;
        let views = ["-instruction-info=0", "-resource-pressure=0", "-iterations=1", "trace.s"];
        let summary = self
            .scratch
            .run("llvm-mca-22", &[&["-mtriple=aarch64", &self.core.flag()][..], &views].concat())?;
        let cycles =
            text(summary).lines().find_map(|line| line.strip_prefix("Total Cycles:")?.trim().parse().ok());
        cycles.ok_or_else(|| "llvm-mca gave no cycle count".into())
    }

    /// Times the trace of the last run.
    fn model(&self) -> Result<Measurement> {
        let listing = self.disassembly()?;
        let code: BTreeMap<u64, &str> = listing.lines().filter_map(disassembled).collect();
        let call = self.call(&code)?;
        let mut counts = BTreeMap::<u64, u64>::new();
        for &address in &call {
            *counts.entry(address).or_default() += 1;
        }
        let vector: u64 =
            counts.iter().filter(|(address, _)| names_a_vector(code[address])).map(|(_, count)| count).sum();
        let profile =
            counts.iter().map(|(address, count)| format!("{count:8} {address:x}  {}\n", code[address]));
        Ok(Measurement {
            cycles: self.cycles(&code, &call)?,
            instructions: call.len() as u64,
            vectorized: 10 * vector >= call.len() as u64,
            profile: profile.collect(),
        })
    }
}

/// An instruction that does nothing, and that no compiler emits.
const MARK: &str = "sevl";

/// The address and the text on a line from `llvm-objdump`.
fn disassembled(line: &str) -> Option<(u64, &str)> {
    let (address, instruction) = line.split_once(':')?;
    Some((u64::from_str_radix(address.trim(), 16).ok()?, instruction.split("//").next()?.trim()))
}

/// The second field in the brackets of a line from QEMU.
fn traced_address(line: &str) -> Option<u64> {
    u64::from_str_radix(line.strip_prefix("Trace")?.split('/').nth(1)?, 16).ok()
}

/// What stands for an instruction in the model's input.
fn for_model(line: &str) -> String {
    let line = match line.find(" <").and_then(|symbol| line[..symbol].rfind("0x")) {
        Some(address) => format!("{}target", &line[..address]),
        None => line.to_owned(),
    };
    match line.split_once('\t') {
        // The model would charge for a callee that it cannot see, and here the callee follows.
        Some(("bl", target)) => format!("b {target}"),
        Some(("blr", register)) => format!("br {register}"),
        Some((mnemonic, operands)) => {
            as_load_and_store(mnemonic, operands).or_else(|| without_writeback(&line)).unwrap_or(line)
        }
        None => line,
    }
}

/// The model has no figures for atomic updates.
fn as_load_and_store(mnemonic: &str, operands: &str) -> Option<String> {
    const UPDATES: [&str; 8] = ["add", "clr", "eor", "set", "smax", "smin", "umax", "umin"];
    let rest = mnemonic.strip_prefix("ld").or(mnemonic.strip_prefix("st"));
    let updates = rest.is_some_and(|rest| UPDATES.iter().any(|update| rest.starts_with(update)));
    let (registers, address) =
        operands.split_once(", [").filter(|_| updates || mnemonic.starts_with("swp"))?;
    let (operand, old) = registers.split_once(", ").unwrap_or((registers, "xzr"));
    Some(format!("ldr {old}, [{address}\nstr {operand}, [{address}"))
}

/// The model makes a written-back address wait for the data of the access. That would chain the
/// iterations of many of clang's loops, so the addition goes on a line of its own.
fn without_writeback(line: &str) -> Option<String> {
    let (_, address) = line.rsplit_once(" [")?;
    let (access, (base, step)) = match line.strip_suffix('!') {
        Some(access) => (access, address.strip_suffix("]!")?.split_once(", ")?),
        None => (line.rsplit_once(", ")?.0, address.split_once("], ")?),
    };
    Some(format!("{access}\nadd {base}, {base}, {step}"))
}

fn names_a_vector(line: &str) -> bool {
    let is_vector =
        |word: &str| word.strip_prefix(['z', 'v', 'q']).is_some_and(|number| number.parse::<u8>().is_ok());
    line.split(|c: char| !c.is_ascii_alphanumeric()).any(is_vector)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_the_tools_print() {
        assert_eq!(disassembled("  21a0: \tmov\tw8, #0x1  // =1"), Some((0x21a0, "mov\tw8, #0x1")));
        assert_eq!(
            traced_address("Trace 0: 0x7f00 [0000000001009331/00000000002001c4/00000001/00000201] main"),
            Some(0x2001c4)
        );
        assert_eq!(for_model("tbz\tw0, #0x3, 0x21a0 <main+0x10>"), "tbz\tw0, #0x3, target");
        assert_eq!(for_model("bl\t0x21a0 <memset>"), "b target");
        assert_eq!(for_model("ldadd\tw1, w2, [x3]"), "ldr w2, [x3]\nstr w1, [x3]");
        assert_eq!(for_model("stp\tq0, q1, [x2], #0x40"), "stp\tq0, q1, [x2]\nadd x2, x2, #0x40");
        assert_eq!(for_model("str\tx0, [sp, #-0x10]!"), "str\tx0, [sp, #-0x10]\nadd sp, sp, #-0x10");
        assert_eq!(for_model("ld1\t{ v0.s }[1], [x2]"), "ld1\t{ v0.s }[1], [x2]");
        assert!(names_a_vector("ld1w\t{ z0.s }, p0/z, [x0]") && !names_a_vector("cbz\tx1, target"));
    }
}
