"""Sphinx's settings. The source folder is the repository's root: see architecture.md."""

import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE), str(HERE.parent)]

project = html_title = "agentlab"
language = "en"
extensions = ["myst_nb", "sphinx_copybutton", "course_site"]

include_patterns = [
    "modules/*.md",
    "solutions/[0-9][0-9]-*.ipynb",
    "site/*.md",
    "README.md",
    "data/README.md",
    "my_tools/README.md",
    "tests/released/README.md",
]
exclude_patterns = [".*", "build", "dist", "**/.*"]  # only so as not to walk through .venv

# The sidebar, below the lessons. A page of site/ that is not named here appears under "More".
manual_groups = {
    "For learners": ["install", "browser", "learning-alone", "troubleshooting", "glossary"],
    "For instructors": ["teaching", "teaching-notes", "room", "grading"],
    "For your own agent": ["your-own-agent", "tools", "library", "parts"],
    "For everyone": ["choosing-a-model", "builtin-model", "commands", "limits"],
    "For contributors": ["architecture", "writing-a-module", "benchmarks"],
}

# Each address that site/ once had, and the page and heading that it leads to.
moved_pages = {
    "app": "parts#the-web-app",
    "assistants": "troubleshooting#start-here",
    "before-class": "teaching#before-class",
    "chess": "parts#chess",
    "conference": "tools#your-own-conference",
    "doctor": "troubleshooting#the-doctor",
    "evals": "your-own-agent#measure-it",
    "github": "tools#github",
    "homework": "grading#homework",
    "local-servers": "choosing-a-model#local-servers",
    "mcp": "parts#mcp",
    "memory": "library#agentlabmemory",
    "model-card": "builtin-model#the-adapter",
    "offline": "room#a-usb-stick",
    "processor": "library#agentlabprocessor",
    "shared-model": "room#one-model-for-a-room",
    "templates": "library#agentlabtemplates",
    "the-site": "architecture#the-site",
    "writing-a-lesson": "writing-a-module#the-lesson",
}

# Each part's first module, its name, and why to take it. The first part is the core.
course_parts = {
    "00": ("The core", "Start here: build an agent, and make it safe to act."),
    "08": ("Under the hood", "To see what a library hides."),
    "11": ("Put it to work", "To test, share and ship it."),
    "15": ("Bigger jobs", "For data, documents and code."),
    "19": ("On your own", "To leave the script behind."),
}

myst_heading_anchors = 6
myst_enable_extensions = ["strikethrough", "tasklist"]
suppress_warnings = ["myst.strikethrough"]  # it warns that only HTML can show it
smartquotes = False  # as on GitHub, and so that --wire keeps both of its hyphens
highlight_language = "text"
nb_execution_mode = "off"  # `make test` has checked the saved outputs
nb_merge_streams = True

copybutton_selector = "div:not(.diagram, .output, .transcript) > div.highlight > pre"
copybutton_prompt_text = "$ "
copybutton_line_continuation_character = "\\"
copybutton_copy_empty_lines = False

templates_path = ["templates"]
html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["site.css", "landing.css", "steps.css"]
html_js_files = [("site.js", {"defer": "defer"}), ("steps.js", {"defer": "defer"})]
html_favicon = "static/icon.svg"
html_copy_source = html_show_copyright = html_use_index = False
html_show_search_summary = False  # it fetches pages, which file:// forbids. See search.py.
html_permalinks_icon = "#"
pygments_style = "a11y-high-contrast-light"
pygments_dark_style = "github-dark-high-contrast"

html_theme_options = {
    "top_of_page_buttons": [],
    "light_css_variables": {
        "color-brand-primary": "#3d35b8",
        "color-brand-content": "#3d35b8",
        "color-brand-visited": "#3d35b8",
        "color-foreground-primary": "#1a1c23",
        "color-foreground-muted": "#575b66",
        "color-code-background": "#f6f7fa",
        "color-line": "#d9dce4",
        "color-you": "#0b57b0",
        "color-model": "#8a2bb0",
        "color-ours": "#0a6650",
        "color-new": "#ffd75e",
        "color-added": "#dcf7e3",
        "color-removed": "#ffe6e4",
    },
    "dark_css_variables": {
        "color-brand-primary": "#b1acff",
        "color-brand-content": "#b1acff",
        "color-brand-visited": "#b1acff",
        "color-foreground-primary": "#e2e4ea",
        "color-foreground-secondary": "#b0b4be",
        "color-foreground-muted": "#a3a8b3",
        "color-code-background": "#1b1d23",
        "color-line": "#383c46",
        "color-you": "#82bcff",
        "color-model": "#e2a5ff",
        "color-ours": "#63d9b5",
        "color-added": "#12301d",
        "color-removed": "#40191b",
    },
}
