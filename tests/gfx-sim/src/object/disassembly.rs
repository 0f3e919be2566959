//! Has `llvm-objdump` read the instructions, so that the simulator holds no encoding table that could repeat a
//! compiler's mistake.

use std::process::Command;

use super::Loaded;
use crate::decode::decode;
use crate::instruction::Instruction;
use crate::processor::Generation;

const DISASSEMBLER: &str = "llvm-objdump-22";

pub struct Listed {
    pub address: u64,
    /// Where the next instruction starts.
    pub end: u64,
    pub text: String,
    /// An instruction that is not understood is a fault only if a wave reaches it.
    pub instruction: Result<Instruction, String>,
}

/// The code of each file, without its `s_code_end` padding.
pub fn disassemble(files: &[&[u8]], generation: Generation) -> Loaded<Vec<Vec<Listed>>> {
    let output = run(files, generation).map_err(|error| format!("cannot run {DISASSEMBLER}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{DISASSEMBLER} failed: {}", String::from_utf8_lossy(&output.stderr)));
    }
    let text = String::from_utf8_lossy(&output.stdout);
    let listings = text.split(":\tfile format ").skip(1);
    Ok(listings
        .map(|listing| listing.lines().filter_map(|line| listed(line, generation)).collect())
        .collect())
}

fn run(files: &[&[u8]], generation: Generation) -> std::io::Result<std::process::Output> {
    let folder = tempfile::tempdir()?;
    let mut command = Command::new(DISASSEMBLER);
    command.current_dir(&folder).arg("--disassemble");
    if !generation.has_old_names() {
        // Without this, the high half of `v0` may be listed as `v128`.
        command.arg("--mattr=+real-true16");
    }
    for (number, bytes) in files.iter().enumerate() {
        std::fs::write(folder.path().join(number.to_string()), bytes)?;
        command.arg(number.to_string());
    }
    command.output()
}

/// Reads a line such as `\ts_endpgm // 000000001A00: BFB00000`.
fn listed(line: &str, generation: Generation) -> Option<Listed> {
    let (text, comment) = line.strip_prefix('\t')?.split_once("//")?;
    let text = text.trim();
    if text == "s_code_end" {
        return None;
    }
    let (address, words) = comment.split_once(':')?;
    let address = u64::from_str_radix(address.trim(), 16).ok()?;
    let encoding: Vec<_> =
        words.split_whitespace().map_while(|word| u32::from_str_radix(word, 16).ok()).collect();
    encoding.first()?;
    let instruction = decode(text, &encoding, generation);
    Some(Listed { address, end: address + 4 * encoding.len() as u64, text: text.to_owned(), instruction })
}
