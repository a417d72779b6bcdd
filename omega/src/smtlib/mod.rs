//! SMT-LIB 2.6 scripts in the logic QF_LIA.
