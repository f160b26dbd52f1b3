//! `safe` against the known ways to get script past a sanitizer. The inputs are only ever text here.

use fastrand::Rng;
use normalizer::presets::{SAFE, WHATWG};
use normalizer::{Error, Rules};
use normalizer_tests::policies::{self, Policy};
use normalizer_tests::tree::Node;
use normalizer_tests::{Case, check, peer, random};

const ATTACKS: &[&str] = &[
    // Elements that run, load, post or restyle.
    "<script>x()</script><SCRIPT/src=//example.com/x.js></SCRIPT>",
    "<scr<script>ipt>x()</scr</script>ipt>",
    "<iframe srcdoc='<script>x()</script>'></iframe><frameset onload=x()><frame src=/x>",
    "<object data=javascript:x()></object><embed src=/x><applet code=x></applet>",
    "<form action=/x><button formaction=javascript:x()>go</button><input autofocus onfocus=x()></form>",
    "<meta http-equiv=refresh content='0;url=javascript:x()'><base href=//example.com/><link rel=stylesheet href=/x>",
    "<style>@import '/x'</style><p style='position:fixed' class=login>",
    "<video poster=javascript:x()><source onerror=x()></video><audio src=x onerror=x()>",
    "<template shadowrootmode=open><img src=x onerror=x()></template><template for=k>x</template>",
    "<svg onload=x()><script>x()</script><a xlink:href=javascript:x()><text>go</text></a><use href=data:,x /></svg>",
    "<svg><animate attributeName=href values=javascript:x() /><set attributeName=onload to=x() /></svg>",
    "<math href=javascript:x()><maction actiontype=statusline xlink:href=javascript:x()>go</maction></math>",
    "<plaintext><img src=x onerror=x()>",
    // Attributes, however they are spelled.
    "<img src=x onerror=x()><img/src=\"x\"/onerror=\"x()\"><img src=x\x0Conerror=x()><image src=x OnError=x()>",
    "<img src=\"x\"onerror=x()><img alt=`a onerror=x()`><img \0onerror=x()><img =onerror=x()>",
    "<details open ontoggle=x()><p is=x-evil contenteditable popover><a ping=/x download target=_top>",
    "<body onload=x()><html onclick=x()>",
    "<img name=cookie><a id=config name=url href=/x></a><form id=k><input name=attributes></form>",
    "<a href=/x rel=opener>go</a><a rel=opener rel=x href=/x href=javascript:x()>go</a>",
    "<b onclick=x()><p>reopened</b> copies<table><i onclick=x()>moved<tr>",
    "<img src=x onerror=x()",
    // URLs.
    "<a href=javascript:x()>1</a><a href=JaVaScRiPt:x()>2</a><a href=vbscript:x>3</a>",
    "<a href=' \x01javascript:x()'>1</a><a href='java\tscr\nipt:x()'>2</a><a href='&#14;javascript:x()'>3</a>",
    "<a href=&#106;avascript:x()>1</a><a href=&#x6Aavascript:x()>2</a><a href=&#0000106avascript&#58x()>3</a>",
    "<a href=javascript&colon;x()>1</a><a href=java&Tab;script&NewLine;:x()>2</a><a href=java&#13;script:x()>3</a>",
    "<a href='data:text/html,<script>x()</script>'>1</a><img src='data:image/svg+xml,<svg onload=x()>'>",
    "<a href=blob:https://example.com/k>1</a><a href=file:///etc/x>2</a><a href=view-source:javascript:x()>3</a>",
    "<blockquote cite=javascript:x()><q cite=javascript:x()><del cite=javascript:x()><table background=javascript:x()>",
    "<img srcset='/a 1x, javascript:x() 2x' longdesc=javascript:x() usemap=#k><map name=k><area href=javascript:x()>",
    // Mutation: markup that is inert in one parse and live in the next.
    "<noscript><p title='</noscript><img src=x onerror=x()>'>",
    "<noembed><img title='</noembed><img src=x onerror=x()>'></noembed>",
    "<xmp><p title='</xmp><img src=x onerror=x()>'><textarea><p title='</textarea><img src=x onerror=x()>'>",
    "<title><p title='</title><img src=x onerror=x()>'><iframe><p title='</iframe><img src=x onerror=x()>'>",
    "<svg></p><style><a title='</style><img src=x onerror=x()>'>",
    "<svg><style><img src=x onerror=x()></style></svg>",
    "<svg><title><style><a title='</style><img src=x onerror=x()>'>",
    "<svg><![CDATA[><img src=x onerror=x()>]]></svg><![CDATA[><img src=x onerror=x()>]]>",
    "<math><mtext><table><mglyph><style><!--</style><img title='--&gt;&lt;img src=x onerror=x()&gt;'>",
    "<form><math><mtext></form><form><mglyph><style></math><img src=x onerror=x()>",
    "<math><annotation-xml encoding=text/html><style><img src=x onerror=x()></style></annotation-xml></math>",
    "<select><style></select><img src=x onerror=x()></style></select>",
    "<table><caption><svg><desc><table><caption></caption></table></desc><style><a title='</style><img onerror=x()>'>",
    "<!--><img src=x onerror=x()>--><!-- --!><img src=x onerror=x()>--><!--[if IE]><script>x()</script><![endif]-->",
    "<?target ><img src=x onerror=x()>?><?xml-stylesheet href=/x?></ <img src=x onerror=x()>",
    "<listing>&lt;img src=x onerror=x()&gt;</listing><<x></x>img src=x onerror=x()>",
    "<img alt='&quot; onerror=&quot;x()' title='\"><script>x()</script>'>",
];

