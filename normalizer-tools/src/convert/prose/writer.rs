//! From steps to Markdown or text.

use super::emphasis::Chooser;
use super::inline::{Gap, Inline};
use super::lines::Lines;
use super::markdown::{self, Setting};
use super::table::{self, Table};
use crate::convert::tape::{Class, Step, Tape};
use crate::sight::Kind;
use crate::words::one_line;

/// What the end of an open element has to do.
#[derive(Clone, Copy)]
enum Ending {
    Nothing,
    Gap,
    Mark,
    Containers(usize),
    Heading(u8),
    CodeBlock,
    Table,
    Cell,
}

#[derive(Default)]
pub struct Writer {
    lines: Lines,
    inline: Inline,
    chooser: Chooser,
    open: Vec<Ending>,
    /// A heading or a cell is open, so that all its content goes on one line.
    is_on_one_line: bool,
    /// The open heading or code block is written even if it is empty.
    is_kept: bool,
    table: Option<Table>,
    /// The language and the text of the open code block.
    code: (String, String),
    block: String,
}

impl Writer {
    pub fn new(is_markdown: bool) -> Self {
        let mut writer = Self::default();
        writer.lines.is_markdown = is_markdown;
        writer
    }

    /// Writes the next steps, among which every table is whole. Stops early if the output outgrows `room`.
    pub fn write(&mut self, tape: &Tape, room: usize) {
        for (index, step) in tape.steps.iter().enumerate() {
            match step.class {
                Class::Text => self.text(step.kind, tape.first(step)),
                Class::Leaf => self.leaf(step, tape),
                Class::Open => {
                    let ending = self.open(step, tape, &tape.steps[index + 1..]);
                    self.open.push(ending);
                }
                Class::Close => self.close(),
            }
            if self.written() > room {
                return;
            }
        }
    }

