//! Turns names from the source into names that are safe in generated text.
//!
//! A quoted PISA name may hold any character, and a plain one may be a keyword of C or Rust, or a
//! register to an assembler. Names that are safe already stay as they are, since users link to them.

use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// A symbol or label that the assemblers of all targets read without quotes.
    Assembly,
    /// An identifier of both C and C++.
    C,
    Rust,
}

/// The keywords of C and C++, and what `stddef.h`, `stdint.h` and the GNU dialects define.
const C_WORDS: &str = "NULL _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Generic _Imaginary _Noreturn \
    _Pragma _Static_assert _Thread_local alignas alignof and and_eq asm auto bitand bitor bool break case \
    catch char class co_await co_return co_yield compl concept const const_cast consteval constexpr \
    constinit continue decltype default delete do double dynamic_cast else enum explicit export extern \
    false float for friend goto if inline int linux long main mutable namespace new noexcept not not_eq \
    nullptr offsetof operator or or_eq private protected public register reinterpret_cast requires \
    restrict return short signed sizeof static static_assert static_cast std struct switch template this \
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unix unsigned using \
    virtual void volatile while xor xor_eq";

/// The keywords of Rust, and the variants of the prelude, which a parameter cannot shadow.
const RUST_WORDS: &str = "Err None Ok Self Some _ abstract as async await become box break const continue \
    crate do dyn else enum extern false final fn for gen if impl in let loop macro match mod move mut \
    override priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";

/// Operands that have no number in their name.
const ASSEMBLY_WORDS: &str = "exec exec_hi exec_lo execz flat_scratch flat_scratch_hi flat_scratch_lo fp \
    lds_direct lr null off pc scc shared_base shared_limit private_base private_limit sp vcc vcc_hi vcc_lo \
    vccz wsp wzr xnack_mask xzr";

impl Language {
    fn reserves(self, name: &str) -> bool {
        let among =
            |words: &str, name: &str| words.contains(name) && words.split(' ').any(|word| word == name);
        match self {
            Self::Assembly => {
                let name = name.to_ascii_lowercase();
                let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
                let numbered = stem != name && among("a acc b d h m p pn q s ttmp v w x z", stem);
                numbered || name.starts_with("src_") || among(ASSEMBLY_WORDS, &name)
            }
            Self::C => {
                let limit = ["_MIN", "_MAX", "_WIDTH", "_C"].iter().any(|suffix| name.ends_with(suffix));
                let builtin = name.starts_with("__") && name.ends_with("__") || name == "__cplusplus";
                limit || builtin || name.ends_with("_t") || among(C_WORDS, name)
            }
            Self::Rust => among(RUST_WORDS, name),
        }
    }

    /// The nearest safe name. Different names may give the same one: see [`Scope`].
    pub fn sanitize(self, name: &str) -> String {
        let mut safe: String =
            name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        if !safe.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            safe.insert(0, '_');
        }
        if self.reserves(&safe) {
            safe.insert_str(0, "pisa_");
            safe.push_str("_0");
        }
        safe
    }
}

/// A set of names that must differ from each other.
#[derive(Clone, Debug)]
pub struct Scope {
    language: Language,
    taken: FxHashSet<String>,
    /// The last number that each contested name got, so that many collisions stay cheap.
    suffixes: FxHashMap<String, u32>,
}

impl Scope {
    pub fn new(language: Language) -> Self {
        Self { language, taken: FxHashSet::default(), suffixes: FxHashMap::default() }
    }

    /// Keeps later names off one that the generated text uses itself.
    pub fn reserve(&mut self, name: impl Into<String>) {
        self.taken.insert(name.into());
    }

    /// A safe name that the scope has not given before.
    pub fn claim(&mut self, name: &str) -> String {
        let stem = self.language.sanitize(name);
        let mut candidate = stem.clone();
        while !self.taken.insert(candidate.clone()) {
            let suffix = self.suffixes.entry(stem.clone()).or_insert(1);
            *suffix += 1;
            candidate = format!("{stem}_{suffix}");
        }
        candidate
    }

    /// Claims each name, giving way to those that are safe already wherever they stand.
    pub fn claim_all<S: AsRef<str>>(&mut self, names: &[S]) -> Vec<String> {
        let names = || names.iter().map(AsRef::as_ref);
        let kept: Vec<bool> = names()
            .map(|name| self.language.sanitize(name) == name && self.taken.insert(name.to_owned()))
            .collect();
        names().zip(kept).map(|(name, kept)| if kept { name.to_owned() } else { self.claim(name) }).collect()
    }
}

/// `text` as a string literal for C, C++ or an assembler.
pub fn quoted(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        match byte {
            b'"' | b'\\' => literal.extend(['\\', byte.into()]),
            // Two question marks would start a trigraph.
            b' '..=b'~' if byte != b'?' => literal.push(byte.into()),
            _ => literal.push_str(&format!("\\{byte:03o}")),
        }
    }
    literal + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn safe_names_stay_and_others_change() {
        for (language, name, expected) in [
            (Language::Assembly, "saxpy", "saxpy"),
            (Language::Assembly, "_Z3foov", "_Z3foov"),
            (Language::Assembly, "V12", "pisa_V12_0"),
            (Language::Assembly, "vcc", "pisa_vcc_0"),
            (Language::Assembly, "\u{1}?f@@Z", "__f__Z"),
            (Language::C, "x", "x"),
            (Language::C, "class", "pisa_class_0"),
            (Language::C, "uint32_t", "pisa_uint32_t_0"),
            (Language::C, "a.b$c", "a_b_c"),
            (Language::C, "2d", "_2d"),
            (Language::Rust, "class", "class"),
            (Language::Rust, "", "pisa___0"),
            (Language::Rust, "self", "pisa_self_0"),
        ] {
            assert_eq!(language.sanitize(name), expected);
            assert_eq!(language.sanitize(expected), expected);
        }
    }

    #[test]
    fn collisions_spare_the_names_that_were_safe() {
        let mut scope = Scope::new(Language::C);
        scope.reserve("range");
        let names = scope.claim_all(&["a.b", "a$b", "a_b", "a_b_2", "range"]);
        assert_eq!(names, ["a_b_3", "a_b_4", "a_b", "a_b_2", "range_2"]);
    }

    #[test]
    fn literals_escape_what_could_end_them() {
        assert_eq!(quoted("a \"b\"\\\n??é"), r#""a \"b\"\\\012\077\077\303\251""#);
    }
}