fn cases() -> Vec<Case> {
    let both = |(number, attack): (usize, &&str)| {
        [true, false].map(|scripting| Case { scripting, ..Case::new(format!("attack {number}"), *attack) })
    };
    ATTACKS.iter().enumerate().flat_map(both).collect()
}

#[test]
fn nothing_that_runs_survives() {
    check::all(&cases(), |case| policies::named("safe").holds(case));
}

/// The page that embeds the output may use another parser, context or scripting flag than the sanitizer did.
#[test]
fn the_output_is_harmless_wherever_it_is_put() {
    check::all(&cases(), |case| {
        let output = case.normalizer(&SAFE).normalize(&case.input)?;
        for (context, scripting) in [("div", true), ("div", false), ("td", true), ("noscript", false)] {
            let embedded = Case { scripting, ..case.with_input(&output).with_context(Some(context)) };
            policies::named("safe").oracle.judge(&peer::tree(&embedded), Some("div"))?;
        }
        Ok(())
    });
}

#[test]
fn a_whole_document_loses_late_attributes_too() {
    let policy = Policy::compile("page", "extends safe\ndocument\nallow html head body").unwrap();
    let cases: Vec<Case> =
        cases().iter().map(|case| case.with_input(format!("<p>text{}", case.input))).collect();
    check::all(&cases, |case| {
        let streamed =
            normalizer_tests::chunks::output(&case.normalizer(policy.rules), case.input.as_bytes(), &[7])?;
        let streamed = streamed.replace("<meta charset=\"utf-8\">", "");
        policy.oracle.judge(&peer::tree(&case.with_input(streamed)), None)?;
        policy.holds(case)
    });
}

fn extending_safe(lines: &str) -> Rules {
    Rules::from_source("test.rules", &format!("extends safe\n{lines}")).unwrap()
}

#[test]
fn a_context_that_holds_raw_text_is_refused() {
    for context in
        ["noscript", "style", "script", "xmp", "iframe", "noembed", "noframes", "plaintext", "svg script"]
    {
        let result = SAFE.options().context(context).normalize("</noscript><img src=x onerror=x()>");
        assert!(matches!(result, Err(Error::RawTextContext(_))), "{context}");
    }
    assert_eq!(
        SAFE.options().context("textarea").normalize("</textarea><b>").unwrap(),
        "&lt;/textarea&gt;&lt;b&gt;"
    );
}

/// Fails if a browser would find in the HTML anything that runs, loads a frame or redirects.
fn is_inert(html: &Case) -> check::Verdict {
    const ELEMENTS: &str = "script|svg script|iframe|frame|frameset|object|embed|applet|meta|base|link";
    let mut found = None;
    peer::tree(html).walk(&mut |node, _| {
        let Node::Element(element) = node else { return };
        let runs = |(name, value): &(&String, &String)| {
            name.starts_with("on")
                || *name == "srcdoc"
                || *name != "alt" && value.trim().starts_with("javascript:")
        };
        let attribute = element.attributes.iter().find(runs).map(|(name, _)| name);
        let name = Some(&element.name).filter(|name| ELEMENTS.split('|').any(|known| known == *name));
        found = found.take().or(name.or(attribute).cloned());
    });
    found.map_or(Ok(()), |name| Err(format!("{name} is left in {:?}", html.input).into()))
}

