//! PISA's spellings for the mnemonics and registers of NVIDIA's PTX, which newcomers often know better.

use super::qualifiers::starts_with_word;
use super::rows;

/// A type of PTX, as PISA writes it.
#[derive(Clone, Copy, PartialEq)]
enum Type<'a> {
    Float(&'static str),
    /// The letter `s`, `u` or `b`, and the width.
    Integer(char, &'a str),
}

impl<'a> Type<'a> {
    fn parse(word: &'a str) -> Option<Self> {
        Some(match word {
            "f16" => Self::Float("hf"),
            "f16x2" => Self::Float("hfx2"),
            "bf16" => Self::Float("bf"),
            "bf16x2" => Self::Float("bfx2"),
            "f32" => Self::Float("f"),
            "f64" => Self::Float("df"),
            _ => {
                let (letter, width) = (word.chars().next()?, word.get(1..)?);
                let is_integer = "sub".contains(letter) && ["8", "16", "32", "64", "128"].contains(&width);
                is_integer.then_some(Self::Integer(letter, width))?
            }
        })
    }

    fn bits(self) -> u32 {
        match self {
            Self::Float("hf" | "bf") => 16,
            Self::Float("df") => 64,
            Self::Float(_) => 32,
            Self::Integer(_, width) => width.parse().expect("the width is a number"),
        }
    }

    /// As arithmetic names it.
    fn word(self) -> String {
        match self {
            Self::Float(word) => word.into(),
            Self::Integer(..) => self.width(),
        }
    }

    /// As conversions name it.
    fn signed_word(self) -> String {
        match self {
            Self::Float(word) => word.into(),
            Self::Integer(_, width) => format!("{}{width}", self.letter()),
        }
    }

    fn width(self) -> String {
        format!("{}b", self.bits())
    }

    /// The first letter of the instructions that tell signs apart.
    fn letter(self) -> char {
        match self {
            Self::Float(_) => 'f',
            Self::Integer('s', _) => 's',
            Self::Integer(..) => 'u',
        }
    }
}

/// The valid mnemonic of PISA that does what `text` does in PTX.
pub(super) fn mnemonic(text: &str) -> Option<String> {
    let mut words = text.split('.');
    let opcode = words.next()?;
    let types: Vec<Type> = words.clone().filter_map(Type::parse).collect();
    let qualifiers: Vec<&str> = words.filter(|word| Type::parse(word).is_none()).collect();
    let ours = match (opcode, &types[..]) {
        ("bra", []) => "goto".into(),
        ("ret" | "exit", []) => "return".into(),
        ("bar" | "barrier", []) if qualifiers.contains(&"sync") => "barrier.workgroup".into(),
        ("membar", []) => format!("fence.seq_cst{}", carried(&qualifiers)),
        ("fence", []) => format!("fence{}", carried(&qualifiers)),
        ("cvt", &[to, from]) => conversion(to, from, &qualifiers),
        (_, &[ty]) => typed(opcode, ty, &qualifiers)?,
        _ => return None,
    };
    let is_valid = rows::all().any(|row| starts_with_word(&ours, row.name) && row.decode(&ours).is_ok());
    is_valid.then_some(ours)
}

/// The special register of PISA that stands for one of PTX's.
pub(crate) fn register(name: &str) -> Option<&'static str> {
    Some(match name {
        "%tid" => "%localid",
        "%ntid" => "%enqueuedlocalsize",
        "%ctaid" => "%groupid",
        "%nctaid" => "%groupcount",
        _ => return None,
    })
}

pub(crate) fn advice(ours: &str) -> String {
    format!("that looks like PTX; PISA spells this `{ours}`")
}

/// The qualifiers that carry over, each with its dot.
fn carried(qualifiers: &[&str]) -> String {
    let ours = qualifiers.iter().filter_map(|&word| {
        Some(match word {
            "rn" | "lo" | "sync" | "nc" | "approx" | "full" | "wide" => return None,
            "rm" | "rmi" => "rd",
            "rp" | "rpi" => "ru",
            "rni" => "re",
            "rzi" => "rz",
            "sat" => "dsat",
            "sc" => "seq_cst",
            "cta" => "workgroup",
            "gl" => "gpu",
            "sys" => "system",
            "local" => "private",
            "down" => "dn",
            "bfly" => "xor",
            "exch" => "xchg",
            "inc" => "incwrap",
            "dec" => "decwrap",
            _ => word,
        })
    });
    ours.flat_map(|word| [".", word]).collect()
}

fn typed(opcode: &str, ty: Type, qualifiers: &[&str]) -> Option<String> {
    let is_float = matches!(ty, Type::Float(_));
    let (letter, word, rest) = (ty.letter(), ty.word(), carried(qualifiers));
    let kind = if is_float { 'f' } else { 'i' };
    let fast = if qualifiers.contains(&"approx") || qualifiers.contains(&"full") { ".fast" } else { "" };
    let full = if qualifiers.contains(&"wide") { ".full" } else { "" };
    Some(match opcode {
        "add" | "sub" | "abs" | "neg" => format!("{kind}{opcode}{rest}.{word}"),
        "mul" | "mad" | "min" | "max" => format!("{letter}{opcode}{full}{rest}.{word}"),
        "fma" => format!("fmad{rest}.{word}"),
        "div" | "sqrt" | "rsqrt" => format!("{letter}{opcode}{rest}{fast}.{word}"),
        "rem" => format!("{letter}div.rem.{word}"),
        "rcp" | "sin" | "cos" | "tanh" => format!("f{opcode}{rest}.{word}"),
        "ex2" => format!("fexp2{rest}.{word}"),
        "lg2" => format!("flog2{rest}.{word}"),
        "setp" => format!("{letter}cmp{rest}.{word}"),
        "selp" => format!("sel.{word}"),
        "shr" if letter == 's' => format!("asr.{word}"),
        "popc" => format!("cbit.{word}"),
        "brev" => format!("bfrev.{word}"),
        "bfe" => format!("{letter}bfe.{word}"),
        "mov" | "ld" | "st" | "shfl" => format!("{opcode}{rest}.{}", ty.width()),
        "atom" => {
            let signed = |word: &str| format!(".{letter}{word}");
            let rest = if is_float {
                rest
            } else {
                rest.replace(".min", &signed("min")).replace(".max", &signed("max"))
            };
            format!("{kind}atom{rest}.{word}")
        }
        // This also serves PISA's own names with PTX's types, as in `fadd.f32`.
        _ => format!("{opcode}{rest}.{word}"),
    })
}

fn conversion(to: Type, from: Type, qualifiers: &[&str]) -> String {
    let rest = carried(qualifiers);
    let widens = to.bits() > from.bits();
    let opcode = match (to, from) {
        (Type::Float(word), _) if to == from => return format!("frnd{rest}.{word}"),
        (Type::Float(_), Type::Float(_)) if widens => "fext",
        (Type::Float(_), Type::Float(_)) => "ftrunc",
        (Type::Float(_), _) => "i2f",
        (_, Type::Float(_)) => "f2i",
        _ => {
            let extension = if from.letter() == 's' { "sext" } else { "zext" };
            return format!(
                "{}.{}.{}{rest}",
                if widens { extension } else { "trunc" },
                to.width(),
                from.width()
            );
        }
    };
    format!("{opcode}.{}.{}{rest}", to.signed_word(), from.signed_word())
}
