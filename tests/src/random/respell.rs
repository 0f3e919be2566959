//! Spells an instruction another way that means the same, mostly as LLVM would: a result passes through a
//! move, an index is widened before it is scaled, and a branch goes round a jump.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;

/// What each function declares for [`respell`].
pub(super) const DECLARATIONS: [&str; 3] = [".reg .16b %re16;", ".reg .32b %re32;", ".reg .64b %re64;"];

/// The instructions that write one scalar and do not read it.
const PLAIN: &[&str] =
    &["iadd", "isub", "umul", "umad", "and", "or", "xor", "shl", "shr", "asr", "umin", "umax", "sel"];

/// Lines that do what `line` does. The choice does not depend on `number`, which only names a label, so
/// it stays the same while a kernel shrinks.
pub(super) fn respell(line: &str, number: usize, seed: u64) -> Vec<String> {
    let mut hasher = DefaultHasher::new();
    (line, seed).hash(&mut hasher);
    let mut rng = Rng::with_seed(hasher.finish());
    let statement = line.strip_suffix(';').and_then(|statement| statement.split_once(' '));
    let Some((mnemonic, operands)) = statement else { return vec![line.into()] };
    let operands: Vec<&str> = operands.split(", ").collect();
    let mut spellings = vec![line.to_owned()];
    spellings.extend(branches(mnemonic, &operands, number));
    spellings.extend(arithmetic(mnemonic, &operands));
    spellings.extend(access(mnemonic, line));
    let chosen = &spellings[rng.usize(..spellings.len())];
    chosen.lines().map(str::to_owned).collect()
}

fn branches(mnemonic: &str, operands: &[&str], number: usize) -> Option<String> {
    let (condition, taken) = match (mnemonic, operands) {
        ("goto.cond", [condition, label]) => (condition, format!("goto {label};")),
        ("return.cond", [condition]) => (condition, "return;".into()),
        _ => return None,
    };
    let opposite = condition.strip_prefix('!').map_or(format!("!{condition}"), str::to_owned);
    Some(format!("goto.cond {opposite}, onward{number};\n{taken}\nonward{number}:"))
}

fn arithmetic(mnemonic: &str, operands: &[&str]) -> Vec<String> {
    let Some((name, width @ ("16b" | "32b" | "64b"))) = mnemonic.rsplit_once('.') else { return Vec::new() };
    let spare = format!("%re{}", &width[..2]);
    let is_register = |operand: &str| operand.starts_with('%');
    let mut spellings = Vec::new();
    if PLAIN.contains(&name) {
        let sources = operands[1..].join(", ");
        spellings.push(format!("{mnemonic} {spare}, {sources};\nmov.{width} {}, {spare};", operands[0]));
    }
    spellings.extend(match (name, operands) {
        ("iadd" | "umul" | "and" | "or" | "xor", [to, a, b]) => Some(format!("{mnemonic} {to}, {b}, {a};")),
        ("isub", [to, a, b]) if is_register(b) => {
            Some(format!("ineg.{width} {spare}, {b};\niadd.{width} {to}, {a}, {spare};"))
        }
        ("umad", [to, a, b, c]) => {
            Some(format!("umul.{width} {spare}, {a}, {b};\niadd.{width} {to}, {c}, {spare};"))
        }
        ("not", [to, a]) => Some(format!("xor.{width} {to}, {a}, -1;")),
        ("shl", [to, a, count]) => {
            let count = count.parse::<u32>().ok().filter(|&count| count < 15);
            count.map(|count| format!("umul.{width} {to}, {a}, {};", 1 << count))
        }
        ("umad.full" | "smad.full", [to, a, b, c]) if width == "32b" && is_register(a) => {
            let extend = if name == "umad.full" { "zext" } else { "sext" };
            let factor = b.parse::<u16>().ok();
            factor.map(|factor| {
                let scale = match factor.is_power_of_two() {
                    true => format!("shl.64b %re64, %re64, {};", factor.ilog2()),
                    false => format!("umul.64b %re64, %re64, {factor};"),
                };
                format!("{extend}.64b.32b %re64, {a};\n{scale}\niadd.64b {to}, {c}, %re64;")
            })
        }
        (_, [to, a, b]) => {
            swapped_comparison(name).map(|swapped| format!("{swapped}.{width} {to}, {b}, {a};"))
        }
        _ => None,
    });
    spellings
}

fn swapped_comparison(name: &str) -> Option<String> {
    let (kind @ ("ucmp" | "scmp"), relation) = name.split_once('.')? else { return None };
    let swapped = match relation {
        "lt" => "gt",
        "le" => "ge",
        "gt" => "lt",
        "ge" => "le",
        symmetric => symmetric,
    };
    Some(format!("{kind}.{swapped}"))
}

/// Adds the offset of a global address beforehand.
fn access(mnemonic: &str, line: &str) -> Option<String> {
    let (before, rest) = line.split_once('[').filter(|_| mnemonic.contains(".global"))?;
    let (address, after) = rest.split_once(']')?;
    let (base, offset) = address.split_once(" + ").filter(|(base, _)| base.starts_with('%'))?;
    let offset: i64 = offset.parse().ok()?;
    Some(format!("iadd.64b %re64, {base}, {offset};\n{before}[%re64]{after}"))
}
