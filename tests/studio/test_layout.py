"""Every control can be reached, in a narrow window too."""

import pytest

# The controls that lie outside the window, or under something else, once scrolled into view.
OUT_OF_REACH = """(root) => [...document.querySelectorAll(`${root} :is(button, input, select)`)]
  .filter((control) => control.checkVisibility() && !control.disabled)
  .filter((control) => {
    const across = control.getBoundingClientRect();
    control.scrollIntoView({ block: "nearest" });
    const { left, right, top, bottom } = control.getBoundingClientRect();
    const hit = (x) => control.contains(document.elementFromPoint(x, (top + bottom) / 2));
    const covered = !control.matches("#styles [value]") && !(hit(left + 3) && hit(right - 3));
    return across.left < 0 || across.right > innerWidth || covered;
  })
  .map((control) => control.id || control.ariaLabel || control.textContent)"""


@pytest.mark.parametrize("width", [800, 1000, 1440])
def test_no_control_overlaps_another_or_lies_off_the_screen(tab, trio, width):
    tab.page.set_viewport_size({"width": width, "height": 700})
    tab.load(trio)
    tab.write("Arrange", count=8)
    tab.click("Record")
    for screen in ("Edit", "Pages", "Songs", "Teach"):
        tab.click(screen)
        assert (screen, tab.page.evaluate(OUT_OF_REACH, "body")) == (screen, [])
