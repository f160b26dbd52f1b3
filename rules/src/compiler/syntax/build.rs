//! From pest's pairs to the syntax tree.

use super::ast::*;
use super::{Rule, errors};
use crate::compiler::diagnostics::{Problem, Problems, Span};
use crate::tables::{Comparison, Namespace, UrlForm};

type Pair<'t> = pest::iterators::Pair<'t, Rule>;

/// The children of a pair, taken out by their rule.
struct Parts<'t>(Vec<Pair<'t>>);

impl<'t> Parts<'t> {
    fn of(pair: Pair<'t>) -> Self {
        Self(pair.into_inner().collect())
    }

    fn has(&self, rule: Rule) -> bool {
        self.0.iter().any(|pair| pair.as_rule() == rule)
    }

    fn take(&mut self, rule: Rule) -> Option<Pair<'t>> {
        let index = self.0.iter().position(|pair| pair.as_rule() == rule)?;
        Some(self.0.remove(index))
    }

    fn all(&mut self, rule: Rule) -> Vec<Pair<'t>> {
        self.0.extract_if(.., |pair| pair.as_rule() == rule).collect()
    }
}

/// Its methods return `None` only for a child that the grammar does not require and that is absent.
pub struct Builder<'p> {
    pub file: usize,
    pub offset: usize,
    pub problems: &'p mut Problems,
    pub mentions: &'p mut Vec<Item>,
}

