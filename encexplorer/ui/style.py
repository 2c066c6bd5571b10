"""What the theme in .streamlit/config.toml cannot set."""

# Streamlit's own margins and headings leave a laptop little room for the verdict and picture.
_ROOM = """
[data-testid=stMainBlockContainer] { padding: var(--top) 3rem 4rem; max-width: 1400px; }
[data-testid=stMainBlockContainer] > [data-testid=stVerticalBlock] { gap: 0.75rem; }
[data-testid=stMain] h1 { font-size: 1.7rem; padding: 0.25rem 0 1rem; }
[data-testid=stMain] h3 { font-size: 1.25rem; padding-top: 0.25rem; }
[data-testid=stAlertContainer] { padding: 0.6rem 0.9rem; }
[data-testid=stHorizontalBlock]:has(> [data-testid=stColumn]) { row-gap: 0.75rem; }
[data-testid=stMultiSelect] :has([data-tag]) { max-height: 16rem; }
.st-key-page-title { align-items: baseline; row-gap: 0; }
[data-testid=stPageLink] a, [data-testid=stPageLink] a * { white-space: normal; height: auto; }
[data-testid=stSidebar] [data-testid=stMarkdown] p:not(:last-child) { margin-bottom: 0.5rem; }
[data-testid=stSidebar] [data-testid=stMarkdown] p { line-height: 1.35; }
[data-testid=stElementContainer]:has([data-testid=stHtml] > script:only-child) { display: none; }
[class*=st-key-drawn-project] { display: none; }
"""

# Beside an open sidebar the header holds only the menu, so the page starts underneath it.
_HEADER = """
body { --top: 1rem; }
body:has([data-testid=stExpandSidebarButton]) { --top: 3.75rem; }
@media (max-width: 768px) {
  body { --top: 3.75rem; }
  [data-testid=stMainBlockContainer] { padding: var(--top) 1rem 3rem; }
}
@media (min-width: 769px) {
  [data-testid=stHeader] { background: transparent; }
  [data-testid=stHeader], [data-testid=stToolbar] { pointer-events: none; }
  [data-testid=stHeader] :is(a, button) { pointer-events: auto; }
}
"""

# A refusal stays in sight, however far down the page the refused control is.
_REFUSAL = """
[data-testid=stLayoutWrapper]:has(> .st-key-refusal) {
  position: sticky; top: var(--top); z-index: 100;
  border-radius: 0.5rem; background: light-dark(#FFFFFF, #171614);
}
"""

# All text has a contrast of 4.5 to 1. No one blue can both carry white text and be read on the
# dark theme, so what is filled keeps the light theme's blue.
_CONTRAST = """
[data-testid=stCaptionContainer] { opacity: 0.78; }
[data-testid=stExpander] :is(summary, summary > *) { opacity: 1; color: inherit; }
button[kind^=primary]:enabled, [data-testid=stMultiSelect] [data-tag] {
  background-color: #00669F; border-color: #00669F;
}
button[kind^=primary]:enabled:is(:hover, :focus-visible) { background-color: #004F7C; }
[data-testid=stFileUploaderDropzoneInstructions] *,
[data-testid=stSliderTickBar] { color: inherit; }
[data-testid=stCode] .token { color: inherit !important; }
[data-testid=stCode] .token.keyword { color: light-dark(#00669F, #7DBEFF) !important; }
[data-testid=stCode] .token.string { color: light-dark(#0F6B2D, #5CE488) !important; }
.stPlotlyChart .heatmap-label text { fill: currentColor !important; }
::placeholder { color: color-mix(in srgb, currentColor 75%, transparent) !important; }
"""

STYLE = f"<style>{_ROOM}{_HEADER}{_REFUSAL}{_CONTRAST}</style>"
