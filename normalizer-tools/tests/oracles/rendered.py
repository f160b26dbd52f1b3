"""Prints Chromium's innerText and links. Each line of input is a JSON object with a page's `html` and `url`.

The browser's content security policy blocks all style sheets, style attributes, scripts and requests.
Only a `display: none` in a style attribute is applied.
"""

import json
import sys

from browser_tree import Browser

RENDER = """
function render({html, url}) {
  const frame = document.body.appendChild(document.createElement('iframe'));
  const page = frame.contentDocument;
  const read = name => Object.getOwnPropertyDescriptor(Document.prototype, name).get.call(page);
  page.open();
  const parsed = new Promise(done => page.addEventListener('readystatechange', done, {once: true}));
  // A page's own policy could forbid the <base> that is added below.
  Document.prototype.write.call(page, html.replaceAll('base-uri', 'x-base-uri'));
  Document.prototype.close.call(page);
  return parsed.then(() => {
    // The frame has no address of its own, so a first <base> stands in for it.
    const base = page.createElement('base');
    base.href = URL.parse(page.querySelector('base[href]')?.getAttribute('href') ?? '', url) ?? url;
    read('head').prepend(base);
    const {style} = document.createElement('div');
    for (const element of page.querySelectorAll('[style]')) {
      style.cssText = element.getAttribute('style');
      if (style.display === 'none') element.style.display = 'none';
    }
    const links = [...read('links')].map(link => link.href);
    const result = {text: read('documentElement').innerText, links};
    frame.remove();
    return result;
  });
}
"""

with Browser() as browser:
    browser.evaluate(RENDER)
    for line in sys.stdin.buffer:
        print(json.dumps(browser.evaluate(f"render({line.decode()})")))
