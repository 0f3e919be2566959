//! The `pisac` command.

fn main() {}
