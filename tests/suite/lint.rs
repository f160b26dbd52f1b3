//! `lint` is silent on valid pages, and points at the right place in faulty ones.

use normalizer::Rules;
use normalizer::presets::{self, HTML5, STRICT};
use normalizer_tests::check::{self, Verdict};
use normalizer_tests::{Case, PRESETS, random, shared};

const VALID: &[&str] = &[
    "<title>Every tag left out that may be</title><p>One<p>Two<ul><li>a<li>b</ul><dl><dt>a<dd>b<dt>c<dd>d</dl>",
    "\n<html lang=en>\n<head>\n<meta charset=utf-8>\n<title>t</title>\n</head>\n<body>\n<p>x</p>\n</body>\n</html>\n<!-- end -->\n",
    "<title>t</title><table><caption>c<colgroup><col><thead><tr><th>h<tbody><tr><td>a<td><p>b<tfoot><tr><td>c</table>",
    "<title>t</title><table>\n<col>\n<!-- rows -->\n<tr>\n<td>a</td>\n</tr>\n<script></script></table>",
    "<title>t</title><form><label>a <select><optgroup label=g><option>1<option>2<optgroup label=h><option>3</select></label></form>",
    "<title>t</title><select><button><selectedcontent></selectedcontent></button><option><b>1</b><hr><option>2</select>",
    "<title>t</title><ruby>漢<rp>(<rt>kan<rp>)</ruby><br/><img src=a alt=''/><input disabled>",
    "<title>t</title><svg viewBox='0 0 1 1'><title>s</title><path d='M0 0'/><foreignObject><p>x</p></foreignObject></svg>",
    "<title>t</title><math><mrow><mi>x</mi><mspace/><mtext><b>y</b></mtext></mrow></math>",
    "<title>t</title><template><tr><td>a</template><template><li>b</template><x-card>c</x-card>",
    "<title>a <b></title><style>a > b {}</style><script>if (a < b) '</p>'</script><pre>\nx</pre><textarea><b></textarea>",
    "<title>t</title><a href=/><div><h2>Block in a link</h2><p>x</p></div></a><blockquote><p>y</blockquote>",
    "<title>t</title><figure><picture><source srcset=a><img src=b alt=c></picture><figcaption>d</figcaption></figure>",
    "<title>t</title><details><summary>s</summary><p>x</details><video><source src=a><track src=b>No video</video>",
];

fn is_silent(rules: &Rules, case: &Case) -> Verdict {
    match rules.options().lint(&case.input)?.first() {
        Some(finding) => {
            Err(format!("{} at {:?}", finding.message, &case.input[finding.span.clone()]).into())
        }
        None => Ok(()),
    }
}

#[test]
fn valid_pages_have_no_findings() {
    let pages = VALID.iter().flat_map(|page| {
        [format!("<!DOCTYPE html>{page}"), format!("<!doctype html>{}", page.replace('\n', "\r\n"))]
    });
    let rows = Vec::from_iter(pages.map(|page| (Case::new("the table", page), String::new())));
    check::table(&rows, |case| {
        [&HTML5, &STRICT].into_iter().try_for_each(|rules| is_silent(rules, case)).map(|()| String::new())
    });
}

#[test]
#[ignore = "needs ../shared"]
fn a_page_that_strict_wrote_has_no_findings() {
    check::all(&shared::corpus(""), |case| {
        is_silent(&STRICT, &case.with_input(STRICT.normalize(&case.input)?))
    });
}

#[test]
fn a_finding_covers_its_tag_after_crlf_and_non_ascii_text() {
    let table = [
        ("<p>é\r\n😀</span>", "</span>"),
        ("<p>\r\n\r\né<a alt=1 alt=2>x</a>", "alt"),
        ("é\r\n<img src='x", "<img src='x"),
    ];
    for (input, place) in table {
        let findings = HTML5.options().context("body").lint(input).unwrap();
        assert!(
            findings.len() == 1 && input[findings[0].span.clone()].contains(place),
            "{input:?}: {findings:?}"
        );
    }
}

#[test]
fn findings_lie_within_the_input() {
    // NUL in a name is read as U+FFFD, which is longer than its source.
    let mut cases = vec![Case::new("the fuzzer", "<ca\0\0\0\0n>")];
    cases.extend(random::cases(3_000));
    check::all(&cases, |case| {
        for name in PRESETS {
            for finding in case.normalizer(presets::named(name).unwrap()).lint(&case.input)? {
                case.input.get(finding.span.clone()).ok_or(format!("{name}: {finding:?} is outside"))?;
            }
        }
        Ok(())
    });
}

#[test]
fn a_lost_attribute_is_reported_in_the_words_of_the_rules_or_of_the_defaults() {
    let policy = "a keeps href\na[href] schemes https";
    let shipped = [
        "<a> loses the attribute id",
        "<a> loses the attribute href, whose URL has a scheme that is not allowed",
    ];
    let table = [
        ("extends html5", shipped),
        // These rules extend no shipped file, as a set of edited copies does not.
        ("element a\nstate initial {\n<a> => open\n}", shipped),
        (
            "extends html5\nreport unkept \"no {attribute}\"\nreport scheme \"{tag} leads astray\"",
            ["no id", "<a> leads astray"],
        ),
    ];
    for (base, expected) in table {
        let rules = Rules::from_source("own.rules", &format!("{base}\n{policy}")).unwrap();
        let mut findings = rules.options().lint("<a id=b href=ftp:c></a>").unwrap();
        findings.retain(|finding| finding.rule.file == "own.rules");
        assert_eq!(Vec::from_iter(findings.iter().map(|finding| &finding.message)), expected, "{base}");
    }
}