impl Builder<'_> {
    pub fn statement(&mut self, pair: Pair<'_>) -> Option<Statement> {
        let (rule, span) = (pair.as_rule(), self.span(&pair));
        let parts = &mut Parts::of(pair);
        let form = match rule {
            Rule::extends => match self.string(parts) {
                Some(name) => Form::Extends { name, is_path: true },
                None => Form::Extends { name: self.word(parts)?, is_path: false },
            },
            Rule::fragment => Form::Context(Some(self.item(parts.take(Rule::selector)?, false)?)),
            Rule::document => Form::Context(None),
            Rule::elements => Form::Elements(self.words(parts)),
            Rule::category => {
                let edit = match () {
                    () if parts.has(Rule::op_add) => Edit::Add,
                    () if parts.has(Rule::op_take) => Edit::Take,
                    () => Edit::Define,
                };
                Form::Category {
                    name: self.text(&parts.take(Rule::category_name)?),
                    edit,
                    list: self.list(parts)?,
                }
            }
            Rule::spelling => self.spelling(parts),
            Rule::urls => self.urls(parts)?,
            Rule::default_schemes => Form::DefaultSchemes(self.words(parts)),
            Rule::marker if parts.has(Rule::kw_attributes) => Form::MarkedAttributes(self.strings(parts)),
            Rule::marker => Form::Marker {
                open: self.string(parts)?,
                close: self.string(parts)?,
                is_first: parts.has(Rule::kw_first),
            },
            Rule::test => Form::Test { input: self.string(parts)?, expected: self.string(parts)? },
            Rule::flags => Form::Flags(self.words(parts)),
            Rule::adoption => Form::Adoption { blocks: self.list(parts)?, scope: self.list(parts)? },
            Rule::foster => {
                Form::Foster { from: self.list(parts)?, before: self.list(parts)?, inside: self.list(parts)? }
            }
            Rule::tie => Form::Tie {
                controls: self.list(parts)?,
                owner: self.item(parts.take(Rule::selector)?, false)?,
                pointer: self.word(parts)?,
                barrier: self.list(parts)?,
            },
            Rule::within => Form::Within { list: self.list(parts)?, state: self.word(parts)? },
            Rule::message => Form::Message {
                topic: self.word(parts)?,
                list: self.list(parts),
                text: self.string(parts)?,
                code: self.code(parts),
            },
            Rule::procedure => {
                Form::Procedure { name: self.word(parts)?, body: self.actions(parts.take(Rule::block)?) }
            }
            Rule::state => Form::State {
                name: self.word(parts)?,
                base: self.word(parts),
                rules: parts.all(Rule::on_token).into_iter().filter_map(|rule| self.rule(rule)).collect(),
            },
            Rule::always | Rule::rename | Rule::replace => {
                let verb = self.text(parts.0.first()?);
                let list = self.list(parts)?;
                let repairs = vec![self.repair_call(span, verb, parts)];
                Form::Constraint(Constraint {
                    list,
                    relation: Relation::Anywhere,
                    provisos: Vec::new(),
                    repairs,
                })
            }
            Rule::admit => Form::Admit { list: self.list(parts)?, with: self.list(parts)? },
            Rule::allow => Form::Allow { list: self.list(parts)?, repairs: self.repairs(parts) },
            Rule::unsafety if parts.has(Rule::kw_attributes) => Form::UnsafeAttributes(self.words(parts)),
            Rule::unsafety => Form::Unsafe(self.list(parts)?),
            Rule::assign => Form::Assign { list: self.list(parts)?, value: self.string(parts)? },
            Rule::warning => Form::Warn {
                list: self.list(parts)?,
                unless_child: self.list(parts),
                text: self.string(parts)?,
                code: self.code(parts),
            },
            Rule::known => Form::KnownAttributes { list: self.list(parts)?, names: self.words(parts) },
            _ => self.constraint(parts)?,
        };
        Some(Statement { span, form })
    }

    fn spelling(&mut self, parts: &mut Parts<'_>) -> Form {
        let namespaces: &[Namespace] = match () {
            () if parts.has(Rule::kw_svg) => &[Namespace::Svg],
            () if parts.has(Rule::kw_math) => &[Namespace::MathMl],
            () => &[Namespace::Svg, Namespace::MathMl],
        };
        let what = match () {
            () if parts.has(Rule::kw_elements) => Spelled::Elements,
            () if parts.has(Rule::kw_namespaced) => Spelled::NamespacedAttributes,
            () => Spelled::Attributes,
        };
        Form::Spelling { namespaces, what, names: self.words(parts) }
    }

    fn urls(&mut self, parts: &mut Parts<'_>) -> Option<Form> {
        let syntax = self.word(parts);
        let form = match (parts.0.first()?.as_rule(), syntax.as_ref().map(|word| word.text.as_str())) {
            (Rule::kw_urls, None) => UrlForm::OneUrl,
            (Rule::kw_url_lists, None) => UrlForm::SpacedUrls,
            (Rule::kw_srcsets, None) => UrlForm::Srcset,
            (Rule::kw_urls, Some("steps")) => UrlForm::Steps,
            (Rule::kw_urls, Some("refresh")) => UrlForm::Refresh,
            (Rule::kw_urls, Some("css")) => UrlForm::Css,
            _ => {
                let message = "expected `urls in steps`, `urls in refresh` or `urls in css`";
                self.problems.push(Problem::new(syntax?.span, message));
                return None;
            }
        };
        Some(match self.list(parts) {
            Some(list) => Form::UrlsOn(form, list),
            None => Form::Urls(form, self.words(parts)),
        })
    }

    fn constraint(&mut self, parts: &mut Parts<'_>) -> Option<Form> {
        let list = self.list(parts)?;
        let index = parts.0.iter().position(|pair| pair.as_rule() != Rule::kw_never)?;
        let pair = parts.0.remove(index);
        let (rule, inner) = (pair.as_rule(), &mut Parts::of(pair));
        let relation = match rule {
            Rule::keeps => return Some(Form::Keeps { list, names: self.words(inner) }),
            Rule::schemes => return Some(Form::Schemes { list, schemes: self.words(inner) }),
            Rule::only => Relation::ContainsOnly(self.list(inner)?),
            Rule::required => Relation::AlwaysChildOf(self.list(inner)?),
            Rule::child => Relation::NeverChildOf(self.list(inner)?),
            Rule::inside => Relation::NeverInside(self.inside(inner)?),
            _ => Relation::NeverEmpty,
        };
        let provisos = parts.all(Rule::proviso).into_iter().filter_map(|pair| self.proviso(pair)).collect();
        Some(Form::Constraint(Constraint { list, relation, provisos, repairs: self.repairs(parts) }))
    }

    fn inside(&mut self, parts: &mut Parts<'_>) -> Option<Inside> {
        Some(Inside { ancestors: self.list(parts)?, until: self.list(parts) })
    }

    fn proviso(&mut self, pair: Pair<'_>) -> Option<(bool, Proviso)> {
        let parts = &mut Parts::of(pair);
        let proviso = if let Some(inside) = parts.take(Rule::inside) {
            Proviso::Inside(self.inside(&mut Parts::of(inside))?)
        } else if let Some(after) = parts.take(Rule::after) {
            Proviso::After(self.list(&mut Parts::of(after))?)
        } else {
            Proviso::Flag(self.word(parts)?)
        };
        Some((parts.has(Rule::kw_if), proviso))
    }

    fn repairs(&mut self, parts: &mut Parts<'_>) -> Vec<RepairCall> {
        let calls =
            parts.take(Rule::repairs).map(|pair| Parts::of(pair).all(Rule::repair)).unwrap_or_default();
        let calls = calls.into_iter().filter_map(|pair| {
            let (span, parts) = (self.span(&pair), &mut Parts::of(pair));
            let verb = self.word(parts)?;
            Some(self.repair_call(span, verb, parts))
        });
        calls.collect()
    }

    fn repair_call(&mut self, span: Span, verb: Word, parts: &mut Parts<'_>) -> RepairCall {
        let names = parts.all(Rule::selector).into_iter().filter_map(|pair| self.item(pair, false)).collect();
        RepairCall { span, verb, names, texts: self.strings(parts) }
    }

    fn rule(&mut self, pair: Pair<'_>) -> Option<StateRule> {
        let mut span = self.span(&pair);
        let parts = &mut Parts::of(pair);
        let guard = parts.take(Rule::guard).and_then(|guard| self.guard(guard));
        let body = self.actions(parts.0.pop()?);
        let mut patterns = Vec::new();
        for pair in parts.0.drain(..) {
            let end = self.span(&pair).end;
            patterns.push(match pair.as_rule() {
                Rule::start_tag => Pattern::Start(self.items(Parts::of(pair).take(Rule::long_list)?)),
                Rule::end_tag => Pattern::End(self.items(Parts::of(pair).take(Rule::long_list)?)),
                Rule::word => Pattern::Other(self.text(&pair)),
                _ => continue,
            });
            span.end = end;
        }
        Some(StateRule { span, patterns, guard, body })
    }

    fn actions(&mut self, pair: Pair<'_>) -> Vec<Action> {
        pair.into_inner().filter_map(|action| self.action(action)).collect()
    }

    fn action(&mut self, pair: Pair<'_>) -> Option<Action> {
        let (rule, span) = (pair.as_rule(), self.span(&pair));
        let parts = &mut Parts::of(pair);
        if rule == Rule::branch {
            let mut blocks = parts.all(Rule::block).into_iter();
            let arms = parts.all(Rule::guard).into_iter();
            let arms =
                arms.filter_map(|guard| Some((self.guard(guard)?, self.actions(blocks.next()?)))).collect();
            return Some(Action::Branch(
                arms,
                blocks.next().map(|last| self.actions(last)).unwrap_or_default(),
            ));
        }
        let (verb, until) = (self.word(parts)?, parts.has(Rule::kw_until));
        Some(Action::Command(Command {
            span,
            verb,
            until,
            list: self.list(parts),
            text: self.string(parts),
            code: self.code(parts),
        }))
    }

    fn guard(&mut self, pair: Pair<'_>) -> Option<Guard> {
        let (rule, span) = (pair.as_rule(), self.span(&pair));
        if rule == Rule::attribute {
            return self.attribute(pair).map(Guard::Attribute);
        }
        let parts = &mut Parts::of(pair);
        if rule == Rule::fact {
            return Some(Guard::Fact {
                span,
                verb: self.word(parts)?,
                list: self.list(parts),
                until: self.list(parts),
            });
        }
        let negated = parts.has(Rule::kw_not);
        let mut operands: Vec<Guard> = parts.0.drain(..).filter_map(|part| self.guard(part)).collect();
        match rule {
            Rule::literal if negated => Some(Guard::Not(Box::new(operands.pop()?))),
            _ if operands.len() < 2 => operands.pop(),
            Rule::guard => Some(Guard::Any(operands)),
            _ => Some(Guard::All(operands)),
        }
    }

    fn list(&mut self, parts: &mut Parts<'_>) -> Option<NameList> {
        parts.take(Rule::list).map(|list| self.items(list))
    }

    fn items(&mut self, list: Pair<'_>) -> NameList {
        let (span, mut subtracted, mut items) = (self.span(&list), false, Vec::new());
        for pair in list.into_inner() {
            match pair.as_rule() {
                Rule::op_minus => subtracted = true,
                Rule::selector => items.extend(self.item(pair, subtracted)),
                _ => {}
            }
        }
        NameList { span, items }
    }

    fn item(&mut self, pair: Pair<'_>, subtracted: bool) -> Option<Item> {
        self.expect_gap_after(&pair);
        let parts = &mut Parts::of(pair);
        let name = parts.take(Rule::name).or_else(|| parts.take(Rule::category_name))?;
        let item = Item {
            subtracted,
            namespace: parts.take(Rule::namespace).map(|namespace| self.text(&namespace)),
            name: self.text(&name),
            tests: parts.all(Rule::attribute).into_iter().filter_map(|test| self.attribute(test)).collect(),
        };
        self.mentions.push(item.clone());
        Some(item)
    }

    fn attribute(&mut self, pair: Pair<'_>) -> Option<Attribute> {
        let parts = &mut Parts::of(pair);
        let name = self.word(parts)?;
        let property = parts.take(Rule::property).map(|property| self.text(&property));
        let comparison = match parts.take(Rule::comparison).map(|pair| pair.as_str()) {
            None => Comparison::Present,
            Some("=") => Comparison::Equals,
            Some("*=") => Comparison::Includes,
            Some("!=") => Comparison::Differs,
            Some(_) => Comparison::Begins,
        };
        let mut values = self.strings(parts);
        values.extend(self.word(parts));
        Some(Attribute {
            name,
            property,
            comparison,
            values,
            ignore_case: parts.has(Rule::kw_i),
            written: parts.has(Rule::kw_written),
        })
    }

    fn word(&self, parts: &mut Parts<'_>) -> Option<Word> {
        parts.take(Rule::word).map(|word| self.text(&word))
    }

    fn code(&self, parts: &mut Parts<'_>) -> Option<String> {
        Some(self.word(&mut Parts::of(parts.take(Rule::code)?))?.text)
    }

    fn words(&mut self, parts: &mut Parts<'_>) -> Vec<Word> {
        let words = parts.take(Rule::words).or_else(|| parts.take(Rule::names));
        let words = words.map(|pair| Parts::of(pair).all(Rule::word)).unwrap_or_default();
        for word in &words {
            self.expect_gap_after(word);
            self.problems.extend(errors::subtracted_word(word.as_str(), self.span(word)));
        }
        words.iter().map(|word| self.text(word)).collect()
    }

    fn expect_gap_after(&mut self, pair: &Pair<'_>) {
        let rest = &pair.get_input()[pair.as_span().end()..];
        self.problems.extend(errors::joined_name(rest, self.span(pair)));
    }

    fn strings(&mut self, parts: &mut Parts<'_>) -> Vec<Word> {
        parts.all(Rule::string).iter().map(|pair| self.unescape(pair)).collect()
    }

    fn string(&mut self, parts: &mut Parts<'_>) -> Option<Word> {
        parts.take(Rule::string).map(|pair| self.unescape(&pair))
    }

    fn unescape(&mut self, pair: &Pair<'_>) -> Word {
        let (span, quoted) = (self.span(pair), pair.as_str());
        let mut rest = &quoted[1..quoted.len() - 1];
        let mut text = String::new();
        while let Some((before, after)) = rest.split_once('\\') {
            text.push_str(before);
            let Some((character, len)) = escape(after) else {
                let help = r#"the escapes are \n \t \r \\ \" and \u{…}"#;
                self.problems.push(Problem::new(span, "unknown escape in this string").help(help));
                break;
            };
            text.push(character);
            rest = &after[len..];
        }
        Word { text: text + rest, span }
    }

    fn text(&self, pair: &Pair<'_>) -> Word {
        Word { text: pair.as_str().to_owned(), span: self.span(pair) }
    }

    fn span(&self, pair: &Pair<'_>) -> Span {
        let start = self.offset + pair.as_span().start();
        Span { file: self.file, start, end: start + pair.as_str().trim_end().len() }
    }
}

/// The character that the text after a backslash stands for, and its length.
fn escape(text: &str) -> Option<(char, usize)> {
    match text.chars().next()? {
        'n' => Some(('\n', 1)),
        't' => Some(('\t', 1)),
        'r' => Some(('\r', 1)),
        literal @ ('\\' | '"') => Some((literal, 1)),
        _ => {
            let (digits, _) = text.strip_prefix("u{")?.split_once('}')?;
            Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, digits.len() + 3))
        }
    }
}
