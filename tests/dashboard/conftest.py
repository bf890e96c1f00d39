import pytest
from driving import Explore, chromium


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens the page as a new visitor. None may meet an error, or a request to another host.

    Explore and Compare open on `method`, unless the address names one. Grad-CAM runs one model,
    which is quicker than the default's twenty. None leaves the address as it is.
    """
    visits = []

    def open_page(server, query="", method="gradcam", **options):
        if method and "method=" not in query and query.partition("?")[0] in ("", "Compare"):
            query += f"{'&' if '?' in query else '?'}method={method}"
        visits.append((server, Explore(browser, server.url + query, **options)))
        return visits[-1][1]

    yield open_page
    for server, explore in visits:
        assert explore.page.get_by_test_id("stException").count() == 0
        assert explore.script_errors == []
        assert [url for url in explore.requested if not url.startswith((server.url, "blob:"))] == []
    for _, explore in visits:
        explore.context.close()
