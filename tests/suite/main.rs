//! The tests of the whole product, in one binary so that it is linked once.

mod attacks;
mod bindings;
mod classic;
mod command;
mod conformance;
mod deviations;
mod docs;
mod fix;
mod fix_templates;
mod form_owners;
mod language_coverage;
mod layers;
mod limits;
mod lint;
mod meanings;
mod random_policies;
mod recipes;
mod repairs;
mod rules_files;
mod shortcuts;
mod sinks;
mod stability;
mod streaming;
mod validator;
