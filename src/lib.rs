//! An ahead-of-time compiler for PISA.
