"""Measure the text of every chart on a page: ``assert not chart_faults(visitor)``."""

WIDTHS = (1024, 390)

# A chart follows its box a moment after the window has changed.
_DRAWN = """() => [...document.querySelectorAll('.stPlotlyChart')].every(box => {
    const svg = box.querySelector('.main-svg');
    return !box.checkVisibility() || (svg && Math.abs(svg.clientWidth - box.clientWidth) < 2);
})"""

_FAULTS = """() => {
    const faults = [];
    for (const chart of document.querySelectorAll('.stPlotlyChart')) {
        if (!chart.checkVisibility()) continue;
        const name = chart.closest('[class*=st-key-]')?.className.match(/st-key-(\\S+)/)[1];
        const frame = chart.querySelector('.main-svg').getBoundingClientRect();
        const texts = [...chart.querySelectorAll('.main-svg text')]
            .filter(text => text.checkVisibility({opacityProperty: true}))
            .filter(text => text.textContent.trim() && !text.closest('.hoverlayer'))
            .map(text => ({words: text.textContent, box: text.getBoundingClientRect()}))
            .filter(({box}) => box.width > 1);
        // A text's box is a little larger than its letters.
        const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
            && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
        const toolbar = chart.querySelector('.modebar')?.getBoundingClientRect();
        if (frame.right > innerWidth + 1) faults.push(`${name}: wider than the window`);
        texts.forEach(({words, box}, at) => {
            if (box.left < frame.left - 2 || box.right > frame.right + 2
                || box.top < frame.top - 2 || box.bottom > frame.bottom + 2)
                faults.push(`${name}: "${words}" is outside the chart`);
            if (toolbar && meet(box, toolbar))
                faults.push(`${name}: "${words}" is under the toolbar`);
            for (const other of texts.slice(at + 1))
                if (meet(box, other.box))
                    faults.push(`${name}: "${words}" overlaps "${other.words}"`);
        });
    }
    return faults;
}"""


def resize(visitor, width):
    visitor.page.set_viewport_size({"width": width, "height": 800})
    visitor.wait_until_idle(quiet_ms=350)
    visitor.page.wait_for_function(_DRAWN, polling=50)
    return visitor


def chart_faults(visitor, widths=WIDTHS):
    """A sentence for each text that overlaps another or the toolbar, or leaves its chart.

    The window is resized to each width in turn, and ends at the first.
    """
    faults = []
    for width in reversed(widths):
        found = resize(visitor, width).page.evaluate(_FAULTS)
        faults += [f"at {width} px, {fault}" for fault in found]
    return faults
