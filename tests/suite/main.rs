//! The tests of the whole product, in one binary so that it is linked once.

mod classic;
mod command;
mod conformance;
mod deviations;
mod lint;
mod random_policies;
mod recipes;
mod rules_files;
mod stability;
mod validator;
