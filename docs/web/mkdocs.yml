# build.py supplies the pages and the navigation. Nothing here loads from another host.
site_name: ctxlab
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
  titles_only: true
plugins: []
markdown_extensions:
  - md_in_html
  - codehilite: {noclasses: true, guess_lang: false}
extra_css: [site.css]
extra_javascript: [site.js]
