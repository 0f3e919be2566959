//! The kinds of output, and where each goes.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::ValueEnum;
use pisac::{Target, internal};

use crate::console::Failure;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    Obj,
    Asm,
    Ir,
    Header,
    Report,
    ReportJson,
    Html,
    Cfg,
}

impl Kind {
    fn extension(self, targets: &[Target]) -> &'static str {
        match self {
            Self::Obj if targets[0].is_gpu() && targets.len() > 1 => "hipfb",
            Self::Obj if targets[0].is_gpu() => "hsaco",
            Self::Obj => "o",
            Self::Asm => "s",
            Self::Ir => "ir",
            Self::Header => "h",
            Self::Report => "txt",
            Self::ReportJson => "json",
            Self::Html => "html",
            Self::Cfg => "dot",
        }
    }
}

/// The value of one `--emit`: `KIND,KIND,...` or `KIND=PATH`.
#[derive(Clone)]
pub struct Request {
    kinds: Vec<Kind>,
    path: Option<PathBuf>,
}

impl FromStr for Request {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let kind = |word| {
            Kind::from_str(word, false).map_err(|_| {
                let names = Kind::value_variants().iter().filter_map(Kind::to_possible_value);
                format!(
                    "`{word}` is none of {}",
                    names.map(|name| name.get_name().to_owned()).collect::<Vec<_>>().join(", ")
                )
            })
        };
        Ok(match text.split_once('=') {
            Some((word, path)) => Self { kinds: vec![kind(word)?], path: Some(path.into()) },
            None => Self { kinds: text.split(',').map(kind).collect::<Result<_, _>>()?, path: None },
        })
    }
}

pub struct Output {
    pub kind: Kind,
    /// `None` is standard output.
    pub path: Option<PathBuf>,
}

/// One output without a path of its own goes to `-o`, or else to standard output if it is text.
/// Otherwise such outputs are named after `-o` or the first input, each with its own extension.
pub fn plan(
    requests: &[Request],
    out: Option<&Path>,
    inputs: &[PathBuf],
    targets: &[Target],
) -> Result<Vec<Output>, Failure> {
    let usage = |message: String| Err(Failure::Usage(message));
    let unnamed = requests
        .iter()
        .filter(|request| request.path.is_none())
        .map(|request| request.kinds.len())
        .sum::<usize>();
    if unnamed == 0 && out.is_some() {
        return usage("`-o` names nothing, since every `--emit` has its own path".into());
    }
    let stem =
        out.or(inputs[0].file_name().map(Path::new)).filter(|stem| !crate::console::is_standard_stream(stem));
    let mut outputs: Vec<Output> = Vec::new();
    for (kind, own) in
        requests.iter().flat_map(|request| request.kinds.iter().map(|&kind| (kind, &request.path)))
    {
        let path = match (own.as_deref().or(out.filter(|_| unnamed == 1)), stem) {
            (Some(path), _) => Some(path.to_owned()).filter(|path| !crate::console::is_standard_stream(path)),
            (None, _) if unnamed == 1 && kind != Kind::Obj => None,
            (None, Some(stem)) => Some(stem.with_extension(kind.extension(targets))),
            (None, None) => return usage("name the output with `-o` or `--emit KIND=PATH`".into()),
        };
        if path.is_none() && outputs.iter().any(|other| other.path.is_none()) {
            return usage("two outputs would go to standard output".into());
        }
        outputs.push(Output { kind, path });
    }
    Ok(outputs)
}

/// Refuses to write one file twice, or to write an input, however their paths are spelt.
pub fn check_distinct<'a>(
    outputs: impl Iterator<Item = &'a PathBuf>,
    inputs: &[PathBuf],
) -> Result<(), Failure> {
    let mut seen = Vec::new();
    for path in outputs {
        let file = internal::destination(path);
        if let Some(input) = inputs.iter().find(|input| input.canonicalize().is_ok_and(|input| input == file))
        {
            return Err(Failure::Usage(format!("an output would overwrite the input {}", input.display())));
        } else if seen.contains(&file) {
            return Err(Failure::Usage(format!("two outputs would go to {}", path.display())));
        }
        seen.push(file);
    }
    Ok(())
}
