"""For pytest: `@pytest.mark.race_free` fails a test unless each Triton launch that it makes is race-free.

The marker takes the options of `capture` and of `Launch.check`, as in `@pytest.mark.race_free(run=True, any_size=True)`.
"""

from collections.abc import Generator

import pytest

from .triton import capture


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "race_free(run=False, **options): each Triton launch of the test must be race-free"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    marker = item.get_closest_marker("race_free")
    if marker is None:
        return (yield)
    options = dict(marker.kwargs)
    with capture(**{key: options.pop(key) for key in ("run", "capability") if key in options}) as launches:
        result = yield
    if not launches:
        pytest.fail("the test is marked race_free, and launched no Triton kernel", pytrace=False)
    reports = (launch.check(**options) for launch in launches)
    if findings := dict.fromkeys(str(report) for report in reports if report.race is not False):
        pytest.fail("\n".join(findings), pytrace=False)
    return result
