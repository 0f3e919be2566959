//! Runs PISA on the interpreter and on every target.
