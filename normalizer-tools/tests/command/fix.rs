//! `normalizer fix`: what it changes, what stays, and what it refuses.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{COMMAND, Folder, feed, pipe};

/// In a row, `[-…-]` is what `fix` removes and `[+…+]` what it adds.
fn before_and_after(row: &str) -> [String; 2] {
    [("[+", "+]"), ("[-", "-]")].map(|(open, close)| {
        let kept: String = row
            .split(open)
            .enumerate()
            .map(|(index, part)| if index == 0 { part } else { part.split_once(close).unwrap().1 })
            .collect();
        ["[+", "+]", "[-", "-]"].iter().fold(kept, |text, mark| text.replace(mark, ""))
    })
}

fn check(rules: &str, rows: &[&str]) {
    let folder = Folder::new().with("my.rules", rules);
    for row in rows {
        let [before, after] = before_and_after(row);
        for input in [&before, &after] {
            assert_eq!(folder.pipe(&["fix", "--rules", "my.rules"], input).output(), after, "{input}");
        }
    }
}

#[test]
fn only_the_fault_changes() {
    check(
        "extends html5",
        &[
            "\u{FEFF}<!doctype html>\r\n<HTML lang=en>\r\n<title>&copy;</title>\r\n\r\n<ul><li>a<li><input disabled a='\"'><br /></ul>\r\n<P><SPAN>b[+</SPAN>+]</P>\r\n</HTML>\r\n",
            "<!doctype html>\n<title>t</title>\n<body>\n<section class=a>\n  <div>Jam &copy;[-</span>-]\n[+</div>+]</section>\n</body>\n",
            "<!doctype html><body><p><b>a <i class=x>b[+</i>+]</b>[+<i class=x>+] c</i>\n</body>",
            "<!doctype html>\n<html>\n<head></head>\n<body>\n<div>a\n[+</div>+]</body>\n</html>\n<!-- b -->\n",
            "<!doctype html><body><p class=a[- class=b-] id='c'>d<pre>\n\ne[-</i>-]</pre></body>",
            "<!doctype html><body>[+a+]<table>[-a-]<tr><td>b<td>c</table></body>",
            "<!doctype html><body[+ class=a+]>b[-<body class=a>-]</body>",
            "<!doctype html><html><head>[+<link href=a>+]</head>[-<link href=a>-]<body>[-</body>-]<p>b</p>[+</body>+]</html>",
            "<!doctype html><body><svg><![CDATA[<a>]]><path d=a /></svg><ul><li><span>a[+</span>+]<li>b</ul></body>",
        ],
    );
}

#[test]
fn no_edit_joins_text_into_markup_or_a_reference() {
    check(
        "extends html5\nfragment body\nunwrap xmp",
        &[
            "<p><[-</i>s-][+&#115;+]cript></p>",
            "<p>&am[-</i>p-][+&#112;+];</p>",
            "[-<xmp><b>&amp;</xmp>-][+&lt;b&gt;&amp;amp;+]",
        ],
    );
}

#[test]
fn a_policy_edits_the_source() {
    check(
        "extends html5\nb never inside @heading else unwrap\nh1 keeps class\nrename i to em\nset a[rel] = \"me\"\nul contains only li else wrap li",
        &[
            "<h1 class=a[- align=left-]>[-<b>-]Jam&nbsp;{{ a }}[-</b>-]</h1>\n<p class='b'>c\n",
            "<p><[-i-][+em+] id=a>b</[-i-][+em+]><a href=/[+ rel=\"me\"+]>c</a><a rel=me>d</a></p>",
            "<ul>\n[+<li>+]<p>a</p>[+</li>+]</ul>",
            "<h1><b>{% if a %}</b>{% endif %}</h1><h1 align='{{ a }}'></h1>",
        ],
    );
}

#[test]
fn a_template_gets_only_the_repairs_that_are_certain() {
    check(
        "extends html5\nmarker \"[[\" \"]]\"",
        &[
            "{% for r in rows %}<div><span>{{ r }}[+</span>+]</div>{% endfor %}",
            "<div>{% if a %}a{% endif %}<p>b[-</span>-]</p><span class='{% c %}'>d[+</span>+]</div>",
            "<ul><?php foreach ($a->b as $c): ?><li><span><?= $c->d ?>[+</span>+]</li><?php endforeach ?></ul>",
            "<a href=\"{% url \"shop\" %}\" {% if n > 1 %}class=a{% else %}class=b{% endif %}>{{ n|default:\"<none>\" }}</a>",
            "<section>{% if a %}<div class=a>{% else %}<div>{% endif %}{# <b> #}</div></section>",
            "<div><span>{% include 'a' %}</div><div>{% include 'b' %}</i></div>",
            "<div><span>{% if a %}a</span>{% else %}b</span>{% endif %}</div>",
            "<table><% rows.each do |r| %><tr><td><%= r %></td></tr><% end %>[[ more ]]</table>",
            "{% macro a() %}<b>a</b>{% endmacro %}<!doctype html><html><body class=a></body></html>",
            "<section>@if ($a) <div class=a> @else <div> @endif </div></section>",
            "<div>{% for a in b %}<table><form><tr><td><input></td></tr></form></table>{% endfor %}</div>",
            "---\ntitle: a <b> c\n---\n<h1><span>d[+</span>+]</h1>\n",
            "<div *ngIf=\"a\"><MyButton /><app-icon /><Link to=b>c</Link><table><app-row></app-row></table><p>d[-</i>-]</p></div>",
        ],
    );
}

