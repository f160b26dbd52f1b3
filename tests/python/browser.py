"""Answers each JSON question on standard input with what Chromium makes of a case, as one JSON line."""

import json
import sys

from browser_tree import Browser

# A parser gives controls to forms only in a document that has a frame. A form's controls shadow its properties.
OWNERS = """
async function owners({input}) {
  const frame = document.body.appendChild(document.createElement('iframe')), page = frame.contentDocument;
  page.open();
  const parsed = new Promise(done => page.addEventListener('readystatechange', done, {once: true}));
  Document.prototype.write.call(page, input);
  Document.prototype.close.call(page);
  await parsed;
  const controls = [...Document.prototype.querySelectorAll.call(page, 'button,fieldset,input,object,output,select,textarea')]
    .filter(control => control.namespaceURI == 'http://www.w3.org/1999/xhtml');
  const read = (element, name) => Element.prototype.getAttribute.call(element, name) ?? '';
  // Two forms may have one action, so their first fields tell them apart. A repair may copy other controls.
  const isField = control => ['input', 'select', 'textarea'].includes(control.localName);
  const firstField = form => read(controls.find(control => control.form == form && isField(control)) ?? page.body, 'name');
  const lines = new Set(controls.filter(control => control.form).map(control =>
    `${control.localName} ${read(control, 'name')} goes to ${read(control.form, 'action')} with ${firstField(control.form)}`));
  frame.remove();
  return [...lines].join('\\n');
}
"""

with Browser() as browser:
    browser.evaluate(OWNERS)
    for line in sys.stdin.buffer:
        function, case = json.loads(line)
        print(json.dumps(browser.evaluate(f"{function}({json.dumps(case)})")), flush=True)
