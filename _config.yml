title: The smile as a signature
author: the smileid authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", _build, benchmarks, data, dist, src, tests]

execute:
  execute_notebooks: force
  timeout: 600 # the first run compiles the numba kernels
  stderr_output: remove # progress bars

html:
  favicon: book/static/icon.svg

latex:
  use_jupyterbook_latex: false

bibtex_bibfiles: [book/references.bib]

sphinx:
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon]
  local_extensions:
    book.extensions.assets: .
    book.extensions.chapters: .
    book.extensions.reference: .
  config:
    nb_custom_formats:
      .py: book.extensions.chapters.read_for_site
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_merge_streams: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    nb_ipywidgets_js: {} # drops require.js and its CDN
    myst_heading_anchors: 3
    math_numfig: false # equations count from 1 in each chapter, as the prose and JupyterLab have them
    mathjax_path: tex-svg-full.js
    mathjax3_config: { options: { enableMenu: false } } # its menu loads further scripts
    bibtex_cite_id: "{key}"
    bibtex_default_style: plain
    autodoc_typehints: none
    autodoc_preserve_defaults: true
    autodoc_default_options: { members: true, inherited-members: 'tuple, BaseException, VBox' }
    autodoc_member_order: bysource
    napoleon_use_rtype: false
    napoleon_use_param: false
    default_role: literal
    html_static_path: [book/static]
    html_css_files: [book.css]
    html_theme_options:
      search_bar_text: Search this book
      home_page_in_toc: false
      use_fullscreen_button: false
      pygments_light_style: a11y-high-contrast-light
      pygments_dark_style: a11y-high-contrast-dark
      logo: { text: The smile as a signature }
