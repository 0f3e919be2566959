//! The PISA parser, checker and linker of pisac.
