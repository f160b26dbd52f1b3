//! Seeded random policies in the whole language of `docs/language.md`, and inputs that they have a say in.

use fastrand::Rng;

use crate::random::{self, pick};

/// A pattern's `{name}` stands for one of that name's choices, which `¦` parts. Repeating a choice favours it.
///
/// A second pass has to answer an attribute test alike. So a test is about `class`, which every policy here
/// keeps as it is, or says `written`. `html`, `head` and `body` are no subjects, as a parser adds them again.
const CHOICES: &[(&str, &str)] = &[
    (
        "base",
        "extends html5¦extends html5\nfragment body¦extends html5\nfragment body¦extends html5\nfragment div\
         ¦extends safe¦extends safe\ndocument\nallow html head body",
    ),
    (
        "line",
        "{constraint}¦{constraint}¦{constraint}¦{constraint}¦{always}¦{allow}¦{attributes}¦{urls}¦{edit}",
    ),
    // Constraints
    (
        "constraint",
        "{parents} contains only {others}{provisos} else {repairs}\
         ¦{parents} contains only text {others}{provisos} else {repairs}\
         ¦{subjects} always child of {others}{provisos} else {repairs}\
         ¦{subjects} never child of {others}{provisos} else {repairs}\
         ¦{subjects}\n  never child of {others} {proviso}\n  else {repairs}\
         ¦{subjects} never {inside}{provisos} else {repairs}\
         ¦{subjects} never {inside}{provisos} else {split}\
         ¦{subjects} never empty{provisos} else {repairs}",
    ),
    (
        "always",
        "drop {subjects}¦unwrap {subjects}¦escape {subjects} # A remark.¦rename {subjects} to {name}\
         ¦replace {subjects} with \"[\" \"]\\n\"",
    ),
    (
        "allow",
        "allow html head body {others} {more}{else}¦allow html head body {name} {more}\n{admit}\
         ¦allow html head body {wildcard} {category} {name}\nunsafe {item} {name}",
    ),
    ("admit", "allow {subject} with {name}"),
    ("else", "¦ else {repairs}"),
    ("inside", "inside {others}¦inside {others}¦inside {others} until {others}"),
    ("provisos", "¦¦¦ {proviso}¦ {proviso} {proviso}"),
    (
        "proviso",
        "{if} {inside}¦{if} after {siblings}¦{if} after {siblings}¦if after {siblings} if after {siblings}\
         ¦{if} {flag}",
    ),
    ("if", "if¦unless"),
    ("flag", "quirks¦scripting¦fragment"),
    ("repairs", "{repair}¦{repair}¦{repair} or {repair}"),
    (
        "repair",
        "wrap {name}¦wrap {name}¦wrap {name} {name}¦join {name}¦{split}¦{split}¦move to {name}¦unwrap¦drop\
         ¦escape¦rename {name}¦replace with \"<\" \"\"",
    ),
    ("split", "split¦break¦invert"),
    // Lists
    ("name", "p¦div¦span¦b¦a¦ul¦li¦h1¦blockquote¦x-card¦{name}¦{name}¦{name}¦pre¦DIV"),
    ("item", "{name}¦{name}¦{name}¦{name}¦{name}¦{name}{test}¦{name}{test}¦{category}¦{rare}"),
    (
        "rare",
        "img¦img¦br¦input¦x-a_b¦table¦td¦o:p¦*-*¦*:*¦svg¦svg|*¦svg|path¦math|*¦math|mi\
         ¦{category}{test}¦{name}{test}{test}",
    ),
    ("category", "@heading¦@formatting¦@block¦@phrasing¦@void¦@mine¦@mine"),
    ("test", "{class}¦{class}¦[title written]¦[href^=\"https:\" \"/\" written]¦[title=\"<&>\" i written]"),
    (
        "class",
        "[class]¦[class=\"on\"]¦[class=off]¦[class=\"on\" i]¦[class^=\"o\"]¦[class*=\"ff\" \"b\"]\
         ¦[class!=\"on\" \"b\"]¦[style color=\"RED\"]¦[style color!=\"red\"]",
    ),
    ("wildcard", "*¦html|*¦*{test}"),
    ("subject", "{item}"),
    ("parents", "{subject}¦{subject}¦{subject}, {subject}¦( {subject}\n{subject} - {item} )"),
    ("subjects", "{parents}¦{parents}¦{parents}¦{parents}¦{open subjects}"),
    ("open subjects", "text {item}¦text {item}¦comment¦{wildcard} - html head body {item}"),
    (
        "others",
        "{item}¦{item}¦{item} {item}¦{item} {item}¦body {item}¦context {item}\
         ¦{wildcard} - {item}¦{item} - context",
    ),
    ("more", "{name} {name} {name}¦{name} comment¦table tr td"),
    ("siblings", "{name}¦{name} {name}¦{category}¦text¦comment¦* text - {name}"),
    // Attributes
    (
        "attributes",
        "{owners} keeps {attribute} {attribute}¦{owners} keeps¦{owner}[{url}] schemes {schemes}\
         ¦{owner}[{url}] {owner}[{url}] schemes {schemes}\
         ¦set {owner}[title] = \"<&>\"¦set {owner}[{whole}] = \"/\"",
    ),
    ("owner", "{name}¦a¦img¦*¦{name}{class}¦@formatting"),
    ("owners", "{owner}¦{owner} {owner}¦{owner} - {name}"),
    ("whole", "href¦title¦data-url¦to"),
    ("attribute", "id¦title¦my_own¦{url}¦{url}¦*"),
    ("url", "href¦href¦src¦srcset¦ping¦data-url¦data-*¦to¦HREF"),
    ("schemes", "https¦https relative¦( tel web+app\nhttp )"),
    (
        "urls",
        "{holders}\n* keeps data-* to\n{allow}¦{holders}\n*[{own url}] schemes {schemes}\
         ¦{owner} keeps *\nunsafe attributes on* {url}¦default schemes {schemes}\n* keeps {url}\n{allow}",
    ),
    ("holders", "{form} {own url}¦{form} {owner}[{own url}]¦urls in {syntax} {owner}[{own url}]"),
    ("form", "urls¦url_lists¦srcsets"),
    ("syntax", "refresh¦steps¦css"),
    ("own url", "data-url¦data-*¦to"),
    // Categories
    (
        "edit",
        "@mine {op} {member}¦{role} {op} {member}¦{role} {op} {member}¦@not_prose += {member}\n{allow}\
         ¦@void += x-star¦@block += x-card¦@block -= blockquote¦@formatting += x-card¦@formatting -= b\
         ¦@phrasing {op} {member}¦@heading -= h2¦@void = {name}\nunwrap @void",
    ),
    ("op", "+=¦+=¦-="),
    ("member", "{name}¦{name}{class}"),
    ("role", "@unrendered¦@keeps_layout¦@not_prose¦@own_line¦@breaks_line"),
];

