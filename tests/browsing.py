"""What the tests of all the pages use."""

HOSTILE = """</script><img src=x onerror="document.title='run'"><!--&amp;"""
PHONE = {"viewport": {"width": 390, "height": 700}, "is_mobile": True, "has_touch": True}
# The text of each element that reaches past the right edge of a phone's screen.
CUT_OFF = """() => [...document.querySelectorAll("body *")]
    .filter((it) => it.getBoundingClientRect().right > 390).map((it) => it.textContent.slice(0, 40))"""
