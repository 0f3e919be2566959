//! Control-flow graphs for Graphviz.

use std::fmt::{self, Display};

use crate::Module;
use crate::analysis::{Cfg, Loops, Uniformity};

/// A cluster for each function. Divergent branches are red, and back edges dashed.
pub fn graph(module: &Module) -> impl Display + '_ {
    fmt::from_fn(move |f| {
        writeln!(f, "digraph program {{\n    node [shape=box, fontname=monospace, fontsize=10];")?;
        for (id, func) in &module.functions {
            let cfg = Cfg::compute(func);
            let uniformity = Uniformity::compute(func, &cfg, &Loops::compute(&cfg));
            writeln!(f, "    subgraph cluster_{id} {{\n        label=\"{}\";", escaped(&func.name))?;
            for &block in &func.layout {
                writeln!(
                    f,
                    "        {id}_{block} [label=\"{}\"];",
                    escaped(&func.display_block(block).to_string())
                )?;
                let color = if uniformity.is_divergent_branch(block) { "red" } else { "black" };
                let targets = cfg.successors(block);
                let labels = if targets.len() == 2 { ["true", "false"] } else { [""; 2] };
                for (&to, label) in targets.iter().zip(labels) {
                    let style = if cfg.position(to) <= cfg.position(block) { "dashed" } else { "solid" };
                    writeln!(
                        f,
                        "        {id}_{block} -> {id}_{to} [label=\"{label}\", color={color}, style={style}];"
                    )?;
                }
            }
            writeln!(f, "    }}")?;
        }
        writeln!(f, "}}")
    })
}

fn escaped(text: &str) -> String {
    let text = text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    text.replace('\n', "\\l").replace(char::is_control, " ")
}
