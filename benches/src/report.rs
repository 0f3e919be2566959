//! The figures as Markdown.

use std::fmt::Display;

use crate::estimates::{Comparison, TOLERANCE};
use crate::scale::Dimension;
use crate::usage::Usage;
use crate::{Pair, amd, sve};

/// A figure for each kernel, by name.
pub type Rows<'a, T> = [(&'a str, Pair<T>)];

pub fn geometric_mean(ratios: impl Iterator<Item = f64>) -> f64 {
    let logarithms: Vec<f64> = ratios.map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

/// Aligns the columns, so that the table reads well as text too.
fn table<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let mut rows: Vec<[String; N]> = std::iter::once(headings.map(String::from)).chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    rows.insert(
        1,
        std::array::from_fn(|column| "-".repeat(widths[column] - 1) + if column == 0 { "-" } else { ":" }),
    );
    let cell = |(column, cell): (usize, &String)| match (column, widths[column]) {
        (0, width) => format!("| {cell:width$} "),
        (_, width) => format!("| {cell:>width$} "),
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect::<String>() + "|\n").collect()
}

fn both(pair: Pair<impl Display>) -> String {
    format!("{} / {}", pair.pisac, pair.llvm)
}

fn summary(ratios: Vec<(&str, f64)>) -> String {
    let mean = geometric_mean(ratios.iter().map(|&(_, ratio)| ratio));
    let highest = ratios.iter().max_by(|a, b| a.1.total_cmp(&b.1));
    highest.map_or_else(String::new, |(name, ratio)| {
        format!("geometric mean {mean:.2}, highest {ratio:.2} (`{name}`)")
    })
}

pub fn cycle_ratio(pair: &Pair<sve::Measurement>) -> f64 {
    pair.ratio(|run| run.cycles as f64)
}

pub fn wave_cycle_ratio(pair: &Pair<amd::Measurement>) -> f64 {
    pair.ratio(|run| run.cycles as f64)
}

pub fn instruction_ratio(pair: &Pair<amd::Measurement>) -> f64 {
    pair.ratio(|run| run.stats.instructions as f64)
}

pub fn sve(rows: &Rows<sve::Measurement>) -> String {
    let cells = rows.iter().map(|(name, pair)| {
        let ratio = format!("{:.2}", cycle_ratio(pair));
        let kind = if pair.llvm.vectorized { "vector" } else { "scalar" };
        [
            format!("`{name}`"),
            both(pair.map(|run| run.cycles)),
            ratio,
            both(pair.map(|run| run.instructions)),
            kind.into(),
        ]
    });
    let mut text = table(["Kernel", "Modelled cycles", "Ratio", "Instructions", "Clang's code"], cells);
    for (which, vectorized) in [
        ("All kernels", None),
        ("Those that clang vectorises", Some(true)),
        ("Those that clang leaves scalar", Some(false)),
    ] {
        let chosen =
            rows.iter().filter(|(_, pair)| vectorized.is_none_or(|wanted| pair.llvm.vectorized == wanted));
        let ratios: Vec<_> = chosen.map(|(name, pair)| (*name, cycle_ratio(pair))).collect();
        if !ratios.is_empty() {
            text += &format!("\n{which}: {}.\n", summary(ratios));
        }
    }
    text
}

pub fn amd(rows: &Rows<amd::Measurement>) -> String {
    let cells = rows.iter().map(|(name, pair)| {
        [
            format!("`{name}`"),
            both(pair.map(|run| run.cycles)),
            format!("{:.2}", wave_cycle_ratio(pair)),
            both(pair.map(|run| run.stats.instructions)),
            format!("{:.2}", instruction_ratio(pair)),
            both(pair.map(|run| run.stats.vgprs)),
            both(pair.map(|run| run.occupancy)),
            both(pair.map(|run| run.stats.scratch)),
        ]
    });
    let headings = [
        "Kernel",
        "Modelled cycles",
        "Ratio",
        "Instructions",
        "Ratio",
        "VGPRs",
        "Occupancy",
        "Scratch bytes",
    ];
    let cycles = summary(rows.iter().map(|(name, pair)| (*name, wave_cycle_ratio(pair))).collect());
    let instructions = summary(rows.iter().map(|(name, pair)| (*name, instruction_ratio(pair))).collect());
    format!("{}\nModelled cycles: {cycles}.\n\nInstructions: {instructions}.\n", table(headings, cells))
}