/// These take the place of the choices above in a line about something that no input has.
const UNRELATED: &[(&str, &str)] = &[
    ("line", "{constraint}¦{constraint}¦{constraint}¦{always}¦{admit}¦{attributes}¦{role} {op} {subject}"),
    ("subject", "video¦x-absent¦{name}[class=\"absent\"]"),
    ("open subjects", "{subject}"),
    ("owner", "{subject}"),
];

const TAGS: &str = "p¦div¦span¦b¦a¦ul¦li¦h1¦blockquote¦x-card¦i¦h2¦img¦br¦x-star¦o:p¦unknown";
/// `html5` has constraints of its own about these.
const ODD_TAGS: &str = "pre¦table¦tr¦td¦style¦script¦embed¦select¦svg¦path¦math¦mi";
const TAG_ATTRIBUTES: &str = "¦¦¦¦ class=on¦ class=on¦ class=off¦ style=color:red¦ style=color:red;color:tan¦ id=k¦ title=t¦ href=/x¦ href=tel:1\
    ¦ src=http://e¦ to=javascript:x¦ data-url='https://e tel:1'¦ data-url='/a 1x,data:b'¦ srcset='/a 1x, ftp://e 2x'\
    ¦ to='/a;tel:1'¦ to='0; url=tel:1'¦ data-url='url(tel:1)'¦ ping='https://e /a'";

/// A base, and lines that add to it.
#[derive(Clone)]
pub struct Source {
    /// The `extends` line and the context.
    pub base: String,
    /// One statement each, or a few that need each other.
    pub lines: Vec<String>,
    /// The list of the category `@mine`.
    mine: String,
    /// A last line that keeps `class`, if the others would remove it.
    keeps_class: &'static str,
}

impl Source {
    /// Up to four random lines.
    pub fn new(rng: &mut Rng) -> Self {
        let lines = Vec::from_iter((0..rng.usize(1..=4)).map(|_| expand(rng, "{line}", &[])));
        let (base, mine) = (expand(rng, "{base}", &[]), expand(rng, "{name} {member}", &[]));
        let filters =
            |line: &String| line.split_whitespace().any(|word| ["safe", "allow", "keeps"].contains(&word));
        let keeps_class = if lines.iter().chain([&base]).any(filters) { "\n* keeps class" } else { "" };
        Self { base, lines, mine, keeps_class }
    }

    /// The same with one more line somewhere, about an element that no input has; and that line.
    pub fn with_unrelated_line(&self, rng: &mut Rng) -> (Self, String) {
        let (mut longer, line) = (self.clone(), expand(rng, "{line}", UNRELATED));
        longer.lines.insert(rng.usize(..=self.lines.len()), line.clone());
        (longer, line)
    }

    /// The rules file.
    pub fn text(&self) -> String {
        let lines = self.lines.join("\n");
        let mine = lines.contains("@mine").then(|| format!("element mine\n@mine = mine {}\n", self.mine));
        format!("{}\n{}{lines}{}", self.base, mine.unwrap_or_default(), self.keeps_class)
    }

    /// Random tags, most of them of elements that the lines name.
    pub fn input(&self, rng: &mut Rng) -> String {
        let text = self.text().to_lowercase();
        let is_named = |tag: &&str| text.split([' ', '\n', '[', '|', ',']).any(|word| word == *tag);
        let odd = ODD_TAGS.split('¦').take(if rng.u8(..3) == 0 { usize::MAX } else { 0 });
        let all = Vec::from_iter(TAGS.split('¦').chain(odd));
        let names = all.iter().copied().filter(is_named).flat_map(|tag| [tag; 5]).chain(all.iter().copied());
        let tags = Vec::from_iter(names.map(|name| format!("{name}{}", choose(rng, TAG_ATTRIBUTES))));
        random::sequence(rng, &Vec::from_iter(tags.iter().map(String::as_str)))
    }
}

fn choose<'a>(rng: &mut Rng, choices: &'a str) -> &'a str {
    pick(rng, &Vec::from_iter(choices.split('¦')))
}

fn expand(rng: &mut Rng, pattern: &str, overrides: &[(&str, &str)]) -> String {
    let Some((before, rest)) = pattern.split_once('{') else { return pattern.into() };
    let (name, after) = rest.split_once('}').unwrap();
    let (_, choices) = overrides.iter().chain(CHOICES).find(|(known, _)| *known == name).expect(name);
    let choice = choose(rng, choices);
    format!("{before}{}{}", expand(rng, choice, overrides), expand(rng, after, overrides))
}
