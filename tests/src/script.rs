//! Test files: PISA whose `//!` comments say how to launch it and what must come out.
//!
//! | Directive | Meaning |
//! |---|---|
//! | `link PATH` | Another file of the program |
//! | `run KERNEL GLOBAL LOCAL [OFFSET]` | Starts a launch |
//! | `arg ARGUMENT` | Its next argument, as for `pisac run`, or `noise:SEED:BYTES` |
//! | `printf ARGUMENT` | Its printf buffer |
//! | `expect LIST` | More of what the last buffer must hold; without any, it must not change |
//! | `fault TEXT` | The interpreter must stop with this text. Nothing else runs the launch |
//! | `amd-refuses TEXT` | AMD targets must refuse the program with this text |
//! | `cdna-refuses TEXT` | The same of CDNA only |
//! | `stress-seed N` | The seed of the stress switches, which is otherwise 0 |

use std::fmt::Write;
use std::path::Path;

use pisac_arguments::Element;
use pisac_interpreter::{Argument, Launch, Range};

use crate::{Engine, Program, Target, VECTOR_BITS, values};

pub struct Script {
    /// The name and the text of each file.
    files: Vec<(String, String)>,
    cases: Vec<Case>,
    amd_refusal: Option<String>,
    cdna_refusal: Option<String>,

    stress_seed: u64,
}

struct Case {
    launch: Launch,
    /// One for each buffer, in the order of [`buffers`].
    expected: Vec<Expected>,
    fault: Option<String>,
}

struct Expected {
    element: Element,
    /// Empty if the buffer must not change.
    bytes: Vec<u8>,
}

/// The buffers among the arguments, then the printf buffer.
pub(crate) fn buffers(launch: &Launch) -> impl Iterator<Item = &[u8]> {
    let arguments = launch.arguments.iter().filter_map(|argument| match argument {
        Argument::Buffer(bytes) => Some(bytes),
        _ => None,
    });
    arguments.chain(&launch.printf_buffer).map(Vec::as_slice)
}

/// Says where buffer `index` first differs from what it must be.
pub(crate) fn compare(index: usize, element: Element, actual: &[u8], expected: &[u8]) -> Result<(), String> {
    if actual == expected {
        return Ok(());
    }
    let pairs = element.split(actual).zip(element.split(expected)).enumerate();
    let wrong: Vec<_> = pairs.filter(|(_, (actual, expected))| actual != expected).collect();
    let Some(&(at, (actual, expected))) = wrong.first() else {
        return Err(format!(
            "buffer {index} has {} bytes, but {} are expected",
            actual.len(),
            expected.len()
        ));
    };
    let [actual, expected] = [actual, expected].map(|bits| format!("{} ({bits:#x})", element.show(bits)));
    Err(format!("element {at} of buffer {index} is {actual}, not {expected}; {} are wrong", wrong.len()))
}

/// The `expect` directives for a buffer of `x32`.
pub(crate) fn write_expectation(text: &mut String, bytes: &[u8]) {
    let words: Vec<_> = Element::X32.split(bytes).collect();
    let item = |run: &[u64]| {
        if let [word] = run { format!("{word:x}") } else { format!("{:x}*{}", run[0], run.len()) }
    };
    for line in words.chunk_by(PartialEq::eq).map(item).collect::<Vec<_>>().chunks(10) {
        let _ = writeln!(text, "//!   expect {}", line.join(" "));
    }
}

fn sizes<T: std::str::FromStr>(text: &str) -> Result<Vec<T>, String> {
    text.split(',').map(|size| size.parse().map_err(|_| format!("`{size}` is not a size"))).collect()
}

fn argument(text: &str) -> Result<(Argument, Element), String> {
    if let Some((seed, size)) = text.strip_prefix("noise:").and_then(|rest| rest.split_once(':')) {
        return Ok((Argument::Buffer(values::noise(sizes(seed)?[0], sizes(size)?[0])), Element::X32));
    }
    pisac_arguments::parse(text)
}

impl Script {
    pub fn read(path: &Path) -> Result<Self, String> {
        let read = |path: &Path| {
            let text =
                std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
            Ok::<_, String>((path.display().to_string(), text))
        };
        let (name, text) = read(path)?;
        let mut script = Self {
            files: vec![(name.clone(), text.clone())],
            cases: Vec::new(),
            amd_refusal: None,
            cdna_refusal: None,
            stress_seed: 0,
        };
        for (number, line) in (1..).zip(text.lines()) {
            let Some(directive) = line.trim().strip_prefix("//!") else { continue };
            match directive.trim().split_once(' ').unwrap_or((directive, "")) {
                ("link", other) => script.files.push(read(&path.with_file_name(other))?),
                (word, rest) => {
                    script.directive(word, rest).map_err(|error| format!("{name}:{number}: {error}"))?
                }
            }
        }
        let asserts = |case: &Case| {
            case.fault.is_some() || case.expected.iter().any(|expected| !expected.bytes.is_empty())
        };
        if script.cases.is_empty() || !script.cases.iter().all(asserts) {
            return Err(format!("{name}: a test needs a `run`, and each needs an `expect` or a `fault`"));
        }
        Ok(script)
    }