    /// The size of the output that has not been taken.
    pub fn written(&self) -> usize {
        self.lines.out.len() + self.table.as_ref().map_or(0, |table| table.text.len())
    }

    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.lines.out)
    }

    /// Writes what waits at the end of the document.
    pub fn end(&mut self) {
        self.end_paragraph();
    }

    fn text(&mut self, kind: Kind, text: &str) {
        match kind {
            Kind::CodeBlock if !self.is_on_one_line => self.code.1.push_str(text),
            Kind::Inline => self.inline.push(text),
            _ if self.lines.is_markdown && !text.contains(['\n', '\r', '\x0C']) => {
                self.inline.push_code(text)
            }
            _ => {
                let gap = |is_spaced| if is_spaced { Gap::Space } else { Gap::None };
                let is_space = |character: char| character.is_ascii_whitespace();
                self.inline.widen(gap(text.starts_with(is_space)));
                if let code = one_line(text)
                    && !code.is_empty()
                {
                    self.inline.push_code(&code);
                }
                self.inline.widen(gap(text.ends_with(is_space)));
            }
        }
    }

    fn leaf(&mut self, step: &Step, tape: &Tape) {
        match step.kind {
            Kind::Image => {
                let [address, title, alt] = tape.strings(step);
                if self.lines.is_markdown || !alt.is_empty() {
                    self.inline.push_image([address, title], alt);
                }
            }
            Kind::Checkbox
                if !self.is_on_one_line && self.inline.is_empty() && self.lines.is_at_item_start() =>
            {
                self.lines.task = Some(step.number.is_some());
            }
            Kind::Checkbox => self.inline.widen(Gap::Space),
            // The open element is empty, and its author left it so.
            Kind::Inline => match self.open.last() {
                Some(Ending::Containers(_)) if self.lines.is_markdown => {
                    self.lines.push(Kind::Heading(0), "")
                }
                Some(Ending::Heading(_) | Ending::CodeBlock) => self.is_kept = self.lines.is_markdown,
                _ => {}
            },
            _ if self.is_on_one_line => self.inline.widen(Gap::Space),
            Kind::LineBreak if self.inline.gap < Gap::Line => self.inline.widen(Gap::Line),
            Kind::Block => self.end_paragraph(),
            Kind::Rule => {
                self.end_paragraph();
                self.lines.push(Kind::Rule, self.lines.rule());
            }
            _ => {
                self.end_paragraph();
                self.lines.space();
            }
        }
    }

    fn open(&mut self, step: &Step, tape: &Tape, content: &[Step]) -> Ending {
        if !step.kind.breaks_line() {
            let [address, title, _] = tape.strings(step);
            return if self.inline.open(step.kind, [address, title]) {
                Ending::Mark
            } else {
                Ending::Nothing
            };
        }
        self.gap();
        match (step.kind, &mut self.table) {
            _ if self.is_on_one_line => Ending::Gap,
            (Kind::Heading(level), _) => {
                self.is_on_one_line = true;
                Ending::Heading(level)
            }
            (Kind::CodeBlock, _) => {
                tape.first(step).clone_into(&mut self.code.0);
                Ending::CodeBlock
            }
            (Kind::Table, None) if table::is_data(tape, content) => {
                self.table = Some(Table::default());
                Ending::Table
            }
            (Kind::Row, Some(table)) => {
                table.start_row();
                Ending::Gap
            }
            (Kind::Cell { is_header }, Some(table)) => {
                table.start_cell(step.spans, is_header);
                self.is_on_one_line = true;
                Ending::Cell
            }
            _ if !self.lines.has_room() => Ending::Gap,
            (Kind::Quote, _) => {
                self.lines.open_quote();
                Ending::Containers(1)
            }
            (Kind::List { is_numbered }, _) => {
                Ending::Containers(self.lines.open_list(is_numbered.then(|| step.number.unwrap_or(1))))
            }
            (Kind::Item, _) => {
                self.lines.open_item(step.number);
                Ending::Containers(1)
            }
            _ => Ending::Gap,
        }
    }

    fn close(&mut self) {
        match self.open.pop().unwrap_or(Ending::Nothing) {
            Ending::Nothing => {}
            Ending::Gap => self.gap(),
            Ending::Mark => self.inline.close(self.lines.is_markdown),
            Ending::Containers(count) => {
                self.end_paragraph();
                (0..count).for_each(|_| self.lines.close());
            }
            Ending::Heading(level) => {
                self.block.clear();
                if self.lines.is_markdown {
                    self.block.push_str(&"###### "[6 - usize::from(level)..]);
                }
                if self.write_inline(Setting::Heading) | std::mem::take(&mut self.is_kept) {
                    self.lines.push(Kind::Heading(level), self.block.trim_ascii_end());
                }
                self.is_on_one_line = false;
            }
            Ending::CodeBlock => self.end_code_block(),
            Ending::Cell => {
                self.block.clear();
                self.write_inline(Setting::Cell);
                if let Some(table) = &mut self.table {
                    table.text.push_str(&self.block);
                    table.end_cell();
                }
                self.is_on_one_line = false;
            }
            Ending::Table => {
                self.end_paragraph();
                self.block.clear();
                self.table.take().unwrap_or_default().write(self.lines.is_markdown, &mut self.block);
                if !self.block.is_empty() {
                    self.lines.push(Kind::Table, &self.block);
                }
            }
        }
    }

    fn gap(&mut self) {
        if self.is_on_one_line { self.inline.widen(Gap::Space) } else { self.end_paragraph() }
    }

    #[inline]
    fn end_paragraph(&mut self) {
        self.inline.gap = Gap::None;
        if !self.inline.is_empty() {
            self.block.clear();
            if self.write_inline(Setting::Paragraph) {
                self.lines.push(Kind::Paragraph, &self.block);
            }
        }
    }

    /// Adds the gathered text to the block, unless it is blank. Returns whether it did.
    fn write_inline(&mut self, place: Setting) -> bool {
        let inline = &mut self.inline;
        inline.end_marks(0);
        let shows = !inline.text.trim_start().is_empty()
            || self.lines.is_markdown && inline.marks.iter().any(|mark| !mark.is_emphasis());
        if shows && self.lines.is_markdown {
            self.chooser.choose(&inline.text, &mut inline.marks);
            markdown::write(inline, place, &mut self.block);
        } else if shows {
            inline.write_plain(&mut self.block);
        }
        inline.clear();
        shows
    }

    fn end_code_block(&mut self) {
        let (language, code) = &mut self.code;
        // A carriage return would start a line outside the prefix of a quote or an item.
        if code.contains('\r') {
            *code = code.replace("\r\n", "\n").replace('\r', "\n");
        }
        if std::mem::take(&mut self.is_kept)
            || !code.is_empty() && self.lines.is_markdown
            || !code.trim_ascii().is_empty()
        {
            self.block.clear();
            if self.lines.is_markdown {
                let fence = "`".repeat(markdown::longest_backticks(code).max(2) + 1);
                let last_newline = if code.is_empty() || code.ends_with('\n') { "" } else { "\n" };
                self.block.extend([&*fence, language, "\n", code, last_newline, &fence]);
            } else {
                self.block.push_str(code.trim_start_matches('\n').trim_ascii_end());
            }
            self.lines.push(Kind::CodeBlock, &self.block);
        }
        code.clear();
    }
}
