//! The time of one wave alone on an RDNA SIMD, from the instructions that it executed.
//!
//! The wave issues in order. An instruction starts once its sources are ready, and a wait once the
//! accesses that it counts are done. The latencies and rates are those that Mesa's ACO assumes in its
//! statistics. `llvm-mca` would not do, since it lets the results of some loads be read at once.

use std::collections::{HashMap, VecDeque};

/// These only steer the hardware's own scheduling.
const HINTS: [&str; 4] = ["s_nop", "s_delay_alu", "s_clause", "s_code_end"];

const FIRST_SGPR: usize = 256;
const VCC: usize = FIRST_SGPR + 128;
const EXEC: usize = VCC + 1;

/// A queue of accesses that complete in order.
#[derive(Clone, Copy)]
enum Counter {
    Loads,
    Stores,
    /// Before RDNA 4 this also counts scalar loads.
    Shared,
    Scalar,
}

struct Instruction {
    issue_slots: u64,
    /// The cycles until its results can be read, or until its counter falls.
    latency: u64,
    counter: Option<Counter>,
    writes: Vec<usize>,
    reads: Vec<usize>,
    /// How many accesses may still be in flight when it starts.
    waits: Vec<(Counter, usize)>,
}

/// The instructions of a code object, by address.
pub struct Model(HashMap<u64, Instruction>);

impl Model {
    /// `listing` is the output of `llvm-objdump -d`.
    pub fn new(listing: &str) -> Self {
        let scalar = if listing.contains("s_wait_kmcnt") { Counter::Scalar } else { Counter::Shared };
        let decode = |line: &str| {
            let (text, comment) = line.strip_prefix('\t')?.split_once("//")?;
            let address = u64::from_str_radix(comment.split(':').next()?.trim(), 16).ok()?;
            (!starts_with_any(text, &HINTS)).then(|| (address, Instruction::new(text.trim(), scalar)))
        };
        Self(listing.lines().filter_map(decode).collect())
    }

    /// The cycles of a wave that executes the instructions at these addresses.
    pub fn cycles(&self, path: &[u64]) -> u64 {
        let mut now = 0;
        let mut ready = [0; EXEC + 1];
        let mut in_flight: [VecDeque<u64>; 4] = Default::default();
        for instruction in path.iter().filter_map(|address| self.0.get(address)) {
            for &(counter, allowed) in &instruction.waits {
                let queue = &mut in_flight[counter as usize];
                now = queue.drain(..queue.len().saturating_sub(allowed)).fold(now, u64::max);
            }
            now = instruction.reads.iter().map(|&register| ready[register]).fold(now, u64::max);
            let latency = if instruction.counter.is_some() { 0 } else { instruction.latency };
            for &register in &instruction.writes {
                ready[register] = now + latency;
            }
            now += instruction.issue_slots;
            if let Some(counter) = instruction.counter {
                in_flight[counter as usize].push_back(now + instruction.latency);
            }
        }
        now
    }
}

impl Instruction {
    /// `scalar` is the counter of scalar loads.
    fn new(text: &str, scalar: Counter) -> Self {
        let (issue_slots, latency, counter) = timing(text, scalar);
        let mut writes = Vec::new();
        let mut reads = Vec::new();
        for half in text.split("::") {
            let (name, operands) = half.trim().split_once(' ').unwrap_or((half, ""));
            for (index, operand) in operands.split(',').enumerate() {
                if index < result_count(name) {
                    writes.extend(registers(operand));
                }
                if index >= result_count(name) || name.contains("fmac") {
                    reads.extend(registers(operand));
                }
            }
            if contains_any(name, &["cmpx", "saveexec"]) {
                writes.push(EXEC);
            }
            if name.contains("exec") {
                reads.push(EXEC);
            }
            if contains_any(name, &["vcc", "dual_cndmask", "div_fmas"]) {
                reads.push(VCC);
            }
        }
        Self { issue_slots, latency, counter, writes, reads, waits: waits(text) }
    }
}

fn starts_with_any(text: &str, beginnings: &[&str]) -> bool {
    beginnings.iter().any(|beginning| text.starts_with(beginning))
}

fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