    fn directive(&mut self, word: &str, rest: &str) -> Result<(), String> {
        match (word, self.cases.last_mut()) {
            ("amd-refuses", _) => self.amd_refusal = Some(rest.into()),
            ("cdna-refuses", _) => self.cdna_refusal = Some(rest.into()),
            ("stress-seed", _) => self.stress_seed = sizes(rest)?[0],
            ("run", _) => {
                let (kernel, global, local, offset) = match rest.split_whitespace().collect::<Vec<_>>()[..] {
                    [kernel, global, local] => (kernel, global, local, "0"),
                    [kernel, global, local, offset] => (kernel, global, local, offset),
                    _ => {
                        return Err(
                            "expected a kernel, a global size, a local size and perhaps an offset".into()
                        );
                    }
                };
                let range = Range::new(&sizes(global)?, &sizes(local)?, &sizes(offset)?);
                let launch =
                    Launch { kernel: kernel.into(), range, arguments: Vec::new(), printf_buffer: None };
                self.cases.push(Case { launch, expected: Vec::new(), fault: None });
            }
            ("arg" | "printf", Some(case)) => {
                let (argument, element) = argument(rest)?;
                if matches!(argument, Argument::Buffer(_)) {
                    case.expected.push(Expected { element, bytes: Vec::new() });
                }
                match argument {
                    Argument::Buffer(bytes) if word == "printf" => case.launch.printf_buffer = Some(bytes),
                    argument => case.launch.arguments.push(argument),
                }
            }
            ("expect", Some(case)) => {
                let expected = case.expected.last_mut().ok_or("`expect` must follow a buffer")?;
                expected.bytes.extend(expected.element.parse_list(rest)?);
            }
            ("fault", Some(case)) => case.fault = Some(rest.into()),
            _ => return Err(format!("`{word}` is no directive, or must follow a `run`")),
        }
        Ok(())
    }

    fn cases_for(&self, engine: Engine) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(move |case| case.fault.is_none() || engine == Engine::REFERENCE)
    }

    pub fn runs_on(&self, engine: Engine) -> bool {
        self.cases_for(engine).next().is_some()
    }

    pub fn program(&self) -> Result<Program, String> {
        let program = Program::new(self.files.iter().map(|(name, text)| (name.as_str(), text.as_str())))?;
        Ok(Program { stress_seed: self.stress_seed, ..program })
    }

    /// Those that must not fault.
    pub fn valid_launches(&self) -> impl Iterator<Item = &Launch> {
        self.cases.iter().filter(|case| case.fault.is_none()).map(|case| &case.launch)
    }

    pub fn check(&self, engine: Engine) -> Result<(), String> {
        let program = self.program()?;
        let executable = engine.compile(&program);
        let refusal = match engine.target {
            Target::Amd(cpu) if cpu.wave_size() == 64 && self.cdna_refusal.is_some() => &self.cdna_refusal,
            Target::Amd(_) => &self.amd_refusal,
            _ => &None,
        };
        if let Some(text) = refusal {
            return fails_with(executable, text);
        }
        let executable = executable?;
        let cases: Vec<_> = self.cases_for(engine).collect();
        let launches: Vec<_> = cases.iter().map(|case| case.launch.clone()).collect();
        let mut errors = Vec::new();
        for run in executable.run(&launches, VECTOR_BITS)? {
            let case = cases[run.index];
            let verdict = match &case.fault {
                Some(text) => fails_with(run.result, text),
                None => run.check(|finished| case.judge(finished)),
            };
            errors.extend(verdict.err().map(|error| format!("{}: {error}", case.launch.kernel)));
        }
        errors.extend(executable.check_assembly().err());
        if errors.is_empty() { Ok(()) } else { Err(errors.join("\n")) }
    }
}

fn fails_with<T>(result: Result<T, String>, text: &str) -> Result<(), String> {
    match result {
        Err(error) if error.contains(text) => Ok(()),
        Err(error) => Err(format!("expected `{text}`, but got: {error}")),
        Ok(_) => Err(format!("expected `{text}`, but all went well")),
    }
}

impl Case {
    fn judge(&self, finished: &Launch) -> Result<(), String> {
        let mut each = buffers(&self.launch).zip(buffers(finished)).zip(&self.expected).enumerate();
        each.try_for_each(|(index, ((before, after), Expected { element, bytes }))| {
            compare(index, *element, after, if bytes.is_empty() { before } else { bytes })
        })
    }
}
