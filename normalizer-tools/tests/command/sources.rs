//! Which files `--write` leaves alone, and which it must not take for templates or partials.

use std::fs;

use crate::support::Folder;

/// A page that normalizing changes, with this at the start of its second line.
pub fn page(body: &str) -> String {
    format!("<!DOCTYPE html><html><body>\n{body}<P>a</body></html>\n")
}

/// Asserts that no way of replacing the file does so, and that `--force` does.
#[track_caller]
pub fn assert_left_alone(options: &[&str], name: &str, content: impl AsRef<[u8]>, words: &str) {
    let folder = Folder::new().with(name, &content);
    let modes: [&[&str]; 5] =
        [&["--write"], &["--check"], &["-o", name], &["--write", "--stream"], &["--check", "--stream"]];
    for mode in modes {
        let run = folder.run(&[options, mode, &[name]].concat());
        assert_eq!(run.status, Some(2), "{mode:?} {}", String::from_utf8_lossy(content.as_ref()));
        run.refuses(words).says("--force");
        assert_eq!(fs::read(folder.path(name)).unwrap(), content.as_ref());
        assert_eq!(folder.files(), [name]);
    }
    folder.run(&[options, &["--check", "--force", name]].concat()).expect(1);
    folder.run(&[options, &["--write", "--force", name]].concat()).expect(0);
    assert_ne!(fs::read(folder.path(name)).unwrap(), content.as_ref());
}

#[track_caller]
pub fn assert_rewritten(options: &[&str], name: &str, content: &str) {
    let folder = Folder::new().with(name, content);
    let run = folder.run(&[options, &["--write", name]].concat());
    assert_eq!((run.status, run.stderr.as_str()), (Some(0), ""), "{content}");
    assert_ne!(folder.read(name), content);
}