#[test]
fn only_its_name_lets_in_what_can_run() {
    for lines in [
        "allow @phrasing",
        "allow * - script\n* keeps *",
        "allow html|* svg|* math|* comment\n* keeps o* s* h* *",
    ] {
        let rules = extending_safe(lines);
        check::all(&cases(), |case| {
            let output =
                case.with_input(case.normalizer(&rules).normalize(&case.input)?).with_context(Some("div"));
            [true, false]
                .into_iter()
                .try_for_each(|scripting| is_inert(&Case { scripting, ..output.clone() }))
        });
    }
    let named = extending_safe("allow @phrasing iframe\n* keeps * onclick");
    assert_eq!(
        named.normalize("<iframe onload=a onclick=b srcdoc=c>").unwrap(),
        "<iframe onclick=\"b\"></iframe>"
    );
}

#[test]
fn raw_text_cannot_end_a_select_for_an_older_parser() {
    let output = extending_safe("allow *").normalize("<select><xmp></select><img src=x onerror=x()>");
    assert_eq!(output.unwrap(), "<select><xmp></xmp></select>");
}

#[test]
fn allowed_noscript_is_harmless_with_scripts_on_and_off() {
    let rules = extending_safe("allow * comment\n* keeps *");
    assert_eq!(
        rules.normalize("<noscript><img src=a onerror=x()>").unwrap(),
        "<noscript><img src=\"a\"></noscript>"
    );
    let tags = [
        "noscript",
        "noscript",
        "style",
        "xmp",
        "svg",
        "textarea",
        "p",
        "b title='</noscript><img onerror=x()>'",
    ];
    let case = |seed| {
        let input =
            random::sequence(&mut Rng::with_seed(seed), &tags).replace("x", "</noscript><img onerror=a>");
        Case::new(format!("seed {seed}"), input.replace("<!--c", "<!--</noscript><img onerror=a>"))
    };
    check::all(&Vec::from_iter(random::seeds(3_000).map(case)), |case| {
        let output = case.with_input(rules.normalize(&case.input)?).with_context(Some("div"));
        [true, false].into_iter().try_for_each(|scripting| is_inert(&Case { scripting, ..output.clone() }))
    });
}

#[test]
fn urls_are_found_wherever_an_attribute_holds_them() {
    let rules = extending_safe("allow * meta object param\n* keeps * http-equiv");
    let places = [
        "<meta http-equiv=Refresh content='0;url=#'>",
        "<meta http-equiv=refresh content=\" 1.5 , URL = '#'\">",
        "<meta http-equiv=refresh content='0 #'>",
        "<svg><set attributeName=href to='#'>",
        "<svg><animate attributeName=xlink:href values='/a; #'>",
        "<svg><animate attributeName=href from='#' to=/a>",
        "<svg><path fill='URL( \"#\" )'>",
        "<svg><a xlink:href='#'>",
        "<math href='#'>",
        "<math altimg='#'>",
        "<math><mi definitionURL='#'>",
        "<object><param name=Movie value='#'>",
        "<object code='#'>",
    ];
    for place in places {
        let output = |url| rules.normalize(&place.replace('#', url)).unwrap();
        assert!(output("https://example.com/").contains("example.com"), "{place}");
        assert!(!output("javascript:x").contains("javascript"), "{place}");
    }
    let others = "<meta name=\"a\" content=\"a: b\"><svg><set attributeName=\"fill\" to=\"a:b\"></set></svg>";
    assert_eq!(rules.normalize(others).unwrap(), others);
}

#[test]
fn the_output_closes_nothing_of_its_host() {
    let hosts = [
        "<div>",
        "<ul><li><div>",
        "<ul><li>",
        "<dl><dd>",
        "<dl><dt><b><div>",
        "<table><tr><td>",
        "<h1><div>",
        "<button><div>",
    ];
    let tags = "li|li|dd|dt|div|p|b|a|ul|dl|td|tr|table|caption|h1|address|center|rt|menu|section|svg";
    let case = |seed| {
        Case::new(
            format!("seed {seed}"),
            random::sequence(&mut Rng::with_seed(seed), &Vec::from_iter(tags.split('|'))),
        )
    };
    check::all(&Vec::from_iter(random::seeds(2_000).map(case)), |case| {
        let output = SAFE.normalize(&case.input)?;
        hosts.iter().try_for_each(|host| {
            let page = |content: &str| WHATWG.normalize(&format!("<!DOCTYPE html>{host}{content}<!--end-->"));
            check::same(host, &page("<!--here-->")?.replace("<!--here-->", &output), &page(&output)?)
        })
    });
}

#[test]
fn harmless_meaning_stays() {
    let html = "<ol type=\"a\" reversed=\"\"><li value=\"3\" dir=\"rtl\">a</li></ol><time datetime=\"2020\">b</time>\
                <details open=\"\"><summary>c</summary></details>";
    assert_eq!(SAFE.normalize(html).unwrap(), html);
}
