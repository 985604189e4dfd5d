name: Book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        include:
          - { python: "3.11", route: wheel }
          - { python: "3.14", route: git }
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # pip clones the checkout
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python .ci/check_package.py ${{ matrix.route }}

  book:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: make environment
      - name: Lint
        run: |
          .environment/bin/ruff check .
          .environment/bin/ruff format --check .
          .environment/bin/mypy
      - uses: actions/cache@v4
        with:
          path: data
          key: london-${{ hashFiles('src/smileid/datasets/london_checksums.txt') }}
      - run: make data
      - run: make book
      - run: make test OPTIONS=--site=_build/html
        env:
          CHROMIUM: google-chrome
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html

  deploy:
    if: github.ref == 'refs/heads/main'
    needs: [package, book]
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