#[test]
fn a_template_is_left_alone_and_its_first_marker_is_located() {
    let cases = [
        (
            "<table>{% for r in rows %}<tr><td>{{ r }}{% endfor %}</table>",
            "2:8: {% for r in rows %} is a template",
        ),
        ("é {{name}}", "2:3: {{name}}"),
        ("{{#if a}}b{{/if}}", "2:1: {{#if a}}"),
        ("{{{raw}}}", "2:1"),
        ("{{- range .Items -}}", "2:1"),
        ("{{> header}}", "2:1"),
        ("{# <b> #}", "2:1"),
        ("{% if a <b and c> d %}", "2:1"),
        ("{% include 'a'\n  with {b: 1} %}", "2:1: {% include 'a'..."),
        ("<% if (a) { %>", "2:1"),
        ("<%= a %>", "2:1"),
        ("<?= $a->b ?>", "2:1"),
        ("<? echo $a ?>", "2:1"),
        ("<?php\nrender($a->b);", "2:1"),
        ("<a href='{% url \"a\" %}'></a>", "2:10"),
        ("<input {{ attributes }}>", "2:8"),
        ("<title>{{ a & b }}</title>", "2:8"),
        ("<noscript><img src=\"{{ pixel }}\"></noscript>", "2:21"),
        ("<!-- {% if a %} -->", "2:6"),
        ("<!-- <?php echo 1; ?> -->", "2:6"),
        ("<script>var x = {{ data }};</script>", "2:17"),
        ("<script>var x={{data|safe}};</script>", "2:15"),
        ("<script>show({{{json}}})</script>", "2:14"),
        ("<script>var x = '{{ name }}';</script>", "2:18"),
        ("<script>get('{% url \"a\" %}/b')</script>", "2:14"),
        ("<script>var x = <%- JSON.stringify({a}) %>;</script>", "2:17"),
        ("<script>var x = '/<?php echo $a; ?>';</script>", "2:19"),
        ("<script type=application/ld+json>{{ data }}</script>", "2:34"),
        ("<style>a { color: {{ tone }} }</style>", "2:19"),
        ("<svg><script>var x = {{ data }};</script></svg>", "2:22"),
        ("<svg><text>{{a}}</text></svg>", "2:12"),
        ("<a onclick=\"go('/a/{{id}}')\"></a>", "2:20"),
        ("<a onclick=\"go('<%=id%>')\"></a>", "2:17"),
        ("<a onclick='{% if a %}b(){% endif %}'></a>", "2:13"),
        ("<script>if (a) {% include 'b' %}</script>", "2:16"),
        ("<table>[% FOREACH r IN rows %]<tr><td>a[% END %]</table>", "2:8: [% FOREACH r IN rows %]"),
        ("<script>var x = [%- data -%];</script>", "2:17"),
        ("<table><#list rows as r><tr><td>a</#list></table>", "2:8: <#list rows as r>"),
        ("<#include 'a.ftl'>", "2:1"),
        (r#"<input value="<!--#echo var="U" -->">"#, "2:15: <!--#echo"),
        ("<!--#include virtual='a' --></td></tr></table>", "2:1: <!--#include"),
        ("<!-- a --><!--#if expr='$a' -->", "2:11"),
        ("<!-- #INCLUDE FILE='a' -->", "2:1"),
        ("<@page>a</@page>", "2:9: </@page>"),
        ("<table>${rows}</table>", "2:8: ${rows}"),
        ("<table>\n% for r in rows:\n<tr><td>${r}</td></tr>\n% endfor\n</table>", "4:9"),
        ("${a > b}", "2:1"),
        ("<input ${isChecked}>", "2:8"),
        ("<a title='${a && b}'></a>", "2:11"),
        (r#"<a class="${a ? "b" : "c"}"></a>"#, "2:11"),
    ];
    for (body, words) in cases {
        assert_left_alone(&[], "a.html", page(body), &format!("a.html:{words}"));
    }
    for code in
        ["<?=$a->b", "<? echo $a->b;", "<?echo $a->b;\n", "<?php echo $a->b;", "<? f();", "<?PHP echo 1"]
    {
        assert_left_alone(&[], "a.html", page("") + code, "a.html:3:1: <?");
    }
    for start in ["${head}<!DOCTYPE html><html>", "<html><head>${head}<title>t</title></head><body>"] {
        assert_left_alone(&[], "a.html", format!("{start}<P>a</html>"), "${head} is a template marker");
    }
    for front in ["---\ntitle: a & b\n---\n", "\u{feff}---\r\n---\r\n", "+++\na = 1\n+++\n"] {
        assert_left_alone(&[], "a.html", front.to_owned() + &page(""), "a.html:1:1: it has front matter");
    }
}

#[test]
fn the_braces_and_instructions_of_an_ordinary_page_are_no_markers() {
    let bodies = [
        "<script>if(a){{b()}}else{{c();d()}}x={a:{b:1}};for(;;){{}}</script>",
        "<script>if (a) {{ b() }} function f() {{ return 1; }}</script>",
        r#"<script>t("{{count}} items");u('Hi {{ name }}!');s.split("{{").join("}}");/{{(.*?)}}/g</script>"#,
        r#"<script>a="<%",b="%>",c=/<%=([\s\S]+?)%>/g,d='<?xml version="1.0"?>',e="<?php"</script>"#,
        "<script>class A{#a=1;b(){return this.#a}}c=`${{a:1}.a}`;d='#}'</script>",
        "<script type=text/babel>f(<a style={{ color: 'red' }} />)</script>",
        "<script type=text/x-template><li>{{ a }}<%= b %></li></script>",
        r#"<script type=application/ld+json>{"a":{"b":"{{c}}"}}</script>"#,
        "<style>@media print{#a{width:100%}}b{color:#}i:after{content:'{%'}u{top:5%}</style>",
        r#"<a data-a='{"a":{"b":1}}'>{{ never closed</a>"#,
        r"{{{1,2},{3,4}}} {{\rm a}}",
        r"x^{{2}} {{}} {#anchor} #}",
        "<?xml:namespace prefix = o /><o:p/><st1:PlaceName>a</st1:PlaceName> why?>",
        "---\na\n---\n",
        "<svg><script>function f(){{a()}}</script><style>@media print{#a{color:#}}</style></svg>",
        "<a onclick='if(a){{b()}}' onblur='try{{b()}}finally{{c()}}' href='javascript:if(a){{b()}}'></a>",
        r#"<a onclick="f(`${a && b}`, '[%', '%]')" :class="`a ${b > c}`"></a>"#,
        r#"<script>a=`${b}`;c="${d}";e=/[%&]|[a%]/;f="[%s] 5%]";g="<#"+h+">"</script>"#,
        "Set ${HOME}, ${a:-&lt;b&gt;} or ${<i>name</i>} for ${5}. <a href='/${path}'>a</a>",
        "Share [%] and growth [%], [% of all] and [in %] <a href='?a=[%22b%22]&c=[%22d%]'>a</a>",
        "<!--#### menu ####--><!--#header--><!--#settings--><!-- #content -->",
        "Join <#channel> or see <#1>, as 1 <% 2.",
        "<?import namespace=t implementation=#default><a title='<?'></a>",
    ];
    for body in bodies {
        assert_rewritten(&[], "a.html", &page(body));
    }
    assert_rewritten(&[], "a.html", &format!("<?xml version='1.0'?>\n{}", page("")));
}

#[test]
fn markers_come_from_the_rules() {
    let folder = Folder::new().with(
        "my.rules",
        "extends html5\nmarker \"[[\" \"]]\"\nmarker \"#{\" \"}\"\nmarker attributes \"=@\"\n\
         marker \"<!--$\" \"-->\"\nmarker \"<TMPL_\" \">\"",
    );
    let cases = [
        ("[[ a ]]", 2),
        ("<script>a = [[*b]]</script>", 2),
        ("[[1,2],[3,4]] <script>a = [[b], [c]]; d = [[e, [f]]]</script>", 1),
        ("<table>#{rows}</table>", 2),
        ("#{name}", 1),
        ("<!-- a --><!--$insert file='b'-->", 2),
        ("<table><tmpl_loop name=a><tr><td>b</table>", 2),
        ("<a onClick=@go></a>", 2),
    ];
    for (body, status) in cases {
        fs::write(folder.path("a.html"), page(body)).unwrap();
        assert_eq!(folder.run(&["--check", "a.html"]).status, Some(1), "{body}");
        assert_eq!(folder.run(&["--check", "--rules", "my.rules", "a.html"]).status, Some(status), "{body}");
    }
}

#[test]
fn what_a_framework_reads_is_left_alone() {
    let in_any_source = [
        ("<p *ngIf=a></p>", "4: *ngIf=a"),
        ("<input [(ngModel)]=a>", "8: [(ngModel)]=a"),
        ("<a :userName=a></a>", "4: :userName"),
        ("<a onClick={go}></a>", "4: onClick={go}"),
        ("<MyButton>a</MyButton>", "1: <MyButton> is a component"),
        ("<Card />", "1: <Card />"),
        ("<app-icon/>a", "1: <app-icon/>"),
        ("<Header /><p>x</p><Footer />", "1: <Header />"),
        ("<c:forEach items=a>b</c:forEach>", "1: <c:forEach items=a>"),
        ("<asp:Label id=a />", "1: <asp:Label"),
        ("<c:out value=a />", "1: <c:out"),
        ("<form:form modelAttribute=a></form:form>", "1: <form:form"),
        ("<table><c:if test=a><tr><td>b</td></tr></c:if></table>", "8: <c:if test=a>"),
    ];
    for (body, words) in in_any_source {
        assert_left_alone(&[], "a.html", page(body), &format!("a.html:2:{words}"));
    }
    let in_a_fragment = [
        "<a (click)='a && b'></a>",
        "<a v-if=a @click=b></a>",
        "<a routerLink=/></a>",
        "<app-card userName=a></app-card>",
        "<Button>a</Button>",
        "<slot />",
        "<template #a />",
    ];
    for body in in_a_fragment {
        assert_left_alone(&["--fragment"], "a.html", body, "template");
        assert_rewritten(&[], "a.html", &page(body));
    }
}

#[test]
fn old_tag_soup_is_no_component() {
    let body = "<TABLE cellPadding=1><TR><TD onClick=go()><A href=/a/>a</A><BR/><a name=b /><Enter> <Ann@example.com>\
        </TABLE><svg viewBox='0 0 1 1'><clipPath/><linearGradient></linearGradient></svg>";
    assert_rewritten(&["--fragment"], "a.html", body);
    assert_rewritten(&[], "a.html", &page(&format!("{body}<BlockQuote><Font>a</Font></BlockQuote><P/>")));
    let served = "<o:p></o:p><o:p/><o:SmartTagType namespaceUri=a /><w:WordDocument></w:WordDocument><v:shape />\
        <st1:City>a</st1:City><fb:like showFaces=a /><g:plusone/><http://example.com/> <mailto:Ann@example.com>\
        <a0:img src=a /><table><o:p></o:p><site:nav></site:nav><tr><td><a:b>c</a:b></table><Br/><DIV/>";
    assert_rewritten(&[], "a.html", &page(served));
    assert_rewritten(&[], "a.html", "<Title>a</Title><Center>b</Center>");
}

#[test]
fn a_partial_is_left_alone() {
    let head = "<!DOCTYPE html>\n<html>\n<head><title>t</title></head>\n";
    let cases: [(&[&str], &str, &str); 32] = [
        (&[], "<tr><td>a</td></tr>\n", "1:1: this is a partial, which would be wrapped"),
        (&[], "\n<li>a</li>", "2:1"),
        (&[], "plain words", "--fragment"),
        (&[], "", "wrapped"),
        (&[], "<meta name=a><link rel=b>\n", "wrapped"),
        (&[], "<meta itemprop=a><div>a</div>", "wrapped"),
        (&[], "<style>a{}</style><div>a</div>", "wrapped"),
        (&[], "</div><footer>a</footer></body></html>", "wrapped"),
        (
            &[],
            &format!("{head}<body>\n<div class=a>\n"),
            "5:1: this is a partial, whose <div class=a> would be closed",
        ),
        (&[], &format!("{head}<body><main><nav>a</nav><!-- b -->\n"), "4:7"),
        (&[], &format!("{head}<body>\n"), "4:1"),
        (&[], &format!("{head}<body><div id=top>a</div>\n"), "4:1"),
        (&[], &format!("{head}<body><aside><p>{}</p></aside>", "A notice. ".repeat(30)), "<body>"),
        (&[], &format!("{head}<body><p>{}</p><main>", "A notice. ".repeat(30)), "<main>"),
        (&[], head, "2:1"),
        (&[], &format!("{head}<body><div id=wrap><div id=nav><a href=/>Home</a> |"), "<div id=nav>"),
        (
            &[],
            &format!("{head}<body><div id=wrap><div id=nav><a href=/>Home</a> You are in:"),
            "<div id=nav>",
        ),
        (&[], &format!("{head}<body><div>&nbsp;\n"), "4:7"),
        (&[], &format!("{head}<body><nav>a</nav>&nbsp;"), "<body>"),
        (
            &[],
            "<title>Foot</title></div></div><footer>c</footer></body></html>",
            "1:20: </div> would be dropped",
        ),
        (
            &[],
            "<meta charset=utf-8></td></tr></table><p>(c)</p></body></html>",
            "1:21: </td> would be dropped",
        ),
        (&[], "<meta charset=utf-8><tr><td>a</td></tr>", "1:21: <tr> would be dropped"),
        (&[], "<!DOCTYPE html><tr><td>a</td></tr>", "1:16: <tr> would be dropped"),
        (&["--fragment"], "<div><a href=/>Home</a> &raquo;", "whose <div> would be closed"),
        (&[], "<html><body><header>a</header>", "1:7"),
        (&["--fragment"], "<tr><td>a</td></tr>", "1:1: <tr> would be dropped"),
        (&["--fragment"], "<p>a</p>\n</div>", "2:1: </div> would be dropped"),
        (&["--fragment"], "<div><nav>a</nav>\n", "1:1: this is a partial, whose <div> would be closed"),
        (&["--fragment"], &page(""), "1:1: <!DOCTYPE html> would be dropped"),
        (&["--rules=safe"], "<footer>a</footer></body>", "1:19: </body>"),
        (&["--context=table"], "<tr><td>a</td></tr>", "1:1: this is a partial, whose <tr> would be wrapped"),
        (&["--fragment", "--rules=strict"], "<li>a</li>", "whose <li> would be wrapped"),
    ];
    for (options, content, words) in cases {
        assert_left_alone(options, "a.html", content, words);
    }
}

#[test]
fn mistakes_and_omitted_tags_make_no_partial() {
    let cases: [(&[&str], &str); 20] = [
        (&[], "<!doctype html><title>t</title><p>a"),
        (&[], "<!doctype html><title>t</title>"),
        (&[], "<!doctype html><html lang=en><title>t</title><body><div>a</div>"),
        (&[], "<html><head></head><body><ul><li>a<li>b</ul>"),
        (&[], "<html><head></head><body><h1>a</h1><p>b</p>"),
        (&[], "<TITLE>t</TITLE><H1>a</H1>"),
        (&[], "<TITLE>t</TITLE><H1>a</H1></B></BODY></HTML>"),
        (&[], "<!DOCTYPE HTML PUBLIC '-//W3C//DTD HTML 3.2//EN'><title>t</title><p>a</div>"),
        (&[], "<html><head><title>t</title></head><body><div>Q &amp; A &raquo;"),
        (&[], "<html><head></head><body><div><div><h1>a</h1><p>cut off in the mid"),
        (&["--fragment"], "<div><b>a</b> and more"),
        (&[], "junk<html><body><center><div>a</div></div><td></body>"),
        (&[], "<html><body><div><p>cut off in the mid"),
        (&[], &format!("<html><head></head><body><div>{}", "<p>Some words of a page.</p>".repeat(10))),
        (&[], "<html><frameset><frame src=a></frameset>"),
        (&["--fragment"], "<LI>a<LI>b"),
        (&["--fragment"], "<section><div><b>a</td></span></section></i><form><P>a</form>"),
        (&["--context=tbody"], "<TR><TD>a"),
        (&["--context=svg svg"], "<path d=a />"),
        (&["--rules=safe"], "<p onclick=a>b<script>c</script>"),
    ];
    for (options, content) in cases {
        assert_rewritten(options, "a.html", content);
    }
}

#[test]
fn a_file_that_is_no_html_is_left_alone() {
    let cases = [
        ("a.json", r#"{"a": "<b>"}"#),
        ("a.html", r#"{"a": "<html><b>"}"#),
        ("a.md", "# A\n\n> `<html>` & b\n"),
        ("a.txt", "a < b"),
        ("LICENSE", "<ann@example.com>"),
        ("a.svg", "<svg><path/></svg>"),
        ("a.xml", "<?xml version='1.0'?><html><body/></html>"),
        ("a.css", "a > b {}"),
        ("a.js", "a && b"),
    ];
    for (name, content) in cases {
        for options in [&[][..], &["--fragment"]] {
            assert_left_alone(options, name, content, "1:1: by its name and its start, this is not HTML");
        }
    }
    assert_rewritten(&[], "saved", &format!("<!-- a -->\n{}", page("")));
}

#[test]
fn a_folder_gives_every_file_that_is_named_as_a_page() {
    let names = ["a.htm", "a.html", "a.shtml", "a.xht", "a.xhtml", "b.SHTML"];
    let folder = names
        .iter()
        .fold(Folder::new().with("a.txt", "<P>a</P>"), |folder, name| folder.with(name, "<p a='b'>c</p>"));
    let run = folder.run(&["--fragment", "--check", "."]).expect(1);
    assert_eq!(run.stdout.lines().map(|path| &path[2..]).collect::<Vec<_>>(), names);
}

#[test]
fn a_guessed_legacy_encoding_is_not_stored() {
    let content = b"<!DOCTYPE html>\n<p>un caf\xe9 tr\xe8s fort";
    assert_left_alone(&[], "a.html", content, "a.html:2:10: it declares no encoding");
    let folder = Folder::new().with("a.html", content);
    folder.run(&["--write", "--encoding=latin1", "a.html"]).output();
    assert!(folder.read("a.html").contains("un café très fort"));
}

#[test]
fn a_read_only_file_is_replaced_only_by_force() {
    let folder = Folder::new().with("a.html", page("")).with("b.html", page("b"));
    let permissions = || folder.path("a.html").metadata().unwrap().permissions();
    let mut read_only = permissions();
    read_only.set_readonly(true);
    fs::set_permissions(folder.path("a.html"), read_only).unwrap();
    for args in [&["--write", "a.html"][..], &["--check", "a.html"], &["b.html", "-o", "a.html"]] {
        folder.run(args).refuses("a.html: it is read-only");
        assert_eq!(folder.read("a.html"), page(""));
    }
    if cfg!(unix) {
        folder.run(&["--write", "--force", "a.html"]).output();
        assert!(folder.read("a.html").contains("<p>a</p>") && permissions().readonly());
    }
}

#[test]
fn a_template_that_would_not_change_passes() {
    let folder = Folder::new().with("a.html", "<p>{{ a }}</p>\n");
    for mode in ["--write", "--check"] {
        assert_eq!(folder.run(&["--fragment", mode, "a.html"]).output(), "");
    }
}

#[test]
fn writing_a_template_to_another_file_warns() {
    for mode in ["--quiet", "--stream"] {
        let folder = Folder::new().with("a.html", page("{{ a }}")).with("b.html", "<li>b");
        folder
            .run(&[mode, "a.html", "-o", "out.html"])
            .expect(0)
            .says("warning: a.html:2:1")
            .says("template");
        assert!(folder.read("out.html").contains("{{ a }}<p>"));
        folder.run(&[mode, "b.html", "-o", "out.html"]).output();
    }
}

#[test]
fn a_long_stream_is_judged_by_its_start_and_written_whole() {
    let filler = format!("<p>{}</p>\r\n", "a".repeat(1000)).repeat(5000);
    let folder = Folder::new().with("a.html", format!("<DIV>{filler}</div>\r\n"));
    folder.run(&["--fragment", "--stream", "--write", "a.html"]).output();
    assert!(folder.read("a.html") == format!("<div>{filler}</div>\r\n"));
}

#[test]
fn folders_give_only_the_projects_own_files() {
    let own = [".hidden.html", "a.html", "docs/keep.gen.html"];
    let others = [".cache/a.html", "build/a.html", "docs/a.gen.html", "docs/node_modules/a/a.html"];
    let project = || {
        let folder =
            Folder::new().with(".gitignore", "build/\r\n*.gen.html\r\n").with("docs/.gitignore", "!keep*");
        own.iter().chain(&others).fold(folder, |folder, name| folder.with(name, page("</i>")))
    };
    let commands: [(&[&str], i32); 4] =
        [(&["--check"], 1), (&["lint"], 1), (&["--write"], 0), (&["-o", "."], 0)];
    for (command, status) in commands {
        let folder = project();
        folder
            .run(&[command, &["."]].concat())
            .expect(status)
            .says("skipped 3 folders and 1 page")
            .says("3 pages");
        assert!(others.iter().all(|name| folder.read(name) == page("</i>")));
        folder.run(&[command, &[".", "--no-ignore"]].concat()).expect(status).says("7 pages");
    }
    project().run(&["--check", "docs"]).expect(1).says("skipped 1 folder and 1 page");
    project().run(&["--check", "build", ".cache", "docs/a.gen.html"]).expect(1).says("3 would change");
    project().run(&[".", "-o", "out"]).expect(0).says("7 written");
}

#[test]
fn ignore_files_above_a_repository_do_not_count() {
    let folder = Folder::new().with(".gitignore", "*").with("site/.git/info/exclude", "b.html");
    let folder = folder.with("site/a.html", page("")).with("site/b.html", page(""));
    assert_eq!(folder.run(&["--check", "site"]).expect(1).stdout.replace('\\', "/"), "site/a.html\n");
}
