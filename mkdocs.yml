# Nothing that a browser would fetch from elsewhere.
site_name: Minicoder
site_description: Build a coding agent from a while loop, in eleven chapters.
use_directory_urls: false  # so that the built site also opens from a folder

theme:
  name: material
  font: false
  favicon: assets/icon.svg
  logo: assets/icon.svg
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight, toc.integrate]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: indigo
      toggle: {icon: material/weather-night, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: indigo
      toggle: {icon: material/weather-sunny, name: Switch to light}

plugins:
  - search:
      separator: '[\s\-,.:;!?=\[\](){}"`/]+|&[lg]t;'  # so that a name is found inside code too
      fields:
        title: {boost: 3}  # the default is so high that one word in a heading beats all of them in the text
  - offline

extra:
  polyfills: [assets/iframe-worker.js, assets/search.js]  # these load before the theme's own script

hooks: [course/book/hooks.py, course/browser/hooks.py]
extra_css: [assets/book.css, assets/run.css]
extra_javascript: [assets/book.js, assets/run.js]

markdown_extensions:
  - attr_list
  - md_in_html
  - tables
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences:
      custom_fences:
        - {name: text, class: no-copy}  # output gets no Copy button: a shell would run the backticks in it

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Introduction: index.md
  - Chapters:
      - chapters/01-loop.md
      - chapters/02-tools.md
      - chapters/03-prompt.md
      - chapters/04-streaming.md
      - chapters/05-stopping.md
      - chapters/06-permissions.md
      - chapters/07-subagents.md
      - chapters/08-memory.md
      - chapters/09-compaction.md
      - chapters/10-hooks.md
      - chapters/11-mcp.md
      - tour.md
  - Beyond the book:
      - beyond/planning.md
      - beyond/skills.md
      - beyond/search.md
      - beyond/injection.md
      - beyond/evals.md
  - Guides:
      - browser.md
      - live.md
      - mock.md
      - evals.md
      - exercises.md
      - grading.md
      - notebooks.md
      - capstone.md
      - workshop.md
      - classroom.md
      - performance.md
      - glossary.md
  - Reference:
      - reference/cli.md
      - reference/terminal.md
      - reference/editors.md
      - reference/instructions.md
      - reference/settings.md
      - reference/permissions.md
      - reference/tools.md
      - reference/skills.md
      - reference/agents.md
      - reference/memory.md
      - reference/compaction.md
      - reference/hooks.md
      - reference/mcp.md
      - reference/library.md
      - reference/mock-server.md
      - reference/limits.md
