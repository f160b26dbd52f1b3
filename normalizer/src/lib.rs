//! Turns tag soup into well-formed HTML, by rules that you can edit.
