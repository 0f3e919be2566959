//! The line markers of a C preprocessor: `# 12 "file" 1` as GCC and Clang write them, and `#line 12 "file"`.

use std::ops::Range;

pub(super) struct Marker {
    /// The marker's own line, without the line feed, and the index of that line.
    pub bytes: Range<usize>,
    pub line: u32,
    /// Absent where the file stays the same.
    pub file: Option<String>,
    /// The number of the line that follows.
    pub next_number: u32,
}

/// Finds the markers, and puts spaces in their place.
pub(super) fn take(text: &mut String) -> Vec<Marker> {
    let mut markers = Vec::new();
    if !text.contains('#') {
        return markers;
    }
    let mut blanked = String::with_capacity(text.len());
    for (line, whole) in (0..).zip(text.split_inclusive('\n')) {
        let content = whole.trim_end_matches('\n');
        let Some((next_number, file)) = parse(content) else {
            blanked += whole;
            continue;
        };
        markers.push(Marker { bytes: blanked.len()..blanked.len() + content.len(), line, file, next_number });
        blanked.extend(std::iter::repeat_n(' ', content.len()));
        blanked += &whole[content.len()..];
    }
    *text = blanked;
    markers
}

fn parse(line: &str) -> Option<(u32, Option<String>)> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start();
    let rest = rest.strip_prefix("line").unwrap_or(rest).trim();
    let Some((number, rest)) = rest.split_once([' ', '\t']) else { return Some((rest.parse().ok()?, None)) };
    let (name, flags) = rest.trim_start().strip_prefix('"')?.rsplit_once('"')?;
    let are_flags = flags.split_whitespace().all(|flag| flag.parse::<u8>().is_ok());
    are_flags.then_some((number.parse().ok()?, Some(unescape(name))))
}

/// Clang writes the bytes of a name that are not ASCII in octal.
fn unescape(name: &str) -> String {
    let mut bytes = Vec::new();
    let mut rest = name.as_bytes();
    loop {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4)
            }
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', escaped, ..] => (escaped, 2),
            [byte, ..] => (byte, 1),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

#[cfg(test)]
mod tests {
    use crate::{Loc, SourceMap};

    #[test]
    fn positions_follow_markers() {
        let text = "A\n# 0 \"<built-in>\"\n# 7 \"caf\\303\\251 \\\"\\\\.h\" 1 3\r\n\n B\n#line 4294967295\nC\nD\n\
                    #line 2 \"main\"\nE\n# 3 not a marker\n";
        let mut sources = SourceMap::default();
        sources.add("input", text.as_bytes()).unwrap();
        let place = |word| sources.position(Loc(text.find(word).unwrap() as u32)).unwrap().to_string();
        assert_eq!(place("A"), "input:1:1");
        assert_eq!(place("B"), "café \"\\.h:8:2");
        assert_eq!(place("D"), "café \"\\.h:4294967295:1");
        assert_eq!(place("E"), "main:2:1");
        assert_eq!(sources.names().len(), 3);
        let lines: Vec<_> = sources.lines().map(|line| line.text).collect();
        assert_eq!(lines, ["A", "", " B", "C", "D", "E", "# 3 not a marker", ""]);
    }
}
