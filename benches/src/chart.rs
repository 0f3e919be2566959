//! The ratios as an SVG chart: a panel for each target, with bars that start from parity.

use std::fmt::Write;

pub struct Panel {
    pub title: String,
    /// For each kernel, pisac's figure over clang's.
    pub ratios: Vec<f64>,
}

const NAMES_WIDTH: usize = 120;
const PANEL_WIDTH: usize = 250;
const TOP: usize = 58;
const ROW_HEIGHT: usize = 20;
/// The width of a factor of two.
const OCTAVE: f64 = 38.0;

pub fn render(kernels: &[&str], panels: &[Panel]) -> String {
    let (width, bottom) = (NAMES_WIDTH + PANEL_WIDTH * panels.len(), TOP + ROW_HEIGHT * kernels.len());
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {}' font-family='sans-serif' font-size='12'>\n\
         <rect width='100%' height='100%' fill='#fff'/>\n\
         <text x='10' y='20' font-size='14' font-weight='bold'>pisac over clang 22: lower is better</text>\n",
        bottom + 26
    );
    for (row, name) in kernels.iter().enumerate() {
        _ = writeln!(svg, "<text x='10' y='{}'>{name}</text>", TOP + ROW_HEIGHT * row + 14);
    }
    for (index, Panel { title, ratios }) in panels.iter().enumerate() {
        let parity = (NAMES_WIDTH + PANEL_WIDTH * index + PANEL_WIDTH * 3 / 5) as f64;
        let place = |ratio: f64| parity + OCTAVE * ratio.log2().clamp(-3.0, 1.6);
        _ = writeln!(
            svg,
            "<text x='{}' y='{}' text-anchor='middle'>{title}</text>",
            place(0.7).round(),
            TOP - 10
        );
        for tick in [0.25, 0.5, 1.0, 2.0] {
            let (x, colour) = (place(tick), if tick == 1.0 { "#555" } else { "#e4e4e4" });
            _ = writeln!(svg, "<path d='M{x} {TOP}V{bottom}' stroke='{colour}'/>");
            _ = writeln!(
                svg,
                "<text x='{x}' y='{}' text-anchor='middle' fill='#555'>{tick}</text>",
                bottom + 16
            );
        }
        for (row, &ratio) in ratios.iter().enumerate() {
            let (end, y) = (place(ratio), TOP + ROW_HEIGHT * row + 10);
            let (colour, anchor, gap) =
                if ratio <= 1.0 { ("#2b7bba", "end", -4.0) } else { ("#d9722b", "start", 4.0) };
            _ = writeln!(svg, "<path d='M{parity} {y}H{end:.1}' stroke='{colour}' stroke-width='13'/>");
            _ = writeln!(
                svg,
                "<text x='{:.1}' y='{}' text-anchor='{anchor}'>{ratio:.2}</text>",
                end + gap,
                y + 4
            );
        }
    }
    svg + "</svg>\n"
}