#[test]
fn a_partial_keeps_what_another_file_may_pair() {
    check(
        "extends html5",
        &[
            "<!DOCTYPE html>\n<html>\n<head><title>t</title></head>\n<body>\n<div class=page><nav>a[-</b>-]</nav>\n",
            "</div>\n<footer><span>a[+</span>+]</footer>\n</body>\n</html>\n",
            "<b><i>a[+</i>+]</b>[-</i>-]\n",
            "<tr><td><span>Oak[+</span>+]</td><td>14</td></tr>\n",
            "<p><!-- normalizer-ignore -->\na</i>\nb[-</u>-]</p>",
        ],
    );
}

#[test]
fn an_allow_list_passes_over_nothing() {
    check(
        "extends safe",
        &[
            "<p>{{ [-<script>a()</script>-] }}[+</p>+]",
            "[-<!-- normalizer-ignore -->-]\n<img src=a[- onerror=b()-]>[-</div>-]",
            "<b title=[-'</noscript>'-][+\"&lt;/noscript&gt;\"+]>[-<-][+&lt;+]% a[+</b>+]",
        ],
    );
}

#[test]
fn the_encoding_stays() {
    let utf16 = |text: &str| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    let koi8 = |text: &str| encoding_rs::KOI8_R.encode(text).0.into_owned();
    for encode in [utf16 as fn(&str) -> Vec<u8>, koi8] {
        let [before, after] =
            before_and_after("<!doctype html><meta charset=koi8-r><body><p><span>мёд[+</span>+]</p></body>")
                .map(|text| encode(&text));
        let folder = Folder::new().with("a.html", before);
        folder.run(&["fix", "a.html"]).output();
        assert_eq!(fs::read(folder.path("a.html")).unwrap(), after);
    }
}

#[test]
fn a_file_that_cannot_be_repaired_safely_stays() {
    let table: [(&[u8], &str); 3] = [
        (b"<meta charset=utf-8><title>t</title><p>\xFF</i></p>", "cannot be written back in UTF-8"),
        (b"<p><a href=\"x>one</a></p>\n<p>two</p>", "a.html:1:4: this takes in the rest of the file"),
        (b"<p>a</i></p>", "read-only"),
    ];
    for (content, cause) in table {
        let folder = Folder::new().with("a.html", content).with("b.html", "<p>b</i></p>");
        let mut permissions = fs::metadata(folder.path("a.html")).unwrap().permissions();
        permissions.set_readonly(cause == "read-only");
        fs::set_permissions(folder.path("a.html"), permissions).unwrap();
        folder.run(&["fix", "."]).expect(2).says(cause);
        assert_eq!(
            (&*fs::read(folder.path("a.html")).unwrap(), &*folder.read("b.html")),
            (content, "<p>b</p>")
        );
    }
}

#[test]
fn a_folder_gives_its_templates_but_not_what_is_excluded() {
    let names = [
        "a.html",
        "b.php",
        "c.html.erb",
        "c.yml.erb",
        "d.txt",
        "node_modules/e.vue",
        "vendor/f/g.twig",
        "x/h.min.html",
    ];
    let folder = names.iter().fold(Folder::new(), |folder, name| folder.with(name, "<p>a</i></p>\n"));
    let run =
        folder.run(&["fix", "--check", "--exclude", "vendor/", "--exclude", "*.min.html", "."]).expect(1);
    assert_eq!(run.stdout.replace('\\', "/"), "./a.html\n./b.php\n./c.html.erb\n");
    let diff = folder.run(&["fix", "--diff", "a.html"]).expect(1).stdout;
    assert_eq!(diff, "--- a/a.html\n+++ b/a.html\n@@ -1 +1 @@\n-<p>a</i></p>\n+<p>a</p>\n");
    assert!(names.iter().all(|name| folder.read(name) == "<p>a</i></p>\n"));
}

#[test]
fn xhtml_gets_every_end_tag() {
    let [before, after] = before_and_after(
        "<?xml version='1.0'?>\n<html xmlns='http://www.w3.org/1999/xhtml'><head><title/></head><body><p><a id='a'/><br/>b[-</i>-]</p></body></html>\n",
    );
    assert_eq!(pipe(&["fix", "--input", "xhtml"], before).output(), after);
}

#[test]
#[ignore = "needs git and pre-commit"]
fn the_hooks_agree_with_the_end_of_file_fixer() {
    let hooks = fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.pre-commit-hooks.yaml")).unwrap();
    let folder = Folder::new()
        .with("hooks/.pre-commit-hooks.yaml", hooks)
        .with("site/a.twig", "<p>{{ a }}</i></p>")
        .with("site/b.html", "<!doctype html><title>t</title><body><div>a\n</body>");
    let path =
        format!("{}:{}", Path::new(COMMAND).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let shell = |place: &str, line: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(folder.path(place)).env("PATH", &path);
        feed(shell.env("PRE_COMMIT_HOME", folder.path("cache")), b"")
    };
    shell("hooks", "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a && git tag v1").expect(0);
    let config = format!(
        "repos:\n- {{repo: 'file://{}', rev: v1, hooks: [id: normalizer-fix, id: normalizer-lint]}}\n\
         - {{repo: local, hooks: [{{id: eof, name: eof, entry: end-of-file-fixer, language: system}}]}}\n",
        folder.path("hooks").display()
    );
    fs::write(folder.path("site/.pre-commit-config.yaml"), config).unwrap();
    shell("site", "git init -q && git add . && pre-commit run --all-files").expect(1);
    shell("site", "git add . && pre-commit run --all-files").expect(0);
    assert_eq!(folder.read("site/a.twig"), "<p>{{ a }}</p>\n");
    assert_eq!(folder.read("site/b.html"), "<!doctype html><title>t</title><body><div>a\n</div></body>\n");
}
