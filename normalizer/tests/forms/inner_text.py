"""Answers each JSON request on standard input with Chromium's innerText of a page, as one JSON line."""

import json
import sys

from browser_tree import Browser

# The browser's page forbids scripts, styles and fetching. Styles set through the object model are exempt.
SCRIPT = """
async function innerText({input, styled}) {
  const frame = document.body.appendChild(document.createElement('iframe')), page = frame.contentDocument;
  const {querySelectorAll, write, close} = Document.prototype;
  const read = () => {
    for (const sheet of querySelectorAll.call(page, 'style, link')) sheet.remove();
    for (const element of querySelectorAll.call(page, '[style]')) {
      const style = element.getAttribute('style');
      element.removeAttribute('style');
      if (styled) element.style.cssText = style;
    }
    return querySelectorAll.call(page, 'html')[0].innerText;
  };
  page.open();
  const text = new Promise(done => page.addEventListener('readystatechange', () => done(read()), {once: true}));
  write.call(page, input);
  close.call(page);
  try { return await text; } finally { frame.remove(); }
}
"""

with Browser() as browser:
    browser.evaluate(SCRIPT)
    for line in sys.stdin.buffer:
        print(json.dumps(browser.evaluate(f"innerText({line.decode()})")), flush=True)