pub fn amd_instructions(rows: &Rows<amd::Measurement>) -> String {
    let cells = rows.iter().map(|(name, pair)| {
        [
            format!("`{name}`"),
            both(pair.map(|run| run.stats.instructions)),
            format!("{:.2}", instruction_ratio(pair)),
            both(pair.map(|run| run.stats.vgprs)),
            both(pair.map(|run| run.occupancy)),
            both(pair.map(|run| run.stats.scratch)),
        ]
    });
    let headings = ["Kernel", "Instructions", "Ratio", "VGPRs", "Occupancy", "Scratch bytes"];
    let instructions = summary(rows.iter().map(|(name, pair)| (*name, instruction_ratio(pair))).collect());
    format!("{}\nInstructions: {instructions}.\n", table(headings, cells))
}

/// Each kernel has a comparison for `sve2`, and one for `gfx1100`.
pub fn estimates(rows: &[(&str, [Comparison; 2])]) -> String {
    let cycles = |it: &Comparison| format!("{:.1} / {:.1}", it.estimated, it.modelled);
    let ratio = |it: &Comparison| format!("{:.2}", it.ratio());
    let cells = rows
        .iter()
        .map(|(name, [sve, amd])| [format!("`{name}`"), cycles(sve), ratio(sve), cycles(amd), ratio(amd)]);
    let [sve, amd] = [0, 1]
        .map(|target| rows.iter().filter(|(_, row)| (row[target].ratio() - 1.0).abs() <= TOLERANCE).count());
    format!(
        "{}\nWithin {:.0}% of the model: {sve} of {count} on `sve2`, and {amd} of {count} on `gfx1100`.\n",
        table(["Kernel", "`sve2`", "Ratio", "`gfx1100`", "Ratio"], cells),
        100.0 * TOLERANCE,
        count = rows.len()
    )
}

pub fn compile_time(kernels: usize, rows: &Rows<Usage>) -> String {
    let cells = rows.iter().map(|(target, pair)| {
        [
            format!("`{target}`"),
            kernels.to_string(),
            both(pair.map(|used| format!("{:.3}", used.seconds))),
            format!("{:.1}", pair.ratio(|used| used.seconds).recip()),
            both(pair.map(|used| format!("{:.1}", used.peak_megabytes))),
            format!("{:.2}", pair.ratio(|used| used.peak_megabytes)),
        ]
    });
    table(["Target", "Kernels", "Seconds", "Times faster", "Peak MiB", "Share of memory"], cells)
}

pub fn scale(rows: &[(Dimension, &str, [Usage; 2])]) -> String {
    let cells = rows.iter().map(|(dimension, target, [small, large])| {
        [
            format!("`{dimension}`"),
            dimension.limit().to_string(),
            format!("`{target}`"),
            format!("{:.3} to {:.3}", small.seconds, large.seconds),
            format!("{:.1}", large.seconds / small.seconds),
            format!("{:.0} to {:.0}", small.peak_megabytes, large.peak_megabytes),
            format!("{:.1}", large.peak_megabytes / small.peak_megabytes),
        ]
    });
    table(["What grows", "Up to", "Target", "Seconds", "Growth", "Peak MiB", "Growth"], cells)
}

/// `page`, with `contents` between the comments that open and close the section `name`.
pub fn with_section(page: &str, name: &str, contents: &str) -> Option<String> {
    let (opening, closing) = (format!("<!-- {name} -->\n"), "<!-- end -->");
    let (before, rest) = page.split_once(&opening)?;
    let (_, after) = rest.split_once(closing)?;
    Some([before, &opening, contents, closing, after].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summarises_ratios() {
        assert_eq!(summary(vec![("a", 0.25), ("b", 1.0)]), "geometric mean 0.50, highest 1.00 (`b`)");
    }

    #[test]
    fn replaces_one_section() {
        let page = "<!-- a -->\nold\n<!-- end -->\n<!-- b -->\nold\n<!-- end -->\n";
        assert_eq!(with_section(page, "a", "new\n").unwrap(), page.replacen("old", "new", 1));
        assert_eq!(with_section(page, "c", "new\n"), None);
    }
}
