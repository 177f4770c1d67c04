site_name: cafabench
site_description: A CAFA-style benchmark for protein function prediction
strict: true
use_directory_urls: false # so that the site also works when opened from a disk
exclude_docs: /building/
not_in_nav: /project/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

hooks:
  - docs/building/leaderboards.py
  - docs/building/reference.py
  - docs/building/repository.py

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How to:
      - adding-a-method.md
      - programs.md
      - experiments.md
      - comparing.md
      - blending.md
      - errors.md
      - annotating.md
      - submitting.md
      - cafaeval.md
      - ci.md
      - clusters.md
  - Reference:
      - glossary.md
      - scoring.md
      - statistics.md
      - leaderboards.md
      - splits.md
      - files.md
      - methods.md
      - smiss.md
      - gmup.md
      - stack.md
      - commands.md
      - api.md
      - performance.md
  - Results: project/leaderboard/index.html
  - The project:
      - Changelog: project/CHANGELOG.md
      - Contributing: project/CONTRIBUTING.md
      - architecture.md
      - Data credit: project/datasets/CREDIT.md