/// The issue slots, the latency and the counter.
fn timing(text: &str, scalar: Counter) -> (u64, u64, Option<Counter>) {
    let name = text.split(' ').next().unwrap_or(text);
    if let Some(operation) = name.strip_prefix("v_") {
        let transcendental = ["rcp", "rsq", "sqrt", "exp", "log", "sin", "cos"];
        let long_product = ["mul_lo_u32", "mul_hi_u32", "mul_hi_i32", "64_u32", "64_i32"];
        let (issue_slots, latency) = match operation {
            _ if name.contains("f64") => (16, 22),
            _ if starts_with_any(operation, &transcendental) => (1, 10),
            _ if contains_any(name, &long_product) => (4, 8),
            _ if contains_any(name, &["_b64", "_u64", "_i64"]) => (2, 6),
            _ => (1, 5),
        };
        (issue_slots, latency, None)
    } else if starts_with_any(name, &["global_", "flat_", "scratch_"]) {
        let returns =
            name.contains("_load") || name.contains("_atomic") && contains_any(text, &[" glc", "RETURN"]);
        (1, 320, Some(if returns { Counter::Loads } else { Counter::Stores }))
    } else if name.starts_with("s_load") {
        (1, 30, Some(scalar))
    } else if name.starts_with("ds_") {
        (1, 20, Some(Counter::Shared))
    } else {
        (1, 2, None)
    }
}

fn result_count(name: &str) -> usize {
    let none = ["s_cmp", "s_bitcmp", "s_branch", "s_cbranch", "s_wait", "s_setpc", "v_cmpx"];
    let two =
        ["v_add_co_", "v_sub_co_", "v_subrev_co_", "v_mad_u64", "v_mad_i64", "v_mad_co_", "v_div_scale"];
    if starts_with_any(name, &none) || name.contains("_store") {
        0
    } else {
        1 + usize::from(starts_with_any(name, &two))
    }
}

/// Those that an operand names, such as `-|v[2:3]|` or `vcc_lo`.
fn registers(operand: &str) -> Vec<usize> {
    let word = operand.split_whitespace().next().unwrap_or_default().trim_start_matches(['-', '|']);
    let first = match word.bytes().next() {
        _ if word.starts_with("vcc") => return vec![VCC],
        _ if word.starts_with("exec") => return vec![EXEC],
        Some(b'v') => 0,
        Some(b's') => FIRST_SGPR,
        _ => return Vec::new(),
    };
    let numbers: Vec<usize> = word[1..].split(['[', ':', ']', '|', '.']).flat_map(str::parse).collect();
    match numbers[..] {
        [low, high] => (first + low..=first + high).collect(),
        _ => numbers.into_iter().map(|number| first + number).collect(),
    }
}

fn waits(text: &str) -> Vec<(Counter, usize)> {
    let field = |name: &str| text.split_once(name)?.1.split(')').next()?.parse().ok();
    let immediate = text.rsplit_once("0x").and_then(|(_, digits)| usize::from_str_radix(digits, 16).ok());
    let counts = match text.split(' ').next() {
        Some("s_waitcnt") => vec![(Counter::Loads, field("vmcnt(")), (Counter::Shared, field("lgkmcnt("))],
        Some("s_waitcnt_vscnt" | "s_wait_storecnt") => vec![(Counter::Stores, immediate)],
        Some("s_wait_loadcnt") => vec![(Counter::Loads, immediate)],
        Some("s_wait_dscnt") => vec![(Counter::Shared, immediate)],
        Some("s_wait_kmcnt") => vec![(Counter::Scalar, immediate)],
        Some(name @ ("s_wait_loadcnt_dscnt" | "s_wait_storecnt_dscnt")) => {
            let upper = if name.contains("load") { Counter::Loads } else { Counter::Stores };
            vec![
                (upper, immediate.map(|bits| bits >> 8)),
                (Counter::Shared, immediate.map(|bits| bits & 0xff)),
            ]
        }
        _ => Vec::new(),
    };
    counts.into_iter().filter_map(|(counter, count)| Some((counter, count?))).collect()
}

#[cfg(test)]
mod tests {
    use super::Model;

    fn cycles(code: &[&str]) -> u64 {
        let lines = code.iter().enumerate().map(|(address, text)| format!("\t{text} // {address:X}: 0\n"));
        Model::new(&lines.collect::<String>()).cycles(&(0..code.len() as u64).collect::<Vec<_>>())
    }

    #[test]
    fn only_a_dependent_instruction_waits_for_a_result() {
        let first = "v_mad_u64_u32 v[0:1], null, v4, v5, 0";
        assert_eq!(cycles(&[first, "s_delay_alu instid0(VALU_DEP_1)", "v_add_f32_e64 v2, -|v1|, s1"]), 8 + 1);
        assert_eq!(cycles(&[first, "v_add_f32_e32 v1, s1, v2"]), 4 + 1);
    }

    #[test]
    fn loads_in_flight_overlap() {
        let load = "global_load_b32 v1, v0, s[0:1]";
        for wait in ["s_waitcnt vmcnt(0)", "s_wait_loadcnt 0x0", "s_wait_loadcnt_dscnt 0x1"] {
            assert_eq!(cycles(&[load, wait, load, wait]), 2 * (1 + 320 + 1));
            assert_eq!(cycles(&[load, load, wait]), 2 + 320 + 1);
        }
        assert_eq!(cycles(&[load, load, "s_waitcnt vmcnt(2) lgkmcnt(0)"]), 3);
    }
}
