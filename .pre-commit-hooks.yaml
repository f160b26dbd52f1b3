# Hooks for https://pre-commit.com. They run the installed command: see docs/authors.md.
- id: normalizer-fix
  name: normalizer fix
  description: Repairs the tags of pages and templates, and changes nothing else.
  entry: normalizer fix --quiet
  language: system
  files: &sources (?i)(\.(s?html?|xhtml|xht|php|vue)|(^|/)[^./]+(\.html?)?\.(ejs|erb|hbs|j2|jinja|liquid|twig))$
- id: normalizer-lint
  name: normalizer lint
  description: Reports the mistakes in pages and templates.
  entry: normalizer lint --quiet
  language: system
  files: *sources
