//! The caller's choices about the output.

/// What the output is written as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// HTML in the standard's serialization.
    #[default]
    Html,
    /// Well-formed XML with the namespaces of XHTML, SVG and MathML, whatever the input.
    ///
    /// ```
    /// let xhtml = normalizer::presets::SAFE.options().format(normalizer::Format::Xhtml);
    /// assert_eq!(xhtml.normalize("<p>a<br>b")?, r#"<p xmlns="http://www.w3.org/1999/xhtml">a<br/>b</p>"#);
    /// # Ok::<(), normalizer::Error>(())
    /// ```
    Xhtml,
    /// The tree format of the html5lib tests, without a final newline.
    Tree,
}

/// What becomes of the whitespace that a reader does not see. [`Format::Tree`] ignores it.
///
/// No layout changes the rendered text, unless a style sheet changes `display` or `white-space`.
///
/// ```
/// use normalizer::{Layout, presets::SAFE};
///
/// let list = "<ul> <li>a   <b>b</b> <li>c</ul>";
/// let pretty = SAFE.options().layout(Layout::Pretty).normalize(list)?;
/// assert_eq!(pretty, "<ul>\n  <li>a <b>b</b></li>\n  <li>c</li>\n</ul>");
/// let compact = SAFE.options().layout(Layout::Compact).normalize(list)?;
/// assert_eq!(compact, "<ul><li>a <b>b</b></li><li>c</li></ul>");
/// # Ok::<(), normalizer::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// It stays as the input has it.
    #[default]
    Keep,
    /// Each block starts a line, indented by its depth.
    Pretty,
    /// It goes from around blocks, and shrinks to one character elsewhere.
    Compact,
}
